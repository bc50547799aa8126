"""Which files differ between two trees, or two lists of files."""

from __future__ import annotations

from typing import NamedTuple

from vcli.lib.git.objects import TREE, Entry

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.git.objects import Files, Objects
    from vcli.verbs.git.pathspec import Pathspec


class Pair(NamedTuple):
    """A file before and after. With neither, it has a conflict. `source` is where a renamed one came from."""

    path: str
    old: Entry | None
    new: Entry | None
    source: str = ""
    similarity: int = 0  # per cent; 0 for two files that were compared by name
    is_copy: bool = False

    @property
    def old_path(self) -> str:
        return self.source or self.path

    @property
    def status(self) -> str:
        if not (self.old and self.new):
            return "D" if self.old else "A" if self.new else "U"
        if self.source:
            return "C" if self.is_copy else "R"
        return "T" if (self.old.mode ^ self.new.mode) & 0o170000 else "M"

    def reversed(self) -> Pair:
        return Pair(self.path, self.new, self.old)


def file_changes(old: Files, new: Files) -> list[Pair]:
    paths = [path for path, entry in old.items() if new.get(path) != entry]
    return [Pair(path, old.get(path), new.get(path)) for path in sorted([*paths, *new.keys() - old.keys()])]


def staged_changes(objects: Objects, tree: str, staged: Files, wanted: Pathspec) -> list[Pair]:
    """Working out the ids of the staged folders costs far less than reading all those of `tree`."""
    return list(tree_changes(objects, tree, objects.write_tree(staged, is_kept=False), wanted))


def tree_changes(
    objects: Objects, old: str | None, new: str | None, wanted: Pathspec | None = None, folder: str = ""
) -> Iterator[Pair]:
    """Sorted by path. Folders that are alike are not opened."""
    before, after = (objects.tree(oid, folder) if oid else {} for oid in (old, new))
    sides: dict[str, list[Entry | None]] = {}
    for name, entry in before.items() ^ after.items():
        key = folder + name + "/" * (entry.mode == TREE)
        sides.setdefault(key, [None, None])[after.get(name) == entry] = entry
    for path, (left, right) in sorted(sides.items()):
        if path[-1] != "/":
            if not wanted or wanted.matches(path):
                yield Pair(path, left, right)
        elif not wanted or wanted.reaches(path[:-1]):
            yield from tree_changes(objects, left.oid if left else None, right.oid if right else None, wanted, path)
