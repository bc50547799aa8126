"""What runs beside the main flow of a script. A job gets its thread only once the script waits, or has run a while."""

from __future__ import annotations

from vcli.limits import GLANCE, Budget, Cancelled, Killed, LimitExceeded
from vcli.shell.census import Census

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from threading import Thread
    from typing import Any

    from vcli.core.pipe import Pipe
    from vcli.core.streams import Stream
    from vcli.lib.zone_source import FindZone
    from vcli.shell.process import Process
    from vcli.syntax.tree import Command

    Guard = Callable[[list[str]], str | None]

MOST_THREADS = 1250  # of one script at once; or a quarter of Limits.depth, if that is more


class Common:
    """What the scripts of a session, and of its branches, share."""

    __slots__ = ("census", "claims", "missed", "zones")

    def __init__(self, zones: FindZone | None) -> None:
        self.zones = zones
        self.census = Census()
        self.missed: set[str] = set()  # commands that were asked for in vain
        self.claims: dict[int, Any] = {}  # by inode, the named pipes and the locks in use: see claims.py


class Script:
    """What all the processes of one script share."""

    __slots__ = ("_threads", "_waiting", "budget", "common", "exited", "guard", "jobs", "reaped", "shell", "stdin")
    shell: Process  # the one that runs the script itself
    stdin: Stream

    def __init__(self, budget: Budget, common: Common, guard: Guard | None) -> None:
        self.budget = budget
        self.common = common
        self.guard = guard
        self.exited = False
        self.jobs: dict[int, Job] = {}  # those that have not ended, by pid
        self.reaped: dict[int, dict[int, int]] = {}  # for each parent's pid, the statuses that `wait` has collected
        self._waiting: list[Job] = []
        self._threads: list[Thread] = []

    def audit(self) -> None:
        self.common.census.check(self.shell, self.budget.limits)

    def refusal(self, argv: list[str], budget: Budget) -> str | None:
        """Why the guard will not let this run, if it will not. One that raises has said no."""
        try:
            with budget.off_every_clock():
                return self.guard(list(argv)) if self.guard else None
        except Exception as error:
            return f"{type(error).__name__}: {error}"

    def start_thread(self, work: Callable[[], None]) -> Thread:
        from contextvars import copy_context
        from threading import Thread

        threads, limits = self._threads, self.budget.limits
        if len(threads) % 50 == 0 or len(threads) >= MOST_THREADS:
            for ended in [thread for thread in threads if not thread.is_alive()]:
                _discard(threads, ended)
        thread = Thread(target=copy_context().run, args=[self._guarded, work], name="vcli-job")
        try:
            if len(threads) >= max(MOST_THREADS, limits.depth // 4):
                raise RuntimeError
            thread.start()
        except RuntimeError:
            self.budget.stop(error := LimitExceeded("depth", limits, f", or {len(threads)} jobs at once"))
            raise error from None
        threads.append(thread)
        return thread

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Killed:
            pass  # whoever waits for this thread runs on that budget too
        except LimitExceeded as error:
            self.budget.stop(error)
        except RecursionError:
            self.budget.stop(LimitExceeded("depth", self.budget.limits))
        except MemoryError:
            self.budget.stop(LimitExceeded("value_bytes", self.budget.limits))
        except KeyboardInterrupt:
            self.budget.stop(Cancelled())

    def schedule(self, job: Job) -> None:
        self.jobs[job.pid] = job
        self._waiting.append(job)
        self.budget.defer(self.start_waiting)

    def start_waiting(self) -> None:
        while self._waiting:
            try:
                job = self._waiting.pop(0)
            except IndexError:
                return  # another thread took the last one
            job.thread = self.start_thread(job.run)

    def wait_for_holders(
        self, stream: Stream, budget: Budget, writer: Process | None = None, reader: Process | None = None
    ) -> None:
        """Wait until no background job has `stream` open for writing, as its reader would.

        A pipe is one object for both ends, so its writers are known by descent: from `writer`, and not from `reader`.
        """
        while holders := [
            job
            for job in list(self.jobs.values())
            if job.holds(stream) and (not writer or job.descends_from(writer)) and not job.descends_from(reader)
        ]:
            holders[0].pause(budget)

    def wait_for_all(self) -> None:
        while jobs := list(self.jobs.values()):
            jobs[0].wait(self.budget)
        if self._threads:
            self.budget.before_blocking()  # raises if one of them met a limit

    def stop_all(self) -> None:
        self._waiting.clear()
        if self._threads:
            self.budget.stop(Cancelled())
        while self._threads:
            thread = self._threads[0]
            thread.join()
            _discard(self._threads, thread)


def _discard(threads: list[Thread], thread: Thread) -> None:
    try:
        threads.remove(thread)
    except ValueError:
        pass  # another thread was tidying too


def join(thread: Thread, budget: Budget) -> None:
    while thread.is_alive():
        budget.before_blocking()
        thread.join(budget.nap)
    budget.before_blocking()


class Job:
    """A subshell that runs beside its parent. `command` is None for a process substitution, which `jobs` omits."""

    __slots__ = ("_work", "command", "number", "parent_pid", "pid", "process", "receiver", "status", "thread")

    def __init__(self, parent: Process, work: Callable[[Process], int], command: Command | None = None) -> None:
        self.process = self.receiver = parent.fork()  # a shell that the command starts takes over its signals
        self.process.job = self
        self.process.detach()
        self.process.budget = parent.budget.child()
        self.process.jobs = [] if command else parent.jobs
        self.pid = self.process.pid
        self.parent_pid = parent.pid
        self.command = command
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
