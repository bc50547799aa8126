"""Runs curl's transfers: retries, redirects, and where the headers and the body go."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from time import monotonic

from vcli.core.call import Call
from vcli.core.options import UsageError
from vcli.core.streams import Channel
from vcli.lib.http import Fault, NetworkError, Refused, Request, Response, find_header, without_headers
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.limits import NEVER
from vcli.verbs.web.cookies import CookieJar
from vcli.verbs.web.curl_body import read_file
from vcli.verbs.web.curl_report import Report, write_out
from vcli.verbs.web.curl_request import RequestMaker
from vcli.verbs.web.curl_urls import expand, fill_name
from vcli.verbs.web.downloads import offered_name, resumes_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.web import Send

_HTTP_ERROR, _WRITE_ERROR, _RANGE_ERROR, _TOO_LARGE = 22, 23, 33, 63
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_LONGEST_WAIT = 600


def transfer_all(call: Call, send: Send) -> int:
    options = call.options
    if options.version:
        call.print("curl 8.0 (vcli)\nProtocols: http https")
        return 0
    if not (call.args or options.url):
        raise UsageError("no URL specified!", 2)
    if options.fail and options.fail_with_body:
        raise UsageError("You must select either --fail or --fail-with-body, not both.", 2)
    if options.continue_at not in (None, "-") and not options.continue_at.isdecimal():
        raise UsageError("option -C: expected a proper numerical parameter", 2)
    curl, status = Curl(call, send), 0
    try:
        for url, output, upload in _transfers(call):
            call.tick()
            status = curl.transfer(url, output, upload)
    except NetworkError as error:
        curl.complain(status := error.fault, str(error))
    curl.save_cookies()
    return int(status)


def _transfers(call: Call) -> Iterator[tuple[str, str | None, str | None]]:
    """Each URL with its -o (None for -O) and its -T. They pair up in the order given."""
    options = call.options
    urls = [*options.url, *call.args]
    outputs = [*options.output, *["-"] * len(urls)][: len(urls)]
    for pattern, output, upload in zip_longest(urls, outputs, options.upload_file[: len(urls)]):
        for url, chosen in [(pattern, ())] if options.globoff else expand(pattern, call.budget):
            yield url, output and fill_name(output, chosen), upload


class Output:
    """Where one attempt's body goes. A file is not touched until there is something to put in it."""

    def __init__(self, call: Call, name: str) -> None:
        self._call = call
        self._channel: Channel | None = None
        self.name = name
        self.offset = self._resume_offset()

    @property
    def path(self) -> str:
        folder = self._call.options.output_dir
        return "" if self.name == "-" else f"{folder}/{self.name}" if folder else self.name

    def write(self, data: bytes) -> None:
        call = self._call
        try:
            if self._channel is None:
                if call.options.create_dirs:
                    call.fs.makedirs(posixpath.dirname(self.path) or ".")
                self._channel = call.stdout if self.name == "-" else call.open(self.path, "a" if self.offset else "w")
            self._channel.write(data)
        except OSError as error:
            where = self.path or "stdout"
            raise Failure(f"Failure writing output to destination {where}: {error.strerror}", _WRITE_ERROR) from None

    def _resume_offset(self) -> int:
        if self._call.options.continue_at != "-":
            return int(self._call.options.continue_at or 0)
        return node.size if (node := self._call.fs.lookup(self.path)) else 0


