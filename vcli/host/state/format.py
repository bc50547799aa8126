"""The envelope of saved state: a header that says how much of what follows is finished, and its checksum."""

from __future__ import annotations

import re
import zlib
from typing import NamedTuple, Protocol

from vcli.lib.problems import SetupError

VERSION = 2  # it only adds to format 1, so one reader serves both


class StateError(SetupError):
    """Saved state cannot be read or written. The message says why."""


class Header(NamedTuple):
    """The length and CRC-32 of the finished frames."""

    length: int = 0
    checksum: int = 0

    def after(self, frame: bytes) -> Header:
        return Header(self.length + len(frame), zlib.crc32(frame, self.checksum))

    def encode(self) -> bytes:
        return b"vcli-state %d\n%016x %08x\n" % (VERSION, self.length, self.checksum)


HEADER_SIZE = len(Header().encode())


class Store(Protocol):
    """One writer's hold on a saved state. Each write happens whole or not at all, and raises StateError if not."""

    def read(self) -> bytes | None:
        """The frames so far, checked; None where nothing is saved yet."""

    def append(self, frame: bytes) -> None: ...
    def replace(self, frame: bytes) -> None: ...
    def close(self) -> None: ...


def read_header(data: bytes) -> Header:
    named = re.match(rb"vcli-state (\d{1,9})\n(?:([0-9a-f]{16}) ([0-9a-f]{8})\n)?", data)
    if not named:
        raise StateError("it is not a vcli state file, or its start is damaged")
    if int(named[1]) > VERSION:
        raise StateError(f"it has format {int(named[1])}, newer than this vcli's {VERSION}: upgrade vcli")
    if named.end() != HEADER_SIZE or not int(named[1]):
        raise StateError("it is damaged: its header is not whole")
    return Header(int(named[2], 16), int(named[3], 16))


def seal(frames: bytes) -> bytes:
    return Header().after(frames).encode() + frames


def unseal(data: bytes) -> bytes:
    """The finished frames. What follows them is a save that was cut off."""
    header = read_header(data)
    frames = data[HEADER_SIZE : HEADER_SIZE + header.length]
    if len(frames) < header.length:
        raise StateError(f"it is damaged: {header.length - len(frames)} bytes are missing from its end")
    if Header().after(frames) != header:
        raise StateError("it is damaged: its checksum does not match")
    return frames
