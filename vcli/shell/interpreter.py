"""Runs text as bash does, a line of commands at a time."""

from __future__ import annotations

from functools import cache, lru_cache

from vcli.limits import NEVER, Budget, Limits
from vcli.shell import commands
from vcli.shell.control import Abort, BadArithmetic, Blunder, Exit, Fatal
from vcli.shell.endings import fatal_status
from vcli.syntax.parser import Parser
from vcli.syntax.words import ParseError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.builtins.shells import SharedInput
    from vcli.shell.process import Process, Run

    # The commands, or None at the end; the source, which aliases rewrite; the next position and line; warnings.
    Step = tuple[Run | None, str, int, int, tuple[tuple[int, str], ...]]
    Place = tuple[int, int, bool, int]  # a position and its line, with all else that bears on the parse

LONGEST_CACHED = 16 << 10
_MOST_CACHED = 256 << 10  # characters of commands in all: compiled, each can take hundreds of bytes
_cached_characters = 0


def run_script(sh: Process, text: str, shared: SharedInput | None = None) -> int:
    """Run the whole of what a shell was started for."""
    sh.text = text
    try:
        return run_text(sh, text, "-c" if sh.invocation == "c" else "", 1, shared)
    except Fatal:
        raise Exit(fatal_status(sh)) from None


def run_text(sh: Process, text: str, label: str = "", line: int = 1, shared: SharedInput | None = None) -> int:
    """`label` names the text in a syntax error, as `eval` does."""
    text = text.replace("\0", "")
    position = status = 0
    reader = _Reader(text)
    while position < len(text):
        sh.budget.tick()
        start = position
        try:
            run, text, position, line, warnings = reader.read(sh, text, position, line)
        except ParseError as error:
            _report(sh, label, error.line, str(error))
            if error.context is not None:
                _report(sh, label, error.line, f"`{error.context}'")
            if error.keeps_status and label in ("", "-c") and not sh.frames and "errexit" not in sh.options:
                return status
            status = sh.status = 2 if error.status == 127 and label != "-c" else error.status
            if status != 1 and (label or "interactive" not in sh.options):
                return Blunder(status)
            while line <= error.line:  # bash goes on after an error in an array's list
                position, line = text.find("\n", position) + 1 or len(text), line + 1
            continue
        for at, warning in warnings:
            _report(sh, "", at, warning)
        if "verbose" in sh.options and label != "command substitution":
            sh.write_error(text[start:position].removesuffix("\n") + "\n")
        if shared:
            shared.skip_to(len(text) - position)
        if run and "noexec" not in sh.options:
            try:
                status = run(sh)
            except Abort as error:
                status = _after_abort(sh, error)
            except Fatal:
                if "interactive" not in sh.options or sh.subshells:
                    raise
                status = sh.status = 1
            if "onecmd" in sh.options and sh.invocation != "c" and not (label or sh.frames):
                break
        if shared:
            position = len(text) - shared.left()
    return status


def _after_abort(sh: Process, error: Abort) -> int:
    status = sh.status = sh.statuses = error.status
    if "posix" in sh.options and "interactive" not in sh.options:
        raise Fatal from None
    if "errexit" in sh.options and not sh.testing and not isinstance(error, BadArithmetic):
        raise Exit(status) from None
    return status


def _report(sh: Process, label: str, line: int, message: str) -> None:
    sh.write_error(": ".join(filter(None, [sh.source or sh.name, label, f"line {line}", message])) + "\n")


class _Reader:
    """Gives the steps of one run of a text. A short one's are kept from its second run on.

    Most texts run once, and keeping their closures would slow each of the host's garbage collections.
    """

    __slots__ = ("_known", "_parser", "_text")

    def __init__(self, text: str) -> None:
        self._text = text
        self._parser: Parser | None = None  # of the last step, to go on with
        self._known: dict[Place, Step] | None = None
        if len(text) <= LONGEST_CACHED:
            if kept := _kept_for(text):
                self._known = kept[0]
            else:
                kept.append({})

    def read(self, sh: Process, text: str, position: int, line: int) -> Step:
        extglob = "extglob" in sh.options
        aliases = sh.aliases if sh.aliases and "expand_aliases" in sh.options else None
        if aliases or len(text) > LONGEST_CACHED:
            whole = Parser(text, sh.budget, position, line, extglob)
            whole.aliases, self._parser = aliases, None
            return _step(whole)
        place = None
        if self._known is not None and text == self._text:
            if step := self._known.get(place := (position, line, extglob, sh.budget.limits.depth)):
                self._parser = None
                return step
        parser, self._parser = self._parser, None
        if not (parser and parser.position == position):
            parser = Parser(text, _budget_with(sh.budget.limits.depth), position, line)
        parser.extglob = extglob
        step, self._parser = _step(parser), parser
        if place and self._known is not None:
            _keep(self._known, place, step)
        return step


def _keep(known: dict[Place, Step], place: Place, step: Step) -> None:
    global _cached_characters
    known[place] = step
    _cached_characters += step[2] - place[0]
    if _cached_characters > _MOST_CACHED:
        _cached_characters = 0
        _kept_for.cache_clear()


@lru_cache(maxsize=256)
def _kept_for(text: str) -> list[dict[Place, Step]]:
    return []


@cache
def _budget_with(depth: int) -> Budget:
    return Budget(Limits(seconds=NEVER, depth=depth))


def _step(parser: Parser) -> Step:
    command = parser.next_command()
    run = commands.compile_command(command) if command else None
    return run, parser.source, parser.position, parser.line_at(parser.position), parser.warnings
