"""The commands that list commits."""

from __future__ import annotations

import re
from collections import defaultdict
from itertools import islice
from time import time

from vcli.core.options import Option
from vcli.lib.git.objects import TREE, Commit, Fatal, GitError, Signed
from vcli.lib.text import encode
from vcli.verbs.git.dates import moment
from vcli.verbs.git.output.commits import COMMIT_OPTIONS, CommitWriter
from vcli.verbs.git.output.pretty import Mailmap
from vcli.verbs.git.revisions import Selection, ref_named
from vcli.verbs.git.run import IN_PLACE, Run, command, regex, unsupported
from vcli.verbs.git.walk import Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.git.output.pretty import Step

USAGE = "[REVISION]... [--] [PATH]..."
CHOOSING = (
    Option("-n", "-NUM", "--max-count", value="COUNT", convert=int, default=-1),
    Option("--skip", value="COUNT", convert=int, default=0),
    Option("--all", "--branches", "--tags", "--remotes", "--not", dest=IN_PLACE),
    Option("--since", "--after", value="DATE"),
    Option("--until", "--before", value="DATE"),
    *(Option(flag, value="REGEX", repeat=True) for flag in ("--grep", "--author", "--committer")),
    *map(Option, ("--all-match", "--invert-grep", "--full-history", "--reverse", "--left-right")),
    Option("-i", "--regexp-ignore-case"),
    Option("-E", "--extended-regexp", const="extended", default="basic", dest="flavour"),
    Option("-F", "--fixed-strings", const="fixed", dest="flavour"),
    Option("-P", "--perl-regexp", const="perl", dest="flavour"),
    Option("--min-parents", value="COUNT", convert=int, default=0),
    Option("--max-parents", value="COUNT", convert=int, default=-1),
    Option("--merges", const=2, dest="min_parents"),
    Option("--no-merges", const=1, dest="max_parents"),
    Option("--topo-order", const="lines", dest="order"),
    Option("--date-order", const="time", dest="order"),
)
LOG_OPTIONS = (
    *CHOOSING,
    *map(Option, ("--graph", "--follow", "--no-walk")),
    Option("-g", "--walk-reflogs"),
    *COMMIT_OPTIONS,
)


class Chosen:
    """The commits that the operands and the flags of CHOOSING ask for."""

    def __init__(self, run: Run, selection: Selection, limits_to_paths: bool = True) -> None:
        self._repo = repo = run.repo
        self._options = options = run.options
        items = [(oid, is_excluded) for _, oid, is_excluded in selection.items]
        if not items and not selection.has_groups:
            if not repo.head:
                raise Fatal(f"your current branch '{repo.refs.branch}' does not have any commits yet")
            items = [(repo.head, False)]
        for _, oid, _ in selection.items:
            repo.objects.read(oid)
        self.starts = [(commit, is_out) for oid, is_out in items if (commit := repo.objects.peel(oid, "commit"))]
        since, self._until = (text and moment(text, run.call.env, time())[0] for text in (options.since, options.until))
        self._since = since
        self.paths = run.pathspec(selection.paths)
        self.walk = Walk(
            repo,
            self.starts,
            self.paths if limits_to_paths else None,
            first_parent=options.first_parent,
            full_history=options.full_history,
            since=since,
        )
        self._patterns = {
            field: [regex(text, options.flavour, options.regexp_ignore_case) for text in getattr(options, field)]
            for field in ("grep", "author", "committer")
        }
        self._mailmap = Mailmap(repo) if options.author or options.committer else None
        self._left = None
        if options.left_right:
            ends = selection.symmetric
            self._left = {commit.oid for commit in Walk(repo, [(ends[0], False), (ends[1], True)])} if ends else set()
        self.keeps_shape = options.parents or getattr(options, "graph", False)

    def mark(self, commit: Commit) -> str:
        return "" if self._left is None else "<" if commit.oid in self._left else ">"

    def parents(self, commit: Commit) -> list[str]:
        return self.walk.shown_parents(commit) if self.keeps_shape and self.walk.idle else commit.parents

    def includes(self, commit: Commit) -> bool:
        options, walk, budget = self._options, self.walk, self._repo.budget
        count = len(commit.parents)
        if count < options.min_parents or 0 <= options.max_parents < count or commit.oid in walk.excluded:
            return False
        if commit.oid in walk.idle and not (self.keeps_shape and walk.joins_lines(commit)):
            return False
        if (self._until and commit.time > self._until) or (self._since and commit.time < self._since):
            return False
        for role in ("author", "committer"):
            if self._mailmap and self._patterns[role]:
                address = self._mailmap.proper(commit.person(role)).address
                if not any(pattern.test(address, budget) for pattern in self._patterns[role]):
                    return False
        if not options.grep:
            return True
        lines = commit.message.split("\n")
        found = (any(pattern.test(line, budget) for line in lines) for pattern in self._patterns["grep"])
        return (all if options.all_match else any)(found) != bool(options.invert_grep)

    def __iter__(self) -> Iterator[Commit]:
        """In order, with `--skip` done, and not yet `--max-count` or `--reverse`."""
        order = self._options.order or getattr(self._options, "graph", False)
        commits = self.walk.in_order(order == "time") if order else self.walk.with_idle()
        if getattr(self._options, "no_walk", False) and not any(is_out for _, is_out in self.starts):
            commits = sorted(map(self._repo.objects.commit, dict(self.starts)), key=lambda commit: -commit.time)
        return islice(filter(self.includes, commits), max(self._options.skip, 0), None)

    def all(self) -> list[Commit]:
        commits = list(islice(self, None if self._options.max_count < 0 else self._options.max_count))
        return commits[::-1] if self._options.reverse else commits


