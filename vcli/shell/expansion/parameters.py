"""`$name` and `${...}`: finding the value, and the operators that choose or slice it."""

from __future__ import annotations

from vcli.shell import variables
from vcli.shell.control import BadArithmetic, Fatal
from vcli.shell.expansion import characters
from vcli.shell.expansion.fields import EXPANDED, QUOTED, Spread, as_text, join, separators
from vcli.shell.expansion.parts import CHOICES, may_spread, takes_all
from vcli.shell.expansion.tildes import with_tilde
from vcli.shell.values import Array, Indexed, Subscript, Variable
from vcli.syntax.parser import Parser
from vcli.syntax.tree import Parameter, Part, Quoted, Word
from vcli.syntax.words import ParseError, is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from vcli.shell.expansion.context import (
        Compiler,
        Context,
        Expansion,
        Fetch,
        Piece,
        Value,
    )

_SPECIAL: dict[str, Fetch] = {
    "@": lambda sh: Spread(sh.unshifted[sh.shifted :], False),
    "*": lambda sh: Spread(sh.unshifted[sh.shifted :], True),
    "#": lambda sh: str(len(sh.unshifted) - sh.shifted),
}
_COMPUTED = ("?", "$", "!", "-")


class _Pointed(Parameter):
    """What `${!name}` leads to. Messages still call it by what was `written`."""

    __slots__ = ("written",)
    written: str


def compile_parameter(node: Parameter, quoted: bool, compiler: Compiler) -> Expansion:
    if node.prefix == "#":
        return _length(node, compiler)
    if node.prefix:
        return _exclaimed(node, quoted, compiler)
    operator = node.operator
    if not operator:
        return compile_value(node, compiler)
    if operator in CHOICES:
        return _choice(node, quoted, compiler)
    if operator == ":":
        return _slice(node, compiler)
    fetch = compile_fetch(node, compiler)
    if operator[0] == "@":
        from vcli.shell.expansion.transforms import compile_transform

        transform = compile_transform(node, compiler)
        return lambda sh: transform(sh, unset_value(sh, node) or None if (value := fetch(sh)) is None else value)
    from vcli.shell.expansion.patterns import compile_edit

    edit = compile_edit(node, compiler)
    return lambda sh: unset_value(sh, node) if (value := fetch(sh)) is None else edit(sh, value)


def _subscript(word: Word, compiler: Compiler) -> Subscript:
    from vcli.shell.expansion.arithmetic import WrittenSubscript

    return WrittenSubscript(word, compiler)


def subscript_word(text: str) -> Word:
    try:
        return Word(Parser(text).unquoted(""), text)
    except ParseError:
        return Word([Quoted(text)], text)


def compile_fetch(node: Parameter, compiler: Compiler) -> Fetch:
    name = node.name
    if name in _SPECIAL:
        return _SPECIAL[name]
    if name in _COMPUTED:
        return lambda sh: _computed(sh, name)
    if name.isdigit():
        if (place := int(name[:18]) - 1) < 0:
            return lambda sh: _computed(sh, "0")
        return lambda sh: sh.unshifted[at] if (at := sh.shifted + place) < len(sh.unshifted) else None
    if node.index is None:
        return lambda sh: variables.get(sh, name)
    if takes_all(node):
        star = node.index.text == "*"
        return lambda sh: Spread(_elements(variables.lookup(sh, name)), star)
    subscript = _subscript(node.index, compiler)
    return lambda sh: variables.get_element(sh, name, subscript)


def _computed(sh: Context, name: str) -> str | None:
    return value if isinstance(value := sh.compute(name), str) else None


def _elements(value: str | Array | None) -> list[str]:
    return value.values() if isinstance(value, Array) else [] if value is None else [value]


def compile_value(node: Parameter, compiler: Compiler) -> Value:
    """As `compile_fetch`, where what is unset is empty, or an error under `set -u`."""
    name = node.name
    if node.index is None and name.isidentifier():

        def named(sh: Context) -> str:
            value = sh.variables.get(name)
            if isinstance(value, str) or (value := variables.get(sh, name)) is not None:
                return value
            return unset_value(sh, node)

        return named
    if len(name) == 1 and "1" <= name <= "9":
        place = int(name) - 1
        return lambda sh: sh.unshifted[at] if (at := sh.shifted + place) < len(sh.unshifted) else unset_value(sh, node)
    fetch = compile_fetch(node, compiler)
    return lambda sh: unset_value(sh, node) if (value := fetch(sh)) is None else value


