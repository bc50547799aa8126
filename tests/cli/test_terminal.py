"""Both entry points on a pseudo-terminal."""

import os
import re
import select
import subprocess
import sys
import time

import pytest

from tests.agent.fixtures import environment
from tests.agent.servers import Raw, Say

pytest.importorskip("termios", reason="there are no pseudo-terminals here")
pytestmark = pytest.mark.slow

# Makes the terminal on stdout the controlling one, as a login does, and becomes the entry point.
LOGIN = (
    "import fcntl, os, sys, termios; fcntl.ioctl(1, termios.TIOCSCTTY, 0); "
    "os.execv(sys.executable, [sys.executable, '-m', *sys.argv[1:]])"
)


class Terminal:
    def __init__(self, *arguments, piped=None, server=None, **variables):
        self.keyboard, device = os.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-c", LOGIN, *arguments],
            stdin=device if piped is None else subprocess.PIPE,
            stdout=device,
            stderr=device,
            env=environment(server, **variables),
            start_new_session=True,
        )
        os.close(device)
        if piped is not None:
            self.process.stdin.write(piped.encode())
            self.process.stdin.close()
        self.screen, self.seen = b"", 0

    def type(self, keys):
        os.write(self.keyboard, keys.encode())

    def expect(self, text):
        deadline = time.monotonic() + 30
        while (at := self.screen.find(text.encode(), self.seen)) < 0:
            assert self.read(deadline), f"no {text!r} in {self.screen[self.seen :]!r}"
        self.seen = at + len(text.encode())

    def answer(self, prompt, keys):
        self.expect(prompt)
        self.type(keys)

    def read(self, deadline):
        try:
            ready = select.select([self.keyboard], [], [], max(0, deadline - time.monotonic()))[0]
            data = os.read(self.keyboard, 4096) if ready else b""
        except OSError:  # the other side has closed
            data = b""
        self.screen += data
        return data

    def wait(self):
        while self.read(time.monotonic() + 30):
            pass
        assert b"Traceback" not in self.screen
        return self.process.wait(5)


@pytest.fixture
def terminal():
    opened = []

    def start(*arguments, **keywords):
        opened.append(Terminal(*arguments, **keywords))
        return opened[-1]

    yield start
    for each in opened:
        each.process.kill()
        each.process.wait()
        os.close(each.keyboard)


def test_the_repository_example(terminal, serve):
    releases = serve(Raw(200, '{\n  "id": 1,\n  "tag_name": "v33.0.2"\n}\n'))

    def self_call(seen):
        return re.search(r"Self-call: (.*)", seen.turns[0]["content"])[1]

    server = serve(
        lambda seen: f"CMD: ask_human Which repository (e.g., python/cpython)? {self_call(seen)}",
        lambda seen: (
            f"CMD: curl http://{releases.host}/repos/{seen.last}/releases/latest | grep tag_name {self_call(seen)}"
        ),
        lambda seen: f"DONE: the latest release of nextcloud/server is {seen.last.split(chr(34))[3]}.",
    )
    task = "ask_agent ask which repository I mean (owner/name), then tell me its newest release\n"
    user = terminal("vcli.llm_agent", "--allow", releases.host, piped=task, server=server, NO_COLOR="1")
    user.expect(f"llm> {task.strip()}\r\nllm> cat AGENT.md | pack | curl {server.url} ...")
    user.answer("[agent asks] Which repository (e.g., python/cpython)?\r\nhuman> ", "nextcloud/server\n")
    user.expect("DONE: the latest release of nextcloud/server is v33.0.2.\r\n3 steps, 330 tokens")
    assert user.wait() == 0 and b"\x1b" not in user.screen
    assert releases.requests[0].path == "/repos/nextcloud/server/releases/latest"


def test_the_shell_has_history_completion_and_a_continuation_prompt(terminal):
    pytest.importorskip("readline", reason="this Python has no line editing")
    user = terminal("vcli")
    user.answer("vcli> ", "mkdir /tmp/folder; echo in > '/tmp/folder/a b'\n")
    user.answer("vcli> ", "cat /tmp/fo\t\t| uppe\t\n")
    user.answer("IN\r\n", "")
    user.answer("vcli> ", "\x1b[A\n")
    user.answer("IN\r\n", "")
    user.answer("vcli> ", "for n in 1 2; do\n")
    user.answer("do\r\n", "")
    user.answer("> ", "echo n$n; done\n")
    user.expect("n1\r\nn2\r\n")
    user.answer("vcli> ", "\x04")
    assert user.wait() == 0


