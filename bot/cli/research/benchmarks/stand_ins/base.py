"""What the stand-ins share."""

from abc import ABC, abstractmethod
from typing import Any, Self

from aiohttp import web

Json = dict[str, Any]


class LoopbackServer:
    def __init__(self) -> None:
        self.app = web.Application()

    async def __aenter__(self) -> Self:
        self._runner = web.AppRunner(self.app, shutdown_timeout=0.2, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._runner.cleanup()


class StandIn(LoopbackServer, ABC):
    platform: str

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.channels = channels
        self.socket: web.WebSocketResponse | None = None
        self.messages: dict[str, Json] = {}
        """The history, by id."""
        self.seconds_behind = 0.0
        """How far the platform's clock is behind this host's."""
        self.posts: list[Json] = []
        self.answers: list[tuple[str, float]] = []
        """The id of the message that each post answers, and when it came, by `time.monotonic`."""

    @property
    def is_connected(self) -> bool:
        return self.socket is not None and not self.socket.closed

    @property
    @abstractmethod
    def settings(self) -> Json:
        """The platform's section of the config."""

    @abstractmethod
    def channel_id(self, channel: int) -> str:
        """Of the channel of that number."""

    @abstractmethod
    async def deliver(self, channel: int, speaker: str, text: str, calls_bot: bool = False) -> str:
        """Say something in the channel of that number, and return its id.

        While the bot is not connected, it only goes into the history.
        """
