"""Finding out what a name stands for, and choosing among its meanings."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.lib.quoting import single_quoted
from vcli.shell import programs, variables
from vcli.shell.builtins import Misuse, builtin, forbid_if_restricted, parse_flags
from vcli.shell.options import SPECIAL_BUILTINS
from vcli.shell.programs import dispatch
from vcli.shell.values import DEFAULT_PATH, Frame
from vcli.syntax.parser import KEYWORDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.shell.process import Process

_NOT_IN_ALIAS = frozenset(" \t\n|&;()<>'\"`\\$/")


def is_builtin(sh: Process, name: str) -> bool:
    return bool((verb := sh.find_verb(name)) and verb.is_builtin)


def _meanings(sh: Process, name: str, flags: str = "") -> Iterator[tuple[str, str]]:
    """What `name` could mean, first what it does mean: each kind, with a path if it is a file."""
    if "P" not in flags:
        if name in sh.aliases and "expand_aliases" in sh.options:
            yield "alias", ""
        if name in KEYWORDS:
            yield "keyword", ""
        if name in sh.functions and "f" not in flags:
            yield "function", ""
        if is_builtin(sh, name):
            yield "builtin", ""
    if name in programs.remembered(sh) and "a" not in flags:
        yield "hashed", sh.hashed[name][0]
    paths = list(programs.find_programs(sh, name)) if name else []
    if not paths and name and "/" not in name and "a" not in flags:
        paths = list(programs.find_programs(sh, name, 0))
    yield from (("file", path) for path in paths)


def _sentence(sh: Process, name: str, kind: str, path: str) -> str:
    if kind == "alias":
        return f"{name} is aliased to `{sh.aliases[name]}'"
    if kind == "function":
        from vcli.syntax.printer import function_text

        return f"{name} is a function\n{function_text(sh.functions[name].definition)}"
    if kind == "builtin" and name in SPECIAL_BUILTINS and "posix" in sh.options:
        return f"{name} is a special shell builtin"
    return f"{name} is " + (f"hashed ({path})" if kind == "hashed" else path or f"a shell {kind}")


@builtin("type", "Say what kind of command each name is", "[-afptP] name [name ...]")
def type_(sh: Process, args: list[str]) -> int:
    flags, names = parse_flags(args, "afptP")
    style = next((flag for flag in reversed(flags) if flag in "ptP"), "")
    status = 0
    for name in names:
        meanings = list(_meanings(sh, name, "".join(flags)))
        for kind, path in meanings if "a" in flags else meanings[:1]:
            line = ("file" if path else kind) if style == "t" else path if style else _sentence(sh, name, kind, path)
            sh.write(line and line + "\n")
        if not meanings:
            status = 1
            if not style:
                sh.complain(f"type: {name}: not found")
    return status


@builtin("command", "Run a command that is not a function; or with -v, find one", "[-pVv] command [arg ...]")
def command(sh: Process, args: list[str]) -> int:
    flags, args = parse_flags(args, "pVv")
    if not args:
        return 0
    sh.frames.append(frame := Frame(sh.owner))
    try:
        if "p" in flags:
            forbid_if_restricted(sh, "-p")
            variables.hide(sh, frame, "PATH", "/bin:/usr/bin" if len(flags) > 1 else DEFAULT_PATH)
        if style := [flag for flag in flags if flag != "p"]:
            return min(_identify(sh, name, style[-1] == "V") for name in args)
        if flags:
            return dispatch(sh, args, use_functions=False)
    finally:
        variables.pop_frame(sh)
    return dispatch(sh, args, use_functions=False)


def _identify(sh: Process, name: str, in_words: bool) -> int:
    for kind, path in _meanings(sh, name):
        brief = _alias_line(sh, name) if kind == "alias" else path or name
        if path.startswith("./") and path != name:
            path = sh.directory.rstrip("/") + path[1:]
        sh.write((_sentence(sh, name, kind, path) if in_words else brief) + "\n")
        return 0
    if in_words:
        sh.complain(f"command: {name}: not found")
    return 1


@builtin("builtin", "Run a builtin, even if a function has its name", "[shell-builtin [arg ...]]")
def builtin_(sh: Process, args: list[str]) -> int:
    _, args = parse_flags(args, "")
    if args and not is_builtin(sh, args[0]):
        raise Failure(f"{args[0]}: not a shell builtin")
    return dispatch(sh, args, use_functions=False) if args else 0


@builtin("hash", "Remember, show or forget where programs are", "[-lr] [-p pathname] [-dt] [name ...]")
def hash_(sh: Process, args: list[str]) -> int:
    flags, names = parse_flags(args, "lrp:dt")
    if "hashall" not in sh.options:
        raise Failure("hashing disabled")
    if "/" in flags.get("p", ""):
        forbid_if_restricted(sh, flags["p"])
    table = programs.remembered(sh)
    if not names and (needy := [flag for flag in flags if flag in "dt"]):
        raise Failure(f"-{needy[0]}: option requires an argument")
    if "r" in flags:
        table.clear()
    elif not names and "l" in flags:
        sh.write("".join(f"builtin hash -p {path} {name}\n" for name, (path, _) in table.items()))
    elif not names:
        rows = "".join(f"{hits:4}\t{path}\n" for path, hits in table.values())
        sh.write(f"hits\tcommand\n{rows}" if rows else "hash: hash table empty\n")
    missing = [name for name in names if not _hash_one(sh, name, flags, len(names) > 1)]
    for name in missing:
        sh.complain(f"hash: {name}: not found")
    return int(bool(missing))


def _hash_one(sh: Process, name: str, flags: dict[str, str], is_one_of_many: bool) -> bool:
    table = sh.hashed
    if "t" in flags:
        if name in table:
            path, hits = table[name]
            table[name] = path, hits + 1
            sh.write(f"builtin hash -p {path} {name}\n" if "l" in flags else f"{name}\t" * is_one_of_many + path + "\n")
        return name in table
    if "d" in flags:
        return not table or table.pop(name, None) is not None
    if "/" in name or ("p" not in flags and (name in sh.functions or is_builtin(sh, name))):
        return True
    if found := flags.get("p") or next(programs.find_programs(sh, name), None):
        table[name] = found, 0
    return bool(found)


def _alias_line(sh: Process, name: str) -> str:
    return f"alias {'-- ' * name.startswith('-')}{name}={single_quoted(sh.aliases[name], sh.budget)}"


@builtin("alias", "Define or show aliases; they apply after `shopt -s expand_aliases`", "[-p] [name[=value] ... ]")
def alias(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "p")
    if flags or not operands:
        sh.write("".join(_alias_line(sh, name) + "\n" for name in sorted(sh.aliases)))
    status = 0
    for operand in operands:
        name, equals, text = operand.partition("=")
        if not (name and equals) and operand in sh.aliases:
            sh.write(_alias_line(sh, operand) + "\n")
        elif name and equals and _NOT_IN_ALIAS.isdisjoint(name):
            sh.aliases[name] = text
        else:
            sh.complain(f"alias: `{name}': invalid alias name" if name and equals else f"alias: {operand}: not found")
            status = 1
    return status


@builtin("unalias", "Remove aliases", "[-a] name [name ...]")
def unalias(sh: Process, args: list[str]) -> int:
    flags, names = parse_flags(args, "a")
    if flags:
        sh.aliases.clear()
        return 0
    if not names:
        raise Misuse
    missing = [name for name in names if sh.aliases.pop(name, None) is None]
    for name in missing:
        sh.complain(f"unalias: {name}: not found")
    return int(bool(missing))
