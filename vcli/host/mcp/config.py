"""From an entry of the usual `mcpServers` JSON to a client. Nothing is started until it is used."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.parse import unquote

from vcli.host.mcp.client import Client
from vcli.host.mcp.over_http import HttpChannel
from vcli.host.mcp.over_stdio import StdioChannel
from vcli.lib.http import NetworkError, Url
from vcli.lib.problems import SetupError

_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")
_NAMES_A_SECRET = re.compile(r"key|token|secret|pass|auth|credential|cookie", re.IGNORECASE)
_IS_A_PLACE = re.compile(r"[/~.].*|\w:\\.*|\w+://[^@?]*")  # results are full of these, and masking would spoil them
SHORTEST_SECRET, SHORTEST_UNNAMED_SECRET = 6, 16


def client_for(name: str, entry: Any) -> Client:
    try:
        return _client(entry)
    except (ValueError, NetworkError) as error:
        raise SetupError(f"the MCP server {name}: {error}") from None


def _client(entry: Any) -> Client:
    if not isinstance(entry, Mapping) or not (entry.get("command") or entry.get("url")):
        raise ValueError('it needs a "command" or a "url"')
    if not entry.get("command"):
        if entry.get("type") == "sse":
            raise ValueError("the old SSE transport is not spoken: give its streamable HTTP address, often /mcp")
        url, headers = Url(_expanded(entry["url"], "url")), _table(entry, "headers")
        in_query = dict(field.partition("=")[::2] for field in url.query.split("&"))
        return Client(
            partial(HttpChannel, url, headers), _secrets([*headers.items(), *in_query.items(), *_inner(entry)])
        )
    if not isinstance(args := entry.get("args", []), list | tuple):
        raise ValueError('"args" must be a list')
    argv, env = [_expanded(word, "args") for word in (entry["command"], *args)], _table(entry, "env")
    cwd = _expanded(entry["cwd"], "cwd") if entry.get("cwd") else None
    flags = [*zip(argv, argv[1:], strict=False), *(word.partition("=")[::2] for word in argv)]
    named = [(flag, value) for flag, value in flags if _NAMES_A_SECRET.search(flag) and flag.startswith("-")]
    return Client(partial(StdioChannel, argv, env, cwd), _secrets([*env.items(), *named, *_inner(entry)]))


def _inner(entry: Mapping[str, Any]) -> list[tuple[str, str]]:
    """What is only a part of a setting: a variable's value, or the password in a database's URL."""
    text = str(dict(entry))
    variables = [(name, os.environ.get(name, "")) for name, _ in _VARIABLE.findall(text)]
    logins = re.findall(r"://[^/:@\s]*:([^/@\s]+)@", " ".join([text, *(value for _, value in variables)]))
    return [*variables, *(("password", unquote(each)) for each in logins)]


def _table(entry: Mapping[str, Any], key: str) -> dict[str, str]:
    if not isinstance(table := entry.get(key) or {}, Mapping):
        raise ValueError(f'"{key}" must be an object')
    return {name: _expanded(value, key) for name, value in table.items()}


def _expanded(value: Any, key: str) -> str:
    """With each ${NAME} or ${NAME:-default} taken from the host's environment."""

    def look_up(variable: re.Match[str]) -> str:
        found = os.environ.get(variable[1]) or variable[2]
        if found is None:
            raise ValueError(f"{variable[1]} is not set")
        return found

    if not isinstance(value, str | int | os.PathLike) or "\0" in str(value):
        raise ValueError(f'"{key}" takes only text')
    return _VARIABLE.sub(look_up, str(value))


def _secrets(settings: list[tuple[str, str]]) -> list[str]:
    """What is masked if the server repeats it. A token also counts without its `Bearer`."""
    return [
        each
        for name, value in settings
        for each in (value, value.rpartition(" ")[2])
        if len(each) >= (SHORTEST_SECRET if _NAMES_A_SECRET.search(name) else SHORTEST_UNNAMED_SECRET)
        and not _IS_A_PLACE.fullmatch(each)
        and name.lower() not in ("accept", "content-type")
    ]
