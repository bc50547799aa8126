"""Overflows, and tasks that are longer than the model's context."""

import json
import re

import pytest

from tests.agent.servers import OVERFLOW, Raw, Say, chat_reply, error
from tests.agent.test_send import call_and_result_ids, events_of
from vcli import Agent, Limits
from vcli.model import failures
from vcli.model.window import SUMMING_UP

STEPS = [f"CMD: seq {number} 100" for number in range(6)]


def counted(text, tokens, **fields):
    return Raw(200, chat_reply(Say(text), 1)[0] | {"usage": {"prompt_tokens": tokens}, **fields})


@pytest.mark.parametrize(
    ("words", "window"),
    [
        ("prompt is too long: 210000 tokens > 200000 maximum", 200000),
        ("request (5000 tokens) exceeds the available context size (4096 tokens)", 4096),
        ("The input token count (9) exceeds the maximum number of tokens allowed (1048575)", 1048575),
        ("This model's maximum context length is 8,192 tokens", 8192),
        ("InternalError.Algo.InvalidParameter: Range of input length should be [1, 6000]", 6000),
        ("The input (9000 tokens) is longer than the model's context length (8192 tokens).", 8192),
        ("the input length exceeds the context length", None),
        ("prompt too long; exceeded max context length by 900 tokens", None),
        ("Input tokens exceed the configured limit of 272000 tokens.", 272000),
        ("Your input exceeds the context window of this model.", None),
        ("`inputs` tokens + `max_new_tokens` must be <= 4096", 4096),
        ("The number of tokens to keep from the initial prompt is greater than the context length", None),
        ("Your request exceeded model token limit: 262144", 262144),
        ("Prompt contains 40000 tokens, too large for model with 32768 maximum context length", None),
        ("Please reduce the length of the messages or completion.", None),
        ("Total tokens of image and text exceed max message tokens", None),
    ],
)
def test_an_overflow_is_known_by_what_it_says(words, window):
    found = failures.from_body({"error": {"code": 400, "message": words}})
    assert (found.remedy, found.window) == ("shrink", window)


@pytest.mark.parametrize(
    ("wire", "overflow"),
    [
        ("chat", OVERFLOW),
        ("chat", error(400, "Range of input length should be [1, 6000]")),
        ("chat", error(429, "Request too large for m on tokens per min")),
        ("chat", Raw(413, "<html>nginx</html>")),
        ("chat", Raw(400)),
        ("chat", error(400, "Provider returned error")),
        ("chat", Raw(200, [{"error": {"message": "Your input exceeds the context window"}}])),
        ("chat", Say(cut_off=True)),
        ("responses", Say(cut_off=True)),
        (
            "messages",
            Raw(
                200, {"content": [{"type": "text", "text": "CMD: rm"}], "stop_reason": "model_context_window_exceeded"}
            ),
        ),
    ],
)
def test_an_overflow_shrinks_the_history_and_keeps_the_task(scripted, wire, overflow):
    agent, requests = scripted(*STEPS, overflow, "DONE: ok", wire=wire)
    assert agent.ask("the real task").answer == "ok"
    before, after = requests[len(STEPS)], requests[-1]
    assert len(after.text) < len(before.text) - 500
    assert "the real task" in after.text and "greeting.txt" in after.text and after.last == before.last
    assert "seq 0 100\n0\n1\n" in agent.shell.fs.read_text(re.search(r"/tmp/history\S+", after.text)[0])


def test_a_guess_is_tried_once_and_loses_nothing(scripted):
    agent, requests = scripted(*STEPS, error(400, "no"))
    assert agent.ask("go").reason == "provider" and len(requests) == len(STEPS) + 2
    assert [message["content"] for message in agent.messages if message["kind"] == "reply"] == STEPS


def test_a_cap_that_was_spent_on_thinking_is_no_overflow(scripted):
    agent, requests = scripted(*STEPS, Say(thinking="hm", cut_off=True), "DONE: ok", params={"max_tokens": 10})
    assert agent.ask("go").answer == "ok" and "cut off" in requests[-1].last and STEPS[0] in requests[-1].text


def test_one_result_that_is_too_large_is_cut_down_and_saved(scripted):
    agent, requests = scripted("CMD: seq 3000", lambda seen: OVERFLOW if len(seen.text) > 5000 else "DONE: ok")
    assert agent.ask("go").answer == "ok"
    saved = agent.shell.fs.read_text(re.search(r"/tmp/history\S+", requests[-1].last)[0])
    assert saved == agent.execute("seq 3000") + "\nExit status: 0\n"


def test_a_request_is_never_resent_unchanged_after_an_overflow(scripted):
    agent, requests = scripted("CMD: seq 999", OVERFLOW)
    assert "context is full" in agent.ask("go").error
    assert len({seen.text for seen in requests}) == len(requests) < 15


class LongTask:
    """A model that finds a fact at step 3, and at the end reads it back from the file that its summary names."""

    def __init__(self, steps):
        self.steps, self.step, self.summaries = steps, 0, 0

    def reply(self, text, last):
        if SUMMING_UP in text:
            self.summaries += 1
            return f"Summary {self.summaries}. " + "".join(re.findall(r"The code is \w+\.", text)[:1])
        assert "the long task" in text
        self.step += 1
        if self.step == 3:
            return "CMD: seq 40; cat fact; seq 40; rm fact"
        if self.step < self.steps - 1:
            return f"CMD: seq {self.step} {self.step + 80}"
        assert f"Summary {self.summaries}. The code is quince." in text
        return (
            f"CMD: grep -m1 code {re.search(r'/tmp/history[-.a-z0-9]+', text)[0]}"
            if self.step < self.steps
            else f"DONE: {last}"
        )

    def send(self, conversation):
        chat = conversation.as_chat()
        assert len(json.dumps(chat)) / 4 < 3000
        return self.reply(str(chat), chat[-1]["content"])


