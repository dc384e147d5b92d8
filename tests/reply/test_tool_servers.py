"""A real MCP server that misbehaves."""

import asyncio
import os
import signal
import sys
from pathlib import Path

import pytest

from bot.settings.tools import ToolSettings
from bot.workers import tool_servers
from bot.workers.tool_servers import ToolError, ToolServer

COMMAND = [sys.executable, str(Path(__file__).parents[1] / "support" / "moody_server.py")]


@pytest.fixture
async def server():
    yield (opened := ToolServer("moody", ToolSettings(command=COMMAND, allow=["*"], servers=["*"])))
    await opened.close()


async def test_it_is_followed_through_errors_new_tools_and_its_death(server):
    first = await server.call("whoami", {})
    with pytest.raises(ToolError, match="MCPError"):
        await server.call("refuse", {})
    assert await server.call("whoami", {}) == first
    assert "runbook: file:///runbook.md" in await server.call("link", {})
    await server.call("grow", {})
    assert "added" in [tool.name for tool in await server.tools_at_hand()]
    os.kill(int(first), signal.SIGTERM)
    await asyncio.sleep(0.3)
    assert "added" not in [tool.name for tool in await server.tools()]
    assert await server.call("whoami", {}) != first


async def test_only_one_reply_waits_for_a_server_that_hangs(server, monkeypatch):
    (hang := Path("hang")).touch()
    server._patience, waits, wait = 0.1, [], asyncio.wait

    async def noting(tasks, **limit):
        waits.append(limit["timeout"])
        return await wait(tasks, **limit)

    monkeypatch.setattr(tool_servers.asyncio, "wait", noting)
    for _ in range(3):
        with pytest.raises(ToolError, match="slow"):
            await server.tools_at_hand()
    assert waits == [0.1, 0, 0]
    monkeypatch.setattr(tool_servers.asyncio, "wait", wait)
    hang.unlink()
    await server._listing
    assert await server.tools_at_hand()
