"""Evaluates arithmetic: 64-bit integers that wrap, and variables whose values are expressions themselves."""

from __future__ import annotations

import operator
from functools import lru_cache, partial

from vcli.lib.relations import RELATIONS
from vcli.shell import variables
from vcli.shell.control import BadArithmetic, Exit, Fatal, deeper
from vcli.shell.expansion.fields import join
from vcli.shell.expansion.parts import constant_text
from vcli.shell.values import Subscript
from vcli.syntax import tree
from vcli.syntax.arithmetic import HOLE, BadExpression, Expression, Operation, Reference, parse_expression, wrap
from vcli.syntax.parser import Parser
from vcli.syntax.words import ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.expansion.context import (
        Compiler,
        Context,
        Number,
        Text,
    )

LOWEST, HIGHEST = -(1 << 63), (1 << 63) - 1
_LONGEST_CACHED = 1024


def is_decimal(text: str) -> bool:
    """Whether `int` gives the value that the shell would."""
    return text.isdigit() and text.isascii() and len(text) < 19 and (text >= "1" or text == "0")


def calculate(sh: Context, text: str) -> int:
    """The value of an expression. Raises BadExpression."""
    if is_decimal(text):
        return int(text)
    if len(text) <= _LONGEST_CACHED:
        return _compile_cached(text)(sh)
    return _Compiler(text).compile(parse_expression(text, sh.budget))(sh)


def evaluate(sh: Context, text: str) -> int:
    """As `calculate`, for a subscript or an integer variable."""
    try:
        return calculate(sh, text)
    except BadExpression as error:
        raise _give_up(sh, error) from None


def _give_up(sh: Context, error: BadExpression) -> BaseException:
    """Bash drops all the text that it was given, which for a file is only the line."""
    return sh.error(str(error), Exit if sh.invocation == "c" else BadArithmetic)


@lru_cache(maxsize=1024)
def _compile_cached(text: str) -> Number:
    return _Compiler(text).compile(parse_expression(text))


def compile_parts(parts: list[tree.Part], compiler: Compiler) -> Number:
    """An expression with expansions in it. Where they all give plain numbers, it is not parsed again."""
    text = constant_text(parts)
    if text is not None:
        return _try_to_compile(text) or (lambda sh: calculate(sh, text))
    pieces = [compiler.text([part], quoted=True) for part in parts]
    constants = [constant_text([part]) for part in parts]
    holes = [index for index, constant in enumerate(constants) if constant is None]
    template = _try_to_compile("".join([HOLE if constant is None else constant for constant in constants]))

    def number(sh: Context) -> int:
        texts = [piece(sh) for piece in pieces]
        numbers = []
        for index in holes:
            text = texts[index]
            if not is_decimal(text):
                break
            numbers.append(int(text))
        else:
            if template:
                outer, sh.holes = sh.holes, numbers
                try:
                    return template(sh)
                except BadExpression as error:
                    raise _with_numbers(error, numbers) from None
                finally:
                    sh.holes = outer
        return calculate(sh, join(sh, texts))

    return number


def _with_numbers(error: BadExpression, numbers: list[int]) -> BadExpression:
    text, problem, rest = error.parts
    for number in reversed(numbers):
        text, rest = (str(number).join(shown.rsplit(HOLE, 1)) for shown in (text, rest))
    return BadExpression(text, problem, rest)


def _try_to_compile(text: str) -> Number | None:
    try:
        return _compile_cached(text) if len(text) <= _LONGEST_CACHED else None
    except BadExpression:
        return None


def compile_bound(parts: list[tree.Part], name: str, compiler: Compiler) -> Number:
    """An offset or a length in a slice of `name`."""
    number = compile_parts(parts, compiler)

    def checked(sh: Context) -> int:
        try:
            return number(sh)
        except BadExpression as error:
            raise sh.error(f"{name}: {error}", BadArithmetic) from None

    return checked


def compile_expansion(parts: list[tree.Part], compiler: Compiler) -> Text:
    number = compile_parts(parts, compiler)

    def expand(sh: Context) -> str:
        try:
            return str(number(sh))
        except BadExpression as error:
            raise sh.error(str(error), BadArithmetic) from None

    return expand


