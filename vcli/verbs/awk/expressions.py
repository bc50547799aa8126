"""Terms for the expressions that change nothing."""

from __future__ import annotations

from functools import partial
from operator import contains, getitem, neg, not_

from vcli.lib.relations import RELATIONS
from vcli.verbs.awk import shortcuts
from vcli.verbs.awk.arithmetic import OPERATORS
from vcli.verbs.awk.terms import (
    Const,
    Element,
    Field,
    FieldCount,
    GlobalArray,
    Load,
    apply,
    choose,
    effect,
    store,
    then,
)
from vcli.verbs.awk.tree import FIELD, NUMBER, NUMERIC, TEXT, TRUTH, VALUE, WHOLE_RECORD, Node
from vcli.verbs.awk.values import Input, Pattern, comparable_number, scalar, to_integer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.lib.regex import Regex
    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.terms import Term
    from vcli.verbs.awk.values import Value

TRUE, FALSE = Const(True, TRUTH), Const(False, TRUTH)
_LONGEST_NESTED = 8  # a longer sum or product runs as a loop
_FEW = 6  # this many values, each within the value limit, are joined before their size is known


def _constant(compiler: Compiler, node: Node) -> Term:
    if node.kind == "number":
        return Const(node.value, NUMBER)
    text = compiler.machine.in_locale(node.value) if compiler.machine.is_bytewise else node.value
    return Const(Pattern(text) if node.kind == "typed_regex" else text, TEXT)


def _variable(compiler: Compiler, node: Node) -> Term:
    if (variable := node.value).name == "NF":
        return field_count(compiler)
    if variable.as_array:
        return apply(VALUE, scalar, value_or_array(compiler, node), Const(variable.name))
    return compiler.scalar(variable)


def field_count(compiler: Compiler) -> Term:
    record = compiler.machine.record
    return FieldCount(NUMBER, lambda: float(len(record.fields or record.split())), ())


def field_index(compiler: Compiler, node: Node) -> Term:
    if (number := node.value) is not None:
        return Const(number)
    return apply(VALUE, to_integer, compiler.number(node.children[0]), shortcut=shortcuts.integers)


def field(compiler: Compiler, node: Node, kind: str) -> Term:
    record, number = compiler.machine.record, node.value
    if kind == FIELD and number in compiler.fields:
        return compiler.fields[number]

    def constant_field() -> str:
        fields = record.fields or record.split()
        return fields[position] if position < len(fields) else ""

    if kind == VALUE or number is None:
        term = Field(kind, record.__getitem__ if kind == VALUE else record.field, [field_index(compiler, node)])
    else:
        position = number - 1
        term = compiler.fields[number] = Field(kind, constant_field if number else record.whole, ())
    term.number = number
    return term


def _field(compiler: Compiler, node: Node) -> Term:
    assigned, number = compiler.machine.program.assigned_fields, node.value
    is_as_read = not assigned or number == 0 or (number is not None and assigned.isdisjoint([None, number]))
    return field(compiler, node, FIELD if is_as_read else VALUE)


def _element(compiler: Compiler, node: Node) -> Term:
    element = _element_or_array(compiler, node)
    return apply(VALUE, scalar, element) if compiler.machine.program.nests_arrays else element


def _element_or_array(compiler: Compiler, node: Node) -> Term:
    name, subscript = node.children
    array, kind = compiler.array(name), compiler.kind_held_by(name.value) if name.kind == "variable" else VALUE
    writes = (array.slot,) if type(array) is GlobalArray else ()
    return Element(kind, getitem, [array, compiler.text(subscript)], writes, shortcuts.present_elements)


def _in(compiler: Compiler, node: Node) -> Term:
    array, key = compiler.array(node.children[0]), compiler.text(node.children[1])
    if type(array) is GlobalArray:
        return apply(TRUTH, contains, array, key)
    return apply(TRUTH, lambda subscript, holder: subscript in holder, key, array)


def separated(compiler: Compiler, parts: list[Term], separator: str) -> list[Term]:
    """With the special variable named `separator` between them."""
    if len(parts) == 1:
        return parts
    terms: list[Term] = [compiler.setting(separator)] * (2 * len(parts) - 1)
    terms[::2] = parts
    return terms


def joined(compiler: Compiler, parts: Sequence[Term]) -> Term:
    machine, most = compiler.machine, compiler.machine.budget.limits.value_bytes

    def pair(left: str, right: str) -> str:
        return left + right if len(left) + len(right) <= most else many(left, right)

    def few(*texts: str) -> str:
        if len(text := "".join(texts)) > most:
            machine.budget.check_size(len(text))
        return text

    def many(*texts: str) -> str:
        machine.budget.check_size(sum(map(len, texts)))
        return "".join(texts)

    if len(parts) == 1:
        return parts[0]
    join: Callable[..., str] = pair if len(parts) == 2 else few if len(parts) <= _FEW else many
    return apply(TEXT, join, *parts, shortcut=shortcuts.joined, size=len)


def _concat(compiler: Compiler, node: Node) -> Term:
    parts = [compiler.text(part) for part in node.children]
    return joined(compiler, separated(compiler, parts, "SUBSEP") if node.kind == "subscripts" else parts)


def operate(symbol: str, left: Term, right: Term) -> Term:
    return apply(NUMBER, OPERATORS[symbol], left, right, shortcut=shortcuts.ARITHMETIC.get(symbol))


