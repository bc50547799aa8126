"""A provider's errors, sorted by what to do about each."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from typing import Any, Literal

from vcli.lib.http import Response


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


_SPENT = _pattern(
    r"insufficient.(quota|balance|credits)|credit.balance|(spend|usage)_limit_(exceeded|reached)|billing_error|PerDay"
)
_POLICY = _pattern(
    r"_policy|(usage|content|management).polic|content.?filter|moderation|flagged|guardrail|safety"
    r"|(inappropriate|prohibited|sensitive).content|data.?inspection"
)
_PASSING = _pattern(r"rate.?limit|per.min|throttl|quota|deadline|timed?.?out|unavailable|overloaded")
# Servers word an overflow in countless ways, but each names what was measured, and says that it was too much.
_MEASURED = (
    r"(context|prompt|input|conversation|history|sequence.length|(total|number.of|model|message)s?.(token|length))"
)
_TOO_MUCH = (
    r"(too.(long|large|big|many)|exceed|overflow|(longer|greater|larger|more).than|must.(be|have).(<|less|at most))"
)
_OVERFLOW = _pattern(
    rf"{_MEASURED}[^\n]{{0,80}}?{_TOO_MUCH}|{_TOO_MUCH}[^\n]{{0,60}}?({_MEASURED}|token.limit)|too.many.tokens"
    r"|maximum.(context|prompt|model|input).(length|size|window)|range.of.input.length|token.limit.exceeded"
    r"|reduce.the.length|(message|content|payload|request)s?.(is.|are.)?too.(long|large)|上下文|超长"
)
_WINDOW = _pattern(
    r"(?:n_ctx\W+|(?:context|prompt|model) (?:length|window|size)(?: is| of)?(?: only)? \(?|tokens > |allowed \("
    r"|\[1, ?|limit(?: of|:) |must be <= )(\d[\d,]{2,10})"
)
_BAD_CALL = _pattern(
    r"tool_use_failed|output_parse_failed|malformed.(function|tool).?(call|use)|model (called a tool|produced invalid)"
    r"|(error parsing|(failed|unable) to parse) (the )?(tool|function).?call|tool call validation failed"
)
NO_SYSTEM_ROLE = _pattern(
    r"\b(system|developer)\W{1,3}(role|message|prompt|instruction)[^.]{0,40}?(not |un|n't )(support|enabled|allowed)"
    r"|(n[o']t (support|allow|accept)|unsupported|invalid|unknown|unexpected)[^.]{0,40}?\bsystem\b"
    r"|role\W{1,3}system|roles must alternate|only user and assistant|role[^.]{0,40}?be\W+user\W+or\W+assistant"
)
_WAIT = _pattern(r"(?:(?:try again|retry) (?:in|after)|retry.?(?:delay|after)\w*)\W*((?:\d[\d.]* ?[a-z]* ?){1,3})")
_UNITS = {"ms": 0.001, "mil": 0.001, "m": 60, "min": 60, "h": 3600, "hou": 3600}
# For an error under HTTP 200, which has a name in place of a status. Any other is taken to be the server's own.
_STATUS_BY_NAME = {
    401: _pattern(r"invalid_api_key|authentication|unauthenticated"),
    403: _pattern(r"permission|_mismatch"),
    404: _pattern(r"not_?found"),
    400: _pattern(r"invalid|bad_?request|unsupported|validation"),
}
_ECHOES = ("input", "failed_generation", "flagged_input")  # our words or the model's, and not the server's


@dataclass
class ProviderError(Exception):
    """The remedy is to retry, shrink the history, adapt the request, correct the model's call, or stop."""

    remedy: Literal["retry", "shrink", "adapt", "correct", "stop"]
    message: str
    detail: str = ""  # all of the provider's own words
    status: int = 0
    param: str = ""  # the field at fault, if it named one
    wait: float | None = None  # seconds, if it asked for a wait
    window: int | None = None  # tokens, if it told the size of the context

    def __str__(self) -> str:
        return self.message


