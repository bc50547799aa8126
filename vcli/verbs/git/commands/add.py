"""`git add`."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.fs.nodes import Directory
from vcli.lib.git.objects import EMPTY_BLOB, Entry, Fatal, GitError
from vcli.verbs.git.run import FORCE, Run, command
from vcli.verbs.git.switching import stage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.git.pathspec import Pathspec
    from vcli.verbs.git.repository import Repository


@command(
    "add",
    "[--] [PATH]...",
    Option("-A", "--all"),
    Option("-u", "--update"),
    Option("-N", "--intent-to-add"),
    Option("-n", "--dry-run"),
    Option("-v", "--verbose"),
    FORCE,
)
def add(run: Run) -> None:
    repo, options, worktree, wanted = run.repo, run.options, run.repo.worktree, run.pathspec()
    if not (wanted or options.all or options.update):
        run.say("Nothing specified, nothing added.\nhint: Maybe you wanted to say 'git add .'?")
        return
    new: list[str] = []
    for path, is_ignored in () if options.update else worktree.others(wanted):
        if options.force or not is_ignored:
            new += worktree.all_in(path)
    ignored = []
    for pattern in wanted.unmatched([*repo.index.paths(), *new]):
        if not (node := worktree.node(pattern.path)) and pattern.path + "/" != repo.prefix and pattern.path:
            if not options.update:
                raise Fatal(f"pathspec '{pattern.text}' did not match any files")
        elif pattern.path and worktree.ignores.ignores(pattern.path, isinstance(node, Directory)):
            ignored.append(_first_ignored(repo, pattern.path))
    updates = {
        path: entry for path, entry in tracked_changes(repo, wanted).items() if not (entry and options.intent_to_add)
    }
    for path in sorted(new):
        if entry := None if path.endswith("/") else worktree.entry(path, None):
            updates[path] = Entry(entry.mode, EMPTY_BLOB) if options.intent_to_add else entry
        else:
            run.say(f"warning: '{path}' is not added: it is {'another repository' if path[-1] == '/' else 'hidden'}")
    if options.verbose or options.dry_run:
        run.print_all(f"{'add' if entry else 'remove'} '{path}'" for path, entry in updates.items())
    if not options.dry_run:
        stage(repo, updates)
        if options.intent_to_add:
            repo.index.intended.update(updates.keys() & new)
            repo.save_index()
    if ignored and not options.update:
        lines = ["The following paths are ignored by one of your .gitignore files:", *sorted(set(ignored))]
        raise GitError("\n".join([*lines, "hint: Use -f if you really want to add them."]))


def _first_ignored(repo: Repository, path: str) -> str:
    while (above := path.rpartition("/")[0]) and repo.worktree.ignores.ignores(above, True):
        path = above
    return path


def tracked_changes(repo: Repository, wanted: Pathspec) -> dict[str, Entry | None]:
    """What `add --update` would stage."""
    index, files = repo.index, repo.worktree.files(wanted)
    paths = filter(wanted.matches, index.paths())
    unsettled = index.intended | index.conflicts.keys()
    return {path: files.get(path) for path in paths if files.get(path) != index.entries.get(path) or path in unsettled}
