"""What programs leave that is no change to a project: caches, and new files that git ignores."""

from __future__ import annotations

import re
from functools import lru_cache

from vcli.fs.filesystem import FileSystem
from vcli.fs.nodes import Directory
from vcli.fs.tree import Tree
from vcli.lib.gitignore import Ignores
from vcli.limits import NEVER, Budget, Limits

_CACHE = re.compile(
    r"""(^|/)( __pycache__ | \.(pytest|mypy|ruff|parcel)[_-]cache | \.hypothesis | \.[tn]ox | \.cache | \.turbo | \.npm
             | \.nyc_output | \.gradle | \.eslintcache | node_modules/\.vite(st|-temp)? | node-compile-cache
             | pytest-(of|cache-files)-[^/]* | \.coverage(\.[^/]*)?$ | [^/]*\.(pyc|tsbuildinfo)$ )(/|$)""",
    re.VERBOSE,
)


def sort_out(tree: Tree, path: str, is_new: bool) -> str | None:
    """For a path that a program changed: "cache" to drop it, "aside" to keep it out of the patch, or None."""
    mount = next((mount for mount in tree.mounts if mount.holds(path)), None)
    name = path[len(mount.path) + 1 :] if mount else path
    if _CACHE.search(name):
        return "cache"
    if not (mount and name and is_new):
        return None
    folders = [name[: found.end()] for found in re.finditer("^|/", name)]
    files = tuple((f"{folder}.gitignore", _read(tree, f"{mount.path}/{folder}.gitignore")) for folder in folders)
    return "aside" if _ignores(files).ignores(name, isinstance(tree.nodes.get(path), Directory)) else None


def _read(tree: Tree, path: str) -> bytes | None:
    fs = FileSystem(tree)
    try:
        return fs.read_bytes(path) if fs.exists(path) else None
    except OSError:
        return None


@lru_cache(maxsize=16)
def _ignores(files: tuple[tuple[str, bytes | None], ...]) -> Ignores:
    return Ignores(dict(files).get, Budget(Limits(seconds=NEVER)))
