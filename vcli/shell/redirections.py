"""Redirections, applied in order to the process's table of descriptors."""

from __future__ import annotations

from vcli.core.streams import BytesSource, FileStream, FolderStream, Stream
from vcli.fs.nodes import Device
from vcli.lib.text import encode
from vcli.shell import variables
from vcli.shell.control import REFUSED, Refused
from vcli.shell.expansion import tildes, words
from vcli.shell.expansion.arguments import compile_words
from vcli.shell.expansion.parts import constant_text
from vcli.syntax.tree import DoubleQuoted, Literal, Parameter, PlainWord, Quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.shell.process import Process
    from vcli.syntax.tree import Part, Redirect

    Saved = dict[int, Stream | None]  # what each changed descriptor referred to before

_MODES = {"<": "r", ">": "w", ">|": "w", ">>": "a", "<>": "+", "&>": "w", "&>>": "a", ">&": "w"}
_FIRST_NAMED = 10  # the lowest descriptor that `{name}>file` picks
_DESCRIPTORS = 1024


class _Failed(Exception):
    status = 1


class _Forbidden(_Failed):
    status = REFUSED


class Redirection:
    __slots__ = ("_descriptor", "_expand", "_name", "_operator", "_written", "has_effects", "only_reads")

    def __init__(self, node: Redirect) -> None:
        self._operator = operator = node.operator
        self._written = node.target.text
        self._name = node.descriptor[1:-1] if node.descriptor.startswith("{") else ""
        self._descriptor = int(node.descriptor) if node.descriptor.isdigit() else 0 if operator[0] == "<" else 1
        if type(node.target) is PlainWord and "<<" not in operator:
            parts = []
        else:
            parts = node.body.parts if operator in ("<<", "<<-") else node.target.parts
        # Whether it could change the shell's variables or other descriptors, or end the shell.
        self.has_effects = (
            bool(self._name) or self._written.endswith("-") or bool(parts and constant_text(parts) is None)
        )
        is_plain = self.has_effects and not self._name and "&" not in operator
        self.only_reads = is_plain and _only_read(parts, is_quoted=operator.startswith("<<"))
        self._expand: Callable[[Process], str | list[str]]
        if operator == "<<<":
            text = words.compile_text(tildes.with_assignment_tildes(node.target.parts))
            self._expand = lambda sh: text(sh) + "\n"
        elif operator.startswith("<<"):
            self._expand = words.compile_text(list(map(_in_document, parts)), quoted=True)
        else:
            self._expand = compile_words([node.target])

    def apply(self, sh: Process, saved: Saved) -> None:
        operator, target = self._operator, self._expand(sh)
        if isinstance(target, str):
            self._point(sh, saved, BytesSource(encode(target)))
            return
        if len(target) != 1:
            raise _Failed(f"{self._written}: ambiguous redirect")
        target = target[0]
        if operator[-1] == "&" and (target == "-" or target.removesuffix("-").isdecimal()):
            self._duplicate(sh, saved, target)
        elif operator[-1] == "&" and not target:
            raise _Failed(f"{self._written}: Bad file descriptor")
        elif operator[-1] == "&" and (operator == "<&" or self._descriptor != 1):
            raise _Failed(f"{target}: ambiguous redirect")
        else:
            stream = self._open(sh, target)
            self._point(sh, saved, stream)
            if "&" in operator:
                _set(sh, saved, 2, stream)

    def _open(self, sh: Process, path: str) -> Stream:
        fs, mode = sh.fs, _MODES[self._operator]
        if mode != "r" and "restricted" in sh.options:
            raise _Failed(f"{path}: restricted: cannot redirect output")
        if "noclobber" in sh.options and self._operator in (">", "&>", ">&"):
            if fs.is_file(path) or (fs.lookup(path, follow=False) and not fs.exists(path)):
                raise _Failed(f"{path}: cannot overwrite existing file")
        try:
            if mode != "r" and sh.script.guard and not isinstance(fs.lookup(path), Device):
                request = [">>" if mode == "a" else ">", fs.realpath(path)]
                if (reason := sh.script.refusal(request, sh.budget)) is not None:
                    raise _Forbidden(f"{path}: refused: {reason}")
            stream = sh.open(path, mode)
            if isinstance(stream, FileStream) and stream.handle.node.links and stream in sh.fds.values():
                return sh.open(stream.handle.path, mode)  # /dev/stdout opens its file afresh
            return stream
        except OSError as error:
            if mode == "r" and isinstance(error, IsADirectoryError):
                return FolderStream(fs.stat(path).inode)
            reason = "No such device or address" if path == "/dev/tty" else error.strerror
            raise _Failed(f"{path}: {reason}") from None

    def _duplicate(self, sh: Process, saved: Saved, target: str) -> None:
        if target == "-":
            if not self._name:
                _set(sh, saved, self._descriptor, None)
            elif (number := _named(sh, self._name)).isdecimal():
                _set(sh, saved, int(number[:9]), None)
            else:
                raise _Failed(f"{self._name}: ambiguous redirect")
            return
        source = int(target.removesuffix("-")[:9])
        if source == self._descriptor and not self._name:
            return
        if source not in sh.fds:
            raise _Failed(f"{self._written.removesuffix('-')}: Bad file descriptor")
        self._point(sh, saved, sh.fds[source])
        if target.endswith("-"):
            del sh.fds[source]

    def _point(self, sh: Process, saved: Saved, stream: Stream) -> None:
        descriptor = self._descriptor
        if self._name:
            descriptor = next((free for free in range(_FIRST_NAMED, _DESCRIPTORS) if free not in sh.fds), _DESCRIPTORS)
            try:
                variables.assign(sh, self._name, str(descriptor))
            except Refused:
                raise _Failed(f"{self._name}: cannot assign fd to variable") from None
        if descriptor >= _DESCRIPTORS or ("n" in sh.resources and descriptor >= sh.resources["n"][0]):
            raise _Failed(f"{descriptor}: Bad file descriptor")
        stays_open = self._name and "varredir_close" not in sh.options
        _set(sh, {} if stays_open else saved, descriptor, stream)


