"""Which encoding an XML file is in."""

import codecs
import io
import re

from llview_tui.base.text import LENIENT

_DECLARED = re.compile(rb"\s*<\?xml\s[^>]*?encoding\s*=\s*[\"']([\w.:-]{1,40})")
_WIDE_STARTS = (
    *((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF32_BE, "utf-32")),
    *((codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16")),
    *((b"<\0\0\0", "utf-32-le"), (b"\0\0\0<", "utf-32-be")),
    *((b"<\0", "utf-16-le"), (b"\0<", "utf-16-be"), (codecs.BOM_UTF8, "utf-8-sig")),
)


def decoder_for(head: bytes) -> io.IncrementalNewlineDecoder:
    """For a file that starts so. Raises ValueError if it declares an unknown encoding."""
    encoding = _encoding(head)
    errors = "replace" if encoding.startswith(("utf-16", "utf-32")) else LENIENT
    return io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)


def _encoding(head: bytes) -> str:
    """An editor that saves in another encoding leaves the declaration as it was."""
    for start, encoding in _WIDE_STARTS:
        if head.startswith(start):
            return encoding
    declared = _DECLARED.match(head)
    encoding = declared[1].decode() if declared else "utf-8"
    if encoding.lower().startswith(("utf", "ucs")):
        return "utf-8"
    try:
        # Python also has codecs that are no character sets.
        probe = b"<a b='\\u'/>"
        if probe.decode(encoding) == probe.decode() and codecs.lookup(encoding).name != "idna":
            return encoding
    except (LookupError, ValueError):
        pass
    raise ValueError(f"the encoding {encoding!r} is not known")
