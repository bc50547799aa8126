"""gzip, bzip2 and xz, with the names that unpack. They differ only in wording and in a few flags."""

from __future__ import annotations

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.streams import Channel
from vcli.core.verb import Verb
from vcli.core.walk import TOP, base_name, walk
from vcli.fs.nodes import Link, Node
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.verbs.archives.formats import SUFFIXES, BadData, compressed, decompressed, format_of, gzip_header

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

# For each fault, the status and the message about the file {0}, whose suffix or target is {1}.
_WORDING = {
    "gzip": {
        "unreadable": (1, "{0}: {1}"),
        "folder": (2, "{0} is a directory -- ignored"),
        "symlink": (1, "{0}: Too many levels of symbolic links"),
        "linked": (2, "{0} has {1} -- file ignored"),
        "packed": (0, "{0} already has {1} suffix -- unchanged"),
        "suffix": (2, "{0}: unknown suffix -- ignored"),
        "exists": (2, "{1} already exists;\tnot overwritten"),
        "format": (1, "{0}: not in gzip format"),
        "truncated": (1, "{0}: unexpected end of file"),
        "corrupt": (1, "{0}: invalid compressed data--format violated"),
        "trailing": (2, "{0}: decompression OK, trailing garbage ignored"),
    },
    "bzip2": {
        "unreadable": (1, "Can't open input file {0}: {1}."),
        "folder": (1, "Input file {0} is a directory."),
        "symlink": (1, "Input file {0} is not a normal file."),
        "linked": (1, "Input file {0} has other links."),
        "packed": (1, "Input file {0} already has {1} suffix."),
        "suffix": (0, "Can't guess original name for {0} -- using {0}.out"),
        "exists": (1, "Output file {1} already exists."),
        "format": (2, "{0} is not a bzip2 file."),
        "truncated": (2, "{0}: Compressed file ends unexpectedly"),
        "corrupt": (2, "{0}: Data integrity error when decompressing."),
        "trailing": (0, "{0}: trailing garbage after EOF ignored"),
    },
    "xz": {
        "unreadable": (1, "{0}: {1}"),
        "folder": (2, "{0}: Is a directory, skipping"),
        "symlink": (2, "{0}: Is a symbolic link, skipping"),
        "linked": (2, "{0}: Input file has more than one hard link, skipping"),
        "packed": (2, "{0}: File already has `{1}' suffix, skipping"),
        "suffix": (2, "{0}: Filename has an unknown suffix, skipping"),
        "exists": (1, "{1}: File exists"),
        "format": (1, "{0}: File format not recognized"),
        "truncated": (1, "{0}: Unexpected end of input"),
        "corrupt": (1, "{0}: Compressed data is corrupt"),
        "trailing": (1, "{0}: Compressed data is corrupt"),
    },
}
_SHARED = (
    Option("-d", "--decompress", "--uncompress", help="unpack"),
    Option("-c", "--stdout", "--to-stdout", help="write to stdout, and keep the files"),
    Option("-k", "--keep", help="keep the files"),
    Option("-f", "--force", help="replace what exists; with -dc, pass other data through"),
    Option("-t", "--test", help="only check that the files are whole"),
    Option("-q", "--quiet", help="print no warnings"),
    Option("-v", "--verbose", help="name each file on stderr"),
    Option("-NUM", dest="level", value="N", convert=lambda digits: int(digits[-1]), help="1 is fastest, 9 smallest"),
    Option("--fast", dest="level", const=1, help="as -1"),
    Option("--best", dest="level", const=9, help="as -9"),
)
_SUFFIX = Option("-S", "--suffix", value="SUFFIX", help="the suffix of packed files")
_COMPRESS = Option("-z", "--compress", dest="decompress", const=False, help="pack")
_OWN = {
    "gzip": (
        _SUFFIX,
        Option("-r", "--recursive", help="take the files in folders"),
        Option("-l", "--list", help="show the sizes, packed and unpacked"),
        Option("-n", "--no-name", dest="name", const=False, help="do not record the name and the time"),
        Option("-N", "--name", help="restore the recorded name and time"),
        Option("--rsyncable", help="no effect"),
    ),
    "bzip2": (_COMPRESS,),
    "xz": (
        _SUFFIX,
        _COMPRESS,
        Option("-T", "--threads", value="N", convert=int, help="no effect"),
        Option("-e", "--extreme", help="no effect"),
    ),
}


