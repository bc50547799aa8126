"""Headers that differ only in name, size and time, as those of most files do. tarfile makes or reads the first."""

from __future__ import annotations

from zlib import adler32

# A header's block has the name up to 100, the size from 124, the time from 136, and the checksum from 148 to 156.


def shape(block: bytes) -> bytes:
    """All of a header but those four."""
    return block[100:124] + block[135:148:12] + block[154:]


class Template:
    """The low half of Adler's checksum is one more than the sum of the bytes, and far quicker to get."""

    def __init__(self, block: bytes) -> None:
        self._mode_and_owner, self._rest = block[100:124], block[154:]
        self._sum = sum(b" " * 8 + block[156:]) - 1

    def filled(self, name: bytes, size: int, time: int) -> bytes | None:
        """The header, or None if these do not fit in their fields."""
        if len(name) > 100 or not 0 <= size | time < 8**11:
            return None
        start = name.ljust(100, b"\0") + b"%b%011o\0%011o\0" % (self._mode_and_owner, size, time)
        return b"%b%06o%b" % (start, self._sum + (adler32(start) & 0xFFFF), self._rest)

    def fields(self, block: bytes) -> tuple[bytes, int, int] | None:
        """The name, size and time in a header of the same `shape`, if it is whole."""
        try:
            size, time, checksum = int(block[124:135], 8), int(block[136:147], 8), int(block[148:154], 8)
        except ValueError:
            return None
        is_whole = checksum == self._sum + (adler32(block[:148]) & 0xFFFF) and size >= 0
        return (block[:100].partition(b"\0")[0], size, time) if is_whole else None
