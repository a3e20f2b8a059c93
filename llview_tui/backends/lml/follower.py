"""Reads an LML file, or one in a folder of them, and again only when it has changed."""

import posixpath

from llview_tui.backends.lml import recording
from llview_tui.backends.lml.files import Files, Stamp, reading
from llview_tui.backends.lml.recording import Frame
from llview_tui.base.errors import DocumentError, InputError
from llview_tui.base.units import format_time
from llview_tui.lml import limits
from llview_tui.lml.edition import Edition


class Follower:
    def __init__(self, files: Files, path: str) -> None:
        self.files = files
        self.label = files.label(path)
        self._path = path
        self._listed: tuple[Stamp, list[Frame]] | None = None
        #: A damaged file is remembered as well, so that it is not parsed at every look.
        self._last: tuple[tuple[str, Stamp], Edition | InputError] | None = None

    async def frames(self) -> list[Frame] | None:
        """None for a single file."""
        stamp = await self.files.stamp(self._path)
        if not stamp.folder:
            return None
        if self._listed is None or self._listed[0] != stamp:
            self._listed = (stamp, recording.frames(await self.files.listing(self._path)))
        if not self._listed[1]:
            raise InputError(
                f"{self.label} holds no LML files",
                "Their names must end in .xml or .lml, with or without .gz.",
            )
        return self._listed[1]

    def frame_at(self, frames: list[Frame] | None, time: float) -> Frame:
        """The last one that is not later."""
        if frames is None:
            raise InputError(f"{self.label} is one document", "--at needs a folder of them.")
        if earlier := [frame for frame in frames if frame.time <= time]:
            return earlier[-1]
        raise InputError(f"The recording in {self.label} begins at {format_time(frames[0].time)}")

    async def latest(self, at: float | None = None) -> Edition:
        frames = await self.frames()
        return await self.read(self.frame_at(frames, at) if at else frames[-1] if frames else None)

    async def read(self, frame: Frame | None) -> Edition:
        path = posixpath.join(self._path, frame.name) if frame else self._path
        stamp = await self.files.stamp(path)
        if self._last is None or self._last[0] != (path, stamp):
            self._last = ((path, stamp), await self._parse(path, stamp))
        if isinstance(result := self._last[1], InputError):
            raise result.with_traceback(None)
        return result

    async def _parse(self, path: str, stamp: Stamp) -> Edition | InputError:
        # lxml loads only now, so that it does not delay those who never open a document.
        from llview_tui.lml.reader.edition import read_edition

        label = self.files.label(path)
        try:
            limits.check_size(stamp.size)
            with await self.files.open(path) as file, reading(label):
                return read_edition(file, posixpath.basename(label), stamp.modified)
        except DocumentError as error:
            return error.of_file(label)
