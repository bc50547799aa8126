"""Mounting host folders in a shell, and getting its changes back out."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence

from vcli.fs.changes import Change, beyond_git, find_changes
from vcli.fs.filesystem import FileSystem
from vcli.fs.mounts import Mount, check_place
from vcli.fs.tree import Tree
from vcli.host.apply import apply_changes
from vcli.host.folder import open_folder
from vcli.sandbox.patch import file_patch


def mount_all(
    fs: FileSystem, mounts: Mapping[str, str | os.PathLike[str]], exclude: Sequence[str], include: Sequence[str]
) -> None:
    """Mount each, and go to the first."""
    for path, place in mounts.items():
        if not path.startswith("/"):
            raise ValueError(f"cannot mount at {path}: the path must be absolute")
        folder, name, entry = open_folder(os.fspath(place), exclude, include)
        path = posixpath.normpath("/" + path.lstrip("/"))
        check_place(fs.tree, path)
        fs.makedirs(posixpath.dirname(path))
        Mount(path, folder, name, entry, fs.tree.limits).attach(fs.tree)
    first = fs.tree.mounts[0].path
    fs.chdir(first if fs.is_dir(first) else posixpath.dirname(first))


class Changes:
    """What a shell has changed under its mounts, as of one moment. Each item has a `path` and a `kind`.

    Like git, it tracks files, links and the executable bit. `notes` names what else differs.
    """

    def __init__(self, tree: Tree, special_files: Sequence[str] = ()) -> None:
        self._tree = tree
        self._changes = find_changes(tree)
        self.notes = beyond_git(tree) + [f"{path}: a pipe or a device" for path in special_files]
        self.notes += [f"{change.path}: a hidden path" for change in self._changes if not _fits_patch(change)]

    def __iter__(self) -> Iterator[Change]:
        return iter(self._changes)

    def __len__(self) -> int:
        return len(self._changes)

    @property
    def root(self) -> str:
        """Where the patch applies: the mounted folder, or the nearest folder above all that changed."""
        mounts = [change.mount for change in self._changes] or self._tree.mounts
        return os.path.commonpath([mount.source.root for mount in mounts]) if mounts else ""

    def patch(self) -> bytes:
        """For `git apply` in `root`."""
        root = self.root
        return b"".join(
            file_patch(_name_from(root, change), change.before, change.after)
            for change in self._changes
            if _fits_patch(change)
        )

    def apply(self) -> None:
        """Write the changes to the host. If any of them must not be written, raise ApplyError and write none."""
        apply_changes(self._changes)
        self._tree.baseline.update({change.path: change.after for change in self._changes})


def _name_from(root: str, change: Change) -> str:
    folder = os.path.relpath(change.mount.source.root, root).replace(os.sep, "/")
    return posixpath.normpath(posixpath.join(folder, change.name))


def _fits_patch(change: Change) -> bool:
    """Git refuses a whole patch that touches .git, or that creates a file where a hidden one is."""
    original = change.mount.original(change.path)
    is_taken = original is not None and original.entry.kind == "?"
    return bool(change.name) and not is_taken and ".git" not in change.name.lower().split("/")
