"""Runs wget's downloads."""

from __future__ import annotations

import posixpath
from itertools import count
from urllib.parse import unquote

from vcli.core.call import Call
from vcli.core.options import UsageError
from vcli.core.streams import Channel
from vcli.lib.http import Fault, NetworkError, Refused, Request, Response, Url, without_headers
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.limits import NEVER
from vcli.verbs.web.downloads import offered_name, resumes_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.web import Send

_GENERAL, _USAGE, _FILE, _NETWORK, _TLS, _LOGIN, _SERVER = 1, 2, 3, 4, 5, 6, 8  # wget's exit statuses
_STATUSES = {Fault.PROTOCOL: _GENERAL, Fault.URL: _GENERAL, Fault.BAD_REQUEST: _USAGE, Fault.CERTIFICATE: _TLS}
_RETRIED = (Fault.CUT, Fault.TIMEOUT, Fault.EMPTY_REPLY, Fault.RECEIVE)


def download_all(call: Call, send: Send) -> int:
    options = call.options
    if unknown := set("".join(options.no)) - set("vc"):
        raise UsageError(f"illegal option -- '-n{min(unknown)}'", _USAGE)
    options.no_clobber |= "c" in "".join(options.no)
    if not (call.args or options.input_file):
        raise UsageError("missing URL", _GENERAL)
    try:
        urls = call.args + (decode(call.input(options.input_file).read()).split() if options.input_file else [])
        body = call.open(options.post_file).read() if options.post_file else None
        document = _open_document(call)
    except OSError as error:
        raise Failure(f"{error.filename}: {error.strerror}", _FILE if options.post_file else _GENERAL) from None
    if options.post_data is not None:
        body = encode(options.post_data)
    statuses = [Download(call, send, document).run(url, body) for url in urls]
    return min(filter(None, statuses), key=lambda status: (status == _GENERAL, status), default=0)


def _open_document(call: Call) -> Channel | None:
    options, name = call.options, call.options.output_document
    if name is None or name == "-":
        return name and call.stdout
    if options.no_clobber and call.fs.exists(name):
        raise Failure(f"File ‘{name}’ already there; not retrieving.", _GENERAL)
    return call.open(name, "a" if options.resume else "w")


class Download:
    """One URL. `document` is where -O sends every download."""

    def __init__(self, call: Call, send: Send, document: Channel | None) -> None:
        self._call = call
        self._options = call.options
        self._send = send
        self._output = document
        self._path = ""
        self._saved = 0  # bytes that the output already has

    def run(self, text: str, body: bytes | None) -> int:
        self._call.tick()
        try:
            self._fetch(self._request(Url.guess(text), body))
        except Refused as error:
            self._call.warn(str(error))  # even with -q, or there is no way to learn what to ask for
            return _NETWORK
        except NetworkError as error:
            self._log(f"wget: {text}: {error}")
            return _STATUSES.get(error.fault, _NETWORK)
        except Failure as failure:
            self._log(f"{text}:\n{failure}")
            return failure.status
        except OSError as error:
            self._log(f"wget: cannot write to ‘{self._path}’: {error.strerror}")
            return _FILE
        return 0

    def _log(self, line: str) -> None:
        if not self._options.quiet:
            self._call.stderr.write(encode(line + "\n"))

    def _request(self, url: Url, body: bytes | None) -> Request:
        options = self._options
        usual = {
            "User-Agent": options.user_agent,
            "Accept": "*/*",
            "Accept-Encoding": "identity",
            "Referer": options.referer,
            "Content-Type": None if body is None else "application/x-www-form-urlencoded",
        }
        headers = [(name, value) for name, value in usual.items() if value]
        for line in options.header:
            name, colon, value = line.partition(":")
            if not colon:
                raise Failure(f"wget: --header: Invalid header ‘{line}’.", _USAGE)
            headers = [*without_headers(headers, name.lower()), (name, value.strip(" \t"))]
        return Request(
            (options.method or ("HEAD" if options.spider else "GET" if body is None else "POST")).upper(),
            url,
            headers,
            body,
            login=None if options.user is None else f"{options.user}:{options.password}",
            verify=not options.no_check_certificate,
            connect_seconds=options.timeout or NEVER,
            idle_seconds=options.timeout or NEVER,
        )

    def _fetch(self, request: Request) -> None:
        options = self._options
        self._path = options.output_document or posixpath.join(options.directory_prefix, _file_name(request.url))
        present = None if options.output_document == "-" else self._call.fs.lookup(self._path)
        if present and options.no_clobber and not self._output:
            self._log(f"File ‘{self._path}’ already there; not retrieving.")
            return
        if present and options.resume:
            self._saved = present.size
        for tries in count(1):
            try:
                with self._follow(request) as response:
                    self._receive(request, response)
                return
            except NetworkError as error:
                refused_connection = error.fault is Fault.CONNECT and error.transient and options.retry_connrefused
                if tries == options.tries or not (error.fault in _RETRIED or refused_connection):
                    raise
                self._log(f"wget: {error}. Retrying.")
                self._call.budget.sleep(min(tries, options.waitretry))

    def _follow(self, request: Request) -> Response:
        request = request.copy()
        if self._saved:
            request.headers.append(("Range", f"bytes={self._saved}-"))
        for _ in range(self._options.max_redirect + 1):
            response = self._send(self._call, request)
            if self._options.server_response:
                self._call.stderr.write(encode("".join(f"  {line}\n" for line in response.head)))
            if not response.location:
                return response
            response.close()
            request = request.following(response.status, response.location)
        raise Failure(f"{self._options.max_redirect} redirections exceeded.", _SERVER)

    def _receive(self, request: Request, response: Response) -> None:
        options, succeeded = self._options, response.status < 300
        if self._saved and response.status == 416:
            self._log("The file is already fully retrieved; nothing to do.")
            return
        if not options.spider and (succeeded or options.content_on_error):
            self._save(response)
        if not succeeded:
            raise Failure(f"ERROR {response.status}: {response.reason}.", _LOGIN if response.status == 401 else _SERVER)
        outcome = f"{response.status} {response.reason}" if options.spider else f'[{self._saved}] -> "{self._path}"'
        self._log(f"URL:{request.url} {outcome}")

    def _save(self, response: Response) -> None:
        output = self._output = self._output or self._open_file(response)
        repeated = 0 if resumes_at(response, self._saved) else self._saved  # a server may start again from the top
        for chunk in response.chunks:
            new, repeated = chunk[repeated:], max(0, repeated - len(chunk))
            output.write(new)
            self._saved += len(new)

    def _open_file(self, response: Response) -> Channel:
        options, fs = self._options, self._call.fs
        if options.content_disposition and not self._saved and (name := offered_name(response)):
            self._path = posixpath.join(options.directory_prefix, name)
        fs.makedirs(options.directory_prefix or ".")
        wanted, numbers = self._path, count(1)
        while not options.resume and fs.lookup(self._path, follow=False):
            self._call.tick()
            self._path = f"{wanted}.{next(numbers)}"
        return self._call.open(self._path, "a" if self._saved else "w")


def _file_name(url: Url) -> str:
    name = unquote(posixpath.basename(url.path), errors="surrogateescape")
    name = "index.html" if name in ("", ".", "..") else name
    if url.query:
        name += "?" + unquote(url.query, errors="surrogateescape")
    return "".join(f"%{ord(letter):02X}" if letter == "/" or letter < " " else letter for letter in name)
