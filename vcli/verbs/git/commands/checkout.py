"""`git checkout`, and its two halves, `switch` and `restore`."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.git.objects import Entry, Fatal, GitError
from vcli.verbs.git.commands.branch import check_new_branch, create_branch
from vcli.verbs.git.refs import HEADS, REMOTES
from vcli.verbs.git.revisions import left_earlier, peeled, required
from vcli.verbs.git.run import QUIET, Run, command
from vcli.verbs.git.switching import force, forget_merge, local_changes, stage, switch, write_files
from vcli.verbs.git.tracking import tracking_text

_SIDES = Option("--ours", const=2, dest="side"), Option("--theirs", const=3, dest="side")
_MOVING = Option("-d", "--detach"), Option("-t", "--track"), Option("--no-track"), QUIET


@command(
    "checkout",
    "[COMMIT] [--] [PATH]...",
    Option("-b", value="BRANCH", help="make this branch", dest="create"),
    Option("-B", value="BRANCH", help="make or reset it", dest="force_create"),
    Option("-f", "--force"),
    *_MOVING,
    *_SIDES,
    lenient=True,
)
def checkout(run: Run) -> None:
    repo, args = run.repo, run.args
    is_new = run.options.create or run.options.force_create
    if run.paths is not None and len(args) > 1:
        raise Fatal(f"only one reference expected, {len(args)} given.")
    args[:1] = ["@{-1}" if arg == "-" else arg for arg in args[:1]]
    is_revision = args and (run.paths is not None or is_new or run.options.detach or peeled(repo, args[0], "tree"))
    is_revision = is_revision or (len(args) == 1 and _remote_branch(run, args[0]) and not run.call.fs.exists(args[0]))
    name, paths = (args[0], run.operands[1:]) if is_revision else (None, run.operands)
    if not paths:
        _move(run, name)
    elif is_new:
        raise Fatal(f"Cannot update paths and switch to branch '{is_new}' at the same time.")
    else:
        tree = name and required(repo, name, "tree", "invalid reference: {}")
        count = _restore(run, paths, tree, to_index=bool(tree), to_files=True, removes=False)
        if run.paths is None and not run.options.quiet:
            run.say(
                f"Updated {count} path{'s' * (count != 1)} from {repo.objects.short(tree) if tree else 'the index'}"
            )


@command(
    "switch",
    "BRANCH",
    Option("-c", "--create", value="BRANCH"),
    Option("-C", "--force-create", value="BRANCH"),
    Option("-f", "--force", "--discard-changes"),
    *_MOVING,
)
def switch_branch(run: Run) -> None:
    options = run.options
    if len(run.operands) > 1:
        raise Fatal("only one reference expected")
    if not (run.operands or options.create or options.force_create or options.detach):
        raise Fatal("missing branch or commit argument")
    _move(run, run.operands[0] if run.operands else None, may_detach=options.detach)


@command(
    "restore",
    "[--] PATH...",
    Option("-s", "--source", value="COMMIT"),
    Option("-S", "--staged"),
    Option("-W", "--worktree"),
    QUIET,
    *_SIDES,
    lenient=True,
)
def restore(run: Run) -> None:
    options = run.options
    if not run.operands:
        raise Fatal("you must specify path(s) to restore")
    name = options.source or ("HEAD" if options.staged else None)
    tree = name and required(run.repo, name, "tree", "could not resolve {}")
    _restore(run, run.operands, tree, options.staged, options.worktree or not options.staged, removes=bool(tree))


def _restore(run: Run, paths: list[str], tree: str | None, to_index: bool, to_files: bool, removes: bool) -> int:
    """With `removes`, what the source lacks goes."""
    repo, index, wanted = run.repo, run.repo.index, run.pathspec(paths)
    updates: dict[str, Entry | None] = dict.fromkeys(filter(wanted.matches, index.paths())) if removes else {}
    updates |= (
        repo.objects.files(tree, wanted) if tree else wanted.among(index.entries if repo.is_real else index.staged())
    )
    for path, stages in {} if tree else wanted.among(index.conflicts).items():
        if run.options.side not in stages:
            whose = {2: "does not have our version", 3: "does not have their version"}
            raise GitError(f"error: path '{path}' {whose.get(run.options.side, 'is unmerged')}")
        updates[path] = stages[run.options.side]
    missing = wanted.unmatched(updates)
    if not repo.is_real:  # it knows only the files that changed, and does not take a new one away
        updates = {path: entry for path, entry in updates.items() if entry}
        missing = [each for each in missing if not repo.worktree.was_mounted(each.path)]
    if missing:
        raise GitError(
            "\n".join(f"error: pathspec '{each.text}' did not match any file(s) known to git" for each in missing)
        )
    count = write_files(repo, updates) if to_files else 0
    if to_index and repo.is_real:
        stage(repo, updates)
    return count


def _remote_branch(run: Run, name: str) -> str | None:
    """The one remote's branch of this name."""
    found = [ref[len(REMOTES) :] for ref in run.repo.refs.under(REMOTES) if ref.split("/", 3)[3:] == [name]]
    return found[0] if len(found) == 1 else None


