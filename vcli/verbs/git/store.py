"""The git folder that takes all writing: ordinary virtual files, in git's formats, over a host's History if any."""

from __future__ import annotations

import posixpath

from vcli.fs.nodes import Directory, File
from vcli.lib.git.history import STORES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.fs.filesystem import FileSystem
    from vcli.lib.git.history import History


def git_folder(fs: FileSystem, folder: str) -> str:
    """In a mount, `.git` would become part of the patch."""
    return posixpath.join(STORES + folder if fs.tree.mount_of(folder) else folder, ".git")


class Store:
    """An empty file hides the host's file or ref of that name."""

    def __init__(self, fs: FileSystem, path: str, host: History | None) -> None:
        self._fs, self.path, self._host = fs.view(), path, host
        self._fs.umask = 0o022

    def read(self, name: str) -> bytes | None:
        node = self._fs.lookup(f"{self.path}/{name}")
        return node.data if isinstance(node, File) else None

    def view(self, name: str) -> bytes:
        return self.read(name) or b""

    def names(self, folder: str) -> list[str]:
        path = f"{self.path}/{folder}"
        entries = self._fs.scandir(path) if self._fs.is_dir(path) else []
        return [name + "/" * isinstance(node, Directory) for name, node in entries]

    def latest(self, name: str) -> bytes:
        """Its own file, or else the host's."""
        data = self.read(name)
        return (self._host and self._host.read(name) or b"") if data is None else data

    def write(self, name: str, data: bytes) -> None:
        path = f"{self.path}/{name}"
        self._fs.makedirs(path.rpartition("/")[0])
        self._fs.write_bytes(path, data)

    def remove(self, name: str) -> None:
        path = f"{self.path}/{name}"
        if self._host and (name in self._host.refs or self._host.read(name)):
            self.write(name, b"")
        elif self._fs.is_file(path):
            self._fs.remove(path)
            kept = self.path.count("/") + 2  # the depth of refs/heads
            while (path := path.rpartition("/")[0]).count("/") > kept and not self._fs.listdir(path):
                self._fs.rmdir(path)
