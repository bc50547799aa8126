"""Runs a verb's commands at once, each on a thread, and keeps the output of each in one piece."""

from __future__ import annotations

from threading import Condition, Lock

from vcli.core.pipe import BrokenPipe
from vcli.core.streams import Stream
from vcli.limits import GLANCE, Stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call
    from vcli.limits import Budget

MOST_AT_ONCE = 256
_MOST_KEPT = 1 << 20  # bytes. A command that says more takes the output for itself, until it ends
_HEAD_START = 0.003  # seconds, so that quick commands keep their order, as they do behind a real fork


class _Turn(Stream):
    """One command's output."""

    __slots__ = ("_has_turn", "_kept", "_output", "_turns")

    def __init__(self, output: Stream, turns: Lock) -> None:
        super().__init__()
        self._output = output
        self._turns = turns
        self._kept = bytearray()
        self._has_turn = False

    def write(self, data: bytes, budget: Budget) -> None:
        if not self._has_turn and len(self._kept) + len(data) <= _MOST_KEPT:
            self._kept += data
        else:
            self._send(budget)
            self._output.write(data, budget)

    def flush(self, budget: Budget) -> None:
        if self._kept:
            self._send(budget)

    def release(self) -> None:
        if self._has_turn:
            self._turns.release()
        self._has_turn = True  # a job that the command left behind writes straight through

    def _send(self, budget: Budget) -> None:
        while not (self._has_turn or self._turns.acquire(timeout=GLANCE)):
            budget.before_blocking()
        self._has_turn, kept, self._kept = True, self._kept, bytearray()
        if kept:
            self._output.write(bytes(kept), budget)


class Pool:
    """Leaving it waits for the commands, unless they are being stopped too."""

    def __init__(self, call: Call, size: int) -> None:
        self._call = call
        self._size = min(size or MOST_AT_ONCE, MOST_AT_ONCE)
        self._busy: set[int] = set()
        self._changed = Condition()
        self._turns = Lock()
        self._goes_on = True

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if not isinstance(error, Stop):
            self._wait(most=0)

    def has_room(self) -> bool:
        """Wait for a free place. False once a command's end has said not to go on."""
        self._wait(most=self._size - 1)
        return self._goes_on

    def start(self, run: Callable[[int, Stream], int], judge: Callable[[int], bool]) -> None:
        """`run` is given its place and its stdout. `judge` is given its status, and says whether to go on."""
        with self._changed:
            slot = next(place for place in range(self._size) if place not in self._busy)
            self._busy.add(slot)

        def work() -> None:
            try:
                status = self._run(run, slot)
                with self._changed:
                    self._goes_on &= judge(status)
            except BrokenPipe:  # of stderr
                self._goes_on = False
            finally:
                with self._changed:
                    self._busy.remove(slot)
                    self._changed.notify()

        self._call.process.start_thread(work).join(_HEAD_START)

    def _run(self, run: Callable[[int, Stream], int], slot: int) -> int:
        output = _Turn(self._call.stdout.stream, self._turns)
        try:
            status = run(slot, output)
            output.flush(self._call.budget)
            return status
        except BrokenPipe as ending:
            return ending.status
        except OSError as error:
            self._call.warn(f"write error: {error.strerror}")
            return 1
        finally:
            output.release()

    def _wait(self, most: int) -> None:
        while len(self._busy) > most:
            self._call.budget.before_blocking()
            with self._changed:
                self._changed.wait_for(lambda: len(self._busy) <= most, GLANCE)
        self._call.budget.check_stopped()
