"""The built-in functions on strings, which take a regex, an array or a target."""

from __future__ import annotations

import re
from functools import lru_cache, partial

from vcli.verbs.awk.assignments import place
from vcli.verbs.awk.expressions import value_or_array
from vcli.verbs.awk.printing import formatted
from vcli.verbs.awk.splitting import (
    ELEMENT_BYTES,
    LONG_TEXT,
    check_field_count,
    simple_splitter,
    split_around,
    split_by_content,
)
from vcli.verbs.awk.tree import NUMBER, SLOTS, TEXT
from vcli.verbs.awk.values import UNSET, Array, Input, Pattern, to_integer, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from vcli.lib.regex import Match
    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.splitting import Splitter
    from vcli.verbs.awk.tree import Node, Typed
    from vcli.verbs.awk.values import Value

    AnyMatch = Match | re.Match[str]
    Template = tuple[str | int, ...]  # literal text, and the numbers of groups

_FIRST_KEYS = [str(number) for number in range(1, 65)]
_SUB_MARKS: dict[str, Template] = {r"\\\&": (r"\&",), r"\\\\": (r"\\",), r"\\&": ("\\", 0), r"\&": ("&",), "&": (0,)}
_SUB_MARK = re.compile(f"({'|'.join(map(re.escape, _SUB_MARKS))})")
_LONGEST = 1e15  # past the end of any string


def fill(array: Array, values: list[Value], first: int = 1) -> float:
    """Make `values` the array's only elements, and give their count."""
    few = first == 1 and len(values) <= len(_FIRST_KEYS)
    keys: Iterable[str] = _FIRST_KEYS if few else map(str, range(first, first + len(values)))
    array.clear()
    array.update(zip(keys, values, strict=False))
    return float(len(values))


def change_case(change: Callable[[str], str], text: str) -> str:
    """Character by character as in C, where `ß` stays."""
    if text.isascii():
        return change(text)
    return text.translate({ord(old): new for old in set(text) if len(new := change(old)) == 1})


def substring_span(start: float, length: float = _LONGEST) -> slice:
    """gawk moves a start below 1 up to 1, and leaves the length as it is."""
    if not length >= 1 or start > _LONGEST:
        return slice(0)
    first = int(start) - 1 if start >= 1 else 0
    return slice(first, first + int(length) if length < _LONGEST else None)


def _substr(compiler: Compiler, node: Node) -> Typed:
    text, start = compiler.text(node.children[0]), compiler.number(node.children[1])
    if len(node.children) == 2:
        return TEXT, lambda: text()[substring_span(start())]
    length = compiler.number(node.children[2])
    return TEXT, lambda: text()[substring_span(start(), length())]


def _length(compiler: Compiler, node: Node) -> Typed:
    (argument,) = node.children
    if argument.kind not in ("variable", "element"):
        text = compiler.text(argument)
        return NUMBER, lambda: float(len(text()))
    value, to_text = value_or_array(compiler, argument), compiler.machine.to_text

    def length() -> float:
        return float(len(to_text(found) if type(found := value()) is float else found))

    if argument.kind == "element" or argument.value.is_local or not argument.value.is_only_array:
        return NUMBER, length
    slots, slot = compiler.machine.slots, argument.value.slot

    def length_of_array() -> float:
        if slots[slot] is UNSET:
            slots[slot] = ""  # as in gawk, a name that is not an array yet can never become one
        return float(len(slots[slot]))

    return NUMBER, length_of_array


def _sprintf(compiler: Compiler, node: Node) -> Typed:
    return TEXT, formatted(compiler, node.children)


def _split(compiler: Compiler, node: Node) -> Typed:
    machine, arguments, by_content = compiler.machine, node.children, node.value == "patsplit"
    subject, array = compiler.text(arguments[0]), compiler.array(arguments[1])
    between = compiler.array(arguments[3]) if len(arguments) > 3 else None
    separator = _separator(compiler, node)

    def split() -> float:
        text, pattern = subject(), separator()
        gaps: list[str] = []
        first = 1
        if len(text) > LONG_TEXT:
            check_field_count(splitter(machine, Pattern(pattern) if by_content else pattern), text, machine.budget)
        if not text:
            pieces: list[str] = []
        elif by_content:
            (pieces, gaps), first = split_by_content(machine.regex(pattern), text, machine.budget), 0
        elif between:
            pieces, gaps, first = _split_with_gaps(machine, text, pattern)
        else:
            pieces = splitter(machine, pattern)(text)
        machine.budget.check_size(len(pieces) * ELEMENT_BYTES)
        if between:
            fill(between(), list(map(Input, gaps)), first)
        return fill(array(), list(map(Input, pieces)))

    return NUMBER, split


def splitter(machine: Machine, separator: str) -> Splitter:
    """As the third argument of split."""
    if type(separator) is Pattern or len(separator) > 1:
        return partial(machine.regex(separator).split, budget=machine.budget)
    return simple_splitter(separator)


