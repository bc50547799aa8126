"""`test` and `[`. Up to four arguments are read by their number, as POSIX says; more by a grammar."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.shell import checks
from vcli.shell.builtins import builtin
from vcli.shell.checks import NUMBER_TESTS, TEXT_TESTS
from vcli.shell.values import parse_integer
from vcli.syntax.parser import BINARY_TESTS, UNARY_TESTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


@builtin("test", "Check files, or compare strings or numbers", "[expr]", is_program=True)
def test(sh: Process, args: list[str]) -> int:
    return 0 if _holds(sh, args) else 1


@builtin("[", "The same as test, with ] at the end", "arg... ]", is_program=True)
def bracket(sh: Process, args: list[str]) -> int:
    if not args or args[-1] != "]":
        raise Failure("missing `]'", 2)
    if len(args) == 4 and args[1] in BINARY_TESTS:
        return 0 if _binary(sh, args[0], args[1], args[2]) else 1
    return 0 if _holds(sh, args[:-1]) else 1


def _holds(sh: Process, args: list[str]) -> bool:
    count = len(args)
    if count < 2:
        return any(args)
    if count == 3 and args[1] in BINARY_TESTS:
        return _binary(sh, *args)
    if count == 3 and args[1] in ("-a", "-o"):
        return all(args) if args[1] == "-a" else bool(args[0] or args[2])
    if count <= 4 and args[0] == "!":
        return not _holds(sh, args[1:])
    if count == 2:
        if args[0] not in UNARY_TESTS:
            raise Failure(f"{args[0]}: unary operator expected", 2)
        return checks.unary(sh, *args)
    if count <= 4 and args[0] == "(" and args[-1] == ")":
        return _holds(sh, args[1:-1])
    if count == 3:
        raise Failure(f"{args[1]}: binary operator expected", 2)
    rest = args[::-1]
    answer = _alternatives(sh, rest)
    if rest:
        raise Failure(f"syntax error: `{rest[-1]}' unexpected" if rest[-1].startswith("-") else "too many arguments", 2)
    return answer


def _binary(sh: Process, left: str, operator: str, right: str) -> bool:
    if operator in TEXT_TESTS:
        return TEXT_TESTS[operator](left, right)
    if operator not in NUMBER_TESTS:
        return checks.compare_files(sh, left, operator, right)
    first, second = parse_integer(left), parse_integer(right)
    if first is None or second is None:
        raise Failure(f"{left if first is None else right}: integer expression expected", 2)
    return NUMBER_TESTS[operator](first, second)


def _take(rest: list[str], word: str) -> bool:
    """`rest` holds the arguments not yet read, the next one last."""
    return rest[-1:] == [word] and bool(rest.pop())


def _alternatives(sh: Process, rest: list[str]) -> bool:
    groups = [[_term(sh, rest)]]
    while rest and rest[-1] in ("-a", "-o"):
        if rest.pop() == "-o":
            groups.append([])
        groups[-1].append(_term(sh, rest))
    return any(map(all, groups))


def _term(sh: Process, rest: list[str]) -> bool:
    sh.budget.tick()
    if not rest:
        raise Failure("argument expected", 2)
    if _take(rest, "!"):
        return not _term(sh, rest)
    if _take(rest, "("):
        answer = _alternatives(sh, rest)
        if not _take(rest, ")"):
            raise Failure("`)' expected" + (f", found {rest[-1]}" if rest else ""), 2)
        return answer
    if len(rest) >= 3 and rest[-2] in BINARY_TESTS:
        return _binary(sh, rest.pop(), rest.pop(), rest.pop())
    if len(rest) >= 2 and rest[-1] == "-t" and parse_integer(rest[-2]) is None:
        return not rest.pop()  # it takes an operand only if that is a number
    if len(rest) >= 2 and rest[-1] in UNARY_TESTS:
        return checks.unary(sh, rest.pop(), rest.pop())
    return bool(rest.pop())