@pytest.mark.parametrize("endless", ["sleep 99", "yes | wc -l", "while :; do :; done", "cat"])
def test_ctrl_c_stops_the_command_and_not_the_repl(terminal, endless):
    user = terminal("vcli")
    user.answer("vcli> ", f"x=kept; upper started; {endless}\n")
    user.answer("STARTED", "\x03")
    user.answer("vcli> ", "upper $x; exit 3\n")
    user.expect("KEPT")
    assert user.wait() == 3


def test_the_spinner_the_stream_and_ctrl_c_with_the_conversation_intact(terminal, serve):
    server = serve("CMD: echo early", Raw(200, delay=50), Say("DONE: " + "word " * 500, pause=0.1), "DONE: all well")
    user = terminal("vcli.llm_agent", server=server)
    user.answer("llm> ", "the first task\n")
    user.expect("\x1b[2mearly")
    user.answer("waiting for m, 1.", "\x03")
    user.expect("interrupted")
    user.answer("llm> ", "the second\n")
    user.answer("\x1b[1;32mDONE: word word", "\x03")
    user.answer("llm> ", "what's next?\n")
    user.expect("DONE: all well")
    user.answer("llm> ", "exit\n")
    assert user.wait() == 0
    assert all(said in server.requests[-1].text for said in ("the first task", "early", "the second", "what's next?"))


def test_control_characters_cannot_drive_the_terminal(terminal, serve):
    hostile = "a\x1b]0;title\x07\x1b[2J\x9b2J\u202eb"
    page = serve(Raw(200, hostile))
    server = serve(f"CMD: curl {page.host} # {hostile}", f"CMD: ask_human {hostile}", f"DONE: {hostile}")
    user = terminal("vcli.llm_agent", "--allow", page.host, piped=f"ask_agent go\n!curl {page.host}", server=server)
    user.answer("human> ", "x\n")
    assert user.wait() == 0
    assert not re.search("[\x1b\x07\x9b\u202e]", re.sub(r"\x1b\[[\d;]*m", "", user.screen.decode()))
    assert user.screen.count(rb"a\x1b]0;title\x07") == 6


def test_confirm_and_a_host_that_is_not_allowed(terminal, serve):
    page = serve(Raw(200, "the page"))
    server = serve(*[f"CMD: curl {page.host}/{number}" for number in range(4)], "DONE: ok")
    user = terminal("vcli.llm_agent", "--confirm", piped="go", server=server)
    run, allow = "Run this command? [y/N] ", f"Allow {page.host} from now on? [y/N] "
    for question, answer in [(run, ""), (run, "y"), (allow, "n"), (run, "y"), (allow, "y"), (run, "yes")]:
        user.answer(question, f"{answer}\n")
    assert user.wait() == 0
    assert [seen.path for seen in page.requests] == ["/2", "/3"]
    assert "declined" in server.requests[1].last and "--allow" in server.requests[2].last


@pytest.mark.parametrize(("keys", "left"), [("y\n", "new\n"), ("n\n", "old\n"), ("\x03", "old\n")])
def test_apply_shows_the_diff_and_asks(terminal, tmp_path, keys, left):
    (tmp_path / "a.txt").write_text("old\n")
    run = terminal("vcli", "--mount", str(tmp_path), "--apply", "-c", "echo new > a.txt", TMPDIR=str(tmp_path))
    run.expect("\x1b[32m+new")
    run.answer("[y/N] ", keys)
    run.expect("applied to" if left == "new\n" else "kept in")
    assert (run.wait(), (tmp_path / "a.txt").read_text()) == (0, left)


