"""Closures for what stores a value. As in gawk, the value is worked out before the place that it goes to."""

from __future__ import annotations

from time import monotonic

from vcli.verbs.awk.arithmetic import OPERATORS
from vcli.verbs.awk.expressions import field_index
from vcli.verbs.awk.statements import BREAK, CONTINUE, discarding
from vcli.verbs.awk.tree import NUMBER, SLOTS, VALUE, Node
from vcli.verbs.awk.values import UNSET, Input, scalar, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.tree import Code, Typed
    from vcli.verbs.awk.values import Value

    Place = Callable[[], tuple[Value, Value]]  # gives a holder and a key: the target is `holder[key]`


def place(compiler: Compiler, target: Node) -> Place:
    machine = compiler.machine
    if target.kind == "field":
        record, index = machine.record, field_index(compiler, target)
        return lambda: (record, index())
    if target.kind == "element":
        array, key = compiler.array(target.children[0]), compiler.text(target.children[1])

        def element() -> tuple[Value, Value]:
            subscript = key()
            return array(), subscript

        return _scalar_place(element) if machine.program.nests_arrays else element
    if target.kind != "variable":  # sub on a constant, whose result is thrown away
        return lambda: ([target.value], 0)
    variable = target.value
    found = (machine if variable.is_special else machine.slots, variable.slot)
    return _scalar_place(lambda: found, variable.name) if variable.as_array else lambda: found


def _scalar_place(locate: Place, name: str = "") -> Place:
    def checked() -> tuple[Value, Value]:
        holder, key = locate()
        scalar(holder[key], name)
        return holder, key

    return checked


def _own_slot(compiler: Compiler, target: Node) -> int | None:
    """The slot of a variable that can be assigned there with no more ado."""
    return None if target.kind != "variable" or target.value.is_special else compiler.plain_slot(target)


def _assign(compiler: Compiler, node: Node) -> Typed:
    locate, source = place(compiler, node.children[0]), compiler.value(node.children[1])

    def assign() -> Value:
        value = source()
        holder, key = locate()
        holder[key] = value
        return value

    return VALUE, assign


def _update(compiler: Compiler, node: Node) -> Typed:
    locate, operand = place(compiler, node.children[0]), compiler.number(node.children[1])
    operate = OPERATORS[node.value]

    def update() -> float:
        number = operand()
        holder, key = locate()
        holder[key] = result = operate(to_number(holder[key]), number)
        return result

    return NUMBER, update


def _postfix(compiler: Compiler, node: Node) -> Typed:
    locate, step = place(compiler, node.children[0]), node.value

    def postfix() -> float:
        holder, key = locate()
        before = to_number(holder[key])
        holder[key] = before + step
        return before

    return NUMBER, postfix


def _getline(compiler: Compiler, node: Node) -> Typed:
    machine, redirection = compiler.machine, node.value
    locate = place(compiler, node.children[0])
    name = compiler.text(node.children[1]) if redirection else None

    def getline() -> float:
        reader = machine.files.reader(name(), redirection) if name else machine.input
        if reader is None:
            return -1.0
        holder, key = locate()
        if (text := reader.read()) is None:
            return 0.0
        holder[key] = Input(text)
        return 1.0

    return NUMBER, getline


def _assign_statement(compiler: Compiler, node: Node) -> Code:
    target, source = node.children
    if _appends(target, source):
        return _append(compiler, target, Node("concat", None, source.children[1:]))
    if (slot := _own_slot(compiler, target)) is not None:
        slots, value = compiler.machine.slots, compiler.value(source)

        def assign_variable() -> None:
            slots[slot] = value()

        return assign_variable
    array = compiler.fixed_array(target.children[0]) if target.kind == "element" else None
    if array is not None and not compiler.machine.program.nests_arrays:
        key, value = compiler.text(target.children[1]), compiler.value(source)

        def assign_element() -> None:
            array[key()] = value()

        return assign_element
    return discarding(_assign(compiler, node)[1])


def _append(compiler: Compiler, target: Node, rest: Node) -> Code:
    """`s = s x` in linear time: Python grows a string in place while only one local refers to it."""
    machine, locate = compiler.machine, place(compiler, target)
    addition = compiler.text(rest.children[0] if len(rest.children) == 1 else rest)
    most = machine.budget.limits.value_bytes

    def append() -> None:
        holder, key = locate()
        text = holder[key]
        more = addition()
        if type(text) is not str:
            text = str(machine.to_text(text))
        if len(text) + len(more) > most:
            machine.budget.check_size(len(text) + len(more))
        holder[key] = UNSET
        text += more
        holder[key] = text

    return append


def _appends(target: Node, source: Node) -> bool:
    if source.kind != "concat" or target.kind == "field" or (target.kind == "variable" and target.value.is_special):
        return False
    return target.is_like(source.children[0]) and _changes_nothing(source)


def _changes_nothing(node: Node) -> bool:
    if node.kind in (*BUILDERS, "call", "indirect"):
        return False
    if node.kind == "builtin" and node.value not in ("substr", "sprintf", "toupper", "tolower", "length", "int"):
        return False
    return all(map(_changes_nothing, node.children))


def _update_statement(compiler: Compiler, node: Node) -> Code:
    target, operate = node.children[0], OPERATORS[node.value]
    if (slot := _own_slot(compiler, target)) is not None:
        slots, operand = compiler.machine.slots, compiler.number(node.children[1])

        def update_variable() -> None:
            number = operand()
            before = slots[slot]
            slots[slot] = operate(before if type(before) is float else to_number(before), number)

        return update_variable
    if target.kind == "element" and (array := compiler.fixed_array(target.children[0])) is not None:
        subscript, operand = compiler.text(target.children[1]), compiler.number(node.children[1])

        def update_element() -> None:
            number = operand()
            before = array[key := subscript()]
            array[key] = operate(before if type(before) is float else to_number(before), number)

        return update_element
    return discarding(_update(compiler, node)[1])


def _postfix_statement(compiler: Compiler, node: Node) -> Code:
    slots, step = compiler.machine.slots, node.value
    if (slot := _own_slot(compiler, node.children[0])) is None:
        return _update_statement(compiler, Node("update", "+", [node.children[0], Node("number", step)]))

    def count() -> None:
        before = slots[slot]
        slots[slot] = (before if type(before) is float else to_number(before)) + step

    return count


def _for_in(compiler: Compiler, node: Node) -> Code:
    locate, array = place(compiler, node.children[0]), compiler.array(node.children[1])
    body, machine = compiler.statement(node.children[2]), compiler.machine
    from_fields = node.children[1].kind == "variable" and node.children[1].value.keyed_by_fields

    def for_in() -> Value:
        from vcli.verbs.awk.sorting import loop_values

        order = machine.to_text(machine.slots[SLOTS["PROCINFO"]].get("sorted_in", ""))
        holder, slot = locate()
        for key in loop_values(compiler, array(), order, from_fields):
            if monotonic() >= machine.next_round:
                machine.tick()
            holder[slot] = key
            if (jump := body()) is not None and jump is not CONTINUE:
                return None if jump is BREAK else jump
        return None

    return for_in


BUILDERS: dict[str, Callable[[Compiler, Node], Typed]] = {
    "assign": _assign,
    "update": _update,
    "postfix": _postfix,
    "getline": _getline,
}
STATEMENT_BUILDERS: dict[str, Callable[[Compiler, Node], Code]] = {
    "assign": _assign_statement,
    "update": _update_statement,
    "postfix": _postfix_statement,
    "for_in": _for_in,
}
