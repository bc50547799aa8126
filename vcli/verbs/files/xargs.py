"""xargs."""

from __future__ import annotations

from functools import partial

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.escapes import expand_format
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_value
from vcli.lib.text import decode, encode
from vcli.verbs.files.common import BROKEN_PIPE, LINE_BYTES, attempting, number_from, quote_argument

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from vcli.core.streams import Channel, Stream

_COUNT = number_from(1)
_GROUPINGS = {"replace": "--replace/-I/-i", "max_lines": "-L", "max_args": "--max-args/-n"}


def _delimiter(text: str) -> bytes:
    byte = encode(expand_format(text, []))
    if len(byte) != 1:
        raise ValueError(text)
    return byte


@verb(
    "xargs",
    "Run a command (by default echo) with arguments read from stdin",
    Option("-0", "--null", dest="delimiter", const=b"\0", help="items end at NULs, and quotes mean nothing"),
    Option("-d", "--delimiter", value="CHAR", convert=_delimiter, help="as -0, for CHAR"),
    Option("-a", "--arg-file", value="FILE", default="-", help="read items from FILE"),
    Option("-E", dest="eof", value="ITEM", help="stop reading at ITEM"),
    Option("-e", "--eof", value="ITEM", optional=True, const="", help="as -E"),
    Option("-I", dest="replace", value="TEXT", help="run once a line, with the line in place of TEXT"),
    Option("-i", "--replace", value="TEXT", optional=True, const="{}", help="as -I, by default with {}"),
    Option("-L", dest="max_lines", value="N", convert=_COUNT, help="at most N lines for one command"),
    Option("-l", "--max-lines", value="N", optional=True, const=1, convert=_COUNT, help="as -L, by default with 1"),
    Option("-n", "--max-args", value="N", convert=_COUNT, help="at most N items for one command"),
    Option("-s", "--max-chars", value="N", convert=_COUNT, default=LINE_BYTES, help="at most N bytes in a command"),
    Option("-x", "--exit", help="fail rather than give a command fewer items than asked"),
    Option("-r", "--no-run-if-empty", help="with no items, run nothing"),
    Option("-t", "--verbose", help="print each command to stderr"),
    Option("-p", "--interactive", help="ask before each command, which fails: there is no terminal"),
    Option("-P", "--max-procs", value="N", convert=number_from(0), default=1, help="run N at once; 0: many"),
    Option("--show-limits", help="say on stderr how long a command may be"),
    Option("--process-slot-var", value="NAME", help="set NAME to the place of a command among those of -P"),
    usage="[COMMAND [ARG]...]",
    stop_at_operand=True,
)
def xargs(call: Call) -> None:
    options = call.options
    _keep_last_grouping(call)
    if options.show_limits:
        call.stderr.write(b"Size of command buffer we are actually using: %d\n" % _longest_command(call))
    command = call.args or ["echo"]
    with attempting("Cannot open input file", options.arg_file, quote=quote_value):
        source = call.input(options.arg_file)
    lines = _delimited(source, options.delimiter) if options.delimiter else _Words(call).lines(source)
    commands = _batches(call, command, lines) if options.replace is None else _replaced(call, command, lines)
    if options.max_procs != 1:
        from vcli.core.parallel import Pool

        with Pool(call, options.max_procs) as pool:
            for argv in commands:
                if not pool.has_room():
                    break
                _announce(call, argv)
                pool.start(partial(_run, call, argv), partial(_judge, call, argv[0]))
        return
    for argv in commands:
        _announce(call, argv)
        if not _judge(call, argv[0], _run(call, argv)):
            break


def _keep_last_grouping(call: Call) -> None:
    """-I, -L and -n exclude each other, except that -n 1 leaves an earlier -I alone."""
    last = ""
    for flag, value in call.options.given:
        if flag in _GROUPINGS and (last, flag, value) != ("replace", "max_args", 1):
            if last not in ("", flag):
                earlier = f"--{last}".replace("_", "-")
                clash = f"options {earlier} and {_GROUPINGS[flag]} are mutually exclusive"
                call.warn(f"warning: {clash}, ignoring previous {earlier} value")
            last = flag
    for flag in _GROUPINGS:
        if flag != last:
            setattr(call.options, flag, None)


def _delimited(source: Channel, delimiter: bytes) -> Iterator[list[str]]:
    for item in source.lines(delimiter):
        yield [decode(item.partition(b"\0")[0])]


