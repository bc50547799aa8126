"""sed's escapes, and the regexes and replacements that are written with them."""

from __future__ import annotations

from vcli.lib.regex import Regex, RegexError, tree
from vcli.lib.regex.parser import CONTROL_ESCAPES, DECIMAL, HEXADECIMAL, OCTAL, BasicParser, ExtendedParser
from vcli.lib.text import encode
from vcli.verbs.sed.script import CaseChange

_NUMERIC = {"d": (DECIMAL, 10, 3), "o": (OCTAL, 8, 3), "x": (HEXADECIMAL, 16, 2)}
_NOTHING_TO_REPEAT = "Invalid preceding regular expression"


def read_escape(text: str, at: int) -> tuple[str, int]:
    """The character that the escape whose letter is at `at` stands for, and where it ends. "" if it is not one."""
    letter = text[at : at + 1]
    if letter in CONTROL_ESCAPES:
        return CONTROL_ESCAPES[letter], at + 1
    if letter == "c" and text[at + 1 : at + 2].isascii() and at + 1 < len(text):
        return chr(ord(text[at + 1].upper()) ^ 64), at + (3 if text.startswith("\\\\", at + 1) else 2)
    if letter in _NUMERIC:
        alphabet, base, most = _NUMERIC[letter]
        ahead = text[at + 1 : at + 1 + most]
        if digits := ahead[: len(ahead) - len(ahead.lstrip(alphabet))]:
            return bytes([int(digits, base) & 255]).decode("ascii", "surrogateescape"), at + 1 + len(digits)
    return "", at


def unescape(text: str, codec: str, keep_others: bool = False) -> str:
    """Put characters for their escapes. Any other escape loses its backslash, unless `keep_others`."""
    parts: list[str] = []
    at = 0
    while (found := text.find("\\", at)) >= 0:
        char, end = read_escape(text, found + 1)
        if not char:
            end = found + 2
            char = text[found + (not keep_others) : end]
        parts += (text[at:found], char)
        at = end
    # Bytes that were given one by one may make up a character.
    return encode("".join(parts) + text[at:]).decode(codec, "surrogateescape")


def parse_template(text: str, codec: str) -> list[str | int | CaseChange]:
    if "\\" not in text and "&" not in text:
        return [text] if text else []
    parts: list[str | int | CaseChange] = []
    start = at = 0
    while at < len(text):
        token = text[at : at + 2] if text[at] == "\\" else text[at]
        at += len(token)
        if token == "&" or (len(token) == 2 and token[1] in "0123456789ULEul"):
            parts.append(unescape(text[start : at - len(token)], codec))
            parts.append(0 if token == "&" else int(token[1]) if token[1] in DECIMAL else CaseChange(token[1]))
            start = at
    parts.append(unescape(text[start:], codec))
    return [part for part in parts if part != ""]


class _StrictExtended(ExtendedParser):
    """What grep takes for plain text or lets pass, sed refuses."""

    def quantify(self, items: list[tree.Node]) -> bool:
        if self.text[self.at] != "\\" and (not items or isinstance(items[-1], tree.Anchor)):
            raise RegexError(_NOTHING_TO_REPEAT)
        if super().quantify(items):
            return True
        if self.take("{"):
            raise RegexError("Invalid content of \\{\\}" if "}" in self.text[self.at :] else "Unmatched \\{")
        return False

    def add_atom(self, items: list[tree.Node]) -> None:
        if self.take(")"):
            raise RegexError("Unmatched ) or \\)")
        super().add_atom(items)


class _StrictBasic(BasicParser):
    def quantify(self, items: list[tree.Node]) -> bool:
        if self.text.startswith(("*", "\\{"), self.at) and items and isinstance(items[-1], tree.Repeat):
            raise RegexError(_NOTHING_TO_REPEAT)
        if super().quantify(items):
            return True
        if self.take("\\{"):
            raise RegexError(_NOTHING_TO_REPEAT)
        return False


def compile_pattern(text: str, extended: bool, fold: bool, multiline: bool, codec: str) -> Regex:
    parser_type = _StrictExtended if extended else _StrictBasic
    parser = parser_type(unescape(text, codec, keep_others=True), fold, multiline, bytewise=codec == "ascii")
    return Regex(parser.parse(), parser.groups)
