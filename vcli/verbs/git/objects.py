"""A repository's objects: the store's, the host's, and the contents of working files that were looked at."""

from __future__ import annotations

import zlib

from vcli.lib.git.database import Database
from vcli.lib.git.objects import (
    EMPTY_BLOB,
    EMPTY_TREE,
    RAW_ENTRIES,
    SUBMODULE,
    TREE,
    Commit,
    Entry,
    Fatal,
    Signed,
    object_id,
    parse_entry,
    tree_data,
)
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.lib.git.history import History
    from vcli.limits import Budget
    from vcli.verbs.git.pathspec import Pathspec
    from vcli.verbs.git.store import Store

    Files = dict[str, Entry]  # by path from the root; no trees


class Objects:
    def __init__(self, store: Store, host: History | None, budget: Budget) -> None:
        self._store, self._host, self._budget = store, host, budget
        self._own = Database(store)
        self._has_own = bool(store.names("objects"))
        self._unwritten = {EMPTY_TREE: ("tree", b""), EMPTY_BLOB: ("blob", b"")}
        self._commits: dict[str, Commit] = {}
        self._trees: dict[tuple[str, str], dict[str, Entry]] = {}
        self.shallow = set(decode(store.latest("shallow")).split())
        self.least_digits: int | None = None

    def _find_own(self, oid: str) -> tuple[str, bytes] | None:
        self._budget.tick()
        return self._unwritten.get(oid) or (self._own.read(oid, self._budget) if self._has_own else None)

    def find(self, oid: str) -> tuple[str, bytes] | None:
        return self._find_own(oid) or (self._host.object(oid, self._budget) if self._host else None)

    def read(self, oid: str) -> tuple[str, bytes]:
        if found := self.find(oid):
            return found
        raise Fatal(f"bad object {oid}")

    def kind(self, oid: str) -> str:
        return "commit" if oid in self._commits else self.read(oid)[0]

    def contents(self, entry: Entry | None) -> bytes:
        if entry is None:
            return b""
        return b"Subproject commit %b\n" % entry.oid.encode() if entry.mode == SUBMODULE else self.read(entry.oid)[1]

    def commit(self, oid: str) -> Commit:
        commit = self._commits.get(oid)
        if commit is None:
            kind, data = self.read(oid)
            if kind != "commit":
                raise Fatal(f"object {oid} is a {kind}, not a commit")
            commit = self._commits[oid] = Commit(oid, data)
            if oid in self.shallow:
                commit.parents = []
        return commit

    def peel(self, oid: str, kind: str = "") -> str | None:
        """The object of that kind which `oid` leads to; by default, the first that is no tag."""
        while oid not in self._commits and (found := self.find(oid)) and found[0] == "tag" != kind:
            oid = Signed(oid, found[1]).header("object")
        actual = "commit" if oid in self._commits else found and found[0]
        if actual == "commit" and kind == "tree":
            return self.commit(oid).tree
        return oid if actual and kind in ("", actual) else None

    def tree(self, oid: str, path: str = "") -> dict[str, Entry]:
        entries = self._trees.get((oid, path))
        if entries is None:
            if found := self._find_own(oid):
                entries = dict(map(parse_entry, RAW_ENTRIES(found[1])))
            elif not self._host or (entries := self._host.tree(oid, path, self._budget)) is None:
                raise Fatal(f"unable to read tree {oid}")
            if len(self._trees) > 2000:
                self._trees.clear()
            self._trees[oid, path] = entries
        return entries

    def entry_at(self, tree: str, path: str) -> Entry | None:
        entry: Entry | None = Entry(TREE, tree)
        folder = ""
        for name in filter(None, path.split("/")):
            entry = self.tree(entry.oid, folder).get(name) if entry and entry.mode == TREE else None
            folder += name + "/"
        return entry

    def files(self, tree: str, wanted: Pathspec | None = None) -> Files:
        files: Files = {}
        ahead = [("", tree)]
        while ahead:
            folder, oid = ahead.pop()
            self._budget.tick()
            self._budget.check_words(len(files) + len(folder) ** 2 // 16)
            for name, entry in self.tree(oid, folder).items():
                if entry.mode != TREE:
                    files[folder + name] = entry
                elif not wanted or wanted.reaches(folder + name):
                    ahead.append((f"{folder}{name}/", entry.oid))
        return wanted.among(files) if wanted else files

    def hold(self, kind: str, data: bytes) -> str:
        """Make an object readable until the command ends."""
        self._unwritten[oid := object_id(kind, data)] = kind, data
        return oid

    def keep(self, oid: str) -> str:
        """Write an object that is held."""
        name = f"objects/{oid[:2]}/{oid[2:]}"
        if oid in self._unwritten and not (self._host and self._host.has_shown(oid)) and not self._store.read(name):
            kind, data = self._unwritten[oid]
            self._store.write(name, zlib.compress(b"%b %d\0%b" % (kind.encode(), len(data), data), 1))
        return oid

    def write(self, kind: str, data: bytes) -> str:
        return self.keep(self.hold(kind, data))

    def write_tree(self, files: Files, is_kept: bool = True) -> str:
        folders: dict[str, dict[str, Entry]] = {"": {}}
        for path, entry in files.items():
            folder, _, name = path.rpartition("/")
            above = folder
            while above not in folders:
                folders[above], above = {}, above.rpartition("/")[0]
            folders[folder][name] = entry
            if is_kept and entry.oid in self._unwritten:
                self.keep(entry.oid)
        make = self.write if is_kept else self.hold
        for folder in sorted(folders, reverse=True)[:-1]:
            parent, _, name = folder.rpartition("/")
            folders[parent][name] = Entry(TREE, make("tree", tree_data(folders[folder])))
        return make("tree", tree_data(folders[""]))

    def starting_with(self, digits: str) -> list[str]:
        hosts = self._host.starting_with(digits, self._budget) if self._host else []
        return sorted(self._own.starting_with(digits).union(hosts))

    def short(self, oid: str, least: int | None = None) -> str:
        least = least or self.least_digits
        if self._host:
            least = self._host.short_length(oid, least)
        return oid[: least if least and not self._has_own else self._own.short_length(oid, least)]
