"""What a jail has besides the virtual files, and where."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.tree import join, split


class Cover(NamedTuple):
    """Something that the jail mounts at `path`, read-only: the host's `source`, or with none, a thing of its own."""

    path: str
    source: str = ""
    is_folder: bool = True


def above(path: str) -> Iterator[str]:
    """The folders that hold `path`, nearest first, without the root."""
    while (path := path.rpartition("/")[0]) != "":
        yield path


def within(path: str, folder: str) -> bool:
    return (path + "/").startswith(join(folder, ""))


class Layout:
    """Tells the scratch copy which mount points, links and settings to have, whatever the virtual files say.

    A runtime that mounts at a path, or from one, follows the links in it, and does so as the operator. So every folder
    above a mount point is `pinned`: it stays a folder in the copy, and each jail mounts it on itself, which keeps the
    programs from renaming it while another jail starts.
    """

    def __init__(self, covers: Iterable[Cover], extras: dict[str, Node], read_only: Iterable[str]) -> None:
        self.covers = sorted(covers)
        self.read_only = set(read_only)
        covered = {cover.path for cover in self.covers}
        outermost = [cover for cover in self.covers if covered.isdisjoint(above(cover.path))]
        self.fixed: dict[str, Node] = {c.path: Directory(0o755) if c.is_folder else File(0o644) for c in outermost}
        self.pinned = {folder for path in [*self.fixed, *self.read_only] for folder in above(path)}
        self.never_links = set(self.read_only)
        self.extra: dict[str, dict[str, Node]] = {}  # by folder: what is added where the virtual files have nothing
        for path, node in extras.items():
            if path not in self.pinned and not any(folder in covered or folder in extras for folder in above(path)):
                self._add(path, node)
        for path, node in self.fixed.items():
            self._add(path, node)

    def _add(self, path: str, node: Node) -> None:
        while path != "/":
            path, name = split(path)
            self.extra.setdefault(path, {})[name] = node
            node = Directory(0o755)

    def adjust(self, folder: str, entries: dict[str, Node | None]) -> None:
        """Turn a folder's virtual entries into those of its copy."""
        for name, node in self.extra.get(folder, {}).items():
            path, present = join(folder, name), entries.get(name)
            if present is None or path in self.fixed or (path in self.pinned and not isinstance(present, Directory)):
                entries[name] = node
        for parent, name in map(split, list(self.never_links)):
            if parent == folder and isinstance(entries.get(name), Link):
                del entries[name]
