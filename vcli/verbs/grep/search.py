"""The search of one input, a block at a time."""

from __future__ import annotations

from itertools import islice, repeat
from operator import contains

from vcli.core.streams import BLOCK, FileStream
from vcli.fs.nodes import File

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vcli.core.streams import Channel
    from vcli.core.walk import Entry
    from vcli.verbs.grep.positions import Positions
    from vcli.verbs.grep.printer import Printer
    from vcli.verbs.grep.rg_reports import Tally

LINES, COUNT, MATCHES, ANY = "lines", "count", "matches", "any"  # what is wanted of an input
BINARY, TEXT, WITHOUT_MATCH = "binary", "text", "without-match"  # what to make of an input that holds a NUL
UNLIMITED = 1 << 62
_SMALL = 1024  # under this many characters, a block's matches are not worth a pattern of their own
_BATCH = 4096  # matches that are gathered before they are printed


class Search:
    """Set the attributes, then call `run` for each input."""

    wanted = LINES
    binary_files = BINARY
    invert = False
    most = UNLIMITED
    before = after = 0
    has_context = False
    passes_all = False  # the lines before the first selected one are context too
    tally: Tally | None = None  # for rg's figures

    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.patterns = printer.patterns
        self.budget = printer.call.budget
        self.separator = self.patterns.syntax.separator
        self.nul_at = -1  # where the last input's first NUL is, if that kept its matches from being printed
        self._first = 1  # the number of the next block's first line
        output = printer.call.stdout.stream
        self._output_inode = output.handle.node.inode if isinstance(output, FileStream) else None

    def set_context(self, before: int | None, after: int | None, both: int | None) -> None:
        if before is not None or after is not None or both is not None:
            self.has_context = True
            self.before = (both or 0) if before is None else before
            self.after = (both or 0) if after is None else after

    def contents_at_hand(self, entry: Entry) -> bytes | None:
        """What a walk's file holds, if it is small, may be read, and is not the output."""
        node = entry.node
        if not (isinstance(node, File) and entry.parent and entry.parent.node.mode & 0o100):
            return None
        try:
            seen = node.glance(BLOCK)
        except OSError:
            return None
        return seen[0] if seen and seen[1] != self._output_inode else None

    def run(self, source: Channel) -> int:
        """Print what is wanted, and count the selected lines: with ANY, only as far as to tell none from some."""
        if source.name != "-" and isinstance(stream := source.stream, FileStream) and stream.handle.node.size <= BLOCK:
            return self.run_on(source.read())
        return self.run_blocks(source.blocks(self.separator.encode()), source)

    def run_on(self, data: bytes) -> int:
        """As `run`, for all of a small input. Most of a tree's files are settled by a look for one word."""
        self.nul_at = data.find(0) if self.binary_files == WITHOUT_MATCH and self.separator == "\n" else -1
        if self.nul_at >= 0:
            return 0
        if not (self.invert or self.passes_all or self.tally):
            if not (patterns := self.patterns).may_match(data):
                return 0
            if data and 0 not in data:
                if self.wanted == ANY and patterns.word:
                    return min(1, self.most)
                if self.wanted == COUNT and patterns.word:
                    between = data.split(patterns.word)[1:-1]
                    return min(1 + sum(map(contains, between, repeat(ord(self.separator)))), self.most)
                if self.wanted in (ANY, COUNT):
                    return min(patterns.count(self._decoded(data), self.budget, False), self.most)
                if self.wanted == LINES and not self.has_context and self.printer.plain:
                    self._first = 1
                    return self._print(self._decoded(data), self.most)
        return self.run_blocks([data] if data else [], None)

    def run_blocks(self, blocks: Iterable[bytes], source: Channel | None) -> int:
        printer, patterns, separator = self.printer, self.patterns, self.separator
        positions = self.positions() if self.wanted == LINES and (self.has_context or not printer.plain) else None
        found, matches, offset, nul_at = 0, 0, 0, -1
        self.nul_at, self._first = -1, 1
        for block in blocks:
            if nul_at < 0 and self.binary_files != TEXT and separator == "\n" and (at := block.find(0)) >= 0:
                nul_at = offset + at
                if self.binary_files == WITHOUT_MATCH:
                    self.nul_at = nul_at
                    return 0
            text = self._decoded(block if nul_at < 0 else block.replace(b"\0", b"\n"))
            room = self.most - found
            if self.tally:
                lines = patterns.select(text, self.budget, self.invert)[:room]
                self.tally.add(len(block), len(lines), 0 if self.invert else self._count_matches(lines))
            if self.wanted == MATCHES and not self.invert:
                lines = patterns.select(text, self.budget, False)[:room]
                matches += self._count_matches(lines)
                selected = len(lines)
            elif self.wanted != LINES or nul_at >= 0:
                selected = min(patterns.count(text, self.budget, self.invert), room)
                if selected and (self.wanted == LINES or (self.wanted == ANY and not self.tally)):
                    self.nul_at = nul_at if self.wanted == LINES else -1
                    return found + selected
            else:
                selected = positions.print_block(text, offset, room) if positions else self._print(text, room)
                if source and (source.name == "-" or not isinstance(source.stream, FileStream)):
                    printer.flush()  # the next block may be long in coming
            found += selected
            offset += len(block)
            if selected == room:
                if room and source and source.name == "-" and isinstance(source.stream, FileStream):
                    self._give_back(source, block, text, room)
                if not (positions and positions.owed):
                    break
        return matches or found

    def _decoded(self, block: bytes) -> str:
        """Without its last separator."""
        lines = memoryview(block)[:-1] if block[-1] == ord(self.separator) else block
        return str(lines, self.patterns.syntax.codec, "surrogateescape")

    def positions(self) -> Positions:
        from vcli.verbs.grep.positions import Positions

        return Positions(self)

    def _count_matches(self, lines: list[str]) -> int:
        return sum(1 for line in lines for _ in self.printer.spans(line))

    def _print(self, text: str, room: int) -> int:
        """Print a block's lines or matches, where they need no more than a name and a number before them."""
        printer, patterns = self.printer, self.patterns
        if printer.numbered:
            numbers, lines, self._first = patterns.numbered(text, self.budget, self.invert, self._first)
        else:
            if printer.only_matching and not self.invert and room > len(text) > _SMALL and self.separator == "\n":
                if matches := patterns.finder.find(text, self.budget):
                    printer.lines(matches)
                    return 1  # with no -m, only the exit status depends on the count
                if matches is not None and patterns.regex.node.shortest and patterns.regex.exact:
                    return 0
            numbers, lines = [], patterns.select(text, self.budget, self.invert)
        if not lines:
            return 0
        del numbers[room:], lines[room:]
        if not printer.only_matching:
            printer.lines(lines, numbers)
        elif not self.invert:
            each = ((at, line[start:end]) for at, line in enumerate(lines) for start, end in printer.spans(line))
            while batch := list(islice(each, _BATCH)):
                printer.lines([match for _, match in batch], numbers and [numbers[at] for at, _ in batch])
        return len(lines)

    def _give_back(self, source: Channel, block: bytes, text: str, selected: int) -> None:
        """After -m, whoever reads the same file next starts after the last selected line."""
        if not self.after:
            last = self.patterns.numbered(text, self.budget, self.invert)[0][selected - 1]
            source.unread(b"".join(block.split(self.separator.encode(), last + 1)[last + 1 :]))
