"""head and tail."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.core.streams import BLOCK, BytesSource, Channel, FileStream
from vcli.core.verb import Verb
from vcli.fs.nodes import File
from vcli.lib.problems import Failure
from vcli.lib.sizes import parse_size
from vcli.verbs.text.common import CANNOT_OPEN, DIGITS, ZERO_TERMINATED, one_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call, Process

_PAGE = 8192  # what GNU head reads at a time, and so what it takes from a pipe that others read after it
_POLL_SECONDS = 0.02
_SHARED_OPTIONS = (
    Option("-q", "--quiet", "--silent", dest="headers", const=False, help="never print file names"),
    Option("-v", "--verbose", dest="headers", help="always print file names"),
    ZERO_TERMINATED,
)


class _Amount:
    """The last of -n and -c. `end` is what ends a line, or empty where bytes are counted."""

    def __init__(self, call: Call) -> None:
        unit, text = "lines", "10"
        for dest, value in call.options.given:
            if dest in ("lines", "bytes"):
                unit, text = dest, value.strip()
        self.sign = text[:1] if text[:1] in "+-" else ""
        self.end: bytes = call.options.end if unit == "lines" else b""
        try:
            self.count = parse_size(text[len(self.sign) :])
        except ValueError:
            raise Failure(f"invalid number of {unit}: ‘{text}’") from None


class _WithOldForms(Verb):
    def run(self, process: Process, name: str, args: list[str]) -> int:
        """Rewrite `-5c`, and tail's `+2` and `-20f`, as flags."""
        signs = "-" if self is head else "+-" if _is_one_file_at_most(args[1:]) else ""
        if args and args[0][:1] in signs and args[0][1:2].isdigit():
            letters = args[0][1:].lstrip(DIGITS)
            if (unit := letters.removesuffix("f")) in ("", "l", "c"):
                count = args[0].removesuffix(letters).removeprefix("-")
                args = ["-c" if unit == "c" else "-n", count, *["-f"] * (unit != letters), *args[1:]]
        return super().run(process, name, args)


def _is_one_file_at_most(args: list[str]) -> bool:
    return len(args) <= 2 if args[:1] == ["--"] else len(args) <= 1 and not any(a[:1] == "-" != a for a in args)


def _head(call: Call) -> None:
    amount = _Amount(call)
    for source in _titled_inputs(call):
        if amount.sign == "-":
            _hold_back(source, amount.count, amount.end, call.stdout.write)
        elif (rest := _pass_first(source, amount.count, amount.end, call.stdout.write)) and _is_file(source):
            source.unread(rest)


def _tail(call: Call) -> None:
    if call.options.misplaced:
        raise Failure(f"option used in invalid context -- {call.options.misplaced[0]}")
    amount = _Amount(call)
    files = []
    for source in _titled_inputs(call):
        if amount.sign == "+":
            source.unread(_pass_first(source, amount.count - 1, amount.end, _discard))
            for chunk in source.chunks(-1):
                call.stdout.write(chunk)
        else:
            call.stdout.write(_hold_back(source, amount.count, amount.end, None))
        if _is_file(source):
            files.append(source)
    if call.options.follow == "name":
        opened = {source.name for source in files}
        files += [Channel(BytesSource(), call.budget, name) for name in call.args if name not in {"-", *opened}]
    if call.options.follow and files:
        _follow(call, files)


head = _WithOldForms(
    "head",
    "Print the start of files",
    _head,
    (
        Option("-n", "--lines", "-NUM", value="N", help="N lines (10); with -N, all but the last N"),
        Option("-c", "--bytes", value="N", help="N bytes; with -N, all but the last N"),
        *_SHARED_OPTIONS,
    ),
    usage="[FILE]...",
)
tail = _WithOldForms(
    "tail",
    "Print the end of files",
    _tail,
    (
        Option("-n", "--lines", value="N", help="the last N lines (10); with +N, from line N on"),
        Option("-NUM", value="N", dest="misplaced", help="as -n NUM, when all that follows is one file at most"),
        Option("-c", "--bytes", value="N", help="the last N bytes; with +N, from byte N on"),
        Option("-f", dest="follow", const="descriptor", help="keep printing what is added to the files"),
        Option("-F", dest="follow", const="name", help="as -f, and go over to a new file of the same name"),
        Option(
            "--follow",
            value="HOW",
            optional=True,
            const="descriptor",
            convert=one_of("descriptor", "name"),
            help="descriptor as -f, or name as -F",
        ),
        Option("-s", "--sleep-interval", value="SECONDS", convert=float, help="the pause between looks, for -f"),
        *_SHARED_OPTIONS,
    ),
    usage="[FILE]...",
)


