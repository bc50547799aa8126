"""numfmt and factor."""

from __future__ import annotations

import re
from fractions import Fraction
from itertools import count
from math import ceil, floor, gcd, trunc

from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.sizes import UNITS, parse_size
from vcli.lib.text import decode, encode
from vcli.verbs.text.common import BLANKS, ZERO_TERMINATED, cuttable_lines, one_of, parse_ranges, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call

_ROUNDINGS: dict[str, Callable[[Fraction], int]] = {
    "up": ceil,
    "down": floor,
    "from-zero": lambda value: ceil(value) if value > 0 else floor(value),
    "towards-zero": trunc,
    "nearest": lambda value: trunc(value + Fraction(1 if value > 0 else -1, 2)),
}
_SCALES = ("none", "si", "iec", "iec-i")
_PRIMES = (2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47)
_MOST_DIGITS = 200


@verb(
    "numfmt",
    "Convert numbers to and from sizes such as 1.5K",
    Option("--to", value="SCALE", default="none", convert=one_of(*_SCALES), help="si, iec or iec-i"),
    Option("--from", value="SCALE", dest="source", default="none", convert=one_of("auto", *_SCALES), help="also auto"),
    Option("--to-unit", value="N", default=1, convert=parse_size, help="the size of an output unit"),
    Option("--from-unit", value="N", default=1, convert=parse_size, help="the size of an input unit"),
    Option("--round", value="HOW", default="from-zero", convert=one_of(*_ROUNDINGS), help=", ".join(_ROUNDINGS)),
    Option("--format", value="FORMAT", default="%f", help="a printf format with one %f"),
    Option("--padding", value="N", default=0, convert=int, help="the width; below zero, align left"),
    Option("--suffix", value="TEXT", default="", help="add TEXT, and allow it in the input"),
    Option("--field", value="LIST", default="1", help="convert these fields"),
    Option("-d", "--delimiter", value="BYTE", help="what separates fields (blanks)"),
    Option("--header", value="N", optional=True, const=1, default=0, convert=int, help="pass on the first N lines"),
    Option(
        "--invalid",
        value="HOW",
        default="abort",
        convert=one_of("abort", "fail", "warn", "ignore"),
        help="at a bad number: abort, fail, warn or ignore",
    ),
    Option("--grouping", help="no effect in this locale"),
    ZERO_TERMINATED,
    usage="[NUMBER]...",
)
def numfmt(call: Call) -> None:
    options, converter = call.options, _Converter(call)
    lines = call.args or map(
        decode, cuttable_lines(call.input("-"), options.end, encode(options.delimiter or "") or BLANKS)
    )

    def pieces() -> Iterator[bytes]:
        for index, line in enumerate(lines):
            yield from map(encode, [line] if index < options.header and not call.args else converter.fields(line))
            yield options.end

    write_pieces(call.stdout, pieces())


