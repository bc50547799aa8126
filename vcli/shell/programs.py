"""Finding and starting commands. The verbs appear to live in /usr/bin and /bin; the rest are script files."""

from __future__ import annotations

from vcli.core.pipe import BrokenPipe
from vcli.fs.nodes import Directory, Link
from vcli.fs.tree import MAX_LINKS
from vcli.lib.text import decode
from vcli.shell import endings
from vcli.shell.builtins import Builtin
from vcli.shell.control import REFUSED, deeper
from vcli.shell.options import EVENTS
from vcli.shell.values import DEFAULT_PATH

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.verb import Verb
    from vcli.shell.process import Process

VERB_FOLDERS = ("/usr/bin", "/bin")
_USUAL_PATH = DEFAULT_PATH.value
_HANDLER = "command_not_found_handle"
_MOST_MISSED = 100
_OFTEN_MISSED = frozenset(
    """apt apt-get brew cargo cc clang docker emacs g++ gcc git go java kubectl make man nano node npm npx perl php pip
    pip3 python python2 python3 ruby rustc scp sqlite3 ssh su sudo systemctl uv vi vim yarn yum""".split()
)


def verb_at(sh: Process, path: str) -> Verb | None:
    """The verb that a path such as /bin/cat names, or a link to one."""
    for _ in range(MAX_LINKS):
        link = sh.fs.lookup(path, follow=False)
        if not isinstance(link, Link):
            break
        path = link.target if link.target.startswith("/") else path[: path.rfind("/") + 1] + link.target
    folder, _, name = path.rpartition("/")
    if folder not in VERB_FOLDERS:
        from posixpath import join, normpath

        folder = "/" + normpath(join(sh.fs.cwd, folder)).lstrip("/")
    verb = sh.find_verb(name) if folder in VERB_FOLDERS else None
    return verb if verb and verb.is_program else None


def _value(sh: Process, name: str) -> str | None:
    if sh.variables.get(name) is DEFAULT_PATH:
        return str(_USUAL_PATH)
    from vcli.shell.variables import get

    return get(sh, name)


def search_path(sh: Process) -> list[str]:
    if sh.given_environment is None:
        path = _value(sh, "PATH") or ""
        if "~/" in path and (home := _value(sh, "HOME")):
            path = f":{path}".replace(":~/", f":{home}/")[1:]
    else:
        path = sh.given_environment.get("PATH", "/bin:/usr/bin")
    sh.budget.check_words(path.count(":"))
    return [folder or "." for folder in path.split(":")]


def find_programs(sh: Process, name: str, mode: int = 0o100) -> Iterator[str]:
    """The paths that `name` could mean, in the order of PATH, that have the permission `mode`."""
    for path in [name] if "/" in name else (f"{folder.removesuffix('/')}/{name}" for folder in search_path(sh)):
        sh.budget.tick()
        node = sh.fs.lookup(path)
        if (node.kind == "-" and node.mode & mode == mode) if node else verb_at(sh, path):
            yield path


def remembered(sh: Process) -> dict[str, tuple[str, int]]:
    """The table of `hash`, which a change to PATH empties."""
    if (path := _value(sh, "PATH")) is not sh.hashed_for:
        sh.hashed, sh.hashed_for = {}, path
    return sh.hashed


def dispatch(sh: Process, argv: list[str], use_functions: bool = True) -> int:
    """Run a function, a builtin, a verb or a script file."""
    name = argv[0]
    if name in sh.functions and use_functions:
        return sh.functions[name].call(sh, argv)
    verb = sh.registry.find(name)
    if verb and verb.is_builtin:
        return REFUSED if sh.script.guard and sh.refuses(argv) else verb.run(sh, verb.name, argv[1:])
    return _run_program(sh, argv, verb)


def _run_program(sh: Process, argv: list[str], verb: Verb | None) -> int:
    """`verb` is what the registry has under the program's name."""
    name = argv[0]
    if "/" in name:
        if "restricted" in sh.options:
            return _refuse(sh, name, "restricted: cannot specify `/' in command names", 1)
        return _run_path(sh, name, argv)
    table = sh.hashed if sh.variables.get("PATH") is DEFAULT_PATH and sh.hashed_for is _USUAL_PATH else remembered(sh)
    usual = "/usr/bin/" + name
    path, hits = table.get(name) or (usual if verb and sh.hashed_for is _USUAL_PATH else "", 0)
    if not path or ("checkhash" in sh.options and not any(find_programs(sh, path))):
        if not (path := locate(sh, name)):
            return _not_found(sh, argv)
    if "hashall" in sh.options:
        table[name] = path, hits + 1
    return _run_verb(sh, verb, path, argv) if verb and path == usual else _run_path(sh, path, argv)


