"""Names: those on tar's command line, and what becomes of a member's on its way in or out."""

from __future__ import annotations

from vcli.core.options import UsageError
from vcli.core.walk import child_path
from vcli.lib.quoting import quote_value
from vcli.lib.text import decode
from vcli.verbs.archives.tar.archive import fatal
from vcli.verbs.files.common import require_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call
    from vcli.fs.filesystem import FileSystem
    from vcli.verbs.files.exclusion import Exclusion

_VERSION_CONTROL = "CVS RCS SCCS .git .gitignore .gitattributes .gitmodules .cvsignore .svn .bzr .hg .hgignore .hgtags"
_POSITIONAL = {"directory": "-C", "exclude": "--exclude", "exclude_from": "--exclude-from"}
_CASES: dict[str, Callable[[str], str]] = {"\\L": str.lower, "\\U": str.upper, "\\E": str}


class Operand:
    """A name, with what the flags before it say."""

    __slots__ = ("exclusion", "folder", "found", "name", "recursive", "wildcards")

    def __init__(self, name: str, scope: Scope) -> None:
        scope.call.tick()
        self.name = name
        self.folder = scope.folder
        self.exclusion = scope.exclusion()
        self.recursive = scope.recursive
        self.wildcards = scope.wildcards
        self.found = False


class Scope:
    """Reads the command line from left to right: -C, --exclude and their like apply to the names that follow."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.folder = "."
        self.recursive = True
        self.wildcards = False
        self.unused: list[str] = []  # flags that no name has followed
        self._patterns: list[str] = []
        self._pattern_files: list[str] = []
        self._exclusion: Exclusion | None = None
        self.operands = [Operand(name, self) for flag, value in call.options.given for name in self._take(flag, value)]

    def _take(self, flag: str, value: str) -> Iterator[str]:
        if flag in _POSITIONAL:
            self.unused.append(f"{_POSITIONAL[flag]} {quote_value(value)}")
        if flag == "add_file":
            self.unused.clear()
            yield value
        elif flag == "files_from":
            self.unused.clear()
            yield from self._listed(value)
        elif flag == "directory":
            self.folder = value if value.startswith("/") or self.folder == "." else child_path(self.folder, value)
        elif flag in ("recursive", "wildcards"):
            setattr(self, flag, value)
        elif flag.startswith("exclude"):
            self._exclusion = None
            self._pattern_files += [value] if flag == "exclude_from" else []
            groups = {
                "exclude": [value],
                "exclude_vcs": _VERSION_CONTROL.split(),
                "exclude_backups": [".#*", "*~", "#*#"],
            }
            self._patterns += groups.get(flag, [])

    def _listed(self, path: str) -> Iterator[str]:
        try:
            data = self.call.input(path).read()
        except OSError as error:
            raise fatal(f"{path}: Cannot stat: {error.strerror}") from None
        self.call.budget.check_words(data.count(b"\n") + data.count(b"\0"))
        return filter(None, decode(data).split("\0" if self.call.options.null or b"\0" in data else "\n"))

    def exclusion(self) -> Exclusion | None:
        if self._exclusion is None and (self._patterns or self._pattern_files):
            from vcli.verbs.files.exclusion import Exclusion

            options = self.call.options
            how = bool(options.anchored), options.ignore_case
            self._exclusion = Exclusion(self.call, self._patterns, self._pattern_files, *how)
        return self._exclusion


def files_in(call: Call, folder: str) -> FileSystem:
    """The filesystem as it is seen from a folder given to -C."""
    fs = call.fs.view()
    try:
        require_folder(fs, folder)
        fs.chdir(folder)
    except OSError as error:
        raise fatal(f"{folder}: Cannot open: {error.strerror}") from None
    return fs


class Renamer:
    """Applies --transform, and takes off what would lead out of the folder, saying so once for each prefix."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self._announced: set[tuple[str, str]] = set()
        self._rules = [rule for text in call.options.transform for rule in _substitutions(call, text)]

    def relative(self, name: str, what: str = "member names") -> str:
        if (name and name[0] != "/" and ".." not in name) or self.call.options.absolute_names:
            return name
        dots = f"/{name}/".rfind("/../")
        rest = name[dots + 2 if dots >= 0 else 0 :].lstrip("/")
        prefix = name[: len(name) - len(rest)]
        if prefix and (prefix, what) not in self._announced:
            self._announced.add((prefix, what))
            self.call.warn(f"Removing leading `{prefix}' from {what}")
        return rest or "."

    def transformed(self, name: str) -> str:
        for rule in self._rules:
            name = rule(name)
        return name


def _substitutions(call: Call, text: str) -> Iterator[Callable[[str], str]]:
    while text:
        fields, text = _fields(text)
        yield _substitution(call, *fields)


def _fields(text: str) -> tuple[list[str], str]:
    """The pattern, the replacement and the flags of the `s` command that starts `text`, and what follows it."""
    fields, at = [""], 2
    while text.startswith("s") and at < len(text) and len(fields) < 3:
        piece = text[at : at + 1 + (text[at] == "\\")]
        if piece == text[1]:
            fields.append("")
        else:
            fields[-1] += text[1] if piece == "\\" + text[1] else piece
        at += len(piece)
    if len(fields) < 3:
        raise UsageError("Invalid transform expression", 2)
    fields[2], _, rest = text[at:].partition(";")
    return fields, rest


def _substitution(call: Call, pattern: str, replacement: str, flags: str) -> Callable[[str], str]:
    import re

    from vcli.lib.regex import RegexError, compile_regex

    if unknown := flags.strip("gixrSh"):
        raise UsageError(f"Unknown flag in transform expression: {unknown[0]}", 2)
    try:
        regex = compile_regex(pattern, "extended" if "x" in flags else "basic", ignore_case="i" in flags)
    except RegexError as error:
        raise UsageError(f"Invalid transform expression: {error}", 2) from None
    pieces = ["\\0" if piece == "&" else piece for piece in re.findall(r"\\.|.", replacement, re.S)]
    if any(piece[1:].isdecimal() and int(piece[1]) > regex.groups for piece in pieces):
        raise UsageError("Invalid transform replacement: back reference out of range", 2)

    def substitute(name: str) -> str:
        parts, at = [], 0
        for match in regex.finditer(name, call.budget):
            call.budget.check_size(len(name) * len(pieces))
            parts.append(name[at : match.start()])
            parts += _replacement(pieces, match.group)
            at = match.end()
            if "g" not in flags:
                break
        return "".join(parts) + name[at:]

    return substitute


def _replacement(pieces: list[str], group: Callable[[int], str | None]) -> Iterator[str]:
    recase = recase_next = _CASES["\\E"]
    for piece in pieces:
        if piece in _CASES:
            recase = _CASES[piece]
        elif piece in ("\\l", "\\u"):
            recase_next = _CASES[piece.upper()]
        elif text := recase(group(int(piece[1])) or "" if piece[1:].isdecimal() else piece[-1]):
            yield recase_next(text[0]) + text[1:]
            recase_next = str
