"""`git apply`. It changes all the files or none, and needs no repository."""

from __future__ import annotations

import posixpath
import re

from vcli.core.options import Option
from vcli.fs.nodes import Directory, File, Link
from vcli.lib.git.binary import block_contents
from vcli.lib.git.database import apply_delta
from vcli.lib.git.objects import PLAIN, Entry, GitError, object_id
from vcli.lib.globs import compile_glob
from vcli.verbs.git.output.stats import totals
from vcli.verbs.git.patchfile import FilePatch, Hunk, Reader, fit
from vcli.verbs.git.repository import Repository
from vcli.verbs.git.run import QUIET, Run, command, unsupported
from vcli.verbs.git.switching import stage


@command(
    "apply",
    "[PATCH]...",
    *map(
        Option,
        ("--check", "--cached", "--index", "--stat", "--numstat", "--recount", "--unidiff-zero", "--allow-empty"),
    ),
    Option("-R", "--reverse"),
    Option("-p", value="FOLDERS", convert=int, dest="strip"),
    Option("--directory", value="FOLDER", default=""),
    Option("--exclude", value="GLOB", repeat=True),
    Option("--ignore-whitespace", "--ignore-space-change"),
    Option("--whitespace", value="nowarn|warn", default="warn"),
    Option("-v", "--verbose"),
    QUIET,
)
def apply(run: Run) -> None:
    options = run.options
    if options.whitespace not in ("nowarn", "warn"):
        raise unsupported(f"--whitespace={options.whitespace}")
    uses_index = options.cached or options.index
    repo = run.repo if uses_index else run.found or Repository(run.call, run.call.fs.cwd, None, ([], []))
    patches = [patch for name in run.operands or ["-"] for patch in _read(run, repo, name)]
    if options.stat or options.numstat:
        run.print_all(_counts(repo, patches, options.numstat))
        if not options.check:
            return
    result = _Result(run, repo)
    for patch in patches:
        if options.verbose:
            run.say(f"Checking patch {patch.name}...")
        result.add(patch)
    if options.check:
        return
    for path in () if options.cached else [path for path, entry in result.updates.items() if not entry]:
        repo.worktree.remove(path)
    for path, entry in () if options.cached else result.updates.items():
        if entry:
            repo.worktree.put(path, entry, converts=path not in result.verbatim)
    if uses_index:
        stage(repo, result.updates)
    for patch in patches if options.verbose else ():
        run.say(f"Applied patch {patch.name} cleanly.")


def _read(run: Run, repo: Repository, name: str) -> list[FilePatch]:
    options, kept = run.options, []
    patches = list(Reader(run.read_file(name), options.strip, options.recount, repo.budget))
    if not patches and not options.allow_empty:
        raise GitError('error: No valid patches in input (allow with "--allow-empty")', 128)
    for patch in patches:
        start = ("" if patch.is_git else repo.here) + posixpath.join(options.directory, "")
        patch.names = [each and start + each for each in patch.names]
        for path in filter(None, patch.names):
            if {"", ".", "..", ".git"}.intersection(path.lower().split("/")):
                raise GitError(f"error: invalid path '{path}'", 128)
            if not path.startswith(repo.prefix):
                raise GitError(
                    f"error: {path}: outside the mounted folder; the paths of a git patch start with {repo.prefix}"
                )
        if options.reverse:
            patch.reverse()
        if not patch.name.startswith(repo.here):
            run.say(f"Skipped patch '{patch.name}'.")
        elif not any(compile_glob(glob).matches(patch.name, repo.budget) for glob in options.exclude):
            kept.append(patch)
    return kept[::-1] if options.reverse else kept


