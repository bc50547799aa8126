"""The usual header, one block of ASCII in GNU's format, packed and unpacked several times faster than by tarfile."""

from __future__ import annotations

import tarfile
from struct import Struct
from tarfile import BLOCKSIZE, TarInfo
from zlib import adler32

# Name, mode, owner, group, size, time, checksum, type, link, magic, owner's name, group's name; no device, no prefix.
_FIELDS = Struct("100s7sx7sx7sx11sx11sx6s2xc100s8s32s32s183x")
_PACKED = Struct("100s56sc100s8s32s32s183x")
_PLAIN_TYPES = (tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE)
_UNUSED = bytes(183)


def _byte_sum(block: bytes) -> int:
    """The low half of an Adler checksum is one more than the sum, and a block of ASCII cannot make it wrap."""
    return (adler32(block) & 0xFFFF) - 1


def pack(member: TarInfo) -> bytes | None:
    """What `member.tobuf` gives in GNU's format, or None where the header is not a usual one."""
    name, link, owner, group = member.name, member.linkname, member.uname, member.gname
    if member.type == tarfile.DIRTYPE and not name.endswith("/"):
        name += "/"
    values = member.mode, member.uid, member.gid, member.size, int(member.mtime)
    numbers = b"%07o\0%07o\0%07o\0%011o\0%011o\0        " % values
    fits = len(numbers) == 56 and member.mtime >= 0 and len(name) <= 100 and len(link) <= 100
    if not (fits and member.type in _PLAIN_TYPES and f"{name}{link}{owner}{group}".isascii()):
        return None
    block = _PACKED.pack(
        name.encode(), numbers, member.type, link.encode(), tarfile.GNU_MAGIC, owner.encode(), group.encode()
    )
    return b"%b%06o\0%b" % (block[:148], _byte_sum(block), block[155:])


def unpack(block: bytes) -> TarInfo | None:
    """The member as tarfile reads it, or None where the header is not a usual one."""
    if len(block) != BLOCKSIZE or not block.isascii() or not block.endswith(_UNUSED):
        return None
    name, mode, uid, gid, size, mtime, checksum, kind, link, magic, owner, group = _FIELDS.unpack(block)
    if magic != tarfile.GNU_MAGIC or kind not in _PLAIN_TYPES:
        return None
    member = TarInfo(name.partition(b"\0")[0].decode())
    try:
        member.mode, member.uid, member.gid = int(mode, 8), int(uid, 8), int(gid, 8)
        member.size, member.mtime, member.chksum = int(size, 8), int(mtime, 8), int(checksum, 8)
    except ValueError:
        return None
    is_whole = member.chksum == _byte_sum(block) + 8 * ord(" ") - _byte_sum(block[148:156])
    member.type, member.linkname = kind, link.partition(b"\0")[0].decode()
    member.uname, member.gname = owner.partition(b"\0")[0].decode(), group.partition(b"\0")[0].decode()
    if kind == tarfile.DIRTYPE:
        member.name = member.name.rstrip("/")
    # Another program may fill the last place of a number with a digit, where GNU puts a NUL.
    is_ended = block[107:124:8] + block[135:148:12] + block[154:155] == bytes(6)
    return member if is_whole and is_ended and member.size >= 0 else None
