"""The log that `replay` and `listen` are given."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from core.errors import ChimeinError

if TYPE_CHECKING:
    from bot.cli.progress import Meter
    from core.conversation.events import MessageEvent
    from storage.logs.history import History

Dates = Literal["day-first", "month-first"]

LogFile = Annotated[
    Path | None,
    typer.Argument(help="An export or a log: a file, a ZIP or a folder. '-' is standard input."),
]
ChannelOption = Annotated[
    list[str] | None, typer.Option(help="A channel's name or id. Repeat it. [default: all]")
]
DatesOption = Annotated[
    Dates | None, typer.Option(help="How to read 01/02/2026, if no other date settles it.")
]


@contextmanager
def history_in(
    file: Path | None, channels: Sequence[str] | None, dates: Dates | None
) -> Iterator["History"]:
    """A bad file fails here, before any model is loaded."""
    from bot.adapters.terminal.screen import printable
    from bot.cli.progress import say
    from storage.logs.history import open_history
    from storage.logs.times import DateOrder

    path = None if file == Path("-") else file
    if path is None and (not sys.stdin or sys.stdin.isatty()):
        raise ChimeinError("There is no log to read; name a file or a folder, or pipe one in.")
    with open_history(path, channels or (), DateOrder(dates) if dates else None) as history:
        if history.left_out:
            first, *others = history.left_out
            more = f" and {len(others):,} more" if others else ""
            say(printable(f"Left out {first}{more}: not a chat log."))
        if not history.count:
            say(printable(f"{history.name} holds no messages."))
        yield history


@contextmanager
def with_progress(
    history: "History", by_time: bool = False
) -> Iterator[tuple[Iterable["MessageEvent"], "Meter"]]:
    from bot.cli.progress import progress, say

    events: Iterable[MessageEvent] = history.events()
    if not history.is_in_order:
        done = "They are sorted first" if by_time else "They are taken in the file's order"
        say(f"The messages are not oldest first. {done}.")
        events = sorted(events, key=lambda event: event.time) if by_time else events
    with progress("Messages", history.count, beside_output=True) as meter:
        yield events, meter