def _separator(compiler: Compiler, node: Node) -> Callable[[], str]:
    """Gives a Pattern where the separator is a regex even if it is one character."""
    machine = compiler.machine
    if len(node.children) == 2:
        slot = SLOTS["FS" if node.value == "split" else "FPAT"]
        return lambda: machine.to_text(machine.slots[slot])
    if (given := node.children[2]).kind == "regex":
        pattern = Pattern(given.value) if given.value else ""
        return lambda: pattern
    return compiler.text(given)


def _split_with_gaps(machine: Machine, text: str, pattern: str) -> tuple[list[str], list[str], int]:
    """The pieces, the separators, and the subscript of the first of those: 0 for blanks that lead."""
    if type(pattern) is Pattern or len(pattern) > 1:
        return *split_around(machine.regex(pattern), text, machine.budget), 1
    pieces = simple_splitter(pattern)(text)
    if pattern == " ":
        return pieces, re.findall("[ \t\n]+", text), 0 if text[0] in " \t\n" else 1
    return pieces, [pattern] * (len(pieces) - 1), 1


def _match(compiler: Compiler, node: Node) -> Typed:
    machine, slots = compiler.machine, compiler.machine.slots
    subject, regex = compiler.text(node.children[0]), compiler.regex(node.children[1])
    array = compiler.array(node.children[2]) if len(node.children) > 2 else None

    def match() -> float:
        text, pattern = subject(), regex()
        found = pattern.search(text, machine.budget)
        start, length = (found.start() + 1.0, float(found.end() - found.start())) if found else (0.0, -1.0)
        slots[SLOTS["RSTART"]], slots[SLOTS["RLENGTH"]] = start, length
        if array:
            groups = array()
            groups.clear()
            for number in range(pattern.groups + 1) if found else ():
                first, end = found.span(number)  # type: ignore[union-attr]
                if first >= 0:
                    groups[str(number)] = Input(text[first:end])
                    groups[f"{number}{machine.subsep}start"] = first + 1.0
                    groups[f"{number}{machine.subsep}length"] = float(end - first)
        return start

    return NUMBER, match


def _sub(compiler: Compiler, node: Node) -> Typed:
    machine, most = compiler.machine, 1 if node.value == "sub" else 0
    regex, replacement = compiler.regex(node.children[0]), compiler.text(node.children[1])
    locate = place(compiler, node.children[2])

    def sub() -> float:
        pattern, new = regex(), _sub_replacement(replacement())
        holder, key = locate()
        if isinstance(new, str):
            text, count = pattern.subn(new, machine.to_text(holder[key]), machine.budget, most)
        else:
            expand = partial(_expand, machine, new, 0)
            text, count = pattern.subn(expand, machine.to_text(holder[key]), machine.budget, most)
        if count:
            holder[key] = text
        elif holder is machine.record and key:
            holder.extend(key)  # gawk makes the field before it looks for a match
        return float(count)

    return NUMBER, sub


def _gensub(compiler: Compiler, node: Node) -> Typed:
    machine = compiler.machine
    regex, replacement = compiler.regex(node.children[0]), compiler.text(node.children[1])
    which, subject = compiler.value(node.children[2]), compiler.text(node.children[3])

    def gensub() -> str:
        pattern, template = regex(), _gensub_template(replacement())
        nth, text = _occurrence(machine, which()), subject()
        expand = partial(_expand, machine, template, pattern.groups)
        if not nth:
            return str(pattern.sub(expand, text, machine.budget))
        for number, found in enumerate(pattern.finditer(text, machine.budget), 1):
            if number == nth:
                return machine.join("", [text[: found.start()], expand(found), text[found.end() :]])
        return str(text)

    return TEXT, gensub


def _occurrence(machine: Machine, which: Value) -> int:
    """Which match gensub replaces; 0 for all."""
    if machine.to_text(which).startswith(("g", "G")):
        return 0
    if to_number(which) < 1:
        machine.warn(f"gensub: third argument `{machine.to_text(which)}' treated as 1")
    return max(to_integer(to_number(which)), 1)


@lru_cache(maxsize=256)
def _sub_replacement(text: str) -> str | Template:
    """A plain string if it does not refer to the match."""
    if "&" not in text and "\\" not in text:
        return text
    return tuple(piece for part in _SUB_MARK.split(text) for piece in _SUB_MARKS.get(part, (part,)))


@lru_cache(maxsize=256)
def _gensub_template(text: str) -> Template:
    parts = re.findall(r"(?s)&|\\.|[^&\\]+|\\", text)
    groups = {"&": 0, **{f"\\{number}": number for number in range(10)}}
    return tuple(groups.get(part, part[1:] if part[0] == "\\" and len(part) == 2 else part) for part in parts)


def _expand(machine: Machine, template: Template, groups: int, found: AnyMatch) -> str:
    parts = [part if isinstance(part, str) else (part <= groups and found.group(part)) or "" for part in template]
    return machine.join("", parts)


BUILDERS: dict[str, Callable[[Compiler, Node], Typed]] = {
    "length": _length,
    "substr": _substr,
    "sprintf": _sprintf,
    "split": _split,
    "patsplit": _split,
    "match": _match,
    "sub": _sub,
    "gsub": _sub,
    "gensub": _gensub,
}
