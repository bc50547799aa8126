"""How found lines look: their prefixes, their colours, and the marks between groups of them."""

from __future__ import annotations

from itertools import compress

from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from vcli.core.call import Call
    from vcli.verbs.grep.patterns import Patterns

SELECTED, CONTEXT = ":", "-"
_PENDING = 1 << 16  # characters gathered before they are written


class Printer:
    """Prints as grep does. Set the attributes, then call `begin` for each file."""

    with_name = numbered = offsets = only_matching = coloured = null_after_name = tabbed = False
    group_separator: str | None = None
    colours = {"match": "01;31", "name": "35", "number": "32", "offset": "32", "separator": "36"}

    def __init__(self, call: Call, patterns: Patterns) -> None:
        self.call = call
        self.patterns = patterns
        self.ending = patterns.syntax.separator
        self.name = ""
        self.number_width = 0
        self.hides_invalid = False  # lines of invalid UTF-8 are left out, and `hid` is then set
        self.hid = False
        self.used = False
        self.written = 0  # bytes, as of the last flush
        self._pending: list[str] = []
        self._pending_size = 0

    def begin(self, name: str) -> None:
        self.name = name
        self.hid = False

    @property
    def plain(self) -> bool:
        """Whether a line needs no more than its file's name and its number before it."""
        return not (self.offsets or self.coloured or self.tabbed)

    def paint(self, part: str, text: str) -> str:
        return f"\x1b[{self.colours[part]}m\x1b[K{text}\x1b[m\x1b[K" if self.coloured and self.colours[part] else text

    def write(self, text: str) -> None:
        self._pending.append(text)
        self._pending_size += len(text)
        if self._pending_size > _PENDING:
            self.flush()

    def flush(self) -> None:
        if self._pending:
            text, self._pending, self._pending_size = "".join(self._pending), [], 0
            self.call.stdout.write(data := encode(text))
            self.written += len(data)

    def file_name(self) -> None:
        self.write(self.paint("name", self.name) + ("\0" if self.null_after_name else "\n"))

    def count(self, count: int) -> None:
        self.write(f"{self.name_prefix(SELECTED)}{count}\n")

    def gap(self) -> None:
        """Mark that the next line does not follow the last one printed."""
        if self.used and self.group_separator is not None:
            self.write(self.paint("separator", self.group_separator) + "\n")
        self.used = True

    def lines(self, lines: Sequence[str], numbers: Sequence[int] = ()) -> None:
        """Many selected lines, or matches, at once. Only when `plain`."""
        if not lines:
            return
        prefix, ending = self.name_prefix(SELECTED), self.ending
        self.call.budget.check_size(len(prefix) * len(lines))
        if numbers:
            cells: list[object] = [0] * (2 * len(lines))
            cells[::2], cells[1::2] = numbers, lines
            text = (prefix.replace("%", "%%") + "%d:%s" + ending) * len(lines) % tuple(cells)
        else:
            text = prefix + (ending + prefix).join(lines) + ending
        if text.isascii() or not self.hides_invalid or is_valid("".join(lines)):
            self.write(text)
        else:
            self.hid = True
            valid = list(map(is_valid, lines))
            self.lines(list(compress(lines, valid)), list(compress(numbers, valid)))

    def line(self, line: str, number: int, offset: int, kind: str, matching: bool) -> None:
        """`matching` tells whether the patterns can be in the line, which depends on `kind` and on -v."""
        if not self.only_matching:
            shown = self.highlighted(line) if self.coloured and matching else line
            self.record(line, self.prefix(number, offset, kind, bool(line)) + shown)
        elif matching:
            done = 0
            for start, end in self.spans(line):
                offset += len(encode(line[done:start])) if self.offsets else 0
                done = start
                self.record(line[start:end], self.prefix(number, offset, kind) + self.paint("match", line[start:end]))

    def record(self, content: str, shown: str) -> None:
        if self.hides_invalid and not is_valid(content):
            self.hid = True
        else:
            self.write(shown + self.ending)

    def spans(self, line: str) -> Iterator[tuple[int, int]]:
        spans = (match.span() for match in self.patterns.regex.finditer(line, self.call.budget))
        return (span for span in spans if span[0] < span[1])

    def highlighted(self, line: str) -> str:
        def painted(text: str | None) -> str:
            return self.paint("match", text) if text else ""

        return self.patterns.regex.sub(lambda match: painted(match[0]), line, self.call.budget)

    def name_prefix(self, kind: str) -> str:
        if not self.with_name:
            return ""
        if not self.coloured:
            return self.name + ("\0" if self.null_after_name else kind)
        return self.paint("name", self.name) + ("\0" if self.null_after_name else self.paint("separator", kind))

    def field(self, value: int, kind: str, part: str = "number") -> str:
        return self.paint(part, str(value).rjust(self.number_width)) + self.paint("separator", kind)

    def prefix(self, number: int, offset: int, kind: str, has_text: bool = True) -> str:
        prefix = self.name_prefix(kind)
        if self.numbered:
            prefix += self.field(number, kind)
        if self.offsets:
            prefix += self.field(offset, kind, "offset")
        return prefix + "\t" if self.tabbed and prefix and has_text else prefix


def is_valid(text: str) -> bool:
    if text.isascii():
        return True
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
