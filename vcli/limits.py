"""The limits, the errors that stop a script, and the budget that watches the clock while one runs."""

from __future__ import annotations

import time
from _contextvars import ContextVar
from _thread import allocate_lock
from errno import ENOSPC
from time import monotonic

TYPE_CHECKING = False  # importing typing would be a tenth of the start-up time
if TYPE_CHECKING:
    from collections.abc import Callable

# Field of Limits: the flag that sets it, and what it bounds.
FLAGS = {
    "seconds": ("--timeout", "seconds for one script"),
    "file_bytes": ("--max-file-bytes", "bytes in all files"),
    "value_bytes": ("--max-value-bytes", "bytes in one value or buffer"),
    "output_bytes": ("--max-output-bytes", "bytes of captured output"),
    "words": ("--max-words", "words from one expansion"),
    "depth": ("--max-depth", "levels of recursion"),
    "steps": ("--max-steps", "model calls for one task"),
}
GLANCE = 0.02  # seconds between two full looks at a budget: the longest that a cancellation goes unseen
NEVER = float("inf")
# The sessions whose scripts the running code is inside. The threads that a script starts inherit it.
INSIDE: ContextVar[tuple[object, ...]] = ContextVar("vcli sessions", default=())
_PAUSING = allocate_lock()


class Limits:
    """How much a script or a task may use. Passing one stops it, and `Result.limit` then names the field."""

    __slots__ = tuple(FLAGS)

    def __init__(
        self,
        *,
        seconds: float = 120,
        file_bytes: int = 1 << 30,
        value_bytes: int = 256 << 20,
        output_bytes: int = 64 << 20,
        words: int = 1_000_000,
        depth: int = 5000,
        steps: int = 50,
    ) -> None:
        self.seconds = seconds
        self.file_bytes = file_bytes
        self.value_bytes = value_bytes
        self.output_bytes = output_bytes
        self.words = words
        self.depth = depth
        self.steps = steps
        for field in FLAGS:
            if not getattr(self, field) > 0:
                raise ValueError(f"Limits.{field} must be above zero, not {getattr(self, field)!r}")

    def __repr__(self) -> str:
        return f"Limits({', '.join(f'{field}={getattr(self, field)!r}' for field in FLAGS)})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Limits) and all(getattr(self, field) == getattr(other, field) for field in FLAGS)


class Stop(BaseException):
    """Unwinds running code. Not an Exception, so that no verb swallows it by accident."""

    status = 1


class LimitExceeded(Stop):
    """Stops the whole script. `limit` is the field of Limits that was passed."""

    status = 124

    def __init__(self, limit: str, limits: Limits, detail: str = "") -> None:
        flag, meaning = FLAGS[limit]
        bound = f"{getattr(limits, limit)} {meaning}{detail}"
        super().__init__(f"limit '{limit}' reached: {bound}; raise it with {flag} or Limits({limit}=...)")
        self.limit = limit


def files_full(limits: Limits) -> LimitExceeded | OSError:
    """The error for passing `file_bytes`: it stops a script, and to the host's own code it is a full disk."""
    stop = LimitExceeded("file_bytes", limits)
    return stop if INSIDE.get() else OSError(ENOSPC, f"No space left on device: {stop}")


class Cancelled(LimitExceeded):
    """Stops the whole script because its owner asked."""

    status = 130

    def __init__(self) -> None:
        Stop.__init__(self, "cancelled")
        self.limit = "cancelled"


class Killed(Stop):
    """Stops only what runs on `budget`: a command under `timeout`, or a job that was sent a signal."""

    def __init__(self, budget: Budget, status: int) -> None:
        self.budget = budget
        self.status = status