def unset_value(sh: Context, node: Parameter) -> str:
    if "nounset" in sh.options:
        dollar = "" if is_name(node.name) or isinstance(node, _Pointed) else "$"
        raise sh.error(f"{dollar}{_written(node)}: unbound variable", Fatal)
    return ""


def _written(node: Parameter) -> str:
    if isinstance(node, _Pointed):
        return node.written
    return f"{node.name}[{node.index.text}]" if node.index else node.name


def _length(node: Parameter, compiler: Compiler) -> Value:
    if node.index and takes_all(node):

        def count(sh: Context) -> str:
            value = variables.lookup(sh, node.name)
            if value is None and "nounset" in sh.options:
                raise sh.error(f"{node.name}: unbound variable")
            return str(len(value.items) if isinstance(value, Array) else int(value is not None))

        return count
    fetch, subscript = compile_fetch(node, compiler), _subscript(node.index, compiler) if node.index else None

    def length(sh: Context) -> str:
        value = variables.get_element(sh, node.name, subscript, must_be_valid=True) if subscript else fetch(sh)
        if value is None and not (node.index and variables.lookup(sh, node.name)):
            unset_value(sh, Parameter(node.name))
        return str(len(value.values if isinstance(value, Spread) else characters.in_locale(sh, value or "")))

    return length


def _exclaimed(node: Parameter, quoted: bool, compiler: Compiler) -> Expansion:
    """`${!prefix*}`, `${!array[@]}`, or `${!name}`."""
    name = node.name
    if node.operator == "*":
        return lambda sh: as_text(sh, Spread(_names_starting(sh, name), True))
    if node.operator == "@":
        return lambda sh: Spread(_names_starting(sh, name), False)
    if node.index and takes_all(node) and not node.operator:
        if node.index.text == "*" and not quoted:
            return lambda sh: join(sh, _keys(variables.lookup(sh, name)), separators(sh)[:1] or " ")
        star = node.index.text == "*"
        return lambda sh: Spread(_keys(variables.lookup(sh, name)), star)
    fetch = compile_fetch(node, compiler)

    def indirect(sh: Context) -> str | Spread | list[Piece]:
        if "n" in variables.flags_of(sh, name) and not node.index and not node.operator:
            if not _has_value(sh, name):
                raise sh.error(f"{name}: invalid indirect expansion")
            return variables.resolve(sh, name)
        target = fetch(sh)
        if target is None and is_name(name) and name not in sh.variables:
            raise sh.error(f"{name}: invalid indirect expansion")
        is_unset = target is None or (isinstance(target, Spread) and not target.values)
        pointed = _Pointed("!" + name) if is_unset else _pointed_at(sh, as_text(sh, target or ""))
        pointed.written = "!" + _written(node)
        pointed.operator, pointed.operand, pointed.second = node.operator, node.operand, node.second
        return compile_parameter(pointed, quoted, compiler)(sh)

    return indirect


def _pointed_at(sh: Context, target: str) -> _Pointed:
    if target in _SPECIAL or target in _COMPUTED or (target.isascii() and target.isdigit()):
        return _Pointed(target)
    reference = variables.split_reference(target)
    if reference is None:
        raise sh.error(f"{target}: invalid variable name")
    node = _Pointed(reference[0])
    if reference[1] is not None:
        node.index = subscript_word(reference[1])
    return node


def _names_starting(sh: Context, prefix: str) -> list[str]:
    names = [name for name in sh.variables if name.startswith(prefix) and is_name(name)]
    return sorted(name for name in names if _has_value(sh, name))


def _has_value(sh: Context, name: str) -> bool:
    variable = sh.variables[name]
    return not isinstance(variable, Variable) or variable.value is not None or variables.lookup(sh, name) is not None


def _keys(value: str | Array | None) -> list[str]:
    return list(map(str, value.keys())) if isinstance(value, Array) else [] if value is None else ["0"]


