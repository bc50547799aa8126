"""The tree as plain records, for saving: all of it, or what differs from an earlier fork of it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from vcli.fs.changes import host_version
from vcli.fs.mounts import Absent, Mount, Version
from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.tree import Tree, split


class Record(NamedTuple):
    """One path. `kind` is a node's, or "" where it is removed. `data` is a file's contents or a link's target."""

    kind: str
    mode: int = 0
    mtime: float = 0
    inode: int = 0  # set only where several paths are hard links to one node
    data: bytes = b""
    before: Version | None = None  # under a mount: what the host had


def changed_paths(tree: Tree, earlier: Tree | None) -> list[str]:
    """The paths whose record may not be what it was. Forks share the nodes that did not change."""
    paths: Iterable[str] = tree.nodes.keys() | tree.touched.keys()
    if earlier:
        paths = {
            *(path for path, _ in tree.nodes.items() ^ earlier.nodes.items()),
            *(tree.touched.keys() ^ earlier.touched.keys()),
            *(path for path, _ in tree.baseline.items() ^ earlier.baseline.items()),
        }
    return sorted(paths)


def record_of(tree: Tree, path: str) -> Record | None:
    """None where there is nothing to save: no node, a device, or part of a mount that is as on the host."""
    node = tree.nodes.get(path)
    node = None if node and node.kind == "p" else node
    if path == "/dev" or path.startswith("/dev/"):
        return None
    if mount := tree.touched.get(path):
        before, original = host_version(tree, mount, path), mount.original(path)
        host = (original.entry.kind, original.entry.mode) if original else None
        if before == Version.of(node) and (path in tree.baseline or host == (node and (node.kind, node.mode))):
            return None
        return (_record(node) if node else Record(""))._replace(before=before)
    return _record(node) if node and not any(mount.holds(path) for mount in tree.mounts) else None


def _record(node: Node) -> Record:
    version = Version.of(node)
    return Record(
        node.kind, node.mode, node.mtime, node.inode if node.links > 1 else 0, version.data if version else b""
    )


def restore(tree: Tree, records: dict[str, Record]) -> None:
    """Lay all of a save's records over a new tree that has its mounts."""
    tree.last_inode += max((record.inode for record in records.values()), default=0)
    for path in sorted(records.keys() | {"/home/user", "/home", "/tmp"}, reverse=True):
        _clear(tree, path, records.get(path))
    by_inode: dict[int, Node] = {}
    for path, record in sorted(records.items()):
        if record.kind:
            _make_parents(tree, path)
            if (present := _node_at(tree, path)) is not None:
                tree.own(path, present)
            else:
                new = _node_for(record)
                tree.add(path, by_inode.setdefault(record.inode, new) if record.inode else new)
                new.inode = record.inode or new.inode
    # Last, because adding to a folder changes its time, and its mode may forbid the adding.
    for path, record in records.items():
        if record.kind:
            node = tree.nodes[path]
            node.mode = record.mode
            node.atime = node.ctime = node.mtime = record.mtime
            tree.guarded |= record.kind == "d" and not record.mode & 0o100


def _clear(tree: Tree, path: str, record: Record | None) -> None:
    """Make room for `record`, and note what its change is against. What the host has gained meanwhile stays."""
    mount = _mount_of(tree, path)
    node = _node_at(tree, path)
    if mount and record:
        tree.touched[path] = mount
        on_host_by_now = Version.of(node) == Version.of(_node_for(record) if record.kind else None)
        if not on_host_by_now or isinstance(mount.source, Absent):
            tree.baseline[path] = record.before
    if node is None or (mount and not record) or (isinstance(node, Directory) and record and record.kind == "d"):
        return
    if record and record.kind:
        for inner, _ in reversed(list(tree.below(path))):
            tree.drop(inner)
            if mount and inner != path:
                tree.baseline.setdefault(inner, None)
    elif not isinstance(node, Directory) or not tree.entries(path, node):
        tree.drop(path)


def _node_at(tree: Tree, path: str) -> Node | None:
    """The node at exactly this path, with no link followed on the way."""
    if path not in tree.nodes and path != "/":
        parent = split(path)[0]
        folder = tree.nodes.get(parent) or (_node_at(tree, parent) if _mount_of(tree, parent) else None)
        if isinstance(folder, Directory) and folder.unlisted:
            tree.entries(parent, folder)
    return tree.nodes.get(path)


def _make_parents(tree: Tree, path: str) -> None:
    """Only a mount can lack them: its folders are not saved, and the host may have lost one."""
    parent = split(path)[0]
    node = _node_at(tree, parent)
    if not isinstance(node, Directory):
        if node is None:
            _make_parents(tree, parent)
        else:
            tree.drop(parent)
            tree.baseline[parent] = None  # not the shell's deletion, so applying must not carry it out
        tree.add(parent, Directory(0o755))


def _mount_of(tree: Tree, path: str) -> Mount | None:
    return next((mount for mount in tree.mounts if mount.holds(path)), None)


def _node_for(record: Record) -> Node:
    if record.kind == "d":
        return Directory(record.mode)
    if record.kind == "l":
        return Link(record.data.decode("utf-8", "surrogateescape"))
    return File(record.mode, record.data)
