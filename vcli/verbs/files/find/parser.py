"""find's expression: `,` binds loosest, then -o, then -a or nothing at all, then `!` and parentheses."""

from __future__ import annotations

from vcli.core.options import HelpWanted
from vcli.lib.problems import Failure
from vcli.verbs.files.find import actions, settings, tests  # noqa: F401  (each fills PRIMARIES)
from vcli.verbs.files.find.search import PRIMARIES, Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.walk import Entry
    from vcli.verbs.files.find.search import Test

_AND, _OR, _NOT = ("-a", "-and"), ("-o", "-or"), ("!", "-not")
_BINARY = (*_AND, *_OR, ",")
_UNCLOSED = "invalid expression; expected to find a ')' but didn't see one."


def starts_expression(word: str) -> bool:
    return word in ("(", "!") or (len(word) > 1 and word[0] == "-")


def _all_of(parts: list[Test]) -> Test:
    """Halving keeps the closures shallow, however many parts there are."""
    if len(parts) == 1:
        return parts[0]
    first, second = _all_of(parts[: len(parts) // 2]), _all_of(parts[len(parts) // 2 :])
    return lambda entry: first(entry) and second(entry)


def _any_of(parts: list[Test]) -> Test:
    if len(parts) == 1:
        return parts[0]
    first, second = _any_of(parts[: len(parts) // 2]), _any_of(parts[len(parts) // 2 :])
    return lambda entry: first(entry) or second(entry)


def _always(entry: Entry) -> bool:
    return True


class Parser:
    def __init__(self, search: Search, words: list[str]) -> None:
        self.search = search
        self.ahead = words[::-1]
        self.last = ""  # the last operator or primary
        self.primaries: set[str] = set()

    def parse(self) -> Test:
        """The whole expression, with -print after it unless it has an action."""
        parts = [self._sequence(0)] if self.ahead else []
        if self.ahead:
            raise Failure("you have too many ')'")
        if {"-delete", "-prune"} <= self.primaries and not {"-depth", "-d"} & self.primaries:
            raise Failure("-delete turns on -depth, under which -prune does nothing; give -depth if you mean that")
        if not self.search.has_action:
            parts.append(actions.print_path(self.search, "-print"))
        return _all_of(parts)

    def _take(self, *choices: str) -> bool:
        if self.ahead and self.ahead[-1] in choices:
            self.last = self.ahead.pop()
            return True
        return False

    def _sequence(self, depth: int) -> Test:
        parts = [self._alternatives(depth)]
        while self._take(","):
            parts.append(self._alternatives(depth))
        return parts[0] if len(parts) == 1 else lambda entry: [part(entry) for part in parts][-1]

    def _alternatives(self, depth: int) -> Test:
        parts = [self._conjunction(depth)]
        while self._take(*_OR):
            parts.append(self._conjunction(depth))
        return _any_of(parts)

    def _conjunction(self, depth: int) -> Test:
        parts = [self._term(depth)]
        while self._take(*_AND) or (self.ahead and self.ahead[-1] not in (*_OR, ",", ")")):
            parts.append(self._term(depth))
        return _all_of([part for part in parts if part is not _always] or [_always])

    def _term(self, depth: int) -> Test:
        self.search.budget.tick()
        self.search.budget.check_depth(depth)
        if not self.ahead or self.ahead[-1] in (*_BINARY, ")"):
            raise Failure(self._missing_term())
        if self._take(*_NOT):
            negated = self._term(depth + 1)
            return lambda entry: not negated(entry)
        if not self._take("("):
            return self._primary()
        inner = self._sequence(depth + 1)
        if not self._take(")"):
            raise Failure("invalid expression; I was expecting to find a ')' somewhere but did not see one.")
        return inner

    def _missing_term(self) -> str:
        if not self.ahead:
            if self.last == "(":
                return f"{_UNCLOSED} Perhaps you need an extra predicate after '('"
            return f"expected an expression after '{self.last}'"
        if self.ahead[-1] != ")":
            return f"invalid expression; you have used a binary operator '{self.ahead[-1]}' with nothing before it."
        if self.last == "(":
            return "invalid expression; empty parentheses are not allowed."
        return f"expected an expression between '{self.last}' and ')'"

    def _primary(self) -> Test:
        name = self.ahead.pop()
        if name in ("-help", "--help"):
            raise HelpWanted
        is_newer = len(name) == 8 and name.startswith("-newer") and name[6] in "acm" and name[7] in "acmt"
        known = "-newermt" if is_newer else name
        if known not in PRIMARIES:
            raise Failure(f"unknown predicate `{name}'" if starts_expression(name) else self._stray_path(name))
        self.last = name
        self.primaries.add(name)
        values = self._command(name) if name in actions.RUNNERS else self._values(name, PRIMARIES[known][0].value)
        return PRIMARIES[known][1](self.search, name, *values) or _always

    def _stray_path(self, word: str) -> str:
        hint = f"\nfind: possible unquoted pattern after predicate `{self.last}'?"
        return f"paths must precede expression: `{word}'" + hint * self.search.fs.exists(word)

    def _values(self, name: str, described: str | None) -> list[str]:
        count = len(described.split()) if described else 0
        if len(self.ahead) < count:
            raise Failure(f"missing argument to `{name}'")
        return [self.ahead.pop() for _ in range(count)]

    def _command(self, name: str) -> list[str]:
        """The words up to and with the `;`, or the `+` after `{}`."""
        words: list[str] = []
        while self.ahead:
            words.append(word := self.ahead.pop())
            if words == [";"]:
                raise Failure(f"invalid argument `;' to `{name}'")
            if word == ";" or (word == "+" and name.startswith("-exec") and len(words) > 1 and "{}" in words[-2]):
                return words
        raise Failure(f"missing argument to `{name}'")
