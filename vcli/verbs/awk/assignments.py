"""Terms for what stores a value. As in gawk, the value is worked out before the place that it goes to."""

from __future__ import annotations

from functools import partial
from time import monotonic

from vcli.verbs.awk import shortcuts
from vcli.verbs.awk.arithmetic import OPERATORS
from vcli.verbs.awk.expressions import field_index, joined, operate
from vcli.verbs.awk.statements import BREAK, CONTINUE, Jump
from vcli.verbs.awk.terms import (
    CALLEES,
    COURSE,
    OUTSIDE,
    Accumulate,
    Const,
    Control,
    GlobalArray,
    Load,
    StoreField,
    Tally,
    apply,
    effect,
    folding,
    store,
    then,
)
from vcli.verbs.awk.tree import NUMBER, NUMERIC, SLOTS, VALUE, Node
from vcli.verbs.awk.values import UNSET, Input, scalar, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.awk.compiler import Compiler
    from vcli.verbs.awk.reading import MainInput, Reader
    from vcli.verbs.awk.terms import Apply, Stream, Term
    from vcli.verbs.awk.values import Value

_CHANGING = ("assign", "update", "postfix", "getline", "call", "indirect")
_HARMLESS_BUILTINS = ("substr", "sprintf", "toupper", "tolower", "length", "int")


class Place:
    """A target, as `holder[key]`."""

    def __init__(self, compiler: Compiler, target: Node) -> None:
        machine = compiler.machine
        self._name: str | None = None  # for the message, if the target may turn out to be an array
        self.kind = ""  # of an element, if reaching it cannot fail
        self.key: Term
        self.holder: Term
        self.writes: tuple[int, ...] = ()
        if target.kind == "field":
            self.key, self.holder, self.writes = field_index(compiler, target), Const(machine.record), (COURSE,)
        elif target.kind == "element":
            self.key, self.holder = compiler.text(target.children[1]), compiler.array(target.children[0])
            self._name = "" if machine.program.nests_arrays else None
            if self._name is None and type(self.holder) is GlobalArray:
                self.kind = compiler.kind_held_by(target.children[0].value)
        elif target.kind != "variable":  # sub on a constant, whose result is thrown away
            self.key, self.holder = Const(0), effect(VALUE, lambda: [target.value])
        elif (variable := target.value).is_special:
            self.key, self.holder, self.writes = Const(variable.slot), Const(machine), (COURSE,)
        else:
            self.key, self.holder, self.writes = Const(variable.slot), Const(machine.slots), (variable.slot,)
            self._name = variable.name if variable.as_array else None

    def change(self, kind: str, function: Callable[..., Value], *operands: Term, writes: tuple[int, ...] = ()) -> Apply:
        """`function(*operands, key, holder)`"""
        if self._name is not None:
            function = partial(_if_scalar, self._name, function)
        return effect(kind, function, *operands, self.key, self.holder, writes=self.writes + writes)

    def add(self, function: Callable[..., float], amount: Term, fold: Callable[..., None], gives_sum: bool) -> Term:
        """As `change`, for a function that adds."""
        if self.kind != NUMERIC:
            return self.change(NUMBER, function, amount)
        term = Tally(NUMBER, function, (amount, self.key, self.holder), (OUTSIDE,))
        term.fold, term.gives_sum = fold, gives_sum
        return term


def _if_scalar(name: str, function: Callable[..., Value], *given: Value) -> Value:
    scalar(given[-1][given[-2]], name)
    return function(*given)


def plain_variable(compiler: Compiler, target: Node) -> Load | None:
    """The target, if it is a variable that takes any value with no check and no further effect."""
    if target.kind != "variable" or target.value.is_special or target.value.as_array:
        return None
    return compiler.scalar(target.value)


def _set(value: Value, key: Value, holder: Value) -> Value:
    holder[key] = value
    return value


def store_field(compiler: Compiler, target: Node, value: Term) -> Term:
    record = compiler.machine.record
    operands = [value, field_index(compiler, target), Const(record)]
    return StoreField(VALUE, _set, operands, (COURSE,))


def _assign(compiler: Compiler, node: Node) -> Term:
    target, source = node.children
    if target.kind == "field":
        return store_field(compiler, target, compiler.value(source))
    if variable := plain_variable(compiler, target):
        return then(store(variable, compiler.value(source)), variable)
    place = Place(compiler, target)
    return folding(place.change(VALUE, _set, compiler.value(source)), shortcuts.set_all, place.kind)


def _update(compiler: Compiler, node: Node) -> Term:
    operator, (target, operand) = OPERATORS[node.value], node.children
    if variable := plain_variable(compiler, target):
        return _accumulate(variable, operator, compiler.number(operand))

    def update(number: float, key: Value, holder: Value) -> float:
        before = holder[key]
        holder[key] = result = operator(before if type(before) is float else to_number(before), number)
        return result

    place, number = Place(compiler, target), compiler.number(operand)
    if node.value == "+":
        return place.add(update, number, shortcuts.add_all, gives_sum=True)
    return place.change(NUMBER, update, number)


