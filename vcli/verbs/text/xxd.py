"""xxd."""

from __future__ import annotations

import re

from vcli.core.operands import operands
from vcli.core.options import Option, OptionParser
from vcli.core.streams import FileStream
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.text.common import write_pieces
from vcli.verbs.text.dumps import PRINTABLE, Rows, byte_count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call
    from vcli.core.options import Options
    from vcli.core.streams import Channel


def _signed_count(text: str) -> int:
    return -byte_count(text[1:]) if text[:1] == "-" else byte_count(text.removeprefix("+"))


_OPTIONS = (
    Option("-p", "--plain", "--ps", "--postscript", dest="style", const="plain", help="only the digits"),
    Option("-i", "--include", dest="style", const="include", help="as an array in C"),
    Option("-b", "--bits", dest="style", const="bits", help="binary digits"),
    Option("-e", dest="style", const="little", help="little-endian groups"),
    Option("-r", "--revert", help="turn a dump back into bytes"),
    Option("-c", "--cols", value="N", convert=byte_count, help="bytes in a row"),
    Option("-g", "--groupsize", value="N", convert=byte_count, help="bytes in a group"),
    Option("-l", "--len", value="N", convert=byte_count, help="read N bytes at most"),
    Option("-s", "--seek", value="N", default=0, convert=_signed_count, help="start at N; below zero, from the end"),
    Option("-o", "--offset", value="N", default=0, convert=byte_count, help="add N to the offsets"),
    Option("-u", "--upper", help="upper-case digits"),
    Option("-d", dest="decimal", help="decimal offsets"),
)
_PARSER = OptionParser(_OPTIONS, stop_at_operand=False, usage_status=1)
_LONG_FLAGS = {flag for option in _OPTIONS for flag in option.flags if flag[1] == "-"}
_USUAL_COLUMNS = {"plain": 30, "include": 12, "bits": 6}
_USUAL_GROUP = {"bits": 1, "little": 4}


@verb("xxd", "Print bytes in hexadecimal, or turn that back", *_OPTIONS, usage="[INPUT [OUTPUT]]", raw=True)
def xxd(call: Call) -> None:
    options, call.args = _PARSER.parse(["-" + arg if "-" + arg in _LONG_FLAGS else arg for arg in call.args])
    input_name, output_name, *_ = *operands(call, 0, 2), "-", "-"
    try:
        source = call.input(input_name)
    except OSError as error:
        raise Failure(f"{input_name}: {error.strerror}", 2) from None
    output = call.stdout if output_name == "-" else call.open(output_name, "+" if options.revert else "w")
    width = options.cols or _USUAL_COLUMNS.get(options.style, 16)
    if width > 256 and options.style not in ("plain", "include"):
        raise Failure("invalid number of columns (max. 256).")
    if not options.revert:
        write_pieces(output, _dump(source, options, width))
    elif options.seek or options.style not in (None, "plain"):
        raise Failure("sorry, cannot revert this type of hexdump", 255)
    elif options.style:
        write_pieces(output, _revert_plain(source))
    else:
        _revert(source, output, width)


def _dump(source: Channel, options: Options, width: int) -> Iterator[bytes]:
    skip = options.seek
    if skip < 0:
        if not isinstance(source.stream, FileStream) or (skip := skip + len(source.stream.handle.read())) < 0:
            raise Failure("sorry, cannot seek.", 4)
    rows = Rows([source], skip, options.len)
    if options.style == "include":
        yield from _array(source.name, rows, width, b"0X%02X" if options.upper else b"0x%02x")
    elif options.style == "plain":
        end = b"" if options.cols == 0 else b"\n"
        for row in rows.cut(width):
            yield (row.hex().upper() if options.upper else row.hex()).encode() + end
        yield b"" if end else b"\n"
    else:
        group = (_USUAL_GROUP.get(options.style, 2) if options.groupsize is None else options.groupsize) or width
        columns = len(_digits(bytes(width), group, options))
        for row in rows.cut(width):
            address = format(rows.offset + options.offset, "08d" if options.decimal else "08x")
            yield f"{address}: {_digits(row, group, options):{columns}}  {row.translate(PRINTABLE).decode()}\n".encode()


def _digits(row: bytes, size: int, options: Options) -> str:
    if options.style:
        groups = [row[start : start + size] for start in range(0, len(row), size)]
        if options.style == "bits":
            return " ".join(f"{int.from_bytes(group):0{8 * len(group)}b}" for group in groups)
        digits = " ".join(group[::-1].hex().rjust(2 * size) for group in groups)
    else:
        digits = row.hex(" ", -min(size, len(row)))
    return digits.upper() if options.upper else digits


def _array(file_name: str, rows: Rows, width: int, template: bytes) -> Iterator[bytes]:
    name = b"" if file_name == "-" else b"__" * file_name[:1].isdigit() + re.sub(rb"\W", b"_", encode(file_name))
    if name:
        yield b"unsigned char %s[] = {\n" % name
    size = 0
    for row in rows.cut(width):
        yield (b",\n  " if size else b"  ") + b", ".join([template % byte for byte in row])
        size += len(row)
    yield b"\n" if size else b""
    if name:
        yield b"};\nunsigned int %s_len = %d;\n" % (name, size)


def _revert_plain(source: Channel) -> Iterator[bytes]:
    """White space is ignored. Any other stray byte drops the half of a pair that stands before it."""
    odd = b""
    for chunk in source.chunks():
        *runs, last = re.split(rb"[^0-9a-fA-F]+", odd + b"".join(chunk.split()))
        odd = last[len(last) & ~1 :]
        yield bytes.fromhex(b"".join(run[: len(run) & ~1] for run in [*runs, last]).decode())


def _revert(source: Channel, output: Channel, width: int) -> None:
    position = 0
    for line in source.lines():
        if match := re.match(rb"\s*+([0-9a-fA-F]++)[: ] *+((?:[0-9a-fA-F]{2} ?){0,%d})" % width, line):
            address, data = int(match[1], 16), bytes.fromhex(match[2].decode())
            if isinstance(output.stream, FileStream) and output.name != "-":
                output.stream.seek(address)
            elif address < position:
                raise Failure("sorry, cannot seek backwards.", 5)
            else:
                output.budget.check_size(address - position)
                output.write(bytes(address - position))
            output.write(data)
            position = address + len(data)
