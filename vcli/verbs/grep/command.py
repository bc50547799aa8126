"""grep, egrep and fgrep."""

from __future__ import annotations

from errno import EISDIR

from vcli.core.options import Option
from vcli.core.streams import FileStream
from vcli.core.verb import Verb
from vcli.core.walk import ALWAYS, TOP, LinkLoop, walk
from vcli.fs.nodes import Device, Directory, File, Link
from vcli.lib.globs import compile_glob
from vcli.lib.problems import Failure
from vcli.lib.text import codec_for
from vcli.verbs.grep.patterns import LINE, WORD, compile_patterns, given_patterns
from vcli.verbs.grep.printer import Printer
from vcli.verbs.grep.search import ANY, BINARY, COUNT, LINES, TEXT, UNLIMITED, WITHOUT_MATCH, Search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call
    from vcli.core.streams import Channel
    from vcli.lib.globs import Glob

USAGE = "Usage: grep [OPTION]... PATTERNS [FILE]...\nTry 'grep --help' for more information.\n"


def _one_of(complaint: str, status: int, *choices: str) -> Callable[[str], str]:
    def convert(text: str) -> str:
        if text not in choices:
            raise Failure(complaint.format(text), status)
        return text

    return convert


def _context(text: str) -> int:
    if not text.removeprefix("+").isdecimal():
        raise Failure(f"{text}: invalid context length argument", 2)
    return min(int(text), UNLIMITED)


def _most(text: str) -> int:
    try:
        return min(int(text), UNLIMITED) if int(text) >= 0 else UNLIMITED
    except ValueError:
        raise Failure("invalid max count", 2) from None


_binary_type = _one_of("unknown binary-files type", 2, BINARY, TEXT, WITHOUT_MATCH)
_folder_action = _one_of("invalid argument ‘{}’ for ‘--directories’", 1, "read", "recurse", "skip")
_device_action = _one_of("unknown devices method", 2, "read", "skip")

OPTIONS = (
    Option("-E", "--extended-regexp", dest="flavour", const="extended", help="extended regexes"),
    Option("-F", "--fixed-strings", dest="flavour", const="fixed", help="plain text"),
    Option("-G", "--basic-regexp", dest="flavour", const="basic", help="basic regexes (the default)"),
    Option("-P", "--perl-regexp", dest="flavour", const="grep-perl", help="Perl's regexes"),
    Option("-e", "--regexp", value="PATTERN", repeat=True, help="a pattern; may be repeated"),
    Option("-f", "--file", value="FILE", repeat=True, help="patterns, one a line"),
    Option("-i", "-y", "--ignore-case", help="either case matches"),
    Option("--no-ignore-case", dest="ignore_case", const=False, help="undo -i"),
    Option("-w", "--word-regexp", help="whole words only"),
    Option("-x", "--line-regexp", help="whole lines only"),
    Option("-z", "--null-data", help="lines end in NUL"),
    Option("-s", "--no-messages", help="say nothing of unreadable files"),
    Option("-v", "--invert-match", help="select the other lines"),
    Option("-V", "--version", help="name the grep that this one follows"),
    Option("-m", "--max-count", value="NUM", convert=_most, default=UNLIMITED, help="at most NUM lines a file"),
    Option("-b", "--byte-offset", help="show offsets in bytes"),
    Option("-n", "--line-number", help="show line numbers"),
    Option("--line-buffered", help="no effect: output is never held back"),
    Option("-H", "--with-filename", dest="with_name", const="yes", help="show file names"),
    Option("-h", "--no-filename", dest="with_name", const="no", help="hide file names"),
    Option("--label", value="NAME", default="(standard input)", help="the name of stdin"),
    Option("-o", "--only-matching", help="print each match, not its line"),
    Option("-q", "--quiet", "--silent", help="give only a status"),
    Option("--binary-files", value="TYPE", convert=_binary_type, default=BINARY, help="binary, text or without-match"),
    Option("-a", "--text", dest="binary_files", const=TEXT, help="read binary files as text"),
    Option("-I", dest="binary_files", const=WITHOUT_MATCH, help="binary files never match"),
    Option("-d", "--directories", value="ACTION", convert=_folder_action, help="read, recurse or skip"),
    Option("-D", "--devices", value="ACTION", convert=_device_action, help="read or skip"),
    Option("-r", "--recursive", dest="directories", const="recurse", help="search folders"),
    Option("-R", "--dereference-recursive", dest="directories", const="follow", help="as -r, through every link"),
    Option("--include", value="GLOB", help="only files named so"),
    Option("--exclude", value="GLOB", help="no files named so"),
    Option("--exclude-from", value="FILE", help="globs for --exclude, one a line"),
    Option("--exclude-dir", value="GLOB", repeat=True, help="no folders named so"),
    Option("-L", "--files-without-match", dest="names", const="without", help="name the files with no selected line"),
    Option("-l", "--files-with-matches", dest="names", const="with", help="name the files with one"),
    Option("-c", "--count", help="count the selected lines"),
    Option("-T", "--initial-tab", help="a tab between prefix and line"),
    Option("-Z", "--null", help="NUL after a file's name"),
    Option("-B", "--before-context", value="NUM", convert=_context, help="lines to show before"),
    Option("-A", "--after-context", value="NUM", convert=_context, help="lines to show after"),
    Option("-C", "-NUM", "--context", value="NUM", convert=_context, help="lines to show on both sides"),
    Option("--group-separator", value="TEXT", default="--", help="the line between groups"),
    Option("--no-group-separator", dest="group_separator", const=None, help="no such line"),
    Option("--color", "--colour", value="WHEN", optional=True, const="auto", help="always, never or auto"),
    Option("-U", "--binary", help="no effect: a CR is always kept"),
)


