"""What becomes of hidden files when the folders that hold them are moved or removed."""

from __future__ import annotations

from collections.abc import Sequence

from vcli.fs.changes import Change
from vcli.fs.mounts import Original
from vcli.fs.nodes import Node
from vcli.fs.tree import split


def with_hidden(changes: Sequence[Change]) -> tuple[list[Change], list[str]]:
    """The changes that can be carried out, with the moves of hidden entries; and the paths of those that stay behind.

    Nothing hidden is ever deleted, replaced, or moved to where it would be shown. A folder stays with what it holds.
    """
    carried = {change.path: change for change in changes}
    kept = {origin.inode for change in changes if (origin := change.origin)}
    moves = _moves(changes)
    for path, (hidden, _) in moves.items():
        carried[path] = Change(hidden.mount, path, hidden, None)
    for hidden, target in moves.values():
        rider = Node(0)
        rider.origin = hidden
        carried[target] = Change(hidden.mount, target, moves[target][0] if target in moves else None, rider)
    stayed, filled = [], set()
    for path, change in sorted(carried.items(), reverse=True):
        old = change.old
        if old and old.kind == "d" and not change.is_in_place:
            stayed += [hidden.path for hidden in old.hidden().values() if hidden.path not in moves]
        if old and old.kind == "d":
            stays = path in filled or any(f"{path}/{name}" not in carried for name in old.children())
        else:
            stays = bool(old and old.inode not in kept and old.mount.source.root and old.is_withheld())
            stayed += [path] * stays
        if stays and not change.new:
            del carried[path]
        if stays or change.new:
            filled.add(split(path)[0])
    return [change for _, change in sorted(carried.items())], sorted(stayed)


def _moves(changes: Sequence[Change]) -> dict[str, tuple[Original, str]]:
    """For each hidden entry that goes with its folder, where to."""
    moves: dict[str, tuple[Original, str]] = {}
    taken = {change.path for change in changes if change.new}
    for change in changes:
        if (folder := change.moved_from) and folder.kind == "d":
            hides = change.mount.hiding.hides_entry
            for name, hidden in folder.hidden().items():
                target = f"{change.path}/{name}"
                if target not in taken and (hides(change.mount.name_of(target)) or not hides(hidden.name)):
                    moves.setdefault(hidden.path, (hidden, target))
    while blocked := [
        path for path, (hidden, target) in moves.items() if target not in moves and hidden.mount.original(target)
    ]:
        for path in blocked:
            del moves[path]
    return moves
