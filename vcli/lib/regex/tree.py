"""The tree that every flavour of regex, and every glob, is parsed into. Nodes never change, and may be shared."""

from __future__ import annotations

from functools import lru_cache

from vcli.lib.regex.classes import ASCII, EVERY, NEWLINE, WIDE, WIDE_WORD, class_mask, range_mask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

UNBOUNDED = 1 << 60
GREEDY, LAZY, POSSESSIVE = "", "?", "+"  # the last is for `re` alone
CAPITALS = range_mask(ord("A"), ord("Z"))


class RegexError(ValueError):
    """A pattern that cannot be compiled. The message is worded as GNU's library words it."""


class Node:
    """A match is `shortest` to `longest` characters long, and begins with one in the mask `first`.

    `size` is the number of nodes once counted repeats are written out.
    """

    __slots__ = ("children", "first", "longest", "shortest", "size")

    def __init__(
        self, first: int = 0, shortest: int = 0, longest: int = 0, children: Sequence[Node] = (), size: int = 1
    ) -> None:
        self.first = first
        self.shortest = shortest
        self.longest = longest
        self.children = children
        self.size = size

    @property
    def body(self) -> Node:
        return self.children[0]

    def walk(self) -> list[Node]:
        nodes = [self]
        for node in nodes:
            nodes += node.children
        return nodes


class Chars(Node):
    """One character of a set. `fold` adds the other case; with `valid` no invalid UTF-8 is a member."""

    __slots__ = ("classes", "fold", "literal", "negated", "ranges", "valid")

    def __init__(
        self,
        ranges: Sequence[tuple[int, int]] = (),
        classes: Sequence[str] = (),
        negated: bool = False,
        fold: bool = False,
        valid: bool = False,
    ) -> None:
        mask = 0
        for low, high in ranges:
            mask |= range_mask(low, high)
        for name in classes:
            mask |= class_mask(name)
        if fold and (letters := (mask | mask >> 32) & CAPITALS):
            mask |= letters | letters << 32 | WIDE_WORD
        if negated:
            mask = (ASCII & ~mask) | (WIDE & ~WIDE_WORD if "word" in classes else WIDE)
        self.first = mask
        self.shortest = self.longest = self.size = 1
        self.children = ()
        self.ranges = ranges
        self.classes = classes
        self.negated = negated
        self.fold = fold
        self.valid = valid
        single = len(ranges) == 1 and ranges[0][0] == ranges[0][1] and not classes and not negated
        self.literal = chr(ranges[0][0]) if single else ""

    def without_newline(self) -> Chars:
        narrowed = Chars(self.ranges, self.classes, self.negated, self.fold, self.valid)
        narrowed.first &= ~NEWLINE
        narrowed.literal = ""
        return narrowed


class Concat(Node):
    __slots__ = ()

    def __init__(self, items: Sequence[Node]) -> None:
        first = shortest = longest = size = 0
        for item in items:
            if not shortest:
                first |= item.first
            shortest += item.shortest
            longest += item.longest
            size += item.size
        Node.__init__(self, first, shortest, longest, items, size + 1)


class Choice(Node):
    __slots__ = ()

    def __init__(self, branches: Sequence[Node]) -> None:
        first, shortest, longest, size = 0, UNBOUNDED, 0, 1
        for branch in branches:
            first |= branch.first
            shortest = min(shortest, branch.shortest)
            longest = max(longest, branch.longest)
            size += branch.size
        Node.__init__(self, first, shortest, longest, branches, size)


class Repeat(Node):
    __slots__ = ("least", "mode", "most")

    def __init__(self, body: Node, least: int = 0, most: int = UNBOUNDED, mode: str = GREEDY) -> None:
        copies = least + 1 if most == UNBOUNDED else most
        Node.__init__(self, body.first, body.shortest * least, body.longest * most, (body,), body.size * copies + 1)
        self.least = least
        self.most = most
        self.mode = mode


class Group(Node):
    __slots__ = ("number",)

    def __init__(self, body: Node, number: int) -> None:
        Node.__init__(self, body.first, body.shortest, body.longest, (body,), body.size + 1)
        self.number = number


class Atomic(Node):
    """Keeps the first way that its body matches."""

    __slots__ = ()

    def __init__(self, body: Node) -> None:
        Node.__init__(self, body.first, body.shortest, body.longest, (body,), body.size + 1)


class Look(Node):
    __slots__ = ("behind", "negated")

    def __init__(self, body: Node, behind: bool, negated: bool) -> None:
        Node.__init__(self, children=(body,), size=body.size + 1)
        self.behind = behind
        self.negated = negated


