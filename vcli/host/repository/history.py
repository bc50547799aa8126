"""A host's repository, as a History.

A tree or a blob is given out only once it has been met at a shown path, in the host's own index or under one of its
commits. So it does not matter what ids a script asks for, or writes into the files that the git verb keeps.
"""

from __future__ import annotations

import os
import re
from functools import cached_property

from vcli.host.repository.place import HostGitFolder, find_git_folder, read_file
from vcli.host.repository.settings import shown_settings, users_ignore_file, users_settings, without_tokens
from vcli.lib.git.config import Settings, check_format, read_config
from vcli.lib.git.database import Database, read_refs
from vcli.lib.git.index import Index, read_index
from vcli.lib.git.objects import (
    EMPTY_BLOB,
    RAW_ENTRIES,
    SUBMODULE,
    TREE,
    Commit,
    Entry,
    Fatal,
    Signed,
    Withheld,
    is_id,
    parse_entry,
    tree_data,
)
from vcli.lib.text import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from vcli.fs.hiding import Hiding
    from vcli.host.folder import Folder
    from vcli.limits import Budget

_EXTENSIONS = """
    objectformat compatobjectformat refstorage noop noop-v1 partialclone preciousobjects relativeworktrees
    worktreeconfig
""".split()


def open_history(folder: Folder, hiding: Hiding, name: str) -> HostHistory | None:
    """The repository whose root is the folder `name` of a mount. For the mount itself, one above it counts too."""
    top = folder.host_path(name)
    if os.path.normcase(os.path.realpath(top)) != os.path.normcase(top):
        return None
    if git_folder := find_git_folder(top):
        return HostHistory(git_folder, hiding, top, "", name and name + "/")
    prefix = ""
    while not name and (parts := os.path.split(top))[1] not in ("", ".git"):
        top, prefix = parts[0], f"{parts[1]}/{prefix}"
        if git_folder := find_git_folder(top):
            history = HostHistory(git_folder, hiding, top, prefix, "")
            # A repository that tracks nothing here, such as one of the whole home folder, is none of the mount's.
            return history if history.index.entries else None
    return None


def _check_readable(git_folder: HostGitFolder, settings: Settings) -> None:
    check_format(settings)
    for key, _ in settings if ("core.repositoryformatversion", "1") in settings else ():
        if key.startswith("extensions.") and key.removeprefix("extensions.") not in _EXTENSIONS:
            raise Fatal(f"this repository has {key}, which cannot be read here")
    if (git_folder.read("objects/info/alternates") or b"").strip():
        raise Fatal("this repository borrows objects from another (objects/info/alternates), which is not read")


class _Memo(dict[bytes, "tuple[str, Entry] | None"]):
    def __init__(self, find: Callable[[bytes], tuple[str, Entry] | None]) -> None:
        self._find = find

    def __missing__(self, key: bytes) -> tuple[str, Entry] | None:
        found = self[key] = self._find(key)
        return found


