"""How to get the most out of one call of `re`."""

from __future__ import annotations

from vcli.lib.regex import tree
from vcli.lib.regex.pattern import Regex
from vcli.lib.regex.tree import Chars, Node, Repeat

_WORD_EDGES = (tree.BOUNDARY, tree.ASCII_BOUNDARY, tree.WORD_START, tree.NO_WORD_BEFORE)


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