@command("log", USAGE, *LOG_OPTIONS)
def log(run: Run) -> None:
    write_log(run, "medium")


def write_log(run: Run, layout: str, form: str = "") -> None:
    options, selection = run.options, Selection(run)
    if options.follow and len(selection.paths) != 1:
        raise Fatal("--follow requires exactly one pathspec")
    if options.graph and options.reverse:
        raise Fatal("options '--reverse' and '--graph' cannot be used together")
    chosen = Chosen(run, selection, limits_to_paths=not options.follow)
    writer = CommitWriter(run, chosen.paths, layout, form, options.follow)
    if options.graph:
        from vcli.verbs.git.output.graph import Graph

        writer.graph = Graph()
    entries: Iterator[tuple[Commit, Step | None]]
    if options.walk_reflogs:
        entries = _steps(run, selection, chosen)
    else:
        entries = ((commit, None) for commit in (chosen.all() if options.reverse else chosen))
    left = options.max_count
    for commit, step in entries if left else ():
        parents, mark = chosen.parents(commit), chosen.mark(commit)
        if writer.graph:
            onward = parents[:1] if options.first_parent else parents
            onward = [oid for oid in onward if chosen.includes(run.repo.objects.commit(oid))]
            writer.graph.enter(commit.oid, onward, mark or "*")
        left -= writer.write(commit, parents, step, "" if writer.graph or not mark else mark + " ")
        if not left:
            break


def _steps(run: Run, selection: Selection, chosen: Chosen) -> Iterator[tuple[Commit, Step]]:
    names = [name for name, _, _ in selection.items] or ["HEAD"]
    if len(names) > 1 or selection.paths or run.options.graph or run.options.reverse:
        raise unsupported("the log of a ref with other refs, paths, --graph or --reverse")
    if not (ref := ref_named(run.repo, names[0])):
        raise unsupported(f"the log of '{names[0]}', which is no ref,")
    for number, move in islice(enumerate(run.repo.refs.log(ref)), max(run.options.skip, 0), None):
        if run.repo.objects.peel(move.new, "commit") and chosen.includes(commit := run.repo.objects.commit(move.new)):
            yield commit, (ref if names[0] == "stash" and run.command is not reflog else names[0], number, move)