class HostHistory:
    """`inside` is where in the mount the repository's root is, if it is below the mounted folder."""

    def __init__(self, git_folder: HostGitFolder, hiding: Hiding, top: str, prefix: str, inside: str) -> None:
        self._git_folder, self._hiding, self._top, self._inside = git_folder, hiding, top, inside
        self._state = git_folder.state()
        self.prefix = prefix
        own = read_config(git_folder.read("config")) + read_config(git_folder.read("config.worktree"))
        _check_readable(git_folder, own)
        self._users = users_settings()
        self.config = shown_settings(own, self._users)
        self.refs = read_refs(git_folder) | git_folder.other_heads()
        if ("core.bare", "true") in own:
            self.refs.pop("main-worktree/HEAD", None)
        self._database = Database(git_folder)
        self._index_file = git_folder.read("index"), git_folder.changed("index")
        self._files: dict[str, bytes | None] = {}
        self._verdicts: dict[str, bool] = {}
        self._tree_paths: dict[str, dict[str, None]] = {}  # where each tree has been met
        self._blob_paths: dict[str, str] = {}
        self._entries: dict[str, _Memo] = {}  # for each folder, what is shown of each raw entry
        self._searched: set[tuple[str, str]] = set()

    @property
    def is_current(self) -> bool:
        return self._state == self._git_folder.state()

    @cached_property
    def _sorted_out(self) -> tuple[Index, set[str]]:
        """The shown part of the index, and the blobs that only hidden files have, under whatever name they had."""
        whole = read_index(*self._index_file)
        self._judge(paths := whole.paths())
        index = whole if all(map(self._verdicts.get, paths)) else whole.only(self._shows)
        hidden = {whole.entries[path].oid for path in whole.entries.keys() - index.entries if self._is_mounted(path)}
        shown = {entry.oid: path for path, entry in index.entries.items()}
        shown |= {entry.oid: path for path, stages in index.conflicts.items() for entry in stages.values()}
        self._blob_paths.update(shown)
        return index, hidden - shown.keys() - {EMPTY_BLOB}

    @property
    def index(self) -> Index:
        return self._sorted_out[0]

    def read(self, name: str) -> bytes | None:
        if name == "user-exclude":
            return users_ignore_file(self._users)
        folder, slash, last = name.rpartition("/")
        if last in (".gitignore", ".gitattributes") and self.prefix.startswith(folder + slash):
            path = os.path.join(self._top, *name.split("/"))
            return None if self._is_mounted(name) or os.path.islink(path) else read_file(path)
        if name not in self._files:
            is_log = name.startswith("logs/") and name[5:] in self.refs
            if not is_log and name not in ("shallow", "info/exclude", "MERGE_MSG"):
                return None
            data = self._git_folder.read(name)
            self._files[name] = data and encode(without_tokens(decode(data)))
        return self._files[name]

    def object(self, oid: str, budget: Budget) -> tuple[str, bytes] | None:
        found = self._database.read(oid, budget, may_be_repacked=True) if is_id(oid) else None
        if found is None:
            return None
        kind, data = found
        if kind == "commit":
            self._tree_paths.setdefault(data[5:45].decode("latin-1"), {})[""] = None
        elif kind == "tree":
            entries = self.tree(oid, "", budget)
            return None if entries is None else (kind, tree_data(entries))
        elif kind != "tag":
            if not self._search(oid, budget):
                return None
            if self._hiding.hides_contents(self._name_in_mount(path := self._blob_paths[oid]), data):
                raise Withheld(f"'{path}' is hidden for its contents")
        return found

    def tree(self, oid: str, path: str, budget: Budget) -> dict[str, Entry] | None:
        found = self._database.read(oid, budget, may_be_repacked=True) if is_id(oid) else None
        if found is None or found[0] != "tree" or not self._search(oid, budget):
            return None
        paths = self._tree_paths[oid]
        path = path if path in paths else next(iter(paths))
        if (memo := self._entries.get(path)) is None:
            memo = self._entries[path] = _Memo(lambda raw: self._shown_entry(path, raw))
        return dict(filter(None, map(memo.__getitem__, RAW_ENTRIES(found[1]))))

    def has_shown(self, oid: str) -> bool:
        return oid in self._blob_paths or oid in self._tree_paths

    def starting_with(self, digits: str, budget: Budget) -> list[str]:
        def is_shown(oid: str) -> bool:
            try:
                return self.object(oid, budget) is not None
            except Withheld:
                return False

        found = sorted(self._database.starting_with(digits))
        # Commits are what is asked for by a few digits, and they need no search.
        commits = [oid for oid in found if (self._database.read(oid, budget) or ("",))[0] in ("commit", "tag")]
        return commits or list(filter(is_shown, found))

    def short_length(self, oid: str, least: int | None) -> int:
        return self._database.short_length(oid, least)

    def _is_mounted(self, path: str) -> bool:
        return path.startswith(self.prefix)

    def _name_in_mount(self, path: str) -> str:
        return self._inside + path[len(self.prefix) :]

    def _shows(self, path: str) -> bool:
        verdict = self._verdicts.get(path)
        if verdict is None:
            parent, _, name = path.rpartition("/")
            verdict = self._verdicts[path] = (
                self._is_mounted(path)
                and name not in ("", ".", "..")
                and (len(parent) < len(self.prefix) or self._shows(parent) if parent else True)
                and not self._hiding.hides_entry(self._name_in_mount(path))
            )
        return verdict

    def _judge(self, paths: list[str]) -> None:
        """As `_shows` for each, but a folder at a time, which is far quicker."""
        folders: dict[str, dict[str, str]] = {}
        for path in paths:
            folder, _, name = path.rpartition("/")
            folders.setdefault(folder, {})[name] = path
        for folder, files in folders.items():
            if (folder and folder + "/") == self.prefix or self._shows(folder):
                doubtful = self._hiding.hidden_among(self._name_in_mount(folder + "/" * bool(folder))[:-1], files)
                for name in (*doubtful, "", ".", ".."):
                    files.pop(name, None)
                self._verdicts.update(dict.fromkeys(files.values(), True))

    def _shown_entry(self, folder: str, raw: bytes) -> tuple[str, Entry] | None:
        name, entry = parse_entry(raw)
        path = folder + name
        leads_to_mount = entry.mode == TREE and self.prefix.startswith(path + "/")
        if "/" in name or not (leads_to_mount or self._shows(path)) or entry.oid in self._sorted_out[1]:
            return None
        if entry.mode == TREE:
            self._tree_paths.setdefault(entry.oid, {})[path + "/"] = None
        elif entry.mode != SUBMODULE:
            self._blob_paths.setdefault(entry.oid, path)
        return name, entry

    def _search(self, oid: str, budget: Budget) -> bool:
        """Whether the tree or blob is at a shown path anywhere in history."""
        if oid not in self._sorted_out[1] and not self.has_shown(oid):
            for commit in self._all_commits(budget):
                self._meet_all(commit.tree, "", budget)
                if self.has_shown(oid):
                    break
        return self.has_shown(oid)

    def _meet_all(self, oid: str, path: str, budget: Budget) -> None:
        if (oid, path) not in self._searched:
            for name, entry in (self.tree(oid, path, budget) or {}).items():
                if entry.mode == TREE:
                    self._meet_all(entry.oid, f"{path}{name}/", budget)
            self._searched.add((oid, path))

    def _all_commits(self, budget: Budget) -> Iterator[Commit]:
        """Those near HEAD come first."""
        logs = b"".join(self.read(f"logs/{name}") or b"" for name in ("refs/stash", "HEAD"))
        head = self.refs.get("HEAD", "")
        ahead = [self.refs.get(head[5:], head), *self.refs.values(), *re.findall(r" ([0-9a-f]{40}) ", decode(logs))]
        seen = set()
        for oid in ahead:
            if oid not in seen and is_id(oid):
                seen.add(oid)
                kind, data = self._database.read(oid, budget) or ("", b"")
                if kind == "tag":
                    ahead.append(Signed(oid, data).header("object"))
                elif kind == "commit":
                    commit = Commit(oid, data)
                    self._tree_paths.setdefault(commit.tree, {})[""] = None
                    yield commit
                    ahead += commit.parents
