"""Runs a simple command whose words are expanded: under its assignments and redirections."""

from __future__ import annotations

from vcli.shell import endings, redirections, variables
from vcli.shell.control import Blunder, Fatal
from vcli.shell.programs import dispatch
from vcli.shell.values import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell import assignments
    from vcli.shell.process import Process

_LASTING_REDIRECTIONS = (["exec"], ["exec", "--"], ["command", "exec"])


def _without_command(
    sh: Process, prefixes: list[assignments.Assigner], redirects: list[redirections.Redirection]
) -> int:
    for prefix in prefixes:
        prefix.assign(sh)
    saved = redirections.apply(sh, redirects)
    if isinstance(saved, int):
        return saved
    redirections.undo(sh, saved)
    return sh.substituted


def run_surrounded(
    sh: Process, argv: list[str], prefixes: list[assignments.Assigner], redirects: list[redirections.Redirection]
) -> int:
    if not argv:
        return _without_command(sh, prefixes, redirects)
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
        if redirect.has_effects and _is_program(sh, argv[0]) and not sh.is_only_for_this:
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
            return endings.fatal_status(sh)
        return saved if isinstance(saved, int) else dispatch(sh, argv)

    child.subshells -= 1
    return endings.run_to_end(child, work)


def _apply_outside(sh: Process, redirects: list[redirections.Redirection], frame: Frame) -> redirections.Saved | int:
    variables.swap_hidden(sh, frame, list(frame.hidden))
    try:
        return redirections.apply(sh, redirects)
    finally:
        variables.swap_hidden(sh, frame, list(frame.hidden))
