"""Lines of text from a file, however it was saved."""

import io
import json
from collections.abc import Iterator
from pathlib import Path

from bs4 import UnicodeDammit

from storage.logs.errors import line_error
from storage.logs.sources import Source, source_of

LONGEST_LINE = 1_000_000
PLATFORM = "log"
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]

Line = tuple[int, str]
"""A line's number, counted from 1, and its text."""


def read_lines(source: Path | Source) -> Iterator[Line]:
    """Yield the lines that are not blank."""
    numbered = enumerate(raw_lines(source), 1)
    return ((number, text) for number, line in numbered if (text := line.strip()))


def raw_lines(source: Path | Source) -> Iterator[str]:
    """Each is decoded alone, since every client in an IRC log chose its own encoding."""
    source = source_of(source) if isinstance(source, Path) else source
    with source.open() as raw:
        head = raw.read(2**16)
        raw.seek(0)
        # A stray CR inside an IRC line must not shift the line numbers, which are ids.
        newline = "\r" if head.count(b"\r") > 2 * head.count(b"\n") else "\n"
        encoding = json.detect_encoding(head)
        errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
        file = io.TextIOWrapper(raw, encoding, errors, newline)
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
            if len(line) == LONGEST_LINE:
                problem = f"it reaches {LONGEST_LINE:,} characters; put one message on a line"
                raise line_error(source, number, problem)
            yield UnicodeDammit(line.encode(errors=errors), _ENCODINGS).unicode_markup or ""
