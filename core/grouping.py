"""Work that costs less done together: whatever arrives during one batch goes in the next."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
R = TypeVar("R")


class Grouped(Generic[T, R]):
    """Nothing waits for a batch to fill. Owners take turns in each, so none crowds out another."""

    def __init__(
        self,
        work: Callable[[Sequence[T]], Awaitable[Sequence[R]]],
        most: int,
        shared_faults: tuple[type[Exception], ...] = (),
    ) -> None:
        """After any other fault each item is tried alone, so that it fails only its own."""
        self._work, self._most, self._shared_faults = work, most, shared_faults
        self._waiting: dict[Hashable, deque[tuple[T, asyncio.Future[R]]]] = {}
        self._worker: asyncio.Task[None] | None = None

    async def submit(self, item: T, owner: Hashable = None) -> R:
        result: asyncio.Future[R] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(owner, deque()).append((item, result))
        if self._worker is None or self._worker.done():
            self._worker = asyncio.create_task(self._run())
        return await result

    async def settle(self) -> None:
        if self._worker:
            await self._worker

    async def _run(self) -> None:
        while self._waiting:
            batch: list[tuple[T, asyncio.Future[R]]] = []
            while self._waiting and len(batch) < self._most:
                queue = self._waiting.pop(owner := next(iter(self._waiting)))
                batch.append(queue.popleft())
                if queue:
                    self._waiting[owner] = queue
            await self._do(batch)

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
