"""The built-in functions that take and give plain values, each with the types that it takes."""

from __future__ import annotations

import math
import operator
import time
from functools import partial, reduce

from vcli.verbs.awk import shortcuts, text_builtins
from vcli.verbs.awk.arithmetic import INVALID, truncate
from vcli.verbs.awk.expressions import value_or_array
from vcli.verbs.awk.terms import CALLEES, Const, apply, effect
from vcli.verbs.awk.tree import NUMBER, SLOTS, TEXT, TRUTH, VALUE
from vcli.verbs.awk.values import INFINITY, UNSET, Array, Fatal, number_from_literal, to_integer, to_truth, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.terms import Term
    from vcli.verbs.awk.tree import Node
    from vcli.verbs.awk.values import Value

_EXACT_BITS = 53
_UNCHANGING = frozenset("atan2 sin cos and or xor compl lshift rshift strtonum mkbool isarray index".split())


def build(compiler: Compiler, node: Node, result_matters: bool) -> Term:
    if not result_matters and (statement := text_builtins.STATEMENT_BUILDERS.get(node.value)):
        return statement(compiler, node)
    if special := _SPECIAL.get(node.value):
        return special(compiler, node)
    kind, types, function = _PLAIN[node.value]
    builders: dict[str, Callable[[Node], Term]] = {"n": compiler.number, "t": compiler.text}
    builders["v"] = partial(value_or_array, compiler)
    arguments = [builders[types[min(at, len(types) - 1)]](child) for at, child in enumerate(node.children)]
    return (apply if node.value in _UNCHANGING else effect)(kind, function, Const(compiler.machine), *arguments)


def _mathematical(name: str, machine: Machine, number: float) -> float:
    try:
        return float(getattr(math, name)(number))
    except OverflowError:
        machine.warn(f"{name}: argument {number:g} is out of range")
        return INFINITY
    except ValueError:
        if name in ("log", "sqrt") and number < 0:
            machine.warn(f"{name}: received negative argument {number:g}")
        return INVALID if number else -INFINITY


def _rand(machine: Machine) -> float:
    if not machine.random:
        from vcli.verbs.awk.randomness import fractions

        machine.random = fractions(to_integer(machine.seed))
    return next(machine.random)


def _srand(machine: Machine, seed: float | None = None) -> float:
    previous, machine.seed, machine.random = machine.seed, truncate(time.time() if seed is None else seed), None
    return previous


def _bitwise(name: str, combine: Callable[..., int], machine: Machine, *numbers: float) -> float:
    if min(numbers) < 0:
        raise Fatal(f"{name}: negative values are not allowed")
    bits = reduce(combine, map(to_integer, numbers)) if len(numbers) > 1 else combine(to_integer(numbers[0]))
    bits %= 1 << 64
    zeros = max((bits & -bits).bit_length() - 1, 0)
    return float(bits & ((1 << _EXACT_BITS) - 1) << zeros)  # gawk drops the high bits that a float cannot hold


def _strtonum(machine: Machine, value: Value) -> float:
    return value if type(value) is float else number_from_literal(machine.to_text(value))


def _index(machine: Machine, text: str, sought: str) -> float:
    return 1.0 + (text.lower().find(sought.lower()) if machine.ignore_case else text.find(sought))


def _close(machine: Machine, name: str, end: str = "") -> float:
    return 0.0 if end == "to" else float(machine.files.close(name))  # a coprocess gets its input at the first read


def _fflush(machine: Machine, name: str = "") -> float:
    if name:
        return float(machine.files.flush_one(name))
    machine.files.flush()
    return 0.0


def _strftime(machine: Machine, template: str | None = None, seconds: float | None = None, utc: float = 0) -> str:
    from vcli.lib.dates import strftime

    if template is None:
        template = machine.to_text(machine.slots[SLOTS["PROCINFO"]]["strftime"])
    if seconds is not None and not abs(seconds) < 6e16:
        return ""
    return strftime(template, int(time.time() if seconds is None else seconds), _zone(machine, utc))


