"""Finds or replaces the matches in many lines with one call of `re`, by a pattern that cannot leave its line."""

from __future__ import annotations

from itertools import chain, repeat

from vcli.lib.regex import tree
from vcli.lib.regex.classes import ASCII, NEWLINE
from vcli.lib.regex.haste import hastened, safe_amount
from vcli.lib.regex.pattern import STRIDE, Regex, ascii_lower
from vcli.lib.regex.tree import Concat, Group, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Iterator, Sequence

    from vcli.limits import Budget

    Template = Sequence[str | int]  # text, and the numbers of groups

_LINE_ANCHORS: dict[Node, Node] = {
    tree.TEXT_START: tree.LINE_START,
    tree.TEXT_END: tree.LINE_END,
    tree.LAST_LINE_END: tree.LINE_END,
}
_REST_OF_LINE = Group(tree.Repeat(tree.NOT_NEWLINE), 0)
_LINE_BREAK = tree.literal("\n")
_FEW_FIRST = 8  # with at most so many characters to start a match, searching in lower case is quicker
_MOST_SKIPPED = 20
_ROOMY = 2048  # pieces at least this long are not worth measuring the lines for


def confined(node: Node, groups: Container[int] = ()) -> Node:
    """The pattern that finds in a block what `node` finds in each of its lines, with only these groups."""
    if isinstance(node, tree.Chars):
        return node.without_newline() if node.first & NEWLINE else node
    children = [confined(child, groups) for child in node.children]
    if isinstance(node, Group) and node.number not in groups:
        return children[0]
    return _LINE_ANCHORS.get(node) or tree.rebuilt(node, children)


def ignores_case(node: Node) -> bool:
    sets = (part for part in node.walk() if isinstance(part, tree.Chars))
    return not any((chars.first ^ chars.first >> 32) & tree.CAPITALS for chars in sets)


def lowered(node: Node) -> Node:
    """For text in lower case. `re` skips ahead to a plain letter far sooner than to a set of two."""
    if isinstance(node, tree.Chars) and node.literal.isascii() and node.literal:
        return tree.literal(node.literal.lower())
    return tree.rebuilt(node, [lowered(child) for child in node.children])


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
        self._lowers = False
        if tree.has(regex.node, tree.Backreference):
            return
        items = tree.sequence(confined(regex.node))
        if tree.KEEP in items:
            at = items.index(tree.KEEP)
            items[at:] = [Group(Concat(items[at + 1 :]), 1)]
        node = Concat(items)
        # After an empty match `re` tries for a longer one at the same place, where a lazy pattern would find one.
        if regex.exact if regex.posix else node.shortest and tree.KEEP not in node.walk():
            skips_much = (node.first & ASCII).bit_count() <= _FEW_FIRST
            self._lowers = regex.posix and regex.folds and skips_much and ignores_case(node)
            self._block = hastened(lowered(node) if self._lowers else node)

    def find(self, text: str, budget: Budget) -> list[str] | None:
        """The matches that are not empty. None if they must be sought line by line."""
        if not self._block or not (pieces := _pieces(self._regex, text, budget)):
            return None
        pattern = self._block.compiled(text.isascii())

        def in_own_case(piece: str) -> list[str]:
            return [piece[match.start() : match.end()] for match in pattern.finditer(ascii_lower(piece))]

        matches, *more = map(in_own_case if self._lowers else pattern.findall, pieces)
        matches += chain.from_iterable(more)
        return matches if self._regex.node.shortest and self._regex.posix else list(filter(None, matches))


