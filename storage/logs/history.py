"""A community's history, from one log or a whole export, as one stream in order of time."""

import heapq
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from core.conversation.events import Message, MessageEvent, Visibility
from storage.logs import irc, slack_export
from storage.logs.channels import ChannelNames
from storage.logs.detect import Format, format_of, not_a_log, read_source
from storage.logs.errors import LogError
from storage.logs.sources import Source, files_in_zip, files_under, is_zip, piped, source_of
from storage.logs.times import DateOrder

Stream = Callable[[], Iterator[MessageEvent]]

_CHANNELS_NAMED = 30


@dataclass(frozen=True)
class History:
    """It has been read once already, so a broken file has been refused before any use."""

    name: str
    events: Stream
    count: int
    in_private: int
    left_out: Sequence[str]
    """The files of a folder or a ZIP that are no logs."""


@contextmanager
def open_history(
    path: Path | None, channels: Sequence[str] = (), order: DateOrder | None = None
) -> Iterator[History]:
    """With no `path`, it comes from standard input."""
    with ExitStack() as stack:
        name = str(path) if path else "standard input"
        names, left_out = ChannelNames(channels), list[str]()
        streams = _streams(name, _files(path, name, stack), names, order, left_out)
        starts, count, in_private = [], 0, 0
        for stream in (partial(_chosen, stream, names) for stream in streams):
            for index, event in enumerate(stream()):
                if index == 0:
                    starts.append((event.time, stream))
                count += 1
                in_private += isinstance(event, Message) and event.visibility is Visibility.PRIVATE
        if names.unknown:
            more = " and more" * (len(names.seen) > _CHANNELS_NAMED)
            raise LogError(
                f"{name} has no channel {names.unknown[0]!r}; choose from "
                f"{', '.join(map(repr, names.seen[:_CHANNELS_NAMED])) or 'none'}{more}."
            )
        yield History(name, partial(_merged, starts), count, in_private, left_out)


def _files(path: Path | None, name: str, stack: ExitStack) -> list[Source]:
    if path and path.is_dir():
        return files_under(path)
    if path is None:
        source = piped(sys.stdin.buffer, name, stack)
    elif path.exists() and not path.is_file():  # As the shell's <(...) gives.
        source = piped(stack.enter_context(path.open("rb")), name, stack)
    else:
        source = source_of(path)
    return files_in_zip(source, stack) if is_zip(source) else [source]


def _streams(
    name: str,
    files: Sequence[Source],
    names: ChannelNames,
    order: DateOrder | None,
    left_out: list[str],
) -> list[Stream]:
    lists = [file for file in files if file.path.name in slack_export.LISTS]
    days = [file for file in files if slack_export.is_day(file)]
    if days and (lists or any(format_of(day) is Format.SLACK_DAY for day in days[:20])):
        return [partial(slack_export.read, days, lists, names)]
    logs = []
    for file in files:
        if kind := format_of(file):
            logs.append((file, kind))
        else:
            left_out.append(file.name)
    if not logs:
        raise not_a_log(name)
    return [
        partial(_set_apart, file, kind, order, names, number)
        if len(logs) > 1 and kind in (Format.IRC, Format.DISCORD_CSV)
        else partial(read_source, file, kind, order, names)
        for number, (file, kind) in enumerate(logs, 1)
    ]


def _set_apart(
    file: Source, kind: Format, order: DateOrder | None, names: ChannelNames, number: int
) -> Iterator[MessageEvent]:
    """These count their ids afresh in each file, and may name their channel nowhere."""
    for event in read_source(file, kind, order, names):
        space = event.space
        if space.channel == "main":
            space = replace(space, channel=irc.undated_name(file.path) or "main")
        yield replace(event, space=space, id=f"{number}/{event.id}")


def _chosen(stream: Stream, names: ChannelNames) -> Iterator[MessageEvent]:
    return (event for event in stream() if names.admits(event.space.channel))


def _merged(starts: Sequence[tuple[datetime, Stream]]) -> Iterator[MessageEvent]:
    """A file is opened only when its time comes, since a folder may hold one for each day."""
    waiting = deque(sorted(starts, key=lambda start: start[0]))
    heads: list[tuple[datetime, int, MessageEvent, Iterator[MessageEvent]]] = []

    def advance(rank: int, events: Iterator[MessageEvent]) -> None:
        if event := next(events, None):
            heapq.heappush(heads, (event.time, rank, event, events))

    while waiting or heads:
        while waiting and (not heads or waiting[0][0] <= heads[0][0]):
            advance(-len(waiting), waiting.popleft()[1]())
        if heads:
            _, rank, event, events = heapq.heappop(heads)
            yield event
            advance(rank, events)
