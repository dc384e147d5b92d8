"""The listener beside the event loop: it reads on a thread, and servers take turns."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from core.batching import Batcher
from core.conversation.events import Message, Person, Server, Space
from core.listening.purposes import PurposeReader, Purposes, unread
from core.listening.reading import Heard, Reading

if TYPE_CHECKING:
    from core.listening.line_encoder import LineEncoder
    from core.listening.listener import Listener

_log = logging.getLogger(__name__)

T = TypeVar("T")

_MESSAGES_AT_ONCE = 32
_FIRST_LOAD_PAUSE_SECONDS, _LONGEST_LOAD_PAUSE_SECONDS = 2.0, 300.0


class ListenerJob(NamedTuple):
    message: Message
    earlier: Sequence[Message]
    me: Sequence[Person]
    expected: Iterable[Message] = ()
    """What will probably follow it there."""


class ListenerWorker:
    """If the listener is absent or fails there is no reading, and mentions still work."""

    def __init__(
        self,
        listener: "Listener | None",
        load: Callable[[], "Listener"],
    ) -> None:
        """`load` is for when it is first needed, if it was not at the start."""
        self._load, self._next_load, self._load_pause = load, 0.0, _FIRST_LOAD_PAUSE_SECONDS
        self._listener = listener
        self._threads = ThreadPoolExecutor(1, thread_name_prefix="Listener")
        self._turn = threading.Lock()
        self._hearing = Batcher(self._hear_all, _MESSAGES_AT_ONCE)
        self._recalls = Batcher(self._recall_all, 1)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def loaded(self) -> "Listener | None":
        """Only for `afresh`, and what any thread may use."""
        await self._wake()
        return self._listener

    async def encoder(self) -> "LineEncoder | None":
        return listener.encoder if (listener := await self.loaded()) else None

    async def purpose_reader(self) -> PurposeReader:
        """What it gives is quick enough for the event loop."""
        if (listener := await self.loaded()) is None:
            return unread

        def read(text: str) -> Purposes:
            try:
                return listener.purposes(text)
            except Exception:
                _log.exception("The listener failed.")
                return {}

        return read

    def as_expected(self, message: Message) -> Reading | None:
        """If it has been read ahead. That is quick enough for the event loop."""
        if not (self._listener and self._turn.acquire(blocking=False)):
            return None
        try:
            return self._listener.as_expected(message)
        finally:
            self._turn.release()

    async def hear(self, job: ListenerJob) -> Reading | None:
        await self._wake()
        return await self._hearing.submit(job, job.message.space.home) if self._listener else None

    async def recall(
        self, space: Space, messages: Sequence[Message], me: Sequence[Person]
    ) -> list[Heard]:
        """It may have a whole window to read, so servers take turns."""
        await self._wake()
        return await self._recalls.submit(
            lambda listener: listener.recall(space, messages, me), space.home
        )

    async def revise(self, message: Message) -> None:
        await self._ask(lambda listener: listener.revise(message))

    async def forget(self, space: Space, message_id: str) -> None:
        await self._ask(lambda listener: listener.forget(space, message_id))

    async def forget_space(self, space: Space) -> None:
        await self._ask(lambda listener: listener.forget_space(space))

    async def forget_server(self, server: Server) -> None:
        await self._ask(lambda listener: listener.forget_server(server))

    async def _hear_all(self, jobs: Sequence[ListenerJob]) -> list[Reading | None]:
        """After a failure each is tried alone, so that one message costs no other its reading."""
        said = [job.message for job in jobs]
        earlier = {job.message.space: job.earlier for job in reversed(jobs)}
        me = {job.message.space: job.me for job in jobs}
        expected = {job.message.space: job.expected for job in jobs}
        if readings := await self._ask(lambda listener: listener.hear(said, earlier, me, expected)):
            return [*readings]
        return [None] if len(jobs) == 1 else [(await self._hear_all([job]))[0] for job in jobs]

    async def _recall_all(
        self, recalls: Sequence[Callable[["Listener"], list[Heard]]]
    ) -> list[list[Heard]]:
        return [await self._ask(recall) or [] for recall in recalls]

    async def _wake(self) -> None:
        """Load it if need be. After a failure, a later message tries again."""

        def load() -> None:
            if self._listener is None and time.monotonic() >= self._next_load:
                try:
                    self._listener = self._load()
                finally:
                    self._next_load = time.monotonic() + self._load_pause

        if self._listener is None and time.monotonic() >= self._next_load:
            try:
                await self._in_turn(load)
            except Exception:
                _log.exception(
                    "The listener could not be loaded. Only mentions are answered until it is "
                    "tried again, in %.0f s.",
                    self._load_pause,
                )
                self._load_pause = min(2 * self._load_pause, _LONGEST_LOAD_PAUSE_SECONDS)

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
