"""What real servers send, and refuse, beyond their formats' documents."""

import json

import pytest

from tests.agent.servers import KEY, PATHS, Raw, Say, error, messages_reply
from tests.agent.test_send import call_and_result_ids, chunks, events_of
from vcli import Agent
from vcli.agent import corrections

A, B = (json.dumps({"command": f"echo {word} >> log"}) for word in "ab")


def piece(arguments, name=None, **fields):
    return {"tool_calls": [{**fields, "function": {"name": name, "arguments": arguments}}]}


def named(arguments, **fields):
    return piece(arguments, "busybox", **fields)


def plain(finish="stop", usage=None, **message):
    return Raw(200, {"choices": [{"message": message, "finish_reason": finish}], "usage": usage})


STREAMS = {
    "one id at two indexes": ("a", [named(A, id="x", index=0), named(A, id="x", index=1)]),
    "the same, interleaved": (
        "a",
        [*(named(A[:9], id="x", index=at) for at in (0, 1)), *(piece(A[9:], index=at) for at in (0, 1))],
    ),
    "an id that changes": (
        "a",
        [named("", id="x", index=0), piece(A[:9], id="y", index=0), piece(A[9:], id="z", index=0)],
    ),
    "with the name repeated": (
        "a",
        [named(A[:9], id="x", index=0), named(A[9:], id="y", index=0), piece("", id="z", index=0)],
    ),
    "an index that changes": ("a", [named(A[:9], id="x", index=0), piece(A[9:], index=1)]),
    "all so far, each time": ("a", [named(A[:size], id="x", index=0) for size in (4, 9, 99, 99)]),
    "pieces, and then the whole": (
        "a",
        [named(A[:9], id="x", index=0), piece(A[9:], index=0), named(A, id="x", index=0)],
    ),
    "an empty object first": ("a", [named("{}", id="x", index=0), piece(A, index=0)]),
    "an object": ("a", [named({}, id="x", index=0), piece(json.loads(A), index=0)]),
    "a name in pieces": ("a", [piece("", "busy", id="x", index=0), piece(A, "box", index=0)]),
    "the older field": ("a", [{"function_call": {"name": "busybox"}}, {"function_call": {"arguments": A}}]),
    "two with one id": ("ab", [named(A, id="x", index=0), named(B, id="x", index=1)]),
    "two with no id at one index": ("ab", [named(A, id="", index=0), named(B, id="", index=0)]),
    "two, interleaved": (
        "ab",
        [named("", id="x", index=0), named("", id="y", index=1), piece(B, index=1), piece(A, index=0)],
    ),
    "a command that grows": ("", [named(A, id="x", index=0), named(A.replace("log", "logs"), id="x", index=0)]),
}


@pytest.mark.parametrize(("words", "deltas"), STREAMS.values(), ids=STREAMS)
def test_each_streamed_call_runs_once(scripted, words, deltas):
    agent, requests = scripted(chunks(*deltas), "ok", protocol="tool", files={"log": ""})
    assert agent.ask("go").answer == "ok"
    calls, results = call_and_result_ids(requests[1])
    assert agent.execute("cat log").split() == list(words) and calls == results and len(set(calls)) == len(calls)


@pytest.mark.parametrize("wire", PATHS)
def test_a_call_that_came_twice_runs_once_in_each_format(scripted, monkeypatch, wire):
    monkeypatch.setattr("tests.agent.servers.numbered_calls", lambda say, turn: [("x", "busybox", A)] * len(say.calls))
    agent, requests = scripted(Say(calls=[1, 2]), "ok", protocol="tool", wire=wire, stream=False)
    agent.ask("go")
    assert agent.execute("cat log") == "a" and call_and_result_ids(requests[1]) == (["x"], ["x"])


@pytest.mark.parametrize(
    "arguments",
    [
        '{"command": "echo a\necho\tb"}',
        json.dumps('{"command": "echo a; echo b"}'),
        '```json\n{"command": "echo a; echo b"}\n```',
    ],
)
def test_arguments_with_one_reading_are_taken_and_replayed_as_json(scripted, arguments):
    agent, requests = scripted(Say(calls=[("functions.busybox", arguments)]), "ok", protocol="tool")
    agent.ask("go")
    assert requests[1].last == "a\nb\nExit status: 0"
    assert "command" in json.loads(requests[1].turns[-2]["tool_calls"][0]["function"]["arguments"])


def test_a_call_that_came_as_text_is_run(scripted):
    agent, _ = scripted(f'<tool_call>{{"name": "busybox", "arguments": {A}}}</tool_call>', "ok", protocol="tool")
    assert (agent.ask("go").answer, agent.execute("cat log")) == ("ok", "a")


