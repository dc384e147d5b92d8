"""Slack's exports: lists of users and channels, and a folder of daily files for each channel."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from core.conversation.events import Content, Message, Person, Space, Visibility
from core.formats import slack_messages
from storage.logs.channels import ChannelNames
from storage.logs.errors import BadRowError, at_line
from storage.logs.json_files import JsonFile, Row, part, parts, string, well_formed
from storage.logs.lines import PLATFORM
from storage.logs.sources import Source
from storage.logs.times import Times

_DAY = re.compile(r"\d{4}-\d\d-\d\d\.json", re.IGNORECASE)
_USERS = ("users.json", "org_users.json")
_PRIVATE = ("groups.json", "mpims.json", "dms.json")
LISTS = (*_USERS, "channels.json", *_PRIVATE)


def is_day(source: Source) -> bool:
    return bool(_DAY.fullmatch(source.path.name))


def read(days: Sequence[Source], lists: Sequence[Source], names: ChannelNames) -> Iterator[Message]:
    """All are sorted together, since a thread's replies may be filed under any day.

    Exports may overlap, so a message counts once, as its last file has it.
    """
    people, places = _directory(lists)
    keys = {folder.name: key for folder, (key, _) in places.items()}
    messages: dict[tuple[str, str], Message] = {}
    for source in days:
        folder = _composed(source.path.parent)
        key, visibility = places.get(folder, (keys.get(folder.name, ""), Visibility.PUBLIC))
        channel = names.label(folder.name if is_day(source) and folder.name else "main", key)
        for number, row in JsonFile(source).items() if names.admits(channel) else ():
            with at_line(source, number):
                if _is_speech(row):
                    message = _message(row, channel, visibility, people)
                    messages[channel, message.id] = message
    yield from sorted(messages.values(), key=lambda message: message.time)


def read_dump(source: Source, lists: Sequence[Source], names: ChannelNames) -> Iterator[Message]:
    """What `slackdump dump` writes: one channel or thread, with replies within their message."""
    file, (people, places) = JsonFile(source), _directory(lists)
    rows, messages = list(file.items("messages")), {}
    with at_line(source, 1):
        key = string(file.fields, "channel_id")
        channel = names.label(string(file.fields, "name") or key or "main", key)
    is_hidden = key.startswith(("D", "G")) or (key, Visibility.PRIVATE) in places.values()
    for number, root in rows:
        with at_line(source, number):
            replies = (
                {"thread_ts": root.get("ts"), **r} for r in parts(root, "slackdump_thread_replies")
            )
            for row in filter(_is_speech, (root, *replies)):
                visibility = Visibility.PRIVATE if is_hidden else Visibility.PUBLIC
                message = _message(row, channel, visibility, people)
                messages[message.id] = message
    yield from sorted(messages.values(), key=lambda message: message.time)


def _is_speech(row: Row) -> bool:
    return (row.get("subtype") or None) in slack_messages.SPEECH and row.get("type") in (
        "message",
        None,
    )


def _directory(
    lists: Sequence[Source],
) -> tuple[dict[str, Person], dict[PurePath, tuple[str, Visibility]]]:
    """People by id, and by each channel's folder its id and visibility."""
    people: dict[str, Person] = {}
    places: dict[PurePath, tuple[str, Visibility]] = {}
    for source in lists:
        for number, row in JsonFile(source).items():
            with at_line(source, number):
                key = string(row, "id")
                if source.path.name in _USERS:
                    people[key] = _user(key, row)
                else:  # No bot is party to a DM in an export, so it counts as a private channel.
                    is_hidden = source.path.name in _PRIVATE or row.get("is_private") is True
                    folder = _composed(
                        source.path.with_name("_").parent / (string(row, "name") or key)
                    )
                    places[folder] = key, Visibility.PRIVATE if is_hidden else Visibility.PUBLIC
    return people, places


def _composed(path: PurePath) -> PurePath:
    """macOS spells an accent apart from its letter."""
    return PurePath(unicodedata.normalize("NFC", str(path)))


def _user(key: str, row: Row) -> Person:
    profile = part(row, "profile") or row
    name = string(profile, "display_name") or string(profile, "real_name") or string(row, "name")
    return Person(key, name or key, row.get("is_bot") in (True, "true") or key == "USLACKBOT")


def _message(row: Row, channel: str, visibility: Visibility, people: dict[str, Person]) -> Message:
    key, root = _stamp(string(row, "ts")), _stamp(string(row, "thread_ts"))
    user = string(row, "user")
    if user and user not in people:  # A guest from another workspace is in no list.
        people[user] = _user(user, part(row, "user_profile"))
    if bot_id := string(row, "bot_id") or string(row, "subtype") == "bot_message":
        name = string(row, "username") or string(part(row, "bot_profile"), "name")
        known = people.get(user)
        author = Person(user or f"{bot_id}:{name}", name or (known.name if known else "bot"), True)
    else:
        author = people.get(user) or _user("USLACKBOT", {"name": "Slackbot"})
    return Message(
        space=Space(PLATFORM, "", channel, "" if root == key else root),
        id=key,
        time=Times(None, list).read(key, "ts"),
        author=author,
        content=_content(row, people),
        visibility=visibility,
    )


def _stamp(ts: str) -> str:
    """Saved as a number, it loses its last zeros."""
    seconds, _, fraction = ts.partition(".")
    return f"{seconds}.{fraction:0<6}" if seconds.isdecimal() else ts


def _content(row: Row, people: dict[str, Person]) -> Content:
    try:
        said = slack_messages.content_of(row, people)
        embeds, files = (
            tuple(map(well_formed, texts)) for texts in (said.embeds, said.attachments)
        )
        return Content(well_formed(said.text), said.tagged, embeds, files)
    except (AttributeError, TypeError):
        raise BadRowError("the message is not as Slack writes them; export it again") from None
