"""The filesystem as one process sees it: a tree, a working directory and a umask."""

from __future__ import annotations

from errno import EACCES, EBUSY, EEXIST, EINVAL, EISDIR, ENOENT, ENOTDIR, ENOTEMPTY, EPERM
from time import time

from vcli.fs.nodes import Device, Directory, Fifo, File, Link, Node
from vcli.fs.tree import Handle, Tree, join, new_tree, os_error

READ, WRITE, EXECUTE = 0o400, 0o200, 0o100  # there is one user, who owns everything
SET_GROUP = 0o2000  # a new folder takes this bit from its parent


class FileSystem:
    """Paths are POSIX strings, absolute or relative to `cwd`. Failures raise OSError's usual subclasses."""

    __slots__ = ("cwd", "tree", "umask")

    def __init__(self, tree: Tree | None = None, cwd: str = "/home/user", umask: int = 0o022) -> None:
        self.tree = tree or new_tree()
        self.cwd = cwd  # canonical: it has no links in it
        self.umask = umask

    def view(self) -> FileSystem:
        """The same files, with a working directory and a umask of its own."""
        return FileSystem(self.tree, self.cwd, self.umask)

    def chdir(self, path: str) -> None:
        self.cwd = self._folder(path, EXECUTE)[0]

    def stat(self, path: str, follow: bool = True) -> Node:
        return self._existing(path, follow)[1]

    def lookup(self, path: str, follow: bool = True) -> Node | None:
        """As `stat`, but None where that would raise."""
        try:
            return self._locate(path, follow)[1]
        except OSError:
            return None

    def exists(self, path: str) -> bool:
        return self.lookup(path) is not None

    def is_file(self, path: str) -> bool:
        return isinstance(self.lookup(path), File)

    def is_dir(self, path: str) -> bool:
        return isinstance(self.lookup(path), Directory)

    def realpath(self, path: str, follow: bool = True) -> str:
        """The canonical path. All but its last name must exist."""
        return self._locate(path, follow)[0]

    def readlink(self, path: str) -> str:
        node = self.stat(path, follow=False)
        if not isinstance(node, Link):
            raise os_error(EINVAL, path)
        return node.target

    def scandir(self, path: str = ".", only_looks: bool = False) -> list[tuple[str, Node]]:
        """A folder's names and nodes, sorted by name. Links are not followed.

        `only_looks` is quicker in a mount, for a caller that soon drops the nodes and looks up few of the names.
        """
        real, folder = self._folder(path, READ)
        return self.tree.entries(real, folder, only_looks)

    def listdir(self, path: str = ".") -> list[str]:
        return [name for name, _ in self.scandir(path)]

    def read_bytes(self, path: str) -> bytes:
        opened = self.open(path, "r")
        return opened.read() if isinstance(opened, Handle) else b""

    def read_text(self, path: str) -> str:
        return self.read_bytes(path).decode("utf-8", "surrogateescape")

    def write_bytes(self, path: str, data: bytes, mode: int = 0o666) -> None:
        """Replace the contents whole or not at all. `mode`, less the umask, is for a file that is new."""
        with self.tree.lock:
            real, node = self._locate(path)
            if node is None:
                self._create(real, File(mode & ~self.umask, bytes(data)), path)
            elif isinstance(node := self._writable(real, node, WRITE, path), File):
                self.tree.replace(real, node, bytes(data))

    def write_text(self, path: str, text: str) -> None:
        self.write_bytes(path, text.encode("utf-8", "surrogateescape"))

    def append_bytes(self, path: str, data: bytes) -> None:
        if isinstance(opened := self.open(path, "a"), Handle):
            opened.write(None, bytes(data))

    def open(self, path: str, mode: str) -> Handle | Device:
        """`mode` is r, w (empty it), a (keep it), x (it must be new) or + (read too). All but r create the file."""
        if mode == "r":
            real, found = self._existing(path)
            if type(found) is File and found.mode & READ and not found.origin:
                return Handle(self.tree, real, found)
            node = self._permitted(found, READ, path)
            if node.origin and isinstance(node, File) and node.original:
                node.original.read()  # what the source refuses is an error of opening
            return Handle(self.tree, real, node) if isinstance(node, File) else node
        with self.tree.lock:
            real, present = self._locate(path)
            if present is None:
                self._create(real, new := File(0o666 & ~self.umask), path)
                return Handle(self.tree, real, new)
            node = self._writable(real, present, READ | WRITE if mode == "+" else WRITE, path)
            if type(node) is Device or (isinstance(node, Device) and mode != "x"):
                return node
            if mode == "x" or isinstance(node, Device):
                raise os_error(EEXIST, path)
            if mode != "w" and node.original:
                node.original.read()
            return Handle(self.tree, real, self.tree.replace(real, node, b"") if mode == "w" else node)

    def mkdir(self, path: str, mode: int = 0o777) -> None:
        self._add(path.rstrip("/") or path, Directory(mode & ~self.umask))

    def mkfifo(self, path: str, mode: int = 0o666) -> None:
        self._add(path, Fifo(mode & ~self.umask))

    def makedirs(self, path: str) -> None:
        """Make `path` and its parents, where they are missing."""
        folder = path.rstrip("/") or path
        if self._is_known_folder(folder) if path[:1] == "/" else self.is_dir(folder):
            return
        names = path.rstrip("/").split("/")
        with self.tree.lock:
            for count, name in enumerate(names, 1):
                folder = "/".join(names[:count])
                if name and not self._is_known_folder(folder):
                    node = self.lookup(folder)
                    if not node or (count == len(names) and node.kind != "d"):
                        self.mkdir(folder)

    def symlink(self, target: str, path: str) -> None:
        if not target:
            raise os_error(ENOENT, path)
        self._add(path, Link(target))

    def link(self, source: str, path: str) -> None:
        with self.tree.lock:
            if not isinstance(self.stat(source, follow=False), File | Link):
                raise os_error(EPERM, source)
            node = self._changeable(source, follow=False)
            if node.origin and not node.origin.mount.holds(self.realpath(path, follow=False)):
                node = self.tree.detach(self.realpath(source, follow=False), node)
            self._add(path, node)

    def remove(self, path: str) -> None:
        """Remove a file or a link."""
        with self.tree.lock:
            real, node = self._removable(path)
            if isinstance(node, Directory):
                raise os_error(EISDIR, path)
            self.tree.drop(real)

    def rmdir(self, path: str) -> None:
        with self.tree.lock:
            real, node = self._removable(path)
            self._check_empty_folder(real, node, path)
            self.tree.drop(real)

    def rename(self, source: str, target: str) -> None:
        """As rename(2): replaces a file, or an empty folder."""
        with self.tree.lock:
            old, node = self._removable(source)
            new, replaced = self._locate(target, follow=False)
            if replaced is node:
                return
            if new.startswith(join(old, "")):
                raise os_error(EINVAL, target)
            self._check_parent(new, target)
            if node.origin and not node.origin.mount.holds(new):
                node = self.tree.detach(old, node)  # it may fail, and must do so before the target is gone
            if replaced is None:
                if target.endswith("/") and not isinstance(node, Directory):
                    raise os_error(ENOTDIR, target)
            elif isinstance(node, Directory):
                self._check_empty_folder(new, replaced, target)
                self.tree.check_movable(new, target)
                self.tree.drop(new)
            else:
                self._make_way(old, node, replaced, target)
            self.tree.move(old, new)
            if join(self.cwd, "").startswith(join(old, "")):
                self.cwd = new + self.cwd[len(old) :]

    def chmod(self, path: str, mode: int) -> None:
        with self.tree.lock:
            node = self._changeable(path, follow=True)
            node.mode = mode & 0o7777
            self.tree.guarded |= isinstance(node, Directory) and not mode & EXECUTE

    def utime(self, path: str, atime: float | None = None, mtime: float | None = None, follow: bool = True) -> None:
        """Set the times that are given, in seconds since 1970."""
        with self.tree.lock:
            node = self._changeable(path, follow)
            node.atime = node.atime if atime is None else atime
            node.mtime = node.mtime if mtime is None else mtime
            if isinstance(node, File) and mtime is not None:
                node.is_dated = abs(mtime - node.ctime) > 1  # a plain `touch` is as a write

    def _make_way(self, real: str, node: Node, replaced: Node, target: str) -> None:
        """A new file that is renamed over a mounted one, as by `sed -i`, is its next version."""
        origin = replaced.origin
        if origin and not node.origin:
            self.tree.pin(replaced)
        is_only_name = origin and replaced.links == node.links == 1 and not origin.entry.shared
        self.remove(target)
        if is_only_name and not node.origin and node.kind == replaced.kind == "-":
            self.tree.own(real, node).origin = origin

    def _locate(self, path: str, follow: bool = True) -> tuple[str, Node | None]:
        if not path or "\0" in path:
            raise os_error(ENOENT, path)
        if path[0] == "/":
            return self.tree.locate(path, follow, path)
        if path[0] != "." and self.cwd != "/":
            return self.tree.locate(f"{self.cwd}/{path}", follow, path)
        full = self.cwd if path == "." and not self.tree.guarded else join(self.cwd, path.removeprefix("./"))
        return self.tree.locate(full, follow, path)

    def _existing(self, path: str, follow: bool = True) -> tuple[str, Node]:
        real, node = self._locate(path, follow)
        if node is None:
            raise os_error(ENOENT, path)
        return real, node

    def _is_known_folder(self, path: str) -> bool:
        """Whether it is sure to be one without a walk along the path."""
        return not self.tree.guarded and type(self.tree.nodes.get(path)) is Directory

    def _folder(self, path: str, need: int) -> tuple[str, Directory]:
        real, node = self._existing(path)
        if not isinstance(node, Directory):
            raise os_error(ENOTDIR, path)
        if not node.mode & need:
            raise os_error(EACCES, path)
        return real, node

    def _permitted(self, node: Node, need: int, shown: str) -> File | Device:
        if not isinstance(node, (File, Device)):
            raise os_error(EISDIR, shown)
        if node.mode & need != need:
            raise os_error(EACCES, shown)
        return node

    def _writable(self, real: str, node: Node, need: int, shown: str) -> File | Device:
        if isinstance(node, File):
            self.tree.check_writable(real, shown)
        return self._permitted(node, need, shown)

    def _changeable(self, path: str, follow: bool) -> Node:
        real, node = self._existing(path, follow)
        self.tree.check_writable(real, path)
        node = node.clone() if type(node) is Device else self.tree.own(real, node)  # a device stays as it is
        node.ctime = time()
        return node

    def _removable(self, path: str) -> tuple[str, Node]:
        real, node = self._existing(path, follow=False)
        if real == "/":
            raise os_error(EBUSY, path)
        if path.rstrip("/").rpartition("/")[2] in (".", ".."):
            raise os_error(EINVAL, path)
        if path.endswith("/") and isinstance(self.lookup(path.rstrip("/"), follow=False), Link):
            raise os_error(ENOTDIR, path)
        if real == "/dev" or real.startswith("/dev/"):
            raise os_error(EACCES, path)
        self.tree.check_movable(real, path)
        self._check_parent(real, path)
        return real, node

    def _check_parent(self, real: str, shown: str) -> Node:
        if self.tree.mounts:
            self.tree.check_writable(real, shown)
        parent = self.tree.nodes[real.rpartition("/")[0] or "/"]
        if not parent.mode & WRITE or real[:5] == "/dev/":
            raise os_error(EACCES, shown)
        return parent

    def _check_empty_folder(self, real: str, node: Node, shown: str) -> None:
        if not isinstance(node, Directory):
            raise os_error(ENOTDIR, shown)
        if self.tree.entries(real, node):
            raise os_error(ENOTEMPTY, shown)

    def _add(self, path: str, node: Node) -> None:
        with self.tree.lock:
            real, present = self._locate(path, follow=False)
            if present is not None:
                raise os_error(EEXIST, path)
            self._create(real, node, path)

    def _create(self, real: str, node: Node, shown: str) -> None:
        if shown[-1] == "/" and node.kind != "d":
            raise os_error(EISDIR if node.kind == "-" else ENOENT, shown)
        parent = self._check_parent(real, shown)
        if node.kind == "d":
            node.mode |= parent.mode & SET_GROUP
        self.tree.add(real, node)
