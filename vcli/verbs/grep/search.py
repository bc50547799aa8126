"""The search of one input, a block at a time."""

from __future__ import annotations

from collections import deque
from itertools import accumulate

from vcli.core.streams import BLOCK, FileStream
from vcli.fs.nodes import File
from vcli.lib.text import encode
from vcli.verbs.grep.printer import CONTEXT, SELECTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.streams import Channel
    from vcli.core.walk import Entry
    from vcli.verbs.grep.printer import Printer

LINES, COUNT, MATCHES, ANY = "lines", "count", "matches", "any"  # what is wanted of an input
BINARY, TEXT, WITHOUT_MATCH = "binary", "text", "without-match"  # what to make of an input that holds a NUL
UNLIMITED = 1 << 62
_SMALL = 1024  # under this many characters, a block's matches are not worth a pattern of their own


def contents_at_hand(entry: Entry) -> bytes | None:
    """What a walk's file holds, if opening it could not fail and it is not large."""
    node = entry.node
    if type(node) is not File or not (node.mode & 0o400 and entry.parent and entry.parent.node.mode & 0o100):
        return None
    return None if node.original or len(data := node.data) > BLOCK else data


class Search:
    """Set the attributes, then call `run` for each input."""

    wanted = LINES
    binary_files = BINARY
    invert = False
    most = UNLIMITED
    before = after = 0
    has_context = False
    passes_all = False  # the lines before the first selected one are context too

    def __init__(self, printer: Printer) -> None:
        self.printer = printer
        self.patterns = printer.patterns
        self.budget = printer.call.budget
        self.separator = self.patterns.syntax.separator
        self.nul_at = -1  # where the last input's first NUL is, if that kept its matches from being printed

    def set_context(self, before: int | None, after: int | None, both: int | None) -> None:
        self.has_context = (before, after, both) != (None, None, None)
        self.before = (both or 0) if before is None else before
        self.after = (both or 0) if after is None else after

    def run(self, source: Channel) -> int:
        """Print what is wanted, and count the selected lines: with ANY, only as far as to tell none from some."""
        printer, patterns, separator = self.printer, self.patterns, self.separator
        positions = None
        if self.wanted == LINES and (self.has_context or printer.numbered or not printer.plain):
            positions = Positions(self)
        found, matches, offset, nul_at = 0, 0, 0, -1
        self.nul_at = -1
        for block in source.blocks(separator.encode()):
            if nul_at < 0 and self.binary_files != TEXT and separator == "\n" and b"\0" in block:
                nul_at = offset + block.index(b"\0")
                if self.binary_files == WITHOUT_MATCH:
                    self.nul_at = nul_at
                    return 0
            text = block.decode(patterns.syntax.codec, "surrogateescape")
            text = (text if nul_at < 0 else text.replace("\0", "\n")).removesuffix(separator)
            room = self.most - found
            if self.wanted == MATCHES and not self.invert:
                lines = patterns.select(text, self.budget, False)[:room]
                matches += sum(1 for line in lines for _ in printer.spans(line))
                selected = len(lines)
            elif self.wanted != LINES or nul_at >= 0:
                selected = min(patterns.count(text, self.budget, self.invert), room)
                if selected and self.wanted in (LINES, ANY):
                    self.nul_at = nul_at if self.wanted == LINES else -1
                    return found + selected
            else:
                selected = positions.print_block(text, offset, room) if positions else self._print_block(text, room)
                if source.name == "-" or not isinstance(source.stream, FileStream):
                    printer.flush()  # the next block may be long in coming
            found += selected
            offset += len(block)
            if selected == room:
                if room and source.name == "-" and isinstance(source.stream, FileStream):
                    self._give_back(source, block, text, room)
                if not (positions and positions.owed):
                    break
        return matches or found

    def glance(self, data: bytes) -> int | None:
        """What `run` would give for a file's contents, if that is plain at once and no line is to be printed."""
        patterns, self.nul_at = self.patterns, -1
        if not data or not (self.invert or self.passes_all or patterns.needle in data):
            return 0
        if self.wanted in (LINES, MATCHES) or b"\0" in data:
            return None
        if self.wanted == ANY and patterns.is_needle and not self.invert:
            return min(1, self.most)
        text = data.decode(patterns.syntax.codec, "surrogateescape").removesuffix(self.separator)
        return min(patterns.count(text, self.budget, self.invert), self.most)

    def reads_own_output(self, source: Channel) -> bool:
        stream, output = source.stream, self.printer.call.stdout.stream
        if not (isinstance(stream, FileStream) and isinstance(output, FileStream)):
            return False
        return stream.handle.node.inode == output.handle.node.inode

    def _print_block(self, text: str, room: int) -> int:
        """Print lines that need no position."""
        printer = self.printer
        if printer.only_matching and not self.invert and room > len(text) > _SMALL and self.separator == "\n":
            if matches := self.patterns.finder.find(text, self.budget):
                printer.lines(matches)
                return 1  # with no -m, only the exit status depends on the count
            if matches is not None and self.patterns.regex.node.shortest and self.patterns.regex.exact:
                return 0
        lines = self.patterns.select(text, self.budget, self.invert)[:room]
        if not printer.only_matching:
            printer.lines(lines)
        elif not self.invert:
            printer.lines([line[start:end] for line in lines for start, end in printer.spans(line)])
        return len(lines)

    def _give_back(self, source: Channel, block: bytes, text: str, selected: int) -> None:
        """After -m, whoever reads the same file next starts after the last selected line."""
        if not self.after:
            last = self.patterns.indexes(text, self.budget, self.invert)[selected - 1]
            source.unread(b"".join(block.split(self.separator.encode(), last + 1)[last + 1 :]))