def locate(sh: Process, name: str) -> str:
    """The first executable file on PATH, or else the first file. Empty if there is neither."""
    if "/" in name:
        return name
    return next(find_programs(sh, name), "") or next(find_programs(sh, name, 0), "")


def _run_path(sh: Process, path: str, argv: list[str]) -> int:
    if not sh.fs.exists(path) and (verb := verb_at(sh, path)):
        return _run_verb(sh, verb, path, argv)
    return _run_file(sh, path, argv[1:])


def _run_verb(sh: Process, verb: Verb, path: str, argv: list[str]) -> int:
    if type(verb) is Builtin:
        if sh.given_environment is None:
            return _start(sh, [path, *argv[1:]])
        sh.variables = sh.variables.copy()  # as a program, `printf -v` sets only its own
    if sh.script.guard and sh.refuses([verb.name, *argv[1:]]):
        return REFUSED
    try:
        return verb.run(sh, verb.name, argv[1:])
    except BrokenPipe as ending:  # it ends the program, not the shell
        return ending.status
    finally:
        sh.held = ()


def _start(sh: Process, argv: list[str]) -> int:
    return sh.spawn(argv, dict(sh.fds), sh.environment(), sh.fs.view(), sh.budget)


def spawn(child: Process, argv: list[str]) -> int:
    """Run a program in a process that was made for it. It inherits only those traps that ignore a signal."""

    def work(sh: Process) -> int:
        verb = None if "/" in (name := argv[0]) else sh.registry.find(name)
        if verb and verb.is_program and sh.exported("PATH") == _USUAL_PATH:
            return _run_verb(sh, verb, name, argv)
        path = locate(sh, name)
        return _run_path(sh, path, argv) if path else _not_found(sh, argv)

    if child.traps:
        child.traps = {name: code for name, code in child.traps.items() if not code and name not in EVENTS}
    return endings.run_to_end(child, lambda sh: deeper(sh, work))


def _note_missed(sh: Process, name: str) -> None:
    if len(sh.script.common.missed) < _MOST_MISSED:
        sh.script.common.missed.add(name[:200])


def _refuse(sh: Process, name: str, reason: str | None, status: int, lacking: str = "") -> int:
    sh.complain(f"{name}: {reason}" if sh.given_environment is None else sh.wording.format(name=name, reason=reason))
    if status != 127:
        return status
    _note_missed(sh, missed := (lacking or name).rpartition("/")[2])
    if missed in _OFTEN_MISSED:
        sh.write_error(f"This shell has no {missed}, and cannot install it: `help` lists the commands that it has.\n")
    return status


def _not_found(sh: Process, argv: list[str]) -> int:
    from vcli.lib.quoting import quote_ansi_c

    name = argv[0]
    if sh.given_environment is not None or not _value(sh, "PATH"):
        return _refuse(sh, name, "No such file or directory", 127)
    if _HANDLER not in sh.functions:
        return _refuse(sh, name if name.isprintable() else quote_ansi_c(name), "command not found", 127)
    child = sh.fork()
    handler = child.functions.pop(_HANDLER)
    return endings.run_subshell(child, lambda sh: handler.call(sh, [_HANDLER, *argv]))


def is_binary(data: bytes) -> bool:
    return data.startswith(b"\x7fELF") or b"\0" in data[:80].partition(b"\n")[0]


def _run_elsewhere(sh: Process, path: str, args: list[str], reason: str | None, status: int, lacking: str = "") -> int:
    """For a file that this shell cannot run. The registry may have a verb for its path, as for real programs."""
    if verb := sh.find_verb(path if "/" in path else f"./{path}"):
        return _run_verb(sh, verb, path, [path, *args])
    if status == 126:
        _note_missed(sh, path)
    return _refuse(sh, path, reason, status, lacking)


def _run_file(sh: Process, path: str, args: list[str]) -> int:
    try:
        node = sh.fs.stat(path)
        if not isinstance(node, Directory) and not node.mode & 0o100:
            raise PermissionError(0, "Permission denied")
        data = sh.fs.read_bytes(path)
    except FileNotFoundError as error:
        return _run_elsewhere(sh, path, args, error.strerror, 127)
    except OSError as error:
        return _refuse(sh, path, error.strerror, 126)
    if is_binary(data):
        return _run_elsewhere(sh, path, args, "cannot execute binary file: Exec format error", 126)
    first_line = decode(data[:256].partition(b"\n")[0])
    program, _, argument = first_line[2:].strip(" \t").replace("\t", " ").partition(" ")
    if not first_line.startswith("#!") or not program:
        program, argument = "/bin/bash", ""
    if not (verb_at(sh, program) or sh.fs.is_file(program) or ("/" in program and sh.find_verb(program))):
        return _run_elsewhere(sh, path, args, "cannot execute: required file not found", 127, program)
    return _start(sh, [program, *filter(None, [argument.strip(" ")]), path, *args])
