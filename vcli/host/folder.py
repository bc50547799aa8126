"""Reads one host folder for a mount. It follows no link, opens no device or pipe, and hides what looks secret."""

from __future__ import annotations

import os
import stat
from collections.abc import Sequence
from errno import EACCES

from vcli.fs.hiding import Hiding
from vcli.fs.mounts import Entry
from vcli.fs.tree import os_error

HIDDEN = Entry("?")


class Folder:
    """`exclude` hides more, and `include` shows what would be hidden as a secret."""

    def __init__(self, root: str, exclude: Sequence[str] = (), include: Sequence[str] = ()) -> None:
        self.root = os.path.realpath(root)
        self.hiding = Hiding(exclude, include, self.root)
        self.hides = self.hiding.hides_entry

    def host_path(self, name: str) -> str:
        return os.path.join(self.root, *name.split("/")) if name else self.root

    def entry(self, name: str) -> Entry:
        path = self.host_path(name)
        status = os.lstat(path)
        mode = stat.S_IMODE(status.st_mode)
        if stat.S_ISLNK(status.st_mode):
            return Entry("l", mode, status.st_size, status.st_mtime, os.readlink(path))
        if stat.S_ISDIR(status.st_mode):
            return Entry("d", mode, 0, status.st_mtime)
        return Entry("-", mode, status.st_size, status.st_mtime) if stat.S_ISREG(status.st_mode) else HIDDEN

    def scan(self, name: str) -> dict[str, Entry]:
        entries = {}
        for child in os.listdir(self._direct(name)):
            inner = f"{name}/{child}" if name else child
            try:
                entries[child] = HIDDEN if self.hides(inner) else self.entry(inner)
            except FileNotFoundError:
                continue  # gone since the listing
        return entries

    def read(self, name: str) -> bytes:
        path = self._direct(name)
        if self.entry(name).kind != "-":
            raise os_error(EACCES)
        with open(path, "rb") as file:
            data = file.read()
        if self.hiding.hides_contents(name, data):
            raise os_error(EACCES)
        return data

    def _direct(self, name: str) -> str:
        """The host's path, unless a link has taken the place of some part of it since it was listed."""
        path = self.host_path(name)
        if os.path.normcase(os.path.realpath(path)) != os.path.normcase(path):
            raise os_error(EACCES)
        return path


def open_folder(place: str, exclude: Sequence[str], include: Sequence[str]) -> tuple[Folder, str, Entry]:
    """The folder to read `place` through, and the name and entry that it has there. Naming a file asks for it."""
    real = os.path.realpath(os.path.expanduser(place))
    if os.path.isdir(real):
        folder, name = Folder(real, exclude, include), ""
    elif os.path.isfile(real):
        root, name = os.path.split(real)
        folder = Folder(root, include=["*"])
    else:
        reason = "it is neither a folder nor a file" if os.path.exists(real) else "no such folder or file"
        raise ValueError(f"cannot mount {place}: {reason}")
    return folder, name, folder.entry(name)
