"""Expressions worked out for many records at once, so that the loops run inside `map`."""

from __future__ import annotations

import operator
from itertools import chain, compress, repeat

from vcli.lib.relations import RELATIONS
from vcli.verbs.awk.arithmetic import OPERATORS, truncate
from vcli.verbs.awk.formatting import parse_format, spells_non_finite
from vcli.verbs.awk.rows import Unsuited
from vcli.verbs.awk.text_builtins import change_case, fill, splitter, substring_span
from vcli.verbs.awk.tree import FIELD, NUMBER, SLOTS, TEXT, TRUTH, VALUE, WHOLE_RECORD
from vcli.verbs.awk.values import UNSET, Array, Input, Pattern, text_to_number, to_number, to_truth

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable, Iterable, Sequence

    from vcli.lib.regex import Regex
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.rows import Column, Rows
    from vcli.verbs.awk.tree import Node
    from vcli.verbs.awk.values import Value

_MOST_TEXT = 1 << 20  # characters in one column
_MOST_FIELDS = 200
_PIECES = "pieces"  # in place of a type, for the array that split has filled: each row has a list
_REGEX_MARGIN = 16  # texts this far below the length that is safe for one search need no tick between them


class Evaluator:
    """Changes nothing: what is to be stored waits in `changes`.

    The order of the rows cannot matter so long as no variable is both read and written, or written in two places.
    """

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.changes: list[Callable[[], object]] = []
        self._read: set[int] = set()
        self._written: set[int] = set()

    def reads(self, node: Node) -> Value:
        """What the variable holds, for all rows alike."""
        if node.kind != "variable" or node.value.slot in self._written or node.value.slot == SLOTS["RT"]:
            raise Unsuited
        self._read.add(node.value.slot)
        return self.machine.slots[node.value.slot]

    def writes(self, node: Node) -> Value:
        """What the variable held before the batch."""
        if node.kind != "variable" or node.value.is_special:
            raise Unsuited
        return self.writes_slot(node.value.slot)

    def writes_slot(self, slot: int) -> Value:
        if slot in self._read or slot in self._written:
            raise Unsuited
        self._written.add(slot)
        return self.machine.slots[slot]

    def store(self, slot: int, column: Column, rows: Rows) -> None:
        """Give a variable that `writes` has passed a value for each row. The last one stays."""
        rows.assigned[slot] = kind, items = column
        self.changes.append(lambda: self.machine.slots.__setitem__(slot, as_values(kind, items[-1:])[0]))

    def column(self, node: Node, rows: Rows) -> Column:
        self.machine.budget.tick()
        evaluate = _EVALUATORS.get(node.operation)
        if not evaluate:
            raise Unsuited
        return evaluate(self, node, rows)

    def numbers(self, node: Node, rows: Rows) -> list[float]:
        kind, items = self.column(node, rows)
        if kind in (TEXT, FIELD):
            return plain_numbers(items) or list(map(text_to_number, items))
        return items if kind == NUMBER else list(map(to_number, as_values(kind, items)))

    def texts(self, node: Node, rows: Rows) -> list[str]:
        return _as_texts(*self.column(node, rows), self.machine.to_text)

    def printed(self, node: Node, rows: Rows) -> list[str]:
        return _as_texts(*self.column(node, rows), self.machine.to_printed)

    def truths(self, node: Node, rows: Rows) -> list[Value]:
        kind, items = self.column(node, rows)
        return list(map(to_truth, as_values(kind, items))) if kind in (FIELD, VALUE) else items

    def shared_number(self, node: Node, rows: Rows) -> float:
        """A number that has to be the same for all rows."""
        return float(node.value if node.kind == "number" else _shared(self.numbers(node, rows)))

    def shared_text(self, node: Node, rows: Rows) -> str:
        return str(node.value if node.kind in ("string", "regex") else _shared(self.texts(node, rows)))

    def joined(self, separator: str, columns: list[list[str]]) -> list[str]:
        self.check_size(chain.from_iterable(columns), len(separator) * len(columns) * len(columns[0]))
        return columns[0] if len(columns) == 1 else list(map(separator.join, zip(*columns, strict=True)))

    def formatted(self, arguments: Sequence[Node], rows: Rows) -> list[str]:
        known = parse_format(arguments[0].value) if arguments and arguments[0].kind == "string" else None
        if not known or not known.native or not 0 < len(known.conversions) == len(arguments) - 1:
            raise Unsuited
        columns: list[list[Value]] = []
        for conversion, argument in zip(known.conversions, arguments[1:], strict=True):
            columns.append(self.texts(argument, rows) if conversion.letter == "s" else self.numbers(argument, rows))
            if conversion.letter == "s":
                self.check_size(columns[-1], len(known.native) * len(rows), share=len(arguments))
            elif spells_non_finite(str(sum(columns[-1]))):
                raise Unsuited
        texts = list(map(known.native.__mod__, zip(*columns, strict=True)))
        self.check_size(texts)
        return texts

    def check_size(self, items: Iterable[Value], more: int = 0, share: int = 1) -> None:
        most = min(_MOST_TEXT, self.machine.budget.limits.value_bytes)
        if sum(map(operator.length_hint, items), more) * share > most:
            raise Unsuited

    def totals(self, element: Node, rows: Rows) -> tuple[list[str], dict[str, float]]:
        """For changing an element's number: each row's subscript, and a copy of those elements that is stored later."""
        keys, array = self.texts(element.children[1], rows), as_array(self.writes(element.children[0]))
        distinct = dict.fromkeys(keys)
        totals = dict(zip(distinct, map(array.get, distinct, repeat(0.0)), strict=True))
        if set(map(type, totals.values())) != {float}:
            totals = {key: to_number(value) for key, value in totals.items()}
        self.changes.append(lambda: array.update(totals))
        return keys, totals


