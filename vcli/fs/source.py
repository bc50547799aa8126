"""What can be mounted: the public `Source`, and the fuller `Reader` that a mount works with."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from errno import EIO, ENOENT
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

from vcli.fs.tree import os_error

T = TypeVar("T")


@runtime_checkable
class Source(Protocol):
    """Anything with folders and files. Paths are relative, with forward slashes, and the top folder is "".

    Each method is called when the shell first needs the answer, from any thread. What it raises fails that command.
    """

    def list(self, folder: str) -> Mapping[str, int | tuple[int, float] | None]:
        """The names in `folder`: None for a folder, and for a file its size, or its size and its time."""

    def read(self, path: str) -> bytes:
        """All of a file."""


class Entry(NamedTuple):
    """`kind` is as for nodes, or "?" for a name that is taken and must not be shown."""

    kind: str
    mode: int = 0
    size: int = 0
    mtime: float = 0
    target: str = ""
    shared: tuple[int, int] | None = None  # the device and inode of a file that has hard links


HIDDEN, FOLDER = Entry("?"), Entry("d", 0o755)


class Reader(Protocol):
    root: str  # the host's folder, or "" for any other source

    def scan(self, name: str) -> dict[str, Entry | None]:
        """A folder's entries. None stands for a plain file, whose `entry` is asked for only if it is needed."""

    def entry(self, name: str) -> Entry: ...

    def read(self, name: str, most: int) -> tuple[Entry | None, bytes]:
        """A file's entry as of now, if that is known, and its contents. They may be left out if over `most` bytes."""

    def pieces(self, name: str) -> Iterator[bytes]: ...

    def visit(self, name: str) -> Reader:
        """A reader for the files of one folder, which may keep that open until it is dropped."""


class SourceReader:
    root = ""

    def __init__(self, source: Source) -> None:
        self._source = source

    def scan(self, name: str) -> dict[str, Entry | None]:
        return _asking(lambda: {n: _entry(about) for n, about in self._source.list(name).items() if _is_name(n)})

    def entry(self, name: str) -> Entry:
        return FOLDER

    def read(self, name: str, most: int) -> tuple[Entry | None, bytes]:
        return None, _asking(lambda: b"".join([self._source.read(name)]))

    def pieces(self, name: str) -> Iterator[bytes]:
        yield self.read(name, 0)[1]

    def visit(self, name: str) -> Reader:
        return self


class Absent:
    """Stands in for a folder that a saved state had mounted and its loader has not. The changes to it are kept."""

    def __init__(self, root: str) -> None:
        self.root = root

    def scan(self, name: str) -> dict[str, Entry | None]:
        return {}

    def entry(self, name: str) -> Entry:
        return FOLDER

    def read(self, name: str, most: int) -> tuple[Entry | None, bytes]:
        raise os_error(ENOENT)

    def pieces(self, name: str) -> Iterator[bytes]:
        raise os_error(ENOENT)

    def visit(self, name: str) -> Reader:
        return self


def _is_name(name: str) -> bool:
    """An object store can hold keys that no path can name."""
    return name not in ("", ".", "..") and "/" not in name and "\0" not in name


def _entry(about: int | tuple[int, float] | None) -> Entry:
    if about is None:
        return FOLDER
    size, mtime = about if isinstance(about, tuple) else (about, 0)
    return Entry("-", 0o644, int(size), float(mtime))


def _asking(question: Callable[[], T]) -> T:
    try:
        return question()
    except (FileNotFoundError, KeyError):
        raise os_error(ENOENT) from None
    except OSError as error:
        raise OSError(error.errno or EIO, error.strerror or str(error)) from error
    except Exception as error:
        raise OSError(EIO, f"{type(error).__name__}: {error}") from error
