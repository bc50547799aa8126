"""The inputs of a run: its files as one text, read a block at a time, as JSON values or as lines."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from itertools import islice
from json import JSONDecodeError, JSONDecoder

from vcli.lib.collector import without_collector
from vcli.verbs.jq.numbers import literal
from vcli.verbs.jq.run import BATCH, SLOT
from vcli.verbs.jq.values import JqError, decode_lossily, from_argument
from vcli.verbs.jq.windows import BLANKS, WindowScanner, footprint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from vcli.core.call import Call
    from vcli.limits import Budget
    from vcli.verbs.jq.values import Value
    from vcli.verbs.jq.windows import Scan

NEGATIVE_ZERO = re.compile(r"-0(?![\w.-])")
LONE_SURROGATE = r"(?i)\\ud(?:[89ab]..(?!\\ud[c-f])|[c-f](?<!(?<!\\)\\ud[89ab]..\\ud[c-f]))"
RECORD_SEPARATOR = "\x1e"
# What jq decodes as one string, for `decode_lossily`.
JSON_STRINGS, BARE_LINES, WHOLE_LINES = (r'[^"\\]', '"'), (".", r"\n|\Z"), (r"(?:(?<!\n)(?s:.))", r"(?<=\n)|\Z")
LONG_TEXT = 4 << 20
LONG_VALUE = 128 << 10
GROWTH = 16  # an unfinished value is read again from its start, with this many times the text, or its square
_scan_plain: Scan = JSONDecoder(parse_float=literal).scan_once  # type: ignore[attr-defined]


class ParseError(JqError):
    """The input is not JSON. `path` leads to the place of the fault."""

    def __init__(self, message: str, path: list[Value]) -> None:
        self.value = message
        self.path = path


def _fast_scanner(text: str) -> Scan | None:
    """The json module's scanner, unless it would accept something in `text` that jq reads differently."""
    if "\\" in text and ("\\ud" in text or "\\uD" in text) and re.search(LONE_SURROGATE, text):
        return None
    if NEGATIVE_ZERO.search(text):
        decoder = JSONDecoder(parse_float=literal, parse_int=lambda digits: int(digits) or literal(digits))
        return decoder.scan_once  # type: ignore[attr-defined, no-any-return]
    return _scan_plain


