"""Chimein's own format: JSON Lines, oldest first."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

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
from storage.logs.lines import PLATFORM, Line, line_error

Row = dict[str, Any]

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_YEARS = range(1970, 9000)


class _BadRowError(Exception):
    """What is wrong with one line, and how to mend it."""


def read(path: Path, lines: Iterable[Line]) -> Iterator[MessageEvent]:
    latest = datetime.fromtimestamp(0, UTC)
    for number, text in lines:
        try:
            event = _event(_row(text), latest)
        except _BadRowError as error:
            raise line_error(path, number, str(error)) from None
        latest = event.time
        yield event


def _row(text: str) -> Row:
    try:
        # Numbers stay as written: a float would round an id such as 1700000000.000100.
        row = json.loads(text, parse_int=str, parse_float=str, strict=False)
    except json.JSONDecodeError as error:
        problem = f"not valid JSON ({error.msg}, column {error.colno})"
        raise _BadRowError(f"{problem}; write one whole object on each line") from None
    except RecursionError:
        raise _BadRowError("nested too deeply; write one flat object on each line") from None
    if not isinstance(row, dict):
        raise _BadRowError("not a JSON object; write one object on each line")
    return row


def _event(row: Row, latest: datetime) -> MessageEvent:
    space = Space(
        PLATFORM, _field(row, "server"), _field(row, "channel") or "main", _field(row, "thread")
    )
    message_id = _required(row, "id")
    kind = _field(row, "event") or "message"
    if kind == "message":
        return _message(row, space, message_id)
    time = _time(row) if _field(row, "time") else latest
    if kind == "edit":
        return Edit(space, message_id, time, _content(row))
    if kind == "delete":
        return Deletion(space, message_id, time)
    raise _BadRowError(f'"event" is {kind[:40]!r}; use "edit" or "delete", or leave it out')


def _message(row: Row, space: Space, message_id: str) -> Message:
    name = _required(row, "speaker")
    return Message(
        space=space,
        id=message_id,
        time=_time(row),
        author=Person(_field(row, "speaker_id") or name, name, _is_bot(row)),
        content=_content(row),
        visibility=_visibility(row),
        reply_to=_field(row, "reply_to") or None,
        in_private_thread=bool(space.thread) and _visibility(row) is not Visibility.PUBLIC,
    )


def _string(row: Row, key: str) -> str:
    value = row.get(key)
    if value is None:
        return ""
    if not isinstance(value, str):
        raise _BadRowError(f'"{key}" is not text; write it as a string')
    return _LONE_SURROGATE.sub("\ufffd", value)


def _field(row: Row, key: str) -> str:
    return _string(row, key).strip()


def _required(row: Row, key: str) -> str:
    if value := _field(row, key):
        return value
    raise _BadRowError(f'"{key}" is missing; a message needs "id", "time", "speaker" and "text"')


def _content(row: Row) -> Content:
    if row.get("text") is None:
        raise _BadRowError('"text" is missing; write "" for a message with none')
    return Content(_string(row, "text"))


def _time(row: Row) -> datetime:
    value = _required(row, "time")
    try:
        time = datetime.fromisoformat(value.upper().removesuffix(" UTC"))
    except ValueError:
        time = None
    if time is None or time.year not in _YEARS:
        raise _BadRowError(f'"time" is {value[:40]!r}; write it like 2026-03-02T09:15:04Z')
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def _is_bot(row: Row) -> bool:
    value = str(row.get("bot") or False).strip().lower()
    if value not in ("true", "false", "1", "0"):
        raise _BadRowError(f'"bot" is {value[:40]!r}; write true or false')
    return value in ("true", "1")


def _visibility(row: Row) -> Visibility:
    value = _field(row, "visibility").lower() or Visibility.PUBLIC
    try:
        return Visibility(value)
    except ValueError:
        problem = f'"visibility" is {value[:40]!r}; use "public", "private" or "dm"'
        raise _BadRowError(problem) from None