class _Converter:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._options = options = call.options
        if not (options.to_unit and options.from_unit):
            raise Failure("invalid unit size: ‘0’")
        if options.delimiter is not None and len(encode(options.delimiter)) != 1:
            raise Failure("the delimiter must be a single character")
        self._fields = parse_ranges("1-" if options.field == "-" else options.field, "field")
        match = re.fullmatch(r"((?:%%|[^%])*)%([0' ]*)(-?\d{1,9})?(?:\.(\d{0,2}))?f((?:%%|[^%])*)", options.format)
        if not match:
            raise Failure(f"invalid format ‘{options.format}’, directive must be %[0]['][-][N][.][N]f")
        self._before, self._after = match[1].replace("%%", "%"), match[5]
        width = int(match[3] or 0)
        self._zeros = width if "0" in match[2] and width > 0 else 0
        self._padding = options.padding if self._zeros else width or options.padding
        self._precision = None if match[4] is None else int(match[4] or 0)
        call.budget.check_size(abs(self._padding) + self._zeros)

    def fields(self, line: str) -> Iterator[str]:
        delimiter = self._options.delimiter
        fields = line.split(delimiter) if delimiter else re.findall(r"([ \t]*+[^ \t]++|[ \t]++$|^$)[ \t]?", line)
        for index, field in enumerate(fields):
            if index:
                yield delimiter or " "
            if any(start <= index < stop for start, stop in self._fields):
                keeps_width = not delimiter and (index > 0 or field[:1] in " \t")
                field = self._checked(field, self._padding or len(field) * keeps_width)
            yield field

    def _checked(self, field: str, padding: int) -> str:
        try:
            text = self._shown(*self._read(field.lstrip(" \t").removesuffix(self._options.suffix)))
        except ValueError as error:
            mode = self._options.invalid
            if mode == "abort":
                raise Failure(str(error), 2) from None
            if mode != "ignore":
                self._call.error(str(error), 2 if mode == "fail" else 0)
            return field
        return f"{self._before}{text.rjust(padding).ljust(-padding)}{self._after}"

    def _read(self, text: str) -> tuple[Fraction, int]:
        """The value, and how many decimals it was written with."""
        source = self._options.source
        if not (match := re.match(r"(-?(?:\d*\.(\d+)|\d++(?!\.)))[ \t]*", text, re.ASCII)):
            raise ValueError(f"invalid number: ‘{text}’")
        if len(match[1]) > 33:
            raise ValueError(f"value too large to be converted: ‘{text}’")
        value, unit = Fraction(match[1]) * self._options.from_unit / self._options.to_unit, text[match.end() :]
        if not unit:
            return value, len(match[2] or "")
        if unit[0] in UNITS and source == "none":
            raise ValueError(f"rejecting suffix in input: ‘{text}’ (consider using --from)")
        if unit[0] not in UNITS or unit[1:] not in {"auto": ("", "i"), "iec-i": ("i",)}.get(source, ("",)):
            raise ValueError(f"invalid suffix in input: ‘{text}’")
        return value * (1024 if source == "iec" or unit[1:] else 1000) ** (UNITS.index(unit[0]) + 1), 0

    def _shown(self, value: Fraction, places: int) -> str:
        scale, rounded, unit = self._options.to, _ROUNDINGS[self._options.round], ""
        if scale == "none":
            places = places if self._precision is None else self._precision
            value = Fraction(rounded(value * 10**places), 10**places)
        else:
            base, power = 1000 if scale == "si" else 1024, 0
            while abs(value) >= base:
                value, power = value / base, power + 1
            kept = int(abs(value) < 10) if self._precision is None else min(3 * power, self._precision)
            value = Fraction(rounded(value * 10**kept), 10**kept)
            if abs(value) >= base:
                value, power = value / base, power + 1
            if power > len(UNITS):
                raise ValueError("value too large to be printed (cannot handle values > 999Y)")
            places = int(power > 0 and abs(value) < 10) if self._precision is None else self._precision
            unit = UNITS[power - 1] + "i" * (scale == "iec-i") if power else ""
        whole, fraction = divmod(round(abs(value) * 10**places), 10**places)
        number = "-" * (value < 0) + str(whole) + (f".{fraction:0{places}}" if places else "")
        return f"{number.zfill(self._zeros)}{unit}{self._options.suffix}"


@verb("factor", "Print the prime factors of numbers", usage="[NUMBER]...")
def factor(call: Call) -> None:
    for word in call.args or (decode(word) for line in cuttable_lines(call.input("-")) for word in line.split()):
        if re.fullmatch(rf" *\+?[0-9]{{1,{_MOST_DIGITS}}}", word):
            call.print(" ".join([f"{int(word)}:", *map(str, sorted(_factors(call, int(word))))]))
        else:
            call.error(f"‘{word}’ is not a valid positive integer")


def _factors(call: Call, number: int) -> Iterator[int]:
    pending = [number] if number > 1 else []
    while pending:
        call.tick()
        if _is_prime(number := pending.pop()):
            yield number
        else:
            divisor = next((prime for prime in _PRIMES if not number % prime), 0) or _rho_divisor(call, number)
            pending += divisor, number // divisor


def _is_prime(number: int) -> bool:
    """The Miller-Rabin test, which these bases make certain below 10**24."""
    if any(not number % prime for prime in _PRIMES):
        return number in _PRIMES
    twos = ((number - 1) & (1 - number)).bit_length() - 1
    for base in _PRIMES:
        power = pow(base, (number - 1) >> twos, number)
        if power != 1 and not any(pow(power, 1 << doubling, number) == number - 1 for doubling in range(twos)):
            return False
    return True


def _rho_divisor(call: Call, number: int) -> int:
    """A proper divisor of a composite number, by Pollard's method."""
    shifts = count(1)
    while True:
        shift, slow, fast, divisor = next(shifts), 2, 2, 1
        while divisor == 1:
            call.tick()
            slow = (slow * slow + shift) % number
            fast = ((fast * fast + shift) ** 2 + shift) % number
            divisor = gcd(slow - fast, number)
        if divisor != number:
            return divisor
