"""The listener beside the event loop.

As a rule a message is encoded on a thread while it is being stored, and then judged on the loop,
in a small batch. Judging is hundreds of tiny steps, and a thread would have to win back the
interpreter lock after each. Longer work, such as a channel's whole window, goes to threads.
So does all of it while a local model writes a reply, when the loop has less time to spare.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from core.conversation.events import Message, Person, Server, Space
from core.grouping import Grouped
from core.listening.reading import Heard, Reading

if TYPE_CHECKING:
    from core.listening.encoder import Begun
    from core.listening.listener import Listener, Meanwhile

_log = logging.getLogger(__name__)

T = TypeVar("T")

_MESSAGES_AT_ONCE, _LANES = 32, 2
_MESSAGES_ON_LOOP, _PAUSE_SECONDS = 16, 0.015
_MOST_EXPECTED = 48
"""Servers take no turns at being expected, so only a few messages may be."""


class Hearing(NamedTuple):
    message: Message
    earlier: Sequence[Message]
    me: Sequence[Person]
    begun: "Begun"


class Ear:
    """If the listener is absent or fails there is no reading, and mentions still work."""

    def __init__(
        self,
        listener: "Listener | None",
        load: Callable[[], "Listener"],
        is_writing: Callable[[], bool] = lambda: False,
    ) -> None:
        """`load` is for when an admin turns on a mode that listens, and none did at the start."""
        self._is_writing = is_writing
        self._load: Callable[[], Listener] | None = load
        self._listener = listener
        self._threads = ThreadPoolExecutor(_LANES, thread_name_prefix="Ear")
        self._turn = threading.Lock()
        self._expected = 0
        self._on_loop = Grouped(self._hear_on_loop, _MESSAGES_ON_LOOP, pause_seconds=_PAUSE_SECONDS)
        self._on_threads = Grouped(self._hear_on_thread, _MESSAGES_AT_ONCE, lanes=_LANES)
        self._recalls = Grouped(self._recall_all, 1)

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

    async def hear(self, hearing: Hearing) -> Reading | None:
        """Messages that wait together, from whatever channels, are read together."""
        await self._wake()
        if self._listener is None:
            return None
        space = hearing.message.space
        try:
            is_quick = not hearing.earlier or self._listener.knows(space)
            way = self._on_loop if is_quick else self._on_threads
            return await way.submit(hearing, space.home)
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

    async def _hear_on_loop(self, hearings: Sequence[Hearing]) -> list[Reading]:
        assert self._listener
        hearings = [h._replace(begun=h.begun or self._listener.expect(h.message)) for h in hearings]
        await asyncio.gather(*(asyncio.wrap_future(v) for h in hearings for v in h.begun.values()))
        if self._is_writing() or not self._turn.acquire(blocking=False):
            return await self._hear_on_thread(hearings)
        try:
            return self._read(hearings, nullcontext)
        finally:
            self._turn.release()

    async def _hear_on_thread(self, hearings: Sequence[Hearing]) -> list[Reading]:
        return await self._in_turn(partial(self._read, hearings, self._aside))

    def _read(self, hearings: Sequence[Hearing], meanwhile: "Meanwhile") -> list[Reading]:
        assert self._listener
        return self._listener.hear(
            [h.message for h in hearings],
            {h.message.space: h.earlier for h in hearings},
            {h.message.space: h.me for h in hearings},
            meanwhile,
            {text: vector for h in hearings for text, vector in h.begun.items()},
        )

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
