"""A provider's errors, sorted by what to do about each: retry, shrink the history, change the request, or stop."""

from __future__ import annotations

import json
import re
import time
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal

from vcli.lib.http import Response

_SPENT = re.compile(
    r"insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_error|PerDay"
)
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|(prompt|input) (is )?too long|request[ _]too[ _]large"
    r"|maximum context length|exceed\w* (the )?(max(imum)? |available |model's )*context"
    r"|input token count.{0,40} exceeds|maximum (prompt|model) length|reduce the length of the messages",
    re.IGNORECASE,
)
_WINDOW = re.compile(r'(?:"n_ctx": ?|context length is |context size \(|tokens > |tokens allowed \()(\d{3,9})')
# For an error under HTTP 200, which has a name in place of a status. Any other is taken to be the server's own.
_STATUS_BY_NAME = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "invalid_api_key": 401,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
}


@dataclass
class ProviderError(Exception):
    remedy: Literal["retry", "shrink", "adapt", "stop"]
    message: str
    detail: str = ""  # the provider's own words, with the name of the field at fault if it gave one
    wait: float | None = None  # seconds, if it asked for a wait
    window: int | None = None  # tokens, if it told the size of the context

    def __str__(self) -> str:
        return self.message


def from_response(response: Response, text: str) -> ProviderError:
    try:
        body = json.loads(text)
    except ValueError:
        body = text
    error = _sort(response.status, body, f"HTTP {response.status}")
    error.wait = _wait_asked(response)
    advice = response.header("x-should-retry")
    if advice == "true" and error.remedy == "adapt":
        error.remedy = "retry"
    elif advice == "false" and error.remedy == "retry":
        error.remedy = "stop"
    return error


def from_body(body: Any) -> ProviderError:
    """For an error that came under HTTP 200."""
    fields = _fields(body)
    code, kind = str(fields.get("code")), str(fields.get("type"))
    status = int(code) if re.fullmatch(r"[45]\d\d", code) else _STATUS_BY_NAME.get(code, _STATUS_BY_NAME.get(kind, 500))
    return _sort(status, body, "an error in its reply")


def _sort(status: int, body: Any, label: str) -> ProviderError:
    fields, whole = _fields(body), json.dumps(body)
    words = " ".join(str(fields.get("message") or body).split())[:400]
    said = f"{label}: {words}" if words else label
    if status == 402 or _SPENT.search(whole):
        return ProviderError("stop", f"the account's quota is spent ({said})")
    if status == 401:
        return ProviderError("stop", f"the API key is wrong or missing: check VCLI_API_KEY or the provider's ({said})")
    if status == 413 or _OVERFLOW.search(whole):
        window = _WINDOW.search(whole)
        return ProviderError("shrink", f"the context is full ({said})", window=int(window[1]) if window else None)
    if status in (408, 409, 429) or status >= 500:
        return ProviderError("retry", f"the endpoint failed ({said})")
    if status < 400:
        return ProviderError(
            "stop", f"the endpoint redirects (HTTP {status}), and a key never follows: set its real URL"
        )
    detail = f"{fields.get('param') or ''} {words}"
    return ProviderError("adapt" if status in (400, 422) else "stop", f"the endpoint refused ({said})", detail)


def _fields(body: Any) -> dict[str, Any]:
    """The error object, however it is wrapped."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    return body if isinstance(body, dict) else {"message": body}


def _wait_asked(response: Response) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = (response.header(header) or "").strip()
        if re.fullmatch(r"\d+(\.\d+)?", value):
            return float(value) * unit
    date = parsedate_tz(value)
    return max(0, mktime_tz(date) - time.time()) if date else None
