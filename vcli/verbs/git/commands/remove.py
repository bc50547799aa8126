"""`git rm` and `git mv`."""

from __future__ import annotations

import posixpath
from collections import defaultdict

from vcli.core.options import Option
from vcli.fs.nodes import Directory
from vcli.lib.git.objects import Entry, Fatal, GitError
from vcli.verbs.git.run import FORCE, QUIET, Run, command
from vcli.verbs.git.switching import stage, write_files

_KEEP = "(use --cached to keep the file, or -f to force removal)"


@command(
    "rm",
    "[--] PATH...",
    Option("-r", help="folders too"),
    Option("-n", "--dry-run"),
    *map(Option, ("--cached", "--ignore-unmatch")),
    FORCE,
    QUIET,
)
def rm(run: Run) -> None:
    repo, options, wanted = run.repo, run.options, run.pathspec()
    if not wanted:
        raise Fatal("No pathspec was given. Which files should I remove?")
    paths = list(filter(wanted.matches, repo.index.paths()))
    missing, known = wanted.unmatched(paths), set(paths)
    for pattern in wanted.patterns:
        if pattern in missing and not options.ignore_unmatch:
            raise Fatal(f"pathspec '{pattern.text}' did not match any files")
        if pattern not in missing and pattern.is_plain and pattern.path not in known and not options.r:
            raise Fatal(f"not removing '{pattern.text}' recursively without -r")
    if not options.force:
        _check_unchanged(run, paths)
    run.tell(*(f"rm '{path}'" for path in paths))
    if not options.dry_run:
        write_files(repo, {} if options.cached else dict.fromkeys(paths))
        stage(repo, dict.fromkeys(paths))


def _check_unchanged(run: Run, paths: list[str]) -> None:
    repo, faults = run.repo, defaultdict(list)
    for path in paths:
        if (staged := repo.index.entries.get(path)) and (now := repo.worktree.entry(path, staged)):
            is_edited, is_staged = now != staged, staged != repo.objects.entry_at(repo.head_tree, path)
            if is_edited and is_staged and not (run.options.cached and path in repo.index.intended):
                faults["staged content different from both the\nfile and the HEAD", "(use -f to force removal)"].append(
                    path
                )
            elif (is_edited or is_staged) and not run.options.cached:
                faults["changes staged in the index" if is_staged else "local modifications", _KEEP].append(path)
    lines = []
    for (what, hint), names in faults.items():
        lines.append(f"error: the following {'files have' if names[1:] else 'file has'} {what}:")
        lines += [*(f"    {name}" for name in names), hint]
    if lines:
        raise GitError("\n".join(lines))


@command("mv", "SOURCE... DESTINATION", Option("-n", "--dry-run"), Option("-v", "--verbose"), FORCE)
def mv(run: Run) -> None:
    repo, options, worktree = run.repo, run.options, run.repo.worktree
    if len(run.operands) < 2:
        raise GitError("usage: git mv [OPTION]... SOURCE... DESTINATION", 129)
    *sources, last = map(repo.from_here, run.operands)
    is_folder = not last or isinstance(worktree.node(last), Directory)
    if not is_folder and len(sources) > 1:
        raise Fatal(f"destination '{run.operands[-1]}' is not a directory")
    moves = {source: posixpath.join(last, posixpath.basename(source)) if is_folder else last for source in sources}
    updates: dict[str, Entry | None] = {}
    for source, target in moves.items():
        paths = [path for path in repo.index.paths() if f"{path}/".startswith(source + "/")]
        wants_folder = not is_folder and run.operands[-1].endswith("/")
        if fault := _fault(run, source, target, paths, wants_folder) or (
            "multiple sources for the same target" * (target in updates)
        ):
            raise Fatal(f"{fault}, source={source}, destination={target}{'/' * wants_folder}")
        updates |= dict.fromkeys(paths) | {target + path[len(source) :]: repo.index.entries[path] for path in paths}
        if options.dry_run:
            run.print(f"Checking rename of '{source}' to '{target}'")
        if options.dry_run or options.verbose:
            inner = [(path, target + path[len(source) :]) for path in paths if path != source]
            run.print_all(f"Renaming {old} to {new}" for old, new in [(source, target), *inner])
    if not options.dry_run:
        for source, target in moves.items():
            try:
                run.call.fs.rename(worktree.place(source), worktree.place(target))
            except OSError as error:
                raise Fatal(f"renaming '{source}' failed: {error.strerror}") from None
        stage(repo, updates)


def _fault(run: Run, source: str, target: str, paths: list[str], wants_folder: bool) -> str:
    repo = run.repo
    node, present = repo.worktree.node(source), repo.worktree.node(target)
    is_folder = isinstance(node, Directory)
    faults = {
        "bad source": not node,
        "destination is outside the mount": not target.startswith(repo.prefix),
        "can not move directory into itself": f"{target}/".startswith(source + "/"),
        "cannot move directory over file": is_folder and present,
        "source directory is empty" if is_folder else "not under version control": not paths,
        "conflicted": not repo.index.conflicts.keys().isdisjoint(paths),
        "destination exists": present and not (run.options.force and not isinstance(present, Directory)),
        "destination directory does not exist": wants_folder and not is_folder,
    }
    return next((fault for fault, holds in faults.items() if holds), "")