LAST = json.dumps({"choices": [{"delta": {"content": "DONE: ok"}, "finish_reason": "stop"}]})


@pytest.mark.parametrize(
    ("wire", "stream"),
    [
        ("chat", Raw(200, f"data: {LAST}\n\n")),
        ("chat", Raw(200, f'data: {LAST}\n\ndata: {{"usa')),
        ("chat", Raw(200, f"data: {LAST}\n\n", {"Content-Length": "999"})),
        ("chat", Raw(200, f'data:\n\ndata: {{"choices": []}}\ndata: {LAST}\ndata: [DONE]\n')),
        ("messages", Raw(200, messages_reply(Say("DONE: ok"), 1)[1][:-1])),
    ],
)
def test_a_stream_that_said_why_it_ended_is_whole(scripted, wire, stream):
    agent, requests = scripted(stream, wire=wire)
    assert (agent.ask("go").answer, len(requests)) == ("ok", 1)


@pytest.mark.parametrize("protocol", ["text", "tool"])
@pytest.mark.parametrize(
    "fault",
    [
        error(400, "Failed to call a function.", code="tool_use_failed", failed_generation="the prompt is too long"),
        error(500, "error parsing tool call: raw='ls', err=invalid character"),
        Raw(200, [{"error": {"message": "Parsing failed.", "code": "output_parse_failed"}}]),
        plain("function_call_filter: MALFORMED_FUNCTION_CALL"),
    ],
)
def test_a_call_that_the_server_could_not_read_is_the_models_slip(scripted, fault, protocol):
    agent, requests = scripted(fault, "DONE: ok", protocol=protocol)
    assert agent.ask("go").answer == "ok" and requests[1].last == corrections.for_unread_call(protocol)
    assert scripted(fault, protocol=protocol)[0].ask("go").reason == "format"


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "'messages.2' : for 'role:assistant' property 'reasoning_content' is unsupported"),
        Raw(422, {"detail": [{"loc": ["body", "messages", 2, "reasoning_content"], "input": "stream"}]}),
        error(400, "Extra inputs are not permitted"),
    ],
)
def test_reasoning_that_is_refused_is_left_out_from_then_on(scripted, refusal):
    step = Say(calls=["ls"], thinking="hm")
    agent, requests = scripted(step, refusal, step, "ok", protocol="tool")
    assert agent.ask("go").answer == "ok"
    assert ["reasoning_content" in seen.text for seen in requests] == [False, True, False, False]
    assert requests[-1].body["stream"]


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "System role not supported"),
        error(400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        error(400, "Developer instruction is not enabled for models/gemma"),
        error(400, "This model doesn't support system messages."),
        error(422, "Conversation roles must alternate user/assistant/user/assistant/..."),
        error(500, "Jinja Exception: Only user and assistant roles are supported!"),
    ],
)
def test_without_a_system_role_the_instructions_open_the_first_message(scripted, refusal):
    agent, requests = scripted(refusal, "CMD: true", "DONE: ok")
    assert agent.ask("go").answer == "ok"
    system, first, *rest = requests[0].turns
    assert requests[1].turns == [{"role": "user", "content": f"{system['content']}\n\n{first['content']}"}, *rest]
    assert requests[2].turns[0] == requests[1].turns[0]


@pytest.mark.parametrize(
    ("path", "switched", "model"),
    [
        ("/v1/chat/completions?v=1", "/v1/responses?v=1", "m"),
        ("/openai/deployments/mine/chat/completions?api-version=1", "/openai/v1/responses", "mine"),
    ],
)
@pytest.mark.parametrize(
    "refusal",
    [
        error(
            400, "Function tools with reasoning_effort are not supported. Use /v1/responses", param="reasoning_effort"
        ),
        error(404, "This model is only supported in v1/responses and not in v1/chat/completions."),
        error(400, "The chatCompletion operation does not work with the specified model", code="OperationNotSupported"),
    ],
)
def test_the_responses_format_is_taken_up_on_the_servers_word(serve, refusal, path, switched, model):
    server = serve(refusal, Say(calls=["ls"]), "ok")
    params = {"max_tokens": 99, "reasoning_effort": "low"}
    agent = Agent(endpoint=f"http://{server.host}{path}", model="m", api_key=KEY, protocol="tool", params=params)
    assert agent.ask("go").answer == "ok"
    assert [seen.path for seen in server.requests] == [path, switched, switched]
    last = server.requests[-1]
    assert last.body.items() >= {"model": model, "max_output_tokens": 99, "reasoning": {"effort": "low"}}.items()
    assert last.headers["Authorization"] == f"Bearer {KEY}"
    assert "not an allowed host" in agent.execute(f"curl -sS -d x 'http://{server.host}{switched}'")