class _Words:
    """Splits input into the items of each line. A blank at a line's end, or a backslash, carries it on to the next."""

    def __init__(self, call: Call) -> None:
        self.call = call
        self.whole_lines = call.options.replace is not None
        self.words: list[str] = []
        self.word: list[str] | None = None  # the pieces of one that is unfinished

    def lines(self, source: Channel) -> Iterator[list[str]]:
        last = self.call.options.eof or None
        for words in self._all_lines(source):
            if last in words:
                yield words[: words.index(last)]
                return
            if words:
                yield words

    def _all_lines(self, source: Channel) -> Iterator[list[str]]:
        joins_lines = self.call.options.max_lines
        for data in source.lines():
            if b"\0" in data:
                self.call.warn("WARNING: a NUL character occurred in the input; did you mean to use --null?")
            if len(data) > LINE_BYTES:
                self.call.budget.check_words(data.count(b" ") // 10)  # a list of them all must fit in memory
            line = decode(data)
            if self.word is None and not (self.whole_lines or any(map(line.__contains__, "'\"\\\0"))):
                self.words += filter(None, line.lstrip(" \t\r\f\v").replace("\t", " ").split(" "))
            elif quote := self._scan(line):
                yield self.words
                kind = "single" if quote == "'" else "double"
                raise Failure(
                    f"unmatched {kind} quote; by default quotes are special to xargs unless you use the -0 option"
                )
            if not (joins_lines and (self.word is not None or line.endswith((" ", "\t")))):
                words, self.words = self.words, []
                yield words
        self._end_word()
        yield self.words

    def _scan(self, line: str) -> str:
        """Take in a line that needs care. Gives the quote that it leaves open, if any."""
        characters, quote = iter(line), ""
        for character in characters:
            self.call.tick()
            if self.word is None:
                if character in " \t\r\f\v":
                    continue
                self.word = []
            if character == quote or (not quote and character in "'\""):
                quote = "" if quote else character
            elif not quote and character == "\\":
                self.word.append(escaped := next(characters, "\n"))
                if escaped == "\n":
                    return ""
            elif not quote and character in " \t" and not self.whole_lines:
                self._end_word()
            else:
                self.word.append(character)
        if not quote:
            self._end_word()
        return quote

    def _end_word(self) -> None:
        if self.word is not None:
            self.words.append("".join(self.word).partition("\0")[0])
            self.word = None


def _longest_command(call: Call) -> int:
    return min(int(call.options.max_chars), 16 * LINE_BYTES)


def _length(words: Iterable[str]) -> int:
    return sum(len(encode(word)) + 1 for word in words)


def _replaced(call: Call, command: list[str], lines: Iterator[list[str]]) -> Iterator[list[str]]:
    marker = call.options.replace
    if not marker:
        raise Failure("command too long")
    uses = sum(word.count(marker) for word in command[1:])
    room = call.options.max_chars - _length(command)
    for words in lines:
        for item in words:
            call.budget.check_size(uses * len(item))
            if uses * (len(item) - len(marker)) > room:
                raise Failure("argument line too long")
            yield [command[0], *[word.replace(marker, item) for word in command[1:]]]


def _batches(call: Call, command: list[str], lines: Iterator[list[str]]) -> Iterator[list[str]]:
    options = call.options
    room = _longest_command(call) - _length(command)
    if room < 0:
        raise Failure("cannot fit single argument within argument list size limit")
    batch: list[str] = []
    size = line_count = 0
    any_item = False
    try:
        for words in lines:
            for word in words:
                any_item, length = True, (len(word) if word.isascii() else len(encode(word))) + 1
                if length > room:
                    raise Failure("argument line too long")
                if size + length > room:
                    if options.max_lines or (options.exit and options.max_args):
                        batch = []
                        raise Failure("argument list too long")
                    yield command + batch
                    batch, size = [], 0
                batch.append(word)
                size += length
                if len(batch) == options.max_args:
                    yield command + batch
                    batch, size = [], 0
            line_count += 1
            if line_count == options.max_lines and batch:
                yield command + batch
                batch, size, line_count = [], 0, 0
    except Failure:
        if batch:
            yield command + batch
        raise
    if batch or not (any_item or options.no_run_if_empty):
        yield command + batch


def _announce(call: Call, argv: list[str]) -> None:
    options = call.options
    call.tick()
    if options.verbose or options.interactive:
        call.stderr.write(encode(" ".join(map(quote_argument, argv)) + "\n" * (not options.interactive)))
    if options.interactive:
        raise Failure("failed to open /dev/tty for reading: No such device or address")


def _run(call: Call, argv: list[str], slot: int = 0, stdout: Stream | None = None) -> int:
    options = call.options
    env = {**call.env, options.process_slot_var: str(slot)} if options.process_slot_var else None
    stdin = b"" if options.arg_file == "-" else None
    stderr = stdout if call.stderr.stream is call.stdout.stream else None
    return call.run(argv, stdin=stdin, stdout=stdout, stderr=stderr, env=env, wording="{name}: {reason}")


def _judge(call: Call, name: str, status: int) -> bool:
    """Take note of a command's status, and say whether to go on."""
    if status in (126, 127) and not call.can_run(name):
        call.status = status
    elif status == 255:
        call.error(f"{name}: exited with status 255; aborting", 124)
    elif status == BROKEN_PIPE:
        call.error(f"{name}: terminated by signal 13", 125)
    else:
        call.status = call.status or (123 if status else 0)
        return True
    return False
