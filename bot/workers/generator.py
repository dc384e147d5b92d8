"""One generator, shared by every connection: its queue, its batches and its time limit.

A reply takes a `turn` first, and only then gathers its evidence and calls `write`. A turn begins
when the generator is free, so nothing that was erased during the wait can reach the model. Replies
that wait together are let in together, and are written as one batch.
"""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from inspect import iscoroutinefunction
from typing import cast

from bot.workers.fair_queue import FairQueue
from core.batching import Batcher
from core.conversation.events import Server, Space
from core.errors import GeneratorError
from core.generators.base import Abilities, AsyncGenerator, Generator, Written
from core.generators.out_of_memory import generate_within_memory
from core.policy.decisions import Reason
from core.prompts.request import Request


class GeneratorWorker:
    def __init__(
        self, generator: Generator | AsyncGenerator, abilities: Abilities, limit_seconds: float
    ) -> None:
        self._abilities = abilities
        self._generator, self._limit_seconds = generator, limit_seconds
        size, self._lanes = abilities.batch_size, abilities.concurrency
        self._queue = FairQueue(size * self._lanes, in_rounds=size > 1)
        self._batcher = Batcher(self._generate, size, lanes=self._lanes, before_batch=self._fill)
        self._threads = ThreadPoolExecutor(self._lanes, thread_name_prefix="Generator")
        self._began: list[float] = []
        """When each batch that is running did."""
        self._gathering = 0
        """How many have a turn, and are not waiting in `write`."""
        self._changed = asyncio.Event()

    @property
    def abilities(self) -> Abilities:
        """As they are now, since an endpoint learns what its server takes."""
        return replace(
            getattr(self._generator, "abilities", self._abilities),
            batch_size=self._abilities.batch_size,
        )

    @property
    def is_busy(self) -> bool:
        return bool(self._began)

    @property
    def waiting(self) -> int:
        return self._queue.waiting

    @property
    def hung_seconds(self) -> float:
        """How long every lane has been past the limit."""
        if len(self._began) < self._lanes:
            return 0.0
        return max(time.monotonic() - max(self._began) - self._limit_seconds, 0.0)

    @asynccontextmanager
    async def turn(self, server: Server, reason: Reason, is_flooded: bool) -> AsyncIterator[None]:
        """Raises `WithheldError` if the reply is shed, and `GeneratorError` behind a hung one."""
        async with self._queue.take(server, reason, is_flooded):
            self._count_gathering(1)
            try:
                # A generation that has been told to stop may still be finishing its step.
                async with self._time_limit():
                    await self._until(lambda: len(self._began) < self._lanes)
                yield
            finally:
                self._count_gathering(-1)
                self._queue.slots = self._batcher.size * self._lanes

    async def write(self, request: Request) -> Written:
        """Within a `turn`.

        The generator is told to stop if this is cancelled, or takes too long.
        """
        self._count_gathering(-1)
        try:
            async with self._time_limit():
                return await self._batcher.submit(request)
        finally:
            request.progress.is_stopped = True
            self._count_gathering(1)

    def forget(self, is_meant: Callable[[Space], bool]) -> None:
        """A local model drops what it has read of those rooms."""
        if self.abilities.reads_the_room and (forget := getattr(self._generator, "forget", None)):
            forget(is_meant)

    def close(self) -> None:
        self._batcher.cancel()
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _fill(self) -> None:
        if self._batcher.size > 1:
            await self._until(lambda: not self._gathering)

    async def _generate(self, requests: Sequence[Request]) -> list[Written]:
        if not requests:
            return []
        self._began.append(began := time.monotonic())
        try:
            if iscoroutinefunction(self._generator.generate):
                async with self._time_limit():
                    written = await cast(AsyncGenerator, self._generator).generate(requests)
            else:
                written = await asyncio.get_running_loop().run_in_executor(
                    self._threads,
                    generate_within_memory,
                    cast(Generator, self._generator),
                    requests,
                )
        finally:
            self._began.remove(began)
            self._changed.set()
        if len(written) != len(requests):
            raise GeneratorError("The generator must give one reply for each request.")
        return written

    @asynccontextmanager
    async def _time_limit(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(self._limit_seconds):
                yield
        except TimeoutError:
            raise GeneratorError(
                f"The generator has given nothing for {self._limit_seconds:g} s; choose a smaller "
                "model, or raise generator_seconds."
            ) from None

    def _count_gathering(self, step: int) -> None:
        self._gathering += step
        self._changed.set()

    async def _until(self, is_met: Callable[[], bool]) -> None:
        while not is_met():
            self._changed.clear()
            await self._changed.wait()
