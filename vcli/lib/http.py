"""The requests, responses and errors that the verbs and the host's network layer share. Nothing here connects."""

from __future__ import annotations

import re
from enum import IntEnum
from urllib.parse import quote, unquote, urljoin, urlsplit

from vcli.lib.text import encode
from vcli.limits import NEVER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Protocol, Self

    from vcli.limits import Budget

    Headers = list[tuple[str, str]]

    class Transport(Protocol):
        def open(self, request: Request, budget: Budget) -> Response:
            """Send one request, and return when the response's head has come. Raises NetworkError."""


MASK = "**********"
DEFAULT_PORTS = {"http": 80, "https": 443}
REDIRECTS = (301, 302, 303, 307, 308)
_SCHEME = r"[A-Za-z][A-Za-z0-9+.-]*:/"
_PRINTABLE_ASCII = "".join(map(chr, range(33, 127)))


class Fault(IntEnum):
    """What went wrong, numbered as curl's exit codes are."""

    PROTOCOL = 1
    URL = 3
    PROXY = 5
    RESOLVE = 6
    CONNECT = 7
    BAD_REPLY = 8
    CUT = 18
    TIMEOUT = 28
    TLS = 35
    BAD_REQUEST = 43
    REDIRECTS = 47
    EMPTY_REPLY = 52
    RECEIVE = 56
    CERTIFICATE = 60
    ENCODING = 61
    CA_FILE = 77


_TRANSIENT = {Fault.RESOLVE, Fault.CONNECT, Fault.CUT, Fault.TIMEOUT, Fault.TLS, Fault.EMPTY_REPLY, Fault.RECEIVE}


class NetworkError(Exception):
    """A request that failed. The message holds no secret."""

    def __init__(self, fault: Fault, message: str) -> None:
        super().__init__(message)
        self.fault = fault

    @property
    def transient(self) -> bool:
        """Whether the same request might succeed later."""
        return self.fault in _TRANSIENT and not isinstance(self, Refused)


class Refused(NetworkError):
    """The operator's rules forbid the request, and nothing was sent."""

    def __init__(self, message: str) -> None:
        super().__init__(Fault.CONNECT, message)


class Url:
    """An http or https URL, checked and in ASCII. Two are equal when they ask one server for the same thing."""

    __slots__ = ("host", "login", "path", "port", "query", "scheme")

    def __init__(self, text: str) -> None:
        scheme = text.partition(":")[0].lower()
        if scheme not in DEFAULT_PORTS and re.match(_SCHEME, text):
            raise NetworkError(Fault.PROTOCOL, f'Protocol "{scheme}" not supported: only http and https are')
        try:
            parts = urlsplit(text)
            host, port = (parts.hostname or "").encode("idna").decode(), parts.port
        except ValueError:
            host, port = "", None
        valid_host = re.fullmatch(r"[a-z0-9_.-]+|[0-9a-f.]*:[0-9a-f:.]+", host)
        if scheme not in DEFAULT_PORTS or not valid_host or re.search(r"[\x00-\x20\x7f]", text):
            raise NetworkError(Fault.URL, "URL using bad/illegal format or missing URL")
        self.scheme = scheme
        self.host = host
        self.port = DEFAULT_PORTS[scheme] if port is None else port
        self.path = quote(encode(parts.path or "/"), _PRINTABLE_ASCII)
        self.query = quote(encode(parts.query), _PRINTABLE_ASCII)
        self.login = None if parts.username is None else f"{unquote(parts.username)}:{unquote(parts.password or '')}"

    @classmethod
    def guess(cls, text: str) -> Url:
        """As people type one, where http:// goes without saying."""
        return cls(text if re.match(_SCHEME, text) else f"http://{text}")

    @property
    def host_and_port(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def authority(self) -> str:
        """What the Host header says."""
        return self.host_and_port.removesuffix(f":{DEFAULT_PORTS[self.scheme]}")

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.authority}"

    @property
    def target(self) -> str:
        return f"{self.path}?{self.query}" if self.query else self.path

    def join(self, reference: str) -> Url:
        """Where a link or a Location header on this page leads."""
        try:
            return Url(urljoin(str(self), reference.replace(" ", "%20")))
        except ValueError:
            raise NetworkError(Fault.URL, "The redirect target URL could not be parsed") from None

    def __str__(self) -> str:
        return self.origin + self.target

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Url) and str(self) == str(other)


