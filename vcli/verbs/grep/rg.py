"""rg: ripgrep's everyday flags, over grep's search."""

from __future__ import annotations

from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from errno import ENOENT
from itertools import chain

from vcli.core.options import Option
from vcli.core.pipe import Pipe
from vcli.core.streams import BytesSource, DeviceStream, FileStream
from vcli.core.verb import verb
from vcli.fs.tree import os_error
from vcli.lib.problems import Failure
from vcli.lib.regex import tree
from vcli.lib.regex.classes import NEWLINE
from vcli.lib.sizes import parse_size
from vcli.lib.text import encode
from vcli.verbs.grep.patterns import LINE, WORD, Patterns, compile_patterns, given_patterns
from vcli.verbs.grep.rg_files import Selection
from vcli.verbs.grep.rg_printer import RgPrinter
from vcli.verbs.grep.search import (
    ANY,
    BINARY,
    COUNT,
    LINES,
    MATCHES,
    TEXT,
    UNLIMITED,
    WITHOUT_MATCH,
    Search,
)
from vcli.verbs.text.common import one_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call
    from vcli.core.streams import Channel, Stream
    from vcli.core.walk import Entry
    from vcli.verbs.grep.printer import Printer
    from vcli.verbs.grep.rg_reports import Tally

_NO_FILES = "No files were searched, which means ripgrep probably applied a filter you didn't expect."
_PACKED = {"gz": "gzip", "tgz": "gzip", "bz2": "bzip2", "tbz2": "bzip2", "xz": "xz", "txz": "xz"}
_order = one_of("none", "path", "modified")


def _number(text: str) -> int:
    if not text.isdecimal():
        raise ValueError(text)
    return min(int(text), UNLIMITED)


