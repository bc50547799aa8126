"""The shell's options and positional parameters."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.shell import variables
from vcli.shell.builtins import Misuse, builtin, parse_flags
from vcli.shell.builtins.flow import optional_number
from vcli.shell.options import LETTERS, SET_OPTIONS, SHOPT_OPTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


def switch(sh: Process, name: str, on: bool) -> None:
    options = sh.options - {"vi", "emacs"} if on and name in ("vi", "emacs") else sh.options
    if name == "extdebug":
        options = options | {"errtrace", "functrace"} if on else options - {"errtrace", "functrace"}
    elif name == "restricted" and on:
        for fixed in ("BASH_ENV", "ENV", "HISTFILE", "PATH", "SHELL"):
            variables.own(sh, fixed).add_flag("r")
    elif name == "posix" and on:
        options |= {"expand_aliases", "inherit_errexit", "shift_verbose"}
        sh.variables.setdefault("POSIXLY_CORRECT", "y")
    elif name == "posix" and name in options:
        options -= {"expand_aliases", "shift_verbose"}
        sh.variables.pop("POSIXLY_CORRECT", None)
    sh.set_options(options | {name} if on else options - {name})


def apply_options(sh: Process, args: list[str], others: str = "") -> tuple[list[str], str]:
    """Act on leading `-e`, `+o name` and the like. Gives what follows them, and which letters of `others` were met."""
    met, changes = "", []
    rest = args[::-1]
    while rest and rest[-1].startswith(("-", "+")) and rest[-1] not in ("-", "--"):
        sign = (word := rest.pop())[0]
        for letter in word[1:]:
            sh.budget.tick()
            if sign + letter == "+r" and "restricted" in sh.options:
                raise Misuse("+r: invalid option", 1)
            if letter in LETTERS and letter != "i":
                changes.append((LETTERS[letter], sign == "-"))
            elif letter != "o" and letter not in others:
                raise Misuse(f"{sign}{letter}: invalid option")
            elif letter not in "oO":
                met += letter
            elif not rest or rest[-1].startswith(("-", "+")):
                _switch_all(sh, changes)
                _show(sh, sorted(SET_OPTIONS), "set" if sign == "+" else "")
            elif rest[-1] in (SET_OPTIONS if letter == "o" else SHOPT_OPTIONS):
                changes.append((rest.pop(), sign == "-"))
            else:
                _switch_all(sh, changes)
                raise Failure(f"{rest[-1]}: invalid {'shell ' * (letter == 'O')}option name", 2)
    _switch_all(sh, changes)
    return rest[::-1], met


def _switch_all(sh: Process, changes: list[tuple[str, bool]]) -> None:
    for name, on in changes:
        sh.budget.tick()
        switch(sh, name, on)


def _show(sh: Process, names: list[str], command: str) -> None:
    """As a table, or as the uses of `command` that would set them again."""
    for name in names:
        on = name in sh.options
        if command == "set":
            sh.write(f"set {'-' if on else '+'}o {name}\n")
        elif command:
            sh.write(f"shopt -{'s' if on else 'u'} {name}\n")
        else:
            sh.write(f"{name:15}\t{'on' if on else 'off'}\n")


@builtin(
    "set",
    "Set options or positional parameters, or show variables",
    "[-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]",
)
def set_(sh: Process, args: list[str]) -> int:
    if not args:
        from vcli.shell.builtins.listings import show_everything

        show_everything(sh)
    rest, _ = apply_options(sh, args)
    if rest[:1] == ["-"]:
        sh.set_options(sh.options - {"xtrace", "verbose"})
    if rest and rest != ["-"]:
        sh.arguments = sh.set_arguments = rest[1:] if rest[0] in ("-", "--") else rest
    return 0


@builtin("shopt", "Set or show options such as globstar, nullglob and extglob", "[-pqsu] [-o] [optname ...]")
def shopt(sh: Process, args: list[str]) -> int:
    flags, names = parse_flags(args, "pqsuo")
    known = SET_OPTIONS if "o" in flags else SHOPT_OPTIONS
    command = "" if "p" not in flags else "set" if "o" in flags else "shopt"
    if "s" in flags and "u" in flags:
        raise Failure("cannot set and unset shell options simultaneously")
    if not names and "q" not in flags:
        shown = known & sh.options if "s" in flags else known - sh.options if "u" in flags else known
        _show(sh, sorted(shown, key=lambda name: "" if name == "autocd" else name), command)  # as bash has them
    status = 0
    for name in names:
        if name not in known:
            sh.complain(f"shopt: {name}: invalid {'' if 'o' in flags else 'shell '}option name")
            status |= not ("o" in flags and ("s" in flags or "u" in flags))
        elif "s" in flags or "u" in flags:
            switch(sh, name, name in sh.options if name in ("login_shell", "restricted_shell") else "s" in flags)
        else:
            _show(sh, [] if "q" in flags else [name], command)
            status |= name not in sh.options
    return status


@builtin("shift", "Drop the first positional parameter, or n of them", "[n]")
def shift(sh: Process, args: list[str]) -> int:
    count = optional_number(sh, "shift", args, 1)
    if count is None:
        return 1
    if count < 0 or (count > sh.argument_count and "shift_verbose" in sh.options):
        raise Failure(f"{count}: shift count out of range")
    if count > sh.argument_count:
        return 1
    sh.shifted += count
    return 0
