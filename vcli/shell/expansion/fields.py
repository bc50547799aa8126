"""What separates fields. An expanded word is a list of pieces, each of which remembers how it was quoted."""

from __future__ import annotations

from vcli.lib.caching import cache_short
from vcli.shell import variables
from vcli.shell.values import DEFAULT_IFS

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re

    from vcli.shell.expansion.context import (
        Context,
        Piece,
    )

QUOTED = 0
LITERAL = 1  # written without quotes: it is matched against files, and not split
EXPANDED = 2  # the result of an expansion without quotes: split, then matched
BREAK = 3  # between two elements of "$@". Its text joins them where there are no fields, as in an assignment
GAP = 4  # the same, without quotes


class Spread:
    """The elements of `$@` or `${array[@]}`. With `star`, of `$*` or `${array[*]}`."""

    __slots__ = ("star", "values")

    def __init__(self, values: list[str], star: bool) -> None:
        self.values = values
        self.star = star

    def separator(self, sh: Context) -> str:
        return separators(sh)[:1] if self.star else " "

    def pieces(self, sh: Context, quoted: bool) -> list[Piece]:
        between = (self.separator(sh), BREAK if quoted else GAP)
        pieces = [between] * (2 * len(self.values) - 1)
        pieces[::2] = [(value, QUOTED if quoted else EXPANDED) for value in self.values]
        return pieces


def separators(sh: Context) -> str:
    ifs = sh.variables.get("IFS")
    if not isinstance(ifs, str):
        ifs = variables.get(sh, "IFS")
    return DEFAULT_IFS if ifs is None else ifs


@cache_short
def blanks_in(ifs: str) -> str:
    return "".join([char for char in " \t\n\r\f\v" if char in ifs])


@cache_short
def delimiter(ifs: str) -> re.Pattern[str]:
    """Matches what separates two fields. Its group is the separator that is not a blank, if there is one."""
    import re

    blanks = blanks_in(ifs)
    others = re.escape("".join(set(ifs) - set(blanks)))
    solid = f"([{others}])" if others else "((?!))"
    if not blanks or not others:  # shapes that `re` can scan for quickly
        return re.compile(f"[{blanks}][{blanks}]*()" if blanks else solid)
    return re.compile(f"[{blanks}]*+{solid}[{blanks}]*|[{blanks}]+")


def has_wildcard(text: str) -> bool:
    """Quick, and errs towards yes."""
    return "*" in text or "?" in text or "(" in text or ("[" in text and "]" in text)


def join(sh: Context, texts: list[str], separator: str = "") -> str:
    sh.budget.check_size(sum(map(len, texts)) + len(separator) * len(texts))
    return separator.join(texts)


def as_text(sh: Context, value: str | Spread | list[Piece]) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Spread):
        return join(sh, value.values, value.separator(sh))
    return join(sh, [text for text, _ in value])
