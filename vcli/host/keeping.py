"""Writes a run's work where the operator will find it, and destroys nothing that is there."""

from __future__ import annotations

import filecmp
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from itertools import count

Contents = Callable[[], Iterable[bytes]]
_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/stderr": 2}
_NOT_IN_A_NAME = re.compile(r'[\\:*?"<>|\0-\x1f]|[. ]$' if os.name == "nt" else r"\0")


def is_stream(place: str) -> bool:
    return place in _STREAMS or place.startswith("/dev/fd/")


def write_patch(place: str, contents: Contents) -> str | None:
    """Whole or not at all. Gives the name that an earlier, different patch now has."""
    path = os.path.realpath(place)
    if place in _STREAMS:  # opened anew, a file behind it would be overwritten by what is said next
        _write(os.dup(_STREAMS[place]), contents, "wb")
        return None
    if is_stream(place) or (os.path.exists(path) and not os.path.isfile(path)):
        _write(place, contents, "ab")
        return None
    if not os.path.exists(path) or not os.path.getsize(path):
        try:
            _write(path, contents, "wb")
        except BaseException:
            with suppress(OSError):
                os.truncate(path, 0)
            raise
        return None
    descriptor, spare = tempfile.mkstemp(prefix=os.path.basename(path) + ".", dir=os.path.dirname(path))
    try:
        _write(descriptor, contents, "wb")
        if filecmp.cmp(spare, path, shallow=False):
            return None
        shutil.copymode(path, spare)
        os.rename(path, earlier := next(name for n in count(1) if not os.path.lexists(name := f"{path}.~{n}~")))
        os.rename(spare, path)
        return earlier
    finally:
        with suppress(OSError):
            os.remove(spare)


def keep_privately(files: dict[str, Contents], runnable: Collection[str] = ()) -> str:
    """Write `files`, whose names are relative, in a new folder that only its owner can enter. Gives that folder."""
    states = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    with suppress(OSError):  # the disk of temporary files may be full
        return _keep_in(None, files, runnable)
    os.makedirs(parent := os.path.join(states, "vcli"), exist_ok=True)
    return _keep_in(parent, files, runnable)


def _keep_in(parent: str | None, files: dict[str, Contents], runnable: Collection[str]) -> str:
    folder = tempfile.mkdtemp(prefix="vcli-", dir=parent)
    try:
        for name, contents in files.items():
            parts = [_NOT_IN_A_NAME.sub(lambda found: f"%{ord(found[0]):02x}", part) for part in name.split("/")]
            os.makedirs(os.path.join(folder, *parts[:-1]), 0o700, exist_ok=True)
            path = os.path.join(folder, *parts)
            while os.path.lexists(path):  # on a disk that ignores case
                path += "~"
            mode = 0o700 if name in runnable else 0o600
            _write(os.open(path, os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0), mode), contents, "wb")
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder


def _write(place: str | int, contents: Contents, mode: str) -> None:
    with open(place, mode) as file:
        file.writelines(contents())
        file.flush()
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            os.fsync(file.fileno())
