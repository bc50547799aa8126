"""Fixtures for the tests of the agent and of the command line."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agent.servers import KEY, Server
from vcli import Agent

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def no_real_provider(tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if re.search(r"API_KEY|BASE_URL|ENDPOINT|VCLI_MODEL|_PROXY|NO_COLOR", name, re.IGNORECASE):
            monkeypatch.delenv(name)
    monkeypatch.setattr("vcli.model.client.FIRST_WAIT", 0.001)
    monkeypatch.setattr("vcli.cli.repl.person.TERMINAL", "/no/terminal")
    monkeypatch.setenv("TMPDIR", str(tmp_path_factory.getbasetemp()))  # where a run keeps its work


@pytest.fixture
def serve():
    servers = []

    def start(*script, wire="chat"):
        servers.append(Server(*script, wire=wire))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture
def scripted(serve):
    """An agent whose model gives these replies, and the requests that the model gets."""

    def make(*script, wire="chat", **keywords):
        server = serve(*script, wire=wire)
        return Agent(endpoint=server.url, model="m", api_key=KEY, **keywords), server.requests

    return make


def environment(server=None, **variables):
    model = {"VCLI_ENDPOINT": server.url, "VCLI_MODEL": "m", "VCLI_API_KEY": KEY} if server else {}
    path = os.pathsep.join([str(ROOT), *map(os.path.abspath, filter(None, [os.environ.get("PYTHONPATH")]))])
    return {**os.environ, "PYTHONPATH": path, "TERM": "xterm", **model, **variables}


def command(module, *arguments, stdin="", server=None, cwd=None, **variables):
    """Run an entry point with no terminal."""
    return subprocess.run(
        [sys.executable, "-m", module, *arguments],
        input=stdin,
        env=environment(server, **variables),
        cwd=cwd,
        capture_output=True,
        encoding="utf-8" if isinstance(stdin, str) else None,
        start_new_session=True,
        timeout=60,
    )
