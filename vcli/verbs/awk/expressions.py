"""Closures for the expressions that change nothing."""

from __future__ import annotations

from vcli.lib.relations import RELATIONS
from vcli.verbs.awk.arithmetic import OPERATORS
from vcli.verbs.awk.tree import FIELD, NUMBER, SLOTS, TEXT, TRUTH, VALUE, WHOLE_RECORD, Node
from vcli.verbs.awk.values import Pattern, input_number, scalar, to_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.tree import Code, Typed

_COUNTERS = (SLOTS["NR"], SLOTS["FNR"])


def _constant(compiler: Compiler, node: Node) -> Typed:
    value = Pattern(node.value) if node.kind == "typed_regex" else node.value
    return NUMBER if node.kind == "number" else TEXT, lambda: value


def _variable(compiler: Compiler, node: Node) -> Typed:
    slots, record, slot = compiler.machine.slots, compiler.machine.record, node.value.slot
    if slot == SLOTS["NF"]:
        return NUMBER, lambda: float(len(record.fields or record.split()))
    if node.value.as_array:
        return VALUE, lambda: scalar(slots[slot], node.value.name)
    return NUMBER if slot in _COUNTERS else VALUE, lambda: slots[slot]


def field_index(compiler: Compiler, node: Node) -> Callable[[], int]:
    number = compiler.number(node.children[0])
    return lambda: to_integer(number())


def field_text(compiler: Compiler, node: Node) -> Callable[[], str]:
    record, index = compiler.machine.record, node.children[0]
    if index.kind != "number" or not 0 <= index.value < 1e9:
        number, field = compiler.number(index), record.field
        return lambda: field(int(at) if -1e9 < (at := number()) < 1e9 else to_integer(at))
    if (position := int(index.value) - 1) < 0:
        return lambda: record.text or record.whole()

    def constant_field() -> str:
        fields = record.fields or record.split()
        return fields[position] if position < len(fields) else ""

    return constant_field


def _field(compiler: Compiler, node: Node) -> Typed:
    if node is WHOLE_RECORD or not compiler.machine.program.assigns_fields:
        return FIELD, field_text(compiler, node)
    record, index = compiler.machine.record, field_index(compiler, node)
    return VALUE, lambda: record[index()]


def _element(compiler: Compiler, node: Node) -> Typed:
    element = _element_or_array(compiler, node)
    return VALUE, (lambda: scalar(element())) if compiler.machine.program.nests_arrays else element


def _element_or_array(compiler: Compiler, node: Node) -> Code:
    key = compiler.text(node.children[1])
    if (fixed := compiler.fixed_array(node.children[0])) is not None:
        return lambda: fixed[key()]
    array = compiler.array(node.children[0])
    return lambda: array()[key()]


def _in(compiler: Compiler, node: Node) -> Typed:
    array, key = compiler.array(node.children[0]), compiler.text(node.children[1])
    return TRUTH, lambda: key() in array()


def _subscripts(compiler: Compiler, node: Node) -> Typed:
    machine, parts = compiler.machine, [compiler.text(part) for part in node.children]
    return TEXT, lambda: machine.join(machine.subsep, [part() for part in parts])


def _concat(compiler: Compiler, node: Node) -> Typed:
    machine, parts = compiler.machine, [compiler.text(part) for part in node.children]
    if len(parts) != 2:
        return TEXT, lambda: machine.join("", [part() for part in parts])
    first, second = parts
    most = machine.budget.limits.value_bytes

    def pair() -> str:
        left, right = first(), second()
        return left + right if len(left) + len(right) <= most else machine.join("", [left, right])

    return TEXT, pair


def _arithmetic(compiler: Compiler, node: Node) -> Typed:
    left, operate = compiler.number(node.children[0]), OPERATORS[node.value]
    if node.children[1].kind == "number":
        constant = node.children[1].value
        return NUMBER, lambda: operate(left(), constant)
    right = compiler.number(node.children[1])
    return NUMBER, lambda: operate(left(), right())


