"""Brings what programs did to the scratch copy back into the virtual files. Nothing in the copy is trusted."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from errno import ENAMETOOLONG, ENOENT, ENOTDIR
from operator import attrgetter
from typing import BinaryIO, NamedTuple
from zlib import crc32

from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.tree import MAX_PATH, Tree, join, os_error, split
from vcli.host.jail.layout import Layout, within
from vcli.host.jail.ledger import DEEPEST, UNFINISHED, Ledger, Seen, link_record, origin_of, record, stamp
from vcli.host.jail.scratch import HAS_MODES, Door, Scratch
from vcli.lib.text import encode
from vcli.limits import LimitExceeded

_PIECE = 1 << 20
_KIND = 0o170000
_FIELDS = attrgetter("st_mode", "st_size", "st_mtime_ns", "st_ctime_ns", "st_ino")


class _Folder(NamedTuple):
    """One whose entries are not as the ledger has them."""

    path: str
    gone: list[str]
    differing: dict[str, os.stat_result]


class Inward:
    """One pass. It takes all that it can: what it cannot is named in `problems`, or passes the limit `exceeded`."""

    def __init__(self, scratch: Scratch, ledger: Ledger, layout: Layout, live: bool) -> None:
        self._scratch, self._ledger, self._layout = scratch, ledger, layout
        self._live = live
        self._folders: list[_Folder] = []
        self.changed: set[str] = set()
        self.problems: list[str] = []
        self.exceeded: LimitExceeded | None = None

    def look(self) -> None:
        self._folders = []
        with self._scratch.folder("/") as door:
            self._scan(door, "/")

    def take(self, tree: Tree) -> None:
        self._tree = tree
        if self._follow_renames():
            self.look()
        for folder in self._folders:  # removals first, since they make room
            seen = self._ledger.read(folder.path)
            for name in folder.gone:
                self._remove(join(folder.path, name), seen.pop(name))
            self._ledger.write(folder.path, seen)
        for folder in self._folders:
            with suppress(OSError), self._scratch.folder(folder.path) as door:  # a program has just moved it
                self._take_folder(door, folder)

    def _scan(self, door: Door, path: str) -> None:
        ledger, layout, found = self._ledger, self._layout, door.scan()
        digest = hash((*found, *map(_FIELDS, found.values())))
        if ledger.digests.get(path) != digest:
            seen = ledger.read(path)
            differing = {name: now for name, now in found.items() if not seen.get(name, b"").startswith(stamp(now))}
            gone = [name for name in seen if name not in found]
            gone += [name for name, now in differing.items() if name in seen and _is_other_kind(seen[name], now)]
            if differing or gone:
                self._folders.append(_Folder(path, gone, differing))
            else:
                ledger.digests[path] = digest
        for name in [name for name, now in found.items() if now.st_mode & _KIND == stat.S_IFDIR]:
            inner = join(path, name)
            if inner not in layout.fixed and inner not in layout.read_only and inner.count("/") <= DEEPEST:
                with suppress(OSError), Door(door, name, mode=found[name].st_mode) as below:
                    self._scan(below, inner)

    def _follow_renames(self) -> bool:
        """A rename stays one, so that a large file is not read, and a folder takes its hidden files along."""
        vanished: dict[int, tuple[str, bytes]] = {}
        for folder in self._folders:
            seen = self._ledger.read(folder.path) if folder.gone else {}
            vanished |= {Seen.of(seen[name]).inode: (join(folder.path, name), seen[name]) for name in folder.gone}
        moved = False
        for folder in self._folders if vanished else ():
            for name, status in folder.differing.items():
                source, packed = vanished.pop(status.st_ino, ("", b""))
                target = join(folder.path, name)
                with suppress(OSError, LimitExceeded):  # then it is a removal and a new file
                    if source and self._was_renamed(source, Seen.of(packed), target, status):
                        moved |= self._rename(source, Seen.of(packed), target)
        return moved

    def _was_renamed(self, source: str, old: Seen, target: str, status: os.stat_result) -> bool:
        """A disk gives a freed inode to the next file, so that alone proves nothing."""
        if stat.S_IFMT(old.mode) != stat.S_IFMT(status.st_mode) or target in self._ledger:
            return False
        if not old.is_folder:
            return (old.size, old.mtime) == (status.st_size, status.st_mtime_ns)
        seen = self._ledger.read(source)
        with self._scratch.folder(target) as door:
            found = door.scan()
        return any(seen.get(name, b"").startswith(stamp(status)) for name, status in found.items())

    def _rename(self, source: str, old: Seen, target: str) -> bool:
        node = self._tree.node_at(source)
        if node is None or self._tree.node_at(target) or source in self._layout.extra or self._holds_mount(source):
            return False
        if not (isinstance(node, Directory) if old.is_folder else old.holds(node)):
            return False
        self._make_folder(split(target)[0])
        self._tree.move(source, target)
        self._ledger.move(source, target)
        self.changed.add(target)
        return True

    def _remove(self, path: str, packed: bytes) -> None:
        """What a verb has written meanwhile stays, with the folders that hold it."""
        for name, inner in self._ledger.read(path).items():
            self._remove(join(path, name), inner)
        self._ledger.forget(path)
        self._ledger.doubtful.add(path)
        with self._reporting(path):
            node, old = self._tree.node_at(path), Seen.of(packed)
            if isinstance(node, Directory) and old.is_folder:
                entries = self._tree.entries(path, node)
                if any(inner.kind in "-dl" for _, inner in entries) or self._holds_mount(path):
                    return
                for name, _ in entries:  # named pipes, which the program did not see
                    self._tree.drop(join(path, name))
            elif node is None or not old.holds(node):
                return
            self._tree.drop(path)
            self.changed.add(path)

    def _take_folder(self, door: Door, folder: _Folder) -> None:
        seen = self._ledger.read(folder.path)
        try:
            for name, status in folder.differing.items():
                path, packed = join(folder.path, name), seen.get(name)
                if packed == UNFINISHED or path in self._layout.fixed:
                    continue
                seen[name] = UNFINISHED
                self._ledger.doubtful.add(path)
                with self._reporting(path):
                    try:
                        seen[name] = self._take(door, path, name, status, Seen.of(packed) if packed else None)
                    except FileNotFoundError:  # a running program is just changing it: the next pass sees to that
                        del seen[name]
                        seen |= {name: packed} if packed else {}
        finally:
            self._ledger.write(folder.path, seen)

    def _take(self, door: Door, path: str, name: str, status: os.stat_result, old: Seen | None) -> bytes:
        """Gives the entry's record. Devices, pipes and sockets are passed over."""
        if len(encode(path)) >= MAX_PATH or (stat.S_ISDIR(status.st_mode) and path.count("/") > DEEPEST):
            raise os_error(ENAMETOOLONG)
        if stat.S_ISREG(status.st_mode):
            return self._take_file(door, path, name, old)
        if stat.S_ISLNK(status.st_mode):
            link = Link(door.readlink(name))
            if not (old and old.holds(link)):
                self._put(path, link)
            return link_record(status, link.target)
        if stat.S_ISDIR(status.st_mode):
            folder, mode = self._make_folder(path), stat.S_IMODE(status.st_mode)
            if HAS_MODES and folder.mode != mode:
                self._tree.own(path, folder).mode = mode
                self._tree.guarded |= not mode & 0o100
        return record(status)

    def _take_file(self, door: Door, path: str, name: str, old: Seen | None) -> bytes:
        with open(door.open(name, os.O_RDONLY), "rb") as file:
            status = os.fstat(file.fileno())
            size, mode = status.st_size, status.st_mode & 0o1777
            if old and (old.size, old.mtime) == (size, status.st_mtime_ns) and _checksum(file, size) == old.checksum:
                checksum, origin = old.checksum, old.origin
            else:
                node = self._tree.node_at(path)
                self._tree.require(size - (node.held if node else 0))
                file.seek(0)
                if len(data := file.read(size)) < size:
                    raise os_error(ENOENT)
                if (node := self._write(path, data, status, old)) is None:
                    return UNFINISHED
                checksum, origin = crc32(data), origin_of(node.original)
        if HAS_MODES and (not old or old.mode & 0o1777 != mode):
            if isinstance(node := self._tree.node_at(path), File) and node.mode != mode:
                self._tree.own(path, node).mode = mode
                self.changed.add(path)
        return record(status, size, checksum, origin, self._live)

    def _write(self, path: str, data: bytes, status: os.stat_result, old: Seen | None) -> File | None:
        """Gives None if the virtual file is to stay as it is."""
        node = self._tree.node_at(path)
        if isinstance(node, File):
            present = node.data
            if old and node.original and old.holds(node):
                if len(present) != old.size or not old.begins(present):
                    self._put(aside := path + ".from-program", File(node.mode, data))
                    self.problems.append(f"{path} has changed on the host meanwhile, so what was written is in {aside}")
                    return None
            elif not (old and old.holds(node)):  # a verb has written it too
                if old and old.begins(present):
                    data += present[old.size :]
                elif old and old.begins(data):
                    data = present + data[old.size :]
                elif node.mtime > status.st_mtime:
                    return None
            node = self._tree.own(path, node) if data == present else self._tree.replace(path, node, data)
            self.changed.add(path)
        else:
            self._put(path, node := File(status.st_mode & 0o1777 if HAS_MODES else 0o644, data))
        node.mtime, node.is_dated = status.st_mtime, abs(status.st_mtime - status.st_ctime) > 1
        return node

    def _put(self, path: str, node: Node) -> Node:
        self._make_folder(split(path)[0])
        if present := self._tree.node_at(path):
            if isinstance(present, Directory):
                raise FileExistsError(0, "a folder is in the way")
            self._tree.drop(path)
        self._tree.add(path, node)
        self.changed.add(path)
        return node

    def _make_folder(self, path: str) -> Node:
        node = self._tree.node_at(path) or self._put(path, Directory(0o755))
        if not isinstance(node, Directory):
            raise os_error(ENOTDIR)
        return node

    def _holds_mount(self, path: str) -> bool:
        return any(within(mount.path, path) for mount in self._tree.mounts)

    @contextmanager
    def _reporting(self, path: str) -> Iterator[None]:
        """One path's failure does not keep the rest from coming back."""
        try:
            yield
        except LimitExceeded as error:
            self.exceeded = error
        except OSError as error:
            self.problems.append(f"{path[:200]}: not kept: {error.strerror}")


def _is_other_kind(packed: bytes, status: os.stat_result) -> bool:
    return packed != UNFINISHED and stat.S_IFMT(Seen.of(packed).mode) != stat.S_IFMT(status.st_mode)


def _checksum(file: BinaryIO, size: int) -> int:
    checksum = 0
    while size > 0 and (piece := file.read(min(size, _PIECE))):
        checksum, size = crc32(piece, checksum), size - len(piece)
    return checksum
