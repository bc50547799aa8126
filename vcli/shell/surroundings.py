"""Runs a simple command whose words are expanded: under its assignments and redirections."""

from __future__ import annotations

from vcli.shell import endings, redirections, variables
from vcli.shell.assignments import Assigner
from vcli.shell.control import Blunder, Fatal
from vcli.shell.programs import dispatch
from vcli.shell.values import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process
    from vcli.syntax.tree import Simple

_LASTING_REDIRECTIONS = (["exec"], ["exec", "--"], ["command", "exec"])


class Surroundings:
    __slots__ = ("prefixes", "redirects")

    def __init__(self, node: Simple) -> None:
        self.prefixes = list(map(Assigner, node.assignments))
        self.redirects = list(map(redirections.Redirection, node.redirects))

    def run(self, sh: Process, argv: list[str]) -> int:
        if not argv:
            return self._without_command(sh)
        if not self.prefixes:
            return self.redirected(sh, argv, None)
        frame = Frame(sh.owner)
        sh.frames.append(frame)
        try:
            for prefix in self.prefixes:
                prefix.assign_within(sh, frame)
            return self.redirected(sh, argv, frame) if self.redirects or sh.watched else dispatch(sh, argv)
        finally:
            variables.pop_frame(sh)

    def _without_command(self, sh: Process) -> int:
        for prefix in self.prefixes:
            prefix.assign(sh)
        saved = redirections.apply(sh, self.redirects)
        if isinstance(saved, int):
            return saved
        redirections.undo(sh, saved)
        return sh.substituted

    def redirected(self, sh: Process, argv: list[str], frame: Frame | None, use_functions: bool = True) -> int:
        """`frame` holds the assignments before the command, which its redirections must not see."""
        redirects = self.redirects
        if sh.watched:
            import vcli.shell.traps as traps

            traps.trace_words(sh, argv)
        for redirect in redirects:
            is_harmless = not redirect.has_effects or (redirect.only_reads and "nounset" not in sh.options)
            if not is_harmless and _is_program(sh, argv[0]) and not sh.is_only_for_this:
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