class _Result:
    """What the patches so far have made of each file."""

    def __init__(self, run: Run, repo: Repository) -> None:
        self._options, self._repo = run.options, repo
        self.updates: dict[str, Entry | None] = {}
        self.verbatim: set[str] = set()  # files whose patch has their own line endings

    def _present(self, path: str, is_verbatim: bool = False) -> Entry | None:
        repo, options = self._repo, self._options
        if path in self.updates:
            return self.updates[path]
        if options.cached:
            return repo.index.entries.get(path)
        if repo.worktree.is_hidden(path):
            raise GitError(f"error: {path}: Permission denied")
        staged = repo.index.entries.get(path)
        entry, node = repo.worktree.entry(path, staged), repo.worktree.node(path)
        if options.index and entry != staged:
            raise GitError(f"error: {path}: does not {'match' if staged else 'exist in'} index")
        if entry and isinstance(node, File) and (is_verbatim or repo.worktree.attributes.of(path).get("filter")):
            self.verbatim.add(path)
            return Entry(entry.mode, repo.objects.hold("blob", node.data))
        return entry

    def add(self, patch: FilePatch) -> None:
        repo, (source, target), place = (
            self._repo,
            patch.names,
            "index" if self._options.cached else "working directory",
        )
        has_crlf = any(line.endswith(b"\r\n") for hunk in patch.hunks for mark, line in hunk.lines if mark != b"+")
        old = self._present(source, has_crlf) if source else None
        if source and not old:
            if patch.is_git or not target or any(mark != b"+" for hunk in patch.hunks for mark, _ in hunk.lines):
                raise GitError(
                    f"error: {source}: {'does not exist in index' if place == 'index' else 'No such file or directory'}"
                )
            source = None
        if target and target != source:
            self._check_free(target, place)
        data = self._patched(patch, repo.objects.contents(old))
        if data and not target:
            raise GitError(f"error: removal patch leaves file contents\nerror: {source}: patch does not apply")
        if source and not patch.is_copy:
            self.updates[source] = None
        if target:
            self.updates[target] = Entry(
                patch.modes[1] or (old.mode if old else PLAIN), repo.objects.hold("blob", data)
            )

    def _check_free(self, path: str, place: str) -> None:
        worktree = self._repo.worktree
        inside = worktree.all_in(path + "/") if place != "index" and isinstance(worktree.node(path), Directory) else ()
        if self._present(path) or any(self.updates.get(each, True) for each in inside):
            raise GitError(f"error: {path}: already exists in {place}")
        above = path
        while place != "index" and (above := above.rpartition("/")[0]):
            if self.updates.get(above, isinstance(worktree.node(above), File | Link)):
                raise GitError(f"error: {path}: '{above}' is not a directory")

    def _patched(self, patch: FilePatch, data: bytes) -> bytes:
        budget, failure = self._repo.budget, f"error: {patch.name}: patch does not apply"
        if not patch.is_binary:
            key = (
                (lambda line: re.sub(rb"\s+", b" ", line.rstrip(b"\r\n"))) if self._options.ignore_whitespace else bytes
            )
            result = fit(patch.hunks, data, budget, key, self._options.unidiff_zero)
            if isinstance(result, Hunk):
                raise GitError(f"error: patch failed: {patch.names[0] or patch.name}:{result.starts[0]}\n{failure}")
            return result
        if not patch.blocks or (patch.names[0] and patch.ids[0] != object_id("blob", data)):
            raise GitError(
                f"error: a binary patch needs `git diff --binary`, and the very file it was made from\n{failure}"
            )
        kind, size, lines = patch.blocks[0]
        budget.check_size(size)
        try:
            contents = block_contents(lines, size)
            return contents if kind == b"literal" else apply_delta(data, contents, budget)
        except (ValueError, IndexError):
            raise GitError(f"error: corrupt binary patch\n{failure}", 128) from None


def _counts(repo: Repository, patches: list[FilePatch], as_numbers: bool) -> list[str]:
    marks = [[mark for hunk in patch.hunks for mark, _ in hunk.lines] for patch in patches]
    rows = [
        (repo.quoted(patch.name), each.count(b"+"), each.count(b"-"), patch.is_binary)
        for patch, each in zip(patches, marks, strict=True)
    ]
    if as_numbers:
        return [
            f"-\t-\t{name}" if is_binary else f"{added}\t{deleted}\t{name}" for name, added, deleted, is_binary in rows
        ]
    width = min(max((len(name) for patch in patches for name in filter(None, patch.names)), default=0), 50)
    most = max((added + deleted for _, added, deleted, _ in rows), default=0) or 1
    room, lines = min(most, 70 - width), []
    for name, added, deleted, is_binary in rows:
        if len(name) > width:
            name = "..." + name[max(name.find("/", len(name) + 3 - width), len(name) + 3 - width) :]
        total, plus = ((count * room + most // 2) // most for count in (added + deleted, added))
        lines.append(
            f" {name:{width}} |" + ("  Bin" if is_binary else f"{added + deleted:5} {'+' * plus}{'-' * (total - plus)}")
        )
    return [*lines, totals(len(rows), sum(row[1] for row in rows), sum(row[2] for row in rows))]
