"""`git grep`: in the tracked files, the index or commits."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.fs.nodes import File
from vcli.lib.git.objects import Entry, Fatal, Withheld, is_binary
from vcli.lib.regex.lines import LineMatcher
from vcli.lib.text import decode
from vcli.verbs.git.revisions import Selection, required
from vcli.verbs.git.run import NO_COLOR, QUIET, Run, command, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.lib.regex import Regex

_WORD = re.compile(r"[A-Za-z0-9_]").search


@command(
    "grep",
    "PATTERN [COMMIT]... [--] [PATH]...",
    Option("-e", value="PATTERN", repeat=True, dest="patterns"),
    Option("-E", "--extended-regexp", const="extended", default="basic", dest="flavour"),
    Option("-G", "--basic-regexp", const="basic", dest="flavour"),
    Option("-F", "--fixed-strings", const="fixed", dest="flavour"),
    Option("-P", "--perl-regexp", const="perl", dest="flavour"),
    Option("-i", "--ignore-case"),
    Option("-w", "--word-regexp"),
    Option("-v", "--invert-match"),
    Option("-n", "--line-number"),
    Option("-l", "--files-with-matches", "--name-only"),
    Option("-L", "--files-without-match"),
    Option("-c", "--count"),
    Option("-o", "--only-matching"),
    Option("-m", "--max-count", value="COUNT", convert=int, default=-1),
    Option("-h", dest="no_name"),
    Option("-H", const=False, dest="no_name"),
    Option("-I", dest="no_binary"),
    Option("-a", "--text"),
    Option("-A", "--after-context", value="LINES", convert=int),
    Option("-B", "--before-context", value="LINES", convert=int),
    Option("-C", "-NUM", "--context", value="LINES", convert=int, default=0),
    Option("-z", "--null"),
    Option("-r", "--recursive", help="changes nothing"),
    *map(Option, ("--cached", "--untracked", "--full-name", "--all-match", "--heading")),
    Option("--break", dest="gaps"),
    QUIET,
    *NO_COLOR,
)
def grep(run: Run) -> int:
    options = run.options
    if not options.patterns:
        if not run.args and run.paths:
            run.args, run.paths = run.paths, None
        if not run.args:
            raise Fatal("no pattern given")
        options.patterns = [run.args.pop(0)]
    search, status = _Search(run), 1
    for name, path, data in _files(run):
        if search.report(name, path, data):
            status = 0
            if options.quiet:
                break
    return status


def _files(run: Run) -> Iterator[tuple[str, str, bytes]]:
    """What stands before each file's name, its path and its contents."""
    repo, selection = run.repo, Selection(run)
    wanted = run.pathspec(selection.paths or ["."])
    sources = [
        (name + ":", repo.objects.files(required(repo, oid, "tree"), wanted)) for name, oid, _ in selection.items
    ]
    if run.options.cached and not sources:
        sources = [("", wanted.among(repo.index.staged()))]
    for name, files in sources:
        for path, entry in sorted(files.items()):
            if (data := _blob(run, entry)) is not None:
                yield name, path, data
    if not sources:
        paths = list(filter(wanted.matches, repo.index.paths()))
        if run.options.untracked:
            paths += [path for path, is_ignored in repo.worktree.others(wanted) if not is_ignored]
        for path in sorted(paths):
            if isinstance(node := repo.worktree.node(path), File):
                try:
                    yield "", path, node.data
                except PermissionError:
                    continue


def _blob(run: Run, entry: Entry) -> bytes | None:
    try:
        return run.repo.objects.contents(entry) if entry.is_file else None
    except Withheld:
        return None


class _Search:
    def __init__(self, run: Run) -> None:
        self._run, self._budget = run, run.repo.budget
        self._options = options = run.options
        texts = [line for text in options.patterns for line in text.split("\n")]
        self._patterns = [regex(text, options.flavour, options.ignore_case) for text in texts]
        self._matchers = list(map(LineMatcher, self._patterns))
        self._before, self._after = (
            max(options.context if lines is None else lines, 0)
            for lines in (options.before_context, options.after_context)
        )
        self._has_written = False

    def _spans(self, line: str, patterns: list[Regex]) -> list[tuple[int, int]]:
        """The matches that do not overlap, the longest of those that start together."""
        spans = [found.span() for pattern in patterns for found in pattern.finditer(line, self._budget)]
        if self._options.word_regexp:
            spans = [(at, end) for at, end in spans if at < end and not _WORD(line[at - 1 : at] + line[end : end + 1])]
        kept: list[tuple[int, int]] = []
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if not kept or start >= kept[-1][1]:
                kept.append((start, end))
        return kept

    def _numbers(self, text: str) -> list[int]:
        found = [matcher.indexes(text, self._budget) for matcher in self._matchers]
        if self._options.word_regexp and any(found):
            lines = text.split("\n")
            pairs = zip(self._patterns, found, strict=True)
            found = [[at for at in numbers if self._spans(lines[at], [pattern])] for pattern, numbers in pairs]
        numbers = set().union(*found) if all(found) or not self._options.all_match else set()
        numbers = set(range(text.count("\n") + 1)) - numbers if self._options.invert_match else numbers
        return sorted(numbers)[: None if self._options.max_count < 0 else self._options.max_count]

    def report(self, prefix: str, path: str, data: bytes) -> bool:
        run, options = self._run, self._options
        text = decode(data).removesuffix("\n")
        numbers = self._numbers(text) if data else []
        if bool(numbers) == options.files_without_match:
            return False
        looks_binary = not options.text and (
            is_binary(data) or run.repo.worktree.attributes.of(path).get("diff") is False
        )
        if options.quiet or (looks_binary and options.no_binary):
            return not (looks_binary and options.no_binary)
        name = path if options.full_name else run.repo.relative(path)
        name = prefix + (name if options.null else run.repo.quoted(name))
        if options.files_with_matches or options.files_without_match:
            run.print_all([name], "\0" if options.null else "\n")
        elif options.count:
            run.print(("" if options.no_name else name + ("\0" if options.null else ":")) + str(len(numbers)))
        elif looks_binary:
            run.print(f"Binary file {name} matches")
        else:
            run.print_all(self._lines(name, text.split("\n"), numbers))
        return True

    def _lines(self, name: str, lines: list[str], numbers: list[int]) -> Iterator[str]:
        options, has_context = self._options, self._before or self._after
        if self._has_written and (options.gaps or has_context):
            yield "" if options.gaps else "--"
        self._has_written = True
        yield from [name] * options.heading
        matching, end = set(numbers), 0
        for number in numbers:
            start = max(number - self._before, end)
            if has_context and 0 < end < start:
                yield "--"
            end = min(number + self._after + 1, len(lines))
            for at in range(start, end):
                sign = "\0" if options.null else ":" if at in matching else "-"
                head = "" if options.no_name or options.heading else name + sign
                head += f"{at + 1}{sign}" if options.line_number else ""
                spans = self._spans(lines[at], self._patterns) if options.only_matching else [(0, len(lines[at]))]
                yield from (
                    head + lines[at][first:last] for first, last in spans if last > first or not options.only_matching
                )
