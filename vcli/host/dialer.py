"""From a URL to an open connection: look-ups, proxies and TLS. What may be reached is for Network to say."""

from __future__ import annotations

import socket
import ssl
from collections.abc import Callable, Mapping
from errno import ETIMEDOUT
from functools import partial
from time import monotonic

from vcli.host.addresses import in_range, literal_address
from vcli.host.connection import Clock, Connection, look_up, tls_context
from vcli.host.exchange import exchange, open_tunnel
from vcli.lib.http import Fault, NetworkError, Request, Response, Url
from vcli.limits import NEVER

Resolver = Callable[[str, int], list[str]]
Connector = Callable[[str, int, Callable[[], None]], socket.socket]

_SECONDS_PER_ADDRESS = 4  # while others are left to try, as when IPv6 is routed nowhere
_CA_FILE_VARIABLES = ("SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")


class Dialer:
    def __init__(self, environ: Mapping[str, str], resolver: Resolver, connector: Connector) -> None:
        self._environ = environ
        self._resolver = resolver
        self._connector = connector

    def addresses(self, url: Url, clock: Clock) -> list[str]:
        if literal := literal_address(url.host):
            return [literal]
        if found := look_up(self._resolver, url.host, url.port, clock):
            return found
        raise NetworkError(Fault.RESOLVE, f"Could not resolve host: {url.host}")

    def proxy_for(self, url: Url) -> Url | None:
        setting = self._variable(f"{url.scheme}_proxy") or self._variable("all_proxy")
        if not setting or self._is_exempt(url):
            return None
        if "://" in setting and not setting.startswith("http://"):
            raise NetworkError(Fault.PROXY, "Unsupported proxy: its address must start with http://")
        try:
            return Url("http://" + setting.removeprefix("http://"))
        except NetworkError:
            raise NetworkError(Fault.PROXY, "Unsupported proxy syntax in the proxy variable") from None

    def send(self, request: Request, addresses: list[str] | None, clock: Clock) -> Response:
        """Without a proxy, this connects to one of `addresses`, if they are given, and looks nothing up again."""
        url, proxy = request.url, self.proxy_for(request.url)
        if proxy:
            connection = self._connect(proxy, self._proxy_addresses(proxy, clock), clock)
        else:
            connection = self._connect(url, addresses or self.addresses(url, clock), clock)
        seconds_to_connect = clock.milliseconds / 1000
        try:
            if url.scheme == "https":
                if proxy:
                    open_tunnel(connection, url, proxy)
                connection.start_tls(self._tls_context(request.verify), url.host.removesuffix("."))
            clock.connected()
            response = exchange(connection, request, proxy if url.scheme == "http" else None)
        except BaseException:
            connection.close()
            raise
        response.seconds_to_connect = seconds_to_connect
        return response

    def _variable(self, name: str) -> str:
        return self._environ.get(name, self._environ.get(name.upper(), ""))

    def _is_exempt(self, url: Url) -> bool:
        """Whether no_proxy names the host, a domain that it is in, or a range of addresses that holds it."""
        for entry in self._variable("no_proxy").lower().replace(",", " ").split():
            name = entry.lstrip("*.")
            if entry == "*" or name in (url.host, url.host_and_port) or url.host.endswith(f".{name}"):
                return True
            if "/" in entry and in_range(url.host, entry):
                return True
        return False

    def _proxy_addresses(self, proxy: Url, clock: Clock) -> list[str]:
        try:
            return self.addresses(proxy, clock)
        except NetworkError as error:
            if error.fault is not Fault.RESOLVE:
                raise
            raise NetworkError(Fault.PROXY, f"Could not resolve proxy: {proxy.host}") from None

    def _tls_context(self, verify: bool) -> ssl.SSLContext:
        ca_file = next(filter(None, map(self._environ.get, _CA_FILE_VARIABLES)), None)
        return tls_context(verify, ca_file, self._environ.get("SSL_CERT_DIR") or None)

    def _connect(self, url: Url, addresses: list[str], clock: Clock) -> Connection:
        def check(give_up: float) -> None:
            clock.check()
            if monotonic() > give_up:
                raise OSError(ETIMEDOUT, "Connection timed out")

        for address in addresses:
            clock.check()
            give_up = NEVER if address == addresses[-1] else monotonic() + _SECONDS_PER_ADDRESS
            try:
                return Connection(self._connector(address, url.port, partial(check, give_up)), address, clock)
            except OSError as error:
                reason = error.strerror
        where = f"{url.host} port {url.port} after {clock.milliseconds} ms"
        raise NetworkError(Fault.CONNECT, f"Failed to connect to {where}: {reason}")
