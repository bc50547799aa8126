"""One repository, for the length of one command, and how it is found."""

from __future__ import annotations

import posixpath
import re
from functools import cached_property
from time import time

from vcli.lib.git.config import Settings, check_format, config_data, is_true, read_config
from vcli.lib.git.history import NOT_CARRIED
from vcli.lib.git.index import Index, read_index
from vcli.lib.git.objects import EMPTY_TREE, Fatal, Person
from vcli.lib.text import encode
from vcli.verbs.git.objects import Objects
from vcli.verbs.git.refs import HEADS, REMOTES, Refs
from vcli.verbs.git.store import Store, git_folder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.fs.filesystem import FileSystem
    from vcli.lib.git.history import History
    from vcli.verbs.git.objects import Files
    from vcli.verbs.git.worktree import Worktree

_SPECIAL = re.compile(rb'[^ -~]|["\\]')
_SPECIAL_ASCII = re.compile(rb'[\0-\x1f"\\\x7f]')
_ESCAPES = dict(zip(b'\a\b\t\n\v\f\r"\\', b'abtnvfr"\\', strict=True))


class Repository:
    """`folder` is the virtual path of the work tree's root, or of the mounted part of it, which is `prefix`.

    `settings` are those that it does not hold itself: the user's, which come before its own, and those of `-c`.
    """

    is_real = True

    def __init__(self, call: Call, folder: str, host: History | None, settings: tuple[Settings, Settings]) -> None:
        self.call, self.budget, self.folder, self.host = call, call.budget, folder, host
        self.prefix = host.prefix if host else ""
        self.mount = call.fs.tree.mount_of(folder)
        self.store = Store(call.fs, git_folder(call.fs, folder), host)
        own = self.store.read("config")
        self.own_settings = list(host.config) if host and own is None else read_config(own)
        check_format(self.own_settings)
        self.config = dict(settings[0] + self.own_settings + settings[1])
        self.objects = Objects(self.store, host, call.budget)
        if (digits := self.config.get("core.abbrev", "")).isdecimal():
            self.objects.least_digits = max(int(digits), 4)
        self.refs = Refs(self.store, host, lambda: self.person("committer"))
        self.here = self.prefix + posixpath.join(call.fs.cwd, "")[len(posixpath.join(folder, "")) :]

    def is_set(self, key: str, default: bool = False) -> bool:
        return is_true(self.config[key]) if key in self.config else default

    @property
    def head(self) -> str | None:
        return self.refs.get("HEAD")

    @property
    def head_tree(self) -> str:
        return self.objects.commit(self.head).tree if self.head else EMPTY_TREE

    @cached_property
    def index(self) -> Index:
        own = read_index(self.store.read("index"))
        return self.host.index.under(own) if self.host else own

    def save_index(self) -> None:
        self.store.write("index", self.index.dump(self.host.index if self.host else Index()))

    def save_settings(self, settings: Settings) -> None:
        if settings != self.own_settings:
            self.store.write("config", config_data(settings))
            self.own_settings = settings
            self.config.update(settings)

    @cached_property
    def worktree(self) -> Worktree:
        from vcli.verbs.git.worktree import Worktree

        return Worktree(self)

    def upstream(self, branch: str) -> str | None:
        remote, merge = (self.config.get(f"branch.{branch}.{key}") for key in ("remote", "merge"))
        if not remote or not merge:
            return None
        return merge if remote == "." else f"{REMOTES}{remote}/{merge.removeprefix(HEADS)}"

    def person(self, role: str) -> Person:
        from vcli.verbs.git.dates import moment

        env, variable = self.call.env, f"GIT_{role.upper()}_"
        name = env.get(variable + "NAME") or self.config.get("user.name") or env.get("USER") or "user"
        email = env.get(variable + "EMAIL") or self.config.get("user.email") or env.get("EMAIL") or "user@localhost"
        name, email = (re.sub("[<>\n]", "", text).strip(" \t.,:;\"'\\") for text in (name, email))
        return Person(name, email, *moment(env.get(variable + "DATE") or "now", env, time()))

    def write_commit(self, files: Files, parents: list[str], message: str, author: Person | None = None) -> str:
        headers = [f"tree {self.objects.write_tree(files)}", *(f"parent {parent}" for parent in parents)]
        headers += f"author {author or self.person('author')}", f"committer {self.person('committer')}"
        return self.objects.write("commit", encode("\n".join([*headers, "", message])))

    def note_uncarried(self, kind: str, oid: str, is_gone: bool = False) -> None:
        """Keep the list from which the operator learns of commits and stashes that stay in memory."""
        if self.mount:
            lines, line = self.store.view(NOT_CARRIED), f"{kind} {oid}\n".encode()
            self.store.write(NOT_CARRIED, lines.replace(line, b"", 1) if is_gone else lines + line)

    def title(self, oid: str) -> str:
        return f"{self.objects.short(oid)} {self.objects.commit(oid).subject}"

    def from_here(self, name: str) -> str:
        """The path from the root for a name on the command line. The root itself is ""."""
        if name.startswith("/"):
            full, top = posixpath.normpath(name) + "/", posixpath.join(self.folder, "")
            if not full.startswith(top):
                full = self.call.fs.realpath(name, follow=False) + "/" if self.call.fs.exists(name) else full
            path = self.prefix + full[len(top) :] if full.startswith(top) else ".."
        else:
            path = self.here + name
        path = posixpath.normpath(path or ".")
        if path == ".." or path.startswith("../"):
            raise Fatal(f"{name}: '{name}' is outside repository at '{self.folder}'")
        return "" if path == "." else path

    def relative(self, path: str) -> str:
        if path.startswith(self.here):
            return path[len(self.here) :] or "./"
        return posixpath.relpath("/" + path, "/" + self.here) + "/" * path.endswith("/")

    def quoted(self, path: str, with_spaces: bool = False) -> str:
        special = _SPECIAL if self.is_set("core.quotepath", True) else _SPECIAL_ASCII
        escaped, count = special.subn(_escape, encode(path))
        return f'"{escaped.decode("utf-8", "surrogateescape")}"' if count or (with_spaces and " " in path) else path


def _escape(found: re.Match[bytes]) -> bytes:
    byte = found[0][0]
    return b"\\%c" % _ESCAPES[byte] if byte in _ESCAPES else b"\\%03o" % byte


def history_at(fs: FileSystem, folder: str) -> History | None:
    mount = fs.tree.mount_of(folder)
    original = mount and mount.history and mount.original(folder)
    return mount.history(original.name) if mount and mount.history and original and original.kind == "d" else None


def find_repository(call: Call, settings: tuple[Settings, Settings]) -> Repository | None:
    folder = call.fs.cwd
    while True:
        host = history_at(call.fs, folder)
        if host or call.fs.is_file(git_folder(call.fs, folder) + "/HEAD"):
            return Repository(call, folder, host, settings)
        if folder == "/":
            return None
        folder = posixpath.dirname(folder)
