"""The records that `scontrol show` prints.

A record is a run of Key=value. Values are not quoted, and the free texts (a reason, a comment,
a command) come after the keys that we rely on, so the first occurrence of a key is the real one.
"""

import re
from collections.abc import Iterator

from llview_tui.base.pacing import paced

#: One saved file may hold the output of several commands.
_OTHER_RECORD = re.compile(r"\n(?:JobId|NodeName|PartitionName|ReservationName)=")
_SPACE = re.compile(r"\s")
_NEXT_KEY = re.compile(r" [A-Z][A-Za-z_/:]*=")


class Record:
    def __init__(self, text: str) -> None:
        self.text = text

    def _start(self, key: str) -> int:
        position = self.text.find(f" {key}=")
        if position < 0:
            position = self.text.find(f"\n{key}=")
        return position if position < 0 else position + len(key) + 2

    def __contains__(self, key: str) -> bool:
        return self._start(key) >= 0

    def __getitem__(self, key: str) -> str:
        """A value without spaces; empty if the key is absent."""
        start = self._start(key)
        return "" if start < 0 else self.text[start:].partition(" ")[0].partition("\n")[0]

    def phrase(self, key: str) -> str:
        """A value that may have spaces: to the end of the line, or of the key's part of it."""
        start = self._start(key)
        if start < 0:
            return ""
        line = self.text[start:].partition("\n")[0]
        alone_on_line = self.text[: start - len(key) - 1].rstrip(" ").endswith("\n")
        if not alone_on_line or key in ("Features", "Licenses"):
            line = _NEXT_KEY.split(line, 1)[0]
        return line.rstrip()

    def require(self, what: str, *keys: str) -> None:
        for key in keys:
            if key not in self:
                raise ValueError(f"the record of {what} has no {key}; it may be cut short")
            if not _SPACE.search(self.text, self._start(key)):
                raise ValueError(f"the record of {what} is cut short at {key}")


def records(text: str, first_key: str) -> Iterator[Record]:
    for found in paced(re.finditer(f"(?m)^{first_key}=", text), 20):
        # What follows a blank line in a saved file is a prompt, or another command's output.
        yield Record(" " + rest_of_record(text, found.start()).partition("\n\n")[0])


def rest_of_record(text: str, start: int) -> str:
    following = _OTHER_RECORD.search(text, start)
    return text[start : following.start() if following else len(text)]
