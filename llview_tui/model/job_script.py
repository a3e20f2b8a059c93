"""The part of a job's script that is the same for every batch system."""

import re
import shlex
from dataclasses import dataclass, replace

from llview_tui.model.launch import LaunchConfig

_SHELL = re.compile(r"#! *(?:\S*/env +(?:-S +)?)?(?:\S*/)?(?:ba|da|k|z)?sh(?:\s|$)")
_BASH = "#!/bin/bash"
#: A function that was exported from bash does not reach other shells.
FIND_MODULE = (
    'for _init in "${MODULESHOME:-/usr/share/modules}/init/sh" /etc/profile.d/lmod.sh'
    " /etc/profile.d/modules.sh; do"
    ' command -v module >/dev/null || [ ! -r "$_init" ] || . "$_init" >/dev/null; done'
)


@dataclass(frozen=True)
class JobScript:
    shebang: str
    #: The comments before the first command, where schedulers look for directives.
    head: tuple[str, ...]
    body: str

    @classmethod
    def parse(cls, text: str) -> "JobScript":
        # Or a pasted Python script with a blank first line would be run by bash.
        if text.lstrip().startswith("#!"):
            text = text.lstrip()
        lines = text.split("\n")
        shebang = lines.pop(0) if text.startswith("#!") else _BASH
        commands = (at for at, line in enumerate(lines) if line.strip()[:1] not in ("", "#"))
        first = next(commands, len(lines))
        while first and not lines[first - 1].strip():
            first -= 1
        return cls(shebang, tuple(lines[:first]), "\n".join(lines[first:]))

    def __str__(self) -> str:
        text = "\n".join((self.shebang, *self.head, self.body))
        return text if text.endswith("\n") else text + "\n"

    @property
    def interpreter(self) -> list[str]:
        return self.shebang[2:].split()

    @property
    def is_shell(self) -> bool:
        return bool(_SHELL.match(self.shebang))

    def set_up(self, config: LaunchConfig) -> "JobScript":
        """With the modules, environment and arguments. So the text alone says all that is run."""
        lines = setup_lines(config)
        if config.arguments:
            lines.append(f"set -- {shlex.join(config.arguments)}")
        if not lines:
            return self
        script = self.in_shell()
        body = script.body.lstrip("\n")
        return replace(script, body="\n".join(("", *lines, "", body)))

    def in_shell(self) -> "JobScript":
        """One in another language is carried by a shell script, which can be given a set-up."""
        if self.is_shell:
            return self
        text, end = str(self), "END_OF_SCRIPT"
        while end in text:
            end += "_"
        lines = (
            # Python imports from its script's folder, so nobody else may write there.
            "llview_script=$(mktemp -d)/script || exit",
            f"cat >\"$llview_script\" <<'{end}' || exit\n{text}{end}",
            # So that the job's signals reach it.
            f'exec {shlex.join(self.interpreter)} "$llview_script" "$@"',
        )
        return JobScript(_BASH, self.head, "\n".join(lines))


def setup_lines(config: LaunchConfig) -> list[str]:
    lines = []
    if config.modules:
        lines += [FIND_MODULE, f"module load {shlex.join(config.modules)} || exit"]
    exports = (f"export {name}={shlex.quote(text)}" for name, text in config.environment.items())
    return [*lines, *exports]
