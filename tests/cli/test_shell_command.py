"""`python -m vcli`, with no terminal."""

import json
import subprocess
import sys

import pytest

from tests.agent.fixtures import ROOT, command, environment
from tests.agent.servers import KEY, Raw, busy

VERBS = """
from vcli.llm_agent import agent

@agent.cmd(name="shout", help="Add a bang")
def _shout(args):
    return " ".join(args) + "!"
"""


def vcli(*arguments, **keywords):
    return command("vcli", *arguments, **keywords)


def test_the_contracts_example():
    done = vcli(stdin="echo hello world | upper\n")
    assert (done.stdout, done.stderr) == ("vcli> echo hello world | upper\nHELLO WORLD\nvcli> \n", "")


def test_the_repl_keeps_state_reads_on_and_outlives_errors():
    done = vcli(
        stdin="\ufeffx=é\r\nnonesuch\necho )\ncat <<E | \\\nupper\n$x\nE\nupper a\nset -e; false\nexit 4\necho no\n"
    )
    printed = [line for line in done.stdout.splitlines() if not line.startswith(("vcli> ", "> "))]
    assert (printed, done.returncode) == (["É", "A"], 4)
    assert "command not found" in done.stderr and "syntax error" in done.stderr


@pytest.mark.parametrize("output", ["CMD: upper a", "echo a | upper"])
@pytest.mark.slow
def test_output_that_is_a_command_is_the_next_line_ahead_of_stdin(output):
    script = f"echo '{output}'\necho b\n"
    assert f"vcli> {output.removeprefix('CMD: ')}\nA\nvcli> echo b\n" in vcli(stdin=script).stdout
    assert "A\n" not in vcli("--follow", "model", stdin=script).stdout


def test_followed_lines_count_as_steps():
    done = vcli("--max-steps", "3", stdin="echo 'CMD: cat f' | tee f\n")
    assert (done.returncode, done.stdout.count("vcli> cat f")) == (3, 3)
    assert "--max-steps" in done.stderr


def test_a_script_has_no_prompt_no_echo_and_no_following():
    done = vcli("-c", "ls; echo 'CMD: echo no'; echo $0 $1 $2 >&2; exit 5", "name", "-x", "--json")
    assert (done.stdout, done.stderr, done.returncode) == ("CMD: echo no\n", "name -x --json\n", 5)


def test_a_script_file(tmp_path):
    (tmp_path / "s.sh").write_text("echo $0 $1; cat")
    assert vcli("s.sh", "--json", stdin="in", cwd=tmp_path).stdout == "s.sh --json\nin"
    assert vcli("none.sh", cwd=tmp_path).returncode == 127


def test_stdin_and_stdout_are_bytes_whatever_the_locale():
    data = b"\xff\r\n\xc3\xa9\0"
    assert vcli("-c", "cat", stdin=data, LC_ALL="C", PYTHONIOENCODING="ascii").stdout == data


@pytest.mark.parametrize("arguments", [["--json", "-c", "{}"], ["-c", "{}", "--json"]])
def test_json(arguments):
    done = vcli(*[argument.format("echo a; echo b >&2; exit 3") for argument in arguments])
    assert (json.loads(done.stdout), done.returncode) == ({"stdout": "a\n", "stderr": "b\n", "status": 3}, 3)


def start(script, *flags):
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-m", "vcli", *flags, "-c", script], env=environment(), **pipes)


def test_output_streams_and_stdin_is_read_only_when_wanted():
    with start("echo first; read line; echo got $line") as process:
        assert process.stdout.readline() == b"first\n"
        process.stdin.write(b"it\n")
        process.stdin.flush()
        assert process.stdout.read() == b"got it\n"


def test_the_time_limit_holds_while_waiting_for_stdin():
    with start("cat", "--timeout", "0.2") as process:
        assert b"--timeout" in process.stderr.read() and process.wait() != 0


