"""`${name@Q}` and its kin, and how `declare -p` shows a variable."""

from __future__ import annotations

from vcli.lib.escapes import expand_ansi_c
from vcli.lib.quoting import MOST_GROWTH, quote_double, quote_single
from vcli.shell import variables
from vcli.shell.control import Fatal
from vcli.shell.expansion.characters import change_case
from vcli.shell.expansion.fields import Spread, join
from vcli.shell.expansion.patterns import each
from vcli.shell.values import Array, Associative, Variable
from vcli.syntax.words import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.limits import Budget
    from vcli.shell.expansion.context import (
        Compiler,
        Context,
    )
    from vcli.syntax.tree import Parameter


def quoted(sh: Context, text: str, style: Callable[[str, Budget], str] = quote_single) -> str:
    sh.budget.tick()
    sh.budget.check_size(len(text) * MOST_GROWTH)
    return style(text, sh.budget)


_EDITS: dict[str, Callable[[Context, str], str]] = {
    "Q": quoted,
    "K": quoted,
    "k": quoted,
    "E": lambda sh, text: expand_ansi_c(text, sh.budget),
    "U": lambda sh, text: change_case(sh, text, str.upper),
    "L": lambda sh, text: change_case(sh, text, str.lower),
    "u": lambda sh, text: change_case(sh, text[:1], str.upper) + text[1:],
}


def compile_transform(node: Parameter, compiler: Compiler) -> Callable[[Context, str | Spread | None], str | Spread]:
    letter = node.operator[1:]

    def run(sh: Context, value: str | Spread | None) -> str | Spread:
        name = variables.resolve(sh, node.name)
        if letter == "a":
            is_declared = name in sh.variables and variables.lookup(sh, name) is None
            return each(sh, "" if is_declared else value or "", lambda _: shown_flags(sh, name))
        if letter == "A":
            return _as_assignment(sh, name, value)
        if value is None:
            return ""
        if letter == "P":
            from vcli.shell.expansion.prompts import expand_prompt

            return each(sh, value, lambda text: expand_prompt(sh, text, compiler))
        if letter not in _EDITS:
            raise sh.error(f"${{{node.name}{node.operator}}}: bad substitution", Fatal)
        if letter in "Kk" and isinstance(value, Spread) and isinstance(array := variables.lookup(sh, name), Array):
            return _with_keys(sh, array, letter, value.star)
        return each(sh, value, lambda text: _EDITS[letter](sh, text))

    return run


def _as_assignment(sh: Context, name: str, value: str | Spread | None) -> str | Spread:
    flags = shown_flags(sh, name)
    if isinstance(value, Spread):
        if name in ("@", "*"):
            arguments = [quoted(sh, text) for text in value.values]
            return Spread(arguments and ["set", "--", *arguments], value.star)
        if not isinstance(scalar := variables.lookup(sh, name), str):
            return Spread(declaration(sh, name).split(" ", 2) if flags else [], value.star)
        value = scalar
    if name not in sh.variables or (value is None and not flags):
        return ""
    return (f"declare -{flags} " if flags else "") + name + ("" if value is None else "=" + quoted(sh, value))


def _with_keys(sh: Context, array: Array, letter: str, star: bool) -> str | Spread:
    if letter == "k" or not array.items:
        return Spread([text for key in array.keys() for text in (str(key), array.items[key])], star)
    return _pairs(sh, array, "{} {}")


def _pairs(sh: Context, array: Array, layout: str) -> str:
    pairs = [layout.format(_shown_key(sh, key), quoted(sh, array.items[key], quote_double)) for key in array.keys()]
    return join(sh, pairs, " ") + " " * (isinstance(array, Associative) and bool(pairs))


def shown_flags(sh: Context, name: str) -> str:
    flags = variables.flags_of(sh, name)
    return "".join([flag for flag in "aAinrtxclu" if flag in flags])


def own_value(sh: Context, name: str) -> str | Array | None:
    """A variable's value, without following a nameref."""
    variable = sh.variables[name]
    return variable.value if isinstance(variable, Variable) and "n" in variable.flags else variables.lookup(sh, name)


def declaration(sh: Context, name: str) -> str:
    value = own_value(sh, name)
    head = f"declare -{shown_flags(sh, name) or '-'} {name}"
    if value is None:
        return head
    return f"{head}={shown_array(sh, value) if isinstance(value, Array) else quoted(sh, value, quote_double)}"


def shown_array(sh: Context, array: Array) -> str:
    return f"({_pairs(sh, array, '[{}]={}')})"


def _shown_key(sh: Context, key: int | str) -> str:
    special = regex(r"[][\x00-\x20\x7f'\"\\|&;()<>!{}*?^$`\udc80-\udcff]|^[~#]|^@$")
    return quoted(sh, key, quote_double) if isinstance(key, str) and special.search(key) else str(key)