class _Grep:
    def __init__(self, call: Call, search: Search) -> None:
        self.call = call
        self.options = call.options
        self.search = search
        self.printer = search.printer
        self.failed = False
        self.file_rules: list[tuple[Glob, bool]] = []
        self.folder_rules: list[tuple[Glob, bool]] = []
        for flag, value in self.options.given:
            if flag in ("include", "exclude", "exclude_from", "exclude_dir"):
                self._add_rules(flag, value)

    def run(self) -> int:
        options, operands = self.options, self.call.args
        recursive = options.directories in ("recurse", "follow")
        matched, reports_none = False, options.count or options.names == "without"
        default: list[str | None] = [None if recursive else "-"]
        for operand in operands or default:
            is_tree = recursive and operand != "-" and self.call.fs.is_dir("." if operand is None else operand)
            self.printer.with_name = options.with_name == "yes" if options.with_name else is_tree or len(operands) > 1
            for name, data in self._files_below(operand) if is_tree or operand is None else self._named(operand):
                self.printer.begin(options.label if operand == "-" else name)
                found = self._search_file(name, is_stdin=operand == "-") if data is None else self.search.run_on(data)
                if found or (found is not None and reports_none):
                    self._report(found)
                matched |= bool(found)
                if matched and options.quiet:
                    return 0
        self.printer.flush()
        return 2 if self.failed else int(not matched)

    def _complain(self, name: str, error: OSError) -> None:
        is_loop = isinstance(error, LinkLoop)
        self.failed |= not is_loop
        if not self.options.no_messages:
            self._warn(f"{name}: {'warning: recursive directory loop' if is_loop else error.strerror}")

    def _warn(self, message: str) -> None:
        self.printer.flush()
        self.call.warn(message)

    def _add_rules(self, flag: str, value: str) -> None:
        globs = [value.rstrip("/") or value if flag == "exclude_dir" else value]
        if flag == "exclude_from":
            from vcli.verbs.text.common import listed_names

            globs = list(filter(None, listed_names(self.call.input(value), b"\n")))
        rules = self.folder_rules if flag == "exclude_dir" else self.file_rules
        for glob in globs:
            self.call.tick()
            rules.append((compile_glob(glob), flag == "include"))

    def _admits(self, rules: list[tuple[Glob, bool]], name: str) -> bool:
        """The last rule that fits the name, or a tail of it, decides. If none fits, the opposite of the first does."""
        tails = [name, *(name[at + 1 :] for at, char in enumerate(name) if char == "/")] if "/" in name else [name]
        for glob, include in reversed(rules):
            for tail in tails:
                if glob.matches(tail, self.call.budget):
                    return include
        return not rules or not rules[0][1]

    def _named(self, operand: str) -> list[tuple[str, None]]:
        """The operand, unless a flag passes over it."""
        options = self.options
        if operand != "-" and (
            self.file_rules or self.folder_rules or "skip" in (options.directories, options.devices)
        ):
            node = self.call.fs.lookup(operand)
            if isinstance(node, Directory):
                if options.directories == "skip" or not self._admits(self.folder_rules, operand):
                    return []
            elif isinstance(node, Device) and options.devices == "skip":
                return []
            elif node and not self._admits(self.file_rules, operand):
                return []
        return [(operand, None)]

    def _files_below(self, top: str | None) -> Iterator[tuple[str, bytes | None]]:
        """Each file, with its contents if they are at hand. With no `top` the working folder's `./` is not shown."""
        follows = self.options.directories == "follow"
        for entry in walk(
            self.call.fs,
            self.call.budget,
            top or ".",
            self._complain,
            follow=ALWAYS if follows else TOP,
            only_looks=True,
        ):
            if isinstance(entry.node, Directory):
                if self.folder_rules and (entry.depth or top):
                    entry.skip = not self._admits(self.folder_rules, entry.name if entry.depth else entry.path)
            elif isinstance(entry.node, File) or (follows and isinstance(entry.node, Link)):
                if not self.file_rules or self._admits(self.file_rules, entry.name):
                    data = None if self.printer.tabbed else self.search.contents_at_hand(entry)
                    yield entry.path if top else entry.path[2:], data

    def _search_file(self, name: str, is_stdin: bool) -> int | None:
        try:
            source = self.call.input("-") if is_stdin else self.call.open(name)
        except OSError as error:
            self._complain(name, error)
            return 0 if error.errno == EISDIR else None
        return self._search_source(source)

    def _report(self, found: int) -> None:
        options, printer, search = self.options, self.printer, self.search
        if options.quiet:
            pass
        elif options.names:
            if bool(found) == (options.names == "with"):
                printer.file_name()
        elif options.count:
            printer.count(found)
        elif found and search.binary_files == BINARY and (search.nul_at >= 0 or printer.hid):
            self._warn(f"{printer.name}: binary file matches")

    def _search_source(self, source: Channel) -> int:
        stream = source.stream
        if self.search.wanted == LINES and self.search.most > 1 and self.call.is_output(source):
            self._complain(self.printer.name, OSError(0, "input file is also the output"))
            return 0
        if self.printer.tabbed:
            most = stream.handle.node.size + self.printer.numbered if isinstance(stream, FileStream) else 1 << 62
            self.printer.number_width = len(str(most))
        return self.search.run(source)