class WrittenSubscript(Subscript):
    __slots__ = ("_compiler", "_key", "_number", "_parts")

    def __init__(self, word: tree.Word, compiler: Compiler) -> None:
        self.text = word.text
        self._parts = word.parts
        self._compiler = compiler
        self._key = compiler.text(word.parts)
        self._number: Number | None = None

    def key(self, sh: Context) -> str:
        return self._key(sh)

    def number(self, sh: Context) -> int:
        if self._number is None:
            keeps_quotes = "'" in self.text or "\\" in self.text
            self._number = compile_parts(_as_quoted(self.text) if keeps_quotes else self._parts, self._compiler)
        try:
            return self._number(sh)
        except BadExpression as error:
            raise _give_up(sh, error) from None


def _as_quoted(text: str) -> list[tree.Part]:
    try:
        return Parser(text).quoted(HOLE)
    except ParseError:
        return [tree.Quoted(text)]


def _value_of(sh: Context, name: str, text: str | None) -> int:
    if not text:
        if text is None and "nounset" in sh.options and variables.lookup(sh, name) is None:
            raise sh.error(f"{name}: unbound variable", Fatal)
        return 0
    if is_decimal(text.removeprefix("-")):
        return int(text)
    if sh.depth >= sh.budget.limits.depth:
        raise BadExpression(text, "expression recursion level exceeded", text)
    return deeper(sh, lambda sh: calculate(sh, text))


def _divide(left: int, right: int) -> int:
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _remainder(left: int, right: int) -> int:
    return left % right if left >= 0 < right else left - right * _divide(left, right)


def _power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ArithmeticError
    return pow(base, exponent, 1 << 64)


def _compared(holds: Callable[[int, int], bool], left: int, right: int) -> int:
    return int(holds(left, right))


_OPERATIONS: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": _remainder,
    "**": _power,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda left, right: left << (right & 63),
    ">>": lambda left, right: left >> (right & 63),
    ",": lambda left, right: right,
    "": lambda left, right: right,  # of a plain `=`
    **{symbol: partial(_compared, holds) for symbol, holds in RELATIONS.items()},
}
_SIGNS: dict[str, Callable[[int], int]] = {
    "-": lambda value: wrap(-value),
    "+": operator.pos,
    "~": operator.invert,
    "!": lambda value: 0 if value else 1,
}


