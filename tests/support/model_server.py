"""A stand-in for an OpenAI-compatible server."""

import asyncio

from aiohttp import web

from bot.cli.research.benchmarks.stand_ins.base import LoopbackServer
from tests.support.faults import Faulty


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return web.json_response({"choices": [choice]})


class ModelServer(Faulty, LoopbackServer):
    """`faults` holds the next responses. "hang" and "drop" give none."""

    def __init__(self):
        super().__init__()
        self.posts = []
        self.headers = []
        self.app.router.add_post("/v1/chat/completions", self._complete)

    @property
    def url(self):
        return f"http://{self.address}/v1"

    async def _complete(self, request):
        self.posts.append(await request.json())
        self.headers.append(request.headers)
        fault = self.next_fault()
        if fault == "hang":
            await asyncio.Event().wait()
        if fault == "drop":
            request.transport.close()
            return web.Response()
        return completion(f"Answer number {self.attempts}.") if fault is None else fault
