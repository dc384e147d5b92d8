"""`/chimein` in the terminal room and the web room, where everybody is an admin."""

import re
from collections.abc import Awaitable, Callable, Collection, Iterable

from bot.commands.call import Call
from bot.commands.dispatch import run_typed
from bot.commands.spec import Response
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Message, Person, Space, Visibility
from core.conversation.roster import Roster, name_key

FileFinder = Callable[[str], Awaitable[tuple[str, bytes]]]
"""As `Desk.file`."""


def person_called(name: str) -> Person:
    return Person(name_key(name), name)


async def run_in_room(
    pipeline: Pipeline,
    caller: Person,
    space: Space,
    line: str,
    find_file: FileFinder,
    people: Iterable[Person] = (),
    target: Message | None = None,
) -> Response:
    """`people` are those in the room, beside those whose messages are stored."""
    store = pipeline.services.store
    channels = {space.channel, *(each.channel for each in await store.records.channels(space.home))}
    spoke = (message.author for message in (await store.contexts.context(space)).messages)
    listed = (Person(key, key) for key in await store.members.of(space.home))
    desk = _Desk(find_file, channels, Roster([*listed, *spoke, *people, caller]))
    return await run_typed(Call(pipeline, desk, caller, space, Visibility.PUBLIC, target), line)


class _Desk:
    replies_in_threads = False
    has_menu = False

    def __init__(self, find_file: FileFinder, channels: Collection[str], people: Roster) -> None:
        self._find_file, self._channels, self._people = find_file, channels, people

    async def is_admin(self) -> bool:
        return True

    async def afresh(self) -> "_Desk":
        return self

    async def is_staff(self, person_id: str, listed: Collection[str]) -> bool:
        return True

    async def can_read(self, channel_id: str) -> bool:
        return channel_id in self._channels and not channel_id.startswith("dm-")

    async def member(self, reference: str) -> Person | None:
        return self._people.find(" ".join(reference.removeprefix("@").split()))

    def channel_id(self, reference: str) -> str | None:
        return found[1] if (found := re.fullmatch("<?#(.*?)>?", reference)) else None

    def message_key(self, reference: str) -> tuple[str | None, str] | None:
        number = reference.strip("#[]")
        return (None, number) if number.isdecimal() else None

    async def file(self, reference: str) -> tuple[str, bytes]:
        return await self._find_file(reference)
