"""Quicker ways to map a term's function over whole lists, where one look shows that none of its rare cases arises.

Each gives None to decline. A test holds each result equal to what the function itself gives.
"""

from __future__ import annotations

from collections import Counter
from itertools import repeat
from math import fmod, isfinite, trunc
from operator import add, countOf, getitem, is_not, methodcaller, truediv

from vcli.verbs.awk.tree import FIELD, NUMBER
from vcli.verbs.awk.values import UNSET, Array, Input

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable
    from typing import Any

    from vcli.lib.regex import Regex
    from vcli.limits import Budget
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.splitting import Splitter
    from vcli.verbs.awk.values import Value

    Column = list[Value]
    Memory = dict[str, Any]
else:
    Memory = dict

MOST_TEXT = 1 << 20  # characters in one list
_MOST_REMEMBERED = 8192
_LONGEST_REMEMBERED = 40  # characters
_REGEX_MARGIN = 16  # texts this far below the length that is safe for one search need no tick between them


class Remembered(Memory):
    """A function of a text, as a table that fills itself. A look-up takes a fifth of the time of reading a number."""

    def __init__(
        self, function: Callable[[str], Value], shortcut: Callable[[Column], Column | None] | None = None
    ) -> None:
        self._function = function
        self._shortcut = shortcut
        self._misses = 0

    def __missing__(self, text: str) -> Value:
        result = self._function(text)
        self._misses += 1
        if self._misses < _MOST_REMEMBERED and len(text) <= _LONGEST_REMEMBERED:
            self[text] = result
        return result

    def column(self, texts: list[str]) -> Column:
        if self._misses < _MOST_REMEMBERED:
            return list(map(self.__getitem__, texts))
        return (self._shortcut and self._shortcut(texts)) or list(map(self._function, texts))


def is_uniform(items: Column) -> bool:
    return items.count(items[0]) == len(items) and _only(type(items[0]), items)


def _only(kind: type, items: Column) -> bool:
    return type(items[0]) is kind and countOf(map(type, items), kind) == len(items)


def plain_numbers(texts: list[str]) -> Column | None:
    """The numbers, if each text is one and nothing else."""
    text = "".join(texts)
    if not text.isascii() or "_" in text or "n" in text or "N" in text:  # Python reads more forms than awk
        return None
    try:
        return list(map(float, texts))
    except ValueError:
        return None


def numbers_of_values(numbers: Remembered, values: Column) -> Column | None:
    if _only(float, values):
        return values
    return numbers.column(values) if _only(Input, values) or _only(str, values) else None


def integers(numbers: list[float]) -> Column | None:
    return list(map(trunc, numbers)) if sum(map(abs, numbers)) < 1e18 else None


def texts_of_values(values: Column, has_usual_format: bool) -> Column | None:
    if not _only(float, values):
        return values if set(map(type, values)) <= {str, Input} else None
    if all(map(float.is_integer, values)):
        return list(map(repr, map(trunc, values)))
    if has_usual_format and isfinite(sum(values)):
        return [repr(trunc(number)) if number.is_integer() else f"{number:.6g}" for number in values]
    return None


def present_elements(arrays: list[Array], keys: list[str]) -> Column | None:
    if not all(map(dict.__contains__, arrays, keys)):
        return None
    values = list(map(getitem, arrays, keys))
    return values if are_small(values) else None


def are_small(values: Column) -> bool:
    """Whether they are scalars, and short enough to be worked on together."""
    if (kinds := set(map(type, values))) == {float}:
        return True
    return Array not in kinds and sum([len(value) for value in values if isinstance(value, str)]) <= MOST_TEXT


def _size(columns: tuple[Column, ...]) -> int:
    return sum([len("".join(column)) for column in columns if isinstance(column[0], str)])


def joined(*columns: list[str]) -> Column | None:
    if _size(columns) > MOST_TEXT:
        return None
    return list(map(add, *columns) if len(columns) == 2 else map("".join, zip(*columns, strict=True)))


def formatted(native: str, *columns: Column) -> Column | None:
    if not all(isinstance(column[0], str) or isfinite(sum(column)) for column in columns):
        return None
    if _size(columns) + len(native) * len(columns[0]) > MOST_TEXT or len(columns) > 16:
        return None
    return list(map(native.__mod__, zip(*columns, strict=True)))


def _quotients(left: list[float], right: list[float]) -> Column | None:
    return list(map(truediv, left, right)) if all(right) else None


def _remainders(left: list[float], right: list[float]) -> Column | None:
    return list(map(fmod, left, right)) if all(right) and isfinite(sum(left)) else None


ARITHMETIC = {"/": _quotients, "%": _remainders}


def related(
    relation: Callable[[Value, Value], bool], machine: Machine, kinds: tuple[str, str], left: Column, right: Column
) -> Column | None:
    if not (second := _comparable_numbers(machine.input_numbers, kinds[1], right)):
        return None
    if second[0] is None and second.count(None) == len(second):
        are_texts = kinds[0] == FIELD or set(map(type, left)) <= {str, Input}
        return list(map(relation, left, right)) if are_texts and not machine.ignore_case else None
    if not (first := _comparable_numbers(machine.input_numbers, kinds[0], left)):
        return None
    try:
        sum(first, sum(second))  # the quickest look for a None
    except TypeError:
        return None
    return list(map(relation, first, second))