def do_long_task(agent, steps):
    agent.shell.write("fact", "The code is quince.\n")
    outcome = agent.ask("the long task")
    assert outcome.answer.startswith("The code is quince.") and outcome.steps == steps, outcome


@pytest.mark.slow
@pytest.mark.parametrize("window", ["given", "told", "untold"])
@pytest.mark.parametrize(("wire", "protocol"), [("chat", "text"), ("messages", "tool"), ("responses", "tool")])
def test_300_steps_in_a_window_of_8000(scripted, wire, protocol, window, tmp_path):
    task, refused = LongTask(300), []

    def model(seen):
        if len(seen.text) / 4 > 8000:
            refused.append(seen)
            return error(400, "The maximum context length is 8000 tokens") if window == "told" else OVERFLOW
        calls, results = call_and_result_ids(seen)
        assert calls == results and not (SUMMING_UP in seen.text and "tools" in seen.body)
        reply = task.reply(seen.text, seen.last)
        say = Say(calls=[reply[5:]]) if protocol == "tool" and reply.startswith("CMD") else Say(reply)
        say.input_tokens = len(seen.text) // 4
        return say

    settings = {"context_tokens": 8000} if window == "given" else {}
    agent, _ = scripted(model, wire=wire, protocol=protocol, limits=Limits(steps=300), state=tmp_path / "s", **settings)
    with agent:
        do_long_task(agent, 300)
    assert len(refused) == (window != "given") and task.summaries < 30
    with Agent(state=tmp_path / "s") as reopened:
        assert reopened.messages == agent.messages and "quince" in reopened.execute("cat /tmp/history*")


def test_a_model_of_ones_own_is_kept_in_its_window():
    do_long_task(Agent(model=LongTask(40), context_tokens=3000), 40)


@pytest.mark.parametrize("summary", [error(400), "CMD: touch planted"])
def test_without_a_summary_the_steps_are_listed(scripted, summary):
    steps = iter([*(f"CMD: seq {number} 200" for number in range(14)), "DONE: ok"])
    agent, requests = scripted(lambda seen: summary if SUMMING_UP in seen.text else next(steps), context_tokens=3000)
    assert agent.ask("go").answer == "ok"
    assert any(SUMMING_UP in seen.text for seen in requests) and not agent.shell.fs.exists("planted")
    assert "CMD: seq 0 200" in agent.messages[0]["content"]


def test_one_conversations_measure_is_not_anothers(scripted):
    def model(seen):
        if "inner" in seen.last:
            return counted("DONE: inner", 5900)
        return ["CMD: seq 99", "CMD: seq 98", "CMD: subtask inner", "DONE: ok"][min(len(requests), 4) - 1]

    agent, requests = scripted(lambda seen: "DONE: ok" if len(requests) > 4 else model(seen), context_tokens=6000)
    outcome, notices = events_of(agent, "notice")
    assert (outcome.answer, notices, len(requests)) == ("ok", [], 5)


@pytest.mark.parametrize(
    ("listed", "is_known", "window"),
    [(3000, True, 3000), (None, True, 4096), (None, False, 3000), (99999, True, 99999)],
)
def test_ollama_never_acts_on_a_prompt_that_it_cut(scripted, listed, is_known, window):
    steps, lost = iter(range(24)), []

    def ollama(seen):
        if seen.path == "/api/ps":
            return Raw(200, {"models": [{"name": "m:latest", "context_length": listed}]}) if listed else Raw(404)
        tokens, mark = len(seen.text) // 4, {"system_fingerprint": "fp_ollama"} if is_known else {}
        if tokens > window:
            lost.append(seen)
            return counted("CMD: echo >> lost", window, **mark)
        step = "Some." if SUMMING_UP in seen.text else next((f"CMD: seq {n} 200" for n in steps), "DONE: ok")
        return counted(step, tokens, **mark)

    agent, requests = scripted(ollama, files={"lost": ""})
    assert agent.ask("the real task").answer == "ok"
    assert (len(lost), agent.shell.fs.read_text("lost")) == ((0, "") if is_known else (2, "\n"))
    assert [seen.path for seen in requests].count("/api/ps") == is_known
    assert ("history" in requests[-1].text) == (window < 99999)


def test_a_count_that_never_changes_is_no_sign_of_a_cut(scripted):
    agent, _ = scripted(*(counted(text, 1500) for text in [*STEPS, "DONE: ok"]))
    outcome, notices = events_of(agent, "notice")
    assert (outcome.answer, notices) == ("ok", [])


def test_a_task_that_ollama_cannot_hold_is_refused(scripted):
    agent, _ = scripted(counted("DONE: a guess", 4096, system_fingerprint="fp_ollama"), Raw(404))
    assert "OLLAMA_CONTEXT_LENGTH" in agent.ask("word " * 5000).error


def test_an_unchanged_message_is_saved_as_the_very_same_dict(scripted):
    agent, _ = scripted("CMD: true", "DONE: ok")
    agent.ask("go")
    conversation = agent.wiring.dialogue.conversation
    before = conversation.to_json()["messages"]
    agent.ask("again")
    assert all(old is new for old, new in zip(before, conversation.to_json()["messages"], strict=False))
