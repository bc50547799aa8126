"""The slow path of simple commands, taken while `sh.watched` is set: for tracing, `set -k` and POSIX mode."""

from __future__ import annotations

from vcli.shell import variables
from vcli.shell.control import Abort, Blunder, Exit, Fatal
from vcli.shell.options import SPECIAL_BUILTINS
from vcli.shell.surroundings import Surroundings
from vcli.syntax.parser import Parser
from vcli.syntax.tree import Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process

BARE = Surroundings(Simple(0))


def with_keyword_assignments(sh: Process, node: Simple) -> Simple | None:
    """The command with the assignments among its arguments moved to the front. None if there are none."""
    rewritten = Simple(node.line)
    rewritten.assignments, rewritten.redirects = list(node.assignments), node.redirects
    rewritten.has_input = node.has_input
    for word in node.words:
        parser = Parser(word.text, sh.budget)
        parser.advance()
        if assignment := parser.assignment():
            rewritten.assignments.append(assignment)
        else:
            rewritten.words.append(word)
    return rewritten if len(rewritten.words) < len(node.words) else None


def run_command(sh: Process, argv: list[str], around: Surroundings) -> int:
    if "posix" not in sh.options or not argv:
        return around.run(sh, argv)
    if argv[0] in SPECIAL_BUILTINS:
        return _run_special(sh, argv, around)
    for prefix in around.prefixes:
        if "r" in variables.flags_of(sh, prefix.name):
            sh.complain(f"{prefix.name}: readonly variable")
            return 1
    return int(around.run(sh, argv))


def _run_special(sh: Process, argv: list[str], around: Surroundings) -> int:
    """It comes before a function of its name, the assignments before it last, and its misuse ends the shell."""
    try:
        for prefix in around.prefixes:
            prefix.assign(sh)
            variables.own(sh, prefix.name).add_flag("x")
    except Abort:
        raise Fatal from None
    status = around.redirected(sh, argv, None, use_functions=False)
    if isinstance(status, Blunder) and not sh.testing:
        raise Exit(int(status))
    return int(status)