def _comparable_numbers(numbers: Remembered, kind: str, values: Column) -> Column | None:
    if kind == NUMBER or _only(float, values):
        return values
    if kind == FIELD or _only(Input, values):
        return numbers.column(values)
    return [None] * len(values) if _only(str, values) else None


def in_one_case(change: Callable[[str], str], texts: list[str]) -> Column | None:
    return list(map(change, texts)) if "".join(texts).isascii() else None


def pieces(choose: Callable[[str], Splitter], texts: list[str], separators: list[str]) -> Column | None:
    if not (all(texts) and is_uniform(separators)) or max(map(len, texts)) > MOST_TEXT >> 6:
        return None
    if type(split := choose(separators[0])) is methodcaller:  # which looks its method up at each call
        return list(map(str.split, texts, separators))
    return list(map(split, texts))


def _quick_on_all(texts: list[str], regexes: list[Regex]) -> re.Pattern[str] | None:
    """The regex as `re` has it, if it is the same for all and needs no tick on these texts."""
    regex = regexes[0]
    if regexes.count(regex) < len(regexes) or max(*map(len, texts), 1) * _REGEX_MARGIN > regex.safe_length:
        return None
    return regex.compiled("".join(texts).isascii())


def tested(texts: list[str], regexes: list[Regex]) -> Column | None:
    quick = _quick_on_all(texts, regexes)
    return quick and list(map(is_not, map(quick.search, texts), repeat(None)))


def spans(texts: list[str], regexes: list[Regex]) -> Column | None:
    if not regexes[0].exact or not (quick := _quick_on_all(texts, regexes)):
        return None
    return [found.span() if found else (-1, -2) for found in map(quick.search, texts)]


def add_all(numbers: list[float], keys: list[str], arrays: list[Array]) -> None:
    """For an array that holds only numbers."""
    array = arrays[0]
    for key, number in zip(keys, numbers, strict=True):
        array[key] = (0.0 if (before := array[key]) is UNSET else before) + number


def count_all(ones: list[float], keys: list[str], arrays: list[Array]) -> None:
    if len(array := arrays[0]) < len(keys) // 4:
        counts = Counter(keys)
        before = list(map(float, map(array.__getitem__, counts)))
        if all(map(float.is_integer, before)) and max(map(abs, before)) < 1e15:  # else each step would round
            return array.update(zip(counts, map(add, before, counts.values()), strict=True))
    return add_all(ones, keys, arrays)


def set_all(values: Column, keys: list[str], arrays: list[Array]) -> None:
    arrays[0].update(zip(keys, values, strict=True))


def substituted(
    every: bool, budget: Budget, regexes: list[Regex], templates: list[tuple[str | int, ...]], texts: list[str]
) -> Column | None:
    """The texts are taken as the lines of one. One without a match gives None."""
    from vcli.lib.regex.blocks import BlockReplacer

    regex, template, block = regexes[0], templates[0], "\n".join(texts)
    growth = sum([len(part) if isinstance(part, str) else 1 for part in template])
    if not (regex.node.shortest and is_uniform(templates)) or growth * len(block) > 2 * MOST_TEXT:
        return None
    if block.count("\n") >= len(texts) or "\n" in "".join(map(str, template)) or regexes.count(regex) < len(texts):
        return None
    changed = _class_replaced(regex, template, block) if every else None
    if (changed := changed or BlockReplacer(regex, template, every, block.isascii()).replace(block, budget)) is None:
        return None
    pairs, start = zip(texts, changed.split("\n"), strict=True), "".join(map(str, template))[:1]
    if 0 not in template and start.isascii() and not (start and regex.node.first >> ord(start) & 1):
        return [new if new != old else None for old, new in pairs]  # no match starts as its replacement does
    return [new if new != old or regex.test(old, budget) else None for old, new in pairs]


def _class_replaced(regex: Regex, template: tuple[str | int, ...], block: str) -> str | None:
    """For a pattern such as `[ \\t]+` or `[^a-z]`. Its matches are many and short, which `re` is slow at."""
    from vcli.lib.regex.tree import UNBOUNDED, Chars, Repeat, flatten

    node, *rest = flatten(regex.node)
    takes_runs = isinstance(node, Repeat) and (node.least, node.most) == (1, UNBOUNDED)
    if rest or type(node.body if takes_runs else node) is not Chars or 0 in template or not block.isascii():
        return None
    members = [code != 10 and node.first >> code & 1 for code in range(128)]
    marked = block.encode().translate(bytes([0x80 if member else code for code, member in enumerate(members)]) * 2)
    if takes_runs:  # in one long integer, each mark that follows a mark becomes 0x81
        flags = int.from_bytes(marked.translate(bytes(128) + b"\1" * 128))
        marked = (int.from_bytes(marked) | flags & flags >> 8).to_bytes(len(marked)).translate(None, b"\x81")
    return marked.decode("latin-1").replace("\x80", "".join(map(str, template)))
