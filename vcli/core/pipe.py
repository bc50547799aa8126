"""A pipe that costs no thread until its writer has more to say than it holds."""

from __future__ import annotations

from _thread import allocate_lock

from vcli.core.streams import BLOCK, Stream
from vcli.limits import Budget, Stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from collections.abc import Callable

CAPACITY = BLOCK


class BrokenPipe(Stop):
    """The reader has gone. It ends the writer quietly, as SIGPIPE does."""

    status = 141


class Pipe(Stream):
    """Both ends in one object. A write of any size is taken whole unless the pipe is already full.

    An end that has to wait calls `budget.before_blocking()`, which is where a deferred reader gets its thread.
    """

    __slots__ = ("_chunks", "_lock", "_size", "_waiters", "readers", "start_writer", "writers")

    def __init__(self) -> None:
        self.buffer = b""
        self.position = 0
        self._chunks: list[bytes] = []
        self._size = 0
        self._lock = allocate_lock()
        self._waiters: list[LockType] = []
        self.readers = self.writers = 1
        self.start_writer: Callable[[], None] | None = None  # for the first reader to call

    @property
    def is_ready(self) -> bool:
        return bool(self._size) or not self.writers

    def write(self, data: bytes, budget: Budget) -> None:
        while self._size >= CAPACITY and self.readers:
            self._wait(budget, for_room=True)
        with self._lock:
            if not self.readers:
                raise BrokenPipe
            if data:
                self._chunks.append(data)
                self._size += len(data)
                if self._waiters:
                    self._wake()

    def fill(self, budget: Budget) -> bytes:
        if start := self.start_writer:
            self.start_writer = None
            start()
        while self.writers and not self._size:
            self._wait(budget, for_room=False)
        if not self.writers and not self._size:
            return b""
        with self._lock:
            chunks = self._chunks
            if len(chunks) == 1:
                data = chunks.pop()
            else:
                # A huge last chunk is some file's contents: joining it to the others would copy it.
                count = len(chunks) - (len(chunks) > 1 and len(chunks[-1]) > 4 * CAPACITY)
                data = b"".join(chunks[:count])
                del chunks[:count]
            self._size -= len(data)
            if self._waiters:
                self._wake()
        return data or self.fill(budget)  # another reader may have been quicker

    def share(self, readers: int = 0, writers: int = 0) -> None:
        """Count holders of the ends in or out. No writers means the end of input, and no readers a broken pipe."""
        with self._lock:
            self.readers += readers
            self.writers += writers
            if self._waiters:
                self._wake()

    def _wait(self, budget: Budget, for_room: bool) -> None:
        budget.before_blocking()
        waiter = allocate_lock()
        waiter.acquire()
        with self._lock:
            if not ((self._size >= CAPACITY and self.readers) if for_room else (not self._size and self.writers)):
                return
            self._waiters.append(waiter)
        waiter.acquire(timeout=budget.nap)

    def _wake(self) -> None:
        while self._waiters:
            self._waiters.pop().release()
