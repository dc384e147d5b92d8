"""A community's history, from one log or a whole export, as one stream in order of time."""

import heapq
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path

from core.conversation.events import Message, MessageEvent, Space, Visibility
from storage.logs import irc, slack_export
from storage.logs.channels import ChannelNames
from storage.logs.detect import Format, format_of, not_a_log, read_source
from storage.logs.errors import LogError
from storage.logs.sources import Source, files_in_zip, files_under, is_zip, piped, source_of
from storage.logs.times import DateOrder

Stream = Callable[[], Iterator[MessageEvent]]

_CHANNELS_NAMED = 30
_JITTER = timedelta(minutes=5)


@dataclass(frozen=True)
class History:
    """It has been read once already, so a broken file has been refused before any use."""

    name: str
    events: Stream
    count: int
    in_private: int
    is_in_order: bool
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
        starts, count, in_private, is_in_order = [], 0, 0, True
        firsts: dict[tuple[Space, str], datetime] = {}
        for number, stream in enumerate((partial(_chosen, s, names) for s in streams), 1):
            latest = None
            for event in stream():
                if latest is None:
                    # Files that start with one id at two times have each counted for themselves.
                    key = (event.space.parent, event.id)
                    is_repeat = firsts.setdefault(key, event.time) != event.time
                    starts.append(
                        (event.time, partial(_renumbered, stream, number) if is_repeat else stream)
                    )
                count, latest = count + 1, max(latest or event.time, event.time)
                if isinstance(event, Message):
                    in_private += event.visibility is Visibility.PRIVATE
                    is_in_order &= latest - event.time <= _JITTER
        if names.unknown:
            more = " and more" * (len(names.seen) > _CHANNELS_NAMED)
            raise LogError(
                f"{name} has no channel {names.unknown[0]!r}; choose from "
                f"{', '.join(map(repr, names.seen[:_CHANNELS_NAMED])) or 'none'}{more}."
            )
        yield History(name, partial(_merged, starts), count, in_private, is_in_order, left_out)


def _files(path: Path | None, name: str, stack: ExitStack) -> list[Source]:
    if path and path.is_dir():
        files = files_under(path)
        if any(slack_export.is_day(file) and file.path.parent == path.absolute() for file in files):
            beside = (path.resolve().parent / name for name in slack_export.LISTS)
            files += [source_of(file) for file in beside if file.is_file()]
        return files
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
        used = {id(file) for file in (*days, *lists)}
        others = (file for file in files if id(file) not in used)
        left_out += [file.name for file in others if file.path.parent != days[0].path.parent.parent]
        return [partial(slack_export.read, days, lists, names)]
    logs = []
    for file in files:
        if kind := format_of(file, is_sure=len(files) == 1):
            logs.append((file, kind))
        elif file not in lists:
            left_out.append(file.name)
    if not logs:
        raise not_a_log(name, files)
    return [
        partial(_renumbered, partial(_named, file, kind, order, names), number)
        if len(logs) > 1 and kind in (Format.IRC, Format.DISCORD_CSV)
        else partial(read_source, file, kind, order, names, lists)
        for number, (file, kind) in enumerate(logs, 1)
    ]


def _named(
    file: Source, kind: Format, order: DateOrder | None, names: ChannelNames
) -> Iterator[MessageEvent]:
    """One of several files that names its channel nowhere is named by its path."""
    name = irc.undated_name(file.path) or "main"
    for event in read_source(file, kind, order, names):
        is_unnamed = event.space.channel == "main"
        yield replace(event, space=replace(event.space, channel=name)) if is_unnamed else event


def _renumbered(stream: Stream, number: int) -> Iterator[MessageEvent]:
    for event in stream():
        space = replace(event.space, thread=event.space.thread and f"{number}/{event.space.thread}")
        moved = replace(event, space=space, id=f"{number}/{event.id}")
        if isinstance(moved, Message) and moved.reply_to:
            moved = replace(moved, reply_to=f"{number}/{moved.reply_to}")
        yield moved


def _chosen(stream: Stream, names: ChannelNames) -> Iterator[MessageEvent]:
    return (event for event in stream() if names.admits(event.space.channel))


def _merged(starts: Sequence[tuple[datetime, Stream]]) -> Iterator[MessageEvent]:
    """A file is opened only when its time comes, since a folder may hold one for each day.

    Where two files overlap, a message that both hold comes once.
    """
    moment, holders = None, dict[object, int]()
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
            if event.time != moment:
                moment, holders = event.time, {}
            said = (event.space, event.author, event.text) if isinstance(event, Message) else event
            keys = (said, (event.space.parent, type(event), event.id))
            if all(holders.get(key, rank) == rank for key in keys):
                holders.update(dict.fromkeys(keys, rank))
                yield event
            advance(rank, events)
