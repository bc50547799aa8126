"""Which address, model and key the settings give. Nothing is sent, except to loopback."""

import pytest

from tests.agent.servers import KEY
from vcli import Agent
from vcli.model.providers import find_target
from vcli.model.settings import ModelSettings, SettingsError

OPENAI = "https://api.openai.com/v1/chat/completions"
ANTHROPIC = "https://api.anthropic.com/v1/messages"
LOCAL = "http://127.0.0.1:1/v1/chat/completions"
BOTH = {"OPENAI_API_KEY": "o", "ANTHROPIC_API_KEY": "a"}


@pytest.fixture
def model_for(monkeypatch):
    def find(given):
        for name in filter(str.isupper, given):
            monkeypatch.setenv(name, given[name])
        return find_target(ModelSettings(**{name: value for name, value in given.items() if name.islower()}))

    return find


@pytest.mark.parametrize(
    ("given", "url", "name", "key"),
    [
        ({"OPENAI_API_KEY": "o\n"}, OPENAI, "gpt-5.4-mini", "o"),
        ({"ANTHROPIC_API_KEY": "a"}, ANTHROPIC, "claude-haiku-5-5", "a"),
        (BOTH | {"model": "anthropic/x"}, ANTHROPIC, "x", "a"),
        (BOTH | {"VCLI_MODEL": "claude-x"}, ANTHROPIC, "claude-x", "a"),
        (BOTH | {"VCLI_MODEL": "y", "model": "x"}, OPENAI, "x", "o"),
        (BOTH | {"protocol": "tool"}, "https://api.openai.com/v1/responses", "gpt-5.4-mini", "o"),
        (BOTH | {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1/"}, LOCAL, "gpt-5.4-mini", "o"),
        (BOTH | {"VCLI_ENDPOINT": LOCAL}, LOCAL, "default", ""),
        (BOTH | {"VCLI_ENDPOINT": LOCAL, "model": "openai/x"}, LOCAL, "openai/x", ""),
        (BOTH | {"VCLI_ENDPOINT": OPENAI, "endpoint": LOCAL, "VCLI_API_KEY": "v"}, LOCAL, "default", "v"),
        (BOTH | {"endpoint": ANTHROPIC}, ANTHROPIC, "claude-haiku-5-5", "a"),
        (BOTH | {"endpoint": "http://api.openai.com/responses"}, "http://api.openai.com/responses", "default", ""),
        (BOTH | {"model": "ollama/a/b:1"}, "http://localhost:11434/v1/chat/completions", "a/b:1", ""),
        (
            {"OPENROUTER_API_KEY": "r", "model": "openrouter/a/b"},
            "https://openrouter.ai/api/v1/chat/completions",
            "a/b",
            "r",
        ),
        ({"endpoint": LOCAL + "?api-version=1"}, LOCAL + "?api-version=1", "default", ""),
    ],
)
def test_the_model(model_for, given, url, name, key):
    model = model_for(given)
    assert (str(model.url), model.name, model.endpoint.key) == (url, name, key)


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        ({}, "VCLI_ENDPOINT"),
        ({"model": "x"}, "OPENAI_API_KEY"),
        ({"OPENAI_API_KEY": "o", "model": "anthropic/x"}, "ANTHROPIC_API_KEY"),
        ({"GEMINI_API_KEY": "g"}, "--model"),
        ({"model": "azure/x"}, "AZURE_OPENAI_ENDPOINT"),
        ({"endpoint": "http://127.0.0.1:1/v1"}, "/chat/completions"),
        ({"endpoint": "localhost:8080"}, "full http or https URL"),
    ],
)
def test_what_is_missing_is_named(model_for, given, advice):
    with pytest.raises(SettingsError, match=advice):
        model_for(given)


def test_the_self_call_as_it_is_shown(model_for):
    assert model_for({"OPENAI_API_KEY": KEY}).curl == (
        f"curl -X POST {OPENAI} -H 'Content-Type: application/json' -H 'Authorization: Bearer **********' -m 300 -d @-"
    )


def test_a_providers_own_variables(serve, monkeypatch):
    server = serve("DONE: ok", wire="messages")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://{server.host}")
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    assert Agent(params={"top_k": 3, "cache_control": None}).ask("go").answer == "ok"
    (seen,) = server.requests
    assert (seen.path, seen.headers["x-api-key"], seen.body["top_k"]) == ("/v1/messages", KEY, 3)
    assert "cache_control" not in seen.body


def test_a_proxy(serve, monkeypatch):
    proxy, endpoint = serve("DONE: through the proxy"), serve("DONE: direct")
    monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
    assert Agent(endpoint=endpoint.url).ask("go").answer == "through the proxy"
