"""Simple commands: assignments, words and redirections."""

from __future__ import annotations

from itertools import islice

from vcli.shell import endings
from vcli.shell.expansion.arguments import compile_words
from vcli.shell.programs import dispatch
from vcli.syntax.parser import DECLARATIONS
from vcli.syntax.tree import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from vcli.shell.expansion.context import Arguments
    from vcli.shell.process import Process, Run
    from vcli.shell.surroundings import Surroundings
    from vcli.syntax.tree import Assignment, Simple


def compile_simple(node: Simple, judged: bool = True, announced: bool = False) -> Run:
    """Unless it is `judged`, its failure is nothing to `set -e` or the ERR trap. `announced`: DEBUG has been run."""
    if not node.words and not node.redirects and len(node.assignments) == 1 and judged:
        return _compile_lone_assignment(node)
    words: Any = node.words
    expand = compile_words(_with_declared(words) if words and words[0].text in DECLARATIONS else words)
    around = _surroundings(node) if node.assignments or node.redirects else None

    def run(sh: Process) -> int:
        sh.at = node
        sh.substituted = 0
        traps = sh.traps
        if sh.watched:
            import vcli.shell.traps as watchers
            import vcli.shell.watching as watching

            if not watchers.before_command(sh, debug=not announced):
                return sh.status
            if "keyword" in sh.options and (rewritten := watching.with_keyword_assignments(sh, node)):
                return compile_simple(rewritten, judged, announced=True)(sh)
            argv = expand(sh)
            status = watching.run_command(sh, argv, around or watching.BARE)
        else:
            argv = expand(sh)
            if around:
                status = around.run(sh, argv)
            else:
                status = dispatch(sh, argv) if argv else sh.substituted
        sh.last_argument = argv[-1] if argv else ""
        sh.status = sh.statuses = status
        if status and not sh.testing and judged:
            endings.failed(sh, status, "ERR" in traps)
        return status

    return run


def _surroundings(node: Simple) -> Surroundings:
    import vcli.shell.surroundings as surroundings  # the quickest form of import

    return surroundings.Surroundings(node)


def _compile_lone_assignment(node: Simple) -> Run:
    import vcli.shell.assignments as assignments

    assigner = assignments.Assigner(node.assignments[0])
    name, expand = assigner.name, assigner.plain_value

    def run(sh: Process) -> int:
        sh.at = node
        sh.substituted = 0
        if sh.watched:
            import vcli.shell.traps as traps

            if not traps.before_command(sh):
                return sh.status
        if expand and not sh.watched:
            value = expand(sh)
            if isinstance(sh.variables.get(name, ""), str):
                sh.variables[name] = value
            else:
                assigner.store(sh, value)
        else:
            assigner.assign(sh)
        sh.last_argument = ""
        sh.status = sh.statuses = status = sh.substituted
        if status and not sh.testing:
            endings.failed(sh, status)
        return status

    return run


def _with_declared(words: list[Word | Assignment]) -> list[Word | Arguments]:
    return [
        word if isinstance(word, Word) else _compile_declared(word, islice(words, at)) for at, word in enumerate(words)
    ]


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
