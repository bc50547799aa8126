"""--state and --resume."""

import subprocess
import sys
import time

import pytest

from tests.agent.fixtures import command, environment
from tests.agent.servers import KEY, Raw, Say, error
from vcli.model.conversation import INTERRUPTED


@pytest.fixture
def state(tmp_path):
    return ["--state", str(tmp_path / "state")]


def log(state):
    return command("vcli", *state, "-c", "cat log").stdout


def killed(state, server, when):
    argv = [sys.executable, "-m", "vcli.llm_agent", *state, "the task"]
    with subprocess.Popen(argv, env=environment(server), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as process:
        deadline = time.monotonic() + 60
        while not when() and time.monotonic() < deadline:
            time.sleep(0.01)
        process.kill()


def test_the_shell_lasts_between_commands(state):
    command("vcli", *state, "-c", "cd /tmp; x=5; f() { echo $x $(cat file); }; echo kept > file")
    assert command("vcli", *state, "-q", stdin="f").stdout == "5 kept\n"


@pytest.mark.slow
def test_the_conversation_lasts_and_holds_no_key(state, serve, tmp_path):
    server = serve("CMD: env", "DONE: first")
    command("vcli.llm_agent", *state, "one", server=server)
    command("vcli.llm_agent", *state, "!true", server=server)
    command("vcli.llm_agent", *state, "two", server=server)
    assert server.requests[2].turns[:-2] == server.requests[1].turns
    assert KEY.encode() not in (tmp_path / "state").read_bytes()


@pytest.mark.parametrize("protocol", ["text", "tool"])
@pytest.mark.slow
def test_a_task_that_met_its_limit_goes_on_with_each_command_run_once(state, serve, protocol):
    steps = [f"echo {number} >> log" for number in range(5)]
    server = serve(*(Say(calls=[step]) if protocol == "tool" else f"CMD: {step}" for step in steps), "DONE: counted")
    flags = [*state, "-q", "--max-steps", "2", "--protocol", protocol]
    runs = [command("vcli.llm_agent", *flags, start, server=server) for start in ["count", *["--resume"] * 3]]
    assert [(run.returncode, run.stdout) for run in runs] == [(3, ""), (3, ""), (0, "counted\n"), (0, "counted\n")]
    assert log(state) == "0\n1\n2\n3\n4\n" and len(server.requests) == 6 and INTERRUPTED not in server.requests[-1].text


@pytest.mark.parametrize("answered", [0, 1])
@pytest.mark.slow
def test_a_kill_while_waiting_for_the_model_repeats_only_the_request(state, serve, answered):
    script = ["CMD: echo once >> log", "DONE: ok"]
    server = serve(*script[:answered], Raw(500, delay=30), *script[answered:])
    killed(state, server, lambda: len(server.requests) > answered)
    assert command("vcli.llm_agent", *state, "-q", "--resume", server=server).stdout == "ok\n"
    assert server.requests[answered + 1].turns == server.requests[answered].turns and log(state) == "once\n"


@pytest.mark.slow
def test_a_command_that_was_cut_off_is_reported_and_not_run_again(state, serve):
    page = serve(Raw(200, "seen"))
    server = serve("CMD: echo 1 >> log", f"CMD: curl -s http://{page.host}/; sleep 60", "DONE: ok")
    state += ["--allow", page.host]
    killed(state, server, lambda: page.requests)
    assert command("vcli.llm_agent", *state, "-q", "--resume", server=server).stdout == "ok\n"
    assert (server.requests[-1].last, len(page.requests), log(state)) == (INTERRUPTED, 1, "1\n")


def test_a_failure_of_the_provider_can_be_resumed(state, serve):
    server = serve(error(401), "DONE: ok")
    assert command("vcli.llm_agent", *state, "the task", server=server).returncode == 1
    assert command("vcli", *state, "-q", "--resume", server=server).stdout == "ok\n"
    assert server.requests[1].turns == server.requests[0].turns


def test_what_cannot_be_resumed_is_said_in_a_sentence(state, tmp_path):
    assert "needs --state" in command("vcli.llm_agent", "--resume").stderr
    assert "nothing to resume" in command("vcli.llm_agent", *state, "--resume").stderr
    (tmp_path / "state").write_text("my notes\n")
    done = command("vcli", *state, "-c", "echo ran")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert (tmp_path / "state").read_text() == "my notes\n"
