"""From changes to steps, in an order in which each file is always under its old name or its new one.

Only files that trade names wait in the work folder, between two steps.
"""

from __future__ import annotations

import os
import shutil
import stat
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from os.path import dirname

from vcli.fs.changes import Change
from vcli.fs.mounts import Original
from vcli.fs.nodes import File, Link, Node
from vcli.host.apply import ApplyError
from vcli.host.apply.checks import allowed_mode
from vcli.host.apply.journal import Work, working
from vcli.host.apply.steps import EMPTY, Stamp, Step, folded, give, stamp_of

USUAL_MODES = {0o644: 0o666, 0o755: 0o777}  # what the shell's umask made of these, the host's should


def apply_changes(changes: Sequence[Change]) -> None:
    """`changes` are checked, sorted, and against what the host has now."""
    try:
        places = _places(changes)
        with working(sorted(set(places.values()), key=lambda place: (len(place), place))) as work:
            work.begin()
            work.run(_Plan(changes, work, places).steps)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
        raise ApplyError(f"nothing was written: {cause}") from error


def _host_path(change: Change) -> str:
    return os.path.join(change.mount.source.root, *filter(None, change.name.split("/")))


def _places(changes: Sequence[Change]) -> dict[str, str]:
    """For each changed path, the folder that gets its work folder: the highest on the same disk that can be written."""
    known: dict[tuple[str, str], tuple[str, int]] = {}

    def place_for(root: str, folder: str) -> tuple[str, int]:
        if (root, folder) not in known:
            place = place_for(root, dirname(folder)) if len(folder) > len(root) else (root, -1)
            with suppress(OSError):
                status = os.lstat(folder)
                if stat.S_ISDIR(status.st_mode) and status.st_dev != place[1] and os.access(folder, os.W_OK):
                    place = folder, status.st_dev
            known[root, folder] = place
        return known[root, folder]

    places = {}
    for change in changes:
        root, path = change.mount.source.root, _host_path(change)
        places[path] = place_for(root, dirname(path) if change.name else root)[0]
        if place_for(root, root)[1] >= 0:  # where the next run looks
            places[root] = root
    return places


@dataclass(eq=False)
class _Move:
    """Frees the name `source`, takes the name `target`, or both. With no `step` of its own, it is a rename."""

    source: str | None
    target: str | None
    spare: str  # in the work folder: where it comes from, goes to, or waits
    stamp: Stamp | None = None
    step: Step | None = None
    is_done: bool = False


