"""The parts of yq's meanings that are written in Python, and the compiler that knows them."""

from __future__ import annotations

import re
import shlex
from functools import lru_cache

from vcli.lib.problems import Failure
from vcli.lib.relations import RELATIONS
from vcli.verbs.jq.compiler import Compiler
from vcli.verbs.jq.filters import IDENTITY, MEMBERS, apply, pipe
from vcli.verbs.jq.lexer import CompileError
from vcli.verbs.jq.numbers import NUMBERS, Literal
from vcli.verbs.jq.operators import ARITHMETIC
from vcli.verbs.jq.ordering import equal
from vcli.verbs.jq.values import CONTAINERS, JqError, from_argument
from vcli.verbs.yq.formats import read_yaml
from vcli.verbs.yq.meanings import PRELUDE
from vcli.verbs.yq.nodes import INTEGER, TIMESTAMP, resolve, scalar_text
from vcli.verbs.yq.writers import write

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.jq.filters import Filter
    from vcli.verbs.jq.parser import Node, Span
    from vcli.verbs.jq.values import Value
    from vcli.verbs.yq.formats import Context

VARIABLES = ("top", "here", "di", "fi", "filename", "documents")
TAGS = {dict: "!!map", list: "!!seq", bool: "!!bool", type(None): "!!null", str: "!!str"}


def _tag(run: Context, value: Value) -> str:
    node = run.origins.get(id(value))
    if node and (node.tag or (type(value) is str and not node.style and TIMESTAMP.fullmatch(value))):
        return node.tag or "!!timestamp"
    return TAGS.get(type(value)) or ("!!int" if INTEGER.fullmatch(scalar_text(value)) else "!!float")


def _text(run: Context, value: Value) -> str:
    return write(run, value, "yaml", 2).removesuffix("\n") if type(value) in CONTAINERS else scalar_text(value)


def _string(run: Context, value: Value, purpose: str) -> str:
    if type(value) is not str:
        raise JqError(f"cannot {purpose} {_tag(run, value)}: it takes a string")
    run.allocate(len(value))
    return value


def _matches(text: str, pattern: str) -> bool:
    """`*` in the pattern stands for any text."""
    first, *rest = pattern.split("*")
    if not rest or not text.startswith(first):
        return text == pattern
    at = len(first)
    for part in rest[:-1]:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return text.endswith(rest[-1], at)


def _keys(run: Context, value: Value, key: Value) -> list[Value]:
    """The keys that `.[key]` stands for in `value`. A scalar has none."""
    if type(key) in CONTAINERS:
        raise JqError(f"cannot index with {_tag(run, key)}")
    if type(value) is dict:
        name = scalar_text(key)
        return [name] if "*" not in name or name in value else [each for each in value if _matches(each, name)]
    if type(value) is not list:
        return [key] if value is None else []
    if key == "*":
        return list(range(len(value)))
    if not re.fullmatch(r"-?[0-9]{1,18}", name := scalar_text(key)):
        raise JqError(f"cannot index array with '{name}'")
    if int(name) < -len(value):
        raise JqError(f"index [{name}] out of range, array size is {len(value)}")
    return [int(name)]


def _has(run: Context, value: Value, key: Value) -> bool:
    if type(value) is list:
        return type(key) is int and -len(value) <= key < len(value)
    return type(value) is dict and _text(run, key) in value


def _pick(run: Context, value: Value, keys: Value) -> Value:
    if type(keys) is not list or type(value) not in CONTAINERS:
        raise JqError('pick takes a list of keys, as in pick(["a", "b"]), and works on a map or a list')
    found = [key for key in keys if _has(run, value, key)]
    return (
        [value[key] for key in found]
        if type(value) is list
        else {name: value[name] for name in map(scalar_text, found)}
    )


def _operate(run: Context, _: Value, operator: str, left: Value, right: Value) -> Value:
    kinds = {type(left), type(right)}
    if operator in ("==", "!="):
        by_text = str in kinds and not kinds & {dict, list, type(None)}
        return (_matches(scalar_text(left), scalar_text(right)) if by_text else equal(run, left, right)) == (
            operator == "=="
        )
    if operator in RELATIONS:
        if left is None or right is None:
            return left is right and "=" in operator
        if kinds <= NUMBERS or kinds == {str}:
            return RELATIONS[operator](left, right)
        raise JqError(f"cannot compare {_tag(run, left)} with {_tag(run, right)}")
    if operator[0] == "*" and (left is None or right is None or kinds <= CONTAINERS):
        if kinds == CONTAINERS:
            raise JqError(f"cannot multiply {_tag(run, left)} with {_tag(run, right)}")
        run.weigh(right)
        return left if right is None else _merge(run, left, right, operator)
    if kinds == {int} and operator in "+-*" and abs(left) + abs(right) < 1 << 64:
        return {"+": left + right, "-": left - right, "*": left * right}[operator]
    if operator in "+-" and type(left) is list and type(right) is not list and right is not None:
        right = [right]
    elif operator == "+" and str in kinds and not kinds & {dict, list, type(None)}:
        left, right = scalar_text(left), scalar_text(right)
    elif operator == "%" and kinds <= NUMBERS and right and (left % 1 or right % 1):
        return abs(left) % abs(right) * (-1.0 if left < 0 else 1.0)
    return ARITHMETIC[operator[0]](run, left, right)


