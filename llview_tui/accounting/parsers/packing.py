"""Takes logs out of their packing as they are read. Damage loses only what comes after it."""

import bz2
import contextlib
import gzip
import lzma
import re
import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import IO, Any, cast

from llview_tui.base.errors import InputError
from llview_tui.base.text import natural_key

#: zipfile raises RuntimeError for a password, and ValueError for some damage.
FAILURES = (
    *(OSError, EOFError, RuntimeError, ValueError, OverflowError, struct.error, InputError),
    *(zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile),
)
_BLOCK = 1 << 16
#: Enough for a zip of a tar.gz of gzipped logs.
_MOST_LAYERS = 5
_BZIP2 = re.compile(rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)")
_ZIP_MEMBER = b"PK\x03\x04"
_ZIP_HEADER = struct.Struct("<8xH8xL4xHH")
_FOREIGN = {b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf\x27\x1c": "7z", b"\x1f\x9d": "compress"}


def failure(name: str, error: BaseException) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, EOFError):
        why = "it is cut short"
    elif isinstance(error, OSError) and error.strerror:
        why = error.strerror
    else:
        why = str(error) if isinstance(error, RuntimeError) else f"it is damaged ({error})"
    return InputError(f"Cannot read {name}: {why}")


def is_hidden(path: str) -> bool:
    parts = set(path.split("/")) - {".", ".."}
    return any(part.startswith(".") or part == "__MACOSX" for part in parts)


class Stream:
    """Bytes that are read once. A failure is an InputError, raised after all that precedes it."""

    def __init__(self, name: str, blocks: Iterable[bytes]) -> None:
        # A file's name can hold bytes that are no text.
        self.name = name.encode(errors="replace").decode()
        #: The same bytes, if they can also be read in any order.
        self.file: IO[bytes] | None = None
        self._blocks, self._ahead = filter(None, blocks), b""
        self._failure: InputError | None = None

    @classmethod
    def of_file(cls, name: str, file: IO[bytes]) -> "Stream":
        seekable = hasattr(file, "seekable") and file.seekable() and not file.tell()
        stream = cls(name, _blocks(file.read))
        stream.file = file if seekable else None
        return stream

    @classmethod
    def failed(cls, name: str, error: BaseException) -> "Stream":
        stream = cls(name, ())
        stream._failure = failure(stream.name, error)
        return stream

    def peek(self, size: int) -> bytes:
        while len(self._ahead) < size and (more := self._next()):
            self._ahead += more
        return self._ahead[:size]

    def read(self, size: int) -> bytes:
        ahead = self._ahead or self._next()
        if not ahead:
            self.check()
        self._ahead = ahead[size:]
        return ahead[:size]

    def check(self) -> None:
        """Raises the failure, if one was met."""
        if self._failure:
            raise self._failure

    def _next(self) -> bytes:
        try:
            return b"" if self._failure else next(self._blocks, b"")
        except FAILURES as error:
            self._failure = failure(self.name, error)
            return b""


def _blocks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    return iter(partial(read, _BLOCK), b"")


def unpack(stream: Stream, layers: int = 0) -> Iterator[Stream]:
    """It never raises: a failure is a stream that cannot be read."""
    try:
        members = _members(stream)
        if members is None:
            yield stream
        elif layers == _MOST_LAYERS:
            raise InputError(f"Cannot read {stream.name}: it is packed more than {layers} times")
        else:
            for member in members:
                yield from unpack(member, layers + 1)
    except FAILURES as error:
        yield Stream.failed(stream.name, error)


def _members(stream: Stream) -> Iterable[Stream] | None:
    """None if it is not packed."""
    start = stream.peek(tarfile.BLOCKSIZE)
    if start.startswith(b"\x1f\x8b"):
        return [Stream(stream.name, _gunzipped(stream))]
    if _BZIP2.match(start):
        return [Stream(stream.name, _expanded(stream, bz2.BZ2Decompressor))]
    if start.startswith(b"\xfd7zXZ\0"):
        return [Stream(stream.name, _expanded(stream, lzma.LZMADecompressor))]
    if start.startswith((_ZIP_MEMBER, b"PK\x05\x06")):
        return _zip_members(stream)
    if start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start:
        return _Tar(stream).members()
    for mark, tool in _FOREIGN.items():
        if start.startswith(mark):
            raise InputError(
                f"Cannot read {stream.name}: it is packed with {tool}",
                "Unpack it into a pipe, and load -.",
            )
    return None


def _gunzipped(stream: Stream) -> Iterator[bytes]:
    # `read` would drop what it had gathered when it met damage.
    with gzip.GzipFile(fileobj=cast(IO[bytes], _Whole(stream)), mode="rb") as file:
        yield from _blocks(file.read1)


