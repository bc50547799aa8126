"""Turns a tree into closures that are bound to one Machine.

Each expression is built in the type that it is known to have, and converted only where its use needs another.
"""

from __future__ import annotations

from vcli.verbs.awk import assignments, expressions, functions, printing, statements
from vcli.verbs.awk.tree import FIELD, NUMBER, SLOTS, TEXT, TRUTH, VALUE
from vcli.verbs.awk.values import UNSET, Array, Fatal, Input, new_array, text_to_number, to_number, to_truth

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.lib.regex import Regex
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.tree import Code, Node, Typed
    from vcli.verbs.awk.values import Value

_EXPRESSIONS = expressions.BUILDERS | assignments.BUILDERS | functions.BUILDERS
_STATEMENTS = statements.BUILDERS | assignments.STATEMENT_BUILDERS | printing.BUILDERS


class Compiler:
    """`case_can_vary` says that IGNORECASE may be set, so that no regex can be chosen ahead of its use."""

    def __init__(self, machine: Machine, case_can_vary: bool) -> None:
        self.machine = machine
        self.case_can_vary = case_can_vary
        self.functions: dict[str, Callable[[list[Value]], Value]] = {}
        for name, function in machine.program.functions.items():
            self.functions[name] = functions.define(self, function)

    def statement(self, node: Node) -> Code:
        """The closure gives None to carry on, a Jump, or a function's result."""
        if build := _STATEMENTS.get(node.kind):
            return build(self, node)
        return statements.discarding(self.typed(node)[1])

    def typed(self, node: Node) -> Typed:
        return _EXPRESSIONS[node.kind](self, node)

    def value(self, node: Node) -> Code:
        return self.as_value(*self.typed(node))

    def as_value(self, kind: str, code: Code) -> Code:
        if kind == FIELD:
            return lambda: Input(code())
        return self.as_number(kind, code) if kind == TRUTH else code

    def number(self, node: Node) -> Callable[[], float]:
        if (slot := self.plain_slot(node)) is None:
            return self.as_number(*self.typed(node))
        slots = self.machine.slots
        return lambda: value if type(value := slots[slot]) is float else to_number(value)

    def as_number(self, kind: str, code: Code) -> Callable[[], float]:
        if kind == NUMBER:
            return code
        if kind == TRUTH:
            return lambda: 1.0 if code() else 0.0
        if kind == VALUE:
            return lambda: value if type(value := code()) is float else to_number(value)
        return lambda: text_to_number(code())

    def text(self, node: Node) -> Callable[[], str]:
        if node.kind == "field":
            return expressions.field_text(self, node)
        if (slot := self.plain_slot(node)) is None:
            return self.as_text(*self.typed(node), self.machine.to_text)
        slots, to_text = self.machine.slots, self.machine.to_text
        return lambda: value if isinstance(value := slots[slot], str) else to_text(value)

    def printed(self, node: Node) -> Callable[[], str]:
        """As `text`, but a number is written by OFMT."""
        return self.as_text(*self.typed(node), self.machine.to_printed)

    def as_text(self, kind: str, code: Code, convert: Callable[[Value], str]) -> Callable[[], str]:
        if kind in (TEXT, FIELD):
            return code
        if kind == TRUTH:
            return lambda: "1" if code() else "0"
        return lambda: value if isinstance(value := code(), str) else convert(value)

    def truth(self, node: Node) -> Code:
        """The closure's result is true or false to Python as the expression is to awk."""
        kind, code = self.typed(node)
        if kind in (NUMBER, TEXT, TRUTH):
            return code
        value_of = self.as_value(kind, code)
        return lambda: value if type(value := value_of()) is float else to_truth(value)

    def regex(self, node: Node) -> Callable[[], Regex]:
        machine = self.machine
        if node.kind != "regex":
            pattern = self.text(node)
            return lambda: machine.regex(pattern())
        if self.case_can_vary:
            return lambda: machine.regex(node.value)
        regex = machine.regex(node.value)
        return lambda: regex

    def plain_slot(self, node: Node) -> int | None:
        """The slot of a scalar variable that can be read there with no more ado."""
        if node.kind != "variable" or node.value.as_array or node.value.slot == SLOTS["NF"]:
            return None
        slot: int = node.value.slot
        return slot

    def fixed_array(self, node: Node) -> Array | None:
        """The array that the node names, if that is the same one throughout the run."""
        if node.kind != "variable" or not node.value.is_array_from_the_start:
            return None
        array: Array = self.machine.slots[node.value.slot]
        return array

    def array(self, node: Node) -> Callable[[], Array]:
        """A variable or an element that is still unset becomes an array here."""
        if (fixed := self.fixed_array(node)) is not None:
            return lambda: fixed
        if node.kind == "variable":
            slots, slot, name = self.machine.slots, node.value.slot, f"scalar `{node.value.name}'"
            return lambda: found if type(found := slots[slot]) is Array else _array_in(slots, slot, name)
        if node.kind != "element":
            raise Fatal("attempt to use a scalar value as array")
        outer, key = self.array(node.children[0]), self.text(node.children[1])
        return lambda: _array_in(outer(), key(), "a scalar element")


def _array_in(holder: Value, key: int | str, name: str) -> Array:
    if holder[key] is UNSET:
        holder[key] = new_array()
    elif type(holder[key]) is not Array:
        raise Fatal(f"attempt to use {name} as an array")
    array: Array = holder[key]
    return array
