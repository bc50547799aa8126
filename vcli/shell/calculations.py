"""`(( ))`, alone or as a clause of `for`."""

from __future__ import annotations

from vcli.shell.control import Refused
from vcli.shell.endings import conclude
from vcli.shell.expansion.arithmetic import calculate, compile_parts
from vcli.shell.expansion.words import COMPILER, compile_text
from vcli.syntax.arithmetic import BadExpression

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.process import Process, Run
    from vcli.syntax import tree


def compile_arithmetic(node: tree.ArithmeticCommand) -> Run:
    evaluate = compile_clause(node.expression)

    def run(sh: Process) -> int:
        sh.at = node
        return conclude(sh, 0 if evaluate(sh) else 1)

    return run


def compile_clause(word: tree.Word, blank: int = 0) -> Callable[[Process], int | None]:
    """An error is reported and gives None. `blank` is the value of no expression at all."""
    if not word.text.strip():
        return lambda sh: blank
    number = compile_parts(word.parts, COMPILER)

    def run(sh: Process) -> int | None:
        try:
            if not sh.watched:
                return number(sh)
            from vcli.shell.traps import announce

            text = compile_text(word.parts, quoted=True)(sh)
            announce(sh, f"(( {text.lstrip() if blank else text} ))")
            return calculate(sh, text)
        except BadExpression as error:
            sh.complain(f"((: {error}")
        except Refused:
            pass  # already reported
        return None

    return run
