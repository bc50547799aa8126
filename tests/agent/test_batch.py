import asyncio
import json
import os
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context

import pytest

from tests.agent.fixtures import command
from tests.agent.servers import Raw, error
from vcli import Agent, run_batch


def model(seen):
    """Appends the task's word to a file, and answers with all that the file then holds."""
    if task := re.fullmatch(r"Task: (\w+)", seen.last):
        return error(401) if task[1] == "bad" else f"CMD: echo {task[1]} >> log; cat log"
    return "DONE: " + " ".join(seen.last.split("\n")[:-1])


def answers(results):
    return {result["id"]: result["answer"] or result["reason"] for result in results}


@pytest.mark.slow
def test_the_command_forks_survives_and_skips(serve, tmp_path):
    server = serve(model)
    tasks = ["one", {"id": "b", "task": "bad"}, {"task": "three", "files": {"log": "given\n"}}]
    (tmp_path / "tasks.jsonl").write_text("\ufeff" + "".join(f"{json.dumps(task)}\r\n\r\n" for task in tasks), "utf-8")
    run = partial(command, "vcli.llm_agent", "--batch", "tasks.jsonl", "--jobs", "2", server=server, cwd=tmp_path)
    done, results = run(), tmp_path / "tasks.results.jsonl"
    assert (done.returncode, done.stdout) == (1, results.read_text()) and "[3/3]" in done.stderr
    assert answers(map(json.loads, done.stdout.splitlines())) == {1: "one", "b": "provider", 3: "given three"}

    results.write_text(results.read_text() + '{"id": 4, "ta')
    server.script, asked = ["DONE: mended"], len(server.requests)
    assert run().returncode == 0 and len(server.requests) == asked + 1
    lines = results.read_text().splitlines()
    assert len(lines) == 3 and answers(map(json.loads, lines)) == {1: "one", "b": "mended", 3: "given three"}


def test_each_result_has_its_own_patch(serve, tmp_path):
    (tmp_path / "tasks.jsonl").write_text('"one"\n"two"\n')
    done = command("vcli.llm_agent", "--batch", "tasks.jsonl", "--mount", ".", server=serve(model), cwd=tmp_path)
    assert sorted(json.loads(line)["patch"][-5:] for line in done.stdout.splitlines()) == ["+one\n", "+two\n"]


def test_a_result_has_the_files_made_outside_the_mounts(serve):
    tasks = [{"task": "one", "files": {"log": "given\n", "other": "x"}}]
    with ThreadPoolExecutor(1) as pool:
        (result,) = run_batch(partial(Agent, endpoint=serve(model).url), tasks, pool)
    assert result["made"] == {"/home/user/log": "given\none\n"}


@pytest.mark.parametrize(
    ("text", "words"),
    [('"a"\nnot json', "line 2"), ('{"text": "a"}', "task 1"), ('{"id": 2, "task": "a"}\n"b"', "id of an earlier")],
)
@pytest.mark.slow
def test_a_bad_file_costs_no_request(serve, tmp_path, text, words):
    (tmp_path / "tasks.jsonl").write_text(text)
    done = command("vcli.llm_agent", "--batch", "tasks.jsonl", server=(server := serve(model)), cwd=tmp_path)
    assert (done.returncode, server.requests) == (2, []) and words in done.stderr


def test_a_file_that_holds_no_results_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("my notes")
    with pytest.raises(ValueError, match="not the result"), ThreadPoolExecutor() as pool:
        list(run_batch(Agent, ["a"], pool, tmp_path / "notes"))
    assert (tmp_path / "notes").read_text() == "my notes"


def test_an_agent_that_cannot_be_made_is_a_result():
    with ThreadPoolExecutor() as pool:
        (result,) = run_batch(partial(Agent, protocol="smoke"), ["a"], pool)
    assert result["reason"] == "error" and "smoke" in result["error"]


def check_executor(server, executor):
    make_agent, words = partial(Agent, endpoint=server.url, model="m"), [f"w{number}" for number in range(8)]
    assert answers(run_batch(make_agent, [*words, "bad"], executor)) == dict(enumerate([*words, "provider"], 1))


@pytest.mark.slow
def test_on_processes(serve):
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        check_executor(serve(model), pool)


@pytest.mark.slow
def test_on_a_dask_cluster(serve):
    distributed = pytest.importorskip("distributed", reason="Dask is not installed")
    settings = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(processes=True, **settings) as cluster, distributed.Client(cluster) as client:
        check_executor(serve(model), client.get_executor(pure=False))


def test_a_fork_has_the_verbs_and_its_own_conversation(scripted):
    agent, requests = scripted(model, files={"log": "zero\n"})
    agent.commands["hello"] = lambda args: "hi"
    del agent.commands["wget"]
    twin = agent.fork()
    assert (twin.ask("one").answer, agent.ask("two").answer) == ("zero one", "zero two")
    assert "Task: one" not in requests[-1].text
    assert twin.execute("hello") == "hi" and "wget" not in twin.commands


def test_ask_async(scripted):
    agent, events = scripted(model)[0], []

    async def main():
        return await asyncio.gather(*(agent.fork().ask_async(word, events.append) for word in ("one", "two")))

    assert [outcome.answer for outcome in asyncio.run(main())] == ["one", "two"]
    assert sum(event["type"] == "end" for event in events) == 2


@pytest.mark.parametrize("slow", ["CMD: touch began; sleep 100", Raw(200, delay=100)])
def test_cancelling_ask_async_stops_the_script_or_the_request(scripted, slow):
    agent, requests = scripted(slow, "DONE: usable")

    async def main():
        task = asyncio.create_task(agent.ask_async("wait"))
        while not (requests if isinstance(slow, Raw) else agent.shell.fs.exists("began")):
            await asyncio.sleep(0.01)
        with pytest.raises(RuntimeError, match="middle of a task"):
            await agent.ask_async("another")
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        return await agent.ask_async("again")

    assert asyncio.run(main()).answer == "usable"


@pytest.mark.slow
def test_a_task_whose_files_changed_is_done_again_and_an_array_is_a_batch(serve, tmp_path):
    server, printed = serve(model), []
    for given in ("old", "old", "new"):
        (tmp_path / "tasks.json").write_text(json.dumps([{"task": "a", "files": {"log": f"{given}\n"}}], indent=2))
        done = command("vcli.llm_agent", "--batch", "tasks.json", server=server, cwd=tmp_path)
        printed.append(answers(map(json.loads, done.stdout.splitlines())))
    assert printed == [{1: "old a"}, {}, {1: "new a"}]


@pytest.mark.skipif(os.name != "posix", reason="it needs modes, links and named pipes")
def test_the_file_of_results_stays_what_it_is(scripted, tmp_path):
    private, link, pipe = (tmp_path / name for name in ("private", "link", "pipe"))
    private.touch(0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)
    with ThreadPoolExecutor(1) as pool, open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        for path in (link, pipe):
            list(run_batch(scripted("DONE: a")[0].fork, ["go"], pool, path))
        assert json.loads(reader.read())["answer"] == json.loads(private.read_text())["answer"] == "a"
    assert link.is_symlink() and pipe.is_fifo() and private.stat().st_mode & 0o777 == 0o600
