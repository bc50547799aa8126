"""Streams of bytes: what a descriptor refers to. Readers of one stream share its position, as in Unix."""

from __future__ import annotations

import os
from errno import EBADF, EISDIR, ENOENT, ENOSPC
from io import BytesIO

from vcli.fs.tree import Handle, os_error
from vcli.lib.text import split_lines
from vcli.limits import Budget, LimitExceeded, Limits, Stop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

    from vcli.fs.filesystem import FileSystem

BLOCK = 256 << 10


class Stream:
    """A closed descriptor. A subclass becomes readable by defining `fill`, and writable by defining `write`.

    Bytes that were fetched and not yet consumed are `buffer[position:]`.
    """

    __slots__ = ("buffer", "position")
    is_terminal = False

    def __init__(self, buffer: bytes = b"") -> None:
        self.buffer = buffer
        self.position = 0

    @property
    def is_ready(self) -> bool:
        """Whether `fill` would come back without waiting."""
        return True

    def fill(self, budget: Budget) -> bytes:
        """Fetch more, waiting if need be. Empty at the end."""
        raise os_error(EBADF)

    def write(self, data: bytes, budget: Budget) -> None:
        raise os_error(EBADF)

    def write_last(self, message: bytes, limits: Limits) -> None:
        """Say why a script was stopped, if there is any way to."""
        try:
            self.write(message, Budget(limits))
        except (OSError, Stop):
            pass

    def take(self, budget: Budget, most: int = -1) -> bytes:
        """What is at hand, or else the next to come, up to `most` bytes. Empty at the end."""
        if self.position >= len(self.buffer):
            data = self.buffer = self.fill(budget)
            if most < 0 or len(data) <= most:
                self.position = len(data)
                return data
            self.position = 0
        start = self.position
        data = self.buffer[start:] if most < 0 else self.buffer[start : start + most]
        self.position = start + len(data)
        return data

    def give_back(self, data: bytes) -> None:
        """Undo the taking of `data`, the last bytes taken, so that the next reader gets them."""
        if len(data) <= self.position:
            self.position -= len(data)
        else:
            self.buffer, self.position = data + self.buffer[self.position :], 0

    def read_line(self, budget: Budget, separator: bytes = b"\n") -> bytes:
        """The next line with its one-byte separator, if it has one. Empty at the end."""
        start = self.position
        if end := self.buffer.find(separator, start) + 1:
            self.position = end
            return self.buffer[start:end]
        line = BytesIO()
        while data := self.take(budget):
            if end := data.find(separator) + 1:
                self.position -= len(data) - end
                return line.getvalue() + data[:end]
            budget.tick()
            budget.check_size(line.tell() + len(data))
            line.write(data)
        return line.getvalue()


class BytesSource(Stream):
    __slots__ = ()

    def fill(self, budget: Budget) -> bytes:
        return b""


class FileStream(Stream):
    __slots__ = ("end", "handle", "mode", "offset")

    def __init__(self, handle: Handle, mode: str) -> None:
        self.buffer = b""
        self.position = 0
        self.handle = handle
        self.mode = mode
        self.offset = 0  # in the file, of the buffer's end
        self.end: int | None = None  # where reading stops, if not at the file's end

    def fill(self, budget: Budget) -> bytes:
        if self.mode not in "r+":
            raise os_error(EBADF)
        data = self.handle.read()[self.offset : self.end]
        self.offset += len(data)
        return data

    def write(self, data: bytes, budget: Budget) -> None:
        if self.mode == "r":
            raise os_error(EBADF)
        if self.buffer:
            self.seek(self.offset - len(self.buffer) + self.position)
        self.offset = self.handle.write(None if self.mode == "a" else self.offset, data)

    def seek(self, offset: int) -> None:
        self.offset, self.buffer, self.position = offset, b"", 0

    def rest(self) -> FileStream:
        """Take all that is unread, as a stream that ends there even if the file grows."""
        rest = FileStream(self.handle, self.mode)
        rest.offset, rest.end = self.offset - len(self.buffer) + self.position, self.handle.node.size
        self.seek(max(rest.offset, rest.end))
        return rest


class FolderStream(Stream):
    """A folder can be opened, but not read."""

    __slots__ = ("inode",)

    def __init__(self, inode: int) -> None:
        Stream.__init__(self)
        self.inode = inode

    def fill(self, budget: Budget) -> bytes:
        raise os_error(EISDIR, "-")


class DeviceStream(Stream):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        Stream.__init__(self)
        self.name = name

    def fill(self, budget: Budget) -> bytes:
        return b"" if self.name == "null" else os.urandom(BLOCK >> 4) if self.name == "random" else bytes(BLOCK)

    def write(self, data: bytes, budget: Budget) -> None:
        if self.name == "full":
            raise os_error(ENOSPC)


