"""`git stash`."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.lib.git.objects import Commit, Fatal, GitError
from vcli.verbs.git.changes import file_changes
from vcli.verbs.git.commands.reset import move_head
from vcli.verbs.git.commands.status import Status
from vcli.verbs.git.merging import Merge
from vcli.verbs.git.output.diffs import DIFF_OPTIONS, Differ
from vcli.verbs.git.refs import STASH
from vcli.verbs.git.revisions import peeled
from vcli.verbs.git.run import QUIET, Run, command, unsupported
from vcli.verbs.git.switching import check_safe, in_the_way, stage, write_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.git.objects import Files

_NOT_RESTORED = "error: could not restore untracked files from stash"
_NOT_OF_DIFFS = ("message", "keep_index", "index", "quiet", "include_untracked", "all")


@command(
    "stash",
    "[push [--] [PATH]... | save [MESSAGE] | list | clear | (show | apply | pop | drop) [STASH]]",
    Option("-m", "--message", value="TEXT"),
    Option("-k", "--keep-index"),
    Option("--index", help="apply: bring back what was staged, too"),
    QUIET,
    *(option for option in DIFF_OPTIONS if not {"-u", "-a", "-S"}.intersection(option.flags)),
    Option("-p", "--patch", help="for show"),
    Option("-u", "--include-untracked"),
    Option("-a", "--all", help="ignored files too"),
)
def stash(run: Run) -> int:
    repo, action = run.repo, run.args.pop(0) if run.args else "push"
    run.options.S = run.options.text = None
    if action != "show" and any(dest not in _NOT_OF_DIFFS for dest, _ in run.options.given):
        raise unsupported(f"stash {action} with a flag of diff")
    if action == "save":
        run.options.message, run.args, run.paths = " ".join(run.operands) or run.options.message, [], None
    if action in ("push", "save"):
        _push(run)
    elif action == "list":
        run.print_all(f"stash@{{{number}}}: {move.message}" for number, move in enumerate(repo.refs.log(STASH)))
    elif action == "clear":
        for move in repo.refs.log(STASH):
            repo.note_uncarried("stash", move.new, is_gone=True)
        repo.refs.delete(STASH)
    elif action in ("show", "apply", "pop", "drop"):
        name, commit = _named(run)
        place = re.fullmatch(r"(?:refs/)?stash(?:@\{(\d+)\})?", name)
        if action in ("pop", "drop") and not place:
            raise GitError(f"error: '{name}' is not a stash reference")
        if action == "show":
            _show(run, commit)
        elif action != "drop" and not _apply(run, commit):
            run.print_all(["The stash entry is kept in case you need it again."] * (action == "pop"))
            return 1
        if place and action in ("pop", "drop"):
            _drop(run, int(place[1] or 0))
            run.tell(f"Dropped {name} ({commit.oid})")
    else:
        raise unsupported(f"stash {action}")
    return 0


def _push(run: Run) -> None:
    repo, options, index, worktree, wanted = run.repo, run.options, run.repo.index, run.repo.worktree, run.pathspec()
    if not (head := repo.head):
        raise GitError("You do not have the initial commit yet")
    has_others = options.include_untracked or options.all
    if not has_others and (missing := wanted.unmatched(index.paths())):
        raise GitError(f"error: pathspec '{missing[0].text}' did not match any file(s) known to git")
    if index.conflicts or index.intended:
        run.print_all(f"{path}: needs merge" for path in sorted(index.conflicts))
        raise GitError("Cannot save the current state: it has conflicts, or files from `git add -N`")
    base, staged = repo.objects.files(repo.head_tree, wanted), wanted.among(index.entries)
    found = [
        top for top, is_ignored in (worktree.others(wanted) if has_others else ()) if options.all or not is_ignored
    ]
    others = {path: entry for top in found for path in worktree.all_in(top) if (entry := worktree.entry(path, None))}
    working = worktree.files(wanted)
    if base == staged == working and not others:
        run.tell("No local changes to save")
        return
    # Git keeps what was staged of a new file that has since been deleted.
    now = {path: working.get(path, None if path in base else entry) for path, entry in staged.items()}
    now |= {path: worktree.entry(path, None) for path in base.keys() - staged}
    place = repo.refs.branch or "(no branch)"
    title = f"{place}: {repo.title(head)}"
    parents = [head, repo.write_commit(index.entries, [head], f"index on {title}\n")]
    parents += [repo.write_commit(others, [], f"untracked files on {title}\n")] if has_others else []
    message = f"On {place}: {options.message}" if options.message else f"WIP on {title}"
    oid = repo.write_commit({path: entry for path, entry in (index.entries | now).items() if entry}, parents, message)
    if oid != repo.refs.get(STASH):
        repo.refs.set(STASH, oid, message)
        repo.note_uncarried("stash", oid)
    run.tell(f"Saved working directory and index state {message}")
    updates = dict.fromkeys(now) | (staged if options.keep_index else base)
    write_files(repo, dict.fromkeys(others) | updates)
    stage(repo, updates)
    if not wanted:
        move_head(repo, head, "HEAD")


def _named(run: Run) -> tuple[str, Commit]:
    if not run.operands and not run.repo.refs.get(STASH):
        raise GitError("No stash entries found.")
    name = (run.operands or ["0"])[0]
    name = f"{STASH}@{{{name}}}" if re.fullmatch(r"\d{1,5}", name) else name
    if not (oid := peeled(run.repo, name)):
        raise GitError(f"error: {name} is not a valid reference")
    if len((commit := run.repo.objects.commit(oid)).parents) < 2:
        raise Fatal(f"'{name}' is not a stash-like commit")
    return name, commit


def _parts(run: Run, commit: Commit) -> list[Files]:
    """The working files, the base, the index and the untracked files."""
    objects = run.repo.objects
    return [*(objects.files(objects.commit(oid).tree) for oid in (commit.oid, *commit.parents)), {}][:4]


def _show(run: Run, commit: Commit) -> None:
    (working, base, _, others), differ = _parts(run, commit), Differ(run.repo, run.options, "stat")
    run.write(
        differ.text(differ.chosen(file_changes(base, working | others if run.options.include_untracked else working)))
    )


def _apply(run: Run, commit: Commit) -> bool:
    repo = run.repo
    if repo.index.conflicts:
        run.print_all(f"{path}: needs merge" for path in sorted(repo.index.conflicts))
        run.say("error: cannot apply a stash in the middle of a merge")
        return False
    (*tracked, others), is_clean = _parts(run, commit), False
    try:
        is_clean = _bring_back(run, *tracked)
    except GitError as error:
        run.say(str(error))
    taken = sorted(path for path in others if any(in_the_way(repo, path, others[path])))
    write_files(repo, {path: others[path] for path in others.keys() - taken})
    if taken:
        run.say("".join(f"{path} already exists, no checkout\n" for path in taken) + _NOT_RESTORED)
    if not run.options.quiet:
        run.print_all(Status(repo, run.pathspec([])).long())
    return is_clean and not taken


def _bring_back(run: Run, working: Files, base: Files, staged: Files) -> bool:
    repo, ours = run.repo, run.repo.index.staged()
    merge = Merge(repo, base, ours, working)
    restaged = Merge(repo, base, ours, staged) if run.options.index and staged not in (base, ours) else None
    if restaged and restaged.conflicts:
        raise GitError("error: conflicts in index. Try without --index.")
    check_safe(repo, merge.updates, "merge", [])
    run.tell(*["Already up to date."] * (base == working), *merge.notes)
    write_files(repo, merge.updates)
    if merge.conflicts:
        repo.index.update(dict.fromkeys(merge.conflicts))
        repo.index.conflicts |= merge.conflicts
        stage(repo, {path: entry for path, entry in merge.updates.items() if path not in merge.conflicts})
    else:
        stage(
            repo,
            restaged.updates if restaged else {path: new for path, new in merge.updates.items() if path not in ours},
        )
    return not merge.conflicts


def _drop(run: Run, number: int) -> None:
    repo, moves = run.repo, run.repo.refs.log(STASH)
    repo.note_uncarried("stash", moves.pop(number).new, is_gone=True)
    if moves:
        repo.refs.set(STASH, moves[0].new)
        repo.refs.write_log(STASH, moves)
    else:
        repo.refs.delete(STASH)
