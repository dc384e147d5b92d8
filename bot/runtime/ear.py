"""The listener on a thread of its own, so that heartbeats and intake go on."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, TypeVar

from core.conversation.events import Message, Person, Server, Space
from core.listening.reading import Heard, Reading

if TYPE_CHECKING:
    from core.listening.listener import Listener

_log = logging.getLogger(__name__)

T = TypeVar("T")


class Ear:
    """If the listener is absent or fails there is no reading, and mentions still work."""

    def __init__(self, listener: "Listener | None", load: Callable[[], "Listener"]) -> None:
        """`load` is for when an admin turns on a mode that listens, and none did at the start."""
        self._load: Callable[[], Listener] | None = load
        self._listener = listener
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="Ear")

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def hear(
        self, message: Message, earlier: Sequence[Message], me: Sequence[Person]
    ) -> Reading | None:
        await self._wake()
        return await self._ask(lambda ear: ear.hear([message], {message.space: earlier}, me)[0])

    async def recall(
        self, space: Space, messages: Sequence[Message], me: Sequence[Person]
    ) -> list[Heard]:
        await self._wake()
        return await self._ask(lambda ear: ear.recall(space, messages, me)) or []

    async def revise(self, message: Message) -> None:
        await self._ask(lambda ear: ear.revise(message))

    async def forget(self, space: Space, message_id: str) -> None:
        await self._ask(lambda ear: ear.forget(space, message_id))

    async def forget_space(self, space: Space) -> None:
        await self._ask(lambda ear: ear.forget_space(space))

    async def forget_server(self, server: Server) -> None:
        await self._ask(lambda ear: ear.forget_server(server))

    async def _wake(self) -> None:
        def load() -> None:
            loader, self._load = self._load, None
            self._listener = self._listener or (loader() if loader else None)

        if self._listener is None:
            try:
                await asyncio.get_running_loop().run_in_executor(self._thread, load)
            except Exception:
                _log.exception("The listener could not be loaded, so only mentions are answered.")

    async def _ask(self, work: Callable[["Listener"], T]) -> T | None:
        listener = self._listener
        if listener is None:
            return None
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, listener)
        except Exception:
            _log.exception("The listener failed.")
            return None