def _arithmetic(compiler: Compiler, node: Node) -> Term:
    result, *operands = map(compiler.number, node.children)
    if len(operands) > _LONGEST_NESTED:
        return apply(NUMBER, partial(_fold, [OPERATORS[symbol] for symbol in node.value]), result, *operands)
    for symbol, operand in zip(node.value, operands, strict=True):
        result = operate(symbol, result, operand)
    return result


def _fold(operators: list[Callable[[float, float], float]], result: float, *numbers: float) -> float:
    for operator, number in zip(operators, numbers, strict=True):
        result = operator(result, number)
    return result


def _sign(compiler: Compiler, node: Node) -> Term:
    operand = compiler.number(node.children[0])
    return apply(NUMBER, neg, operand) if node.kind == "negate" else operand


def _compare(compiler: Compiler, node: Node) -> Term:
    machine, symbol = compiler.machine, node.value
    left, right = map(compiler.typed, node.children)
    kinds = {left.kind, right.kind}
    if TEXT in kinds and not compiler.case_can_vary:
        return apply(TRUTH, RELATIONS[symbol], compiler.as_text(left), compiler.as_text(right))
    if kinds <= {NUMBER, NUMERIC, TRUTH}:
        return apply(TRUTH, RELATIONS[symbol], compiler.as_number(left), compiler.as_number(right))
    if TRUTH in kinds:
        left, right = compiler.as_value(left), compiler.as_value(right)
    relation, numbers = RELATIONS[symbol], machine.input_numbers
    left_input, right_input = str if left.kind == FIELD else Input, str if right.kind == FIELD else Input

    def compare(first: Value, second: Value) -> bool:
        kind = type(first)
        number = first if kind is float else numbers[first] if kind is left_input else comparable_number(first)
        if number is not None:
            kind = type(second)
            other = second if kind is float else numbers[second] if kind is right_input else comparable_number(second)
            if other is not None:
                return relation(number, other)
        return machine.compare_texts(relation, first, second)

    shortcut = partial(shortcuts.related, relation, machine, (left.kind, right.kind))
    return apply(TRUTH, compare, left, right, shortcut=shortcut)


def _match(compiler: Compiler, node: Node) -> Term:
    subject, pattern = node.children if node.kind == "match" else (WHOLE_RECORD, node)
    text, regex, budget = compiler.text(subject), compiler.regex(pattern), compiler.machine.budget
    if type(regex) is Const and regex.value.literal:
        return apply(TRUTH, contains, text, Const(regex.value.literal))

    def test(found: str, compiled: Regex) -> bool:
        return compiled.test(found, budget)

    return apply(TRUTH, test, text, regex, shortcut=shortcuts.tested)


def _not(compiler: Compiler, node: Node) -> Term:
    operand = compiler.typed(node.children[0])
    return apply(TRUTH, not_, compiler.as_truth(operand) if operand.kind in (FIELD, VALUE) else operand)


def _logical(compiler: Compiler, node: Node) -> Term:
    """Halves of halves, so that a long chain is a shallow term."""
    if len(operands := node.children) == 1:
        return compiler.truth(operands[0])
    halves = operands[: len(operands) // 2], operands[len(operands) // 2 :]
    left, right = (_logical(compiler, Node(node.kind, None, half)) for half in halves)
    return choose(TRUTH, [left], [right, FALSE] if node.kind == "and" else [TRUE, right])


def _conditional(compiler: Compiler, node: Node) -> Term:
    conditions = [compiler.truth(child) for child in node.children[:-1:2]]
    branches = [compiler.typed(child) for child in (*node.children[1::2], node.children[-1])]
    if len({branch.kind for branch in branches}) == 1:
        return choose(branches[0].kind, conditions, branches)
    return choose(VALUE, conditions, [compiler.as_value(branch) for branch in branches])


def _range(compiler: Compiler, node: Node) -> Term:
    first, last = map(compiler.truth, node.children)
    if all(map(_is_plain_test, node.children)):
        is_inside = False

        def in_range(begins: bool, ends: bool) -> bool:
            nonlocal is_inside
            is_inside = (within := is_inside or begins) and not ends
            return within

        return effect(TRUTH, in_range, first, last)
    inside = compiler.temporary(TRUTH, False)
    carry_on = then(store(inside, apply(TRUTH, not_, last)), TRUE)
    return choose(TRUTH, [inside, first], [carry_on, carry_on, FALSE])


def _is_plain_test(node: Node) -> bool:
    """Whether working it out needlessly can neither fail nor change anything."""
    if node.kind == "field":
        return node.value is not None
    if node.kind == "variable":
        return not node.value.as_array
    if node.kind == "match" and node.children[1].kind != "regex":
        return False
    return node.kind in ("regex", "number", "string", "match", "compare", "not") and all(
        map(_is_plain_test, node.children)
    )


def value_or_array(compiler: Compiler, node: Node) -> Term:
    """For an argument that may be an array."""
    if node.kind == "element":
        return _element_or_array(compiler, node)
    if node.kind != "variable" or not node.value.as_array:
        return compiler.value(node)
    return Load(compiler.machine.slots, node.value.slot, is_array=True)


BUILDERS: dict[str, Callable[[Compiler, Node], Term]] = {
    "number": _constant,
    "string": _constant,
    "typed_regex": _constant,
    "variable": _variable,
    "field": _field,
    "element": _element,
    "in": _in,
    "subscripts": _concat,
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