def as_values(kind: str, items: list[Value]) -> list[Value]:
    if kind == TRUTH:
        return list(map(float, map(bool, items)))
    return list(map(Input, items)) if kind == FIELD else items


def as_array(value: Value) -> Array:
    if type(value) is not Array:
        raise Unsuited
    return value


def _shared(items: list[Value]) -> Value:
    if items.count(items[0]) < len(items):
        raise Unsuited
    return items[0]


def _as_texts(kind: str, items: list[Value], convert: Callable[[Value], str]) -> list[str]:
    if kind == NUMBER and all(map(float.is_integer, items)):
        return list(map(str, map(int, items)))
    return items if kind in (TEXT, FIELD) else list(map(convert, as_values(kind, items)))


def plain_numbers(texts: list[str]) -> list[float] | None:
    """The numbers, if each text is one and nothing else."""
    text = "".join(texts)
    if not text.isascii() or "_" in text or "n" in text or "N" in text:  # Python reads more forms than awk
        return None
    try:
        return list(map(float, texts))
    except ValueError:
        return None


def _constant(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    return _repeated(evaluator, node.value, rows)


def _repeated(evaluator: Evaluator, value: Value, rows: Rows) -> Column:
    if type(value) is Array:
        raise Unsuited
    evaluator.check_size([value], share=len(rows))
    kind = VALUE if value is UNSET else {float: NUMBER, Input: FIELD, str: TEXT}.get(type(value), VALUE)
    return kind, [value] * len(rows)


def _variable(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    slot = node.value.slot
    if slot == SLOTS["NF"]:
        return NUMBER, rows.field_counts()
    if slot in (SLOTS["NR"], SLOTS["FNR"]):
        before = evaluator.machine.slots[slot]
        if not before.is_integer() or abs(before) > 1e15:
            raise Unsuited
        return NUMBER, list(map(operator.add, rows.positions, repeat(before + 1.0)))
    column = rows.assigned.get(slot) or _repeated(evaluator, evaluator.reads(node), rows)
    if column[0] == _PIECES:
        raise Unsuited
    return column


def _field(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    index = node.children[0]
    if index.kind == "variable" and index.value.slot == SLOTS["NF"] and all(rows.field_counts()):
        return rows.field(-1)
    if number := field_number(evaluator, node, rows):
        return rows.field(number)
    if not rows.edited:
        return FIELD, rows.records()
    machine, width = evaluator.machine, int(_shared(rows.field_counts()))
    fields = [_as_texts(*rows.field(at + 1), machine.to_text) for at in range(width)]
    return FIELD, evaluator.joined(machine.ofs, fields)


def field_number(evaluator: Evaluator, field: Node, rows: Rows) -> int:
    if not 0 <= (number := evaluator.shared_number(field.children[0], rows)) < _MOST_FIELDS:
        raise Unsuited
    return int(number)


def _element(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    if node.children[0].kind == "variable" and (made := rows.assigned.get(node.children[0].value.slot)):
        return _piece(evaluator, made, node.children[1], rows)
    keys, array = evaluator.texts(node.children[1], rows), as_array(evaluator.reads(node.children[0]))
    if not all(map(array.__contains__, keys)):  # reading would create it
        raise Unsuited
    values = list(map(array.__getitem__, keys))
    evaluator.check_size(values)
    if Array in map(type, values):
        raise Unsuited
    return VALUE, values


def _split(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    if len(node.children) != 3 or node.children[2].kind not in ("string", "regex") or not node.children[2].value:
        raise Unsuited
    subject, target, separator = node.children
    split = splitter(evaluator.machine, Pattern(separator.value) if separator.kind == "regex" else separator.value)
    pieces = [split(text) if text else [] for text in evaluator.texts(subject, rows)]
    array = as_array(evaluator.writes(target))
    rows.assigned[target.value.slot] = _PIECES, pieces
    evaluator.changes.append(lambda: fill(array, list(map(Input, pieces[-1]))))
    return NUMBER, list(map(float, map(len, pieces)))


def _piece(evaluator: Evaluator, made: Column, subscript: Node, rows: Rows) -> Column:
    (made_kind, pieces), (kind, numbers) = made, evaluator.column(subscript, rows)
    if made_kind != _PIECES or kind != NUMBER or not all(map(float.is_integer, numbers)) or min(numbers) < 1:
        raise Unsuited
    try:
        return FIELD, [row[int(number) - 1] for row, number in zip(pieces, numbers, strict=True)]
    except (IndexError, OverflowError):  # reading would create it
        raise Unsuited from None


def _in(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    keys, array = evaluator.texts(node.children[1], rows), as_array(evaluator.reads(node.children[0]))
    return TRUTH, list(map(array.__contains__, keys))


def _postfix(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    if node.children[0].kind != "element":
        raise Unsuited
    keys, totals = evaluator.totals(node.children[0], rows)
    numbers = []
    for key in keys:
        numbers.append(before := totals[key])
        totals[key] = before + node.value
    return NUMBER, numbers


def _concat(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    separator = evaluator.machine.subsep if node.kind == "subscripts" else ""
    return TEXT, evaluator.joined(separator, [evaluator.texts(part, rows) for part in node.children])


def _arithmetic(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    left, right = (evaluator.numbers(operand, rows) for operand in node.children)
    return NUMBER, list(map(OPERATORS[node.value], left, right))


def _compare(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    machine, relation = evaluator.machine, RELATIONS[node.value]
    sides = [evaluator.column(side, rows) for side in node.children]
    if any(kind == TEXT for kind, _ in sides):
        return TRUTH, list(map(relation, *(_as_texts(*side, machine.to_text) for side in sides)))
    left, right = (items if kind == NUMBER else kind == FIELD and plain_numbers(items) for kind, items in sides)
    if left and right:
        return TRUTH, list(map(relation, left, right))
    return TRUTH, list(map(machine.compare, repeat(relation), *(as_values(*side) for side in sides)))


def _match(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    subject, pattern = node.children if node.kind == "match" else (WHOLE_RECORD, node)
    texts = evaluator.texts(subject, rows)
    regex = evaluator.machine.regex(evaluator.shared_text(pattern, rows))
    if literal := regex.literal:
        return TRUTH, [literal in text for text in texts]
    if quick := quick_on_all(regex, texts):
        return TRUTH, list(map(quick.search, texts))
    return TRUTH, list(map(regex.test, texts, repeat(evaluator.machine.budget)))


def _locate(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    """The function match."""
    texts = evaluator.texts(node.children[0], rows)
    regex = evaluator.machine.regex(evaluator.shared_text(node.children[1], rows))
    if len(node.children) > 2 or not regex.exact or not (quick := quick_on_all(regex, texts)):
        raise Unsuited
    spans = [match.span() if match else (-1, -2) for match in map(quick.search, texts)]
    starts, lengths = [start + 1.0 for start, _ in spans], [float(end - start) for start, end in spans]
    for slot, numbers in ((SLOTS["RSTART"], starts), (SLOTS["RLENGTH"], lengths)):
        evaluator.writes_slot(slot)
        evaluator.store(slot, (NUMBER, numbers), rows)
    return NUMBER, starts


def quick_on_all(regex: Regex, texts: list[str]) -> re.Pattern[str] | None:
    """The regex as `re` has it, if that needs no tick on these texts."""
    is_quick = max(map(len, texts)) * _REGEX_MARGIN <= regex.safe_length
    return regex.compiled("".join(texts).isascii()) if is_quick else None


def _not(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    return TRUTH, list(map(operator.not_, evaluator.truths(node.children[0], rows)))


def _logical(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    truths = list(evaluator.truths(node.children[0], rows))
    undecided = truths[:] if node.kind == "and" else list(map(operator.not_, truths))
    if rest := rows.select(undecided):
        places = compress(range(len(truths)), undecided)
        for place, truth in zip(places, evaluator.truths(node.children[1], rest), strict=True):
            truths[place] = truth
    return TRUTH, truths


def _conditional(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    mask = evaluator.truths(node.children[0], rows)
    branches = rows.select(mask), rows.select(list(map(operator.not_, mask)))
    then, otherwise = (
        iter(as_values(*evaluator.column(child, branch)) if branch else ())
        for child, branch in zip(node.children[1:], branches, strict=True)
    )
    return VALUE, [next(then if truth else otherwise) for truth in mask]


def _length(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    return NUMBER, list(map(float, map(len, evaluator.texts(node.children[0], rows))))


def _int(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    return NUMBER, list(map(truncate, evaluator.numbers(node.children[0], rows)))


def _substr(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    text, *bounds = node.children
    texts = evaluator.texts(text, rows)
    if all(bound.kind == "number" for bound in bounds):
        return TEXT, list(map(operator.itemgetter(substring_span(*[bound.value for bound in bounds])), texts))
    spans = map(substring_span, *[evaluator.numbers(bound, rows) for bound in bounds])
    return TEXT, list(map(operator.getitem, texts, spans))


def _case(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    change, texts = str.lower if node.value == "tolower" else str.upper, evaluator.texts(node.children[0], rows)
    return TEXT, list(map(change, texts) if "".join(texts).isascii() else map(change_case, repeat(change), texts))


def _index(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    texts, sought = (evaluator.texts(argument, rows) for argument in node.children)
    return NUMBER, list(map(operator.add, map(str.find, texts, sought), repeat(1.0)))


def _sprintf(evaluator: Evaluator, node: Node, rows: Rows) -> Column:
    return TEXT, evaluator.formatted(node.children, rows)


_EVALUATORS: dict[str, Callable[[Evaluator, Node, Rows], Column]] = {
    "number": _constant,
    "string": _constant,
    "variable": _variable,
    "field": _field,
    "element": _element,
    "in": _in,
    "postfix": _postfix,
    "concat": _concat,
    "subscripts": _concat,
    "arithmetic": _arithmetic,
    "compare": _compare,
    "match": _match,
    "regex": _match,
    "not": _not,
    "and": _logical,
    "or": _logical,
    "conditional": _conditional,
    "length()": _length,
    "int()": _int,
    "substr()": _substr,
    "tolower()": _case,
    "toupper()": _case,
    "index()": _index,
    "sprintf()": _sprintf,
    "split()": _split,
    "match()": _locate,
}
