"""What rg prints that grep does not: headings, columns, replacements and shortened lines."""

from __future__ import annotations

from functools import cached_property
from itertools import islice

from vcli.lib.text import encode
from vcli.verbs.grep.printer import SELECTED, Printer

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Iterable, Iterator

    from vcli.core.call import Call
    from vcli.lib.regex import Match
    from vcli.verbs.grep.patterns import Patterns

_COLOURS = {"match": "\x1b[1m\x1b[31m", "name": "\x1b[35m", "number": "\x1b[32m"}
_RESET = "\x1b[0m"
_SPAN_BYTES = 256  # what keeping a match takes, with its text


class RgPrinter(Printer):
    """`line` also takes several lines as one, for a match that spans them."""

    def __init__(self, call: Call, patterns: Patterns) -> None:
        super().__init__(call, patterns)
        options = self.options = call.options
        self.columns = options.column or options.vimgrep
        self.headed = (options.pretty if options.heading is None else options.heading) and not options.vimgrep
        self.numbered = (self.columns or options.pretty) if options.line_number is None else options.line_number
        self.coloured = options.color in ("always", "ansi") if options.color else options.pretty
        self.offsets = options.byte_offset
        self.only_matching = options.only_matching
        self.null_after_name = options.null
        self.group_separator = options.context_separator
        self._most_spans = call.budget.limits.value_bytes // _SPAN_BYTES + 1
        self._owes_heading = self._has_headed = False

    def begin(self, name: str) -> None:
        super().begin(name)
        self._owes_heading = self.headed
        self.used &= not self.headed

    @cached_property
    def plain(self) -> bool:
        options = self.options
        changes_lines = options.replace is not None or options.trim or options.max_columns
        return super().plain and not (
            changes_lines
            or self.columns
            or self.headed
            or (self.only_matching and (options.invert_match or not self.patterns.regex.node.shortest))
        )

    def spans(self, line: str) -> Iterator[tuple[int, int]]:
        """An empty match counts, but not right after another."""
        last_end = -1
        for match in self.patterns.regex.finditer(line, self.call.budget):
            if match.end() > last_end:
                yield match.span()
            last_end = match.end()

    def paint(self, part: str, text: str) -> str:
        return f"{_RESET}{_COLOURS[part]}{text}{_RESET}" if self.coloured and part in _COLOURS and text else text

    def line(self, line: str, number: int, offset: int, kind: str, matching: bool) -> None:
        options = self.options
        if self._owes_heading:
            self.write("\n" * self._has_headed)
            if self.with_name:
                self.file_name()
            self._owes_heading, self._has_headed = False, True
        spans: Iterable[tuple[int, int]] = ()
        if matching and options.replace is not None:
            line, spans = self._replaced(line)
        elif matching and (self.only_matching or self.columns or self.coloured):
            spans = self.spans(line)
        if not (matching and (self.only_matching or options.vimgrep)):
            spans = list(islice(spans, self._most_spans if self.coloured else 1))
            self.call.budget.check_size(len(spans) * _SPAN_BYTES)
            first = next((len(encode(line[:start])) + 1 for start, _ in spans), 0)
            self._show(self._painted(line, spans), number, first, offset, kind)
            return
        done = column = 0
        for start, end in spans:
            passed = encode(line[done:start])
            number, offset, done = number + passed.count(b"\n"), offset + len(passed), start
            column = len(passed) - passed.rindex(b"\n") - 1 if b"\n" in passed else column + len(passed)
            shown = self._painted(line[start:end], [(0, end - start)]) if self.only_matching else line
            self._show(shown, number, column + 1, offset, kind)

    def _show(self, text: str, number: int, column: int, offset: int, kind: str) -> None:
        self.call.tick()
        for at, line in enumerate(text.removesuffix("\n").split("\n") if self.ending == "\n" else [text]):
            prefix = "" if self.headed else self.name_prefix(kind)
            prefix += self.field(number + at, kind) if self.numbered else ""
            prefix += f"{column}{kind}" if self.columns and column else ""
            prefix += f"{offset}{kind}" if self.offsets else ""
            self.write(prefix + self._shortened(line, kind) + self.ending)
            offset += len(encode(line)) + 1 if self.offsets else 0

    def _shortened(self, line: str, kind: str) -> str:
        options = self.options
        line = line.lstrip(" \t\v\f\r") if options.trim else line
        if not options.max_columns or len(encode(line)) < options.max_columns + self.only_matching:
            return line
        if options.max_columns_preview:
            return line[: options.max_columns] + " [... omitted end of long line]"
        return f"[Omitted long {'matching' if kind == SELECTED else 'context'} line]"

    def _painted(self, line: str, spans: Iterable[tuple[int, int]]) -> str:
        parts, done = [], 0
        joined: list[tuple[int, int]] = []
        for start, end in spans if self.coloured else ():
            joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
        for start, end in joined:
            parts += [line[done:start], "\n".join(self.paint("match", part) for part in line[start:end].split("\n"))]
            done = end
        return "".join(parts) + line[done:]

    def _replaced(self, line: str) -> tuple[str, list[tuple[int, int]]]:
        """The new line, and where the replacements stand in it."""
        spans, growth, last_end = [], 0, -1

        def expand(match: Match | re.Match[str]) -> str:
            nonlocal growth, last_end
            if match.end() == last_end:
                return ""
            last_end = match.end()
            pieces = [part if isinstance(part, str) else match[part] or "" for part in self._template]
            self.call.budget.check_size(size := sum(map(len, pieces)))
            spans.append((match.start() + growth, match.start() + growth + size))
            self.call.budget.check_size(len(spans) * _SPAN_BYTES)
            growth += size - (match.end() - match.start())
            return "".join(pieces)

        return self.patterns.regex.sub(expand, line, self.call.budget), spans

    @cached_property
    def _template(self) -> list[str | int]:
        """Text and the numbers of groups. A group that the pattern lacks stands for nothing."""
        import re

        regex = self.patterns.regex
        parts: list[str | int] = []
        for at, piece in enumerate(re.split(r"\$(\$|\w+|\{\w+\})", self.options.replace, flags=re.A)):
            name = piece.strip("{}")
            if not at % 2 or piece == "$":
                parts.append(piece)
            elif 0 <= (group := int(name[:9]) if name.isdecimal() else regex.groupindex.get(name, -1)) <= regex.groups:
                parts.append(group)
        return parts
