"""The archive itself: its members in order, and the lines that list them."""

from __future__ import annotations

import tarfile
from tarfile import BLOCKSIZE, TarInfo
from time import monotonic

from vcli.lib.modes import mode_string
from vcli.lib.problems import Failure
from vcli.lib.text import encode
from vcli.verbs.archives.formats import STEP, BadData, as_channel, decompressed, format_of
from vcli.verbs.archives.tar.templates import VARYING_BYTES, Template, shape
from vcli.verbs.files.common import c_escaped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from vcli.core.call import Call
    from vcli.core.streams import Channel

_FATAL = "Error is not recoverable: exiting now"
_KINDS = {tarfile.DIRTYPE: "d", tarfile.SYMTYPE: "l", tarfile.LNKTYPE: "h", tarfile.CHRTYPE: "c", tarfile.FIFOTYPE: "p"}
_MOST_KNOWN = 256
_LONGEST_HEADER = 16 << 10  # tarfile holds a header whole, and some versions search it in quadratic time


def fatal(message: str) -> Failure:
    return Failure(f"{message}\ntar: {_FATAL}", 2)


def cannot(call: Call, path: str, action: str, error: OSError) -> None:
    call.error(f"{path}: Cannot {action}: {error.strerror}", 2)


def open_archive(call: Call, mode: str) -> Channel:
    path = call.options.file
    try:
        return call.open(path, mode) if path != "-" else call.stdin if mode == "r" else call.stdout
    except OSError as error:
        problem = f"{path}: Cannot open: {error.strerror}"
    if not call.options.compression:
        raise fatal(problem)
    raise _child_failed(call, f"tar (child): {problem}\ntar (child): {_FATAL}", 2)


def _child_failed(call: Call, message: str, status: int) -> Failure:
    """GNU tar leaves compression to a second process, and scripts see the complaints of both."""
    call.stderr.write(encode(message + "\n"))
    return fatal(f"Child returned status {status}")


class _ForwardFile:
    """A channel as the file that tarfile wants. It only ever seeks forward."""

    def __init__(self, source: Channel) -> None:
        self.source = source
        self.offset = 0
        self.last = b""
        self.in_header = True

    def read(self, size: int) -> bytes:
        if size < 0 or (self.in_header and size > _LONGEST_HEADER):
            raise fatal("Extended header is too long")
        self.last = self.source.read(size)
        self.offset += len(self.last)
        return self.last

    def tell(self) -> int:
        return self.offset

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int) -> None:
        if offset < self.offset:
            raise tarfile.ReadError
        while self.offset < offset and (skipped := self.source.read(min(STEP, offset - self.offset))):
            self.offset += len(skipped)


