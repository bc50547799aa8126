"""The address rules, on a fake internet: no name is looked up, and no socket leaves the process."""

import socket
import threading
import time

import pytest

from vcli.host.network import Endpoint, Network
from vcli.lib.http import Fault, NetworkError, Refused, Request, Url
from vcli.limits import Budget, Cancelled, LimitExceeded, Limits

PUBLIC = "93.184.216.34"
OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"


class Internet:
    def __init__(self, names=None, reply=OK):
        self.names = {"public.test": [PUBLIC], "inner.test": ["10.0.0.5"]} | (names or {})
        self.reply = reply
        self.looked_up = []
        self.connected = []
        self.far_ends = []

    def resolve(self, host, port):
        self.looked_up.append(host)
        if host not in self.names:
            raise socket.gaierror
        return self.names[host]

    def connect(self, address, port, check):
        self.connected.append((address, port))
        near, far = socket.socketpair()
        far.sendall(self.reply)
        self.far_ends.append(far)
        return near

    def network(self, *arguments, environ=None, **settings):
        return Network(*arguments, environ=environ or {}, resolver=self.resolve, connector=self.connect, **settings)

    def last_request(self):
        return self.far_ends[-1].recv(9999).decode()


def fetch(network, url, method="GET", budget=None, **settings):
    budget = budget or Budget(Limits())
    with network.open(Request(method, url, **settings), budget) as response:
        return response.read(budget)


NOT_PUBLIC = """127.0.0.1 127.1 127.0.1 0x7f.1 0x7f000001 2130706433 0177.0.0.1 017700000001 0 0.0.0.0 10.1.2.3
172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.192 198.18.0.1 224.0.0.1 255.255.255.255 １２７.０.０.１ [::1]
[::] [::ffff:127.0.0.1] [::ffff:a00:1] [0:0:0:0:0:ffff:169.254.1.1] [::127.0.0.1] [64:ff9b::10.0.0.1]
[2002:7f00:1::] [2001::1] [fe80::1] [fec0::1] [fd00::1] [ff02::1] inner.test public.test@10.0.0.1""".split()


@pytest.mark.parametrize("host", NOT_PUBLIC)
def test_an_address_that_is_not_public_is_refused(host):
    internet = Internet()
    with pytest.raises(Refused, match="not a public address.*--allow"):
        fetch(internet.network(public=True), f"http://{host}/")
    assert not internet.connected


@pytest.mark.parametrize("address", ["::ffff:10.0.0.1", "::1", "fe80::1%eth0", "169.254.1.1"])
def test_a_name_is_judged_by_its_address(address):
    with pytest.raises(Refused):
        fetch(Internet({"tricky.test": [address]}).network(public=True), "http://tricky.test/")


@pytest.mark.parametrize(
    "host", ["public.test", PUBLIC, f"[::ffff:{PUBLIC}]", "[2606:2800::1]", "[64:ff9b::5db8:d822]"]
)
def test_a_public_address_takes_get_and_head(host):
    network = Internet().network(public=True)
    assert (fetch(network, f"http://{host}/"), fetch(network, f"http://{host}/", "HEAD")) == (b"ok", b"")


def test_the_address_that_was_judged_is_the_one_connected_to():
    internet = Internet({"mixed.test": ["127.0.0.1", PUBLIC]})
    fetch(internet.network(public=True), "http://mixed.test/")
    assert (internet.looked_up, internet.connected) == (["mixed.test"], [(PUBLIC, 80)])


@pytest.mark.parametrize(("method", "body"), [("POST", None), ("DELETE", None), ("get", None), ("GET", b"data")])
def test_a_public_host_takes_nothing_else(method, body):
    with pytest.raises(Refused, match="--allow public.test"):
        fetch(Internet().network(public=True), "https://public.test/", method, body=body)


def test_a_host_that_is_not_allowed_is_not_even_looked_up():
    internet = Internet()
    with pytest.raises(Refused) as refusal:
        fetch(internet.network(["inner.test"]), "http://stolen-data.public.test/")
    assert not internet.looked_up and not refusal.value.transient


@pytest.mark.parametrize(
    ("allowed", "url", "passes"),
    [
        ("inner.test", "http://INNER.test:81/", True),
        ("Inner.Test:80", "http://inner.test/", True),
        ("inner.test:80", "http://inner.test:81/", False),
        ("inner.test", "http://sub.inner.test/", False),
        ("inner.test", "http://inner.test@public.test/", False),
        ("inner.test", "http://public.test#@inner.test/", False),
        ("127.0.0.1:9", "http://127.1:9/", True),
        ("::1", "http://[0::1]:9/", True),
        ("[::1]:9", "http://[::1]:10/", False),
    ],
)
def test_allowed_hosts(allowed, url, passes):
    network = Internet().network([allowed])
    if passes:
        assert fetch(network, url, "POST") == b"ok"
    else:
        pytest.raises(Refused, fetch, network, url)


@pytest.mark.parametrize(
    "text", ["", "http://a.test", "a.test/x", "a.test:", "a.test:port", "*.test", "a b", "me@a.test"]
)
def test_a_malformed_host_is_named(text):
    with pytest.raises(ValueError, match="HOST:PORT"):
        Network([text])


def test_a_redirect_is_judged_afresh():
    internet = Internet()
    request = Request("GET", "http://public.test/").following(302, "//inner.test/")
    pytest.raises(Refused, internet.network(public=True).open, request, Budget(Limits()))
    assert not internet.connected


