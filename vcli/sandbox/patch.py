"""Changes as a patch in git's format."""

from __future__ import annotations

import re
import zlib
from base64 import b85encode
from hashlib import sha1
from string import ascii_lowercase, ascii_uppercase

from vcli.fs.mounts import SYMLINK, Version
from vcli.lib.linediff import unified_diff
from vcli.lib.text import encode
from vcli.limits import NEVER, Budget, Limits

LENGTH_LETTERS = (ascii_uppercase + ascii_lowercase).encode()  # a binary line starts with its length: A is 1, z 52
NEEDS_ESCAPE = re.compile(rb'[^ -~]|["\\]')


def file_patch(name: str, before: Version | None, after: Version | None) -> bytes:
    if before and after and (before.mode == SYMLINK) != (after.mode == SYMLINK):
        return file_patch(name, before, None) + file_patch(name, None, after)
    old_name, new_name = _quote(f"a/{name}"), _quote(f"b/{name}")
    text = b"diff --git %s %s\n" % (old_name, new_name)
    same_mode = b""
    if before and after and before.mode == after.mode:
        same_mode = b" %o" % after.mode
    elif before and after:
        text += b"old mode %o\nnew mode %o\n" % (before.mode, after.mode)
        if before.data == after.data:
            return text
    elif after:
        text += b"new file mode %o\n" % after.mode
    elif before:
        text += b"deleted file mode %o\n" % before.mode
    text += b"index %s..%s%s\n" % (_object_id(before), _object_id(after), same_mode)
    old, new = before.data if before else b"", after.data if after else b""
    if b"\0" in old or b"\0" in new:
        return text + b"GIT binary patch\n" + _literal(new) + _literal(old)
    if old != new:
        end = b"\t\n" if " " in name else b"\n"
        text += b"--- " + (old_name + end if before else b"/dev/null\n")
        text += b"+++ " + (new_name + end if after else b"/dev/null\n")
        text += unified_diff(old, new, Budget(Limits(seconds=NEVER)))
    return text


def _quote(name: str) -> bytes:
    escaped, count = NEEDS_ESCAPE.subn(lambda found: b"\\%03o" % found[0][0], encode(name))
    return b'"%s"' % escaped if count else escaped


def _object_id(version: Version | None) -> bytes:
    if version is None:
        return b"0" * 40
    return sha1(b"blob %d\0%s" % (len(version.data), version.data), usedforsecurity=False).hexdigest().encode()


def _literal(data: bytes) -> bytes:
    packed, width = zlib.compress(data), len(LENGTH_LETTERS)
    pieces = (packed[start : start + width] for start in range(0, len(packed), width))
    lines = (b"%c%s\n" % (LENGTH_LETTERS[len(piece) - 1], b85encode(piece, pad=True)) for piece in pieces)
    return b"literal %d\n%s\n" % (len(data), b"".join(lines))
