"""`[[ ... ]]`."""

from __future__ import annotations

from functools import lru_cache

from vcli.lib.globs import escape_glob
from vcli.shell import checks, variables
from vcli.shell.endings import conclude
from vcli.shell.expansion import arithmetic, words
from vcli.shell.expansion.characters import in_locale
from vcli.shell.expansion.parts import constant_text
from vcli.shell.expansion.patterns import compile_pattern, glob_for
from vcli.shell.expansion.tildes import with_tilde
from vcli.shell.values import Indexed, Variable
from vcli.syntax.arithmetic import BadExpression
from vcli.syntax.tree import Literal
from vcli.syntax.words import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from re import Match

    from vcli.lib.regex import Regex
    from vcli.shell.expansion.context import Context, Text
    from vcli.shell.process import Process, Run
    from vcli.syntax.tree import Conditional, Test, Word

    Compare = Callable[[Process, str, str], int]

_LONGEST_STUDIED = 8192  # a longer regex is passed on as it is: finding its brackets can take quadratic time
_NO_MATCH = Variable(Indexed(), "a")  # nobody owns it, so a change is made to a copy
_QUOTE = "\0"  # marks the next character of a regex as quoted. No script can hold it
_BRACKETS = r"\[\^?\]?(?:\[:[^]]*\]|\0.|[^]\0])*+\]"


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
    return words.compile_text(with_tilde(word.parts))


def _trace(sh: Process, shown: str, *texts: str) -> None:
    from vcli.shell.traps import trace

    trace(sh, f"[[ {shown}" + " ".join(text or "''" for text in texts) + " ]]")


def _compile_unary(node: Test, shown: str) -> Run:
    operator, expand = node.operator, _operand(node.words[0])
    is_expanded = constant_text(node.words[0].parts) is None

    def run(sh: Process) -> int:
        operand = expand(sh)
        if sh.watched:
            _trace(sh, shown, operator, operand)
        if operator == "-v":
            return 0 if variables.is_set(sh, operand, is_expanded) else 1
        return 0 if checks.unary(sh, operator, operand) else 1

    return run


def _compile_binary(node: Test, shown: str) -> Run:
    operator, (first, second) = node.operator, node.words
    left, compare = _operand(first), _comparison(operator)
    if operator in ("=", "==", "!="):
        right = compile_pattern(second.parts, words.COMPILER)
    else:
        right = _compile_regex(second) if operator == "=~" else _operand(second)

    def run(sh: Process) -> int:
        subject = left(sh)
        if not sh.watched:
            return compare(sh, subject, right(sh))
        if operator in ("=", "==", "!="):
            other = compile_pattern(second.parts, words.COMPILER, _all_escaped)(sh)  # as bash shows it
        else:
            other = right(sh)
        _trace(sh, shown, subject, operator, other)
        return compare(sh, subject, other)

    return run


def _all_escaped(text: str) -> str:
    return text and "\\" + "\\".join(text) if len(text) <= _LONGEST_STUDIED else escape_glob(text)


def _comparison(operator: str) -> Compare:
    if operator in ("=", "==", "!="):
        return _match_glob if operator != "!=" else lambda sh, text, pattern: 1 - _match_glob(sh, text, pattern)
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


def _match_glob(sh: Process, text: str, pattern: str) -> int:
    return 0 if glob_for(sh, pattern, "nocasematch", extended=True).matches(in_locale(sh, text), sh.budget) else 1


def _marked(text: str) -> str:
    for char in "].[\\()*+?{|^$":
        text = text.replace(char, _QUOTE + char)
    return text


def _compile_regex(word: Word) -> Text:
    """What is quoted stands for itself, so it gets a backslash; but not between brackets, where that would match."""
    marked = compile_pattern(word.parts, words.COMPILER, _marked)
    if all(type(part) is Literal for part in word.parts) and "~" not in word.text:
        return marked

    def unmark(found: Match[str]) -> str:
        return found[0].replace(_QUOTE, "" if found[1] else "\\")

    def expand(sh: Context) -> str:
        text = marked(sh)
        if _QUOTE not in text or len(text) > _LONGEST_STUDIED:
            return text.replace(_QUOTE, "\\")
        return regex(rf"(?s)[\\\0].|({_BRACKETS})").sub(unmark, text)

    return expand


def _as_library_reads(pattern: str) -> str | None:
    """Bash uses the C library, which refuses a repeat of nothing and a stray `{`, and takes `[:a:]` for a plain set."""
    if len(pattern) > _LONGEST_STUDIED:
        return pattern
    atom = regex(rf"(?s)\\.|{_BRACKETS}")
    if regex(r"(?:\A|[(|^])[*+?{]|\{(?![0-9]*,?[0-9]*\})").search(atom.sub("a", pattern)):
        return None
    return atom.sub(lambda found: f"[{found[0][2:]}" if found[0][:2] + found[0][-2:] == "[::]" else found[0], pattern)


@lru_cache(maxsize=64)
def _compiled(pattern: str, ignore_case: bool) -> Regex | None:
    from vcli.lib.regex import RegexError, compile_regex

    source = _as_library_reads(pattern)
    try:
        return None if source is None else compile_regex(source, "extended", ignore_case=ignore_case)
    except RegexError:
        _compiled.cache_clear()  # it may be refused for its size
        return None


def _match_regex(sh: Process, text: str, pattern: str) -> int:
    if not (compiled := _compiled(in_locale(sh, pattern), "nocasematch" in sh.options)):
        return 2
    if not (found := compiled.search(in_locale(sh, text), sh.budget)):
        sh.variables["BASH_REMATCH"] = _NO_MATCH
        return 1
    groups = [found.group(number) or "" for number in range(compiled.groups + 1)]
    sh.variables["BASH_REMATCH"] = Variable(Indexed(groups), "a", sh.owner)
    return 0
