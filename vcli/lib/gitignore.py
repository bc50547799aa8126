"""Globs over paths, as .gitignore files and `rg --glob` write them."""

from __future__ import annotations

import re

from vcli.lib.globs import compile_glob
from vcli.lib.text import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from vcli.lib.globs import Glob
    from vcli.limits import Budget

_PIECE = re.compile(r"\[[!^]?+\]?+(?:\[:[a-z]+:\]|\\.|[^\]])*+\]|\\.|[^\[\\/]+|.", re.DOTALL)
_LONGEST = 1 << 16  # a line is for a path, which is far shorter
_EXTENSION = re.compile(r"\.[^.*?\[\]\\]+\Z")


class Rule:
    """One line. With a slash before its end it is matched from its folder down, and otherwise at any depth.

    `text` is the line, `source` its file and `number` its place there, from 1. With `ripgrep`, `{a,b}` is a choice.
    """

    def __init__(
        self, text: str, budget: Budget, source: str = "", number: int = 0, *, fold: bool = False, ripgrep: bool = False
    ) -> None:
        self.text, self.source, self.number = text, source, number
        self.negated = text.startswith("!")
        self._folders_only = text.endswith("/")
        text = _bytewise(text).removeprefix("!").removesuffix("/")
        text = text.removeprefix("/") if "/" in text else "**/" + text
        choices = [
            parts for choice in (_without_braces(text, budget) if ripgrep else [text]) if (parts := _cut(choice))
        ]
        self._choices: list[list[Glob | None]] = [
            [None if part == "**" else compile_glob(part, ignore_case=fold) for part in parts] for parts in choices
        ]
        # What a matching name has from its last dot on (all of it, with no dot), where the line settles that.
        self.ending = _ending(choices[0][-1]) if len(choices) == 1 and not fold else None

    def matches(self, names: Sequence[str], is_folder: bool, budget: Budget) -> bool:
        """`names` are the parts of a path."""
        if self._folders_only and not is_folder:
            return False
        last = _bytewise(names[-1])
        for globs in self._choices:
            if globs[-1] and not globs[-1].matches(last, budget):
                continue
            reached = [0]  # how many names the globs so far can have matched
            for glob in globs:
                if glob:
                    reached = [
                        at + 1 for at in reached if at < len(names) and glob.matches(_bytewise(names[at]), budget)
                    ]
                elif reached:
                    reached = list(range(reached[0], len(names) + 1))
            if len(names) in reached:
                return True
        return False


class Rules:
    """Lines of which the last that matches decides. A name is tried only on those that its ending leaves possible."""

    def __init__(self, rules: Iterable[Rule], budget: Budget) -> None:
        self.rules = list(rules)
        self._budget = budget
        self._by_ending: dict[str | None, list[int]] = {None: []}
        for index, rule in enumerate(self.rules):
            self._by_ending.setdefault(rule.ending, []).append(index)

    def __bool__(self) -> bool:
        return bool(self.rules)

    def match(self, names: Sequence[str], is_folder: bool) -> Rule | None:
        """The line that decides for the path whose parts, from the lines' folder down, are `names`."""
        name, indexes = _bytewise(names[-1]), self._by_ending[None]
        if more := self._by_ending.get(name[max(name.rfind("."), 0) :]):
            indexes = sorted(indexes + more)
        for index in reversed(indexes):
            self._budget.tick()
            if self.rules[index].matches(names, is_folder, self._budget):
                return self.rules[index]
        return None


def read_rules(data: bytes, budget: Budget, source: str = "", *, ripgrep: bool = False) -> Rules:
    """The lines of an ignore file, which may have a BOM and CRLF."""
    rules = []
    lines = decode(data).removeprefix("\ufeff")
    budget.check_words(lines.count("\n"))
    for number, line in enumerate(lines.split("\n"), 1):
        budget.tick()
        line = line.removesuffix("\r")
        text = line.rstrip(None if ripgrep else " ")
        if (len(text) - len(text.rstrip("\\"))) % 2:
            text = line[: len(text) + 1]  # a backslash keeps the space after it
        if text and text[0] != "#" and len(text) <= _LONGEST:
            rules.append(Rule(text, budget, source, number, ripgrep=ripgrep))
    return Rules(rules, budget)


class Ignores:
    """What git ignores in one work tree. Paths are relative to its root, as `src/a.py`.

    `read(path)` gives the bytes of a file such as `src/.gitignore`, or None, and is asked once for each.
    `excludes` are the weaker files that apply from the root, such as `.git/info/exclude`, the strongest first.
    """

    def __init__(self, read: Callable[[str], bytes | None], budget: Budget, excludes: Sequence[str] = ()) -> None:
        self._read = read
        self._budget = budget
        root = [level for path in (".gitignore", *excludes) for level in self._level(path, 0)]
        # For each folder: the line that excludes it, and the files in force inside it, each with its depth.
        self._folders: dict[str, tuple[Rule | None, list[tuple[int, Rules]]]] = {"": (None, root)}

    def ignores(self, path: str, is_folder: bool) -> bool:
        rule = self.rule_for(path, is_folder)
        return rule is not None and not rule.negated

    def rule_for(self, path: str, is_folder: bool) -> Rule | None:
        """The line that decides, as `git check-ignore -v` gives it. Nothing comes back in an excluded folder."""
        excluded, levels = self._folder(path.rpartition("/")[0])
        if excluded or not levels:
            return excluded
        names = path.split("/")
        for depth, rules in levels:
            if rule := rules.match(names[depth:], is_folder):
                return rule
        return None

    def _folder(self, path: str) -> tuple[Rule | None, list[tuple[int, Rules]]]:
        missing, known = [], path
        while known not in self._folders:
            missing.append(known)
            known = known.rpartition("/")[0]
        for folder in reversed(missing):
            if (rule := self.rule_for(folder, True)) and not rule.negated:
                self._folders[folder] = rule, []
            else:
                own = self._level(f"{folder}/.gitignore", folder.count("/") + 1)
                self._folders[folder] = None, own + self._folders[known][1]
            known = folder
        return self._folders[path]

    def _level(self, path: str, depth: int) -> list[tuple[int, Rules]]:
        data = self._read(path)
        return [(depth, read_rules(data, self._budget, path))] if data else []


def _bytewise(text: str) -> str:
    """For git and ripgrep, `?` and `[...]` match one byte."""
    return text if text.isascii() else encode(text).decode("latin-1")


def _cut(text: str) -> list[str] | None:
    """The globs between the slashes. None with an unclosed bracket or a last backslash: such a line matches nothing."""
    parts: list[list[str]] = [[]]
    for found in _PIECE.finditer(text):
        if found[0] in ("[", "\\"):
            return None
        if found[0] in ("/", "\\/"):
            parts.append([])
        else:
            parts[-1].append(found[0])
    globs = ["**" if len(glob) > 1 and not glob.strip("*") else glob for glob in map("".join, parts)]
    return [*globs, "*"] if globs[-1] == "**" else globs


def _ending(glob: str) -> str | None:
    if found := _EXTENSION.search(glob):
        return found[0]
    return None if any(char in glob for char in ".*?[\\") else glob


def _without_braces(text: str, budget: Budget) -> list[str]:
    """The globs that `{a,b}` stands for. Braces do not nest."""
    starts = [""]
    while True:
        before, _, rest = text.partition("{")
        inside, closed, after = rest.partition("}")
        if not closed or before.endswith("\\"):
            return [start + text for start in starts]
        budget.check_words(len(starts) * (inside.count(",") + 1) * 64)
        starts, text = [start + before + choice for start in starts for choice in inside.split(",")], after
