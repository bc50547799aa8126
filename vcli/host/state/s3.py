"""Saved state on S3. Each frame is an object, and one conditional write of the object `head` makes it count."""

from __future__ import annotations

import os
import re
import secrets
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from vcli.host.s3 import Answer, Prefix, explain
from vcli.host.state.format import HEADER_SIZE, Header, StateError, read_header, unseal

OTHER_WRITER = "another writer has saved to it since it was opened"
NO_LISTING = "S3 also says so of a state that does not exist yet, unless the keys have s3:ListBucket on the bucket"


class S3Store:
    """S3 has no locks. Of two writers that start from one state, the second to save is refused."""

    def __init__(self, place: str, environ: Mapping[str, str] = os.environ) -> None:
        try:
            self._objects = Prefix(place, environ)
        except ValueError as error:
            raise StateError(str(error)) from error
        self._header = Header()
        self._parts: list[str] = []
        self._etag: str | None = None

    def read(self) -> bytes | None:
        head = self._ask("GET", "head", tolerated=(403, 404))
        if head.status == 403:
            hint = f". {NO_LISTING}" if b"AccessDenied" in head.body else ""
            raise StateError(f"S3 failed to GET head: {explain(head)}{hint}")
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
        try:
            return self._objects.ask(method, name, body, *headers, tolerated=tolerated)
        except OSError as error:
            raise StateError(f"S3 failed to {method} {name}: {error.strerror}") from error
