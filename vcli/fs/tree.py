"""The store: a dict from canonical absolute paths to nodes, which forks share until one of them writes."""

from __future__ import annotations

import errno
import os
from _thread import RLock
from operator import itemgetter
from time import time

from vcli.fs.nodes import Device, Directory, File, Link, Node
from vcli.limits import Limits, files_full

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeVar
    from weakref import WeakSet

    from vcli.fs.mounts import Mount, Original
    from vcli.fs.records import Record

    AnyNode = TypeVar("AnyNode", bound=Node)

ENTRY_COST = 256  # bytes charged for a name, so that empty files cannot exhaust the host either
LARGE = 1 << 20
MOST_PINNED = 32 << 20  # a mounted file up to this size is read before it is overwritten, as the base of the patch
MAX_LINKS, MAX_NAME, MAX_PATH = 40, 255, 4096
_NAME = itemgetter(0)
# Linux's wording, whatever the host: models have learned to read it.
REASONS = {
    errno.EACCES: "Permission denied",
    errno.EBADF: "Bad file descriptor",
    errno.EBUSY: "Device or resource busy",
    errno.EEXIST: "File exists",
    errno.EINVAL: "Invalid argument",
    errno.EISDIR: "Is a directory",
    errno.ELOOP: "Too many levels of symbolic links",
    errno.ENAMETOOLONG: "File name too long",
    errno.ENOENT: "No such file or directory",
    errno.ENOSPC: "No space left on device",
    errno.ENOTDIR: "Not a directory",
    errno.ENOTEMPTY: "Directory not empty",
    errno.EPERM: "Operation not permitted",
    errno.EROFS: "Read-only file system",
    errno.ESTALE: "Changed on the host since it was first read",
}


def os_error(code: int, path: str | None = None) -> OSError:
    """The usual subclass of OSError for `code`."""
    reason = REASONS.get(code) or os.strerror(code)
    return OSError(code, reason) if path is None else OSError(code, reason, path)


def split(path: str) -> tuple[str, str]:
    parent, _, name = path.rpartition("/")
    return parent or "/", name


def join(parent: str, name: str) -> str:
    return "/" + name if parent == "/" else f"{parent}/{name}"


