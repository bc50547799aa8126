"""du."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.core.walk import ALWAYS, NEVER, TOP, Entry, LinkLoop, walk
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name, quote_value
from vcli.lib.sizes import parse_size
from vcli.lib.text import decode
from vcli.verbs.files.common import disk_bytes, report, size_format, time_of
from vcli.verbs.text.common import one_of


def _threshold(text: str) -> int:
    return -parse_size(text[1:]) if text.startswith("-") else parse_size(text)


@verb(
    "du",
    "Show the room that files and folders take",
    Option("-a", "--all", help="show files too"),
    Option("-s", "--summarize", help="show only each operand"),
    Option("-d", "--max-depth", value="N", convert=int, help="show at most N levels"),
    Option("-c", "--total", help="end with a total"),
    Option("-S", "--separate-dirs", help="do not count subfolders in a folder's size"),
    Option(
        "-B", "--block-size", value="SIZE", convert=size_format, default=size_format("1K"), help="count in this unit"
    ),
    Option("-h", "--human-readable", dest="block_size", const=size_format("human-readable"), help="sizes as 1.5K"),
    Option("--si", dest="block_size", const=size_format("si"), help="as -h, in powers of 1000"),
    Option("-k", dest="block_size", const=size_format("1K"), help="count in KiB (the default)"),
    Option("-m", dest="block_size", const=size_format("1M"), help="count in MiB"),
    Option("-b", "--bytes", dest="block_size", const=str, help="as --apparent-size, in bytes"),
    Option("--apparent-size", help="count lengths, not whole blocks"),
    Option("--inodes", help="count files, not room"),
    Option("-l", "--count-links", help="count a file at each of its hard links"),
    Option("-P", "--no-dereference", dest="follow", const=NEVER, default=NEVER, help="follow no link (the default)"),
    Option("-H", "-D", "--dereference-args", dest="follow", const=TOP, help="follow links that are operands"),
    Option("-L", "--dereference", dest="follow", const=ALWAYS, help="follow every link"),
    Option("--exclude", value="GLOB", repeat=True, help="leave out what matches"),
    Option("-X", "--exclude-from", value="FILE", repeat=True, help="as --exclude, for each line of FILE"),
    Option(
        "-t", "--threshold", value="SIZE", convert=_threshold, default=0, help="show only from SIZE, or up to -SIZE"
    ),
    Option(
        "--time",
        value="WORD",
        optional=True,
        const="mtime",
        convert=one_of("atime", "access", "use", "ctime", "status"),
        help="show the latest time",
    ),
    Option("--time-style", value="STYLE", default="long-iso", help="full-iso, long-iso, iso or +FORMAT"),
    Option("--files0-from", value="FILE", help="read the operands, ended by NULs, from FILE"),
    Option("-0", "--null", dest="end", const="\0", default="\n", help="end lines with NUL"),
    Option("-x", "--one-file-system", help="no effect: there is one filesystem"),
)
def du(call: Call) -> None:
    options = call.options
    if options.summarize:
        if options.all:
            raise UsageError("cannot both summarize and show all entries")
        if options.max_depth:
            raise UsageError(f"warning: summarizing conflicts with --max-depth={options.max_depth}")
        options.max_depth = 0
    paths = call.args or ["."]
    if options.files0_from is not None:
        paths = list(map(decode, call.input(options.files0_from).lines(b"\0")))
    counter = Counter(call)
    total = Usage(0, 0)
    for path in paths:
        counter.measure(path, total)
    if options.total:
        counter.show(total.size, total.latest, "total")


class Usage:
    """`size` is of all below a folder, and `shallow` leaves out its subfolders."""

    __slots__ = ("latest", "shallow", "size")

    def __init__(self, size: int, latest: float) -> None:
        self.size = self.shallow = size
        self.latest = latest


class Counter:
    def __init__(self, call: Call) -> None:
        self.call = call
        options = self.options = call.options
        self.apparent = options.apparent_size or ("block_size", str) in options.given
        self.seen: set[int] = set()
        self.excluded = None
        if options.exclude or options.exclude_from:
            from vcli.verbs.files.exclusion import Exclusion

            self.excluded = Exclusion(call, options.exclude, options.exclude_from)

    def measure(self, top: str, total: Usage) -> None:
        options, open_folders = self.options, [total]
        for entry in walk(self.call.fs, self.call.budget, top, self._unreachable, follow=options.follow, twice=True):
            if entry.leaving:
                usage = open_folders.pop()
            elif not self._counts(entry):
                entry.skip = True
                continue
            else:
                usage = self._own_usage(entry)
                if entry.node.kind == "d":
                    open_folders.append(usage)
                    continue
                open_folders[-1].shallow += usage.size
            parent = open_folders[-1]
            parent.size, parent.latest = parent.size + usage.size, max(parent.latest, usage.latest)
            self._show_if_wanted(entry, usage)

    def _unreachable(self, path: str, error: OSError) -> None:
        if not path:
            self.call.error("invalid zero-length file name")
        elif not isinstance(error, LinkLoop):
            report(self.call, "cannot read directory" if self.call.fs.is_dir(path) else "cannot access", path, error)

    def _counts(self, entry: Entry) -> bool:
        self.call.tick()
        if entry.node.inode in self.seen or (self.excluded and self.excluded.matches(entry.path)):
            return False
        if entry.node.kind == "l" and self.options.follow in ((ALWAYS,) if entry.depth else (ALWAYS, TOP)):
            self.call.error(f"cannot access {quote_name(entry.path)}")
            return False
        if not self.options.count_links:
            self.seen.add(entry.node.inode)
        return True

    def _own_usage(self, entry: Entry) -> Usage:
        node = entry.node
        size = 1 if self.options.inodes else node.size if self.apparent else disk_bytes(node)
        return Usage(size, time_of(node, self.options.time))

    def _show_if_wanted(self, entry: Entry, usage: Usage) -> None:
        options = self.options
        size = usage.shallow if options.separate_dirs else usage.size
        near = options.max_depth is None or entry.depth <= options.max_depth
        in_range = size >= options.threshold if options.threshold >= 0 else size <= -options.threshold
        if near and in_range and (entry.leaving or options.all or not entry.depth):
            self.show(size, usage.latest, entry.path)

    def show(self, size: int, latest: float, name: str) -> None:
        options = self.options
        cells = [str(size) if options.inodes else options.block_size(size), name]
        if options.time:
            from vcli.verbs.files.times import time_format

            try:
                style = "+%F" if options.time_style == "iso" else options.time_style
                cells.insert(1, time_format(style, self.call.env)(latest))
            except ValueError:
                raise Failure(f"invalid argument {quote_value(options.time_style)} for ‘time style’") from None
        self.call.print("\t".join(cells), options.end)
