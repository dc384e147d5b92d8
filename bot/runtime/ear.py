"""The listener away from the event loop. While one batch is encoded, another is judged."""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from core.conversation.events import Message, Person, Server, Space
from core.grouping import Grouped
from core.listening.reading import Heard, Reading

if TYPE_CHECKING:
    from core.listening.listener import Listener

_log = logging.getLogger(__name__)

T = TypeVar("T")
Hearing = tuple[Message, Sequence[Message], Sequence[Person]]

_MESSAGES_AT_ONCE, _LANES = 32, 2


class Ear:
    """If the listener is absent or fails there is no reading, and mentions still work."""

    def __init__(self, listener: "Listener | None", load: Callable[[], "Listener"]) -> None:
        """`load` is for when an admin turns on a mode that listens, and none did at the start."""
        self._load: Callable[[], Listener] | None = load
        self._listener = listener
        self._threads = ThreadPoolExecutor(_LANES, thread_name_prefix="Ear")
        self._turn = threading.Lock()
        self._hearings = Grouped(self._hear_all, _MESSAGES_AT_ONCE, lanes=_LANES)
        self._recalls = Grouped(self._recall_all, 1)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def hear(
        self, message: Message, earlier: Sequence[Message], me: Sequence[Person]
    ) -> Reading | None:
        """Messages that wait together, from whatever channels, are read together."""
        await self._wake()
        try:
            return await self._hearings.submit((message, earlier, me), message.space.home)
        except Exception:
            _log.exception("The listener failed.")
            return None

    async def recall(
        self, space: Space, messages: Sequence[Message], me: Sequence[Person]
    ) -> list[Heard]:
        """It may have a whole window to read, so servers take turns, on one lane."""
        await self._wake()
        return await self._recalls.submit(lambda ear: ear.recall(space, messages, me), space.home)

    async def revise(self, message: Message) -> None:
        await self._ask(lambda ear: ear.revise(message))

    async def forget(self, space: Space, message_id: str) -> None:
        await self._ask(lambda ear: ear.forget(space, message_id))

    async def forget_space(self, space: Space) -> None:
        await self._ask(lambda ear: ear.forget_space(space))

    async def forget_server(self, server: Server) -> None:
        await self._ask(lambda ear: ear.forget_server(server))

    async def _hear_all(self, hearings: Sequence[Hearing]) -> Sequence[Reading | None]:
        if (listener := self._listener) is None:
            return [None] * len(hearings)
        messages = [message for message, _, _ in hearings]
        earlier = {message.space: before for message, before, _ in hearings}
        names = {message.space: me for message, _, me in hearings}
        return await self._in_turn(lambda: listener.hear(messages, earlier, names, self._aside))

    async def _recall_all(
        self, recalls: Sequence[Callable[["Listener"], list[Heard]]]
    ) -> list[list[Heard]]:
        return [await self._ask(recall) or [] for recall in recalls]

    async def _wake(self) -> None:
        def load() -> None:
            loader, self._load = self._load, None
            self._listener = self._listener or (loader() if loader else None)

        if self._listener is None:
            try:
                await self._in_turn(load)
            except Exception:
                _log.exception("The listener could not be loaded, so only mentions are answered.")

    async def _ask(self, work: Callable[["Listener"], T]) -> T | None:
        if (listener := self._listener) is None:
            return None
        try:
            return await self._in_turn(partial(work, listener))
        except Exception:
            _log.exception("The listener failed.")
            return None

    async def _in_turn(self, work: Callable[[], T]) -> T:
        def locked() -> T:
            with self._turn:
                return work()

        return await asyncio.get_running_loop().run_in_executor(self._threads, locked)

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """Callers take turns in a channel, so no other thread will touch the batch's spaces."""
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
