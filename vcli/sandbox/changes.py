"""Getting a shell's changes to its mounts back out: as a list, as a patch, or on the host."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate

from vcli.fs.changes import Change, differences
from vcli.fs.hidden import with_hidden
from vcli.fs.mounts import Mount
from vcli.fs.records import Record, mount_records
from vcli.fs.renewal import across, inverse, is_whole, renew, settle
from vcli.fs.tree import Tree
from vcli.host.apply import ApplyError
from vcli.host.apply.checks import allowed_mode, refusal
from vcli.host.folder import Folder, recover_around
from vcli.sandbox.git import uncarried
from vcli.sandbox.leftovers import leftovers

MOST_PROBLEMS = 20


class Changes:
    """What a shell has changed under its mounts, as of one moment. Each item has a `path` and a `kind`.

    A rename is a deletion, and an addition whose `moved_from.path` is the old name.

    hidden:  the secrets that the shell would have listed or read.
    aside:   new files of programs that git ignores. They are neither in the patch nor applied.
    """

    def __init__(self, tree: Tree, special_files: Sequence[str] = (), has_copy: bool = False) -> None:
        """With `has_copy`, a container holds the files as they were read, so the mounts must not be read anew."""
        self._has_copy = has_copy
        self._tree, self._frozen = tree, tree.fork()
        self._special_files = special_files
        changes = differences(self._frozen)
        self._left_out = leftovers(self._frozen, changes)
        self._changes, self._stayed = with_hidden([change for change in changes if change.path not in self._left_out])
        self._listed = [change for change in self._changes if _is_shown(change) and change.is_listed]
        self.aside = [path for path, why in self._left_out.items() if why == "aside"]
        self.hidden = sorted(_path(mount, name) for mount in tree.mounts for name in mount.secrets_met)

    def __iter__(self) -> Iterator[Change]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    @property
    def notes(self) -> list[str]:
        """What the patch does not carry, each as `PATH: what`."""
        return self.only_applied + self.not_carried

    @property
    def only_applied(self) -> list[str]:
        """What `apply` carries and a patch cannot."""
        return [f"{change.path}: {what}" for change in self._changes if (what := _beyond_git(change))]

    @property
    def not_carried(self) -> list[str]:
        """What neither carries."""
        notes = [f"{path}: a hidden path" for path in sorted(self.on_hidden_paths)]
        notes += [f"{path}: hidden, so it stays where it is" for path in self._stayed]
        copied = sorted(_path(mount, name) for mount in self._tree.mounts for name in mount.not_copied)
        notes += [f"{path}: hidden, so it was left out of a copy or an archive" for path in copied]
        for change in self._changes:
            if change.new and allowed_mode(change.new, change.origin or change.old) != change.new.mode:
                notes.append(f"{change.path}: the right to run as its owner or group")
        notes += uncarried(self._frozen)
        return notes + [f"{path}: a pipe or a device" for path in self._special_files]

    @property
    def root(self) -> str:
        """Where the patch applies: the mounted folder, or the nearest folder above all that changed."""
        roots = [mount.source.root for mount in {change.mount for change in self._listed} or self._tree.mounts]
        return os.path.commonpath(filter(None, roots)) if any(roots) else ""

    def patch(self) -> bytes:
        """For `git apply` in `root`, or at the top of its repository."""
        return b"".join(self.patch_parts())

    def patch_parts(self) -> Iterator[bytes]:
        """The patch, a file at a time. Where a host folder has changed, other sources are left out."""
        from vcli.sandbox.patch import patch_parts

        root = self.root
        top = _top_of_repository(root) or root
        folders = {
            mount: _folder_from(top, mount) for mount in self._frozen.mounts if bool(mount.source.root) == bool(root)
        }
        if not root and len(folders) == 1:
            folders = dict.fromkeys(folders, "")
        changes = [change for change in self._changes if change.mount in folders and self._fits_patch(change)]
        return patch_parts(changes, lambda each: posixpath.normpath(posixpath.join(folders[each.mount], each.name)))

    def apply(self) -> None:
        """Write the changes to the host, and read the mounts anew. If it cannot write all, it raises ApplyError."""
        from vcli.host.apply.plan import apply_changes
        from vcli.host.signals import postponed

        tree = self._tree
        with postponed(), tree.lock:
            applied = {path: r for path, r in mount_records(self._frozen).items() if path not in self._left_out}
            changes = self._checked(applied)
            present = mount_records(tree)
            visible = [change for change in changes if _is_shown(change)]
            undoing = inverse(visible, 0 if tree.applied is None else tree.limits.file_bytes // 4)
            if changes:
                apply_changes(changes)
            if self._has_copy:
                settle(tree, self._changes)
                return
            pending = {
                path: r for path, r in across(undoing, present).items() if present.get(path) != applied.get(path)
            }
            try:
                renew(tree, pending)
            except OSError:  # some source cannot be listed just now
                settle(tree, self._changes)
            if tree.applied is not None:
                tree.applied.append(undoing if is_whole(undoing) else None)

    def _checked(self, records: dict[str, Record]) -> list[Change]:
        """The changes as they stand against what the host has now."""
        for mount in self._frozen.mounts:
            if isinstance(mount.source, Folder):
                recover_around(mount.source.root)
        try:
            problems = renew(fresh := self._frozen.fork(), records)
            changes, stayed = with_hidden(differences(fresh))
        except OSError as error:
            raise ApplyError(f"nothing was written: {error.filename}: {error.strerror}") from error
        hidden = set(stayed)
        for change in changes:
            if why := refusal(change) or (change.path in hidden and "it is a hidden path"):
                problems.setdefault(change.path, why)
        if problems:
            lines = [f"{path}: {why}" for path, why in sorted(problems.items())]
            more = [f"and {len(lines) - MOST_PROBLEMS} more"] * (len(lines) > MOST_PROBLEMS)
            raise ApplyError("nothing was written: " + "; ".join(lines[:MOST_PROBLEMS] + more))
        return changes

    @cached_property
    def on_hidden_paths(self) -> set[str]:
        """These are not in the patch: git refuses a whole one that touches .git, or creates a file that exists."""
        stayed = set(self._stayed)
        return {
            change.path
            for change in self._listed
            if change.path in stayed
            or ".git" in change.name.lower().split("/")
            or any(map(change.mount.hiding.is_own, accumulate(change.name.split("/"), posixpath.join)))
            or (not change.old and change.mount.original(change.path))
        }

    def _fits_patch(self, change: Change) -> bool:
        if _is_shown(change):
            return bool(change.name) and change.path not in self.on_hidden_paths
        return change.path in self._hidden_renames

    @cached_property
    def _hidden_renames(self) -> set[str]:
        moves = [(c.path, c.origin.path) for c in self._changes if c.origin and not _is_shown(c) and _git_can_move(c)]
        return {path for move in moves for path in move}


def _is_shown(change: Change) -> bool:
    return (change.new or change.old or change).kind != "?"


def _path(mount: Mount, name: str) -> str:
    return mount.path if mount.top.name else f"{mount.path}/{name}"


def _beyond_git(change: Change) -> str | None:
    old, new = change.old, change.new
    if new and new.kind == "?":
        return None if _git_can_move(change) else "a hidden path that goes with its folder"
    if (new or old or change).kind == "d" and not (old and new) and change.is_listed:
        return "an empty folder" if new else "the removal of an empty folder"
    if new and new.kind == "-" and new.links > 1 and change.is_listed:
        return "a hard link"
    usual = old.entry.mode if old and new and old.kind == new.kind and not change.moved_from else 0o644
    if new and new.kind != "l" and (new.mode ^ usual) & 0o7666:
        return f"the permissions {new.mode:o}, apart from whether it is executable"
    return None


def _git_can_move(change: Change) -> bool:
    """Git writes a renamed file anew, for all to read. So only a hidden file that all may read goes by a patch."""
    try:
        entry = change.origin and change.mount.source.entry(change.origin.name)
    except OSError:
        return False
    is_plain = bool(entry and entry.kind == "-" and entry.mode & 0o004)
    return is_plain and not change.old and ".git" not in change.name.lower().split("/")


def _top_of_repository(folder: str) -> str | None:
    """Inside a repository git takes a patch's names from its top, and silently skips those outside the folder."""
    while folder and not any(os.path.isfile(os.path.join(folder, *names)) for names in [(".git",), (".git", "HEAD")]):
        if folder == (folder := os.path.dirname(folder)):
            return None
    return folder


def _folder_from(top: str, mount: Mount) -> str:
    return os.path.relpath(mount.source.root, top).replace(os.sep, "/") if top else mount.path.lstrip("/")