def from_response(response: Response, text: str) -> ProviderError:
    try:
        body = json.loads(text)
    except (ValueError, RecursionError):
        body = text
    error = _sort(response.status, body, f"HTTP {response.status}")
    if (wait := _wait_in_headers(response)) is not None:
        error.wait = wait
    advice = response.header("x-should-retry")
    if advice == "true" and error.remedy == "adapt":
        error.remedy = "retry"
    elif advice == "false" and error.remedy == "retry":
        error.remedy = "stop"
    return error


def from_body(body: Any) -> ProviderError:
    """For an error that came under HTTP 200."""
    fields = _fields(body)
    names = " ".join(str(fields.get(key)) for key in ("code", "status", "status_code", "type"))
    named = (status for status, pattern in _STATUS_BY_NAME.items() if pattern.search(names))
    given = re.search(r"\b[45]\d\d\b", names)
    return _sort(int(given[0]) if given else next(named, 500), body, "an error in its reply")


def _sort(status: int, body: Any, label: str) -> ProviderError:
    fields, detail = _fields(body), "\n".join(_words(body))[:4000]
    metadata = fields.get("metadata")
    upstream = metadata.get("raw") if isinstance(metadata, dict) else None  # OpenRouter's own message says little
    words = " ".join(f"{fields.get('message') or body} {upstream or ''}".split())[:400]
    said, is_passing = f"{label}: {words}" if words else label, status == 429 or _PASSING.search(detail)
    if status == 402 or _SPENT.search(detail):
        return ProviderError("stop", f"the account's quota is spent ({said})")
    if status == 401:
        return ProviderError("stop", f"the API key is wrong or missing: check VCLI_API_KEY or the provider's ({said})")
    if _BAD_CALL.search(detail):
        return ProviderError("correct", f"the model's call was malformed ({said})")
    if status == 413 or re.search("(?i)request too large", detail) or (not is_passing and _OVERFLOW.search(detail)):
        window = _WINDOW.search(detail)
        tokens = int(window[1].replace(",", "")) if window else None
        return ProviderError("shrink", f"the context is full ({said})", window=tokens)
    param = str(fields.get("param") or "")
    if not is_passing and _POLICY.search(detail.replace("safety_", "")):  # but for fields such as safety_identifier
        return ProviderError("stop", f"the provider blocked the request ({said})")
    wait, is_broken = _wait_in_words(detail), status >= 500 and not NO_SYSTEM_ROLE.search(detail)  # a template raises
    if status in (408, 409, 429) or is_broken or (is_passing and wait is not None):
        return ProviderError("retry", f"the endpoint failed ({said})", wait=wait)
    if status < 400:
        return ProviderError(
            "stop", f"the endpoint redirects (HTTP {status}), and a key never follows: set its real URL"
        )
    return ProviderError("adapt", f"the endpoint refused ({said})", detail, status, param)


def _fields(body: Any) -> dict[str, Any]:
    """The error object, however it is wrapped."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        body = body.get("error") or body
    return body if isinstance(body, dict) else {"message": body}


def _words(body: Any, name: str = "", depth: int = 0) -> Iterator[str]:
    """Each value in an error, with its name if it is a number or a wait."""
    if isinstance(body, dict | list) and depth < 10:
        for key, value in body.items() if isinstance(body, dict) else (("", item) for item in body):
            if key not in _ECHOES:
                yield from _words(value, key, depth + 1)
    elif isinstance(body, str | int | float):
        yield body if isinstance(body, str) and "retry" not in name.lower() else f"{name}: {body}"


def _wait_in_headers(response: Response) -> float | None:
    for header, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        value = (response.header(header) or "").strip()
        if re.fullmatch(r"\d+(\.\d+)?", value):
            return float(value) * unit
    date = parsedate_tz(value)
    return max(0, mktime_tz(date) - time.time()) if date else None


def _wait_in_words(detail: str) -> float | None:
    """From "try again in 1m30.5s", "retry after 7 seconds", `retryDelay` or `retry_after_ms`."""
    if not (found := _WAIT.search(detail)):
        return None
    parts = re.findall(r"(\d+(?:\.\d+)?) ?([a-z]*)", found[1].lower())
    plain = 0.001 if re.search(r"(?:_ms|Ms)\W", found[0]) else 1
    return sum(float(number) * _UNITS.get(unit[:3], plain) for number, unit in parts)
