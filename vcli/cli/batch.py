"""`vcli-agent --batch TASKS.jsonl`: the tasks on threads, with their progress on stderr."""

from __future__ import annotations

import json
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Thread
from weakref import WeakSet

from vcli.agent.agent import Agent
from vcli.agent.batch import checked, run_batch, unfinished
from vcli.agent.instructions import utf8
from vcli.agent.task import Ended
from vcli.cli.repl.styles import harmless
from vcli.cli.stdio import Output
from vcli.core.options import Options
from vcli.lib.problems import Failure
from vcli.limits import GLANCE


def run_tasks(make_agent: Callable[[], Agent], options: Options) -> int:
    """0 if every task is done, and else 1."""
    stdout, stderr = Output(sys.stdout), Output(None if options.quiet else sys.stderr)
    results = options.results or Path(options.batch).with_suffix(".results.jsonl")
    agents: WeakSet[Agent] = WeakSet()

    def make_watched() -> Agent:
        agents.add(agent := make_agent())
        return agent

    pool, failed = ThreadPoolExecutor(options.jobs), 0
    try:
        tasks = checked(_read_tasks(Path(options.batch)))
        skipped = len(tasks) - len(unfinished(tasks, results))
        for count, result in enumerate(run_batch(make_watched, tasks, pool, results), skipped + 1):
            failed += result["reason"] != "done"
            stdout.print(json.dumps(result))
            stderr.print(harmless(f"[{count}/{len(tasks)}] {result['id']}: {result['error'] or 'done'}"))
    except OSError as error:
        raise Failure(f"--batch: {error.filename or results}: {error.strerror}", 2) from None
    except ValueError as error:
        raise Failure(f"--batch: {error}", 2) from None
    finally:
        _stop(pool, agents)
    stderr.print(f"{len(tasks) - failed} done ({skipped} of them earlier), {failed} failed; results are in {results}")
    return 1 if failed else 0


def _read_tasks(path: Path) -> list[object]:
    """One a line, or all in one array."""
    try:
        text = utf8(path.read_bytes(), str(path))
    except Ended as error:
        raise ValueError(str(error)) from None
    if text.lstrip().startswith("["):
        try:
            return list(json.loads(text))
        except json.JSONDecodeError as error:
            raise ValueError(f"{path}, line {error.lineno}: not JSON: {error.msg}") from None
    tasks = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            tasks += [json.loads(line)] if line.strip() else []
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: not JSON: {getattr(error, 'msg', error)}") from None
    return tasks


def _stop(pool: ThreadPoolExecutor, agents: WeakSet[Agent]) -> None:
    """An agent that has not begun its task misses a cancellation, so keep on until all have ended."""
    closing = Thread(target=pool.shutdown, kwargs={"cancel_futures": True})
    closing.start()
    while closing.is_alive():
        for agent in agents.copy():
            agent.cancel()
        time.sleep(GLANCE)
