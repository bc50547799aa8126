"""How to get the most out of one call of `re`."""

from __future__ import annotations

from vcli.lib.regex import tree
from vcli.lib.regex.classes import EVERY
from vcli.lib.regex.pattern import Regex
from vcli.lib.regex.tree import Chars, Node, Repeat

_WORD_EDGES = (tree.BOUNDARY, tree.ASCII_BOUNDARY, tree.WORD_START, tree.NO_WORD_BEFORE)


def hastened(node: Node) -> Regex:
    """The same pattern, arranged for `re`. Only its `compiled` is of use."""
    return Regex(quick_start(_unyielding(node, 0)))


def _unyielding(node: Node, follow: int) -> Node:
    """With no way back into a repeat whose characters cannot come next. `follow` is the mask of those that can."""
    if isinstance(node, Repeat) and node.mode == tree.GREEDY and not node.first & follow:
        # Some classes are spelled with a lookahead, which early releases of Python 3.11 get wrong in such a repeat.
        if isinstance(body := node.body, Chars) and not body.classes:
            return Repeat(body, node.least, node.most, tree.POSSESSIVE)
    if not isinstance(node, (tree.Concat, tree.Group)):
        return node
    items = []
    for item in reversed(node.children):
        items.append(_unyielding(item, follow))
        if item.shortest:
            follow = item.first
        else:
            follow = item.before if isinstance(item, tree.Anchor) else EVERY
    return tree.rebuilt(node, items[::-1])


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