OPTIONS = (
    Option("-e", "--regexp", value="PATTERN", repeat=True, help="a pattern; may be repeated"),
    Option("-f", "--file", value="FILE", repeat=True, help="patterns, one a line"),
    Option("-F", "--fixed-strings", help="plain text"),
    Option("-P", "--pcre2", help="allow lookaround and backreferences"),
    Option("-U", "--multiline", help="a match may span lines"),
    Option("--multiline-dotall", help="with -U, a dot matches a newline"),
    Option("--crlf", help="$ also matches before a last CR"),
    Option("-i", "--ignore-case", dest="case", const="ignore", help="either case matches"),
    Option("-S", "--smart-case", dest="case", const="smart", help="as -i, unless the pattern has a capital"),
    Option("-s", "--case-sensitive", dest="case", const="exact", help="undo -i and -S"),
    Option("-w", "--word-regexp", dest="whole", const=WORD, help="whole words only"),
    Option("-x", "--line-regexp", dest="whole", const=LINE, help="whole lines only"),
    Option("-v", "--invert-match", help="select the other lines"),
    Option("-m", "--max-count", value="NUM", convert=_number, default=UNLIMITED, help="at most NUM lines a file"),
    Option("-a", "--text", help="read binary files as text"),
    Option("--binary", help="search the binary files in folders too"),
    Option("-z", "--search-zip", help="search inside .gz, .bz2 and .xz files"),
    Option("--null-data", help="lines end in NUL"),
    Option("-g", "--glob", value="GLOB", repeat=True, help="only such paths; with ! first, no such paths"),
    Option("--iglob", value="GLOB", repeat=True, help="as -g, in either case"),
    Option("--glob-case-insensitive", help="read each -g as --iglob"),
    Option("-t", "--type", value="TYPE", repeat=True, help="only files of this type"),
    Option("-T", "--type-not", value="TYPE", repeat=True, help="no files of this type"),
    Option("--type-add", value="TYPE:GLOB", repeat=True, help="add to a type"),
    Option("--type-list", help="list the types"),
    Option("-.", "--hidden", help="search hidden files and folders"),
    Option("--no-hidden", dest="hidden", const=False, help="undo --hidden"),
    Option("--no-ignore", help="read no .gitignore, .ignore or .rgignore"),
    Option("--no-ignore-vcs", help="read no .gitignore"),
    Option("--no-ignore-dot", help="read no .ignore or .rgignore"),
    Option("--no-ignore-parent", help="read none of them above the folder that is searched"),
    Option("--no-ignore-global", "--no-ignore-messages", help="no effect: there is no global ignore file"),
    Option("--no-require-git", help="read .gitignore outside a repository too"),
    Option("--ignore-file", value="FILE", repeat=True, help="more lines like those of .gitignore"),
    Option("-u", "--unrestricted", repeat=True, help="once --no-ignore, twice also --hidden, thrice also --binary"),
    Option("-L", "--follow", help="follow links"),
    Option("-d", "--max-depth", "--maxdepth", value="NUM", convert=_number, help="at most NUM folders down"),
    Option("--max-filesize", value="SIZE", convert=parse_size, help="no larger files"),
    Option("--sort", value="KEY", convert=_order, help="order the files by path (the default) or modified"),
    Option("--sort-files", dest="sort", const="path", help="as --sort path"),
    Option("--sortr", value="KEY", convert=_order, help="as --sort, in reverse"),
    Option("--files", help="name the files that would be searched"),
    Option("-l", "--files-with-matches", dest="names", const="with", help="name the files with a selected line"),
    Option("--files-without-match", dest="names", const="without", help="name the files with none"),
    Option("-c", "--count", dest="count", const=COUNT, help="count the selected lines"),
    Option("--count-matches", dest="count", const=MATCHES, help="count the matches"),
    Option("--include-zero", help="print counts of 0 too"),
    Option("-q", "--quiet", help="give only a status"),
    Option("-o", "--only-matching", help="print each match, not its line"),
    Option("-r", "--replace", value="TEXT", help="print TEXT for each match; $1 or ${name} is a group"),
    Option("-B", "--before-context", value="NUM", convert=_number, help="lines to show before"),
    Option("-A", "--after-context", value="NUM", convert=_number, help="lines to show after"),
    Option("-C", "--context", value="NUM", convert=_number, help="lines to show on both sides"),
    Option("--context-separator", value="TEXT", default="--", help="the line between groups"),
    Option("--no-context-separator", dest="context_separator", const=None, help="no such line"),
    Option("--passthru", "--passthrough", help="print the other lines too"),
    Option("-N", "--no-line-number", dest="line_number", const=False, help="hide line numbers"),
    Option("-n", "--line-number", help="show line numbers"),
    Option("-I", "--no-filename", dest="with_name", const=False, help="hide file names"),
    Option("-H", "--with-filename", dest="with_name", help="show file names"),
    Option("--no-heading", dest="heading", const=False, help="a file's name before each line (the default)"),
    Option("--heading", help="a file's name above its lines"),
    Option("--column", help="show the line and column of the first match"),
    Option("--vimgrep", help="a line for each match, with its file, line and column"),
    Option("-b", "--byte-offset", help="show offsets in bytes"),
    Option("-0", "--null", help="NUL after a file's name"),
    Option("-M", "--max-columns", value="NUM", convert=_number, help="leave out the text of longer lines"),
    Option("--max-columns-preview", help="with -M, show their start"),
    Option("--trim", help="drop the blanks that begin a line"),
    Option("--color", value="WHEN", convert=one_of("never", "auto", "always", "ansi"), help="never, auto or always"),
    Option("-p", "--pretty", help="as --color always --heading -n"),
    Option("--json", help="print a JSON object for each line, and for the start and end of each file"),
    Option("--stats", help="end with counts of the matches, files and bytes"),
    Option("--no-messages", help="say nothing of unreadable files"),
    Option("--line-buffered", help="no effect: output is never held back"),
    Option("--mmap", "--no-mmap", "--one-file-system", help="no effect"),
    Option("--no-config", help="no effect: no file of settings is read"),
    Option("-j", "--threads", value="NUM", convert=_number, help="no effect"),
    Option("-V", "--version", help="name the ripgrep that this one follows"),
)


