"""What the file verbs share: the wording of failures, questions, and facts that follow from a node."""

from __future__ import annotations

from errno import ENOTDIR

from vcli.fs.nodes import Directory, File
from vcli.fs.tree import Handle, os_error
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name, quote_name_if_needed, quote_value
from vcli.lib.sizes import human_size, parse_size
from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.core.call import Call
    from vcli.fs.filesystem import FileSystem
    from vcli.fs.nodes import Node

OWNER, OWNER_ID = "user", 1000  # the one user, and the one group
DISK_BLOCK = 4096
DEVICE_NUMBER = 2049
LINE_BYTES = 128 << 10  # in one command that xargs or find builds
BROKEN_PIPE = 141  # the status of a command whose reader has gone
# The accounts that every Debian has. They own nothing, but scripts may ask.
_ACCOUNTS = {
    "user": "sync:4 games:5 man:6 nobody:65534",
    "group": "adm:4 tty:5 disk:6 man:12 dialout:20 cdrom:24 sudo:27 audio:29 operator:37 src:40 shadow:42 utmp:43"
    " video:44 plugdev:46 staff:50 games:60 users:100 nogroup:65534",
    "both": f"{OWNER}:{OWNER_ID} root:0 daemon:1 bin:2 sys:3 lp:7 mail:8 news:9 uucp:10 proxy:13 www-data:33 backup:34",
}


def report(call: Call, action: str, path: str, error: OSError, status: int = 1) -> None:
    """Say `action 'path': reason`, and carry on."""
    call.error(f"{action} {quote_name(path)}: {error.strerror}", status)


class attempting:
    """A context that turns an OSError into the Failure `action 'path' to 'other': reason`."""

    __slots__ = ("action", "paths", "quote")

    def __init__(self, action: str, *paths: str, quote: Callable[[str], str] = quote_name) -> None:
        self.action = action
        self.paths = paths
        self.quote = quote

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, OSError):
            raise Failure(f"{self.action} {' to '.join(map(self.quote, self.paths))}: {error.strerror}") from None


def for_each(call: Call, names: Sequence[str], work: Callable[[str], object]) -> None:
    """Do `work` on each name. A Failure is reported, and ends the work on that name only."""
    for name in names:
        call.tick()
        try:
            work(name)
        except Failure as failure:
            call.error(str(failure), failure.status)


def confirm(call: Call, prompt: str) -> bool:
    call.stderr.write(encode(prompt))
    return call.stdin.readline()[:1] in (b"y", b"Y")


def number_from(least: int, most: float = float("inf")) -> Callable[[str], int]:
    """An option's `convert` that takes a whole number in a range."""

    def convert(text: str) -> int:
        if not least <= (number := int(text)) <= most:
            raise ValueError(text)
        return number

    return convert


def require_folder(fs: FileSystem, path: str) -> None:
    if not isinstance(fs.stat(path), Directory):
        raise os_error(ENOTDIR, path)


def disk_bytes(node: Node) -> int:
    """The room that the node would take on a usual disk."""
    return -(-node.size // DISK_BLOCK) * DISK_BLOCK if isinstance(node, (File, Directory)) else 0


def link_count(fs: FileSystem, path: str, node: Node) -> int:
    """A folder is linked from its parent, from its own `.` and from each subfolder's `..`."""
    if not isinstance(node, Directory):
        return node.links
    try:
        return 2 + sum(child.kind == "d" for _, child in fs.scandir(path))
    except OSError:
        return 2


def kind_name(node: Node) -> str:
    if isinstance(node, File):
        return "regular file" if node.size else "regular empty file"
    return {"d": "directory", "l": "symbolic link", "c": "character special file", "p": "fifo"}[node.kind]


def account_id(name: str, kind: str = "user") -> int | None:
    """The number of a user or a group, given by name or by number."""
    numbers = dict(pair.split(":") for pair in f"{_ACCOUNTS['both']} {_ACCOUNTS[kind]}".split())
    number = numbers.get(name, name)
    return int(number) if number.isdecimal() and len(number) < 11 else None


def time_of(node: Node, which: str | None) -> float:
    """The time that a word such as atime, status or modify names, or its first letter."""
    letter = (which or "m")[0]
    return node.atime if letter in "au" else node.ctime if letter in "cs" else node.mtime


def size_format(unit: str) -> Callable[[int], str]:
    """How to show a count of bytes, for the argument of a --block-size. A unit without digits is shown too."""
    if unit in ("human-readable", "si"):
        return lambda size: human_size(size, 1000 if unit == "si" else 1024)
    if not (block := parse_size(unit)):
        raise ValueError(unit)
    suffix = "" if unit[0].isdigit() else "kB" if unit in ("KB", "kB") else unit[0].upper() + unit[1:]
    return lambda size: f"{-(-size // block)}{suffix}"


def type_mark(node: Node) -> str:
    """The character that `ls -F` puts after a name."""
    if isinstance(node, File):
        return "*" if node.mode & 0o111 else ""
    return {"d": "/", "l": "@", "p": "|"}.get(node.kind, "")


def quote_argument(word: str) -> str:
    """A word of a command that is shown: as a file name, except that a colon needs no quotes."""
    probe = word.replace(":", "_")
    return word if quote_name_if_needed(probe) == probe else quote_name(word)


def c_escaped(name: str) -> str:
    """With backslashes doubled, and C's escapes for what cannot be printed."""
    return name if name.isprintable() and "\\" not in name else quote_value(name)[1:-1]


def resize(call: Call, path: str, size: int) -> None:
    """Cut a file to `size` bytes, or fill it with zeros up to that."""
    handle = call.fs.open(path, "a")
    if isinstance(handle, Handle) and size > handle.node.size:
        handle.write(size - 1, b"\0")  # checked against the limit before anything is allocated
    elif isinstance(handle, Handle):
        call.fs.write_bytes(path, handle.read()[:size])
