"""cat and tee: verbs that pass bytes on."""

from __future__ import annotations

from vcli.core.options import Option
from vcli.core.streams import FileStream
from vcli.core.verb import verb
from vcli.lib.text import split_lines
from vcli.verbs.text.common import numbered_lines, slices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call
    from vcli.core.streams import Channel


@verb(
    "cat",
    "Print files one after another",
    Option("-n", "--number", help="number all lines"),
    Option("-b", "--number-nonblank", help="number the lines that are not empty"),
    Option("-s", "--squeeze-blank", help="print one empty line for a run of them"),
    Option("-E", "--show-ends", dest="show", const="E", repeat=True, help="mark line ends with $"),
    Option("-T", "--show-tabs", dest="show", const="T", repeat=True, help="show tabs as ^I"),
    Option("-v", "--show-nonprinting", dest="show", const="v", repeat=True, help="show other bytes with ^ and M-"),
    Option("-A", "--show-all", dest="show", const="vET", repeat=True, help="as -vET"),
    Option("-e", dest="show", const="vE", repeat=True, help="as -vE"),
    Option("-t", dest="show", const="vT", repeat=True, help="as -vT"),
    Option("-u", help="no effect: output is never held back"),
)
def cat(call: Call) -> None:
    options = call.options
    if not options.given:
        for source in _sources(call):
            for chunk in source.chunks(-1):
                call.stdout.write(chunk)
        return
    shown = "".join(options.show)
    numbering = _Numbering(options.number, options.number_nonblank, options.squeeze_blank)
    for source in _sources(call):
        for block in source.blocks():
            if "T" in shown:  # before numbering, whose own tabs stay
                block = block.replace(b"\t", b"^I")
            block = numbering.apply(block)
            for piece in slices(block.replace(b"\r\n", b"^M\n") if "E" in shown else block):
                call.stdout.write(_visible(piece, shown))


def _sources(call: Call) -> Iterator[Channel]:
    for source in call.inputs():
        stream = source.stream
        if call.is_output(source) and isinstance(stream, FileStream) and stream.offset < stream.handle.node.size:
            call.error(f"{source.name}: input file is output file")
        else:
            yield source


class _Numbering:
    """Numbers and squeezes lines. A line can begin in one file and end in the next."""

    def __init__(self, every_line: bool, nonblank: bool, squeeze: bool) -> None:
        self._number_blank = every_line and not nonblank
        self._number_text = every_line or nonblank
        self._squeeze = squeeze
        self._count = 0
        self._mid_line = self._after_blank = False

    def apply(self, block: bytes) -> bytes:
        if not (self._number_text or self._squeeze):
            return block
        whole, lines = split_lines(block), []
        if not self._mid_line and block.endswith(b"\n") and (self._number_blank and not self._squeeze or all(whole)):
            self._after_blank, first = False, self._count + 1
            self._count += len(whole)
            return numbered_lines(range(first, self._count + 1), 6, b"\t", whole) if self._number_text else block
        for line in whole:
            blank = not line and not self._mid_line
            if blank and self._after_blank and self._squeeze:
                continue
            if not self._mid_line and (self._number_blank if blank else self._number_text):
                self._count += 1
                line = b"%6d\t%s" % (self._count, line)
            lines.append(line)
            self._after_blank, self._mid_line = blank, False
        self._mid_line = not block.endswith(b"\n")
        return b"\n".join(lines if self._mid_line else [*lines, b""])


def _visible(block: bytes, shown: str) -> bytes:
    if "v" in shown:
        for byte in set(block.translate(None, b"\t\n" + bytes(range(32, 127)))):
            low = byte & 127
            notation = b"M-" * (byte > 127) + (b"%c" % low if 32 <= low < 127 else b"^%c" % (low ^ 64))
            block = block.replace(b"%c" % byte, notation)
    if "E" in shown:
        block = block.replace(b"\n", b"$\n")
    return block


@verb(
    "tee",
    "Copy the input to files and to the output",
    Option("-a", "--append", help="add to the files"),
    Option("-i", "--ignore-interrupts", help="no effect: there are no interrupts"),
)
def tee(call: Call) -> None:
    outputs = []
    for name in call.args:
        try:
            outputs.append(call.open(name, "a" if call.options.append else "w"))
        except OSError as error:
            call.error(f"{name}: {error.strerror}")
    for chunk in call.input("-").chunks(-1):
        for output in [call.stdout, *outputs]:
            try:
                output.write(chunk)
            except OSError as error:
                if output is call.stdout:
                    raise
                call.error(f"{output.name}: {error.strerror}")
                outputs.remove(output)
