"""Picks out of a block of lines those that match. The loops run inside `str`, `re` and `itertools`."""

from __future__ import annotations

from functools import partial
from itertools import accumulate, compress, count, repeat
from operator import not_

from vcli.lib.lazy import lazy
from vcli.lib.regex import tree
from vcli.lib.regex.haste import hastened, safe_amount
from vcli.lib.regex.pattern import Regex, ascii_lower
from vcli.lib.regex.tree import Chars, Node, Repeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from vcli.lib.regex.scanning import Scanner
    from vcli.limits import Budget

    Spans = tuple[list[int], list[int]]  # where lines start, and where they end
    Numbered = tuple[list[int], list[str], int]
    Method = Callable[[str, Budget], Spans | None]

_SAMPLE = 4096  # characters that are read to judge how common a word is
LARGE = 1 << 15  # characters from which on a block repays compiling a pattern for blocks
_NARROW = 512  # characters from which on it pays to look for a clue first
_REVIEW = 1 << 20  # characters for which a choice of method stands
# Where more than one line in so many matches, testing each is quicker than cutting them out: for a regex, for a word.
_DENSE, _DENSE_WORD = 2, 5
_MOST_WORDS = 6  # up to this many, looking for each in a line is quicker than a call of `re`
_RARE = 3  # a word is worth looking for first if at most one line in this many has it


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
    return node if items == node.children else tree.concat(items)


def _spellings(node: Node, folds: bool) -> list[str]:
    """All that the pattern matches, if that is a few words: in lower case, if it `folds`. Otherwise none."""
    if isinstance(node, Chars):
        char = node.literal
        if folds and not (char.isascii() and (node.fold or not char.isalpha())):
            return []
        return [char.lower() if folds else char] if char else []
    if isinstance(node, tree.Choice) and len(node.children) <= _MOST_WORDS:
        branches = [_spellings(branch, folds) for branch in node.children]
        return [word for words in branches for word in words] if all(branches) else []
    words = [""] if isinstance(node, (tree.Concat, tree.Group)) and node.size < _NARROW else []
    for child in node.children if words else ():
        words = [start + rest for rest in _spellings(child, folds) for start in words]
        if not 0 < len(words) <= _MOST_WORDS:
            return []
    return words


def _holding(words: list[str], lines: list[str]) -> list[bool]:
    """Whether each line has one of the words."""
    if len(words) == 1:
        (word,) = words
        return [word in line for line in lines]
    one, other, *rest = words
    marks = [one in line or other in line for line in lines]
    for word in rest:
        marks = [mark or word in line for mark, line in zip(marks, lines, strict=True)]
    return marks


