"""`git commit`."""

from __future__ import annotations

import re
from time import time

from vcli.core.options import Option
from vcli.lib.git.objects import Commit, Entry, Fatal, GitError, Person
from vcli.lib.text import decode
from vcli.verbs.git.changes import tree_changes
from vcli.verbs.git.commands.add import tracked_changes
from vcli.verbs.git.commands.status import Status
from vcli.verbs.git.dates import format_date, moment
from vcli.verbs.git.messages import MESSAGE, given_message, tidied
from vcli.verbs.git.output.diffs import Differ
from vcli.verbs.git.run import QUIET, Run, command
from vcli.verbs.git.switching import forget_merge, stage


@command(
    "commit",
    "[--] [PATH]...",
    *MESSAGE,
    Option("-a", "--all"),
    *map(Option, ("--amend", "--no-edit", "--allow-empty", "--allow-empty-message", "--reset-author")),
    Option("--author", value="AUTHOR", help="as 'Name <email>'"),
    Option("--date", value="DATE"),
    Option("-s", "--signoff"),
    Option("-n", "--no-verify", "--no-gpg-sign", help="changes nothing: no hook runs, and nothing is signed"),
    QUIET,
)
def commit(run: Run) -> int:
    repo, options, objects = run.repo, run.options, run.repo.objects
    merged = repo.refs.get("MERGE_HEAD")
    if options.amend and not repo.head:
        raise Fatal("You have nothing to amend.")
    if merged and (options.amend or run.operands):
        raise Fatal("cannot amend, or do a partial commit, during a merge.")
    amended = objects.commit(repo.head) if options.amend and repo.head else None
    parents = amended.parents if amended else list(filter(None, [repo.head, merged]))
    updates = _updates(run)
    repo.index.update(updates)
    if run.operands:
        run.print_all(f"{path}: needs merge" for path in sorted(repo.index.conflicts))
    elif repo.index.conflicts:
        run.print_all(f"U\t{path}" for path in sorted(repo.index.conflicts))
        raise GitError("error: Committing is not possible because you have unmerged files.", 128)
    files = repo.index.staged()
    if run.operands:
        files = {path: entry for path, entry in (objects.files(repo.head_tree) | updates).items() if entry}
    base = objects.commit(parents[0]).tree if parents else None
    if files == (objects.files(base) if base else {}) and len(parents) < 2 and not options.allow_empty:
        if amended:
            raise GitError("error: amending would make the commit empty: add --allow-empty, or use git reset HEAD^")
        repo.index.entries = files | {path: repo.index.entries[path] for path in repo.index.intended}  # never saved
        run.print_all(Status(repo, run.pathspec([])).long(for_commit=True))
        return 1
    author = _author(run, amended)
    made = objects.commit(repo.write_commit(files, parents, _message(run, amended), author))
    stage(repo, updates)
    how = " (amend)" if amended else " (merge)" if merged else "" if parents else " (initial)"
    is_first = not repo.head
    repo.refs.advance(made.oid, f"commit{how}: " + made.message.partition("\n")[0])
    repo.note_uncarried("commit", made.oid)
    if amended:
        repo.note_uncarried("commit", amended.oid, is_gone=True)
    forget_merge(repo)
    if not options.quiet:
        place = (repo.refs.branch or "detached HEAD") + " (root-commit)" * is_first
        run.print(f"[{place} {objects.short(made.oid)}] {made.subject}")
        if author.address != repo.person("committer").address:
            run.print(f" Author: {author.address}")
        if options.date or (amended and not options.reset_author):
            run.print(f" Date: {format_date(author.time, author.zone, 'default', run.call.env)}")
        differ = Differ.with_flags(repo, "--shortstat", "--summary", "-M")
        run.write(differ.text(differ.chosen(list(tree_changes(objects, base, made.tree)))) if len(parents) < 2 else b"")
    return 0


def _updates(run: Run) -> dict[str, Entry | None]:
    """What `-a` or the paths add to the index."""
    repo, wanted = run.repo, run.pathspec()
    if not wanted:
        return tracked_changes(repo, wanted) if run.options.all else {}
    if run.options.all:
        raise Fatal(f"paths '{run.operands[0]} ...' with -a does not make sense")
    paths = [*filter(wanted.matches, repo.index.paths()), *repo.objects.files(repo.head_tree, wanted)]
    if missing := wanted.unmatched(paths):
        raise GitError(f"error: pathspec '{missing[0].text}' did not match any file(s) known to git")
    return {path: repo.worktree.entry(path, repo.index.entries.get(path)) for path in paths}


def _author(run: Run, amended: Commit | None) -> Person:
    options = run.options
    author = amended.person("author") if amended and not options.reset_author else run.repo.person("author")
    if options.author:
        if not (named := Person.parse(options.author.replace("\n", ""))).name:
            raise Fatal(f"--author '{options.author}' is not 'Name <email>'")
        author = author._replace(name=named.name, email=named.email)
    return Person(author.name, author.email, *moment(options.date, run.call.env, time())) if options.date else author


def _message(run: Run, amended: Commit | None) -> str:
    repo, message = run.repo, given_message(run)
    if message is None:
        if not run.options.no_edit:
            raise GitError("error: there is no editor here: give the message with -m or -F, or keep it with --no-edit")
        prepared = repo.store.latest("MERGE_MSG") if repo.refs.get("MERGE_HEAD") else b""
        message = tidied(amended.message if amended else decode(prepared))
    if not message and not run.options.allow_empty_message:
        raise GitError("Aborting commit due to empty commit message.")
    trailer = f"Signed-off-by: {repo.person('committer').address}\n"
    if run.options.signoff and not message.endswith(trailer):
        has_trailers = re.search(r"\n\n(?:[\w-]+: .*\n)+\Z", message)
        message += "\n" * (not has_trailers) + trailer
    return message
