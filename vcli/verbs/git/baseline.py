"""Stands in for a repository in a mount that has none. Its one commit is the folder as it was mounted."""

from __future__ import annotations

import posixpath

from vcli.fs.changes import find_changes
from vcli.lib.git.index import Index
from vcli.lib.git.objects import EMPTY_BLOB, Entry
from vcli.verbs.git.repository import Repository

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.fs.mounts import Mount
    from vcli.lib.git.config import Settings


class Baseline(Repository):
    """It knows only the files that changed. New ones are in its index as from `add -N`, so that `diff` shows them."""

    is_real = False

    def __init__(self, call: Call, mount: Mount, settings: tuple[Settings, Settings]) -> None:
        super().__init__(call, mount.path, None, settings)
        self.index = index = Index()
        for change in find_changes(call.fs.tree):
            if change.mount is mount:
                path = posixpath.relpath(change.path, mount.path)
                try:
                    before, after = change.before, change.after
                except PermissionError:
                    continue  # hidden for its contents
                if before:
                    index.put(path, Entry(before.mode, self.objects.hold("blob", before.data)))
                elif after and not self.worktree.ignores.ignores(path, False):
                    index.put(path, Entry(after.mode, EMPTY_BLOB))
                    index.intended.add(path)
        tree = self.objects.write_tree(index.staged(), is_kept=False)
        self.refs.values = {"HEAD": self.objects.hold("commit", f"tree {tree}\n".encode())}