class Complement(Node):
    """Any text that the body does not match: a glob's `!(...)`."""

    __slots__ = ()

    def __init__(self, body: Node) -> None:
        Node.__init__(self, EVERY, 0, UNBOUNDED, (body,), body.size + 1)


class Backreference(Node):
    __slots__ = ("fold", "number")

    def __init__(self, number: int, fold: bool) -> None:
        Node.__init__(self, EVERY, 0, UNBOUNDED)
        self.number = number
        self.fold = fold


class Anchor(Node):
    """A test of the position, as `re` spells it. `before` is the mask of the characters that can follow there."""

    __slots__ = ("before", "source")

    def __init__(self, source: str, before: int = EVERY) -> None:
        Node.__init__(self)
        self.source = source
        self.before = before


TEXT_START, TEXT_END = Anchor(r"\A"), Anchor(r"\Z", 0)
LINE_START, LINE_END = Anchor("(?m:^)"), Anchor("(?m:$)", NEWLINE)
LAST_LINE_END = Anchor("$", NEWLINE)
BOUNDARY, NO_BOUNDARY = Anchor(r"\b"), Anchor(r"(?!\b)")
ASCII_BOUNDARY, NO_ASCII_BOUNDARY = Anchor(r"(?a:\b)"), Anchor(r"(?!(?a:\b))")
WORD_START, WORD_END = Anchor(r"\b(?=\w)"), Anchor(r"\b(?!\w)", class_mask("^word"))
NO_WORD_BEFORE, NO_WORD_AFTER = Anchor(r"(?<!\w)"), Anchor(r"(?!\w)", class_mask("^word"))
KEEP = Anchor("")  # \K: the match is reported from here
ANY = Chars(negated=True)
NOT_NEWLINE = Chars([(10, 10)], negated=True)
NOTHING = Chars()


@lru_cache(maxsize=1024)
def literal(char: str, fold: bool = False) -> Chars:
    return Chars([(ord(char), ord(char))], fold=fold and char.lower() != char.upper())


def concat(items: Sequence[Node]) -> Node:
    return items[0] if len(items) == 1 else Concat(items)


def choice(branches: Sequence[Node]) -> Node:
    return Choice(branches) if len(branches) > 1 else branches[0] if branches else NOTHING


def word(text: str, fold: bool = False) -> Node:
    return concat([literal(char, fold) for char in text])


def any_word(words: Iterable[str], fold: bool = False) -> Node:
    """The longest of the words, as a trie: thousands of them cost little more to try than a few."""
    distinct = list(set(words))
    if len(distinct) < 2:
        return choice([word(text, fold) for text in distinct])
    first, last = min(distinct), max(distinct)
    shared = first[: next((at for at, char in enumerate(first) if char != last[at]), None)]
    by_initial: dict[str, list[str]] = {}
    for text in distinct:
        by_initial.setdefault(text[len(shared) : len(shared) + 1], []).append(text[len(shared) :])
    branches = [any_word(by_initial[initial], fold) for initial in sorted(by_initial, reverse=True)]
    return concat([*(literal(char, fold) for char in shared), Choice(branches)])


def rebuilt(node: Node, children: Sequence[Node]) -> Node:
    """A node like this one, with other children."""
    if isinstance(node, (Concat, Choice)):
        return type(node)(children)
    if isinstance(node, (Atomic, Complement)):
        return type(node)(children[0])
    if isinstance(node, Repeat):
        return Repeat(children[0], node.least, node.most, node.mode)
    if isinstance(node, Group):
        return Group(children[0], node.number)
    return Look(children[0], node.behind, node.negated) if isinstance(node, Look) else node


def sequence(node: Node) -> list[Node]:
    """The nodes that are matched one after another. Groups stay whole."""
    return [item for child in node.children for item in sequence(child)] if isinstance(node, Concat) else [node]


def has(node: Node, kind: type[Node]) -> bool:
    return kind in map(type, node.walk())


def flatten(node: Node) -> list[Node]:
    """The nodes that are matched one after another, seen through groups."""
    if not isinstance(node, (Concat, Group)):
        return [node]
    items: list[Node] = []
    for child in node.children:
        items += flatten(child) if child.children else () if isinstance(child, Concat) else (child,)
    return items


def is_dot_star(node: Node) -> bool:
    """Whether it runs greedily to the end of the line, at least."""
    return (
        isinstance(node, Repeat)
        and (node.least, node.most, node.mode) == (0, UNBOUNDED, GREEDY)
        and isinstance(body := node.body, Chars)
        and body.negated
        and not body.classes
        and all(span == (10, 10) for span in body.ranges)
    )
