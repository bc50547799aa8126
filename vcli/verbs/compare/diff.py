"""diff: its flags, and which files are compared with which."""

from __future__ import annotations

from errno import ELOOP, ENOENT
from time import time

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.core.walk import base_name, child_path
from vcli.fs.nodes import Link
from vcli.fs.tree import os_error
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.compare import diff_forms
from vcli.verbs.compare.comparison import Comparison, line_key
from vcli.verbs.files.common import c_escaped, kind_name, number_from, quote_argument
from vcli.verbs.text.common import one_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from vcli.core.options import Options
    from vcli.fs.nodes import Node

SNIFFED_BYTES = 4096  # a file is binary if it has a NUL among these
_TEMPLATES = [
    *(f"{kind}-line-format" for kind in ("old", "new", "unchanged")),
    *(f"{kind}-group-format" for kind in ("old", "new", "changed", "unchanged")),
]
_COLOURS = {"normal": {b"<": 31, b">": 32, b"-": 0, b"\\": 0}, "unified": {b"-": 31, b"+": 32, b" ": 0, b"\\": 0}}


@verb(
    "diff",
    "Show the lines in which files differ, or the files in which folders do",
    Option("--normal", dest="form", const="normal", help="the plain form (the default)"),
    Option("-u", dest="form", const="unified", help="the unified form, with 3 lines of context"),
    Option("-U", dest="unified", value="N", convert=number_from(0), help="as -u, with N lines"),
    Option("--unified", value="N", optional=True, const=3, convert=number_from(0), help="as -U"),
    Option("-c", dest="form", const="context", help="the context form, with 3 lines of context"),
    Option("-C", dest="context", value="N", convert=number_from(0), help="as -c, with N lines"),
    Option("--context", value="N", optional=True, const=3, convert=number_from(0), help="as -C"),
    Option("-NUM", dest="lines", value="N", convert=int, help="the lines of context for -u or -c"),
    Option("-e", "--ed", dest="form", const="ed", help="a script for ed"),
    Option("-n", "--rcs", dest="form", const="rcs", help="the form of RCS"),
    Option("-y", "--side-by-side", dest="form", const="columns", help="two columns"),
    Option("-W", "--width", value="N", convert=number_from(1), default=130, help="the width for -y"),
    Option("--left-column", help="with -y, show common lines only on the left"),
    Option("--suppress-common-lines", help="with -y, leave out common lines"),
    Option("-D", "--ifdef", value="NAME", help="merge the files with #ifdef NAME"),
    Option("--line-format", value="FORMAT", help="print each line by FORMAT: %L the line, %dn its number"),
    *(Option(f"--{name}", value="FORMAT", help="as --line-format, for one kind") for name in _TEMPLATES[:3]),
    *(Option(f"--{name}", value="FORMAT", help="%< old lines, %> new, %= common") for name in _TEMPLATES[3:]),
    Option("-q", "--brief", help="only say whether files differ"),
    Option("-s", "--report-identical-files", help="say when files are the same"),
    Option("-p", "--show-c-function", help="name the function that each hunk is in"),
    Option("-F", "--show-function-line", value="REGEX", repeat=True, help="as -p, for the last line that matches"),
    Option("-L", "--label", value="TEXT", repeat=True, help="show TEXT for the first name; again, for the second"),
    Option("-t", "--expand-tabs", help="print tabs as spaces"),
    Option("-T", "--initial-tab", help="put a tab after each line's mark"),
    Option("--tabsize", value="N", convert=number_from(1), default=8, help="the distance between tab stops"),
    Option("--suppress-blank-empty", help="put no space before an empty line"),
    Option(
        "--color",
        value="WHEN",
        optional=True,
        convert=one_of("never", "auto", "always"),
        help="always: colour the plain or the unified form",
    ),
    Option("-r", "--recursive", help="compare subfolders too"),
    Option("-N", "--new-file", help="take a missing file for an empty one"),
    Option("-P", "--unidirectional-new-file", help="as -N, for the first file only"),
    Option("--no-dereference", help="compare links themselves"),
    Option("-x", "--exclude", value="GLOB", repeat=True, help="leave out names that match"),
    Option("-X", "--exclude-from", value="FILE", repeat=True, help="as -x, for each line of FILE"),
    Option("-S", "--starting-file", value="NAME", default="", help="in folders, start at NAME"),
    Option("--from-file", value="FILE", help="compare FILE with each operand"),
    Option("--to-file", value="FILE", help="compare each operand with FILE"),
    Option("-i", "--ignore-case", help="ignore case"),
    Option("-E", "--ignore-tab-expansion", help="take a tab for the spaces that it stands for"),
    Option("-Z", "--ignore-trailing-space", help="ignore blanks at the ends of lines"),
    Option("-b", "--ignore-space-change", help="ignore how many blanks there are"),
    Option("-w", "--ignore-all-space", help="ignore all blanks"),
    Option("-B", "--ignore-blank-lines", help="ignore changes of empty lines"),
    Option("-I", "--ignore-matching-lines", value="REGEX", repeat=True, help="ignore changes whose lines all match"),
    Option("--strip-trailing-cr", help="read CRLF as LF"),
    Option("-a", "--text", help="take binary files for text"),
    Option("-d", "--minimal", help="find the fewest changes, however long it takes"),
    Option("--horizon-lines", value="N", convert=number_from(0), default=0, help="let changes slide N lines further"),
    Option("-H", "--speed-large-files", "--binary", help="no effect"),
    usage="OLD NEW",
    raw=True,
    failure_status=2,
)
def diff(call: Call) -> None:
    words: list[str] = [_Word(arg) for arg in call.args]
    call.options, names = diff.parser.parse(words)
    operands = set(map(id, names))
    differ = Differ(call, [word for word in words if id(word) not in operands])
    for old, new in _pairs(call, names):
        differ.compare_operands(old, new)


