"""Brings the scratch copy up to date with the virtual files. It visits only the folders where those have changed."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from errno import EEXIST, EINVAL, EIO, EISDIR, ELOOP, ENAMETOOLONG, ENOENT, ENOTDIR, ENOTEMPTY
from itertools import chain
from zlib import crc32

from vcli.fs.hiding import SMALL
from vcli.fs.mounts import Original
from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.tree import join
from vcli.host.jail.layout import Layout, above
from vcli.host.jail.ledger import DEEPEST, UNFINISHED, Ledger, Seen, link_record, origin_of, record
from vcli.host.jail.scratch import HAS_MODES, PREFIX, Door, Scratch
from vcli.limits import Budget

# A running program has changed the place meanwhile, or the disk cannot have such a name.
_IN_THE_WAY = (EEXIST, EINVAL, EISDIR, ELOOP, ENAMETOOLONG, ENOENT, ENOTDIR, ENOTEMPTY)


class Outward:
    """One pass. `nodes` are the virtual files, frozen, and `before` are those of the last pass."""

    def __init__(
        self,
        scratch: Scratch,
        ledger: Ledger,
        layout: Layout,
        nodes: Mapping[str, Node],
        before: Mapping[str, Node],
        budget: Budget,
        live: bool,
    ) -> None:
        self._scratch, self._ledger, self._layout = scratch, ledger, layout
        self._nodes, self._before = nodes, before
        self._budget = budget
        self._live = live  # whether programs are running
        changed = {path for path, node in nodes.items() if before.get(path) is not node} | before.keys() - nodes.keys()
        self._due = ledger.doubtful | {folder for path in changed | ledger.doubtful for folder in above(path)}
        self._ahead: list[tuple[str, Node]] = [("/", nodes["/"])] if changed or self._due else []

    def run(self) -> None:
        """If it is stopped, the next pass takes up what is left."""
        ledger = self._ledger
        ledger.doubtful = set()
        try:
            while self._ahead:
                at = len(self._ahead) - 1
                path, node = self._ahead[at]
                try:
                    self._fill(path, node)
                except OSError as error:
                    self._put_off(path, error)
                del self._ahead[at]
        finally:
            ledger.doubtful |= {path for path, _ in self._ahead} | (self._due if self._ahead else set())

    def _put_off(self, path: str, error: OSError) -> None:
        if error.errno not in _IN_THE_WAY and getattr(error, "winerror", 0) != 1314:  # no right to make links
            raise error
        self._ledger.doubtful.add(path)

    def _fill(self, path: str, folder: Node) -> None:
        assert isinstance(folder, Directory)
        ledger, prefix, seen = self._ledger, join(path, ""), self._ledger.read(path)
        ledger.filled_from.pop(path, None)
        with self._scratch.folder(path, writing=True) as door:
            try:
                wanted = self._entries(path, folder, door, seen)
                for name in [*(seen.keys() - wanted.keys()), *(name for name, node in wanted.items() if node)]:
                    self._budget.tick()
                    try:
                        self._settle(door, prefix + name, name, wanted.get(name), seen)
                    except OSError as error:
                        self._put_off(prefix + name, error)
            finally:
                ledger.write(path, seen)
        if folder.unlisted:
            ledger.filled_from[path] = folder.unlisted.mount, folder.unlisted.name

    def _entries(self, path: str, folder: Directory, door: Door, seen: dict[str, bytes]) -> dict[str, Node | None]:
        """What the folder is to have. None stands for a file that is in place already."""
        entries: dict[str, Node | None] = {}
        if folder.unlisted:
            children: dict[str, Original] = {}
            with suppress(PermissionError):  # verbs cannot list it either
                children = folder.unlisted.peek()
            is_plain = path not in self._layout.extra
            for name, child in children.items():
                if is_plain and child.kind == "-" and name not in seen and self._copy_small(door, name, child, seen):
                    entries[name] = None
                elif child.kind != "?" and not name.startswith(PREFIX):  # the scratch folder is not copied into itself
                    entries[name] = child.node()
        else:
            prefix, nodes = join(path, ""), self._nodes
            names = (name for name in folder.names if not name.startswith(PREFIX))
            entries = {name: node for name in names if (node := nodes[prefix + name]).kind in "-dl"}
        self._layout.adjust(path, entries)
        return entries

    def _copy_small(self, door: Door, name: str, original: Original, seen: dict[str, bytes]) -> bool:
        """Most of a first copy, in the fewest system calls. Anything unusual is left to `_file`."""
        self._budget.tick()
        mount = original.mount
        if original.kept is not None or not mount.source.root:
            return False
        try:
            entry, data = mount.source.read(original.name, SMALL)
            if not entry or entry.size != len(data) or mount.hiding.hides_contents(original.name, data):
                return False
            seen[name] = UNFINISHED
            descriptor = door.create(name, entry.mode)
        except OSError:
            seen.pop(name, None)
            return False
        try:
            if os.write(descriptor, data) < len(data):
                return False
            status = door.finish(name, descriptor, entry.mode, entry.mtime)
        finally:
            os.close(descriptor)
        seen[name] = record(status, len(data), crc32(data), origin_of(original), self._live)
        return True

    def _settle(self, door: Door, path: str, name: str, node: Node | None, seen: dict[str, bytes]) -> None:
        old = None
        if name in seen:
            is_same = self._before.get(path) is node and path not in self._due
            if node and (is_same or path in self._layout.fixed):
                return
            old = Seen.of(seen[name])
            if node is None and self._live and (stat.S_ISFIFO(old.mode) or stat.S_ISSOCK(old.mode)):
                self._ledger.doubtful.add(path)  # it may be in use, so it goes when the programs have ended
                return
            if node is None or not _can_become(old, node):
                self._remove(door, path, name, old)
                del seen[name]
                old = None
        if isinstance(node, File):
            self._file(door, path, name, node, old, seen)
        elif isinstance(node, Directory):
            self._folder(door, path, name, node, old, seen)
        elif isinstance(node, Link) and old is None:
            door.symlink(node.target, name)
            seen[name] = link_record(door.status(name), node.target)

    def _remove(self, door: Door, path: str, name: str, old: Seen) -> None:
        """Only what is known goes: what a running program has added keeps its folder alive."""
        if path in self._ledger:
            inner = self._ledger.read(path)
            with Door(door, name, writing=True) as below:
                try:
                    for child, packed in list(inner.items()):
                        self._remove(below, join(path, child), child, Seen.of(packed))
                        del inner[child]
                finally:
                    self._ledger.write(path, inner)
        if old.mode:
            door.remove(name, old.is_folder)
        else:
            self._scratch.discard(door, name)
        self._ledger.forget(path)

    def _folder(
        self, door: Door, path: str, name: str, node: Directory, old: Seen | None, seen: dict[str, bytes]
    ) -> None:
        if path.count("/") > DEEPEST:
            return
        if old is None:
            door.mkdir(name)
        if old is None or stat.S_IMODE(old.mode) != node.mode:
            door.chmod(name, node.mode)
            seen[name] = record(door.status(name))
        source = node.unlisted and (node.unlisted.mount, node.unlisted.name)
        is_filled = source and self._ledger.filled_from.get(path) == source
        if path not in self._layout.fixed and (not is_filled or path in self._due):
            self._ahead.append((path, node))

    def _file(self, door: Door, path: str, name: str, node: File, old: Seen | None, seen: dict[str, bytes]) -> None:
        original, mtime, size, checksum = node.original, node.mtime, 0, 0
        if old and old.size == node.size:
            if abs(old.mtime / 1e9 - mtime) < 1e-5 and _has_mode(old, node) and old.holds(node):
                return
            if name.endswith(".py") and 0 <= old.mtime // 10**9 - int(mtime) < 60:
                mtime = old.mtime // 10**9 + 1  # Python trusts its cache while the size and the second are the same
        pieces = _contents(node)
        earlier = self._before.get(path)
        if old and old.mode & 0o200 and not original and earlier and earlier.inode == node.inode:
            # In place: a running program that has the file open must see the change, and keep its own additions.
            if grown := old.begins(node.data):
                pieces, size, checksum = [memoryview(node.data)[old.size :]], old.size, old.checksum
            descriptor = door.open(name, os.O_WRONLY | (os.O_APPEND if grown else os.O_TRUNC))
        else:
            if old:
                door.remove(name, is_folder=False)
                del seen[name]
            if pieces is None:
                return
            descriptor = door.create(name, node.mode)
        seen[name] = UNFINISHED
        try:
            for piece in pieces or ():
                size, checksum = size + len(piece), crc32(piece, checksum)
                while piece:
                    piece = piece[os.write(descriptor, piece) :]
                if original:
                    self._budget.tick()
            status = door.finish(name, descriptor, node.mode, mtime)
        finally:
            os.close(descriptor)
        seen[name] = record(status, size, checksum, origin_of(original), self._live)


def _contents(node: File) -> Iterable[bytes | memoryview] | None:
    """None for a mounted file that is hidden for its contents, or that the host has lost."""
    if not node.original:
        return [memoryview(node.data)]
    try:
        pieces = node.original.pieces()
        return chain([next(pieces, b"")], pieces)
    except OSError as error:
        if error.errno == EIO:
            raise
        return None


def _has_mode(old: Seen, node: Node) -> bool:
    return not HAS_MODES or old.mode & 0o1777 == node.mode & 0o1777


def _can_become(old: Seen, node: Node) -> bool:
    if isinstance(node, Link):
        return old.holds(node)
    return old.is_folder if isinstance(node, Directory) else stat.S_ISREG(old.mode)
