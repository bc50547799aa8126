"""The one door to the network, and the rules for what may pass through it."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from vcli.host import connection
from vcli.host.addresses import Server, is_public
from vcli.host.connection import MOMENT, Clock
from vcli.host.dialer import Connector, Dialer, Resolver
from vcli.host.exchange import basic_token, check_request, decompressed
from vcli.host.secrets import Masker, Secret, fill_in, restore_placeholders
from vcli.host.sigv4 import Credentials, sign
from vcli.lib.http import NetworkError, Refused, Request, Response, Url, find_header, without_headers
from vcli.limits import Budget

_SHORTEST_MASKED_KEY = 12  # a local server's key is often a word such as "none", and masking that would spoil replies
# Masking these would spoil every file that holds "application/json", or the name of the operator's own site.
_PUBLIC_HEADERS = re.compile(r"accept.*|content-type|host|user-agent|(http-)?referer|x-title|anthropic-(version|beta)")


@dataclass(frozen=True)
class Endpoint:
    """The model's URL. `key` goes in `header`: after "Bearer" in Authorization, and alone in any other.

    Each of `headers` replaces any other of its name.
    """

    url: str
    key: str = field(default="", repr=False)
    header: str = "Authorization"
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def secrets(self) -> list[str]:
        """What is masked. Of a value such as "Bearer TOKEN", that is also the token alone."""
        values = [value for name, value in self.headers.items() if not _PUBLIC_HEADERS.fullmatch(name.lower())]
        values += [value.rpartition(" ")[2] for value in values]
        return [value for value in dict.fromkeys([self.key, *values]) if len(value) >= _SHORTEST_MASKED_KEY]

    def added_to(self, headers: list[tuple[str, str]]) -> list[tuple[str, str]]:
        if self.key:
            value = f"Bearer {self.key}" if self.header.lower() == "authorization" else self.key
            headers = [*without_headers(headers, "authorization", self.header.lower()), (self.header, value)]
        return [*without_headers(headers, *map(str.lower, self.headers)), *self.headers.items()]


class Network:
    """Sends the requests that the operator allows. Any number of threads may share one.

    allow:    HOST[:PORT]s that take any request, whatever their address.
    public:   also allow GET and HEAD to public addresses.
    endpoint: also allow this exact URL, and add its key and headers to a POST.
    secrets:  NAME@HOST[:PORT]s. Each allows its host, and fills in the variable NAME for that host alone.
    aws:      HOST[:PORT]s, each allowed, whose requests may be signed with the AWS variables.
    ask:      given a request that would be refused; True allows its host and port from then on.
    environ:  where secrets, proxies and certificates are read. By default, the host's environment.

    A setting that is malformed, or names a variable that is not set, raises ValueError.
    """

    def __init__(
        self,
        allow: Iterable[str] = (),
        public: bool = False,
        *,
        endpoint: Endpoint | None = None,
        secrets: Iterable[str] = (),
        aws: Iterable[str] = (),
        ask: Callable[[Request], bool] | None = None,
        environ: Mapping[str, str] = os.environ,
        resolver: Resolver = connection.resolve,
        connector: Connector = connection.connect,
    ) -> None:
        if isinstance(allow, str):
            raise ValueError(f"allow takes a list of hosts: allow=[{allow!r}]")
        self._public = public
        self._endpoint = endpoint
        self._endpoint_url = _endpoint_url(endpoint) if endpoint else None
        self._secrets = [Secret.parse(text, environ) for text in secrets]
        self._aws_servers = [Server.parse(text) for text in aws]
        self._aws = None
        if self._aws_servers:
            from vcli.host.aws import credentials

            self._aws = credentials(environ)
        self._allowed = [*map(Server.parse, allow), *(secret.server for secret in self._secrets), *self._aws_servers]
        self._ask = ask
        self._asking = threading.Lock()
        self._dialer = Dialer(environ, resolver, connector)
        self._hidden = [secret.value for secret in self._secrets]
        if endpoint:
            self._hidden += endpoint.secrets
        if self._aws:
            self._hidden += [self._aws.secret, self._aws.token]
        self._masker = Masker(self._hidden)

    @property
    def placeholders(self) -> dict[str, str]:
        """The variables that stand for the secrets in the shell."""
        return {secret.name: secret.placeholder for secret in self._secrets}

    def mask(self, text: str) -> str:
        """For text put together from a reply's pieces, such as streamed deltas. Replies themselves come masked."""
        return self._masker.text(text)

    def open(self, request: Request, budget: Budget) -> Response:
        """Send one request, and return when the head of its response has come. Raises NetworkError, or a Stop.

        A redirect is returned, not followed: the request that follows it comes through here like any other.
        """
        check_request(request)
        addresses = self._admit(request, budget)
        return self._send(request, self._with_secrets(request), addresses, budget)

    def open_to_model(self, request: Request, budget: Budget) -> Response:
        """As `open`, with the key, for any path of the endpoint's server. It is for the client, never for a verb."""
        if not (self._endpoint and self._endpoint_url and request.url.origin == self._endpoint_url.origin):
            raise Refused(f"{request.url.authority} is not the model's server")
        with_key = request.copy()
        with_key.headers = self._endpoint.added_to(request.headers)
        return self._send(request, with_key, None, budget)

    def _send(
        self, request: Request, confidential: Request | None, addresses: list[str] | None, budget: Budget
    ) -> Response:
        outgoing = self._authenticated(confidential or request)
        check_request(outgoing)
        response = self._dialer.send(outgoing, addresses, Clock(request, budget))
        if request.decompress or confidential:  # a secret cannot be masked while it is compressed
            response.chunks = decompressed(response.chunks, response.header("content-encoding") or "", budget)
        masker = self._masker
        if outgoing.login and outgoing.login != request.login:
            masker = Masker([*self._hidden, basic_token(outgoing.login)])
        return self._masked(response, masker)

    def _admit(self, request: Request, budget: Budget) -> list[str] | None:
        """Raise Refused, or give the only addresses that the request may go to. None stands for any."""
        url = request.url
        if self._is_allowed(url) or self._is_for_endpoint(request):
            return None
        if not self._public:
            reason = "is not an allowed host"  # and is not looked up, for a name can carry data out too
        elif request.method not in ("GET", "HEAD") or request.body:
            reason = "is allowed only GET and HEAD, without a body"
        else:
            addresses = self._dialer.addresses(url, Clock(request, budget))
            public = list(filter(is_public, addresses))
            if public == addresses or (public and not self._dialer.proxy_for(url)):  # a proxy might pick any of them
                return public
            reason = "is not a public address"
        if self._operator_allows(request, budget):
            return None
        flag = url.authority if url.scheme == "https" else url.host_and_port
        raise Refused(f"{url.authority} {reason}; the operator can allow it with --allow {flag}")

    def _is_allowed(self, url: Url) -> bool:
        return any(server.serves(url) for server in self._allowed)

    def _is_for_endpoint(self, request: Request) -> bool:
        return request.url == self._endpoint_url and not request.redirected

    def _operator_allows(self, request: Request, budget: Budget) -> bool:
        if self._ask is None:
            return False
        with budget.off_the_clock():
            while not self._asking.acquire(timeout=MOMENT):
                budget.before_blocking()
            try:
                if not self._is_allowed(request.url) and self._ask(request):
                    self._allowed.append(Server.parse(request.url.host_and_port))
            finally:
                self._asking.release()
        return self._is_allowed(request.url)

    def _with_secrets(self, request: Request) -> Request | None:
        """The request with what the operator entrusted for it, or None if there is nothing."""
        url, endpoint = request.url, self._endpoint
        secrets = [secret for secret in self._secrets if secret.server.serves(url)]
        filled = fill_in(request, secrets) if secrets else None
        if filled and url.scheme == "http" and not any(secret.server.takes_plain_http for secret in secrets):
            raise Refused(f"a secret for {url.host} is sent only over https, unless --secret names the port")
        if (
            endpoint
            and (endpoint.key or endpoint.headers)
            and request.method == "POST"
            and self._is_for_endpoint(request)
        ):
            filled = filled or request.copy()
            filled.headers = endpoint.added_to(filled.headers)
        if request.sigv4 and self._granted_credentials(url):
            filled = filled or request
        if filled and (not request.verify or find_header(request.headers, "host") not in (None, url.authority)):
            raise Refused("a request with a secret in it must check the certificate, and keep its own Host header")
        return filled

    def _granted_credentials(self, url: Url) -> Credentials | None:
        return self._aws if any(server.serves(url) for server in self._aws_servers) else None

    def _authenticated(self, request: Request) -> Request:
        """The request with its signature, or with its login as a header."""
        request = request.copy()
        if request.sigv4:
            key_id, _, secret = (request.login or "").partition(":")
            credentials = self._granted_credentials(request.url) or Credentials(key_id, secret)
            if not credentials.key_id:
                host = request.url.authority
                raise Refused(f"no AWS credentials for {host}; the operator can grant them with --aws {host}")
            request.headers = sign(request, credentials, *request.sigv4)
        elif request.login is not None and find_header(request.headers, "authorization") is None:
            request.headers.insert(0, ("Authorization", f"Basic {basic_token(request.login)}"))
        return request

    def _masked(self, response: Response, masker: Masker) -> Response:
        def mask(name: str, value: str) -> tuple[str, str]:
            if name.lower() == "location":
                value = restore_placeholders(value, self._secrets)
            return masker.text(name), masker.text(value)

        if self._hidden:
            response.reason = masker.text(response.reason)
            response.headers = [mask(name, value) for name, value in response.headers]
            response.chunks = masker.stream(response.chunks)
        return response


def _endpoint_url(endpoint: Endpoint) -> Url:
    try:
        return Url(endpoint.url)
    except NetworkError:
        raise ValueError(f"the endpoint must be a full http or https URL, not {endpoint.url!r}") from None
