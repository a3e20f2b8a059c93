"""What has been typed into a form, and what follows from it. No I/O."""

import contextlib
import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from llview_tui.backends.abilities.launch import Launcher
from llview_tui.launch.pipeline import own_problems
from llview_tui.model.attributes import AttributeDefinition
from llview_tui.model.launch import LaunchConfig, split_words
from llview_tui.model.offer import Offer
from llview_tui.screens.launch.editor import Editor

_RUN = (
    ("commands", "Commands", "Lines for bash, or a whole script. Tab goes on"),
    ("script", "Script", "Instead of commands: a file here, or else on the cluster"),
    ("arguments", "Arguments", "For the script. Quotes keep spaces; nothing is expanded"),
    ("modules", "Modules", "Loaded for the build and the job"),
    ("environment", "Variables", "NAME=VALUE; nothing is expanded"),
    ("folder", "Folder", "Where the job runs, on the cluster. It is made if need be"),
)
_FILES = (
    ("stage", "Stage", "Files or patterns to copy there first"),
    ("build", "Build", "Such as make; if it fails, nothing is submitted"),
    ("fetch", "Fetch", "Files or patterns to bring back when it ends"),
    ("local_folder", "Local folder", "Where paths on this host start, and results go"),
)
_LISTS = ("arguments", "modules", "stage", "fetch")
_HERE = "the current folder"


@dataclass
class Field:
    key: str
    title: str
    description: str
    section: str
    editor: Editor = field(default_factory=Editor)
    #: For one of the backend's attributes.
    definition: AttributeDefinition | None = None

    @property
    def tall(self) -> bool:
        return self.key == "commands"

    @property
    def wide(self) -> bool:
        return self.key in ("commands", "folder")


