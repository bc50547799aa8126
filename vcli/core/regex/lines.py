"""Picks out of a block of lines those that match. The loops run inside `str`, `re` and `itertools`."""

from __future__ import annotations

from functools import cached_property
from itertools import compress, repeat
from operator import contains, not_

from vcli.core.regex import tree
from vcli.core.regex.pattern import Regex
from vcli.core.regex.tree import Chars, Node, Repeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from vcli.limits import Budget

_SAMPLE = 4096  # characters that are read to judge how common a word is
_RARE = 5  # a word is worth looking for first if at most one line in this many has it
_WORD_EDGES = (tree.BOUNDARY, tree.WORD_START, tree.NO_WORD_BEFORE)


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
        node = regex.node if regex.literal else _trimmed(regex.node)
        self._regex = (
            regex
            if node is regex.node
            else Regex(node, regex.groups if tree.has(node, tree.Group) else 0, None, regex.posix)
        )

    def select(self, text: str, budget: Budget, invert: bool = False) -> list[str]:
        """The lines that match, or with `invert` the others."""
        if invert:
            lines = text.split(self._separator)
            return list(compress(lines, map(not_, self.marks(text, lines, budget))))
        word = self._regex.literal
        if word and word not in text:
            return []
        candidates = self._candidates(text)
        lines = text.split(self._separator) if candidates is None else candidates
        if word:
            return [line for line in lines if word in line]
        return lines and list(compress(lines, self._test_each(text, lines, budget)))

    def marks(self, text: str, lines: list[str], budget: Budget) -> Iterable[object]:
        """For each of the text's `lines`, something true if it matches."""
        candidates = self._candidates(text)
        if candidates is None:
            return self._test_each(text, lines, budget)
        if not candidates:
            return repeat(False, len(lines))
        return map(set(compress(candidates, self._test_each(text, candidates, budget))).__contains__, lines)

    def _candidates(self, text: str) -> list[str] | None:
        """The lines that hold the rarest of the pattern's clues. None if that would not narrow the search much."""
        regex = self._regex
        if len(text) < _SAMPLE // 8 or not regex.clues or (regex.folds and not text.isascii()):
            return None
        sample = text[:_SAMPLE].lower() if regex.folds else text[:_SAMPLE]
        count, words = min((sum(map(sample.count, words)), words) for words in regex.clues)
        if count * _RARE > sample.count(self._separator) + 1:
            return None
        haystack = text.lower() if regex.folds else text
        spans = [span for word in words for span in self._lines_holding(word, haystack)]
        return [text[start:end] for start, end in (sorted(set(spans)) if len(words) > 1 else spans)]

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
        if text.isascii() and self._folded_word:
            return map(contains, map(str.lower, lines), repeat(self._folded_word))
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
