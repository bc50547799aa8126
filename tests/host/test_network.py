"""Real exchanges, with servers on loopback."""

import json
import random
import select
import shutil
import socket
import ssl
import subprocess
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, quote

import pytest

from tests.web_server import Pages, serving
from vcli.host.network import Endpoint, Network
from vcli.host.secrets import Masker
from vcli.host.sigv4 import Credentials, sign
from vcli.lib.http import MASK, Fault, NetworkError, Refused, Request
from vcli.limits import Budget, Cancelled, Limits

KEY = "sk-0123456789abcdef"
TOKEN = 'to/ken "&=+é'
AWS = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "aws-secret", "AWS_SESSION_TOKEN": "aws-session"}


@pytest.fixture(scope="module")
def server():
    with serving() as running:
        yield running


@pytest.fixture(scope="module")
def other():
    with serving() as running:
        yield running


def local(environ=None, **settings):
    return Network(["127.0.0.1"], environ=environ or {}, **settings)


def fetch(network, url, method="GET", budget=None, **settings):
    budget = budget or Budget(Limits())
    with network.open(Request(method, url, **settings), budget) as response:
        return "\n".join([*response.head, response.read(budget).decode(errors="replace")])


def fault_of(*arguments, **settings):
    return pytest.raises(NetworkError, fetch, *arguments, **settings).value.fault


@pytest.mark.parametrize(("header", "sent"), [("Authorization", f"Bearer {KEY}"), ("x-api-key", KEY)])
@pytest.mark.parametrize("page", ["/v1", "/pieces"])
def test_the_key_goes_to_the_endpoint_and_comes_back_masked(server, page, header, sent):
    network = local(endpoint=Endpoint(server.url + page, KEY, header))
    reply = fetch(network, server.url + page, "POST", headers=[(header, MASK)])
    assert server.requests[-1].headers.get_all(header) == [sent]
    assert KEY not in reply and sent.replace(KEY, MASK) in reply


@pytest.mark.parametrize(
    ("method", "page", "redirected"), [("GET", "/v1", False), ("POST", "/v1?x", False), ("POST", "/v1", True)]
)
def test_the_key_goes_nowhere_else(server, method, page, redirected):
    network = local(endpoint=Endpoint(server.url + "/v1", KEY))
    fetch(network, server.url + page, method, headers=[("Authorization", MASK)], redirected=redirected)
    assert KEY not in str(server.requests[-1].headers)


@pytest.mark.parametrize("settings", [{"verify": False}, {"headers": [("host", "elsewhere.test")]}])
def test_the_key_cannot_be_steered(server, settings):
    pytest.raises(Refused, fetch, local(endpoint=Endpoint(server.url, KEY)), server.url, "POST", **settings)


def test_the_key_is_masked_in_headers_and_in_a_compressed_body(server):
    network = local(endpoint=Endpoint(server.url + "/packed", KEY))
    assert fetch(network, server.url + "/packed", "POST", body=KEY.encode()).endswith(MASK)
    assert f"X: {MASK}" in fetch(network, f"{server.url}/header?name=X&value={KEY}")


def test_a_short_key_is_not_masked(server):
    assert "Bearer none" in fetch(local(endpoint=Endpoint(server.url, "none")), server.url, "POST")


@pytest.fixture
def entrusted(server):
    network = local({"TOKEN": TOKEN}, secrets=[f"TOKEN@{server.host}"])
    return network, network.placeholders["TOKEN"]


def test_a_secret_is_filled_in_and_masked(server, entrusted):
    network, placeholder = entrusted
    reply = fetch(
        network,
        f"{server.url}/?t={placeholder}",
        "POST",
        headers=[("X-Token", placeholder)],
        body=json.dumps({"t": placeholder}).encode(),
        login=f"me:{placeholder}",
    )
    seen = server.requests[-1]
    assert parse_qs(seen.path[2:]) == {"t": [TOKEN]}
    assert seen.headers["X-Token"].encode("latin-1").decode() == json.loads(seen.body)["t"] == TOKEN
    assert seen.headers["Authorization"] == "Basic " + b64encode(f"me:{TOKEN}".encode()).decode()
    assert reply.count(MASK) == 4


