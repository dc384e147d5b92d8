"""The listener beside the event loop.

As a rule a message is encoded on a thread while it is being stored, and then judged on the loop,
in a small batch. Judging is hundreds of tiny steps, and a thread would have to win back the
interpreter lock after each. Longer work, such as a channel's whole window, goes to threads.
So does all of it while a local model writes a reply, when the loop has less time to spare.
"""

import asyncio
import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from core.batching import Batcher
from core.conversation.events import Message, Person, Server, Space
from core.listening.reading import Heard, Reading

if TYPE_CHECKING:
    from core.listening.encoder import Begun
    from core.listening.listener import Listener, Meanwhile

_log = logging.getLogger(__name__)

T = TypeVar("T")

_MESSAGES_AT_ONCE, _LANES = 32, 2
_MESSAGES_ON_LOOP, _PAUSE_SECONDS = 16, 0.015
_MOST_EXPECTED = 48
"""Early encoding bypasses the fair queue, so at most this many messages use it at once."""
_FIRST_LOAD_PAUSE_SECONDS, _LONGEST_LOAD_PAUSE_SECONDS = 2.0, 300.0


class ListenerJob(NamedTuple):
    message: Message
    earlier: Sequence[Message]
    me: Sequence[Person]
    begun: "Begun"


class ListenerWorker:
    """If the listener is absent or fails there is no reading, and mentions still work."""

    def __init__(
        self,
        listener: "Listener | None",
        load: Callable[[], "Listener"],
        is_writing: Callable[[], bool] = lambda: False,
    ) -> None:
        """`load` is for when an admin turns on a mode that listens, and none did at the start."""
        self._is_writing = is_writing
        self._load, self._next_load, self._load_pause = load, 0.0, _FIRST_LOAD_PAUSE_SECONDS
        self._listener = listener
        self._threads = ThreadPoolExecutor(_LANES, thread_name_prefix="Listener")
        self._turn = threading.Lock()
        self._expected = 0
        self._on_loop = Batcher(self._hear_on_loop, _MESSAGES_ON_LOOP, pause_seconds=_PAUSE_SECONDS)
        self._on_threads = Batcher(self._hear_on_thread, _MESSAGES_AT_ONCE, lanes=_LANES)
        self._recalls = Batcher(self._recall_all, 1)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    @contextmanager
    def expecting(self, message: Message) -> Iterator["Begun"]:
        """Encode a message while it is being stored. Pass what this gives to `hear`."""
        begun: Begun = {}
        if self._listener and self._expected < _MOST_EXPECTED:
            with suppress(Exception):  # `hear` will meet the same fault, and report it.
                begun = self._listener.expect(message)
        self._expected += len(begun)
        try:
            yield begun
        finally:
            self._expected -= len(begun)

    async def hear(self, job: ListenerJob) -> Reading | None:
        """Messages that wait together, from whatever channels, are read together."""
        await self._wake()
        if self._listener is None:
            return None
        space = job.message.space
        try:
            is_quick = not job.earlier or self._listener.knows(space)
            way = self._on_loop if is_quick else self._on_threads
            return await way.submit(job, space.home)
        except Exception:
            _log.exception("The listener failed.")
            return None

    async def recall(
        self, space: Space, messages: Sequence[Message], me: Sequence[Person]
    ) -> list[Heard]:
        """It may have a whole window to read, so servers take turns, on one lane."""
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

    async def _hear_on_loop(self, jobs: Sequence[ListenerJob]) -> list[Reading]:
        assert self._listener
        jobs = [h._replace(begun=h.begun or self._listener.expect(h.message)) for h in jobs]
        await asyncio.gather(*(asyncio.wrap_future(v) for h in jobs for v in h.begun.values()))
        if self._is_writing() or not self._turn.acquire(blocking=False):
            return await self._hear_on_thread(jobs)
        try:
            return self._read(jobs, nullcontext)
        finally:
            self._turn.release()

    async def _hear_on_thread(self, jobs: Sequence[ListenerJob]) -> list[Reading]:
        return await self._in_turn(partial(self._read, jobs, self._aside))

    def _read(self, jobs: Sequence[ListenerJob], meanwhile: "Meanwhile") -> list[Reading]:
        assert self._listener
        return self._listener.hear(
            [h.message for h in jobs],
            {h.message.space: h.earlier for h in jobs},
            {h.message.space: h.me for h in jobs},
            meanwhile,
            {text: vector for h in jobs for text, vector in h.begun.items()},
        )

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

    @contextmanager
    def _aside(self) -> Iterator[None]:
        """Callers take turns in a channel, so no other thread will touch the batch's spaces."""
        self._turn.release()
        try:
            yield
        finally:
            self._turn.acquire()
