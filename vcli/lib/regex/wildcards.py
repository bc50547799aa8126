"""The globs that need more than `str`'s methods, parsed into the same tree as a regex."""

from __future__ import annotations

from vcli.lib.lazy import lazy
from vcli.lib.plain_globs import Glob
from vcli.lib.regex import tree
from vcli.lib.regex.classes import CLASSES
from vcli.lib.regex.parser import SIMPLE_REPEATS, UNMATCHED_BRACKET, ExtendedParser
from vcli.lib.regex.pattern import Regex
from vcli.lib.regex.tree import Chars, Node, RegexError, Repeat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget

_STAR = Repeat(tree.ANY)
_LAZY_STAR = Repeat(tree.ANY, mode=tree.LAZY)


class _GlobParser(ExtendedParser):
    class_names = frozenset(CLASSES)
    negations = "!^"

    def __init__(self, text: str, extglob: bool, fold: bool) -> None:
        super().__init__(text, fold)
        self.extglob = extglob
        self.unclosed = ""  # the openers that were once left unclosed, and are plain text from there on

    def items(self) -> list[Node]:
        items: list[Node] = []
        while self.at < len(self.text) and not (self.depth and self.text[self.at] in "|)"):
            item = self.item(self.take_char(""))
            if not (item is _STAR and items and items[-1] is _STAR):
                items.append(item)
        return items

    def item(self, char: str) -> Node:
        start = self.at
        if self.extglob and char in "?*+@!" and "(" not in self.unclosed and self.take("("):
            if group := self.pattern_list(char):
                return group
            self.unclosed += "("
        elif char == "[" and "[" not in self.unclosed:
            try:
                return self.bracket()
            except RegexError as error:
                if str(error) == UNMATCHED_BRACKET:
                    self.unclosed += "[" * ("]" not in self.text[start + 2 :])
        self.at = start
        if char == "\\" and start < len(self.text):
            return tree.literal(self.take_char(""), self.fold)
        return _STAR if char == "*" else tree.ANY if char == "?" else tree.literal(char, self.fold)

    def pattern_list(self, kind: str) -> Node | None:
        self.depth += 1
        self.check_nesting(0)
        branches = [tree.concat(self.items())]
        while self.take("|"):
            branches.append(tree.concat(self.items()))
        self.depth -= 1
        if not self.take(")"):
            return None
        body = tree.choice(branches)
        return body if kind == "@" else tree.Complement(body) if kind == "!" else Repeat(body, *SIMPLE_REPEATS[kind])

    def bracket_escape(self) -> int | str:
        return ord(self.take_char(UNMATCHED_BRACKET))

    def char_range(self, low: int, high: int | str) -> tuple[int, int]:
        return low, -1 if isinstance(high, str) else high

    def char_set(self, ranges: list[tuple[int, int]], classes: list[str], negated: bool) -> Chars:
        return Chars([(low, high) for low, high in ranges if low <= high], classes, negated, self.fold)

    def check_bracket(self, inside: str) -> None:
        """In a glob `[:space:]` is a set like any other."""


def _mirrored(node: Node) -> Node:
    """The tree that matches the same texts written backwards."""
    return node if node is _STAR else tree.rebuilt(node, [_mirrored(child) for child in reversed(node.children)])


class _Prefixes:
    """Finds the matches of a glob's items at the start of a text."""

    def __init__(self, items: list[Node]) -> None:
        self._longest = Regex(tree.Concat([tree.TEXT_START, *items]))
        self._shortest = None
        if all(item is _STAR or isinstance(item, Chars) for item in items):
            lazy = [_LAZY_STAR if item is _STAR else item for item in items]
            self._shortest = Regex(tree.Concat([tree.TEXT_START, *lazy]), posix=False)

    def end(self, text: str, budget: Budget, longest: bool) -> int | None:
        regex = self._longest if longest else self._shortest
        if regex is None:
            return min(self._longest.machine.ends(text, budget), default=None)
        match = regex.search(text, budget)
        return match.end() if match else None


class TreeGlob(Glob):
    def __init__(self, pattern: str, extglob: bool, ignore_case: bool) -> None:
        self._items = _GlobParser(pattern, extglob, ignore_case).items()
        self._anywhere = Regex(tree.Concat(self._items))
        self.literal = self._anywhere.literal or None

    @lazy
    def _whole(self) -> Regex:
        items = [tree.TEXT_START, *self._items, tree.TEXT_END]
        if items[-2] is _STAR:
            del items[-2:]
        if items[1:2] == [_STAR]:
            del items[:2]
        return Regex(tree.Concat(items))

    @lazy
    def _forwards(self) -> _Prefixes:
        return _Prefixes(self._items)

    @lazy
    def _backwards(self) -> _Prefixes:
        return _Prefixes([_mirrored(item) for item in reversed(self._items)])

    def matches(self, text: str, budget: Budget) -> bool:
        return self._whole.test(text, budget)

    def prefix(self, text: str, budget: Budget, longest: bool) -> int | None:
        return self._forwards.end(text, budget, longest)

    def suffix(self, text: str, budget: Budget, longest: bool) -> int | None:
        length = self._backwards.end(text[::-1], budget, longest)
        return None if length is None else len(text) - length

    def search(self, text: str, budget: Budget, pos: int = 0) -> tuple[int, int] | None:
        match = self._anywhere.search(text, budget, pos)
        return match.span() if match else None
