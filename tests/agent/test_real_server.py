"""The wire formats against a real llama-server, with a model that is too small to solve anything."""

import os
import socket
import subprocess
import time
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.agent.servers import KEY, PATHS
from vcli import Agent, Limits

SERVER, MODEL = os.environ.get("VCLI_TEST_LLAMA_SERVER"), os.environ.get("VCLI_TEST_LLAMA_MODEL")
pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (SERVER and MODEL), reason='no llama-server: eval "$(.ci/llama.sh)"'),
]
CAPS = {"chat": "max_tokens", "responses": "max_output_tokens", "messages": "max_tokens"}


@pytest.fixture(scope="module")
def address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    flags = f"--host 127.0.0.1 --port {port} -c 2048 -np 1 -t 1 --offline --no-ui --api-key {KEY}".split()
    with subprocess.Popen(
        [SERVER, "-m", MODEL, *flags], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while not is_healthy(port):
                assert server.poll() is None, "llama-server did not start"
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def is_healthy(port):
    try:
        return build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/health", timeout=5).status == 200
    except OSError:
        return False


def agent_for(address, wire, api_key=KEY, steps=2, **keywords):
    params = {CAPS[wire]: 24, "temperature": 0}
    return Agent(endpoint=address + PATHS[wire], api_key=api_key, params=params, limits=Limits(steps=steps), **keywords)


@pytest.mark.parametrize("protocol", ["text", "tool"])
@pytest.mark.parametrize("wire", PATHS)
def test_an_exchange_plain_and_streamed(address, wire, protocol):
    first_replies = []
    for stream in (False, True):
        agent, events = agent_for(address, wire, stream=stream, protocol=protocol), []
        for task in ("Save the word bye in parting.txt", "Say hello"):  # the second replays the server's own replies
            outcome = agent.ask(task, on_event=events.append)
            assert outcome.reason in ("done", "steps") and outcome.usage["output_tokens"], outcome
        kinds = {event["type"] for event in events}
        assert ("text" in kinds) == stream and not kinds & {"retry", "notice"}
        first_replies.append(next(event for event in events if event["type"] == "reply"))
    assert first_replies[0]["input_tokens"] == first_replies[1]["input_tokens"] > 100


@pytest.mark.parametrize("wire", PATHS)
def test_a_wrong_key(address, wire):
    assert "key is wrong" in agent_for(address, wire, api_key="wrong").ask("hello").error


@pytest.mark.parametrize("wire", PATHS)
def test_an_overflow(address, wire):
    assert "context is full" in agent_for(address, wire).ask("word " * 3000).error