def _flavour(call: Call, default: str | None) -> str:
    flavour: str = default or call.options.flavour or "basic"
    for flag, value in call.options.given if call.options.flavour else ():
        if flag == "flavour" and value != flavour:
            raise Failure("conflicting matchers specified", 2)
    return flavour


def _colours(call: Call) -> dict[str, str]:
    parts = {"mt": "match", "ms": "match", "fn": "name", "ln": "number", "bn": "offset", "se": "separator"}
    colours = {"match": call.env["GREP_COLOR"]} if call.env.get("GREP_COLOR") else {}
    for setting in call.env.get("GREP_COLORS", "").split(":"):
        name, _, value = setting.partition("=")
        if name in parts and not value.strip("0123456789;"):
            colours[parts[name]] = value
        elif name in ("rv", "ne") or (value and (name in ("sl", "cx") or (name == "mc" and call.options.invert_match))):
            raise Failure(f"GREP_COLORS: {name} is not supported", 2)
    return colours


def _prepare(call: Call, texts: list[str], flavour: str, codec: str) -> Search:
    options = call.options
    if flavour == "grep-perl" and len(set(texts)) > 1:
        raise Failure("the -P option only supports a single pattern", 2)
    whole = LINE if options.line_regexp else WORD if options.word_regexp else None
    separator = "\0" if options.null_data else "\n"
    printer = Printer(call, compile_patterns(texts, flavour, options.ignore_case, whole, separator, codec))
    printer.numbered = options.line_number
    printer.offsets = options.byte_offset
    printer.only_matching = options.only_matching
    printer.coloured = options.color in ("always", "yes", "force")
    if printer.coloured:
        printer.colours = printer.colours | _colours(call)
    printer.null_after_name = options.null
    printer.tabbed = options.initial_tab
    printer.group_separator = options.group_separator
    printer.hides_invalid = options.binary_files != TEXT and codec != "ascii"
    search = Search(printer)
    search.wanted = ANY if options.quiet or options.names else COUNT if options.count else LINES
    search.binary_files = options.binary_files
    search.invert = options.invert_match
    search.most = options.max_count
    search.set_context(options.before_context, options.after_context, options.context)
    return search


def _grep(name: str, summary: str, flavour: str | None = None) -> Verb:
    def work(call: Call) -> int:
        options = call.options
        call.name = "grep"
        if options.version:
            call.print("grep (vcli, compatible with GNU grep) 3.8")
            return 0
        codec = codec_for(call.process.exported)
        if (texts := given_patterns(call, codec)) is None:
            call.stderr.write(USAGE.encode())
            return 2
        if (not options.max_count or not (texts or options.invert_match)) and options.names != "without":
            return 1  # no line can be selected, so nothing is read or counted
        return _Grep(call, _prepare(call, texts, _flavour(call, flavour), codec)).run()

    return Verb(name, summary, work, OPTIONS, usage="PATTERNS [FILE]...", failure_status=2)


grep = _grep("grep", "Print the lines that match a pattern")
egrep = _grep("egrep", "The same as grep -E", "extended")
fgrep = _grep("fgrep", "The same as grep -F", "fixed")