class Budget:
    """One script's deadline and size checks. Each part that can be stopped on its own runs on a `child()`."""

    __slots__ = (
        "_above",
        "_deadline",
        "_deferred",
        "_due",
        "_pauses",
        "_stop",
        "alarm",
        "audit",
        "limits",
        "nap",
        "overtime",
        "parent",
    )

    def __init__(self, limits: Limits, parent: Budget | None = None, seconds: float = NEVER) -> None:
        now = monotonic()
        self.limits = limits
        self.alarm: float = parent.alarm if parent else now + GLANCE  # before this time `tick` has nothing to do
        self._deadline = now + (seconds if parent else limits.seconds)
        self.parent = self._above = parent
        self.audit: Callable[[], None] | None = None  # called at each full look, to check limits of its own
        # The longest to wait between two looks. A look climbs through all the parents, so far down it is rarer.
        self.nap: float = min(parent.nap + GLANCE / 10, 2) if parent else 2 * GLANCE
        self.overtime = 124  # the status with which a child's own deadline kills it
        self._stop: Stop | None = None
        self._deferred: Callable[[], None] | None = None
        self._due = now + (GLANCE if self.nap < 4 * GLANCE else 2)  # else deep recursion takes a thread at each level
        self._pauses = 0

    def child(self, seconds: float = NEVER) -> Budget:
        """A budget that ends with this one, or with Killed after `seconds`."""
        return Budget(self.limits, self, seconds)

    def place_under(self, parent: Budget) -> None:
        """Become a child of `parent`, with no deadline but that one's."""
        self.parent, self._above, self._deadline = parent, parent, NEVER

    def end_with(self, other: Budget) -> None:
        """Stop when `other` does, and yet stay a script's own budget, with its own deadline."""
        self._above = other

    @property
    def root(self) -> Budget:
        budget = self
        while budget.parent:
            budget = budget.parent
        return budget

    @property
    def seconds_left(self) -> float:
        own = self._deadline - (0 if self._pauses else monotonic())
        return min(own, self.parent.seconds_left) if self.parent else own

    def tick(self) -> None:
        """Raise if the work has to stop. Cheap: call it in every loop whose length the script controls."""
        if monotonic() >= self.alarm:
            self._attend(blocking=False)

    def check_stopped(self) -> None:
        """As `tick`, but it looks now: call it after work on other threads has ended."""
        self._attend(blocking=False)

    def check_size(self, size: int) -> None:
        """Call before building a value or a buffer of `size` bytes."""
        if size > self.limits.value_bytes:
            raise LimitExceeded("value_bytes", self.limits)

    def check_words(self, count: int) -> None:
        if count > self.limits.words:
            raise LimitExceeded("words", self.limits)

    def check_depth(self, depth: int) -> None:
        """Call with the number of calls under way. What is called then needs `with_stack_room`."""
        if depth > self.limits.depth:
            raise LimitExceeded("depth", self.limits)

    def check_nesting(self, depth: int) -> None:
        """Call with the number of brackets or blocks open in a program's text. Python's stack holds so many."""
        if depth > (most := min(self.limits.depth, max(100, self.limits.depth // 50))):
            raise LimitExceeded("depth", self.limits, f", or {most} of nesting in a program's text")

    def stop(self, reason: Stop) -> None:
        """From any thread: make this budget's ticks, and its children's, raise `reason`. The first reason holds."""
        self._stop = self._stop or reason
        self.alarm = 0.0

    def defer(self, start: Callable[[], None] | None) -> None:
        """Have `start` called when the work on this budget blocks or has run for a glance. None withdraws it."""
        self._deferred = start

    def before_blocking(self) -> None:
        """Call before each wait, and wait for a `nap` at most. Starts what was deferred, and ticks."""
        self._attend(blocking=True)

    def sleep(self, seconds: float) -> None:
        end = monotonic() + seconds
        while (left := end - monotonic()) > 0:
            self.before_blocking()
            time.sleep(min(left, self.nap))

    def off_the_clock(self) -> _Pause:
        """A context whose time does not count against `seconds`: waiting for the model or a person."""
        self.before_blocking()
        return _Pause([self.root])

    def off_every_clock(self) -> _Pause:
        """A context whose time counts against no `timeout` either, and which starts nothing that was deferred."""
        budgets = [self]
        while parent := budgets[-1].parent:
            budgets.append(parent)
        return _Pause(budgets)

    def pause(self, change: int) -> None:
        """Count a pause in or out. While there are any, the deadline is kept as the time that was left."""
        with _PAUSING:
            if not self._pauses:
                self._pauses += change
                self._deadline -= monotonic()
            else:
                self._deadline += 0 if self._pauses + change else monotonic()
                self._pauses += change

    def is_overdue(self) -> bool:
        with _PAUSING:
            return not self._pauses and monotonic() >= self._deadline

    def _attend(self, blocking: bool) -> None:
        now = monotonic()
        budget: Budget | None = self
        while budget:
            if now >= budget._deadline and budget.is_overdue():
                budget.stop(Killed(budget, budget.overtime) if budget.parent else LimitExceeded("seconds", self.limits))
            if budget._stop:
                raise budget._stop.with_traceback(None)
            if (start := budget._deferred) and (blocking or now >= budget._due):
                budget._deferred = None
                start()
            if budget.audit:
                budget.audit()
            budget = budget._above
        self.alarm = now + GLANCE


class _Pause:
    def __init__(self, budgets: list[Budget]) -> None:
        self._budgets = budgets

    def __enter__(self) -> None:
        for budget in self._budgets:
            budget.pause(1)

    def __exit__(self, *error: object) -> None:
        for budget in self._budgets:
            budget.pause(-1)


def running_budget() -> Budget | None:
    """That of the innermost script that the calling code runs in, for code that was not handed one."""
    inside = INSIDE.get()
    return getattr(inside[-1], "budget", None) if inside else None
