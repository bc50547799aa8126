"""The three formats, the single tool, and the faults that a provider can show."""

import json
import random
import re
import socket
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.agent.servers import KEY, OVERFLOW, PATHS, Raw, Say, busy, error
from vcli import Agent, Limits
from vcli.model.conversation import Conversation, Message, ToolCall
from vcli.model.window import SUMMING_UP

every_wire = pytest.mark.parametrize("wire", PATHS)
plain_and_streamed = pytest.mark.parametrize("stream", [False, True])


def call_and_result_ids(seen):
    text = json.dumps(seen.turns)
    calls = re.findall(r'"id": "(\w+)", "type": "function"|"tool_use", "id": "(\w+)"|"call_id": "(\w+)", "name"', text)
    results = re.findall(r'"(?:tool_call_id|tool_use_id|function_call_output", "call_id)": "(\w+)"', text)
    return ["".join(groups) for groups in calls], results


def chunks(*deltas, finish="stop"):
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    return Raw(200, [{"choices": []}, *events, {"choices": [{"delta": {}, "finish_reason": finish}]}, "[DONE]"])


def events_of(agent, kind):
    events = []
    outcome = agent.ask("go", on_event=events.append)
    return outcome, [event for event in events if event["type"] == kind]


@every_wire
@plain_and_streamed
@pytest.mark.parametrize("answers_streamed", [False, True])
def test_each_format_whichever_way_it_answers(scripted, wire, stream, answers_streamed):
    replies = [Say(text, stream=answers_streamed) for text in ("CMD: echo é✓", "DONE: voilà")]
    agent, requests = scripted(*replies, wire=wire, stream=stream)
    outcome = agent.ask("go")
    assert (outcome.answer, requests[1].last) == ("voilà", "é✓\nExit status: 0")
    cached = 0 if wire == "chat" else 80
    assert outcome.usage == {"input_tokens": 200, "output_tokens": 20, "total_tokens": 220, "cached_tokens": cached}
    assert requests[0].body.get("stream", False) == stream
    assert not {"stop", "temperature", "tools", "n"} & requests[0].body.keys()
    headers = requests[0].headers
    expected = (None, KEY, "2023-06-01") if wire == "messages" else (f"Bearer {KEY}", None, None)
    assert (headers["Authorization"], headers["x-api-key"], headers["anthropic-version"]) == expected


@every_wire
@plain_and_streamed
def test_the_single_tool(scripted, wire, stream):
    first = Say("Looking.", ["echo out; echo err >&2; exit 3", "echo second"], thinking="my own reasoning")
    agent, requests = scripted(first, "Plain answer.", wire=wire, stream=stream, protocol="tool")
    outcome = agent.ask("go")
    assert (outcome.answer, outcome.steps) == ("Plain answer.", 2)
    (tool,) = requests[0].body["tools"]
    tool = tool.get("function", tool)
    schema = tool.get("parameters") or tool["input_schema"]
    assert (tool["name"], list(schema["properties"]), schema["required"]) == ("busybox", ["command"], ["command"])
    assert call_and_result_ids(requests[1]) == (["call_1_0", "call_1_1"],) * 2
    assert "out\\nStderr: err\\nExit status: 3" in requests[1].text and requests[1].last == "second\nExit status: 0"
    assert '"my own reasoning"' in requests[1].text
    assert ('"signature": "signed"' in requests[1].text) == (wire == "messages")


@every_wire
@plain_and_streamed
def test_every_call_gets_one_result_whatever_happens(scripted, wire, stream):
    bad = [("busybox", '{"command": "touch x'), ("python", "{}"), ("busybox", '{"command": 5}'), "echo fine"]
    cut = Say(calls=["touch x", "touch x"], cut_off=True)
    agent, requests = scripted(
        Say(calls=bad),
        cut,
        Say(calls=["touch x"] * 2),
        "ok",
        wire=wire,
        stream=stream,
        protocol="tool",
        limits=Limits(steps=3),
    )
    assert [agent.ask("go").reason, agent.ask("again").reason] == ["steps", "done"]
    calls, results = call_and_result_ids(requests[-1])
    assert calls == results and len(calls) == 8
    assert all(
        told in requests[-1].text for told in ("must be JSON", "no tool named", "fine", "cut off", "Interrupted")
    )
    assert not agent.shell.fs.exists("x")


def test_a_call_without_a_result_gets_one_before_the_next_request(scripted):
    agent, requests = scripted("ok", protocol="tool")
    reply = Message("reply", "", [ToolCall("lost", "busybox", "{}")])
    agent.wiring.dialogue.conversation = Conversation("Hi", [Message("task", "old"), reply])
    agent.ask("go")
    assert call_and_result_ids(requests[0]) == (["lost"], ["lost"])


