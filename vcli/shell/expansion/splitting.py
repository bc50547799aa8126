"""Turns an expanded word into arguments: it is split into fields, and each is matched against the files."""

from __future__ import annotations

from vcli.shell.expansion.fields import BREAK, EXPANDED, GAP, QUOTED, blanks_in, delimiter, has_wildcard, separators
from vcli.shell.values import DEFAULT_IFS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.expansion.context import (
        Context,
        Piece,
    )


def split_text(sh: Context, text: str) -> list[str]:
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


def to_arguments(sh: Context, pieces: list[Piece], has_spread: bool = False) -> list[str]:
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


def _first_character(sh: Context, pieces: list[Piece]) -> str:
    return next(separators(sh)[0] if kind == GAP else text[0] for text, kind in pieces if text or kind == GAP)


def _split(sh: Context, pieces: list[Piece]) -> list[list[Piece]]:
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


def _split_run(sh: Context, text: str, ifs: str, field: list[Piece], fields: list[list[Piece]]) -> list[Piece]:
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
