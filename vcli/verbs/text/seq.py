"""seq and yes: verbs that make lines."""

from __future__ import annotations

from vcli.core.operands import operands
from vcli.core.options import Option, OptionParser, UsageError
from vcli.core.streams import BLOCK
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.text.common import DIGITS, each_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call

_MOST_DIGITS = 1000
_ENDLESS = 10 ** (2 * _MOST_DIGITS + 1)
_OPTIONS = (
    Option("-s", "--separator", value="TEXT", default="\n", help="put TEXT between the numbers"),
    Option("-w", "--equal-width", help="pad with zeros to one width"),
    Option("-f", "--format", value="FORMAT", help="a printf format with one %f, %g or %e"),
)
_PARSER = OptionParser(_OPTIONS, stop_at_operand=True, usage_status=1)


@verb("seq", "Print a sequence of numbers", *_OPTIONS, usage="[FIRST [STEP]] LAST", raw=True)
def seq(call: Call) -> None:
    options, call.args = _PARSER.parse(_negative_numbers_as_operands(call.args))
    *leading, last_text = operands(call, 1, 3)
    first_text, step_text, *_ = *leading, "1", "1"
    first, step, last = _Number(first_text), _Number(step_text), _Number(last_text)
    if not step.units:
        raise UsageError(f"invalid Zero increment value: ‘{step_text}’")
    if options.format is not None and options.equal_width:
        raise UsageError("format string may not be specified when printing equal width strings")
    places = max(first.places, step.places)
    start, stride = first.scaled(places), step.scaled(places)
    stop = last.scaled(places) + 1 if stride > 0 else last.scaled(places, up=True) - 1
    show: Callable[[int], str] = str
    if options.format is not None:
        show = _formatter(call, options.format, places)
    elif places or options.equal_width:
        width = max(first.whole_width, last.whole_width) + places + bool(places) if options.equal_width else 0
        show = lambda units: _decimal(units, places).zfill(width)  # noqa: E731
    numbers = range(start, stop, stride)
    batch = max(BLOCK // 4 // (len(show(start)) + len(options.separator) + 8), 1)
    separator = encode(options.separator)
    while numbers:
        if show is str:
            text = each_number(numbers[:batch], 1, separator).removesuffix(separator)
        else:
            text = encode(options.separator.join(map(show, numbers[:batch])))
        numbers = numbers[batch:]
        call.stdout.write(text + (separator if numbers else b"\n"))


def _negative_numbers_as_operands(args: list[str]) -> list[str]:
    at = 0
    while at < len(args) and args[at][:1] == "-" and args[at] != "--":
        if args[at][1:2] in DIGITS + ".":
            return [*args[:at], "--", *args[at:]]
        at += 2 if args[at] in ("-s", "-f", "-ws", "--separator", "--format") else 1
    return args


class _Number:
    """Exactly `units` times ten to the `-places`. `whole_width` is how wide it was written, up to the point."""

    def __init__(self, text: str) -> None:
        number = text.lstrip().lower().removeprefix("+")
        if number.removeprefix("-") in ("inf", "infinity"):
            self.units, self.places, self.whole_width = -_ENDLESS if number[0] == "-" else _ENDLESS, 0, 0
            return
        try:
            if "0x" in number:
                number = str(int(number, 16))
            mantissa, has_exponent, exponent = number.partition("e")
            whole, _, fraction = mantissa.partition(".")
            shift = int(exponent) if has_exponent else 0
            if not (whole.removeprefix("-") + fraction).isdigit() or len(number) + abs(shift) > _MOST_DIGITS:
                raise ValueError(text)
            self.units = int(whole + fraction) * 10 ** max(shift - len(fraction), 0)
        except ValueError:
            raise UsageError(f"invalid floating point argument: ‘{text}’") from None
        self.places = max(len(fraction) - shift, 0)
        self.whole_width = max(len(whole) + shift, 1 + whole.startswith("-"))

    def scaled(self, places: int, up: bool = False) -> int:
        """In units of that many places, rounded down or up."""
        sign = -1 if up else 1
        units: int = sign * self.units * 10**places // 10**self.places
        return sign * units


def _decimal(units: int, places: int) -> str:
    if not places:
        return str(units)
    whole, fraction = divmod(abs(units), 10**places)
    return f"{'-' * (units < 0)}{whole}.{fraction:0{places}}"


def _formatter(call: Call, template: str, places: int) -> Callable[[int], str]:
    from vcli.lib.floats import long_double
    from vcli.lib.printf import parse_format

    pieces = parse_format(template, "L")
    conversions = [piece for piece in pieces if not isinstance(piece, str)]
    if len(conversions) != 1:
        raise Failure(f"format ‘{template}’ has {'too many % directives' if conversions else 'no % directive'}")
    (conversion,) = conversions
    if conversion.letter not in tuple("aAeEfFgG") or conversion.has_star:
        raise Failure(f"format ‘{template}’ has unknown %{conversion.letter} directive")
    at = pieces.index(conversion)
    before, after = ("".join(map(str, part)) for part in (pieces[:at], pieces[at + 1 :]))

    def show(units: int) -> str:
        call.tick()
        value = long_double(_decimal(units, places)) if places or abs(units) >> 53 else float(units)
        return before + conversion.real(value, call.budget) + after

    return show


@verb("yes", "Print a line for ever", usage="[TEXT]...")
def yes(call: Call) -> None:
    line = encode(" ".join(call.args or ["y"]) + "\n")
    block = line * (BLOCK // 4 // len(line) + 1)
    while True:
        call.stdout.write(block)