class _Skipped(Exception):
    """Its arguments are the fault, and the suffix or the target for the message."""


class Job:
    def __init__(self, call: Call, format: str) -> None:
        self.call = call
        self.fs = call.fs
        self.format = format
        options = self.options = call.options
        for option in _OWN["gzip"]:
            vars(options).setdefault(option.dest, None)
        self.unpacks = options.decompress or options.test or options.list
        self.in_place = not (options.stdout or options.test or options.list)
        self.suffixes = ({options.suffix: ""} if options.suffix else {}) | SUFFIXES[format]
        self.listed: list[tuple[int, int, int]] = []

    def run(self) -> None:
        for operand in self.call.args or ["-"]:
            for path in self._files(operand):
                self.call.tick()
                try:
                    self._take(path)
                except _Skipped as skipped:
                    if not (self.options.recursive and skipped.args[0] in ("packed", "suffix")):
                        self._complain(path, *skipped.args)
                except BadData as bad:
                    self._complain(path, bad.fault)
                except OSError as error:
                    self._complain(error.filename or path, "unreadable", error.strerror or "")
        if len(self.listed) > 1:
            self._print_sizes(*map(sum, zip(*self.listed, strict=True)), name="(totals)")

    def _files(self, operand: str) -> Iterator[str]:
        if self.options.recursive and self.fs.is_dir(operand):
            entries = walk(self.fs, self.call.budget, operand, self._unlisted, follow=TOP)
            yield from (entry.path for entry in entries if entry.node.kind != "d")
        elif self.unpacks and self.format == "gzip" and operand != "-" and not self.fs.lookup(operand, follow=False):
            yield operand if self._suffix_of(operand) else operand + next(iter(self.suffixes))
        else:
            yield operand

    def _unlisted(self, path: str, error: OSError) -> None:
        self._complain(path, "unreadable", error.strerror or "")

    def _complain(self, path: str, fault: str, detail: str = "") -> None:
        status, message = _WORDING[self.format][fault]
        if status == 1 or not self.options.quiet:
            if self.format == "gzip" and fault in ("format", "truncated", "corrupt", "trailing"):
                self.call.stderr.write(b"\n")
            self.call.warn(message.format("stdin" if path == "-" else path, detail))
        self.call.status = 1 if 1 in (status, self.call.status) else status or self.call.status

    def _suffix_of(self, path: str) -> str:
        name = base_name(path).lower()
        return next((suffix for suffix in self.suffixes if name.endswith(suffix.lower()) and name != suffix), "")

    def _take(self, path: str) -> None:
        node = None if path == "-" else self._checked_node(path)
        source = self.call.input(path)
        if self.options.list:
            self._list(path, source)
        elif node and self.in_place:
            self._replace(path, node, source)
        else:
            for chunk in self._converted(path, node, source):
                self.call.stdout.write(b"" if self.options.test else chunk)
            if self.options.test and self.options.verbose:
                self.call.stderr.write(encode(f"{path}:\t OK\n"))

    def _checked_node(self, path: str) -> Node:
        careful = self.in_place and not self.options.force
        node = self.fs.stat(path, follow=not careful)
        if node.kind == "d" or isinstance(node, Link):
            raise _Skipped("folder" if node.kind == "d" else "symlink")
        if careful and node.links > 1:
            raise _Skipped("linked", f"{node.links - 1} other link{'s' * (node.links > 2)}")
        return node

    def _converted(self, path: str, node: Node | None, source: Channel) -> Iterable[bytes]:
        options = self.options
        if not self.unpacks:
            if node is None or options.name is False:
                return compressed(self.format, source, options.level)
            return compressed(self.format, source, options.level, encode(base_name(path)), int(node.mtime))
        if options.force and (options.stdout or node is None) and format_of(source) != self.format:
            return source.chunks()
        return self._unpacked(path, source)

    def _unpacked(self, path: str, source: Channel) -> Iterator[bytes]:
        try:
            yield from decompressed(self.format, source)
        except BadData as bad:
            if bad.fault != "trailing" or self.format == "xz":
                raise
            self._complain(path, "trailing")

    def _target(self, path: str) -> str:
        suffix = self._suffix_of(path)
        if not self.unpacks:
            if suffix and not (self.options.force and self.format == "gzip"):
                raise _Skipped("packed", suffix)
            return path + next(iter(self.suffixes))
        if suffix:
            return path[: -len(suffix)] + self.suffixes[suffix]
        if self.format != "bzip2":
            raise _Skipped("suffix")
        self._complain(path, "suffix")
        return path + ".out"

    def _replace(self, path: str, node: Node, source: Channel) -> None:
        fs, options, target, mtime = self.fs, self.options, self._target(path), node.mtime
        if self.unpacks and format_of(source) != self.format:
            raise BadData("format" if node.size > 1 else "truncated")
        if self.unpacks and options.name:
            name, recorded, _ = gzip_header(source)
            target = path.removesuffix(base_name(path)) + base_name(decode(name)) if name else target
            mtime = recorded or mtime
        if fs.lookup(target, follow=False):
            if not options.force or target == path:
                raise _Skipped("exists", target)
            fs.remove(target)
        output, whole = self.call.open(target, "x"), False
        try:
            for chunk in self._converted(path, node, source):
                output.write(chunk)
            whole = True
        finally:
            if not whole:
                fs.remove(target)
        fs.chmod(target, node.mode)
        fs.utime(target, node.atime, mtime)
        if options.verbose:
            packed, plain = (node.size, fs.stat(target).size)[:: 1 if self.unpacks else -1]
            if self.format == "gzip":
                packed -= gzip_header(self.call.open(path if self.unpacks else target))[2] + 8
            outcome = "created" if options.keep else "replaced with"
            self.call.stderr.write(encode(f"{path}:\t{_saving(packed, plain)} -- {outcome} {target}\n"))
        if not options.keep:
            fs.remove(path)

    def _list(self, path: str, source: Channel) -> None:
        overhead = gzip_header(source)[2] + 8
        source.unread(data := source.read())
        sizes = len(data), sum(map(len, self._unpacked(path, source))), overhead
        if not self.listed and not self.options.quiet:
            self.call.print(f"{'compressed':>19} {'uncompressed':>19}  ratio uncompressed_name")
        self.listed.append(sizes)
        self._print_sizes(
            *sizes, name="stdout" if path == "-" else self._target(path) if self._suffix_of(path) else path
        )

    def _print_sizes(self, *sizes: int, name: str) -> None:
        packed, plain, _ = sizes
        self.call.print(f"{packed:19} {plain:19} {_saving(packed - self.listed[-1][2], plain)} {name}")


