"""What can be known of a tree beforehand: whether backtracking finds the longest match, and what it can cost."""

from __future__ import annotations

from vcli.lib.regex import tree
from vcli.lib.regex.classes import ASCII, EVERY
from vcli.lib.regex.tree import UNBOUNDED, Anchor, Atomic, Chars, Choice, Concat, Group, Look, Node, Repeat

STEPS = 4e7  # the most that one call of `re` may take at worst: a few tenths of a second
_UNROLLED = 12  # a repeat with a higher count is judged as an endless one
_MOST_CLUES = 6
_HOPELESS = 50  # a degree that stands for exponential cost


def first_is_longest(node: Node) -> bool:
    """Whether the first match that greedy backtracking finds is sure to be the longest, as POSIX wants."""
    items = tree.flatten(node)
    if items and (items[-1] is tree.TEXT_END or (tree.is_dot_star(items[-1]) and items[-1].first == EVERY)):
        return True
    # In a run of fixed-width parts and repeated sets, taking each boundary from whichever of two matches has it later
    # gives a match too. So the greediest match of such a run also ends last.
    follow = 0
    while items and _is_flat(items[-1]):
        follow = _first_then(items.pop(), follow)
    return _is_deterministic(Concat(items), follow)


def _is_flat(node: Node) -> bool:
    if node.shortest == node.longest:
        return True
    return isinstance(node, Repeat) and node.body.shortest == node.body.longest == 1


def _first_then(node: Node, follow: int) -> int:
    return node.first if node.shortest else node.first | follow


def _is_deterministic(node: Node, follow: int) -> bool:
    """Whether the text settles every choice in `node`, when a character of the mask `follow` comes after it."""
    if isinstance(node, (Chars, Anchor)):
        return True
    if isinstance(node, (Concat, Group, Atomic)):
        for item in reversed(node.children):
            if not _is_deterministic(item, follow):
                return False
            follow = _first_then(item, follow)
        return True
    if isinstance(node, Choice):
        return _excludes_others(node, follow) and all(_is_deterministic(branch, follow) for branch in node.children)
    if isinstance(node, Repeat):
        if not node.body.shortest or (node.least < node.most and node.first & follow):
            return False
        return _is_deterministic(node.body, follow | node.first if node.most > 1 else follow)
    return False


def _excludes_others(node: Node, follow: int) -> bool:
    """Whether at most one branch can go on from any position. Only the last may match nothing."""
    if not all(branch.shortest for branch in node.children[:-1]):
        return False
    initials = [_initial(branch, follow) for branch in node.children]
    seen = 0
    for initial in initials:
        if seen & initial:
            return len(initials) <= 64 and _differ_early(node)
        seen |= initial
    return True


def _initial(branch: Node, follow: int) -> int:
    """The mask of its first character, less the wide bits that a letter has only for ignoring case."""
    head = branch.body if isinstance(branch, Concat) and branch.children else branch
    plain = isinstance(head, Chars) and head.literal and head.literal.isascii()
    return head.first & ASCII if plain else _first_then(branch, follow)


def _differ_early(node: Node) -> bool:
    """Whether each two branches differ somewhere in the single characters that they begin with."""
    heads: list[list[Chars]] = []
    for branch in node.children:
        head: list[Chars] = []
        for item in tree.flatten(branch):
            if not isinstance(item, Chars):
                break
            head.append(item)
        if not all(any(map(_are_disjoint, head, other)) for other in heads):
            return False
        heads.append(head)
    return True


def _are_disjoint(one: Chars, other: Chars) -> bool:
    if one.literal and other.literal and one.literal.lower() != other.literal.lower():
        return True
    return not one.first & other.first


class Cost:
    """What trying the rest of a pattern at one position can waste: `weight * n**degree / degree!` steps.

    It fails at once unless the next character is in the mask `first`. If `sure`, it cannot fail.
    """

    __slots__ = ("degree", "first", "sure", "weight")

    def __init__(self, first: int, sure: bool, weight: float, degree: int) -> None:
        self.first = first
        self.sure = sure
        self.weight = weight if weight < STEPS * STEPS else STEPS * STEPS
        self.degree = degree if degree < _HOPELESS else _HOPELESS

    @property
    def safe_length(self) -> int:
        """The longest text on which the cost stays within STEPS."""
        if self.degree >= _HOPELESS or self.weight > STEPS:
            return -1
        room = STEPS / self.weight
        for factor in range(2, self.degree + 1):
            room *= factor
        return int(room ** (1 / self.degree)) - self.degree if self.degree > 1 else int(room * 16)