class _Word(str):
    """An argument with an identity of its own, to tell an operand from a flag's value that reads the same."""


def _pairs(call: Call, names: list[str]) -> list[tuple[str, str]]:
    first, last = call.options.from_file, call.options.to_file
    if first is not None and last is not None:
        raise Failure("--from-file and --to-file both specified", 2)
    if first is not None or last is not None:
        return [(name, last) if first is None else (first, name) for name in names]
    if len(names) < 2:
        raise UsageError(f"missing operand after '{[call.name, *call.args, *names][-1]}'", 2)
    if len(names) > 2:
        raise UsageError(f"extra operand '{names[2]}'", 2)
    return [(names[0], names[1])]


def _form_and_context(options: Options) -> tuple[str, int]:
    forms, counts = set(), []
    for flag, value in options.given:
        if flag in ("unified", "context"):
            forms.add(flag)
            counts.append(value)
        elif flag == "form" or flag == "ifdef" or flag.endswith("_format"):
            forms.add(value if flag == "form" else "merged")
    if len(forms) > 1:
        raise UsageError("conflicting output style options", 2)
    form = forms.pop() if forms else "context" if options.show_c_function else "normal"
    if options.lines is not None:
        counts.append(options.lines)
    elif options.form in ("unified", "context"):
        counts.append(3)
    return form, max(counts, default=3) if form in ("unified", "context") else 0


class _Side:
    """One of two files. `node` is None for stdin, and where the file is `missing`."""

    __slots__ = ("missing", "node", "path")

    def __init__(self, path: str, node: Node | None, missing: bool = False) -> None:
        self.path = path
        self.node = node
        self.missing = missing

    @property
    def is_dir(self) -> bool:
        return self.node is not None and self.node.kind == "d"


