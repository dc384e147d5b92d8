"""Text from bytes, a line at a time, since each client in an IRC log chose its own encoding."""

import io
import json
from collections.abc import Iterator
from typing import IO

from bs4 import UnicodeDammit

_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]


def decoded_lines(raw: IO[bytes], newline: str = "\n", longest: int = -1) -> Iterator[str]:
    """Lines keep their endings. One of `longest` characters or more comes in pieces."""
    encoding = json.detect_encoding(raw.read(4))
    raw.seek(0)
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    file = io.TextIOWrapper(raw, encoding, errors, newline)
    while line := file.readline(longest):
        yield UnicodeDammit(line.encode(errors=errors), _ENCODINGS).unicode_markup or ""


def decode(data: bytes) -> str:
    return "".join(decoded_lines(io.BytesIO(data)))