def test_the_slash_commands(terminal, serve, tmp_path):
    (project := tmp_path / "project").mkdir()
    (project / "a.txt").write_text("old\n")
    server = serve("CMD: echo new > a.txt", "DONE: one", "CMD: echo newer > a.txt", "DONE: two", wire="messages")
    user = terminal("vcli.llm_agent", "--mount", str(project), server=server, NO_COLOR="1", TMPDIR=str(tmp_path))
    user.answer("llm> ", "/hel\t\n")
    user.expect("/apply  Write")
    user.answer("llm> ", "/project/a.txt is out of date\n")
    user.answer("DONE: one\r\n2 steps, 220 tokens (200 in, 20 out, 80 cached)", "")
    user.answer("llm> ", "/dif\n")
    user.answer("did you mean /diff?", "")
    user.answer("llm> ", "/diff\n")
    user.expect("-old\r\n+new\r\n")
    user.answer("llm> ", "/apply\n")
    user.answer("[y/N] ", "y\n")
    user.expect("applied")
    assert (project / "a.txt").read_text() == "new\n"
    user.answer("llm> ", "/clear\n")
    user.answer("forgotten", "")
    user.answer("llm> ", "/project\n")
    user.expect("DONE: two")
    user.answer("llm> ", "/undo\n")
    user.expect("undid: echo newer")
    user.answer("llm> ", "/diff\n")
    user.expect("nothing has changed")
    user.answer("llm> ", "/cost\n")
    user.expect("2 tasks, 4 steps, 440 tokens (400 in, 40 out, 160 cached)")
    user.answer("llm> ", "/exit\n")
    user.expect("In all: 2 tasks")
    assert user.wait() == 0 and (project / "a.txt").read_text() == "new\n"
    assert server.requests[0].last == "Task: /project/a.txt is out of date"
    assert "out of date" not in server.requests[2].text and server.requests[2].last == "Task: /project"


@pytest.mark.parametrize(
    "keys", [["one\r\rtwo\r!three\r"], ["one\r\rtwo\r!thr", "ee\r"], ["\x1b[200~one\r\rtwo\r!three\x1b[201~", "\r"]]
)
def test_a_paste_is_one_task(terminal, serve, keys):
    server = serve("DONE: ok")
    user = terminal("vcli.llm_agent", server=server)
    user.answer("llm> ", keys[0])
    for rest in keys[1:]:
        user.answer("!thr", rest)
    user.expect("DONE: ok")
    user.answer("llm> ", "/exit\n")
    assert user.wait() == 0 and [seen.last for seen in server.requests] == ["Task: one\n\ntwo\n!three"]


@pytest.mark.parametrize("hidden", ["echo f | xargs $v", 'eval "$v f"', "echo $($v f)", "find f -exec $v {} +"])
def test_confirm_judges_the_verbs_that_really_run(terminal, serve, hidden):
    steps = ["touch f; v=r; v+=m; echo | xargs; eval; find f", "touch f", f"{hidden}; touch g", "ls", "ls", "echo > f"]
    server = serve(*(f"CMD: {step}" for step in steps), "DONE: ok")
    user = terminal("vcli.llm_agent", "--confirm", "go", server=server)
    user.answer("a: always for echo, eval, find, touch, xargs;", "a\n")
    user.answer("It is about to run: rm f", "n it is needed\n")
    user.answer("always for ls;", "no, look with find\n")
    user.answer("always for ls;", "y\n")
    user.answer("always for >;", "\n")
    assert user.wait() == 0
    told = [seen.last for seen in server.requests[3:]]
    assert "the person declined: it is needed" in told[0] and told[1].endswith("The reason: look with find")
    assert told[2].startswith("AGENT.md\nf\nExit") and told[3].endswith("declined this command.")


@pytest.mark.parametrize("reply", ["First this.\nCMD: sleep 1.6 # once", "```sh\nsleep 1.6 # once\n```"])
def test_a_command_is_shown_once_and_its_wait_with_the_time(terminal, serve, reply):
    user = terminal("vcli.llm_agent", "go", server=serve(reply, "DONE: ok"))
    user.expect("\x1b[2mllm> cat AGENT.md | pack | curl http")
    user.expect("running, 1.")
    assert user.wait() == 0 and user.screen.count(b"# once") == 1 and b"Content-Type" not in user.screen