def _mktime(machine: Machine, text: str, utc: float = 0) -> float:
    import re

    from vcli.lib.dates import to_seconds

    if not (match := re.match(r"\s*([-+]?[0-9]{1,10}+)" * 6 + r"(?:\s*([-+]?[0-9]{1,10}))?", text)):
        return -1.0
    year, month, day, hour, minute, second, summer = map(int, match.groups("-1"))
    seconds = to_seconds(year, month, day, hour, minute, second, zone := _zone(machine, utc))
    if summer >= 0 and not utc:  # the clock is said to show summer time, or not to
        seconds += 3600 * (zone.at(seconds)[2] - (summer > 0))
    return float(seconds)


def _zone(machine: Machine, utc: float) -> Value:
    from vcli.lib.dates import zone

    return zone({"TZ": "GMT0"} if utc else machine.environment())


def _sort(compiler: Compiler, node: Node) -> Term:
    by_value = node.value == "asort"

    def sort(array: Array, order: str, target: Array) -> float:
        from vcli.verbs.awk.sorting import ordered_keys

        keys = ordered_keys(compiler, array, order or ("@val_type_asc" if by_value else "@ind_str_asc"))
        return text_builtins.fill(target, [array[key] if by_value else str(key) for key in keys])

    order = compiler.text(node.children[2]) if len(node.children) > 2 else Const("")
    source, target = compiler.array(node.children[0]), compiler.array(node.children[:2][-1])
    return effect(NUMBER, sort, source, order, target, writes=(CALLEES,))


def _typeof(compiler: Compiler, node: Node) -> Term:
    value = value_or_array(compiler, node.children[0])
    return apply(TEXT, lambda found: "untyped" if found is UNSET else type_name(found), value)


def _int(compiler: Compiler, node: Node) -> Term:
    return apply(NUMBER, operator.itemgetter(1), apply(VALUE, math.modf, compiler.number(node.children[0])))


def _case(compiler: Compiler, node: Node) -> Term:
    change = str.lower if node.value == "tolower" else str.upper

    def changed(text: str) -> str:
        """Character by character as in C, where `ß` stays."""
        if text.isascii():
            return change(text)
        return text.translate({ord(old): new for old in set(text) if len(new := change(old)) == 1})

    return apply(TEXT, changed, compiler.text(node.children[0]), shortcut=partial(shortcuts.in_one_case, change))


_SPECIAL = text_builtins.BUILDERS | {"asort": _sort, "asorti": _sort, "typeof": _typeof, "int": _int}
_SPECIAL |= {"tolower": _case, "toupper": _case}

# Name: the result's type, a letter for each argument (number, text or any value; the last repeats), and the function.
_PLAIN: dict[str, tuple[str, str, Callable[..., Value]]] = {
    **{name: (NUMBER, "n", partial(_mathematical, name)) for name in ("sin", "cos", "exp", "log", "sqrt")},
    "atan2": (NUMBER, "n", lambda _, y, x: math.atan2(y, x)),
    "rand": (NUMBER, "", _rand),
    "srand": (NUMBER, "n", _srand),
    "and": (NUMBER, "n", partial(_bitwise, "and", operator.and_)),
    "or": (NUMBER, "n", partial(_bitwise, "or", operator.or_)),
    "xor": (NUMBER, "n", partial(_bitwise, "xor", operator.xor)),
    "compl": (NUMBER, "n", partial(_bitwise, "compl", operator.invert)),
    "lshift": (NUMBER, "n", partial(_bitwise, "lshift", lambda bits, count: bits << count % 64)),
    "rshift": (NUMBER, "n", partial(_bitwise, "rshift", lambda bits, count: bits >> count % 64)),
    "strtonum": (NUMBER, "v", _strtonum),
    "mkbool": (TRUTH, "v", lambda _, value: to_truth(value)),
    "isarray": (TRUTH, "v", lambda _, value: type(value) is Array),
    "index": (NUMBER, "t", _index),
    "system": (NUMBER, "t", lambda machine, command: float(machine.files.system(command))),
    "close": (NUMBER, "t", _close),
    "fflush": (NUMBER, "t", _fflush),
    "systime": (NUMBER, "", lambda _: truncate(time.time())),
    "strftime": (TEXT, "tn", _strftime),
    "mktime": (NUMBER, "tn", _mktime),
}
