"""gzip, bzip2 and xz as filters of chunks. Each step is small, so that the limits are met before memory is."""

from __future__ import annotations

import zlib

from vcli.core.streams import BLOCK, Channel, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from vcli.limits import Budget

STEP = 64 << 10  # bytes given to a compressor between two looks at the clock
MAGIC = {"gzip": b"\x1f\x8b", "bzip2": b"BZh", "xz": b"\xfd7zXZ\0"}
SUFFIXES = {  # each with what takes its place after unpacking; the first is the usual one
    "gzip": {".gz": "", ".z": "", "-gz": "", "-z": "", "_z": "", ".tgz": ".tar", ".taz": ".tar"},
    "bzip2": {".bz2": "", ".bz": "", ".tbz2": ".tar", ".tbz": ".tar"},
    "xz": {".xz": "", ".txz": ".tar"},
}
HIGHEST_XZ_LEVEL = 6  # those above take 200 to 700 MB


class BadData(Exception):
    """`fault` is format (it is something else), truncated, corrupt, or trailing (it is whole, and more follows)."""

    def __init__(self, fault: str) -> None:
        self.fault = fault


class _Generated(Stream):
    __slots__ = ("_chunks",)

    def __init__(self, chunks: Iterable[bytes]) -> None:
        super().__init__()
        self._chunks = filter(None, chunks)

    def fill(self, budget: Budget) -> bytes:
        return next(self._chunks, b"")


def as_channel(chunks: Iterable[bytes], budget: Budget) -> Channel:
    return Channel(_Generated(chunks), budget)


def peek(source: Channel, size: int) -> bytes:
    source.unread(start := source.read(size))
    return start


def format_of(source: Channel) -> str | None:
    start = peek(source, 6)
    return next((name for name, magic in MAGIC.items() if start.startswith(magic)), None)


def compressed(
    format: str, source: Channel, level: int | None = None, name: bytes = b"", mtime: int = 0
) -> Iterator[bytes]:
    """gzip records the `name` and the `mtime`."""
    if format == "gzip":
        yield from _gzipped(source, 6 if level is None else max(1, level), name, mtime)
        return
    compressor: Any
    if format == "bzip2":
        import bz2

        compressor = bz2.BZ2Compressor(level or 9)
    else:
        import lzma

        compressor = lzma.LZMACompressor(preset=min(6 if level is None else level, HIGHEST_XZ_LEVEL))
    yield from map(compressor.compress, source.chunks(STEP))
    yield compressor.flush()


def _gzipped(source: Channel, level: int, name: bytes, mtime: int) -> Iterator[bytes]:
    stamp = (mtime if 0 <= mtime < 1 << 32 else 0).to_bytes(4, "little")
    yield MAGIC["gzip"] + bytes([8, 8 * bool(name), *stamp, {9: 2, 1: 4}.get(level, 0), 3]) + (name and name + b"\0")
    compressor, checksum, size = zlib.compressobj(level, wbits=-15, memLevel=9), 0, 0
    for chunk in source.chunks(STEP):
        checksum, size = zlib.crc32(chunk, checksum), size + len(chunk)
        yield compressor.compress(chunk)
    yield compressor.flush() + checksum.to_bytes(4, "little") + (size % (1 << 32)).to_bytes(4, "little")


def gzip_header(source: Channel) -> tuple[bytes, int, int]:
    """The name and the time that a gzip file records, and the length of its header. Nothing is consumed."""
    start = peek(source, 1 << 17)
    flags, at, name = start[3:4] and start[3], 10, b""
    if flags and flags & 4:
        at += 2 + int.from_bytes(start[10:12], "little")
    if flags and flags & 8:
        name = start[at:].partition(b"\0")[0]
    return name, int.from_bytes(start[4:8], "little"), at + len(name) + bool(name)


def decompressed(format: str, source: Channel) -> Iterator[bytes]:
    """All the members, one after another. Raises BadData."""
    if format_of(source) != format:
        raise BadData("format" if peek(source, 2)[1:] else "truncated")
    while format_of(source) == format:
        yield from _member(format, source)
    if any(chunk.strip(b"\0") for chunk in source.chunks()):
        raise BadData("trailing")


def _decompressor(format: str, budget: Budget) -> tuple[Any, type[Exception]]:
    if format == "gzip":
        return zlib.decompressobj(wbits=31), zlib.error
    if format == "bzip2":
        import bz2

        return bz2.BZ2Decompressor(), OSError
    import lzma

    return lzma.LZMADecompressor(memlimit=max(budget.limits.value_bytes, 128 << 20)), lzma.LZMAError


def _member(format: str, source: Channel) -> Iterator[bytes]:
    decompressor, failure = _decompressor(format, source.budget)
    output = b""
    while not decompressor.eof:
        source.budget.tick()
        data = getattr(decompressor, "unconsumed_tail", b"")  # only zlib hands back what it has not used
        if not data and not output and not (data := source.stream.take(source.budget, STEP)):
            raise BadData("truncated")
        try:
            output = decompressor.decompress(data, BLOCK)
        except failure:
            raise BadData("corrupt") from None
        yield output
    source.unread(decompressor.unused_data)
