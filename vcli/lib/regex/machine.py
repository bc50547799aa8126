"""The matcher for what `re` would get wrong or take too long over. It watches the deadline.

It backtracks, but remembers each fork that it has stood at, at each position, and never stands there twice. So
without backreferences and lookaround a search takes at most the pattern's size times the text's length.
"""

from __future__ import annotations

from itertools import takewhile

from vcli.lib.regex import tree
from vcli.lib.regex.classes import ASCII, WIDE
from vcli.lib.regex.translate import ascii_set, compile_source, translate
from vcli.lib.regex.tree import UNBOUNDED, Node

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from vcli.limits import Budget

    Marks = tuple[int, ...]  # where each group starts and ends, or -1
    Code = list[tuple[int, Any, Any]]

CHAR, FORK, JUMP, MARK, ANCHOR, REFERENCE, NESTED, ACCEPT = range(8)
_STATE_BYTES = 64  # roughly what remembering one fork takes
_GLANCE = 4096  # steps between two looks at the budget
_HEAD = 16  # leading characters that `re` looks for, before the machine tries a place
_STRIDE = 1 << 18  # characters passed over between two looks at it


class _Membership(dict[str, bool]):
    """Whether a character is in a set. Each is worked out when it is first seen."""

    def __init__(self, chars: tree.Chars) -> None:
        self.chars = chars

    def __missing__(self, char: str) -> bool:
        if char.isascii():
            self[char] = member = bool(self.chars.first >> ord(char) & 1)
        else:
            member = bool(compile_source(translate(self.chars, wide=True)).match(char))
            if len(self) < 4096:
                self[char] = member
        return member


class _Assembler:
    def __init__(self) -> None:
        self.code: Code = []
        self.sets: dict[Node, _Membership] = {}

    def emit(self, operation: int, first: Any = None, second: Any = None) -> int:
        self.code.append((operation, first, second))
        return len(self.code) - 1

    def add(self, node: Node) -> None:
        if isinstance(node, tree.Chars):
            self.emit(CHAR, self.sets.setdefault(node, _Membership(node)))
        elif isinstance(node, tree.Concat):
            for item in node.children:
                self.add(item)
        elif isinstance(node, tree.Choice):
            self.add_choice(node)
        elif isinstance(node, tree.Repeat):
            self.add_repeat(node)
        elif isinstance(node, tree.Group):
            self.emit(MARK, 2 * node.number)
            self.add(node.body)
            self.emit(MARK, 2 * node.number + 1)
        elif node is tree.KEEP:
            self.emit(MARK, 0)
        elif isinstance(node, tree.Anchor):
            self.emit(ANCHOR, compile_source(node.source).match)
        elif isinstance(node, tree.Backreference):
            self.emit(REFERENCE, 2 * node.number, node.fold)
        else:
            start = self.emit(NESTED)
            self.add(node.body)
            self.code[start] = (NESTED, node, self.emit(ACCEPT) + 1)

    def add_choice(self, node: tree.Choice) -> None:
        exits = []
        for branch in node.children[:-1]:
            fork = self.emit(FORK)
            self.add(branch)
            exits.append(self.emit(JUMP))
            self.code[fork] = (FORK, fork + 1, len(self.code))
        self.add(node.children[-1])
        for jump in exits:
            self.code[jump] = (JUMP, len(self.code), None)

    def add_repeat(self, node: tree.Repeat) -> None:
        for _ in range(node.least):
            self.add(node.body)
        forks = []
        for _ in range(1 if node.most == UNBOUNDED else node.most - node.least):
            forks.append(self.emit(FORK))
            self.add(node.body)
        if node.most == UNBOUNDED:
            self.emit(JUMP, forks[0])
        end = len(self.code)
        for fork in forks:
            self.code[fork] = (FORK, end, fork + 1) if node.mode == tree.LAZY else (FORK, fork + 1, end)


