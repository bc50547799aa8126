"""Simple commands: assignments, words and redirections."""

from __future__ import annotations

from vcli.shell import assignments, functions, interpreter, programs, redirections, variables
from vcli.shell.builtins import Builtin
from vcli.shell.expansion import words
from vcli.shell.jobs import release_pipes
from vcli.shell.process import DEFAULT_PATH
from vcli.shell.values import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process, Run
    from vcli.syntax.tree import Simple

_LASTING_REDIRECTIONS = (["exec"], ["exec", "--"], ["command", "exec"])


def compile_simple(node: Simple) -> Run:
    if not node.words and not node.redirects and len(node.assignments) == 1:
        return _compile_lone_assignment(node)
    expand = words.compile_words(node.words)
    prefixes = list(map(assignments.Assigner, node.assignments))
    redirects = redirections.compile_redirects(node.redirects)
    plain = not prefixes and not redirects

    def run(sh: Process) -> int:
        sh.at = node
        sh.substituted = 0
        if sh.watched:
            _before_command(sh)
        argv = expand(sh)
        if not argv:
            status = _without_command(sh, prefixes, redirects)
        elif plain and not sh.watched:
            status = dispatch(sh, argv)
        else:
            status = _with_surroundings(sh, argv, prefixes, redirects)
        sh.last_argument = argv[-1] if argv else ""
        sh.status = sh.statuses = status
        if status and not sh.testing:
            interpreter.failed(sh, status)
        return status

    return run


def _compile_lone_assignment(node: Simple) -> Run:
    assigner = assignments.Assigner(node.assignments[0])
    name, expand = assigner.name, assigner.plain_value

    def run(sh: Process) -> int:
        sh.at = node
        sh.substituted = 0
        if sh.watched:
            _before_command(sh)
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
            interpreter.failed(sh, status)
        return status

    return run


def _before_command(sh: Process) -> None:
    from vcli.shell.traps import before_command

    before_command(sh)


def _without_command(
    sh: Process, prefixes: list[assignments.Assigner], redirects: list[redirections.Redirection]
) -> int:
    for prefix in prefixes:
        prefix.assign(sh)
    saved = redirections.apply(sh, redirects)
    if saved is None:
        return 1
    redirections.undo(sh, saved)
    return sh.substituted


def _with_surroundings(
    sh: Process, argv: list[str], prefixes: list[assignments.Assigner], redirects: list[redirections.Redirection]
) -> int:
    if not prefixes:
        return _redirected(sh, argv, redirects, None)
    frame = Frame()
    sh.frames.append(frame)
    try:
        for prefix in prefixes:
            prefix.assign_within(sh, frame)
        return _redirected(sh, argv, redirects, frame) if redirects or sh.watched else dispatch(sh, argv)
    finally:
        variables.pop_frame(sh)


def _redirected(sh: Process, argv: list[str], redirects: list[redirections.Redirection], frame: Frame | None) -> int:
    """`frame` holds the assignments before the command, which its redirections must not see."""
    if sh.watched:
        from vcli.shell.traps import trace_words

        trace_words(sh, argv)
    if frame:
        variables.swap_hidden(sh, frame, list(frame.hidden))
    try:
        saved = redirections.apply(sh, redirects)
    finally:
        if frame:
            variables.swap_hidden(sh, frame, list(frame.hidden))
    if saved is None:
        return 1
    if argv in _LASTING_REDIRECTIONS and "exec" not in sh.functions and sh.find_verb("exec"):
        release_pipes(sh)
        return 0
    try:
        return dispatch(sh, argv)
    finally:
        redirections.undo(sh, saved)


def dispatch(sh: Process, argv: list[str], use_functions: bool = True) -> int:
    """Run a function, a builtin, a verb or a script file."""
    name = argv[0]
    if name in sh.functions and use_functions:
        return functions.call_function(sh, sh.functions[name], argv)
    verb = sh.registry.find(name)
    if isinstance(verb, Builtin) or (verb and sh.variables.get("PATH") is DEFAULT_PATH):
        return verb.run(sh, verb.name, argv[1:])
    return programs.run_program(sh, argv)