def test_our_own_cap_is_lowered_for_a_model_with_a_smaller_one(scripted):
    agent, requests = scripted(error(400, "max_tokens: 16000 > 8192, the maximum allowed"), "DONE: ok", wire="messages")
    assert agent.ask("go").answer == "ok" and requests[1].body["max_tokens"] == 8000


@pytest.mark.parametrize(
    ("fault", "seconds"),
    [
        (error(429, details=[{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "31s"}]), 31),
        (error(429, "Rate limit reached on tokens per min: Limit 6000. Please try again in 7.5s. Visit"), 7.5),
        (error(429, "Please try again in 250ms."), 0.25),
        (error(429, "Too many tokens. Try again in 0m42.5s"), 42.5),
        (error(429, "Your prompt would exceed the token rate limit. Please retry after 9 seconds."), 9),
        (error(503, "Try again in 2 minutes"), 60),
        (error(429, retry_after=4), 4),
        (error(429, "try again in 9s", {"Retry-After": "2"}), 2),
        (Raw(200, [{"error": {"code": "rate_limit_exceeded", "message": "Please retry in 3.25s"}}]), 3.25),
        (error(500, "context deadline exceeded"), 0),
    ],
)
def test_a_wait_in_the_body_is_kept(scripted, monkeypatch, fault, seconds):
    monkeypatch.setattr("vcli.limits.Budget.sleep", lambda budget, wait: None)
    _, (retry,) = events_of(scripted(fault, "DONE: ok")[0], "retry")
    assert retry["seconds"] == seconds


REFUSED = {"content": [], "stop_reason": "refusal", "stop_details": {"category": "cyber", "explanation": "Malware."}}
FILTERED = {"finish_reason": "content_filter", "content_filter_results": {"violence": {"filtered": True}}}


@pytest.mark.parametrize(
    ("wire", "block", "words"),
    [
        ("responses", [{"type": "error", "code": "bio_policy", "message": "Not this."}], "Not this."),
        ("responses", [{"type": "response.failed", "response": {"error": {"code": "x_policy_violation"}}}], "x_policy"),
        ("chat", [{"error": {"code": "data_inspection_failed", "message": "Output is unfit"}}], "unfit"),
        ("chat", [{"error": {"message": "This was flagged by moderation"}}], "flagged"),
        ("chat", [{"choices": [FILTERED]}], "violence"),
        ("chat", {"choices": [{"message": {"content": "Well.", "refusal": "It is harmful."}}]}, "It is harmful."),
        ("chat", {"error": {"code": 403, "message": "Provider error", "metadata": {"raw": "Region"}}}, "Region"),
        ("messages", REFUSED, "Malware. (cyber)"),
        ("messages", [{"type": "message_delta", "delta": REFUSED}, {"type": "message_stop"}], "Malware."),
    ],
)
def test_a_block_is_not_resent_and_its_explanation_is_given(scripted, wire, block, words):
    agent, requests = scripted("CMD: seq 300", "CMD: seq 200", Raw(200, block), "DONE: ok", wire=wire)
    outcome = agent.ask("go")
    assert (outcome.reason, len(requests)) == ("provider", 3) and words in outcome.error
    assert agent.ask("again").answer == "ok" and all(turn["content"] for turn in requests[-1].turns)


@pytest.mark.parametrize("cached", [{"prompt_tokens_details": {"cached_tokens": 7}}, {"prompt_cache_hit_tokens": 7}])
def test_cached_tokens_are_counted(scripted, cached):
    agent, _ = scripted(plain(content="DONE: ok", usage={"prompt_tokens": 9, **cached}))
    assert agent.ask("go").usage == {"input_tokens": 9, "output_tokens": 0, "total_tokens": 9, "cached_tokens": 7}


@pytest.mark.parametrize("wire", PATHS)
@pytest.mark.parametrize("command", ["echo 17", "touch f"])
def test_a_repeated_successful_call_leads_to_an_answer(scripted, wire, command):
    def model(seen):
        return "17" if seen.body.get("tool_choice") in ("none", {"type": "none"}) else Say(calls=[command])

    agent, requests = scripted(model, wire=wire, protocol="tool")
    assert [(outcome.answer, outcome.steps) for outcome in map(agent.ask, "ab")] == [("17", 4)] * 2
    assert "final answer" in requests[2].last and "Run nothing more" in requests[3].last