def _merge(run: Context, left: Value, right: Value, flags: str) -> Value:
    """Flags: `+` joins lists, `d` merges them by index, `?` sets only keys that exist, and `n` only new ones."""
    run.tick()
    if type(left) is dict is type(right):
        run.allocate(32 * (len(left) + len(right)))
        keys = [key for key in right if key in left or "?" not in flags]
        return left | {key: _merge(run, left.get(key), right[key], flags) for key in keys}
    if type(left) is list is type(right) and "+" in flags:
        return ARITHMETIC["+"](run, left, right)
    if type(left) is list is type(right) and "d" in flags:
        both = [_merge(run, old, new, flags) for old, new in zip(left, right, strict=False)]
        return both + left[len(both) :] + right[len(both) :]
    return left if "n" in flags and left is not None else right


def _number(run: Context, value: Value) -> Value:
    number = resolve(value) if type(value) is str else value
    if type(number) not in (int, float, Literal):
        raise JqError(f"cannot convert {_text(run, value)!r} to a number")
    return number


def _substitute(run: Context, value: Value, pattern: Value, template: Value) -> str:
    """Every match, with Go's `${1}` and `$name`."""
    from vcli.lib.regex import RegexError, compile_regex

    text, done, size = _string(run, value, "substitute in"), 0, 0
    pieces: list[str] = []
    try:
        regex = compile_regex(_text(run, pattern), "perl")
    except RegexError as error:
        raise JqError(f"bad regex: {error}") from None
    groups = {str(number): number for number in range(regex.groups + 1)} | dict(regex.groupindex)
    parts = re.split(r"\$(\$|\w+|\{\w+\})", _text(run, template))
    for match in regex.finditer(text, run.budget):
        if pieces and match.end() == done:  # an empty match beside another
            continue
        pieces.append(text[done : match.start()])
        for at, part in enumerate(parts):
            name = part.strip("{}")
            pieces.append(part if at % 2 == 0 or part == "$" else name in groups and match.group(groups[name]) or "")
            run.budget.check_size(size := size + len(pieces[-1]) + 8)
        done = match.end()
    run.allocate(size)
    return "".join(pieces) + text[done:]


def _variable(run: Context, _: Value, name: str) -> str:
    if not run.call.env.get(name):
        raise JqError(f"value for env variable '{name}' not provided in env()")
    return from_argument(run.call.env[name])


def _envsubst(run: Context, value: Value) -> str:
    def filled(found: re.Match[str]) -> str:
        bare, name, colon, default, other = found.groups()
        if other:
            raise JqError(f"envsubst: only $NAME, ${{NAME}} and ${{NAME:-default}} are supported, not {found[0]}")
        text = "$" if bare == "$" else run.call.env.get(bare or name)
        run.allocate(len(text or ""))
        return from_argument(default or "" if text is None or (colon and not text) else text)

    reference = r"\$(?:(\$|\w+)|\{(\w+)(?:(:?)[-=]([^}$]*+))?\}|(\{[^}]{0,40}))"
    return re.sub(reference, filled, _string(run, value, "substitute in"))


def _parse(run: Context, value: Value) -> Value:
    documents = read_yaml(run, _string(run, value, "decode"))
    values = [document.root.node.value for document in documents]
    return values[0] if len(values) == 1 else values


def _encode(run: Context, value: Value, form: str, indent: Value) -> str:
    if type(indent) is not int or not 0 <= indent <= 9:
        raise JqError("the indentation must be from 0 to 9")
    text = write(run, value, form, indent)
    run.allocate(len(text))
    return text if indent else text.removesuffix("\n")


def _parent(run: Context, _: Value, here: Value) -> Value:
    if here is None:
        raise JqError("parent is not known for a value that was computed")
    return [here[:-1]] if here else []


HELPERS: dict[str, Callable[..., Value]] = {
    "_case": lambda run, value, upper: (str.upper if upper else str.lower)(_string(run, value, "change the case of")),
    "_encode": _encode,
    "_envsubst": _envsubst,
    "_file": lambda run, _, name: run.call.open(_string(run, name, "load")).read().decode("utf-8-sig", "replace"),
    "_has": _has,
    "_keys": _keys,
    "_number": _number,
    "_operate": _operate,
    "_parent": _parent,
    "_parse": _parse,
    "_pick": _pick,
    "_quote": lambda run, value: shlex.quote(_string(run, value, "quote")),
    "_scalar": lambda run, _, text: resolve(text),
    "_substitute": _substitute,
    "_tag": _tag,
    "_text": _text,
    "_variable": _variable,
}
GIVE_SEVERAL = ("_keys", "_parent")


class _Compiler(Compiler):
    def call(self, name: str, nodes: list[Node], span: Span) -> Filter:
        if name not in HELPERS:
            return super().call(name, nodes, span)
        made = apply(HELPERS[name], [IDENTITY, *map(self.compile, nodes)])
        return pipe(made, MEMBERS) if name in GIVE_SEVERAL else made


@lru_cache(maxsize=64)
def compile_program(text: str) -> Filter:
    try:
        return _Compiler(PRELUDE + text, VARIABLES, None).program()
    except CompileError as error:
        message = error.messages[0].partition(" at <top-level>")[0].replace("$_", "$")
        if found := re.fullmatch(r"(\w+)/(\d+) is not defined", message):
            message = f"{found[1]} with {found[2]} arguments is not supported, or is a name that needs quotes or a dot"
        raise Failure(f"bad expression: {message}") from None
