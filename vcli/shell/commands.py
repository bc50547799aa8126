"""Turns commands into closures. Each takes the process, and gives a status that it has also left in `sh.status`."""

from __future__ import annotations

from vcli.shell import endings, pipelines, simple
from vcli.shell.control import Exit
from vcli.shell.endings import succeed
from vcli.syntax import tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vcli.shell.process import Process, Run


def compile_command(node: tree.Command) -> Run:
    return _COMPILERS[type(node)](node)


def compile_lazily(node: tree.Command) -> Run:
    """For code that may never run."""
    compiled: Run | None = None

    def run(sh: Process) -> int:
        nonlocal compiled
        if compiled is None:
            compiled = compile_command(node)
        return compiled(sh)

    return run


def ask(sh: Process, condition: Run) -> int:
    """Run a command whose failure is only an answer."""
    sh.testing += 1
    try:
        return condition(sh)
    finally:
        sh.testing -= 1


def _sequence(node: tree.Sequence) -> Run:
    if not node.commands:
        return succeed
    *earlier, last = map(compile_command, node.commands)

    def run(sh: Process) -> int:
        for command in earlier:
            command(sh)
        return last(sh)

    return run


def _and_or(node: tree.AndOr) -> Run:
    first = compile_command(node.first)
    *middle, (last_on_failure, last) = [(operator == "||", compile_command(command)) for operator, command in node.rest]

    def run(sh: Process) -> int:
        sh.testing += 1
        try:
            status = first(sh)
            for on_failure, command in middle:
                if (status != 0) is on_failure:
                    status = command(sh)
        finally:
            sh.testing -= 1
        return last(sh) if (status != 0) is last_on_failure else status

    return run


def _negated(node: tree.Negated) -> Run:
    """Failures inside the command are excused only if `set -e` is already on. Its own failure always is."""
    inner = node.body
    unjudged = _UNJUDGED.get(type(inner))
    body = unjudged(inner) if unjudged else compile_command(inner)
    always_excused = not unjudged and not isinstance(inner, (tree.Group, tree.If, tree.For, tree.While, tree.Case))

    def run(sh: Process) -> int:
        failed = ask(sh, body) if always_excused or "errexit" in sh.options else body(sh)
        sh.status = status = 0 if failed else 1
        return status

    return run


def _subshell(node: tree.Subshell, judged: bool = True) -> Run:
    body = compile_lazily(node.body)

    def run(sh: Process) -> int:
        child = sh.fork()
        child.loops, child.jobs = 0, []
        sh.status = sh.statuses = status = endings.run_subshell(child, body)
        sh.at = node
        if status and judged and not sh.testing:
            endings.failed(sh, status)
        return status

    return run


def compile_forked(node: tree.Command) -> Run:
    """A stage or a job, for a subshell that was made for it. Call `announce_forked` in the parent first."""
    if isinstance(node, tree.Simple):
        return simple.compile_simple(node, judged=False, announced=True)
    body = compile_command(node.body if isinstance(node, tree.Subshell) else node)

    def run(sh: Process) -> int:
        sh.loops = 0
        return body(sh)

    return run


def compile_redirected(node: tree.Redirected, body: Run) -> Run:
    import vcli.shell.redirections as redirections

    redirects = list(map(redirections.Redirection, node.redirects))

    def run(sh: Process) -> int:
        sh.at = node
        saved = redirections.apply(sh, redirects)
        if isinstance(saved, int):
            return endings.conclude(sh, saved)
        try:
            return body(sh)
        except Exit as ending:
            # In `bash -c`, and wherever tracing is deeper (`eval`, `source`, `$( )`), the redirections go first.
            if sh.trace_level == 1 and (sh.subshells or sh.invocation != "c"):
                endings.exit_here(sh, ending)
            raise
        finally:
            redirections.undo(sh, saved)

    return run


