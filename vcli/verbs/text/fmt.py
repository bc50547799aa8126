"""fmt: chooses a paragraph's line breaks together, for the least cost."""

from __future__ import annotations

import re

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.text.common import CANNOT_OPEN, all_lines, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call

# Costs, scaled so that a line one column off the goal costs 100. They are GNU's, so that the breaks are too.
_OFF_GOAL = 100
_RAGGED = 50
_LINE = 4900
_AFTER_SENTENCE = -2500
_AFTER_ABBREVIATION = 360_000
_AFTER_PUNCTUATION = -1600
_BEFORE_BRACKET = -1600
_WIDOW = 40_000
_ORPHAN = 22_500


@verb(
    "fmt",
    "Refill paragraphs",
    Option("-w", "--width", "-NUM", value="N", help="the longest line (75)"),
    Option("-g", "--goal", value="N", help="the best length (93% of the width)"),
    Option("-s", "--split-only", help="break long lines, but join none"),
    Option("-u", "--uniform-spacing", help="one space after a word, and two after a sentence"),
    Option("-c", "--crown-margin", help="keep the indents of the first two lines"),
    Option("-t", "--tagged-paragraph", help="as -c, where those two differ"),
    Option("-p", "--prefix", value="TEXT", default="", help="only the lines that start with TEXT"),
)
def fmt(call: Call) -> None:
    for source in call.inputs(wording=CANNOT_OPEN):
        write_pieces(call.stdout, _Formatter(call).format(all_lines(call, [source])))


def _column_after(text: bytes, column: int = 0) -> int:
    return column // 8 * 8 + len((b" " * (column % 8) + text.replace(b"\r", b" ")).expandtabs())


class _Line:
    """`margin` is the column of the prefix, and `indent` that of the text. A line with no `text` is not refilled."""

    def __init__(self, raw: bytes, prefix: bytes) -> None:
        mark, start = prefix.strip(b" "), raw.lstrip(b" \t")
        self.raw = raw
        self.text = start.removeprefix(mark).lstrip(b" \t")
        self.margin = _column_after(raw.removesuffix(start)) if mark else 0
        self.indent = _column_after(raw.removesuffix(self.text))
        lead = len(prefix) - len(prefix.lstrip(b" "))
        if not start.startswith(mark) or self.margin < lead or self.indent < self.margin + len(prefix) - lead:
            self.text = b""
        elif not self.text:
            self.raw = raw.rstrip(b" \t")


class _Word:
    __slots__ = ("cost", "ends_sentence", "has_period", "length", "next_line", "space", "text")

    def __init__(self, text: bytes) -> None:
        self.text = text
        self.has_period = text.rstrip(b")]'\"").endswith((b".", b"?", b"!"))
        self.ends_sentence = False
        self.space = 0
        self.cost = self.length = self.next_line = 0  # of the best layout in which this word starts a line