def test_a_secret_is_escaped_in_a_form(server, entrusted):
    network, placeholder = entrusted
    form = [("Content-Type", "application/x-www-form-urlencoded")]
    fetch(network, server.url, "POST", headers=form, body=f"t={placeholder}".encode())
    assert parse_qs(server.requests[-1].body.decode()) == {"t": [TOKEN]}


def test_another_host_gets_only_the_placeholder(other, entrusted):
    network, placeholder = entrusted
    assert fetch(network, f"{other.url}/{placeholder}", headers=[("X", placeholder)]).count(placeholder) == 2


def test_a_redirect_that_repeats_a_secret_shows_the_placeholder(server, entrusted):
    network, placeholder = entrusted
    target = quote(f"/next?t={quote(TOKEN, '')}")
    assert f"Location: /next?t={placeholder}\n" in fetch(network, f"{server.url}/redirect?to={target}")


@pytest.mark.parametrize(("text", "cause"), [("TOKEN", "NAME@HOST"), ("ABSENT@a.test", "ABSENT is not set")])
def test_a_bad_secret_is_explained(text, cause):
    with pytest.raises(ValueError, match=cause):
        local(secrets=[text])


def test_masking_does_not_depend_on_where_chunks_end():
    rng = random.Random(1)
    for _ in range(3000):
        masker = Masker(["".join(rng.choices("ab", k=rng.randint(1, 5))) for _ in range(2)])
        chunks = ["".join(rng.choices("aabbc", k=rng.randint(1, 4))).encode() for _ in range(8)]
        assert b"".join(masker.stream(iter(chunks))).decode() == masker.text(b"".join(chunks).decode())


def test_masking_does_not_hold_up_a_stream():
    assert next(Masker([KEY]).stream(iter([b"data: one\n\n", b"data: two\n\n"]))) == b"data: one\n\n"


def test_the_signature_is_botocores():
    request = Request("PUT", "http://127.0.0.1:9000/bkt/a%20b.txt", [("If-None-Match", "*")], b"hi")
    headers = dict(sign(request, Credentials("testkey", "testsecret123"), "us-east-1", "s3", now=1767323045))
    assert headers["Authorization"] == (
        "AWS4-HMAC-SHA256 Credential=testkey/20260102/us-east-1/s3/aws4_request, "
        "SignedHeaders=host;if-none-match;x-amz-content-sha256;x-amz-date, "
        "Signature=994ab67cefd0ca2d68ae4a89ff54caa8bf4c5559c2b9d328603564c3455ca954"
    )


def test_the_signature_does_not_depend_on_how_the_query_is_spelled():
    def signed(query):
        return sign(Request("GET", f"http://a.test/?{query}"), Credentials("id", "secret"), "r", "s3", now=0)

    assert signed("b=x/y&a&a-b=%7E") == signed("a=&a-b=~&b=x%2Fy") != signed("a=1")


def test_aws_credentials_are_for_one_host_and_are_not_shown(server, other):
    network = local(AWS, aws=[server.host])
    reply = fetch(network, server.url, sigv4=("r", "s3"))
    assert server.requests[-1].headers["x-amz-security-token"] == "aws-session"
    assert "Credential=id/" in reply and "aws-se" not in reply
    pytest.raises(Refused, fetch, network, other.url, sigv4=("r", "s3"))


@pytest.mark.parametrize(
    ("page", "fault"),
    [
        ("/cut", Fault.CUT),
        ("/packed?drop=4", Fault.CUT),
        ("/packed?how=br", Fault.ENCODING),
        ("/raw", Fault.EMPTY_REPLY),
        ("/raw?text=HTTP/1.1+200+OK%0d%0anonsense%0d%0aContent-Length:+9%0d%0a%0d%0a", Fault.BAD_REPLY),
        ("/raw?text=hello", Fault.BAD_REPLY),
        ("/raw?text=HTTP/1.1+200+OK%0d%0aContent-Ty", Fault.CUT),
        ("/raw?text=HTTP/1.1+200+OK%0d%0aContent-Length:+x%0d%0a%0d%0a", Fault.BAD_REPLY),
        ("/raw?text=HTTP/1.1+200+OK%0d%0aTransfer-Encoding:+chunked%0d%0a%0d%0a5%0d%0aab", Fault.CUT),
    ],
)
def test_a_broken_reply_is_an_error(server, page, fault):
    assert fault_of(local(), server.url + page, decompress=True) is fault


