"""Selected lines with their offsets and their context, which carry over from block to block."""

from __future__ import annotations

from itertools import accumulate

from vcli.lib.text import encode
from vcli.verbs.grep.printer import CONTEXT, SELECTED, is_valid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.grep.search import Search

_GAP = -1  # among the indexes of the lines to show: the next does not follow the last


class Positions:
    def __init__(self, search: Search) -> None:
        self._search = search
        self._printer = search.printer
        self.owed = search.after * search.passes_all  # lines of context still due after the last selected line
        self._held: list[str] = []  # the last lines that were not printed, which a later block may want as context
        self._first = 1  # the number of the first of them, or else of the next block's first line
        self._printed = -1  # the number of the last line printed

    def print_block(self, text: str, offset: int, room: int) -> int:
        search = self._search
        if not (search.invert or self._printer.offsets) and (spans := search.patterns.spans(text, search.budget)):
            lines, chosen = self._lines_near(text, spans[0][:room], spans[1][:room])
        else:
            chosen = search.patterns.numbered(text, search.budget, search.invert)[0][:room]
            lines = text.split(search.separator)
        self.print_chosen(lines, chosen, offset)
        return len(chosen)

    def _lines_near(self, text: str, starts: list[int], ends: list[int]) -> tuple[list[str], list[int]]:
        """The block's lines, and which of them have these spans.

        Those too far from any of them, and from both ends, to be shown are left blank. If no numbers are shown, one
        stands for all in a row.
        """
        separator, before, after = self._search.separator, self._search.before, self._search.after
        lines: list[str] = []
        chosen, done = [], 0
        text += separator
        for start, end in zip([*starts, len(text)], [*ends, len(text)], strict=True):
            *near, rest = text[done:start].split(separator, after)
            far, *ahead, _ = (separator + rest).rsplit(separator, before + 1)
            lines += near + [""] * (far.count(separator) if self._printer.numbered else bool(far)) + ahead
            chosen.append(len(lines))
            lines.append(text[start:end])
            done = end + 1
        return lines[:-1], chosen[:-1]

    def print_chosen(self, lines: list[str], chosen: list[int], offset: int) -> None:
        """`offset` is that of the first of `lines`."""
        if held := self._held:
            lines, chosen = held + lines, [index + len(held) for index in chosen]
            offset -= len(encode("".join(held))) + len(held)
        shown = self._with_context(chosen, len(lines)) if self._search.has_context else chosen
        if shown:
            if self._search.has_context and self._first + shown[0] != self._printed + 1:
                self._printer.gap()
            self._print(lines, set(chosen), shown, offset)
            self._printed = self._first + shown[-1]
        self._hold(lines, shown[-1] + 1 if shown else 0)

    def _with_context(self, chosen: list[int], count: int) -> list[int]:
        before, after = self._search.before, self._search.after
        shown: list[int] = []
        start, stop = 0, self.owed
        for index in chosen:
            if index - before > stop:
                if stop:
                    shown += range(start, stop)
                    shown.append(_GAP)
                start = index - before
            stop = index + 1 + after
        self.owed = max(stop - count, 0)
        return [*shown, *range(start, min(stop, count))]

    def _hold(self, lines: list[str], printed: int) -> None:
        self._held = held = lines[max(len(lines) - self._search.before, printed) :]
        self._first += len(lines) - len(held)
        self._search.budget.check_size(128 * len(held) + sum(map(len, held)))

    def _print(self, lines: list[str], chosen: set[int], shown: list[int], offset: int) -> None:
        printer, first = self._printer, self._first
        if printer.plain and not printer.only_matching and printer.ending == "\n":
            if is_valid(text := self._at_once(lines, chosen, shown)):
                printer.write(text)
                return
        sizes = (len(encode(line)) + 1 for line in lines)
        offsets = list(accumulate(sizes, initial=offset)) if printer.offsets else [0] * len(lines)
        for at in shown:
            self._search.budget.tick()
            if at == _GAP:
                printer.gap()
            else:
                matching = (at in chosen) != self._search.invert
                printer.line(lines[at], first + at, offsets[at], SELECTED if at in chosen else CONTEXT, matching)

    def _at_once(self, lines: list[str], chosen: set[int], shown: list[int]) -> str:
        """What `Printer.line` would write for each, where it is `plain`."""
        printer, first = self._printer, self._first
        if (gap := printer.group_separator) is None:
            gap, shown = "", [at for at in shown if at != _GAP]
        names = printer.name_prefix(CONTEXT), printer.name_prefix(SELECTED)
        self._search.budget.check_size((len(names[0]) + len(gap)) * len(shown))
        if printer.numbered:
            marks = CONTEXT, SELECTED
            rows = [
                gap if at < 0 else f"{names[at in chosen]}{first + at}{marks[at in chosen]}{lines[at]}" for at in shown
            ]
        elif printer.with_name:
            rows = [gap if at < 0 else names[at in chosen] + lines[at] for at in shown]
        else:
            rows = [gap if at < 0 else lines[at] for at in shown]
        return "\n".join([*rows, ""])
