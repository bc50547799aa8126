"""The operators that `test` and `[[ ]]` share."""

from __future__ import annotations

import operator

from vcli.core.streams import DeviceStream, FileStream
from vcli.fs.nodes import Device, Directory, Fifo, File, Node
from vcli.shell import programs, variables
from vcli.shell.options import SET_OPTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.process import Process


NUMBER_TESTS: dict[str, Callable[[int, int], bool]] = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}
TEXT_TESTS: dict[str, Callable[[str, str], bool]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
}
_KINDS = {"-f": "-", "-d": "d", "-c": "c", "-b": "b", "-p": "p", "-S": "s", "-h": "l", "-L": "l"}
_MODES = {"-r": 0o400, "-w": 0o200, "-x": 0o100, "-u": 0o4000, "-g": 0o2000, "-k": 0o1000}


def unary(sh: Process, test: str, operand: str) -> bool:
    if test == "-n":
        return operand != ""
    if test == "-z":
        return operand == ""
    if test == "-v":
        return variables.is_set(sh, operand)
    if test == "-R":
        return "n" in variables.flags_of(sh, operand)
    if test == "-o":
        return operand in SET_OPTIONS and operand in sh.options
    if test == "-t":
        stream = sh.fds.get(int(operand[:9])) if operand.isdecimal() else None
        return stream is not None and stream.is_terminal
    node = _node(sh, operand, follow=_KINDS.get(test) != "l")
    if node is None:
        return False
    if test in _KINDS:
        return node.kind == _KINDS[test]
    if test in _MODES:
        return bool(node.mode & _MODES[test])
    return node.size > 0 if test == "-s" else node.mtime > node.atime if test == "-N" else True


def compare_files(sh: Process, left: str, test: str, right: str) -> bool:
    first, second = _node(sh, left), _node(sh, right)
    if test == "-ef":
        return first is not None and first is second
    newer, older = (first, second) if test == "-nt" else (second, first)
    return newer is not None and (older is None or newer.mtime > older.mtime)


def _node(sh: Process, path: str, follow: bool = True) -> Node | None:
    node = sh.fs.lookup(path, follow)
    if node is None:
        if path.rstrip("/") in programs.VERB_FOLDERS:
            return Directory(0o555)
        return File(0o755, b"\n") if programs.verb_at(sh, path) else None
    if not isinstance(node, Device) or not node.name.isdecimal():
        return node
    stream = sh.fds.get(int(node.name))
    if isinstance(stream, FileStream):
        return stream.handle.node
    return None if stream is None else node if stream.is_terminal or isinstance(stream, DeviceStream) else Fifo(0o600)