def _only_read(parts: list[Part], is_quoted: bool) -> bool:
    """Whether all their expansions are of plain variables, in quotes. Only `set -u` can make those fail."""
    for part in parts:
        if isinstance(part, Parameter):
            if not is_quoted or part.prefix or part.operator or part.index or part.name in ("BASHPID", "RANDOM"):
                return False
        elif not (_only_read(part.parts, True) if isinstance(part, DoubleQuoted) else type(part) in (Literal, Quoted)):
            return False
    return True


def _in_document(part: Part) -> Part:
    """There `$*` is joined by spaces, whatever IFS holds."""
    is_star = isinstance(part, Parameter) and part.name == "*" and not (part.prefix or part.operator)
    return Parameter("@") if is_star else part


def _named(sh: Process, reference: str) -> str:
    name, subscript = variables.split_reference(reference) or ("", None)
    if subscript is None:
        return variables.get(sh, name) or ""
    return variables.get_element(sh, name, sh.subscript(subscript)) or ""


def _set(sh: Process, saved: Saved, descriptor: int, stream: Stream | None) -> None:
    saved.setdefault(descriptor, sh.fds.get(descriptor))
    if stream is None:
        sh.fds.pop(descriptor, None)
    else:
        sh.fds[descriptor] = stream


def apply(sh: Process, redirections: list[Redirection]) -> Saved | int:
    """Gives what `undo` needs. If one fails, that is reported, none holds, and this gives the status."""
    saved: Saved = {}
    if not sh.is_only_for_this:  # else what they replace is closed for good
        sh.shelved += (saved,)
    try:
        for redirection in redirections:
            redirection.apply(sh, saved)
        return saved
    except _Failed as failure:
        sh.complain(str(failure))
        status = failure.status
    except BaseException:
        undo(sh, saved)
        raise
    finally:
        sh.held = ()
    undo(sh, saved)
    return status


def keep(sh: Process, saved: Saved) -> None:
    """Let redirections last, in the place of `undo`."""
    from vcli.shell.jobs import release_pipes

    saved.clear()
    undo(sh, saved)
    release_pipes(sh)


def undo(sh: Process, saved: Saved) -> None:
    for descriptor, stream in saved.items():
        if stream is None:
            sh.fds.pop(descriptor, None)
        else:
            sh.fds[descriptor] = stream
    if sh.shelved and sh.shelved[-1] is saved:
        sh.shelved = sh.shelved[:-1]
