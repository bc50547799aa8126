"""`[[ ... ]]`."""

from __future__ import annotations

from vcli.shell import arithmetic, checks
from vcli.shell.expansion import words
from vcli.shell.expansion.patterns import compile_pattern, glob_for
from vcli.shell.interpreter import conclude
from vcli.shell.values import Indexed, Variable
from vcli.syntax.arithmetic import BadExpression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.process import Process, Run, Text
    from vcli.syntax.tree import Conditional, Test, Word

    Compare = Callable[[Process, str, str], int]


def compile_conditional(node: Conditional) -> Run:
    test = _compile_test(node.test)

    def run(sh: Process) -> int:
        sh.at = node
        if sh.watched:
            from vcli.shell.traps import before_command

            before_command(sh)
        return conclude(sh, test(sh))

    return run


def _compile_test(node: Test, shown: str = "") -> Run:
    """A test gives a status: 0 for true, 1 for false, 2 for a bad regex. `shown` is what a trace puts before it."""
    if node.words:
        return _compile_unary(node, shown) if len(node.words) == 1 else _compile_binary(node, shown)
    tests = [_compile_test(inner, "! " if node.operator == "!" else "") for inner in node.tests]
    if node.operator == "!":
        return lambda sh: 0 if tests[0](sh) else 1
    goes_on_when_true = node.operator == "&&"

    def run(sh: Process) -> int:
        for test in tests:
            status = test(sh)
            if (status == 0) is not goes_on_when_true:
                break
        return status

    return run


def _operand(word: Word) -> Text:
    return words.compile_text(words.with_tilde(word.parts))


def _trace(sh: Process, shown: str, *texts: str) -> None:
    from vcli.shell.traps import trace

    trace(sh, f"[[ {shown}" + " ".join(text or "''" for text in texts) + " ]]")


def _compile_unary(node: Test, shown: str) -> Run:
    operator, expand = node.operator, _operand(node.words[0])

    def run(sh: Process) -> int:
        operand = expand(sh)
        if sh.watched:
            _trace(sh, shown, operator, operand)
        return 0 if checks.unary(sh, operator, operand) else 1

    return run


def _compile_binary(node: Test, shown: str) -> Run:
    operator, (first, second) = node.operator, node.words
    left, compare = _operand(first), _comparison(operator)
    if operator in ("=", "==", "!="):
        right = compile_pattern(second.parts)
    else:
        right = compile_pattern(second.parts, _escape_regex) if operator == "=~" else _operand(second)

    def run(sh: Process) -> int:
        subject, other = left(sh), right(sh)
        if sh.watched:
            _trace(sh, shown, subject, operator, other)
        return compare(sh, subject, other)

    return run


def _comparison(operator: str) -> Compare:
    if operator in ("=", "==", "!="):
        wanted = operator != "!="
        return lambda sh, text, pattern: int(glob_for(sh, pattern, "nocasematch", True).matches(text, sh.budget) != wanted)
    if operator == "=~":
        return _match_regex
    if operator in checks.TEXT_TESTS:
        return lambda sh, left, right: 0 if checks.TEXT_TESTS[operator](left, right) else 1
    if operator not in checks.NUMBER_TESTS:
        return lambda sh, left, right: 0 if checks.compare_files(sh, left, operator, right) else 1
    holds = checks.NUMBER_TESTS[operator]

    def compare_numbers(sh: Process, left: str, right: str) -> int:
        try:
            return 0 if holds(arithmetic.calculate(sh, left), arithmetic.calculate(sh, right)) else 1
        except BadExpression as error:
            sh.complain(f"[[: {error}")
            return 1

    return compare_numbers


def _escape_regex(text: str) -> str:
    return "".join(["\\" + char if char in ".[\\()*+?{|^$" else char for char in text])


def _match_regex(sh: Process, text: str, pattern: str) -> int:
    from vcli.core.regex import RegexError, compile_regex

    if pattern.startswith(("*", "+", "?", "{")):
        return 2  # grep lets these pass, and the C library does not
    try:
        regex = compile_regex(pattern, "extended", ignore_case="nocasematch" in sh.options)
    except RegexError:
        return 2
    found = regex.search(text, sh.budget)
    groups = [found.group(number) or "" for number in range(regex.groups + 1)] if found else []
    sh.variables["BASH_REMATCH"] = Variable(Indexed(groups), "a", sh.owner)
    return 0 if found else 1