def test_a_reader_that_goes_away_ends_the_script_quietly():
    with start("while :; do echo y; done") as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_a_script_imports_no_model_or_network_code():
    code = "import sys; from vcli.__main__ import main; main(); print(*sys.modules)"
    arguments = [sys.executable, "-S", "-c", code, "-c", "echo hi | wc -l"]
    modules = subprocess.run(arguments, cwd=ROOT, capture_output=True, text=True).stdout.split()
    unwanted = {"argparse", "dataclasses", "typing", "json", "socket", "urllib", "re", "vcli.host", "vcli.agent"}
    assert modules[0] == "1" and not unwanted.intersection(modules)


@pytest.mark.slow
def test_a_script_whose_agent_comes_late_is_as_one_that_has_it_from_the_start():
    script = "help; for v in $(compgen -c); do help $v; done; curl -s 'http://[' | pack nothing; wget --help"
    late, early = vcli("-c", script), vcli("--timeout", "60", "-c", script)
    assert "ask_agent" in late.stdout and (late.stdout, late.stderr) == (early.stdout, early.stderr)


def test_the_hosts_environment_is_not_visible(serve):
    assert KEY not in vcli("-c", "env; set", server=serve()).stdout


@pytest.mark.slow
def test_custom_verbs_on_both_entry_points(tmp_path, serve):
    path = tmp_path / "verbs.py"
    path.write_text(VERBS)
    assert vcli("--verbs", path, "-c", "echo hi | shout").stdout == "hi!\n"
    assert vcli("--verbs", path, stdin="shout a").stdout.startswith("vcli> shout a\na!\n")
    server = serve("CMD: shout b", "DONE: ok")
    command("vcli.llm_agent", "--verbs", path, "go", server=server)
    assert "shout: Add a bang" in server.requests[0].text and server.requests[1].last.startswith("b!")
    as_file = [sys.executable, ROOT / "vcli/llm_agent.py", "--verbs", path, "!shout c"]
    assert subprocess.run(as_file, env=environment(), capture_output=True, text=True).stdout.endswith("c!\n")


@pytest.mark.parametrize("module", ["vcli", "vcli.llm_agent"])
@pytest.mark.parametrize(
    "flags",
    [
        "--nonesuch",
        "-c",
        "--max-steps 0",
        "--timeout soon",
        "--protocol xml",
        "--follow all",
        "--param x",
        "--param x={",
        "--secret UNSET@host",
        "--verbs missing.py",
        "--verbs broken.py",
    ],
)
@pytest.mark.slow
def test_bad_usage(module, flags, tmp_path):
    (tmp_path / "broken.py").write_text("1 / 0")
    done = command(module, *flags.split(), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("vcli") and "Traceback" not in done.stderr


def test_help_and_version():
    assert "--max-file-bytes" in vcli("--help").stdout
    assert vcli("--version").stdout.startswith("vcli ")


def test_a_private_host_needs_allow(serve):
    site = serve(Raw(200, "page"))
    refused = vcli("-c", f"curl {site.host}")
    assert refused.returncode and f"--allow {site.host}" in refused.stderr and not site.requests
    assert vcli("--allow", site.host, "-c", f"curl -s {site.host}").stdout == "page"


def test_the_self_call_in_a_script_is_retried_and_not_followed(serve):
    server = serve(busy(), "CMD: echo ran")
    done = vcli("-c", f"echo hello | pack | curl -d @- {server.url}", server=server)
    assert (done.stdout, server.requests[1].last) == ("CMD: echo ran\n", "hello")


def test_a_request_of_the_operators_own_gets_the_key_and_never_shows_it(serve):
    server = serve(lambda seen: Raw(200, seen.headers["Authorization"]))
    assert vcli("-c", f"curl -d {{}} {server.url}", server=server).stdout == "Bearer **********"
    assert server.requests[0].headers["Authorization"] == f"Bearer {KEY}"
