"""The operator's MCP servers.

Each is connected when it is first needed, and again after a fault. Its tools are listed afresh for
each reply, which shows both that it is alive and what it now offers.
"""

import asyncio
import json
import os
import time
from contextlib import AsyncExitStack
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bot.settings.tools import ToolSettings
from core.errors import ChimeinError
from core.prompts.request import Tool

if TYPE_CHECKING:
    from mcp import Client

_MOST_PAGES = 20
_SECONDS_BEFORE_ANOTHER_TRY = 30
_FIRST_WAIT_SECONDS, _USUAL_WAIT_SECONDS = 10.0, 3.0
"""The first is longer, since a server may have to start."""


class ToolError(ChimeinError):
    """The message quotes neither the server nor a member."""


class ToolServer:
    def __init__(self, name: str, settings: ToolSettings) -> None:
        self.name, self.settings = name, settings
        self._keeper: asyncio.Task[None] | None = None
        self._ready: asyncio.Future[Client | ToolError]
        self._tried_at = 0.0
        self._listing: asyncio.Task[list[Tool] | ToolError] | None = None
        self._last: list[Tool] | None = None
        self._patience = _FIRST_WAIT_SECONDS

    async def tools(self) -> list[Tool]:
        """Those that the operator allows. Raises `ToolError`."""
        for is_last in (False, True):
            client = await self._connected()
            try:
                async with asyncio.timeout(self.settings.timeout_seconds):
                    return await self._list(client)
            except Exception as error:  # The SDK passes on whatever its transports raise.
                if not _has_answered(error):
                    await self._disconnect()
                if is_last or isinstance(error, TimeoutError) or _has_answered(error):
                    raise self._unreachable(type(error).__name__) from None
        raise AssertionError

    async def tools_at_hand(self) -> list[Tool]:
        """The same, for a reply. Once a server has been slow, its last list is used at once."""
        if self._listing is None or self._listing.done():
            self._listing = asyncio.create_task(self._listed())
        listing = self._listing
        await asyncio.wait([listing], timeout=self._patience)
        if not listing.done():
            self._patience = 0
            if self._last is not None:
                return self._last
            raise ToolError(f"The MCP server '{self.name}' is slow, so a reply goes without it.")
        if isinstance(found := listing.result(), ToolError):
            raise found
        return found

    async def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """Raises `ToolError`. It is never tried again, since it may have had its effect."""
        client, seconds = await self._connected(), self.settings.timeout_seconds
        try:
            async with asyncio.timeout(seconds):
                result = await client.call_tool(tool, arguments)
        except TimeoutError:
            raise ToolError(f"The tool gave no answer within {seconds:g} s.") from None
        except Exception as error:
            if not _has_answered(error):
                await self._disconnect()
            raise ToolError(f"The tool failed ({type(error).__name__}).") from None
        text = "\n".join(filter(None, map(_text_of, result.content)))
        text = text or json.dumps(result.structured_content or {})
        return f"The tool reported an error: {text}" if result.is_error else text

    async def close(self) -> None:
        if self._listing:
            self._listing.cancel()
            await asyncio.gather(self._listing, return_exceptions=True)
        await self._disconnect()

    async def _listed(self) -> list[Tool] | ToolError:
        began = time.monotonic()
        try:
            self._last = tools = await self.tools()
        except ToolError as error:
            self._last = None
            return error
        if time.monotonic() - began < _USUAL_WAIT_SECONDS:
            self._patience = _USUAL_WAIT_SECONDS
        return tools

    def _unreachable(self, cause: str) -> ToolError:
        return ToolError(
            f"Cannot reach the MCP server '{self.name}' ({cause}); check its command, "
            f"or its url and token, in [tools.{self.name}]."
        )

    async def _disconnect(self) -> None:
        keeper, self._keeper = self._keeper, None
        if keeper:
            keeper.cancel()
            await asyncio.gather(keeper, return_exceptions=True)

    async def _connected(self) -> "Client":
        is_due = time.monotonic() - self._tried_at > _SECONDS_BEFORE_ANOTHER_TRY
        if self._keeper is None or (self._keeper.done() and is_due):
            self._ready, self._tried_at = (
                asyncio.get_running_loop().create_future(),
                time.monotonic(),
            )
            self._keeper = asyncio.create_task(self._keep(self._ready))
        if isinstance(ready := await asyncio.shield(self._ready), ToolError):
            raise ToolError(str(ready))
        return ready

    async def _keep(self, ready: "asyncio.Future[Client | ToolError]") -> None:
        """The SDK wants a connection opened and closed by one task."""
        cause = "it was closed"
        try:
            async with (
                asyncio.timeout(self.settings.timeout_seconds) as limit,
                AsyncExitStack() as stack,
            ):
                ready.set_result(await self._open(stack))
                limit.reschedule(None)
                await asyncio.Future()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            cause = type(error).__name__
        finally:
            if not ready.done():
                ready.set_result(self._unreachable(cause))

    async def _open(self, stack: AsyncExitStack) -> "Client":
        import httpx2
        from mcp import Client, StdioServerParameters
        from mcp.client.stdio import stdio_client
        from mcp.client.streamable_http import streamable_http_client

        settings = self.settings
        if settings.command:
            env = {name: value.get_secret_value() for name, value in settings.env.items()}
            program, *arguments = settings.command
            process = StdioServerParameters(command=program, args=arguments, env=env)
            # A server's own log may quote its arguments, and so members.
            unread = stack.enter_context(await asyncio.to_thread(Path(os.devnull).open, "w"))
            return await stack.enter_async_context(Client(stdio_client(process, unread)))
        token = settings.token.get_secret_value() if settings.token else ""
        http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=httpx2.Timeout(settings.timeout_seconds, read=None),
        )
        transport = streamable_http_client(
            settings.url, http_client=await stack.enter_async_context(http)
        )
        return await stack.enter_async_context(Client(transport))

    async def _list(self, client: "Client") -> list[Tool]:
        tools, cursor = [], None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor, cache_mode="refresh")
            tools += [
                Tool(tool.name, (tool.description or "")[:1000], tool.input_schema)
                for tool in page.tools
                if any(fnmatchcase(tool.name, pattern) for pattern in self.settings.allow)
            ]
            if not (cursor := page.next_cursor):
                break
        return tools


def _has_answered(error: Exception) -> bool:
    """An error that the server itself sent leaves the connection sound."""
    from mcp.shared import exceptions as faults

    broken = (faults.ConnectionClosedError, faults.SessionNotFoundError)
    return isinstance(error, faults.MCPError) and not isinstance(error, broken)


def _text_of(part: Any) -> str:
    if part.type == "resource_link":
        return ": ".join(filter(None, (part.title or part.name, str(part.uri), part.description)))
    held = getattr(getattr(part, "resource", part), "text", None)
    return f"[A part of the kind {part.type}, which is not text.]" if held is None else str(held)
