"""The flags that `diff`, `log` and `show` share: which changes are shown, and in what forms."""

from __future__ import annotations

import re
from functools import cached_property

from vcli.core.options import Option, OptionParser
from vcli.lib.git.objects import NO_ID, Entry, Withheld
from vcli.lib.text import decode, encode
from vcli.verbs.git.output.patches import FileDiff
from vcli.verbs.git.output.stats import counts_lines, stat_lines, summary_lines, totals_line
from vcli.verbs.git.renames import WHOLE, find_renames
from vcli.verbs.git.run import NO_COLOR, NULLS, digits, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.options import Options
    from vcli.verbs.git.changes import Pair
    from vcli.verbs.git.repository import Repository


def _score(text: str) -> int:
    """`-M5` is a half, as is `-M50%`."""
    return min(int(WHOLE * (float(text[:-1]) / 100 if text.endswith("%") else float("." + text))), WHOLE)


def _widths(text: str) -> list[int]:
    return [int(number) for number in text.split(",", 2)]


DIFF_OPTIONS = (
    Option("-p", "-u", "--patch"),
    Option("-s", "--no-patch"),
    Option("-U", "--unified", value="LINES", optional=True, const=3, convert=int),
    Option("--stat", value="WIDTH,NAME-WIDTH,COUNT", optional=True, const=[0], convert=_widths),
    *map(Option, ("--numstat", "--shortstat", "--summary", "--name-only", "--name-status", "--raw")),
    Option("-M", "--find-renames", value="N%", optional=True, const=WHOLE // 2, convert=_score, dest="renames"),
    Option("--no-renames", const=0, dest="renames"),
    Option("--diff-filter", value="LETTERS", default=""),
    Option("-S", value="TEXT", help="changes to how often TEXT occurs"),
    Option("-G", value="REGEX", help="changes to lines that match"),
    Option("-w", "--ignore-all-space", const=lambda line: b"".join(line.split()), dest="key"),
    Option("-b", "--ignore-space-change", const=lambda line: re.sub(rb"\s+", b" ", line.rstrip()), dest="key"),
    Option("--ignore-space-at-eol", const=bytes.rstrip, dest="key"),
    Option("--ignore-cr-at-eol", const=lambda line: line.removesuffix(b"\r\n").removesuffix(b"\n"), dest="key"),
    Option("-R", dest="swapped"),
    Option("-a", "--text"),
    *map(Option, ("--minimal", "--binary", "--full-index", "--no-prefix", "--relative")),
    Option("--src-prefix", value="TEXT", default="a/"),
    Option("--dst-prefix", value="TEXT", default="b/"),
    Option("--abbrev", value="DIGITS", optional=True, const=None, convert=digits),
    Option("--no-abbrev", const=40, dest="abbrev"),
    Option("--no-ext-diff", "--no-textconv", help="changes nothing: none is ever run"),
    NULLS,
    *NO_COLOR,
)
_FORMS = {"patch", "stat", "numstat", "shortstat", "summary", "name_only", "name_status", "raw"}


class Differ:
    """`default` is the form where the flags name none."""

    def __init__(self, repo: Repository, options: Options, default: str = "") -> None:
        self.repo, self.options = repo, options
        given = {dest for dest, _ in options.given}
        self.forms = given & _FORMS | ({"patch"} if given & {"unified", "binary"} else set())
        self.forms = self.forms & {"name_only", "name_status"} or self.forms or ({default} if default else set())
        if options.no_patch:
            self.forms = set()
        self.base = repo.here if options.relative else ""
        self.is_choosy = bool(options.S or options.G or options.diff_filter)
        self.unstaged: Callable[[str], bool] = lambda path: False  # whether the new side is a working file
        self._occurrences: dict[Entry | None, int] = {None: 0}

    @staticmethod
    def with_flags(repo: Repository, *flags: str) -> Differ:
        return Differ(repo, OptionParser(DIFF_OPTIONS, False, 129).parse(flags)[0])

    def chosen(self, pairs: list[Pair]) -> list[Pair]:
        """With renames found, and without what the flags leave out."""
        options = self.options
        pairs = [pair.reversed() if options.swapped else pair for pair in pairs if pair.path.startswith(self.base)]
        if options.S and not any(map(self._is_picked, pairs)):
            return []  # before the search for renames, which costs more
        least = options.renames
        if least or (least is None and self.repo.is_set("diff.renames", True)):
            pairs = find_renames(self.repo, pairs, least or WHOLE // 2)
        if options.S or options.G:
            pairs = list(filter(self._is_picked, pairs))
        if letters := options.diff_filter:
            is_open = letters.islower()
            pairs = [pair for pair in pairs if is_open or pair.status in letters if pair.status.lower() not in letters]
        return pairs

    @cached_property
    def _test(self) -> Callable[[str], bool]:
        wanted = regex(self.options.G, "extended", getattr(self.options, "regexp_ignore_case", False))
        return lambda line: wanted.test(line, self.repo.budget)

    def _is_picked(self, pair: Pair) -> bool:
        try:
            if self.options.S:
                return self._count(pair.old) != self._count(pair.new)
            return any(self._test(decode(line.removesuffix(b"\n"))) for line in FileDiff(self, pair).changed_lines())
        except Withheld:
            return False

    def _count(self, entry: Entry | None) -> int:
        if entry not in self._occurrences:
            data, text = self.repo.objects.contents(entry), encode(self.options.S)
            folds = getattr(self.options, "regexp_ignore_case", False)
            self._occurrences[entry] = data.lower().count(text.lower()) if folds else data.count(text)
        return self._occurrences[entry]

    def name(self, path: str, prefix: str = "") -> str:
        return self.repo.quoted(prefix + path[len(self.base) :])

    def short(self, entry: Entry | None) -> str:
        return self.repo.objects.short(entry.oid if entry else NO_ID, self.options.abbrev)

    def fields(self, start: str, *paths: str) -> str:
        """A line of a listing."""
        if self.options.nulls:
            return "".join(f"{field}\0" for field in filter(None, [start, *(path[len(self.base) :] for path in paths)]))
        return "\t".join(filter(None, [start, *map(self.name, paths)])) + "\n"

    def opened(self, pairs: list[Pair]) -> list[FileDiff]:
        files = []
        for pair in pairs:
            try:
                files.append(FileDiff(self, pair))
            except Withheld:
                self.repo.call.warn(f"{pair.path}: left out, as it is hidden for its contents")
        return files

    def text(self, pairs: list[Pair], margin: int = 0, forms: set[str] | None = None) -> bytes:
        """`margin` is the width of what will stand before each line."""
        forms = self.forms if forms is None else forms
        lines = [self._listed(pair) for pair in pairs] if forms & {"raw", "name_only", "name_status"} else []
        files = self.opened(pairs) if forms & {"patch", "stat", "numstat", "shortstat"} else []
        counted = [file for file in files if file.differs] if forms & {"stat", "numstat", "shortstat"} else []
        if "numstat" in forms:
            lines += counts_lines(self, counted)
        if "stat" in forms and counted:
            lines += stat_lines(self, counted, margin)
        if "shortstat" in forms and counted:
            lines.append(totals_line(counted))
        if "summary" in forms:
            lines += summary_lines(self, pairs)
        if "patch" not in forms:
            return encode("".join(lines))
        gap = (
            ""
            if not (lines or forms & {"stat", "numstat", "shortstat"}) or not pairs
            else "\0"
            if self.options.nulls
            else "\n"
        )
        return encode("".join(lines) + gap) + b"".join(file.patch() for file in files)

    def _listed(self, pair: Pair) -> str:
        if "name_only" in self.forms:
            return self.fields("", pair.path)
        status = pair.status + (f"{pair.similarity:03}" if pair.source else "")
        if "raw" in self.forms:
            old, new = (f"{entry.mode if entry else 0:06o}" for entry in (pair.old, pair.new))
            ids = self.short(pair.old), self.short(None if self.unstaged(pair.path) else pair.new)
            status = f":{old} {new} {' '.join(ids)} {status}"
        return self.fields(status, *filter(None, [pair.source, pair.path]))
