"""base64 and base32."""

from __future__ import annotations

import binascii

from vcli.core.call import Call
from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.core.streams import Channel

    Convert = Callable[[bytes], bytes]

_CAPITALS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"
_STEP = 15 << 13  # whole groups in either base


def _width(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


_OPTIONS = (
    Option("-d", "--decode", help="decode"),
    Option("-i", "--ignore-garbage", help="when decoding, pass over other characters"),
    Option("-w", "--wrap", value="N", convert=_width, default=76, help="lines of N characters; 0 for one, unended"),
)


@verb("base64", "Encode or decode base 64", *_OPTIONS, usage="[FILE]")
def base64(call: Call) -> None:
    if call.options.decode:
        _decode(call, _CAPITALS + _CAPITALS.lower() + b"0123456789+/", 4, binascii.a2b_base64)
    else:
        _encode(call, lambda data: binascii.b2a_base64(data, newline=False))


@verb("base32", "Encode or decode base 32", *_OPTIONS, usage="[FILE]")
def base32(call: Call) -> None:
    from base64 import b32decode, b32encode

    if call.options.decode:
        _decode(call, _CAPITALS + b"234567", 8, b32decode)
    else:
        _encode(call, b32encode)


def _source(call: Call) -> Channel:
    return call.input("".join(operands(call, 0, 1)) or "-")


def _encode(call: Call, convert: Convert) -> None:
    source, width, column = _source(call), call.options.wrap, 0
    while text := convert(source.read(_STEP)):
        if width:
            first = width - column
            column = (column + len(text)) % width
            text = b"\n".join([text[:first], *[text[at : at + width] for at in range(first, len(text) + 1, width)]])
        call.stdout.write(text)
    if column:
        call.stdout.write(b"\n")


def _decode(call: Call, alphabet: bytes, group: int, convert: Convert) -> None:
    """All that comes before a fault is written, even the whole bytes of an unfinished group."""
    dropped = bytes(range(256)).translate(None, alphabet + b"=") if call.options.ignore_garbage else b"\n"
    for run in _runs(_source(call), dropped, group):
        digits = run[: len(run) - len(run.lstrip(alphabet))] if run.translate(None, alphabet) else run
        spare = len(digits) % group
        bits = 6 if group == 4 else 5
        data = convert(digits + b"A" * (-spare % group))[: len(digits) * bits // 8]
        call.stdout.write(data)
        if run[len(digits) :] != b"=" * (-spare % group) or spare * bits % 8 >= bits:
            raise Failure("invalid input")


def _runs(source: Channel, dropped: bytes, group: int) -> Iterator[bytes]:
    """Whole groups, cut after each that has padding, and then whatever is left."""
    rest = b""
    for chunk in source.chunks():
        text, start = rest + chunk.translate(None, dropped), 0
        whole = len(text) - len(text) % group
        while start < whole:
            padding = text.find(b"=", start, whole)
            end = whole if padding < 0 else padding - padding % group + group
            yield text[start:end]
            start = end
        rest = text[whole:]
    yield rest
