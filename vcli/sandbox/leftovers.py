"""What a run leaves that is no change to a project: caches, new files that git ignores, and files outside it."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache, partial

from vcli.fs.changes import Change, Version
from vcli.fs.filesystem import FileSystem
from vcli.fs.mounts import Mount
from vcli.fs.nodes import Directory, File
from vcli.fs.records import changed_paths
from vcli.fs.tree import Tree, split
from vcli.lib.git.history import STORES
from vcli.lib.gitignore import Ignores
from vcli.limits import NEVER, Budget, Limits

_CACHE = re.compile(
    r"""(^|/)( __pycache__ | \.(pytest|mypy|ruff|parcel)[_-]cache | \.hypothesis | \.[tn]ox | \.cache | \.turbo | \.npm
             | \.nyc_output | \.gradle | \.eslintcache | node_modules/\.vite(st|-temp)? | node-compile-cache
             | [^/]*\.egg-info | pytest-(of|cache-files)-[^/]* | \.coverage(\.[^/]*)?$ | [^/]*\.(pyc|tsbuildinfo)$
             )(/|$)""",
    re.VERBOSE,
)
_OF_VCLI = re.compile(rf"/tmp/(output|input|history)-\d+\.txt|({STORES}|.*/\.git)/.*", re.DOTALL)


def leftovers(tree: Tree, changes: Sequence[Change]) -> dict[str, str]:
    """For each path that is not the work: "cache" to drop it, or "aside" to keep it out of the patch."""
    found: dict[str, str] = {}
    needed, ignores_in = set(), cache(partial(_ignores_in, tree))
    for change in reversed(changes) if tree.by_programs else ():
        path, folder = change.path, split(change.path)[0]
        why = None if path in needed else _sort_out(tree, change, ignores_in)
        if why and (change.new or folder in tree.nodes or folder in tree.by_programs):
            found[path] = why
        elif change.new:
            needed.add(folder)  # the folders of the work are work
    return dict(reversed(found.items()))


def made_outside(tree: Tree, earlier: Tree) -> dict[str, File]:
    """The files outside the mounts that are new or changed since `earlier`, but for vcli's own and caches."""
    return {
        path: node
        for path in changed_paths(tree, earlier)
        if isinstance(node := tree.nodes.get(path), File) and not tree.mount_of(path) and not _OF_VCLI.fullmatch(path)
        if Version.of(node) != Version.of(earlier.nodes.get(path)) and not is_cache(tree, path)
    }


def is_cache(tree: Tree, path: str, top: str = "") -> bool:
    """Judged by its name below `top`. A virtualenv that a program made is one too: it works only where it is."""
    if _CACHE.search(path[len(top) :]):
        return True
    while len(path) > len(top) + 1 and f"{path}/pyvenv.cfg" not in tree.by_programs:
        path = split(path)[0]
    return len(path) > len(top) + 1


def _sort_out(tree: Tree, change: Change, ignores_in: Callable[[Mount], Callable[[str, bool], bool]]) -> str | None:
    mount, source, is_new = change.mount, change.moved_from, not change.old and not change.origin
    if source and not is_cache(tree, source.path, mount.path):
        return None  # the operator's own file, wherever it is moved to
    if change.path not in tree.by_programs:
        return "cache" if is_new and "__pycache__" in change.name.split("/") else None  # it was copied with its folder
    if is_cache(tree, change.path, mount.path):
        return "cache"
    return "aside" if is_new and ignores_in(mount)(change.name, isinstance(change.new, Directory)) else None


def _ignores_in(tree: Tree, mount: Mount) -> Callable[[str, bool], bool]:
    """The mounted folder may lie deep in a repository, whose ignore files above it count too."""
    from vcli.lib.git.objects import GitError

    history = None
    with suppress(GitError, OSError):
        history = mount.history and mount.history("")
    prefix = history.prefix if history else ""

    def read(name: str) -> bytes | None:
        with suppress(OSError):
            if name.startswith(prefix) and not name.startswith(".git/"):
                return FileSystem(tree).read_bytes(f"{mount.path}/{name[len(prefix) :]}")
            return history.read(name.removeprefix(".git/")) if history else None
        return None

    ignores = Ignores(read, Budget(Limits(seconds=NEVER)), [".git/info/exclude"])
    if prefix and ignores.ignores(prefix[:-1], True):  # it is tracked in spite of them, so they say nothing of it
        prefix, history = "", None
        ignores = Ignores(read, Budget(Limits(seconds=NEVER)))
    return lambda name, is_folder: ignores.ignores(prefix + name, is_folder)
