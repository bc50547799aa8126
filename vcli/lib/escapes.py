"""Backslash escapes, in the four dialects that bash has."""

from __future__ import annotations

from vcli.lib.text import decode, encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget

_OCTAL = "01234567"
_HEX = "0123456789abcdefABCDEF"
_HEX_LENGTHS = {"x": 2, "u": 4, "U": 8}
_LETTERS = dict(zip("abeEfnrtv\\", "\a\b\x1b\x1b\f\n\r\t\v\\", strict=True))
_LETTERS_AND_QUOTES = _LETTERS | {"'": "'", '"': '"', "?": "?"}


def expand_echo(text: str, budget: Budget) -> tuple[str, bool]:
    """As `echo -e`. The flag says that `\\c` ended the output."""
    return _expand(text, "echo", [], budget)


def expand_argument(text: str, warnings: list[str], budget: Budget) -> tuple[str, bool]:
    """As printf's `%b`: like `echo -e`, but an octal escape needs no leading zero."""
    return _expand(text, "argument", warnings, budget)


def expand_format(text: str, warnings: list[str], budget: Budget | None = None) -> str:
    """As the literal text of printf's format, where `\\c` means nothing."""
    return _expand(text, "format", warnings, budget)[0]


def expand_ansi_c(text: str, budget: Budget | None = None) -> str:
    """As the inside of `$'...'`, where `\\cA` is a control character and a NUL ends the string."""
    return _expand(text, "ansi-c", [], budget)[0].partition("\0")[0]


def byte_character(value: int) -> str:
    """The character that encodes to this one byte."""
    value &= 255
    return chr(value if value < 128 else 0xDC00 + value)


def leading(text: str, start: int, most: int, allowed: str) -> str:
    """The run of up to `most` characters from `allowed` at `start`."""
    window = text[start : start + most]
    return window[: len(window) - len(window.lstrip(allowed))]


def _expand(text: str, dialect: str, warnings: list[str], budget: Budget | None) -> tuple[str, bool]:
    if "\\" not in text:
        return text, False
    like_echo = dialect in ("echo", "argument")
    letters = _LETTERS if like_echo else _LETTERS_AND_QUOTES
    parts, at, stopped = [], 0, False
    while not stopped and 0 <= (slash := text.find("\\", at)) < len(text) - 1:
        if budget:
            budget.tick()
        parts.append(text[at:slash])
        letter, at = text[slash + 1], slash + 2
        if letter in letters:
            parts.append(letters[letter])
        elif letter == "c" and like_echo:
            stopped, at = True, len(text)
        else:
            character, at = _coded(text, at, dialect, warnings)
            parts.append(character)
    expanded = "".join(parts) + text[at:]
    return expanded if expanded.isascii() else decode(encode(expanded)), stopped  # escaped bytes may spell a character


def _coded(text: str, at: int, dialect: str, warnings: list[str]) -> tuple[str, int]:
    """What the escape whose letter stands before `at` gives, and where it ends."""
    letter = text[at - 1]
    if letter in _OCTAL and (letter == "0" or dialect != "echo"):
        digits = leading(text, at, 3 if letter == "0" and dialect in ("echo", "argument") else 2, _OCTAL)
        return byte_character(int(letter + digits, 8)), at + len(digits)
    if letter == "x" and dialect == "ansi-c" and text.startswith("{", at):
        end = at + 1 + len(digits := leading(text, at + 1, 16, _HEX))
        return byte_character(int("0" + digits, 16)), end + text.startswith("}", end)
    if letter in _HEX_LENGTHS:
        if digits := leading(text, at, _HEX_LENGTHS[letter], _HEX):
            value = int(digits, 16)
            return byte_character(value) if letter == "x" else _code_point(value), at + len(digits)
        warnings.append(f"missing {'hex' if letter == 'x' else 'unicode'} digit for \\{letter}")
    elif letter == "c" and dialect == "ansi-c" and at < len(text):
        control = "\x7f" if text[at] == "?" else chr(ord(text[at]) & 31)
        return control, at + (2 if text.startswith("\\\\", at) else 1)
    return "\\" + letter, at


def _code_point(value: int) -> str:
    """bash also writes surrogates and values past Unicode, in UTF-8's original form of up to six bytes."""
    if value < 0xD800 or 0xE000 <= value < 0x110000:
        return chr(value)
    if value >> 31:
        return ""
    tail = (value.bit_length() - 2) // 5
    first = 0xFF80 >> tail | value >> 6 * tail
    return "".join(map(byte_character, [first, *(0x80 | value >> 6 * n & 63 for n in reversed(range(tail)))]))