def _sign(compiler: Compiler, node: Node) -> Typed:
    operand = compiler.number(node.children[0])
    return NUMBER, (lambda: -operand()) if node.kind == "negate" else operand


def _compare(compiler: Compiler, node: Node) -> Typed:
    machine, relation = compiler.machine, RELATIONS[node.value]
    (left_kind, left), (right_kind, right) = map(compiler.typed, node.children)
    if TEXT in (left_kind, right_kind) and not compiler.case_can_vary:
        left = compiler.as_text(left_kind, left, machine.to_text)
        right = compiler.as_text(right_kind, right, machine.to_text)
        return TRUTH, lambda: relation(left(), right())
    if left_kind == right_kind == NUMBER:
        return TRUTH, lambda: relation(left(), right())
    compare = machine.compare
    if left_kind == FIELD and right_kind == NUMBER:

        def field_with_number() -> bool:
            text = left()
            number = input_number(text)
            return compare(relation, text, right()) if number is None else relation(number, right())

        return TRUTH, field_with_number
    left, right = compiler.as_value(left_kind, left), compiler.as_value(right_kind, right)

    def any_values() -> bool:
        first, second = left(), right()
        if type(first) is float and type(second) is float:
            return relation(first, second)
        return compare(relation, first, second)

    return TRUTH, any_values


def _match(compiler: Compiler, node: Node) -> Typed:
    subject, pattern = node.children if node.kind == "match" else (WHOLE_RECORD, node)
    text, regex, budget = compiler.text(subject), compiler.regex(pattern), compiler.machine.budget
    if pattern.kind != "regex" or compiler.case_can_vary:

        def with_computed_regex() -> bool:
            found = text()
            return regex().test(found, budget)

        return TRUTH, with_computed_regex
    if literal := regex().literal:
        return TRUTH, lambda: literal in text()
    test = regex().test
    return TRUTH, lambda: test(text(), budget)


def _not(compiler: Compiler, node: Node) -> Typed:
    operand = compiler.truth(node.children[0])
    return TRUTH, lambda: not operand()


def _logical(compiler: Compiler, node: Node) -> Typed:
    left, right = map(compiler.truth, node.children)
    return TRUTH, (lambda: left() and right()) if node.kind == "and" else (lambda: left() or right())


def _conditional(compiler: Compiler, node: Node) -> Typed:
    condition = compiler.truth(node.children[0])
    (kind, then), (other_kind, otherwise) = map(compiler.typed, node.children[1:])
    if kind != other_kind:
        kind, then, otherwise = VALUE, compiler.as_value(kind, then), compiler.as_value(other_kind, otherwise)
    return kind, lambda: then() if condition() else otherwise()


def _range(compiler: Compiler, node: Node) -> Typed:
    first, last = map(compiler.truth, node.children)
    inside = False

    def in_range() -> bool:
        nonlocal inside
        if not (inside or first()):
            return False
        inside = not last()
        return True

    return TRUTH, in_range


def value_or_array(compiler: Compiler, node: Node) -> Code:
    """For an argument that may be an array."""
    if node.kind == "element":
        return _element_or_array(compiler, node)
    if node.kind != "variable" or not node.value.as_array:
        return compiler.value(node)
    slots, slot = compiler.machine.slots, node.value.slot
    return lambda: slots[slot]


BUILDERS: dict[str, Callable[[Compiler, Node], Typed]] = {
    "number": _constant,
    "string": _constant,
    "typed_regex": _constant,
    "variable": _variable,
    "field": _field,
    "element": _element,
    "in": _in,
    "subscripts": _subscripts,
    "concat": _concat,
    "arithmetic": _arithmetic,
    "negate": _sign,
    "plus": _sign,
    "compare": _compare,
    "match": _match,
    "regex": _match,
    "not": _not,
    "and": _logical,
    "or": _logical,
    "conditional": _conditional,
    "range": _range,
}
