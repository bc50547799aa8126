"""csplit."""

from __future__ import annotations

from itertools import count

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.printf import INTEGER_LETTERS, Conversion, parse_format
from vcli.lib.problems import Failure
from vcli.lib.quoting import quote_name, quote_value
from vcli.lib.regex import RegexError, compile_regex
from vcli.lib.text import decode
from vcli.verbs.files.common import attempting


@verb(
    "csplit",
    "Cut a file before line N or /REGEX/[+-N]; %REGEX% skips to a line; {N} and {*} repeat",
    Option("-f", "--prefix", value="TEXT", default="xx", help="start the names with TEXT"),
    Option("-n", "--digits", value="N", convert=int, default=2, help="number them with N digits"),
    Option("-b", "--suffix-format", value="FORMAT", help="end the names with this printf format"),
    Option("-k", "--keep-files", help="keep the pieces after an error"),
    Option("-z", "--elide-empty-files", help="make no empty piece"),
    Option("--suppress-matched", help="leave out the lines that match"),
    Option("-s", "-q", "--quiet", "--silent", help="do not print the sizes"),
    usage="FILE PATTERN...",
)
def csplit(call: Call) -> None:
    path, *words = operands(call, 2)
    with attempting("cannot open", f"{quote_name(path)} for reading", quote=str):
        source = call.input(path)
    cutter = Cutter(call, source.read())
    patterns = _read_patterns(words)
    try:
        if all(cutter.apply(pattern) for pattern in patterns):
            cutter.write_piece(len(cutter.lines))
    except Failure:
        for name in () if call.options.keep_files else cutter.made:
            call.fs.remove(name)
        raise


class Pattern:
    """`number` is a line's, or with a regex the offset from the line that matches."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.repeats: int | None = 0  # None: as often as it fits
        self.regex = None
        self.skips = text.startswith("%")
        if not text.startswith(("/", "%")):
            self.number = self._integer(text, "invalid pattern")
            if self.number < 1:
                raise Failure(f"{text}: line number must be greater than zero")
            return
        expression, closed, offset = text[1:].rpartition(text[0])
        if not closed:
            raise Failure(f"{text}: closing delimiter '{text[0]}' missing")
        self.number = self._integer(offset or "0", "integer expected after delimiter")
        try:
            self.regex = compile_regex(expression, "basic")
        except RegexError as error:
            raise Failure(f"{quote_value(text)}: invalid regular expression: {error}") from None

    def _integer(self, digits: str, complaint: str) -> int:
        try:
            return int(digits)
        except ValueError:
            raise Failure(f"{quote_value(self.text)}: {complaint}") from None


def _read_patterns(words: list[str]) -> list[Pattern]:
    patterns: list[Pattern] = []
    last_line = 0
    for word in words:
        if patterns and word.startswith("{") and word.endswith("}") and (word == "{*}" or word[1:-1].isdecimal()):
            patterns[-1].repeats = None if word == "{*}" else int(word[1:-1][:20])
            continue
        patterns.append(pattern := Pattern(word))
        if pattern.regex is None:
            if pattern.number < last_line:
                raise Failure(f"line number {quote_value(word)} is smaller than preceding line number, {last_line}")
            last_line = pattern.number
    return patterns


class Cutter:
    def __init__(self, call: Call, data: bytes) -> None:
        self.call = call
        options = self.options = call.options
        *whole, unfinished = data.split(b"\n")
        self.lines = [line + b"\n" for line in whole] + [unfinished] * bool(unfinished)
        self.start = 0  # of the next piece
        self.searched = 0  # lines that a regex does not look at again
        self.made: list[str] = []
        self.suffix = parse_format(options.suffix_format or f"%0{options.digits}d")
        letters = [piece.letter for piece in self.suffix if isinstance(piece, Conversion)]
        if len(letters) != 1 or letters[0] not in INTEGER_LETTERS:
            raise Failure("the suffix needs exactly one % conversion, of an integer")

    def apply(self, pattern: Pattern) -> bool:
        """False once the input is used up."""
        for repetition in count() if pattern.repeats is None else range(pattern.repeats + 1):
            end = self._end_of_piece(pattern, repetition)
            if end is not None and self.start <= end < len(self.lines) + (pattern.regex is not None):
                if not pattern.skips:
                    self.write_piece(end)
                self.start = end + self.options.suppress_matched
                continue
            if not pattern.skips:
                self.write_piece(len(self.lines) if end is None else max(end, self.start))
            if end is None and pattern.repeats is None:
                return False
            reason = "match not found" if end is None else "line number out of range"
            raise Failure(f"{quote_value(pattern.text)}: {reason}{f' on repetition {repetition}' * (repetition > 0)}")
        return True

    def _end_of_piece(self, pattern: Pattern, repetition: int) -> int | None:
        if pattern.regex is None:
            return max(self.start, pattern.number * (repetition + 1) - 1)
        for index in range(max(self.start, self.searched), len(self.lines)):
            self.call.tick()
            if pattern.regex.test(decode(self.lines[index].removesuffix(b"\n")), self.call.budget):
                self.searched = index + max(0, pattern.number) + (pattern.number <= 0)
                return index + pattern.number
        return None

    def write_piece(self, end: int) -> None:
        call, data = self.call, b"".join(self.lines[self.start : end])
        call.tick()
        if data or not self.options.elide_empty_files:
            parts = [
                part if isinstance(part, str) else part.integer(len(self.made), call.budget) for part in self.suffix
            ]
            call.open(name := self.options.prefix + "".join(parts), "w").write(data)
            self.made.append(name)
            if not self.options.quiet:
                call.print(str(len(data)))
