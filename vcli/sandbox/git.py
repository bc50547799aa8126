"""Gives a mount its repositories, and says what the git verb made that no patch carries."""

from __future__ import annotations

from vcli.fs.nodes import File
from vcli.lib.git.history import NOT_CARRIED, STORES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.fs.hiding import Hiding
    from vcli.fs.tree import Tree
    from vcli.host.folder import Folder
    from vcli.host.repository.history import HostHistory
    from vcli.lib.git.history import History


def history_in(folder: Folder, hiding: Hiding) -> Callable[[str], History | None]:
    """Finds the repository at a name in `folder`. What was read is kept until the host's git changes something."""
    opened: dict[str, HostHistory | None] = {}

    def history(name: str) -> History | None:
        from vcli.host.repository.history import open_history

        known = opened.get(name)
        opened[name] = known = known if known and known.is_current else open_history(folder, hiding, name)
        return known

    return history


def uncarried(tree: Tree) -> list[str]:
    """A sentence for each repository in a mount that has commits or stashes which are only in memory."""
    notes, ending = [], f"/.git/{NOT_CARRIED}"
    for path, node in tree.below(STORES) if STORES in tree.nodes else ():
        if path.endswith(ending) and isinstance(node, File):
            root, lines = path[len(STORES) : -len(ending)], node.data.splitlines()
            if commits := sum(line.startswith(b"commit ") for line in lines):
                made = f"{commits} commits were" if commits > 1 else "1 commit was"
                notes.append(f"{root}: {made} made in memory and not carried; only the working files are")
            if any(line.startswith(b"stash ") for line in lines):
                notes.append(f"{root}: changes are left in `git stash`, which is in memory and not carried")
    return notes
