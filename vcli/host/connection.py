"""Sockets that wait a moment at a time, so that a deadline or a cancellation is seen whatever the peer does."""

from __future__ import annotations

import errno
import io
import os
import selectors
import socket
import ssl
import threading
from collections.abc import Callable
from functools import cache
from time import monotonic
from typing import Any, TypeVar

from vcli.lib.http import Fault, NetworkError, Request
from vcli.limits import GLANCE, NEVER, Budget

MOMENT = 2 * GLANCE
BLOCK = 256 << 10
_T = TypeVar("_T")
_loading_certificates = threading.Lock()


class Clock:
    """One request's time limits, on top of its budget's."""

    def __init__(self, request: Request, budget: Budget) -> None:
        self.budget = budget
        self._request = request
        self._began = self._waiting_since = monotonic()
        self._connected = False

    @property
    def milliseconds(self) -> int:
        return int((monotonic() - self._began) * 1000)

    def connected(self) -> None:
        self._connected = True

    def start_waiting(self) -> None:
        self._waiting_since = monotonic()

    def check(self) -> None:
        """Call before each wait."""
        self.budget.before_blocking()
        request, now = self._request, monotonic()
        allowed = min(request.seconds, NEVER if self._connected else request.connect_seconds)
        if now - self._began >= allowed or now - self._waiting_since >= request.idle_seconds:
            what = "Operation" if self._connected else "Connection"
            raise NetworkError(Fault.TIMEOUT, f"{what} timed out after {self.milliseconds} milliseconds")


def resolve(host: str, port: int) -> list[str]:
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


def look_up(resolver: Callable[[str, int], list[str]], host: str, port: int, clock: Clock) -> list[str]:
    """The host's addresses, if any. A look-up cannot be interrupted, so it runs on a thread that can be left behind."""
    addresses: list[str] = []

    def work() -> None:
        try:
            addresses.extend(resolver(host, port))
        except (OSError, UnicodeError):
            pass  # no address: the caller says so

    thread = threading.Thread(target=work, name="vcli-resolver", daemon=True)
    thread.start()
    while thread.is_alive():
        clock.check()
        thread.join(MOMENT)
    return addresses


def connect(address: str, port: int, check: Callable[[], None]) -> socket.socket:
    """Connect to a numeric address, calling `check` while waiting."""
    peer = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        peer.setblocking(False)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        code = peer.connect_ex((address, port))
        if code in (errno.EINPROGRESS, errno.EWOULDBLOCK):
            with selectors.DefaultSelector() as selector:
                selector.register(peer, selectors.EVENT_WRITE)
                while not selector.select(MOMENT):
                    check()
            code = peer.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if code:
            raise OSError(code, os.strerror(code))
    except BaseException:
        peer.close()
        raise
    return peer


def tls_context(verify: bool, ca_file: str | None, ca_folder: str | None) -> ssl.SSLContext:
    """Loading certificates takes tens of milliseconds, so the whole process does it once."""
    with _loading_certificates:
        try:
            return _tls_context(verify, ca_file, ca_folder)
        except OSError as error:
            raise NetworkError(Fault.CA_FILE, f"error setting certificate file: {error.strerror}") from None


@cache
def _tls_context(verify: bool, ca_file: str | None, ca_folder: str | None) -> ssl.SSLContext:
    if verify:
        context = ssl.create_default_context(cafile=ca_file, capath=ca_folder)
        # As curl has them, on every Python: from 3.13 on, the default refuses many a private CA for its form alone.
        context.verify_flags = context.verify_flags & ~ssl.VERIFY_X509_STRICT | ssl.VERIFY_X509_PARTIAL_CHAIN
        return context
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


class Connection(io.RawIOBase):
    """A connected socket under a Clock."""

    def __init__(self, peer: socket.socket, address: str, clock: Clock) -> None:
        peer.settimeout(MOMENT)
        self.address = address
        self.ended = False
        self._socket = peer
        self._clock = clock

    def start_tls(self, context: ssl.SSLContext, host: str) -> None:
        try:
            self._socket = context.wrap_socket(self._socket, server_hostname=host, do_handshake_on_connect=False)
            self._patiently(self._socket.do_handshake)
        except ssl.SSLCertVerificationError as error:
            raise NetworkError(Fault.CERTIFICATE, f"SSL certificate problem: {error.verify_message}") from None
        except (OSError, ValueError) as error:
            raise NetworkError(Fault.TLS, f"TLS handshake with {host} failed: {error}") from None

    def send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._patiently(self._socket.send, rest[:BLOCK]) :]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self._patiently(self._socket.recv_into, buffer)
        self.ended = not count
        return count

    def makefile(self, mode: str) -> io.BufferedReader:
        """All that http.client asks of a socket."""
        return io.BufferedReader(self)

    def close(self) -> None:
        self._socket.close()  # and not the stream itself: http.client flushes that when its reply is collected

    def _patiently(self, operation: Callable[..., _T], *arguments: object) -> _T:
        self._clock.start_waiting()
        while True:
            self._clock.check()
            try:
                return operation(*arguments)
            except TimeoutError as error:
                if error.errno:  # the system gave up on the connection, which is not our moment passing
                    raise
