"""`${name@Q}` and its kin, and how `declare -p` shows a variable."""

from __future__ import annotations

from vcli.core.escapes import expand_ansi_c
from vcli.core.quoting import quote_double, quote_single
from vcli.shell import variables
from vcli.shell.expansion import parameters, words
from vcli.shell.expansion.fields import Spread
from vcli.shell.expansion.patterns import each
from vcli.shell.values import Array, Associative, Variable
from vcli.syntax.words import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.expansion.parameters import Value
    from vcli.shell.process import Process
    from vcli.syntax.tree import Parameter

_EDITS: dict[str, Callable[[str], str]] = {
    "Q": quote_single,
    "K": quote_single,
    "k": quote_single,
    "E": expand_ansi_c,
    "U": str.upper,
    "L": str.lower,
    "u": lambda text: text[:1].upper() + text[1:],
}


def compile_transform(node: Parameter) -> Value:
    fetch, letter = parameters.compile_fetch(node), node.operator[1]

    def run(sh: Process) -> str | Spread:
        value = fetch(sh)
        name = variables.resolve(sh, node.name)
        if value is None:
            parameters.unset_value(sh, node)
        if letter == "a":
            return each(sh, value or "", lambda _: shown_flags(sh, name))
        if letter == "A":
            return _as_assignment(sh, name, value)
        if value is None:
            return ""
        if letter in "Kk" and isinstance(value, Spread) and isinstance(array := variables.lookup(sh, name), Array):
            return _with_keys(array, letter, value.star)
        return each(sh, value, (lambda text: _prompt(sh, text)) if letter == "P" else _EDITS[letter])

    return run


def _as_assignment(sh: Process, name: str, value: str | Spread | None) -> str:
    flags = shown_flags(sh, name)
    if isinstance(value, Spread):
        if name in ("@", "*"):
            return " ".join(["set --", *map(quote_single, value.values)]) if value.values else ""
        return declaration(sh, name) if name in sh.variables else ""
    if name not in sh.variables or (value is None and not flags):
        return ""
    return (f"declare -{flags} " if flags else "") + name + ("" if value is None else "=" + quote_single(value))


def _with_keys(array: Array, letter: str, star: bool) -> str | Spread:
    if letter == "k":
        return Spread([text for key in array.keys() for text in (str(key), array.items[key])], star)
    pairs = [f"{_shown_key(key)} {quote_double(array.items[key])}" for key in array.keys()]
    return " ".join(pairs) + " " * (isinstance(array, Associative) and bool(pairs))


def _prompt(sh: Process, text: str) -> str:
    directory, home = sh.directory, variables.get(sh, "HOME")
    if home and (directory + "/").startswith(home + "/"):
        directory = "~" + directory[len(home) :]
    meanings = {"u": "user", "h": "vcli", "H": "vcli", "s": "bash", "v": "5.2", "V": "5.2.15", "[": "", "]": ""}
    meanings |= {"w": directory, "W": directory.rpartition("/")[2] or "/", "j": str(len(sh.jobs)), "$": "\\$"}
    escape = regex(r"\\(?:[0-7]{3}|[aenr\\]|([]uhHsvVwWj$[]))")
    text = escape.sub(lambda found: meanings[found[1]] if found[1] else expand_ansi_c(found[0]), text)
    return words.expand_as_document(sh, text)


def shown_flags(sh: Process, name: str) -> str:
    flags = variables.flags_of(sh, name)
    return "".join([flag for flag in "aAinrtxlu" if flag in flags])


def own_value(sh: Process, name: str) -> str | Array | None:
    """A variable's value, without following a nameref."""
    variable = sh.variables[name]
    return variable.value if isinstance(variable, Variable) and "n" in variable.flags else variables.lookup(sh, name)


def declaration(sh: Process, name: str) -> str:
    value = own_value(sh, name)
    shown = "" if value is None else "=" + (shown_array(value) if isinstance(value, Array) else quote_double(value))
    return f"declare -{shown_flags(sh, name) or '-'} {name}{shown}"


def shown_array(array: Array) -> str:
    pairs = [f"[{_shown_key(key)}]={quote_double(array.items[key])}" for key in array.keys()]
    return "(" + " ".join(pairs) + " " * (isinstance(array, Associative) and bool(pairs)) + ")"


def _shown_key(key: int | str) -> str:
    special = regex(r"[][\x00-\x20'\"\\|&;()<>!{}*?^$`]|^[~#]|^@$")
    return quote_double(key) if isinstance(key, str) and special.search(key) else str(key)
