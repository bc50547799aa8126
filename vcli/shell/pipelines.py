"""Pipelines. The stages run one after another in one thread, until a stage blocks or has run for a glance."""

from __future__ import annotations

from vcli.core.pipe import Pipe
from vcli.shell import endings
from vcli.shell.control import Unwind
from vcli.shell.script import join
from vcli.syntax.tree import Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from threading import Thread

    from vcli.shell.process import Process, Run
    from vcli.syntax.tree import Pipeline


def compile_pipeline(node: Pipeline, stages: list[Run], in_parent: Run, judged: bool) -> Run:
    """`in_parent` is the last stage as `lastpipe` runs it."""
    at = node.stages[-1] if isinstance(node.stages[-1], Simple) else node

    def run(sh: Process) -> int:
        if sh.watched:
            from vcli.shell.traps import announce_forked

            announce_forked(sh, node.stages[: -1 if "lastpipe" in sh.options else None])
        sh.at = at
        statuses = _Flow(sh, [*stages[:-1], in_parent] if "lastpipe" in sh.options else stages).run()
        status = statuses[-1]
        if not status and "pipefail" in sh.options:
            status = next(filter(None, reversed(statuses)), 0)
        sh.status, sh.statuses = status, statuses
        if status and not sh.testing and judged:
            endings.failed(sh, status)
        return status

    return run


class _Flow:
    """One run of a pipeline."""

    __slots__ = ("_budget", "_ending", "_parent", "_pipes", "_stages", "_statuses")

    def __init__(self, parent: Process, stages: list[Run]) -> None:
        self._parent = parent
        self._budget = parent.budget
        self._stages = stages
        self._pipes = [Pipe() for _ in stages[1:]]
        self._statuses = [0] * len(stages)
        self._ending: Unwind | None = None  # an `exit` or the like from a last stage that ran in the parent

    def run(self) -> list[int]:
        self._run_from(0)
        if self._ending:
            raise self._ending
        return self._statuses

    def _run_from(self, first: int) -> None:
        last = len(self._pipes)
        for index in range(first, last):
            if not self._run_writer(index):
                return
        if "lastpipe" in self._parent.options:
            self._run_in_parent(last)
        else:
            self._run_stage(last, self._parent.fork())

    def _run_writer(self, index: int) -> bool:
        """Run a stage that is not the last. Says whether the rest are still to run: else a thread has run them."""
        child = self._parent.fork()
        if "lastpipe" in child.options:
            child.detach()
        pipe = child.fds[1] = self._pipes[index]
        budget = child.budget = self._budget.child()
        claims: list[list[Thread] | None] = []  # appending is atomic, so only the first to do so goes on with the rest

        def start_rest() -> None:
            started: list[Thread] = []
            claims.append(started)
            if claims[0] is started:
                started.append(child.script.start_thread(lambda: self._run_from(index + 1)))

        budget.defer(start_rest)
        try:
            self._run_stage(index, child)
            if child.script.jobs:
                child.script.wait_for_holders(pipe, budget, child)
        finally:
            claims.append(None)
            budget.defer(None)
            pipe.share(writers=-1)
        if (started := claims[0]) is None:
            return True
        while not started:
            self._budget.sleep(0.001)
        join(started[0], self._budget)
        return False

    def _run_stage(self, index: int, child: Process) -> None:
        if not index:
            self._statuses[0] = endings.run_subshell(child, self._stages[0])
            return
        pipe = child.fds[0] = self._pipes[index - 1]
        try:
            self._statuses[index] = endings.run_subshell(child, self._stages[index])
        finally:
            pipe.share(readers=-1)

    def _run_in_parent(self, index: int) -> None:
        from vcli.shell import redirections

        sh = self._parent
        saved = {0: sh.fds.get(0)}
        pipe = sh.fds[0] = self._pipes[-1]
        try:
            self._statuses[index] = self._stages[index](sh)
        except Unwind as ending:
            self._ending = ending
        finally:
            redirections.undo(sh, saved)
            pipe.share(readers=-1)
