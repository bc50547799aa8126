"""Shell functions."""

from __future__ import annotations

from vcli.shell import endings, variables
from vcli.shell.control import Exit, Return, deeper
from vcli.shell.options import SET_OPTIONS, SPECIAL_BUILTINS
from vcli.shell.values import Frame, parse_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process, Run
    from vcli.syntax.tree import FunctionDefinition


class Function:
    """It is never changed, since subshells share it. `flags` may hold `x`, `r` and `t`."""

    __slots__ = ("_exported", "body", "definition", "flags", "size", "source")

    def __init__(self, definition: FunctionDefinition, body: Run, source: str, flags: str = "") -> None:
        self.definition = definition
        self.body = body
        self.source = source
        self.flags = flags
        self._exported = ""
        self.size = 0  # in bytes, once a census has worked it out

    def with_flags(self, flags: str) -> Function:
        return Function(self.definition, self.body, self.source, flags)

    def call(self, sh: Process, argv: list[str]) -> int:
        shifted, loops, at = sh.shifted, sh.loops, sh.at
        frame = Frame(sh.owner, argv[0], self.source, at.line, outer := sh.unshifted)
        if "FUNCNEST" in sh.variables:
            _check_nesting(sh, argv[0])
        suspended = _suspend_traps(sh, "t" in self.flags) if sh.traps else None
        sh.frames.append(frame)
        sh.unshifted, sh.shifted, sh.loops = argv[1:], 0, 0
        if "extdebug" in sh.options:
            frame.arguments = sh.unshifted
        try:
            try:
                if sh.watched:
                    _announce_entry(sh, self)
                status = deeper(sh, self.body)
            except Return as returned:
                status = returned.status
            if "RETURN" in sh.traps:
                from vcli.shell.traps import run_trap

                run_trap(sh, "RETURN")
            return status
        except Return as returned:  # from that trap
            return returned.status
        except Exit as ending:
            endings.exit_here(sh, ending)
            raise
        finally:
            variables.pop_frame(sh)
            sh.last_call = at, sh.last_call[1] if sh.last_call[0] is sh.at else sh.at
            sh.unshifted, sh.shifted, sh.loops, sh.at = outer, shifted, loops, at
            if suspended:
                sh.traps = {**suspended, **sh.traps}
                sh.set_options(sh.options)
            if frame.options is not None:
                sh.set_options(sh.options - SET_OPTIONS | frame.options & SET_OPTIONS)

    def exported_text(self) -> str:
        if not self._exported:
            self._exported = text_of(self.definition).removeprefix("function ").removeprefix(self.definition.name)
        return self._exported.lstrip()


def text_of(definition: FunctionDefinition) -> str:
    from vcli.syntax.printer import function_text

    return function_text(definition)


def compile_definition(node: FunctionDefinition, body: Run) -> Run:
    name = node.name
    valid = not any(char in name for char in "$`'\"\\")

    def define(sh: Process) -> int:
        sh.at = node
        old = sh.functions.get(name)
        if not valid or (old and "r" in old.flags):
            sh.complain(f"{name}: readonly function" if valid else f"`{name}': not a valid identifier")
            return endings.conclude(sh, 1)
        if "posix" in sh.options and name in SPECIAL_BUILTINS:
            sh.complain(f"`{name}': is a special builtin")
            raise Exit(2)
        flags = (old.flags if old else "") or "x" * ("allexport" in sh.options)
        source = sh.source or ("main" if sh.invocation == "s" else "environment")
        sh.functions[name] = Function(node, body, source, flags)
        sh.status = 0
        return 0

    return define


def _announce_entry(sh: Process, function: Function) -> None:
    """The DEBUG trap is shown the call again, but the line of the function."""
    from vcli.shell.traps import run_trap

    trapped, sh.trapped, sh.at = sh.trapped, sh.trapped or sh.at, function.definition
    try:
        run_trap(sh, "DEBUG")
    finally:
        sh.trapped = trapped


def _check_nesting(sh: Process, name: str) -> None:
    most = parse_integer(variables.get(sh, "FUNCNEST") or "") or 0
    if 0 < most <= sum(frame.is_function for frame in sh.frames):
        raise sh.error(f"{name}: maximum function nesting level exceeded ({most})")


def _suspend_traps(sh: Process, is_traced: bool) -> dict[str, str]:
    """Take away the traps that a function does not inherit, and give them."""
    is_traced = is_traced or "functrace" in sh.options
    names = ["ERR"] * ("errtrace" not in sh.options) + ["DEBUG", "RETURN"] * (not is_traced)
    suspended = {name: sh.traps[name] for name in names if name in sh.traps}
    sh.traps = {name: code for name, code in sh.traps.items() if name not in suspended}
    return suspended