class Differ:
    def __init__(self, call: Call, flags: list[str]) -> None:
        self.call = call
        self.flags = flags
        options = self.options = call.options
        self.form, self.context = _form_and_context(options)
        if len(options.label) > 2:
            raise Failure("too many file label options", 2)
        if options.color == "always" and self.form in ("context", "columns"):
            raise Failure("--color=always works only with the plain and the unified form", 2)
        self.colours = _COLOURS.get(self.form) if options.color == "always" else None
        self.may_lack = options.new_file or options.unidirectional_new_file, options.new_file
        self.is_exact = not (line_key(options) or options.ignore_blank_lines or options.ignore_matching_lines)
        self.exclusion = None
        if options.exclude or options.exclude_from:
            from vcli.verbs.files.exclusion import Exclusion

            self.exclusion = Exclusion(call, options.exclude, options.exclude_from)

    def compare_operands(self, old: str, new: str) -> None:
        is_dir = [path != "-" and self.call.fs.is_dir(path) for path in (old, new)]
        if is_dir[0] != is_dir[1] and "-" in (old, new):
            raise Failure("cannot compare '-' to a directory", 2)
        if is_dir[0] != is_dir[1] and (new if is_dir[0] else old) not in self._lacking(old, new):
            old, new = (child_path(old, base_name(new)), new) if is_dir[0] else (old, child_path(new, base_name(old)))
        ahead: list[Iterator[tuple[str, str]]] = [iter([(old, new)])]
        above: list[tuple[Node | None, Node | None]] = []
        while ahead:
            self.call.tick()
            if (paths := next(ahead[-1], None)) is None:
                del ahead[-1], above[-1:]
            elif folders := self._compare(paths, nested=bool(above)):
                nodes = folders[0].node, folders[1].node
                if all(not node or any(node is pair[side] for pair in above) for side, node in enumerate(nodes)):
                    self.call.error(f"{paths[nodes[0] is None]}: recursive directory loop", 2)
                else:
                    above.append(nodes)
                    ahead.append(self._names_in(*folders, start="" if len(above) > 1 else self.options.starting_file))

    def _lacking(self, *paths: str) -> list[str]:
        """Those that are missing, and may be."""
        pairs = zip(paths, self.may_lack, strict=True)
        return [path for path, may in pairs if may and path != "-" and not self.call.fs.lookup(path, follow=False)]

    def _sides(self, paths: tuple[str, str]) -> list[_Side]:
        lacking, sides = self._lacking(*paths), []
        for path in paths:
            try:
                if path in lacking and len(lacking) == 1:
                    sides.append(_Side(path, None, missing=True))
                else:
                    follow = not self.options.no_dereference
                    sides.append(_Side(path, None if path == "-" else self.call.fs.stat(path, follow)))
            except OSError as error:
                self.call.error(f"{path}: {error.strerror}", 2)
        return sides

    def _compare(self, paths: tuple[str, str], nested: bool) -> tuple[_Side, _Side] | None:
        """Compare two files, or give two folders that are to be entered."""
        if len(sides := self._sides(paths)) < 2:
            return None
        old, new = sides
        kinds = {side.node.kind if side.node else "-" for side in sides if not side.missing}
        if kinds == {"d"}:
            if self.form == "merged":
                raise Failure("-D option not supported with directories", 2)
            if old.node is new.node and self.form != "columns":
                return None
            if self.options.recursive or not nested:
                return old, new
            self.call.print(f"Common subdirectories: {old.path} and {new.path}")
        elif old.node and new.node and len(kinds) > 1 and (nested or kinds & {"d", "l"}):
            self._differ(f"File {old.path} is a {kind_name(old.node)} while file {new.path} is a {kind_name(new.node)}")
        elif isinstance(old.node, Link) and isinstance(new.node, Link):
            if old.node.target != new.node.target:
                self._differ(f"Symbolic links {old.path} and {new.path} differ")
        else:
            try:
                self._compare_files(old, new, nested)
            except OSError as error:
                if error.filename is None:
                    raise
                self.call.error(f"{error.filename}: {error.strerror}", 2)
        return None

    def _names_in(self, old: _Side, new: _Side, start: str) -> Iterator[tuple[str, str]]:
        try:
            listed = [set() if side.missing else set(self.call.fs.listdir(side.path)) for side in (old, new)]
        except OSError as error:
            self.call.error(f"{error.filename}: {error.strerror}", 2)
            return
        for name in sorted(listed[0] | listed[1]):
            if name < start or (self.exclusion and self.exclusion.matches(name)):
                continue
            if all(name in names or may for names, may in zip(listed, self.may_lack, strict=True)):
                yield child_path(old.path, name), child_path(new.path, name)
            else:
                self._differ(f"Only in {(old if name in listed[0] else new).path}: {name}")

    def _differ(self, message: str) -> None:
        self.call.print(message)
        self.call.status = self.call.status or 1

    def _read(self, side: _Side) -> bytes:
        if isinstance(side.node, Link):
            raise os_error(ELOOP if self.call.fs.exists(side.path) else ENOENT, side.path)
        return b"" if side.missing else self.call.input(side.path).read()

    def _compare_files(self, old: _Side, new: _Side, nested: bool) -> None:
        options = self.options
        before = self._read(old)
        after = before if old.path == new.path else self._read(new)
        names = " and ".join([*options.label, *[old.path, new.path][len(options.label) :]])
        is_binary = not options.text and b"\0" in before[:SNIFFED_BYTES] + after[:SNIFFED_BYTES]
        if options.strip_trailing_cr and not is_binary:
            before, after = before.replace(b"\r\n", b"\n"), after.replace(b"\r\n", b"\n")
        differs = before != after
        if options.brief or is_binary:
            if differs and not (is_binary or self.is_exact):
                differs = bool(Comparison(self.call, before, after, 0).real_changes())
            if differs:
                self._differ(f"{'Files' if options.brief else 'Binary files'} {names} differ")
        elif differs or self.form in ("columns", "merged"):
            differs = self._show(old, new, before, after, nested)
        if not differs and options.report_identical_files:
            self.call.print(f"Files {names} are identical")

    def _show(self, old: _Side, new: _Side, before: bytes, after: bytes, nested: bool) -> bool:
        if self.form == "ed":
            before, after = self._whole_lines(old, before), self._whole_lines(new, after)
        comparison = Comparison(self.call, before, after, self.context)
        differs = bool(comparison.real_changes())
        self.call.status = self.call.status or int(differs)
        shows_common = self.form == "merged" or (self.form == "columns" and not self.options.suppress_common_lines)
        if differs or shows_common:
            self._print_heading(old, new, nested)
            self._write(self._body(comparison))
        return differs

    def _whole_lines(self, side: _Side, data: bytes) -> bytes:
        if not data or data.endswith(b"\n"):
            return data
        self.call.error(f"{side.path}: No newline at end of file\n", 2)
        return data + b"\n"

    def _print_heading(self, old: _Side, new: _Side, nested: bool) -> None:
        labels = self.options.label
        names = [*labels, *[_c_quoted(old.path), _c_quoted(new.path)][len(labels) :]]
        if nested:
            self.call.print(" ".join(["diff", *map(quote_argument, self.flags), *names]))
        marks = {"unified": ("---", "+++"), "context": ("***", "---")}.get(self.form, ())
        for at, (mark, side) in enumerate(zip(marks, (old, new), strict=False)):
            line = f"{mark} {names[at]}" + ("" if at < len(labels) else "\t" + self._time_of(side))
            self.call.print(f"\33[1m{line}\33[0m" if self.colours else line)

    def _time_of(self, side: _Side) -> str:
        from vcli.verbs.files.times import time_format

        seconds = 0 if side.missing else side.node.mtime if side.node and side.node.kind == "-" else time()
        return time_format("full-iso", self.call.env)(seconds)

    def _body(self, comparison: Comparison) -> Iterable[bytes]:
        if self.form == "columns":
            from vcli.verbs.compare.diff_columns import side_by_side

            return side_by_side(comparison)
        if self.form == "merged":
            from vcli.verbs.compare.diff_templates import merged

            return merged(comparison)
        pieces: Iterable[bytes] = getattr(diff_forms, self.form)(comparison)
        if colours := self.colours:
            return (_coloured(line, colours) for piece in pieces for line in piece.split(b"\n")[:-1])
        return pieces

    def _write(self, pieces: Iterable[bytes]) -> None:
        gathered = bytearray()
        for piece in pieces:
            self.call.tick()
            gathered += piece
            if len(gathered) > BLOCK:
                self.call.stdout.write(bytes(gathered))
                gathered.clear()
        self.call.stdout.write(bytes(gathered))


def _coloured(line: bytes, colours: dict[bytes, int]) -> bytes:
    colour = colours.get(line[:1], 36)
    return b"\33[%dm%b\33[0m\n" % (colour, line) if colour else line + b"\n"


def _c_quoted(path: str) -> str:
    escaped = c_escaped(encode(path).decode("ascii", "surrogateescape")).replace('"', '\\"')
    return f'"{escaped}"' if escaped != path or " " in path else path
