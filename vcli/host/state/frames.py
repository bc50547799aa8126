"""A frame is one save: a line of JSON that says what changed, and then the bytes that it refers to."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from vcli.fs.changes import EXECUTABLE, SYMLINK
from vcli.fs.records import Before, Record
from vcli.fs.source import Entry
from vcli.host.state.format import StateError

Edit = list[Any]  # ["set", keys, value], ["extend", keys, items] or ["delete", keys]
CANONICAL = re.compile(r"/|(?!/dev(/|$))(/(?!\.\.?(/|$))[^/\0]+)+")


class Saved:
    """All that the frames so far add up to: the files, and a JSON document that holds everything else."""

    def __init__(self, frames: bytes = b"") -> None:
        self.records: dict[str, Record] = {}
        self.document: dict[str, Any] = {}
        self.frame_sizes: list[int] = []
        start = 0
        try:
            while start < len(frames):
                self.frame_sizes.append(self._read(frames, start) - start)
                start += self.frame_sizes[-1]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise StateError(f"it is damaged: the save at byte {start} makes no sense ({error!r})") from error

    def frame_for(self, records: Mapping[str, Record | None], document: Mapping[str, Any]) -> tuple[bytes, list[Edit]]:
        """What would bring these paths and the document up to date, empty if they are; and the edits in it."""
        changed = {path: record for path, record in records.items() if record != self.records.get(path)}
        edits = list(_differences(self.document, document, []))
        if not changed and not edits:
            return b"", []
        blobs = _Blobs()
        former = {id(self.records[path].data): path for path in changed if path in self.records}
        files = {path: record and self._describe(path, record, former, blobs) for path, record in changed.items()}
        line = json.dumps({"files": files, "edits": edits, "bytes": blobs.size}, separators=(",", ":"))
        return b"".join([line.encode(), b"\n", *blobs.parts]), edits

    def advance(self, frame: bytes, records: Mapping[str, Record | None], edits: list[Edit]) -> None:
        """Count `frame`, made from `records`, as saved. The files' bytes stay shared with the tree."""
        self._update(records, edits)
        self.frame_sizes.append(len(frame))

    def _describe(self, path: str, record: Record, former: dict[int, str], blobs: _Blobs) -> dict[str, Any]:
        entry: dict[str, Any] = {"kind": record.kind, "mode": record.mode, "mtime": record.mtime}
        data, prefix = record.data, former.get(id(record.data), path)
        if (earlier := self.records.get(prefix)) and earlier.data and data and data.startswith(earlier.data):
            entry["prefix"], data = prefix, data[len(earlier.data) :]  # renamed or appended to
        if data:
            entry["data"] = blobs.place(data)
        if record.before:
            was, kept = record.before
            entry["was"] = dict(zip(Entry._fields, was[:5], strict=False))
            entry["was"] |= {} if kept is None else {"data": blobs.place(kept)}
        flags = {"unread": data is None, "dated": record.is_dated, "by_program": record.by_program}
        return entry | {key: on for key, on in (flags | {"inode": record.inode, "source": record.source}).items() if on}

    def _read(self, frames: bytes, start: int) -> int:
        blobs = frames.index(b"\n", start) + 1
        line = json.loads(frames[start:blobs])
        pieces: dict[tuple[int, int], bytes] = {}

        def piece(offset: int, size: int) -> bytes:
            if (offset, size) not in pieces:
                pieces[offset, size] = frames[blobs + offset : blobs + offset + size]
            return pieces[offset, size]

        def record(path: str, entry: dict[str, Any]) -> Record:
            if not CANONICAL.fullmatch(path) or entry["kind"] not in (("d",) if path == "/" else ("", "-", "d", "l")):
                raise ValueError(path)
            data = (self.records[entry["prefix"]].data or b"") if "prefix" in entry else b""
            source = entry.get("source", "")
            if (source and not CANONICAL.fullmatch(source)) or (entry.get("unread") and not source):
                raise ValueError(source)
            return Record(
                entry["kind"],
                entry["mode"] & 0o7777,
                entry["mtime"] + 0.0,
                entry.get("inode", 0),
                None if entry.get("unread") else data + piece(*entry.get("data", (0, 0))),
                before(entry),
                source,
                bool(entry.get("dated")),
                bool(entry.get("by_program")),
            )

        def before(entry: dict[str, Any]) -> Before | None:
            if was := entry.get("was"):
                if was["kind"] not in ("-", "d", "l"):
                    raise ValueError(was["kind"])
                facts = Entry(
                    was["kind"], was["mode"] & 0o7777, int(was["size"]), was["mtime"] + 0.0, was["target"] + ""
                )
                return Before(facts, piece(*was["data"]) if "data" in was else None)
            return _of_format_1(entry["before"]["mode"], piece(*entry["before"]["data"])) if "before" in entry else None

        self._update({path: entry and record(path, entry) for path, entry in line["files"].items()}, line["edits"])
        return blobs + abs(int(line["bytes"]))

    def _update(self, records: Mapping[str, Record | None], edits: list[Edit]) -> None:
        for path, record in records.items():
            if record:
                self.records[path] = record
            else:
                self.records.pop(path, None)
        for action, (*outer, key), *value in edits:
            holder = self.document
            for name in outer:
                holder = holder[name]
            if action == "delete":
                del holder[key]
            elif action == "extend":
                holder[key] += value[0]
            else:
                holder[key] = _own(value[0])


def _of_format_1(git_mode: int, data: bytes) -> Before:
    if git_mode == SYMLINK:
        return Before(Entry("l", 0o777, len(data), 0, data.decode("utf-8", "surrogateescape")))
    return Before(Entry("-", 0o755 if git_mode == EXECUTABLE else 0o644, len(data)), data)


def _own(value: Any) -> Any:
    """A copy that edits may change. A list's items stay shared, so that comparing them again costs nothing."""
    if isinstance(value, dict):
        return {key: _own(inner) for key, inner in value.items()}
    return list(value) if isinstance(value, list) else value


class _Blobs:
    """The bytes after a frame's line. Contents that files share are written once."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []
        self.size = 0
        self._offsets: dict[int, int] = {}

    def place(self, data: bytes) -> tuple[int, int]:
        if id(data) not in self._offsets:
            self._offsets[id(data)] = self.size
            self.parts.append(data)
            self.size += len(data)
        return self._offsets[id(data)], len(data)


def _differences(old: Mapping[str, Any], new: Mapping[str, Any], keys: list[str]) -> Iterator[Edit]:
    for key in old.keys() - new.keys():
        yield ["delete", [*keys, key]]
    for key, value in new.items():
        former = old.get(key)
        if key in old and former == value:
            continue
        if isinstance(former, dict) and isinstance(value, dict) and _keeps_order(former, value):
            yield from _differences(former, value, [*keys, key])
        elif isinstance(former, list) and isinstance(value, list) and value[: len(former)] == former:
            yield ["extend", [*keys, key], value[len(former) :]]
        else:
            yield ["set", [*keys, key], value]


def _keeps_order(old: dict[str, Any], new: dict[str, Any]) -> bool:
    """Whether editing `old` key by key gives the order of `new`, which an associative array shows."""
    kept = [key for key in old if key in new]
    return kept == list(new)[: len(kept)]
