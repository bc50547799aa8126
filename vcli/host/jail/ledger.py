"""What the scratch folder held when it was last looked at: 56 bytes and a name for each entry, and no contents."""

from __future__ import annotations

import os
import stat
from struct import Struct
from time import time
from typing import NamedTuple
from zlib import crc32

from vcli.fs.mounts import Original
from vcli.fs.nodes import File, Link, Node
from vcli.fs.tree import split
from vcli.lib.text import encode

_STAMP, _SEEN = Struct("<qqqqQ"), Struct("<qqqqQqq")
_SLOW_CLOCK = 1.0  # seconds within which a disk may give two writes the same time
DEEPEST = 128  # folders within folders


class Seen(NamedTuple):
    """One entry. The first five fields are its stamp: while that stays the same, so does the entry."""

    mode: int
    size: int
    mtime: int
    ctime: int
    inode: int
    checksum: int  # of a file's contents, or a link's target
    origin: int  # stands for the host's file that it is a copy of, or 0

    @staticmethod
    def of(packed: bytes) -> Seen:
        return Seen(*_SEEN.unpack(packed))

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    def holds(self, node: Node) -> bool:
        """Whether it has the contents of a file or the target of a link. No mounted file is read to tell."""
        if isinstance(node, Link):
            return stat.S_ISLNK(self.mode) and self.checksum == crc32(encode(node.target))
        if not (isinstance(node, File) and stat.S_ISREG(self.mode)):
            return False
        if node.original:
            return self.origin == origin_of(node.original)
        return self.size == node.size and self.begins(node.data)

    def begins(self, data: bytes) -> bool:
        """Whether `data` is its contents, with or without more at the end."""
        return len(data) >= self.size and crc32(memoryview(data)[: self.size]) == self.checksum


UNFINISHED = _SEEN.pack(0, 0, 0, 0, 0, 0, 0)  # half written, or refused: never read back, and replaced in time


def stamp(status: os.stat_result) -> bytes:
    """What an entry's record starts with, if it has not changed. A folder's own says nothing of what is in it."""
    if stat.S_ISDIR(mode := status.st_mode):
        return _STAMP.pack(mode, 0, 0, 0, status.st_ino)
    return _STAMP.pack(mode, status.st_size, status.st_mtime_ns % (1 << 63), status.st_ctime_ns, status.st_ino)


def record(status: os.stat_result, size: int = 0, checksum: int = 0, origin: int = 0, live: bool = False) -> bytes:
    """While programs are `live`, a file that has just been written may change again unstamped, so it is read again."""
    if stat.S_ISDIR(mode := status.st_mode):
        return _SEEN.pack(mode, 0, 0, 0, status.st_ino, 0, 0)
    ctime = 0 if live and time() - status.st_ctime < _SLOW_CLOCK else status.st_ctime_ns
    return _SEEN.pack(mode, size, status.st_mtime_ns % (1 << 63), ctime, status.st_ino, checksum, origin)


def link_record(status: os.stat_result, target: str) -> bytes:
    return record(status, status.st_size, crc32(encode(target)))


def origin_of(original: Original | None) -> int:
    return hash((original.mount.path, original.name)) | 1 if original else 0


class Ledger:
    """Each folder's records, by its virtual path."""

    def __init__(self) -> None:
        self._folders: dict[str, tuple[str, bytes]] = {}
        self.filled_from: dict[str, object] = {}  # for a folder that is a plain copy of a host's, which one
        self.digests: dict[str, int] = {}  # of a listing that was found to agree with the records
        self.doubtful: set[str] = set()  # paths to compare with the virtual files, even if those have not changed

    def __contains__(self, folder: str) -> bool:
        return folder in self._folders

    def read(self, folder: str) -> dict[str, bytes]:
        names, records = self._folders.get(folder, ("", b""))
        size = _SEEN.size
        return {name: records[at * size : (at + 1) * size] for at, name in enumerate(names.split("/")) if name}

    def write(self, folder: str, entries: dict[str, bytes]) -> None:
        self._folders[folder] = "/".join(entries), b"".join(entries.values())
        self.digests.pop(folder, None)

    def forget(self, folder: str) -> None:
        self._folders.pop(folder, None)
        self.filled_from.pop(folder, None)
        self.digests.pop(folder, None)

    def move(self, source: str, target: str) -> None:
        """Follow a rename."""
        (old_folder, old_name), (new_folder, new_name) = split(source), split(target)
        entries = self.read(old_folder)
        moved = entries.pop(old_name)
        self.write(old_folder, entries)
        self.write(new_folder, self.read(new_folder) | {new_name: moved})
        if source in self._folders:
            for folder in [folder for folder in self._folders if (folder + "/").startswith(source + "/")]:
                self._folders[target + folder[len(source) :]] = self._folders[folder]
                self.forget(folder)
