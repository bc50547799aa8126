"""Reads a git folder: loose objects, packs with their deltas, and refs."""

from __future__ import annotations

import re
import struct
import zlib
from bisect import bisect_left
from os.path import commonprefix

from vcli.lib.git.objects import Fatal, is_id
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from mmap import mmap
    from typing import Protocol

    from vcli.limits import Budget

    class GitFolder(Protocol):
        def read(self, name: str) -> bytes | None: ...

        def view(self, name: str) -> bytes | mmap:
            """As `read`, for a large file that is there."""

        def names(self, folder: str) -> list[str]:
            """Those of folders end in a slash."""


KINDS = {1: "commit", 2: "tree", 3: "blob", 4: "tag"}
OFFSET_DELTA, ID_DELTA = 6, 7
CACHED_BYTES = 32 << 20  # of each pack's objects, since one delta's result is the next one's base
LONGEST_CHAIN = 10_000
SPECIAL_REFS = ("HEAD", "ORIG_HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD")
_IDS = 8 + 4 * 256  # where the ids start in a pack's index


class Pack:
    def __init__(self, folder: GitFolder, name: str) -> None:
        self._index, self._data = folder.view(f"{name}.idx"), folder.view(f"{name}.pack")
        if self._index[:8] != b"\xfftOc\0\0\0\2" or len(self._index) < _IDS:
            raise Fatal("a pack has an index of version 1, or a corrupt one, which cannot be read here")
        self._starts = (0, *struct.unpack_from(">256I", self._index, 8))
        self.count = self._starts[-1]
        self._cache: dict[int, tuple[str, bytes]] = {}
        self._cached_bytes = 0

    def _id_at(self, number: int) -> bytes:
        return self._index[_IDS + 20 * number : _IDS + 20 * number + 20]

    def offset(self, raw_id: bytes) -> int | None:
        index, first = self._index, raw_id[0]
        at = index.find(raw_id, _IDS + 20 * self._starts[first], _IDS + 20 * self._starts[first + 1])
        if at < 0 or (at - _IDS) % 20:
            return None
        at = _IDS + 24 * self.count + (at - _IDS) // 5
        offset = int.from_bytes(index[at : at + 4])
        if offset >> 31:
            at = _IDS + 28 * self.count + 8 * (offset & 0x7FFFFFFF)
            return int.from_bytes(index[at : at + 8])
        return offset

    def starting_with(self, digits: str) -> list[str]:
        low, high = (bytes.fromhex(digits.ljust(40, pad)) + end for pad, end in (("0", b""), ("f", b"\0")))
        span = (bisect_left(range(self.count), bound, key=self._id_at) for bound in (low, high))
        return [self._id_at(number).hex() for number in range(*span)]

    def read(self, offset: int, budget: Budget) -> tuple[str, bytes]:
        deltas: list[tuple[int, bytes]] = []
        while (found := self._cache.get(offset)) is None:
            budget.tick()
            kind, base, data = self._stored(offset, budget)
            if base is None:
                found = KINDS[kind], data
                if deltas:
                    self._keep(offset, found)
                break
            if len(deltas) > LONGEST_CHAIN:
                raise ValueError
            deltas.append((offset, data))
            offset = base
        for offset, delta in reversed(deltas):
            found = found[0], apply_delta(found[1], delta, budget)
            self._keep(offset, found)
        return found

    def _keep(self, offset: int, found: tuple[str, bytes]) -> None:
        self._cached_bytes += len(found[1]) + 200
        if self._cached_bytes > CACHED_BYTES:
            self._cache, self._cached_bytes = {}, len(found[1])
        self._cache[offset] = found

    def _stored(self, offset: int, budget: Budget) -> tuple[int, int | None, bytes]:
        """The kind, the offset of the base if it is a delta, and the contents."""
        data = self._data
        byte, at = data[offset], offset + 1
        kind, size, base = byte >> 4 & 7, byte & 15, None
        if byte & 128:
            high, at = _size(data, at)
            size |= high << 4
        if kind == OFFSET_DELTA:
            distance, at = offset_number(data, at)
            base = offset - distance
        elif kind == ID_DELTA:
            base, at = self.offset(data[at : at + 20]), at + 20
        budget.check_size(size)
        inflater, step = zlib.decompressobj(), size + size // 8 + 128
        contents = b""
        while len(contents) < size and not inflater.eof and at < len(data):
            budget.tick()
            contents += inflater.decompress(data[at : at + step], size - len(contents))
            at += step
        if len(contents) != size:
            raise ValueError
        return kind, base, contents


