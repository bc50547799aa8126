"""The built-in functions on strings, which take a regex, an array or a target."""

from __future__ import annotations

import re
from functools import lru_cache, partial
from operator import add, getitem, is_not, itemgetter, length_hint, lt, sub

from vcli.verbs.awk import shortcuts
from vcli.verbs.awk.assignments import Place, changes_nothing, plain_variable, store_field
from vcli.verbs.awk.expressions import field_count, field_index, value_or_array
from vcli.verbs.awk.printing import formatted
from vcli.verbs.awk.splitting import LONG_TEXT, check_field_count, simple_splitter, split_around, split_csv
from vcli.verbs.awk.terms import (
    COURSE,
    NOTHING,
    Const,
    GlobalArray,
    Load,
    Overwrite,
    apply,
    choose,
    effect,
    store,
    then,
)
from vcli.verbs.awk.tree import NUMBER, SLOTS, TEXT, TRUTH, VALUE
from vcli.verbs.awk.values import UNSET, Array, Input, Pattern, to_integer, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from vcli.lib.regex import Match, Regex
    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.splitting import Splitter
    from vcli.verbs.awk.terms import Term
    from vcli.verbs.awk.tree import Node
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


@lru_cache(maxsize=1024)
def substring_span(start: float, length: float = _LONGEST) -> slice:
    """gawk moves a start below 1 up to 1, and leaves the length as it is."""
    if not length >= 1 or start > _LONGEST:
        return slice(0)
    first = int(start) - 1 if start >= 1 else 0
    return slice(first, first + int(length) if length < _LONGEST else None)


def _substr(compiler: Compiler, node: Node) -> Term:
    text, *bounds = node.children
    if all(bound.kind == "number" for bound in bounds):
        return apply(TEXT, getitem, compiler.text(text), Const(substring_span(*[bound.value for bound in bounds])))
    return apply(TEXT, getitem, compiler.text(text), apply(VALUE, substring_span, *map(compiler.number, bounds)))


def _length(compiler: Compiler, node: Node) -> Term:
    (argument,), to_text, slots = node.children, compiler.machine.to_text, compiler.machine.slots

    def length_of_array(slot: int) -> float:
        if slots[slot] is UNSET:
            slots[slot] = ""  # as in gawk, a name that is not an array yet can never become one
        return float(len(slots[slot]))

    if argument.kind == "variable" and argument.value.is_only_array and not argument.value.is_local:
        return effect(NUMBER, length_of_array, Const(argument.value.slot), writes=(argument.value.slot,))
    if argument.kind in ("variable", "element"):
        value = value_or_array(compiler, argument)
        return apply(NUMBER, lambda found: float(len(to_text(found) if type(found) is float else found)), value)
    return apply(NUMBER, float, apply(VALUE, len, compiler.text(argument)))


def _sprintf(compiler: Compiler, node: Node) -> Term:
    return formatted(compiler, node.children)


def _split(compiler: Compiler, node: Node, result_matters: bool = True) -> Term:
    machine, (subject, name, *rest), by_content = compiler.machine, node.children, node.value == "patsplit"
    text, separator, array = compiler.text(subject), _separator(compiler, node), compiler.array(name)
    splitter = (lambda _: split_csv) if machine.is_csv and not rest else partial(_splitter, machine)

    def cut(whole: str, pattern: str) -> list[str]:
        split = splitter(pattern)
        if len(whole) > LONG_TEXT:
            check_field_count(split, whole, machine.budget)
        return split(whole) if whole else []

    def with_gaps(whole: str, pattern: str, target: Array, between: Array | None) -> float:
        from vcli.verbs.awk.contents import split_by_content

        if len(whole) > LONG_TEXT:
            check_field_count(_splitter(machine, Pattern(pattern) if by_content else pattern), whole, machine.budget)
        if not whole:
            pieces, gaps, first = list[str](), list[str](), 1
        elif by_content:
            (pieces, gaps), first = split_by_content(machine.regex(pattern), whole, machine.budget), 0
        else:
            pieces, gaps, first = _split_with_gaps(machine, whole, pattern)
        if between is not None:
            fill(between, list(map(Input, gaps)), first)
        return _fill_with_input(target, pieces)

    if by_content or rest[1:]:
        return effect(NUMBER, with_gaps, text, separator, array, compiler.array(rest[1]) if rest[1:] else NOTHING)
    found = apply(VALUE, cut, text, separator, shortcut=partial(shortcuts.pieces, splitter))
    if type(array) is not GlobalArray or name.value.name in SLOTS or not name.value.is_array_from_the_start:
        return effect(NUMBER, lambda pieces, target: _fill_with_input(target, pieces), found, array)
    kept, refill = compiler.temporary(), partial(_fill_with_input, machine.slots[array.slot])
    filling = Overwrite(NUMBER, refill, [kept if result_matters else found], (array.slot,))
    return (
        then(store(kept, found), filling, apply(NUMBER, float, apply(VALUE, len, kept))) if result_matters else filling
    )


