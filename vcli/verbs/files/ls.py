"""ls: which entries are listed, and in what order. How they look is in ls_layout."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import Verb, verb
from vcli.core.walk import ALWAYS, NEVER, TOP, child_path
from vcli.fs.filesystem import EXECUTE
from vcli.fs.nodes import Directory, Link, Node
from vcli.lib.quoting import quote_name_if_needed
from vcli.verbs.files.common import report, size_format, time_of
from vcli.verbs.files.ls_layout import QUOTING_STYLES, Item, Layout
from vcli.verbs.text.common import one_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_WHEN = one_of("always", "yes", "force", "never", "no", "none", "auto", "tty", "if-tty")
_FORMATS = one_of("long", "verbose", "single-column", "vertical", "across", "horizontal", "commas")
_TIMES = one_of("atime", "access", "use", "ctime", "status", "birth", "creation", "mtime", "modification")


def _classify_when(text: str) -> str:
    return "classify" if _WHEN(text) in ("always", "yes", "force") else "none"


@verb(
    "ls",
    "List files and what folders hold",
    Option("-a", "--all", dest="hidden", const="all", help="show names that start with a dot"),
    Option("-A", "--almost-all", dest="hidden", const="almost", help="as -a, without . and .."),
    Option("-d", "--directory", help="list folders themselves"),
    Option("-R", "--recursive", help="list subfolders too"),
    Option("-I", "--ignore", value="GLOB", repeat=True, help="leave out names that match"),
    Option("--hide", value="GLOB", repeat=True, help="as -I, unless -a or -A is given"),
    Option("-B", "--ignore-backups", help="leave out names that end in ~"),
    Option("-L", "--dereference", dest="follow", const=ALWAYS, help="describe what links lead to"),
    Option("-H", "--dereference-command-line", dest="follow", const=TOP, help="as -L, for operands"),
    Option("-l", dest="format", const="long", help="show mode, links, owner, group, size and time"),
    Option("-g", dest="no_owner", help="as -l, without the owner"),
    Option("-o", help="as -l, without the group"),
    Option("-n", "--numeric-uid-gid", help="as -l, with numbers for owner and group"),
    Option("--full-time", help="as -l --time-style=full-iso"),
    Option("-G", "--no-group", help="leave out the group"),
    Option("--author", help="with -l, show the author"),
    Option("-1", dest="one", help="one name a line (the default)"),
    Option("-C", dest="format", const="vertical", help="columns, filled downwards"),
    Option("-x", dest="format", const="across", help="columns, filled across"),
    Option("-m", dest="format", const="commas", help="names between commas"),
    Option("--format", value="WORD", convert=_FORMATS, help="long, single-column, vertical, across or commas"),
    Option("-w", "--width", value="N", convert=int, help="the width of a line"),
    Option("-T", "--tabsize", value="N", convert=int, default=8, help="the distance between tab stops"),
    Option("--zero", dest="end", const="\0", default="\n", help="end lines with NUL"),
    Option("-i", "--inode", help="show inode numbers"),
    Option("-s", "--size", help="show the room taken on disk"),
    Option("--block-size", value="SIZE", convert=size_format, help="show sizes in this unit"),
    Option("-h", "--human-readable", dest="block_size", const=size_format("human-readable"), help="sizes as 1.5K"),
    Option("--si", dest="block_size", const=size_format("si"), help="as -h, in powers of 1000"),
    Option("-k", "--kibibytes", help="count room on disk in KiB (the default)"),
    Option("-F", dest="marks", const="classify", help="mark folders /, links @ and programs *"),
    Option(
        "--classify", dest="marks", value="WHEN", optional=True, const="classify", convert=_classify_when, help="as -F"
    ),
    Option("--file-type", dest="marks", const="file-type", help="as -F, without *"),
    Option("-p", dest="marks", const="slash", help="mark folders with /"),
    Option(
        "--indicator-style",
        dest="marks",
        value="WORD",
        convert=one_of("none", "slash", "file-type", "classify"),
        help="none, slash, file-type or classify",
    ),
    Option("--quoting-style", value="WORD", convert=one_of(*QUOTING_STYLES), default="literal", help="how to quote"),
    Option("-N", "--literal", dest="quoting_style", const="literal", help="names as they are (the default)"),
    Option("-Q", "--quote-name", dest="quoting_style", const="c", help="names in double quotes"),
    Option("-b", "--escape", dest="quoting_style", const="escape", help="odd characters as C escapes"),
    Option("-q", "--hide-control-chars", help="control characters as ?"),
    Option("--show-control-chars", dest="hide_control_chars", const=False, help="undo -q"),
    Option("--color", value="WHEN", optional=True, convert=_WHEN, help="no effect: there is no terminal"),
    Option("-t", dest="sort", const="time", help="newest first"),
    Option("-S", dest="sort", const="size", help="largest first"),
    Option("-X", dest="sort", const="extension", help="by extension"),
    Option("-v", dest="sort", const="version", help="by the numbers in names"),
    Option("-U", dest="sort", const="none", help="do not sort"),
    Option("-f", help="as -aU"),
    Option(
        "--sort",
        value="WORD",
        convert=one_of("none", "time", "size", "extension", "version", "width"),
        help="none, time, size, extension, version or width",
    ),
    Option("-r", "--reverse", help="reverse the order"),
    Option("--group-directories-first", help="folders before files"),
    Option("-u", dest="time", const="atime", help="use the time of access"),
    Option("-c", dest="time", const="ctime", help="use the time of change"),
    Option("--time", value="WORD", convert=_TIMES, help="atime, ctime or mtime"),
    Option("--time-style", value="STYLE", help="full-iso, long-iso, iso, locale or +FORMAT"),
    failure_status=2,
)
def ls(call: Call) -> None:
    if call.options.f:
        call.options.hidden, call.options.sort = "all", "none"
    Lister(call).list_operands(call.args or ["."])


def _ls_with(name: str, flags: str) -> Verb:
    def work(call: Call) -> int:
        return ls.run(call.process, name, [flags, *call.args])

    return Verb(name, f"As ls {flags}", work, usage="[OPTION]... [FILE]...", raw=True)


dir_, vdir = _ls_with("dir", "-Cb"), _ls_with("vdir", "-lb")


def _sort_key(layout: Layout, order: str | None) -> Callable[[Item], Any] | None:
    if order == "version":
        from vcli.lib.text import encode
        from vcli.verbs.text.versions import version_key

        return lambda item: version_key(encode(item.name))
    keys: dict[str | None, Callable[[Item], Any]] = {
        "time": lambda item: -time_of(item.node, layout.options.time),
        "size": lambda item: -item.node.size,
        "extension": lambda item: item.name[item.name.rfind(".") :] if "." in item.name else "",
        "width": lambda item: len(item.name),
    }
    return keys.get(order)


class Lister:
    def __init__(self, call: Call) -> None:
        self.call = call
        self.fs = call.fs
        options = self.options = call.options
        self.layout = Layout(call)
        self.key = _sort_key(self.layout, options.sort or ("time" if options.time and not self.layout.long else None))
        self.ignored = self._ignored_names()
        self.separator = ""  # what goes before the next heading

    def _ignored_names(self) -> Callable[[str], bool] | None:
        options = self.options
        patterns = [*options.ignore, *(() if options.hidden else options.hide), *["*~", ".*~"] * options.ignore_backups]
        if not patterns:
            return None
        from vcli.lib.globs import compile_glob

        globs = [(compile_glob(pattern), pattern.startswith(".")) for pattern in patterns]
        return lambda name: any(
            (dotted or name[0] != ".") and glob.matches(name, self.call.budget) for glob, dotted in globs
        )

    def list_operands(self, paths: list[str]) -> None:
        items = [Item(path, path, node) for path in paths if (node := self._operand_node(path))]
        items = self._sorted(items)
        folders = [] if self.options.directory else [item for item in items if item.node.kind == "d"]
        if len(folders) < len(items):
            self.layout.show([item for item in items if not folders or item.node.kind != "d"], measured=items)
            self.separator = "\n"
        for folder in folders:
            self._list_tree(folder, with_heading=len(paths) > 1 or self.options.recursive)

    def _operand_node(self, path: str) -> Node | None:
        options = self.options
        self.call.tick()
        try:
            node = self.fs.stat(path, follow=(options.follow or NEVER) != NEVER)
        except OSError as error:
            report(self.call, "cannot access", path, error, 2)
            return None
        if isinstance(node, Link) and not (self.layout.long or options.directory or options.marks == "classify"):
            return target if isinstance(target := self.fs.lookup(path), Directory) else node
        return node

    def _list_tree(self, top: Item, with_heading: bool) -> None:
        ahead: list[tuple[Item, tuple[int, ...]]] = [(top, ())]
        while ahead:
            folder, ancestors = ahead.pop()
            self.call.tick()
            if folder.node.inode in ancestors:
                self.call.error(f"{quote_name_if_needed(folder.path)}: not listing already-listed directory", 2)
                continue
            try:
                items = self._contents(folder)
            except OSError as error:
                report(self.call, "cannot open directory", folder.path, error, 1 if ancestors else 2)
                continue
            if with_heading:
                self.call.print(f"{self.separator}{self.layout.quoted(folder.path)}:")
                self.separator = "\n"
            self.layout.show_total(items)
            self.layout.show(items, measured=items)
            if self.options.recursive:
                ancestors += (folder.node.inode,)
                inner = [item for item in items if item.node.kind == "d" and item.name not in (".", "..")]
                ahead += [(item, ancestors) for item in reversed(inner)]

    def _contents(self, folder: Item) -> list[Item]:
        options, prefix = self.options, child_path(folder.path, "")
        entries = self.fs.scandir(folder.path)
        if options.hidden == "all":
            entries += [(".", folder.node), ("..", self.fs.lookup(prefix + "..") or folder.node)]
        elif not options.hidden:
            entries = [entry for entry in entries if entry[0][0] != "."]
        if self.ignored:
            entries = [entry for entry in entries if not self.ignored(entry[0])]
        items = [Item(name, prefix + name, node) for name, node in entries]
        needs_facts = self.layout.columns or self.key or options.recursive or options.marks
        if needs_facts and (options.follow == ALWAYS or not folder.node.mode & EXECUTE):
            for item in items:
                self._look_at(item, item.path if folder.path != "." else item.name)
        return self._sorted(items)

    def _look_at(self, item: Item, shown: str) -> None:
        try:
            item.node = self.fs.stat(item.path, follow=self.options.follow == ALWAYS)
        except OSError as error:
            item.known = False
            report(self.call, "cannot access", shown, error, self.call.status or 1)

    def _sorted(self, items: list[Item]) -> list[Item]:
        if self.options.sort == "none":
            return items
        items.sort(key=lambda item: item.name)
        if self.key:
            items.sort(key=self.key)
        if self.options.reverse:
            items.reverse()
        if self.options.group_directories_first:
            items.sort(key=lambda item: not self.fs.is_dir(item.path))
        return items
