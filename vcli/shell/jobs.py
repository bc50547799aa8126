"""Subshells that run beside their parent, and the pipes to them."""

from __future__ import annotations

from vcli.limits import GLANCE, Budget, Killed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from threading import Thread

    from vcli.core.pipe import Pipe
    from vcli.core.streams import Stream
    from vcli.shell.process import Process
    from vcli.syntax.tree import Command


class Job:
    """A subshell that runs beside its parent. `command` is None for a process substitution, which `jobs` omits."""

    __slots__ = ("_work", "command", "feeds", "number", "parent_pid", "pid", "process", "receiver", "status", "thread")

    def __init__(self, parent: Process, work: Callable[[Process], int], command: Command | None = None) -> None:
        self.process = self.receiver = parent.fork()  # a shell that the command starts takes over its signals
        self.process.job = self
        self.process.detach()
        self.process.budget = parent.budget.child()
        self.process.jobs = [] if command else parent.jobs
        self.pid = self.process.pid
        self.parent_pid = parent.pid
        self.command = command
        self.feeds = False  # whether it is a `<( )`
        self.number = 0
        self.status: int | None = None
        self.thread: Thread | None = None
        self._work = work

    def run(self) -> None:
        process, status = self.process, 1
        budget = process.budget
        try:
            status = self._work(process)
        except Killed as killed:
            status = killed.status
            if killed.budget is not budget:
                raise
        finally:
            self.status = status
            del process.script.jobs[self.pid]
            self.receiver = process
            del self._work
            process.empty()  # its parent may keep the job for long

    def runs(self, command: object) -> bool:
        return command is self.command

    def descends_from(self, ancestor: Process | None) -> bool:
        process = self.process.parent
        while process and process is not ancestor:
            process = process.parent
        return process is not None

    def holds(self, stream: Stream) -> bool:
        return self.command is not None and stream in list(self.process.fds.values())

    def pause(self, budget: Budget, seconds: float = GLANCE) -> None:
        """Wait a moment for the job to end."""
        budget.before_blocking()
        self.process.script.start_waiting()
        if self.thread:
            self.thread.join(seconds)
        else:
            budget.sleep(GLANCE / 20)  # another thread is just starting it

    def wait(self, budget: Budget) -> int:
        while self.status is None:
            self.pause(budget)
        budget.before_blocking()
        return self.status


def forget(sh: Process, ended: list[Job]) -> None:
    """Take jobs off the shell's list. `wait` still knows their statuses."""
    sh.script.reaped.setdefault(sh.pid, {}).update({job.pid: job.status or 0 for job in ended})
    gone = set(ended)
    sh.jobs = [job for job in sh.jobs if job not in gone]


class PipeEnd:
    """The shell's end of a pipe to a job. It is closed once none of the shell's descriptors refers to it."""

    __slots__ = ("descriptor", "job", "pipe", "reads")

    def __init__(self, pipe: Pipe, reads: bool, descriptor: int, job: Job) -> None:
        self.pipe = pipe
        self.reads = reads
        self.descriptor = descriptor
        self.job = job


def release_pipes(sh: Process) -> None:
    """Close the pipes that no descriptor refers to, and let each `>( )` finish, so that its output comes in order."""
    tables = (sh.fds, *sh.shelved)
    unused = [end for end in sh.pipes if not any(end.pipe in table.values() for table in tables)]
    for end in unused:
        sh.pipes.remove(end)
        if not end.reads and end.job.command is None:
            sh.script.wait_for_holders(end.pipe, sh.budget, sh, end.job.process)
        end.pipe.share(readers=-end.reads, writers=-(not end.reads))
    for end in unused:
        if not end.reads and end.job.command is None:
            end.job.wait(sh.budget)
