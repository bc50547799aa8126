"""Strings quoted so that a shell would read them back: bash's styles, and those of GNU's error messages."""

from __future__ import annotations

from vcli.lib.text import encode, in_blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget

MOST_GROWTH = 4  # how many times more bytes a text can take once it is quoted
_LETTERS = dict(zip("\a\b\f\n\r\t\v", "abfnrtv", strict=True))
_SPECIAL = frozenset(" \t\n!\"$&'()*;<>?[\\]^`{|}")
_BACKSLASHED = {ord(character): "\\" + character for character in _SPECIAL | {","}}
_IN_DOUBLE_QUOTES = {ord(character): "\\" + character for character in '"$\\`'}
_SPECIAL_TO_GNU = _SPECIAL - set("]{}") | set("=:")
_UNSAFE_IN_DOUBLE_QUOTES = _SPECIAL - set(" ']") | set("=#~")


def quote_backslash(text: str, budget: Budget | None = None) -> str:
    """As `printf %q`."""
    if not text:
        return "''"
    if not _is_printable(text):
        return quote_ansi_c(text, budget)
    quoted = in_blocks(text, lambda block: block.translate(_BACKSLASHED), budget)
    quoted = quoted.replace("=~", "=\\~").replace(":~", ":\\~")
    return "\\" + quoted if text[0] in "#~" else quoted


def quote_single(text: str, budget: Budget | None = None) -> str:
    """As `${text@Q}`: always in quotes."""
    return single_quoted(text, budget) if _is_printable(text) else quote_ansi_c(text, budget)


def quote_if_needed(text: str, budget: Budget | None = None) -> str:
    """As `set -x` shows a word."""
    is_special = any(map(text.__contains__, _SPECIAL)) if len(text) > 200 else not _SPECIAL.isdisjoint(text)
    if not text or is_special or text[0] in "#~" or "=~" in text or ":~" in text:
        return single_quoted(text, budget)
    return text if _is_printable(text) else quote_ansi_c(text, budget)


def quote_double(text: str, budget: Budget | None = None) -> str:
    """As `declare -p` shows a value."""
    if not _is_printable(text):
        return quote_ansi_c(text, budget)
    return f'"{in_blocks(text, lambda block: block.translate(_IN_DOUBLE_QUOTES), budget)}"'


def single_quoted(text: str, budget: Budget | None = None) -> str:
    """In single quotes whatever it holds, as `alias` and `trap` show their text."""
    if budget:
        budget.check_size(len(text) + 3 * text.count("'"))
    return "\\'" if text == "'" else "'" + text.replace("'", "'\\''") + "'"


def quote_ansi_c(text: str, budget: Budget | None = None) -> str:
    """As `$'...'`."""
    return f"$'{in_blocks(text, _ansi_c_escaped, budget)}'"


def _ansi_c_escaped(text: str) -> str:
    special = {"\x1b": "\\E", "\\": "\\\\", "'": "\\'"}
    return text.translate({ord(character): special.get(character) or _escaped(character) for character in set(text)})


def quote_name(name: str) -> str:
    """A file name as in `rm: cannot remove 'name'`: always in quotes."""
    if _is_printable(name):
        if "'" in name and _UNSAFE_IN_DOUBLE_QUOTES.isdisjoint(name.lstrip("#~")):
            return f'"{name}"'
        return "'" + name.replace("'", "'\\''") + "'"
    parts, escaping = ["'"], False
    for character in name:
        printable = _is_printable(character)
        if character != "'" and printable == escaping:
            parts.append("''" if escaping else "'$'")
        escaping = not printable
        parts.append("'\\''" if character == "'" else _escaped(character))
    return "".join(parts) + "'"


def quote_name_if_needed(name: str) -> str:
    """A file name as in `cat: name: No such file or directory`: in quotes only if a shell would need them."""
    plain = name not in ("", "{", "}") and name[0] not in "#~" and _SPECIAL_TO_GNU.isdisjoint(name)
    return name if plain and _is_printable(name) else quote_name(name)


def quote_value(text: str) -> str:
    """An argument as in `head: invalid number of lines: ‘x’`."""
    return "‘" + "".join(map(_escaped, text.replace("\\", "\\\\"))) + "’"


def _is_printable(text: str) -> bool:
    """As C has it, which unlike Python takes wide spaces and joiners for printable."""
    if (is_printable := text.isprintable()) or text.isascii():
        return is_printable
    import re

    return not re.search(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]", text)


def _escaped(character: str) -> str:
    if _is_printable(character):
        return character
    return "\\" + _LETTERS[character] if character in _LETTERS else "".join(f"\\{b:03o}" for b in encode(character))
