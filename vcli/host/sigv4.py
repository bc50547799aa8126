"""AWS Signature Version 4."""

from __future__ import annotations

import hmac
import time
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import quote, unquote_to_bytes

from vcli.lib.http import Request, find_header, without_headers
from vcli.lib.text import encode

_ALGORITHM = "AWS4-HMAC-SHA256"
_UNSIGNED = ("accept", "accept-encoding", "connection", "content-length", "expect", "user-agent")  # proxies alter these


@dataclass(frozen=True)
class Credentials:
    key_id: str
    secret: str = field(repr=False)
    token: str = field(default="", repr=False)


def sign(
    request: Request, credentials: Credentials, region: str, service: str, now: float | None = None
) -> list[tuple[str, str]]:
    """The request's headers, with those that sign it."""
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime(now))
    payload = find_header(request.headers, "x-amz-content-sha256") or sha256(request.body or b"").hexdigest()
    added = {"host": request.url.authority, "x-amz-date": stamp, "x-amz-content-sha256": payload}
    if credentials.token:
        added["x-amz-security-token"] = credentials.token
    headers = [*added.items(), *without_headers(request.headers, "authorization", *added)]

    signed = _canonical_headers(headers)
    names = ";".join(signed)
    block = "".join(f"{name}:{value}\n" for name, value in signed.items())
    path, query = _canonical_path(request.url.path, service), _canonical_query(request.url.query)
    canonical = "\n".join([request.method, path, query, block, names, payload])

    scope = f"{stamp[:8]}/{region}/{service}/aws4_request"
    text = "\n".join([_ALGORITHM, stamp, scope, sha256(encode(canonical)).hexdigest()])
    digest = encode("AWS4" + credentials.secret)
    for part in [*scope.split("/"), text]:
        digest = hmac.digest(digest, encode(part), "sha256")
    proof = f"Credential={credentials.key_id}/{scope}, SignedHeaders={names}, Signature={digest.hex()}"
    return [*headers, ("Authorization", f"{_ALGORITHM} {proof}")]


def _canonical_headers(headers: list[tuple[str, str]]) -> dict[str, str]:
    values: dict[str, list[str]] = {}
    for name, value in without_headers(headers, *_UNSIGNED):
        values.setdefault(name.lower(), []).append(" ".join(value.split()))
    return {name: ",".join(values[name]) for name in sorted(values)}


def _canonical_path(path: str, service: str) -> str:
    """S3 wants the path encoded once; every other service encodes again what was sent."""
    return quote(unquote_to_bytes(path) if service == "s3" else encode(path))


def _canonical_query(query: str) -> str:
    fields = (field.replace("+", " ").partition("=")[::2] for field in query.split("&") if field)
    return "&".join(map("=".join, sorted([quote(unquote_to_bytes(part), "") for part in pair] for pair in fields)))
