"""Headers that differ only in name, size and time, as those of most files do. tarfile makes or reads the first."""

from __future__ import annotations

from zlib import adler32

_NAME, _NUMBERS, _CHECKSUM = slice(0, 100), slice(124, 148), slice(148, 156)


class Template:
    """One block of a header, with the three fields open."""

    def __init__(self, block: bytes) -> None:
        self._mode_and_owner, self._rest = block[_NAME.stop : _NUMBERS.start], block[_CHECKSUM.stop :]
        self._sum = sum(self._mode_and_owner + b" " * 8 + self._rest) - 1  # Adler's sum starts at 1

    def filled(self, name: bytes, size: int, time: int) -> bytes | None:
        """The header, or None if these do not fit in their fields."""
        numbers = b"%011o\0%011o\0" % (size, time)
        if len(name) > 100 or len(numbers) != 24 or size < 0 or time < 0:
            return None
        checksum = self._sum + (adler32(name + numbers) & 0xFFFF)
        return b"%b%b%b%06o\0 %b" % (name.ljust(100, b"\0"), self._mode_and_owner, numbers, checksum, self._rest)

    def fields(self, block: bytes) -> tuple[bytes, int, int] | None:
        """The name, size and time that `filled` would make this very block of, if there are any."""
        try:
            fields = block[: block.index(0, 0, 100)], int(block[124:135], 8), int(block[136:147], 8)
        except ValueError:
            return None
        return fields if self.filled(*fields) == block else None
