"""A model's endpoint on loopback, which answers at once and never the same twice."""

import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from aiohttp import web
from aiohttp.test_utils import TestServer


@asynccontextmanager
async def endpoint_settings() -> AsyncIterator[dict[str, Any]]:
    """The bot's settings for it."""
    numbers = itertools.count(1)

    async def complete(request: web.Request) -> web.Response:
        message = {"role": "assistant", "content": f"That is case {next(numbers)}."}
        return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}]})

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    async with TestServer(app, host="127.0.0.1") as server:
        endpoint = {"url": str(server.make_url("/v1")), "model": "stand-in"}
        yield {"generator": "endpoint", "endpoint": endpoint, "stream": False}
