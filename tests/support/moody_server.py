"""An MCP server over stdio that errs, changes its tools, dies and hangs when it is told to."""

import os
import time
from pathlib import Path

from mcp.server.mcpserver import MCPServer
from mcp.shared.exceptions import MCPError
from mcp.types import ResourceLink

server = MCPServer("moody")


@server.tool()
def whoami() -> str:
    return str(os.getpid())


@server.tool()
def refuse() -> str:
    raise MCPError(-32602, "No such ticket.")


@server.tool()
def link() -> ResourceLink:
    return ResourceLink(type="resource_link", name="runbook", uri="file:///runbook.md")


@server.tool()
def grow() -> str:
    server.add_tool(lambda: "new", name="added")
    return "done"


if __name__ == "__main__":
    while Path("hang").exists():
        time.sleep(0.1)
    server.run()
