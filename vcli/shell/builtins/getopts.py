"""`getopts`."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.shell import variables
from vcli.shell.builtins import Misuse, builtin, parse_flags
from vcli.shell.control import Refused
from vcli.shell.values import Variable, parse_integer
from vcli.syntax.words import is_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


class _Cursor(Variable):
    """OPTIND as `getopts` sets it, with the place of the next letter. With no owner, an assignment replaces it."""

    __slots__ = ("at",)
    at: int


@builtin("getopts", "Read a script's next option into a variable", "optstring name [arg ...]")
def getopts(sh: Process, args: list[str]) -> int:
    _, args = parse_flags(args, "")
    if len(args) < 2:
        raise Misuse
    letters, name, *words = args
    found, argument = _next_option(sh, letters, words or sh.arguments)
    if argument is not None:
        variables.assign(sh, "OPTARG", argument)
    elif "r" not in variables.flags_of(sh, "OPTARG"):
        variables.unset(sh, "OPTARG")
    if not is_name(name):
        raise Failure(f"`{name}': not a valid identifier")
    try:
        variables.assign(sh, name, found or "?")
    except Refused:
        return 2
    return 0 if found else 1


def _next_option(sh: Process, letters: str, words: list[str]) -> tuple[str, str | None]:
    """What goes into the variable, which is nothing after the last option, and what goes into OPTARG."""
    index = min(max(parse_integer(variables.get(sh, "OPTIND") or "") or 1, 1), len(words) + 1)
    word = words[index - 1] if index <= len(words) else ""
    cursor = sh.variables.get("OPTIND")
    at = cursor.at if isinstance(cursor, _Cursor) and cursor.at < len(word) else 1
    if len(word) < 2 or word[0] != "-" or word == "--":
        _move(sh, index + (word == "--"), 1)
        return "", None
    letter, rest = word[at], word[at + 1 :]
    known = letter != ":" and letter in letters
    if not known or letter + ":" not in letters:
        _move(sh, *((index, at + 1) if rest else (index + 1, 1)))
        return (letter, None) if known else _wrong(sh, letters, letter, "illegal option", "?")
    if not rest and index == len(words):
        _move(sh, index + 1, 1)
        return _wrong(sh, letters, letter, "option requires an argument", ":")
    _move(sh, index + (1 if rest else 2), 1)
    return letter, rest or words[index]


def _move(sh: Process, index: int, at: int) -> None:
    cursor = sh.variables["OPTIND"] = _Cursor(str(index), variables.writable(sh, "OPTIND").flags)
    cursor.at = at


def _wrong(sh: Process, letters: str, letter: str, problem: str, silent_answer: str) -> tuple[str, str | None]:
    if letters.startswith(":"):
        return silent_answer, letter
    if variables.get(sh, "OPTERR") != "0":
        sh.write_error(f"{sh.name}: {problem} -- {letter}\n")
    return "?", None
