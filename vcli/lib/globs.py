"""Shell patterns: `*`, `?`, `[...]`, and extglob's `?(a|b)` and its kin. A backslash quotes; `/` is not special."""

from __future__ import annotations

from functools import lru_cache

from vcli.lib.caching import LONGEST_KEPT
from vcli.lib.plain_globs import Glob

__all__ = ["Glob", "compile_glob", "escape_glob"]
_NOT_PLAIN = frozenset("?[(\\\0")


def escape_glob(text: str) -> str:
    """A pattern that matches just `text`."""
    for char in "" if text.isalnum() else "\\*?[]()|!@+^-#%":
        if char in text:
            text = text.replace(char, "\\" + char)
    return text


def _around_stars(pattern: str, extglob: bool) -> list[str] | None:
    """The text around the stars, or None if the pattern has other wildcards, or very many."""
    if len(pattern) < 100 and _NOT_PLAIN.isdisjoint(pattern):
        return pattern.split("*")
    bare = pattern.replace("\\\\", "\0b").replace("\\*", "\0s")  # no name or argument holds a NUL
    if any(bare.count(char) > bare.count("\\" + char) for char in ("?[(" if extglob else "?[") if char in bare):
        return None
    if "\0" in pattern or bare.count("*") > LONGEST_KEPT:
        return None
    bare = bare.replace("\\", "") + "\\" * bare.endswith("\\")
    return [part.replace("\0s", "*").replace("\0b", "\\") for part in bare.split("*")]


def compile_glob(pattern: str, *, extglob: bool = False, ignore_case: bool = False) -> Glob:
    """Any text is a pattern: a bracket that is never closed stands for itself. Only a huge one raises RegexError."""
    return (_compile_cached if len(pattern) <= LONGEST_KEPT else _compile)(pattern, extglob, ignore_case)


def _compile(pattern: str, extglob: bool, ignore_case: bool) -> Glob:
    if not ignore_case and (parts := _around_stars(pattern, extglob)):
        return Glob(parts)
    from vcli.lib.regex.wildcards import TreeGlob

    return TreeGlob(pattern, extglob, ignore_case)


_compile_cached = lru_cache(maxsize=512)(_compile)
