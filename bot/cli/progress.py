"""Progress on stderr: a bar on a terminal, and an occasional line in a log file."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TextColumn

T = TypeVar("T")

_SECONDS_BETWEEN_LINES = 15


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


class Meter:
    def __init__(self, done: int, show: Callable[[int, str], None]) -> None:
        self._done = done
        self._show = show

    def advance(self, steps: int = 1, note: str = "") -> None:
        self._done += steps
        self._show(self._done, note)

    def over(self, items: Iterable[T]) -> Iterator[T]:
        for item in items:
            yield item
            self.advance()


@contextmanager
def progress(
    label: str, total: int | None, done: int = 0, beside_output: bool = False
) -> Iterator[Meter]:
    """`beside_output` is for when results are printed meanwhile, and must go above the bar."""
    if total is None or not sys.stderr.isatty():
        yield Meter(done, _occasional_lines(label, total))
        return
    note = TextColumn("{task.fields[note]}")
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), note)
    console = Console(stderr=True, soft_wrap=True)
    shared = beside_output and sys.stdout.isatty()
    with Progress(*columns, console=console, transient=True, redirect_stdout=shared) as bar:
        task = bar.add_task(label, total=total, completed=done, note="")
        yield Meter(done, lambda now, note: bar.update(task, completed=now, note=note))


def _occasional_lines(label: str, total: int | None) -> Callable[[int, str], None]:
    last = time.monotonic()

    def show(done: int, note: str) -> None:
        nonlocal last
        if time.monotonic() - last >= _SECONDS_BETWEEN_LINES:
            last = time.monotonic()
            say(f"{label}: {done:,}{f' of {total:,}' if total else ''}  {note}".rstrip())

    return show
