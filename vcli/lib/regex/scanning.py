"""Finds the matching lines of a large block with one call of `re`, and never splits it into lines."""

from __future__ import annotations

from itertools import repeat
from operator import add

from vcli.lib.regex import tree
from vcli.lib.regex.blocks import confined, piece_bounds
from vcli.lib.regex.pattern import Regex, ascii_lower
from vcli.lib.regex.tree import Chars, Concat, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

    from vcli.limits import Budget

# Taking the line's break too keeps a line from being found twice. The empty group makes `findall` copy nothing.
_THROUGH_BREAK = [tree.Repeat(tree.NOT_NEWLINE), tree.literal("\n"), tree.Group(Concat([]), 1)]


class Scanner:
    """For a pattern with no backreference. Each line of a `text` ends in a newline. None means a line is too long."""

    def __init__(self, regex: Regex) -> None:
        self._regex = regex
        node = confined(regex.node, keep_groups=False)
        self._lowers = regex.folds and all(_ignores_case(part) for part in node.walk() if isinstance(part, Chars))
        items = _word_first(tree.sequence(_lowered(node) if self._lowers else node))
        self.skips_ahead = bool(items) and _is_letter(items[0])
        self._block = Regex(Concat([*items, *_THROUGH_BREAK]))

    def count(self, text: str, budget: Budget) -> int | None:
        pattern, text = self._prepared(text)
        if len(text) <= self._regex.safe_length:
            budget.tick()
            return len(pattern.findall(text))
        if (bounds := piece_bounds(self._regex, text, budget)) is None:
            return None
        return sum(len(pattern.findall(text, start, end + 1)) for start, end in bounds)

    def spans(self, text: str, budget: Budget) -> tuple[list[int], list[int]] | None:
        """Where the matching lines start, and where their newlines stand."""
        if (bounds := piece_bounds(self._regex, text, budget)) is None:
            return None
        pattern, text = self._prepared(text)
        ends = [match.end() - 1 for start, end in bounds for match in pattern.finditer(text, start, end + 1)]
        return list(map(add, map(text.rfind, repeat("\n"), repeat(0), ends), repeat(1))), ends

    def _prepared(self, text: str) -> tuple[re.Pattern[str], str]:
        return self._block.compiled(text.isascii()), ascii_lower(text) if self._lowers else text


def _is_letter(node: Node) -> bool:
    return isinstance(node, Chars) and bool(node.literal) and not node.fold


def _ignores_case(chars: Chars) -> bool:
    return not (chars.first ^ chars.first >> 32) & tree.CAPITALS


def _lowered(node: Node) -> Node:
    """For text in lower case. `re` skips ahead to a plain letter far sooner than to a set of two."""
    if isinstance(node, Chars) and node.literal.isascii() and node.literal:
        return tree.literal(node.literal.lower())
    return tree.rebuilt(node, [_lowered(child) for child in node.children])


def _word_first(items: list[Node]) -> list[Node]:
    """Start at the longest plain word that lies at a fixed distance from the start, and look behind for the rest."""
    best, start = slice(0, 0), 0
    for at, item in enumerate(items):
        if _is_letter(item):
            best = max(best, slice(start, at + 1), key=lambda word: word.stop - word.start)
        elif item.shortest == item.longest and not tree.has(item, tree.Look):
            start = at + 1
        else:
            break
    if not best.start:
        return items
    behind = tree.Look(Concat(items[: best.stop]), behind=True, negated=False)
    return [*items[best], behind, *items[best.stop :]]
