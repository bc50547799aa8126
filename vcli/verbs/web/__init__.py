"""curl and wget. They reach only what they are handed, and import no network code themselves."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call
    from vcli.lib.http import Request, Response

    Intercept = Callable[[Call, Request], Response | None]
    Send = Callable[[Call, Request], Response]


def offline(call: Call, request: Request) -> Response:
    from vcli.lib.http import Refused

    host = request.url.authority
    raise Refused(f"this shell has no network; the operator can give it {host} with --allow {host} or allow=[...]")


def count(text: str) -> int:
    if (number := int(text)) < 0:
        raise ValueError(text)
    return number


def seconds(text: str) -> float:
    if not (number := float(text)) >= 0:
        raise ValueError(text)
    return number
