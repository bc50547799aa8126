"""The private folder that holds a jail's files. Programs may be changing it, so no link in it is ever followed."""

from __future__ import annotations

import os
import shutil
import stat
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from errno import EINVAL, ENOTDIR
from typing import Self

from vcli.fs.tree import os_error

PREFIX = "vcli-jail-"
_LOCK = "lock"

if sys.platform == "win32":
    HAS_MODES = False
    _CAREFUL = os.O_BINARY
else:
    HAS_MODES = True
    _CAREFUL = os.O_NOFOLLOW | os.O_NONBLOCK
_NEW = os.O_WRONLY | os.O_CREAT | os.O_EXCL | _CAREFUL


class Scratch:
    """`files` stands for the virtual root. It goes on `close()`, at exit, or after a kill when the next is made."""

    def __init__(self) -> None:
        _sweep()
        self.path = os.path.realpath(tempfile.mkdtemp(prefix=PREFIX))
        lock = os.open(os.path.join(self.path, "new"), os.O_CREAT | os.O_RDWR, 0o600)
        self.close = weakref.finalize(self, _release, self.path, lock, os.getpid())
        if sys.platform != "win32":
            _hold(lock)
            os.rename(os.path.join(self.path, "new"), os.path.join(self.path, _LOCK))  # no sweep sees it unlocked
        self.files = os.path.join(self.path, "files")
        os.mkdir(self.files, 0o755)

    @contextmanager
    def folder(self, path: str, writing: bool = False) -> Iterator[Door]:
        """Open the folder that stands for the virtual `path`."""
        with ExitStack() as doors:
            door = doors.enter_context(Door(None, self.files, writing and path == "/"))
            names = path.split("/")[1:] if path != "/" else []
            for depth, name in enumerate(names, 1):
                door = doors.enter_context(Door(door, name, writing and depth == len(names)))
            yield door

    def discard(self, door: Door, name: str) -> None:
        """Remove an entry of which nothing is known, by way of a place that no program can reach."""
        with suppress(FileNotFoundError):
            if stat.S_ISDIR(door.status(name).st_mode):
                door.chmod(name, 0o700)
                door.move_out(name, trash := os.path.join(self.path, "trash"))
                _remove_tree(trash)
            else:
                door.remove(name, is_folder=False)


