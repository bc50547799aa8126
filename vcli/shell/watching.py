"""The slow path of simple commands, taken while `sh.watched` is set: for tracing, `set -k` and POSIX mode."""

from __future__ import annotations

from vcli.shell import surroundings, variables
from vcli.shell.control import Abort, Blunder, Exit, Fatal
from vcli.shell.options import SPECIAL_BUILTINS
from vcli.syntax.parser import Parser
from vcli.syntax.tree import Simple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.assignments import Assigner
    from vcli.shell.process import Process
    from vcli.shell.redirections import Redirection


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


def run_command(sh: Process, argv: list[str], prefixes: list[Assigner], redirects: list[Redirection]) -> int:
    if "posix" not in sh.options or not argv:
        return surroundings.run_surrounded(sh, argv, prefixes, redirects)
    if argv[0] in SPECIAL_BUILTINS:
        return _run_special(sh, argv, prefixes, redirects)
    for prefix in prefixes:
        if "r" in variables.flags_of(sh, prefix.name):
            sh.complain(f"{prefix.name}: readonly variable")
            return 1
    return int(surroundings.run_surrounded(sh, argv, prefixes, redirects))


def _run_special(sh: Process, argv: list[str], prefixes: list[Assigner], redirects: list[Redirection]) -> int:
    """It comes before a function of its name, the assignments before it last, and its misuse ends the shell."""
    try:
        for prefix in prefixes:
            prefix.assign(sh)
            variables.own(sh, prefix.name).add_flag("x")
    except Abort:
        raise Fatal from None
    status = surroundings.redirected(sh, argv, redirects, None, use_functions=False)
    if isinstance(status, Blunder) and not sh.testing:
        raise Exit(int(status))
    return int(status)
