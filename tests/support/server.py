"""What the stand-ins for Discord and Slack share."""

from aiohttp import web


class LoopbackServer:
    def __init__(self):
        self.app = web.Application()
        self.socket = None
        self.posts = []
        self.attempts = 0
        self.faults = []
        """What goes wrong with the next posts: an HTTP status, or "lost" for the response."""

    async def __aenter__(self):
        self._runner = web.AppRunner(self.app, shutdown_timeout=0.2)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *exception):
        await self._runner.cleanup()

    @property
    def is_connected(self):
        return self.socket is not None and not self.socket.closed

    def next_fault(self):
        self.attempts += 1
        return self.faults.pop(0) if self.faults else None
