"""How the tree differs from the host folders mounted in it."""

from __future__ import annotations

from typing import NamedTuple

from vcli.fs.mounts import Mount, Version
from vcli.fs.nodes import Directory, File, Node
from vcli.fs.tree import Tree


class Change(NamedTuple):
    """One file or link. `before` is None where it is new, and `after` where it is deleted."""

    mount: Mount
    path: str
    before: Version | None
    after: Version | None

    @property
    def name(self) -> str:
        """Relative to the host folder."""
        return self.mount.name_of(self.path)

    @property
    def kind(self) -> str:
        return "added" if self.before is None else "deleted" if self.after is None else "modified"


def host_version(tree: Tree, mount: Mount, path: str) -> Version | None:
    """What the host had at `path` when the shell read it."""
    if path in tree.baseline:
        return tree.baseline[path]
    original = mount.original(path)
    return original.version() if original else None


def find_changes(tree: Tree) -> list[Change]:
    """Sorted by path. It costs what was touched, not what is mounted."""
    with tree.lock:
        changes = [
            Change(mount, path, host_version(tree, mount, path), Version.of(tree.nodes.get(path)))
            for path, mount in sorted(tree.touched.items())
        ]
    return [change for change in changes if change.before != change.after]


def beyond_git(tree: Tree) -> list[str]:
    """A sentence for each difference that git does not track, and that therefore stays in the shell."""
    with tree.lock:
        found = [(path, _untracked(tree.nodes.get(path), mount, path)) for path, mount in sorted(tree.touched.items())]
    return [f"{path}: {what}" for path, what in found if what]


def _untracked(node: Node | None, mount: Mount, path: str) -> str | None:
    original = mount.original(path)
    was_folder = original is not None and original.entry.kind == "d"
    if node is None:
        return "the removal of an empty folder" if original and was_folder and not original.children() else None
    if isinstance(node, Directory) and not node.names and not node.unlisted:
        return None if original and was_folder and not original.children() else "an empty folder"
    if isinstance(node, File | Directory):
        usual = original.entry.mode if original and original.entry.kind == node.kind else 0o644
        if (node.mode ^ usual) & 0o7666:
            return f"the permissions {node.mode:o}, apart from whether it is executable"
    return None
