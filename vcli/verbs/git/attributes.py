"""`.gitattributes`, and the line endings that they and `core.autocrlf` call for."""

from __future__ import annotations

from vcli.lib.git.objects import Entry, Withheld
from vcli.lib.gitignore import Rule
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.git.repository import Repository

    Values = dict[str, str | bool | None]

_PRINTABLE = bytes([*range(32, 127), *range(128, 256), *b"\b\t\x1b\f\r\n"])


class Attributes:
    def __init__(self, repo: Repository, read: Callable[[str], bytes | None]) -> None:
        self._repo, self._read = repo, read
        self._lines: dict[str, list[tuple[int, Rule, Values]]] = {}

    def of(self, path: str) -> Values:
        names, values = path.split("/"), {}
        for depth, rule, more in self._in_force(path.rpartition("/")[0]):
            if rule.matches(names[depth:], False, self._repo.budget):
                values.update(more)
        return values

    def _in_force(self, folder: str) -> list[tuple[int, Rule, Values]]:
        if folder not in self._lines:
            lines = list(self._in_force(folder.rpartition("/")[0])) if folder else []
            text = decode(self._read(f"{folder}/.gitattributes".lstrip("/")) or b"").removeprefix("\ufeff")
            for pattern, *words in filter(None, map(str.split, text.split("\n"))):
                if not pattern.startswith(("#", "!", "[attr]")):
                    lines.append((folder.count("/") + bool(folder), Rule(pattern, self._repo.budget), _values(words)))
            self._lines[folder] = lines
        return self._lines[folder]

    def _endings(self, path: str) -> tuple[bool, bool] | None:
        """Whether the file is converted only if it looks like text, and whether it has CRLF when checked out."""
        values, repo = self.of(path), self._repo
        text, eol = values.get("text", values.get("crlf")), values.get("eol")
        is_input = repo.config.get("core.autocrlf") == "input"
        is_automatic = repo.is_set("core.autocrlf")
        if text is False or not (text or eol or is_automatic):
            return None
        has_crlf = eol == "crlf" if eol else not is_input if is_automatic else repo.config.get("core.eol") == "crlf"
        return text == "auto" or not (text or eol), has_crlf

    def to_blob(self, path: str, data: bytes, staged: Entry | None) -> bytes:
        if b"\r\n" not in data or not (endings := self._endings(path)):
            return data
        if endings[0] and (_looks_binary(data) or self._has_crlf(staged)):
            return data
        return data.replace(b"\r\n", b"\n")

    def to_file(self, path: str, data: bytes) -> bytes:
        is_guessed, has_crlf = self._endings(path) or (False, False)
        if not has_crlf or (is_guessed and (b"\r" in data or _looks_binary(data))):
            return data
        return data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")

    def _has_crlf(self, entry: Entry | None) -> bool:
        try:
            data = self._repo.objects.contents(entry)
        except Withheld:
            return False
        return b"\r\n" in data and not _looks_binary(data)


def _values(words: list[str]) -> Values:
    values: Values = {}
    for word in words:
        name, equals, value = word.lstrip("-!").partition("=")
        values[name] = value if equals else {"-": False, "!": None}.get(word[0], True)
        if word == "binary":
            values.update(text=False, diff=False)
    return values


def _looks_binary(data: bytes) -> bool:
    odd = len(data.removesuffix(b"\x1a").translate(None, _PRINTABLE))
    return b"\0" in data or data.count(b"\r") != data.count(b"\r\n") or (len(data) - odd) >> 7 < odd
