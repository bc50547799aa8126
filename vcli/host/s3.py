"""The objects under one prefix of an S3 bucket: signed requests with their retries, and a Source to mount."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import NamedTuple
from urllib.parse import quote, unquote_plus, urlencode
from xml.etree import ElementTree

from vcli.host import aws
from vcli.host.network import Network
from vcli.host.sigv4 import sign
from vcli.lib.http import NetworkError, Request, Url
from vcli.limits import NEVER, Budget, Limits, running_budget

WAITS = (0.2, 0.5, 1, 2, 4)  # seconds before each retry
PASSING = (408, 409, 429, 500, 502, 503, 504)
_REGION = re.compile(r"[a-z0-9-]{1,40}")
_ERRNOS = {403: errno.EACCES, 404: errno.ENOENT}


class Answer(NamedTuple):
    status: int
    etag: str
    body: bytes
    region: str  # the bucket's, if the server says


class Prefix:
    """`place` is s3://BUCKET/PREFIX. A wrong setting raises ValueError, and a request that fails OSError."""

    def __init__(self, place: str, environ: Mapping[str, str] = os.environ) -> None:
        self._bucket, _, prefix = place.removeprefix("s3://").partition("/")
        if not re.fullmatch(r"[A-Za-z0-9._-]+", self._bucket):
            raise ValueError("it names no bucket: write s3://BUCKET/PREFIX")
        self._prefix = "".join(f"{name}/" for name in prefix.split("/") if name)
        self._credentials = aws.credentials(environ)
        self._endpoint = aws.setting(environ, "endpoint_url", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")
        bundle = aws.setting(environ, "ca_bundle", "AWS_CA_BUNDLE")
        self._environ = {**environ, "SSL_CERT_FILE": bundle} if bundle else environ
        try:
            self._move_to(aws.setting(environ, "region", "AWS_REGION", "AWS_DEFAULT_REGION") or "us-east-1")
        except NetworkError as error:
            raise ValueError(f"the endpoint of S3: {error}") from None

    def list(self, folder: str) -> dict[str, tuple[int, float] | None]:
        """Of a file and a folder of one name, which S3 allows, the folder is shown."""
        start = self._prefix + (folder and f"{folder}/")
        files: dict[str, tuple[int, float] | None] = {}
        folders = []
        for page in self._pages(start):
            decoded = unquote_plus if page.findtext("{*}EncodingType") == "url" else str
            for item in page.iterfind("{*}Contents"):
                key, size, time = (item.findtext(f"{{*}}{name}", "") for name in ("Key", "Size", "LastModified"))
                files[decoded(key).removeprefix(start)] = int(size), datetime.fromisoformat(time).timestamp()
            folders += [decoded(item.text or "") for item in page.iterfind("{*}CommonPrefixes/{*}Prefix")]
        return files | dict.fromkeys(name.removeprefix(start).removesuffix("/") for name in folders)

    def read(self, path: str) -> bytes:
        return self.ask("GET", path).body

    def ask(
        self,
        method: str,
        name: str,
        body: bytes | None = None,
        *headers: tuple[str, str],
        tolerated: tuple[int, ...] = (),
    ) -> Answer:
        return self._send(method, f"/{quote(self._prefix + name)}", body, headers, tolerated)

    def _pages(self, start: str) -> Iterator[ElementTree.Element]:
        query = {"list-type": "2", "prefix": start, "delimiter": "/", "encoding-type": "url"}
        while True:
            yield (page := ElementTree.fromstring(self._send("GET", f"/?{urlencode(query, quote_via=quote)}").body))
            token = page.findtext("{*}NextContinuationToken")
            if page.findtext("{*}IsTruncated") != "true":
                return
            if not token or token == query.get("continuation-token"):
                raise OSError(errno.EIO, "S3 gave a part of the listing, and no way to the rest")
            query["continuation-token"] = token

    def _send(
        self,
        method: str,
        target: str,
        body: bytes | None = None,
        headers: tuple[tuple[str, str], ...] = (),
        tolerated: tuple[int, ...] = (),
    ) -> Answer:
        """A redirect is not followed to where it says: only its region is taken, so the keys sign for no other host."""
        budget = running_budget() or Budget(Limits(seconds=NEVER))
        status, problem = 0, ""
        for wait in (*WAITS, None):
            region = self._region
            try:
                answer = self._once(method, target, body, headers, budget)
            except NetworkError as error:
                status, problem, passing = 0, str(error), error.transient
            else:
                if answer.status < 300 or (answer.status in tolerated and b"NoSuchBucket" not in answer.body):
                    return answer
                status, problem, passing = answer.status, explain(answer), answer.status in PASSING
                if status in (301, 307, 400) and _REGION.fullmatch(answer.region) and answer.region != region:
                    self._move_to(answer.region)
                    continue
            if wait is None or not passing:
                break
            budget.sleep(wait)
        raise OSError(_ERRNOS.get(status, errno.EIO) if "NoSuchBucket" not in problem else errno.EIO, problem)

    def _once(
        self, method: str, target: str, body: bytes | None, headers: tuple[tuple[str, str], ...], budget: Budget
    ) -> Answer:
        request = Request(method, self._base + target, headers, body, connect_seconds=10, idle_seconds=60)
        request.headers.append(("Content-Type", "application/octet-stream"))
        request.headers = sign(request, self._credentials, self._region, "s3")
        with self._network.open(request, budget) as response:
            data = b"".join(response.chunks)
            told = re.search(rb"<Region>([\w-]+)<", data) if response.status >= 300 else None
            region = response.header("x-amz-bucket-region") or (told[1].decode() if told else "")
            return Answer(response.status, response.header("etag") or "", data, region)

    def _move_to(self, region: str) -> None:
        base = bucket_url(self._bucket, region, self._endpoint)
        self._network = Network(allow=[Url(base).host_and_port], environ=self._environ)
        self._base, self._region = base, region


def bucket_url(bucket: str, region: str, endpoint: str = "") -> str:
    if endpoint:
        return f"{endpoint.rstrip('/')}/{bucket}"
    service = f"s3.{region}.{aws.domain(region)}"
    return f"https://{service}/{bucket}" if "." in bucket else f"https://{bucket}.{service}"  # dots would break TLS


def explain(answer: Answer) -> str:
    said = re.findall(r"<(?:Code|Message)>([ -;=-~]*)<", answer.body.decode(errors="replace"))
    return ": ".join([f"HTTP {answer.status}", *said])
