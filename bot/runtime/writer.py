"""The generator and its guard, away from the event loop. Replies that wait together are batched."""

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from bot.runtime.turns import Turns
from core.errors import GeneratorError
from core.generators.base import Generator, NoGenerator, Request
from core.generators.batching import Batcher
from core.guard.composing import Composed, compose
from core.guard.guard import Guard


class Writer:
    def __init__(
        self, generator: Generator, guard: Guard, batch_size: int, lanes: int, limit_seconds: float
    ) -> None:
        """`lanes` batches may run at once: one for a local model, several for a server."""
        self.turns = Turns(batch_size * lanes)
        self._limit_seconds = limit_seconds
        self._began: list[float] = []
        """When each batch that is running did."""
        self._generator = generator
        self._guard = guard
        self._batcher = Batcher(self._compose, batch_size)
        self._most_lanes = lanes
        self._threads = ThreadPoolExecutor(lanes, thread_name_prefix="Writer")
        self._lanes: set[asyncio.Task[None]] = set()
        self._waiting: deque[tuple[Request, asyncio.Future[Composed]]] = deque()

    @property
    def is_busy(self) -> bool:
        return bool(self._began)

    @property
    def hung_seconds(self) -> float:
        """How long every lane has been past the limit."""
        if len(self._began) < self._most_lanes:
            return 0.0
        return max(time.monotonic() - max(self._began) - self._limit_seconds, 0.0)

    async def write(self, request: Request) -> Composed:
        """The caller holds one of the `turns`."""
        too_slow = GeneratorError(
            f"The generator has given nothing for {self._limit_seconds:g} s; choose a smaller "
            "model, or raise generator_seconds."
        )
        if self.hung_seconds:
            raise too_slow
        written: asyncio.Future[Composed] = asyncio.get_running_loop().create_future()
        self._waiting.append((request, written))
        self._lanes = {lane for lane in self._lanes if not lane.done()}
        if len(self._lanes) < self._most_lanes:
            self._lanes.add(asyncio.create_task(self._work()))
        try:
            await asyncio.wait([written], timeout=self._limit_seconds)
        finally:
            written.cancel()
        if written.cancelled():
            raise too_slow
        return written.result()

    def close(self) -> None:
        for lane in self._lanes:
            lane.cancel()
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def _work(self) -> None:
        while self._waiting:
            count = min(len(self._waiting), self._batcher.size)
            taken = (self._waiting.popleft() for _ in range(count))
            batch = [(request, written) for request, written in taken if not written.done()]
            self._began.append(began := time.monotonic())
            results = await asyncio.get_running_loop().run_in_executor(
                self._threads, self._batcher.run, [request for request, _ in batch]
            )
            self._began.remove(began)
            for (_, written), result in zip(batch, results, strict=True):
                if written.done():
                    continue
                if isinstance(result, Exception):
                    written.set_exception(result)
                else:
                    written.set_result(result)

    def _compose(self, requests: Sequence[Request]) -> list[Composed]:
        if isinstance(self._generator, NoGenerator):
            return [Composed("")] * len(requests)
        return compose(self._generator, self._guard, requests)