class Positions:
    """Prints lines with their numbers, offsets and context, which all carry over from block to block."""

    def __init__(self, search: Search) -> None:
        self.search = search
        self.owed = UNLIMITED * search.passes_all  # lines of context still due after the last selected line
        self._first = 1  # the number of the block's first line
        self._printed = -1  # the number of the last line printed
        self._held: deque[tuple[str, int, int]] = deque(maxlen=search.before)  # context that a later block may want
        self._lines: list[str] = []
        self._offsets: list[int] = []

    def print_block(self, text: str, offset: int, room: int) -> int:
        search = self.search
        chosen = search.patterns.indexes(text, search.budget, search.invert)[:room]
        return self.print_chosen(text.split(search.separator), chosen, offset)

    def print_chosen(self, lines: list[str], chosen: list[int], offset: int) -> int:
        search, printer, self._lines = self.search, self.search.printer, lines
        if printer.plain and printer.numbered and not search.has_context and not printer.only_matching:
            printer.lines([lines[index] for index in chosen], [self._first + index for index in chosen])
        else:
            if printer.offsets:
                self._offsets = list(accumulate((len(encode(line)) + 1 for line in lines), initial=offset))
            self._print_with_context(chosen)
        self._first += len(lines)
        return len(chosen)

    def _print_with_context(self, chosen: list[int]) -> None:
        search, held = self.search, self._held
        done = 0
        for index in chosen:
            search.budget.tick()
            if search.has_context:
                self._pass_over(done, index)
                if (held[0][1] if held else self._first + index) != self._printed + 1:
                    search.printer.gap()
                while held:
                    search.printer.line(*held.popleft(), CONTEXT, search.invert)
            search.printer.line(*self._placed(index), SELECTED, not search.invert)
            self._printed, self.owed, done = self._first + index, search.after, index + 1
        self._pass_over(done, len(self._lines))

    def _pass_over(self, start: int, end: int) -> None:
        """Of these lines, none selected, print those that are owed and hold those that may come before the next."""
        search = self.search
        for index in range(start, start := min(start + self.owed, end)):
            search.printer.line(*self._placed(index), CONTEXT, search.invert)
            self._printed = self._first + index
            self.owed -= 1
        self._held.extend(map(self._placed, range(max(start, end - search.before), end)))
        search.budget.check_size(len(self._held) * 128)

    def _placed(self, index: int) -> tuple[str, int, int]:
        return self._lines[index], self._first + index, self._offsets[index] if self._offsets else 0
