"""expr: an expression given as one argument for each token."""

from __future__ import annotations

from vcli.core.options import UsageError
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_value
from vcli.lib.relations import RELATIONS
from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.limits import Budget

_INVALID = 2
_MOST_DIGITS = 4000  # within what Python converts between int and str
_RELATIONS = RELATIONS | {"=": RELATIONS["=="]}
_LEVELS = [("|",), ("&",), tuple(_RELATIONS), ("+", "-"), ("*", "/", "%"), (":",)]  # from the loosest
_KEYWORDS = {"length": 1, "match": 2, "index": 2, "substr": 3}  # with the number of operands


@verb("expr", "Evaluate an expression", usage="EXPRESSION", raw=True, failure_status=3)
def expr(call: Call) -> int:
    tokens = call.args[1:] if call.args[:1] == ["--"] else call.args
    if not tokens:
        raise UsageError("missing operand", _INVALID)
    value = _Evaluator(tokens, call.budget).evaluate()
    call.print(value)
    return int(_is_null(value))


class _Evaluator:
    """Where `live` is false, `|` or `&` has settled the result, and the tokens are only checked."""

    def __init__(self, tokens: list[str], budget: Budget) -> None:
        self._tokens = tokens
        self._budget = budget
        self._at = 0

    def evaluate(self) -> str:
        value = self._binary(0, True)
        if (extra := self._peek()) is not None:
            raise _syntax_error(f"unexpected argument {quote_value(extra)}")
        return value

    def _peek(self) -> str | None:
        return self._tokens[self._at] if self._at < len(self._tokens) else None

    def _take(self) -> str:
        self._budget.tick()
        if (token := self._peek()) is None:
            raise _syntax_error(f"missing argument after {quote_value(self._tokens[-1])}")
        self._at += 1
        return token

    def _binary(self, level: int, live: bool) -> str:
        if level == len(_LEVELS):
            return self._operand(live)
        left = self._binary(level + 1, live)
        while self._peek() in _LEVELS[level]:
            symbol = self._take()
            settled = symbol == ("&" if _is_null(left) else "|")
            right = self._binary(level + 1, live and not settled)
            if live:
                left = _match(left, right, self._budget) if symbol == ":" else _operate(symbol, left, right)
        return left

    def _operand(self, live: bool) -> str:
        token = self._take()
        if token == "+":
            return self._take()
        if token in _KEYWORDS:
            operands = [self._operand(live) for _ in range(_KEYWORDS[token])]
            return _apply_keyword(token, operands, self._budget) if live else ""
        if token == ")":
            raise _syntax_error("unexpected ')'")
        if token != "(":
            return token
        value = self._binary(0, live)
        if (closer := self._peek()) is None:
            raise _syntax_error(f"expecting ')' after {quote_value(self._tokens[-1])}")
        if self._take() != ")":
            raise _syntax_error(f"expecting ')' instead of {quote_value(closer)}")
        return value


def _operate(symbol: str, left: str, right: str) -> str:
    if symbol == "|":
        return left if not _is_null(left) else "0" if _is_null(right) else right
    if symbol == "&":
        return "0" if _is_null(left) or _is_null(right) else left
    first, second = _integer(left), _integer(right)
    if first is not None and second is not None:
        return str(
            int(_RELATIONS[symbol](first, second) if symbol in _RELATIONS else _calculate(symbol, first, second))
        )
    if symbol in _RELATIONS:
        return str(int(_RELATIONS[symbol](encode(left), encode(right))))
    raise Failure("non-integer argument", _INVALID)


def _calculate(symbol: str, left: int, right: int) -> int:
    if symbol in "+-":
        return left + right if symbol == "+" else left - right
    if symbol == "*":
        _check_digits((left.bit_length() + right.bit_length()) * 3 // 10)
        return left * right
    if not right:
        raise Failure("division by zero", _INVALID)
    quotient = abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)  # towards zero, as in C
    return quotient if symbol == "/" else left - quotient * right


def _apply_keyword(keyword: str, operands: list[str], budget: Budget) -> str:
    text = operands[0]
    if keyword == "length":
        return str(len(text))
    if keyword == "match":
        return _match(text, operands[1], budget)
    if keyword == "index":
        return str(min(map(text.find, set(text) & set(operands[1])), default=-1) + 1)
    start, length = _integer(operands[1]) or 0, _integer(operands[2]) or 0
    return text[start - 1 : start - 1 + length] if start > 0 and length > 0 else ""


def _match(text: str, pattern: str, budget: Budget) -> str:
    """The first group's text if the pattern has one, and else the length of the match."""
    from vcli.lib.regex import RegexError, compile_regex

    try:
        regex = compile_regex(pattern, "basic")
    except RegexError as error:
        raise Failure(str(error), _INVALID) from None
    found = regex.search(text, budget)
    if not found or found.start():
        return "" if regex.groups else "0"
    return (found.group(1) or "") if regex.groups else str(found.end())


def _integer(text: str) -> int | None:
    if not (text.isascii() and text.removeprefix("-").isdigit()):
        return None
    _check_digits(len(text))
    return int(text)


def _check_digits(count: int) -> None:
    if count > _MOST_DIGITS:
        raise Failure(f"a number has more than {_MOST_DIGITS} digits", _INVALID)


def _is_null(text: str) -> bool:
    return text != "-" and not text.removeprefix("-").strip("0")


def _syntax_error(message: str) -> Failure:
    return Failure(f"syntax error: {message}", _INVALID)
