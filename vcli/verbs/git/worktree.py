"""The working files, by their paths from the repository's root."""

from __future__ import annotations

import posixpath
from errno import EACCES
from functools import cached_property

from vcli.fs.nodes import Directory, File, Link, Node
from vcli.lib.git.objects import EXECUTABLE, PLAIN, SUBMODULE, SYMLINK, Entry, Fatal, Withheld, object_id
from vcli.lib.gitignore import Ignores
from vcli.lib.text import decode, encode
from vcli.verbs.git.attributes import Attributes
from vcli.verbs.git.store import git_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.fs.mounts import Original
    from vcli.verbs.git.objects import Files
    from vcli.verbs.git.pathspec import Pathspec
    from vcli.verbs.git.repository import Repository

_EXCLUDES = (".git/info/exclude", ".git/user-exclude")


class Worktree:
    def __init__(self, repo: Repository) -> None:
        self._repo, self._fs = repo, repo.call.fs
        self._top, self._skip = posixpath.join(repo.folder, ""), len(repo.prefix)
        self._name = posixpath.join(repo.mount.name_of(repo.folder), "") if repo.mount else ""
        self._stamps = repo.host.index.stamps if repo.host else {}
        self._hosts = repo.host.index.entries if repo.host else {}
        self._trusts_modes = repo.is_set("core.filemode", True)
        self.attributes = Attributes(repo, self._rules)

    def place(self, path: str) -> str:
        """The virtual path."""
        return (self._top + path[self._skip :]).rstrip("/") or "/"

    def node(self, path: str) -> Node | None:
        """What is there, with no link followed on the way."""
        return self._fs.tree.node_at(self._top + path[self._skip :]) if path.startswith(self._repo.prefix) else None

    def _original(self, path: str) -> Original | None:
        return self._repo.mount.original(self.place(path)) if self._repo.mount else None

    def is_hidden(self, path: str) -> bool:
        original = self._original(path)
        return original is not None and original.kind == "?"

    def was_mounted(self, path: str) -> bool:
        return self._original(path) is not None and not self.is_hidden(path)

    def holds_hidden(self, folder: str) -> bool:
        original = self._original(folder)
        return original is not None and bool(original.hidden())

    def _rules(self, path: str) -> bytes | None:
        if path in _EXCLUDES:
            return self._repo.store.latest(path.removeprefix(".git/"))
        if not path.startswith(self._repo.prefix):
            return self._repo.host.read(path) if self._repo.host else None
        node = self.node(path)
        return node.data if isinstance(node, File) else None

    @cached_property
    def ignores(self) -> Ignores:
        return Ignores(self._rules, self._repo.budget, _EXCLUDES)

    def entry(self, path: str, staged: Entry | None) -> Entry | None:
        """The file as `add` would stage it; its contents are held. A hidden file counts as unchanged."""
        node = self.node(path)
        if isinstance(node, File):
            mode = EXECUTABLE if node.mode & 0o100 else PLAIN
            if not self._trusts_modes:
                mode = staged.mode if staged and staged.is_file else PLAIN
            if staged and staged.mode == SYMLINK and not self._repo.is_set("core.symlinks", True):
                mode = SYMLINK
            original = node.original
            if original and self._is_stamped(path, original):
                known = self._hosts[path]
                return known if known.mode == mode else Entry(mode, known.oid)
            try:
                return Entry(mode, self._blob(path, node.data, staged))
            except OSError as error:
                if error.errno != EACCES:
                    raise
                return staged
        if type(node) is Link:
            return Entry(SYMLINK, self._repo.objects.hold("blob", encode(node.target)))
        if staged and staged.mode == SUBMODULE and type(node) is Directory:
            return staged
        return staged if staged and self.is_hidden(path) else None

    def _is_stamped(self, path: str, original: Original) -> bool:
        """Whether the host's index vouches for the file."""
        found, mount = original.entry, self._repo.mount
        is_in_place = (
            mount and original.mount.source is mount.source and original.name == self._name + path[self._skip :]
        )
        return bool(is_in_place) and self._stamps.get(path) == (found.mtime, found.size)

    def _unfiltered(self, path: str) -> bytes | None:
        """The host's file, where a filter such as Git LFS made it from the blob in the host's index."""
        original = self._original(path) if path in self._stamps and self.attributes.of(path).get("filter") else None
        return original.read() if original and self._is_stamped(path, original) else None

    def _blob(self, path: str, data: bytes, staged: Entry | None) -> str:
        self._repo.budget.tick()
        if staged and b"\r" not in data and object_id("blob", data) == staged.oid:
            return staged.oid
        if data == self._unfiltered(path):
            return self._hosts[path].oid
        return self._repo.objects.hold("blob", self.attributes.to_blob(path, data, staged))

    def files(self, wanted: Pathspec | None = None) -> Files:
        """The tracked files as they are now."""
        index, files = self._repo.index, {}
        staged = index.entries | {
            path: stages.get(2) or min(stages.values()) for path, stages in index.conflicts.items()
        }
        for path, entry in (wanted.among(staged) if wanted else staged).items():
            if now := entry if path in index.unwatched else self.entry(path, entry):
                files[path] = now
        return files

    def others(self, wanted: Pathspec, folded: bool = False, empty_too: bool = False) -> Iterator[tuple[str, bool]]:
        """What is not tracked, and whether it is ignored. A path that ends in a slash stands for a whole folder.

        That is one that is ignored, or holds another repository, or if `folded` one with nothing tracked in it.
        """
        index = self._repo.index
        tracked = index.entries.keys() | index.conflicts.keys()
        folders = {path.rpartition("/")[0] for path in tracked}
        for folder in list(folders):
            while (folder := folder.rpartition("/")[0]) not in folders:
                folders.add(folder)

        def inside(folder: str) -> Iterator[tuple[str, bool]]:
            self._repo.budget.tick()
            for name, node in self.listing(folder):
                path = folder + name
                if type(node) is not Directory:
                    if path not in tracked and name != ".git" and wanted.matches(path):
                        yield path, self.ignores.ignores(path, False)
                elif name == ".git" or not wanted.reaches(path):
                    continue
                elif path in folders:
                    yield from inside(path + "/")
                elif path not in index.entries or index.entries[path].mode != SUBMODULE:
                    yield from untracked_folder(path)

        def untracked_folder(path: str) -> Iterator[tuple[str, bool]]:
            is_whole = wanted.matches(path + "/")
            if self.is_repository(path) or (is_whole and self.ignores.ignores(path, True)):
                if is_whole and (empty_too or self.listing(path) or self.is_repository(path)):
                    yield path + "/", self.ignores.ignores(path, True)
            elif not (folded and is_whole):
                yield from inside(path + "/")
            else:
                found = list(inside(path + "/"))
                if found and all(is_ignored for _, is_ignored in found):
                    yield path + "/", True
                elif (found or empty_too) and path not in tracked:
                    yield path + "/", False
                    yield from (each for each in found if each[1])

        return inside(self._repo.prefix)

    def listing(self, folder: str) -> list[tuple[str, Node]]:
        try:
            return self._fs.scandir(self.place(folder))
        except PermissionError:
            self._repo.call.stderr.write(encode(f"warning: could not open directory '{folder}': Permission denied\n"))
            return []

    def all_in(self, path: str) -> Iterator[str]:
        """The file itself, or the files under a folder that ends in a slash."""
        if not path.endswith("/") or self.is_repository(path[:-1]):
            yield path
        else:
            for name, node in self.listing(path):
                yield from self.all_in(path + name + "/" * isinstance(node, Directory))

    def is_repository(self, path: str) -> bool:
        original = self._original(path)
        is_on_host = original and original.kind == "d" and original.child(".git")
        return bool(is_on_host) or self._fs.is_file(git_folder(self._fs, self.place(path)) + "/HEAD")

    def put(self, path: str, entry: Entry, converts: bool = True) -> None:
        """Write a blob out, in place of whatever is in its way."""
        names = path.lower().split("/")
        if not path.startswith(self._repo.prefix) or {"", ".", "..", ".git"}.intersection(names):
            raise Fatal(f"invalid path '{path}'")
        if self.is_hidden(path):
            return
        try:
            data = self._repo.objects.contents(entry)
        except Withheld as withheld:
            self._repo.call.warn(f"not written: {str(withheld).removeprefix('fatal: ')}")
            return
        if entry.is_file and converts:
            unfiltered = self._unfiltered(path) if entry == self._hosts.get(path) else None
            data = self.attributes.to_file(path, data) if unfiltered is None else unfiltered
        self.write(path, entry.mode, data)

    def write(self, path: str, mode: int, data: bytes) -> None:
        fs, place, node = self._fs, self.place(path), self.node(path)
        above = path
        while node is None and len(above := above.rpartition("/")[0]) > self._skip:
            if isinstance(self.node(above), File | Link):
                fs.remove(self.place(above))
        fs.makedirs(place if mode == SUBMODULE and not node else posixpath.dirname(place))
        is_link = mode == SYMLINK and self._repo.is_set("core.symlinks", True)
        if mode == SUBMODULE:
            return
        if isinstance(node, File) and node.links == 1 and node.mode & 0o200 and not is_link:
            fs.write_bytes(place, data)
            if self._trusts_modes and (mode == EXECUTABLE) != bool(node.mode & 0o100):
                fs.chmod(place, node.mode | (node.mode & 0o444) >> 2 if mode == EXECUTABLE else node.mode & ~0o111)
            return
        if node:
            self.remove_all(path)
        if is_link:
            fs.symlink(decode(data), place)
        else:
            fs.write_bytes(place, data, 0o777 if mode == EXECUTABLE else 0o666)

    def remove_all(self, path: str) -> None:
        for place, node in reversed(list(self._fs.tree.below(self.place(path)))):
            (self._fs.rmdir if isinstance(node, Directory) else self._fs.remove)(place)

    def remove(self, path: str) -> None:
        """Remove a file, and the folders that this leaves empty."""
        if not isinstance(self.node(path), File | Link):
            return
        self._fs.remove(self.place(path))
        while len(path := path.rpartition("/")[0]) > self._skip and (place := self.place(path)) != self._fs.cwd:
            if self._fs.listdir(place) or self.holds_hidden(path):
                break
            self._fs.rmdir(place)