class Curl:
    """One run of curl: what its transfers share."""

    def __init__(self, call: Call, send: Send) -> None:
        self._call = call
        options = self._options = call.options
        self._send = send
        self._requests = RequestMaker(call)
        self._template = options.write_out
        if self._template.startswith("@"):
            self._template = decode(read_file(call, self._template[1:]).translate(None, b"\r\n"))
        self._header_file = self._open(options.dump_header) if options.dump_header else None
        cookie_files = [text for text in options.cookie if "=" not in text]
        self._jar = CookieJar()
        self._keeps_cookies = bool(cookie_files or options.cookie_jar)
        for name in cookie_files:
            with suppress(OSError):  # the jar is often named before anything has been put in it
                self._jar.load(decode(call.input(name).read()))

    def transfer(self, url: str, output: str | None, upload: str | None) -> int:
        options, began = self._options, monotonic()
        request = self._request(url, upload)
        for retries in range(options.retry + 1):
            report = self._attempt(url, request, output)
            if report.exit_code:
                self.complain(report.exit_code, report.error)
            out_of_time = monotonic() - began >= (options.retry_max_time or NEVER)
            if retries == options.retry or out_of_time or not report.may_pass:
                break
            self._wait_to_retry(report, retries)
        if self._template:
            write_out(self._call, self._template, report)
        return report.exit_code

    def complain(self, exit_code: int, message: str) -> None:
        if self._options.show_error or not self._options.silent:
            self._call.warn(f"({exit_code:d}) {message}")

    def save_cookies(self) -> None:
        if self._options.cookie_jar:
            self._open(self._options.cookie_jar).write(encode(self._jar.dump()))

    def _open(self, name: str) -> Channel:
        try:
            return self._call.stdout if name == "-" else self._call.open(name, "w")
        except OSError as error:
            raise Failure(f"Failed to open {name}: {error.strerror}", _WRITE_ERROR) from None

    def _request(self, url: str, upload: str | None) -> Request | NetworkError:
        """A bad URL fails its own transfer, and not the whole command."""
        try:
            return self._requests.make(url, upload)
        except NetworkError as error:
            return error

    def _wait_to_retry(self, report: Report, retries: int) -> None:
        asked = report.response.header("retry-after") or ""
        wait = self._options.retry_delay or min(2 ** min(retries, 10), _LONGEST_WAIT)
        if asked.isdecimal() and len(asked) < 10:
            wait = int(asked) or wait
        if not self._options.silent:
            left = self._options.retry - retries
            self._call.stderr.write(encode(f"Warning: Problem. Will retry in {wait} seconds. {left} retries left.\n"))
        self._call.budget.sleep(wait)

    def _attempt(self, url: str, request: Request | NetworkError, name: str | None) -> Report:
        options, report = self._options, Report(url)
        try:
            if isinstance(request, NetworkError):
                raise request
            output = Output(self._call, _remote_name(request) if name is None else name)
            self._follow(request, output, report, named_by_server=name is None and options.remote_header_name)
        except Refused as error:
            report.exit_code, report.error = error.fault, str(error)
            if options.silent and not options.show_error:  # silence would leave no way to learn what to ask for
                self._call.warn(f"({error.fault:d}) {error}")
        except NetworkError as error:
            report.exit_code, report.error = error.fault, str(error)
            refused_connection = error.fault is Fault.CONNECT and options.retry_connrefused
            report.may_pass = error.fault in (Fault.TIMEOUT, Fault.RESOLVE) or refused_connection
            report.may_pass |= options.retry_all_errors
        except Failure as failure:
            report.exit_code, report.error, report.may_pass = failure.status, str(failure), options.retry_all_errors
        report.may_pass |= report.response.status in _PASSING_STATUSES
        return report

    def _follow(self, request: Request, output: Output, report: Report, named_by_server: bool) -> None:
        options = self._options
        while True:
            with self._exchange(request, output, report) as response:
                if named_by_server:
                    self._rename(output, response)
                report.filename = output.path
                self._write_head(response, output, report)
                if not (options.location and response.location):
                    self._write_body(response, output, report)
                    return
            if report.redirects == options.max_redirs:
                raise NetworkError(Fault.REDIRECTS, f"Maximum ({options.max_redirs}) redirects followed")
            report.redirects += 1
            referer, request = request.url, request.following(response.status, response.location)
            if options.referer.endswith(";auto"):
                request.headers = [*without_headers(request.headers, "referer"), ("Referer", str(referer))]

    def _exchange(self, request: Request, output: Output, report: Report) -> Response:
        options = self._options
        request = report.request = request.copy()
        request.method = options.request or request.method
        request.seconds = (options.max_time or NEVER) - report.seconds
        if output.offset:
            request.headers.append(("Range", f"bytes={output.offset}-"))
        if cookies := self._jar.header_for(request.url):
            cookies = "; ".join(filter(None, [cookies, find_header(request.headers, "cookie")]))
            request.headers = [*without_headers(request.headers, "cookie"), ("Cookie", cookies)]
        headers = [("Host", request.url.authority), *request.headers]
        self._trace(">", [f"{request.method} {request.url.target} HTTP/1.1", *map(": ".join, headers)])
        response = report.response = self._send(self._call, request)
        report.seconds_to_head = report.seconds
        if self._keeps_cookies:
            self._jar.receive(request.url, response)
        return response

    def _trace(self, mark: str, lines: list[str]) -> None:
        if self._options.verbose:
            self._call.stderr.write(encode("".join(f"{mark} {line}\r\n" for line in [*lines, ""])))

    def _rename(self, output: Output, response: Response) -> None:
        if name := offered_name(response):
            output.name = f"./{name}" if name == "-" else name
            if self._call.fs.lookup(output.path, follow=False):
                raise Failure(f"Failed to open the file {output.path}: File exists", _WRITE_ERROR)

    def _write_head(self, response: Response, output: Output, report: Report) -> None:
        self._trace("<", response.head)
        head = encode("\r\n".join([*response.head, "", ""]))
        report.header_bytes += len(head)
        if self._header_file:
            self._header_file.write(head)
        if self._options.include or self._options.head:
            output.write(head)

    def _write_body(self, response: Response, output: Output, report: Report) -> None:
        options = self._options
        if output.offset and response.status == 416:
            return  # the file is already whole
        http_error = Failure(f"The requested URL returned error: {response.status}", _HTTP_ERROR)
        if response.status >= 400 and options.fail:
            raise http_error
        if output.offset and not resumes_at(response, output.offset):
            raise Failure("HTTP server doesn't seem to support byte ranges. Cannot resume.", _RANGE_ERROR)
        self._check_size(response.length or 0)
        for chunk in () if options.head else response.chunks:
            report.body_bytes += len(chunk)
            self._check_size(report.body_bytes)
            output.write(chunk)
        output.write(b"")  # an empty body makes an empty file
        if response.status >= 400 and options.fail_with_body:
            raise http_error

    def _check_size(self, size: int) -> None:
        if size > (self._options.max_filesize or NEVER):
            raise Failure("Maximum file size exceeded", _TOO_LARGE)


def _remote_name(request: Request) -> str:
    name = posixpath.basename(request.url.path)
    if not name:
        raise Failure("Remote file name has no length", _WRITE_ERROR)
    return f"./{name}" if name == "-" else name