class Reader:
    """`end` is where the last member seen ends, in the unpacked archive."""

    def __init__(self, call: Call, source: Channel) -> None:
        self.call = call
        self.format = call.options.compression or format_of(source)
        if self.format and not call.options.compression and call.options.file == "-":
            flag = {"gzip": "-z", "bzip2": "-j", "xz": "-J"}[self.format]
            raise fatal(f"Archive is compressed. Use {flag} option")
        self.source = as_channel(self._unpacked(self.format, source), call.budget) if self.format else source
        self.file = _ForwardFile(self.source)
        self.end = 0
        self._known: dict[tuple[bytes, ...], tuple[Template, TarInfo]] = {}  # by shape

    def _unpacked(self, format: str, source: Channel) -> Iterator[bytes]:
        try:
            yield from decompressed(format, source)
        except BadData as bad:
            reasons = {"format": f"not in {format} format", "truncated": "unexpected end of file"}
            if bad.fault != "trailing":
                reason = reasons.get(bad.fault, "invalid compressed data--format violated")
                raise _child_failed(self.call, f"\n{format}: stdin: {reason}", 1) from None

    def members(self) -> Iterator[TarInfo]:
        """A plain file's or a folder's TarInfo is good only until the next is asked for."""
        file: Any = self.file
        try:
            self.archive = tarfile.TarFile(fileobj=file, encoding="utf-8", ignore_zeros=self.call.options.ignore_zeros)
        except (tarfile.ReadError, ValueError):
            if file.offset or self.call.options.mode in ("list", "extract", "diff"):
                self.call.error("This does not look like a tar archive", 2)
                if file.offset >= BLOCKSIZE:
                    self.call.warn("Skipping to next header")
            return
        try:
            member = self.archive.next()
            while member:
                vars(self.archive)["members"].clear()  # it would keep them all
                self.end = self.archive.offset
                self._learn(member)
                yield member
                yield from self._like_earlier_ones()
                file.in_header, self.archive.offset = True, self.end
                member = self.archive.next()
        except (tarfile.ReadError, ValueError):
            raise fatal("Unexpected EOF in archive") from None
        if len(file.last) == BLOCKSIZE and any(file.last):
            self.call.error("Damaged header: the rest of the archive is skipped", 2)
        for _ in self.source.chunks():  # a compressed archive's checksum is at its very end
            pass

    def _learn(self, member: TarInfo) -> None:
        """Keep a header that tarfile has read, if it says all about a file or a folder in one block."""
        block, is_whole = self.file.last, member.offset_data == member.offset + BLOCKSIZE and not member.pax_headers
        field_ends = block[135:148:12] + block[154:155]
        is_plain = block[156:157] in (tarfile.REGTYPE, tarfile.DIRTYPE) and field_ends == bytes(3)
        if is_whole and is_plain and not block[345] and len(self._known) < _MOST_KNOWN:  # 345 starts a name's prefix
            self._known[shape(block)] = Template(block), member

    def _like_earlier_ones(self) -> Iterator[TarInfo]:
        """The next members, while their headers are at hand and differ from a known one only in name, size and time."""
        stream, file, known, budget = self.source.stream, self.file, self._known, self.call.budget
        last_shape, found = None, None
        while not self.archive.pax_headers and self.end >= file.offset:
            start = stream.position + self.end - file.offset
            if start + BLOCKSIZE > len(buffer := stream.buffer):
                return
            if (its_shape := shape(buffer, start)) != last_shape:  # comparing is quicker than hashing
                last_shape, found = its_shape, known.get(its_shape)
            if not found or not (fields := found[0].fields(buffer[start : start + VARYING_BYTES])):
                return
            if monotonic() >= budget.alarm:
                budget.tick()
            member = found[1]
            is_folder = member.type == tarfile.DIRTYPE
            name, member.size, member.mtime = fields
            member.name = (name.rstrip(b"/") if is_folder else name).decode("utf-8", "surrogateescape")
            member.offset, stream.position = self.end, start + BLOCKSIZE
            member.offset_data = file.offset = self.end + BLOCKSIZE
            self.end = file.offset + (0 if is_folder else member.size + -member.size % BLOCKSIZE)
            yield member

    def contents(self, member: TarInfo) -> Iterator[bytes]:
        self.file.in_header = False
        if member.isreg() and not member.issparse() and member.size <= STEP:  # tarfile's reader is costly to set up
            if len(small := self.file.read(member.size)) < member.size:
                raise fatal("Unexpected EOF in archive")
            yield small
            return
        data = self.archive.extractfile(member) if member.isreg() else None
        try:
            while data and (chunk := data.read(STEP)):
                self.call.tick()
                yield chunk
        except tarfile.ReadError:
            raise fatal("Unexpected EOF in archive") from None


def shown_name(member: TarInfo) -> str:
    return member.name + "/" if member.type == tarfile.DIRTYPE and not member.name.endswith("/") else member.name


class Lister:
    """Names members, or at `level` 2 describes them. It writes to stderr where stdout carries data."""

    def __init__(self, call: Call, level: int, stdout_is_taken: bool) -> None:
        self.call = call
        self.level = level
        self.output = call.stderr if stdout_is_taken else call.stdout
        self.prefix = ""
        self._held: list[str] = []
        self.holds = 0  # lines that may wait for `flush`
        self.width = 19  # of the owner and the size: it grows, and stays

    def show(self, member: TarInfo, name: str) -> None:
        if self.level:
            if not (name.isascii() and name.isprintable()) or "\\" in name:
                name = c_escaped(name)
            self._held.append(name if self.level == 1 else self._described(member, name))
            if len(self._held) > self.holds:
                self.flush()

    def flush(self) -> None:
        if lines := self._held:
            self._held = []
            self.output.write(encode(self.prefix + ("\n" + self.prefix).join(lines) + "\n"))

    def _described(self, member: TarInfo, name: str) -> str:
        from vcli.lib.dates import UTC, strftime, zone

        options = self.call.options
        names = ("", "") if options.numeric_owner else (member.uname, member.gname)
        owner = f"{names[0] or member.uid}/{names[1] or member.gid} "
        self.width = max(self.width, len(f"{owner}{member.size}"))
        time = strftime(
            "%F %T" if options.full_time else "%F %R", member.mtime, UTC if options.utc else zone(self.call.env)
        )
        link = " -> " if member.issym() else " link to " if member.islnk() else ""
        return (
            f"{mode_string(member.mode, _KINDS.get(member.type, '-'))} {owner}{member.size:{self.width - len(owner)}} "
            f"{time} {name}{link}{c_escaped(member.linkname) if link else ''}"
        )
