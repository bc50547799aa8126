"""Simple commands: assignments, words and redirections."""

from __future__ import annotations

from vcli.shell import assignments, functions, interpreter, programs, redirections, variables
from vcli.shell.control import REFUSED, Blunder, Fatal
from vcli.shell.expansion import words
from vcli.shell.values import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process, Run
    from vcli.syntax.tree import Simple

_LASTING_REDIRECTIONS = (["exec"], ["exec", "--"], ["command", "exec"])


def compile_simple(node: Simple, judged: bool = True, announced: bool = False) -> Run:
    """Unless it is `judged`, its failure is nothing to `set -e` or the ERR trap. `announced`: DEBUG has been run."""
    if not node.words and not node.redirects and len(node.assignments) == 1 and judged:
        return _compile_lone_assignment(node)
    expand = words.compile_words(node.words)
    prefixes = list(map(assignments.Assigner, node.assignments)) if node.assignments else []
    redirects = list(map(redirections.Redirection, node.redirects)) if node.redirects else []
    plain = not prefixes and not redirects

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
        elif not (argv := expand(sh)):
            status = without_command(sh, prefixes, redirects)
        elif plain:
            status = dispatch(sh, argv)
        else:
            status = with_surroundings(sh, argv, prefixes, redirects)
        sh.last_argument = argv[-1] if argv else ""
        sh.status = sh.statuses = status
        if status and not sh.testing and judged:
            interpreter.failed(sh, status, "ERR" in traps)
        return status

    return run


def _compile_lone_assignment(node: Simple) -> Run:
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
            interpreter.failed(sh, status)
        return status

    return run


def without_command(
    sh: Process, prefixes: list[assignments.Assigner], redirects: list[redirections.Redirection]
) -> int:
    for prefix in prefixes:
        prefix.assign(sh)
    saved = redirections.apply(sh, redirects)
    if isinstance(saved, int):
        return saved
    redirections.undo(sh, saved)
    return sh.substituted


def with_surroundings(
    sh: Process, argv: list[str], prefixes: list[assignments.Assigner], redirects: list[redirections.Redirection]
) -> int:
    if not prefixes:
        return redirected(sh, argv, redirects, None)
    frame = Frame(sh.owner)
    sh.frames.append(frame)
    try:
        for prefix in prefixes:
            prefix.assign_within(sh, frame)
        return redirected(sh, argv, redirects, frame) if redirects or sh.watched else dispatch(sh, argv)
    finally:
        variables.pop_frame(sh)


def redirected(
    sh: Process,
    argv: list[str],
    redirects: list[redirections.Redirection],
    frame: Frame | None,
    use_functions: bool = True,
) -> int:
    """`frame` holds the assignments before the command, which its redirections must not see."""
    if sh.watched:
        from vcli.shell.traps import trace_words

        trace_words(sh, argv)
    for redirect in redirects:
        if redirect.has_effects and _is_program(sh, argv[0]):
            return _redirected_in_child(sh.fork(), argv, redirects, frame is not None)
    saved = _apply_outside(sh, redirects, frame) if frame else redirections.apply(sh, redirects)
    if isinstance(saved, int):
        return Blunder(saved)
    if argv[0] in ("exec", "command") and argv in _LASTING_REDIRECTIONS and "exec" not in sh.functions:
        if sh.find_verb("exec"):
            redirections.keep(sh, saved)
            return 0
    try:
        return dispatch(sh, argv, use_functions)
    finally:
        redirections.undo(sh, saved)


def _is_program(sh: Process, name: str) -> bool:
    return name not in sh.functions and not ((verb := sh.registry.find(name)) and verb.is_builtin)


def _redirected_in_child(
    child: Process, argv: list[str], redirects: list[redirections.Redirection], has_frame: bool
) -> int:
    """A program's redirections are expanded in its own process, so their assignments and errors stay there."""

    def work(sh: Process) -> int:
        try:
            saved = _apply_outside(sh, redirects, sh.frames[-1]) if has_frame else redirections.apply(sh, redirects)
        except Fatal:
            return interpreter.fatal_status(sh)
        return saved if isinstance(saved, int) else dispatch(sh, argv)

    child.subshells -= 1
    return interpreter.run_to_end(child, work)


def _apply_outside(sh: Process, redirects: list[redirections.Redirection], frame: Frame) -> redirections.Saved | int:
    variables.swap_hidden(sh, frame, list(frame.hidden))
    try:
        return redirections.apply(sh, redirects)
    finally:
        variables.swap_hidden(sh, frame, list(frame.hidden))


def dispatch(sh: Process, argv: list[str], use_functions: bool = True) -> int:
    """Run a function, a builtin, a verb or a script file."""
    name = argv[0]
    if name in sh.functions and use_functions:
        return functions.call_function(sh, sh.functions[name], argv)
    verb = sh.registry.find(name)
    if verb and verb.is_builtin:
        return REFUSED if sh.script.guard and sh.refuses(argv) else verb.run(sh, verb.name, argv[1:])
    return programs.run_program(sh, argv, verb)