class Door:
    """One open folder. While it is open its owner has the permissions needed, whatever its mode says."""

    __slots__ = ("_fd", "_mode", "_prefix")
    _fd: int | None
    _mode: int | None
    _prefix: str

    def __init__(self, parent: Door | None, name: str, writing: bool = False, mode: int = 0) -> None:
        """`mode` is the folder's, if that is known."""
        self._fd, self._mode, self._prefix = None, None, ""
        if sys.platform == "win32":  # it has no descriptors for folders
            path = parent._at(name) if parent else name
            if not stat.S_ISDIR((status := os.lstat(path)).st_mode) or status.st_reparse_tag:
                raise os_error(ENOTDIR)
            self._prefix = path + os.sep
        else:
            above = parent._fd if parent else None
            mode, needed = mode or os.lstat(name, dir_fd=above).st_mode, 0o700 if writing else 0o500
            if stat.S_ISDIR(mode) and mode & needed != needed:
                _chmod(name, mode | needed, above)
                self._mode = stat.S_IMODE(mode)
            self._fd = os.open(name, os.O_RDONLY | os.O_DIRECTORY | _CAREFUL, dir_fd=above)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._fd is not None:
            if self._mode is not None:
                os.chmod(self._fd, self._mode)
            os.close(self._fd)

    def scan(self) -> dict[str, os.stat_result]:
        try:
            with os.scandir(self._prefix if self._fd is None else self._fd) as entries:
                return {entry.name: entry.stat(follow_symlinks=False) for entry in entries}
        except FileNotFoundError:  # a running program has just removed one
            found = {}
            for name in os.listdir(self._prefix if self._fd is None else self._fd):
                with suppress(FileNotFoundError):
                    found[name] = self.status(name)
            return found

    def status(self, name: str) -> os.stat_result:
        return os.lstat(self._at(name), dir_fd=self._fd)

    def open(self, name: str, flags: int) -> int:
        """Open a plain file that exists."""
        mode = self.status(name).st_mode
        if lent := stat.S_ISREG(mode) and not mode & 0o400:
            self.chmod(name, mode | 0o400)
        try:
            descriptor = os.open(self._at(name), flags | _CAREFUL, dir_fd=self._fd) if stat.S_ISREG(mode) else None
        finally:
            if lent:
                self.chmod(name, mode)
        if descriptor is None or not stat.S_ISREG(os.fstat(descriptor).st_mode):
            if descriptor is not None:
                os.close(descriptor)
            raise os_error(EINVAL)
        return descriptor

    def create(self, name: str, mode: int) -> int:
        return os.open(self._at(name), _NEW, mode & 0o777 if HAS_MODES else 0o666, dir_fd=self._fd)

    def finish(self, name: str, descriptor: int, mode: int, mtime: float) -> os.stat_result:
        """Give an open file its mode and time."""
        os.utime(descriptor if HAS_MODES else self._at(name), (mtime, mtime))
        status = os.fstat(descriptor)
        if not HAS_MODES or status.st_mode & 0o7777 == mode & 0o1777:
            return status
        os.chmod(descriptor, mode & 0o1777)
        return os.fstat(descriptor)

    def mkdir(self, name: str) -> None:
        os.mkdir(self._at(name), dir_fd=self._fd)

    def symlink(self, target: str, name: str) -> None:
        os.symlink(target, self._at(name), dir_fd=self._fd)

    def readlink(self, name: str) -> str:
        return os.readlink(self._at(name), dir_fd=self._fd)

    def chmod(self, name: str, mode: int) -> None:
        if HAS_MODES:
            _chmod(name, mode, self._fd)

    def remove(self, name: str, is_folder: bool) -> None:
        with suppress(FileNotFoundError):
            (os.rmdir if is_folder else os.unlink)(self._at(name), dir_fd=self._fd)

    def move_out(self, name: str, target: str) -> None:
        os.rename(self._at(name), target, src_dir_fd=self._fd)

    def _at(self, name: str) -> str:
        if self._prefix and (name[-1] in ". " or "\\" in name or ":" in name):  # Windows would read another name
            raise os_error(EINVAL)
        return self._prefix + name


def _chmod(name: str, mode: int, folder: int | None) -> None:
    try:
        os.chmod(name, stat.S_IMODE(mode), dir_fd=folder, follow_symlinks=False)
    except (NotImplementedError, ValueError):  # Python's words for "it is a link"
        raise os_error(EINVAL) from None


def _hold(lock: int) -> None:
    """Until the process ends, in whatever way. Raises OSError if another has it."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _release(path: str, lock: int, owner: int) -> None:
    if sys.platform == "win32":
        os.close(lock)
    if os.getpid() == owner:  # and not a forked child that is leaving
        _remove(path)
    if sys.platform != "win32":
        os.close(lock)


def _remove(path: str) -> None:
    """The lock goes last, so that a removal that is cut short is taken up by a sweep."""
    with suppress(OSError):
        for name in sorted(os.listdir(path), key=_LOCK.__eq__):
            inner = os.path.join(path, name)
            (_remove_tree if os.path.isdir(inner) else os.unlink)(inner)
        os.rmdir(path)


def _remove_tree(path: str) -> None:
    if sys.platform == "win32":
        shutil.rmtree(path, ignore_errors=True)
    else:  # these cope with any depth and any modes
        for command in (["rm", "-rf"], ["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            if os.path.lexists(path):
                subprocess.run([*command, path], env={"PATH": os.defpath}, stderr=subprocess.DEVNULL)


def _sweep() -> None:
    """Remove this user's scratch folders whose process has gone."""
    with os.scandir(tempfile.gettempdir()) as entries:
        folders = [entry for entry in entries if entry.name.startswith(PREFIX) and entry.is_dir(follow_symlinks=False)]
    for folder in folders:
        with suppress(OSError):
            if sys.platform == "win32":
                os.unlink(os.path.join(folder.path, "new"))  # which fails while it is open
                _remove(folder.path)
            elif folder.stat(follow_symlinks=False).st_uid == os.geteuid():
                with open(os.path.join(folder.path, _LOCK), "rb") as lock:
                    _hold(lock.fileno())
                    _remove(folder.path)