@verb("rg", "Search folders for lines that match a pattern", *OPTIONS, usage="PATTERN [PATH]...", failure_status=2)
def rg(call: Call) -> int:
    options = call.options
    if options.version:
        call.print("ripgrep 13.0.0 (vcli)")
    elif options.type_list:
        from vcli.verbs.grep.rg_types import file_types

        call.print("\n".join(f"{name}: {', '.join(sorted(globs))}" for name, globs in sorted(file_types(call).items())))
    elif options.files:
        names = [name for name, _ in _Inputs(call, reads_stdin=False)]
        call.print("".join(name + ("\0" if options.null else "\n") for name in names if not options.quiet), end="")
        return call.status or int(not names)
    else:
        return _search_all(call, _prepare(call))
    return 0


class _Inputs:
    """The names of what is to be searched, each with its entry if it was met in a folder."""

    def __init__(self, call: Call, reads_stdin: bool) -> None:
        self._call = call
        self._selection = Selection(call, self.complain)
        self.operands = call.args or (["-"] if reads_stdin and _holds_input(call.stdin.stream) else [])

    def __iter__(self) -> Iterator[tuple[str, Entry | None]]:
        options, fs = self._call.options, self._call.fs
        found = chain.from_iterable(map(self._named_by, self.operands) if self.operands else [self._named_by(None)])
        if "modified" in (options.sort, options.sortr):
            found = chain(sorted(found, key=lambda item: node.mtime if (node := fs.lookup(item[0])) else 0))
        return reversed(list(found)) if options.sortr in ("path", "modified") else found

    def complain(self, name: str, error: OSError) -> None:
        self._call.status = 2
        if not self._call.options.no_messages:
            self._call.warn(f"{name}: {error.strerror} (os error {error.errno})")

    def _named_by(self, operand: str | None) -> Iterator[tuple[str, Entry | None]]:
        if operand is None:
            yield from ((entry.path[2:], entry) for entry in self._selection.files_below("."))
        elif operand != "-" and self._call.fs.is_dir(operand):
            yield from ((entry.path, entry) for entry in self._selection.files_below(operand))
        elif operand == "-" or self._call.fs.exists(operand):
            yield operand, None
        else:
            self.complain(operand, os_error(ENOENT))


def _holds_input(stream: Stream) -> bool:
    """A script that was given no input has an empty stdin, which counts as a terminal would."""
    if isinstance(stream, (Pipe, FileStream)):
        return True
    if isinstance(stream, BytesSource):
        return bool(stream.buffer)
    return not (stream.is_terminal or isinstance(stream, DeviceStream))


def _compile(call: Call) -> Patterns:
    options = call.options
    if (texts := given_patterns(call)) is None:
        raise Failure("ripgrep requires at least one pattern to execute a search", 2)
    fold = options.case == "ignore" or (options.case == "smart" and not any(map(_has_capital, texts)))
    flavour = "fixed" if options.fixed_strings else "perl"
    if options.multiline and options.multiline_dotall and flavour == "perl":
        texts = [f"(?s){text}" for text in texts]
    if options.crlf and flavour == "perl":
        texts = [text[:-1] + r"(?=\r?$)" if text.endswith("$") and not text.endswith("\\$") else text for text in texts]
    separator = "\0" if options.null_data else "\n"
    patterns = compile_patterns(texts, flavour, fold, options.whole, separator, "utf-8", options.multiline)
    for node in patterns.regex.node.walk() if flavour == "perl" and not options.pcre2 else ():
        if isinstance(node, tree.Backreference) or (isinstance(node, tree.Look) and not options.crlf):
            raise Failure("look-around and backreferences need the --pcre2 flag", 2)
        if isinstance(node, tree.Chars) and node.literal == separator and not options.multiline:
            raise Failure('the literal "\\n" is not allowed in a regex without the --multiline flag', 2)
    return patterns


def _has_capital(pattern: str) -> bool:
    first, *escaped = pattern.replace("\\\\", "").split("\\")
    return any(map(str.isupper, first + "".join(part[1:] for part in escaped)))


def _printer(call: Call) -> tuple[Printer, Tally | None]:
    options, patterns = call.options, _compile(call)
    if not (options.json or options.stats):
        return RgPrinter(call, patterns), None
    from vcli.verbs.grep.rg_reports import JsonPrinter, Tally

    if not options.json:
        return (printer := RgPrinter(call, patterns)), Tally(printer)
    if options.count or options.names:
        raise Failure("--json cannot be used with --count, --files-with-matches or their like", 2)
    return (messages := JsonPrinter(call, patterns)), None if options.quiet else messages.tally


