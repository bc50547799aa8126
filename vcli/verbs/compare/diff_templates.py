"""diff's merged output: -D, and the formats that the user gives for groups and for lines."""

from __future__ import annotations

import re

from vcli.lib.text import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.options import Options
    from vcli.lib.linediff import Change
    from vcli.verbs.compare.comparison import Comparison

# A character, a number with its printf format, the start of a condition, or any other directive or byte.
_TOKEN = re.compile(
    rb"%c'(?:\\(?P<octal>[0-7]{1,3})|(?P<character>[^\\']))'|(?P<format>%[-0]*\d{0,4}(?:\.\d{0,4})?[doxX])(?P<of>\w)"
    rb"|%\((?P<left>\d{1,18}|\w)=(?P<right>\d{1,18}|\w)\?|%?.",
    re.S,
)


def _group_formats(options: Options) -> dict[str, str]:
    if name := options.ifdef:
        name = name.replace("%", "%%")
        return {
            "unchanged": "%=",
            "old": f"#ifndef {name}\n%<#endif /* ! {name} */\n",
            "new": f"#ifdef {name}\n%>#endif /* {name} */\n",
            "changed": f"#ifndef {name}\n%<#else /* {name} */\n%>#endif /* {name} */\n",
        }
    changed = options.changed_group_format
    old = _first(options.old_group_format, changed, "%<")
    new = _first(options.new_group_format, changed, "%>")
    unchanged = _first(options.unchanged_group_format, "%=")
    return {"unchanged": unchanged, "old": old, "new": new, "changed": _first(changed, old + new)}


def _first(*choices: str | None) -> str:
    return next(choice for choice in choices if choice is not None)


def merged(comparison: Comparison) -> Iterator[bytes]:
    formats = {kind: encode(text) for kind, text in _group_formats(comparison.options).items()}
    old_at = new_at = 0
    old_end, new_end = len(comparison.old), len(comparison.new)
    for change in [*comparison.real_changes(), (old_end, old_end, new_end, new_end)]:
        start, end, first, last = change
        if old_at < start or new_at < first:
            yield from _group(comparison, formats["unchanged"], (old_at, start, new_at, first))
        if start < end or first < last:
            kind = "new" if start == end else "old" if first == last else "changed"
            yield from _group(comparison, formats[kind], change)
        old_at, new_at = end, last


def _group(comparison: Comparison, template: bytes, group: Change) -> Iterator[bytes]:
    options = comparison.options
    numbers: dict[bytes, int] = {}
    for letters, start, end in (b"eflmn", *group[:2]), (b"EFLMN", *group[2:]):
        values = start, start + 1, end, end + 1, end - start
        numbers |= {bytes([letter]): value for letter, value in zip(letters, values, strict=True)}
    runs = {
        b"%<": (options.old_line_format, comparison.old, range(*group[:2])),
        b"%=": (options.unchanged_line_format, comparison.old, range(*group[:2])),
        b"%>": (options.new_line_format, comparison.new, range(*group[2:])),
    }
    awaited: list[bytes] = []  # for each open %(A=B?THEN:ELSE), the byte that ends its present branch
    taken: list[bool] = []
    for token in _TOKEN.finditer(template):
        comparison.call.tick()
        if token["left"]:
            sides = [int(side) if side.isdigit() else numbers.get(side) for side in token.group("left", "right")]
            awaited.append(b":")
            taken.append(sides[0] == sides[1])
        elif awaited and token[0] == awaited[-1] == b":":
            awaited[-1], taken[-1] = b")", not taken[-1]
        elif awaited and token[0] == awaited[-1]:
            del awaited[-1], taken[-1]
        elif all(taken) and token[0] in runs:
            own, lines, places = runs[token[0]]
            yield from _lines(encode(_first(own, options.line_format, "%l\n")), lines, places)
        elif all(taken):
            yield _plain(token, numbers)


def _lines(template: bytes, lines: list[bytes], places: range) -> Iterator[bytes]:
    tokens = list(_TOKEN.finditer(template))
    for at in places:
        texts = {b"%L": lines[at], b"%l": lines[at].removesuffix(b"\n")}
        for token in tokens:
            yield texts[token[0]] if token[0] in texts else _plain(token, {b"n": at + 1})


def _plain(token: re.Match[bytes], numbers: dict[bytes, int]) -> bytes:
    if token["of"] in numbers:
        return token["format"] % numbers[token["of"]]
    if token["octal"]:
        return bytes([int(token["octal"], 8) & 255])
    return token["character"] or (b"%" if token[0] == b"%%" else token[0])
