"""Secrets stay on this side: placeholders are filled in on the way out, and values are masked on the way back."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote, quote_plus

from vcli.host.addresses import Server
from vcli.lib.http import MASK, Request, Url, find_header
from vcli.lib.text import decode, encode


@dataclass(frozen=True)
class Secret:
    """A value that scripts know only by its placeholder, and that only `server` receives."""

    name: str
    server: Server
    value: str = field(repr=False)

    @classmethod
    def parse(cls, text: str, environ: Mapping[str, str]) -> Secret:
        """From NAME@HOST[:PORT], where NAME is a variable of `environ`."""
        name, _, host = text.partition("@")
        if not (name.isidentifier() and name.isascii() and host):
            raise ValueError("a secret is given as NAME@HOST, such as GITHUB_TOKEN@api.github.com")
        if not environ.get(name):
            raise ValueError(f"the secret {name} is not set in the environment")
        return cls(name, Server.parse(host), environ[name])

    @property
    def placeholder(self) -> str:
        """Made of characters that quoting, globbing, JSON and URL encoding all leave alone."""
        return f"vcli-secret-{self.name}-placeholder"


def _for_url(value: str) -> str:
    return quote(encode(value), "")


def _for_json(value: str) -> str:
    return json.dumps(value)[1:-1]


def fill_in(request: Request, secrets: Sequence[Secret]) -> Request | None:
    """The request with values for its placeholders, each escaped for where it stands. None if it has none."""

    def fill(text: str, escape: Callable[[str], str] = str) -> str:
        for secret in secrets:
            text = text.replace(secret.placeholder, escape(secret.value))
        return text

    filled = request.copy()
    filled.url = Url(request.url.origin + fill(request.url.target, _for_url))
    filled.headers = [(name, fill(value)) for name, value in request.headers]
    filled.login = request.login and fill(request.login)
    if request.body:
        body, kind = decode(request.body), find_header(request.headers, "content-type") or ""
        is_json = "json" in kind or body.startswith(("{", "["))  # curl -d calls everything a form
        filled.body = encode(fill(body, _for_json if is_json else _for_url if "urlencoded" in kind else str))
    return None if vars(filled) == vars(request) else filled


def restore_placeholders(url: str, secrets: Iterable[Secret]) -> str:
    """For a redirect that repeats a secret: masking it would break the URL, and a placeholder does not."""
    for secret in secrets:
        url = url.replace(_for_url(secret.value), secret.placeholder)
    return url


class Masker:
    """Hides values, as they are and as URLs and JSON spell them."""

    def __init__(self, values: Iterable[str]) -> None:
        spellings = {encode(spelling) for value in values if value for spelling in self._spellings(value)}
        self._hidden = sorted(spellings, key=len, reverse=True)
        self._pattern = re.compile(b"|".join(map(re.escape, self._hidden)) or b"(?!)")

    @staticmethod
    def _spellings(value: str) -> list[str]:
        raw, in_json = encode(value), _for_json(value)
        for_json = [in_json, in_json.replace("/", "\\/"), json.dumps(value, ensure_ascii=False)[1:-1]]
        return [value, _for_url(value), quote(raw), quote_plus(raw), *for_json]

    def text(self, text: str) -> str:
        return decode(self._mask(encode(text)))

    def stream(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Holds back only what may be the start of a value, so a streamed reply is not delayed."""
        held = b""
        for chunk in chunks:
            data = held + chunk
            settled = self._settled(data)
            held = data[settled:]
            if settled:
                yield self._mask(data[:settled])
        if held:
            yield self._mask(held)

    def _mask(self, data: bytes) -> bytes:
        return self._pattern.sub(MASK.encode(), data) if any(value in data for value in self._hidden) else data

    def _settled(self, data: bytes) -> int:
        """How much of `data` is masked in the same way whatever comes next."""
        end = min((_unfinished_from(data, value) for value in self._hidden), default=len(data))
        if end < len(data):
            for match in self._pattern.finditer(data):
                if match.start() < end < match.end():
                    return match.start()
        return end


def _unfinished_from(data: bytes, value: bytes) -> int:
    """Where `data` ends in a beginning of `value`, or else its length."""
    start = max(0, len(data) - len(value) + 1)
    while (start := data.find(value[:1], start)) >= 0:
        if value.startswith(data[start:]):
            return start
        start += 1
    return len(data)
