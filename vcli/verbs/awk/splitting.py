"""Text to fields: by FS, by FIELDWIDTHS or as CSV."""

from __future__ import annotations

import re
from operator import methodcaller

from vcli.verbs.awk.values import Fatal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.lib.regex import Regex
    from vcli.limits import Budget

    Splitter = Callable[[str], list[str]]  # never given empty text, which has no fields

_PLAIN_MEMBERS = frozenset(" \t!\"#$%&'()*+,./:;<=>?@_`{|}~")
_CSV_FIELD = r',(?:"((?:[^"]++|""|"(?!,|\Z))*+)"?|([^,]*))'
ELEMENT_BYTES = 96  # what a field or an array's element counts for against the value limit, beside its text
LONG_TEXT = 1 << 18


def check_field_count(split: Splitter, text: str, budget: Budget) -> None:
    """Count the fields of a long text a part at a time, so that too many are refused before they take up memory."""
    count = 0
    for start in range(0, len(text), LONG_TEXT):
        budget.tick()
        count += len(split(text[start : start + LONG_TEXT]))
        budget.check_size(count * ELEMENT_BYTES)


def split_at_blanks(text: str) -> list[str]:
    if text.isprintable():  # else str.split would also cut at a carriage return or a wide space
        return text.split()
    return list(filter(None, text.replace("\t", " ").replace("\n", " ").split(" ")))


def simple_splitter(separator: str) -> Splitter:
    """For a separator of at most one character, which is not a regex."""
    return split_at_blanks if separator == " " else methodcaller("split", separator) if separator else list


def listed_characters(separator: str) -> str:
    """The characters that FS stands for, if it is one or a plain list such as `[:=]`, without letters to fold."""
    if len(separator) == 1:
        return separator
    is_list = separator.startswith("[") and separator.endswith("]") and _PLAIN_MEMBERS.issuperset(separator[1:-1])
    return separator[1:-1] if is_list else ""


def split_at_any(separators: str, text: str) -> list[str]:
    for other in separators[1:]:
        text = text.replace(other, separators[0])
    return text.split(separators[0])


def split_around(regex: Regex, text: str, budget: Budget) -> tuple[list[str], list[str]]:
    """The pieces between the matches that are not empty, and those matches."""
    pieces, matches, at = [], [], 0
    for match in regex.finditer(text, budget):
        start, end = match.span()
        if end > start:
            pieces.append(text[at:start])
            matches.append(text[start:end])
            at = end
    pieces.append(text[at:])
    return pieces, matches


def split_csv(text: str) -> list[str]:
    """A field that begins with a quote runs to a quote before a comma, and two quotes in it stand for one."""
    if '"' not in text:
        return text.split(",")
    return [plain or quoted.replace('""', '"') for quoted, plain in re.findall(_CSV_FIELD, "," + text)]


def width_splitter(widths: str) -> Splitter:
    """As FIELDWIDTHS: each item is a width, with `SKIP:` before it if wanted; the last width may be `*`."""
    spans: list[tuple[int, slice]] = []  # each after where the one before it ends
    items, at = widths.split(), 0
    for number, item in enumerate(items, 1):
        match = re.fullmatch(r"(?:([0-9]{1,10}):)?(\*|0*[1-9][0-9]{0,9})", item)
        if not match or (match[2] == "*" and number < len(items)):
            raise Fatal(f"invalid FIELDWIDTHS value, for field {number}, near `{item}'")
        start = at + int(match[1] or 0)
        end = 0 if match[2] == "*" else start + int(match[2])
        spans.append((at, slice(start, end or None)))
        at = end
    return lambda text: [text[span] for before, span in spans if before < len(text)]
