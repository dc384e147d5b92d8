"""Chimein's own format: JSON Lines, oldest first. The same fields may come as a list or as CSV."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime

from core.conversation.events import (
    Content,
    Deletion,
    Edit,
    Message,
    MessageEvent,
    Person,
    Space,
    Visibility,
)
from storage.logs.csv_tables import read_table
from storage.logs.errors import BadRowError, at_line, line_error
from storage.logs.json_files import DECODER, JsonFile, Row, flag, string
from storage.logs.lines import PLATFORM, raw_lines, read_lines
from storage.logs.sources import Source
from storage.logs.times import DateOrder, Times

COLUMNS = ("id", "time", "speaker", "text")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)

Rows = Callable[[Source], Iterable[tuple[int, Row]]]


def read(rows_of: Rows, source: Source, order: DateOrder | None) -> Iterator[MessageEvent]:
    times = Times(order, lambda: (str(_plain(row).get("time")) for _, row in rows_of(source)))
    latest = datetime.fromtimestamp(0, UTC)
    for number, row in rows_of(source):
        with at_line(source, number):
            event = _event(_plain(row), times, latest)
        latest = event.time
        yield event


def json_lines(source: Source) -> Iterator[tuple[int, Row]]:
    for number, text in read_lines(source):
        try:
            row = DECODER.decode(text)
        except json.JSONDecodeError as error:
            problem = f"not valid JSON ({error.msg}, column {error.colno})"
            raise line_error(
                source, number, f"{problem}; write one whole object on each line"
            ) from None
        except RecursionError:
            problem = "nested too deeply; write one flat object on each line"
            raise line_error(source, number, problem) from None
        if not isinstance(row, dict):
            raise line_error(source, number, "not a JSON object; write one object on each line")
        yield number, row


def json_list(source: Source) -> Iterator[tuple[int, Row]]:
    return JsonFile(source).items()


def csv_rows(source: Source) -> Iterator[tuple[int, Row]]:
    return read_table(source, raw_lines(source), COLUMNS)


def _plain(row: Row) -> Row:
    """`speaker_id`, `speakerId` and `Speaker ID` are one field."""
    return {"".join(filter(str.isalnum, key)).lower(): value for key, value in row.items()}


def _event(row: Row, times: Times, latest: datetime) -> MessageEvent:
    space = Space(PLATFORM, _id(row, "server"), _id(row, "channel") or "main", _id(row, "thread"))
    message_id = _required(row, "id")
    kind = _field(row, "event").lower() or "message"
    is_timed = kind == "message" or _field(row, "time")
    time = times.read(_required(row, "time"), "time") if is_timed else latest
    if kind == "message":
        return _message(row, space, message_id, time)
    if kind == "edit":
        return Edit(space, message_id, time, _content(row))
    if kind == "delete":
        return Deletion(space, message_id, time)
    raise BadRowError(f'"event" is {kind[:40]!r}; use "edit" or "delete", or leave it out')


def _message(row: Row, space: Space, message_id: str, time: datetime) -> Message:
    name = _required(row, "speaker")
    return Message(
        space=space,
        id=message_id,
        time=time,
        author=Person(_id(row, "speakerid") or name, name, flag(row, "bot")),
        content=_content(row),
        visibility=_visibility(row),
        reply_to=_id(row, "replyto") or None,
        in_private_thread=bool(space.thread) and _visibility(row) is not Visibility.PUBLIC,
    )


def _field(row: Row, key: str) -> str:
    return string(row, key).strip()


def _id(row: Row, key: str) -> str:
    """A data frame writes 7 as 7.0 in a column that has gaps."""
    value = _field(row, key)
    if key != "time" and _ROUNDED.fullmatch(value):
        raise BadRowError(f"a spreadsheet has rounded the id {value}; save that column as text")
    return value[:-2] if value.endswith(".0") and value[:-2].isdecimal() else value


def _required(row: Row, key: str) -> str:
    if value := _id(row, key):
        return value
    raise BadRowError(f'"{key}" is missing; a message needs "id", "time", "speaker" and "text"')


def _content(row: Row) -> Content:
    if row.get("text") is None:
        raise BadRowError('"text" is missing; write "" for a message with none')
    return Content(string(row, "text"))


def _visibility(row: Row) -> Visibility:
    value = _field(row, "visibility").lower() or Visibility.PUBLIC
    try:
        return Visibility(value)
    except ValueError:
        problem = f'"visibility" is {value[:40]!r}; use "public", "private" or "dm"'
        raise BadRowError(problem) from None