class Reader:
    """Reads from `pieces`, each a file's name and its next lines; and knows where it is, for messages."""

    def __init__(self, pieces: Iterable[tuple[str, str]], budget: Budget) -> None:
        self._pieces = iter(pieces)
        self._budget = budget
        self._text = ""  # what is at hand; it starts at the start of a line
        self._position = 0  # the end of the last value
        self._finished = False
        self._lines_dropped = 0
        self._files: list[tuple[int, int, str]] = []  # where each begins: in the text, and in lines overall
        self._counted = (0, 0)  # a place in the text, and the newlines before it

    def location(self) -> tuple[str | None, int]:
        """The current file, and how many of its lines have been read."""
        while len(self._files) > 1 and self._files[1][0] < self._position:
            del self._files[0]
        if not self._files:
            return None, 0
        _, lines_before, name = self._files[0]
        counted, lines = self._counted
        if counted < self._position:
            end = self._text.find("\n", self._position - 1) + 1 or len(self._text)
            lines += self._text.count("\n", counted, end)
            self._counted = end, lines
        return name, self._lines_dropped + lines - lines_before

    def lines(self) -> Iterator[str]:
        while self._read_more():
            *lines, _ = self._text.split("\n")
            for line in lines:
                self._position += len(line) + 1
                yield line
        if last := self._text[self._position :]:
            self._position = len(self._text)
            yield last

    def whole_text(self) -> str:
        while self._read_more():
            pass
        self._position = len(self._text)
        return self._text

    def values(self) -> Iterator[Value]:
        skip_blanks, scanned, scan = BLANKS.match, None, None
        while True:
            text = self._text
            start = skip_blanks(text, self._position).end()  # type: ignore[union-attr]
            if start == len(text):
                self._position = start
                if self._read_more():
                    continue
                return
            if is_first := text is not scanned:
                scanned, scan = text, _fast_scanner(text)
                if scan and len(text) > LONG_TEXT:
                    scan = WindowScanner(scan, self._budget).scan
            if scan:
                try:
                    value, end = without_collector(scan, text, start) if is_first else scan(text, start)
                except (StopIteration, ValueError, RecursionError) as error:
                    stopped_at = error.pos if isinstance(error, JSONDecodeError) else getattr(error, "value", 0)
                    if stopped_at == len(text) and self._read_more():
                        continue
                    if isinstance(error, JSONDecodeError):
                        scan = None  # making that error counts the lines before it: too slow to repeat
                else:
                    if text[end - 1] in '}]"' or text.startswith(("\n", " ", "\r"), end):
                        self._position = end
                        yield value
                        continue
            yield from self._scan_slowly(start)

    def events(self, errors_as_values: bool) -> Iterator[Value]:
        """What `--stream` gives."""
        while True:
            start = BLANKS.match(self._text, self._position).end()  # type: ignore[union-attr]
            if start < len(self._text):
                try:
                    yield from self._scan_slowly(start, streaming=True)
                except ParseError as error:
                    if not errors_as_values:
                        raise
                    yield [error.value, error.path]
                    return
            elif not self._read_more():
                return

    def records(self, warn: Callable[[str], None]) -> Iterator[Value]:
        """What `--seq` gives: the values after each record separator. A bad record is passed over."""
        from vcli.verbs.jq.scanner import BadJson, Scanner

        text = self.whole_text()
        for record in re.finditer(f"{RECORD_SEPARATOR}([^{RECORD_SEPARATOR}]*)", text):
            body, end, last = record[1], 0, record.end() == len(text)
            try:
                while BLANKS.match(body, end).end() < len(body):  # type: ignore[union-attr]
                    value, end = Scanner(self._budget).scan(body, end)
                    if end == len(body) and body[-1].isdigit():
                        raise BadJson("Potentially truncated top-level numeric value", end, at_end=True)
                    yield value
            except BadJson as error:
                if error.at_end and not last:
                    reason = error.reason if error.reason.startswith("Potentially") else "Truncated value"
                    error = BadJson(reason, error.position + 1)
                error.position += record.start(1)
                warn(f"ignoring parse error: {error.message(text)}")

    def _scan_slowly(self, start: int, streaming: bool = False) -> Iterator[Value]:
        """The value at `start`, or its events; or nothing, after fetching more of it."""
        from vcli.verbs.jq.scanner import BadJson, Scanner

        events: list[Value] = []
        scanner = Scanner(self._budget, events if streaming else None)
        try:
            value, self._position = scanner.scan(self._text, start, self._finished)
        except BadJson as error:
            if error.at_end and not self._finished:
                self._read_more()
                return
            yield from events
            self._position = error.position
            raise ParseError(error.message(self._text, self._lines_dropped), scanner.path) from None
        yield from events if streaming else (value,)

    def _read_more(self) -> bool:
        """Drop the lines that are done with, and fetch more. False at the end of the last file."""
        parts = [self._text]
        size, lines = len(self._text), self._lines_dropped + self._text.count("\n")
        begun = size - self._position
        wanted = size + min(begun * GROWTH ** (1 + (begun > LONG_VALUE)), self._budget.limits.value_bytes // 2)
        for name, piece in self._pieces:
            if not piece:
                self._files.append((size, lines, name))
                continue
            parts.append(piece)
            size, lines = size + len(piece), lines + piece.count("\n")
            self._budget.check_size(size - self._position)
            if size > wanted:
                break
        else:
            self._finished = True
        if len(parts) == 1:
            return False
        done = self._text.rfind("\n", 0, self._position) + 1
        self._lines_dropped += self._text.count("\n", 0, done)
        self._files = [(offset - done, before, name) for offset, before, name in self._files]
        parts[0] = self._text[done:]
        self._text, self._position, self._counted = "".join(parts), self._position - done, (0, 0)
        return True


def parse_all(text: str, budget: Budget) -> list[Value]:
    if len(text) > LONG_TEXT and not text.startswith('"'):
        budget.check_size(footprint(text, budget))
    return _gathered(Reader([("", text)] if text else [], budget).values(), budget)


def _gathered(values: Iterator[Value], budget: Budget) -> list[Value]:
    gathered = list(islice(values, BATCH))
    while len(gathered) >= BATCH and (more := list(islice(values, BATCH))):
        budget.tick()
        gathered += more
        budget.check_size(SLOT * len(gathered))
    return gathered


def parse_one(text: str, budget: Budget) -> Value:
    """The one value in `text`, as `fromjson` reads it."""
    try:
        values = parse_all(text, budget)
    except ParseError as error:
        reason = error.value
    else:
        if len(values) == 1:
            return values[0]
        reason = "Unexpected extra JSON values" if values else "Expected JSON value"
    raise JqError(f"{reason} (while parsing '{text}')")


class Inputs:
    """What the program is run on, and what `input` takes from. The flags of `call` say how `names` are read."""

    def __init__(self, call: Call, names: list[str]) -> None:
        self.unreadable = False
        self.report: Callable[[int], None] = lambda size: None  # is told of the room that each piece may take
        self._call = call
        self.reader = Reader(self._pieces(names or ["-"]), call.budget)
        options, reader = call.options, self.reader
        if options.raw_input:
            self.values: Iterator[Value] = self._slurped_text() if options.slurp else reader.lines()
            return
        if options.stream or options.stream_errors:
            values = reader.events(options.stream_errors)
        else:
            values = reader.records(call.warn) if options.seq else reader.values()
        self.values = self._slurped(values) if options.slurp else values

    def _slurped_text(self) -> Iterator[str]:
        yield self.reader.whole_text()

    def _slurped(self, values: Iterator[Value]) -> Iterator[Value]:
        yield _gathered(values, self._call.budget)

    def _pieces(self, names: list[str]) -> Iterator[tuple[str, str]]:
        """An empty piece announces each file."""
        call, total = self._call, 0
        raw, slurp = call.options.raw_input, call.options.slurp
        strings = JSON_STRINGS if not raw else WHOLE_LINES if slurp else BARE_LINES
        may_have_bom = not raw
        for name in names:
            try:
                source = call.input(name)
            except OSError as error:
                self.unreadable = True
                what = "" if isinstance(error, IsADirectoryError) else f"Could not open file {name}: "
                call.warn(f"error: {what}{error.strerror}")
                continue
            shown = "<stdin>" if name == "-" else from_argument(name)
            yield shown, ""
            for block in source.blocks():
                if text := decode_lossily(block.removeprefix(BOM_UTF8) if may_have_bom else block, *strings):
                    if slurp:
                        total += len(block) if raw else footprint(text, call.budget)
                        call.budget.check_size(total)
                    self.report(min(4 * len(block), call.budget.limits.value_bytes))
                    yield shown, text
                may_have_bom = False
