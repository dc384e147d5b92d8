"""The messages that have arrived and are not yet in. Each server has its own bounds."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

_MOST_IN_CHANNEL, _MOST_IN_SERVER, _MOST_IN_ALL = 300, 2000, 10_000
_ALWAYS_ROOM_FOR = 50
_PRESSED_SERVER, _PRESSED_CHANNEL, _PRESSED_SECONDS = 200, 10, 2.0


class Backlog:
    def __init__(self) -> None:
        self.size = 0
        self._in_server: Counter[str] = Counter()
        self._in_channel: Counter[str] = Counter()

    @property
    def is_flooded(self) -> bool:
        """On any server. Work in the background would then slow every one of them."""
        return self.size > _PRESSED_SERVER

    def admits(self, server: str, channel: str, is_call: bool) -> bool:
        """A message that may be calling the bot has twice the room."""
        room, held = 1 + is_call, self._in_server[server]
        return (
            self._in_channel[channel] < room * _MOST_IN_CHANNEL
            and held < room * _MOST_IN_SERVER
            and (self.size < room * _MOST_IN_ALL or held < _ALWAYS_ROOM_FOR)
        )

    def is_pressed(self, server: str, channel: str, seconds_waited: float) -> bool:
        """Whether there is no time for the listener, which only unnamed messages need."""
        is_crowded = max(self._in_channel[channel], self._in_server[server] / 2) > _PRESSED_CHANNEL
        is_behind = is_crowded and seconds_waited > _PRESSED_SECONDS
        return is_behind or self._in_server[server] > _PRESSED_SERVER

    @contextmanager
    def holding(self, server: str, channel: str) -> Iterator[None]:
        self._count(server, channel, 1)
        try:
            yield
        finally:
            self._count(server, channel, -1)

    def _count(self, server: str, channel: str, step: int) -> None:
        self.size += step
        for counts, key in ((self._in_server, server), (self._in_channel, channel)):
            counts[key] += step
            if not counts[key]:
                del counts[key]
