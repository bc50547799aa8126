"""`rg --multiline`: the search of a whole input, in which a match may span lines."""

from __future__ import annotations

from itertools import islice

from vcli.lib.text import decode, encode
from vcli.verbs.grep.printer import SELECTED
from vcli.verbs.grep.search import LINES, TEXT, WITHOUT_MATCH, Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.streams import Channel


class MultilineSearch(Search):
    def run(self, source: Channel) -> int:
        return self.run_on(source.read())

    def run_on(self, data: bytes) -> int:
        self.nul_at = -1 if self.binary_files == TEXT else data.find(b"\0")
        if not data or (self.nul_at >= 0 and self.binary_files == WITHOUT_MATCH):
            return 0
        self.budget.check_size(len(data) + 64 * data.count(b"\n"))
        text = decode(data)
        lines = text.removesuffix("\n").split("\n")
        groups, found = self._groups(text, len(lines))
        if self.invert:
            matched = {index for group in groups for index in group}
            chosen = [index for index in range(len(lines)) if index not in matched][: self.most]
            found = len(chosen)
        else:
            chosen = [index for group in groups for index in group]
        if self.tally:
            self.tally.add(len(data), len(chosen), 0 if self.invert else found)
        if self.wanted != LINES or self.nul_at >= 0:
            return found
        if self.invert or self.has_context:
            self.positions().print_chosen(lines, chosen, 0)
            return found
        offset = done = 0
        for group in groups:
            self.budget.tick()
            offset += sum(len(encode(line)) + 1 for line in lines[done : group.start])
            done = group.start
            self.printer.line("\n".join(lines[group.start : group.stop]) + "\n", done + 1, offset, SELECTED, True)
        return found

    def _groups(self, text: str, line_count: int) -> tuple[list[range], int]:
        """The runs of lines that matches touch, and the number of matches."""
        groups: list[range] = []
        line = done = found = 0
        for match in islice(self.patterns.regex.finditer(text, self.budget), None if self.invert else self.most):
            first = line = line + text.count("\n", done, done := match.start())
            if first == line_count:
                break
            stop = first + text.count("\n", done, max(match.end() - 1, done)) + 1
            groups.append(range(groups.pop().start if groups and first <= groups[-1].stop else first, stop))
            found += 1
        return groups, found
