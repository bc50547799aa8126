"""The process's stdin, stdout and stderr as streams of bytes: UTF-8, with newlines untranslated, on any system."""

from __future__ import annotations

import sys

from vcli.core.pipe import BrokenPipe
from vcli.core.streams import BLOCK, Stream
from vcli.lib.text import decode, encode
from vcli.limits import GLANCE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any

    from vcli.limits import Budget


def is_terminal(file: IO[Any] | None) -> bool:
    return file is not None and not file.closed and file.isatty()


class Input(Stream):
    """Reads only when it is asked to, and can be stopped while it waits."""

    def __init__(self, file: IO[Any] | None) -> None:
        Stream.__init__(self)
        self.file = file
        self.is_terminal = is_terminal(file)

    def fill(self, budget: Budget) -> bytes:
        file: Any = getattr(self.file, "buffer", self.file)
        if file is None:
            return b""
        if self.is_terminal:
            with budget.off_the_clock():
                _wait_for(file, budget)
        else:
            _wait_for(file, budget)
        data = file.read1(BLOCK) if hasattr(file, "read1") else file.readline()
        return encode(data) if isinstance(data, str) else bytes(data)


class Output(Stream):
    def __init__(self, file: IO[Any] | None) -> None:
        Stream.__init__(self)
        self.file = file

    def write(self, data: bytes, budget: Budget | None = None) -> None:
        file = self.file
        if file is None:
            return
        try:
            if hasattr(file, "buffer"):
                file.flush()  # what a custom verb printed comes first
                file.buffer.write(data)
            else:
                file.write(decode(data))
            file.flush()
        except BrokenPipeError:
            raise BrokenPipe from None

    def print(self, text: str, end: str = "\n") -> None:
        self.write(encode(text + end))


_stdin = Input(None)


def stdin() -> Input:
    """Everything that reads stdin shares one buffer, so that none takes a line that is meant for another."""
    global _stdin
    if _stdin.file is not sys.stdin:
        _stdin = Input(sys.stdin)
    return _stdin


def _wait_for(file: IO[bytes], budget: Budget) -> None:
    from select import select

    try:
        while not select([file], [], [], 0)[0]:
            budget.before_blocking()
            select([file], [], [], 2 * GLANCE)
    except (OSError, ValueError):  # Windows selects only sockets, and a file in memory has no descriptor
        budget.before_blocking()
