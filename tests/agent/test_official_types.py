"""Our requests, and the scripted replies that the other tests rest on, against the official packages' types."""

from collections.abc import Iterator

import pytest

from tests.agent.servers import REPLIES, Say

pytest.importorskip("openai", reason="the openai package is not installed")
pytest.importorskip("anthropic", reason="the anthropic package is not installed")

from anthropic import types as anthropic  # noqa: E402
from openai.types import chat, responses  # noqa: E402
from pydantic import TypeAdapter  # noqa: E402

# The request, the plain reply, and an event of the stream.
TYPES = {
    "chat": (chat.CompletionCreateParams, chat.ChatCompletion, chat.ChatCompletionChunk),
    "responses": (responses.ResponseCreateParams, responses.Response, responses.ResponseStreamEvent),
    "messages": (anthropic.MessageCreateParams, anthropic.Message, anthropic.RawMessageStreamEvent),
}


def drained(value):
    """pydantic checks an Iterable only as it is read."""
    if isinstance(value, dict):
        return {key: drained(item) for key, item in value.items()}
    return [drained(item) for item in value] if isinstance(value, list | Iterator) else value


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("protocol", ["text", "tool"])
@pytest.mark.parametrize("wire", TYPES)
def test_requests(scripted, wire, protocol, stream):
    thinking = "" if wire == "chat" else "hm"  # in that format it is an extension of other providers
    step = Say("Looking.", ["ls", "pwd"], thinking) if protocol == "tool" else Say("CMD: ls", thinking=thinking)
    agent, requests = scripted(step, "DONE: ok", wire=wire, protocol=protocol, stream=stream)
    agent.ask("first")
    agent.ask("second")
    adapter = TypeAdapter(TYPES[wire][0])
    for seen in requests:
        assert drained(adapter.validate_python(seen.body)) == seen.body  # a field that it does not know is dropped


@pytest.mark.parametrize("say", [Say("DONE: ok"), Say("Looking.", ["ls"], "hm"), Say("CMD: l", cut_off=True)])
@pytest.mark.parametrize("wire", TYPES)
def test_scripted_replies(wire, say):
    _, reply_type, event_type = TYPES[wire]
    body, events = REPLIES[wire](say, 1)
    assert reply_type.model_validate(body)
    adapter = TypeAdapter(event_type)
    assert all(adapter.validate_python(event) for event in events if event != "[DONE]")
