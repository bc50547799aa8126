"""`git blame`: the commit that last changed each line."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from itertools import groupby
from time import time

from vcli.core.options import Option
from vcli.lib.git.objects import NO_ID, Commit, Entry, Fatal, GitError, Person
from vcli.lib.git.xdiff import find_changes, without_common_end
from vcli.lib.linediff import lines_of
from vcli.lib.text import decode, encode
from vcli.verbs.git.changes import file_changes, tree_changes
from vcli.verbs.git.dates import format_date, moment
from vcli.verbs.git.output.pretty import Mailmap
from vcli.verbs.git.renames import find_renames
from vcli.verbs.git.revisions import peeled, required
from vcli.verbs.git.run import Run, command, digits, regex, unsupported
from vcli.verbs.git.walk import Queue
from vcli.verbs.text.widths import display_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.verbs.git.repository import Repository

    Suspects = list[tuple[int, int]]  # lines: the number in one version of the file, and that in the last
    Origin = tuple[str, str]  # a commit, and the file's path in it

_BOUND = r"\d{1,9}|/(?:[^/\\]|\\.)*/"


class _Search:
    def __init__(self, repo: Repository, key: Callable[[bytes], bytes] | None) -> None:
        self._repo, self._key, self._queue = repo, key, Queue(repo)
        self._waiting: dict[str, dict[str, tuple[Entry, Suspects]]] = {}
        self.found: dict[int, tuple[Origin, int]] = {}
        self.previous: dict[Origin, Origin] = {}

    def finish(self) -> None:
        for commit in self._queue:
            for path, (entry, lines) in self._waiting.pop(commit.oid).items():
                self.pass_on((commit.oid, path), entry, lines, self._sources(commit, path, entry))

    def _sources(self, commit: Commit, path: str, entry: Entry) -> list[tuple[Origin, Entry]]:
        """The file in each parent; or in just one, where it is the same."""
        objects, sources = self._repo.objects, {}
        for may_be_renamed in (False, True):
            for parent in commit.parents:
                if parent in sources:
                    continue
                tree, name = objects.commit(parent).tree, path
                if may_be_renamed:
                    pairs = find_renames(self._repo, list(tree_changes(objects, tree, commit.tree)), only=path)
                    name = next((pair.source for pair in pairs if pair.path == path), "")
                if (
                    name
                    and (old := objects.entry_at(tree, name))
                    and old.is_file == entry.is_file
                    and old.kind == "blob"
                ):
                    sources[parent] = (parent, name), old
                    if old.oid == entry.oid:
                        return [sources[parent]]
        return [sources[parent] for parent in commit.parents if parent in sources]

    def pass_on(self, origin: Origin, entry: Entry, lines: Suspects, sources: list[tuple[Origin, Entry]]) -> None:
        """Hand each line to the first source that has it. The rest are the origin's own."""
        for source, old in sources:
            self.previous.setdefault(origin, source)
            passed, lines = (lines, []) if old.oid == entry.oid else self._parted(old, entry, lines)
            self.suspect(source, old, passed)
            if not lines:
                break
        self.found.update({last: (origin, number) for number, last in lines})

    def suspect(self, origin: Origin, entry: Entry, lines: Suspects) -> None:
        if lines:
            if origin[0] not in self._waiting:
                self._queue.add(origin[0])
            self._waiting.setdefault(origin[0], {}).setdefault(origin[1], (entry, []))[1].extend(lines)

    def _parted(self, old: Entry, new: Entry, lines: Suspects) -> tuple[Suspects, Suspects]:
        """Those that were there before, by their numbers then, and the others."""
        before, after = map(lines_of, without_common_end(*map(self._repo.objects.contents, (old, new))))
        passed, kept, at, shift = [], [], 0, 0
        lines.sort()
        for _, end, first, last in find_changes(before, after, self._repo.budget, self._key):
            start, stop = bisect_left(lines, (first, 0), at), bisect_left(lines, (last, 0), at)
            passed += [(number + shift, final) for number, final in lines[at:start]]
            kept += lines[start:stop]
            at, shift = stop, end - last
        return passed + [(number + shift, final) for number, final in lines[at:]], kept


