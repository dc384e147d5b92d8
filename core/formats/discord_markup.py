"""Discord's `<...>` tokens as readable text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from core.conversation.events import Person
from core.text.markup import mention_text, outside_code, own_words

_TOKEN = re.compile(
    r"(?<!\\)<(?:@!?(?P<user>\d{1,20})|@&(?P<role>\d{1,20})|#(?P<channel>\d{1,20})"
    r"|a?(?P<emoji>:\w{1,32}:)\d{1,20}|t:(?P<time>\d{1,10})(?::[a-zA-Z])?"
    r"|(?P<command>/[\w -]{1,100}):\d{1,20})>"
)


@dataclass(frozen=True)
class Directory:
    """What the ids in one message stand for."""

    users: Mapping[str, Person]
    roles: Mapping[str, Person | str]
    """A role's name, or the bot itself for its own managed role."""
    channels: Mapping[str, str]


def readable(text: str, directory: Directory) -> str:
    def render(token: re.Match[str]) -> str:
        if person := _person(token, directory):
            return mention_text(person.name, token)
        if token["role"]:  # The & keeps a role called "Chime Testers" from passing for a person.
            return f"@&{directory.roles.get(token['role'], 'role')}"
        if token["channel"]:
            return f"#{directory.channels.get(token['channel'], 'channel')}"
        if token["time"]:
            return f"{datetime.fromtimestamp(int(token['time']), UTC):%Y-%m-%d %H:%M} UTC"
        return token["emoji"] or token["command"]

    return outside_code(text, lambda prose: _TOKEN.sub(render, prose))


def tagged(text: str, directory: Directory) -> tuple[Person, ...]:
    people = (_person(token, directory) for token in _TOKEN.finditer(own_words(text)))
    return tuple(dict.fromkeys(person for person in people if person))


def channel_ids(text: str) -> set[int]:
    return set(ids_in(text, "channel"))


def ids_in(text: str, kind: Literal["user", "role", "channel"]) -> list[int]:
    return list(dict.fromkeys(int(token[kind]) for token in _TOKEN.finditer(text) if token[kind]))


def _person(token: re.Match[str], directory: Directory) -> Person | None:
    if user := token["user"]:
        return directory.users.get(user) or Person(user, "someone")
    holder = directory.roles.get(token["role"])
    return holder if isinstance(holder, Person) else None