def _accumulate(variable: Load, operator: Callable[[float, float], float], operand: Term) -> Term:
    slots, slot = variable.slots, variable.slot

    def update(number: float) -> float:
        before = slots[slot]
        slots[slot] = result = operator(before if type(before) is float else to_number(before), number)
        return result

    term = Accumulate(NUMBER, update, (operand,), (slot,))
    term.variable, term.operator = variable, operator
    return term


def _postfix(compiler: Compiler, node: Node) -> Term:
    fold = shortcuts.count_all if node.value > 0 else shortcuts.add_all
    return Place(compiler, node.children[0]).add(_step, Const(node.value), fold, gives_sum=False)


def _step(amount: float, key: Value, holder: Value) -> Value:
    if type(before := holder[key]) is not float:
        before = to_number(before)
    holder[key] = before + amount
    return before


def _getline(compiler: Compiler, node: Node) -> Term:
    machine, (target, name) = compiler.machine, node.children

    def getline(reader: Reader | MainInput | None, key: Value, holder: Value) -> float:
        if reader is None:
            return -1.0
        if (text := reader.read()) is None:
            return 0.0
        holder[key] = Input(text)
        return 1.0

    source: Term = Const(machine.input)
    if node.value:
        source = effect(VALUE, machine.files.reader, compiler.text(name), Const(node.value))
    return Place(compiler, target).change(NUMBER, getline, source, writes=(COURSE,))


def _assign_statement(compiler: Compiler, node: Node) -> Term:
    target, source = node.children
    if source.kind == "concat" and _appends(target, source):
        return _append(compiler, target, joined(compiler, [compiler.text(part) for part in source.children[1:]]))
    if variable := plain_variable(compiler, target):
        return store(variable, compiler.value(source))
    return _assign(compiler, node)


def _append(compiler: Compiler, target: Node, addition: Term) -> Term:
    """`s = s x` in linear time: Python grows a string in place while only one local refers to it."""
    machine = compiler.machine
    most = machine.budget.limits.value_bytes

    def append(_: type, more: str, key: Value, holder: Value) -> None:
        text = holder[key]
        if type(text) is not str:
            text = str(machine.to_text(text))
        if len(text) + len(more) > most:
            machine.budget.check_size(len(text) + len(more))
        holder[key] = UNSET
        text += more
        holder[key] = text

    touch = apply(VALUE, type, compiler.value(target))  # the addition may ask whether the element exists
    return Place(compiler, target).change(VALUE, append, touch, addition)


def _appends(target: Node, source: Node) -> bool:
    if target.kind == "field" or (target.kind == "variable" and target.value.is_special):
        return False
    return target.is_like(source.children[0]) and changes_nothing(source)


def changes_nothing(node: Node) -> bool:
    if node.kind in _CHANGING or (node.kind == "builtin" and node.value not in _HARMLESS_BUILTINS):
        return False
    return all(map(changes_nothing, node.children))


def _update_statement(compiler: Compiler, node: Node) -> Term:
    target, operand = node.children
    if target.kind != "field" or not (changes_nothing(target) and changes_nothing(operand)):
        return _update(compiler, node)
    return store_field(compiler, target, operate(node.value, compiler.number(target), compiler.number(operand)))


def _postfix_statement(compiler: Compiler, node: Node) -> Term:
    if (target := node.children[0]).kind == "element":
        return _postfix(compiler, node)
    if variable := plain_variable(compiler, target):
        return _accumulate(variable, OPERATORS["+"], Const(node.value, NUMBER))
    return _update_statement(compiler, Node("update", "+", [target, Node("number", node.value)]))


def _for_in(compiler: Compiler, node: Node) -> Term:
    machine, (variable, name, statement) = compiler.machine, node.children
    from_fields = name.kind == "variable" and name.value.keyed_by_fields
    place = Place(compiler, variable)

    def for_in(places: Stream, array: Stream, body: Stream) -> Value:
        from vcli.verbs.awk.sorting import loop_values

        order = machine.to_text(machine.slots[SLOTS["PROCINFO"]].get("sorted_in", ""))
        slot, holder = next(places)
        for holder[slot] in loop_values(compiler, next(array), order, from_fields):
            if monotonic() >= machine.next_round:
                machine.tick()
            if type(jump := next(body)) is Jump and jump is not CONTINUE:
                return None if jump is BREAK else jump
        return None

    operands = [place.change(VALUE, lambda *both: both), compiler.array(name), compiler.statement(statement)]
    return Control(VALUE, for_in, operands, (CALLEES,))  # a function may set the order


BUILDERS: dict[str, Callable[[Compiler, Node], Term]] = {
    "assign": _assign,
    "update": _update,
    "postfix": _postfix,
    "getline": _getline,
}
STATEMENT_BUILDERS: dict[str, Callable[[Compiler, Node], Term]] = {
    "assign": _assign_statement,
    "update": _update_statement,
    "postfix": _postfix_statement,
    "for_in": _for_in,
}
