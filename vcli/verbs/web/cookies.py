"""curl's cookie jar, kept in the Netscape file format."""

from __future__ import annotations

from contextlib import suppress
from time import time
from typing import NamedTuple

from vcli.lib.http import Response, Url

_HTTP_ONLY = "#HttpOnly_"


class Cookie(NamedTuple):
    domain: str
    subdomains: bool
    path: str
    secure: bool
    expires: int  # 0: at the end of the session
    name: str
    value: str
    http_only: bool

    @property
    def expired(self) -> bool:
        return 0 < self.expires <= time()

    def is_for(self, url: Url) -> bool:
        host_fits = url.host == self.domain or (self.subdomains and url.host.endswith("." + self.domain))
        path_fits = (url.path + "/").startswith(self.path.removesuffix("/") + "/")
        return host_fits and path_fits and (url.scheme == "https" or not self.secure) and not self.expired

    def line(self) -> str:
        domain = _HTTP_ONLY * self.http_only + "." * self.subdomains + self.domain
        subdomains, secure = str(self.subdomains).upper(), str(self.secure).upper()
        return "\t".join([domain, subdomains, self.path, secure, str(self.expires), self.name, self.value]) + "\n"


class CookieJar:
    def __init__(self) -> None:
        self._cookies: dict[tuple[str, str, str], Cookie] = {}

    def load(self, text: str) -> None:
        for line in text.splitlines():
            fields = line.removeprefix(_HTTP_ONLY).split("\t")
            if len(fields) == 7 and not fields[0].startswith("#") and fields[4].isdecimal():
                domain, subdomains, path, secure, expires, name, value = fields
                scope = (domain.lstrip("."), subdomains == "TRUE", path, secure == "TRUE")
                self._add(Cookie(*scope, int(expires), name, value, line.startswith(_HTTP_ONLY)))

    def dump(self) -> str:
        lines = [cookie.line() for cookie in reversed(self._cookies.values()) if not cookie.expired]
        return "# Netscape HTTP Cookie File\n\n" + "".join(lines)

    def header_for(self, url: Url) -> str:
        cookies = [cookie for cookie in reversed(self._cookies.values()) if cookie.is_for(url)]
        cookies.sort(key=lambda cookie: (len(cookie.path), len(cookie.domain), len(cookie.name)), reverse=True)
        return "; ".join(f"{cookie.name}={cookie.value}" for cookie in cookies)

    def receive(self, url: Url, response: Response) -> None:
        for name, text in response.headers:
            if name.lower() == "set-cookie" and (cookie := _parse(text, url)):
                self._add(cookie)

    def _add(self, cookie: Cookie) -> None:
        self._cookies[cookie.domain, cookie.path, cookie.name] = cookie


def _parse(text: str, url: Url) -> Cookie | None:
    (name, equals, value), *rest = (part.strip().partition("=") for part in text.split(";"))
    settings = {key.lower(): setting for key, _, setting in rest}
    domain = settings.get("domain", "").lstrip(".").lower()
    may_set = domain in ("", url.host) or ("." in domain and url.host.endswith("." + domain))
    if not (name and equals and may_set) or "\t" in text:
        return None
    path = settings["path"] if settings.get("path", "").startswith("/") else url.path[: url.path.rfind("/") + 1]
    scope = (domain or url.host, bool(domain), path, "secure" in settings)
    return Cookie(*scope, _expiry(settings), name, value, "httponly" in settings)


def _expiry(settings: dict[str, str]) -> int:
    from email.utils import mktime_tz, parsedate_tz

    with suppress(KeyError, ValueError):
        return max(1, int(time()) + int(settings["max-age"]))
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(settings.get("expires", "")):
            return max(1, mktime_tz((*date[:9], date[9] or 0)))
    return 0
