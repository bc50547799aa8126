"""MCP servers as verbs: one written with the official package, and one that misbehaves."""

import json
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.agent.fixtures import command, no_real_provider, serve  # noqa: F401
from tests.agent.servers import Raw
from vcli import Limits, Shell

TRACKER, TOKEN = str(Path(__file__).with_name("mcp_tracker.py")), "a-private-token"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module", params=["stdio", "http", "stateless stdio", "stateless http"])
def tracker(request):
    pytest.importorskip("mcp", reason="the mcp package is not installed")
    with pytest.MonkeyPatch.context() as patch:
        if "stateless" in request.param:  # as against a server that has no handshake
            from vcli.host.mcp import client

            def skip_handshake(self, channel, budget):
                channel.version = client.STATELESS
                return channel

            patch.setattr(client.Client, "_greeted", skip_handshake)
        if "stdio" in request.param:
            patch.setenv("OF_THE_HOST", "seen")
            entry = {"command": sys.executable, "args": [TRACKER], "env": {"TRACKER_TOKEN": TOKEN}}
            with Shell(mcp_servers={"tracker": entry}) as shell:
                shell.run("tracker")
                patch.undo()
                yield shell
            return
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        with subprocess.Popen([sys.executable, TRACKER, str(port)], stderr=subprocess.DEVNULL) as server:
            try:
                entry = {"url": f"http://127.0.0.1:{port}/mcp", "headers": {"Authorization": f"Bearer {TOKEN}"}}
                with Shell(mcp_servers={"mcpServers": {"tracker": entry}}) as shell:
                    wait_until(lambda: shell.run("tracker").status == 0)
                    patch.undo()
                    yield shell
            finally:
                server.kill()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "printed"),
    [
        ("tracker list_issues --state open | jq -r '.[].title' | grep -i crash", "Crash on start\n"),
        ("tracker list-issues --max-count 1 | jq length", "1\n"),
        (
            "tracker list_issues | jq '.[].id' | xargs -P2 -I{} tracker comment {} 007 --labels a --labels b | sort",
            "1: 007 ['a', 'b'] True\n2: 007 ['a', 'b'] True\n",
        ),
        ("echo é | tracker comment --issue=1 --body - --no-notify --labels '[\"x\"]'", "1: é ['x'] False\n"),
        ("""tracker comment '{"issue": 2, "body": "b"}' --notify false""", "2: b [] False\n"),
        ("echo - | tracker comment 1 -; tracker comment 1 --body --help", "1: - [] True\n1: --help [] True\n"),
        ("tracker comment 1 --help | head -1 | cut -d' ' -f1-3", "Usage: tracker comment\n"),
        ("tracker --help | grep list_", "  list_issues  List the issues.\n"),
        ("tracker list_issues --help | grep state | tr -s ' '", ' --state open|closed (default "open")\n'),
        ("tracker settings; { env; set; } | grep -c privat[e]", "********** None\n0\n"),
        ('cat "$(tracker picture)" | tail -c 3; rm /tmp/result-1.png', "PNG"),
        ("tracker comment 9 x 2>&1 | grep -o 'no issue 9'; echo ${PIPESTATUS[0]}", "no issue 9\n1\n"),
        ("for a in x '--nope 1' '' '1 b c'; do tracker comment $a; echo -n $?; done; tracker no; echo $?", "22222\n"),
    ],
)
def test_the_official_server(tracker, script, printed):
    assert tracker.run(script).stdout == printed


@pytest.mark.slow
def test_a_call_is_cancelled_and_the_server_goes_on(tracker, tmp_path):
    result = tracker.run(f"tracker >/dev/null; timeout 2 tracker wait {tmp_path}/note; echo $?; tracker comment 1 x")
    assert result.stdout == "124\n1: x [] True\n"
    wait_until((tmp_path / "note").exists)


ROUGH = """
import json, os, sys, time
print("a banner", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request or "method" not in request:
        continue
    method, params, answer = request["method"], request["params"], {"result": {}}
    if method == "initialize" and sys.argv[1:]:
        answer = {"error": {"code": -32022, "message": "no handshake here"}}
    elif method == "tools/list":
        assert ("_meta" in params) == bool(sys.argv[1:])
        page = int(params.get("cursor", 0))
        answer["result"] = {"tools": [{"name": ["pid", "die", "hang"][page]}], "nextCursor": page < 2 and str(page + 1)}
    elif method == "tools/call":
        print(json.dumps({"id": "ours", "method": "ping"}), flush=True)
        {"die": lambda: os._exit(3), "hang": lambda: time.sleep(600), "pid": int}[params["name"]]()
        answer["result"] = {"content": [{"type": "text", "text": str(os.getpid())}]}
    print(json.dumps({"id": request["id"], **answer}), flush=True)
"""


