"""curl and wget. They reach only what they are handed, and import no network code themselves."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call
    from vcli.core.verb import Verb
    from vcli.lib.http import Request, Response, Transport

    Intercept = Callable[[Call, Request], Response | None]
    Send = Callable[[Call, Request], Response]


def connected(network: Transport | Callable[[], Transport], intercept: Intercept | None = None) -> list[Verb]:
    """curl and wget on `network`, or on what it returns when it is called, as it is for each request.

    `intercept` sees each request first, and may answer in the network's place. It is not shown redirects.
    """
    from vcli.verbs.web.curl import curl_on
    from vcli.verbs.web.wget import wget_on

    def send(call: Call, request: Request) -> Response:
        answer = intercept(call, request) if intercept and not request.redirected else None
        return answer or (network() if callable(network) else network).open(request, call.budget)

    return [curl_on(send), wget_on(send)]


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