class Machine:
    """With `longest` it gives POSIX's match, and otherwise the first that it finds, as Perl does."""

    def __init__(self, node: Node, groups: int, longest: bool) -> None:
        assembler = _Assembler()
        assembler.add(node)
        assembler.emit(ACCEPT)
        self._code = assembler.code
        self._longest = longest
        self._unset: Marks = (-1,) * (2 * groups + 1)
        self._referenced = sorted({2 * part.number for part in node.walk() if isinstance(part, tree.Backreference)})
        head = list(takewhile(lambda item: isinstance(item, tree.Chars), tree.flatten(node)[:_HEAD]))
        starters = ascii_set(node.first & ASCII) + (r"|[^\0-\x7f]" if node.first & WIDE else "")
        starters = translate(tree.Concat(head), wide=True) if len(head) > 1 else starters
        self._next_start = compile_source(starters if node.shortest else "").search

    def search(self, text: str, budget: Budget, start: int, any_match: bool = False) -> Marks | None:
        seen: set[object] = set()  # shared by all starts: what failed from one fails from the next
        horizon = start
        while start <= len(text):
            if not (candidate := self._next_start(text, start, start + _STRIDE + _HEAD)):
                budget.tick()
                start += _STRIDE
                continue
            start = candidate.start()
            if self._referenced or (len(seen) > 1 << 18 and start > horizon):
                # Forget what lies behind. Doing so only now and then keeps the work done twice in proportion.
                horizon = start + len(seen) // 4
                seen.clear()
            if marks := self.match(text, budget, start, seen, any_match):
                return marks
            start += 1
        return None

    def match(
        self, text: str, budget: Budget, start: int, seen: set[object] | None = None, any_match: bool = False
    ) -> Marks | None:
        best: Marks | None = None
        for end, marks in self._run(text, budget, 0, start, (start, *self._unset), set() if seen is None else seen):
            if best is None or end > best[1]:
                best = (marks[0], end, *marks[2:])
            if any_match or not self._longest or end == len(text):
                break
        return best

    def ends(self, text: str, budget: Budget, start: int = 0) -> set[int]:
        """Every position at which a match from `start` can end."""
        return {end for end, _ in self._run(text, budget, 0, start, (start, *self._unset), set())}

    def _run(
        self, text: str, budget: Budget, step: int, at: int, marks: Marks, seen: set[object]
    ) -> Iterator[tuple[int, Marks]]:
        """Each way to reach an ACCEPT from instruction `step`, the preferred first."""
        code, referenced = self._code, self._referenced
        size, length = len(code), len(text)
        pending = [(step, at, marks)]
        patience = 0
        while pending:
            step, at, marks = pending.pop()
            while True:
                if (patience := patience - 1) < 0:
                    patience = _GLANCE
                    budget.tick()
                    budget.check_size(len(seen) * _STATE_BYTES)
                operation, first, second = code[step]
                step += 1
                if operation == CHAR:
                    if at >= length or not first[text[at]]:
                        break
                    at += 1
                elif operation == FORK:
                    state: object = at * size + step
                    if referenced:
                        state = (state, *[marks[slot : slot + 2] for slot in referenced])
                    if state in seen:
                        break
                    seen.add(state)
                    pending.append((second, at, marks))
                    step = first
                elif operation == JUMP:
                    step = first
                elif operation == MARK:
                    marks = (*marks[:first], at, *marks[first + 1 :])
                elif operation == ANCHOR:
                    if not first(text, at):
                        break
                elif operation == REFERENCE:
                    if (at := _after_repetition(text, at, marks[first], marks[first + 1], second)) < 0:
                        break
                    patience -= (marks[first + 1] - marks[first]) >> 8
                elif operation == NESTED:
                    for end, found in self._nested(first, text, budget, step, at, marks):
                        if referenced or (state := end * size + step) not in seen:
                            pending.append((second, end, found))
                            if not referenced:
                                seen.add(state)
                    break
                else:
                    yield at, marks
                    break

    def _nested(
        self, node: Node, text: str, budget: Budget, step: int, at: int, marks: Marks
    ) -> list[tuple[int, Marks]]:
        """Where matching goes on after a lookaround, an atomic group or a complement, whose body starts at `step`."""
        if isinstance(node, tree.Look) and node.behind:
            starts = range(at - node.body.shortest, max(at - node.body.longest, 0) - 1, -1)
            ways: Iterator[tuple[int, Marks]] = (
                way for start in starts for way in self._run(text, budget, step, start, marks, set()) if way[0] == at
            )
        else:
            ways = self._run(text, budget, step, at, marks, set())
        if isinstance(node, tree.Complement):
            matched = {end for end, _ in ways}
            return [(end, marks) for end in range(at, len(text) + 1) if end not in matched]
        way = next(ways, None)
        if not isinstance(node, tree.Look):
            return [way] if way else []
        return [(at, way[1] if way else marks)] if node.negated == (way is None) else []


def _after_repetition(text: str, at: int, start: int, end: int, fold: bool) -> int:
    """Where a copy of `text[start:end]` that stands at `at` ends, or -1."""
    if start < 0 or end < start:
        return -1
    wanted, found = text[start:end], text[at : at + end - start]
    return at + len(found) if wanted == found or (fold and wanted.lower() == found.lower()) else -1
