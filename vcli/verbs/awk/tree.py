"""The parsed program. It holds no state of a run, so runs and threads share it."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

NUMBER = "number"  # a float
NUMERIC = "numeric"  # a float, or UNSET
TEXT = "text"  # a str that counts as a string
FIELD = "field"  # a plain str that counts as an Input
TRUTH = "truth"  # a bool, which stands for 1 or 0
VALUE = "value"  # known only when it runs

# Name: the least and the most arguments.
BUILTINS = {
    **dict.fromkeys("rand systime".split(), (0, 0)),
    **dict.fromkeys("length srand fflush".split(), (0, 1)),
    **dict.fromkeys("sin cos exp log sqrt int tolower toupper system compl strtonum".split(), (1, 1)),
    **dict.fromkeys("isarray typeof mkbool".split(), (1, 1)),
    **dict.fromkeys("close mktime".split(), (1, 2)),
    **dict.fromkeys("asort asorti".split(), (1, 3)),
    **dict.fromkeys("atan2 index lshift rshift".split(), (2, 2)),
    **dict.fromkeys("substr sub gsub match".split(), (2, 3)),
    **dict.fromkeys("split patsplit".split(), (2, 4)),
    **dict.fromkeys("and or xor".split(), (2, 1 << 30)),
    "gensub": (3, 4),
    "sprintf": (0, 1 << 30),
    "strftime": (0, 3),
}

# The variables that awk itself reads or sets. They take the first slots, in this order.
SPECIAL_SCALARS = (
    "NR FNR NF FILENAME FS OFS ORS RS RT SUBSEP CONVFMT OFMT RSTART RLENGTH "
    "FPAT FIELDWIDTHS IGNORECASE ARGC ARGIND ERRNO"
).split()
SPECIAL_ARRAYS = ["ARGV", "ENVIRON", "PROCINFO"]
SLOTS = {name: slot for slot, name in enumerate(SPECIAL_SCALARS + SPECIAL_ARRAYS)}


class ProgramError(Exception):
    """A fault in the program's text, at `offset`. With `pointed`, the message shows the line and points at it."""

    def __init__(self, message: str, offset: int, pointed: bool = False) -> None:
        super().__init__(message)
        self.offset = offset
        self.pointed = pointed


class Node:
    """An expression or a statement. `offset` is its place in the program's text.

    kind                      value                    children
    number, string, regex     the constant
    typed_regex               the pattern of @/.../
    variable                  a name, then a Variable
    field                     a number written out     index
    element, in                                        array, subscript
    subscripts                                         the parts of `i, j`
    assign                                             target, source
    update                    the operator             target, operand           also `++x`
    postfix                   1.0 or -1.0              target
    arithmetic                the operators            the operands, taken from left to right
    compare                   the operator             left, right
    match                                              subject, pattern
    concat, and, or, not, negate, plus                 the operands
    conditional, if                                    each condition and its branch, then the last branch
    call, builtin             the name                 the arguments
    indirect                                           the name's variable, the arguments
    getline                   "", "<", "|" or "|&"     target, source
    print, printf             "", ">", ">>", "|", "|&" destination, the arguments
    block                                              the statements
    loop                      whether it tests first   condition, body, step
    for_in                                             variable, array, body
    switch                                             subject, then a label and a block for each case
    range                                              first, last
    delete                                             an element
    clear                                              an array
    exit, return                                       the value
    break, continue, next, nextfile

    A part that was left out is the node ABSENT.
    """

    __slots__ = ("children", "kind", "offset", "value")

    def __init__(self, kind: str, value: Any = None, children: Sequence[Node] = (), offset: int = 0) -> None:
        self.kind = kind
        self.value = value
        self.children = children
        self.offset = offset

    def is_like(self, other: Node) -> bool:
        if (self.kind, self.value, len(self.children)) != (other.kind, other.value, len(other.children)):
            return False
        return all(map(Node.is_like, self.children, other.children))


ABSENT = Node("absent")
WHOLE_RECORD = Node("field", 0, [Node("number", 0.0)])
TARGETS = ("variable", "field", "element")


class Variable:
    """Where a name lives, and how it is used. One that is used in both ways is checked as the program runs.

    is_inspected:    it is given to length, isarray or typeof, which can tell an empty array from an unused name.
    keyed_by_fields: a field is among its subscripts.
    may_hold_text:   the program may give it, or one of its elements, something other than a number.
    """

    __slots__ = (
        "as_array",
        "as_scalar",
        "is_inspected",
        "is_local",
        "is_special",
        "keyed_by_fields",
        "may_hold_text",
        "name",
        "slot",
    )

    def __init__(self, name: str, slot: int, is_local: bool) -> None:
        self.name = name
        self.slot = slot
        self.is_local = is_local
        self.as_array = name in SPECIAL_ARRAYS
        self.as_scalar = self.is_special = slot < len(SPECIAL_SCALARS)
        self.may_hold_text = is_local or name in SLOTS
        self.is_inspected = self.keyed_by_fields = False

    @property
    def is_only_array(self) -> bool:
        return self.as_array and not self.as_scalar

    @property
    def is_array_from_the_start(self) -> bool:
        return self.is_only_array and not (self.is_local or self.is_inspected)


class Function:
    """Its parameters have slots beside the globals. A call saves what they hold, and puts that back at its end."""

    __slots__ = ("body", "parameters", "slots")

    def __init__(self, names: list[str], first_slot: int, body: Node) -> None:
        self.parameters = {name: Variable(name, slot, True) for slot, name in enumerate(names, first_slot)}
        self.slots = slice(first_slot, first_slot + len(names))
        self.body = body


class Program:
    """`sections` holds the statements of BEGIN, END, BEGINFILE, ENDFILE and "main", where a rule is an `if`."""

    __slots__ = ("assigned_fields", "functions", "globals", "nests_arrays", "sections", "slot_count", "warnings")

    def __init__(self) -> None:
        self.sections: dict[str, list[Node]] = {}
        self.functions: dict[str, Function] = {}
        self.globals: dict[str, Variable] = {}
        self.slot_count = len(SLOTS)
        self.assigned_fields: set[int | None] = set()  # None for one whose number is worked out
        self.nests_arrays = False
        self.warnings: list[tuple[str, int]] = []
