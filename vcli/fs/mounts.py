"""A source as the tree sees it: entries that are fetched when first needed, and then stay as they were."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from copy import copy
from errno import EACCES, ESTALE
from itertools import count
from typing import Any, final
from zlib import crc32

from vcli.fs.hiding import Hiding
from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.source import HIDDEN, Entry, Reader
from vcli.fs.tree import Tree, os_error
from vcli.limits import LimitExceeded, Limits

KEPT_BYTES = 64 << 20  # of files that were only read; past this, one mount keeps just their checksums
_VANISHED = Entry("-", 0o644)
_inodes = count(1 << 32)  # clear of those that a tree gives out


class Mount:
    """Shows the entry `name` of `source` at `path`. `name` is "" for the folder itself.

    It stands for one look at the source, which forks share. `renewed` gives the next.
    """

    def __init__(self, path: str, source: Reader, name: str, hiding: Hiding, limits: Limits) -> None:
        self.path = path
        self.source = source
        self.hiding = hiding
        self.limits = limits
        self.read_only = False
        self.history: Callable[[str], Any] | None = None  # the repository at a folder of the source, for git
        self.secrets_met: set[str] = set()  # names that the shell would have seen or read
        self.not_copied: set[str] = set()  # hidden names in folders that were copied or archived
        self._look(name)

    def _look(self, name: str) -> None:
        self.top = Original(self, name, None)
        self.kept_bytes = self.names_listed = 0
        self.last_read: tuple[Original, bytes] | None = None
        self.shared_inodes: dict[tuple[int, int], int] = {}
        self._hard_links: dict[tuple[int, int] | None, list[Original]] | None = None

    def renewed(self) -> Mount:
        twin = copy(self)
        twin._look(self.top.name)
        return twin

    def attach(self, tree: Tree) -> None:
        """Put the mount in `tree`, in place of an empty folder or of nothing. Its parent must exist."""
        if self.path in tree.nodes:
            tree.drop(self.path)
        tree.add(self.path, node := self.top.node())
        node.epoch, node.links = None, 1  # so that its first change is noticed
        tree.mounts = (*tree.mounts, self)

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(self.path + "/")

    def name_of(self, path: str) -> str:
        """What the source calls the virtual `path`."""
        return (self.top.name + path[len(self.path) :]).lstrip("/")

    def original(self, path: str) -> Original | None:
        """What the source had at `path`, or the hidden entry that `path` lies under."""
        found: Original | None = self.top
        for name in path[len(self.path) :].split("/")[1:]:
            if found and found.kind != "?":
                found = found.child(name)
        return found

    def hard_links(self, original: Original) -> list[Original]:
        """All the names that a file has here. One search of the whole source serves every such file."""
        if self._hard_links is None:
            found: dict[tuple[int, int] | None, list[Original]] = {}
            ahead = [self.top]
            while ahead:
                try:
                    if (each := ahead.pop()).entry.shared:
                        found.setdefault(each.entry.shared, []).append(each)
                    ahead += each.children().values()
                except PermissionError:
                    continue
            self._hard_links = found
        return self._hard_links.get(original.entry.shared, [])


@final
class Original:
    """One entry of a source, as it was when the shell first looked."""

    __slots__ = ("_checksum", "_children", "_data", "_entry", "_inode", "_listing", "is_fixed", "mount", "name")

    def __init__(self, mount: Mount, name: str, entry: Entry | None, data: bytes | None = None) -> None:
        self.mount = mount
        self.name = name
        self.is_fixed = False
        self._entry = entry
        self._data = data
        self._inode = next(_inodes)
        self._checksum: int | None = None
        self._listing: dict[str, Entry | None] | None = None
        self._children: dict[str, Original] | None = None

    @property
    def entry(self) -> Entry:
        if self._entry is None:
            try:
                entry = self.mount.source.entry(self.name)
            except OSError:
                entry = HIDDEN
            kind = "-" if self.name else "d"  # as it was listed, whatever has become of it
            self._entry = entry if entry.kind == kind else _VANISHED if self.name else Entry("d", 0o755)
        return self._entry

    @property
    def kind(self) -> str:
        return self._entry.kind if self._entry else "-" if self.name else "d"

    @property
    def size(self) -> int:
        return self.entry.size

    @property
    def path(self) -> str:
        return self.mount.path if self.name == self.mount.top.name else f"{self.mount.path}/{self.name}"

    @property
    def inode(self) -> int:
        """The same for all the names of one file."""
        shared = self.entry.shared
        return self.mount.shared_inodes.setdefault(shared, self._inode) if shared else self._inode

    @property
    def kept(self) -> bytes | None:
        """The contents, if they are in memory."""
        return self._data

    def fix(self) -> None:
        """From now on a newer version is an error, because a change rests on this one."""
        self.is_fixed = bool(self.entry)

    def node(self) -> Node:
        """A node that belongs to no epoch, so that `Tree.own` notices its first change."""
        entry = self.entry
        node: Node
        if entry.kind == "d":
            node = Directory(entry.mode, self)
        else:
            node = Link(entry.target) if entry.kind == "l" else File(entry.mode, self)
        node.atime = node.ctime = node.mtime = entry.mtime
        node.origin, node.inode, node.links = self, self.inode if entry.shared else self._inode, 1
        return node

    def nodes(self, are_passing: bool = False) -> dict[str, Node]:
        """The nodes for all that a folder shows. Those that `are_passing` may keep it open while they last."""
        nodes: dict[str, Node] = {}
        new, source = object.__new__, self.mount.source.visit(self.name) if are_passing else self.mount.source
        for name, entry in self._listed().items():
            if entry is None or entry.kind == "-":
                nodes[name] = file = new(MountedFile)
                file.folder, file.name, file.source = self, name, source
            elif entry.kind != "?":
                nodes[name] = self[name].node()
        return nodes

    def __getitem__(self, name: str) -> Original:
        children = self._children
        if children is None:
            children = self._children = {}
        if child := children.get(name):
            return child
        inner = f"{self.name}/{name}" if self.name else name
        return children.setdefault(name, Original(self.mount, inner, (self._listing or self._listed())[name]))

    def child(self, name: str) -> Original | None:
        return self[name] if name in self._listed() else None

    def children(self) -> dict[str, Original]:
        return {name: self[name] for name in self._listed()}

    def hidden(self) -> dict[str, Original]:
        return {name: self[name] for name, entry in self._listed().items() if entry and entry.kind == "?"}

    def note_copy(self) -> None:
        """This folder is being copied or archived, without what it hides."""
        if self._listing:
            self.mount.not_copied.update(hidden.name for hidden in self.hidden().values())

    def peek(self) -> dict[str, Original]:
        """As `children`, but a listing that is made for it is not kept."""
        return (Original(self.mount, self.name, self._entry) if self._listing is None else self).children()

    def _listed(self) -> dict[str, Entry | None]:
        if self._listing is None:
            mount, prefix = self.mount, self.name and self.name + "/"
            try:
                listing = mount.source.scan(self.name) if self.kind == "d" else {}
            except (FileNotFoundError, NotADirectoryError):
                listing = {}
            except OSError as error:
                raise self._error(error) from None
            for name in mount.hiding.hidden_among(self.name, listing) if listing else ():
                listing[name] = HIDDEN
                if name != ".git" and not mount.hiding.leaves_out(prefix + name):
                    mount.secrets_met.add(prefix + name)
            self._listing = listing
            mount.names_listed += len(listing)
        return self._listing

    def read(self, keep: bool = False) -> bytes:
        """The contents. `keep` holds on to them whatever their size, as the base of a patch."""
        if self._data is not None:
            return self._data
        last = self.mount.last_read
        return self._noted(last[1] if last and last[0] is self else self._fetch(), keep)

    def glance(self, most: int, source: Reader) -> tuple[bytes, int] | None:
        """As `File.glance`. A file that has not been looked at yet takes one visit to the source, and not two."""
        data = None
        if self._entry is None:
            self._entry, data = source.read(self.name, most)
        entry = self._entry or self.entry
        if entry.size > most or not entry.mode & 0o400:
            return None
        data = self.read() if data is None else self._noted(self._shown(data), False)
        return data, self.inode if entry.shared else self._inode

    def _noted(self, data: bytes, keep: bool) -> bytes:
        mount = self.mount
        if keep or mount.kept_bytes + len(data) <= KEPT_BYTES:
            mount.kept_bytes += len(data)
            self._data = data
        elif not mount.last_read or mount.last_read[0] is not self:
            self._checksum, mount.last_read = crc32(data), (self, data)
        return data

    def pieces(self) -> Iterator[bytes]:
        """What `read` would give, of any size, with nothing kept."""
        if self._data is not None:
            yield self._data
            return
        try:
            if self.is_fixed and not self.is_as_on_host():
                raise os_error(ESTALE)
            pieces = self.mount.source.pieces(self.name)
            yield self._shown(next(pieces, b""))
            yield from pieces
        except OSError as error:
            raise self._error(error) from None

    def is_as_on_host(self) -> bool:
        """Judged by size and time. Only a host folder can be asked."""
        now = self.mount.source.entry(self.name) if self.mount.source.root else self.entry
        return (now.size, now.mtime) == (self.entry.size, self.entry.mtime)

    def is_withheld(self) -> bool:
        """Whether this is a file that is hidden for its contents, or that the host does not let us read."""
        try:
            if self.kind == "-":
                next(self.pieces())
        except OSError as error:
            return error.errno == EACCES
        return False

    def _fetch(self) -> bytes:
        limits, seen = self.mount.limits, self._entry
        try:
            if seen and seen.size > limits.file_bytes:
                raise LimitExceeded("file_bytes", limits)
            now, data = self.mount.source.read(self.name, limits.file_bytes)
            now = now or self.entry._replace(size=len(data))
            if now.size > limits.file_bytes:
                raise LimitExceeded("file_bytes", limits)
            if self._checksum is not None:
                if self._checksum != crc32(data):
                    raise os_error(ESTALE)
            elif self.is_fixed and seen and (seen.size, seen.mtime) != (now.size, now.mtime):
                raise os_error(ESTALE)
            else:
                self._entry = now
            return self._shown(data)
        except OSError as error:
            raise self._error(error) from None

    def _shown(self, start: bytes) -> bytes:
        if self.mount.hiding.hides_contents(self.name, start):
            self.mount.secrets_met.add(self.name)
            raise os_error(EACCES)
        return start

    def _error(self, error: OSError) -> OSError:
        """The same, without the host's path."""
        return OSError(error.errno, error.strerror, self.path)


class MountedFile(File):
    """A file that is as in the source. It is made from a name alone, since most that are listed are never looked at."""

    __slots__ = ("folder", "name", "source")
    folder: Original
    name: str
    source: Reader
    epoch, links, is_dated = None, 1, False
    origin = original = _content = property(lambda self: self.folder[self.name])
    mode = property(lambda self: self.folder[self.name].entry.mode)
    inode = property(lambda self: self.folder[self.name].inode)
    atime = ctime = mtime = property(lambda self: self.folder[self.name].entry.mtime)
    data = property(lambda self: self.folder[self.name].read())

    def glance(self, most: int) -> tuple[bytes, int] | None:
        return self.folder[self.name].glance(most, self.source)

    def clone(self) -> Any:
        return self.folder[self.name].node()


def check_place(tree: Tree, path: str) -> None:
    """Raise ValueError unless a mount can go at the canonical `path`."""
    node = tree.nodes.get(path)
    if tree.mount_of(path):
        raise ValueError(f"cannot mount at {path}: it is inside another mount")
    if node is not None and (not isinstance(node, Directory) or node.names):
        raise ValueError(f"cannot mount at {path}: something is already there")