def test_polling_is_no_repetition(scripted):
    agent, requests = scripted(*[Say(calls=["sleep 0; echo busy"])] * 4, "ok", protocol="tool")
    assert agent.ask("go").answer == "ok" and not any("tool_choice" in seen.body for seen in requests)


@pytest.mark.parametrize(
    "thought", ["<thought>a</thought>\n", "<|channel>thought\na<channel|>", "<|channel|>analysis<|message|>a<|end|>"]
)
def test_a_thought_is_not_streamed(scripted, thought):
    _, pieces = events_of(scripted(f"{thought}DONE: ok")[0], "text")
    assert "".join(piece["text"] for piece in pieces) == "DONE: ok"


WHOLE = {"choices": [{"message": {"content": "DONE: a"}, "finish_reason": "stop"}]}
LAST = {"choices": [{"delta": {"content": "DONE: a"}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    "reply",
    [
        plain(content="DONE: a", usage={"prompt_tokens": "12", "completion_tokens": "3"}),
        plain(content=["DONE: ", {"type": "thinking", "text": "hm"}, {"type": "output_text", "text": "a"}]),
        plain(content={"type": "text", "text": "DONE: a"}, tool_calls=[None]),
        Raw(200, ["null", "ping", ": keep-alive", {"choices": [None]}, LAST]),
        Raw(200, [WHOLE, "[DONE]"]),
        Raw(200, [{"choices": [{"delta": {"content": "DONE: a"}}]}, WHOLE]),
    ],
)
def test_a_reply_in_a_looser_shape_is_read(scripted, reply):
    outcome = scripted(reply, "DONE: asked again")[0].ask("go")
    assert outcome.answer == "a" and outcome.usage["total_tokens"] in (0, 15)


def test_a_call_without_its_function_object_is_run(scripted):
    agent, _ = scripted(plain(tool_calls=[{"id": "x", "name": "busybox", "arguments": A}]), "ok", protocol="tool")
    assert agent.ask("go").answer == "ok" and agent.execute("cat log") == "a"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ({"choices": None, "base_resp": {"status_code": 1008, "status_msg": "insufficient balance"}}, "is spent"),
        ({"code": 401, "msg": "token expired"}, "token expired"),
    ],
)
def test_an_error_under_another_name_is_explained(scripted, body, words):
    agent, requests = scripted(Raw(200, body))
    assert words in agent.ask("go").error and len(requests) == 1


def test_a_rate_limit_that_names_its_wait_is_retried_under_any_status(scripted):
    assert scripted(error(403, "Rate limit reached, try again in 1ms"), "DONE: a")[0].ask("go").answer == "a"


def test_our_own_cap_gives_way_in_a_small_window(scripted):
    def model(seen):
        words = f"maximum context length is 8192 tokens. However, you requested 700 + {seen.body['max_tokens']} tokens"
        return error(400, words) if seen.body["max_tokens"] > 7000 else "DONE: a"

    agent, requests = scripted(model, wire="messages")
    assert agent.ask("go").answer == "a" and [seen.body["max_tokens"] for seen in requests] == [16000, 8000, 4000]


@pytest.mark.parametrize("words", ["messages[2].content must be a string", "invalid message content type: <nil>"])
def test_a_call_is_replayed_with_empty_text_where_null_is_refused(scripted, words):
    agent, requests = scripted(Say(calls=["ls"]), error(400, words), "ok", protocol="tool")
    assert agent.ask("go").answer == "ok" and [seen.turns[-2]["content"] for seen in requests[1:]] == [None, ""]


@pytest.mark.parametrize(
    ("wire", "body"),
    [
        ("chat", [{"choices": [{"delta": {"content": "CMD: touch f"}, "finish_reason": "null"}]}]),
        (
            "responses",
            {"status": "in_progress", "output": [{"type": "message", "content": [{"text": "CMD: touch f"}]}]},
        ),
    ],
)
def test_a_reply_that_says_it_goes_on_is_not_run(scripted, wire, body):
    agent, _ = scripted(Raw(200, body), "DONE: a", wire=wire)
    assert agent.ask("go").answer == "a" and not agent.shell.fs.exists("f")


@pytest.mark.parametrize(
    ("wire", "events"),
    [
        ("messages", [{"type": "content_block_delta", "index": 0, "delta": {"text": "DONE: a"}}, "[DONE]"]),
        (
            "responses",
            [
                {"type": "response.output_text.delta", "delta": "DONE: a"},
                {"type": "response.completed", "response": {}},
            ],
        ),
    ],
)
def test_a_stream_of_only_the_pieces_is_read(scripted, wire, events):
    assert scripted(Raw(200, events), "DONE: asked again", wire=wire)[0].ask("go").answer == "a"
