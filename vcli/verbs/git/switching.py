"""Moves the index and the working files from one set of files to another."""

from __future__ import annotations

from vcli.fs.nodes import Directory
from vcli.lib.git.objects import SUBMODULE, GitError, Withheld
from vcli.verbs.git.changes import file_changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Mapping

    from vcli.lib.git.objects import Entry
    from vcli.verbs.git.objects import Files
    from vcli.verbs.git.repository import Repository

    Updates = Mapping[str, Entry | None]  # None is a removal


def write_files(repo: Repository, updates: Updates) -> int:
    """Gives the number of files that had to be written."""
    worktree, staged = repo.worktree, repo.index.entries
    wanted = {path: entry for path, entry in updates.items() if path not in repo.index.unwatched}
    stale = {path: entry for path, entry in wanted.items() if entry and worktree.entry(path, staged.get(path)) != entry}
    for entry in stale.values():  # one that is missing, as in a partial clone, must be found before anything changes
        try:
            repo.objects.contents(entry)
        except Withheld:
            continue
    for path in sorted((path for path, entry in wanted.items() if not entry), reverse=True):
        worktree.remove(path)
    for path, entry in sorted(stale.items()):
        worktree.put(path, entry)
    return len(stale)


def stage(repo: Repository, updates: Updates) -> None:
    for entry in filter(None, updates.values()):
        repo.objects.keep(entry.oid)
    repo.index.update(updates)
    repo.save_index()


def force(repo: Repository, files: Files) -> None:
    """Drop every change to what is tracked."""
    updates = dict.fromkeys(repo.index.paths()) | files
    write_files(repo, updates)
    stage(repo, updates)
    forget_merge(repo)


def forget_merge(repo: Repository) -> None:
    for name in ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"):
        if repo.refs.get(name):
            repo.refs.delete(name)


def switch(repo: Repository, old: Files, new: Files) -> None:
    """Keep the local changes, or refuse."""
    staged = repo.index.entries
    pairs = [pair for pair in file_changes(old, new) if staged.get(pair.path) != pair.new]
    updates = {pair.path: pair.new for pair in pairs}
    check_safe(repo, updates, "checkout", [pair.path for pair in pairs if staged.get(pair.path) != pair.old])
    write_files(repo, updates)
    stage(repo, updates)


def check_safe(repo: Repository, updates: Updates, action: str, changed: list[str]) -> None:
    """Raise if writing would lose anything that is not staged, or if any paths are known to have `changed`."""
    worktree, staged = repo.worktree, repo.index.entries
    lost = set(changed)
    for path, entry in updates.items():
        if path in staged and worktree.entry(path, staged[path]) not in (None, staged[path]):
            lost.add(path)
        elif path not in staged or (entry and isinstance(worktree.node(path), Directory)):
            found = in_the_way(repo, path, entry)
            lost.update(each for each in found if each not in staged or each not in updates)
    tracked = sorted(path for path in lost if path in staged or path in changed)
    others = sorted(path for path in lost.difference(tracked) if not worktree.ignores.ignores(path, False))
    then, text = "switch branches" if action == "checkout" else action, ""
    for paths, what, advice in (
        (tracked, "Your local changes to the following files", "commit your changes or stash them"),
        (others, "The following untracked working tree files", "move or remove them"),
    ):
        if paths:
            text += f"error: {what} would be overwritten by {action}:\n" + "".join(f"\t{path}\n" for path in paths)
            text += f"Please {advice} before you {then}.\n"
    if text:
        raise GitError(text + "Aborting")


def in_the_way(repo: Repository, path: str, entry: Entry | None) -> Iterator[str]:
    node = repo.worktree.node(path)
    if not isinstance(node, Directory):
        yield from [path] if node else []
    elif entry and entry.mode != SUBMODULE:
        yield from repo.worktree.all_in(path + "/")
    while entry and not node and (path := path.rpartition("/")[0]):
        if (node := repo.worktree.node(path)) and not isinstance(node, Directory):
            yield path


def local_changes(repo: Repository, base: Files, shown: Callable[[str], str] = str) -> list[str]:
    """A line for each working file that differs from `base`."""
    conflicts, staged = repo.index.conflicts, repo.index.entries
    # One that differs from the index counts too, since git does not read it.
    files = {
        path: now if now == staged.get(path) else now._replace(oid="") for path, now in repo.worktree.files().items()
    }
    pairs = file_changes(base, files)
    return [f"{'U' if pair.path in conflicts else pair.status}\t{shown(pair.path)}" for pair in pairs]
