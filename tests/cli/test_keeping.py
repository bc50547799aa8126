"""However a run ends, its work is kept; and only work that was finished is applied."""

import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.agent.fixtures import command, environment
from tests.agent.servers import Raw
from tests.mounts.folders import make, needs_git, texts

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform == "win32", reason="needs signals")]
EDIT = "echo new > a"


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "states"))
    monkeypatch.chdir(make(tmp_path / "my project", {"a": "old\n"}))
    return tmp_path / "my project"


def start(*flags, server=None, **streams):
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
    argv = [sys.executable, "-m", "vcli", "--mount", ".", *flags]
    return subprocess.Popen(argv, env=environment(server), start_new_session=True, **streams)


def private_patch(project):
    (path,) = project.parent.glob("*/**/changes.patch")
    assert path.parent.stat().st_mode & 0o077 == 0 and texts(project)["a"] == "old\n"
    return path.read_text()


@needs_git
def test_with_neither_flag_the_message_gives_the_command_that_applies_the_work(project):
    done = command("vcli", "--mount", ".", "-c", EDIT)
    assert done.returncode == 0 and "+new\n" in private_patch(project)
    subprocess.run(re.search("`(.*)`", done.stderr)[1], shell=True, cwd="/", check=True)
    assert texts(project) == {"a": "new\n"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("wait", ["sleep 50", "yes | grep x & while :; do :; done"])
def test_a_signal_keeps_the_work_and_applies_nothing(project, number, wait):
    with start("--apply", "-c", f"{EDIT}; echo ready; {wait}") as process:
        process.stdout.readline()
        process.send_signal(number)
        assert b"changes.patch" in process.communicate(timeout=30)[1]
    assert process.returncode == 128 + number and "+new\n" in private_patch(project)


@pytest.mark.parametrize("name", ["SIGALRM", "SIGXCPU", "SIGUSR1"])
def test_so_does_a_schedulers_signal(project, name):
    test_a_signal_keeps_the_work_and_applies_nothing(project, getattr(signal, name), "sleep 50")


def test_a_reader_that_goes_away_takes_no_work_with_it(project):
    with start("-c", f"{EDIT}; yes", stderr=subprocess.STDOUT) as process:
        process.stdout.readline()
        process.stdout.close()
    assert process.returncode == 141 and "+new\n" in private_patch(project)


def test_a_terminal_that_closes_takes_no_work_with_it(project):
    from tests.cli.test_terminal import Terminal

    terminal = Terminal("vcli", "--mount", ".", "--apply")
    terminal.type(f"{EDIT}; echo do''ne\n")
    terminal.expect("done")
    os.close(terminal.keyboard)
    terminal.process.wait(30)
    assert "+new\n" in private_patch(project)


@pytest.mark.parametrize(
    ("script", "flags"),
    [(f"{EDIT}; false", []), ("{ echo new; while :; do :; done; } > a", ["--timeout", "0.5"])],
)
def test_a_script_that_fails_is_not_applied(project, script, flags):
    done = command("vcli", "--mount", ".", "--apply", *flags, "-c", script)
    assert done.returncode and "did not succeed" in done.stderr and "+new\n" in private_patch(project)


def test_a_task_that_fails_is_not_applied_and_its_report_is_kept(project, serve):
    server = serve(f"CMD: {EDIT}; echo found > ~/report.md", Raw(400, {"error": {"message": "no"}}))
    done = command("vcli.llm_agent", "--mount", ".", "--apply", "do it", server=server)
    assert done.returncode == 1 and "+new\n" in private_patch(project)
    assert Path(re.search(r"\S+/home/user/report.md$", done.stderr, re.MULTILINE)[0]).read_text() == "found\n"
    assert len(texts(project.parent / "tmp")) == 2


def test_an_exception_takes_no_work_with_it(project):
    make(
        project.parent,
        {
            "verbs.py": "from vcli.cli import main\n"
            "main.run_script = lambda shell, *_: shell.run('echo new > a') and 1 / 0"
        },
    )
    done = command("vcli", "--mount", ".", "--apply", "--verbs", "../verbs.py", "-c", ":")
    assert "ZeroDivisionError" in done.stderr and "+new\n" in private_patch(project)


@pytest.mark.parametrize(("last", "is_applied"), [(":", True), ("echo ready; sleep 50", False)])
def test_a_server_applies_on_sigterm_unless_a_call_is_under_way(project, last, is_applied):
    with start("--mcp", "--apply") as process:
        for number, line in enumerate([EDIT, last]):
            params = {"name": "busybox", "arguments": {"command": line}}
            call = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
            process.stdin.write(json.dumps(call).encode() + b"\n")
            process.stdin.flush()
            if "sleep" in line:
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(2)
            else:
                assert b'"result"' in process.stdout.readline()
        process.terminate()
        process.wait(30)
    assert texts(project) == {"a": "new\n"} if is_applied else "+new\n" in private_patch(project)


def test_a_server_does_not_apply_what_a_limit_cut_short(project):
    params = {"name": "busybox", "arguments": {"command": f"{EDIT}; sleep 50"}}
    call = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    command("vcli", "--mount", ".", "--mcp", "--apply", "--timeout", "0.1", stdin=call + "\n")
    assert texts(project) == {"a": "old\n"} and "+new\n" in private_patch(project)


def test_an_earlier_patch_is_never_destroyed_or_shown(project):
    def run(script):
        return command("vcli", "--mount", ".", "--patch", "fix.patch", "--state", "../state", "-c", script)

    run(EDIT)
    first = texts(project)["fix.patch"]
    assert run("ls; echo old > a").stdout == "a\n" and texts(project) == {"a": "old\n", "fix.patch": first}
    assert "fix.patch.~1~" in run("echo other > a").stderr
    assert texts(project)["fix.patch.~1~"] == first and "+other" in texts(project)["fix.patch"]
    assert run("ls").stdout == "a\n"


@pytest.mark.parametrize("place", ["-", "/dev/stdout"])
def test_a_patch_may_go_to_the_output(project, place):
    with open("../log", "w") as log:
        start("--patch", place, "-c", EDIT, stdin=subprocess.DEVNULL, stdout=log, stderr=log).wait(30)
    assert re.search(r"\ndiff --git a/a b/a\n.*\n-old\n\+new\nvcli: wrote", Path("../log").read_text(), re.DOTALL)
    assert texts(project) == {"a": "old\n"}


def test_what_is_written_at_a_hidden_path_is_kept_apart(project):
    make(project, {".env": "secret"})
    script = "echo A=1 > .env; echo x > fix.patch; mkdir -p .git/hooks; cd .git; touch HEAD; echo : > hooks/h"
    command("vcli", "--mount", ".", "--patch", "fix.patch", "-c", f"{script}; chmod +x hooks/h")
    (kept,) = project.parent.glob("tmp/*/files/project")
    assert texts(kept) == {".env": "A=1\n", "fix.patch": "x\n", ".git/hooks/h": ":\n"}
    assert (kept / ".git/hooks/h").stat().st_mode & 0o777 == 0o700
    assert texts(project) == {"a": "old\n", ".env": "secret", "fix.patch": ""}


def test_a_state_inside_the_mount_is_hidden(project):
    for _ in range(2):
        assert command("vcli", "--mount", ".", "--state", "state", "-c", "ls -A").stdout == "a\n"
    assert command("vcli", "--mount", ".", "--state", "state", "--apply", "-c", "echo x > state").returncode == 1
    assert texts(project)["state"].startswith("vcli-state")


@pytest.mark.parametrize("flags", [["--patch", "../fix.patch"], ["--state", "../state"], ["--apply"]])
def test_with_every_disk_full_the_work_is_printed(project, flags):
    resource = pytest.importorskip("resource")
    make(project.parent, {"fix.patch": "earlier"})
    full = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))}
    with start(*flags, "-c", "seq 2000 > a", **full) as process:
        errors = process.communicate(timeout=30)[1].decode()
    assert process.returncode and "+2000\n" in errors and "Traceback" not in errors
    assert texts(project) == {"a": "old\n"} and texts(project.parent)["fix.patch"] == "earlier"


def test_the_summary_names_renames_secrets_and_what_runs_by_itself(project):
    make(project, {"app/.env": "", ".npmrc": "", "app/b": ""})
    script = "mv a c; cp -r app web; mkdir -p .husky empty; echo x > .husky/pre-commit"
    assert command("vcli", "--mount", ".", "--apply", "-c", script).stderr.splitlines()[:-1] == [
        "vcli: 4 files changed under the mounts",
        "  renamed  /project/a -> /project/c",
        "  added    /project/empty/",
        "  added    /project/web/b",
        "vcli: of those, these can run by themselves on the host, so read them first:",
        "  added    /project/.husky/pre-commit",
        "vcli: not carried:",
        "  /project/app/.env: hidden, so it was left out of a copy or an archive",
        "vcli: hidden as secrets (--include GLOB shows one):",
        "  /project/.npmrc",
        "  /project/app/.env",
    ]


@pytest.mark.parametrize("spec", [".:ro", ".:/project:ro"])
def test_a_read_only_mount(project, spec):
    done = command("vcli", "--mount", spec, "-c", f"pwd; {EDIT}")
    assert (done.stdout, done.returncode) == ("/project\n", 1) and "a: Read-only file system" in done.stderr