def _fill_with_input(array: Array, pieces: list[str]) -> float:
    return fill(array, list(map(Input, pieces)))


def _splitter(machine: Machine, separator: str) -> Splitter:
    """As the third argument of split."""
    if type(separator) is Pattern or len(separator) > 1:
        return partial(machine.regex(separator).split, budget=machine.budget)
    return simple_splitter(separator)


def _separator(compiler: Compiler, node: Node) -> Term:
    """Gives a Pattern where the separator is a regex even if it is one character."""
    if len(node.children) == 2:
        return compiler.as_text(Load(compiler.machine.slots, SLOTS["FS" if node.value == "split" else "FPAT"]))
    if (given := node.children[2]).kind == "regex":
        return Const(Pattern(given.value) if given.value else "")
    return compiler.text(given)


def _split_with_gaps(machine: Machine, text: str, pattern: str) -> tuple[list[str], list[str], int]:
    """The pieces, the separators, and the subscript of the first of those: 0 for blanks that lead."""
    if type(pattern) is Pattern or len(pattern) > 1:
        return *split_around(machine.regex(pattern), text, machine.budget), 1
    pieces = simple_splitter(pattern)(text)
    if pattern == " ":
        return pieces, re.findall("[ \t\n]+", text), 0 if text[0] in " \t\n" else 1
    return pieces, [pattern] * (len(pieces) - 1), 1


def _match(compiler: Compiler, node: Node) -> Term:
    machine, (subject, pattern, *name) = compiler.machine, node.children

    def locate(text: str, regex: Regex, groups: Array | None = None) -> tuple[int, int]:
        found = regex.search(text, machine.budget)
        if groups is not None:
            groups.clear()
            separator = machine.texts[SLOTS["SUBSEP"]]
            for number in range(regex.groups + 1) if found else ():
                first, end = found.span(number)  # type: ignore[union-attr]
                if first >= 0:
                    groups[str(number)] = Input(text[first:end])
                    groups[f"{number}{separator}start"] = first + 1.0
                    groups[f"{number}{separator}length"] = float(end - first)
        return found.span() if found else (-1, -2)

    operands, span = [compiler.text(subject), compiler.regex(pattern)], compiler.temporary()
    if name:
        search: Term = effect(VALUE, locate, *operands, compiler.array(name[0]))
    else:
        search = apply(VALUE, locate, *operands, shortcut=shortcuts.spans)
    first, end = apply(VALUE, itemgetter(0), span), apply(VALUE, itemgetter(1), span)
    start, length = (Load(machine.slots, SLOTS[variable], NUMBER) for variable in ("RSTART", "RLENGTH"))
    return then(
        store(span, search),
        store(start, apply(NUMBER, add, first, Const(1.0))),
        store(length, apply(NUMBER, float, apply(VALUE, sub, end, first))),
        start,
    )


def _substitute(machine: Machine, every: bool, regex: Regex, template: Template, text: str) -> tuple[str, int]:
    if len(template) == 1 and isinstance(new := template[0], str):
        return regex.subn(new, text, machine.budget, not every)
    return regex.subn(partial(_expand, machine, template, 0), text, machine.budget, not every)


def _sub_operands(compiler: Compiler, node: Node) -> tuple[Term, Term]:
    regex, text = compiler.regex(node.children[0]), compiler.text(node.children[1])
    return regex, Const(_sub_template(text.value)) if type(text) is Const else apply(VALUE, _sub_template, text)


