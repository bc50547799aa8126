"""Parses the C-like expressions of `$(( ))`, once their parameters are expanded."""

from __future__ import annotations

from vcli.limits import Budget
from vcli.syntax.parser import Parser
from vcli.syntax.words import NAME, NODE_COST, ParseError, regex

HOLE = "\0"  # stands for a number that is given later. No script can hold this character
_TOKEN = rf"[ \t\n]*([0-9][0-9A-Za-z_@#]*|{NAME}|<<=?|>>=?|\*\*|\+\+|--|&&|\|\||[-+*/%&|^<>=!]=|.|\Z)"
_LEVELS = [",", "= += -= *= /= %= &= |= ^= <<= >>=", "?", "||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>"]
_LEVELS += ["+ -", "* / %", "**"]
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}
_ASSIGNMENT, _CHOICE = _PRECEDENCE["="], _PRECEDENCE["?"]
_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ@_"


class BadExpression(Exception):
    """`rest` is the text from the token at fault onwards."""

    def __init__(self, text: str, problem: str, rest: str) -> None:
        super().__init__(f'{text.lstrip()}: {problem} (error token is "{rest}")')
        self.parts = text, problem, rest


class Reference:
    __slots__ = ("index", "name")

    def __init__(self, name: str, index: str | None) -> None:
        self.name = name
        self.index = index


class Operation:
    """`at` is where an error's token starts. Increments are `++x`, `x++` and such; a HOLE's operand is its number.

    A chain of `&&`, of `||` or of `?:` is one Operation.
    """

    __slots__ = ("at", "operands", "operator")

    def __init__(self, operator: str, *operands: Expression, at: int = 0) -> None:
        self.operator = operator
        self.operands = operands
        self.at = at


Expression = int | Reference | Operation


def wrap(number: int) -> int:
    """As a signed 64-bit integer."""
    return (number + (1 << 63) & (1 << 64) - 1) - (1 << 63)


def parse_expression(text: str, budget: Budget | None = None) -> Expression:
    return _ExpressionParser(text, budget).whole()


class _ExpressionParser:
    def __init__(self, text: str, budget: Budget | None) -> None:
        self._text = text
        self._budget = budget
        self._match = regex(_TOKEN).match
        self._token = self._previous = ""
        self._start = self._end = self._holes = self._size = 0

    def whole(self) -> Expression:
        self._advance()
        expression = self._binary(0) if self._token else 0
        if self._token:
            known = self._token[0].isalnum() or self._token[0] in "_():!~+-"
            raise self._error("syntax error in expression" if known else "syntax error: invalid arithmetic operator")
        return expression

    def _advance(self) -> None:
        if self._budget:
            self._size += NODE_COST
            self._budget.check_size(self._size)
            self._budget.tick()
        found = self._match(self._text, self._end)
        assert found
        self._previous, self._token, self._end = self._token, found[1], found.end()
        if self._token:
            self._start = found.start(1)

    def _take(self) -> str:
        token = self._token
        self._advance()
        return token

    def _error(self, problem: str) -> BadExpression:
        return BadExpression(self._text, problem, self._text[self._start :])

    def _split_sign(self) -> None:
        """Where `++` or `--` is next to no variable, it is two signs."""
        self._token, self._end = self._token[0], self._end - 1

    def _binary(self, lowest: int) -> Expression:
        left = self._unary()
        while True:
            if self._token in ("++", "--") and not self._name_follows():
                self._split_sign()
            level = _PRECEDENCE.get(self._token, -1)
            if level < lowest:
                return left
            if level == _ASSIGNMENT and (not isinstance(left, Reference) or self._previous == ")"):
                raise self._error("attempted assignment to non-variable")
            operator = self._take()
            if level == _CHOICE:
                left = self._choice(left)
            elif operator in ("&&", "||"):
                operands = [left, self._binary(level + 1)]
                while self._token == operator:
                    self._advance()
                    operands.append(self._binary(level + 1))
                left = Operation(operator, *operands)
            else:
                at = self._start
                from_the_right = level == _ASSIGNMENT or operator == "**"
                right = self._binary(level if from_the_right else level + 1)
                left = Operation(operator, left, right, at=self._start if operator == "**" else at)

    def _choice(self, condition: Expression) -> Expression:
        operands = [condition]
        while True:
            if self._token in ("", ":"):
                raise self._error("expression expected")
            operands.append(self._binary(0))
            if self._token != ":":
                raise self._error("`:' expected for conditional expression")
            self._advance()
            if not self._token:
                raise self._error("expression expected")
            operands.append(self._binary(_CHOICE + 1))
            if self._token != "?":
                return Operation("?", *operands)
            self._advance()

    def _name_follows(self) -> bool:
        return bool(regex(r"[ \t\n]*[A-Za-z_]").match(self._text, self._end))

    def _unary(self) -> Expression:
        if self._token in ("++", "--"):
            if self._name_follows():
                return Operation(self._take() + "x", self._reference())
            self._split_sign()
        token = self._token
        if token in ("-", "+", "!", "~"):
            return Operation(self._take(), self._unary())
        if token == "(":
            self._advance()
            inner = self._binary(0)
            if self._token != ")":
                raise self._error("missing `)'")
        elif token == HOLE:
            inner = Operation(HOLE, self._holes)
            self._holes += 1
        elif "0" <= token[:1] <= "9":
            inner = self._number(token)
        else:
            reference = self._reference()
            return Operation("x" + self._take(), reference) if self._token in ("++", "--") else reference
        self._advance()
        return inner

    def _reference(self) -> Reference:
        name, index = self._token, None
        if not (name.isidentifier() and name.isascii()):
            raise self._error("syntax error: operand expected")
        if self._text.startswith("[", self._end):
            scanner = Parser(self._text, self._budget, self._end)
            try:
                index = scanner.scan_subscript().text
            except ParseError:
                raise self._error("bad array subscript") from None
            self._end = scanner.position
        self._advance()
        return Reference(name, index)

    def _number(self, token: str) -> int:
        if token.isdigit() and token[0] != "0" and len(token) < 19:
            return int(token)
        base, digits = (16, token[2:]) if token[:2] in ("0x", "0X") else (8 if token[0] == "0" else 10, token)
        problem = ""
        if "#" in token:
            written, _, digits = token.partition("#")
            base = int(written) if written.isdigit() and len(written) < 3 else 0
            if written[0] == "0" or "#" in digits:
                problem = "invalid number"
            elif not 2 <= base <= 64:
                problem = "invalid arithmetic base"
            elif not digits:
                problem = "invalid integer constant"
        value = 0
        for digit in "" if problem else digits.lower() if base <= 36 else digits:
            if self._budget:
                self._budget.tick()
            if _DIGITS.index(digit) >= base:
                problem = "value too great for base"
            value = wrap(value * base + _DIGITS.index(digit))
        if problem:
            raise BadExpression(self._text[: self._end], problem, token)
        return value