class Capture(Stream):
    """Keeps what is written. Past the limit named `limit`, it keeps what fits and stops the script."""

    __slots__ = ("_kept", "_limit", "_limits", "_listener", "_room")

    def __init__(
        self, limits: Limits, limit: str = "value_bytes", listener: Callable[[bytes], object] | None = None
    ) -> None:
        self.buffer = b""
        self.position = 0
        self._kept = BytesIO()
        self._limits = limits
        self._limit = limit
        self._listener = listener
        self._room: int = getattr(limits, limit)

    def write(self, data: bytes, budget: Budget) -> None:
        if len(data) <= self._room and not self._listener:
            self._room -= self._kept.write(data)
            return
        fitting = data[: self._room]
        self._room -= self._kept.write(fitting)
        if self._listener:
            self._listener(fitting)
        if len(fitting) < len(data):
            raise LimitExceeded(self._limit, self._limits)

    def write_last(self, message: bytes, limits: Limits) -> None:
        self._room = len(message)  # the limit may be this capture's own
        super().write_last(message, limits)

    def value(self) -> bytes:
        return self._kept.getvalue()


CLOSED = Stream()


def open_stream(
    fs: FileSystem,
    descriptors: Mapping[int, Stream],
    path: str,
    mode: str,
    open_pipe: Callable[[int, str], Stream] | None = None,
) -> Stream:
    """Open a file or a device, in a mode of `FileSystem.open`. /dev/stdin and /dev/fd/N are among `descriptors`.

    `open_pipe` is given the inode of a named pipe, and the mode.
    """
    opened = fs.open(path, mode)
    if isinstance(opened, Handle):
        return FileStream(opened, mode)
    if open_pipe and opened.kind == "p":
        return open_pipe(opened.inode, mode)
    if not opened.name.isdecimal():
        return DeviceStream(opened.name)
    if (stream := descriptors.get(int(opened.name))) is None:
        raise os_error(ENOENT, path)
    return FileStream(stream.handle, mode) if mode == "r" and isinstance(stream, FileStream) else stream


class Channel:
    """A stream as a verb holds it: with the name to report it by, and under the limits of the verb's budget."""

    __slots__ = ("budget", "name", "stream")

    def __init__(self, stream: Stream, budget: Budget, name: str = "-") -> None:
        self.stream = stream
        self.budget = budget
        self.name = name

    def write(self, data: bytes) -> None:
        if data:
            self.budget.tick()
            try:
                self.stream.write(data, self.budget)
            except OSError as error:
                error.filename = error.filename or "write error"
                raise

    def read(self, size: int = -1) -> bytes:
        """`size` bytes, fewer only at the end; or all that is left, which must fit the value limit."""
        stream, budget = self.stream, self.budget
        parts, total = [], 0
        while total != size and (data := stream.take(budget, size - total if size >= 0 else -1)):
            total += len(data)
            budget.check_size(total)
            budget.tick()
            parts.append(data)
        if not parts:
            budget.tick()
        return b"".join(parts)

    def readline(self, separator: bytes = b"\n") -> bytes:
        """The next line, with its separator. It consumes nothing beyond it."""
        self.budget.tick()
        return self.stream.read_line(self.budget, separator)

    def unread(self, data: bytes) -> None:
        """Leave the last bytes read for whoever reads the stream next."""
        self.stream.give_back(data)

    def chunks(self, most: int = BLOCK) -> Iterator[bytes]:
        """The bytes as they come, cut anywhere. With `most` -1 a file comes whole, and is not copied."""
        stream, budget = self.stream, self.budget
        if most < 0 < stream.position < len(stream.buffer):
            most = BLOCK  # the rest of a file that has been begun would be a copy
        while data := stream.take(budget, most):
            budget.tick()
            yield data

    def blocks(self, separator: bytes = b"\n") -> Iterator[bytes]:
        """Whole lines, about BLOCK bytes at a time. Only the last block can lack a final separator."""
        stream, budget = self.stream, self.budget
        while True:
            if stream.position >= len(stream.buffer):
                stream.buffer, stream.position = stream.fill(budget), 0
                if not stream.buffer:
                    return
            budget.tick()
            start = stream.position
            if end := stream.buffer.rfind(separator, start, start + BLOCK) + 1:
                stream.position = end
                yield stream.buffer[start:end]
            else:
                yield stream.read_line(budget, separator)

    def lines(self, separator: bytes = b"\n") -> Iterator[bytes]:
        """Each line without its separator."""
        for block in self.blocks(separator):
            yield from split_lines(block, separator)

    def __iter__(self) -> Iterator[bytes]:
        """Each line with its newline, as a binary file gives them."""
        return iter(self.readline, b"")