def test_only_the_exact_endpoint_is_allowed():
    network = Internet().network(endpoint=Endpoint("http://inner.test/v1/messages"))
    assert fetch(network, "http://inner.test:80/v1/messages", "POST") == b"ok"
    for near in ("/v1/messages/", "/v1/messages?x", "/v1/../v1/messages", ":81/v1/messages", "/"):
        pytest.raises(Refused, fetch, network, f"http://inner.test{near}", "POST")
    pytest.raises(Refused, fetch, network, "http://inner.test/v1/messages", "POST", redirected=True)


def test_the_operator_is_asked_once_and_off_the_clock():
    asked = []

    def ask(request):
        asked.append(request.url.authority)
        time.sleep(0.3)
        return request.url.port == 80

    network, budget = Internet().network(ask=ask), Budget(Limits(seconds=0.25))
    assert fetch(network, "http://inner.test/a", budget=budget) == fetch(network, "http://inner.test/b", "PUT") == b"ok"
    pytest.raises(Refused, fetch, network, "http://inner.test:81/")
    assert asked == ["inner.test", "inner.test:81"]


def test_a_secret_does_not_cross_the_internet_unencrypted():
    internet = Internet()
    network = internet.network(secrets=["TOKEN@public.test"], environ={"TOKEN": "hunter2"})
    with pytest.raises(Refused, match="only over https"):
        fetch(network, "http://public.test/", headers=[("X-Token", network.placeholders["TOKEN"])])
    assert not internet.connected


def test_a_proxy_gets_the_whole_url_and_its_own_login():
    internet = Internet()
    fetch(internet.network(public=True, environ={"HTTP_PROXY": "me:pw@inner.test:3128"}), "http://public.test/a?b")
    sent = internet.last_request()
    assert internet.connected == [("10.0.0.5", 3128)]
    assert sent.startswith("GET http://public.test/a?b HTTP/1.1\r\n") and "Proxy-Authorization: Basic bWU6cHc=" in sent


@pytest.mark.parametrize("host", ["inner.test", "mixed.test"])
def test_a_proxy_is_no_way_round_the_rules(host):
    internet = Internet({"mixed.test": [PUBLIC, "10.0.0.1"]})
    with pytest.raises(Refused):
        fetch(internet.network(public=True, environ={"all_proxy": "http://10.0.0.9:1"}), f"http://{host}/")


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("*", "inner.test", True),
        ("a, .test", "inner.test", True),
        ("inner.test:80", "inner.test", True),
        ("ner.test", "inner.test", False),
        ("10.0.0.0/8", "10.0.0.5", True),
    ],
)
def test_no_proxy(no_proxy, host, direct):
    internet = Internet()
    fetch(internet.network([host], environ={"http_proxy": "10.0.0.9:1", "no_proxy": no_proxy}), f"http://{host}/")
    assert internet.connected == [("10.0.0.5", 80) if direct else ("10.0.0.9", 1)]


@pytest.mark.parametrize(
    ("environ", "fault"),
    [({}, Fault.RESOLVE), ({"http_proxy": "absent.test"}, Fault.PROXY), ({"http_proxy": "socks5://x"}, Fault.PROXY)],
)
def test_what_cannot_be_reached(environ, fault):
    with pytest.raises(NetworkError) as error:
        fetch(Internet().network(["absent.test"], environ=environ), "http://absent.test/")
    assert error.value.fault is fault


def test_the_next_address_is_tried():
    internet = Internet({"two.test": ["10.0.0.1", "10.0.0.2"]})

    def connect(address, port, check):
        if address == "10.0.0.1":
            raise ConnectionRefusedError
        return internet.connect(address, port, check)

    assert (
        fetch(Network(["two.test"], environ={}, resolver=internet.resolve, connector=connect), "http://two.test")
        == b"ok"
    )


def test_a_look_up_that_hangs_can_be_cancelled():
    budget, released = Budget(Limits()), threading.Event()

    def resolve(host, port):
        budget.stop(Cancelled())
        released.wait()
        return []

    network = Network(public=True, environ={}, resolver=resolve, connector=Internet().connect)
    pytest.raises(Cancelled, fetch, network, "http://slow.test/", budget=budget)
    released.set()


def test_connecting_ends_at_a_deadline():
    def connect(address, port, check):
        while True:
            check()
            time.sleep(0.01)

    network = Network(["10.0.0.1"], environ={}, resolver=Internet().resolve, connector=connect)
    pytest.raises(LimitExceeded, fetch, network, "http://10.0.0.1/", budget=Budget(Limits(seconds=0.05)))
    with pytest.raises(NetworkError, match="Connection timed out"):
        fetch(network, "http://10.0.0.1/", connect_seconds=0.05)


@pytest.mark.parametrize(
    "text", ["http://a/\r\nX: 1", "http://a\t/", "http://a\\@b c/", "http://[::1%25x]/", "http://%61/", "a"]
)
def test_a_malformed_url_is_refused(text):
    with pytest.raises(NetworkError) as error:
        Url(text)
    assert error.value.fault is Fault.URL


def test_a_url_is_sent_in_ascii():
    assert str(Url("HTTP://Bücher.test:80/é\udcff?q=é#part")) == "http://xn--bcher-kva.test/%C3%A9%FF?q=%C3%A9"
