"""Looking at the mounts anew, and carrying the shell's changes over: also across an apply, and back."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress

from vcli.fs.changes import Change
from vcli.fs.filesystem import FileSystem
from vcli.fs.mounts import Original
from vcli.fs.nodes import File
from vcli.fs.records import Before, Record, as_record, mount_records, restore
from vcli.fs.source import Entry
from vcli.fs.tree import Tree, split
from vcli.limits import Limits

_ROOMY = Limits(file_bytes=1 << 62)  # what fitted before must not be lost to a listing that has grown


def renew(tree: Tree, records: Mapping[str, Record] | None = None) -> dict[str, str]:
    """Make the mounts what their sources have now, under `records`: by default, the tree's own changes.

    Gives the paths that changed on both sides, and how. If a source fails, it raises OSError and changes nothing.
    """
    with tree.lock:
        records = mount_records(tree) if records is None else records
        fresh = tree.without_mounts(_ROOMY)
        for mount in tree.mounts:
            FileSystem(fresh).makedirs(split(mount.path)[0])
            mount.renewed().attach(fresh)
        conflicts = restore(fresh, records)
        tree.become(fresh)
        return conflicts


def settle(tree: Tree, changes: Sequence[Change]) -> None:
    """Take `changes` as what the host now has, and look at nothing else anew."""
    for mount, path, _, new in changes:
        base = None
        if new:
            data = new.data if isinstance(new, File) and not new.original else None
            base = Original(
                mount, mount.name_of(path), mount.source.entry(mount.name_of(path))._replace(mode=new.mode), data
            )
            if node := tree.nodes.get(path):
                tree.own(path, node).origin = base
        tree.baseline[path] = base


def inverse(changes: Sequence[Change], room: int) -> dict[str, Record]:
    """Records that will take `changes` back once they are applied. Up to `room` bytes of what they destroy are read.

    A file that is gone for good has neither data nor a source.
    """
    went = {origin.inode: change for change in changes if (origin := change.origin)}
    changed, records = {change.path for change in changes}, {}
    for change in changes:
        old, new = change.old, as_record(change.new)
        record = as_record(old and old.node())._replace(inode=old.inode if old and old.entry.shared else 0)
        heir = old and (change if change.is_in_place else went.get(old.inode))
        if old and old.entry.shared and room and not heir:  # it may live on under a name that did not change
            for twin in [twin for twin in old.mount.hard_links(old) if twin.path not in changed][:1]:
                heir = Change(old.mount, twin.path, twin, twin.node())
                records[twin.path] = record._replace(before=Before(twin.entry), source=twin.path)
        if old and old.kind == "-" and (not heir or heir.has_new_contents):
            with suppress(OSError):
                if old.kept is not None or (room := room - old.size) >= 0:
                    record = record._replace(data=old.read(keep=True))
            heir = None if record.data is None else heir
        target = new.data.decode("utf-8", "surrogateescape") if new.kind == "l" and new.data else ""
        entry = Entry(new.kind, new.mode, change.new.size, new.mtime, target) if change.new else None
        records[change.path] = record._replace(
            before=entry and Before(entry, new.data), source=heir.path if heir else ""
        )
    return records


def is_whole(undoing: Mapping[str, Record]) -> bool:
    return all(record.source or record.data is not None for record in undoing.values())


def across(undoing: Mapping[str, Record], records: Mapping[str, Record]) -> dict[str, Record]:
    """`records`, made before the apply that `undoing` takes back, as changes to what that apply wrote."""
    carried = dict(undoing)
    for path, record in records.items():
        if came := undoing.get(record.source):
            record = record._replace(source=came.source, data=came.data if record.data is None else record.data)
        if (back := undoing.get(path)) and not _is_older(record.before, back):
            record = record._replace(before=back.before)
        carried[path] = record
    return carried


def _is_older(before: Before | None, back: Record) -> bool:
    """Whether the host changed a file between the making of a record and the apply."""
    return bool(before and back.kind == "-" and None not in (before.data, back.data) and before.data != back.data)