def _sub(compiler: Compiler, node: Node) -> Term:
    machine, every = compiler.machine, node.value == "gsub"

    def substitute(regex: Regex, template: Template, key: Value, holder: Value) -> float:
        text, count = _substitute(machine, every, regex, template, machine.to_text(holder[key]))
        if count:
            holder[key] = text
        elif holder is machine.record and key:
            holder.extend(key)  # gawk makes the field before it looks for a match
        return float(count)

    return Place(compiler, node.children[2]).change(NUMBER, substitute, *_sub_operands(compiler, node))


def _sub_statement(compiler: Compiler, node: Node) -> Term:
    """As `if (there is a match) target = the new text`."""
    machine, every, target = compiler.machine, node.value == "gsub", node.children[2]
    variable = plain_variable(compiler, target)
    if not variable and not (target.kind == "field" and changes_nothing(target)):
        return _sub(compiler, node)

    def changed(regex: Regex, template: Template, old: str) -> str | None:
        text, count = _substitute(machine, every, regex, template, old)
        return text if count else None

    operands, new = [*_sub_operands(compiler, node), compiler.text(target)], compiler.temporary(TEXT)
    shortcut = partial(shortcuts.substituted, every, machine.budget)
    attempt = store(new, apply(VALUE, changed, *operands, shortcut=shortcut, size=length_hint))
    conditions = [apply(TRUTH, is_not, new, NOTHING)]
    branches = [store(variable, new) if variable else store_field(compiler, target, new)]
    if not variable and target.value != 0:
        index = field_index(compiler, target)
        conditions.append(apply(TRUTH, lt, field_count(compiler), index))
        branches.append(effect(VALUE, machine.record.extend, index, writes=(COURSE,)))
    return then(attempt, choose(VALUE, conditions, [*branches, NOTHING]))


def _gensub(compiler: Compiler, node: Node) -> Term:
    machine, (pattern, replacement, which, subject) = compiler.machine, node.children

    def gensub(regex: Regex, new: str, nth: int, text: str) -> str:
        expand = partial(_expand, machine, _gensub_template(new), regex.groups)
        if not nth:
            return str(regex.sub(expand, text, machine.budget))
        for number, found in enumerate(regex.finditer(text, machine.budget), 1):
            if number == nth:
                return machine.join("", [text[: found.start()], expand(found), text[found.end() :]])
        return str(text)

    nth = effect(VALUE, partial(_occurrence, machine), compiler.value(which))
    return apply(
        TEXT, gensub, compiler.regex(pattern), compiler.text(replacement), nth, compiler.text(subject), size=len
    )


def _occurrence(machine: Machine, which: Value) -> int:
    """Which match gensub replaces; 0 for all."""
    if machine.to_text(which).startswith(("g", "G")):
        return 0
    if to_number(which) < 1:
        machine.warn(f"gensub: third argument `{machine.to_text(which)}' treated as 1")
    return max(to_integer(to_number(which)), 1)


@lru_cache(maxsize=256)
def _sub_template(text: str) -> Template:
    return tuple(piece for part in _SUB_MARK.split(text) for piece in _SUB_MARKS.get(part, (part,)))


@lru_cache(maxsize=256)
def _gensub_template(text: str) -> Template:
    parts = re.findall(r"(?s)&|\\.|[^&\\]+|\\", text)
    groups = {"&": 0, **{f"\\{number}": number for number in range(10)}}
    return tuple(groups.get(part, part[1:] if part[0] == "\\" and len(part) == 2 else part) for part in parts)


def _expand(machine: Machine, template: Template, groups: int, found: AnyMatch) -> str:
    parts = [part if isinstance(part, str) else (part <= groups and found.group(part)) or "" for part in template]
    return machine.join("", parts)


BUILDERS: dict[str, Callable[[Compiler, Node], Term]] = {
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
STATEMENT_BUILDERS: dict[str, Callable[[Compiler, Node], Term]] = {
    "split": partial(_split, result_matters=False),
    "sub": _sub_statement,
    "gsub": _sub_statement,
}