def test_a_made_up_id_is_nine_alphanumerics(scripted):
    call = {"function": {"name": "busybox", "arguments": {"command": "echo hi"}}}
    agent, requests = scripted(Raw(200, {"choices": [{"message": {"tool_calls": [call]}}]}), "ok", protocol="tool")
    agent.ask("go")
    assistant, result = requests[1].turns[-2:]
    assert re.fullmatch("[A-Za-z0-9]{9}", result["tool_call_id"]) and result["content"].startswith("hi")
    assert assistant["tool_calls"][0]["id"] == result["tool_call_id"]


def test_the_streams_of_gemini_ollama_and_openrouter(scripted):
    def call(id, command):
        return {"tool_calls": [{"id": id, "index": 0, "function": {"name": "busybox", "arguments": command}}]}

    signature = {"google": {"thought_signature": "sig"}}
    detail = {"type": "reasoning.text", "index": 0}
    stream = chunks(
        *({"reasoning_details": [detail | piece]} for piece in ({"text": "a"}, {"text": "b"}, {"signature": "s"})),
        call("one", '{"command": "echo 1"}'),
        {"tool_calls": [{"extra_content": signature}]},
        call("two", '{"command": '),
        {"tool_calls": [{"function": {"arguments": '"echo 2"}'}}]},
    )
    agent, requests = scripted(stream, "ok", protocol="tool")
    agent.ask("go")
    assistant, *results = requests[1].turns[-3:]
    assert [result["content"][0] for result in results] == ["1", "2"]
    assert assistant["tool_calls"][0]["extra_content"] == signature
    assert assistant["reasoning_details"] == [detail | {"text": "ab", "signature": "s"}]


def test_events_with_comments_crlf_and_several_data_lines(scripted):
    body = (
        ': ping\r\n\r\nevent: x\r\ndata: {"choices":\r\ndata: [{"delta": {"content": "DONE: ok"}}]}\r\n\r\ndata: [DONE]'
    )
    assert scripted(Raw(200, body))[0].ask("go").answer == "ok"


@every_wire
@pytest.mark.parametrize(
    "fault",
    [
        busy(429),
        busy(503),
        error(529),
        Raw(502, "<html>Bad gateway</html>"),
        Raw(200, {"error": {"code": 502, "message": "upstream"}}),
        Raw(200, [{"type": "error", "error": {"type": "overloaded_error"}}]),
        Raw(200, "{", {"Content-Length": "99"}),
        error(400, headers={"x-should-retry": "true"}),
        Say("CMD: touch x", dropped=True),
        Say("CMD: touch x", dropped=True, stream=False),
        Say(""),
        Say("<think>\nCMD: touch x\n</think>"),
    ],
)
def test_what_passes_is_retried_and_shown(scripted, wire, fault):
    agent, requests = scripted(fault, fault, "DONE: ok", wire=wire)
    outcome, retries = events_of(agent, "retry")
    assert (outcome.answer, outcome.steps, len(retries)) == ("ok", 1, 2)
    assert requests[0].text == requests[2].text and not agent.shell.fs.exists("x")


@pytest.mark.parametrize(("fault", "tries"), [(error(500), 7), (Say(""), 4)])
def test_retries_end(scripted, fault, tries):
    agent, requests = scripted(fault)
    assert (agent.ask("go").status, len(requests)) == (1, tries)


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "1.5"}, 1.5),
        ({"retry-after-ms": "250", "Retry-After": "9"}, 0.25),
        ({"Retry-After": "86400"}, 60),
        ({"Retry-After": formatdate(4e9, usegmt=True)}, 60),
        ({"Retry-After": formatdate(0, usegmt=True)}, 0),
        ({"Retry-After": "soon"}, 0),
    ],
)
def test_the_wait_that_was_asked_for_is_kept_up_to_a_cap(scripted, monkeypatch, headers, seconds):
    waits = []
    monkeypatch.setattr("vcli.limits.Budget.sleep", lambda budget, wait: waits.append(round(wait, 2)))
    _, retries = events_of(scripted(error(429, headers=headers), "DONE: ok")[0], "retry")
    assert waits == [retries[0]["seconds"]] == [seconds]


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (error(401, f"Incorrect API key: {KEY}"), "key is wrong"),
        (error(429, type="insufficient_quota"), "quota"),
        (error(429, details={"error_code": "enforced_spend_limit_reached"}), "quota"),
        (error(402), "quota"),
        (error(404, "no such model"), "no such model"),
        (error(400, "bad messages"), "bad messages"),
        (error(503, headers={"x-should-retry": "false"}), "503"),
        (Raw(400, '[{"error": {"message": "in a list"}}]'), "in a list"),
        (Raw(302, headers={"Location": "/elsewhere"}), "redirects"),
        (Raw(200, "<html>Welcome</html>"), "not a reply"),
        (Raw(200, {"hello": 1}), "not a reply"),
        (Raw(200, {"choices": [{"message": {"content": None, "refusal": "I will not"}}]}), "I will not"),
    ],
)
def test_what_cannot_pass_stops_at_once(scripted, fault, words):
    agent, requests = scripted(fault)
    outcome = agent.ask("go")
    assert (outcome.reason, outcome.answer, len(requests)) == ("provider", "", 1)
    assert words in outcome.error and KEY not in outcome.error and "\n" not in outcome.error