def _saving(packed: int, plain: int) -> str:
    return f"{100 * (plain - packed) / plain if plain else 0:5.1f}%"


def _declare(name: str, summary: str, format: str, *implied: str) -> Verb:
    def work(call: Call) -> None:
        for flag in implied:
            setattr(call.options, flag, True)
        if getattr(call.options, "suffix", None) == "":
            raise Failure("invalid suffix ''")
        if format == "gzip":
            call.name = format  # gunzip and zcat are scripts that run it
        Job(call, format).run()

    return Verb(name, summary, work, (*_SHARED, *_OWN[format]), usage="[FILE]...")


gzip = _declare("gzip", "Compress each FILE to FILE.gz", "gzip")
gunzip = _declare("gunzip", "Unpack .gz files", "gzip", "decompress")
zcat = _declare("zcat", "Print what .gz files hold", "gzip", "decompress", "stdout")
bzip2 = _declare("bzip2", "Compress each FILE to FILE.bz2", "bzip2")
bunzip2 = _declare("bunzip2", "Unpack .bz2 files", "bzip2", "decompress")
bzcat = _declare("bzcat", "Print what .bz2 files hold", "bzip2", "decompress", "stdout")
xz = _declare("xz", "Compress each FILE to FILE.xz", "xz")
unxz = _declare("unxz", "Unpack .xz files", "xz", "decompress")
xzcat = _declare("xzcat", "Print what .xz files hold", "xz", "decompress", "stdout")
