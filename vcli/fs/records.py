"""The tree as plain records, and back. Saving, reading a mount anew and undoing an apply all go this way."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from vcli.fs.changes import Version, base_of, differences
from vcli.fs.hiding import SMALL
from vcli.fs.mounts import KEPT_BYTES, Mount, Original
from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.source import Absent, Entry
from vcli.fs.tree import Tree, split

CHANGED = "changed on the host since it was read"


class Before(NamedTuple):
    """What a mount had at a path. Where its contents are not in memory, its size and time stand for them."""

    entry: Entry
    data: bytes | None = None


class Record(NamedTuple):
    """One path. `kind` is a node's, or "" where it is removed from a mount."""

    kind: str
    mode: int = 0
    mtime: float = 0
    inode: int = 0  # set only where several paths are hard links to one node
    data: bytes | None = b""  # a file's contents or a link's target; None where they are still those of `source`
    before: Before | None = None
    source: str = ""  # the path that the mount has this entry at
    is_dated: bool = False
    by_program: bool = False


def changed_paths(tree: Tree, earlier: Tree | None) -> list[str]:
    """The paths whose node may not be what it was. Forks share the nodes that did not change."""
    if not earlier:
        return sorted(tree.nodes.keys() | tree.touched.keys())
    former = earlier.nodes.get
    paths = {path for path, node in tree.nodes.items() if former(path) is not node}
    return sorted(paths | (earlier.nodes.keys() - tree.nodes.keys()) | (tree.touched.keys() ^ earlier.touched.keys()))


def own_record(tree: Tree, path: str) -> Record | None:
    """For a path outside the mounts. None where there is nothing to save."""
    node = tree.nodes.get(path)
    is_saved = node and node.kind in "-dl" and not f"{path}/".startswith("/dev/") and not tree.mount_of(path)
    return as_record(node) if is_saved else None


def mount_records(tree: Tree, with_bases: bool = False) -> dict[str, Record]:
    """One for each change. `with_bases` reads small files first, so that the records can do without the mount."""
    records = {}
    for change in differences(tree):
        old, origin = change.old, change.origin
        if with_bases and old and old.kind == "-" and old.size <= min(SMALL, KEPT_BYTES - old.mount.kept_bytes):
            with suppress(OSError):
                old.read()
        records[change.path] = as_record(change.new)._replace(
            before=old and Before(old.entry._replace(shared=None), old.kept),
            source=origin.path if origin else "",
            by_program=change.path in tree.by_programs,
        )
    return records


def as_record(node: Node | None) -> Record:
    if node is None:
        return Record("")
    record = Record(node.kind, node.mode, node.mtime, node.inode if node.links > 1 else 0)
    if isinstance(node, File):
        return record._replace(data=None if node.original else node.data, is_dated=node.is_dated)
    return record._replace(data=version.data) if (version := Version.of(node)) else record


def restore(tree: Tree, records: Mapping[str, Record]) -> dict[str, str]:
    """Lay `records` over a tree whose mounts are untouched. Gives the paths that changed on both sides, and how."""
    return _Restoring(tree, records).run()