class BlockReplacer:
    """Replaces a line's first match after those `skipped`, or with `every` all, in text that is ASCII or is not."""

    def __init__(self, regex: Regex, template: Template, every: bool, is_ascii: bool, skipped: int = 0) -> None:
        self._regex = regex
        self._template = list(template)
        self._before = self._after = ""  # put around the text, so that each line has a break to match
        self._is_ascii = is_ascii
        items = None if not regex.exact else self._later(skipped, every) if skipped else self._once_a_line(every)
        self._block = None if items is None else hastened(Concat(items))

    def _later(self, skipped: int, every: bool) -> list[Node] | None:
        """As `_once_a_line`. The first group has the line up to the match."""
        node = self._regex.node
        if every or skipped > _MOST_SKIPPED or not node.shortest or tree.has(node, tree.Backreference):
            return None
        groups = [number for number in range(self._regex.groups + 1) if number in self._template]
        self._template = [1, *(part if isinstance(part, str) else groups.index(part) + 2 for part in self._template)]
        self._before, gap, match = "\n", tree.Repeat(tree.NOT_NEWLINE, mode=tree.LAZY), confined(node, groups)
        earlier = [tree.Atomic(Concat([gap, confined(node)]))] * skipped
        return [Group(Concat([_LINE_BREAK, *earlier, gap]), 0), Group(match, 0) if 0 in groups else match]

    def _once_a_line(self, every: bool) -> list[Node] | None:
        """The pattern for a block, with the template changed to suit it. None if there is no such pattern."""
        regex = self._regex
        flat = tree.flatten(regex.node)
        refers = tree.has(regex.node, tree.Backreference)
        groups = [number for number in range(regex.groups + 1) if number in self._template or (refers and number)]
        items = tree.sequence(confined(regex.node, groups))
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
        if 0 in groups:
            if refers:
                return None
            items = [Group(Concat(items), 0)]
        self._template = [part if isinstance(part, str) else groups.index(part) + 1 for part in self._template]
        if self._before:
            self._template.insert(0, "\n")
            return [_LINE_BREAK, *items]
        if self._after:
            self._template.append("\n")
            return [*items, _LINE_BREAK]
        if not every:
            self._template.append(len(groups) + 1)
            return [*items, _REST_OF_LINE]
        return items

    def replace(self, text: str, budget: Budget) -> str | None:
        """The new text. None if it must be made line by line."""
        growth = sum(len(part) if isinstance(part, str) else 1 for part in self._template) + 1
        if not self._block or growth * (len(text) + 1) > budget.limits.value_bytes:
            return None
        if not (pieces := _pieces(self._regex, text, budget)):
            return None
        before, after = self._before, self._after
        glue = "" if before or after else "\n"
        padded = (f"{before}{piece}{after}" for piece in pieces)
        words = [part for part in self._template if isinstance(part, str)]
        if len(words) < len(self._template):
            text = self._fill_in(self._block, padded, glue)
        elif self._block.literal:
            text = (before + text + after).replace(self._block.literal, "".join(words))
        else:
            template = "".join(words).replace("\\", "\\\\")
            text = glue.join(map(self._block.compiled(self._is_ascii).sub, repeat(template), padded))
        return text[len(before) : len(text) - len(after)]

    def _fill_in(self, block: Regex, pieces: Iterable[str], glue: str) -> str:
        """`split` gives each group as a column of a table, far faster than `sub` expands a template for each match."""
        pattern = block.compiled(self._is_ascii)
        stride, width = pattern.groups + 1, len(self._template) + 1
        found, *more = map(pattern.split, pieces)
        seams = []  # the rows that hold no match, and only part two pieces
        for rows in more:
            seams.append(len(found) // stride)
            found += repeat("", pattern.groups)
            found += rows
        count = len(found) // stride
        new = [""] * (count * width + 1)
        new[::width] = found[::stride]
        for column, part in enumerate(self._template, 1):
            new[column::width] = [part] * count if isinstance(part, str) else found[part::stride]
        seam = [glue] + [""] * (width - 2)
        for row in seams:
            new[row * width + 1 : (row + 1) * width] = seam
        try:
            return "".join(new)
        except TypeError:  # a group that took no part is None
            return "".join(filter(None, new))
