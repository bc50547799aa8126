"""`git branch`."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.lib.git.config import Settings
from vcli.lib.git.objects import NO_ID, Fatal
from vcli.verbs.git.output.reflists import LISTING, chosen_refs, filters_given, formatted
from vcli.verbs.git.refs import HEADS, REMOTES, check_name
from vcli.verbs.git.revisions import ref_named, required
from vcli.verbs.git.run import FORCE, QUIET, Run, command
from vcli.verbs.git.tracking import detached_text, distance_text
from vcli.verbs.git.walk import is_ancestor
from vcli.verbs.text.widths import display_width


@command(
    "branch",
    "[NAME [COMMIT]]",
    Option("-l", "--list"),
    Option("-a", "--all", const=(HEADS, REMOTES), default=(HEADS,), dest="kinds"),
    Option("-r", "--remotes", const=(REMOTES,), dest="kinds"),
    Option("-v", "--verbose", repeat=True),
    Option("--show-current"),
    Option("-d", "--delete"),
    Option("-D", help="--delete --force"),
    Option("-m", "--move"),
    Option("-M", help="--move --force"),
    Option("--no-track"),
    FORCE,
    QUIET,
    *LISTING,
)
def branch(run: Run) -> int:
    repo, options, filters = run.repo, run.options, filters_given(run)
    is_forced = options.force or options.D or options.M
    if (options.delete or options.D or options.move or options.M) and not run.operands:
        raise Fatal("branch name required")
    if options.show_current:
        run.print_all(filter(None, [repo.refs.branch]))
    elif options.delete or options.D:
        return max(_delete(run, name, is_forced) for name in run.operands)
    elif options.move or options.M:
        old, new = [repo.refs.branch or "HEAD", *run.operands][-2:]
        _rename(run, old, new, is_forced)
    elif options.list or filters or not run.operands:
        _list(run, filters)
    elif REMOTES in options.kinds or len(run.operands) > 2:
        raise Fatal("to list the branches that match a pattern, add --list")
    else:
        name, start = [*run.operands, repo.refs.branch or "HEAD"][:2]
        check_new_branch(run, name, is_forced)
        if name == repo.refs.branch and repo.head:
            raise Fatal(f"cannot force update the branch '{name}' checked out at '{repo.folder}'")
        create_branch(run, name, start, required(repo, start, complaint="not a valid object name: '{}'"))
    return 0


def check_new_branch(run: Run, name: str, is_forced: bool) -> None:
    check_name(name, "branch")
    if run.repo.refs.get(HEADS + name) and not is_forced:
        raise Fatal(f"a branch named '{name}' already exists")


def create_branch(run: Run, name: str, start: str, oid: str) -> None:
    """One that starts from a remote's branch tracks it."""
    repo = run.repo
    how = "Reset to" if repo.refs.get(HEADS + name) else "Created from"
    ref = repo.refs.target(ref_named(repo, start) or "")
    if name == repo.refs.branch:
        repo.refs.advance(oid, f"branch: {how} {start}")
    else:
        repo.refs.set(HEADS + name, oid, f"branch: {how} {start}")
    remote, _, theirs = ref.removeprefix(REMOTES).partition("/")
    if ref.startswith(REMOTES) and f"remote.{remote}.fetch" in repo.config and not run.options.no_track:
        tracking = [(f"branch.{name}.remote", remote), (f"branch.{name}.merge", HEADS + theirs)]
        repo.save_settings(_without_branch(repo.own_settings, name) + tracking)
        run.tell(f"branch '{name}' set up to track '{remote}/{theirs}'.")


def _without_branch(settings: Settings, name: str) -> Settings:
    return [(key, value) for key, value in settings if key.rpartition(".")[0] != f"branch.{name}"]


def _list(run: Run, filters: dict[str, str]) -> None:
    repo, options, refs = run.repo, run.options, run.repo.refs
    found = {ref: oid for ref, oid in refs.under().items() if ref.startswith(options.kinds)}
    if repo.head and not refs.branch and HEADS in options.kinds:
        found = {"HEAD": repo.head} | found
    chosen = sorted(chosen_refs(run, found, filters, run.operands), key=lambda ref: ref != "HEAD")
    if options.format:
        run.print_all(formatted(repo, ref, options.format) for ref in chosen)
        return
    names = {
        ref: ref.removeprefix(HEADS).removeprefix("refs/" if HEADS in options.kinds else REMOTES) for ref in chosen
    }
    if "HEAD" in names:
        names["HEAD"] = f"({detached_text(repo) or 'no branch'})"
    width = max(map(display_width, names.values()), default=0) if options.verbose else 0
    marks = dict.fromkeys(map(refs.target, refs.of_other_worktrees()), "+") | {refs.target("HEAD"): "*"}
    for ref, name in names.items():
        line = f"{marks.get(ref, ' ')} {name}{' ' * (width - display_width(name))}"
        if refs.target(ref) != ref:
            line += f" -> {refs.short_name(refs.target(ref))}"
        elif options.verbose:
            upstream = repo.upstream(name) if len(options.verbose) > 1 else None
            note = ": ".join(filter(None, [upstream and refs.short_name(upstream), distance_text(repo, name)]))
            line += (
                f" {repo.objects.short(found[ref])} {note and f'[{note}] '}{repo.objects.commit(found[ref]).subject}"
            )
        run.print(line)


def _delete(run: Run, name: str, is_forced: bool) -> int:
    repo, is_remote = run.repo, run.options.kinds == (REMOTES,)
    ref, what = (REMOTES + name, "remote-tracking branch") if is_remote else (HEADS + name, "branch")
    oid, base = repo.refs.get(ref), repo.refs.get(repo.upstream(name) or "") or repo.head
    if ref == repo.refs.target("HEAD"):
        run.say(f"error: Cannot delete branch '{name}' checked out at '{repo.folder}'")
    elif not oid:
        run.say(f"error: {what} '{name}' not found.")
    elif not (is_forced or is_remote or (base and is_ancestor(repo, oid, base))):
        run.say(f"error: The branch '{name}' is not fully merged.")
        run.say(f"If you are sure you want to delete it, run 'git branch -D {name}'.")
    else:
        repo.refs.delete(ref)
        repo.save_settings(_without_branch(repo.own_settings, name))
        run.tell(f"Deleted {what} {name} (was {repo.objects.short(oid)}).")
        return 0
    return 1


def _rename(run: Run, old: str, new: str, is_forced: bool) -> None:
    repo, refs = run.repo, run.repo.refs
    oid, is_current = refs.get(HEADS + old), old == refs.branch
    if not oid and not is_current:
        raise Fatal(f"No branch named '{old}'.")
    check_new_branch(run, new, is_forced or new == old)
    if new == refs.branch != old:
        raise Fatal(f"cannot force update the branch '{new}' checked out at '{repo.folder}'")
    message = f"Branch: renamed {HEADS}{old} to {HEADS}{new}"
    if oid:
        refs.check_free(HEADS + new, but=HEADS + old)
        moves = refs.log(HEADS + old)
        refs.delete(HEADS + old)
        refs.set(HEADS + new, oid)
        refs.write_log(HEADS + new, moves)
        refs.note(HEADS + new, oid, oid, message)
    if is_current:
        if oid:
            refs.note("HEAD", oid, NO_ID, message)
        refs.set("HEAD", f"ref: {HEADS}{new}", message)
    kept = _without_branch(repo.own_settings, old)
    moved = [
        (f"branch.{new}.{key.rpartition('.')[2]}", text) for key, text in repo.own_settings if (key, text) not in kept
    ]
    repo.save_settings(kept + moved)