class Database:
    """The objects of one git folder."""

    def __init__(self, folder: GitFolder) -> None:
        self._folder = folder
        self._packs: dict[str, Pack] = {}
        self._find_packs()

    def _find_packs(self) -> bool:
        """Whether there are new ones."""
        names = self._folder.names("objects/pack")
        stems = [name[:-4] for name in names if name.endswith(".idx") and name[:-4] + ".pack" in names]
        new = {stem: Pack(self._folder, f"objects/pack/{stem}") for stem in stems if stem not in self._packs}
        self._packs = self._packs | new
        return bool(new)

    def read(self, oid: str, budget: Budget, may_be_repacked: bool = False) -> tuple[str, bytes] | None:
        try:
            for pack in self._packs.values():
                if (offset := pack.offset(bytes.fromhex(oid))) is not None:
                    return pack.read(offset, budget)
            if (packed := self._folder.read(f"objects/{oid[:2]}/{oid[2:]}")) is not None:
                kind, size = zlib.decompressobj().decompress(packed, 32).partition(b"\0")[0].split()
                budget.check_size(int(size))
                data = zlib.decompressobj().decompress(packed, abs(int(size)) + 32).partition(b"\0")[2]
                if len(data) != int(size):
                    raise ValueError
                return kind.decode(), data
        except (ValueError, LookupError, zlib.error):
            raise Fatal(f"object {oid} is corrupt") from None
        return self.read(oid, budget) if may_be_repacked and self._find_packs() else None

    def starting_with(self, digits: str) -> set[str]:
        loose = (digits[:2] + name for name in self._folder.names(f"objects/{digits[:2]}"))
        found = {oid for oid in loose if oid.startswith(digits) and is_id(oid)}
        return found.union(*(pack.starting_with(digits) for pack in self._packs.values()))

    def short_length(self, oid: str, least: int | None) -> int:
        """As in History. An id that is not here gets no more digits, which would tell of the others."""
        least = least or max(7, (sum(pack.count for pack in self._packs.values()).bit_length() + 1) // 2)
        alike = self.starting_with(oid[:least])
        return max([least, *(len(commonprefix([oid, other])) + 1 for other in alike if other != oid and oid in alike)])


def read_refs(folder: GitFolder) -> dict[str, str]:
    """Each name to an id, to "ref: NAME", or to "" where its file holds neither."""
    packed = re.findall(r"(?m)^([0-9a-f]{40}) (refs/\S+)", decode(folder.read("packed-refs") or b""))
    refs = {name: oid for oid, name in packed}
    ahead = ["refs/", *SPECIAL_REFS]
    while ahead:
        name = ahead.pop()
        if name.endswith("/"):
            ahead += [name + inner for inner in folder.names(name[:-1]) if not inner.endswith(".lock")]
        elif (data := folder.read(name)) is not None:
            found = re.match(r"[0-9a-f]{40}\b|ref: refs/\S+|", decode(data))
            refs[name] = found[0] if found else ""
    return refs


def offset_number(data: bytes | mmap, at: int) -> tuple[int, int]:
    """A number with its high digits first, and where it ends."""
    number = 0
    for end in range(at, at + 10):
        number |= data[end] & 127
        if data[end] < 128:
            return number, end + 1
        number = (number + 1) << 7
    raise ValueError


def _size(data: bytes | mmap, at: int) -> tuple[int, int]:
    """A number with its low digits first, and where it ends."""
    number = 0
    for digit in range(10):
        byte = data[at + digit]
        number |= (byte & 127) << 7 * digit
        if byte < 128:
            return number, at + digit + 1
    raise ValueError


def apply_delta(base: bytes, delta: bytes, budget: Budget) -> bytes:
    left, at = _size(delta, _size(delta, 0)[1])
    budget.check_size(left)
    parts, end = [], len(delta)
    while at < end and left > 0:
        code = delta[at]
        at += 1
        if code < 128:
            part = delta[at : at + code]
            at += code
        else:
            number = 0
            for shift in _SHIFTS[code]:
                number |= delta[at] << shift
                at += 1
            start = number & 0xFFFFFFFF
            part = base[start : start + (number >> 32 or 0x10000)]
        parts.append(part)
        left -= len(part)
    if left:
        raise ValueError
    return b"".join(parts)


# For each copying instruction, where the bytes after it go: four of the start, then three of the length.
_SHIFTS = {code: [8 * bit for bit in range(7) if code >> bit & 1] for code in range(128, 256)}
