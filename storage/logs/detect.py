"""Choosing a reader by how a file starts."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from itertools import filterfalse
from pathlib import Path

from core.conversation.events import MessageEvent
from storage.decoding import decode
from storage.logs import discord_export, irc, slack_export, telegram_export, transcript
from storage.logs.channels import ChannelNames
from storage.logs.csv_tables import LINES_ABOVE_HEADER, columns_missing, header_of
from storage.logs.errors import NotALogError
from storage.logs.sources import Source, source_of
from storage.logs.times import DateOrder

_BYTES_TO_SNIFF = 2**16
_KEY = re.compile(r'(?<!\\)"(\w+)"\s*:\s*(.)', re.DOTALL)
_FILES_DIAGNOSED = 5
_DISCORD_FOR_READING = re.compile(
    r"\A={20,}\s+Guild: .*\s+Channel: |\A<!DOCTYPE html>(?s:.*)(?:ggsans|chatlog|preamble)"
)
_TELEGRAM = re.compile(
    r'"(?:date_unixtime|personal_information)"\s*:|"about"\s*:\s*"[^"]*Telegram'
    r'|"type"\s*:\s*"(?:(?:private|public)_(?:group|supergroup|channel)|personal_chat|bot_chat)"'
)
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
    SLACK_DUMP = auto()
    TELEGRAM = auto()


_EXPORTS = (
    Format.DISCORD_JSON,
    Format.DISCORD_CSV,
    Format.SLACK_DAY,
    Format.SLACK_DUMP,
    Format.TELEGRAM,
)
_TRANSCRIPTS: dict[Format, transcript.Rows] = {
    Format.TRANSCRIPT: transcript.json_lines,
    Format.TRANSCRIPT_LIST: transcript.json_list,
    Format.TRANSCRIPT_CSV: transcript.csv_rows,
}


def format_of(source: Source, is_sure: bool = True) -> Format | None:
    """Unless it `is_sure` to be meant as a log, a stray JSON file is none."""
    if not (start := _start_of(source)):
        return Format.EMPTY
    if start.startswith("{") or _LIST.match(start):
        return _json_format(start, is_sure)
    if _DISCORD_FOR_READING.search(start[:2000]):
        return None
    lines = [line.strip() for line in start.splitlines() if line.strip()]
    for line in filterfalse(irc.recognises, lines[: LINES_ABOVE_HEADER + 1]):
        if header_of(line, discord_export.COLUMNS):
            return Format.DISCORD_CSV
        if header_of(line, transcript.COLUMNS):
            return Format.TRANSCRIPT_CSV
    return Format.IRC if any(map(irc.recognises, lines)) else None


def read_source(
    source: Source,
    kind: Format,
    order: DateOrder | None,
    names: ChannelNames,
    lists: Sequence[Source] = (),
) -> Iterator[MessageEvent]:
    """`lists` are Slack's lists of users and channels, if any came with it."""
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
        case Format.SLACK_DUMP:
            return slack_export.read_dump(source, lists, names)
        case Format.TELEGRAM:
            return telegram_export.read(source, names)
        case _:
            return transcript.read(_TRANSCRIPTS[kind], source, order)


def read_log(path: Path) -> Iterator[MessageEvent]:
    """Stream a log that may be trained on: a transcript or an IRC log, and never an export."""
    source = source_of(path)
    if (kind := format_of(source)) is None:
        raise not_a_log(source, [source])
    if kind in _EXPORTS:
        raise NotALogError(
            f"{path} is an export of Discord, Slack or Telegram, whose terms restrict training; "
            "give IRC logs or transcripts."
        )
    yield from read_source(source, kind, None, ChannelNames())


def not_a_log(name: object, files: Sequence[Source] = ()) -> NotALogError:
    """It says more if one of the first files is nearly a log."""
    for file in files[:_FILES_DIAGNOSED]:
        if _DISCORD_FOR_READING.search((start := _start_of(file))[:2000]):
            return NotALogError(
                f"{file} is DiscordChatExporter's text or HTML, which Chimein does not read; "
                "export it again as JSON."
            )
        for columns in (transcript.COLUMNS, discord_export.COLUMNS):
            for line in start.splitlines()[: LINES_ABOVE_HEADER + 1]:
                if missing := columns_missing(line, columns):
                    return NotALogError(
                        f"{file} has no column {' or '.join(missing)}; it needs the columns "
                        f"{', '.join(columns)}."
                    )
    return NotALogError(
        f"{name} is not a chat log that Chimein reads; give a Slack export or slackdump's dump, "
        "DiscordChatExporter's JSON or CSV, Telegram's JSON, an IRC log, or a transcript (one JSON "
        "object a line)."
    )


def _start_of(source: Source) -> str:
    with source.open() as file:
        return decode(file.read(_BYTES_TO_SNIFF)).lstrip()


def _json_format(start: str, is_sure: bool) -> Format | None:
    """By its keys, each with the first character of its value."""
    keys = {name.lower(): value for name, value in reversed(_KEY.findall(start))}
    if start.startswith("{"):
        has_messages = keys.get("messages") in ("[", "n")
        if "speaker" in keys:
            return Format.TRANSCRIPT
        if keys.get("guild") == "{" or (has_messages and keys.get("channel") == "{"):
            return Format.DISCORD_JSON
        if has_messages and ("channel_id" in keys or "ts" in keys):
            return Format.SLACK_DUMP
        if _TELEGRAM.search(start):
            return Format.TELEGRAM
        if has_messages and keys.get("author") == "{" and "timestamp" in keys:
            return Format.DISCORD_JSON
        is_like_one = not has_messages and (
            len(keys) < 2 or len(keys.keys() & {"id", "time", "text"}) > 1
        )
        return Format.TRANSCRIPT if is_sure and is_like_one else None
    if "speaker" in keys:
        return Format.TRANSCRIPT_LIST
    return Format.SLACK_DAY if "ts" in keys else None if keys else Format.EMPTY
