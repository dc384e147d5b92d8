"""The queue for something scarce, such as a generator: bounded, and fair between servers."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import count

from core.conversation.events import Server
from core.policy.decisions import Outcome, Reason

_MOST_FOR_ONE_SERVER, _MOST_IN_ALL = 200, 512
"""A catch-up brings many minutes' mentions at once. 200 is the default cap for a whole hour."""
_UNPROMPTED_SECONDS, _PROMPTED_SECONDS = 20.0, 120.0
"""The longest waits. After that a reply is stale."""


class WithheldError(Exception):
    """A reply is given up before it is written."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


@dataclass(eq=False)
class _Waiter:
    server: Server
    reason: Reason
    is_flooded: bool
    is_let_in: asyncio.Future[bool]


class FairQueue:
    """Servers take turns, each with its mentions first. Unprompted work waits for all the rest."""

    def __init__(self, slots: int, in_rounds: bool = False) -> None:
        """With `in_rounds`, those who wait go in together, once all who are in have left."""
        self.slots = slots
        self._in_rounds = in_rounds
        self._waiting: list[_Waiter] = []
        self._last_served: dict[Server, int] = {}
        self._ticks = count()
        self._in_use: Counter[Server] = Counter()

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @asynccontextmanager
    async def take(
        self, server: Server, reason: Reason, is_flooded: bool = False
    ) -> AsyncIterator[None]:
        """Raises `WithheldError` if the work is shed.

        A server that is flooded gets one slot at a time, which keeps the others' batches short.
        """
        waiter = _Waiter(server, reason, is_flooded, asyncio.get_running_loop().create_future())
        self._waiting.append(waiter)
        self._let_in()
        self._shed_excess()
        try:
            if not waiter.is_let_in.done():
                limit = _UNPROMPTED_SECONDS if reason.is_unprompted else _PROMPTED_SECONDS
                await asyncio.wait([waiter.is_let_in], timeout=limit)
            if not (waiter.is_let_in.done() and waiter.is_let_in.result()):
                raise WithheldError(Outcome.SHED)
            yield
        finally:
            if not waiter.is_let_in.done():
                self._waiting.remove(waiter)
            elif waiter.is_let_in.result():
                self._in_use -= Counter([server])
                self._let_in()

    def _let_in(self) -> None:
        if self._in_rounds and self._in_use:
            return
        while self._in_use.total() < self.slots and (
            ready := [w for w in self._waiting if self._may_go(w)]
        ):
            chosen = min(ready, key=self._rank)
            self._in_use[chosen.server] += 1
            self._last_served[chosen.server] = next(self._ticks)
            self._answer(chosen, True)

    def _may_go(self, waiter: _Waiter) -> bool:
        return not (waiter.is_flooded and self._in_use[waiter.server])

    def _rank(self, waiter: _Waiter) -> tuple[bool, int, int]:
        reason = waiter.reason
        return reason.is_unprompted, self._last_served.get(waiter.server, -1), -reason.urgency

    def _shed_excess(self) -> None:
        """The least urgent goes, from the server with the most, and of those the stalest."""
        counts = Counter(waiter.server for waiter in self._waiting)
        crowded = [w for w in self._waiting if counts[w.server] > _MOST_FOR_ONE_SERVER]
        if candidates := crowded or (self._waiting if self.waiting > _MOST_IN_ALL else []):
            doomed = min(
                candidates,
                key=lambda w: (not w.reason.is_unprompted, -counts[w.server], w.reason.urgency),
            )
            self._answer(doomed, False)

    def _answer(self, waiter: _Waiter, is_let_in: bool) -> None:
        self._waiting.remove(waiter)
        waiter.is_let_in.set_result(is_let_in)
