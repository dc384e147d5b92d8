"""A stand-in for an OpenAI-compatible server."""

import asyncio
import json

from aiohttp import web

from bot.cli.research.benchmarks.stand_ins.base import LoopbackServer
from tests.support.faults import Faulty


def completion(text, finish_reason="stop"):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return web.json_response({"choices": [choice]})


def calling(*calls):
    """Each call is a tool's name and its arguments."""
    made = [
        {
            "id": f"c{n}",
            "type": "function",
            "function": {"name": name, "arguments": json.dumps(given)},
        }
        for n, (name, given) in enumerate(calls)
    ]
    message = {"role": "assistant", "content": None, "tool_calls": made}
    return web.json_response({"choices": [{"message": message, "finish_reason": "tool_calls"}]})


class ModelServer(Faulty, LoopbackServer):
    """`faults` holds the next responses. "hang" and "drop" give none.

    A list is streamed: each text or delta is sent, and each event is waited for.
    """

    def __init__(self):
        super().__init__()
        self.posts = []
        self.headers = []
        self.queries = []
        self.app.router.add_post("/v1/chat/completions", self._complete)

    @property
    def url(self):
        return f"http://{self.address}/v1"

    @property
    def prompt(self):
        return json.dumps(self.posts[-1]["messages"], ensure_ascii=False)

    def settings(self, **more):
        return {"generator": "endpoint", "endpoint": {"url": self.url, "model": "m", **more}}

    async def _complete(self, request):
        self.posts.append(await request.json())
        self.headers.append(request.headers)
        self.queries.append(dict(request.query))
        fault = self.next_fault()
        if fault == "hang":
            await asyncio.Event().wait()
        if fault == "drop":
            request.transport.close()
            return web.Response()
        if isinstance(fault, list):
            return await self._stream(request, fault)
        return completion(f"Answer number {self.attempts}.") if fault is None else fault

    async def _stream(self, request, pieces):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for piece in [*pieces, None]:
            if isinstance(piece, asyncio.Event):
                await piece.wait()
                continue
            delta = piece if isinstance(piece, dict) else {"content": piece}
            choice = {"index": 0, "delta": delta, "finish_reason": None if piece else "stop"}
            await response.write(f"data: {json.dumps({'choices': [choice]})}\n\n".encode())
        await response.write(b"data: [DONE]\n\n")
        return response