class _Plan:
    def __init__(self, changes: Sequence[Change], work: Work, places: dict[str, str]) -> None:
        self.steps: list[Step] = []
        self._work = work
        self._places = places
        self._changes = {_host_path(change): change for change in changes}
        if len(self._changes) < len(changes):
            raise ApplyError("nothing was written: two changes name the same file on the host")
        self._old = {path: change.old for path, change in self._changes.items() if change.old}  # by where each now is
        self._new = {path: change.new for path, change in self._changes.items() if change.new}
        self._moves: list[_Move] = []
        self._last: list[Step] = []  # contents, modes and times, once all is in its place
        self._staged: dict[int, str] = {}  # a new file for each node, so that hard links stay so
        self._updated: set[int] = set()
        self._opened: dict[str, int] = {}
        self._made: set[str] = set()
        self._open_folders()
        self._rename_folders()
        self._match()
        self._order()
        self._finish_folders()
        self.steps += self._last

    def _spare(self, path: str) -> str:
        return self._work.spare(self._places.get(path) or self._work.places[0])

    def _open_folders(self) -> None:
        """A folder that its owner may not write gets that right for the time being."""
        folders = {dirname(path) for path, change in self._changes.items() if change.name}
        for folder in sorted(folders | {path for path, old in self._old.items() if old.kind == "d"}):
            with suppress(FileNotFoundError, NotADirectoryError):
                mode = os.lstat(folder).st_mode
                if stat.S_ISDIR(mode) and mode & 0o700 != 0o700 and not os.access(folder, os.W_OK | os.X_OK):
                    self._opened[folder] = mode = stat.S_IMODE(mode)
                    self.steps.append(["chmod", [folder], mode | 0o700, mode])

    def _rename_folders(self) -> None:
        """A folder that moves with all in it is renamed in one step. The other changes then start from there."""
        went: dict[int, list[str]] = defaultdict(list)
        for path, change in self._changes.items():
            if origin := change.origin:
                went[origin.inode].append(path)
        for target, change in self._changes.items():
            folder = change.moved_from
            if not folder or folder.kind != "d" or self._old.get(source := _at(folder)) is not folder:
                continue
            above = list(_changed_above(target, self._changes))
            is_taken = any(path in self._old for path in (target, *above))
            is_taken |= os.path.lexists(target) and folded(source) != folded(target)
            if is_taken or any(os.path.lexists(path) for path in above):
                continue
            inside = {_at(each): each for each in _all_in(folder)}
            if all(
                self._old.get(path) is each
                and (each.inode not in went or target + path[len(source) :] in went[each.inode])
                for path, each in inside.items()
            ):
                for path in reversed(above):
                    if path not in self._made:
                        self._made.add(path)
                        self.steps.append(self._mkdir(path))
                self.steps.append(["move", [source, target], None])
                for path in inside:
                    self._old[moved := target + path[len(source) :]] = self._old.pop(path)
                    self._places.setdefault(moved, self._places[path])
                    if path in self._opened:
                        self._opened[moved] = self._opened.pop(path)

    def _mkdir(self, path: str) -> Step:
        mode = self._new[path].mode
        return ["mkdir", [path], USUAL_MODES.get(mode, mode & 0o777) | 0o700]

    def _match(self) -> None:
        """Decide where each new entry comes from, and what becomes of each old one."""
        stays = {path for path, new in self._new.items() if (old := self._old.get(path)) and self._is(path, old)}
        leaving: dict[int, list[str]] = defaultdict(list)
        for path, old in self._old.items():
            if path not in stays and old.kind != "d":
                leaving[old.inode].append(path)
        sources = {}
        for path in self._new:
            origin = self._changes[path].origin
            if path not in stays and origin and origin.kind != "d" and leaving[origin.inode]:
                sources[path] = leaving[origin.inode].pop(0)
        moved = set(sources.values())
        for path, new in self._new.items():
            origin, old = self._changes[path].origin, self._old.get(path)
            if new.kind == "d":
                if path not in stays and path not in self._made:
                    self._moves.append(_Move(None, path, "", step=self._mkdir(path)))
                continue
            replaced = old if old and old.kind != "d" and path not in stays and path not in moved else None
            if path in sources:
                self._moves.append(_Move(sources[path], path, self._spare(path)))
            elif path not in stays:
                self._add(path, new, origin, replaced)
                moved.update([path] if replaced else [])
            if origin and isinstance(new, File):
                self._update(path, new, origin)
        for path, old in self._old.items():
            if path not in stays and path not in moved:
                self._moves.append(_Move(path, None, self._spare(path), EMPTY if old.kind == "d" else _stamp(old)))

    def _is(self, path: str, old: Original) -> bool:
        origin = self._changes[path].origin
        return old.kind == self._new[path].kind == "d" or bool(origin and origin.inode == old.inode)

    def _add(self, path: str, new: Node, origin: Original | None, replaced: Original | None) -> None:
        spare = self._spare(path)
        if linked := _at(origin) if origin else self._staged.get(id(new)):
            os.link(linked, spare, follow_symlinks=False)
        else:
            self._stage(spare, path, new, replaced)
            self._staged[id(new)] = spare
        if replaced:
            self._moves.append(_Move(None, None, spare, step=self._replacing(path, spare, replaced)))
        else:
            self._moves.append(_Move(None, path, spare, stamp_of(spare)))

    def _update(self, path: str, new: File, origin: Original) -> None:
        """Give a file that the host has its new contents, mode and time, once for all its names."""
        if origin.inode in self._updated:
            return
        self._updated.add(origin.inode)
        if not self._changes[path].has_new_contents:
            if (mode := allowed_mode(new, origin)) != origin.entry.mode:
                self._last.append(["chmod", [path], mode, origin.entry.mode])
            if new.is_dated:
                self._last.append(["time", [path], new.mtime, origin.entry.mtime])
            return
        self._stage(spare := self._spare(path), path, new, origin)
        if new.links > 1 or origin.entry.shared:
            shutil.copy2(_at(origin), backup := self._spare(path))
            self._last.append(["rewrite", [path, spare, backup]])
        else:
            self._last.append(self._replacing(path, spare, origin))

    def _replacing(self, path: str, spare: str, old: Original) -> Step:
        backup = self._spare(path)
        try:
            os.link(_at(old), backup, follow_symlinks=False)
        except (OSError, NotImplementedError):  # this disk has no hard links
            shutil.copy2(_at(old), backup, follow_symlinks=False)
        return ["replace", [path, spare, backup], stamp_of(spare), _stamp(old)]

    def _stage(self, spare: str, path: str, new: Node, old: Original | None) -> None:
        """Write a new version in the work folder, with the owner and attributes of the one that it follows."""
        if isinstance(new, Link):
            os.symlink(new.target, spare)
            return
        assert isinstance(new, File)
        old = old if old and old.kind == "-" else None
        usual = None if old else USUAL_MODES.get(new.mode)
        with open(spare, "xb", opener=lambda name, flags: os.open(name, flags, usual or 0o600)) as file:
            file.write(new.data)
            file.flush()
            os.fsync(file.fileno())
        mtime = new.mtime if new.is_dated else os.stat(spare).st_mtime
        with suppress(OSError):  # some disks keep no owners or modes
            status = os.lstat(_at(old) if old else dirname(path))
            if old or status.st_mode & stat.S_ISGID:
                give(spare, status.st_uid if old else -1, status.st_gid)
            if old:
                shutil.copystat(_at(old), spare)
        with suppress(PermissionError):
            os.utime(spare, (mtime, mtime))
            if not usual:
                os.chmod(spare, allowed_mode(new, old))

    def _order(self) -> None:
        """Each move comes after the folder that it needs is made, and the name that it needs is free."""
        frees: dict[str, list[_Move]] = defaultdict(list)
        inside: dict[str, list[_Move]] = defaultdict(list)
        makes = {move.target: move for move in self._moves if move.step and move.target}
        for move in self._moves:
            if move.source:
                frees[folded(move.source)].append(move)
                inside[dirname(move.source)].append(move)

        def blockers(move: _Move) -> Iterator[_Move]:
            if move.source and move.stamp == EMPTY:
                yield from inside[move.source]
            if target := move.target:
                yield from filter(None, [makes.get(dirname(target))])
                for other in frees[folded(target)]:  # a disk may take another spelling for the same name
                    if other.source == target or (target not in self._old and os.path.lexists(target)):
                        yield from [other] * (other is not move)

        for first in sorted(self._moves, key=lambda move: bool(move.source and not move.target)):
            waiting = {first: blockers(first)}
            while waiting and not first.is_done:
                move = next(reversed(waiting))
                blocker = next((b for b in waiting[move] if not b.is_done and (b.source or b.step)), None)
                if blocker is None:
                    del waiting[move]
                    move.is_done = True
                    self.steps.append(
                        move.step or ["move", [move.source or move.spare, move.target or move.spare], move.stamp]
                    )
                elif blocker not in waiting:
                    waiting[blocker] = blockers(blocker)
                else:
                    ring = list(waiting)[list(waiting).index(blocker) :]
                    aside = next(each for each in ring if each.source and each.target)
                    self.steps.append(["move", [aside.source, aside.spare], None])
                    aside.source = None
                    waiting = {first: blockers(first)}

    def _finish_folders(self) -> None:
        for path in sorted(self._new.keys() | self._opened.keys(), reverse=True):
            new, old = self._new.get(path), self._old.get(path)
            if not new:
                if not old:
                    self._last.append(["chmod", [path], self._opened[path], self._opened[path] | 0o700])
                continue
            if new.kind != "d":
                continue
            was = (old.entry.mode | 0o700 * (path in self._opened)) if old and old.kind == "d" else None
            if origin := self._changes[path].moved_from:
                if was is None:
                    status = os.lstat(_at(origin))
                    self._last.append(["owner", [path], status.st_uid, status.st_gid])
                if origin is not old:
                    self._last.append(["time", [path], new.mtime, (old or origin).entry.mtime])
            if new.mode != was and (was is not None or origin or new.mode not in USUAL_MODES):
                self._last.append(["chmod", [path], new.mode, new.mode | 0o700 if was is None else was])


def _at(original: Original) -> str:
    return os.path.join(original.mount.source.root, *filter(None, original.name.split("/")))


def _stamp(original: Original) -> Stamp:
    return [original.entry.size, original.entry.mtime]


def _all_in(folder: Original) -> Iterator[Original]:
    ahead = [folder]
    while ahead:
        yield (each := ahead.pop())
        ahead += each.children().values() if each.kind == "d" else ()


def _changed_above(path: str, changes: dict[str, Change]) -> Iterator[str]:
    """The folders above `path` that are not simply those that the host has, from the nearest."""
    while (above := dirname(path)) != path:
        if (change := changes.get(path := above)) and not change.is_in_place:
            yield path