def _is_file(source: Channel) -> bool:
    return isinstance(source.stream, FileStream)


def _discard(data: bytes) -> None:
    pass


def _title(call: Call, name: str, first: bool = False) -> None:
    headers = call.options.headers
    if len(call.args) > 1 if headers is None else headers:
        call.print(("" if first else "\n") + f"==> {'standard input' if name == '-' else name} <==")


def _titled_inputs(call: Call) -> Iterator[Channel]:
    first = True
    for name in call.args or ["-"]:
        try:
            source = call.input(name)
        except IsADirectoryError:
            _title(call, name, first)
            call.error(f"error reading '{name}': Is a directory")
        except OSError as error:
            call.error(CANNOT_OPEN.format(name=name, reason=error.strerror))
            continue
        else:
            _title(call, name, first)
            yield source
        first = False


def _pass_first(source: Channel, count: int, end: bytes, write: Callable[[bytes], None]) -> bytes:
    """Hand the first `count` lines or bytes to `write`, and give what was read beyond them."""
    while count > 0 and (chunk := source.stream.take(source.budget, _PAGE if end else min(count, BLOCK))):
        source.budget.tick()
        found = chunk.count(end) if end else len(chunk)
        if end and found >= count:
            rest = chunk.split(end, count)[-1]
            write(chunk[: len(chunk) - len(rest)])
            return rest
        write(chunk)
        count -= found
    return b""


def _hold_back(source: Channel, count: int, end: bytes, release: Callable[[bytes], None] | None) -> bytes:
    """Give the last `count` lines or bytes, and hand all before them to `release`."""
    held: list[bytes] = []
    size = kept = 0

    def trim() -> bytes:
        data = b"".join(held)
        start = _start_of_last_lines(data, count, end) if end else max(len(data) - count, 0)
        if release:
            release(data[:start])
        source.budget.check_size(len(data) - start)
        return data[start:]

    for chunk in source.chunks(-1):
        held.append(chunk)
        size += len(chunk)
        if size > 2 * kept + BLOCK:  # so that a long tail is not copied for each chunk
            held = [trim()]
            size = kept = len(held[0])
    return trim()


def _start_of_last_lines(data: bytes, count: int, end: bytes) -> int:
    if not count:
        return len(data)
    for stop in range(len(data) - 1, 0, -_PAGE):
        start = max(stop - _PAGE, 0)
        if (found := data.count(end, start, stop)) >= count:
            return start + len(data[start:stop].rsplit(end, count)[0]) + 1
        count -= found
    return 0


def _reopen(call: Call, source: Channel) -> None:
    """Go over to the file that has the name now, if that is another."""
    stream, node = source.stream, call.fs.lookup(source.name)
    was_open = isinstance(stream, FileStream)
    if isinstance(node, File) and not (isinstance(stream, FileStream) and stream.handle.node.inode == node.inode):
        call.warn(f"'{source.name}' has {'been replaced' if was_open else 'appeared'};  following new file")
        source.stream = call.open(source.name).stream


def _follow(call: Call, files: list[Channel]) -> None:
    latest = files[-1]
    while True:
        call.budget.sleep(max(call.options.sleep_interval or 0, _POLL_SECONDS))
        for source in files:
            if call.options.follow == "name" and source.name != "-":
                _reopen(call, source)
            stream = source.stream
            if isinstance(stream, FileStream) and len(stream.handle.read()) < stream.offset:
                call.warn(f"{source.name}: file truncated")
                stream.seek(0)
            for chunk in source.chunks():
                if source is not latest:
                    _title(call, (latest := source).name)
                call.stdout.write(chunk)
