"""A compiled pattern. Each call goes to `str`'s methods, to `re` or to the machine, by the pattern and the text."""

from __future__ import annotations

from functools import lru_cache
from operator import eq

from vcli.lib.lazy import lazy
from vcli.lib.regex import analysis, tree
from vcli.lib.regex.parser import MOST_PATTERN_LENGTH, PERL_FLAVOURS, TOO_BIG, AwkParser, BasicParser, ExtendedParser
from vcli.lib.regex.translate import compile_source, translate
from vcli.lib.regex.tree import Node, RegexError

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable, Iterator, Mapping

    from vcli.lib.regex.machine import Machine
    from vcli.limits import Budget

MOST_NODES = 1_000_000
_SPECIAL = frozenset("\\.[]()*+?{}|^$")
_NOT_PLAIN = False, "", False
_SMALL_RESULT = 1 << 16
_PIECE_BYTES = 16  # what each piece of a split text counts against the value limit
STRIDE = 1 << 21  # characters for one call of `re`, which may make an object for each, or remember each turn of a loop


class Match:
    """The part of `re.Match` that callers may use. A search gives either kind."""

    __slots__ = ("_marks", "string")

    def __init__(self, string: str, marks: tuple[int, ...]) -> None:
        self.string = string
        self._marks = marks

    def span(self, group: int = 0) -> tuple[int, int]:
        return self._marks[2 * group], self._marks[2 * group + 1]

    def start(self, group: int = 0) -> int:
        return self._marks[2 * group]

    def end(self, group: int = 0) -> int:
        return self._marks[2 * group + 1]

    def group(self, group: int = 0) -> str | None:
        start, end = self.span(group)
        return None if start < 0 else self.string[start:end]

    __getitem__ = group

    def groups(self, default: str | None = None) -> tuple[str | None, ...]:
        found = map(self.group, range(1, len(self._marks) // 2))
        return tuple(default if text is None else text for text in found)


class _Pinned:
    """Plain text after `^` or before `$`. Compiling that would cost more than hundreds of tests."""

    def __init__(self, at_start: bool, word: str, at_end: bool) -> None:
        self.word = word
        self.holds: Callable[[str, str], bool] = str.endswith if not at_start else eq if at_end else str.startswith
        self._at_start = at_start

    def search(self, text: str, pos: int) -> Match | None:
        start = 0 if self._at_start else len(text) - len(self.word)
        return Match(text, (start, start + len(self.word))) if start >= pos and self.holds(text, self.word) else None


class Regex:
    """`groups` counts the groups, and `groupindex` gives the number for each name: a match takes only numbers.

    With `posix` the longest match wins, and an empty match right after another match does not count.
    """

    def __init__(
        self, node: Node, groups: int = 0, groupindex: Mapping[str, int] | None = None, posix: bool = True
    ) -> None:
        if node.size > MOST_NODES:
            raise RegexError(TOO_BIG)
        self.node = node
        self.groups = groups
        self.groupindex = groupindex or {}
        self.posix = posix
        at_start, word, at_end = _NOT_PLAIN if groups else _plain_text(node)
        self.literal = "" if at_start or at_end else word  # the whole pattern, if that is plain text
        self.pinned = _Pinned(at_start, word, at_end) if at_start or at_end else None
        self._compiled: list[re.Pattern[str] | None] = [None, None]  # for wide text, and for ASCII

    @lazy
    def cost(self) -> analysis.Cost:
        return analysis.search_cost(self.node)

    @lazy
    def safe_length(self) -> int:
        """`re` is quick on every text up to this length. -1 if it cannot run the pattern at all."""
        if not (self.posix or self._re_can_run()):
            return -1
        length = self.cost.safe_length
        return STRIDE if length > STRIDE and not (self._is_anchored and self._has_flat_loops) else length

    @lazy
    def exact(self) -> bool:
        """Whether `re` gives the right span and groups. The start that it finds is always right."""
        return analysis.first_is_longest(self.node) if self.posix else tree.KEEP not in self.node.walk()

    @lazy
    def machine(self) -> Machine:
        from vcli.lib.regex.machine import Machine

        return Machine(self.node, self.groups, self.posix)

    def compiled(self, is_ascii: bool) -> re.Pattern[str]:
        """The pattern as `re` has it. Only for text within `safe_length`."""
        pattern = self._compiled[is_ascii]
        if pattern is None:
            pattern = self._compiled[is_ascii] = compile_source(translate(self.node, wide=not is_ascii))
        return pattern

    def quick_on(self, text: str, budget: Budget) -> re.Pattern[str] | None:
        """The pattern as `re` has it, if that is sure to be quick on this text."""
        if len(text) > 64:
            budget.tick()
        if len(text) <= self.safe_length or self._has_short_runs(text):
            return self.compiled(text.isascii())
        return None

    def test(self, text: str, budget: Budget) -> bool:
        if self.literal:
            return self.literal in text
        if self.pinned:
            return self.pinned.holds(text, self.pinned.word)
        if len(text) <= self.safe_length:
            if len(text) > 64:
                budget.tick()
            return (self._compiled[text.isascii()] or self.compiled(text.isascii())).search(text) is not None
        if self._lacks_a_word(text):
            return False
        if pattern := self.quick_on(text, budget):
            return pattern.search(text) is not None
        if self._reach:
            return self._start_by_windows(text, budget, 0) >= 0
        return self.machine.search(text, budget, 0, any_match=True) is not None

    def search(self, text: str, budget: Budget, pos: int = 0) -> Match | re.Match[str] | None:
        """The first match from `pos` on. Anchors and lookbehind still see the text before it."""
        if self.literal:
            start = text.find(self.literal, pos)
            return None if start < 0 else Match(text, (start, start + len(self.literal)))
        if self.pinned:
            return self.pinned.search(text, pos)
        if len(text) - pos > self.safe_length:
            # A caller that moves along a long text must not pay for a look at all of it each time.
            return self._search(None if pos else self.quick_on(text, budget), text, budget, pos)
        if pos or len(text) > 64:
            budget.tick()
        return self._search(self._compiled[text.isascii()] or self.compiled(text.isascii()), text, budget, pos)

    def finditer(self, text: str, budget: Budget) -> Iterator[Match | re.Match[str]]:
        if self.pinned:
            return self._each_match(None, text, budget)
        pattern = self.quick_on(text, budget)
        if pattern and self.exact and self.node.shortest and len(text) < _SMALL_RESULT:
            return pattern.finditer(text)
        return self._each_match(pattern, text, budget)

    def sub(
        self, replacement: str | Callable[[Match | re.Match[str]], str], text: str, budget: Budget, count: int = 0
    ) -> str:
        return self.subn(replacement, text, budget, count)[0]

    def subn(
        self, replacement: str | Callable[[Match | re.Match[str]], str], text: str, budget: Budget, count: int = 0
    ) -> tuple[str, int]:
        """Replace `count` matches, or all, and say how many. A string is put in as it is: it is not a template."""
        if isinstance(replacement, str):
            if self.literal:
                found = min(text.count(self.literal), count or len(text))
                budget.check_size(len(text) + found * (len(replacement) - len(self.literal)))
                return text.replace(self.literal, replacement, found), found
            fits = not self.pinned and (count or len(text)) * len(replacement) + len(text) <= budget.limits.value_bytes
            if fits and self.exact and (count == 1 or self.node.shortest) and (quick := self.quick_on(text, budget)):
                return quick.subn(replacement.replace("\\", "\\\\"), text, count)
        parts: list[str] = []
        done = size = found = joined = 0
        for found, match in enumerate(self.finditer(text, budget), 1):
            new = replacement if isinstance(replacement, str) else replacement(match)
            parts += (text[done : match.start()], new)
            done = match.end()
            if (size := size + len(new)) > _SMALL_RESULT:
                budget.check_size(size)
            if not found & 0xFFF:  # millions of small strings would take far more room than their text
                parts[joined:] = ["".join(parts[joined:])]
                joined += 1
            if found == count:
                break
        parts.append(text[done:])
        return "".join(parts), found

    def split(self, text: str, budget: Budget) -> list[str]:
        """The text between the matches that are not empty. Groups add nothing to it."""
        if self.literal:
            if len(text) > STRIDE:
                budget.check_size(text.count(self.literal) * _PIECE_BYTES)
            return text.split(self.literal)
        if self.exact and self.node.shortest and (pattern := self.quick_on(text, budget)):
            return pattern.split(text)[:: self.groups + 1] if self.groups else pattern.split(text)
        parts, done = [], 0
        for match in self.finditer(text, budget):
            if match.end() > match.start():
                parts.append(text[done : match.start()])
                done = match.end()
                budget.check_size(len(parts) * _PIECE_BYTES)
        return [*parts, text[done:]]

    def _search(
        self, pattern: re.Pattern[str] | None, text: str, budget: Budget, pos: int
    ) -> Match | re.Match[str] | None:
        if pattern is None and self._reach:
            if (pos := self._start_by_windows(text, budget, pos)) < 0:
                return None
            pattern = self.compiled(text.isascii())
        if pattern is None:
            marks = None if not pos and self._lacks_a_word(text) else self.machine.search(text, budget, pos)
        else:
            found = pattern.search(text, pos)
            if found is None or (self.posix and found.end() == len(text)) or self.exact:
                return found
            marks = self.machine.match(text, budget, found.start())
        return Match(text, marks) if marks else None

    def _each_match(
        self, pattern: re.Pattern[str] | None, text: str, budget: Budget
    ) -> Iterator[Match | re.Match[str]]:
        pos, last_end = 0, -1
        while pos <= len(text):
            budget.tick()
            is_plain = self.literal or self.pinned
            match = self.search(text, budget, pos) if is_plain else self._search(pattern, text, budget, pos)
            if match is None:
                return
            start, end = match.span()
            if end > last_end or not self.posix:
                yield match
            pos, last_end = end + (start == end), end

    def _start_by_windows(self, text: str, budget: Budget, pos: int) -> int:
        """Where the next match starts, or -1. `re` gets a short stretch at a time, near the word if there is one."""
        word, reach, pattern = self._window_word, self._reach, self.compiled(text.isascii())
        width = 2 * reach if word else min(self.safe_length - reach - 2, _SMALL_RESULT)
        while pos <= len(text) and (at := text.find(word, pos)) >= 0:
            budget.tick()
            pos = max(pos, at - reach)
            # A match that starts later may have been cut short by the window, or have taken its edge for the end.
            if (found := pattern.search(text, pos, pos + width + reach + 2)) and found.start() <= pos + width:
                return found.start()
            pos += width + 1
        return -1

    @lazy
    def _reach(self) -> int:
        """Within so many characters of a place it is settled whether a match starts there. 0 if that is not known."""
        if self.node.longest < tree.UNBOUNDED and not tree.has(self.node, tree.Look):
            reach = self.node.longest + 1
        elif self.cost.degree == 1 and self._has_flat_loops and not self._is_anchored:
            reach = self.node.size  # nothing can fail after a long repeat, or the cost would not be linear
        else:
            return 0
        return reach if 3 * reach + 2 <= self.safe_length else 0

    @lazy
    def _window_word(self) -> str:
        """A word that every match holds, where that spares a costly pattern most of the text."""
        if self.folds or self.cost.degree == 1:
            return ""
        return next((words[0] for words in self.clues if len(words) == 1), "")

    @lazy
    def _is_anchored(self) -> bool:
        return tree.flatten(self.node)[:1] == [tree.TEXT_START]

    @lazy
    def _has_flat_loops(self) -> bool:
        """Whether each endless repeat is of one character, which costs `re` no memory."""
        loops = (part for part in self.node.walk() if isinstance(part, tree.Repeat) and part.most == tree.UNBOUNDED)
        return all(isinstance(loop.body, tree.Chars) for loop in loops)

    def _lacks_a_word(self, text: str) -> bool:
        return not self.folds and not all(any(word in text for word in words) for words in self.clues)

    @lazy
    def folds(self) -> bool:
        return not self.literal and any(isinstance(part, tree.Chars) and part.fold for part in self.node.walk())

    @lazy
    def clues(self) -> list[list[str]]:
        """A few lists of words, such that every match holds a word of each: in lower case, if the pattern `folds`."""
        if word := self.pinned.word if self.pinned else self.literal:
            return [[word]]
        clues = analysis.clues(self.node)
        return [list(map(ascii_lower, words)) for words in clues] if self.folds else clues

    def _has_short_runs(self, text: str) -> bool:
        """Whether a long text is harmless, because no repeat can run far in it."""
        cost = self.cost
        if self.safe_length < 0 or cost.degree < 2 or len(text) > STRIDE or self._alphabets is None:
            return False
        room = 8 * analysis.STEPS / cost.weight / len(text)
        if (reach := int(room ** (1 / (cost.degree - 1)))) < 8:
            return False
        reach = 1 << (reach.bit_length() - 1)  # few distinct values, so few patterns to compile
        sources = (translate(alphabet, wide=not text.isascii()) for alphabet in self._alphabets)
        return not any(compile_source(f"(?<!{source}){source}{{{reach}}}").search(text) for source in sources)

    @lazy
    def _alphabets(self) -> list[Node] | None:
        return analysis.loop_alphabets(self.node)

    def _re_can_run(self) -> bool:
        """`re` lacks lookbehind of varying width, and is strict about where a backreference stands."""
        import re

        if tree.has(self.node, tree.Look) or tree.has(self.node, tree.Backreference):
            try:
                self.compiled(is_ascii=True)
            except re.error:
                return False
        return True


def _plain_text(node: Node) -> tuple[bool, str, bool]:
    """If the pattern is no more than that: whether it starts with `^`, its text, and whether it ends with `$`."""
    items = node.children if isinstance(node, tree.Concat) and node.children else (node,)
    at_start, at_end = items[0] is tree.TEXT_START, items[-1] is tree.TEXT_END
    text = []
    for item in items[at_start : len(items) - at_end]:
        if not isinstance(item, tree.Chars) or not item.literal or item.fold:
            return _NOT_PLAIN
        text.append(item.literal)
    return at_start, "".join(text), at_end


def ascii_lower(text: str) -> str:
    """With only A to Z changed, so that every character keeps its place."""
    return (
        text.lower() if text.isascii() else text.encode(errors="surrogatepass").lower().decode(errors="surrogatepass")
    )


def is_plain(pattern: str) -> bool:
    """Whether every flavour reads the pattern as the text that it is."""
    return _SPECIAL.isdisjoint(pattern)


@lru_cache(maxsize=512)
def compile_regex(pattern: str, flavour: str, *, ignore_case: bool = False, multiline: bool = False) -> Regex:
    """`flavour` is basic, extended, awk, perl or fixed. With `multiline`, `^` and `$` match at each line's ends."""
    if flavour == "fixed" or is_plain(pattern):
        if len(pattern) > MOST_PATTERN_LENGTH:
            raise RegexError(TOO_BIG)
        return Regex(tree.word(pattern, ignore_case), posix=flavour != "perl")
    parser = parser_for(flavour)(pattern, ignore_case, multiline)
    node = parser.parse()
    return Regex(node, parser.groups, parser.names, posix=flavour != "perl")


def parser_for(flavour: str) -> type[ExtendedParser]:
    if flavour in PERL_FLAVOURS:
        from vcli.lib.regex.perl import GrepPerlParser, PerlParser

        return PerlParser if flavour == "perl" else GrepPerlParser
    return {"basic": BasicParser, "extended": ExtendedParser, "awk": AwkParser}[flavour]