class Tree:
    """Keeps the dict, the folders' lists of names and the byte count in step. It checks no permission to change."""

    def __init__(self, limits: Limits, origin: Tree | None = None) -> None:
        self.limits = limits
        self.lock = RLock()
        self.epoch = object()
        self._hard_links: dict[int, list[str]] = {}
        self.large_handles: WeakSet[Handle] | None = None
        self.nodes: dict[str, Node] = origin.nodes.copy() if origin else {}
        self.used: int = origin.used if origin else 0
        self.last_inode: int = origin.last_inode if origin else 1
        self.guarded: bool = origin.guarded if origin else False  # some folder may not be searched: no short cuts
        self.mounts: tuple[Mount, ...] = origin.mounts if origin else ()
        self.touched: dict[str, Mount] = origin.touched.copy() if origin else {}  # paths in mounts that may differ
        # What a change was made against, where the source no longer has it.
        self.baseline: dict[str, Original | None] = origin.baseline.copy() if origin else {}
        self.by_programs: set[str] = origin.by_programs.copy() if origin else set()  # paths that real programs changed
        # For whoever keeps earlier forks: each apply adds what would take it back, or None where nothing can.
        self.applied: list[dict[str, Record] | None] | None = None

    def fork(self, limits: Limits | None = None) -> Tree:
        with self.lock:
            self.epoch = object()
            return Tree(limits or self.limits, self)

    def without_mounts(self, limits: Limits) -> Tree:
        """A fork that has nothing of the mounts, not even their places."""
        twin = self.fork(limits)
        for path in self.touched:
            if (node := twin.nodes.get(path)) and node.links > 1:
                twin.drop(path)  # its other names may be outside
        places = {mount.path for mount in self.mounts}
        for place in places & twin.nodes.keys():
            twin._unlist(place)
        inside = tuple(place + "/" for place in places)
        twin.nodes = {path: n for path, n in twin.nodes.items() if not path.startswith(inside) and path not in places}
        twin.mounts, twin.touched, twin.baseline = (), {}, {}
        twin.used = _room(twin.nodes) - _room(_FIRST.nodes)
        return twin

    def become(self, other: Tree) -> None:
        self.epoch = object()
        self.nodes, self.used, self.last_inode, self.guarded = other.nodes, other.used, other.last_inode, other.guarded
        self.mounts, self.touched, self.baseline = other.mounts, other.touched, other.baseline

    def mount_of(self, path: str) -> Mount | None:
        for mount in self.mounts:
            if mount.holds(path):
                return mount
        return None

    def node_at(self, path: str) -> Node | None:
        """The node at exactly this canonical path, with no link followed and no permission asked on the way."""
        if path not in self.nodes and self.mount_of(parent := split(path)[0]):
            above = [parent]
            while above[-1] not in self.nodes:
                above.append(split(above[-1])[0])
            for each in reversed(above):
                if type(self.nodes.get(each)) is Directory:
                    self._list(each)
        return self.nodes.get(path)

    def locate(self, full: str, follow: bool, shown: str) -> tuple[str, Node | None]:
        """The canonical form of the absolute path `full`, and its node: None where only the last name is missing."""
        if not self.guarded:
            node = self.nodes.get(full)
            if node is not None:
                if not follow or type(node) is not Link:
                    return full, node
            else:
                parent, _, name = full.rpartition("/")
                plain = name and name[0] != "." and len(name) < 64 and len(full) < MAX_PATH and parent[1:5] != "dev/"
                folder = self.nodes.get(parent or "/")
                if plain and parent != "/" and type(folder) is Directory and not folder.unlisted:
                    return full, None
        return self._walk(full, follow, shown)

    def _walk(self, full: str, follow: bool, shown: str) -> tuple[str, Node | None]:
        if len(full) >= MAX_PATH:
            raise os_error(errno.ENAMETOOLONG, shown)
        nodes = self.nodes
        ahead = full.split("/")[::-1]
        path, links = "/", 0
        node: Node | None = nodes["/"]
        while ahead:
            name = ahead.pop()
            if node is None:
                if name:
                    raise os_error(errno.ENOENT, shown)
                continue
            if type(node) is not Directory:
                raise os_error(errno.ENOTDIR, shown)
            if not name:
                continue
            if not node.mode & 0o100:
                raise os_error(errno.EACCES, shown)
            if name == ".":
                continue
            if len(name.encode("utf-8", "replace")) > MAX_NAME:
                raise os_error(errno.ENAMETOOLONG, shown)
            if node.unlisted and name != "..":
                self._list(path)
            parent, path = path, split(path)[0] if name == ".." else join(path, name)
            node = Device(name) if parent == "/dev/fd" and name.isdecimal() else nodes.get(path)
            if type(node) is Link and (follow or ahead):
                links += 1
                if links > MAX_LINKS:
                    raise os_error(errno.ELOOP, shown)
                ahead += node.target.split("/")[::-1]
                path = "/" if node.target.startswith("/") else parent
                node = nodes[path]
        return path, node

    def entries(self, path: str, folder: Directory, only_looks: bool = False) -> list[tuple[str, Node]]:
        """With `only_looks`, a mounted folder's are not brought into the tree."""
        nodes, prefix = self.nodes, join(path, "")
        with self.lock:
            if only_looks and (original := folder.unlisted):
                shown = original.nodes(are_passing=True)
                if original.mount.names_listed * ENTRY_COST > self.limits.file_bytes:
                    raise files_full(self.limits)
                return sorted(shown.items(), key=_NAME)
            if folder.unlisted and (shown := self._bring_in(path)):
                return sorted(shown.items(), key=_NAME)
            folder = self._list(path) if folder.unlisted else folder
            return [(name, node) for name in sorted(folder.names) if (node := nodes.get(prefix + name))]

    def below(self, path: str) -> Iterator[tuple[str, Node]]:
        """`path` and all under it, parents first."""
        ahead = [(path, self.nodes[path])]
        while ahead:
            path, node = ahead.pop()
            yield path, node
            if type(node) is Directory:
                ahead += [(join(path, name), child) for name, child in reversed(self.entries(path, node))]

    def own(self, path: str, node: AnyNode) -> AnyNode:
        """The version of `node` that this tree may change."""
        if node.epoch is self.epoch:
            return node
        twin = node.clone()
        twin.epoch = self.epoch
        names = [path] if node.links < 2 else self._names_of(node)
        if node.epoch is None and node.origin and node.origin.entry.shared:
            names = self._host_names_of(path, node.origin)
            twin.links = len(names)
        for alias in names:
            self.nodes[alias] = twin
            self._touch(alias)
        return twin

    def _names_of(self, node: Node) -> list[str]:
        """The paths of a node with hard links. One search serves all such nodes, until one is renamed."""
        names = self._hard_links.get(node.inode, [])
        if len(names) != node.links or any(self.nodes.get(name) is not node for name in names):
            self._hard_links = {}
            for path, other in self.nodes.items():
                if other.links > 1:
                    self._hard_links.setdefault(other.inode, []).append(path)
        return self._hard_links.get(node.inode, [])

    def _host_names_of(self, path: str, original: Original) -> list[str]:
        """The paths of a mounted file with hard links, which are separate nodes until one of them is changed."""
        others = original.mount.hard_links(original)
        places = {*(other.path for other in others), *self.touched}
        return list({path, *(p for p in places if (n := self.node_at(p)) and not n.epoch and n.origin in others)})

    def detach(self, path: str, node: AnyNode) -> AnyNode:
        """As `own`, and bring a mounted file's contents into memory. They stay too as the base of the patch."""
        if isinstance(node, File) and (original := node.original):
            self.require(2 * original.size)
            data = original.read(keep=True)
            node = self.own(path, node)
            node.load(data)
            self.used += 2 * len(data)
        return self.own(path, node)

    def pin(self, node: Node) -> None:
        """Before a mounted file is overwritten: keep what it had, as the base of the patch, unless that is large."""
        if isinstance(node, File) and (original := node.original):
            if original.size <= MOST_PINNED:
                self.require(original.size)
                self.used += len(original.read(keep=True))
            original.fix()

    def require(self, size: int) -> None:
        """Raise unless `size` more bytes fit. Files that were removed but are still open take room too."""
        if self.large_handles:
            size += sum(handle.node.size for handle in self.large_handles if not handle.node.links)
        if self.used + size > self.limits.file_bytes:
            raise files_full(self.limits)

    def add(self, path: str, node: Node) -> None:
        """Give a new node, or one that this tree owns, a free name in an existing folder."""
        size = ENTRY_COST + len(path) + (0 if node.links else node.held)
        self.require(size)
        self.used += size
        if not node.inode:
            node.inode = self.last_inode = self.last_inode + 1
        node.links += 1
        self.guarded |= type(node) is Directory and not node.mode & 0o100
        self.nodes[path] = node
        node.epoch = self.epoch
        if self.mounts:
            self._touch(path)
        parent, _, name = path.rpartition("/")
        self._changed_folder(parent or "/").names[name] = None

    def drop(self, path: str) -> None:
        """Take away the name of a file, a link or an empty folder."""
        node = self.nodes[path]
        if node.origin:
            node.origin.fix()
        if node.epoch or not node.origin:
            node = self.own(path, node)
            node.links -= 1
            self.used -= 0 if node.links else node.held
        self.used -= ENTRY_COST + len(path)
        self._touch(path)
        self.by_programs.discard(path)
        self._unlist(path)
        del self.nodes[path]

    def move(self, source: str, target: str) -> None:
        """Rename `source`, with all under it, to the free name `target`. Within a mount, nothing is read."""
        moved = {path: target + path[len(source) :] for path, _ in self.below(source)}
        growth = len(moved) * (len(target) - len(source))
        if max(map(len, moved.values())) >= MAX_PATH:
            raise os_error(errno.ENAMETOOLONG, target)
        for path, renamed in moved.items() if self.mounts else ():
            self.check_movable(path, source)
            if (origin := self.nodes[path].origin) and origin.entry and not origin.mount.holds(renamed):
                self.detach(path, self.nodes[path])
        self.require(growth)
        self.used += growth
        nodes = {renamed: self.nodes[path] for path, renamed in moved.items()}
        try:
            self._rename(source, target, moved, nodes)
        except BaseException:  # Ctrl-C must not leave it half done
            self._rename(source, target, moved, nodes)
            raise

    def _rename(self, source: str, target: str, moved: dict[str, str], nodes: dict[str, Node]) -> None:
        self.nodes.update(nodes)
        for path, renamed in moved.items():
            self.nodes.pop(path, None)
            self._touch(path)
            self._touch(renamed)
        if by_programs := self.by_programs.intersection(moved):
            self.by_programs = self.by_programs - by_programs | {moved[path] for path in by_programs - {source}}
        self._unlist(source)
        parent, name = split(target)
        self._changed_folder(parent).names[name] = None

    def replace(self, path: str, node: File, data: bytes) -> File:
        self.pin(node)
        growth = len(data) - node.held
        if growth > 0:
            self.require(growth)
        node = self.own(path, node)
        self.used += growth
        node.replace(data)
        return node

    def check_movable(self, path: str, shown: str) -> None:
        if self.mounts and (mount := self.mount_of(path)):
            if path == mount.path and mount.top.kind == "d":
                raise os_error(errno.EBUSY, shown)
            self.check_writable(path, shown)

    def check_writable(self, path: str, shown: str) -> None:
        if self.mounts and (mount := self.mount_of(path)) and mount.read_only:
            raise os_error(errno.EROFS, shown)

    def _list(self, path: str) -> Directory:
        """The folder, with its entries in the tree."""
        with self.lock:
            self._bring_in(path)
            folder = self.nodes[path]
            assert isinstance(folder, Directory)
            return folder

    def _bring_in(self, path: str) -> dict[str, Node]:
        """Add a mounted folder's entries, unless they are here already. Gives those that it added."""
        folder = self.nodes[path]
        if not (isinstance(folder, Directory) and folder.unlisted):
            return {}
        shown, prefix = folder.unlisted.nodes(), join(path, "")
        size = len(shown) * (ENTRY_COST + len(prefix)) + len("".join(shown))
        self.require(size)
        self.used += size
        nodes = self.nodes
        for name, node in shown.items():
            if type(node) is Directory and not node.mode & 0o100:
                self.guarded = True
            nodes[prefix + name] = node
        folder = self.nodes[path] = folder.clone()
        folder.names, folder.unlisted = dict.fromkeys(shown), None
        return shown

    def _touch(self, path: str) -> None:
        for mount in self.mounts:
            if mount.holds(path):
                self.touched[path] = mount

    def _unlist(self, path: str) -> None:
        parent, name = split(path)
        self._changed_folder(parent).names.pop(name, None)

    def _changed_folder(self, path: str) -> Directory:
        folder = self.nodes[path]
        assert isinstance(folder, Directory)
        if folder.epoch is not self.epoch:
            folder = self.own(path, folder)
        folder.ctime = folder.mtime = time()
        return folder