@command(
    "blame",
    "[COMMIT] [--] FILE",
    Option("-L", value="START,END", repeat=True, help="numbers or /REGEX/; END may be +COUNT", dest="ranges"),
    Option("-w", const=lambda line: b"".join(line.split()), dest="key"),
    Option("-s", help="no author or date"),
    Option("-l", const=39, dest="abbrev"),
    Option("--abbrev", value="DIGITS", convert=digits),
    Option("-e", "--show-email"),
    Option("-n", "--show-number"),
    Option("-f", "--show-name"),
    Option("--date", value="STYLE", default="iso"),
    Option("-t", const="raw", dest="date"),
    Option("-p", "--porcelain"),
    *map(Option, ("--line-porcelain", "--root")),
)
def blame(run: Run) -> None:
    repo, objects, names = run.repo, run.repo.objects, run.operands
    if len(names) not in (1, 2):
        raise GitError("usage: git blame [OPTION]... [COMMIT] [--] FILE", 129)
    if len(names) == 2 and run.paths is None and peeled(repo, names[1]) and not peeled(repo, names[0]):
        names.reverse()
    if len(names) == 2 and ".." in names[0]:
        raise unsupported("blame over a range")
    path, name = repo.from_here(names[-1]), names[0] if len(names) == 2 else "HEAD"
    start = required(repo, name, complaint="bad revision '{}'")
    entry = known = objects.entry_at(objects.commit(start).tree, path)
    if len(names) == 1 and (known or path in repo.index.entries or path in repo.index.conflicts):
        if not (entry := repo.worktree.entry(path, known)):
            raise Fatal(f"Cannot lstat '{path}': No such file or directory")
    if not entry or entry.kind != "blob":
        raise Fatal(f"no such path '{path}' in HEAD" if len(names) == 1 else f"no such path {path} in {name}")
    lines = lines_of(objects.contents(entry))
    search, source = _Search(repo, run.options.key), path
    if not known:
        pairs = find_renames(repo, file_changes(objects.files(repo.head_tree), repo.index.staged()), only=path)
        source, known = next(((pair.source, pair.old) for pair in pairs if pair.path == path), ("", None))
    suspects = [(number, number) for number in _wanted(run, path, lines)]
    search.pass_on((NO_ID, path), entry, suspects, [((start, source), known)] if known else [])
    search.finish()
    writer = _Writer(run, search, path)
    starts = writer.porcelain() if run.options.porcelain or run.options.line_porcelain else writer.plain()
    rows = zip(starts, sorted(search.found), strict=True)
    run.write(b"".join(encode(start) + lines[number].removesuffix(b"\n") + b"\n" for start, number in rows))


def _wanted(run: Run, path: str, lines: list[bytes]) -> list[int]:
    def line_at(bound: str, after: int) -> int:
        if bound[0] != "/":
            return int(bound)
        pattern = regex(bound[1:-1], "basic")
        for number in range(after, len(lines)):
            if pattern.test(decode(lines[number]).removesuffix("\n"), run.repo.budget):
                return number + 1
        raise Fatal(f"-L parameter '{bound[1:-1]}' starting at line {after + 1}: No match")

    wanted: set[int] = set()
    last = 0
    for text in run.options.ranges:
        if not (found := re.fullmatch(rf"({_BOUND})?(?:,({_BOUND}|[-+]\d{{1,9}})?)?", text)):
            raise unsupported(f"-L {text}")
        first, end = line_at(found[1] or "1", last), found[2]
        if first > len(lines):
            raise Fatal(f"file {path} has only {len(lines)} line{'s' * (len(lines) != 1)}")
        if end and end[0] in "+-":
            last = max(first + int(end) + (1 if end[0] == "-" else -1), 1)
        else:
            last = line_at(end, first) if end else len(lines)
        if not first or not last:
            raise Fatal("-L invalid line number: 0")
        first, last = sorted((first, last))
        wanted.update(range(first - 1, min(last, len(lines))))
    return sorted(wanted) if run.options.ranges else list(range(len(lines)))