class _Restoring:
    def __init__(self, tree: Tree, records: Mapping[str, Record]) -> None:
        self.tree = tree
        self.saved = records
        self.records = dict(sorted(records.items()))
        self.conflicts: dict[str, str] = {}
        self.sources = {record.source for path, record in records.items() if record.source != path}
        self.edited = {record.source for record in records.values() if record.data is not None}

    def run(self) -> dict[str, str]:
        tree, records = self.tree, self.records
        mounted = {path: mount for path in records if (mount := tree.mount_of(path))}
        for path, mount in mounted.items():
            records[path] = self._settled(mount, path, records[path])
        origins = {path: self._origin(mount, path) for path, mount in mounted.items()}
        for path, origin in origins.items():
            if records[path].data is None and not origin:
                self.conflicts[records.pop(path).source or path] = f"{CHANGED}, and is gone"
        for path in reversed(records):
            self._clear(path, records[path])
        by_inode: dict[int, Node] = {}
        for path, record in records.items():
            if record.kind:
                self._make_parents(path)
                if (present := tree.node_at(path)) is not None:
                    tree.own(path, present).origin = origins.get(path)
                else:
                    new = _node_for(record, origins.get(path))
                    new = by_inode.setdefault(record.inode, new) if record.inode else new
                    tree.add(path, new)
        # Last, because adding to a folder changes its time.
        for path, record in records.items():
            if record.by_program:
                tree.by_programs.add(path)
            if record.kind:
                node = tree.nodes[path]
                node.mode = record.mode
                node.atime = node.ctime = node.mtime = record.mtime
                tree.guarded |= record.kind == "d" and not record.mode & 0o100
        return self.conflicts

    def _settled(self, mount: Mount, path: str, record: Record) -> Record:
        """The record as it stands against what the source has now. Where both changed, the old base is kept."""
        now, before = base_of(self.tree, mount, path), record.before
        if not isinstance(mount.source, Absent):
            if _agree(now, before) or self._takes_any_version(path, record, now):
                if now and before and record.source in ("", path) and record.mode == before.entry.mode:
                    return record._replace(mode=now.entry.mode) if record.kind == now.kind else record
                return record
            if self._is_there(mount, record, now):
                return record._replace(source=path if now else "")
            what = {"d": "a folder", "l": "a link"}.get(now.kind, "") if now else "gone"
            self.conflicts[path] = f"{CHANGED}, and is {what}" if what else CHANGED
        base = self.tree.baseline[path] = before and Original(mount, mount.name_of(path), *before)
        if base:
            base.is_fixed = True
        return record

    def _takes_any_version(self, path: str, record: Record, now: Original | None) -> bool:
        """Folders merge, and a file that was only renamed or given a mode takes the host's edit along."""
        was = record.before.entry.kind if record.before else ""
        if now is None or now.kind == "d":
            return was == "d" or (now is not None and not was)
        is_only_moved = not record.kind and path in self.sources and path not in self.edited
        return was == now.kind == "-" and (is_only_moved or (record.data is None and record.source == path))

    def _is_there(self, mount: Mount, record: Record, now: Original | None) -> bool:
        """Whether the host has this change already."""
        if now is None or now.kind != record.kind or now.kind == "d":
            return record.kind == (now.kind if now else "")
        if record.data is not None:
            return _holds(now, record.data)
        moved = self.saved.get(record.source, Record("")).before
        if not moved or _agree(mount.original(record.source), moved):
            return False
        return now.size == moved.entry.size if moved.data is None else _holds(now, moved.data)

    def _origin(self, mount: Mount, path: str) -> Original | None:
        record = self.records[path]
        places = [record.source] + [path] * (record.kind == "d" and path not in self.sources)
        for place in filter(mount.holds, places):
            if (origin := base_of(self.tree, mount, place)) and origin.kind == record.kind:
                return origin
        return None

    def _clear(self, path: str, record: Record) -> None:
        """Make room for `record`. What the host has gained meanwhile stays."""
        tree = self.tree
        node = tree.node_at(path)
        if mount := tree.mount_of(path):
            tree.touched[path] = mount
        if node is None or node.kind == record.kind == "d":
            return
        if record.kind:
            for inner, _ in reversed(list(tree.below(path))):
                tree.drop(inner)
                if mount and inner != path:
                    tree.baseline[inner] = None
                    self.conflicts[path] = f"{CHANGED}: the folder has new files"
        elif not isinstance(node, Directory) or not tree.entries(path, node):
            tree.drop(path)
        if node.origin and path in self.sources:
            node.origin.is_fixed = False

    def _make_parents(self, path: str) -> None:
        """Only a mount can lack them: its folders have no records, and the host may have lost one."""
        tree, missing = self.tree, []
        while not isinstance(node := tree.node_at(path := split(path)[0]), Directory):
            missing.append(path)
            if node is not None:
                tree.drop(path)
                tree.baseline[path] = None  # not the shell's deletion, so applying must not carry it out
                self.conflicts[path] = f"{CHANGED}, and is a link or a file"
        for parent in reversed(missing):
            tree.add(parent, Directory(0o755))


def _agree(now: Original | None, before: Before | None) -> bool:
    if not now or not before:
        return not now and not before
    entry, data = before
    if (now.kind, now.entry.target) != (entry.kind, entry.target) or now.kind != "-":
        return (now.kind, now.entry.target) == (entry.kind, entry.target)
    return (now.size, now.entry.mtime) == (entry.size, entry.mtime) if data is None else _holds(now, data)


def _holds(original: Original, data: bytes) -> bool:
    if original.kind == "l":
        return original.entry.target == data.decode("utf-8", "surrogateescape")
    try:
        return original.size == len(data) and original.read(keep=True) == data
    except (PermissionError, FileNotFoundError):
        return False


def _node_for(record: Record, origin: Original | None) -> Node:
    node: Node
    if record.kind == "d":
        node = Directory(record.mode)
    elif record.kind == "l":
        node = Link((record.data or b"").decode("utf-8", "surrogateescape"))
    else:
        node = File(record.mode, (origin or b"") if record.data is None else record.data)
        node.is_dated = record.is_dated
    node.origin = origin
    return node