class _Compiler:
    def __init__(self, text: str) -> None:
        self._text = text

    def compile(self, node: Expression) -> Number:
        if isinstance(node, int):
            return lambda sh: node
        if isinstance(node, Reference):
            return _reader(node)
        symbol, operands = node.operator, node.operands
        first = operands[0]
        if symbol == HOLE:
            assert isinstance(first, int)
            return lambda sh: sh.holes[first]
        if "x" in symbol:
            step, gives_old = 1 if "+" in symbol else -1, symbol[0] == "x"
            general = self._update(first, operator.add, lambda sh: step, node, gives_old)
            assert isinstance(first, Reference)
            return general if first.index is not None else _stepper(first.name, step, gives_old, general)
        if len(operands) == 1:
            sign, operand = _SIGNS[symbol], self.compile(first)
            return lambda sh: sign(operand(sh))
        if symbol.endswith("=") and symbol not in RELATIONS:
            return self._update(first, _OPERATIONS[symbol[:-1]], self.compile(operands[1]), node)
        if symbol in _OPERATIONS and (symbol not in RELATIONS or getattr(first, "operator", "") in RELATIONS):
            return self._chain(node)
        return self._decision(symbol, operands)

    def _decision(self, symbol: str, operands: tuple[Expression, ...]) -> Number:
        if len(operands) > 2 + (symbol == "?"):
            return _long_decision(symbol, list(map(self.compile, operands)))
        left, right, *rest = map(self.compile, operands)
        if symbol == "?":
            (otherwise,) = rest
            return lambda sh: right(sh) if left(sh) else otherwise(sh)
        if symbol == "&&":
            return lambda sh: 1 if left(sh) and right(sh) else 0
        if symbol == "||":
            return lambda sh: 1 if left(sh) or right(sh) else 0
        compare, constant = RELATIONS[symbol], operands[1]
        if isinstance(constant, int):
            return lambda sh: 1 if compare(left(sh), constant) else 0
        return lambda sh: 1 if compare(left(sh), right(sh)) else 0

    def _chain(self, last: Operation) -> Number:
        """`a + b - c ...`, which may be too long to nest: `$(( $(paste -sd+ numbers) ))`."""
        links = [last]
        while isinstance(start := links[-1].operands[0], Operation) and start.operator in _OPERATIONS:
            if len(start.operands) == 1:
                break
            links.append(start)
        first = self.compile(start)
        steps = [(_OPERATIONS[link.operator], self.compile(link.operands[1]), link) for link in reversed(links)]
        if len(steps) == 1:
            return self._binary(first, *steps[0])

        def run(sh: Context) -> int:
            value = first(sh)
            for operation, operand, link in steps:
                try:
                    value = operation(value, operand(sh))
                except ArithmeticError:
                    raise self._impossible(link) from None
                if not LOWEST <= value <= HIGHEST:
                    value = wrap(value)
            return value

        return run

    def _binary(self, left: Number, operation: Callable[[int, int], int], right: Number, node: Operation) -> Number:
        constant = node.operands[1] if isinstance(node.operands[1], int) else None

        def run(sh: Context) -> int:
            try:
                value = operation(left(sh), right(sh) if constant is None else constant)
            except ArithmeticError:
                raise self._impossible(node) from None
            return value if LOWEST <= value <= HIGHEST else wrap(value)

        return run

    def _update(
        self,
        target: Expression,
        operation: Callable[[int, int], int],
        operand: Number,
        node: Operation,
        gives_old: bool = False,
    ) -> Number:
        assert isinstance(target, Reference)
        name, reads = target.name, node.operator != "="
        subscript = target.index
        read = _reader(Reference(name, None))
        if subscript is not None and not reads:
            return _element_setter(name, subscript, operand)

        def run(sh: Context) -> int:
            if subscript is not None:  # evaluated once, for both the reading and the writing
                element = Subscript(variables.key_for(sh, name, sh.subscript(subscript)))
                old = _value_of(sh, name, variables.get_element(sh, name, element) or "")
            else:
                old = read(sh) if reads else 0
            try:
                value = operation(old, operand(sh))
            except ArithmeticError:
                raise self._impossible(node) from None
            if not LOWEST <= value <= HIGHEST:
                value = wrap(value)
            if subscript is not None:
                variables.assign_element(sh, name, element, str(value))
            elif isinstance(sh.variables.get(name), str):
                sh.variables[name] = str(value)
            else:
                variables.assign(sh, name, str(value))
            return old if gives_old else value

        return run

    def _impossible(self, node: Operation) -> BadExpression:
        problem = "exponent less than 0" if node.operator == "**" else "division by 0"
        return BadExpression(self._text, problem, self._text[node.at :])


def _stepper(name: str, step: int, gives_old: bool, general: Number) -> Number:
    """`++` or `--` on a variable, which mostly holds a plain number."""

    def run(sh: Context) -> int:
        text = sh.variables.get(name)
        if not (isinstance(text, str) and is_decimal(text)):
            return general(sh)
        old = int(text)
        sh.variables[name] = str(old + step)
        return old if gives_old else old + step

    return run


def _long_decision(symbol: str, operands: list[Number]) -> Number:
    """`a && b && c ...`, or `a ? b : c ? d : ...`."""
    if symbol != "?":
        holds = all if symbol == "&&" else any
        return lambda sh: int(holds(operand(sh) for operand in operands))
    choices = list(zip(operands[::2], operands[1::2], strict=False))
    return lambda sh: next((chosen for condition, chosen in choices if condition(sh)), operands[-1])(sh)


def _element_setter(name: str, subscript: str, operand: Number) -> Number:
    def run(sh: Context) -> int:
        value = operand(sh)  # before the subscript, as in bash
        variables.assign_element(sh, name, sh.subscript(subscript), str(value))
        return value

    return run


def _no_element(sh: Context, written: str) -> int:
    variables.report(sh, f"{written}: bad array subscript")
    return 0


def _reader(node: Reference) -> Number:
    name = node.name
    if (subscript := node.index) is not None:
        if subscript in ("", "@", "*"):
            return lambda sh: _no_element(sh, f"{name}[{subscript}]")
        return lambda sh: _value_of(sh, name, variables.get_element(sh, name, sh.subscript(subscript)))

    def read(sh: Context) -> int:
        text = sh.variables.get(name)
        if isinstance(text, str) and text.isdigit() and text.isascii() and len(text) < 19 and text >= "1":
            return int(text)
        return _value_of(sh, name, variables.get(sh, name))

    return read