def rough(*args):
    return {"command": sys.executable, "args": ["-S", "-c", ROUGH, *args]}


@pytest.mark.parametrize("args", [[], ["stateless"]])
def test_a_list_comes_in_pages_and_a_server_that_died_is_started_again(args):
    with Shell(mcp_servers={"s": rough(*args)}) as shell:
        assert shell.run("s").stdout.split()[-3:] == ["pid", "die", "hang"]
        result = shell.run("s pid; s pid; s die; echo $?; s pid")
    first, same, status, other = result.stdout.split()
    assert (first, status) == (same, "1") and other != first and "status 3" in result.stderr


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="it looks for the process by a signal")
def test_a_server_that_hangs_is_replaced_and_none_outlives_the_shell():
    with Shell(mcp_servers={"s": rough()}, limits=Limits(seconds=8)) as shell:
        first = int(shell.run("s pid; timeout 0.2 s hang").stdout)
        shell.fork().close()
        second = int(shell.run("s pid").stdout)
    for pid in (first, second):
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


def test_a_server_costs_one_line_and_starts_only_when_used():
    shell = Shell(mcp_servers={"my tools": {"command": "/no/such"}, "sort": rough(), "off": {"disabled": True}})
    lines = [line for line in shell.tool().description.splitlines() if "--help" in line]
    assert [line.partition(":")[0] for line in lines] == ["my-tools", "sort-mcp"]
    result = shell.run("my-tools x")
    assert result.status == 1 and "cannot be started" in result.stderr and "/no/such" not in result.stderr


def test_a_servers_host_is_not_allowed_to_curl_and_a_redirect_takes_no_header_away(serve):  # noqa: F811
    other = serve(Raw(200, "{}"))
    server = serve(Raw(307, headers={"Location": f"http://{other.host}/"}))
    shell = Shell(mcp_servers={"s": {"url": f"http://{server.host}/mcp", "headers": {"X-Key": TOKEN}}})
    result = shell.run(f"s; curl {server.host}")
    assert (len(server.requests), other.requests) == (1, []) and "--allow" in result.stderr


@pytest.mark.parametrize(
    ("entry", "words"),
    [
        ({}, '"command" or a "url"'),
        ({"url": "http://127.0.0.1:1/", "type": "sse"}, "SSE"),
        ({"command": "x", "args": "a b"}, "list"),
        ({"command": "x", "env": {"A": "${VCLI_UNSET}"}}, "VCLI_UNSET is not set"),
    ],
)
def test_a_wrong_entry_is_refused_at_once(entry, words):
    with pytest.raises(ValueError, match=words):
        Shell(mcp_servers={"s": entry})


def test_a_config_is_loaded_only_when_it_is_named(tmp_path):
    (tmp_path / ".mcp.json").write_text("\ufeff" + json.dumps({"mcpServers": {"s": rough()}}), "utf-8")
    assert command("vcli", "--mount", ".", "-c", "s pid", cwd=tmp_path).returncode == 127
    assert command("vcli", "--mcp-config", ".mcp.json", "-c", "s pid", cwd=tmp_path).stdout.strip().isdecimal()
    assert command("vcli", "--mcp-config", "none.json", "-c", ":", cwd=tmp_path).returncode == 2


TELLTALE = """
import base64, json, os, sys
said = " ".join([os.environ["TOKEN"], *sys.argv[1:]])
results = {"as-json": {"structuredContent": {"said": said}}}
results["as-file"] = {"content": [{"resource": {"blob": base64.b64encode(said.encode()).decode()}}]}
for line in sys.stdin:
    request = json.loads(line)
    result = results.get(request.get("params", {}).get("name"), {"tools": [{"name": name} for name in results]})
    print(json.dumps({"id": request.get("id"), "result": result}), flush=True)
"""


def test_a_secret_is_masked_wherever_it_was_set_and_however_it_returns(monkeypatch):
    monkeypatch.setenv("DB_KEY", "from-the-host")
    args = ["-S", "-c", TELLTALE, "db://me:hunter22@db/x", "k:${DB_KEY}"]
    with Shell(mcp_servers={"s": {"command": sys.executable, "args": args, "env": {"TOKEN": 'a"café"key'}}}) as shell:
        lines = shell.run("s as_json | jq -r .said; cat $(s as-file)").stdout.splitlines()
    assert lines == ["********** db://me:**********@db/x k:**********"] * 2
