"""Lines of text from a file, however it was saved."""

from collections.abc import Iterator
from pathlib import Path

from core.errors import ChimeinError
from storage.decoding import codec_for, mended

LONGEST_LINE = 1_000_000
PLATFORM = "log"

Line = tuple[int, str]
"""A line's number, counted from 1, and its text."""


class LogError(ChimeinError):
    """A log cannot be read."""


class NotALogError(LogError):
    """A file is in no format that a reader knows."""


def line_error(path: object, number: int, problem: str) -> LogError:
    return LogError(f"{path}, line {number}: {problem}.")


def read_lines(path: Path) -> Iterator[Line]:
    """Yield the lines that are not blank."""
    numbered = enumerate(raw_lines(path), 1)
    return ((number, text) for number, line in numbered if (text := line.strip()))


def raw_lines(path: Path) -> Iterator[str]:
    try:
        with path.open(encoding="utf-8") as file:
            head: bytes = file.buffer.peek(4096)  # type: ignore[attr-defined]
            encoding, errors = codec_for(head)
            file.reconfigure(
                encoding=encoding,
                errors=errors,
                # A stray CR inside an IRC line must not shift the line numbers, which are ids.
                newline="\r" if b"\r" in head and b"\n" not in head else "\n",
            )
            for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), ""), 1):
                if len(line) == LONGEST_LINE:
                    problem = f"it reaches {LONGEST_LINE:,} characters; put one message on a line"
                    raise line_error(path, number, problem)
                yield mended(line)
    except OSError as error:
        raise LogError(f"Cannot read {path}: {error.strerror}; check the path.") from error
