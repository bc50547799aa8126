"""Named classes of characters. A mask has a bit for each ASCII character, and three for all the others."""

from __future__ import annotations

from functools import lru_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    Ranges = tuple[tuple[int, int], ...]

ASCII = (1 << 128) - 1
WIDE_WORD, WIDE_SPACE, WIDE_OTHER = 1 << 128, 1 << 129, 1 << 130
WIDE = WIDE_WORD | WIDE_SPACE | WIDE_OTHER
EVERY = ASCII | WIDE
NEWLINE = 1 << 10
INVALID = (0xDC80, 0xDCFF)  # the codes that stand for bytes which are not UTF-8
LAST_CODE = 0x10FFFF
_LAST_ASSIGNED = 0x323AF  # beyond it lie only tags and private use


def _is_space(char: str) -> bool:
    return char.isspace() and char not in "\x85\xa0\u2007\u202f"


def _is_print(char: str) -> bool:
    return char > "\x9f" and not "\ud800" <= char <= "\udfff" and char not in "\u2028\u2029"


def _is_graph(char: str) -> bool:
    return _is_print(char) and not _is_space(char)


# Name: the ends of its ASCII ranges in pairs, the wide bits that it may touch, and the test for a wide character.
POSIX_CLASSES: dict[str, tuple[str, int, Callable[[str], bool] | None]] = {
    "alnum": ("09AZaz", WIDE_WORD, str.isalnum),
    "alpha": ("AZaz", WIDE_WORD, str.isalpha),
    "blank": ("\t\t  ", WIDE_SPACE, lambda char: _is_space(char) and _is_print(char)),
    "cntrl": ("\0\x1f\x7f\x7f", WIDE, lambda char: char <= "\x9f"),
    "digit": ("09", 0, None),
    "graph": ("!~", WIDE, _is_graph),
    "lower": ("az", WIDE_WORD, lambda char: char.islower() and char.isalpha()),
    "print": (" ~", WIDE, _is_print),
    "punct": ("!/:@[`{~", WIDE_OTHER, lambda char: _is_graph(char) and not char.isalnum()),
    "space": ("\t\r  ", WIDE_SPACE, _is_space),
    "upper": ("AZ", WIDE_WORD, lambda char: char.isupper() and char.isalpha()),
    "xdigit": ("09AFaf", 0, None),
}
CLASSES = POSIX_CLASSES | {"word": ("09AZ__az", WIDE_WORD, str.isalnum), "ascii": ("\0\x7f", 0, None)}
CLASSES |= {f"ascii {name}": (ends, 0, None) for name, (ends, _, _) in CLASSES.items()}
_CATEGORIES = (
    "L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp C Cc Cf Co Cn".split()
)
_SCRIPTS = {name: name.upper() for name in "Latin Greek Cyrillic Arabic Hebrew Hiragana Katakana Hangul Thai".split()}
_SCRIPTS["Han"] = "CJK"


def is_property(name: str) -> bool:
    return name in _CATEGORIES or name in _SCRIPTS


def _property_test(name: str) -> Callable[[str], bool]:
    import unicodedata

    if name in _SCRIPTS:
        return lambda char: unicodedata.name(char, "").startswith(_SCRIPTS[name])
    return lambda char: unicodedata.category(char).startswith(name)


def range_mask(low: int, high: int) -> int:
    if high < 128:
        return (2 << high) - (1 << low)
    if low < high:
        return EVERY >> min(low, 128) << min(low, 128)
    return WIDE_WORD if chr(low).isalnum() else WIDE_SPACE if _is_space(chr(low)) else WIDE_OTHER


@lru_cache(maxsize=256)
def class_mask(name: str) -> int:
    """`name` is a class or a Unicode property, with `^` before it for the opposite."""
    if name[0] == "^":
        return EVERY ^ (class_mask(name[1:]) & (ASCII | {"^word": WIDE_WORD, "^space": WIDE_SPACE}.get(name, 0)))
    if name not in CLASSES:
        return sum(1 << ord(char) for char in filter(_property_test(name), map(chr, range(128)))) | WIDE
    ends, wide, _ = CLASSES[name]
    return sum(range_mask(ord(low), ord(high)) for low, high in zip(ends[::2], ends[1::2], strict=True)) | wide


@lru_cache(maxsize=256)
def wide_ranges(name: str) -> Ranges:
    """The members of a class that lie beyond ASCII. Invalid bytes are in none."""
    if name[0] == "^":
        members = sorted([(0, 127), *wide_ranges(name[1:]), INVALID, (LAST_CODE + 1, 0)])
        gaps = ((left[1] + 1, right[0] - 1) for left, right in zip(members, members[1:], strict=False))
        return tuple((low, high) for low, high in gaps if low <= high)
    test = CLASSES[name][2] if name in CLASSES else _property_test(name)
    last = 0x3000 if name in ("space", "blank", "cntrl") else _LAST_ASSIGNED
    return _runs(map(ord, filter(test, map(chr, range(128, last + 1))))) if test else ()


def _runs(codes: Iterable[int]) -> Ranges:
    runs: list[list[int]] = []
    for code in codes:
        if runs and runs[-1][1] == code - 1:
            runs[-1][1] = code
        else:
            runs.append([code, code])
    return tuple((low, high) for low, high in runs)
