import asyncio
import json
import threading
import time

import pytest

from vcli import Agent, Limits, Shell


def test_output_is_streamed_as_it_comes():
    shell, seen = Shell(), []

    def on_output(name, data):
        seen.append((name, data, shell.fs.exists("later")))

    result = shell.run("echo one; echo two >&2; touch later", on_output=on_output)
    assert seen == [("stdout", b"one\n", False), ("stderr", b"two\n", False)]
    assert (result.stdout, result.stderr) == ("one\n", "two\n")


def test_a_running_script_leaves_the_event_loop_free():
    async def main():
        shell, threads = Shell(), []
        script = "echo waiting; until [ -f go ]; do :; done; echo released"
        task = asyncio.create_task(shell.run_async(script, on_output=lambda *_: threads.append(threading.get_ident())))
        while not threads:
            await asyncio.sleep(0.01)
        shell.fs.write_text("go", "")
        assert (await task).stdout == "waiting\nreleased\n"
        assert set(threads) == {threading.get_ident()}

    asyncio.run(main())


def test_hundreds_of_shells_run_at_once():
    barrier = threading.Barrier(200, timeout=60)

    async def one(number):
        shell = Shell(env={"n": str(number)})
        shell.commands["meet"] = lambda args: "" * barrier.wait()
        return (await shell.run_async("echo $n > file; meet; cat file")).stdout

    async def main():
        return await asyncio.gather(*map(one, range(200)))

    assert asyncio.run(main()) == [f"{number}\n" for number in range(200)]


@pytest.mark.parametrize("script", ["while :; do :; done", "sleep 100", "yes | wc -l"])
def test_cancelling_the_task_stops_the_script(script):
    async def main():
        shell = Shell()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(shell.run_async(f"{script}; touch finished"), 0.1)
        return (await shell.run_async("ls; echo usable")).stdout

    assert asyncio.run(main()) == "usable\n"


def test_cancelling_a_waiting_task_spares_the_running_script():
    async def main():
        shell = Shell()
        first = asyncio.create_task(shell.run_async("touch began; until [ -f go ]; do sleep 0.01; done; echo done"))
        while not shell.fs.exists("began"):
            await asyncio.sleep(0.01)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(shell.run_async("touch second"), 0.1)
        shell.fs.write_text("go", "")
        return (await first).stdout, shell.fs.exists("second")

    assert asyncio.run(main()) == ("done\n", False)


@pytest.fixture
def agent():
    agent = Agent(limits=Limits(seconds=1))
    agent.loops, agent.cancelled = [], []

    @agent.cmd()
    async def shout(args):
        agent.loops.append(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return " ".join(args).upper()

    @agent.cmd(stream=True)
    async def backwards(call):
        call.stdout.write(call.stdin.read().strip()[::-1])
        return 3

    @agent.cmd()
    async def forever(args):
        try:
            await asyncio.sleep(100)
        finally:
            agent.cancelled.append(time.monotonic())

    @agent.cmd()
    async def broken(args):
        raise KeyError("lost")

    return agent


def test_async_verbs_run_on_the_callers_loop(agent):
    async def main():
        result = await agent.shell.run_async("echo a b | shout | backwards")
        assert (result.stdout, result.status, agent.loops) == ("B A", 3, [asyncio.get_running_loop()])
        assert agent.execute("shout blocking") == "BLOCKING"

    asyncio.run(main())


def test_async_verbs_need_no_loop(agent):
    assert agent.execute("echo a b | shout | backwards") == "B A"
    assert agent.execute("broken; echo $?") == "1\nbroken: KeyError: 'lost'"


@pytest.mark.slow
def test_the_time_limit_cancels_an_async_verb(agent):
    assert agent.shell.run("forever").limit == "seconds"
    assert len(agent.cancelled) == 1


def test_the_tool_describes_the_registry(agent):
    agent.commands["weather"] = lambda args: "sunny"
    del agent.commands["awk"]
    tool = agent.shell.tool()
    assert "weather" in tool.description and " grep " in tool.description and " awk " not in tool.description
    assert tool.openai["function"]["parameters"] == tool.anthropic["input_schema"] == tool.schema
    assert tool.openai["function"]["name"] == tool.openai_responses["name"] == tool.anthropic["name"] == "busybox"


@pytest.mark.parametrize(
    "wrap", [str, lambda command: {"command": command}, lambda text: json.dumps({"command": text})]
)
def test_the_tool_gives_text_for_the_model(wrap):
    tool = Shell().tool()
    assert tool(wrap("{ echo out; echo err >&2; exit 3; }")) == "out\nStderr: err\nExit status: 3"
    assert asyncio.run(tool.call_async(wrap("echo hi"))) == "hi\nExit status: 0"


@pytest.mark.parametrize("arguments", [{}, {"command": 5}, '{"cmd": "ls"}', '{"command": "rm -r '])
def test_the_tool_runs_nothing_for_bad_arguments(arguments):
    assert Shell().tool()(arguments).startswith("Nothing was run")


def test_the_tool_clips_long_output_and_saves_it():
    shell = Shell()
    text = shell.tool()("seq 100000")
    assert len(text) < 16_100 and "/tmp/output-1.txt" in text
    assert shell.run("wc -l < /tmp/output-1.txt").stdout == "100000\n"
