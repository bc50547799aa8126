"""The blocks of a `GIT binary patch`."""

from __future__ import annotations

import zlib
from base64 import b85decode, b85encode

_LENGTHS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"  # a line starts with its length: A is 1, z is 52


def binary_block(data: bytes) -> bytes:
    packed, width = zlib.compress(data, 1), len(_LENGTHS)
    pieces = (packed[start : start + width] for start in range(0, len(packed), width))
    lines = (b"%c%b\n" % (_LENGTHS[len(piece) - 1], b85encode(piece, pad=True)) for piece in pieces)
    return b"literal %d\n%b\n" % (len(data), b"".join(lines))


def block_contents(lines: list[bytes], size: int) -> bytes:
    """Raises ValueError unless the lines hold `size` bytes."""
    packed = b"".join(b85decode(line[1:].rstrip())[: _LENGTHS.index(line[0]) + 1] for line in lines)
    try:
        data = zlib.decompressobj().decompress(packed, size + 1)
    except zlib.error:
        raise ValueError from None
    if len(data) != size:
        raise ValueError
    return data
