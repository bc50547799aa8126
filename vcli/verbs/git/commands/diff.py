"""`git diff`: between working files, the index and commits."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.lib.git.objects import PLAIN, Entry, Fatal, GitError
from vcli.lib.text import encode
from vcli.verbs.git.changes import Pair, file_changes, staged_changes, tree_changes
from vcli.verbs.git.output.diffs import DIFF_OPTIONS, Differ
from vcli.verbs.git.revisions import Selection, path_in, required
from vcli.verbs.git.run import QUIET, Run, command, unsupported
from vcli.verbs.git.walk import merge_bases

_MARKER = re.compile(rb"(?:<{7}|={7}|>{7}|\|{7})\s")


@command(
    "diff",
    "[COMMIT [COMMIT]] [--] [PATH]...",
    Option("--cached", "--staged"),
    *map(Option, ("--exit-code", "--check", "--merge-base")),
    QUIET,
    *DIFF_OPTIONS,
    lenient=True,
)
def diff(run: Run) -> int:
    repo, options, selection = run.repo, run.options, Selection(run)
    objects, wanted, differ = repo.objects, run.pathspec(selection.paths), Differ(repo, options, "patch")
    names = [name for name, _, _ in selection.items]
    ids = [oid for _, oid, _ in sorted(selection.items, key=lambda item: not item[2])]
    if selection.symmetric or (options.merge_base and ids):
        ends = selection.symmetric or (required(repo, ids[0]), required(repo, (ids + ["HEAD"])[1]))
        if not (bases := merge_bases(repo, *ends)):
            raise Fatal(f"{run.args[0]}: no merge base")
        ids = [bases[0], *ids[1:][-1:]]
    if len(ids) > 2 - options.cached:
        raise unsupported("a diff of that many commits")
    if any(objects.kind(oid) == "blob" for oid in ids):
        return _write_blobs(run, differ, names, selection.paths)
    trees = [required(repo, oid, "tree") for oid in ids]
    if len(trees) == 2:
        return _write(run, differ, list(tree_changes(objects, trees[0], trees[1], wanted)))
    index = repo.index
    conflicts = wanted.among(index.conflicts)
    if options.cached:
        pairs = staged_changes(objects, trees[0] if trees else repo.head_tree, wanted.among(index.staged()), wanted)
        by_path = {pair.path: pair for pair in pairs} | {path: Pair(path, None, None) for path in conflicts}
        return _write(run, differ, [by_path[path] for path in sorted(by_path)])
    files = repo.worktree.files(wanted)
    differ.unstaged = lambda path: files.get(path) != index.entries.get(path)
    if trees:
        return _write(run, differ, file_changes(objects.files(trees[0], wanted), files))
    pairs = [pair for pair in file_changes(wanted.among(index.staged()), files) if pair.path not in conflicts]
    for path, stages in sorted(conflicts.items()):
        if 2 in stages and 3 in stages and differ.forms == {"patch"} and not (options.quiet or options.check):
            from vcli.verbs.git.output.combined import combined_patch

            run.write(combined_patch(differ, path, [stages[2], stages[3]], files.get(path), is_working=True))
        else:
            pairs.append(Pair(path, None, None))
            pairs += [Pair(path, stages[2], files.get(path))] if stages.get(2) not in (None, files.get(path)) else []
    return _write(run, differ, sorted(pairs, key=lambda pair: pair.path)) or int(options.exit_code and bool(conflicts))


def _write(run: Run, differ: Differ, pairs: list[Pair]) -> int:
    options, pairs = run.options, differ.chosen(pairs)
    if options.check:
        return _check(run, differ, pairs)
    if not options.quiet:
        run.write(differ.text(pairs))
    if not (options.quiet or options.exit_code):
        return 0
    return int(any(file.differs for file in differ.opened(pairs)) if options.key else bool(pairs))


def _write_blobs(run: Run, differ: Differ, names: list[str], paths: list[str]) -> int:
    repo = run.repo
    sides = [path_in(repo, name) or (name, Entry(PLAIN, required(repo, name, "blob"))) for name in names]
    sides += [(path, repo.worktree.entry(path, None)) for path in map(repo.from_here, paths)]
    if len(sides) != 2 or not all(entry and entry.kind == "blob" for _, entry in sides):
        raise GitError("usage: git diff BLOB BLOB, or git diff BLOB FILE", 129)
    (old_path, old), (new_path, new) = sides
    return _write(run, differ, [Pair(new_path, old, new, old_path * (old_path != new_path))] if old != new else [])


def _check(run: Run, differ: Differ, pairs: list[Pair]) -> int:
    found = []
    for file in differ.opened(pairs):
        name = encode(file.pair.path)
        for number, line in file.added_lines():
            text = line.removesuffix(b"\n")
            if _MARKER.match(line):
                found.append(b"%b:%d: leftover conflict marker\n" % (name, number))
            faults = [b"trailing whitespace"] * text.endswith((b" ", b"\t", b"\r"))
            faults += [b"space before tab in indent"] * bool(re.match(rb"\t*+ ++\t[ \t]*+\S", text))
            if faults:
                found.append(b"%b:%d: %b.\n+%b\n" % (name, number, b", ".join(faults), text))
        if (blanks := _blank_end(file.new)) > _blank_end(file.old):
            found.append(b"%b:%d: new blank line at EOF.\n" % (name, len(file.new.splitlines()) - blanks + 1))
    run.write(b"".join(found))
    return 2 if found else 0


def _blank_end(data: bytes) -> int:
    return max(len(data[len(data.rstrip()) :].splitlines()) - 1, 0)


@command(
    "diff-tree", "-r COMMIT [COMMIT] [PATH]...", Option("-r"), Option("--root"), Option("--no-commit-id"), *DIFF_OPTIONS
)
def diff_tree(run: Run) -> None:
    repo, options, selection = run.repo, run.options, Selection(run)
    options.renames, differ = options.renames or 0, Differ(repo, options, "raw")
    options.abbrev = options.abbrev or (40 if "raw" in differ.forms else None)
    ids: list[str | None] = [oid for _, oid, _ in selection.items]
    if len(ids) not in (1, 2) or not (options.r or differ.forms - {"raw", "name_only", "name_status"}):
        raise unsupported("diff-tree without -r, or without one or two commits,")
    title = ""
    if len(ids) == 1:
        title = required(repo, selection.items[0][1])
        parents = repo.objects.commit(title).parents
        if len(parents) > 1 or not (parents or options.root):
            return
        ids.insert(0, parents[0] if parents else None)
    old, new = (oid and required(repo, oid, "tree") for oid in ids)
    wanted = run.pathspec(selection.paths)
    if pairs := differ.chosen(list(tree_changes(repo.objects, old, new, wanted))):
        run.print_all([title] if title and not options.no_commit_id else [], "\0" if options.nulls else "\n")
        run.write(differ.text(pairs))