class LineMatcher:
    """A `text` is one or more lines with `separator` between them, and none after the last."""

    def __init__(self, regex: Regex, separator: str = "\n") -> None:
        self._separator = separator
        self._seen = self._review_at = 0  # in characters: many small texts repay a scanner too
        self._method: Method | None = None
        node = regex.node if regex.literal or regex.pinned else _trimmed(regex.node)
        self._regex = (
            regex
            if node is regex.node
            else Regex(node, regex.groups if tree.has(node, tree.Group) else 0, None, regex.posix)
        )

    def select(self, text: str, budget: Budget, invert: bool = False) -> list[str]:
        """The lines that match, or with `invert` the others."""
        if spans := self.spans(text, budget):
            starts, ends = spans
            if not invert:
                return [text[start:end] for start, end in zip(starts, ends, strict=True)]
            text += self._separator
            others = [text[end + 1 : start] for end, start in zip([-1, *ends], [*starts, len(text)], strict=True)]
            return "".join(others).split(self._separator)[:-1]
        lines = text.split(self._separator)
        if word := self._regex.literal:
            return [line for line in lines if word not in line] if invert else [line for line in lines if word in line]
        marks = self._test_each(text, lines, budget)
        return list(compress(lines, map(not_, marks) if invert else marks))

    def count(self, text: str, budget: Budget) -> int:
        if len(text) >= _NARROW and not isinstance(self._method_for(text, budget), partial) and self._seen >= LARGE:
            if self._scanner and (found := self._scanner.count(text, budget)) is not None:
                return found
        return len(self.select(text, budget))

    def indexes(self, text: str, budget: Budget, invert: bool = False) -> list[int]:
        """Which lines match, or with `invert` do not, counting from 0."""
        return self.numbered(text, budget, invert)[0]

    def numbered(self, text: str, budget: Budget, invert: bool = False, first: int = 0) -> Numbered:
        """The numbers, counting from `first`, of the lines that `select` gives; those lines; and the next number."""
        if not invert and (spans := self.spans(text, budget)):
            starts, ends = spans
            if not starts:
                return [], [], first + text.count(self._separator) + 1
            counts = map(text.count, repeat(self._separator), [0, *ends], [*starts, len(text)])
            _, *numbers, last = accumulate(counts, initial=first)
            return numbers, [text[start:end] for start, end in zip(starts, ends, strict=True)], last + 1
        lines = text.split(self._separator)
        if (word := self._regex.literal) and not invert:
            numbers = [number for number, line in enumerate(lines, first) if word in line]
        else:
            marks = self._test_each(text, lines, budget)
            numbers = list(compress(count(first), map(not_, marks) if invert else marks))
        return numbers, [lines[number - first] for number in numbers], first + len(lines)

    def spans(self, text: str, budget: Budget) -> Spans | None:
        """Where the matching lines start and end. None if it is as quick to test every line."""
        method = self._method_for(text, budget) if len(text) >= _NARROW else None
        return method(text, budget) if method else None

    def _method_for(self, text: str, budget: Budget) -> Method | None:
        self._seen += len(text)
        if self._seen >= self._review_at:
            self._review(text, budget)
        return self._method

    def _review(self, text: str, budget: Budget) -> None:
        """For a while, take the method that suits the start of the text. Each gives the same lines."""
        self._review_at = min(2 * self._seen, self._seen + _REVIEW)
        regex, sample = self._regex, text[:_SAMPLE]
        scanner = self._scanner if self._seen >= LARGE else None
        lines = sample.count(self._separator) + 1
        haystack = ascii_lower(sample) if regex.folds else sample
        hits, words = min(((sum(map(haystack.count, words)), words) for words in regex.clues), default=(0, []))
        if scanner and scanner.skips_ahead:  # then it takes a rarer word, and a text that repays the extra steps
            words = words if hits * _RARE * 3 <= lines and (len(text) > _SAMPLE or regex.literal) else []
        if words and hits * _RARE <= lines:
            self._method = partial(self._near_words, words)
        elif scanner and (scanner.count(sample, budget) or 0) * self._too_dense(scanner) <= lines:
            self._method = scanner.spans
        else:
            self._method = None

    def _too_dense(self, scanner: Scanner) -> int:
        if self._words and not self._regex.folds:
            return _DENSE_WORD
        return 1 if scanner.lowers and not self._words else _DENSE

    @lazy
    def _scanner(self) -> Scanner | None:
        from vcli.lib.regex.scanning import scanner_for

        return scanner_for(self._regex) if self._separator == "\n" else None

    def _near_words(self, words: list[str], text: str, budget: Budget) -> Spans:
        """Test only the lines that hold one of the words."""
        spans, separator = [], self._separator
        rfind = (ascii_lower(text) if self._regex.folds else text).rfind  # quicker than `find`, which prepares tables
        for word in words:
            start = len(text)
            while (at := rfind(word, 0, start)) >= 0:
                start, end = rfind(separator, 0, at) + 1, text.find(separator, at)
                spans.append((start, len(text) if end < 0 else end))
        spans = sorted(set(spans)) if len(words) > 1 else spans[::-1]
        if spans and (words != self._words or separator in "".join(words)):
            spans = list(compress(spans, self._test_each(text, [text[start:end] for start, end in spans], budget)))
        return [start for start, _ in spans], [end for _, end in spans]

    def _test_each(self, text: str, lines: list[str], budget: Budget) -> Iterable[object]:
        regex = self._regex
        if regex.pinned:
            return map(regex.pinned.holds, lines, repeat(regex.pinned.word))
        if self._words:
            lower = str.lower if text.isascii() else ascii_lower
            return _holding(self._words, list(map(lower, lines)) if regex.folds else lines)
        batch = len(lines)
        if len(text) > regex.safe_length:
            longest = max(map(len, lines))
            if not (batch := safe_amount(regex, longest) // (longest or 1)):
                return [regex.test(line, budget) for line in lines]
        search = (regex if len(text) < _SAMPLE else self._hastened).compiled(text.isascii()).search
        if batch >= len(lines):
            budget.tick()
            return map(search, lines)
        marks: list[object] = []
        for start in range(0, len(lines), batch):
            budget.tick()
            marks += map(bool, map(search, lines[start : start + batch]))
        return marks

    @lazy
    def _hastened(self) -> Regex:
        return hastened(self._regex.node)

    @lazy
    def _words(self) -> list[str]:
        regex = self._regex
        if regex.literal or regex.node.longest > _NARROW:
            return [regex.literal] if regex.literal else []
        words = _spellings(regex.node, regex.folds)
        return words if len(words) <= _MOST_WORDS else []
