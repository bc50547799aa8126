"""Reading input into variables. Nothing is consumed beyond what is asked for."""

from __future__ import annotations

from functools import lru_cache

from vcli.core.streams import CLOSED, Channel, Stream
from vcli.lib.caching import LONGEST_KEPT
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode, split_lines
from vcli.limits import Budget, Killed
from vcli.shell import variables
from vcli.shell.builtins import builtin, parse_flags
from vcli.shell.control import deeper
from vcli.shell.expansion.characters import in_locale
from vcli.shell.expansion.fields import blanks_in, delimiter, separators
from vcli.shell.values import DEFAULT_IFS, ELEMENT_COST, parse_integer
from vcli.syntax.words import is_name, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process

_TIMED_OUT = 142
_MASK = "\0"  # stands for an escaped character while a line is split. The line itself has none by then


def _count(flags: dict[str, str], letter: str, complaint: str) -> int | None:
    if letter not in flags:
        return None
    number = parse_integer(flags[letter])
    if number is None or number < 0:
        raise Failure(f"{flags[letter]}: {complaint}")
    return number


def _terminator(flags: dict[str, str]) -> bytes:
    return encode(flags.get("d", "\n"))[:1] or b"\0"


def _input(sh: Process, descriptor: int | None) -> Stream:
    if descriptor is not None and descriptor not in sh.fds:
        raise Failure(f"{descriptor}: invalid file descriptor: Bad file descriptor")
    return sh.fds.get(descriptor or 0, CLOSED)


class _Request:
    """The arguments of `read`, parsed."""

    def __init__(self, args: tuple[str, ...]) -> None:
        if sum(map(len, args)) > LONGEST_KEPT:
            _request.cache_clear()  # so that it holds one large request at most
        flags, self.names = parse_flags(list(args), "a:d:ei:n:N:p:rst:u:")
        self.array, self.prompt, self.raw, self.exact = flags.get("a"), flags.get("p"), "r" in flags, "N" in flags
        self.count = _count(flags, ["n", *[letter for letter in flags if letter in "nN"]][-1], "invalid number")
        self.descriptor = _count(flags, "u", "invalid file descriptor specification")
        self.terminator = b"" if self.exact else _terminator(flags)
        if self.terminator == b"\\" and not self.raw:
            self.terminator = b""
        if "t" in flags and not regex(r"[0-9]+\.?[0-9]*|\.[0-9]+").fullmatch(flags["t"]):
            raise Failure(f"{flags['t']}: invalid timeout specification")
        self.seconds = float(flags["t"]) if "t" in flags else None
        if self.array is not None and not is_name(self.array):
            raise Failure(f"`{self.array}': not a valid identifier")
        self.invalid = [name for name in self.names if not variables.split_reference(name)]
        if self.invalid and self.invalid[0] == self.names[0]:
            raise Failure(f"`{self.invalid[0]}': not a valid identifier")


_request = lru_cache(maxsize=64)(_Request)


@builtin(
    "read",
    "Read a line, and split it among variables",
    "[-ers] [-a array] [-d delim] [-i text] [-n nchars] [-N nchars] [-p prompt] [-t timeout] [-u fd] [name ...]",
)
def read(sh: Process, args: list[str]) -> int:
    request = _request(tuple(args))
    stream = _input(sh, request.descriptor)
    if request.seconds == 0:
        return 0 if _is_ready(stream) else 1
    if request.prompt and stream.is_terminal:
        sh.write_error(request.prompt)
    try:
        if request.count is None and request.seconds is None and request.terminator:
            data, status = _read_line(stream, sh.budget, request)
        else:
            data, status = _read_characters(sh, stream, request)
    except OSError as error:
        raise Failure(f"read error: {request.descriptor or 0}: {error.strerror}") from None
    _store(sh, request, decode(data).replace("\0", ""))
    return status


def _is_ready(stream: Stream) -> bool:
    return stream.position < len(stream.buffer) or stream.is_ready


def _read_line(stream: Stream, budget: Budget, request: _Request) -> tuple[bytes, int]:
    terminator = request.terminator
    line = stream.read_line(budget, terminator)
    if not request.raw and line.endswith(b"\\" + terminator):
        whole, last = bytearray(line), line
        while last.endswith(terminator) and (len(last) - 1 - len(last[:-1].rstrip(b"\\"))) % 2:
            whole += (last := stream.read_line(budget, terminator))
            budget.tick()
            budget.check_size(len(whole))
        return (bytes(whole[:-1]), 0) if last.endswith(terminator) else (bytes(whole), 1)
    return (line[:-1], 0) if line.endswith(terminator) else (line, 1)


def _read_characters(sh: Process, stream: Stream, request: _Request) -> tuple[bytes, int]:
    """What came before a timeout is kept."""
    data, budget = bytearray(), sh.budget if request.seconds is None else sh.budget.child(request.seconds)
    try:
        status = _gather(data, stream, budget, request, by_bytes=len(in_locale(sh, "é")) > 1)
    except Killed as killed:
        if budget is sh.budget or killed.budget is not budget:
            raise
        status = _TIMED_OUT
    return bytes(data), status


def _gather(data: bytearray, stream: Stream, budget: Budget, request: _Request, by_bytes: bool) -> int:
    left, escaped = -1 if request.count is None else request.count, False
    while left:
        budget.tick()
        budget.check_size(len(data))
        character = stream.take(budget, 1)
        if not character:
            return 1
        if character == request.terminator and not escaped:
            break
        for _ in range(0 if by_bytes else sum(character >= lead for lead in (b"\xc2", b"\xe0", b"\xf0"))):
            character += stream.take(budget, 1)
        data += character
        joins_lines = escaped and character == b"\n"
        escaped = character == b"\\" and not escaped and not request.raw
        left -= not (escaped or joins_lines or character == b"\0")
    return 0


