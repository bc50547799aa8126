"""Named pipes and file locks. Nothing here is ever closed, so whoever waits looks for who still has a stream open."""

from __future__ import annotations

from errno import EBADF
from threading import Condition

from vcli.core.pipe import BrokenPipe
from vcli.core.streams import Stream
from vcli.fs.tree import os_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.limits import Budget
    from vcli.shell.process import Process
    from vcli.shell.script import Script

_CAPACITY = 64 << 10
_BETWEEN_LOOKS = 0.005  # seconds


def _is_open(stream: Stream, script: Script) -> bool:
    """Other threads may be moving it, so the places are searched in the order in which it can pass through them."""

    def has(sh: Process) -> bool:
        if stream in sh.held or stream in list(sh.fds.values()):
            return True
        return any(stream in list(table.values()) for table in (*sh.shelved, sh.fds))

    running = script.common.running
    return any(map(has, list(running))) or any(has(job.process) for job in list(script.jobs.values()))


class _Claim:
    """The streams that have one inode open, each in a mode: r, w or + for a pipe, and s or x for a lock."""

    def __init__(self) -> None:
        self.changed = Condition()
        self.streams: dict[Stream, tuple[str, Script]] = {}
        self.data = bytearray()
        self.opened = {"r": 0, "w": 0}  # how often each end of the pipe has been

    def is_held(self, modes: str) -> bool:
        for stream, (mode, script) in list(self.streams.items()):
            if mode in modes:
                if _is_open(stream, script):
                    return True
                del self.streams[stream]
        return False

    def wait(self, is_ready: Callable[[], object], budget: Budget) -> None:
        """Call with `changed` held."""
        while not is_ready():
            budget.before_blocking()
            self.changed.wait(_BETWEEN_LOOKS)


def _claim(sh: Process, inode: int) -> _Claim:
    claim: _Claim = sh.script.common.claims.setdefault(inode, _Claim())
    return claim


def lock(sh: Process, inode: int, stream: Stream, mode: str) -> bool:
    claim = _claim(sh, inode)
    with claim.changed:
        claim.streams.pop(stream, None)
        if mode != "u":
            if claim.is_held("sx" if mode == "x" else "x"):
                return False
            sh.held += (stream,)
            claim.streams[stream] = mode, sh.script
    return True


def open_pipe(sh: Process, inode: int, mode: str) -> Stream:
    """As in Unix, it waits for the other end to be opened."""
    claim, mode = _claim(sh, inode), mode if mode in "r+" else "w"
    end, other = _End(claim, mode), "w" if mode == "r" else "r"
    with claim.changed:
        if not claim.is_held("rw+"):
            claim.data.clear()
        sh.held += (end,)
        claim.streams[end] = mode, sh.script
        for side in "rw" if mode == "+" else mode:
            claim.opened[side] += 1
        claim.changed.notify_all()
        before, has_data = claim.opened[other], mode == "r" and claim.data
        claim.wait(lambda: has_data or claim.opened[other] > before or claim.is_held(other + "+"), sh.budget)
    return end


class _End(Stream):
    """It takes no more than is asked for, since other readers may want the rest."""

    __slots__ = ("_claim", "_mode")

    def __init__(self, claim: _Claim, mode: str) -> None:
        super().__init__()
        self._claim = claim
        self._mode = mode

    @property
    def is_ready(self) -> bool:
        with self._claim.changed:
            return bool(self._claim.data) or not self._claim.is_held("w+")

    def write(self, data: bytes, budget: Budget) -> None:
        claim = self._claim
        if self._mode == "r":
            raise os_error(EBADF)
        with claim.changed:
            claim.wait(lambda: len(claim.data) < _CAPACITY or not claim.is_held("r+"), budget)
            if not claim.is_held("r+"):
                raise BrokenPipe
            claim.data += data
            claim.changed.notify_all()

    def fill(self, budget: Budget) -> bytes:
        return self._fetch(budget, len)

    def take(self, budget: Budget, most: int = -1) -> bytes:
        if most < 0 or self.position < len(self.buffer):
            return super().take(budget, most)
        self.buffer, self.position = b"", 0
        return self._fetch(budget, lambda data: most)

    def read_line(self, budget: Budget, separator: bytes = b"\n") -> bytes:
        if self.position < len(self.buffer):
            return super().read_line(budget, separator)
        line = bytearray()
        while not line.endswith(separator) and (
            more := self._fetch(budget, lambda data: data.find(separator) + 1 or len(data))
        ):
            budget.tick()
            budget.check_size(len(line) + len(more))
            line += more
        return bytes(line)

    def _fetch(self, budget: Budget, wanted: Callable[[bytearray], int]) -> bytes:
        claim = self._claim
        if self._mode == "w":
            raise os_error(EBADF)
        with claim.changed:
            claim.wait(lambda: self.is_ready, budget)
            data = bytes(claim.data[: wanted(claim.data)])
            del claim.data[: len(data)]
            claim.changed.notify_all()
        return data
