"""find's actions: printing, deleting, pruning and running commands."""

from __future__ import annotations

from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_value
from vcli.verbs.files.common import BROKEN_PIPE, LINE_BYTES, confirm
from vcli.verbs.files.find.search import Output, Quit, Search, primary
from vcli.verbs.files.paths import folder_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.walk import Entry
    from vcli.verbs.files.find.search import Test

RUNNERS = ("-exec", "-execdir", "-ok", "-okdir")


def _output(search: Search, path: str) -> Output:
    search.has_action = True
    if path not in search.outputs:
        try:
            search.outputs[path] = Output(search.call.open(path, "w"))
        except OSError as error:
            raise Failure(f"{quote_value(path)}: {error.strerror}") from None
    return search.outputs[path]


@primary("-fprint", "-fprint0", value="FILE", help="as -print and -print0, to FILE")
@primary("-print", "-print0", help="print the path, ended by a newline or a NUL")
def print_path(search: Search, name: str, path: str = "/dev/stdout") -> Test:
    write, end = _output(search, path).write, "\0" if name.endswith("0") else "\n"
    return lambda entry: write(entry.path + end)


@primary("-printf", value="FORMAT", help="print facts: %p path, %f name, %s size, %T@ time and others")
def _printf(search: Search, name: str, template: str) -> Test:
    return _fprintf(search, name, "/dev/stdout", template)


@primary("-fprintf", value="FILE FORMAT", help="as -printf, to FILE")
def _fprintf(search: Search, name: str, path: str, template: str) -> Test:
    from vcli.verbs.files.find.formats import compile_format

    write, describe = _output(search, path).write, compile_format(search, template)
    return lambda entry: write(describe(entry))


@primary("-fls", value="FILE", help="as -ls, to FILE")
@primary("-ls", help="print a line like that of ls -dils")
def _list(search: Search, name: str, path: str = "/dev/stdout") -> Test:
    from vcli.verbs.files.find.formats import long_listing

    write, describe = _output(search, path).write, long_listing(search)
    return lambda entry: write(describe(entry))


@primary("-prune", help="do not go into this folder")
def _prune(search: Search, name: str) -> Test:
    def prune(entry: Entry) -> bool:
        entry.skip = True
        return True

    return prune


@primary("-quit", help="stop searching")
def _quit(search: Search, name: str) -> Test:
    def stop(entry: Entry) -> bool:
        raise Quit

    return stop


@primary("-delete", help="remove it; implies -depth")
def _delete(search: Search, name: str) -> Test:
    search.has_action = search.contents_first = True
    fs = search.fs

    def delete(entry: Entry) -> bool:
        try:
            if entry.node.kind != "d" or fs.stat(entry.path, follow=False).kind != "d":
                fs.remove(entry.path)
            elif entry.path != ".":
                fs.rmdir(entry.path)
        except OSError as error:
            search.error(f"cannot delete {quote_value(entry.path)}: {error.strerror}")
            return False
        return True

    return delete


@primary(*RUNNERS, value="COMMAND", help="run up to ; with {} for the path, or up to {} + for many; dir: in its folder")
def _execute(search: Search, name: str, *words: str) -> Test:
    search.has_action = True
    *command, ending = words
    if ending == "+":
        return _Batch(search, name, command).add

    asks, in_folder = name.startswith("-ok"), name.endswith("dir")
    uses = sum(word.count("{}") for word in command)

    def run_one(entry: Entry) -> bool:
        folder, path = _place(name, entry) if in_folder else (None, entry.path)
        if asks:
            search.flush()
            if not confirm(search.call, f"< {command[0]} ... {entry.path} > ? "):
                return False
        search.budget.check_size(uses * len(path))
        return _run(search, [word.replace("{}", path) for word in command], folder, asks)

    return run_one


def _place(name: str, entry: Entry) -> tuple[str | None, str]:
    """The folder to run a command in, and the entry's path from there."""
    if not name.endswith("dir"):
        return None, entry.path
    return folder_of(entry.path), "/" if entry.name == "/" else f"./{entry.name}{'/' * entry.path.endswith('/')}"


def _run(search: Search, argv: list[str], folder: str | None, without_stdin: bool = False) -> bool:
    search.flush()
    try:
        status = search.call.run(argv, stdin=b"" if without_stdin else None, cwd=folder)
    except OSError as error:
        search.call.warn(f"{quote_value(error.filename)}: {error.strerror}")
        return False
    if status == BROKEN_PIPE:
        search.call.warn(f"{quote_value(argv[0])} terminated by signal 13")
    return status == 0


class _Batch:
    """The paths that wait for a command that ends in `{} +`."""

    def __init__(self, search: Search, name: str, command: list[str]) -> None:
        if sum("{}" in word for word in command) > 1:
            raise Failure(f"Only one instance of {{}} is supported with {name} ... +")
        if command[-1] != "{}":
            what = f"In ‘{name} ... {{}} +’ the ‘{{}}’ must appear by itself"
            raise Failure(f"{what}, but you specified {quote_value(command[-1])}")
        self.search = search
        self.name = name
        self.command = command[:-1]
        self.paths: list[str] = []
        self.size = 0
        self.folder: str | None = None
        search.at_end.append(self.run)

    def add(self, entry: Entry) -> bool:
        folder, path = _place(self.name, entry)
        if folder != self.folder or self.size + len(path) >= LINE_BYTES:
            self.run()
        self.folder = folder
        self.paths.append(path)
        self.size += len(path) + 1
        return True

    def run(self) -> None:
        paths, self.paths, self.size = self.paths, [], 0
        if paths and not _run(self.search, self.command + paths, self.folder):
            self.search.call.status = 1
