"""What a script's processes share. A job gets its thread only once the script waits, or has run a while."""

from __future__ import annotations

from _thread import allocate_lock
from time import monotonic

from vcli.limits import GLANCE, Budget, Cancelled, Killed, LimitExceeded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from threading import Thread
    from typing import Any

    from vcli.core.streams import Stream
    from vcli.lib.dates.zones import FindZone
    from vcli.shell.jobs import Job
    from vcli.shell.process import Process

    Guard = Callable[[list[str]], str | None]

MOST_THREADS = 1250  # of one script at once; or a quarter of Limits.depth, if that is more


class Common:
    """What the scripts of a session, and of its branches, share."""

    __slots__ = ("census_due", "census_lock", "claims", "excused", "missed", "running", "zones")

    def __init__(self, zones: FindZone | None) -> None:
        self.zones = zones
        self.running: list[Process] = []
        self.census_lock = allocate_lock()
        self.census_due = monotonic() + GLANCE
        self.excused = 0  # a shell that was stopped for its size may stay about that large, so that `unset` can run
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
        if monotonic() >= self.common.census_due:
            from vcli.shell.census import take_census

            take_census(self.common, self.shell, self.budget.limits)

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

    def start_feeding(self, job: Job) -> None:
        """Start a `<( )` that is being read. Most end at once, so its thread goes on to the others."""

        def work() -> None:
            job.run()
            for other in list(self._waiting):
                if other.feeds and _discard(self._waiting, other):
                    other.run()

        if _discard(self._waiting, job):
            job.thread = self.start_thread(work)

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


def _discard(things: list[Any], thing: object) -> bool:
    try:
        things.remove(thing)
    except ValueError:
        return False  # another thread was quicker
    return True


def join(thread: Thread, budget: Budget) -> None:
    while thread.is_alive():
        budget.before_blocking()
        thread.join(budget.nap)
    budget.before_blocking()
