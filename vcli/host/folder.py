"""Reads one host folder for a mount. It follows no link, and opens no device or pipe."""

from __future__ import annotations

import os
from collections.abc import Iterator
from errno import EACCES
from operator import attrgetter
from stat import S_IMODE, S_ISDIR, S_ISLNK, S_ISREG

from vcli.fs.hiding import SMALL, WORK_FOLDER
from vcli.fs.source import HIDDEN, Entry
from vcli.fs.tree import os_error

_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0)
_READING = os.O_RDONLY | _NO_FOLLOW | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_NAME = attrgetter("name")
_IS_WINDOWS = os.sep != "/"
_MOST_HELD = 32  # folders that one walk keeps open, a level each
_JUNCTION = 0xA0000003  # Windows's kind of link that looks like a folder


class Folder:
    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)
        self._prefix = os.path.join(self.root, "")
        self._known: dict[str, tuple[int, int]] = {}  # the device and inode of folders reached through no link

    def host_path(self, name: str) -> str:
        return self._prefix + (name.replace("/", os.sep) if _IS_WINDOWS else name) if name else self.root

    def entry(self, name: str) -> Entry:
        path = self.host_path(name)
        return _entry(path, os.lstat(path))

    def scan(self, name: str) -> dict[str, Entry | None]:
        with os.scandir(self._direct(name)) as listing:
            found = list(listing)
        entries: dict[str, Entry | None] = dict.fromkeys(map(_NAME, found))
        for each in found:
            if each.is_file(follow_symlinks=False):
                continue
            try:
                status = each.stat(follow_symlinks=False)
                entries[each.name] = _entry(each.path, status)
            except FileNotFoundError:
                del entries[each.name]  # gone since the listing
                continue
            if S_ISDIR(status.st_mode):
                self._known[f"{name}/{each.name}" if name else each.name] = status.st_dev, status.st_ino
        return entries

    def read(self, name: str, most: int) -> tuple[Entry | None, bytes]:
        descriptor, status = self._open(name)
        try:
            size = status.st_size
            data = os.read(descriptor, size + 1) if size <= most else b""
            if len(data) != size <= most:  # it is being written, is vast, or has no true size
                with open(descriptor, "rb", closefd=False) as file:
                    data += file.read()
                size = len(data)
            return _file(status, size), data
        finally:
            os.close(descriptor)

    def pieces(self, name: str) -> Iterator[bytes]:
        descriptor, status = self._open(name)
        try:
            size = min(status.st_size + 1, SMALL) if status.st_size else SMALL
            while piece := os.read(descriptor, size):
                yield piece
        finally:
            os.close(descriptor)

    def visit(self, name: str) -> Folder:
        return _Visit(self, name) if os.open in os.supports_dir_fd and name.count("/") < _MOST_HELD else self

    def _open(self, name: str) -> tuple[int, os.stat_result]:
        status = os.fstat(descriptor := self._descriptor(name))
        if not S_ISREG(status.st_mode):
            os.close(descriptor)
            raise os_error(EACCES)
        return descriptor, status

    def _descriptor(self, name: str) -> int:
        self._direct(name.rpartition("/")[0])
        path = self.host_path(name)
        if not _NO_FOLLOW and os.path.islink(path):
            raise os_error(EACCES)
        return os.open(path, _READING)

    def _direct(self, name: str) -> str:
        """The host's path of a folder, unless a link has taken the place of some part of it since it was listed."""
        status = os.lstat(path := self.host_path(name))
        if self._known.get(name) != (status.st_dev, status.st_ino) or not S_ISDIR(status.st_mode):
            if os.path.normcase(os.path.realpath(path)) != os.path.normcase(path):
                raise os_error(EACCES)
            self._known[name] = status.st_dev, status.st_ino
        return path


class _Visit(Folder):
    """Opens files through their folder's descriptor, so the way there is checked once and not for each."""

    _opened = -1

    def __init__(self, whole: Folder, name: str) -> None:
        self.root, self._prefix, self._known = whole.root, whole._prefix, whole._known
        self._name = name

    def _descriptor(self, name: str) -> int:
        if self._opened < 0:
            self._opened = os.open(self._direct(self._name), _READING | getattr(os, "O_DIRECTORY", 0))
        return os.open(name.rpartition("/")[2], _READING, dir_fd=self._opened)

    def __del__(self) -> None:
        if self._opened >= 0:
            os.close(self._opened)


def _entry(path: str, status: os.stat_result) -> Entry:
    mode = status.st_mode
    if S_ISREG(mode):
        return _file(status, status.st_size)
    if S_ISDIR(mode) and getattr(status, "st_reparse_tag", 0) != _JUNCTION:
        return tuple.__new__(Entry, ("d", S_IMODE(mode), 0, status.st_mtime, "", None))
    return Entry("l", 0o777, status.st_size, status.st_mtime, os.readlink(path)) if S_ISLNK(mode) else HIDDEN


def _file(status: os.stat_result, size: int) -> Entry:
    shared = (status.st_dev, status.st_ino) if status.st_nlink > 1 else None
    return tuple.__new__(Entry, ("-", status.st_mode & 0o7777, size, status.st_mtime, "", shared))


def open_folder(place: str) -> tuple[Folder, str]:
    """The folder to read `place` through, and the name that it has there: "" unless it is a file."""
    real = os.path.realpath(os.path.expanduser(place))
    if os.path.isdir(real):
        return Folder(real), ""
    if os.path.isfile(real):
        return Folder(os.path.dirname(real)), os.path.basename(real)
    reason = "it is neither a folder nor a file" if os.path.exists(real) else "no such folder or file"
    raise ValueError(f"cannot mount {place}: {reason}")


def recover_around(root: str) -> None:
    """Finish or undo an apply that was cut off in this folder, or in one above it, and say so."""
    while True:
        if os.path.lexists(os.path.join(root, WORK_FOLDER)):
            import logging

            from vcli.host.apply.journal import recover

            if news := recover(root):
                logging.getLogger("vcli").warning("vcli: %s", news)
        if root == (root := os.path.dirname(root)):
            return
