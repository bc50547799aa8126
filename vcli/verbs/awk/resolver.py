"""Gives each name a slot, and works out which names are arrays."""

from __future__ import annotations

from vcli.verbs.awk.tree import SLOTS, Node, Program, ProgramError, Variable

# A node's kind, or a builtin's name as in `match()`: the positions of its children that are arrays.
_ARRAY_POSITIONS = {
    "element": (0,),
    "in": (0,),
    "clear": (0,),
    "for_in": (1,),
    "split()": (1, 3),
    "patsplit()": (1, 3),
    "match()": (2,),
    "asort()": (0, 1),
    "asorti()": (0, 1),
}
_TARGET_POSITIONS = {"assign": 0, "update": 0, "postfix": 0, "getline": 0, "for_in": 0, "sub()": 2, "gsub()": 2}
_INSPECTIONS = frozenset(["length()", "isarray()", "typeof()"])
_NUMBERS = frozenset("number arithmetic negate plus update postfix compare length int index split".split())
_READ_ARRAYS = frozenset(["element", "in", "clear", "for_in"])
_CALLS = ("call", "indirect")
_TAKES_ARRAYS = frozenset([*_ARRAY_POSITIONS, *_INSPECTIONS, *_CALLS])
_NOT_IMPLEMENTED = ("SYMTAB", "FUNCTAB")


def resolve(program: Program) -> Program:
    """Replace each name in the tree with its Variable."""
    resolver = _Resolver(program)
    for statements in program.sections.values():
        resolver.visit(Node("block", None, statements), {})
    for function in program.functions.values():
        resolver.visit(function.body, function.parameters)
    resolver.spread_arrays()
    return program


def _may_hold_text(target: Node) -> None:
    while target.kind == "element":
        target = target.children[0]
    if target.kind == "variable":
        target.value.may_hold_text = True


class _Resolver:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._passed: dict[Variable, list[Variable]] = {}  # between arguments and parameters, both ways

    def visit(self, node: Node, scope: dict[str, Variable]) -> None:
        kind, children = node.kind, node.children
        if kind == "builtin":
            kind = f"{node.value}()"
        for child in children:
            if child.kind == "variable":
                name = child.value
                child.value = variable = scope.get(name) or self._program.globals.get(name) or self._new_global(child)
                if kind not in _TAKES_ARRAYS:
                    variable.as_scalar = True
                elif kind in _INSPECTIONS:
                    variable.is_inspected = name not in SLOTS
                elif kind in _CALLS:
                    variable.may_hold_text = True
                elif children.index(child) in _ARRAY_POSITIONS[kind]:
                    variable.as_array = True
                    variable.may_hold_text |= kind not in _READ_ARRAYS
                else:
                    variable.as_scalar = True
            elif child.children or child.kind == "call":
                self.visit(child, scope)
                if child.kind == "element" and (
                    kind in _CALLS or (kind in _ARRAY_POSITIONS and children.index(child) in _ARRAY_POSITIONS[kind])
                ):
                    _may_hold_text(child)  # it may become an array
        if kind == "element":
            if children[0].kind == "element":
                self._program.nests_arrays = True
            elif children[1].kind == "field":
                children[0].value.keyed_by_fields = True
        elif kind in _TARGET_POSITIONS:
            target = children[_TARGET_POSITIONS[kind]]
            if target.kind == "field" and target.value != 0:
                self._program.assigned_fields.add(target.value)
            source = children[1] if kind == "assign" else node
            if (source.value if source.kind == "builtin" else source.kind) not in _NUMBERS:
                _may_hold_text(target)
        elif kind == "call":
            self._connect(node)

    def spread_arrays(self) -> None:
        """What is passed to an array is one, and so is what an array is passed to."""
        pending = [variable for variable in self._passed if variable.as_array]
        while pending:
            for other in self._passed[pending.pop()]:
                if not other.as_array and not other.is_special:
                    other.as_array = True
                    pending.append(other)

    def _new_global(self, node: Node) -> Variable:
        program, name = self._program, node.value
        if name in program.functions:
            raise ProgramError(
                f"error: function `{name}' called with space between name and `(',\nor used as a variable or an array",
                node.offset,
            )
        if name in _NOT_IMPLEMENTED:
            raise ProgramError(f"error: {name} is not implemented", node.offset)
        program.globals[name] = variable = Variable(name, SLOTS.get(name, program.slot_count), False)
        program.slot_count += name not in SLOTS
        return variable

    def _connect(self, call: Node) -> None:
        if not (function := self._program.functions.get(call.value)):
            return  # an error only if the call is reached
        if len(call.children) > len(function.parameters):
            warning = f"function `{call.value}' called with more arguments than declared"
            self._program.warnings.append((warning, call.offset))
        for argument, parameter in zip(call.children, function.parameters.values(), strict=False):
            if argument.kind == "variable":
                self._passed.setdefault(argument.value, []).append(parameter)
                self._passed.setdefault(parameter, []).append(argument.value)
