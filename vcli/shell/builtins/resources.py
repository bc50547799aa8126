"""What a process passes on to its children: the umask and resource limits; and the time that it has used."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.limits import NEVER
from vcli.shell.builtins import Misuse, builtin, parse_flags
from vcli.syntax.words import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


@builtin("umask", "Show or set the permissions that new files lack", "[-p] [-S] [mode]")
def umask(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "pS")
    if operands:
        sh.budget.check_words(len(operands[0]))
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
            raise Failure(f"`{action[:1] or ','}': invalid symbolic mode operator")
        if unknown := action[1:].lstrip("rwx"):
            raise Failure(f"`{unknown[0]}': invalid symbolic mode character")
        who = clause[: -len(action)].replace("a", "ugo") or "ugo"
        whose = sum({"u": 0o700, "g": 0o070, "o": 0o007}[letter] for letter in set(who))
        bits = sum({"r": 0o444, "w": 0o222, "x": 0o111}[letter] for letter in set(action[1:])) & whose
        allowed = {"+": allowed | bits, "-": allowed & ~bits, "=": allowed & ~whose | bits}[action[0]]
    return ~allowed & 0o777


_RESOURCES = {  # each one's title, unit and usual soft limit
    "R": ("real-time non-blocking time", "microseconds", NEVER),
    "c": ("core file size", "blocks", 0),
    "d": ("data seg size", "kbytes", NEVER),
    "e": ("scheduling priority", "", 0),
    "f": ("file size", "blocks", NEVER),
    "i": ("pending signals", "", 65536),
    "l": ("max locked memory", "kbytes", 8192),
    "m": ("max memory size", "kbytes", NEVER),
    "n": ("open files", "", 1024),
    "p": ("pipe size", "512 bytes", 8),
    "q": ("POSIX message queues", "bytes", 819200),
    "r": ("real-time priority", "", 0),
    "s": ("stack size", "kbytes", 8192),
    "t": ("cpu time", "seconds", NEVER),
    "u": ("max user processes", "", 65536),
    "v": ("virtual memory", "kbytes", NEVER),
    "x": ("file locks", "", NEVER),
}


@builtin("ulimit", "Show or note resource limits; only -n is enforced", "[-SHacdefilmnpqrstuvxR] [limit]")
def ulimit(sh: Process, args: list[str]) -> int:
    kinds, requests = "", list[list[str]]()  # a letter, and the limit to set if there is one
    for index, arg in enumerate(args):
        sh.budget.tick()
        if arg.startswith("-") and "--" not in args[:index]:
            for letter in arg[1:] if arg != "--" else "":
                sh.budget.tick()
                if letter not in "SHa" and letter not in _RESOURCES:
                    raise Misuse(f"-{letter}: invalid option")
                kinds += letter * (letter in "SHa")
                requests += [[letter]] * (letter in _RESOURCES)
        else:
            requests = requests or [["f"]]
            requests[-1].append(arg)
    requests = [[letter] for letter in _RESOURCES] if "a" in kinds else requests or [["f"]]
    for letter, *given in requests:
        sh.budget.tick()
        title, unit, usual = _RESOURCES[letter]
        soft, hard = sh.resources.get(letter, (usual, NEVER))
        if given:
            limit = _parse_limit(given[0], soft, hard)
            soft, new_hard = limit if kinds != "H" else soft, limit if kinds != "S" else hard
            if not soft <= new_hard <= hard:
                reason = "Operation not permitted" if new_hard > hard else "Invalid argument"
                raise Failure(f"{title}: cannot modify limit: {reason}")
            sh.resources = {**sh.resources, letter: (soft, new_hard)}
        else:
            label = f"({unit}, -{letter}) " if unit else f"(-{letter}) "
            limit = hard if "H" in kinds and "S" not in kinds else soft
            sh.write(f"{title:20} {label:>20}" * (len(requests) > 1) + f"{'unlimited' if limit == NEVER else limit}\n")
    return 0


def _parse_limit(text: str, soft: float, hard: float) -> float:
    if text.isascii() and text.isdecimal():
        if len(text) > 19:
            raise Failure(f"{text}: limit out of range")
        return int(text)
    if text not in ("soft", "hard", "unlimited"):
        raise Failure(f"{text}: invalid number")
    return {"soft": soft, "hard": hard}.get(text, NEVER)


@builtin("times", "Print the time used by the shell and by its children")
def times(sh: Process, args: list[str]) -> int:
    from time import thread_time

    from vcli.shell.timing import format_times

    parse_flags(args, "")
    sh.write(format_times("%lU %lS\n%lS %lS\n", 0, thread_time()))
    return 0
