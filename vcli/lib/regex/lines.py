"""Picks out of a block of lines those that match. The loops run inside `str`, `re` and `itertools`."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate, compress, repeat
from operator import contains, not_

from vcli.lib.regex import tree
from vcli.lib.regex.pattern import Regex, ascii_lower
from vcli.lib.regex.tree import Chars, Node, Repeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from vcli.lib.regex.scanning import Scanner
    from vcli.limits import Budget

_SAMPLE = 4096  # characters that are read to judge how common a word is
LARGE = 1 << 15  # characters from which on a block repays compiling a pattern for blocks
_NARROW = 512  # characters from which on it pays to look for a clue first
_DENSE = 2  # where more than one line in this many matches, testing each is quicker than cutting them out
_RARE = 3  # a word is worth looking for first if at most one line in this many has it
_WORD_EDGES = (tree.BOUNDARY, tree.ASCII_BOUNDARY, tree.WORD_START, tree.NO_WORD_BEFORE)


def codec_for(env: Mapping[str, str]) -> str:
    """How to decode text, with surrogateescape, so that it has the characters that the locale sees."""
    return "ascii" if env.get("LC_ALL") in ("C", "POSIX") else "utf-8"


def quick_start(node: Node) -> Node:
    """The same pattern with a plain character first, where that can be arranged: `re` skips ahead to one."""
    head, *rest = tree.sequence(node) or [node]
    if isinstance(head, tree.Group):
        return tree.Concat([tree.Group(quick_start(head.body), head.number), *rest])
    if isinstance(head, Repeat) and head.least and isinstance(head.body, Chars):
        most = head.most - (head.most != tree.UNBOUNDED)
        return tree.Concat([head.body, Repeat(head.body, head.least - 1, most, head.mode), *rest])
    if head in _WORD_EDGES and rest:
        rest = tree.sequence(quick_start(tree.Concat(rest)))
        if count := next((at for at, item in enumerate(rest) if not isinstance(item, Chars)), len(rest)):
            edge = tree.Look(tree.Concat([head, Repeat(tree.ANY, count, count)]), behind=True, negated=False)
            return tree.Concat([*rest[:count], edge, *rest[count:]])
    return node


def safe_amount(regex: Regex, longest_line: int) -> int:
    """How many characters of lines no longer than `longest_line` one call of `re` may be given. 0 if not one line."""
    if longest_line > regex.safe_length:
        return 0
    scale: int = (regex.safe_length // (longest_line or 1)) ** (regex.cost.degree - 1)
    return regex.safe_length * scale


def _trimmed(node: Node) -> Node:
    """A pattern that is found in the same lines: without groups, and with the least of a repeat at either end."""
    if tree.has(node, tree.Backreference):
        return node
    items = [item for item in tree.flatten(node) if item is not tree.KEEP]
    for end in (0, -1):
        while items and isinstance(item := items[end], Repeat) and item.least < item.most:
            if item.least:
                items[end] = item.body if item.least == 1 else Repeat(item.body, item.least, item.least)
            else:
                del items[end]
    return tree.concat(items)


class LineMatcher:
    """A `text` is one or more lines with `separator` between them, and none after the last."""

    def __init__(self, regex: Regex, separator: str = "\n") -> None:
        self._separator = separator
        self._counted = 0  # many small texts repay a scanner too
        node = regex.node if regex.literal else _trimmed(regex.node)
        self._regex = (
            regex
            if node is regex.node
            else Regex(node, regex.groups if tree.has(node, tree.Group) else 0, None, regex.posix)
        )

    def select(self, text: str, budget: Budget, invert: bool = False) -> list[str]:
        """The lines that match, or with `invert` the others."""
        word = self._regex.literal
        if len(text) >= _NARROW and (spans := self._spans(text, budget)):
            starts, ends = spans
            if not invert:
                return [text[start:end] for start, end in zip(starts, ends, strict=True)]
            text += self._separator
            others = [text[end + 1 : start] for end, start in zip([-1, *ends], [*starts, len(text)], strict=True)]
            return "".join(others).split(self._separator)[:-1]
        lines = text.split(self._separator)
        if word and not invert:
            return [line for line in lines if word in line]
        marks = self._test_each(text, lines, budget)
        return list(compress(lines, map(not_, marks) if invert else marks))

    def count(self, text: str, budget: Budget) -> int:
        self._counted += len(text)
        if (
            self._counted >= LARGE
            and (scanner := self._scanner)
            and (len(text) < _SAMPLE or not self._rare_words(text))
        ):
            if (found := scanner.count(text + "\n", budget)) is not None:
                return found
        return len(self.select(text, budget))

    def indexes(self, text: str, budget: Budget, invert: bool = False) -> list[int]:
        """Which lines match, or with `invert` do not, counting from 0."""
        if not invert and len(text) >= _NARROW and (spans := self._spans(text, budget)):
            return list(accumulate(map(text.count, repeat(self._separator), [0, *spans[0]], spans[0])))
        lines = text.split(self._separator)
        marks = self._test_each(text, lines, budget)
        return list(compress(range(len(lines)), map(not_, marks) if invert else marks))

    def _spans(self, text: str, budget: Budget) -> tuple[list[int], list[int]] | None:
        """Where the matching lines start and end. None if it is as quick to test every line."""
        if words := self._rare_words(text):
            haystack = ascii_lower(text) if self._regex.folds else text
            spans = [span for word in words for span in self._lines_holding(word, haystack)]
            spans = sorted(set(spans)) if len(words) > 1 else spans
            if spans and not self._regex.literal:
                spans = list(compress(spans, self._test_each(text, [text[start:end] for start, end in spans], budget)))
            return [start for start, _ in spans], [end for _, end in spans]
        if len(text) < LARGE or not self._scanner:
            return None
        sample = text[:_SAMPLE].rpartition("\n")[0] + "\n"
        if (self._scanner.count(sample, budget) or 0) * _DENSE > sample.count("\n"):
            return None
        return self._scanner.spans(text + "\n", budget)

    def _rare_words(self, text: str) -> list[str]:
        """The rarest of the pattern's clues, if few lines have it."""
        regex = self._regex
        if not regex.clues:
            return []
        sample = ascii_lower(text[:_SAMPLE]) if regex.folds else text[:_SAMPLE]
        count, words = min((sum(map(sample.count, words)), words) for words in regex.clues)
        scans_well = len(text) >= LARGE and self._scanner and self._scanner.skips_ahead
        return words if count * (_RARE * 3 if scans_well else _RARE) <= sample.count(self._separator) + 1 else []

    @cached_property
    def _scanner(self) -> Scanner | None:
        from vcli.lib.regex.scanning import Scanner

        return (
            None if self._separator != "\n" or tree.has(self._regex.node, tree.Backreference) else Scanner(self._regex)
        )

    def _lines_holding(self, word: str, text: str) -> list[tuple[int, int]]:
        spans, separator, find = [], self._separator, text.find
        at = find(word)
        while at >= 0:
            if (end := find(separator, at)) < 0:
                end = len(text)
            spans.append((text.rfind(separator, 0, at) + 1, end))
            at = find(word, end + 1)
        return spans

    def _test_each(self, text: str, lines: list[str], budget: Budget) -> Iterable[object]:
        if self._regex.literal:
            return map(contains, lines, repeat(self._regex.literal))
        if self._folded_word:
            return map(contains, map(str.lower if text.isascii() else ascii_lower, lines), repeat(self._folded_word))
        regex = self._regex
        batch = len(lines)
        if len(text) > regex.safe_length:
            longest = max(map(len, lines))
            if not (batch := safe_amount(regex, longest) // (longest or 1)):
                return [regex.test(line, budget) for line in lines]
        search = (regex if len(text) < _SAMPLE else self._hastened).compiled(text.isascii()).search
        marks: list[object] = []
        for start in range(0, len(lines), batch):
            budget.tick()
            marks += map(bool, map(search, lines[start : start + batch]))
        return marks

    @cached_property
    def _hastened(self) -> Regex:
        return Regex(quick_start(self._regex.node))

    @cached_property
    def _folded_word(self) -> str:
        """The pattern in lower case, if it is plain text whose case is ignored."""
        letters = ""
        for item in tree.sequence(self._regex.node):
            if not (isinstance(item, Chars) and item.literal.isascii() and item.literal):
                return ""
            if item.literal.isalpha() and not item.fold:
                return ""
            letters += item.literal
        return letters.lower()
