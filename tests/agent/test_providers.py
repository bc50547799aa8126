"""Which address, model and key the settings give. Nothing is sent, except to loopback."""

import json

import pytest

from tests.agent.servers import KEY, Say, error
from vcli import Agent
from vcli.model.providers import HOW_TO_SET, find_target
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
        ({"OPENAI_API_KEY": "o\n"}, OPENAI, "gpt-6-luna", "o"),
        ({"ANTHROPIC_API_KEY": "a"}, ANTHROPIC, "claude-haiku-5-5", "a"),
        (BOTH | {"model": "anthropic/x"}, ANTHROPIC, "x", "a"),
        (BOTH | {"VCLI_MODEL": "claude-x"}, ANTHROPIC, "claude-x", "a"),
        (BOTH | {"VCLI_MODEL": "y", "model": "x"}, OPENAI, "x", "o"),
        (BOTH | {"protocol": "tool"}, "https://api.openai.com/v1/responses", "gpt-6-luna", "o"),
        (BOTH | {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1/"}, LOCAL, "gpt-6-luna", "o"),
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
        (
            {"OPENAI_BASE_URL": "http://127.0.0.1:1/v1", "model": "openai/gpt-oss-120b"},
            LOCAL,
            "openai/gpt-oss-120b",
            "",
        ),
        ({"OPENAI_BASE_URL": "http://127.0.0.1:1/v1", "model": "openai/gpt-6-sol"}, LOCAL, "gpt-6-sol", ""),
        (BOTH | {"ANTHROPIC_AUTH_TOKEN": "t", "model": "anthropic/x"}, ANTHROPIC, "x", "a"),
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


def test_the_hint_and_the_preset_name_one_port(model_for):
    assert str(model_for({"model": "llama.cpp/x"}).url) in HOW_TO_SET


def test_anthropics_token_is_a_bearer(serve, monkeypatch):
    server = serve(f"DONE: {KEY}", wire="messages")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", f"http://{server.host}")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    assert Agent().ask("go").answer == "**********"
    assert (server.requests[0].headers["Authorization"], server.requests[0].headers["x-api-key"]) == (
        f"Bearer {KEY}",
        None,
    )


def test_openais_organization_and_project_go_to_it_alone(serve, monkeypatch):
    openai, other = serve("DONE: ok"), serve("DONE: ok")
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{openai.host}/v1")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    Agent(headers={"openai-project": "mine"}).ask("go")
    Agent(endpoint=other.url).ask("go")
    sent = openai.requests[0].headers
    assert (sent["OpenAI-Organization"], sent.get_all("OpenAI-Project")) == ("org-1", ["mine"])
    assert "OpenAI-Organization" not in other.requests[0].headers


def test_a_prefix_is_put_back_for_a_server_that_knows_only_the_whole_name(serve, monkeypatch):
    server = serve(error(404, "The model `x` does not exist", code="model_not_found"), "CMD: true", "DONE: ok")
    monkeypatch.setenv("OPENAI_BASE_URL", f"http://{server.host}/v1")
    assert Agent(model="openai/x").ask("go").answer == "ok"
    assert [seen.body["model"] for seen in server.requests] == ["x", "openai/x", "openai/x"]


@pytest.mark.parametrize(("model", "is_asked"), [("anthropic/claude-haiku-5.5", True), ("openai/gpt-6-luna", False)])
def test_claude_through_a_router_is_asked_to_cache(serve, model, is_asked):
    server = serve("DONE: ok")
    Agent(endpoint=server.url, model=model).ask("go")
    assert server.requests[0].body.get("cache_control") == ({"type": "ephemeral"} if is_asked else None)


def test_a_header_replaces_ours(scripted):
    given = {"X-API-Key": "mine", "Anthropic-Version": "2026-10-21", "content-type": "application/json; charset=utf-8"}
    agent, requests = scripted("DONE: application/json; charset=utf-8", wire="messages", headers=given)
    assert agent.ask("go").answer == "application/json; charset=utf-8"
    assert {name: requests[0].headers.get_all(name) for name in given} == {name: [given[name]] for name in given}


def test_a_headers_value_shows_nowhere(serve, scripted, tmp_path):
    token, site, events = "gateway-token-0123456789", serve("page"), []
    agent, requests = scripted(
        error(503, f"bad token {token}"),
        f"CMD: echo {token} | tee f; env; echo x | pack; curl -s {site.host}",
        Say(f"DONE: it is {token}"),
        headers={"X-Gateway": f"Bearer {token}"},
        allow=[site.host],
        state=tmp_path / "state",
    )
    with agent:
        assert agent.ask("go", on_event=events.append).answer == "it is **********"
        streamed = "".join(event["text"] for event in events if event["type"] == "text")
        places = [json.dumps(events), streamed, requests[-1].text, agent.save(), (tmp_path / "state").read_bytes()]
    assert not any(token in str(place) for place in [*places, site.requests[0].headers])
    assert {seen.headers["X-Gateway"] for seen in requests} == {f"Bearer {token}"}


@pytest.mark.parametrize(
    "headers",
    [
        {"X-A": "hidden\r\nX-B: b"},
        {"Authorization: hidden": ""},
        {"X-A": b"hidden"},
        {"X-A": "hidden", "x-a": "hidden"},
        {"Content-Length": "1"},
        ["X-A: hidden"],
    ],
)
def test_a_bad_header_is_refused_at_once(headers):
    with pytest.raises(SettingsError, match="header") as refusal:
        Agent(headers=headers)
    assert "hidden" not in str(refusal.value)
