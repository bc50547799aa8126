"""Finds the matching lines of a large block with a call or a few of `re`, and never splits it into lines."""

from __future__ import annotations

import re
from itertools import repeat
from operator import sub

from vcli.lib.lazy import lazy
from vcli.lib.regex import tree
from vcli.lib.regex.blocks import confined, ignores_case, lowered, piece_bounds
from vcli.lib.regex.haste import quick_start
from vcli.lib.regex.pattern import Regex, ascii_lower
from vcli.lib.regex.tree import Chars, Concat, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vcli.limits import Budget

_REST_OF_LINE = tree.Repeat(tree.NOT_NEWLINE, mode=tree.POSSESSIVE)  # taking it keeps a line from being found twice
_NO_TEXT = tree.Group(Concat([]), 1)  # makes `findall` copy nothing
_BREAK = tree.literal("\n")
_COUNTED = "\0"
_MOST_PASSES = 6  # `re` finds a word about this many times as fast as one of a choice


class Scanner:
    """Make one with `scanner_for`. A `text` is lines with newlines between them. None means a line is too long."""

    def __init__(self, regex: Regex, passes: list[list[Node]], lowers: bool, takes_break: bool = False) -> None:
        """With `takes_break`, the one pass matches the newline after a line."""
        self._regex = regex
        self._past = int(takes_break)
        rest = [] if takes_break else [_REST_OF_LINE]
        self._passes = [Regex(Concat([*items, *rest, _NO_TEXT])) for items in passes]
        self.lowers = lowers
        self.skips_ahead = all(_is_letter(items[0]) for items in passes)
        # Only a pattern that looks for the break before a line needs one before the first.
        self._lead = "\n" * (takes_break or any(items[0] is _BREAK for items in passes))

    def count(self, text: str, budget: Budget) -> int | None:
        padded, is_ascii = self._prepared(text), text.isascii()
        if len(text) > self._regex.safe_length or (len(self._passes) > 1 and _COUNTED in text):
            ends = self._ends(padded, text, budget)
            return None if ends is None else len(ends)
        *earlier, (last, _) = self._counting
        total = 0
        for regex, mark in earlier:
            budget.tick()
            padded, count = regex.compiled(is_ascii).subn(mark, padded)
            total += count
        budget.tick()
        return total + len(last.compiled(is_ascii).findall(padded))

    @lazy
    def _counting(self) -> list[tuple[Regex, str]]:
        """Each pass marks the ends of the lines that it counts, and those after it pass over such lines."""
        unmarked = tree.Look(tree.literal(_COUNTED), behind=True, negated=True)
        passes = []
        for at, regex in enumerate(self._passes):
            *items, rest, _ = regex.node.children
            node = Concat([*items, rest, unmarked, _NO_TEXT]) if at else regex.node
            passes.append((Regex(node), "\n" * (getattr(items[0], "literal", "") == "\n") + _COUNTED))
        return passes

    def spans(self, text: str, budget: Budget) -> tuple[list[int], list[int]] | None:
        """Where the matching lines start and end."""
        if (ends := self._ends(self._prepared(text), text, budget)) is None:
            return None
        if not ends:
            return [], []
        ends = sorted(ends) if isinstance(ends, set) else ends
        if shift := len(self._lead) + self._past:
            ends = list(map(sub, ends, repeat(shift)))
        return [text.rfind("\n", 0, end) + 1 for end in ends], ends

    def _prepared(self, text: str) -> str:
        return self._lead + (ascii_lower(text) if self.lowers else text) + "\n" * self._past

    def _ends(self, padded: str, text: str, budget: Budget) -> list[int] | set[int] | None:
        bounds: Iterable[tuple[int, int]] | None = [(0, len(text))]
        if len(text) > self._regex.safe_length:
            bounds = piece_bounds(self._regex, text, budget)
        if bounds is None:
            return None
        ends: list[int] = []
        shift = len(self._lead) + self._past
        for start, end in bounds:
            for regex in self._passes:
                budget.tick()
                found = regex.compiled(text.isascii()).finditer(padded, start + self._past, end + shift)
                ends += map(re.Match.end, found)
        return ends if len(self._passes) == 1 else set(ends)


def scanner_for(regex: Regex) -> Scanner | None:
    if tree.has(regex.node, tree.Backreference):
        return None
    node = confined(regex.node)
    lowers = regex.folds and ignores_case(node)
    items = tree.sequence(lowered(node) if lowers else node)
    passes = [_best_start(items)]
    at = next((at for at, item in enumerate(items) if isinstance(item, tree.Choice)), -1)
    if at >= 0 and not _is_letter(passes[0][0]) and len(items[at].children) <= _MOST_PASSES:
        each = [_best_start([*items[:at], *tree.sequence(branch), *items[at + 1 :]]) for branch in items[at].children]
        passes = each if all(branch and _is_letter(branch[0]) for branch in each) else passes
    if not all(Concat(items).shortest for items in passes):
        return None
    if not _is_letter(passes[0][0]):
        ending = Concat([*items[:-1], _BREAK])
        if items[-1] is tree.LINE_END and all(map(_has_one_width, items)):
            return Scanner(regex, [[_BREAK, tree.Look(ending, behind=True, negated=False)]], lowers, takes_break=True)
        passes = [tree.sequence(quick_start(Concat(items)))]
    return Scanner(regex, passes, lowers)


def _best_start(items: list[Node]) -> list[Node]:
    """A line break is much quicker to find than an anchor."""
    items = _word_first(items)
    return [_BREAK, *items[1:]] if items[:1] == [tree.LINE_START] else items


def _is_letter(node: Node) -> bool:
    return isinstance(node, Chars) and bool(node.literal) and not node.fold


def _has_one_width(node: Node) -> bool:
    return node.shortest == node.longest and not tree.has(node, tree.Look)


def _word_first(items: list[Node]) -> list[Node]:
    """Start at the longest plain word that lies at a fixed distance from the start, and look behind for the rest."""
    best, start = slice(0, 0), 0
    for at, item in enumerate(items):
        if _is_letter(item):
            best = max(best, slice(start, at + 1), key=lambda word: word.stop - word.start)
        elif _has_one_width(item):
            start = at + 1
        else:
            break
    if not best.start:
        return items
    behind = tree.Look(Concat(items[: best.stop]), behind=True, negated=False)
    return [*items[best], behind, *items[best.stop :]]
