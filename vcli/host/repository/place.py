"""Finds a work tree's git folder, and reads files in it and nowhere else."""

from __future__ import annotations

import mmap
import os
import re

from vcli.lib.git.config import read_config
from vcli.lib.git.database import SPECIAL_REFS
from vcli.lib.git.objects import Fatal

_OF_ONE_WORKTREE = {*SPECIAL_REFS, "index", "logs/HEAD", "MERGE_MSG", "config.worktree"}


class HostGitFolder:
    """`own` has what belongs to one work tree, and `common` the rest. Links are not followed."""

    def __init__(self, own: str, common: str) -> None:
        self._own, self._common = own, common

    def _path(self, name: str) -> str | None:
        path = os.path.join(self._own if name in _OF_ONE_WORKTREE else self._common, *name.split("/"))
        return path if os.path.lexists(path) and _same(os.path.realpath(path), path) else None

    def read(self, name: str) -> bytes | None:
        path = self._path(name)
        return read_file(path) if path else None

    def view(self, name: str) -> bytes | mmap.mmap:
        path = self._path(name)
        if not path or not os.path.isfile(path):
            raise Fatal("a pack of this repository is a link, which is not followed")
        try:
            with open(path, "rb") as file:
                return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        except (OSError, ValueError):
            raise Fatal("a pack of this repository cannot be read") from None

    def names(self, folder: str) -> list[str]:
        path = self._path(folder)
        try:
            return (
                [entry.name + "/" * entry.is_dir(follow_symlinks=False) for entry in os.scandir(path)] if path else []
            )
        except OSError:
            return []

    def changed(self, name: str) -> float:
        path = self._path(name)
        return os.path.getmtime(path) if path else 0

    def other_heads(self) -> dict[str, str]:
        """The HEAD of each other work tree, by git's name for it."""
        folders = {f"worktrees/{name}": ("worktrees", name[:-1]) for name in self.names("worktrees")}
        heads = {}
        for name, inner in (folders | {"main-worktree/": ()}).items():
            own = os.path.join(self._common, *inner)
            text = os.fsdecode(HostGitFolder(own, self._common).read("HEAD") or b"")
            if own != self._own and (found := re.match(r"[0-9a-f]{40}\b|ref: refs/\S+", text)):
                heads[name + "HEAD"] = found[0]
        return heads

    def state(self) -> list[float]:
        """Differs after git has worked here. It replaces a file by renaming another, which changes the folder."""
        folders = [self._own, self._common, *(path for path, _, _ in os.walk(os.path.join(self._common, "refs")))]
        return [os.path.getmtime(path) if os.path.exists(path) else 0 for path in folders]


def find_git_folder(top: str) -> HostGitFolder | None:
    """That of the work tree `top`. One that lies elsewhere must point back, or a folder could name any repository."""
    path = os.path.join(top, ".git")
    if os.path.islink(path):
        raise Fatal(".git is a symbolic link, which is not followed")
    if os.path.isdir(path):
        return HostGitFolder(path, path) if os.path.isfile(os.path.join(path, "HEAD")) else None
    if (own := _pointed_to(path, "gitdir: ")) is None:
        return None
    if _same(_pointed_to(os.path.join(own, "gitdir")), path):
        worktrees = os.path.dirname(own)
        if os.path.basename(worktrees) == "worktrees":
            return HostGitFolder(own, os.path.dirname(worktrees))
    of_submodule = dict(read_config(read_file(os.path.join(own, "config")))).get("core.worktree")
    if of_submodule and _same(os.path.realpath(os.path.join(own, of_submodule)), top):
        return HostGitFolder(own, own)
    raise Fatal(".git names a git folder that does not name this work tree in turn, so it is not read")


def read_file(path: str) -> bytes | None:
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise Fatal(f"a file of the repository cannot be read: {error.strerror}") from None


def _pointed_to(path: str, label: str = "") -> str | None:
    text = os.fsdecode(read_file(path) or b"").strip()
    if not text or not text.startswith(label) or "\0" in text:
        return None
    return os.path.realpath(os.path.join(os.path.dirname(path), text.removeprefix(label)))


def _same(path: str | None, other: str) -> bool:
    return path is not None and os.path.normcase(path) == os.path.normcase(other)
