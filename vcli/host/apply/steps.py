"""The steps of an apply. Each can be taken back, and none destroys a file that is not what it was planned on.

A step is a list, for JSON: its name, its paths, and what else it needs. Where a crash may have come in the middle of
one, it is `unsure`, and looks at what has happened.
"""

from __future__ import annotations

import os
import shutil
import stat
import unicodedata
from contextlib import suppress
from errno import EEXIST, ENOTEMPTY, ESTALE
from typing import Any

from vcli.fs.tree import os_error

Step = list[Any]
Stamp = list[float]  # size and time
EMPTY: Stamp = []  # the stamp of a folder that may go only if it is empty


def stamp_of(path: str) -> Stamp:
    status = os.lstat(path)
    return [status.st_size, status.st_mtime]


def folded(path: str) -> str:
    """The same for all the spellings that some disk takes for one name."""
    return unicodedata.normalize("NFD", path).casefold()


def take(step: Step, paths: list[str], unsure: bool, back: bool) -> None:
    match step[0], paths, step[2:]:
        case "move", [source, target], [stamp]:
            _move(*((target, source) if back else (source, target)), stamp, unsure)
        case "replace", [path, new, old], [new_stamp, old_stamp]:
            if not unsure or (os.path.lexists(old) and not os.path.lexists(new) if back else os.path.lexists(new)):
                _expect(path, new_stamp if back else old_stamp)
                os.replace(old if back else new, path)
        case "rewrite", [path, new, old], _:
            _rewrite(path, *((old, new) if back else (new, old)), unsure)
        case "mkdir", [path], [mode]:
            if not unsure or os.path.isdir(path) == back:
                os.rmdir(path) if back else os.mkdir(path, mode)
        case "chmod", [path], [new, old]:
            if stat.S_IMODE(_no_link(path).st_mode) != (mode := old if back else new):
                os.chmod(path, mode)
        case "time", [path], [new, old]:
            with suppress(PermissionError):
                os.utime(path, (_no_link(path).st_atime, old if back else new))
        case "owner", [path], [user, group]:
            give(path, user, group)


def give(path: str, user: int, group: int) -> None:
    """As far as we may: only root can keep another user's file theirs."""
    if chown := getattr(os, "lchown", None):
        for owner in (-1, group), (user, -1):
            with suppress(OSError):
                chown(path, *owner)


def _move(source: str, target: str, stamp: Stamp | None, unsure: bool) -> None:
    if unsure and not os.path.lexists(source):
        return
    if os.path.lexists(target):
        if folded(source) != folded(target):
            raise os_error(EEXIST, target)
        if os.path.basename(target) in os.listdir(os.path.dirname(target)):  # else it is the source, spelt otherwise
            if unsure and os.path.samestat(os.lstat(source), os.lstat(target)):
                return
            raise os_error(EEXIST, target)
    if stamp is not None:
        _expect(source, stamp)
    os.rename(source, target)


def _rewrite(path: str, new: str, old: str, unsure: bool) -> None:
    """In place, for a file with hard links."""
    mode = stat.S_IMODE(_no_link(path).st_mode)
    if not unsure:
        _expect(path, stamp_of(old))
    if not os.access(path, os.W_OK):
        os.chmod(path, mode | stat.S_IWUSR)
    with open(new, "rb") as source, open(path, "r+b") as target:
        shutil.copyfileobj(source, target, 1 << 24)
        target.truncate()
        os.fsync(target.fileno())
    with suppress(PermissionError):  # it is another user's
        shutil.copystat(new, path)


def _expect(path: str, stamp: Stamp) -> None:
    if stamp == EMPTY:
        if os.listdir(path):
            raise os_error(ENOTEMPTY, path)
    elif stamp_of(path) != stamp:
        raise os_error(ESTALE, path)


def _no_link(path: str) -> os.stat_result:
    if stat.S_ISLNK((status := os.lstat(path)).st_mode):
        raise os_error(ESTALE, path)
    return status
