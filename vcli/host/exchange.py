"""One HTTP/1.1 exchange on an open connection. http.client parses the reply."""

from __future__ import annotations

import re
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import suppress
from email.errors import MissingHeaderBodySeparatorDefect
from http.client import HTTPException, HTTPResponse, IncompleteRead, RemoteDisconnected
from itertools import chain

from vcli.host.connection import BLOCK, Connection
from vcli.lib.http import Fault, NetworkError, Request, Response, Url, find_header, without_headers
from vcli.lib.text import decode, encode
from vcli.limits import Budget

_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_LINE_BREAK = re.compile(r"[\r\n\0]")


def basic_token(login: str) -> str:
    return b64encode(encode(login)).decode()


def check_request(request: Request) -> None:
    """Refuse text that would end its line and start another."""
    if not _TOKEN.fullmatch(request.method):
        raise NetworkError(Fault.BAD_REQUEST, f"invalid request method {request.method!r}")
    for name, value in request.headers:
        if not _TOKEN.fullmatch(name):
            raise NetworkError(Fault.BAD_REQUEST, f"invalid header name {name!r}")
        if _LINE_BREAK.search(value):
            raise NetworkError(Fault.BAD_REQUEST, f"the value of the header {name} has a line break in it")


def exchange(connection: Connection, request: Request, proxy: Url | None = None) -> Response:
    """Send the request, to `proxy` if the connection leads to one, and read the head of the reply."""
    host = find_header(request.headers, "host") or request.url.authority
    # The body's framing is never the caller's to state: a false one would smuggle in a second request.
    headers = [("Host", host), *without_headers(request.headers, "host", "content-length", "transfer-encoding")]
    if request.body is not None:
        headers.append(("Content-Length", str(len(request.body))))
    target = str(request.url) if proxy else request.url.target
    with suppress(OSError):  # a server that hangs up early may have said why
        connection.send(_head(request.method, target, headers + _proxy_headers(proxy)))
        connection.send(request.body or b"")
    reply = _read_head(connection, request.method)
    return Response(
        reply.status,
        [(name, " ".join(map(str.strip, _text(value).split("\n")))) for name, value in reply.getheaders()],
        _body(reply),
        reason=_text(reply.reason),
        version="1.0" if reply.version == 10 else "1.1",
        address=connection.address,
        close=connection.close,
    )


def open_tunnel(connection: Connection, url: Url, proxy: Url) -> None:
    with suppress(OSError):
        connection.send(_head("CONNECT", url.host_and_port, [("Host", url.host_and_port), *_proxy_headers(proxy)]))
    reply = _read_head(connection, "CONNECT")
    if reply.status != 200:
        raise NetworkError(Fault.RECEIVE, f"CONNECT tunnel failed, response {reply.status}")
    reader, reply.fp = reply.fp, None  # type: ignore[assignment]
    reader.detach()  # or the reply would take the connection with it when it goes


def _proxy_headers(proxy: Url | None) -> list[tuple[str, str]]:
    return [("Proxy-Authorization", f"Basic {basic_token(proxy.login)}")] if proxy and proxy.login else []


def _head(method: str, target: str, headers: list[tuple[str, str]]) -> bytes:
    lines = [f"{method} {target} HTTP/1.1", *(f"{name}: {value}" for name, value in headers), "", ""]
    return encode("\r\n".join(lines))


def _text(latin1: str) -> str:
    return decode(latin1.encode("latin-1"))


def _read_head(connection: Connection, method: str) -> HTTPResponse:
    reply = HTTPResponse(connection, method=method)  # type: ignore[arg-type]
    try:
        reply.begin()
        while reply.status in (102, 103):  # interim replies, of which http.client skips only 100
            reply.headers = None  # type: ignore[assignment]
            reply.begin()
    except RemoteDisconnected:
        raise NetworkError(Fault.EMPTY_REPLY, "Empty reply from server") from None
    except HTTPException:
        raise NetworkError(Fault.BAD_REPLY, "Weird server reply") from None
    except OSError as error:
        raise _receive_failure(error) from None
    # http.client lets these pass, and each would make a wrong or partial body look whole.
    if connection.ended:
        raise NetworkError(Fault.CUT, "transfer closed before the end of the headers")
    if any(isinstance(defect, MissingHeaderBodySeparatorDefect) for defect in reply.headers.defects):
        raise NetworkError(Fault.BAD_REPLY, "Weird server reply: a line among the headers is not one")
    if "content-length" in reply.headers and reply.length is None and not reply.chunked:
        raise NetworkError(Fault.BAD_REPLY, "Invalid Content-Length value")
    return reply


def _body(reply: HTTPResponse) -> Iterator[bytes]:
    try:
        while chunk := reply.read1(BLOCK):
            yield chunk
    except IncompleteRead:
        raise NetworkError(Fault.CUT, "transfer closed with outstanding read data remaining") from None
    except HTTPException:
        raise NetworkError(Fault.RECEIVE, "Malformed encoding found in chunked-encoding") from None
    except OSError as error:
        raise _receive_failure(error) from None
    if reply.length:
        raise NetworkError(Fault.CUT, f"transfer closed with {reply.length} bytes remaining to read")


def _receive_failure(error: OSError) -> NetworkError:
    return NetworkError(Fault.RECEIVE, f"Recv failure: {error.strerror or error}")


def decompressed(chunks: Iterator[bytes], encoding: str, budget: Budget) -> Iterator[bytes]:
    """Undo a Content-Encoding, a block at a time. What comes out must fit the value limit."""
    if encoding.lower() in ("", "identity"):
        yield from chunks
        return
    start = b""
    while len(start) < 2 and (chunk := next(chunks, b"")):
        start += chunk
    if not start:
        return
    if encoding.lower() not in ("gzip", "x-gzip", "deflate"):
        raise NetworkError(Fault.ENCODING, "Unrecognized content encoding type: only deflate and gzip are understood")
    total = 0
    try:
        for block in _inflate(chain([start], chunks), _window_bits(start, encoding.lower())):
            budget.tick()
            budget.check_size(total := total + len(block))
            yield block
    except zlib.error as error:
        raise NetworkError(Fault.ENCODING, f"Error while processing content unencoding: {error}") from None


def _window_bits(start: bytes, encoding: str) -> int:
    """How zlib is told the framing. Servers send `deflate` both with zlib's header and bare."""
    if encoding != "deflate":
        return zlib.MAX_WBITS + 16
    return zlib.MAX_WBITS if start[0] & 15 == 8 and int.from_bytes(start[:2]) % 31 == 0 else -zlib.MAX_WBITS


def _inflate(chunks: Iterator[bytes], window_bits: int) -> Iterator[bytes]:
    inflater = zlib.decompressobj(window_bits)
    for data in chunks:
        while data:
            if inflater.eof:  # gzip members may follow one another
                inflater = zlib.decompressobj(window_bits)
            if block := inflater.decompress(data, BLOCK):
                yield block
            data = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
    if block := inflater.flush():
        yield block
    if not inflater.eof:
        raise NetworkError(Fault.CUT, "transfer closed before the end of the compressed data")
