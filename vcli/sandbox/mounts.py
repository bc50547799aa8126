"""Mounting folders and other sources in a shell, and keeping them fresh."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Collection, Mapping, Sequence

from vcli.fs.filesystem import FileSystem
from vcli.fs.hiding import Hiding
from vcli.fs.mounts import Mount, check_place
from vcli.fs.source import Source, SourceReader
from vcli.fs.tree import Tree
from vcli.host.folder import open_folder, recover_around
from vcli.sandbox.git import history_in

Mounts = Mapping[str, str | os.PathLike[str] | Source]
OUTPUT_FILES: set[str] = set()  # what this process will write, such as its patch: every later mount hides them


def mount_all(fs: FileSystem, mounts: Mounts, exclude: Sequence[str], include: Sequence[str]) -> None:
    """Mount each, and go to the first. A path that ends in `:ro` is read-only."""
    for given, place in mounts.items():
        if not given.startswith("/"):
            raise ValueError(f"cannot mount at {given}: the path must be absolute")
        path = posixpath.normpath("/" + given.removesuffix(":ro").lstrip("/"))
        check_place(fs.tree, path)
        if isinstance(place, str) and place.startswith("s3://"):
            place = _bucket(place)
        if isinstance(place, str | os.PathLike):
            folder, name = open_folder(os.fspath(place))
            recover_around(folder.root)
            hiding = Hiding(exclude, ["*"] if name else include, folder.root)  # to name a file is to ask for it
            mount = Mount(path, folder, name, hiding, fs.tree.limits)
            mount.history = None if name else history_in(folder, hiding)
        elif isinstance(place, Source):
            mount = Mount(path, SourceReader(place), "", Hiding(exclude, include), fs.tree.limits)
        else:
            kind = type(place).__name__
            raise TypeError(f"cannot mount a {kind} at {path}: give a folder, or a Source with `list` and `read`")
        mount.read_only = given.endswith(":ro")
        _hide(mount, OUTPUT_FILES)
        fs.makedirs(posixpath.dirname(path))
        mount.attach(fs.tree)
    first = fs.tree.mounts[0].path
    fs.chdir(first if fs.is_dir(first) else posixpath.dirname(first))


def _bucket(place: str) -> Source:
    from vcli.host.s3 import Prefix

    try:
        return Prefix(place)
    except ValueError as error:
        raise ValueError(f"cannot mount {place}: {error}") from None


def refresh(fs: FileSystem) -> list[str]:
    """Forget what was read of the mounts, and keep the shell's changes. Call it while no script runs.

    Gives a sentence for each path that has changed on both sides. The shell keeps its own version of those.
    """
    from vcli.fs.renewal import renew

    try:
        conflicts = renew(fs.tree) if fs.tree.mounts else {}
    except OSError as error:
        return [f"the mounts could not be read anew: {error.filename}: {error.strerror}"]
    return [f"{path} was changed here, and {how}" for path, how in sorted(conflicts.items())]


def hide_own_files(tree: Tree, places: Collection[str]) -> None:
    """Keep files of vcli's from the shell, where they lie in a mounted folder."""
    if [mount for mount in tree.mounts if _hide(mount, places)]:
        refresh(FileSystem(tree))


def _hide(mount: Mount, places: Collection[str]) -> bool:
    root, count = os.path.join(mount.source.root, ""), len(mount.hiding.own_files)
    for place in places if mount.source.root and not mount.top.name else ():
        folder, name = os.path.split(place)
        for path in os.path.realpath(place), os.path.join(os.path.realpath(folder), name):
            if os.path.normcase(path).startswith(os.path.normcase(root)):
                mount.hiding.own_files.add(path[len(root) :].replace(os.sep, "/").lower())
    return len(mount.hiding.own_files) > count
