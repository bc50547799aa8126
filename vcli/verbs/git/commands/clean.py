"""`git clean`."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.fs.nodes import Directory
from vcli.lib.git.objects import Fatal
from vcli.lib.gitignore import Rule
from vcli.verbs.git.run import FORCE, QUIET, Run, command


@command(
    "clean",
    "[--] [PATH]...",
    FORCE,
    Option("-n", "--dry-run"),
    Option("-d", help="folders too"),
    Option("-x", help="ignored files too"),
    Option("-X", help="only ignored files"),
    Option("-e", "--exclude", value="GLOB", repeat=True),
    QUIET,
)
def clean(run: Run) -> None:
    repo, options, worktree = run.repo, run.options, run.repo.worktree
    if not (options.force or options.dry_run):
        raise Fatal("clean.requireForce defaults to true and neither -i, -n, nor -f given; refusing to clean")
    if options.x and options.X:
        raise Fatal("-x and -X cannot be used together")
    wanted, rules = run.pathspec(run.operands or ["."]), [Rule(text, repo.budget) for text in options.exclude]

    def is_ignored(path: str, is_folder: bool) -> bool:
        names = path.split("/")
        ends = range(1, len(names) + 1)
        is_named = any(
            rule.matches(names[:end], is_folder or end < len(names), repo.budget) for rule in rules for end in ends
        )
        return is_named or (not options.x and worktree.ignores.ignores(path, is_folder))

    def doomed(path: str) -> list[str]:
        """A folder stands for itself where all that is in it goes."""
        if not path.endswith("/"):
            return [path] * (is_ignored(path, False) == options.X)
        if worktree.is_repository(path[:-1]) or (is_ignored(path[:-1], True) and not options.X):
            return []
        inner = [path + name + "/" * isinstance(node, Directory) for name, node in worktree.listing(path)]
        found = [each for name in inner for each in doomed(name)]
        is_whole = found == inner and wanted.matches(path) and (inner or is_ignored(path[:-1], True) == options.X)
        return (
            [path]
            if is_whole and not worktree.holds_hidden(path[:-1]) and path != repo.here
            else list(filter(wanted.matches, found))
        )

    tops: list[str] = []
    for path in sorted(path for path, _ in worktree.others(wanted, folded=True, empty_too=True)):
        if not (tops and tops[-1].endswith("/") and path.startswith(tops[-1])):
            tops.append(path)
    for is_in_folder, path in [(top.endswith("/"), each) for top in tops for each in doomed(top)]:
        if options.d or run.operands or not is_in_folder or (options.X and not path.endswith("/")):
            run.tell(f"{'Would remove' if options.dry_run else 'Removing'} {repo.quoted(repo.relative(path))}")
            if not options.dry_run:
                worktree.remove_all(path)