@command("reflog", "[show] [REF]", *LOG_OPTIONS)
def reflog(run: Run) -> None:
    if run.args[:1] in (["expire"], ["delete"], ["exists"]):
        raise unsupported(f"reflog {run.args[0]}")
    run.args, run.options.walk_reflogs = run.args[run.args[:1] == ["show"] :], True
    write_log(run, "--oneline")


@command("show", "[OBJECT]... [--] [PATH]...", Option("-q", "--quiet", dest="no_patch"), *LOG_OPTIONS)
def show(run: Run) -> None:
    selection, objects = Selection(run), run.repo.objects
    if run.options.max_count >= 0 or any(is_excluded for _, _, is_excluded in selection.items):
        write_log(run, "medium", "patch")
        return
    chosen = Chosen(run, selection)
    writer, seen = CommitWriter(run, chosen.paths, form="patch"), set()
    for name, oid, _ in selection.items or [("HEAD", chosen.starts[0][0], False)]:
        while (found := objects.read(oid))[0] == "tag":
            tag, gap = Signed(oid, found[1]), "\n" * writer.has_written
            lines = writer.pretty.person_lines("Tagger", tag.person("tagger")) if tag.header("tagger") else []
            run.print(f"{gap}tag {tag.header('tag')}", *lines * (writer.pretty.name != "oneline"))
            run.write(encode("\n" + tag.message))
            oid, writer.has_written = tag.header("object"), True
        if found[0] == "blob":
            run.write(found[1])
        elif found[0] == "tree":
            names = [each + "/" * (entry.mode == TREE) for each, entry in objects.tree(oid).items()]
            run.print("\n" * writer.has_written + f"tree {name}\n", *names)
            writer.has_written = True
        elif oid not in seen:
            seen.add(oid)
            commit = objects.commit(oid)
            if chosen.paths:
                chosen.walk.simplify(commit)
            if chosen.includes(commit):
                writer.write(commit, commit.parents)


@command("rev-list", USAGE, *CHOOSING, *map(Option, ("--count", "--parents", "--first-parent", "--abbrev-commit")))
def rev_list(run: Run) -> None:
    if not run.args:
        raise GitError(f"usage: git rev-list [OPTION]... {USAGE}", 129)
    chosen = Chosen(run, Selection(run))
    commits, shown = chosen.all(), run.repo.objects.short if run.options.abbrev_commit else str
    if not run.options.count:
        lines = ([shown(commit.oid), *chosen.parents(commit) * run.options.parents] for commit in commits)
        run.print_all(chosen.mark(commit) + " ".join(ids) for commit, ids in zip(commits, lines, strict=True))
    elif run.options.left_right:
        run.print("\t".join(str(sum(chosen.mark(commit) == side for commit in commits)) for side in "<>"))
    else:
        run.print(str(len(commits)))


@command(
    "shortlog",
    USAGE,
    *CHOOSING[1:],
    Option("-NUM", "--max-count", value="COUNT", convert=int, default=-1),
    Option("-s", "--summary"),
    Option("-n", "--numbered"),
    Option("-e", "--email"),
    Option("--first-parent"),
)
def shortlog(run: Run) -> None:
    """With no revision it lists HEAD, as git does at a terminal; elsewhere git would read a log from stdin."""
    mailmap, subjects = Mailmap(run.repo), defaultdict(list)
    run.options.parents = False
    for commit in reversed(Chosen(run, Selection(run)).all()):
        author = mailmap.proper(commit.person("author"))
        subjects[author.address if run.options.email else author.name].append(commit)
    for name in sorted(subjects, key=lambda name: (-len(subjects[name]) * run.options.numbered, name)):
        if run.options.summary:
            run.print(f"{len(subjects[name]):6}\t{name}")
        else:
            lines = (re.sub(r"^\[PATCH[^]]*\]", "", commit.subject).lstrip() for commit in subjects[name])
            run.print(f"{name} ({len(subjects[name])}):", *(f"      {line}" for line in lines), "")
