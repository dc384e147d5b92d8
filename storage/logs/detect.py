"""Choosing a reader by how a file starts."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import filterfalse
from pathlib import Path

from core.conversation.events import MessageEvent
from storage.decoding import decode
from storage.logs import discord_export, irc, slack_export, transcript
from storage.logs.channels import ChannelNames
from storage.logs.csv_tables import LINES_ABOVE_HEADER, header_of
from storage.logs.errors import NotALogError
from storage.logs.sources import Source, source_of
from storage.logs.times import DateOrder

_BYTES_TO_SNIFF = 2**16
_KEY = re.compile(r'(?<!\\)"(\w+)"\s*:\s*(.)', re.DOTALL)
_LIST = re.compile(r"\[\s*[{\]]")


class Format(Enum):
    EMPTY = auto()
    TRANSCRIPT = auto()
    TRANSCRIPT_LIST = auto()
    TRANSCRIPT_CSV = auto()
    IRC = auto()
    DISCORD_JSON = auto()
    DISCORD_CSV = auto()
    SLACK_DAY = auto()


_EXPORTS = (Format.DISCORD_JSON, Format.DISCORD_CSV, Format.SLACK_DAY)
_TRANSCRIPTS: dict[Format, transcript.Rows] = {
    Format.TRANSCRIPT: transcript.json_lines,
    Format.TRANSCRIPT_LIST: transcript.json_list,
    Format.TRANSCRIPT_CSV: transcript.csv_rows,
}


def format_of(source: Source, is_sure: bool = True) -> Format | None:
    """Unless it `is_sure` to be meant as a log, a stray JSON file is none."""
    with source.open() as file:
        start = decode(file.read(_BYTES_TO_SNIFF)).lstrip()
    if not start:
        return Format.EMPTY
    if start.startswith("{") or _LIST.match(start):
        return _json_format(start, is_sure)
    lines = [line.strip() for line in start.splitlines() if line.strip()]
    for line in filterfalse(irc.recognises, lines[: LINES_ABOVE_HEADER + 1]):
        if header_of(line, discord_export.COLUMNS):
            return Format.DISCORD_CSV
        if header_of(line, transcript.COLUMNS):
            return Format.TRANSCRIPT_CSV
    return Format.IRC if any(map(irc.recognises, lines)) else None


def read_source(
    source: Source, kind: Format, order: DateOrder | None, names: ChannelNames
) -> Iterator[MessageEvent]:
    match kind:
        case Format.EMPTY:
            return iter(())
        case Format.IRC:
            return irc.read(source)
        case Format.DISCORD_JSON:
            return discord_export.read_json(source, order, names)
        case Format.DISCORD_CSV:
            return discord_export.read_csv(source, order, names)
        case Format.SLACK_DAY:
            return slack_export.read([source], [], names)
        case _:
            return transcript.read(_TRANSCRIPTS[kind], source, order)


def read_log(path: Path) -> Iterator[MessageEvent]:
    """Stream a log that may be trained on: a transcript or an IRC log, and never an export."""
    source = source_of(path)
    if (kind := format_of(source)) is None:
        raise not_a_log(source)
    if kind in _EXPORTS:
        raise NotALogError(
            f"{path} is an export of Discord or Slack, whose terms restrict training; "
            "give IRC logs or transcripts."
        )
    yield from read_source(source, kind, None, ChannelNames())


def not_a_log(name: object) -> NotALogError:
    return NotALogError(
        f"{name} is not a chat log that Chimein reads; give a Slack export, "
        "DiscordChatExporter's JSON or CSV, an IRC log, or a transcript (one JSON object a line)."
    )


def _json_format(start: str, is_sure: bool) -> Format | None:
    """By its keys, each with the first character of its value."""
    keys = {name.lower(): value for name, value in reversed(_KEY.findall(start))}
    if start.startswith("{"):
        is_export = keys.get("guild") == "{" or keys.get("messages") == "["
        if is_export and "speaker" not in keys:
            return Format.DISCORD_JSON
        return Format.TRANSCRIPT if is_sure or "speaker" in keys else None
    if "speaker" in keys:
        return Format.TRANSCRIPT_LIST
    return Format.SLACK_DAY if "ts" in keys else None if keys else Format.EMPTY
