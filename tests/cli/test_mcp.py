import asyncio
import json
import sys

import pytest

from tests.agent.fixtures import command, environment

OLDER = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"]


def call(id, script):
    return {"id": id, "method": "tools/call", "params": {"name": "busybox", "arguments": {"command": script}}}


def exchange(*messages, flags=()):
    lines = [text if isinstance(text, str) else json.dumps({"jsonrpc": "2.0", **text}) for text in messages]
    done = command("vcli", "--mcp", *flags, stdin="\n".join(lines))
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def text_of(reply):
    return reply["result"]["content"][0]["text"]


@pytest.mark.slow
@pytest.mark.parametrize(("mode", "version"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
def test_the_official_client(tmp_path, mode, version):
    mcp = pytest.importorskip("mcp", reason="the mcp package is not installed")
    for name in ("a.txt", "b.txt"):
        (tmp_path / name).write_text("old\n")
    flags = ["-m", "vcli", "--mcp", "--mount", str(tmp_path), "--apply", "--timeout", "2.5"]
    server, progress = mcp.StdioServerParameters(command=sys.executable, args=flags, env=environment()), []

    async def note(seconds, total, message):
        progress.append(seconds)

    async def main():
        async with mcp.Client(server, mode=mode) as client:
            (tool,) = (await client.list_tools()).tools
            assert (client.protocol_version, tool.annotations.open_world_hint) == (version, False)
            await client.call_tool(tool.name, {"command": "x=é; cat b.txt; echo new > a.txt"})
            stopped = await client.call_tool(tool.name, {"command": "sleep 9"}, progress_callback=note)
            (tmp_path / "b.txt").write_text("saved by an editor\n")
            return stopped, await client.call_tool(tool.name, {"command": "echo $x; cat - b.txt"})

    stopped, last = asyncio.run(main())
    assert stopped.is_error and "--timeout" in stopped.content[0].text and progress and progress == sorted(progress)
    assert last.structured_content == {"stdout": "é\nsaved by an editor\n", "stderr": "", "status": 0}
    assert last.content[0].text == "é\nsaved by an editor\nExit status: 0"
    assert (tmp_path / "a.txt").read_text() == "new\n"


def test_each_revision_is_spoken_and_an_unknown_one_refused():
    hellos = [{"id": each, "method": "initialize", "params": {"protocolVersion": each}} for each in OLDER]
    unknown = {"id": 1, "method": "tools/list", "params": {"_meta": {"io.modelcontextprotocol/protocolVersion": "9"}}}
    *greeted, refused = exchange(*hellos, unknown)
    assert [reply["result"]["protocolVersion"] for reply in greeted] == OLDER
    assert (refused["error"]["code"], refused["error"]["data"]["supported"][0]) == (-32022, "2026-07-28")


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
