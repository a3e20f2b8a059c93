"""A text and a cursor. The form edits by itself, so that keys typed ahead act in their order."""

import re
from dataclasses import dataclass


@dataclass
class Editor:
    text: str = ""
    cursor: int = 0

    def set(self, text: str) -> None:
        self.text, self.cursor = text, len(text)

    def insert(self, text: str) -> None:
        self._replace(self.cursor, self.cursor, text)

    @property
    def at_end(self) -> bool:
        return self.cursor == len(self.text)

    @property
    def place(self) -> tuple[int, int]:
        """The cursor's line and column."""
        return self.text.count("\n", 0, self.cursor), self.cursor - self._start(self.cursor)

    def press(self, key: str) -> None:
        at, start, end = self.cursor, self._start(self.cursor), self._end(self.cursor)
        back, forth = max(0, at - 1), min(len(self.text), at + 1)
        word_before = re.search(r"\S*\s*\Z", self.text[max(start, at - 500) : at])
        word_after = re.match(r"\s*\S*", self.text[at : at + 500])
        assert word_before and word_after
        word = at - len(word_before[0])
        moves = {"left": back, "right": forth, "home": start, "ctrl+a": start, "end": end}
        moves |= {"ctrl+e": end, "ctrl+left": word, "ctrl+right": at + len(word_after[0])}
        cuts = {"backspace": (back, at), "delete": (at, forth), "ctrl+d": (at, forth)}
        cuts |= {"ctrl+u": (start, at), "ctrl+k": (at, max(end, forth)), "ctrl+w": (word, at)}
        if key in moves:
            self.cursor = moves[key]
        elif key in cuts:
            self._replace(*cuts[key], "")

    def move_line(self, step: int) -> bool:
        """False where there is no such line."""
        start, end = self._start(self.cursor), self._end(self.cursor)
        there = start - 1 if step < 0 else end + 1
        if not 0 <= there <= len(self.text):
            return False
        self.cursor = min(self._start(there) + self.cursor - start, self._end(there))
        return True

    def _start(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def _end(self, at: int) -> int:
        return len(self.text) if (end := self.text.find("\n", at)) < 0 else end

    def _replace(self, start: int, end: int, text: str) -> None:
        self.text, self.cursor = self.text[:start] + text + self.text[end:], start + len(text)
