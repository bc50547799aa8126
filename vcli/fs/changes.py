"""How the tree differs from the sources mounted in it."""

from __future__ import annotations

from typing import NamedTuple

from vcli.fs.mounts import Mount, Original
from vcli.fs.nodes import Directory, File, Link, Node
from vcli.fs.tree import Tree

PLAIN, EXECUTABLE, SYMLINK = 0o100644, 0o100755, 0o120000


class Version(NamedTuple):
    """A file or a link as git knows it."""

    mode: int
    data: bytes

    @staticmethod
    def of(node: Node | None) -> Version | None:
        if isinstance(node, Link):
            return Version(SYMLINK, node.target.encode("utf-8", "surrogateescape"))
        return Version(git_mode(node), node.data) if isinstance(node, File) else None


def git_mode(node: Node) -> int:
    return SYMLINK if node.kind == "l" else EXECUTABLE if node.mode & 0o100 else PLAIN


class Change(NamedTuple):
    """One path: what the source has there, and what the shell has. A rename is two changes."""

    mount: Mount
    path: str
    old: Original | None
    new: Node | None

    @property
    def name(self) -> str:
        """Relative to the host folder."""
        return self.mount.name_of(self.path)

    @property
    def kind(self) -> str:
        was, stays = (bool(each) + bool(each and each.kind != "d") for each in (self.old, self.new))
        return "added" if was < stays else "deleted" if was > stays else "modified"

    @property
    def before(self) -> Version | None:
        """None where there was no file or link. It reads the file."""
        return Version.of(self.old and self.old.node())

    @property
    def after(self) -> Version | None:
        return Version.of(self.new)

    @property
    def origin(self) -> Original | None:
        """The entry of this mount that `new` is, here or moved, changed or not."""
        origin = self.new and self.new.origin
        return origin if origin and origin.mount is self.mount else None

    @property
    def is_in_place(self) -> bool:
        return bool(self.old and (origin := self.origin) and origin.inode == self.old.inode)

    @property
    def moved_from(self) -> Original | None:
        return None if self.is_in_place else self.origin

    @property
    def has_new_contents(self) -> bool:
        """Whether the file differs from its origin, or without one from what was in its place."""
        new, base = self.new, self.origin or self.old
        if not isinstance(new, File):
            return isinstance(new, Link) and not (base and base.entry.target == new.target)
        try:
            return not new.original and not (base and base.size == new.size and base.read() == new.data)
        except OSError:
            return True

    @property
    def is_listed(self) -> bool:
        """False for what other changes imply, such as the folder of a new file."""
        old, new = self.old, self.new
        if old and new:
            is_moved = self.moved_from is not None and new.kind != "d"
            return (old.kind, old.entry.mode) != (new.kind, new.mode) or is_moved or self.has_new_contents
        if old:
            return old.kind != "d" or not old.children()
        return not (isinstance(new, Directory) and new.names)


def base_of(tree: Tree, mount: Mount, path: str) -> Original | None:
    """What the source showed at `path` when the shell read it."""
    original = tree.baseline[path] if path in tree.baseline else mount.original(path)
    return None if original and original.kind == "?" else original


def differences(tree: Tree) -> list[Change]:
    """All that an apply must know, sorted by path. It costs what was touched, not what is mounted."""
    with tree.lock:
        changes = [
            Change(mount, path, base_of(tree, mount, path), new if new and new.kind != "p" else None)
            for path, mount in sorted(tree.touched.items())
            for new in [tree.nodes.get(path)]
        ]
    moved = {origin.inode for change in changes if (origin := change.moved_from)}
    return [change for change in changes if _differs(change, moved)]


def find_changes(tree: Tree) -> list[Change]:
    return [change for change in differences(tree) if change.is_listed]


def _differs(change: Change, moved: set[int]) -> bool:
    old, new = change.old, change.new
    if not (old and new):
        return bool(old or new)
    is_another = not change.is_in_place and bool(change.origin or old.inode in moved or old.entry.shared)
    return is_another or new.links > 1 or change.is_listed
