"""Blobs, trees, commits and tags."""

from __future__ import annotations

import re
from hashlib import sha1
from typing import NamedTuple

from vcli.lib.text import decode, encode

PLAIN, EXECUTABLE, SYMLINK, TREE, SUBMODULE = 0o100644, 0o100755, 0o120000, 0o40000, 0o160000
NO_ID = "0" * 40
EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
RAW_ENTRIES = re.compile(rb"[0-7]{5,6} [^\0]{1,4096}+\0.{20}", re.DOTALL).findall
is_id = re.compile(r"[0-9a-f]{40}").fullmatch
_COMMIT = re.compile(rb"tree (\w{40})\n((?:parent \w{40}\n)*)(?:author .*\ncommitter [^>\n]*+> (\d{1,18}))?")
_PERSON = re.compile(r"([^<]*)<([^>]*)>(?: +(\d{1,18}) ([-+]\d{1,6}))?")


class GitError(Exception):
    """Ends the command. The message is written as it is."""

    def __init__(self, message: str, status: int = 1) -> None:
        super().__init__(message)
        self.status = status


class Fatal(GitError):
    def __init__(self, message: str) -> None:
        super().__init__(f"fatal: {message}", 128)


class Withheld(Fatal):
    """A blob that the mount would hide for its contents."""


class Entry(NamedTuple):
    mode: int
    oid: str

    @property
    def kind(self) -> str:
        return "tree" if self.mode == TREE else "commit" if self.mode == SUBMODULE else "blob"

    @property
    def is_file(self) -> bool:
        return self.mode in (PLAIN, EXECUTABLE)


class Person(NamedTuple):
    """`zone` is the offset as it is written: -0130 is -130."""

    name: str
    email: str
    time: int = 0
    zone: int = 0

    @staticmethod
    def parse(text: str) -> Person:
        found = _PERSON.match(text)
        if not found:
            return Person("", "")
        return Person(found[1].strip(" "), found[2], int(found[3] or 0), int(found[4] or 0))

    @property
    def address(self) -> str:
        return f"{self.name} <{self.email}>"

    def __str__(self) -> str:
        return f"{self.address} {self.time} {self.zone:+05}"


class Signed:
    """Headers, a blank line and a message: a commit or a tag."""

    __slots__ = ("data", "oid")

    def __init__(self, oid: str, data: bytes) -> None:
        self.oid = oid
        self.data = data

    def _decoded(self, part: bytes) -> str:
        is_latin = re.search(rb"(?i)\nencoding (iso-?8859-1|latin-?1)\n", self.data.partition(b"\n\n")[0] + b"\n")
        return part.decode("latin-1") if is_latin else decode(part)

    def header(self, name: str) -> str:
        headers = b"\n" + self.data.partition(b"\n\n")[0]
        return self._decoded(headers.partition(b"\n%b " % name.encode())[2].partition(b"\n")[0])

    def person(self, role: str) -> Person:
        return Person.parse(self.header(role))

    @property
    def message(self) -> str:
        return self._decoded(self.data.partition(b"\n\n")[2])

    def unsigned(self) -> Signed:
        """Without the signature that ends a tag's message."""
        return Signed(self.oid, re.split(rb"(?m)^-----BEGIN (?:PGP|SSH) SIGNATURE", self.data)[0])

    def subject_and_body(self) -> tuple[str, str]:
        """The first paragraph as one line, and the rest."""
        lines = self.message.split("\n")
        filled = [bool(line.strip(" \t\r")) for line in lines] + [False, True]
        start = filled.index(True)
        end = filled.index(False, start) if start < len(lines) else start
        body = "\n".join(lines[filled.index(True, end) :])
        return " ".join(line.rstrip(" \t\r") for line in lines[start:end]), body

    @property
    def subject(self) -> str:
        return self.subject_and_body()[0]


class Commit(Signed):
    __slots__ = ("parents", "time", "tree")

    def __init__(self, oid: str, data: bytes) -> None:
        found = _COMMIT.match(data)
        if not found:
            raise Fatal(f"commit {oid} is corrupt")
        self.oid = oid
        self.data = data
        self.tree = found[1].decode()
        self.parents = found[2].decode().split()[1::2]
        self.time = int(found[3] or 0)


def object_id(kind: str, data: bytes) -> str:
    digest = sha1(b"%b %d\0" % (kind.encode(), len(data)), usedforsecurity=False)
    digest.update(data)
    return digest.hexdigest()


def parse_entry(raw: bytes) -> tuple[str, Entry]:
    """One of RAW_ENTRIES."""
    digits, _, name = raw[:-21].partition(b" ")
    mode = int(digits, 8)
    if mode & 0o170000 == 0o100000:
        mode = EXECUTABLE if mode & 0o100 else PLAIN
    return decode(name), Entry(mode, raw[-20:].hex())


def tree_data(entries: dict[str, Entry]) -> bytes:
    ordered = sorted((encode(name) + b"/" * (entry.mode == TREE), entry) for name, entry in entries.items())
    return b"".join(b"%o %b\0%b" % (mode, name.rstrip(b"/"), bytes.fromhex(oid)) for name, (mode, oid) in ordered)


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000]
