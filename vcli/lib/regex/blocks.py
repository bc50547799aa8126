"""Finds or replaces the matches in many lines with one call of `re`, by a pattern that cannot leave its line."""

from __future__ import annotations

from itertools import chain, repeat

from vcli.lib.regex import tree
from vcli.lib.regex.classes import NEWLINE
from vcli.lib.regex.haste import quick_start, safe_amount
from vcli.lib.regex.pattern import STRIDE, Regex
from vcli.lib.regex.tree import Concat, Group, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence

    from vcli.limits import Budget

    Template = Sequence[str | int]  # text, and the numbers of groups

_LINE_ANCHORS: dict[Node, Node] = {
    tree.TEXT_START: tree.LINE_START,
    tree.TEXT_END: tree.LINE_END,
    tree.LAST_LINE_END: tree.LINE_END,
}
_REST_OF_LINE = Group(tree.Repeat(tree.NOT_NEWLINE), 0)
_LINE_BREAK = tree.literal("\n")
_ROOMY = 2048  # pieces at least this long are not worth measuring the lines for


def confined(node: Node, keep_groups: bool = True) -> Node:
    """The pattern that finds in a block what `node` finds in each of its lines."""
    if isinstance(node, tree.Chars):
        return node.without_newline() if node.first & NEWLINE else node
    children = [confined(child, keep_groups) for child in node.children]
    if isinstance(node, Group) and not keep_groups:
        return children[0]
    return _LINE_ANCHORS.get(node) or tree.rebuilt(node, children)


def piece_bounds(regex: Regex, text: str, budget: Budget) -> Iterator[tuple[int, int]] | None:
    """Runs of lines that `re` is quick on, without the breaks between them. None if a line is too long."""
    amount = min(regex.safe_length, STRIDE)
    if amount < min(len(text), _ROOMY):
        amount = safe_amount(regex, max(map(len, text.split("\n"))))
        amount = min(amount, STRIDE)
    ends = [-1]
    while len(text) - ends[-1] - 1 > amount:
        if (end := text.rfind("\n", ends[-1] + 1, ends[-1] + 2 + amount)) < 0 or not amount:
            return None
        ends.append(end)

    def each() -> Iterator[tuple[int, int]]:
        for before, end in zip(ends, [*ends[1:], len(text)], strict=True):
            budget.tick()
            yield before + 1, end

    return each() if regex.safe_length >= 0 else None


def _pieces(regex: Regex, text: str, budget: Budget) -> Iterator[str] | None:
    bounds = piece_bounds(regex, text, budget)
    return None if bounds is None else (text[start:end] for start, end in bounds)


class BlockFinder:
    """All the matches in a block, as `grep -o` prints them."""

    def __init__(self, regex: Regex) -> None:
        self._regex = regex
        self._block: Regex | None = None
        if tree.has(regex.node, tree.Backreference):
            return
        items = tree.sequence(confined(regex.node, keep_groups=False))
        if tree.KEEP in items:
            at = items.index(tree.KEEP)
            items[at:] = [Group(Concat(items[at + 1 :]), 1)]
        node = Concat(items)
        # After an empty match `re` tries for a longer one at the same place, where a lazy pattern would find one.
        if regex.exact if regex.posix else node.shortest and tree.KEEP not in node.walk():
            self._block = Regex(quick_start(node))

    def find(self, text: str, budget: Budget) -> list[str] | None:
        """The matches that are not empty. None if they must be sought line by line."""
        if self._block and len(text) <= min(self._regex.safe_length, STRIDE):
            budget.tick()
            return list(filter(None, self._block.compiled(text.isascii()).findall(text)))
        if not self._block or not (pieces := _pieces(self._regex, text, budget)):
            return None
        return list(filter(None, chain.from_iterable(map(self._block.compiled(text.isascii()).findall, pieces))))


class BlockReplacer:
    """Replaces the first match of each line, or with `every` all of them, in text that is ASCII or is not."""

    def __init__(self, regex: Regex, template: Template, every: bool, is_ascii: bool) -> None:
        self._regex = regex
        self._template = list(template)
        self._before = self._after = ""  # put around the text, so that each line has a break to match
        self._is_ascii = is_ascii
        items = self._once_a_line(every) if regex.exact else None
        self._block = None if items is None else Regex(quick_start(Concat(items)))

    def _once_a_line(self, every: bool) -> list[Node] | None:
        """The pattern for a block, with the template changed to suit it. None if there is no such pattern."""
        regex = self._regex
        items = tree.sequence(confined(regex.node))
        flat = tree.flatten(regex.node)
        refers = tree.has(regex.node, tree.Backreference)
        # What starts with `.*` can only match at the start of a line, unless an invalid byte stops the dot.
        open_start = self._is_ascii and not refers and flat and tree.is_dot_star(flat[0])
        # A line break is much quicker to find than an anchor.
        if items[:1] == [tree.LINE_START] or open_start:
            self._before = "\n"
            items = items[items[0] is tree.LINE_START :]
        elif items[-1:] == [tree.LINE_END]:
            self._after = "\n"
            items = items[:-1]
        elif not regex.node.shortest and (self._template or not every):
            return None
        groups = regex.groups
        if 0 in self._template:
            if refers:
                return None
            items, groups = [Group(Concat(items), 0)], groups + 1
            self._template = [part if isinstance(part, str) else part + 1 for part in self._template]
        if self._before:
            self._template.insert(0, "\n")
            return [_LINE_BREAK, *items]
        if self._after:
            self._template.append("\n")
            return [*items, _LINE_BREAK]
        if not every:
            self._template.append(groups + 1)
            return [*items, _REST_OF_LINE]
        return items

    def replace(self, text: str, budget: Budget) -> str | None:
        """The new text. None if it must be made line by line."""
        growth = sum(len(part) if isinstance(part, str) else 1 for part in self._template) + 1
        if not self._block or growth * (len(text) + 1) > budget.limits.value_bytes:
            return None
        pieces = _pieces(self._regex, text, budget)
        return None if pieces is None else "\n".join([self._replace_in(self._block, piece) for piece in pieces])

    def _replace_in(self, block: Regex, piece: str) -> str:
        text = self._before + piece + self._after
        words = [part for part in self._template if isinstance(part, str)]
        if len(words) < len(self._template):
            text = self._fill_in(block, text)
        elif block.literal:
            text = text.replace(block.literal, "".join(words))
        else:
            text = block.compiled(self._is_ascii).sub("".join(words).replace("\\", "\\\\"), text)
        return text[len(self._before) : len(text) - len(self._after)]

    def _fill_in(self, block: Regex, text: str) -> str:
        """`split` gives each group as a column of a table, far faster than `sub` expands a template for each match."""
        pattern = block.compiled(self._is_ascii)
        found = pattern.split(text)
        stride = pattern.groups + 1
        count = len(found) // stride
        width = len(self._template) + 1
        new = [""] * (count * width + 1)
        new[::width] = found[::stride]
        for column, part in enumerate(self._template, 1):
            values: Iterable[str] = repeat(part, count) if isinstance(part, str) else found[part::stride]
            new[column::width] = values
        return "".join(filter(None, new))  # a group that took no part is None