class Handle:
    """An open file. It stays with its node through a rename, a removal or a fork of the tree."""

    __slots__ = ("__weakref__", "node", "path", "tree")

    def __init__(self, tree: Tree, path: str, node: File) -> None:
        self.tree = tree
        self.path = path
        self.node = node
        if node.size > LARGE:
            self._count_as_large()

    def read(self) -> bytes:
        if self.node.epoch is not self.tree.epoch:
            self._catch_up()
        return self.node.data

    def write(self, offset: int | None, data: bytes) -> int:
        """Write at `offset`, or at the end for None, and give the offset after."""
        tree = self.tree
        with tree.lock:
            if self.node.epoch is not tree.epoch:
                self._catch_up()
                self.node = tree.own(self.path, self.node) if self.node.links else self.node
            if tree.mounts:
                self.node = tree.detach(self.path, self.node)
            node = self.node
            size = node.size
            start = size if offset is None else offset
            end = start + len(data)
            if end > size:
                tree.require(end - size)
                tree.used += end - size if node.links else 0
                if end > LARGE >= size:
                    self._count_as_large()
            node.write_at(start, data)
            return end

    def _catch_up(self) -> None:
        """After a fork, find the tree's present version of the node."""
        nodes, inode = self.tree.nodes, self.node.inode
        with self.tree.lock:
            here = nodes.get(self.path)
            for path, node in [(self.path, here)] if here and here.inode == inode else nodes.items():
                if isinstance(node, File) and (node.epoch or node is here or node is self.node) and node.inode == inode:
                    self.path, self.node = path, node
                    return
            self.node = self.node.clone()
            self.node.links, self.node.epoch = 0, self.tree.epoch

    def _count_as_large(self) -> None:
        if self.tree.large_handles is None:
            from weakref import WeakSet

            self.tree.large_handles = WeakSet()
        self.tree.large_handles.add(self)


def _room(nodes: dict[str, Node]) -> int:
    return sum(ENTRY_COST + len(path) + node.held // node.links for path, node in nodes.items())


def _first_tree() -> Tree:
    tree = Tree(Limits())
    root = tree.nodes["/"] = Directory(0o755)
    root.inode = root.links = 1
    for path, mode in {"/dev": 0o755, "/dev/fd": 0o500, "/home": 0o755, "/home/user": 0o755, "/tmp": 0o1777}.items():
        tree.add(path, Directory(mode))
    devices = {"null": "null", "zero": "zero", "full": "full", "random": "random", "urandom": "random"}
    for name, device in (devices | {"stdin": "0", "stdout": "1", "stderr": "2"}).items():
        tree.add(f"/dev/{name}", Device(device))
    tree.used = 0
    return tree


_FIRST = _first_tree()
new_tree = _FIRST.fork
