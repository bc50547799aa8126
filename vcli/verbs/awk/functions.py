"""The program's own functions, and terms for calls."""

from __future__ import annotations

from time import monotonic

from vcli.core.stack import with_stack_room
from vcli.verbs.awk.expressions import value_or_array
from vcli.verbs.awk.statements import RETURN, Jump, Skip
from vcli.verbs.awk.terms import CALLEES, NOTHING, Const, Control, effect
from vcli.verbs.awk.tree import VALUE
from vcli.verbs.awk.values import UNSET, fail, new_array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.terms import Stream, Term
    from vcli.verbs.awk.tree import Function, Node, Variable
    from vcli.verbs.awk.values import Value

_SHALLOW = 8
_LEVELS_PER_LOOK = 4  # how often a recursion makes sure that Python's stack has room


class Routine:
    """A function of the program, which calls can name before its body is defined."""

    def __init__(self, machine: Machine, function: Function) -> None:
        self._machine = machine
        self._own = function.slots
        self._unset = [UNSET] * len(function.parameters)
        self._arrays = [parameter.slot for parameter in function.parameters.values() if parameter.is_only_array]
        self.define(NOTHING)

    def define(self, body: Term) -> None:
        self.body = body
        self._stream = body.stream

    def invoke(self, *arguments: Value) -> Value:
        machine, own, unset = self._machine, self._own, self._unset
        slots, saved = machine.slots, machine.saved_locals
        if monotonic() >= machine.next_round:
            machine.tick()
        saved.append(slots[own])
        try:
            if len(saved) > machine.budget.limits.depth:
                machine.budget.check_depth(len(saved))
            slots[own] = arguments if len(arguments) == len(unset) else [*arguments, *unset][: len(unset)]
            for slot in self._arrays:
                if slots[slot] is UNSET:
                    slots[slot] = new_array()
            if len(saved) < _SHALLOW or len(saved) % _LEVELS_PER_LOOK:
                jump = next(self._stream)
            else:
                jump = with_stack_room(self._stream.__next__, machine.budget)
        finally:
            slots[own] = saved.pop()
        if jump is RETURN:
            return machine.result
        if type(jump) is Jump:
            raise Skip(jump)
        return UNSET


def _call(compiler: Compiler, node: Node) -> Term:
    if not (function := compiler.machine.program.functions.get(node.value)):
        return effect(VALUE, fail, Const(f"function `{node.value}' not defined"))
    parameters = iter(function.parameters.values())
    arguments = [_argument(compiler, argument, next(parameters, None)) for argument in node.children]
    return effect(VALUE, compiler.functions[node.value].invoke, *arguments, writes=(CALLEES,))


def _argument(compiler: Compiler, node: Node, parameter: Variable | None) -> Term:
    """What is still unset becomes an array, and so is shared, if the function takes only an array there."""
    value = value_or_array(compiler, node)
    if not (parameter and parameter.is_only_array and node.kind in ("variable", "element")):
        return value
    if node.kind == "variable" and node.value.is_array_from_the_start:
        return value
    return Control(VALUE, _value_or_new_array, [value, compiler.array(node)])


def _value_or_new_array(value: Stream, array: Stream) -> Value:
    return next(array) if (found := next(value)) is UNSET else found


def _indirect(compiler: Compiler, node: Node) -> Term:
    def call(name: str, *arguments: Value) -> Value:
        routine = compiler.functions.get(name) or fail(f"`{name}' is not a function of this program")
        return routine.invoke(*arguments)

    arguments = [value_or_array(compiler, argument) for argument in node.children[1:]]
    return effect(VALUE, call, compiler.text(node.children[0]), *arguments, writes=(CALLEES,))


BUILDERS: dict[str, Callable[[Compiler, Node], Term]] = {"call": _call, "indirect": _indirect}
