"""Field splitting. An expanded word is a list of pieces, each of which remembers how it was quoted."""

from __future__ import annotations

import re

from vcli.lib.caching import cache_short
from vcli.shell import variables
from vcli.shell.process import DEFAULT_IFS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.process import Process

    Piece = tuple[str, int]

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

    def separator(self, sh: Process) -> str:
        return separators(sh)[:1] if self.star else " "

    def pieces(self, sh: Process, quoted: bool) -> list[Piece]:
        between = (self.separator(sh), BREAK if quoted else GAP)
        pieces = [between] * (2 * len(self.values) - 1)
        pieces[::2] = [(value, QUOTED if quoted else EXPANDED) for value in self.values]
        return pieces


def separators(sh: Process) -> str:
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
    blanks = blanks_in(ifs)
    others = re.escape("".join(set(ifs) - set(blanks)))
    solid = f"([{others}])" if others else "((?!))"
    if not blanks or not others:  # shapes that `re` can scan for quickly
        return re.compile(f"[{blanks}][{blanks}]*()" if blanks else solid)
    return re.compile(f"[{blanks}]*+{solid}[{blanks}]*|[{blanks}]+")


def has_wildcard(text: str) -> bool:
    """Quick, and errs towards yes."""
    return "*" in text or "?" in text or "(" in text or ("[" in text and "]" in text)


def split_text(sh: Process, text: str) -> list[str]:
    """The arguments that one unquoted expansion comes to."""
    ifs, most = separators(sh), sh.budget.limits.words
    if (ifs != DEFAULT_IFS and len(ifs) != 1) or has_wildcard(text):
        return to_arguments(sh, [(text, EXPANDED)])
    if len(ifs) == 1:
        words = text.split(ifs, most + 1)
        sh.budget.check_words(len(words) - 1)
        return list(filter(None, words)) if blanks_in(ifs) else words if words[-1] else words[:-1]
    if text.isalnum():
        return [text]
    if text.isascii() and text.replace("\n", " ").isprintable():  # else `split` would know other blanks than bash's
        words = text.split(None, most)
    else:
        words = list(filter(None, delimiter(DEFAULT_IFS).split(text, most + 1)))
    sh.budget.check_words(len(words))
    return words


def to_arguments(sh: Process, pieces: list[Piece], has_spread: bool = False) -> list[str]:
    """Split into fields, and put the files that each one matches in its place.

    In a word that `has_spread`, bash takes leading blanks and the separator after them for no field at all.
    """
    budget = sh.budget
    budget.check_size(sum([len(text) for text, _ in pieces]))
    matching = "noglob" not in sh.options
    arguments: list[str] = []
    found = _split(sh, pieces)
    if has_spread and found and not found[0] and _first_character(sh, pieces) in blanks_in(separators(sh)):
        del found[0]
    for field in found:
        budget.tick()
        text = field[0][0] if len(field) == 1 else "".join([text for text, _ in field])
        if matching and has_wildcard(text) and has_wildcard("".join([text for text, kind in field if kind])):
            from vcli.shell.expansion.pathnames import expand_pathname

            arguments += expand_pathname(sh, field, text)
            budget.check_words(len(arguments))
        else:
            arguments.append(text)
    return arguments


def _first_character(sh: Process, pieces: list[Piece]) -> str:
    return next(separators(sh)[0] if kind == GAP else text[0] for text, kind in pieces if text or kind == GAP)


def _split(sh: Process, pieces: list[Piece]) -> list[list[Piece]]:
    ifs = separators(sh)
    fields: list[list[Piece]] = []
    field: list[Piece] = []
    loose: list[str] = []  # a run of expanded pieces, which is split as one text
    for piece in [*pieces, ("", BREAK)]:
        text, kind = piece
        if ifs and kind in (EXPANDED, GAP):
            loose.append(text if kind == EXPANDED else ifs[0])
            continue
        if loose:
            field = _split_run(sh, "".join(loose), ifs, field, fields)
            loose = []
        if kind < BREAK:
            if text or kind == QUOTED:
                field.append(piece)
        elif field:
            fields.append(field)
            field = []
    sh.budget.check_words(len(fields))
    return fields


def _split_run(sh: Process, text: str, ifs: str, field: list[Piece], fields: list[list[Piece]]) -> list[Piece]:
    """Continue `field` with `text`. The finished fields go into `fields`, and the unfinished one is given back."""
    chunks = delimiter(ifs).split(text, sh.budget.limits.words + 2)
    sh.budget.check_words(len(chunks) // 2 - 1)
    for index in range(0, len(chunks), 2):
        sh.budget.tick()
        if chunks[index]:
            field.append((chunks[index], EXPANDED))
        if index + 1 < len(chunks) and (field or chunks[index + 1]):
            fields.append(field)
            field = []
    return field
