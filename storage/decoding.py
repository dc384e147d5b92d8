"""Text from bytes, however an editor or an old client saved it."""

import codecs
import re

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_UNDECODED = re.compile("[\udc80-\udcff]+")


def codec_for(head: bytes) -> tuple[str, str]:
    """The encoding and error handler for a file that starts with `head`. Pair with `mended`."""
    for mark, encoding in _BOMS:
        if head.startswith(mark):
            return encoding, "replace"
    if head[1:4:2] == b"\0\0":
        return "utf-16-le", "replace"
    if head[0:3:2] == b"\0\0":
        return "utf-16-be", "replace"
    return "utf-8", "surrogateescape"


def mended(text: str) -> str:
    """Drop a byte-order mark, and read each line that was not UTF-8 as Windows-1252."""
    text = text.lstrip("\ufeff")
    if not _UNDECODED.search(text):
        return text
    return "\n".join(map(_as_windows_1252, text.split("\n")))


def decode(data: bytes) -> str:
    return mended(data.decode(*codec_for(data)))


def _as_windows_1252(line: str) -> str:
    """The whole line, since some of its pairs of bytes may have passed for UTF-8 by chance."""
    if not _UNDECODED.search(line):
        return line
    return line.encode("utf-8", "surrogateescape").decode("cp1252", "replace")
