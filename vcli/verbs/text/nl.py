"""nl."""

from __future__ import annotations

from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode, split_lines
from vcli.verbs.text.common import numbered_lines, whole_number, write_pieces

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.call import Call

_FORMATS = {"ln": b"%%-%dd", "rn": b"%%%dd", "rz": b"%%0%dd"}


@verb(
    "nl",
    "Number lines",
    Option(
        "-b", "--body-numbering", value="STYLE", default="t", help="a: all, t: not empty, n: none, pREGEX: matching"
    ),
    Option("-h", "--header-numbering", value="STYLE", default="n", help="as -b, for headers"),
    Option("-f", "--footer-numbering", value="STYLE", default="n", help="as -b, for footers"),
    Option("-n", "--number-format", value="FORMAT", default="rn", help="ln: left, rn: right, rz: with zeros"),
    Option("-w", "--number-width", value="N", default="6", help="the numbers' width"),
    Option("-s", "--number-separator", value="TEXT", default="\t", help="put TEXT after each number"),
    Option("-v", "--starting-line-number", value="N", default="1", help="the first number"),
    Option("-i", "--line-increment", value="N", default="1", help="the step between numbers"),
    Option("-l", "--join-blank-lines", value="N", default="1", help="count N empty lines as one"),
    Option("-d", "--section-delimiter", value="CC", default="\\:", help="thrice a header, twice a body, once a footer"),
    Option("-p", "--no-renumber", help="do not start again at each section"),
)
def nl(call: Call) -> None:
    write_pieces(call.stdout, _numbered(call))


def _numbered(call: Call) -> Iterator[bytes]:
    options = call.options
    if options.number_format not in _FORMATS:
        raise UsageError(f"invalid line numbering format: ‘{options.number_format}’")
    width = whole_number(options.number_width, "line number field width", 1)
    call.budget.check_size(width)
    first = number = whole_number(options.starting_line_number, "starting line number", -(1 << 63))
    step = whole_number(options.line_increment, "line number increment", -(1 << 63))
    separator = encode(options.number_separator)
    template = _FORMATS[options.number_format] % width + separator.replace(b"%", b"%%") + b"%s\n"
    margin = b" " * (width + len(separator))
    mark = encode(options.section_delimiter)
    mark += b":" * (len(mark) == 1)
    wanted = body = _style(call, "body")
    sections = {mark: _style(call, "footer"), mark * 2: body, mark * 3: _style(call, "header")} if mark else {}
    is_plain = options.number_format == "rn" and step and len(margin) < 100
    numbers_blanks = options.body_numbering == "a" and options.join_blank_lines == "1"
    for block in (block for source in call.inputs() for block in source.blocks()):
        lines = split_lines(block)
        takes_all = (wanted is body and numbers_blanks) or (wanted is bool and all(lines))
        if is_plain and takes_all and (mark[:1] not in block or sections.keys().isdisjoint(lines)):
            yield numbered_lines(range(number, number := number + step * len(lines), step), width, separator, lines)
            continue
        for line in lines:
            if line in sections:
                wanted = sections[line]
                number = number if options.no_renumber else first
                yield b"\n"
            elif wanted(line):
                yield template % (number, line)
                number += step
            else:
                yield margin + line + b"\n"


def _style(call: Call, section: str) -> Callable[[bytes], bool]:
    """The test of whether a line of that section gets a number."""
    style = getattr(call.options, f"{section}_numbering")
    group, blanks = whole_number(call.options.join_blank_lines, "line number of blank lines", 1), 0

    def every_line(line: bytes) -> bool:
        nonlocal blanks
        blanks = 0 if line else (blanks + 1) % group
        return not blanks

    if style[:1] == "p":
        from vcli.lib.regex import RegexError, compile_regex

        try:
            regex = compile_regex(style[1:], "basic")
        except RegexError as error:
            raise Failure(str(error)) from None
        return lambda line: regex.test(decode(line), call.budget)
    if style[:1] not in ("a", "t", "n"):
        raise UsageError(f"invalid {section} numbering style: ‘{style}’")
    return every_line if style[0] == "a" else bool if style[0] == "t" else lambda line: False
