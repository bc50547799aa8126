"""Program text to tokens."""

from __future__ import annotations

import re

from vcli.lib.escapes import byte_character, leading
from vcli.lib.text import decode, encode
from vcli.verbs.awk.tree import BUILTINS, ProgramError

# A kind, its text and its offset. The kind of a keyword or an operator is its text.
Token = tuple[str, str, int]

KEYWORDS = frozenset(
    "BEGIN END BEGINFILE ENDFILE function func if else while for do break continue next nextfile exit return delete "
    "in getline print printf switch case default".split()
)
_TOKEN = re.compile(
    r"(?:[ \t\r]+|\\\r?\n|#.*)*+(?:(?P<name>[A-Za-z_]\w*)"
    r"|(?P<number>0[xX][\da-fA-F]+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r'|(?P<string>"(?:[^"\\\n]+|\\[\s\S])*+")'
    r"|(?P<operator>\*\*=?|[-+*/%^<>=!]=|&&|\|[|&]|\+\+|--|>>|!~|[-+*/%^<>=!~?:,;(){}\[\]$|@\n])"
    r"|(?P<other>.?))",
    re.ASCII,
)
_ENDS_AN_OPERAND = frozenset(["name", "number", "string", "regex", "builtin", ")", "]", "++", "--"])
_CONTINUES_THE_LINE = frozenset([",", "{", "&&", "||", "?", ":", "do", "else", "\n"])
_SYNONYMS = {"**": "^", "**=": "^=", "func": "function"}
_ESCAPES = dict(zip('abfnrtv\\"', '\a\b\f\n\r\t\v\\"', strict=True)) | {"\n": ""}


def tokenize(source: str) -> list[Token]:
    tokens: list[Token] = []
    at, previous = 0, "\n"
    while match := _TOKEN.match(source, at):
        kind = match.lastgroup or ""
        text, at = match[kind], match.end()
        start = at - len(text)
        if kind == "operator":
            kind = _SYNONYMS.get(text, text)
            if text == "\n" and previous in _CONTINUES_THE_LINE:
                continue
            if text[0] == "/" and previous not in _ENDS_AN_OPERAND:
                at = _end_of_regex(source, start + 1)
                kind, text = "regex", source[start + 1 : at - 1].replace("\\\n", "")
        elif kind == "name":
            if text in KEYWORDS:
                kind = _SYNONYMS.get(text, text)
            elif text in BUILTINS:
                kind = "builtin"
            elif source.startswith("(", at):
                kind = "call"
        elif kind == "other":
            if not text:
                break
            raise ProgramError(_complaint(text), start, pointed=True)
        tokens.append((kind, text, start))
        previous = kind
    return [*tokens, ("end", "", len(source))]


def _complaint(character: str) -> str:
    known = {'"': "unterminated string", "\\": "backslash not last character on line", "&": "syntax error"}
    return known.get(character, f"invalid char '{character}' in expression")


def _end_of_regex(source: str, start: int) -> int:
    """The offset after the closing slash. One in a bracket expression does not close."""
    at, brackets, first_member = start, 0, -1
    while at < len(source) and (character := source[at]) != "\n":
        if character == "\\":
            at += 1
        elif character == "[" and not brackets:
            brackets, first_member = 1, at + 1 + source.startswith("^", at + 1)
        elif character == "[" and source.startswith(":", at + 1):
            brackets += 1
        elif character == "]" and brackets and at != first_member:
            brackets -= 1
        elif character == "/" and not brackets:
            return at + 1
        at += 1
    raise ProgramError("unterminated regexp", start, pointed=True)


def unescape(text: str, warnings: list[str]) -> str:
    """The value of a string constant, or of an assignment on the command line."""
    if "\\" not in text:
        return text
    parts, at = [], 0
    while 0 <= (slash := text.find("\\", at)) < len(text) - 1:
        parts.append(text[at:slash])
        letter, at = text[slash + 1], slash + 2
        if letter in _ESCAPES:
            parts.append(_ESCAPES[letter])
        elif digits := leading(text, slash + 1, 3, "01234567"):
            parts.append(byte_character(int(digits, 8)))
            at += len(digits) - 1
        elif letter == "x" and (digits := leading(text, at, 2, "0123456789abcdefABCDEF")):
            parts.append(byte_character(int(digits, 16)))
            at += len(digits)
        else:
            parts.append(letter)
            warnings.append(f"escape sequence `\\{letter}' treated as plain `{letter}'")
    return decode(encode("".join(parts) + text[at:]))
