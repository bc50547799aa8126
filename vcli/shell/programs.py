"""Finding and starting programs. The verbs appear to live in /usr/bin and /bin; the rest are script files."""

from __future__ import annotations

from vcli.core.text import decode
from vcli.fs.nodes import Directory
from vcli.shell import interpreter, variables
from vcli.shell.builtins import Builtin
from vcli.shell.process import DEFAULT_PATH, Process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.verb import Verb

VERB_FOLDERS = ("/usr/bin", "/bin")
_OFTEN_MISSED = frozenset(
    """apt apt-get brew cargo cc clang docker emacs g++ gcc git go java kubectl make man nano node npm npx perl php pip
    pip3 python python2 python3 ruby rustc scp sqlite3 ssh su sudo systemctl uv vi vim yarn yum""".split()
)


def verb_at(sh: Process, path: str) -> Verb | None:
    """The verb that a path such as /bin/cat names."""
    folder, _, name = path.rpartition("/")
    verb = sh.find_verb(name) if folder.rstrip("/") in VERB_FOLDERS else None
    return None if isinstance(verb, Builtin) and not verb.is_program else verb


def search_path(sh: Process) -> list[str]:
    path = variables.get(sh, "PATH") if sh.given_environment is None else sh.given_environment.get("PATH")
    return [folder or "." for folder in str(DEFAULT_PATH.value if path is None else path).split(":")]


def find_programs(sh: Process, name: str, mode: int = 0o100) -> Iterator[str]:
    """The paths that `name` could mean, in the order of PATH, that have the permission `mode`."""
    for path in [name] if "/" in name else [f"{folder.removesuffix('/')}/{name}" for folder in search_path(sh)]:
        sh.budget.tick()
        node = sh.fs.lookup(path)
        if (node.kind == "-" and node.mode & mode == mode) if node else verb_at(sh, path):
            yield path


def remembered(sh: Process) -> dict[str, tuple[str, int]]:
    """The table of `hash`, which a change to PATH empties."""
    if (path := variables.get(sh, "PATH")) is not sh.hashed_for:
        sh.hashed, sh.hashed_for = {}, path
    return sh.hashed


def run_program(sh: Process, argv: list[str]) -> int:
    name = argv[0]
    path = name if "/" in name else next(find_programs(sh, name), None) or next(find_programs(sh, name, 0), None)
    if path is None:
        return _not_found(sh, argv)
    if not sh.fs.exists(path) and (verb := verb_at(sh, path)):
        if isinstance(verb, Builtin) and sh.given_environment is None:
            return sh.spawn([path, *argv[1:]], dict(sh.fds), sh.environment(), sh.fs.view(), sh.budget)
        return verb.run(sh, verb.name, argv[1:])
    return _run_file(sh, path, argv[1:])


def spawn(child: Process, argv: list[str]) -> int:
    """Run a program in a process that was made for it."""
    child.traps = {}
    return interpreter.run_to_end(child, lambda sh: interpreter.deeper(sh, lambda sh: run_program(sh, argv)))


def _not_found(sh: Process, argv: list[str]) -> int:
    name = argv[0]
    if sh.given_environment is None and "command_not_found_handle" in sh.functions:
        from vcli.shell.functions import call_function

        child = sh.fork()
        handler = child.functions.pop("command_not_found_handle")
        return interpreter.run_subshell(child, lambda sh: call_function(sh, handler, ["command_not_found_handle", *argv]))
    sh.complain(f"{name}: command not found")
    if name in _OFTEN_MISSED:
        sh.write_error(f"This shell has no {name}, and cannot install it: `help` lists the commands that it has.\n")
    return 127


def _run_file(sh: Process, path: str, args: list[str]) -> int:
    try:
        node = sh.fs.stat(path)
        if not isinstance(node, Directory) and not node.mode & 0o100:
            raise PermissionError(0, "Permission denied")
        data = sh.fs.read_bytes(path)
    except OSError as error:
        sh.complain(f"{path}: {error.strerror}")
        return 127 if isinstance(error, FileNotFoundError) else 126
    first_line = decode(data[:256].partition(b"\n")[0])
    if "\0" in first_line[:80]:
        sh.complain(f"{path}: cannot execute binary file: Exec format error")
        return 126
    program, _, argument = first_line[2:].strip(" \t").replace("\t", " ").partition(" ")
    if not first_line.startswith("#!") or not program:
        program, argument = "/bin/bash", ""
    if not (verb_at(sh, program) or sh.fs.is_file(program)):
        sh.complain(f"{path}: cannot execute: required file not found")
        return 127
    argv = [program, *filter(None, [argument.strip(" ")]), path, *args]
    return sh.spawn(argv, dict(sh.fds), sh.environment(), sh.fs.view(), sh.budget)


def new_shell(parent: Process) -> Process:
    """What `bash` starts: it inherits exported variables and functions, descriptors and the directory."""
    sh = Process(parent.registry, parent.fs.view(), parent.environment())
    sh.fds, sh.budget, sh.script, sh.depth = dict(parent.fds), parent.budget, parent.script, parent.depth
    sh.functions = {name: function for name, function in parent.functions.items() if "x" in function.flags}
    return sh
