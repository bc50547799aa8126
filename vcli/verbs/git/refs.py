"""Branches, tags and HEAD, with their logs."""

from __future__ import annotations

import re
from typing import NamedTuple

from vcli.lib.git.database import read_refs
from vcli.lib.git.objects import NO_ID, Fatal, Person
from vcli.lib.text import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.lib.git.history import History
    from vcli.verbs.git.store import Store

HEADS, TAGS, REMOTES, STASH = "refs/heads/", "refs/tags/", "refs/remotes/", "refs/stash"
_SPELLINGS = ("{}", "refs/{}", "refs/tags/{}", "refs/heads/{}", "refs/remotes/{}", "refs/remotes/{}/HEAD")
_BAD_NAME = re.compile(r"[\0- ~^:?*\[\\\x7f]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^[/-]|[/.]$|^@?$")


class Move(NamedTuple):
    """A line of a ref's log."""

    old: str
    new: str
    by: Person
    message: str


class Refs:
    def __init__(self, store: Store, host: History | None, committer: Callable[[], Person]) -> None:
        self._store, self._committer = store, committer
        self.values = (host.refs if host else {}) | read_refs(store)

    def target(self, name: str) -> str:
        """The ref that `name` stands for, which need not exist."""
        for _ in range(5):
            if not (value := self.values.get(name, "")).startswith("ref: "):
                break
            name = value[5:]
        return name

    def get(self, name: str) -> str | None:
        value = self.values.get(self.target(name))
        return value if value and not value.startswith("ref: ") else None

    def under(self, prefix: str = "refs/") -> dict[str, str]:
        names = sorted(name for name in self.values if name.startswith(prefix))
        return {name: oid for name in names if (oid := self.get(name))}

    def of_other_worktrees(self) -> dict[str, str]:
        """Their HEADs."""
        return self.under("main-worktree/") | self.under("worktrees/")

    def full_name(self, name: str) -> str | None:
        return next((full for spelling in _SPELLINGS if self.get(full := spelling.format(name))), None)

    def short_name(self, full: str) -> str:
        for prefix in (HEADS, TAGS, REMOTES, "refs/"):
            if full.startswith(prefix) and self.full_name(name := full[len(prefix) :]) in (full, None):
                return name
        return full

    @property
    def branch(self) -> str | None:
        """None where HEAD is detached."""
        target = self.target("HEAD")
        return None if target == "HEAD" else target.removeprefix(HEADS)

    def log(self, name: str) -> list[Move]:
        """The newest comes first."""
        lines = re.findall(r"(?m)^(\w{40}) (\w{40}) ([^\t\n]*)\t?(.*)", decode(self._store.latest(f"logs/{name}")))
        return [Move(old, new, Person.parse(by), message) for old, new, by, message in reversed(lines)]

    def write_log(self, name: str, moves: list[Move]) -> None:
        self._store.write(f"logs/{name}", b"".join(map(_line, reversed(moves))))

    def note(self, name: str, old: str | None, new: str, message: str) -> None:
        move = Move(old or NO_ID, new, self._committer(), " ".join(message.split()))
        self._store.write(f"logs/{name}", self._store.latest(f"logs/{name}") + _line(move))

    def check_free(self, name: str, but: str = "") -> None:
        for other in self.under():
            if other != but and (other.startswith(name + "/") or name.startswith(other + "/")):
                raise Fatal(f"cannot lock ref '{name}': '{other}' exists; cannot create '{name}'")

    def set(self, name: str, value: str, message: str | None = None) -> None:
        """Give `name` itself an id, or "ref: OTHER". With a message, the move is logged."""
        old = self.get(name)
        if not self.values.get(name):
            self.check_free(name)
        self._store.write(name, encode(value + "\n"))
        self.values[name] = value
        if message is not None and (new := self.get(name)) and (new != old or not name.startswith(HEADS)):
            self.note(name, old, new, message)

    def advance(self, oid: str, message: str) -> None:
        """Move the current branch, or a detached HEAD."""
        old, target = self.get("HEAD"), self.target("HEAD")
        self.set(target, oid, None if target == "HEAD" and old == oid else message)
        if target != "HEAD":
            self.note("HEAD", old, oid, message)

    def delete(self, name: str) -> None:
        self._store.remove(name)
        self._store.remove(f"logs/{name}")
        if packed := self._store.read("packed-refs"):
            self._store.write(
                "packed-refs", re.sub(rb"(?m)^\w{40} %b\n(\^.*\n)?" % re.escape(encode(name)), b"", packed)
            )
        self.values.pop(name, None)


def check_name(name: str, what: str) -> None:
    if _BAD_NAME.search(name) or name == "HEAD":
        raise Fatal(f"'{name}' is not a valid {what} name" + "." * (what == "tag"))


def _line(move: Move) -> bytes:
    return encode(f"{move.old} {move.new} {move.by}\t{move.message}".removesuffix("\t") + "\n")
