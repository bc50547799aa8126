"""Saved state on S3. Each frame is an object, and one conditional write of the object `head` makes it count."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

from vcli.host.network import Network
from vcli.host.sigv4 import Credentials, sign
from vcli.host.state.format import HEADER_SIZE, Header, StateError, read_header, unseal
from vcli.lib.http import NetworkError, Request, Url
from vcli.limits import NEVER, Budget, Limits

WAITS = (0.2, 0.5, 1, 2, 4)  # seconds before each retry
PASSING = (408, 409, 429, 500, 502, 503, 504)
OTHER_WRITER = "another writer has saved to it since it was opened"


class Answer(NamedTuple):
    status: int
    etag: str
    body: bytes


class S3Store:
    """S3 has no locks. Of two writers that start from one state, the second to save is refused."""

    def __init__(self, place: str, environ: Mapping[str, str] = os.environ) -> None:
        bucket, _, prefix = place.removeprefix("s3://").partition("/")
        if not re.fullmatch(r"[A-Za-z0-9._-]+", bucket):
            raise StateError("it names no bucket: write s3://BUCKET/PREFIX")
        self._region = environ.get("AWS_REGION") or environ.get("AWS_DEFAULT_REGION") or "us-east-1"
        folder = "".join(f"{quote(name)}/" for name in prefix.split("/") if name)
        self._base = f"{bucket_url(bucket, self._region, environ)}/{folder}"
        if bundle := environ.get("AWS_CA_BUNDLE"):
            environ = {**environ, "SSL_CERT_FILE": bundle}
        try:
            self._credentials = Credentials.from_environment(environ)
            self._network = Network(allow=[Url(self._base).host_and_port], environ=environ)
        except (ValueError, NetworkError) as error:
            raise StateError(str(error)) from error
        self._header = Header()
        self._parts: list[str] = []
        self._etag: str | None = None

    def read(self) -> bytes | None:
        head = self._ask("GET", "head", tolerated=(404,))
        if head.status == 404:
            return None
        self._header, self._etag = read_header(head.body), head.etag
        self._parts = [name.decode() for name in re.findall(rb"part-[0-9a-f]+", head.body)]
        with ThreadPoolExecutor(8) as pool:
            frames = [part.body for part in pool.map(lambda name: self._ask("GET", name), self._parts)]
        return unseal(b"".join([head.body[:HEADER_SIZE], *frames]))

    def append(self, frame: bytes) -> None:
        self._commit(frame, self._header, self._parts)

    def replace(self, frame: bytes) -> None:
        outdated = self._parts
        self._commit(frame, Header(), [])
        self._delete(outdated)

    def close(self) -> None:
        """There is nothing to let go of."""

    def _commit(self, frame: bytes, header: Header, parts: list[str]) -> None:
        part = f"part-{secrets.token_hex(12)}"
        header, parts = header.after(frame), [*parts, part]
        head = header.encode() + "".join(f"{name}\n" for name in parts).encode()
        self._ask("PUT", part, frame)
        condition = ("If-Match", self._etag) if self._etag else ("If-None-Match", "*")
        answer = self._ask("PUT", "head", head, condition, tolerated=(404, 412))
        if answer.status != 200:
            answer = self._ask("GET", "head", tolerated=(404,))  # a retry can lose to its own first try
            if answer.body != head:
                if part.encode() not in answer.body:
                    self._delete([part])
                raise StateError(OTHER_WRITER)
        self._header, self._parts, self._etag = header, parts, answer.etag

    def _delete(self, parts: list[str]) -> None:
        with suppress(StateError):  # a part that nothing names only takes up room
            for name in parts:
                self._ask("DELETE", name)

    def _ask(
        self,
        method: str,
        name: str,
        body: bytes | None = None,
        *headers: tuple[str, str],
        tolerated: tuple[int, ...] = (),
    ) -> Answer:
        budget = Budget(Limits(seconds=NEVER))
        for wait in (*WAITS, None):
            request = Request(method, self._base + name, headers, body, connect_seconds=10, idle_seconds=60)
            request.headers.append(("Content-Type", "application/octet-stream"))
            request.headers = sign(request, self._credentials, self._region, "s3")
            try:
                with self._network.open(request, budget) as response:
                    answer = Answer(response.status, response.header("etag") or "", b"".join(response.chunks))
            except NetworkError as error:
                problem, passing = str(error), error.transient
            else:
                if answer.status < 300 or (answer.status in tolerated and b"NoSuchBucket" not in answer.body):
                    return answer
                problem, passing = _explain(answer), answer.status in PASSING
            if wait is None or not passing:
                break
            budget.sleep(wait)
        raise StateError(f"S3 failed to {method} {name}: {problem}")


def bucket_url(bucket: str, region: str, environ: Mapping[str, str]) -> str:
    if endpoint := environ.get("AWS_ENDPOINT_URL_S3") or environ.get("AWS_ENDPOINT_URL"):
        return f"{endpoint.rstrip('/')}/{bucket}"
    service = f"s3.{region}.amazonaws.com"
    return f"https://{service}/{bucket}" if "." in bucket else f"https://{bucket}.{service}"  # dots would break TLS


def _explain(answer: Answer) -> str:
    said = re.findall(r"<(?:Code|Message)>([ -;=-~]*)<", answer.body.decode(errors="replace"))
    return ": ".join([f"HTTP {answer.status}", *said])
