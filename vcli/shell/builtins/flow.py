"""Leaving code early, and running more of it."""

from __future__ import annotations

from vcli.core.streams import Channel
from vcli.lib.problems import Failure
from vcli.lib.text import decode
from vcli.shell import programs, variables
from vcli.shell.builtins import Misuse, builtin, forbid_if_restricted, parse_flags
from vcli.shell.control import Abort, Blunder, Break, Exit, Return, deeper
from vcli.shell.expansion.fields import join
from vcli.shell.values import Frame, parse_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process

_EXEC_USAGE = "[-cl] [-a name] [command [argument ...]] [redirection ...]"


def optional_number(sh: Process, name: str, args: list[str], default: int) -> int | None:
    """The one argument of `exit` and its like. None, after a message, if it is not a number."""
    args = args[1:] if args[:1] == ["--"] else args
    number = parse_integer(args[0]) if args else default
    if number is None:
        sh.complain(f"{name}: {args[0]}: numeric argument required")
    elif len(args) > 1:
        raise sh.error(f"{name}: too many arguments", Exit if sh.invocation == "c" else Abort)
    return number


def _status(sh: Process, name: str, args: list[str], default: int) -> int:
    number = optional_number(sh, name, args, default)
    return 2 if number is None else number & 255


@builtin("exit", "End the script with a status", "[n]")
def exit_(sh: Process, args: list[str]) -> int:
    status = _status(sh, "exit", args, sh.status_before_trap if sh.running_traps[-1:] == ("EXIT",) else sh.status)
    if sh is sh.script.shell:
        sh.script.exited = True
    raise Exit(status)


@builtin("return", "End a function or a sourced file with a status", "[n]")
def return_(sh: Process, args: list[str]) -> int:
    status = _status(sh, "return", args, sh.status)
    if not any(frame.name for frame in sh.frames):
        raise Failure("can only `return' from a function or sourced script", 2)
    raise Return(status)


def _jump(sh: Process, name: str, args: list[str]) -> int:
    if not sh.loops:
        raise Failure("only meaningful in a `for', `while', or `until' loop", 0)
    levels = optional_number(sh, name, args, 1)
    if levels is None:
        raise Exit(sh.status | 128)
    if levels < 1:
        sh.complain(f"{name}: {levels}: loop count out of range")
        raise Break(sh.loops, resume=False, status=1)
    raise Break(min(levels, sh.loops), resume=name == "continue")


break_ = builtin("break", "Leave a loop, or n of them", "[n]")(lambda sh, args: _jump(sh, "break", args))
continue_ = builtin("continue", "Start a loop's next round", "[n]")(lambda sh, args: _jump(sh, "continue", args))


def _run_nested(sh: Process, text: str, label: str, line: int) -> int:
    at = sh.at
    sh.trace_level += 1
    try:
        return deeper(sh, lambda sh: sh.run_text(text, label, line))
    finally:
        sh.trace_level -= 1
        sh.at = at


@builtin("eval", "Run the arguments as a command line", "[arg ...]")
def eval_(sh: Process, args: list[str]) -> int:
    return _run_nested(sh, join(sh, parse_flags(args, "")[1], " "), "eval", sh.at.line)


def read_script(sh: Process, path: str) -> str:
    try:
        return decode(Channel(sh.open(path, "r"), sh.budget).read())
    finally:
        sh.held = ()


def find_script(sh: Process, name: str) -> str:
    """The first file of that name on PATH, or else the name as it is."""
    return next((path for path in programs.find_programs(sh, name, 0o400) if sh.fs.exists(path)), name)


@builtin("source", "Run a file's commands in this shell", "filename [arguments]")
def source(sh: Process, args: list[str]) -> int:
    _, args = parse_flags(args, "")
    if not args:
        raise Misuse("filename argument required")
    if "/" in args[0]:
        forbid_if_restricted(sh, args[0])
    path = find_script(sh, args[0]) if "sourcepath" in sh.options else args[0]
    try:
        text = read_script(sh, path)
    except IsADirectoryError:
        raise Failure(f"{path}: is a directory") from None
    except OSError as error:
        sh.complain(f"{path}: {error.strerror}")
        return Blunder(1)
    outer = sh.unshifted, sh.shifted
    if given := args[1:]:
        sh.arguments = given
    debug = None if "functrace" in sh.options else sh.traps.get("DEBUG")
    if debug is not None:
        sh.traps = {name: code for name, code in sh.traps.items() if name != "DEBUG"}
    sh.frames.append(frame := Frame(sh.owner, "source", path, sh.at.line, outer[0]))
    frame.arguments = (given if "extdebug" in sh.options else None) if given else [path]
    try:
        status = _run_nested(sh, text, "", 1)
    except Return as returned:
        status = returned.status
    finally:
        variables.pop_frame(sh)
        if given and (sh.unshifted is not sh.set_arguments or variables.function_frame(sh)):
            sh.unshifted, sh.shifted = outer
        if debug is not None:
            sh.traps = {"DEBUG": debug, **sh.traps}
            sh.set_options(sh.options)
    if "RETURN" in sh.traps:
        from vcli.shell.traps import run_trap

        run_trap(sh, "RETURN")
    return status


dot = builtin(".", "The same as source", source.usage)(source.function)


@builtin("exec", "End the script with a program; or, without one, make redirections last", _EXEC_USAGE)
def exec_(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "cla:")
    if not args:
        return 0
    forbid_if_restricted(sh)
    path = programs.locate(sh, args[0])
    if not path:
        sh.complain(f"exec: {args[0]}: not found")
        if "execfail" in sh.options and not sh.subshells:
            return 127
        raise Exit(127)
    path = sh.directory.rstrip("/") + path[1:] if path.startswith("./") else path
    program = sh.fork()
    program.given_environment = {} if "c" in flags else sh.environment()
    program.pid, program.parent = sh.pid, sh.parent or sh
    program.wording = f"{sh.name}: line {sh.at.line}: ".replace("{", "{{").replace("}", "}}") + "{name}: {reason}"
    program.program_name = "-" * ("l" in flags) + flags.get("a", args[0])
    sh.traps = {}
    raise Exit(programs.spawn(program, [path, *args[1:]]))


@builtin("let", "Evaluate arithmetic, and fail if the last value is 0", "arg [arg ...]")
def let(sh: Process, args: list[str]) -> int:
    from vcli.shell.expansion.arithmetic import calculate
    from vcli.syntax.arithmetic import BadExpression

    args = args[1:] if args[:1] == ["--"] else args
    if not args:
        raise Failure("expression expected")
    try:
        return 0 if [calculate(sh, text) for text in args][-1] else 1
    except BadExpression as error:
        raise Failure(str(error)) from None


@builtin("caller", "Print where the running function was called from", "[expr]")
def caller(sh: Process, args: list[str]) -> int:
    from vcli.shell.special import call_stack

    stack = call_stack(sh)
    level = parse_integer(args[0]) if args else 0
    if level is None:
        raise Misuse(f"{args[0]}: invalid number")
    if not 0 <= level < len(stack) - bool(args):
        return 1
    name, file, _ = stack[level + 1] if level + 1 < len(stack) else ("", "NULL", 0)
    sh.write(f"{stack[level][2]} {name} {file}\n" if args else f"{stack[level][2]} {file}\n")
    return 0