class Draft:
    def __init__(
        self, config: LaunchConfig, offer: Offer, launcher: Launcher, remote: bool, title: str
    ) -> None:
        self.offer, self.title = offer, title
        self._launcher, self._remote = launcher, remote
        known = {one.name: one for one in offer.definitions}
        # Those of another batch system stay in sight, so that they can be cleared.
        known |= {n: AttributeDefinition(n, n, "") for n in config.values if n not in known}
        self.fields = [
            *(Field(*row, "Run") for row in _RUN),
            *(
                Field(d.name, d.title, d.description, "Request", definition=d)
                for d in known.values()
            ),
            *(Field(*row, "Files") for row in _FILES),
        ]
        for one in self.fields:
            one.editor.set(
                config.values.get(one.key, "") if one.definition else _typed(config, one.key)
            )
        self.current = self.fields[0]
        self.config = config
        #: The saved configuration that it was read from, which saving replaces without asking.
        self.saved_as = ""
        #: None until they have been asked for.
        self.modules: Sequence[str] | None = None
        #: The configuration for which the script was last read, and its text or what went wrong.
        self.loaded: tuple[LaunchConfig, str, str] | None = None
        #: By field, what may not be as it was in the job that is submitted again.
        self.doubts: Mapping[str, str] = {}
        #: Why saving or deleting has just failed.
        self.failure = ""
        self.mark_saved()
        self.update()

    def mark_saved(self) -> None:
        self._saved = [one.editor.text for one in self.fields]

    @property
    def changed(self) -> bool:
        return self._saved != [one.editor.text for one in self.fields]

    @property
    def source(self) -> LaunchConfig:
        """The part of the configuration that says which file the script is."""
        config = self.config
        return LaunchConfig(
            script=config.script, folder=config.folder, local_folder=config.local_folder
        )

    @property
    def text(self) -> str | None:
        """The script's own text; None while it has yet to be read, or cannot be."""
        if not self.config.script:
            return self.config.commands
        return self.loaded[1] or None if self.loaded and self.loaded[0] == self.source else None

    def update(self) -> None:
        """Call it after any change."""
        unreadable = self._read_fields()
        #: The fields whose text is not in `config`.
        self.unreadable = list(unreadable)
        self.problems = own_problems(self.config, self._remote) | unreadable
        if self.config.script and self.loaded and self.loaded[0] == self.source and self.loaded[2]:
            self.problems.setdefault("script", self.loaded[2])
        filled = replace(self.config, commands=self.text or "")
        declared: dict[str, str] = {}
        #: What a blank field stands for.
        self.implied: dict[str, str] = {}
        self.preview: str | None = None
        self.warnings: Sequence[str] = ()
        try:
            self.problems |= self._launcher.check(self.offer, filled)
            declared = self._launcher.declared(filled)
            self.implied = {**self.offer.implied(declared | dict(self.config.values)), **declared}
            if self.text is not None:
                submission = self._launcher.prepare(filled)
                self.preview, self.warnings = submission.script, submission.warnings
        except Exception as error:  # A bug, which must not cost the user what they have typed.
            self.problems[self.current.key] = f"this cannot be checked: {error!r}"
        self.chosen = {**declared, **self.config.values}
        self.implied.pop("options", None)
        self.implied["folder"] = "~" if self._remote else self.config.local_folder or _HERE
        self.implied["local_folder"] = _HERE

    def _read_fields(self) -> dict[str, str]:
        problems, values, parts = {}, {}, {}
        for one in self.fields:
            if one.definition is None:
                try:
                    parts[one.key] = _read(one.key, one.editor.text)
                except ValueError as error:
                    problems[one.key] = str(error)
            elif one.editor.text.strip():
                values[one.key] = one.editor.text
        self.config = replace(self.config, values=values, **parts)
        return problems

    def go_to(self, key: str) -> None:
        self.current = next((one for one in self.fields if one.key == key), self.current)

    def step(self, step: int) -> None:
        self.current = self.fields[(self.fields.index(self.current) + step) % len(self.fields)]

    def choices(self) -> dict[str, str]:
        """For the current field, each with a few words about it."""
        if self.current.key == "modules":
            return dict.fromkeys(self.modules or (), "")
        return self.offer.choices(self.current.key, self.chosen) if self.current.definition else {}

    def word(self) -> str:
        """The one that a choice would take the place of."""
        return re.split("[ ,]", self.current.editor.text)[-1]

    def completion(self) -> str:
        """The rest of the first choice that starts with what has been typed."""
        word, choices = self.word(), self.choices()
        if not word or word in choices or not self.current.editor.at_end:
            return ""
        return next((one[len(word) :] for one in choices if one.startswith(word)), "")

    @property
    def unfinished(self) -> bool:
        """Whether the current field is wrong only as the start of a choice."""
        return self.current.key in self.problems and bool(self.completion())

    @property
    def complaints(self) -> list[str]:
        """The fields to mark as wrong."""
        return [key for key in self.problems if key != self.current.key or not self.unfinished]

    def choose_next(self) -> None:
        """Completes the word, or else takes the next choice, and after the last none."""
        editor, word, names = self.current.editor, self.word(), ["", *self.choices()]
        if rest := self.completion():
            editor.insert(rest)
        elif word in names:
            following = names[(names.index(word) + 1) % len(names)]
            editor.set(editor.text.removesuffix(word) + following)

    def meaning(self) -> str:
        """How the current value is understood, if that adds anything."""
        one, text = self.current, self.current.editor.text
        chosen = self.word() + self.completion() or self.implied.get(one.key, "")
        if about := self.choices().get(chosen):
            return f"{chosen}: {about}"
        if one.definition and text.strip() and one.key not in self.problems:
            # Another problem may have taken the place of this field's.
            with contextlib.suppress(Exception):
                value = one.definition.type.parse(text)
                shown = one.definition.format(value)
                return "" if shown == text or type(value) in (str, tuple) else f"That is {shown}"
        return ""


def join_words(words: Iterable[str]) -> str:
    """Only with the quotes that `split_words` needs."""
    return " ".join(w if re.fullmatch(r"""[^\s'"\\]+""", w) else shlex.quote(w) for w in words)


def _typed(config: LaunchConfig, key: str) -> str:
    if key == "environment":
        return join_words(f"{name}={text}" for name, text in config.environment.items())
    return join_words(getattr(config, key)) if key in _LISTS else str(getattr(config, key))


def _read(key: str, text: str) -> Any:
    if key == "environment":
        pairs = [word.partition("=") for word in split_words(text)]
        if not all(equals for _, equals, _ in pairs):
            raise ValueError("write NAME=VALUE, with quotes round a value that has spaces")
        return {name: value for name, _, value in pairs}
    return split_words(text) if key in _LISTS else text