def _prepare(call: Call) -> Search:
    options = call.options
    printer, tally = _printer(call)
    nodes = printer.patterns.regex.node.walk() if options.multiline else ()
    if any(isinstance(node, tree.Chars) and node.first & NEWLINE for node in nodes):
        from vcli.verbs.grep.multiline import MultilineSearch

        search: Search = MultilineSearch(printer)
    else:
        search = Search(printer)
    count = MATCHES if options.count and options.only_matching else options.count
    search.wanted = ANY if options.quiet or options.names else count or LINES
    search.tally = tally
    search.invert = options.invert_match
    search.most = options.max_count
    if options.passthru:
        search.set_context(0, UNLIMITED, None)
        search.passes_all, printer.group_separator = True, None
    elif options.before_context or options.after_context or options.context:
        search.set_context(options.before_context, options.after_context, options.context)
    return search


def _search_all(call: Call, search: Search) -> int:
    options, printer, tally = call.options, search.printer, search.tally
    inputs = _Inputs(call, reads_stdin="-" not in options.file)
    several = len(inputs.operands) != 1 or call.fs.is_dir(inputs.operands[0]) or options.vimgrep
    printer.with_name = several if options.with_name is None else options.with_name
    skips_binary = not (options.binary or len(options.unrestricted) > 2)
    searched = succeeded = False
    for name, entry in inputs:
        searched = True
        printer.begin("<stdin>" if name == "-" else name)
        if entry and skips_binary and not options.text:
            search.binary_files = WITHOUT_MATCH
        else:
            search.binary_files = BINARY if search.wanted == LINES and not (options.text or options.json) else TEXT
        if tally:
            tally.begin()
        try:
            found = _search_one(search, name, entry)
        except OSError as error:
            printer.flush()
            inputs.complain(name, error)
            continue
        if tally:
            tally.end()
        succeeded |= _report(search, found)
        if succeeded and options.quiet and not tally:
            return 0
    if tally:
        tally.finish()
    printer.flush()
    if not (searched or inputs.operands):
        call.error(_NO_FILES, 2)
    return call.status or int(not succeeded)


def _search_one(search: Search, name: str, entry: Entry | None) -> int:
    call = search.printer.call
    format = _PACKED.get(name.rpartition(".")[2]) if call.options.search_zip else None
    data = search.contents_at_hand(entry) if entry and not format else None
    if data is not None and data[:1].isascii():
        return search.run_on(data)
    source = call.input(name)
    if entry and call.is_output(source):
        return 0
    if format:
        from vcli.verbs.archives.wrappers import unpacked

        source = unpacked(call, source, format, strict=True)
    return search.run(_without_bom(source))


def _report(search: Search, found: int) -> bool:
    """Print what follows the search of one input, and say whether it counts as a success."""
    printer, options = search.printer, search.printer.call.options
    if search.binary_files == WITHOUT_MATCH and search.nul_at >= 0:
        return False
    succeeded: bool = bool(found) != (options.names == "without")
    if options.quiet:
        pass
    elif options.names:
        if succeeded:
            printer.file_name()
    elif options.count:
        if found or options.include_zero:
            printer.count(found)
    elif found and search.nul_at >= 0:
        name = f"{printer.name}: " if printer.with_name else ""
        printer.write(f'{name}binary file matches (found "\\0" byte around offset {search.nul_at})\n')
    return succeeded


def _without_bom(source: Channel) -> Channel:
    """A byte order mark is dropped, and the UTF-16 that one announces becomes UTF-8."""
    start = source.read(2)
    if start in (BOM_UTF16_LE, BOM_UTF16_BE):
        source.stream = BytesSource(encode((start + source.read()).decode("utf-16", "replace")))
    elif start != BOM_UTF8[:2] or (start := start + source.read(1)) != BOM_UTF8:
        source.unread(start)
    return source
