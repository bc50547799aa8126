"""Many tasks, each with an agent of its own, on any Executor."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor, Future
from contextlib import ExitStack
from hashlib import sha256
from pathlib import Path
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from vcli.lib.shapes import plain
from vcli.lib.text import decode, encode
from vcli.sandbox.leftovers import made_outside

if TYPE_CHECKING:
    from vcli.agent.agent import Agent

Json = dict[str, Any]


def run_batch(
    make_agent: Callable[[], Agent],
    tasks: Iterable[str | Mapping[str, Any]],
    executor: Executor,
    results: str | os.PathLike[str] | None = None,
) -> Iterator[Json]:
    """Have a new agent do each task, and yield the results as they come. A task that fails spoils no other.

    make_agent: such as `agent.fork`. For other processes it has to be picklable, as `partial(Agent, ...)` is.
    tasks:      each a text, or a dict with `task` and perhaps `id` (by default its number) and `files`.
    results:    a file that gets each result as a line. Tasks that it shows as done are skipped.
    """
    todo = unfinished(checked(tasks), results)
    ended: SimpleQueue[Future[Json]] = SimpleQueue()
    with ExitStack() as cleanup:
        file = cleanup.enter_context(_reopened(Path(results), todo).open("a", encoding="utf-8")) if results else None
        futures = {}
        for task in todo:
            future = executor.submit(_attempt, make_agent, task)
            futures[future] = task
            cleanup.callback(future.cancel)
            future.add_done_callback(ended.put)
        while futures:
            future = ended.get()
            task = futures.pop(future)
            error = future.exception()
            outcome = {"answer": "", "reason": "error", "error": f"{type(error).__name__}: {error}"}
            result = {**_identity(task), **(outcome if error else future.result())}
            if file:
                print(json.dumps(result), file=file, flush=True)
            yield result


def checked(tasks: Iterable[object]) -> list[Json]:
    """Each as a dict with an id. Raises ValueError, before any has cost a request."""
    whole: dict[str, Json] = {}
    for number, given in enumerate(tasks, 1):
        task = {"id": number, **(given if isinstance(given, Mapping) else {"task": given})}
        if not isinstance(task.get("task"), str) or not task["task"].strip():
            raise ValueError(f'task {number} is neither a text nor an object with a text as its "task"')
        files = task.get("files", {})
        if not isinstance(files, Mapping) or not all(isinstance(data, str | bytes) for data in files.values()):
            raise ValueError(f'task {number}: "files" must map paths to their contents')
        if whole.setdefault(json.dumps(task["id"]), task) is not task:
            raise ValueError(f"task {number} has the id of an earlier one: {task['id']}")
    return list(whole.values())


def unfinished(tasks: list[Json], results: str | os.PathLike[str] | None) -> list[Json]:
    done = {_key(result) for result in (_read(Path(results)) if results else []) if result["reason"] == "done"}
    return [task for task in tasks if _key(_identity(task)) not in done]


def _attempt(make_agent: Callable[[], Agent], task: Json) -> Json:
    with make_agent() as agent, agent.shell as shell:
        for path, content in task.get("files", {}).items():
            shell.write(path, content)
        earlier = shell.fs.tree.fork()
        result: Json = plain(agent.ask(task["task"]))
        if made := made_outside(shell.fs.tree, earlier):
            result["made"] = {path: decode(file.data) for path, file in made.items()}
        return result | {"patch": decode(shell.changes().patch())} if shell.fs.tree.mounts else result


def _identity(task: Json) -> Json:
    """What a result repeats of its task. With other files it is another task."""
    files = sorted(
        (path, sha256(encode(data) if isinstance(data, str) else data).hexdigest())
        for path, data in task.get("files", {}).items()
    )
    digest = {"files_digest": sha256(json.dumps(files).encode()).hexdigest()} if files else {}
    return {"id": task["id"], "task": task["task"], **digest}


def _key(result: Json) -> str:
    return json.dumps([result["id"], result["task"], result.get("files_digest")])


def _read(path: Path) -> list[Json]:
    """What follows the last newline may be a line that a crash cut off."""
    results = []
    lines = path.read_bytes().splitlines(keepends=True) if path.is_file() else []
    for number, line in enumerate(lines, 1):
        try:
            result = json.loads(line)
        except ValueError:
            if not line.strip() or (not line.endswith(b"\n") and b'{"id": '.startswith(line[:7])):
                continue
            result = None
        if not (isinstance(result, dict) and result.keys() >= {"id", "task", "reason"}):
            raise ValueError(f"{path}, line {number}: not the result of a task")
        results.append(result)
    return results


def _reopened(path: Path, todo: list[Json]) -> Path:
    """Drop the failures that are about to be tried again, so that a task has one line."""
    if not path.is_file():  # or it is a device, which must stay one
        return path
    path = path.resolve()
    again = {_key(_identity(task)) for task in todo}
    draft = path.with_name(f"{path.name}.new")
    draft.touch(0o600)
    shutil.copymode(path, draft)
    draft.write_text("".join(f"{json.dumps(line)}\n" for line in _read(path) if _key(line) not in again), "utf-8")
    return draft.replace(path)
