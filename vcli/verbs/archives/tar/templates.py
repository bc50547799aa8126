"""Headers that differ only in name, size and time, as those of most files do. tarfile makes or reads the first."""

from __future__ import annotations

from functools import lru_cache
from struct import Struct
from zlib import adler32

# A header's block has the name up to 100, the size from 124, the time from 136, and the checksum from 148 to 156.
shape = Struct("100x 24s 11x c 11x c 6x 358s").unpack_from  # all of a header but those four
_varying = Struct("100s 24x 11s x 11s x 6s").unpack_from
VARYING_BYTES = 154
_start = Struct("100s 24s 12s 12s").pack


# Times, checksums and small sizes recur, and looking one up is twice as quick as converting it.
@lru_cache(maxsize=1024)
def _octal(number: int) -> bytes:
    return b"%011o" % number


@lru_cache(maxsize=1024)
def _number(digits: bytes) -> int:
    return int(digits, 8)


class Template:
    """The low half of Adler's checksum is one more than the sum of the bytes, and far quicker to get."""

    def __init__(self, block: bytes) -> None:
        self._mode_and_owner, self._rest = block[100:124], block[154:]
        self._sum = sum(b" " * 8 + block[156:]) - 1

    def filled(self, name: bytes, size: int, time: int) -> bytes | None:
        """The header, or None if these do not fit in their fields."""
        if len(name) > 100 or not 0 <= size | time < 8**11:
            return None
        start = _start(name, self._mode_and_owner, _octal(size), _octal(time))
        return start + _octal(self._sum + (adler32(start) & 0xFFFF))[5:] + self._rest

    def fields(self, block: bytes) -> tuple[bytes, int, int] | None:
        """The name, size and time at the start of a header of the same `shape`, if it is whole."""
        name, size, time, checksum = _varying(block)
        try:
            size, time, checksum = _number(size), _number(time), _number(checksum)
        except ValueError:
            return None
        is_whole = checksum == self._sum + (adler32(block[:148]) & 0xFFFF) and size >= 0
        return (name.partition(b"\0")[0], size, time) if is_whole else None
