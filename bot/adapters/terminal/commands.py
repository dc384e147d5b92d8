"""`/chimein` in the terminal room, where everybody is an admin."""

import asyncio
from pathlib import Path

from bot.commands.call import Call
from bot.commands.dispatch import run_typed
from bot.commands.spec import Refusal
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Person, Space, Visibility
from core.conversation.roster import name_key


async def run_in_room(pipeline: Pipeline, caller: Person, space: Space, line: str) -> str:
    response = await run_typed(Call(pipeline, _Desk(), caller, space, Visibility.PUBLIC), line)
    return response.text + (f"\n{response.file[1].decode()}" if response.file else "")


class _Desk:
    replies_in_threads = False

    async def is_admin(self) -> bool:
        return True

    async def can_read(self, channel_id: str) -> bool:
        return not channel_id.startswith("dm-")

    async def member(self, reference: str) -> Person | None:
        name = reference.removeprefix("@")
        return Person(name_key(name), name)

    def channel_id(self, reference: str) -> str | None:
        return reference[1:] if reference.startswith("#") else None

    def message_key(self, reference: str) -> tuple[str | None, str] | None:
        return (None, reference) if reference.isdecimal() else None

    async def file(self, reference: str) -> tuple[str, bytes]:
        path = Path(reference)
        try:
            return path.name, await asyncio.to_thread(path.read_bytes)
        except OSError as error:
            raise Refusal(f"Cannot read {path}: {error.strerror}; check the path.") from None
