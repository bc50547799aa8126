"""Matches a field against the files."""

from __future__ import annotations

from vcli.lib.text import encode
from vcli.shell import variables
from vcli.shell.expansion.characters import in_locale
from vcli.shell.expansion.patterns import glob_for, pattern_text
from vcli.syntax.words import regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.fs.nodes import Node
    from vcli.shell.expansion.context import (
        Context,
        Piece,
    )


def expand_pathname(sh: Context, field: list[Piece], text: str) -> list[str]:
    """`text` is the field as it stands, which is kept if nothing matches."""
    pattern = pattern_text(field).replace("\\/", "/")
    sh.budget.check_words(pattern.count("/"))
    names = pattern.split("/")
    if "(" in pattern and "extglob" in sh.options:  # a slash inside `@( )` ends no name
        names = regex(r"(?:\A|/)((?:[?*+@!]\([^()]*\)|[^/])*)").findall(pattern)
    if not any(_is_pattern(sh, name) for name in names):
        return [text]
    ignored = variables.get(sh, "GLOBIGNORE")
    paths = _Search(sh, bool(ignored) or "dotglob" in sh.options).run(names)
    if ignored:
        sh.budget.check_words(ignored.count(":"))
        unwanted = _split(ignored)
        paths = [path for path in paths if path.rpartition("/")[2] not in (".", "..")]
        paths = [path for path in paths if not any(_matches_path(sh, pattern, path) for pattern in unwanted)]
    if not paths and "failglob" in sh.options:
        raise sh.error(f"no match: {text}")
    return sorted(paths, key=encode) if paths or "nullglob" in sh.options else [text]


def _is_pattern(sh: Context, name: str) -> bool:
    sh.budget.tick()
    bare = regex(r"(?s)\\.").sub("_", name) if "\\" in name else name
    if "*" in bare or "?" in bare or "]" in bare.partition("[")[2]:
        return True
    return "extglob" in sh.options and ("@(" in bare or "+(" in bare or "!(" in bare)


def _split(patterns: str) -> list[str]:
    """At the colons that are not in a class such as `[:alpha:]`."""
    return regex(r"(?:\[:\w+:\]|[^:\[]+|\[)++").findall(patterns)


def _matches_path(sh: Context, pattern: str, path: str) -> bool:
    patterns = pattern.split("/")
    names = path.split("/", len(patterns) - 1 if pattern.endswith("*") else -1)  # a last star takes slashes too
    sh.budget.tick()
    return len(patterns) == len(names) and all(
        glob_for(sh, part).matches(name, sh.budget) for part, name in zip(patterns, names, strict=True)
    )


class _Search:
    """Goes down the pattern a name at a time. The folders reached so far are empty, or end in a slash."""

    def __init__(self, sh: Context, shows_hidden: bool) -> None:
        self._sh = sh
        self._shows_hidden = shows_hidden

    def run(self, names: list[str]) -> list[str]:
        sh, paths, exist = self._sh, [""], True
        first = next(index for index, name in enumerate(names) if _is_pattern(sh, name))
        names = [name for index, name in enumerate(names) if name or not first < index < len(names) - 1]
        for index, name in enumerate(names):
            slash = "/" if index + 1 < len(names) else ""
            literal = None if _is_pattern(sh, name) else regex(r"(?s)\\(.)").sub(r"\1", name)
            found: list[str] = []
            for folder in paths:
                sh.budget.tick()
                if literal is not None:
                    found.append(folder + literal + slash)
                elif name == "**" and "globstar" in sh.options:
                    found += self._descendants(folder, slash, keeps_links=names[index + 1 :] == [""])
                else:
                    found += [folder + entry + slash for entry in self._matching(folder, name)]
                sh.budget.check_words(len(found))
            paths, exist = list(dict.fromkeys(found)), literal is None
        return [path for path in paths if path and (exist or sh.fs.lookup(path, follow=path.endswith("/")))]

    def _entries(self, folder: str) -> list[tuple[str, Node]]:
        try:
            return self._sh.fs.scandir(folder or ".")
        except OSError:
            return []

    def _matching(self, folder: str, pattern: str) -> list[str]:
        glob = glob_for(self._sh, pattern, "nocaseglob")
        names = [name for name, _ in self._entries(folder)]
        if pattern.startswith((".", "\\.")):
            names += [] if "globskipdots" in self._sh.options or not self._sh.fs.is_dir(folder or ".") else [".", ".."]
        elif not self._shows_hidden and not (pattern[1:2] == "(" and ("(." in pattern or "|." in pattern)):
            names = [name for name in names if name[0] != "."]
        return [name for name in names if glob.matches(in_locale(self._sh, name), self._sh.budget)]

    def _descendants(self, top: str, slash: str, keeps_links: bool) -> list[str]:
        """`**`: the folder and all the folders below it; or, as the last name, everything. Links are not entered."""
        if not self._sh.fs.is_dir(top or "."):
            return []
        found, folders = [top], [top]
        for folder in folders:
            self._sh.budget.tick()
            self._sh.budget.check_words(len(found))
            for name, node in self._entries(folder):
                if name[0] == "." and not self._shows_hidden:
                    continue
                if node.kind == "d":
                    folders.append(f"{folder}{name}/")
                if node.kind == "d" or not slash or (keeps_links and node.kind == "l"):
                    found.append(folder + name + slash)
        return found