class _Writer:
    """Gives what stands before each line."""

    def __init__(self, run: Run, search: _Search, path: str) -> None:
        self._run, self._search, self._path, self._mailmap = run, search, path, Mailmap(run.repo)
        self._rows = [(final, *found) for final, found in sorted(search.found.items())]
        self._nobody = Person("Not Committed Yet", "not.committed.yet", *moment("now", run.call.env, time()))

    def _person(self, oid: str, role: str) -> Person:
        return self._nobody if oid == NO_ID else self._mailmap.proper(self._run.repo.objects.commit(oid).person(role))

    def _is_boundary(self, oid: str) -> bool:
        return oid != NO_ID and not self._run.options.root and not self._run.repo.objects.commit(oid).parents

    def plain(self) -> Iterator[str]:
        options, rows, objects = self._run.options, self._rows, self._run.repo.objects
        authors = {oid: self._person(oid, "author") for oid in {origin[0] for _, origin, _ in rows}}
        length = 1 + (options.abbrev or max((len(objects.short(oid)) for oid in authors), default=0))
        names = {oid: f"<{each.email}>" if options.show_email else each.name for oid, each in authors.items()}
        name_width = max(map(display_width, names.values()), default=0)
        date_width = {"relative": 22, "default": 30, "rfc": 31}.get(options.date, 0)
        for oid, author in authors.items():
            date = format_date(author.time, author.zone, options.date, self._run.call.env)
            names[oid] = f" ({names[oid]}{' ' * (name_width - display_width(names[oid]))} {date:{date_width}}"
        paths = {path for _, (_, path), _ in rows}
        path_width = max(map(len, paths)) if rows and (options.show_name or paths != {self._path}) else 0
        old_width = len(str(max((number + 1 for _, _, number in rows), default=0)))
        width = len(str(rows[-1][0] + 1)) if rows else 0
        for final, (oid, path), number in rows:
            start = ("^" * self._is_boundary(oid) + oid)[:length] + (f" {path:{path_width}}" if path_width else "")
            start += f" {number + 1:{old_width}}" if options.show_number else ""
            yield f"{start}{'' if options.s else names[oid]} {final + 1:{width}}) "

    def porcelain(self) -> Iterator[str]:
        repo, seen, paths = self._run.repo, set(), defaultdict(set)
        for _, (oid, path), _ in self._rows:
            paths[oid].add(path)
        for _, group in groupby(enumerate(self._rows), lambda row: (row[1][1], row[1][0] - row[0], row[1][2] - row[0])):
            rows = [row for _, row in group]
            for final, origin, number in rows:
                oid, path = origin
                is_first = final == rows[0][0]
                lines = [f"{oid} {number + 1} {final + 1}" + f" {len(rows)}" * is_first]
                is_new = self._run.options.line_porcelain or oid not in seen
                seen.add(oid)
                for role in ("author", "committer") if is_new else ():
                    name, email, seconds, zone = self._person(oid, role)
                    lines += (
                        f"{role} {name}",
                        f"{role}-mail <{email}>",
                        f"{role}-time {seconds}",
                        f"{role}-tz {zone:+05}",
                    )
                if is_new:
                    summary = f"Version of {path} from {path}" if oid == NO_ID else repo.objects.commit(oid).message
                    lines += ["summary " + summary.lstrip("\n").partition("\n")[0]] + ["boundary"] * self._is_boundary(
                        oid
                    )
                if is_new or (is_first and len(paths[oid]) > 1):
                    if previous := self._search.previous.get(origin):
                        lines.append(f"previous {previous[0]} {repo.quoted(previous[1])}")
                    lines.append(f"filename {repo.quoted(path)}")
                yield "\n".join([*lines, "\t"])