class _Whole:
    """For a reader that takes a short read for the end."""

    def __init__(self, stream: Stream) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        self._stream.peek(size)
        return self._stream.read(size)


def _expanded(stream: Stream, new: Callable[[], Any]) -> Iterator[bytes]:
    """BZ2File and LZMAFile would take a later part that is damaged for the end, silently."""
    part = None
    for data in _blocks(stream.read):
        while data := data if part else data.lstrip(b"\0"):
            part = part or new()
            yield part.decompress(data, _BLOCK)
            while not part.eof and (more := part.decompress(b"", _BLOCK)):
                yield more
            part, data = (None, part.unused_data) if part.eof else (part, b"")
    if part:
        raise EOFError


def _zip_members(stream: Stream) -> Iterator[Stream]:
    with contextlib.ExitStack() as stack:
        file = stream.file
        if file is None:
            # Its index is at its end.
            file = stack.enter_context(tempfile.TemporaryFile())
            with contextlib.suppress(InputError):
                file.writelines(_blocks(stream.read))
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
        except zipfile.BadZipFile:
            yield from _salvaged(stream.name, file)
            return
        for member in sorted(archive.infolist(), key=lambda one: natural_key(one.filename)):
            is_link = member.external_attr >> 28 == 0o12
            if not (member.filename.endswith("/") or is_link or is_hidden(member.filename)):
                yield Stream(f"{stream.name}:{member.filename}", _unzipped(archive, member))
        stream.check()


def _unzipped(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    if member.flag_bits & 1:
        raise RuntimeError("it needs a password")
    with archive.open(member) as file:
        yield from _blocks(cast(zipfile.ZipExtFile, file).read1)


def _salvaged(name: str, file: IO[bytes]) -> Iterator[Stream]:
    """A zip that is cut short has lost its index, but each member has a header of its own."""
    file.seek(0)
    while (header := file.read(_ZIP_HEADER.size)).startswith(_ZIP_MEMBER):
        if len(header) < _ZIP_HEADER.size:
            break
        method, size, name_size, extra_size = _ZIP_HEADER.unpack(header)
        path = file.read(name_size + extra_size)[:name_size].decode(errors="replace")
        if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            break
        member = Stream(f"{name}:{path}", _inflated(file) if method else _stored(file, size))
        wanted = not (path.endswith("/") or is_hidden(path))
        if wanted:
            yield member
        try:
            for _ in _blocks(member.read):
                pass
        except InputError:
            if wanted:
                return
            break
        # The sizes may follow the data.
        between = file.read(32)
        file.seek(max(between.find(_ZIP_MEMBER), 0) - len(between), 1)
    raise EOFError


def _inflated(file: IO[bytes]) -> Iterator[bytes]:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    while not inflater.eof:
        # Deflate packs at most a thousandfold.
        if not (data := file.read(1024)):
            raise EOFError
        yield inflater.decompress(data)
    file.seek(-len(inflater.unused_data), 1)


def _stored(file: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        if not (data := file.read(min(size, _BLOCK))):
            raise EOFError
        size -= len(data)
        yield data


class _Tar:
    """tarfile drops a read that is cut short, and takes a damaged header for the end.

    So it is given zeros after the real bytes, and we keep count of where those ended.
    """

    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._real = self._not_zero = 0
        self._padding = 4 * _BLOCK
        self._told = False

    def read(self, size: int) -> bytes:
        if self._stream.peek(1):
            data = self._stream.read(size)
            if filled := len(data.rstrip(b"\0")):
                self._not_zero = self._real + filled
            self._real += len(data)
            return data
        size = min(size, self._padding)
        self._padding -= size
        return bytes(size)

    def members(self) -> Iterator[Stream]:
        with tarfile.open(fileobj=cast(IO[bytes], self), mode="r|") as archive:
            while not self._told and (member := archive.next()):
                # It would remember them all.
                cast(Any, archive).members.clear()
                if member.isfile() and not is_hidden(member.name):
                    yield Stream(f"{self._stream.name}:{member.name}", self._data(archive, member))
            end = archive.offset
        if self._told:
            return
        while self._stream.peek(1):
            self.read(_BLOCK)
        self._stream.check()
        if self._real < end + tarfile.BLOCKSIZE:
            raise EOFError
        if self._not_zero > end:
            raise tarfile.ReadError(f"no member starts at byte {end:,}")

    def _data(self, archive: tarfile.TarFile, member: tarfile.TarInfo) -> Iterator[bytes]:
        file, position = cast(IO[bytes], archive.extractfile(member)), member.offset_data
        for data in _blocks(file.read):
            if position + len(data) > self._real and not member.issparse():
                yield data[: max(0, self._real - position)]
                self._told = True
                self._stream.check()
                raise EOFError
            position += len(data)
            yield data
