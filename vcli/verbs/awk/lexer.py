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
# Blanks, and a token or a comment. A slash may open a regex, so the search ends there, with no token.
_TOKEN = re.compile(
    r"([ \t\r]*+)(?:([~?:,;(){}\[\]$@\n]|[A-Za-z_]\w*+|\*\*=?|[-+*%^<>=!]=|&&|\|[|&]|\+\+|--|>>|!~"
    r"|0[xX][\da-fA-F]+|\d+\.?\d*(?:[eE][-+]?\d+|)|\.\d+(?:[eE][-+]?\d+|)"
    r'|"[^"\\\n]*+(?:\\[\s\S][^"\\\n]*+)*+"|#.*|\\\r?\n|[^/])|(?s:.*))',
    re.ASCII,
)
_OPERATORS = "+= -= *= %= ^= <= >= == != && || |& ++ -- >> !~ - + * % ^ < > = ! ~ ? : , ; ( ) { } [ ] $ | @".split()
_KINDS = {text: text for text in [*KEYWORDS, *_OPERATORS]} | dict.fromkeys(BUILTINS, "builtin")
_KINDS |= {"**": "^", "**=": "^=", "func": "function"}
_LETTERS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_")
_ENDS_AN_OPERAND = frozenset(["name", "number", "string", "regex", "builtin", ")", "]", "++", "--"])
_CONTINUES_THE_LINE = frozenset([",", "{", "&&", "||", "?", ":", "do", "else", "\n"])
_ESCAPES = dict(zip('abfnrtv\\"', '\a\b\f\n\r\t\v\\"', strict=True)) | {"\n": ""}


def tokenize(source: str) -> list[Token]:
    tokens: list[Token] = []
    at, kind = 0, "\n"
    while True:
        for skipped, text in _TOKEN.findall(source, at):
            start = at + len(skipped)
            at = start + len(text)
            if text in _KINDS:
                kind = _KINDS[text]
            elif text == "\n":
                if kind in _CONTINUES_THE_LINE:
                    continue
                kind = "\n"
            elif not text:
                break
            elif (first := text[0]) in _LETTERS:
                kind = "call" if source[at : at + 1] == "(" else "name"
            elif first in '".0123456789' and text != '"' and text != ".":
                kind = "string" if first == '"' else "number"
            elif first == "#" or text[-1] == "\n":
                continue
            else:
                raise ProgramError(_complaint(text), start, pointed=True)
            tokens.append((kind, text, start))
        if at == len(source):
            tokens.append(("end", "", at))
            return tokens
        if kind in _ENDS_AN_OPERAND:
            at += 2 if source.startswith("/=", at) else 1
            kind = text = source[start:at]
        else:
            at = _end_of_regex(source, at + 1)
            kind, text = "regex", source[start + 1 : at - 1].replace("\\\n", "")
        tokens.append((kind, text, start))


def _complaint(character: str) -> str:
    known = {'"': "unterminated string", "\\": "backslash not last character on line", "&": "syntax error"}
    return known.get(character, f"invalid char '{character}' in expression")


def _end_of_regex(source: str, start: int) -> int:
    """The offset after the closing slash. One in a bracket expression does not close."""
    at, brackets, first_member = start, 0, -1
    while at < len(source) and (character := source[at]) != "\n":
        if character not in "\\[]/":
            pass
        elif character == "\\":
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
