"""`python -m vcli.llm_agent`, with no terminal."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import threading

import pytest

from tests.agent.fixtures import command, environment
from tests.agent.servers import KEY, Raw, Say, busy, error
from vcli import Agent, Shell
from vcli.cli.repl import material
from vcli.cli.stdio import Input, Output


def agent(*arguments, **keywords):
    return command("vcli.llm_agent", *arguments, **keywords)


def test_a_transcript(serve):
    server = serve("CMD: echo hi", "DONE: it said hi")
    done = agent(stdin="ask_agent say what's (here)\n", server=server)
    assert done.stdout.splitlines() == [
        "llm> ask_agent say what's (here)",
        f"llm> cat AGENT.md | pack | curl -X POST {server.url} -H 'Content-Type: application/json' "
        "-H 'Authorization: Bearer **********' -m 300 -d @-",
        "CMD: echo hi",
        "llm> echo hi",
        "hi",
        "DONE: it said hi",
    ]
    assert re.fullmatch(r"2 steps, 220 tokens \(200 in, 20 out\), [\d.]+ s\n", done.stderr)
    assert (done.returncode, server.requests[0].last) == (0, "Task: say what's (here)")


def test_piped_text_is_one_task_taken_whole(serve):
    server = serve("DONE: ok")
    agent(stdin="find the café's\n\nslowest | sort request\n".encode(), server=server, LC_ALL="C")
    assert [seen.last for seen in server.requests] == ["Task: find the café's\n\nslowest | sort request"]


def test_a_task_as_an_argument_with_flags_after_it(serve):
    server = serve("CMD: echo noise", "DONE: the answer")
    flags = [
        "--quiet",
        "--endpoint",
        server.url,
        "--model",
        "x",
        "--param",
        "seed=1",
        "--param",
        "user=me",
        "--no-stream",
    ]
    done = agent("find the slowest request", *flags, OPENAI_API_KEY=KEY)
    assert (done.stdout, done.stderr, done.returncode) == ("the answer\n", "", 0)
    first = server.requests[0]
    assert first.body == {"model": "x", "messages": first.turns, "seed": 1, "user": "me"}
    assert "Authorization" not in first.headers


def test_a_bang_makes_a_command_line_and_needs_no_model():
    assert agent(stdin="!echo a | upper\n").stdout == "llm> !echo a | upper\nA\n"
    assert agent("--quiet", "!echo a; exit 4").returncode == 4


@pytest.mark.parametrize("flags", [[], ["--follow", "model"]])
@pytest.mark.slow
def test_after_ask_agent_the_text_is_read_line_by_line(serve, flags):
    server = serve("CMD: ask_human Name (yours)? | tee f", "DONE: one", "DONE: two")
    done = agent(*flags, stdin="ask_agent first\nAda\nupper < f\n!cat f\nand what else?\n", server=server)
    assert "[agent asks] Name (yours)?\nhuman> Ada\n" in done.stdout
    assert "DONE: one\nllm> upper < f\nADA\nllm> !cat f\nAda\n" in done.stdout
    assert server.requests[1].last.startswith("Ada") and server.requests[2].last == "Task: and what else?"
    assert server.requests[2].turns[-2]["content"] == "DONE: one"


def test_with_nobody_to_ask_the_model_is_told(serve):
    server = serve("CMD: ask_human Who?", "DONE: ok")
    assert agent(stdin="go", server=server).returncode == 0
    assert "nobody can answer" in server.requests[1].last


def test_a_self_call_that_the_operator_types_is_followed(serve):
    server = serve("CMD: upper a", "DONE: ok")
    done = agent(f"!echo hello | pack | curl -d @- {server.url}", server=server)
    assert done.stdout.endswith("\nCMD: upper a\nllm> upper a\nA\nDONE: ok\n") and done.stdout.count("CMD:") == 1


@pytest.mark.parametrize(
    ("reply", "flags", "status", "words"),
    [
        (error(401), [], 1, "key is wrong"),
        (busy(503), ["--retries", "0"], 1, "503"),
        ("CMD: true", ["--max-steps", "2"], 3, "--max-steps"),
        ("CMD: true", ["--max-tokens", "1"], 3, "--max-tokens"),
        ("CMD: sleep 50", ["--max-seconds", "0.5"], 3, "--max-seconds"),
        (None, [], 2, "OPENAI_API_KEY"),
    ],
)
@pytest.mark.parametrize("text", ["go", "ask_agent go\n!true"])
@pytest.mark.slow
def test_a_failure_is_one_sentence_and_a_status(serve, reply, flags, status, words, text):
    done = agent("--quiet", *flags, stdin=text, server=reply and serve(reply))
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (status, "", 1)
    assert words in done.stderr


def test_no_task():
    assert agent().returncode == agent("").returncode == 2


@pytest.mark.parametrize("reply", ["CMD: sleep 50", Raw(429, headers={"Retry-After": "3600"})])
@pytest.mark.slow
def test_ctrl_c_gives_130(serve, reply):
    arguments = [sys.executable, "-m", "vcli.llm_agent", "go"]
    with subprocess.Popen(
        arguments, env=environment(serve(reply)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as run:
        next(line for line in run.stdout if b"llm> sleep" in line or b"retrying in 60 s" in line)
        run.send_signal(signal.SIGINT)
        assert b"Traceback" not in run.stdout.read() and run.wait() == 130


def test_json_gives_the_events_of_agent_ask(serve):
    server = serve(lambda seen: "CMD: echo hi" if "Task" in seen.last else "DONE: ok")
    printed = [json.loads(line) for line in agent("--json", "go", server=server).stdout.splitlines()]
    events = []
    Agent(endpoint=server.url, model="m", api_key=KEY).ask("go", on_event=events.append)
    events[-1]["seconds"] = printed[-1]["seconds"]
    assert printed == events


def test_the_tool_protocol(serve):
    server = serve(Say(calls=["upper a"]), "It is A.", wire="responses")
    assert agent("--protocol", "tool", "go", server=server).stdout.endswith("CMD: upper a\nllm> upper a\nA\nIt is A.\n")


def test_confirm_reads_stdin_and_takes_silence_for_no(serve):
    server = serve("CMD: echo 1", "CMD: echo 2", "CMD: echo 3", "DONE: ok")
    agent("--confirm", "go", stdin="n\ny\n", server=server)
    assert ["declined" in seen.last for seen in server.requests[1:]] == [True, False, True]


def test_a_secret(serve):
    site = serve(lambda seen: Raw(200, seen.path))
    server = serve(f"CMD: curl {site.host}/?t=$TOKEN", "DONE: ok")
    done = agent("--secret", f"TOKEN@{site.host}", "go", server=server, TOKEN="hush-hush-hush")
    assert site.requests[0].path == "/?t=hush-hush-hush"
    assert "hush" not in done.stdout + server.requests[1].text


def test_piped_text_goes_with_the_task(serve):
    server = serve("DONE: ok", "CMD: wc -l < /tmp/input-1.txt", "DONE: ok")
    agent("summarise this", stdin="\ufeffthe café's text\n", server=server)
    agent("count", stdin="line\n" * 10_000, server=server)
    assert server.requests[0].last == "Task: summarise this\n\nthe café's text"
    assert "saved in /tmp/input-1.txt" in server.requests[1].last and server.requests[2].last.startswith("10000\n")


@pytest.mark.parametrize(("task", "told"), [("go", "go"), ("go -", "go\n\nlate")])
@pytest.mark.slow
def test_a_pipe_that_stays_open_is_named_and_waited_for_only_if_asked(monkeypatch, task, told):
    monkeypatch.setattr(material, "QUIET_SECONDS", 0.01)
    monkeypatch.setattr(material, "PATIENCE", 0.1)
    reading, writing = os.pipe()
    late, said = threading.Timer(0.4, lambda: (os.write(writing, b"late"), os.close(writing))), io.StringIO()
    with open(reading, "rb") as pipe:
        late.start()
        assert material.with_piped_text(task, Input(pipe), Shell(), Output(said)) == told
        late.join()
    assert "waiting for the end of stdin" in said.getvalue() and ("going on" in said.getvalue()) == (task == "go")


@pytest.mark.parametrize(
    ("arguments", "piped"), [([], "café".encode("latin-1")), (["caf\udce9"], b""), (["go"], "hi".encode("utf-16"))]
)
@pytest.mark.slow
def test_a_task_that_is_not_utf8_is_refused(serve, arguments, piped):
    server = serve("DONE: ok")
    done = agent(*arguments, stdin=piped, server=server)
    assert (done.returncode, server.requests) == (2, []) and b"is not UTF-8" in done.stderr


def test_skills_are_listed_and_cannot_be_changed(serve, tmp_path):
    (tmp_path / "pdf").mkdir()
    (tmp_path / "pdf/SKILL.md").write_text("---\nname: pdf\ndescription: Fill in forms\n---\nThe steps\n")
    server = serve("CMD: pwd; tail -1 /skills/pdf/SKILL.md; touch /skills/x", "DONE: ok")
    assert agent("--skills", tmp_path, "go", server=server).returncode == 0
    assert "- pdf (/skills/pdf/SKILL.md): Fill in forms" in server.requests[0].turns[0]["content"]
    assert server.requests[1].last.startswith("/home/user\nThe steps\n") and "Read-only" in server.requests[1].last