def test_a_dead_endpoint():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = Agent(endpoint=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1/responses").ask("go")
    assert outcome.status == 1 and "cannot reach" in outcome.error


@every_wire
@plain_and_streamed
def test_a_reply_that_was_cut_off_is_not_run(scripted, wire, stream):
    agent, requests = scripted(Say("CMD: touch x", cut_off=True), "DONE: ok", wire=wire, stream=stream)
    assert agent.ask("go").steps == 2
    assert "cut off" in requests[1].last and not agent.shell.fs.exists("x")


@pytest.mark.parametrize("field", ["max_tokens", "max_completion_tokens"])
def test_a_refused_cap_takes_its_other_name_once(scripted, field):
    (other,) = {"max_tokens", "max_completion_tokens"} - {field}
    refusal = error(400, f"Unsupported parameter: '{field}'. Use '{other}' instead.")
    agent, requests = scripted(refusal, "CMD: true", "DONE: ok", params={field: 99})
    assert agent.ask("go").answer == "ok"
    assert [(seen.body.get(field), seen.body.get(other)) for seen in requests] == [(99, None), (None, 99), (None, 99)]
    agent, requests = scripted(error(400, "max_tokens or max_completion_tokens is too large"), params={field: 99})
    assert (agent.ask("go").reason, len(requests)) == ("provider", 2)


@pytest.mark.parametrize("field", ["stop", "stream_options", "stream"])
def test_a_refused_optional_field_is_dropped(scripted, field):
    agent, requests = scripted(error(400, "Unsupported", param=field), "CMD: true", "DONE: ok", params={"stop": ["x"]})
    assert agent.ask("go").answer == "ok"
    assert [field in seen.body for seen in requests] == [True, False, False]


def test_thinking_that_is_bound_to_another_conversation_is_left_out(scripted):
    bound = error(400, "thinking block is bound to a different conversation")
    agent, requests = scripted(Say(calls=["ls"], thinking="hm"), bound, "ok", wire="messages", protocol="tool")
    assert agent.ask("go").answer == "ok"
    assert ["signed" in seen.text for seen in requests] == [False, True, False]
    assert call_and_result_ids(requests[2]) == (["call_1_0"],) * 2


@every_wire
@pytest.mark.parametrize("protocol", ["text", "tool"])
def test_history_is_append_only(scripted, wire, protocol):
    step = Say(calls=["cd /tmp"]) if protocol == "tool" else "CMD: cd /tmp"
    agent, requests = scripted(step, "DONE: 1", step, "DONE: 2", wire=wire, protocol=protocol)
    assert [agent.ask(task).answer for task in "ab"] == ["1", "2"]
    for before, after in pairwise(requests):
        assert after.turns[: len(before.turns)] == before.turns
        assert all(after.body.get(key) == before.body.get(key) for key in ("system", "instructions", "tools"))


def test_lone_surrogates_are_replaced(scripted):
    agent, requests = scripted("DONE: a\ud800b")
    assert agent.ask("go").answer == "a\ufffdb"


@pytest.mark.slow
@pytest.mark.parametrize(("wire", "protocol"), [("chat", "text"), ("responses", "tool"), ("messages", "tool")])
def test_300_steps_with_one_request_in_five_failing(scripted, wire, protocol):
    chance = random.Random(wire)

    def model(seen):
        if SUMMING_UP in seen.text:
            return "Counted some."
        number = 1 if seen.last.startswith("Task") else int(seen.last.split()[0]) + 1
        command = f"echo {number} | tee -a log"
        say = (
            Say("DONE: ok") if number > 300 else Say(calls=[command]) if protocol == "tool" else Say(f"CMD: {command}")
        )
        calls, results = call_and_result_ids(seen)
        assert calls == results and "count to 300" in seen.text
        if number < 4 or chance.random() > 0.2:
            return say
        return chance.choice([busy(429), busy(503), Say(say.text, say.calls, dropped=True), OVERFLOW])

    agent, requests = scripted(model, wire=wire, protocol=protocol, limits=Limits(steps=301))
    outcome = agent.ask("count to 300")
    assert (outcome.answer, outcome.steps) == ("ok", 301) and len(requests) > 350
    assert agent.execute("cat log").split() == [str(number) for number in range(1, 301)]