@pytest.mark.parametrize("page", ["/silent", "/drip", "/drip?part=head"])
def test_a_slow_server_cannot_hold_a_request(server, page):
    assert fault_of(local(), server.url + page, seconds=0.1) is Fault.TIMEOUT
    budget = Budget(Limits())
    threading.Timer(0.05, budget.stop, [Cancelled()]).start()
    pytest.raises(Cancelled, fetch, local(), server.url + page, budget=budget)


def test_a_server_that_does_not_read_or_shake_hands_cannot_hold_a_request():
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        host = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert fault_of(local(), f"http://{host}", "PUT", body=bytes(30 << 20), idle_seconds=0.1) is Fault.TIMEOUT
        assert fault_of(local(), f"https://{host}", verify=False, connect_seconds=0.1) is Fault.TIMEOUT


@pytest.mark.slow
def test_many_threads_share_a_network(server):
    network = local()
    with ThreadPoolExecutor(200) as pool:
        replies = list(pool.map(lambda number: fetch(network, f"{server.url}/{number}"), range(400)))
    assert all(f"GET /{number}\n" in reply for number, reply in enumerate(replies))


@pytest.fixture(scope="module")
def secure(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl, to make a certificate")
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test"
    )
    subprocess.run(
        [*command.split(), "-addext", "subjectAltName=IP:127.0.0.1"], cwd=folder, capture_output=True, check=True
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "cert", folder / "key")
    with serving(tls=context) as running:
        running.trusted = {"SSL_CERT_FILE": str(folder / "cert")}
        yield running


def test_certificates_are_checked(secure):
    assert fault_of(local(), secure.url) is Fault.CERTIFICATE
    assert fault_of(local({"SSL_CERT_FILE": "/no/such/file"}), secure.url) is Fault.CA_FILE
    assert fetch(local(), secure.url + "/hello", verify=False).endswith("hello\n")
    assert fetch(local(secure.trusted), secure.url, "PUT", body=b"x" * 3_000_000).endswith("x" * 3_000_000)


@pytest.mark.slow
def test_a_private_ca_that_curl_accepts_passes_under_strict_defaults(secure, tmp_path, monkeypatch):
    """It has no key usage, which the default of Python 3.13 and later demands."""
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
    leaf = "-subj /CN=leaf -CA ca -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    for command in (f"{new} -keyout ca.key -out ca -subj /CN=ca", f"{new} -keyout key -out cert {leaf}"):
        subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True)

    def strict(usual=ssl.create_default_context, **keywords):
        context = usual(**keywords)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    network = local({"SSL_CERT_FILE": str(tmp_path / "ca")})
    with serving(tls=context) as server, network.open(Request("GET", server.url), Budget(Limits())) as response:
        assert response.status < 500
    assert fault_of(network, secure.url) is Fault.CERTIFICATE


def test_a_certificate_is_for_its_own_name(secure):
    network = Network(["a.test"], environ=secure.trusted, resolver=lambda host, port: ["127.0.0.1"])
    assert fault_of(network, f"https://a.test:{secure.server_port}") is Fault.CERTIFICATE


def test_https_goes_through_a_proxy_in_a_tunnel(secure):
    class Proxy(Pages):
        def do_CONNECT(self):
            self.server.requests.append(self)
            self.close_connection = True
            with socket.create_connection(secure.server_address) as far:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                ends = {far: self.connection, self.connection: far}
                while data := (source := select.select(list(ends), [], [])[0][0]).recv(65536):
                    ends[source].sendall(data)

    with serving(pages=Proxy) as proxy:
        reply = fetch(local(secure.trusted | {"https_proxy": f"http://me:pw@{proxy.host}"}), secure.url)
    assert (proxy.requests[0].path, proxy.requests[0].headers["Proxy-Authorization"]) == (secure.host, "Basic bWU6cHc=")
    assert "GET /\n" in reply and "Proxy" not in reply
