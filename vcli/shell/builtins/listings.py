"""What `declare`, its kin and `set` print."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_if_needed, quote_single
from vcli.shell import variables
from vcli.shell.expansion.transforms import declaration, own_value, quoted, shown_array
from vcli.shell.values import Array
from vcli.syntax.printer import function_text
from vcli.syntax.words import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


def show_everything(sh: Process) -> None:
    """As `set` alone: the variables that have values, and then the functions."""
    for name in sorted(filter(is_name, sh.variables)):
        value = own_value(sh, name)
        if isinstance(value, Array):
            sh.write(f"{name}={shown_array(sh, value)}\n")
        elif value is not None:
            style = quote_if_needed if value.isprintable() else quote_single
            sh.write(f"{name}={value and quoted(sh, value, style)}\n")
    for name in [] if "posix" in sh.options else sorted(sh.functions):
        sh.write(function_text(sh.functions[name].definition) + "\n")


def show_variables(sh: Process, command: str, letters: str, names: list[str]) -> int:
    """Those named, or else all that have one of the attributes among `letters`."""
    frame = variables.function_frame(sh) if command == "local" else None
    known = frame.hidden if frame else sh.variables
    if not (names or letters.strip("g") or frame):
        show_everything(sh)
        return 0
    status = 0
    for name in names or [name for name in sorted(known) if _is_wanted(variables.flags_of(sh, name), letters)]:
        if name in known and name in sh.variables and is_name(name):
            text = declaration(sh, name)
            if "posix" in sh.options and command in ("export", "readonly"):
                text = f"{command} {text.split(' ', 2)[2]}"
            sh.write(text + "\n")
        elif names:
            sh.complain(f"{command}: {name}: not found")
            status = 1
    return status


def _is_wanted(flags: str, letters: str) -> bool:
    kinds, others = set(letters) & set("aA"), set(letters) - set("aAgp")
    return kinds <= set(flags) and (not others or not others.isdisjoint(flags))


def declare_functions(sh: Process, command: str, on: str, off: str, names: list[str]) -> int:
    """`declare -f` and `-F`: show functions, or change their attributes."""
    attributes = set(on) & set("rtx")
    if not names:
        for name, function in sorted(sh.functions.items()):
            if not attributes or attributes & set(function.flags):
                _show_function(sh, name, with_text="F" not in on, with_flags="F" in on or bool(function.flags))
        return 0
    status = 0
    for name in names:
        if name not in sh.functions:
            status = 1
            if command in ("export", "readonly") or "p" in on:
                sh.complain(f"{command}: {name}: " + ("not found" if "p" in on else "not a function"))
            elif "=" in name:
                raise Failure("cannot use `-f' to make functions")
        elif (attributes or off) and "p" not in on:
            flags = set(sh.functions[name].flags) - (set(off) - {"r"}) | attributes
            sh.functions[name] = sh.functions[name].with_flags("".join(sorted(flags)))
        elif "F" in on and "p" not in on:
            function = sh.functions[name]
            sh.write(name + f" {function.definition.line} {function.source}" * ("extdebug" in sh.options) + "\n")
        else:
            _show_function(sh, name, "F" not in on, "F" in on or ("p" in on and bool(sh.functions[name].flags)))
    return status


def _show_function(sh: Process, name: str, with_text: bool, with_flags: bool) -> None:
    function = sh.functions[name]
    if with_text:
        sh.write(function_text(function.definition) + "\n")
    if with_flags:
        sh.write(f"declare -f{function.flags} {name}\n")
