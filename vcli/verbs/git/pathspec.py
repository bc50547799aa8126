"""The paths that a command is limited to."""

from __future__ import annotations

import re

from vcli.lib.git.objects import Fatal
from vcli.lib.gitignore import Rule
from vcli.lib.globs import compile_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import TypeVar

    from vcli.verbs.git.repository import Repository

    Value = TypeVar("Value")

_MAGIC = re.compile(r":\(([^)]*)\)|:([/!^]*):?|")
_SIGNS = {"/": "top", "!": "exclude", "^": "exclude"}


class Pattern:
    def __init__(self, repo: Repository, text: str) -> None:
        if not text:
            raise Fatal("empty string is not a valid pathspec. please use . instead if you meant to match all paths")
        found = _MAGIC.match(text)
        assert found
        magic = set(found[1].split(",")) if found[1] else {_SIGNS[sign] for sign in found[2] or ""}
        if unknown := magic - {"top", "exclude", "literal", "glob", "icase"}:
            raise Fatal(f"Invalid pathspec magic '{min(unknown)}' in '{text}'")
        name = text[found.end() :]
        self.text, self.excludes, self._budget = text, "exclude" in magic, repo.budget
        self.path = name.strip("/") if "top" in magic else repo.from_here(name)
        self.is_folder = name.endswith("/")
        self._folds = "icase" in magic
        typed = len(repo.here) if self.path.startswith(repo.here) and "top" not in magic else 0
        wild = None if "literal" in magic else re.compile(r"[*?\[\\]").search(self.path, typed)
        self.is_plain = not wild and not self._folds
        self._start = "" if self._folds else self.path[: wild.start()] if wild else self.path + "/" * bool(self.path)
        self._rule = Rule("/" + self.path, repo.budget, fold=self._folds) if wild and "glob" in magic else None
        self._glob = compile_glob(self.path[typed:], ignore_case=self._folds) if wild else None
        self._typed = typed

    def matches(self, path: str) -> bool:
        if self.is_plain:
            return path.startswith(self._start) or (path == self.path and not self.is_folder)
        own, other = (self.path.lower(), path.lower()) if self._folds else (self.path, path)
        if (other + "/").startswith(own + "/"):
            return True
        if self._rule:
            return self._rule.matches(path.split("/"), False, self._budget)
        return bool(
            self._glob and path.startswith(self._start) and self._glob.matches(path[self._typed :], self._budget)
        )

    def reaches(self, folder: str) -> bool:
        return folder.startswith(self._start) or self._start.startswith(folder + "/")


class Pathspec:
    """With no patterns it matches everything, and is false."""

    def __init__(self, repo: Repository, texts: Sequence[str]) -> None:
        patterns = [Pattern(repo, text) for text in texts]
        self._unwanted = [pattern for pattern in patterns if pattern.excludes]
        self.patterns = [pattern for pattern in patterns if not pattern.excludes]
        if patterns and not self.patterns:
            self.patterns = [Pattern(repo, ".")]
        self._budget = repo.budget
        # Many plain names, as from xargs, are looked up and not tried in turn.
        self._plain = {each.path + "/" * each.is_folder for each in self.patterns if each.is_plain and each.path}
        self._others = [each for each in self.patterns if not (each.is_plain and each.path)]

    @staticmethod
    def exactly(repo: Repository, path: str) -> Pathspec:
        return Pathspec(repo, [f":(top,literal){path}"])

    def __bool__(self) -> bool:
        return bool(self.patterns)

    @property
    def plain_paths(self) -> list[str] | None:
        """The files and folders, if that is all that it names."""
        return None if self._others or self._unwanted else [pattern.path for pattern in self.patterns]

    def matches(self, path: str) -> bool:
        if not self.patterns:
            return True
        self._budget.tick()
        above = path
        while above and above not in self._plain:
            above = above.rpartition("/")[0]
            if above + "/" in self._plain:
                break
        is_wanted = bool(above) or any(pattern.matches(path) for pattern in self._others)
        return is_wanted and not any(pattern.matches(path) for pattern in self._unwanted)

    def reaches(self, folder: str) -> bool:
        """Whether anything in the folder may match."""
        return not self.patterns or any(pattern.reaches(folder) for pattern in self.patterns)

    def among(self, files: dict[str, Value]) -> dict[str, Value]:
        return {path: value for path, value in files.items() if self.matches(path)} if self else files

    def unmatched(self, paths: Iterable[str]) -> list[Pattern]:
        known = dict.fromkeys(paths)
        return [each for each in self.patterns if each.path not in known and not any(map(each.matches, known))]