def _move(run: Run, name: str | None, may_detach: bool = True) -> None:
    repo, options, refs = run.repo, run.options, run.repo.refs
    if not repo.is_real:
        raise Fatal("not a git repository (or any of the parent directories): .git")
    new = options.create or options.force_create
    name = name and (left_earlier(repo, "@{-1}" if name == "-" else name) or name)
    if name and not new and options.track:
        new = name.removeprefix(REMOTES).partition("/")[2]
    elif name and not new and not peeled(repo, name) and (remote := _remote_branch(run, name)):
        new, name = name, remote
    is_branch = name and refs.get(HEADS + name)
    oid = is_branch or (required(repo, name, complaint="invalid reference: {}") if name else repo.head)
    stays = name in (None, "HEAD", "@") and not (new or options.detach)
    branch = new or (None if options.detach else refs.branch if stays else name if is_branch else None)
    if new:
        check_new_branch(run, new, bool(options.force_create))
        refs.check_free(HEADS + new)
    elif not oid:
        raise Fatal("You are on a branch yet to be born")
    elif not (branch or may_detach):
        raise Fatal(f"a branch is expected, got '{name}'\nhint: to detach HEAD at it, add --detach")
    if oid and (name or not new or options.force):
        _bring_files(run, oid)
    was, old, existed = refs.branch, repo.head, refs.get(f"{HEADS}{branch}")
    if new and oid:
        create_branch(run, new, name or "HEAD", oid)
    if not stays and (was or branch or old != oid):
        refs.set(
            "HEAD",
            f"ref: {HEADS}{branch}" if branch else oid or "",
            f"checkout: moving from {was or old} to {branch or name or 'HEAD'}",
        )
        forget_merge(repo)
    if options.quiet:
        return
    if old and not was and old != oid:
        run.say(f"Previous HEAD position was {repo.title(old)}")
    if oid and not branch and not stays:
        run.say(f"HEAD is now at {repo.title(oid)}")
    elif not stays:
        how = (
            ("Already on", "Reset branch") if branch == was else ("Switched to branch", "Switched to and reset branch")
        )
        run.say(f"{how[bool(new)] if existed else 'Switched to a new branch'} '{branch}'")
    if branch and existed and (text := tracking_text(repo, branch)):
        run.print(text)


def _bring_files(run: Run, oid: str) -> None:
    repo = run.repo
    files = repo.objects.files(repo.objects.commit(oid).tree)
    if run.options.force:
        force(repo, files)
        return
    if repo.index.conflicts:
        run.print_all(f"{path}: needs merge" for path in sorted(repo.index.conflicts))
        raise GitError("error: you need to resolve your current index first")
    switch(repo, repo.objects.files(repo.head_tree), files)
    run.tell(*local_changes(repo, files, repo.quoted))
