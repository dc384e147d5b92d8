"""Work that costs less done together: whatever arrives during one batch goes in the next.

Database writes, passes of the listener and a generator's replies are all batched by this class.
"""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeVar

from core.errors import OutOfMemory

_log = logging.getLogger(__name__)

T = TypeVar("T")
R = TypeVar("R")

_SUCCESSES_BEFORE_GROWING = 50


class Batcher(Generic[T, R]):
    """A lone item never waits. Owners take turns in each batch, so none crowds out another.

    `OutOfMemory` halves `size`, which grows back slowly, as the cause may have been a neighbour.
    A fault in `shared_faults` fails the whole batch. After any other, each item is tried alone,
    so that a bad one fails only itself.
    """

    def __init__(
        self,
        work: Callable[[Sequence[T]], Awaitable[Sequence[R]]],
        most: int,
        shared_faults: tuple[type[Exception], ...] = (),
        lanes: int = 1,
        before_batch: Callable[[], Awaitable[object]] | None = None,
    ) -> None:
        """`lanes` batches may run at once."""
        self.size = self._most = most
        self._work, self._shared_faults, self._before_batch = work, shared_faults, before_batch
        self._waiting: dict[Hashable, deque[tuple[T, asyncio.Future[R]]]] = {}
        self._most_lanes = lanes
        self._lanes: list[asyncio.Task[None]] = []
        self._successes = 0

    async def submit(self, item: T, owner: Hashable = None) -> R:
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(owner, deque()).append((item, result))
        self._lanes = [lane for lane in self._lanes if not lane.done()]
        if len(self._lanes) < self._most_lanes:
            self._lanes.append(asyncio.create_task(self._run()))
        return await result

    async def settle(self) -> None:
        await asyncio.gather(*self._lanes)

    def cancel(self) -> None:
        for lane in self._lanes:
            lane.cancel()

    async def _run(self) -> None:
        while self._waiting:
            if self._before_batch:
                await self._before_batch()
            batch: list[tuple[T, asyncio.Future[R]]] = []
            while self._waiting and len(batch) < self.size:
                queue = self._waiting.pop(owner := next(iter(self._waiting)))
                batch.append(queue.popleft())
                if queue:
                    self._waiting[owner] = queue
            await self._do(batch)

    async def _do(self, entries: Sequence[tuple[T, asyncio.Future[R]]]) -> None:
        while batch := entries[: self.size]:
            try:
                results = await self._work([item for item, _ in batch])
            except Exception as error:
                if len(batch) > 1 and isinstance(error, OutOfMemory):
                    self.size, self._successes = len(batch) // 2, 0
                    _log.warning("Memory ran out, so batches shrink to %d.", self.size)
                    continue
                for entry in batch:
                    if len(batch) > 1 and not isinstance(error, self._shared_faults):
                        await self._do([entry])
                    elif not entry[1].done():
                        entry[1].set_exception(error)
            else:
                self._note_success()
                for (_, future), result in zip(batch, results, strict=True):
                    if not future.done():
                        future.set_result(result)
            entries = entries[len(batch) :]

    def _note_success(self) -> None:
        self._successes += 1
        if self._successes >= _SUCCESSES_BEFORE_GROWING:
            self.size, self._successes = min(2 * self.size, self._most), 0
