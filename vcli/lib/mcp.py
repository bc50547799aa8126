"""The words of the Model Context Protocol that vcli's server and its client share."""

from typing import Any

Json = dict[str, Any]

WITH_HANDSHAKE = ("2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25")
STATELESS = "2026-07-28"  # each request then names its version in `_meta`, and there is no `initialize`
META = "io.modelcontextprotocol/"
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
UNSUPPORTED_VERSION = -32022


class RpcError(Exception):
    """A request's answer was an error. `code` is None where there was no answer at all."""

    def __init__(self, code: int | None, message: str, data: Json | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.data = data


def cancellation(request: Json) -> Json:
    return {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": request["id"]}}


def declining(request: Json) -> Json:
    """A client's answer to a server's request: it offers nothing, but is there."""
    refusal = {"error": {"code": NO_SUCH_METHOD, "message": "vcli offers a server nothing"}}
    return {"jsonrpc": "2.0", "id": request["id"], **({"result": {}} if request["method"] == "ping" else refusal)}