def _if(node: tree.If) -> Run:
    branches = [(compile_command(condition), compile_lazily(body)) for condition, body in node.branches]
    otherwise = compile_lazily(node.otherwise) if node.otherwise else succeed

    def run(sh: Process) -> int:
        for condition, body in branches:
            sh.testing += 1
            try:
                failed = condition(sh)
            finally:
                sh.testing -= 1
            if not failed:
                return body(sh)
        return otherwise(sh)

    return run


def _case(node: tree.Case) -> Run:
    from vcli.shell.expansion import tildes, words
    from vcli.shell.expansion.patterns import compile_matcher

    subject = words.compile_text(tildes.with_tilde(node.subject.parts))
    arms = [
        ([compile_matcher(pattern.parts, words.COMPILER) for pattern in patterns], compile_lazily(body), ending)
        for patterns, body, ending in node.arms
    ]

    def run(sh: Process) -> int:
        sh.at = node
        if sh.watched:
            from vcli.shell.traps import announce

            announce(sh, f"case {node.subject.text} in")
        text = subject(sh)
        status, falling = 0, False
        for matchers, body, ending in arms:
            if falling or any(matches(sh, text) for matches in matchers):
                status, falling = body(sh), ending == ";&"
                if ending == ";;":
                    break
        sh.status = status
        return status

    return run


def _pipeline(node: tree.Pipeline, judged: bool = True) -> Run:
    stages = list(map(compile_forked, node.stages))
    return pipelines.compile_pipeline(node, stages, compile_lazily(node.stages[-1]), judged)


def _definition(node: tree.FunctionDefinition) -> Run:
    from vcli.shell.functions import compile_definition

    return compile_definition(node, compile_lazily(node.body))


def _loop(node: tree.While | tree.For | tree.ArithmeticFor) -> Run:
    import vcli.shell.loops as loops

    body = compile_command(node.body)
    if isinstance(node, tree.While):
        return loops.compile_while(node, compile_command(node.condition), body)
    return loops.compile_for(node, body) if isinstance(node, tree.For) else loops.compile_arithmetic_for(node, body)


def _arithmetic(node: tree.ArithmeticCommand) -> Run:
    from vcli.shell.calculations import compile_arithmetic

    return compile_arithmetic(node)


def _conditional(node: tree.Conditional) -> Run:
    from vcli.shell.conditions import compile_conditional

    return compile_conditional(node)


def _with_jobs(node: tree.Background | tree.Coprocess | tree.Substituting) -> Run:
    from vcli.shell import background

    if isinstance(node, tree.Substituting):
        return background.compile_substituting(compile_command(node.body))
    if isinstance(node, tree.Coprocess):
        return background.compile_coprocess(node, compile_forked(node.body))
    return background.compile_background(node, compile_forked(node.body))


def _timed(node: tree.Timed) -> Run:
    from vcli.shell.timing import compile_timed

    return compile_timed(node, compile_command(node.body))


_COMPILERS: dict[type[tree.Command], Callable[[Any], Run]] = {
    tree.Simple: simple.compile_simple,
    tree.Pipeline: _pipeline,
    tree.Sequence: _sequence,
    tree.AndOr: _and_or,
    tree.Negated: _negated,
    tree.Group: lambda node: compile_command(node.body),
    tree.Subshell: _subshell,
    tree.Redirected: lambda node: compile_redirected(node, compile_command(node.body)),
    tree.If: _if,
    tree.Case: _case,
    tree.ArithmeticCommand: _arithmetic,
    tree.FunctionDefinition: _definition,
    tree.While: _loop,
    tree.For: _loop,
    tree.ArithmeticFor: _loop,
    tree.Conditional: _conditional,
    tree.Background: _with_jobs,
    tree.Coprocess: _with_jobs,
    tree.Substituting: _with_jobs,
    tree.Timed: _timed,
}
_UNJUDGED: dict[type[tree.Command], Callable[[Any], Run]] = {
    tree.Simple: lambda node: simple.compile_simple(node, judged=False),
    tree.Pipeline: lambda node: _pipeline(node, judged=False),
    tree.Subshell: lambda node: _subshell(node, judged=False),
}
