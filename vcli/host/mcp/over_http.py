"""An MCP server by streamable HTTP. Its host is allowed for this alone, and no redirect leaves it."""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from vcli.host.mcp.client import SessionEnded
from vcli.host.network import Network
from vcli.lib.http import NetworkError, Request, Response, Url
from vcli.lib.mcp import STATELESS, Json, RpcError, cancellation, declining
from vcli.limits import Budget, Limits, Stop

FAREWELL = 1  # seconds for a message whose answer nobody waits for


class HttpChannel:
    version = ""

    def __init__(self, url: Url, headers: dict[str, str]) -> None:
        self.is_open = True
        self._url = url
        self._headers = headers
        self._session: str | None = None
        self._network = Network(allow=[url.host_and_port])

    def exchange(self, message: Json, budget: Budget, schema: Json | None = None) -> Json:
        try:
            with self._open("POST", message, budget, schema) as response:
                self._session = self._session or response.header("mcp-session-id")
                return self._answer(message, response, budget) if "id" in message else {}
        except NetworkError as error:  # its own words would name the host
            raise RpcError(None, f"the server cannot be reached ({error.fault.name.lower()})") from None
        except (Stop, KeyboardInterrupt):
            if "id" in message and self.version != STATELESS:  # there, hanging up is the cancellation
                self._in_passing("POST", cancellation(message))
            raise

    def close(self) -> None:
        if self.is_open and self._session:
            self._in_passing("DELETE", None)
        self.is_open = False

    def _answer(self, request: Json, response: Response, budget: Budget) -> Json:
        if response.status == 404 and self._session:
            self.is_open = False
            raise SessionEnded(None, "the server has ended its session")
        if response.status in (401, 403):
            raise RpcError(None, f"the server refused its credentials (HTTP {response.status}); vcli has no OAuth")
        is_stream = "event-stream" in (response.header("content-type") or "")
        for text in _events(response, budget) if is_stream else [response.read(budget)]:
            with suppress(ValueError, RecursionError, TypeError, AttributeError):
                message: Json = json.loads(text)
                if "method" in message and "id" in message:
                    self._in_passing("POST", declining(message))
                elif message.get("id") == request["id"] or isinstance(message.get("error"), dict):
                    return message
        raise RpcError(None, f"the server gave no answer (HTTP {response.status})")

    def _open(self, method: str, message: Json | None, budget: Budget, schema: Json | None = None) -> Response:
        headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        headers |= {"MCP-Protocol-Version": self.version} if self.version else {}
        headers |= {"Mcp-Session-Id": self._session} if self._session else {}
        if message and self.version == STATELESS:
            params = message.get("params", {})
            repeated = {"Method": message.get("method"), "Name": params.get("name")}
            repeated |= dict(_in_headers(schema, params.get("arguments")))
            headers |= {f"Mcp-{name}": _header_text(value) for name, value in repeated.items() if value is not None}
        body = json.dumps(message).encode() if message else None
        request = Request(method, self._url, (headers | self._headers).items(), body)
        response = self._network.open(request, budget)
        if response.status in (307, 308) and response.location:  # as from /mcp to /mcp/
            response.close()
            response = self._network.open(request.following(response.status, response.location), budget)
        return response

    def _in_passing(self, method: str, message: Json | None) -> None:
        with suppress(NetworkError, Stop):
            self._open(method, message, Budget(Limits(seconds=FAREWELL))).close()


def _in_headers(schema: Any, value: Any) -> Iterator[tuple[str, Any]]:
    """The arguments that the tool's schema wants repeated for proxies."""
    if isinstance(schema, dict) and "x-mcp-header" in schema:
        yield f"Param-{schema['x-mcp-header']}", value
    elif isinstance(schema, dict) and isinstance(value, dict):
        for name, inner in schema.get("properties", {}).items():
            yield from _in_headers(inner, value.get(name))


def _header_text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value)
    is_plain = text.isascii() and text.isprintable() and text == text.strip() and not text.startswith("=?")
    return text if is_plain else f"=?base64?{b64encode(text.encode(errors='replace')).decode()}?="


def _events(response: Response, budget: Budget) -> Iterator[bytes]:
    """The data of each server-sent event."""
    pending, data = bytearray(), bytearray()
    for chunk in response.chunks:
        budget.check_size(len(pending) + len(data) + len(chunk))
        pending += chunk
        if b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            for line in lines:
                if line.startswith(b"data:"):
                    data += line[5:] + b"\n"
                elif not line.strip() and data:
                    yield bytes(data)
                    data.clear()
