"""One MCP server's tools. It is started on first use, and again after it has died or hung. Any thread may call."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import count
from threading import Lock
from typing import Protocol

from vcli.host.secrets import Masker
from vcli.lib.mcp import META, STATELESS, WITH_HANDSHAKE, Json, RpcError
from vcli.limits import GLANCE, Budget, Killed, Stop

PATIENCE = 5  # seconds for a sign of life, from a server that left the last request unanswered
MOST_PAGES = 1000
ABOUT = {"name": "vcli", "version": "1"}


class Channel(Protocol):
    version: str  # of the protocol, once it is agreed

    @property
    def is_open(self) -> bool: ...

    def exchange(self, message: Json, budget: Budget, schema: Json | None = None) -> Json:
        """Send a request, and give its response; or a notification, which has none. Raises RpcError.

        A stop of `budget` cancels the request. `schema` is that of a tool's arguments.
        """

    def close(self) -> None: ...


class SessionEnded(RpcError):
    """The server has forgotten this client, and did not run the request."""


class Client:
    def __init__(self, connect: Callable[[], Channel], secrets: Iterable[str]) -> None:
        self.mask = Masker(secrets).text
        self._connect = connect
        self._channel: Channel | None = None
        self._is_in_doubt = False
        self._tools: dict[str, Json] = {}
        self._ids = count(1)
        self._connecting = Lock()

    def tools(self, budget: Budget, wanted: str | None = None) -> Mapping[str, Json]:
        """By name. They are listed anew unless `wanted` is among those that are known."""
        if wanted not in self._tools:
            tools: dict[str, Json] = {}
            page: Json = {}
            for _ in range(MOST_PAGES):
                cursor = page.get("nextCursor")
                page = self._request("tools/list", {"cursor": cursor} if cursor else {}, budget)
                tools |= {tool["name"]: tool for tool in page.get("tools", ())}
                if not page.get("nextCursor"):
                    break
            else:
                raise RpcError(None, f"its list of tools goes on past {MOST_PAGES} pages")
            self._tools = tools
        return self._tools

    def call(self, tool: Json, arguments: Json, budget: Budget) -> Json:
        params = {"name": tool["name"], "arguments": arguments}
        result = self._request("tools/call", params, budget, tool.get("inputSchema"))
        if result.get("resultType", "complete") != "complete":
            raise RpcError(None, "the tool asks its client for input, which vcli does not give")
        return result

    def close(self) -> None:
        channel, self._channel = self._channel, None
        if channel:
            channel.close()

    def _request(self, method: str, params: Json, budget: Budget, schema: Json | None = None) -> Json:
        try:
            return self._ask(self._ready(budget), method, params, budget, schema)
        except SessionEnded:
            return self._ask(self._ready(budget), method, params, budget, schema)

    def _ask(self, channel: Channel, method: str, params: Json, budget: Budget, schema: Json | None = None) -> Json:
        if channel.version == STATELESS:
            meta = {"protocolVersion": STATELESS, "clientCapabilities": {}, "clientInfo": ABOUT}
            params = params | {"_meta": {META + key: value for key, value in meta.items()}}
        try:
            message = {"jsonrpc": "2.0", "id": next(self._ids), "method": method, "params": params}
            response = channel.exchange(message, budget, schema)
        except Stop:
            self._is_in_doubt = True
            raise
        if isinstance(error := response.get("error"), dict):
            raise RpcError(error.get("code") or 0, str(error.get("message")))
        if not isinstance(result := response.get("result"), dict):
            raise RpcError(None, "the server's answer has no result")
        return result

    def _ready(self, budget: Budget) -> Channel:
        while not self._connecting.acquire(timeout=GLANCE):
            budget.before_blocking()
        try:
            if not (self._channel and self._channel.is_open and self._is_alive(self._channel, budget)):
                self.close()
                self._channel = self._greeted(self._connect(), budget)
            self._is_in_doubt = False
            return self._channel
        finally:
            self._connecting.release()

    def _is_alive(self, channel: Channel, budget: Budget) -> bool:
        patience = budget.child(min(PATIENCE, budget.limits.seconds / 4))
        try:
            if self._is_in_doubt:
                self._ask(channel, "server/discover" if channel.version == STATELESS else "ping", {}, patience)
        except RpcError as error:
            return error.code is not None
        except Killed as killed:
            if killed.budget is not patience:
                raise
            return False
        return True

    def _greeted(self, channel: Channel, budget: Budget) -> Channel:
        """The handshake comes first, as old servers take an unknown method badly. A new one refuses it cleanly."""
        hello = {"protocolVersion": WITH_HANDSHAKE[-1], "capabilities": {}, "clientInfo": ABOUT}
        try:
            try:
                channel.version = str(self._ask(channel, "initialize", hello, budget).get("protocolVersion"))
            except RpcError as error:
                if error.code is None:
                    raise
                channel.version = STATELESS
                self._ask(channel, "server/discover", {}, budget)
            else:
                channel.exchange({"jsonrpc": "2.0", "method": "notifications/initialized"}, budget)
        except BaseException:
            channel.close()
            raise
        return channel
