"""tree."""

from __future__ import annotations

from functools import cache

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.core.walk import ALWAYS, TOP, Entry, LinkLoop, walk
from vcli.fs.nodes import File, Link, Node
from vcli.lib.modes import mode_string
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.files.common import OWNER, c_escaped, time_of, type_mark
from vcli.verbs.text.common import one_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

# Before an entry that has a later sibling, and before a last one; then below each of those.
_UNICODE_LINES = ("├── ", "└── ", "│\xa0\xa0 ", "    ")
_ASCII_LINES = ("|-- ", "`-- ", "|   ", "    ")


@verb(
    "tree",
    "Draw folders and what they hold",
    Option("-a", help="show names that start with a dot"),
    Option("-d", help="show only folders"),
    Option("-L", dest="levels", value="N", convert=int, help="go at most N levels down"),
    Option("-l", help="go into links to folders"),
    Option("-P", dest="only", value="GLOB", repeat=True, help="show only files that match; | parts choices"),
    Option("-I", dest="ignore", value="GLOB", repeat=True, help="leave out what matches"),
    Option("--gitignore", help="leave out what the .gitignore files in the tree name"),
    Option("--ignore-case", help="in -P and -I"),
    Option("--matchdirs", help="-P shows all that a matching folder holds"),
    Option("--filelimit", value="N", convert=int, default=0, help="stay out of folders with more than N entries"),
    Option("--prune", help="leave out empty folders"),
    Option("-f", help="show whole paths"),
    Option("-i", help="draw no lines"),
    Option("-F", dest="marks", help="mark folders / and programs *"),
    Option("-Q", dest="quotes", help="put names in double quotes"),
    Option("-N", dest="literal", help="do not escape control characters"),
    Option("-p", help="show modes"),
    Option("--inodes", help="show inode numbers"),
    Option("-u", help="show owners"),
    Option("-g", help="show groups"),
    Option("-s", help="show sizes"),
    Option("-h", help="show sizes as 1.5K"),
    Option("--si", help="as -h, in powers of 1000"),
    Option("--du", help="show sizes, a folder's with all that it holds"),
    Option("-D", dest="dates", help="show times"),
    Option("--timefmt", value="FORMAT", help="show times in this form"),
    Option("--sort", value="WORD", convert=one_of("name", "version", "size", "mtime", "ctime"), help="the order"),
    Option("-t", dest="sort", const="mtime", help="oldest first"),
    Option("-c", dest="sort", const="ctime", help="as -t, by the time of change"),
    Option("-v", dest="sort", const="version", help="by the numbers in names"),
    Option("-U", dest="sort", const="name", help="do not sort"),
    Option("-r", help="reverse the order"),
    Option("--dirsfirst", help="folders before files"),
    Option("--filesfirst", help="files before folders"),
    Option("--noreport", help="leave out the counts at the end"),
    Option("--charset", value="NAME", default="utf-8", help="ascii draws with | and -"),
    Option("-J", dest="json", help="print JSON"),
    Option("-o", dest="output", value="FILE", help="write to FILE"),
    Option("-n", "-C", "-x", help="no effect: there is no terminal, and one filesystem"),
    usage="[FOLDER]...",
)
def tree(call: Call) -> None:
    options = call.options
    if options.levels is not None and options.levels < 1:
        raise Failure("Invalid level, must be greater than 0.")
    options.h |= options.si
    output = call.stdout if options.output is None else call.open(options.output, "w")
    roots = [_grow(call, path) for path in call.args or ["."]]
    for line in (_as_json if options.json else _as_drawing)(call, roots):
        output.write(encode(line + "\n"))


class Branch:
    """`own` is the entry's own node, and `node` the one that it leads to."""

    __slots__ = ("children", "name", "node", "note", "own", "size")

    def __init__(self, name: str, own: Node | None, node: Node | None) -> None:
        self.name = name
        self.own = own
        self.node = node
        self.size = own.size if own else 0
        self.children: list[Branch] = []
        self.note = ""

    @property
    def is_dir(self) -> bool:
        return self.node is not None and self.node.kind == "d"


def _matcher(call: Call, patterns: Sequence[str]) -> Callable[[str, bool], bool]:
    from vcli.lib.globs import compile_glob

    choices = [choice for pattern in patterns for choice in pattern.split("|")]
    globs = [
        (compile_glob(text.rstrip("/"), ignore_case=call.options.ignore_case), text[-1:] == "/") for text in choices
    ]
    return lambda name, is_dir: any(glob.matches(name, call.budget) for glob, folders in globs if is_dir or not folders)


