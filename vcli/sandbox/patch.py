"""Changes as a patch in git's format."""

from __future__ import annotations

import re
import zlib
from base64 import b85encode
from collections.abc import Callable, Iterable, Iterator, Sequence
from hashlib import sha1
from string import ascii_lowercase, ascii_uppercase

from vcli.fs.changes import Change, Version, git_mode
from vcli.fs.mounts import Original
from vcli.fs.nodes import File, Node
from vcli.lib.linediff import unified_diff
from vcli.lib.text import encode
from vcli.limits import NEVER, Budget, Limits

LENGTH_LETTERS = (ascii_uppercase + ascii_lowercase).encode()  # a binary line starts with its length: A is 1, z 52
NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')
LARGE = 16 << 20  # bytes: a file above this is not compared by lines, and its old contents stay out of the patch
BLOCK = 1 << 16


def patch_parts(changes: Sequence[Change], name_of: Callable[[Change | Original], str]) -> Iterator[bytes]:
    """Deletions come first, because git takes a name that it has just written for the file to delete."""
    leaving = {change.path: old for change in changes if (old := change.old) and not change.is_in_place}
    leaving = {path: old for path, old in leaving.items() if old.kind != "d"}
    arriving = [(change, change.new) for change in changes if change.new and change.new.kind != "d"]
    renamed = {}
    for change, new in arriving:  # git would not see that a renamed link is out of the way
        if change.moved_from and new.kind != "l" and change.moved_from.path in leaving:
            renamed[change.path] = leaving.pop(change.moved_from.path)
    written = []
    for change, new in arriving:
        old, how = change.old if change.is_in_place else None, b""
        if change.path in renamed:
            old, how = renamed[change.path], b"rename"
        elif change.moved_from and new.kind == "-" and not change.has_new_contents:
            old, how = change.moved_from, b"copy"
        elif change.path in leaving and leaving[change.path].kind == new.kind:
            old = leaving.pop(change.path)
        written.append((name_of(change), old, new, how))
    for old in leaving.values():
        yield file_patch(name_of(old), name_of(old), old, None, b"")
    for name, old, new, how in written:
        yield file_patch(name_of(old) if old and how else name, name, old, new, how)


def file_patch(former: str, name: str, old: Original | None, new: Node | None, how: bytes) -> bytes:
    try:
        body = _contents(former, name, old, new)
    except OSError:  # the host has changed the old file, or lost it. Git will not add the new one over it
        return file_patch(name, name, None, new, b"") if old and new else b""
    old_mode, new_mode = old and git_mode(old.node()), git_mode(new) if new else None
    if new and new.kind == "?":
        old_mode = new_mode
    head = b""
    if not old_mode or not new_mode:
        head = b"%s file mode %o\n" % (b"new" if new else b"deleted", old_mode or new_mode or 0)
    elif old_mode != new_mode:
        head = b"old mode %o\nnew mode %o\n" % (old_mode, new_mode)
    if how:
        head += b"" if body else b"similarity index 100%\n"
        head += b"%s from %s\n%s to %s\n" % (how, _quote(former), how, _quote(name))
    if body and old_mode and old_mode == new_mode:
        body = body.replace(b"\n", b" %o\n" % old_mode, 1)
    return b"diff --git %s %s\n%s%s" % (_quote(f"a/{former}"), _quote(f"b/{name}"), head, body) if head or body else b""


def _contents(former: str, name: str, old: Original | None, new: Node | None) -> bytes:
    """From the line `index` on. Empty where they are the same."""
    if old and new and (new.kind == "?" or (isinstance(new, File) and new.original)):
        return b""
    after = Version.of(new)
    data = after.data if after else b""
    if old and old.size > LARGE and (old.kept is None or not new):
        return _index(_object_id(old.size, old.pieces()), after) + b"GIT binary patch\n" + _hunk(b"literal", data)
    before = Version.of(old and old.node())
    if before and after and before.data == data:
        return b""
    was = before.data if before else b""
    text = _index(_object_id(len(was), [was]) if before else None, after)
    if len(was) > LARGE:
        return text + b"GIT binary patch\n" + _hunk(b"delta", _delta(was, data))
    if b"\0" in was or b"\0" in data or len(data) > LARGE:
        return text + b"GIT binary patch\n" + _hunk(b"literal", data) + _hunk(b"literal", was)
    if was != data:
        text += b"--- " + (_label(f"a/{former}") if before else b"/dev/null\n")
        text += b"+++ " + (_label(f"b/{name}") if after else b"/dev/null\n")
        text += unified_diff(was, data, Budget(Limits(seconds=NEVER)))
    return text


def _label(name: str) -> bytes:
    return _quote(name) + (b"\t\n" if " " in name else b"\n")


def _quote(name: str) -> bytes:
    escaped, count = NEEDS_ESCAPE.subn(lambda found: b"\\%03o" % found[0][0], encode(name))
    return b'"%s"' % escaped if count else escaped


def _index(old_id: bytes | None, after: Version | None) -> bytes:
    new_id = after and _object_id(len(after.data), [after.data])
    return b"index %s..%s\n" % (old_id or b"0" * 40, new_id or b"0" * 40)


def _object_id(size: int, pieces: Iterable[bytes]) -> bytes:
    digest = sha1(b"blob %d\0" % size, usedforsecurity=False)
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest().encode()


def _hunk(kind: bytes, data: bytes) -> bytes:
    packed, width = zlib.compress(data, 1 if len(data) > LARGE else -1), len(LENGTH_LETTERS)
    text = bytearray(b"%s %d\n" % (kind, len(data)))
    for start in range(0, len(packed), width * BLOCK):
        block = packed[start : start + width * BLOCK]
        letters, full = b85encode(block, pad=True), width // 4 * 5
        for at in range(0, len(block), width):
            length = LENGTH_LETTERS[min(width, len(block) - at) - 1]
            text += b"%c%s\n" % (length, letters[at // 4 * 5 : at // 4 * 5 + full])
    return bytes(text + b"\n")


def _delta(old: bytes, new: bytes) -> bytes:
    """In git's format: each block is copied if the old file has it as far from its start, or from its end."""
    delta = bytearray()
    for size in len(old), len(new):
        while size > 127:
            delta.append(size & 127 | 128)
            size >>= 7
        delta.append(size)
    for start in range(0, len(new), BLOCK):
        block = new[start : start + BLOCK]
        places = (at for at in (start, start + len(old) - len(new)) if 0 <= at < 1 << 32 and old.startswith(block, at))
        if (at := next(places, None)) is not None:
            delta += b"\xff" + at.to_bytes(4, "little") + len(block).to_bytes(3, "little")
        else:
            for at in range(0, len(block), 127):
                delta += b"%c%s" % (len(piece := block[at : at + 127]), piece)
    return bytes(delta)
