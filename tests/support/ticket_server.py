"""An MCP server for tickets. It notes each call in the file that CALLS names.

With a port as its argument it serves HTTP on loopback, and otherwise stdio.
"""

import asyncio
import os
import sys
from pathlib import Path

from mcp.server.mcpserver import MCPServer

server = MCPServer("tickets")


def noted(call):
    with Path(os.environ["CALLS"]).open("a") as file:
        print(call, file=file)


@server.tool()
def search(words: str) -> str:
    """Find tickets by their words."""
    noted(f"search {words}")
    return "Ticket 41: the printer jams. password=hunter2hunter2" + " and so on" * 5000 * (
        words == "all"
    )


@server.tool()
def close(number: int) -> str:
    """Close a ticket."""
    noted(f"close {number}")
    return "Closed."


@server.tool()
async def slow() -> str:
    await asyncio.sleep(60)
    return ""


@server.tool()
def wipe() -> str:
    noted("wipe")
    return ""


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
    else:
        server.run()
