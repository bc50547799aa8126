"""MCP servers as verbs: each tool is a subcommand, and what it gives is printed."""

from __future__ import annotations

import json
import mimetypes
import re
from base64 import b64decode
from collections.abc import Callable, Mapping
from itertools import count
from typing import Any

from vcli.core.call import Call
from vcli.core.options import HelpWanted
from vcli.core.verb import Verb
from vcli.host.mcp.client import Client
from vcli.host.mcp.config import client_for
from vcli.lib.mcp import Json, RpcError
from vcli.lib.problems import Failure, SetupError
from vcli.lib.text import decode, encode
from vcli.sandbox.mcp_flags import arguments_for, help_for
from vcli.shell.session import Session


def add_servers(session: Session, servers: Mapping[str, Any]) -> list[Client]:
    """`servers` is the `mcpServers` object, or one that holds it. One named as a verb is, gets `-mcp` added."""
    if not isinstance(servers, Mapping) or not isinstance(servers := servers.get("mcpServers", servers), Mapping):
        raise SetupError("the MCP servers must be an object of names and settings")
    clients = []
    for given, entry in servers.items():
        if not (isinstance(entry, Mapping) and entry.get("disabled")):
            name = re.sub(r"[^\w.-]+", "-", given).strip("-.") or "mcp"
            name += "-mcp" * (name in session.verb_names())
            clients.append(client_for(given, entry))
            session.register(_ServerVerb(name, clients[-1]))
    return clients


class _ServerVerb(Verb):
    def __init__(self, name: str, client: Client) -> None:
        summary = f"Tools. `{name} --help` lists them, and `{name} TOOL --help` gives a tool's flags"
        Verb.__init__(self, name, summary, self._work, usage="TOOL [--FLAG VALUE]...", raw=True)
        self._client = client

    def print_help(self, call: Call) -> None:
        call.args = []
        self._work(call)

    def _work(self, call: Call) -> None:
        try:
            self._dispatch(call)
        except RpcError as error:
            raise Failure(self._client.mask(str(error))) from None

    def _dispatch(self, call: Call) -> None:
        client, (name, *args) = self._client, call.args or ["--help"]
        tools = client.tools(call.budget, name)
        tool = tools.get(name) or tools.get(name.replace("-", "_")) or tools.get(name.replace("_", "-"))
        if name in ("--help", "-h") or (name == "help" and not tool):
            rows = [f"  {each}  {_first_line(tools[each].get('description'))}".rstrip() for each in tools]
            call.print(client.mask("\n".join([f"Usage: {self.name} {self.usage}", *rows])))
        elif not tool:
            raise Failure(f"there is no tool '{name}'; `{self.name} --help` lists them", 2)
        else:
            call.name = f"{self.name} {name}"
            try:
                if args == ["--help"]:  # also for a tool with a parameter of that name
                    raise HelpWanted
                self._call(call, tool, arguments_for(call, tool, args))
            except HelpWanted:
                call.print(client.mask(help_for(self.name, tool)))

    def _call(self, call: Call, tool: Json, arguments: Json) -> None:
        mask, result = self._client.mask, self._client.call(tool, arguments, call.budget)
        text = mask(_text_of(call, tool, result, mask))
        if result.get("isError"):
            raise Failure(text.strip() or "the tool failed")
        call.print(text, end="\n" if text and not text.endswith("\n") else "")


def _text_of(call: Call, tool: Json, result: Json, mask: Callable[[str], str]) -> str:
    """A structured result is JSON. The official SDK wraps one that is no object as `result`, which is undone."""
    value = result.get("structuredContent")
    if value is None or result.get("isError"):
        return "\n".join(_block(call, block, mask).removesuffix("\n") for block in result.get("content") or ())
    if list((tool.get("outputSchema") or {}).get("properties", ())) == ["result"] == list(value):
        value = value["result"]
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def _block(call: Call, block: Json, mask: Callable[[str], str]) -> str:
    """What is not text is saved, and its file named."""
    block = block.get("resource") or block
    if not (data := block.get("data") or block.get("blob")):
        return str(block.get("text", block.get("uri", "")))
    ending = next((end for end, kind in mimetypes.types_map.items() if kind == block.get("mimeType")), "")
    with call.fs.tree.lock:
        path = next(path for number in count(1) if not call.fs.lookup(path := f"/tmp/result-{number}{ending}", False))
        call.fs.write_bytes(path, encode(mask(decode(b64decode(data)))))
    return path


def _first_line(description: str | None) -> str:
    return (description or "").strip().partition("\n")[0][:200]
