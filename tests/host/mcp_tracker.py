"""A server written with the official package:  python mcp_tracker.py [PORT]"""

import asyncio
import os
import sys
from typing import Literal

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("tracker", log_level="ERROR")
ISSUES = [
    {"id": 1, "title": "Crash on start", "state": "open"},
    {"id": 2, "title": "Slow café page", "state": "open"},
    {"id": 3, "title": "Old crash", "state": "closed"},
]


@server.tool()
def list_issues(state: Literal["open", "closed"] = "open", max_count: int | None = None) -> list[dict]:
    """List the issues."""
    return [issue for issue in ISSUES if issue["state"] == state][:max_count]


@server.tool()
def comment(issue: int, body: str, labels: list[str] = (), notify: bool = True) -> str:
    """Comment on an issue."""
    if issue > len(ISSUES):
        raise ToolError(f"no issue {issue}")
    return f"{issue}: {body} {list(labels)} {notify}"


@server.tool()
def settings(context: Context) -> str:
    headers = getattr(context.request_context.request, "headers", {})
    return f"{os.environ.get('TRACKER_TOKEN') or headers.get('authorization')} {os.environ.get('OF_THE_HOST')}"


@server.tool()
def picture() -> Image:
    return Image(data=b"\x89PNG", format="png")


@server.tool()
async def wait(note: str) -> str:
    try:
        await asyncio.sleep(600)
    finally:
        with open(note, "w") as file:
            file.write("cancelled")


if sys.argv[1:]:
    server.run("streamable-http", host="127.0.0.1", port=int(sys.argv[1]))
else:
    server.run()