def _git_ignores(call: Call) -> Callable[[Entry, bool], bool]:
    from vcli.lib.gitignore import Rules, read_rules

    @cache
    def rules_in(folder: str) -> Rules:
        path = f"{folder}/.gitignore"
        node = call.fs.lookup(path)
        return read_rules(node.data if isinstance(node, File) and node.mode & 0o400 else b"", call.budget)

    def is_ignored(entry: Entry, is_dir: bool) -> bool:
        names = [entry.name]
        while entry.parent:
            entry = entry.parent
            if rule := rules_in(entry.path).match(names, is_dir):
                return not rule.negated
            names.insert(0, entry.name)
        return False

    return is_ignored


def _grow(call: Call, top: str) -> Branch:
    options, fs = call.options, call.fs
    ignored, wanted = _matcher(call, options.ignore), _matcher(call, options.only)
    root = Branch((top.rstrip("/") or top) if options.f else top, fs.lookup(top), fs.lookup(top))
    git_ignores = _git_ignores(call) if options.gitignore else None
    open_folders = [root]

    def branch_of(path: str) -> Branch:
        name = path if options.f else path.rpartition("/")[2]
        return Branch(name, fs.lookup(path, follow=False), fs.lookup(path))

    def unreachable(path: str, error: OSError) -> None:
        if isinstance(error, LinkLoop):
            open_folders[-1].children.append(loop := branch_of(path))
            loop.note = "  [recursive, not followed]"
        else:
            open_folders[-1].note, call.status = "  [error opening dir]", 2

    if root.node and not root.is_dir:
        root.note = "  [error opening dir]"
    for entry in walk(fs, call.budget, top, unreachable, follow=ALWAYS if options.l else TOP, twice=True):
        call.tick()
        if entry.leaving:
            _finish(call, open_folders.pop())
        elif entry.depth:
            branch = branch_of(entry.path)
            hidden = (entry.name[0] == "." and not options.a) or ignored(entry.name, branch.is_dir)
            in_match = options.matchdirs and entry.parent and wanted(entry.parent.name, True)
            unwanted = options.d or (options.only and not (in_match or wanted(entry.name, False)))
            if hidden or (unwanted and not branch.is_dir) or (git_ignores and git_ignores(entry, branch.is_dir)):
                entry.skip = True
                continue
            open_folders[-1].children.append(branch)
            entry.skip = entry.depth == options.levels
            if entry.node.kind == "d" and not entry.skip:
                open_folders.append(branch)
    return root


def _finish(call: Call, folder: Branch) -> None:
    options = call.options
    if options.prune and not options.d:
        folder.children = [child for child in folder.children if child.children or not child.is_dir]
    if 0 < options.filelimit < len(folder.children):
        folder.note = f"  [{len(folder.children)} entries exceeds filelimit, not opening dir]"
        folder.children = []
    children = folder.children
    if options.du:
        folder.size += sum(child.size for child in children)
    if options.sort == "version":
        from vcli.verbs.text.versions import version_key

        children.sort(key=lambda child: version_key(encode(child.name)))
    elif options.sort == "size":
        children.sort(key=lambda child: -child.size)
    elif options.sort in ("mtime", "ctime"):
        children.sort(key=lambda child: int(time_of(child.own, options.sort)) if child.own else 0)
    if options.r:
        children.reverse()
    if options.dirsfirst or options.filesfirst:
        children.sort(key=lambda child: child.is_dir != options.dirsfirst)


def _in_order(root: Branch) -> Iterator[tuple[Branch, tuple[bool, ...]]]:
    """Each branch with, for each level down to it, whether the branch taken there is the last."""
    ahead: list[tuple[Branch, tuple[bool, ...]]] = [(root, ())]
    while ahead:
        yield (here := ahead.pop())
        branch, lasts = here
        ahead += [(child, (*lasts, not index)) for index, child in enumerate(reversed(branch.children))]


def _counts(roots: list[Branch]) -> tuple[int, int]:
    counted = [root for root in roots if root.children or root.note or not root.is_dir]
    shown = [branch for root in counted for branch, _ in _in_order(root) if branch.own]
    folders = sum(branch.is_dir for branch in shown)
    return folders, len(shown) - folders