def find_header(headers: Headers, name: str) -> str | None:
    return next((value for key, value in headers if key.lower() == name.lower()), None)


def without_headers(headers: Headers, *names: str) -> Headers:
    """`names` are in lower case."""
    return [(name, value) for name, value in headers if name.lower() not in names]


class Request:
    """One request. The network layer adds Host and Content-Length.

    login:           USER:PASSWORD for basic authentication, or the keys for `sigv4`.
    sigv4:           sign for this (region, service).
    decompress:      undo a gzip or deflate Content-Encoding.
    verify:          check the server's certificate.
    seconds:         for the whole exchange; `connect_seconds` for connecting; `idle_seconds` for any one silence.
    redirected:      a server chose this URL, so it gets none of the endpoint's privileges.
    """

    def __init__(
        self,
        method: str,
        url: str | Url,
        headers: Iterable[tuple[str, str]] = (),
        body: bytes | None = None,
        *,
        login: str | None = None,
        sigv4: tuple[str, str] | None = None,
        decompress: bool = False,
        verify: bool = True,
        seconds: float = NEVER,
        connect_seconds: float = NEVER,
        idle_seconds: float = NEVER,
        redirected: bool = False,
    ) -> None:
        self.method = method
        self.url = Url(url) if isinstance(url, str) else url
        self.headers = list(headers)
        self.body = body
        self.login = self.url.login if login is None else login
        self.sigv4 = sigv4
        self.decompress = decompress
        self.verify = verify
        self.seconds = seconds
        self.connect_seconds = connect_seconds
        self.idle_seconds = idle_seconds
        self.redirected = redirected

    def copy(self) -> Request:
        twin = Request(self.method, self.url)
        vars(twin).update(vars(self), headers=list(self.headers))
        return twin

    def following(self, status: int, location: str) -> Request:
        """The request that a redirect asks for. Credentials stay with the origin that they were given for."""
        request = self.copy()
        request.url, request.redirected = self.url.join(location), True
        if request.url.origin != self.url.origin:
            request.login, request.sigv4 = request.url.login, None
            request.headers = without_headers(request.headers, "authorization", "cookie", "host")
        if (status in (301, 302) and self.method == "POST") or (status == 303 and self.method != "HEAD"):
            request.method, request.body = "GET", None
            request.headers = without_headers(request.headers, "content-type")
        return request


class Response:
    """A response whose body is still to be read, once. Use it in a `with`, which hangs up.

    Reading raises NetworkError if the body is cut short, so an end without one is the real end.
    """

    def __init__(
        self,
        status: int,
        headers: Iterable[tuple[str, str]] = (),
        chunks: Iterable[bytes] = (),
        *,
        reason: str = "",
        version: str = "1.1",
        address: str = "",
        close: Callable[[], None] = lambda: None,
    ) -> None:
        self.status = status
        self.headers = list(headers)
        self.chunks: Iterator[bytes] = iter(chunks)
        self.reason = reason
        self.version = version
        self.address = address
        self.close = close
        self.seconds_to_connect = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def header(self, name: str) -> str | None:
        return find_header(self.headers, name)

    @property
    def location(self) -> str | None:
        """Where it redirects to, if it does."""
        return self.header("location") if self.status in REDIRECTS else None

    @property
    def length(self) -> int | None:
        """What Content-Length says."""
        text = self.header("content-length") or ""
        return int(text) if text.isdecimal() and len(text) < 20 else None

    @property
    def head(self) -> list[str]:
        """The status line and the header lines."""
        status_line = f"HTTP/{self.version} {self.status} {self.reason}"
        return [status_line, *(f"{name}: {value}" for name, value in self.headers)]

    def read(self, budget: Budget) -> bytes:
        """The whole body, which must fit the value limit."""
        body = bytearray()
        for chunk in self.chunks:
            budget.check_size(len(body) + len(chunk))
            body += chunk
        return bytes(body)
