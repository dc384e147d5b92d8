"""When messages come fast, letting them in a few at a time, so that they share their costs.

Those that go in together take one commit, one pass of the listener and one waking of each thread.
"""

import asyncio
import time
from collections import deque

_BEAT_SECONDS = 0.08
_FAST, _FAST_SECONDS = 20, 0.4
"""So many messages in so long."""
_WAITED_ENOUGH_SECONDS = 0.1
"""Behind others in its channel. A busy channel would otherwise get only one message in a beat."""


class Pace:
    def __init__(self) -> None:
        self._arrivals: deque[float] = deque(maxlen=_FAST)
        self._beat: asyncio.Event | None = None

    def note_arrival(self, arrived: float) -> None:
        self._arrivals.append(arrived)

    async def wait_for_the_beat(self, arrived: float) -> None:
        """At any gentler pace it returns at once, so a lone message never waits."""
        now = time.monotonic()
        is_fast = len(self._arrivals) == _FAST and now - self._arrivals[0] < _FAST_SECONDS
        if not is_fast or now - arrived > _WAITED_ENOUGH_SECONDS:
            return
        if self._beat is None or self._beat.is_set():
            self._beat = asyncio.Event()
            asyncio.get_running_loop().call_later(_BEAT_SECONDS, self._beat.set)
        await self._beat.wait()
