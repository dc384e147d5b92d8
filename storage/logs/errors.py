"""What can be wrong with a log."""

from collections.abc import Iterator
from contextlib import contextmanager

from core.errors import ChimeinError


class LogError(ChimeinError):
    """A log cannot be read."""


class NotALogError(LogError):
    """A file is in no format that a reader knows."""


class BadRowError(Exception):
    """What is wrong with one message, and how to mend it. `at_line` adds where."""


def line_error(name: object, number: int, problem: str) -> LogError:
    return LogError(f"{name}, line {number}: {problem}.")


@contextmanager
def at_line(name: object, number: int) -> Iterator[None]:
    try:
        yield
    except BadRowError as error:
        raise line_error(name, number, str(error)) from None