class _Formatter:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._options = options = call.options
        goal = None if options.goal is None else whole_number(options.goal, "width")
        self._width = whole_number(options.width, "width") if options.width else 75 if goal is None else goal + 10
        self._goal = self._width * 187 // 200 if goal is None else goal
        if not self._goal <= self._width <= 2500:
            raise Failure(f"invalid width: ‘{max(self._goal, self._width)}’: Numerical result out of range")
        self._prefix = encode(options.prefix)
        self._uses_tabs = False
        self._other_indent = 0

    def format(self, raw_lines: list[bytes]) -> Iterator[bytes]:
        paragraph: list[_Line] = []
        for raw in raw_lines:
            self._call.tick()
            line = _Line(raw, self._prefix)
            self._uses_tabs |= b"\t" in raw.removesuffix(line.text)
            if paragraph and not self._continues(paragraph, line):
                yield from self._refilled(paragraph)
                paragraph = []
            if line.text:
                paragraph.append(line)
            else:
                yield line.raw + b"\n"
        if paragraph:
            yield from self._refilled(paragraph)

    def _continues(self, paragraph: list[_Line], line: _Line) -> bool:
        options, last = self._options, paragraph[-1]
        if options.split_only or not line.text or line.margin != last.margin:
            return False
        if len(paragraph) == 1 and (options.crown_margin or options.tagged_paragraph):
            return bool(options.crown_margin or line.indent != last.indent)
        return line.indent == last.indent

    def _refilled(self, paragraph: list[_Line]) -> Iterator[bytes]:
        options, first = self._options, paragraph[0]
        if len(paragraph) > 1 or options.split_only or options.crown_margin or not options.tagged_paragraph:
            self._other_indent = paragraph[-1].indent
        elif self._other_indent == first.indent:
            self._other_indent = 0 if first.indent else 3
        words = [word for line in paragraph for word in self._words(line)]
        words[-1].has_period = words[-1].ends_sentence = True
        self._choose_breaks(words, first.indent)
        mark, start = self._prefix.strip(b" "), 0
        while start < len(words):
            line = self._spaces(0, first.margin) + mark
            column = self._other_indent if start else first.indent
            line += self._spaces(first.margin + len(mark), column)
            *inner, last = words[start : words[start].next_line]
            for word in inner:
                column += len(word.text) + word.space
                line += word.text + self._spaces(column - word.space, column)
            yield line + last.text + b"\n"
            start = words[start].next_line

    def _words(self, line: _Line) -> Iterator[_Word]:
        column = line.indent
        self._uses_tabs |= b"\t" in line.text
        for match in re.finditer(rb"(.\S*)([ \t]*)", line.text):
            self._call.tick()
            word, is_last = _Word(match[1]), match.end() == len(line.text)
            column += len(word.text)
            word.space = _column_after(match[2], column) - column
            column += word.space
            word.ends_sentence = word.has_period and (is_last or word.space > 1)
            if is_last or self._options.uniform_spacing:
                word.space = 1 + word.ends_sentence
            yield word

    def _choose_breaks(self, words: list[_Word], first_indent: int) -> None:
        for start in reversed(range(len(words))):
            self._call.tick()
            word, best = words[start], None
            length = (self._other_indent if start else first_indent) + len(word.text)
            for stop in range(start + 1, len(words) + 1):
                cost = self._rest_cost(words, stop, length)
                if best is None or cost < best:
                    best, word.next_line, word.length = cost, stop, length
                if (
                    stop == len(words)
                    or (length := length + words[stop - 1].space + len(words[stop].text)) >= self._width
                ):
                    break
            word.cost = (best or 0) + _break_cost(words, start)

    def _rest_cost(self, words: list[_Word], stop: int, length: int) -> int:
        """Of a line of `length` that ends before `stop`, and of all after it. The last line may be any length."""
        if stop == len(words):
            return 0
        following = words[stop]
        raggedness = _RAGGED * (length - following.length) ** 2 if following.next_line < len(words) else 0
        return following.cost + _OFF_GOAL * (self._goal - length) ** 2 + raggedness

    def _spaces(self, column: int, target: int) -> bytes:
        if self._uses_tabs and column + 1 < target // 8 * 8:
            return b"\t" * (target // 8 - column // 8) + b" " * (target % 8)
        return b" " * (target - column)


def _break_cost(words: list[_Word], start: int) -> int:
    """The cost of starting a line with this word."""
    word, cost = words[start], _LINE
    if start:
        before = words[start - 1]
        if before.has_period:
            cost += _AFTER_SENTENCE if before.ends_sentence else _AFTER_ABBREVIATION
        elif re.match(rb"[!-/:-@\[-`{-~]", before.text[-1:]):
            cost += _AFTER_PUNCTUATION
        elif start > 1 and words[start - 2].ends_sentence:
            cost += _WIDOW // (len(before.text) + 2)
    if word.text[:1] in b"(['`\"":
        return cost + _BEFORE_BRACKET
    return cost + _ORPHAN // (len(word.text) + 2) if word.ends_sentence else cost
