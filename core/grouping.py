"""Work that costs less done together: whatever arrives during one batch goes in the next."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Grouped(Generic[T, R]):
    """A lone item never waits. Owners take turns in each, so none crowds out another."""

    def __init__(
        self,
        work: Callable[[Sequence[T]], Awaitable[Sequence[R]]],
        most: int,
        shared_faults: tuple[type[Exception], ...] = (),
        lanes: int = 1,
        pause_seconds: float = 0.0,
    ) -> None:
        """After any other fault each item is tried alone, so that it fails only its own.

        A batch of several is a sign of load. The pause after one lets the next grow larger.
        """
        self._work, self._most, self._shared_faults = work, most, shared_faults
        self._waiting: dict[Hashable, deque[tuple[T, asyncio.Future[R]]]] = {}
        self._most_lanes, self._pause_seconds = lanes, pause_seconds
        self._lanes: list[asyncio.Task[None]] = []

    async def submit(self, item: T, owner: Hashable = None) -> R:
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(owner, deque()).append((item, result))
        self._lanes = [lane for lane in self._lanes if not lane.done()]
        if len(self._lanes) < self._most_lanes:
            self._lanes.append(asyncio.create_task(self._run()))
        return await result

    async def settle(self) -> None:
        await asyncio.gather(*self._lanes)

    async def _run(self) -> None:
        while self._waiting:
            batch: list[tuple[T, asyncio.Future[R]]] = []
            while self._waiting and len(batch) < self._most:
                queue = self._waiting.pop(owner := next(iter(self._waiting)))
                batch.append(queue.popleft())
                if queue:
                    self._waiting[owner] = queue
            await self._do(batch)
            if 1 < len(batch) < self._most and self._pause_seconds:
                await asyncio.sleep(self._pause_seconds)

    async def _do(self, batch: Sequence[tuple[T, asyncio.Future[R]]]) -> None:
        try:
            results = await self._work([item for item, _ in batch])
        except Exception as error:
            for entry in batch:
                if len(batch) > 1 and not isinstance(error, self._shared_faults):
                    await self._do([entry])
                elif not entry[1].done():
                    entry[1].set_exception(error)
        else:
            for (_, future), result in zip(batch, results, strict=True):
                if not future.done():
                    future.set_result(result)
