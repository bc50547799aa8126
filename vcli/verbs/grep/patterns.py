"""All of a search's patterns, compiled as one."""

from __future__ import annotations

from functools import lru_cache

from vcli.lib.lazy import lazy
from vcli.lib.problems import Failure
from vcli.lib.regex import Regex, RegexError, tree
from vcli.lib.regex.lines import LineMatcher
from vcli.lib.regex.parser import PERL_FLAVOURS, TOO_BIG
from vcli.lib.regex.pattern import MOST_NODES, is_plain, parser_for
from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vcli.core.call import Call
    from vcli.lib.regex.blocks import BlockFinder
    from vcli.lib.regex.lines import Numbered, Spans
    from vcli.limits import Budget

WORD, LINE = "word", "line"  # what a match must be the whole of
_FEW = 8  # more plain patterns than this are joined in a trie
_LONGEST_REMEMBERED = 1 << 16
_EDGES = {WORD: (tree.NO_WORD_BEFORE, tree.NO_WORD_AFTER), LINE: (tree.TEXT_START, tree.TEXT_END)}


class Syntax:
    """How to read patterns. `codec` is the locale's, and `separator` ends a line."""

    def __init__(
        self, flavour: str, fold: bool, whole: str | None, separator: str, codec: str = "utf-8", multiline: bool = False
    ) -> None:
        self.flavour = flavour
        self.fold = fold
        self.whole = whole
        self.separator = separator
        self.codec = codec
        self.multiline = multiline


class Patterns:
    """`select`, `count`, `spans` and `numbered` are those of a LineMatcher."""

    def __init__(self, texts: tuple[str, ...], syntax: Syntax) -> None:
        self.syntax = syntax
        self._texts = texts
        self._plain = syntax.flavour == "fixed" or all(map(is_plain, texts))
        # Whole lines are looked up in a set, however many they are.
        self._lines = frozenset(texts) if self._plain and syntax.whole == LINE and not syntax.fold else None
        if self._lines is None:
            self._matcher = LineMatcher(self.regex, syntax.separator)

    @lazy
    def regex(self) -> Regex:
        syntax, texts = self.syntax, self._texts
        if sum(map(len, texts)) > MOST_NODES:
            raise RegexError(TOO_BIG)
        groups, names = 0, {}
        if self._plain and len(texts) > _FEW and syntax.flavour not in PERL_FLAVOURS:
            node = tree.any_word(map(str.lower, texts) if syntax.fold else texts, syntax.fold)
        elif self._plain:
            node = tree.choice([tree.word(text, syntax.fold) for text in texts])
        else:
            branches = []
            for text in texts:
                parser = parser_for(syntax.flavour)(
                    text, syntax.fold, syntax.multiline, groups, syntax.codec == "ascii"
                )
                branches.append(parser.parse())
                groups = parser.groups
                names.update(parser.names)
            node = tree.choice(branches)
        if syntax.whole:
            before, after = _EDGES[syntax.whole]
            if syntax.multiline and syntax.whole == LINE:
                before, after = tree.LINE_START, tree.LINE_END
            node = tree.Concat([before, node, after])
        return Regex(node, groups, names, posix=syntax.flavour not in PERL_FLAVOURS)

    @lazy
    def finder(self) -> BlockFinder:
        from vcli.lib.regex.blocks import BlockFinder

        return BlockFinder(self.regex)

    @lazy
    def may_match(self) -> Callable[[bytes], bool]:
        """A quick test of whether some bytes hold a word that every match needs."""
        if self._lines is not None or not self.regex.clues:
            return lambda data: True
        needles = [word.encode("utf-8", "surrogateescape") for word in self.regex.clues[0]]
        if self.regex.folds:
            return lambda data: max(map(data.lower().find, needles)) >= 0
        first, *others = needles
        return (lambda data: max(map(data.find, needles)) >= 0) if others else lambda data: data.find(first) >= 0

    @lazy
    def word(self) -> bytes:
        """All that a line must hold to match, if `may_match` is the whole answer."""
        word = "" if self._lines is not None else self.regex.literal
        return word.encode() if word.isascii() and self.syntax.separator not in word else b""

    def select(self, text: str, budget: Budget, invert: bool) -> list[str]:
        if self._lines is None:
            return self._matcher.select(text, budget, invert)
        return [line for line in text.split(self.syntax.separator) if (line in self._lines) != invert]

    def count(self, text: str, budget: Budget, invert: bool) -> int:
        found = self._matcher.count(text, budget) if self._lines is None else len(self.select(text, budget, False))
        return text.count(self.syntax.separator) + 1 - found if invert else found

    def spans(self, text: str, budget: Budget) -> Spans | None:
        return self._matcher.spans(text, budget) if self._lines is None else None

    def numbered(self, text: str, budget: Budget, invert: bool, first: int = 0) -> Numbered:
        if self._lines is None:
            return self._matcher.numbered(text, budget, invert, first)
        lines = text.split(self.syntax.separator)
        numbers = [at for at, line in enumerate(lines, first) if (line in self._lines) != invert]
        return numbers, [lines[number - first] for number in numbers], first + len(lines)


@lru_cache(maxsize=32)
def _remembered(texts: tuple[str, ...], syntax: tuple[Any, ...]) -> Patterns:
    return Patterns(texts, Syntax(*syntax))


def compile_patterns(texts: list[str], *syntax: str | bool | None) -> Patterns:
    """`syntax` is the arguments of a Syntax."""
    try:
        size = len(texts[0]) if len(texts) == 1 else sum(map(len, texts)) + len(texts)
        return (_remembered if size <= _LONGEST_REMEMBERED else _remembered.__wrapped__)(tuple(texts), syntax)
    except RegexError as error:
        raise Failure(str(error), 2) from None


def given_patterns(call: Call, codec: str = "utf-8") -> list[str] | None:
    """The patterns of -e and -f, a line each, or else the first operand, which is taken. None if there is none."""
    options = call.options
    if not (options.regexp or options.file):
        if not call.args:
            return None
        text = call.args.pop(0)
        return (text if text.isascii() else encode(text).decode(codec, "surrogateescape")).split("\n")
    sources = [encode(text) for text in options.regexp]
    if options.file:
        sources += [data.removesuffix(b"\n") for name in options.file if (data := call.input(name).read())]
        call.budget.check_size(sum(data.count(b"\n") for data in sources) * 64)
    return [text for data in sources for text in data.decode(codec, "surrogateescape").split("\n")]
