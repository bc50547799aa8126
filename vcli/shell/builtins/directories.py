"""The working directory, and the stack of them."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.shell import variables
from vcli.shell.builtins import Misuse, builtin, forbid_if_restricted, parse_flags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process


def _is_physical(sh: Process, flags: dict[str, str]) -> bool:
    chosen = [flag for flag in flags if flag in "LP"]
    return chosen[-1] == "P" if chosen else "physical" in sh.options


@builtin("cd", "Change the working directory", "[-L|[-P [-e]] [-@]] [dir]")
def cd(sh: Process, args: list[str]) -> int:
    forbid_if_restricted(sh)
    flags, args = parse_flags(args, "LPe@")
    if len(args) > 1:
        raise Failure("too many arguments")
    announce = args == ["-"]
    if announce or not args:
        name = "OLDPWD" if announce else "HOME"
        if (target := variables.get(sh, name)) is None:
            raise Failure(f"{name} not set")
    elif found := _in_cdpath(sh, args[0]):
        target, announce = found, True
    elif "cdable_vars" in sh.options and not sh.fs.is_dir(args[0]) and (found := variables.get(sh, args[0])):
        target, announce = found, True
    else:
        target = args[0]
    _change(sh, target, _is_physical(sh, flags))
    if announce:
        sh.write(sh.logical + "\n")
    return 0


def _in_cdpath(sh: Process, name: str) -> str | None:
    if name.partition("/")[0] not in ("", ".", ".."):
        sh.budget.check_words((folders := variables.get(sh, "CDPATH") or "").count(":"))
        for folder in folders.split(":"):
            sh.budget.tick()
            if sh.fs.is_dir(f"{folder or '.'}/{name}"):
                return f"{folder.removesuffix('/')}/{name}" if folder else None
    return None


def _change(sh: Process, target: str, physical: bool = False) -> None:
    forbid_if_restricted(sh)
    full = target if target.startswith("/") else f"{sh.directory.rstrip('/')}/{target}"
    logical = None if physical else _without_dots(sh, full)
    if logical and not sh.fs.is_dir(logical):
        logical = None
    try:
        sh.fs.chdir(logical or target)
    except OSError as error:
        raise Failure(f"{target}: {error.strerror}") from None
    sh.logical = logical or sh.fs.cwd
    if (old := variables.get(sh, "PWD")) is None:
        variables.writable(sh, "OLDPWD").value = None
    else:
        variables.assign(sh, "OLDPWD", old)
    variables.assign(sh, "PWD", sh.logical)


def _without_dots(sh: Process, path: str) -> str | None:
    """`..` undoes the name before it, even a link's. None if that name is not a folder."""
    sh.budget.check_words(path.count("/"))
    names: list[str] = []
    for name in path.split("/"):
        sh.budget.tick()
        if name == "..":
            folder = "/" + "/".join(names)
            if not sh.fs.is_dir(folder) and not f"{sh.fs.cwd}/".startswith(folder + "/"):  # it may have been removed
                return None
            del names[-1:]
        elif name not in ("", "."):
            names.append(name)
    return ("//" if path.startswith("//") and path[2:3] != "/" else "/") + "/".join(names)


@builtin("pwd", "Print the working directory", "[-LP]", is_program=True)
def pwd(sh: Process, args: list[str]) -> int:
    flags, _ = parse_flags(args, "LP")
    physical = _is_physical(sh, flags) or (sh.given_environment is not None and "L" not in flags)
    if physical and not sh.fs.is_dir(sh.fs.cwd):
        raise Failure("error retrieving current directory: No such file or directory")
    sh.write((sh.fs.cwd if physical else sh.directory) + "\n")
    return 0


def _stack(sh: Process) -> list[str]:
    return [sh.directory, *sh.directories]


def _parse(sh: Process, args: list[str], letters: str) -> tuple[str, int | None, list[str]]:
    """The flags, the place in the stack that a `+N` or `-N` names, and the operands."""
    flags, place, size = "", None, len(sh.directories) + 1
    for index, arg in enumerate(args):
        if arg == "--" or arg == "-" or not arg.startswith(("+", "-")):
            return flags, place, args[index + (arg == "--") :]
        if arg[0] == "-" and len(arg) == 2 and arg[1] in letters:
            flags += arg[1]
        elif not arg[1:].isdecimal():
            raise Misuse(f"{arg}: invalid number")
        elif (number := int(arg[1:10])) >= size:
            shown = arg[1:] if "v" in letters else arg  # `dirs` drops the sign
            raise Failure(f"{shown}: directory stack index out of range" if size > 1 else "directory stack empty")
        else:
            place = number if arg[0] == "+" else size - 1 - number
    return flags, place, []


@builtin("dirs", "Print the stack of directories", "[-clpv] [+N] [-N]")
def dirs(sh: Process, args: list[str]) -> int:
    flags, place, operands = _parse(sh, args, "clpv")
    if operands:
        raise Misuse(f"{operands[0]}: invalid option")
    if "c" in flags:
        sh.directories = ()
        return 0
    home = None if "l" in flags else variables.get(sh, "HOME")
    shown = ["~" + path[len(home) :] if home and f"{path}/".startswith(f"{home}/") else path for path in _stack(sh)]
    if "v" in flags:
        shown = [f"{number:2}  {path}" for number, path in enumerate(shown)]
    sh.write((("\n" if set(flags) & {"p", "v"} else " ").join(shown) if place is None else shown[place]) + "\n")
    return 0


@builtin("pushd", "Change directory, and keep the old one on a stack", "[-n] [+N | -N | dir]")
def pushd(sh: Process, args: list[str]) -> int:
    flags, place, operands = _parse(sh, args, "n")
    stack = _stack(sh)
    if len(operands) > 1:
        raise Failure("too many arguments")
    if operands and flags:
        stack.insert(1, operands[0])
    elif operands:
        cd.function(sh, ["--", *operands])
        stack.insert(0, sh.directory)
    elif place is None and flags:
        return 0
    elif place is None and len(stack) < 2:
        raise Failure("no other directory")
    else:
        stack = [stack[1], stack[0], *stack[2:]] if place is None else stack[place:] + stack[:place]
        if not flags:
            _change(sh, stack[0])
    sh.directories = tuple(stack[1:])
    return 0 if flags and not operands else dirs.function(sh, [])


@builtin("popd", "Go back to the directory on top of the stack", "[-n] [+N | -N]")
def popd(sh: Process, args: list[str]) -> int:
    flags, place, operands = _parse(sh, args, "n")
    if operands:
        raise Misuse(f"{operands[0]}: invalid argument")
    if not sh.directories:
        raise Failure("directory stack empty")
    stack = _stack(sh)
    if not place and not flags:
        _change(sh, stack[1])
    del stack[place or len(flags[:1])]
    sh.directories = tuple(stack[1:])
    return dirs.function(sh, [])
