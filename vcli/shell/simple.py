"""Simple commands: assignments, words and redirections."""

from __future__ import annotations

from itertools import islice

from vcli.shell import endings
from vcli.shell.expansion.arguments import compile_words
from vcli.shell.programs import dispatch
from vcli.syntax.tree import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from vcli.shell.expansion.context import Arguments
    from vcli.shell.process import Process, Run
    from vcli.syntax.tree import Assignment, Simple


def compile_simple(node: Simple, judged: bool = True, announced: bool = False) -> Run:
    """Unless it is `judged`, its failure is nothing to `set -e` or the ERR trap. `announced`: DEBUG has been run."""
    if not node.words and not node.redirects and len(node.assignments) == 1 and judged:
        return _compile_lone_assignment(node)
    expand = compile_words(
        [
            word if isinstance(word, Word) else _compile_declared(word, islice(node.words, at))
            for at, word in enumerate(node.words)
        ]
    )
    prefixes: list[Assigner] = []
    redirects: list[Redirection] = []
    surrounded = None
    if node.assignments or node.redirects:
        from vcli.shell.assignments import Assigner
        from vcli.shell.redirections import Redirection
        from vcli.shell.surroundings import run_surrounded

        surrounded = run_surrounded
        prefixes, redirects = list(map(Assigner, node.assignments)), list(map(Redirection, node.redirects))

    def run(sh: Process) -> int:
        sh.at = node
        sh.substituted = 0
        traps = sh.traps
        if sh.watched:
            from vcli.shell import watching
            from vcli.shell.traps import before_command

            if not before_command(sh, debug=not announced):
                return sh.status
            if "keyword" in sh.options and (rewritten := watching.with_keyword_assignments(sh, node)):
                return compile_simple(rewritten, judged, announced=True)(sh)
            argv = expand(sh)
            status = watching.run_command(sh, argv, prefixes, redirects)
        else:
            argv = expand(sh)
            if surrounded:
                status = surrounded(sh, argv, prefixes, redirects)
            else:
                status = dispatch(sh, argv) if argv else sh.substituted
        sh.last_argument = argv[-1] if argv else ""
        sh.status = sh.statuses = status
        if status and not sh.testing and judged:
            endings.failed(sh, status, "ERR" in traps)
        return status

    return run


def _compile_lone_assignment(node: Simple) -> Run:
    from vcli.shell import assignments, variables

    assigner = assignments.Assigner(node.assignments[0])
    name, expand = assigner.name, assigner.plain_value

    def run(sh: Process) -> int:
        sh.at = node
        sh.substituted = 0
        if sh.watched:
            from vcli.shell.traps import before_command

            if not before_command(sh):
                return sh.status
        if expand and not sh.watched:
            value = expand(sh)
            if isinstance(sh.variables.get(name, ""), str):
                sh.variables[name] = value
            else:
                variables.assign(sh, name, value)
        else:
            assigner.assign(sh)
        sh.last_argument = ""
        sh.status = sh.statuses = status = sh.substituted
        if status and not sh.testing:
            endings.failed(sh, status)
        return status

    return run


def _compile_declared(node: Assignment, earlier: Iterable[Word | Assignment]) -> Arguments:
    """A list among the arguments of `declare` is assigned at once, as in bash. The builtin gets only the name."""
    from vcli.shell import assignments
    from vcli.shell.expansion.parts import constant_text

    if isinstance(node.value, Word):
        return assignments.compile_argument(node)
    from vcli.shell.builtins.declare import declare_list

    items = assignments.compile_items(node.value)
    command, *texts = [constant_text(word.parts) or "" for word in earlier if isinstance(word, Word)]
    letters = "".join([text[1:] for text in texts if text.startswith("-")])
    return lambda sh: [declare_list(sh, command, letters, node, items)]  # type: ignore[arg-type]  # it is a Process
