"""Closures for the program's own functions, and for calls."""

from __future__ import annotations

from vcli.core.stack import with_stack_room
from vcli.verbs.awk.expressions import value_or_array
from vcli.verbs.awk.statements import Jump, Skip
from vcli.verbs.awk.tree import VALUE
from vcli.verbs.awk.values import UNSET, fail, new_array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.tree import Code, Function, Node, Typed, Variable
    from vcli.verbs.awk.values import Value

_LEVELS_PER_LOOK = 8  # how often a recursion makes sure that Python's stack has room


def define(compiler: Compiler, function: Function) -> Callable[[list[Value]], Value]:
    """What calls the function on a list of arguments."""
    machine, body = compiler.machine, compiler.statement(function.body)
    slots, saved, budget, own = machine.slots, machine.saved_locals, machine.budget, function.slots
    count = len(function.parameters)
    arrays = [parameter.slot for parameter in function.parameters.values() if parameter.is_only_array]

    def invoke(arguments: list[Value]) -> Value:
        machine.tick()
        budget.check_depth(len(saved) + 1)
        saved.append(slots[own])
        slots[own] = arguments if len(arguments) == count else (arguments + [UNSET] * count)[:count]
        for slot in arrays:
            if slots[slot] is UNSET:
                slots[slot] = new_array()
        try:
            result = body() if len(saved) % _LEVELS_PER_LOOK else with_stack_room(body, budget)
        finally:
            slots[own] = saved.pop()
        if type(result) is Jump:
            raise Skip(result)
        return UNSET if result is None else result

    return invoke


def _call(compiler: Compiler, node: Node) -> Typed:
    name, functions = node.value, compiler.functions
    if not (function := compiler.machine.program.functions.get(name)):
        return VALUE, lambda: fail(f"function `{name}' not defined")
    parameters = iter(function.parameters.values())
    arguments = [_argument(compiler, argument, next(parameters, None)) for argument in node.children]
    return VALUE, lambda: functions[name]([argument() for argument in arguments])


def _argument(compiler: Compiler, node: Node, parameter: Variable | None) -> Code:
    """What is still unset becomes an array, and so is shared, if the function takes only an array there."""
    value = value_or_array(compiler, node)
    if not (parameter and parameter.is_only_array and node.kind in ("variable", "element")):
        return value
    array = compiler.array(node)
    return lambda: array() if (found := value()) is UNSET else found


def _indirect(compiler: Compiler, node: Node) -> Typed:
    name = compiler.text(node.children[0])
    arguments = [value_or_array(compiler, argument) for argument in node.children[1:]]

    def call() -> Value:
        function = compiler.functions.get(name()) or fail(f"`{name()}' is not a function of this program")
        return function([argument() for argument in arguments])

    return VALUE, call


def _builtin(compiler: Compiler, node: Node) -> Typed:
    from vcli.verbs.awk.builtins import build

    return build(compiler, node)


BUILDERS: dict[str, Callable[[Compiler, Node], Typed]] = {"call": _call, "indirect": _indirect, "builtin": _builtin}
