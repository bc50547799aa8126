"""The time and memory limits, while SQLite has the thread."""

from __future__ import annotations

import sys
from contextvars import copy_context
from threading import Event, Thread

from vcli.limits import LimitExceeded, Stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

    from vcli.limits import Budget

PERIOD = 0.005
STEPS = 500_000  # of SQLite's machine between two returns to Python, which is when Ctrl-C is seen

try:
    from resource import RUSAGE_SELF, getrusage  # type: ignore[attr-defined, unused-ignore]  # not on Windows

    def _peak_memory() -> int:
        return int(getrusage(RUSAGE_SELF).ru_maxrss) * (1 if sys.platform == "darwin" else 1024)

except ImportError:

    def _peak_memory() -> int:
        return 0


class Watch:
    """Interrupts a statement from a thread of its own: one step can be slow, so counting steps would not do.

    SQLite's own cap on memory would bind the whole process for good, and its count is not exposed. So what is watched
    is how far one statement raises the peak of the process.
    """

    def __init__(self, connection: Connection, budget: Budget) -> None:
        self.allowance = budget.limits.value_bytes
        self.stop: Stop | None = None
        self._connection = connection
        self._budget = budget
        self._peak: int | None = None
        self._ended = Event()
        self._thread = Thread(target=copy_context().run, args=[self._keep], name="vcli-sqlite", daemon=True)
        self._thread.start()
        connection.set_progress_handler(lambda: 0, STEPS)

    def begin(self) -> None:
        """Count memory from now."""
        if self.stop:
            raise self.stop
        self._peak = _peak_memory()

    def pause(self) -> None:
        """Leave the connection alone until `begin`."""
        self._peak = None

    def end(self) -> None:
        self._ended.set()
        self._thread.join()

    def _keep(self) -> None:
        while not self._ended.wait(PERIOD):
            if (peak := self._peak) is None:
                continue
            try:
                self._budget.tick()
                if _peak_memory() - peak > self.allowance:
                    raise LimitExceeded("value_bytes", self._budget.limits)
            except Stop as stop:
                self.stop = self.stop or stop
            if self.stop:
                self._connection.interrupt()
