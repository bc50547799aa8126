"""Turns a tree into terms that are bound to one Machine.

Each expression is built in the type that it is known to have, and converted only where its use needs another.
"""

from __future__ import annotations

from functools import cache, partial

from vcli.verbs.awk import assignments, expressions, functions, printing, shortcuts, statements
from vcli.verbs.awk.terms import Apply, Const, GlobalArray, Load, Then, apply, effect, then
from vcli.verbs.awk.tree import FIELD, NUMBER, NUMERIC, SLOTS, TEXT, TRUTH, VALUE
from vcli.verbs.awk.values import UNSET, Array, Fatal, Input, new_array, to_number, to_truth

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.terms import Term
    from vcli.verbs.awk.tree import Node, Variable
    from vcli.verbs.awk.values import Value

_EXPRESSIONS = expressions.BUILDERS | assignments.BUILDERS | functions.BUILDERS
_STATEMENTS = statements.BUILDERS | assignments.STATEMENT_BUILDERS | printing.BUILDERS


class Compiler:
    """`case_can_vary` says that IGNORECASE may be set, so that no regex can be chosen ahead of its use."""

    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        program = machine.program
        self._given = {text.partition("=")[0] for text in (*machine.call.options.assign, *machine.call.args)}
        if "ARGV" in program.globals:
            self._given.update(program.globals, ["IGNORECASE"])
        self.case_can_vary = "IGNORECASE" in program.globals or "IGNORECASE" in self._given
        self._scalars: dict[Variable, Load] = {}  # a term has no state, so its uses can share it
        self._arrays: dict[Variable, GlobalArray] = {}
        self._texts: dict[Term, Term] = {}
        self._settings: dict[str, Load] = {}
        self.fields: dict[int | None, Term] = {}
        self.functions = {name: functions.Routine(machine, function) for name, function in program.functions.items()}
        for name, routine in self.functions.items():
            routine.define(self.statement(program.functions[name].body))

    def statement(self, node: Node) -> Term:
        """Its result is of no account, unless it is a Jump."""
        self.machine.budget.tick()
        if build := _STATEMENTS.get(node.kind):
            return build(self, node)
        term = self.typed(node, result_matters=False)
        if type(term) is Then and type(term.operands[-1]) is Load:
            return then(*term.operands[:-1])
        return term

    def typed(self, node: Node, result_matters: bool = True) -> Term:
        if node.kind == "variable" and node.value in self._scalars:
            return self._scalars[node.value]
        if node.kind == "builtin":
            return _builder_of_builtins()(self, node, result_matters)
        return _EXPRESSIONS[node.kind](self, node)

    def value(self, node: Node) -> Term:
        term = self.typed(node)
        return self.as_value(term) if term.kind in (FIELD, TRUTH) else term

    def as_value(self, term: Term) -> Term:
        if term.kind == FIELD:
            return apply(VALUE, Input, term, shortcut=self.machine.inputs.column)
        return self.as_number(term) if term.kind == TRUTH else term

    def number(self, node: Node) -> Term:
        term = self.typed(node)
        return term if term.kind == NUMBER else self.as_number(term)

    def as_number(self, term: Term) -> Term:
        if term.kind == NUMBER:
            return term
        if term.kind in (TRUTH, NUMERIC):
            return apply(NUMBER, float, term)
        numbers = self.machine.numbers
        if term.kind == VALUE:
            return apply(NUMBER, to_number, term, shortcut=partial(shortcuts.numbers_of_values, numbers))
        return apply(NUMBER, numbers.__getitem__, term, shortcut=numbers.column)

    def text(self, node: Node) -> Term:
        if node.kind == "field":
            return expressions.field(self, node, FIELD)
        term = self.typed(node)
        if term.kind == TEXT:
            return term
        if term not in self._texts:
            self._texts[term] = self.as_text(term)
        return self._texts[term]

    def printed(self, node: Node) -> Term:
        """As `text`, but a number is written by OFMT."""
        return self.as_text(self.typed(node), self.machine.to_printed)

    def as_text(self, term: Term, convert: Callable[[Value], str] | None = None) -> Term:
        if term.kind in (TEXT, FIELD):
            return term
        if term.kind == TRUTH:
            return apply(TEXT, ["0", "1"].__getitem__, term)
        convert = convert or self.machine.to_text
        if type(term) is Const and term.value.is_integer():
            return Const(convert(term.value), TEXT)
        return Apply(TEXT, convert, (term,), (), self.machine.texts_of, len)

    def truth(self, node: Node) -> Term:
        term = self.typed(node)
        return term if term.kind == TRUTH else self.as_truth(term)

    def as_truth(self, term: Term) -> Term:
        if term.kind == TRUTH:
            return term
        return apply(TRUTH, to_truth, self.as_value(term)) if term.kind in (FIELD, VALUE) else apply(TRUTH, bool, term)

    def regex(self, node: Node) -> Term:
        if node.kind == "regex" and not self.case_can_vary:
            return Const(self.machine.regex(node.value))
        return apply(VALUE, self.machine.regex, Const(node.value) if node.kind == "regex" else self.text(node))

    def kind_held_by(self, variable: Variable) -> str:
        """The type of a scalar, or of an array's elements."""
        return VALUE if variable.may_hold_text or variable.name in self._given else NUMERIC

    def scalar(self, variable: Variable) -> Load:
        if variable not in self._scalars:
            kind = NUMBER if variable.name in ("NR", "FNR") else self.kind_held_by(variable)
            self._scalars[variable] = Load(self.machine.slots, variable.slot, kind)
        return self._scalars[variable]

    def temporary(self, kind: str = VALUE, initial: Value = None) -> Load:
        """A variable without a name. No call may come between storing in it and reading it."""
        self.machine.slots.append(initial)
        return Load(self.machine.slots, len(self.machine.slots) - 1, kind)

    def setting(self, name: str) -> Load:
        """The text of a special variable such as OFS."""
        if name not in self._settings:
            self._settings[name] = Load(self.machine.texts, SLOTS[name], TEXT)
        return self._settings[name]

    def array(self, node: Node) -> Term:
        """A variable or an element that is still unset becomes an array here."""
        if node.kind == "variable":
            slots, variable = self.machine.slots, node.value
            if variable in self._arrays:
                return self._arrays[variable]
            make = partial(_array_in, f"scalar `{variable.name}'", slots, variable.slot)
            if variable.is_local:
                return effect(VALUE, make, writes=(variable.slot,))
            self._arrays[variable] = array = GlobalArray(slots, variable.slot, make)
            return array
        if node.kind != "element":
            raise Fatal("attempt to use a scalar value as array")
        find = partial(_array_in, "a scalar element")
        return effect(VALUE, find, self.array(node.children[0]), self.text(node.children[1]))


@cache
def _builder_of_builtins() -> Callable[[Compiler, Node, bool], Term]:
    from vcli.verbs.awk.builtins import build

    return build


def _array_in(name: str, holder: Value, key: int | str) -> Value:
    if type(array := holder[key]) is not Array:
        if array is not UNSET:
            raise Fatal(f"attempt to use {name} as an array")
        array = holder[key] = new_array()
    return array