def _choice(node: Parameter, quoted: bool, compiler: Compiler) -> Expansion:
    """`${x:-word}`, `${x:+word}`, `${x:=word}` and `${x:?word}`, with or without the colon."""
    fetch, action, colon = compile_fetch(node, compiler), node.operator[-1], node.operator[0] == ":"
    parts = node.operand if quoted else with_tilde(node.operand)
    otherwise = (
        _compile_operand(parts, quoted, compiler) if action in "-+" else _compile_remedy(node, parts, quoted, compiler)
    )

    def choose(sh: Context) -> str | Spread | list[Piece]:
        value = fetch(sh)
        if isinstance(value, Spread):
            joint = value.separator(sh) if quoted else " "
            missing = not value.values or (colon and not any(value.values) and not (joint and value.values[1:]))
        else:
            missing = value is None or (colon and not value)
        if missing != (action == "+"):
            return otherwise(sh)
        return "" if value is None else value

    return choose


def _compile_operand(parts: list[Part], quoted: bool, compiler: Compiler) -> Expansion:
    if quoted and not any(map(may_spread, parts)):
        return compiler.text(parts, quoted=True)
    pieces = compiler.pieces(parts, quoted, EXPANDED)
    return (lambda sh: pieces(sh) or [("", QUOTED)]) if quoted else pieces


def _compile_remedy(node: Parameter, parts: list[Part], quoted: bool, compiler: Compiler) -> Expansion:
    if node.operator[-1] == "?" and not parts:
        parts = [Quoted("parameter null or not set" if node.operator[0] == ":" else "parameter not set")]
    expand = compiler.text(parts, quoted)
    subscript = _subscript(node.index, compiler) if node.index else None

    def remedy(sh: Context) -> str:
        text = expand(sh)
        if node.operator[-1] == "?":
            raise sh.error(f"{_written(node)}: {text}", Fatal)
        if not is_name(node.name):
            raise sh.error(f"${node.name}: cannot assign in this way")
        if subscript:
            variables.assign_element(sh, node.name, subscript, text)
            return variables.converted(sh, variables.flags_of(sh, node.name), "", text)
        variables.assign(sh, node.name, text)
        return variables.get(sh, node.name) or ""

    return remedy


def _slice(node: Parameter, compiler: Compiler) -> Value:
    from vcli.shell.expansion.arithmetic import compile_bound

    fetch, offset = compile_fetch(node, compiler), compile_bound(node.operand, _written(node), compiler)
    length = None if node.second is None else compile_bound(node.second, _written(node), compiler)
    of_array, star = node.index is not None and takes_all(node), (node.index.text if node.index else node.name) == "*"

    def run(sh: Context) -> str | Spread:
        value = variables.lookup(sh, node.name) if of_array else fetch(sh)
        if value is None:
            return Spread([], star) if of_array else unset_value(sh, node)
        start, count = offset(sh), length(sh) if length else None
        if isinstance(value, str):
            return characters.rejoined(_substring(sh, characters.in_locale(sh, value), start, count))
        if isinstance(value, Spread):
            return Spread(_some(sh, [_computed(sh, "0"), *value.values], start, count, end_counts=True), star)
        keys, start = _keys_from(value, start)
        return Spread([value.items[key] for key in (_some(sh, keys, start, count) if start >= 0 else [])], star)

    return run


def _keys_from(array: Array, offset: int) -> tuple[Sequence[Any], int]:
    """The keys, and where among them a slice starts. An indexed array may have gaps; the other kind counts from one."""
    if not isinstance(array, Indexed):
        offset += len(array.items) + 1 if offset < 0 else 0
        return array.keys(), offset - (offset > 0)
    offset += array.end if offset < 0 else 0
    if offset < 0 or array.end == len(array.items):
        return range(array.end), offset
    return array.keys(), sum(index < offset for index in array.items)


def _some(sh: Context, items: Sequence[Any], start: int, count: int | None, end_counts: bool = False) -> list[Any]:
    start += len(items) if start < 0 else 0
    if not 0 <= start < len(items) + end_counts:
        return []
    if count is not None and count < 0:
        raise sh.error(f"{count}: substring expression < 0", BadArithmetic)
    return list(items[start : None if count is None else start + count])


def _substring(sh: Context, text: str, start: int, count: int | None) -> str:
    if start < 0:
        start += len(text)
    if not 0 <= start <= len(text):
        return ""
    if count is None or count >= 0:
        return text[start : None if count is None else start + count]
    if len(text) + count < start:
        raise sh.error(f"{count}: substring expression < 0", BadArithmetic)
    return text[start:count]
