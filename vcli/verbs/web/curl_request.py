"""From curl's flags to a Request."""

from __future__ import annotations

import posixpath
from urllib.parse import quote

from vcli.core.call import Call
from vcli.core.options import UsageError
from vcli.lib.http import Fault, NetworkError, Request, Url, without_headers
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.limits import NEVER
from vcli.verbs.web.curl_body import data_body, form_body, read_file, url_encoded


class RequestMaker:
    """Reads the body and the headers once, for all the URLs of a command."""

    def __init__(self, call: Call) -> None:
        self._call = call
        options = self._options = call.options
        self._query = [text[1:] if text[:1] == "+" else url_encoded(call, text) for text in options.url_query]
        self._body = data_body(call)
        media_type = "application/json" if options.json is not None else "application/x-www-form-urlencoded"
        if options.get and self._body is not None:
            self._query, self._body = [decode(self._body), *self._query], None
        form = form_body(call)
        if sum(map(bool, [self._body is not None, form, options.upload_file, options.head])) > 1:
            raise Failure("You can only select one HTTP request method: -d, -F, -T or -I", 2)
        if form:
            self._body, media_type = form
        self._headers = self._all_headers(media_type if self._body is not None or options.json is not None else None)

    def make(self, text: str, upload: str | None) -> Request:
        """The method is the one that the flags imply. -X only renames it, which matters at a redirect."""
        options, url = self._options, self._url(text)
        method, body = "HEAD" if options.head else "GET" if self._body is None else "POST", self._body
        if upload is not None:
            method, body = "PUT", read_file(self._call, upload)
            if url.path.endswith("/") and upload != "-":
                url.path += quote(encode(posixpath.basename(upload)))
        return Request(
            method,
            url,
            self._headers,
            body,
            login=options.user if options.user is None or ":" in options.user else options.user + ":",
            sigv4=None if options.aws_sigv4 is None else _signing_scope(options.aws_sigv4, url),
            decompress=options.compressed,
            verify=not options.insecure,
            connect_seconds=options.connect_timeout or NEVER,
        )

    def _url(self, text: str) -> Url:
        url = Url.guess(text)
        if self._query:
            url = Url(f"{url.origin}{url.path}?{'&'.join(filter(None, [url.query, *self._query]))}")
            url.login = Url.guess(text).login
        if not self._options.path_as_is:
            url.path = _without_dots(url.path)
        return url

    def _all_headers(self, media_type: str | None) -> list[tuple[str, str]]:
        options = self._options
        usual = {
            "Authorization": options.oauth2_bearer and f"Bearer {options.oauth2_bearer}",
            "Range": options.range and f"bytes={options.range}{'' if '-' in options.range else '-'}",
            "User-Agent": options.user_agent,
            "Accept": "*/*" if options.json is None else "application/json",
            "Accept-Encoding": "deflate, gzip" if options.compressed else None,
            "Referer": options.referer.removesuffix(";auto"),
            "Cookie": ";".join(text for text in options.cookie if "=" in text),
            "Content-Type": media_type,
        }
        headers = [(name, value) for name, value in usual.items() if value]
        given, named = [], set()
        for line in self._header_lines():
            name, colon, value = line.partition(":")
            if colon or line.endswith(";"):
                name, value = name.removesuffix(";"), value.strip(" \t")
                named.add(name.lower())
                if name.lower() == "content-type" and value and options.form:
                    value += "; " + (media_type or "").partition("; ")[2]  # the form's boundary
                if value or not colon:  # "Name:" removes a header, and "Name;" sends an empty one
                    given.append((name, value))
        return without_headers(headers, *named) + given

    def _header_lines(self) -> list[str]:
        lines: list[str] = []
        for text in self._options.header:
            lines += map(decode, read_file(self._call, text[1:]).splitlines()) if text.startswith("@") else [text]
        return lines


def _without_dots(path: str) -> str:
    kept: list[str] = []
    names = path.split("/")[1:]
    for name in names:
        if name == "..":
            del kept[-1:]
        elif name != ".":
            kept.append(name)
    return "/" + "/".join([*kept, ""] if names[-1] in (".", "..") else kept)


def _signing_scope(text: str, url: Url) -> tuple[str, str]:
    """The region and service. Those not given are read from a host such as SERVICE.REGION.amazonaws.com."""
    provider, prefix, region, service, *_ = [*text.split(":"), "", "", ""]
    if (provider.lower(), prefix.lower()) != ("aws", "amz"):
        raise UsageError("option --aws-sigv4: only aws:amz[:REGION[:SERVICE]] is supported", 2)
    labels = url.host.split(".")
    if not (region and service) and len(labels) < 3:
        raise NetworkError(Fault.URL, "aws-sigv4: service missing in parameters and hostname")
    return region or labels[1], service or labels[0]
