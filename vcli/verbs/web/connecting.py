"""curl and wget, given a network."""

from __future__ import annotations

from vcli.verbs.web.curl import curl_on
from vcli.verbs.web.wget import wget_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call
    from vcli.core.verb import Verb
    from vcli.lib.http import Request, Response, Transport
    from vcli.verbs.web import Intercept


def connected(network: Transport | Callable[[], Transport], intercept: Intercept | None = None) -> list[Verb]:
    """curl and wget on `network`, or on what it returns when it is called, as it is for each request.

    `intercept` sees each request first, and may answer in the network's place. It is not shown redirects.
    """

    def send(call: Call, request: Request) -> Response:
        answer = intercept(call, request) if intercept and not request.redirected else None
        return answer or (network() if callable(network) else network).open(request, call.budget)

    return [curl_on(send), wget_on(send)]
