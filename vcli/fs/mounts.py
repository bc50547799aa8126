"""A host folder as the tree sees it: entries that are fetched when first needed, and then stay as they were."""

from __future__ import annotations

from collections.abc import Callable
from errno import ENOENT, ESTALE
from hashlib import sha256
from typing import Any, NamedTuple, Protocol

from vcli.fs.hiding import Hiding
from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.tree import Tree, os_error
from vcli.limits import LimitExceeded, Limits

KEPT_BYTES = 64 << 20  # of files that were only read; past this, one mount keeps just their digests
PLAIN, EXECUTABLE, SYMLINK = 0o100644, 0o100755, 0o120000


class Version(NamedTuple):
    """A file or a link as git knows it."""

    mode: int
    data: bytes

    @staticmethod
    def of(node: Node | None) -> Version | None:
        if isinstance(node, Link):
            return Version(SYMLINK, node.target.encode("utf-8", "surrogateescape"))
        return Version(EXECUTABLE if node.mode & 0o100 else PLAIN, node.data) if isinstance(node, File) else None


class Entry(NamedTuple):
    """`kind` is as for nodes, or "?" for a name that is taken on the host and must not be shown."""

    kind: str
    mode: int = 0
    size: int = 0
    mtime: float = 0
    target: str = ""


class Source(Protocol):
    """The door to one host folder. Names are relative to it, with forward slashes."""

    root: str

    def scan(self, name: str) -> dict[str, Entry]: ...
    def read(self, name: str) -> bytes: ...


class Absent:
    """Stands in for a folder that a saved state had mounted and its loader has not. The changes to it are kept."""

    def __init__(self, root: str) -> None:
        self.root = root

    def scan(self, name: str) -> dict[str, Entry]:
        return {}

    def read(self, name: str) -> bytes:
        raise os_error(ENOENT)


class Mount:
    """Shows the entry `name` of `source` at `path`. `name` is "" for the folder itself. Forks share one Mount."""

    def __init__(self, path: str, source: Source, name: str, entry: Entry, limits: Limits) -> None:
        self.path = path
        self.source = source
        self.limits = limits
        self.hiding: Hiding = getattr(source, "hiding", None) or Hiding()
        self.history: Callable[[str], Any] | None = None  # the repository at a folder of the source, for git
        self.read_only = False
        self.top = Original(self, name, entry)
        self.kept_bytes = 0
        self.last_read: tuple[Original, bytes] | None = None

    def attach(self, tree: Tree) -> None:
        """Put the mount in `tree`, in place of an empty folder or of nothing. Its parent must exist."""
        if self.path in tree.nodes:
            tree.drop(self.path)
        tree.add(self.path, self.top.node())
        tree.nodes[self.path].epoch = None  # so that its first change is noticed
        tree.mounts = (*tree.mounts, self)

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(self.path + "/")

    def name_of(self, path: str) -> str:
        """What the source calls the virtual `path`."""
        return (self.top.name + path[len(self.path) :]).lstrip("/")

    def original(self, path: str) -> Original | None:
        """What the host had at `path`, or the hidden entry that `path` lies under."""
        found: Original | None = self.top
        for name in path[len(self.path) :].split("/")[1:]:
            if found and found.entry.kind != "?":
                found = found.children().get(name)
        return found


class Original:
    """One entry of a host folder, as it was when the shell first looked."""

    __slots__ = ("_children", "_data", "_digest", "entry", "mount", "name", "size")

    def __init__(self, mount: Mount, name: str, entry: Entry) -> None:
        self.mount = mount
        self.name = name
        self.entry = entry
        self.size = entry.size
        self._children: dict[str, Original] | None = None if entry.kind == "d" else {}
        self._data: bytes | None = None
        self._digest: bytes | None = None

    def node(self) -> Node:
        entry = self.entry
        node: Node
        if entry.kind == "d":
            node = Directory(entry.mode, self)
        else:
            node = Link(entry.target) if entry.kind == "l" else File(entry.mode, self)
        node.atime = node.ctime = node.mtime = entry.mtime
        return node

    def version(self) -> Version | None:
        return None if self.entry.kind == "?" else Version.of(self.node())

    def children(self) -> dict[str, Original]:
        if self._children is None:
            try:
                entries = self.mount.source.scan(self.name)
            except OSError as error:
                raise self._without_host_path(error) from None
            prefix = self.name and self.name + "/"
            self._children = {name: Original(self.mount, prefix + name, entry) for name, entry in entries.items()}
        return self._children

    def read(self, keep: bool = False) -> bytes:
        """The contents. `keep` holds on to them whatever their size, as the base of a patch."""
        mount = self.mount
        if self._data is not None:
            return self._data
        last = mount.last_read
        data = last[1] if last and last[0] is self else self._fetch()
        if keep or mount.kept_bytes + len(data) <= KEPT_BYTES:
            mount.kept_bytes += len(data)
            self._data = data
        else:
            self._digest = self._digest or sha256(data).digest()
            mount.last_read = self, data
        return data

    def _fetch(self) -> bytes:
        if self.size > self.mount.limits.file_bytes:
            raise LimitExceeded("file_bytes", self.mount.limits)
        try:
            data = self.mount.source.read(self.name)
        except OSError as error:
            raise self._without_host_path(error) from None
        if self._digest and self._digest != sha256(data).digest():
            raise self._without_host_path(os_error(ESTALE))
        self.size = len(data)
        return data

    def _without_host_path(self, error: OSError) -> OSError:
        shown = self.mount.path if self is self.mount.top else f"{self.mount.path}/{self.name}"
        return OSError(error.errno, error.strerror, shown)


def check_place(tree: Tree, path: str) -> None:
    """Raise ValueError unless a mount can go at the canonical `path`."""
    node = tree.nodes.get(path)
    if any(mount.holds(path) for mount in tree.mounts):
        raise ValueError(f"cannot mount at {path}: it is inside another mount")
    if node is not None and (not isinstance(node, Directory) or node.names):
        raise ValueError(f"cannot mount at {path}: something is already there")
