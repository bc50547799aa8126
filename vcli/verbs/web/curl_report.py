"""What one attempt at a transfer came to, and how curl's -w prints it."""

from __future__ import annotations

import json
import re
from contextlib import suppress
from time import monotonic

from vcli.core.call import Call
from vcli.lib.http import NetworkError, Request, Response
from vcli.lib.text import encode

_DIRECTIVE = re.compile(r"%%|\\[nrt]|%(header)?\{([^{}]*)\}")
_ESCAPES = {"%%": "%", "\\n": "\n", "\\r": "\r", "\\t": "\t"}


class Report:
    def __init__(self, url: str) -> None:
        self.url = url
        self.request: Request | None = None
        self.response = Response(0, version="0")
        self.redirects = self.header_bytes = self.body_bytes = self.exit_code = 0
        self.filename = self.error = ""
        self.may_pass = False  # whether the error is of a kind that need not happen again
        self.seconds_to_head = 0.0
        self._began = monotonic()

    @property
    def seconds(self) -> float:
        return monotonic() - self._began

    def variables(self) -> dict[str, str | int | float | None]:
        request, response, seconds = self.request, self.response, self.seconds
        uploaded = len(request.body or b"") if request and response.status else 0
        return {
            "content_type": response.header("content-type"),
            "errormsg": self.error or None,
            "exitcode": self.exit_code,
            "filename_effective": self.filename or None,
            "http_code": response.status,
            "http_version": response.version.removesuffix(".0"),
            "method": request.method if request else None,
            "num_headers": len(response.headers),
            "num_redirects": self.redirects,
            "redirect_url": self._redirect_url(),
            "remote_ip": response.address,
            "remote_port": request.url.port if request and response.status else 0,
            "response_code": response.status,
            "scheme": request.url.scheme.upper() if request else None,
            "size_download": self.body_bytes,
            "size_header": self.header_bytes,
            "size_upload": uploaded,
            "speed_download": int(self.body_bytes / seconds) if seconds else 0,
            "speed_upload": int(uploaded / seconds) if seconds else 0,
            "time_connect": response.seconds_to_connect,
            "time_starttransfer": self.seconds_to_head,
            "time_total": seconds,
            "url": self.url,
            "url_effective": str(request.url) if request else self.url,
        }

    def _redirect_url(self) -> str | None:
        with suppress(NetworkError):
            if self.request and self.response.location:
                return str(self.request.url.join(self.response.location))
        return self.response.location


def write_out(call: Call, template: str, report: Report) -> None:
    variables, output, end = report.variables(), call.stdout, 0
    for directive in _DIRECTIVE.finditer(template):
        output.write(encode(template[end : directive.start()]))
        end = directive.end()
        if directive[2] in ("stdout", "stderr") and not directive[1]:
            output = getattr(call, directive[2])
        elif (text := _value(directive, variables, report.response)) is None:
            call.warn(f"unknown --write-out variable: '{directive[2]}'")
        else:
            output.write(encode(text))
    output.write(encode(template[end:]))


def _value(directive: re.Match[str], variables: dict[str, str | int | float | None], response: Response) -> str | None:
    is_header, name = directive.groups()
    if name is None:
        return _ESCAPES[directive[0]]
    if is_header:
        return response.header(name) or ""
    if name == "json":
        return json.dumps(variables, separators=(",", ":"))
    if name == "header_json":
        headers: dict[str, list[str]] = {}
        for key, text in response.headers:
            headers.setdefault(key.lower(), []).append(text)
        return json.dumps(headers, separators=(",", ":"))
    if name not in variables:
        return None
    value = variables[name]
    if name in ("http_code", "response_code"):
        return f"{value:03}"
    return "" if value is None else f"{value:.6f}" if isinstance(value, float) else str(value)
