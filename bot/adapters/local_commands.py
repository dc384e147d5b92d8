"""`/chimein` in the terminal room and the web room, where everybody is an admin."""

from collections.abc import Awaitable, Callable

from bot.commands.call import Call
from bot.commands.dispatch import run_typed
from bot.commands.spec import Response
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Person, Space, Visibility
from core.conversation.roster import name_key

FileFinder = Callable[[str], Awaitable[tuple[str, bytes]]]
"""As `Desk.file`."""


def person_called(name: str) -> Person:
    return Person(name_key(name), name)


async def run_in_room(
    pipeline: Pipeline, caller: Person, space: Space, line: str, find_file: FileFinder
) -> Response:
    return await run_typed(Call(pipeline, _Desk(find_file), caller, space, Visibility.PUBLIC), line)


class _Desk:
    replies_in_threads = False

    def __init__(self, find_file: FileFinder) -> None:
        self._find_file = find_file

    async def is_admin(self) -> bool:
        return True

    async def can_read(self, channel_id: str) -> bool:
        return not channel_id.startswith("dm-")

    async def member(self, reference: str) -> Person | None:
        return person_called(reference.removeprefix("@"))

    def channel_id(self, reference: str) -> str | None:
        return reference[1:] if reference.startswith("#") else None

    def message_key(self, reference: str) -> tuple[str | None, str] | None:
        return (None, reference) if reference.isdecimal() else None

    async def file(self, reference: str) -> tuple[str, bytes]:
        return await self._find_file(reference)
