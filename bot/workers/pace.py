"""When messages come fast, letting them in a few at a time, so that they share their costs.

Those that go in together take one commit, one pass of the listener and one waking of each thread.
"""

import asyncio
import time
from collections import deque

_BEAT_SECONDS = 0.06
_FAST, _FAST_SECONDS = 20, 0.4
"""So many messages in so long."""


class Pace:
    def __init__(self) -> None:
        self._arrivals: deque[float] = deque(maxlen=_FAST)
        self._beat: asyncio.Event | None = None

    def beat_for_an_arrival(self) -> asyncio.Event | None:
        """What the message must wait for. None at any gentler pace, so a lone one never waits."""
        self._arrivals.append(now := time.monotonic())
        if len(self._arrivals) < _FAST or now - self._arrivals[0] > _FAST_SECONDS:
            return None
        if self._beat is None or self._beat.is_set():
            self._beat = asyncio.Event()
            asyncio.get_running_loop().call_later(_BEAT_SECONDS, self._beat.set)
        return self._beat
