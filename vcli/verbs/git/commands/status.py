"""`git status`."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.git.objects import Fatal
from vcli.verbs.git.changes import Pair, file_changes, staged_changes
from vcli.verbs.git.refs import STASH
from vcli.verbs.git.renames import find_renames
from vcli.verbs.git.run import NULLS, Run, command, unsupported
from vcli.verbs.git.tracking import detached_text, distance_text, tracking_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.git.pathspec import Pathspec
    from vcli.verbs.git.repository import Repository

_LABELS = {"A": "new file:", "D": "deleted:", "M": "modified:", "R": "renamed:", "T": "typechange:"}
_CONFLICTS = {  # by the stages that there are
    (1,): ("DD", "both deleted:"),
    (2,): ("AU", "added by us:"),
    (1, 2): ("UD", "deleted by them:"),
    (3,): ("UA", "added by them:"),
    (1, 3): ("DU", "deleted by us:"),
    (2, 3): ("AA", "both added:"),
    (1, 2, 3): ("UU", "both modified:"),
}
_UNDER_WAY = {"CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert", "REBASE_HEAD": "rebase"}


@command(
    "status",
    "[--] [PATH]...",
    Option("-s", "--short", const="short", dest="form"),
    Option("--porcelain", value="v1", optional=True, const="v1", dest="form"),
    Option("--long", const=None, dest="form"),
    Option("-b", "--branch"),
    Option("-u", "--untracked-files", value="no|normal|all", optional=True, const="all"),
    *map(Option, ("--ignored", "--no-renames", "--show-stash")),
    NULLS,
    lenient=True,
)
def status(run: Run) -> None:
    options, repo = run.options, run.repo
    form = options.form or ("v1" if options.nulls else None)
    if form not in (None, "short", "v1", "1"):
        raise unsupported(f"--porcelain={form}")
    if options.untracked_files not in (None, "no", "normal", "all"):
        raise Fatal(f"Invalid untracked files mode '{options.untracked_files}'")
    found = Status(repo, run.pathspec(), options.untracked_files, not options.no_renames, options.ignored)
    if form:
        end = "\0" if options.nulls else "\n"
        run.print_all([_branch_line(repo)] if options.branch and repo.is_real else [], end)
        run.print_all(found.short(form == "short" and not options.nulls, options.nulls), end)
    else:
        run.print_all(found.long())
        if options.show_stash and (count := len(repo.refs.log(STASH))):
            run.print(f"Your stash currently has {count} {'entry' if count == 1 else 'entries'}")


class Status:
    def __init__(
        self,
        repo: Repository,
        wanted: Pathspec,
        untracked: str | None = None,
        renames: bool = True,
        ignored: bool = False,
    ) -> None:
        self._repo, index = repo, repo.index
        self._mode = untracked or repo.config.get("status.showuntrackedfiles", "normal")
        self.conflicts = {path: _CONFLICTS[tuple(sorted(each))] for path, each in wanted.among(index.conflicts).items()}
        staged, working = wanted.among(index.staged()), repo.worktree.files(wanted)
        self.untracked: list[str] = []
        self.ignored: list[str] = []
        if not repo.is_real:
            self.untracked = sorted(path for path in index.intended if working.pop(path, None))
        elif self._mode != "no":
            for path, is_ignored in repo.worktree.others(wanted, folded=self._mode != "all"):
                if ignored or not is_ignored:
                    (self.ignored if is_ignored else self.untracked).append(path)
        gone = {path: index.entries[path] for path in index.intended - working.keys() if repo.is_real}
        self.staged, self.unstaged = (
            self._changes(pairs, renames and repo.is_set("diff.renames", True))
            for pairs in (
                staged_changes(repo.objects, repo.head_tree, staged, wanted),
                file_changes(staged | wanted.among(gone), working),
            )
        )

    def _changes(self, pairs: list[Pair], renames: bool) -> list[Pair]:
        pairs = [pair for pair in pairs if pair.path not in self.conflicts]
        return find_renames(self._repo, pairs) if renames else pairs

    def _ignored_files(self) -> list[str]:
        inside = self._repo.worktree.all_in
        return sorted([each for path in self.ignored for each in inside(path)] if self._mode == "all" else self.ignored)

    def short(self, is_relative: bool, is_raw: bool) -> Iterator[str]:
        repo = self._repo

        def shown(path: str) -> str:
            return path if is_raw else repo.quoted(repo.relative(path) if is_relative else path, with_spaces=True)

        sides = [{pair.path: pair for pair in pairs} for pairs in (self.staged, self.unstaged)]
        for path in sorted({*sides[0], *sides[1], *self.conflicts}):
            letters = "".join(side[path].status if path in side else " " for side in sides)
            source = "".join(side[path].source for side in sides if path in side)
            names = (
                shown(path) if not source else f"{path}\0{source}" if is_raw else f"{shown(source)} -> {shown(path)}"
            )
            yield f"{self.conflicts[path][0] if path in self.conflicts else letters} {names}"
        yield from (f"?? {shown(path)}" for path in sorted(self.untracked))
        yield from (f"!! {shown(path)}" for path in self._ignored_files())

    def _shown(self, path: str) -> str:
        return self._repo.quoted(self._repo.relative(path))

    def _rows(self, pairs: list[Pair]) -> list[str]:
        names = (" -> ".join(map(self._shown, filter(None, [pair.source, pair.path]))) for pair in pairs)
        return [f"{_LABELS[pair.status]:12}{name}" for pair, name in zip(pairs, names, strict=True)]

    def long(self, for_commit: bool = False) -> Iterator[str]:
        repo = self._repo
        is_merging = bool(repo.refs.get("MERGE_HEAD"))
        if repo.is_real:
            yield from self._heading(is_merging)
        if not repo.head:
            yield from ("", "Initial commit" if for_commit else "No commits yet", "")
        unstage = [
            '"git restore --staged <file>..." to unstage' if repo.head else '"git rm --cached <file>..." to unstage'
        ]
        unstage *= not is_merging and not repo.refs.get("CHERRY_PICK_HEAD")
        yield from _section("Changes to be committed", unstage, self._rows(self.staged))
        kinds = {letters for letters, _ in self.conflicts.values()}
        if kinds & {"UD", "DU"} or ("DD" in kinds and len(kinds) > 1):
            resolve = '"git add/rm <file>..." as appropriate to mark resolution'
        else:
            resolve = f'"git {"rm" if "DD" in kinds else "add"} <file>..." to mark resolution'
        rows = [f"{label:17}{self._shown(path)}" for path, (_, label) in sorted(self.conflicts.items())]
        yield from _section("Unmerged paths", [*unstage, resolve], rows)
        add = "add/rm" if any(not pair.new for pair in self.unstaged) else "add"
        hints = [f'"git {add} <file>..." to update what will be committed'] * repo.is_real
        hints.append('"git restore <file>..." to discard changes in working directory')
        yield from _section("Changes not staged for commit", hints, self._rows(self.unstaged))
        for title, flag, paths in (("Untracked", "", self.untracked), ("Ignored", " -f", self._ignored_files())):
            hints = [f'"git add{flag} <file>..." to include in what will be committed'] * repo.is_real
            yield from _section(f"{title} files", hints, list(map(self._shown, sorted(paths))))
        if self.staged or (is_merging and not self.conflicts):
            yield from ["Untracked files not listed (use -u option to show untracked files)"] * (self._mode == "no")
        elif repo.is_real or not (self.unstaged or self.untracked):
            yield self._verdict()

    def _heading(self, is_merging: bool) -> Iterator[str]:
        repo = self._repo
        branch = repo.refs.branch
        yield f"On branch {branch}" if branch else detached_text(repo) or "Not currently on any branch."
        if branch and repo.head and (text := tracking_text(repo, branch)):
            yield text + "\n"
        if is_merging and self.conflicts:
            yield 'You have unmerged paths.\n  (fix conflicts and run "git commit")'
            yield '  (use "git merge --abort" to abort the merge)\n'
        elif is_merging:
            yield 'All conflicts fixed but you are still merging.\n  (use "git commit" to conclude merge)\n'
        for ref, work in _UNDER_WAY.items():
            if repo.refs.get(ref) and (work != "rebase" or not branch):
                yield f"A {work} is under way in the mounted repository; it cannot be continued here.\n"

    def _verdict(self) -> str:
        if self.unstaged or self.conflicts:
            return 'no changes added to commit (use "git add" and/or "git commit -a")'
        if self.untracked:
            return 'nothing added to commit but untracked files present (use "git add" to track)'
        if not self._repo.head:
            return 'nothing to commit (create/copy files and use "git add" to track)'
        return "nothing to commit" + (
            " (use -u to show untracked files)" if self._mode == "no" else ", working tree clean"
        )


def _section(title: str, hints: list[str], rows: list[str]) -> list[str]:
    return [f"{title}:", *(f"  (use {hint})" for hint in hints), *(f"\t{row}" for row in rows), ""] if rows else []


def _branch_line(repo: Repository) -> str:
    if not (branch := repo.refs.branch):
        return "## HEAD (no branch)"
    line = f"## {'No commits yet on ' * (not repo.head)}{branch}"
    if upstream := repo.upstream(branch):
        text = distance_text(repo, branch)
        line += f"...{repo.refs.short_name(upstream)}" + (text and f" [{text}]")
    return line
