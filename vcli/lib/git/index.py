"""The index: what the next commit would hold."""

from __future__ import annotations

import struct
from hashlib import sha1

from vcli.lib.git.database import offset_number
from vcli.lib.git.objects import NO_ID, Entry, Fatal
from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

_ENTRY = struct.Struct(">8xII8xI8xI20sH")  # seconds and nanoseconds of the last change, mode, size, id, flags
_ASSUMED, _EXTENDED, _SKIPPED, _INTENDED = 0x8000, 0x4000, 0x4000, 0x2000
_REMOVED = Entry(0, NO_ID)
_UNREADABLE = {b"link": "a split index (core.splitIndex)", b"sdir": "a sparse index (index.sparse)"}


class Index:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.conflicts: dict[str, dict[int, Entry]] = {}  # by stage: 1 is the base, 2 ours and 3 theirs
        self.intended: set[str] = set()  # entries from `add -N`
        self.unwatched: set[str] = set()  # entries whose files git is told not to look at
        self.stamps: dict[str, tuple[float, int]] = {}  # a file with this time and size has the entry's contents

    def put(self, path: str, entry: Entry | None) -> None:
        self.conflicts.pop(path, None)
        self.intended.discard(path)
        if entry:
            self.entries[path] = entry
        else:
            self.entries.pop(path, None)

    def update(self, changes: Mapping[str, Entry | None]) -> None:
        """A new file takes the place of a folder of its name, and of a file where its folder must be."""
        new = {path for path, entry in changes.items() if entry and path not in self.entries}
        for path, entry in changes.items():
            self.put(path, entry)
        for path in self.paths() if new else ():
            above = path
            while above := above.rpartition("/")[0]:
                if above in self.entries and (above in new or path in new):
                    self.put(above if path in new else path, None)

    def paths(self) -> list[str]:
        return sorted([*self.entries, *self.conflicts])

    def staged(self) -> dict[str, Entry]:
        if not self.intended:
            return dict(self.entries)
        return {path: entry for path, entry in self.entries.items() if path not in self.intended}

    def only(self, is_kept: Callable[[str], bool]) -> Index:
        kept = Index()
        kept.entries = {path: entry for path, entry in self.entries.items() if is_kept(path)}
        kept.conflicts = {path: stages for path, stages in self.conflicts.items() if is_kept(path)}
        kept.intended, kept.unwatched = self.intended & kept.entries.keys(), self.unwatched & kept.entries.keys()
        kept.stamps = {path: stamp for path, stamp in self.stamps.items() if path in kept.entries}
        return kept

    def under(self, changes: Index) -> Index:
        """A copy, with what `dump` wrote laid over it."""
        index = Index()
        index.entries, index.conflicts, index.intended = dict(self.entries), dict(self.conflicts), set(self.intended)
        index.unwatched = self.unwatched | changes.unwatched
        for path in changes.paths():
            entry = changes.entries.get(path)
            index.put(path, None if entry == _REMOVED else entry)
        index.conflicts |= changes.conflicts
        index.intended |= changes.intended
        return index

    def dump(self, base: Index) -> bytes:
        """What differs from `base`, where mode 0 is a removal. Over an empty base, this is an ordinary index."""
        paths = {path for path, _ in self.entries.items() ^ base.entries.items()} | self.intended ^ base.intended
        paths |= self.conflicts.keys() | base.conflicts.keys()
        rows = []
        for path in sorted(paths, key=encode):
            name, more = encode(path), _INTENDED.to_bytes(2) if path in self.intended else b""
            stages = self.conflicts.get(path) or {0: self.entries.get(path, _REMOVED)}
            for stage, (mode, oid) in sorted(stages.items()):
                flags = min(len(name), 0xFFF) | stage << 12 | _EXTENDED * bool(more)
                row = _ENTRY.pack(0, 0, mode, 0, bytes.fromhex(oid), flags) + more + name
                rows.append(row + bytes(8 - len(row) % 8))
        data = b"DIRC" + struct.pack(">II", 3 if self.intended else 2, len(rows)) + b"".join(rows)
        return data + sha1(data, usedforsecurity=False).digest()


def read_index(data: bytes | None, written: float = 0) -> Index:
    """A file that changed no earlier than the index was `written` gets no stamp: it may have changed again."""
    try:
        return _parse(data, written) if data else Index()
    except (struct.error, ValueError, IndexError):
        raise Fatal("index file corrupt") from None


def _parse(data: bytes, written: float) -> Index:
    index = Index()
    signature, version, count = struct.unpack_from(">4sII", data)
    if signature != b"DIRC" or version not in (2, 3, 4):
        raise ValueError
    at, name, unpack = 12, b"", _ENTRY.unpack_from
    for _ in range(count):
        seconds, nanoseconds, mode, size, raw_id, flags = unpack(data, at)
        start, more = at + _ENTRY.size, 0
        if flags & _EXTENDED:
            start, more = start + 2, int.from_bytes(data[start : start + 2])
        if version == 4:
            dropped, start = offset_number(data, start)
            at = data.index(0, start) + 1
            name = name[: len(name) - dropped] + data[start : at - 1]
            if len(name) > 4096:
                raise ValueError
        else:
            end = data.index(0, start)
            name, at = data[start:end], at + ((end - at + 8) & ~7)
        path, entry = name.decode("utf-8", "surrogateescape"), Entry(mode, raw_id.hex())
        if stage := flags >> 12 & 3:
            index.conflicts.setdefault(path, {})[stage] = entry
            continue
        index.entries[path] = entry
        if more & _INTENDED:
            index.intended.add(path)
        elif flags & _ASSUMED or more & _SKIPPED:
            index.unwatched.add(path)
        elif (changed := seconds + nanoseconds * 1e-9) < written and size:
            index.stamps[path] = changed, size
    while at < len(data) - 20:
        signature, size = struct.unpack_from(">4sI", data, at)
        if signature in _UNREADABLE:
            raise Fatal(f"this repository has {_UNREADABLE[signature]}, which cannot be read here")
        at += 8 + size
    return index
