import asyncio
import json
import sys

import pytest

from tests.agent.fixtures import command, environment


def call(id, script):
    return {"id": id, "method": "tools/call", "params": {"name": "busybox", "arguments": {"command": script}}}


def exchange(*messages, flags=()):
    lines = [text if isinstance(text, str) else json.dumps({"jsonrpc": "2.0", **text}) for text in messages]
    done = command("vcli", "--mcp", *flags, stdin="\n".join(lines))
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def text_of(reply):
    return reply["result"]["content"][0]["text"]


def test_the_official_client(tmp_path):
    mcp = pytest.importorskip("mcp", reason="the mcp package is not installed")
    (tmp_path / "a.txt").write_text("old\n")
    flags = ["-m", "vcli", "--mcp", "--mount", str(tmp_path), "--apply", "--timeout", "0.5"]
    server = mcp.StdioServerParameters(command=sys.executable, args=flags, env=environment())

    async def main():
        async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as session:
            await session.initialize()
            (tool,) = (await session.list_tools()).tools
            scripts = ["x=é; echo new > a.txt", "sleep 9", "echo $x; cat"]
            return [(await session.call_tool(tool.name, {"command": script})).content[0].text for script in scripts]

    _, stopped, last = asyncio.run(main())
    assert "--timeout" in stopped and last == "é\nExit status: 0"
    assert (tmp_path / "a.txt").read_text() == "new\n"


def test_bad_messages_get_errors_and_the_server_goes_on():
    wrong_tool = {"id": 2, "method": "tools/call", "params": {"name": "other"}}
    *errors, last = exchange("{", "[]", {"id": 1, "method": "nope"}, {"method": "note"}, wrong_tool, call(3, "false"))
    assert [reply["error"]["code"] for reply in errors] == [-32700, -32600, -32601, -32602]
    assert last["result"]["isError"] and text_of(last).endswith("Exit status: 1")


def test_a_ping_and_a_cancellation_are_heard_during_a_call():
    cancel = {"method": "notifications/cancelled", "params": {"requestId": 1}}
    replies = exchange(call(1, "sleep 100"), {"id": 2, "method": "ping"}, cancel, call(3, "echo next"))
    assert [reply["id"] for reply in replies] == [2, 3] and text_of(replies[1]).startswith("next")


def test_state_and_custom_verbs(tmp_path):
    (tmp_path / "verbs.py").write_text(
        "from vcli.llm_agent import agent\nprint('loading')\nagent.cmd('noisy')(lambda args: print('noise') or 'quiet')"
    )
    flags = ["--state", str(tmp_path / "state"), "--verbs", str(tmp_path / "verbs.py")]
    exchange(call(1, "noisy > file"), flags=flags)
    assert text_of(exchange(call(1, "cat file"), flags=flags)[0]).startswith("quiet\n")
