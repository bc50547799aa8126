"""What a path can name. Only the Tree changes a node; everyone else reads."""

from __future__ import annotations

from io import BytesIO
from time import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Self

    from vcli.fs.mounts import Original


class Node:
    """`mode` holds the permission bits alone, and `kind` is the letter that `ls -l` shows."""

    __slots__ = ("atime", "ctime", "epoch", "inode", "links", "mode", "mtime", "origin")
    kind = "?"

    def __init__(self, mode: int) -> None:
        self.mode = mode
        self.atime = self.ctime = self.mtime = time()
        self.inode = 0
        self.links = 0
        self.epoch: object = None  # forks share nodes: only the tree with this epoch may change this one in place
        self.origin: Original | None = None  # the mounted entry that this is, wherever it has been moved

    @property
    def size(self) -> int:
        return 0

    @property
    def held(self) -> int:
        """The bytes that count against the limit on files."""
        return 0

    def clone(self) -> Self:
        """A subclass adds its own fields."""
        twin = object.__new__(type(self))
        twin.mode, twin.atime, twin.ctime, twin.mtime = self.mode, self.atime, self.ctime, self.mtime
        twin.inode, twin.links, twin.epoch, twin.origin = self.inode, self.links, self.epoch, self.origin
        return twin


class File(Node):
    __slots__ = ("_content", "_length", "is_dated")
    kind = "-"

    def __init__(self, mode: int, data: bytes | Original = b"") -> None:
        Node.__init__(self, mode)
        # A BytesIO grows in place and hands out its bytes uncopied, so appending and reading are both cheap.
        self._content: bytes | BytesIO | Original = data
        self._length = 0  # of a BytesIO: asking it would move the place where another thread is writing
        self.is_dated = False  # its time was set, and is not that of the last write

    @property
    def data(self) -> bytes:
        content = self._content
        if isinstance(content, bytes):
            return content
        return content.getvalue() if isinstance(content, BytesIO) else content.read()

    @property
    def size(self) -> int:
        content = self._content
        if isinstance(content, bytes):
            return len(content)
        return self._length if isinstance(content, BytesIO) else content.size

    def glance(self, most: int) -> tuple[bytes, int] | None:
        """The contents and the inode, if the owner may read the file and it has at most so many bytes."""
        return (self.data, self.inode) if self.mode & 0o400 and self.size <= most else None

    @property
    def held(self) -> int:
        content = self._content
        return len(content) if isinstance(content, bytes) else self._length if isinstance(content, BytesIO) else 0

    @property
    def original(self) -> Original | None:
        """The host file that has the contents, until they are changed."""
        content = self._content
        return None if isinstance(content, (bytes, BytesIO)) else content

    def replace(self, data: bytes) -> None:
        self._content = data
        self.ctime = self.mtime = time()
        self.is_dated = False

    def load(self, data: bytes) -> None:
        """Hold the contents that the original had."""
        self._content = data

    def write_at(self, offset: int, data: bytes) -> None:
        content = self._content
        if not isinstance(content, BytesIO):
            if not content and not offset:
                self.replace(data)
                return
            content = BytesIO(before := self.data)
            self._length, self._content = len(before), content
        content.seek(offset)
        content.write(data)
        self._length = max(self._length, offset + len(data))
        self.ctime = self.mtime = time()
        self.is_dated = False

    def clone(self) -> Self:
        twin = super().clone()
        twin._content, twin._length, twin.is_dated = self.original or self.data, 0, self.is_dated
        return twin


class Directory(Node):
    __slots__ = ("names", "unlisted")
    kind = "d"

    def __init__(self, mode: int, unlisted: Original | None = None) -> None:
        Node.__init__(self, mode)
        self.unlisted = unlisted  # the host folder whose entries are not in the tree yet
        self.names: dict[str, None] = {}  # in order of making, which is mostly quick to sort

    @property
    def size(self) -> int:
        return 4096

    def clone(self) -> Self:
        twin = super().clone()
        twin.names, twin.unlisted = dict(self.names), self.unlisted
        return twin


class Link(Node):
    __slots__ = ("target",)
    kind = "l"

    def __init__(self, target: str) -> None:
        Node.__init__(self, 0o777)
        self.target = target

    @property
    def size(self) -> int:
        return len(self.target.encode("utf-8", "surrogateescape"))

    @property
    def held(self) -> int:
        return 0 if self.origin else self.size

    def clone(self) -> Self:
        twin = super().clone()
        twin.target = self.target
        return twin


class Device(Node):
    """`name` is null, zero, random, full, or the number of one of the opener's descriptors."""

    __slots__ = ("name",)
    kind = "c"

    def __init__(self, name: str) -> None:
        Node.__init__(self, 0o666)
        self.name = name

    def clone(self) -> Self:
        twin = super().clone()
        twin.name = self.name
        return twin


class Fifo(Device):
    """A named pipe. What passes through it is the shell's business: it is never saved, and is no change to a mount."""

    __slots__ = ()
    kind = "p"

    def __init__(self, mode: int) -> None:
        Node.__init__(self, mode)
        self.name = "null"
