"""How large a document may be. Anything beyond these is refused, with the limit named."""

from llview_tui.base.errors import DocumentError

#: Of the file, and of what it unpacks to.
MAX_BYTES = 256 << 20
MAX_TAGS = 8_000_000
#: libxml2's own limit, which we leave on.
MAX_DEPTH = 256
#: Of a nodedisplay. The levels are LML's own limit.
MAX_LEVELS = 10
MAX_LEAVES = 10**18
#: Of one table.
MAX_COLUMNS = 1000
MAX_CELLS = 20_000_000
#: In all host lists together.
MAX_HOSTS = 5_000_000


def check_size(size: int, tags: int = 0) -> None:
    if size > MAX_BYTES:
        raise DocumentError(f"it holds more than the limit of {MAX_BYTES >> 20} MiB")
    if tags > MAX_TAGS:
        raise DocumentError(f"it holds more than the limit of {MAX_TAGS:,} tags")
