"""The shell's options, positional parameters and limits."""

from __future__ import annotations

from vcli.core.options import Failure
from vcli.shell.builtins import Misuse, builtin, parse_flags, parse_integer
from vcli.shell.builtins.flow import optional_number
from vcli.shell.options import LETTERS, SET_OPTIONS, SHOPT_OPTIONS
from vcli.syntax.words import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


def switch(sh: Process, name: str, on: bool) -> None:
    options = sh.options - {"vi", "emacs"} if on and name in ("vi", "emacs") else sh.options
    sh.set_options(options | {name} if on else options - {name})


def apply_options(sh: Process, args: list[str], others: str = "") -> tuple[list[str], str]:
    """Act on leading `-e`, `+o name` and the like. Gives what follows them, and which letters of `others` were met."""
    met, changes = "", []
    args = list(args)
    while args and args[0].startswith(("-", "+")) and args[0] not in ("-", "--"):
        sign, *letters = args.pop(0)
        for letter in letters:
            if letter in LETTERS:
                changes.append((LETTERS[letter], sign == "-"))
            elif letter != "o" and letter not in others:
                raise Misuse(f"{sign}{letter}: invalid option")
            elif letter not in "oO":
                met += letter
            elif not args or args[0].startswith(("-", "+")):
                _show(sh, sorted(SET_OPTIONS), "set" if sign == "+" else "")
            elif args[0] in (SET_OPTIONS if letter == "o" else SHOPT_OPTIONS):
                changes.append((args.pop(0), sign == "-"))
            else:
                raise Failure(f"{args[0]}: invalid option name", 2)
    for name, on in changes:
        switch(sh, name, on)
    return args, met


def _show(sh: Process, names: list[str], command: str) -> None:
    """As a table, or as the uses of `command` that would set them again."""
    for name in names:
        on = name in sh.options
        if command:
            sh.write(f"set {'-' if on else '+'}o {name}\n" if command == "set" else f"shopt -{'s' if on else 'u'} {name}\n")
        else:
            sh.write(f"{name:15}\t{'on' if on else 'off'}\n")


@builtin("set", "Set options or positional parameters, or show variables", "[-abefhkmnptuvxBCEHPT] [-o option-name] [--] [-] [arg ...]")
def set_(sh: Process, args: list[str]) -> int:
    if not args:
        from vcli.shell.builtins.listings import show_everything

        show_everything(sh)
    rest, _ = apply_options(sh, args)
    if rest[:1] == ["-"]:
        sh.set_options(sh.options - {"xtrace", "verbose"})
    if rest and rest != ["-"]:
        sh.arguments = rest[1:] if rest[0] in ("-", "--") else rest
    return 0


@builtin("shopt", "Set or show options such as globstar, nullglob and extglob", "[-pqsu] [-o] [optname ...]")
def shopt(sh: Process, args: list[str]) -> int:
    flags, names = parse_flags(args, "pqsuo")
    known = SET_OPTIONS if "o" in flags else SHOPT_OPTIONS
    command = "" if "p" not in flags else "set" if "o" in flags else "shopt"
    if "s" in flags and "u" in flags:
        raise Failure("cannot set and unset shell options simultaneously")
    if not names and "q" not in flags:
        _show(sh, sorted(known & sh.options if "s" in flags else known - sh.options if "u" in flags else known), command)
    status = 0
    for name in names:
        if name not in known:
            sh.complain(f"shopt: {name}: invalid {'' if 'o' in flags else 'shell '}option name")
            status = 1
        elif "s" in flags or "u" in flags:
            switch(sh, name, "s" in flags)
        else:
            _show(sh, [] if "q" in flags else [name], command)
            status |= name not in sh.options
    return status


@builtin("shift", "Drop the first positional parameter, or n of them", "[n]")
def shift(sh: Process, args: list[str]) -> int:
    count = optional_number(sh, "shift", args, 1)
    if count is None:
        return 1
    if count < 0 or (count > len(sh.arguments) and "shift_verbose" in sh.options):
        raise Failure(f"{count}: shift count out of range")
    if count > len(sh.arguments):
        return 1
    sh.arguments = sh.arguments[count:]
    return 0


@builtin("umask", "Show or set the permissions that new files lack", "[-p] [-S] [mode]")
def umask(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "pS")
    if operands:
        sh.fs.umask = _parse_mask(operands[0], sh.fs.umask)
    if "S" in flags:
        allowed = [~sh.fs.umask >> shift for shift in (6, 3, 0)]
        letters = ["r" * (bits >> 2 & 1) + "w" * (bits >> 1 & 1) + "x" * (bits & 1) for bits in allowed]
        sh.write("umask -S " * ("p" in flags) + "u={},g={},o={}\n".format(*letters))
    elif not operands:
        sh.write("umask " * ("p" in flags) + f"{sh.fs.umask:04o}\n")
    return 0


def _parse_mask(text: str, mask: int) -> int:
    if text[:1].isdigit():
        if not regex("0*[0-7]{1,4}").fullmatch(text):
            raise Failure(f"{text}: octal number out of range")
        return int(text, 8) & 0o777
    allowed = ~mask & 0o777
    for clause in text.split(","):
        action = clause.lstrip("ugoa")
        if not action.startswith(("+", "-", "=")):
            raise Failure(f"`{action[:1]}': invalid symbolic mode operator")
        if unknown := action[1:].lstrip("rwx"):
            raise Failure(f"`{unknown[0]}': invalid symbolic mode character")
        who = clause[: -len(action)].replace("a", "ugo") or "ugo"
        whose = sum({"u": 0o700, "g": 0o070, "o": 0o007}[letter] for letter in set(who))
        bits = sum({"r": 0o444, "w": 0o222, "x": 0o111}[letter] for letter in set(action[1:])) & whose
        allowed = allowed | bits if action[0] == "+" else allowed & ~bits if action[0] == "-" else allowed & ~whose | bits
    return ~allowed & 0o777


_RESOURCES = {
    "c": ("core file size", "0"),
    "d": ("data seg size", "unlimited"),
    "f": ("file size", "unlimited"),
    "m": ("max memory size", "unlimited"),
    "n": ("open files", "1024"),
    "s": ("stack size", "8192"),
    "t": ("cpu time", "unlimited"),
    "u": ("max user processes", "unlimited"),
    "v": ("virtual memory", "unlimited"),
}


@builtin("ulimit", "Show or note resource limits; only the host's own limits are enforced", "[-SHacdfmnstuv] [limit]")
def ulimit(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "SHa" + "".join(_RESOURCES))
    letters = list(_RESOURCES) if "a" in flags else [flag for flag in flags if flag in _RESOURCES] or ["f"]
    if operands:
        number = parse_integer(operands[0])
        if operands[0] != "unlimited" and (number is None or number < 0):
            raise Failure(f"{operands[0]}: invalid number")
        sh.resources = {**sh.resources, letters[-1]: operands[0]}
        return 0
    for letter in letters:
        title, usual = _RESOURCES[letter]
        sh.write(f"{title:32}(-{letter}) " * (len(letters) > 1) + sh.resources.get(letter, usual) + "\n")
    return 0


@builtin("times", "Print the time used by the shell and by its children")
def times(sh: Process, args: list[str]) -> int:
    from time import thread_time

    from vcli.shell.timing import format_times

    sh.write(format_times("%lU %lS\n%lS %lS\n", 0, thread_time()))
    return 0