def _as_drawing(call: Call, roots: list[Branch]) -> Iterator[str]:
    options = call.options
    lines = ("",) * 4 if options.i else _UNICODE_LINES if options.charset.lower() in ("utf-8", "utf8") else _ASCII_LINES
    for root in roots:
        for branch, lasts in _in_order(root):
            indent = "".join(lines[2 + last] for last in lasts[:-1]) + (lines[lasts[-1]] if lasts else "")
            yield indent + _facts(call, branch) + _label(call, branch) + branch.note
    if not options.noreport:
        folders, files = _counts(roots)
        used = f"{_size(call, sum(root.size for root in roots))}{'' if options.h else ' bytes'} used in " * options.du
        counts = f"{folders} director{'y' if folders == 1 else 'ies'}", f"{files} file{'s' * (files != 1)}"
        yield "\n" + (used and " " + used) + (counts[0] if options.d else ", ".join(counts))


def _label(call: Call, branch: Branch) -> str:
    options = call.options
    names = [branch.name, branch.own.target] if isinstance(branch.own, Link) else [branch.name]
    shown = [name if options.literal or name.isprintable() else c_escaped(name) for name in names]
    mark = type_mark(branch.node) if options.marks and branch.node and not options.d else ""
    return " -> ".join(f'"{name}"' if options.quotes else name for name in shown) + mark


def _size(call: Call, size: int) -> str:
    if not call.options.h:
        return f"{size:11}"
    base, units = (1000, " kMGTPE") if call.options.si else (1024, " KMGTPE")
    power = sum(size >= base**exponent for exponent in range(1, 7))
    scaled = size / base**power
    return f"{scaled:3.{int(scaled < 10)}f}{units[power]}" if power else f"{size:4}"


def _time(call: Call, node: Node) -> str:
    from vcli.verbs.files.times import time_format

    return time_format("+" + call.options.timefmt if call.options.timefmt else "locale", call.env)(node.mtime)


def _facts(call: Call, branch: Branch) -> str:
    options, node = call.options, branch.own
    if node is None:
        return ""
    facts = [f"{node.inode:7}"] * options.inodes + [mode_string(node.mode, node.kind)] * options.p
    facts += [f"{OWNER:8}"] * (options.u + options.g)
    if options.s or options.h or options.du:
        facts.append(_size(call, branch.size))
    if options.dates or options.timefmt:
        facts.append(_time(call, node))
    return f"[{' '.join(facts)}]  " if facts else ""


def _as_json(call: Call, roots: list[Branch]) -> Iterator[str]:
    import json

    def written(fields: dict[str, Any]) -> str:
        return json.dumps(fields, ensure_ascii=False, separators=(",", ":"))

    yield "["
    for root in roots:
        for branch, lasts in _in_order(root):
            start = "  " * (len(lasts) + 1) + written(_fields(call, branch))
            if branch.children:
                yield start[:-1] + ',"contents":['
                continue
            for level in range(len(lasts), 0, -1):  # close each folder that this branch ends
                if not lasts[level - 1]:
                    yield start + ","
                    break
                yield start
                start = "  " * level + "]}"
            else:
                yield start + "," * (root is not roots[-1])
    if not call.options.noreport:
        folders, files = _counts(roots)
        yield ",\n  " + written(
            {"type": "report", "directories": folders} | ({} if call.options.d else {"files": files})
        )
    yield "]"


def _fields(call: Call, branch: Branch) -> dict[str, Any]:
    options, node = call.options, branch.own
    kind = "link" if isinstance(node, Link) else "file" if node and not branch.is_dir else "directory"
    fields: dict[str, Any] = {"type": kind, "name": branch.name}
    if isinstance(node, Link):
        fields["target"] = node.target
    if node and options.inodes:
        fields["inode"] = node.inode
    if node and options.p:
        fields |= {"mode": f"{node.mode:04o}", "prot": mode_string(node.mode, node.kind)}
    fields |= {key: OWNER for key, wanted in [("user", options.u), ("group", options.g)] if wanted}
    if options.s or options.h or options.du:
        fields["size"] = _size(call, branch.size).strip() if options.h else branch.size
    if node and (options.dates or options.timefmt):
        fields["time"] = _time(call, node)
    return fields