def search_cost(node: Node) -> Cost:
    """The cost of finding every match in a text."""
    cost = _cost(node, Cost(EVERY, True, 1, 0))
    items = tree.flatten(node)
    anchored = items and items[0] is tree.TEXT_START
    return Cost(cost.first, cost.sure, cost.weight, max(1, cost.degree) if anchored else cost.degree + 1)


def _cost(node: Node, rest: Cost) -> Cost:
    if isinstance(node, Chars):
        return Cost(node.first, False, rest.weight + (0.1 if rest.degree else 1), rest.degree)
    if isinstance(node, Anchor):
        return Cost(rest.first & node.before, False, rest.weight + 1, rest.degree)
    if isinstance(node, (Concat, Group)):
        for item in reversed(node.children):
            rest = _cost(item, rest)
        return rest
    if isinstance(node, Choice):
        return _choice_cost(node, rest)
    if isinstance(node, Repeat):
        return _repeat_cost(node, rest)
    if isinstance(node, (Look, Atomic)):
        inner = _cost(node.body, Cost(EVERY, False, 1, 0))
        return Cost(EVERY, False, inner.weight + rest.weight, max(inner.degree, rest.degree))
    if isinstance(node, tree.Backreference):
        return Cost(EVERY, False, rest.weight + 1, max(1, rest.degree))
    return Cost(EVERY, False, 1, _HOPELESS)


def _choice_cost(node: Choice, rest: Cost) -> Cost:
    costs = [_cost(branch, rest) for branch in node.children]
    weights = [cost.weight for cost in costs]
    weight = max(weights) + len(costs) if _excludes_others(node, rest.first) else sum(weights)
    first = node.first if node.shortest else EVERY
    return Cost(first, any(cost.sure for cost in costs), weight, max(cost.degree for cost in costs))


def _repeat_cost(node: Repeat, rest: Cost) -> Cost:
    body = node.body
    simple = isinstance(body, Chars)
    if node.most <= _UNROLLED and not simple:
        cost = rest
        for count in range(node.most, 0, -1):
            cost = _cost(body, cost)
            if count > node.least:
                cost = Cost(
                    cost.first | rest.first, rest.sure, cost.weight + rest.weight, max(cost.degree, rest.degree)
                )
        return cost
    if not (simple or (body.shortest and _is_deterministic(body, body.first))):
        return Cost(EVERY, False, 1, _HOPELESS)
    first = node.first if node.least else node.first | rest.first
    sure = rest.sure and not node.least
    goes_on_once = rest.sure or _is_deterministic(node, rest.first)
    if simple and (node.most <= _UNROLLED or node.least == node.most):
        tries = 1 if goes_on_once else node.most - node.least + 1
        return Cost(first, sure, rest.weight * tries + node.most, rest.degree)
    weight = rest.weight + (node.least if simple else 4 * body.size * (node.least + 1))
    if rest.sure and (simple or body.longest < UNBOUNDED):
        return Cost(first, sure, weight, rest.degree)
    return Cost(first, sure, weight, max(1, rest.degree) if goes_on_once else rest.degree + 1)


def loop_alphabets(node: Node) -> list[Node] | None:
    """For each long repeat, the characters that it can run over. None if something else makes the pattern costly."""
    alphabets: list[Node] = []
    for part in node.walk():
        if isinstance(part, tree.Complement):
            return None
        if isinstance(part, Repeat) and part.most > _UNROLLED:
            inside = list(part.walk())
            if any(isinstance(inner, tree.Backreference) for inner in inside):
                return None
            alphabets.append(tree.choice([inner for inner in inside if isinstance(inner, Chars)]))
    return alphabets


def clues(node: Node) -> list[list[str]]:
    """Short lists of words, such that every match holds a word of each. Lists of longer words come first."""
    words = [""]
    found: list[list[str]] = []
    for item in tree.flatten(node):
        if isinstance(item, Chars) and item.literal and (item.literal.isascii() or not item.fold):
            words[-1] += item.literal
        elif not isinstance(item, Anchor):
            words.append("")
            if isinstance(item, Choice) and len(item.children) <= _MOST_CLUES:
                inner = [clues(branch) for branch in item.children]
                found += [[word for lists in inner for word in lists[0]]] if all(inner) else []
    found += [[word] for word in words if word]
    short = [words for words in found if len(words) <= _MOST_CLUES]
    return sorted(short, key=lambda words: -min(map(len, words)))[:_MOST_CLUES]
