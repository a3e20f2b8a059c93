import bz2
import gzip
import io
import lzma
import os
import random
import tarfile
import tracemalloc
import zipfile
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llview_tui.accounting.inputs import Inputs, unpacked
from llview_tui.accounting.loading import Origin, Tally, load_log
from llview_tui.base.errors import InputError
from tests.support.accounting import books_in_memory, sge_line

LINES = [f"line {n} {random.Random(n).getrandbits(128):x}" for n in range(9000)]
TEXT = "".join(f"{line}\n" for line in LINES).encode()


def zipped(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def tarred(members):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return out.getvalue()


def in_two(pack):
    return lambda data: pack(data[: len(data) // 5]) + pack(data[len(data) // 5 :])


def gzipped(data):
    return gzip.compress(data, mtime=0)


PACKINGS = {
    "gzip": in_two(gzipped),
    "bzip2": in_two(bz2.compress),
    "xz": in_two(lambda data: lzma.compress(data, preset=0) + bytes(4)),
    "zip": lambda data: zipped({"log": data}),
    "stored zip": lambda data: zipped({"log": data}, zipfile.ZIP_STORED),
    "tar": lambda data: tarred({"log": data}),
    "tar.gz": lambda data: gzipped(tarred({"./log": data})),
    "nested": lambda data: zipped({"a.tgz": gzipped(tarred({"log.gz": gzipped(data)}))}),
}
PACKED = {name: pack(TEXT) for name, pack in PACKINGS.items()}
every_packing = pytest.mark.parametrize("packing", PACKED)


def pipe(data, most=1000):
    file = io.BytesIO(data)
    return SimpleNamespace(read=lambda size: file.read(min(size, most)))


def read(inputs):
    lines, errors = [], []
    for one in inputs:
        try:
            with one.open() as log:
                for line in log.lines():
                    lines.append(line)
        except InputError as error:
            errors.append(str(error))
    return lines, errors


@every_packing
@pytest.mark.parametrize("opened", [io.BytesIO, pipe, lambda data: pipe(data, 7)])
def test_packing_is_told_by_content(packing, opened):
    assert read(unpacked("log.txt", opened(PACKED[packing]))) == (LINES, [])


@every_packing
@pytest.mark.parametrize("share", [0.3, 0.9])
def test_what_is_cut_short_gives_its_whole_lines_and_an_error(packing, share):
    data = PACKED[packing]
    lines, errors = read(unpacked("day", pipe(data[: int(len(data) * share)])))
    assert lines == LINES[: len(lines)]
    # bzip2 gives nothing of a block that is not whole.
    assert len(lines) >= len(LINES) * (0.15 if packing == "bzip2" else share - 0.1)
    assert len(errors) == 1
    assert errors[0].startswith("Cannot read day")
    assert errors[0].endswith("it is cut short")


@every_packing
@settings(max_examples=40)
@given(data=st.data())
def test_damage_is_never_a_traceback_nor_silent(packing, data):
    packed = bytearray(PACKINGS[packing](TEXT[: TEXT.index(b"line 50 ")]))
    packed[data.draw(st.integers(10, len(packed) - 1))] ^= data.draw(st.integers(1, 255))
    lines, errors = read(unpacked("day", io.BytesIO(packed)))
    # tar has no checksum of its data, and one that lacks its mark is text of no known format.
    assert errors or lines == LINES[:50] or packing == "tar"


def test_a_tar_with_a_damaged_header_does_not_just_end():
    data = bytearray(tarred({"a": b"one\n", "b": b"two\n"}))
    data[1024] ^= 1
    error = "Cannot read t: it is damaged (no member starts at byte 1,024)"
    assert read(unpacked("t", io.BytesIO(data))) == (["one"], [error])


def test_a_zip_without_its_index_gives_every_member():
    data = zipped({"a": b"one\n", ".hidden": b"no\n", "b": b"two\n"})
    cut = io.BytesIO(data[: data.index(b"PK\1\2")])
    assert read(unpacked("z", cut)) == (["one", "two"], ["Cannot read z: it is cut short"])


def test_the_jobs_before_the_damage_are_stored():
    data = gzipped("".join(map(sge_line, range(1, 11))).encode())[:-8]
    tally, (one,) = Tally(), unpacked("day.gz", io.BytesIO(data))
    with (
        books_in_memory() as books,
        pytest.raises(InputError, match="cut short"),
        one.open() as log,
    ):
        load_log(books, log, Origin(), tally)
    assert tally.added == 10


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_members_are_named_and_hidden_ones_left_out(pack):
    members = {"d/1": b"1", "d/2.gz": gzipped(b"2"), "__MACOSX/d/1": b"x", "d/.DS_Store": b"x"}
    names = [one.name for one in unpacked("all", io.BytesIO(pack(members)))]
    assert names == ["all:d/1", "all:d/2.gz"]


def test_what_we_cannot_unpack_is_named():
    data = b"text\n"
    for _ in range(6):
        data = gzipped(data)
    assert "packed more than 5 times" in read(unpacked("x", io.BytesIO(data)))[1][0]
    assert "packed with zstd" in read(unpacked("x", io.BytesIO(b"\x28\xb5\x2f\xfd..")))[1][0]


def test_folders_are_read_in_natural_order_and_once(tmp_path):
    folder = tmp_path / "logs"
    for name in ("day10", "day9", "day9.d/a", ".git/config", "__MACOSX/day9", ".swap"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{name}\n")
    (folder / "day9.d" / "loop").symlink_to(folder)
    (folder / "broken").symlink_to("nowhere")
    os.mkfifo(folder / "pipe")
    error = f"Cannot read {folder}/broken: No such file or directory"
    assert read(Inputs([folder])) == (["day9", "day9.d/a", "day10"], [error])


def test_a_missing_path_fails_at_once(tmp_path):
    with pytest.raises(InputError, match="absent: No such file"):
        Inputs([tmp_path, tmp_path / "absent"])


def test_the_share_counts_packed_bytes(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path in paths:
        path.write_bytes(PACKED["gzip"])
    inputs, shares = Inputs(paths), []
    for one in inputs:
        read([one])
        shares.append(inputs.share())
    assert shares == [0.5, 1]


def test_standard_input_and_pipes_have_no_share(monkeypatch):
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=pipe(zipped({"a": b"one\n"}))))
    out, into = os.pipe()
    os.write(into, gzipped(b"two\n"))
    os.close(into)
    inputs = Inputs(["-", f"/dev/fd/{out}"])
    assert (inputs.share(), read(inputs)) == (None, (["one", "two"], []))
    os.close(out)


@pytest.mark.parametrize("packing", ["gzip", "xz", "zip", "tar.gz"])
def test_memory_does_not_grow_with_the_log(packing):
    data = PACKINGS[packing]((b"x" * 999 + b"\n") * 20_000)
    tracemalloc.start()
    try:
        for one in unpacked("big", io.BytesIO(data)):
            with one.open() as log:
                count = sum(map(len, log.chunks()))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert (count, peak < 4 << 20) == (20_000, True)