def _store(sh: Process, request: _Request, line: str) -> None:
    names, escaped = request.names, ""
    if not request.raw and "\\" in line:
        sh.budget.check_words(line.count("\\") // 2)
        escape = regex(r"(?s)\\(.?)")
        escaped = "".join(escape.findall(line)).replace("\n", "")
        line = escape.sub(lambda found: _MASK if found[1].strip("\n") else "", line)
    ifs = "" if request.exact or not (names or request.array) else separators(sh)
    most = sh.budget.limits.words + 1 if request.array else len(names)
    values = _split(line, ifs, most) if ifs else [line] if line else []
    if escaped:
        characters = iter(escaped)
        takes_rest = ifs and len(values) == most and delimiter(ifs).search(values[-1])
        values = [regex(_MASK).sub(lambda _: next(characters), value) for value in values]
        if takes_rest:  # bash then strips even the blanks that were escaped
            values[-1] = values[-1].rstrip(blanks_in(ifs))
    if request.array:
        _check_indexed(sh, request.array)
        sh.budget.check_words(len(values))
        variables.assign_array(sh, request.array, values)
        return
    for name, value in zip(names or ["REPLY"], values + [""] * (len(names) + 1 - len(values)), strict=False):
        if isinstance(sh.variables.get(name), str) and not sh.watched:
            sh.variables[name] = value
        elif name in request.invalid:
            raise Failure(f"`{name}': not a valid identifier")
        else:
            variables.assign(sh, name, value)


def _check_indexed(sh: Process, name: str) -> None:
    if "A" in variables.flags_of(sh, variables.resolve(sh, name)):
        raise Failure(f"{name}: not an indexed array")


def _split(line: str, ifs: str, most: int) -> list[str]:
    """At most `most` fields. The last takes the rest of the line, less a separator that only ends it."""
    if len(ifs) == 1 and not ifs.isspace():
        values = line.split(ifs, most - 1)
        if values[-1].find(ifs) == len(values[-1]) - 1:
            values[-1] = values[-1][:-1]
            return values if len(values) == most or values[-1] else values[:-1]
        return values
    line = line.strip(blanks_in(ifs))
    if ifs == DEFAULT_IFS and line.isascii() and line.isprintable():  # else `split` would know other blanks than bash's
        return line.split(None, most - 1)
    pattern = delimiter(ifs)
    values = pattern.split(line, most - 1)[::2] if most > 1 else [line]
    if not values[-1]:
        values.pop()
    elif values[-1][-1] in ifs and (found := pattern.search(values[-1])) and found.end() == len(values[-1]):
        values[-1] = values[-1][: found.start()]
    return values


@builtin(
    "mapfile",
    "Read lines into an array",
    "[-d delim] [-n count] [-O origin] [-s count] [-t] [-u fd] [-C callback] [-c quantum] [array]",
)
def mapfile(sh: Process, args: list[str]) -> int:
    flags, operands = parse_flags(args, "d:n:O:s:tu:C:c:")
    name = operands[0] if operands else "MAPFILE"
    origin, quantum = _count(flags, "O", "invalid array origin"), _count(flags, "c", "invalid callback quantum") or 5000
    if not is_name(name):
        raise Failure(f"`{name}': not a valid identifier") if name else Failure("empty array variable name", 2)
    if flags.get("c") == "0":
        raise Failure("0: invalid callback quantum")
    _check_indexed(sh, name)
    lines = _read_lines(sh, flags)
    if origin is None and "C" not in flags:
        variables.assign_array(sh, name, lines)
        return 0
    variables.assign_array(sh, name, [], append=origin is not None)
    for count, line in enumerate(lines, 1):
        sh.budget.tick()
        index = (origin or 0) + count - 1
        if "C" in flags and count % quantum == 0:
            _call_back(sh, flags["C"], index, line)
        variables.assign_array(sh, name, [(str(index), False, line)], append=True)
    return 0


def _read_lines(sh: Process, flags: dict[str, str]) -> list[str]:
    skipped, wanted = _count(flags, "s", "invalid line count") or 0, _count(flags, "n", "invalid line count")
    stream = _input(sh, _count(flags, "u", "invalid file descriptor specification"))
    terminator, channel = _terminator(flags), Channel(stream, sh.budget)
    lines: list[str] = []
    size = 0
    try:
        for block in iter(lambda: channel.readline(terminator), b"") if wanted else channel.blocks(terminator):
            more = split_lines(block, terminator)
            if "t" not in flags:
                more = [line + terminator for line in more[:-1]] + [more[-1] + terminator * block.endswith(terminator)]
            more, skipped = more[skipped:], max(skipped - len(more), 0)
            size += sum(map(len, more)) + ELEMENT_COST * len(more)
            sh.budget.check_size(size)
            lines += map(decode, [line.partition(b"\0")[0] for line in more] if b"\0" in block else more)
            if wanted and len(lines) == wanted:
                break
    except OSError:
        pass  # bash takes input that cannot be read for empty
    return lines


def _call_back(sh: Process, callback: str, index: int, line: str) -> None:
    from vcli.lib.quoting import single_quoted

    deeper(sh, lambda sh: sh.run_text(f"{callback} {index} {single_quoted(line)}"))


readarray = builtin("readarray", "The same as mapfile", mapfile.usage)(mapfile.function)
