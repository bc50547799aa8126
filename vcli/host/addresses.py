"""Which addresses are public, and which servers a HOST[:PORT] names."""

from __future__ import annotations

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from vcli.lib.http import NetworkError, Url

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")  # older Pythons call most of it global


def literal_address(host: str) -> str | None:
    """The usual spelling of a host that is an address, such as 127.0.0.1 for 0x7f.1. None for a name."""
    try:
        if ":" not in host:
            return socket.inet_ntoa(socket.inet_aton(host))
        address = IPv6Address(host)
    except (OSError, ValueError):
        return None
    return str(address.ipv4_mapped or address)


def is_public(text: str) -> bool:
    """An IPv6 address that carries an IPv4 one is judged by that."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        carried = IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour
        if carried is None:
            return address in _GLOBAL_UNICAST and address.is_global and not address.teredo
        address = carried
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def in_range(host: str, cidr: str) -> bool:
    try:
        return ip_address(host) in ip_network(cidr, strict=False)
    except ValueError:
        return False


def _canonical(host: str) -> str:
    return literal_address(host) or host.removesuffix(".")


@dataclass(frozen=True)
class Server:
    """A host as the operator names it. Without a port it stands for every port."""

    host: str
    port: int | None

    @classmethod
    def parse(cls, text: str) -> Server:
        authority = f"[{text}]" if text.count(":") > 1 and "[" not in text else text
        try:
            url = Url(f"http://{authority}")
        except NetworkError:
            url = None
        if url is None or text.endswith(":") or any(mark in text for mark in "/?#@"):
            raise ValueError(f"{text!r} is not HOST or HOST:PORT, such as api.github.com or localhost:8080")
        return cls(_canonical(url.host), url.port if ":" in authority.rpartition("]")[2] else None)

    @property
    def takes_plain_http(self) -> bool:
        """Whether secrets may go to it unencrypted: it is named with its port, or is plainly not on the internet."""
        literal = literal_address(self.host)
        return self.port not in (None, 443) or self.host == "localhost" or bool(literal and not is_public(literal))

    def serves(self, url: Url) -> bool:
        return self.host == _canonical(url.host) and self.port in (None, url.port)
