"""What a program is compiled to: terms, which are functions applied to the results of other terms.

A term runs as a stream: an endless iterator, each `next` of which works the term out once. `map(f, a, b)` is then the
call `f(a(), b())`, with no Python frame of its own. `batches` runs the same terms over lists.
"""

from __future__ import annotations

from functools import partial
from itertools import repeat, starmap
from operator import itemgetter, setitem

from vcli.verbs.awk.tree import VALUE
from vcli.verbs.awk.values import Array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from vcli.verbs.awk.values import Value

    Stream = Iterator[Value]
    Shortcut = Callable[..., list[Value] | None]

# What a term can write, besides the slots of variables.
OUTSIDE = -1  # output, files, the random numbers
COURSE = -2  # the record, the input, a special variable, or which rule runs next
CALLEES = -3  # whatever the program's functions use

_LONGEST_NESTED = 16  # a longer chain runs as a loop


class Term:
    """`kind` is one of the types in `tree`. `writes` holds what it may change, apart from what its operands do."""

    __slots__ = ("kind", "operands", "writes")

    def __init__(self, kind: str, operands: Sequence[Term] = (), writes: tuple[int, ...] = ()) -> None:
        self.kind = kind
        self.operands = operands
        self.writes = writes

    def over(self, streams: Sequence[Stream]) -> Stream:
        """Its stream, given those of its operands."""
        raise NotImplementedError

    def stream(self) -> Stream:
        return self.over([operand.stream() for operand in self.operands])

    def walk(self) -> Iterator[Term]:
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending += term.operands


class Const(Term):
    __slots__ = ("value",)

    def __init__(self, value: Value, kind: str = VALUE, writes: tuple[int, ...] = ()) -> None:
        self.kind, self.operands, self.writes, self.value = kind, (), writes, value

    def over(self, streams: Sequence[Stream]) -> Stream:
        return repeat(self.value)


class Load(Term):
    """A variable. With `is_array`, one that may hold an array."""

    __slots__ = ("is_array", "slot", "slots")

    def __init__(self, slots: list[Value], slot: int, kind: str = VALUE, is_array: bool = False) -> None:
        self.kind, self.operands, self.writes = kind, (), ()
        self.slots, self.slot, self.is_array = slots, slot, is_array

    def over(self, streams: Sequence[Stream]) -> Stream:
        return map(self.slots.__getitem__, repeat(self.slot))


class GlobalArray(Load):
    """`make` gives the array, which an unset variable turns into. From then on it is the same one."""

    __slots__ = ("make",)
    make: Callable[[], Value]

    def over(self, streams: Sequence[Stream]) -> Stream:
        return repeat(array) if type(array := self.slots[self.slot]) is Array else starmap(self.make, repeat(()))


class Apply(Term):
    """`function` of the operands, which are worked out from left to right.

    shortcut: takes a list for each operand, and gives what mapping `function` would, or None to decline. It never
              accepts operands on which `function` would change something.
    size:     measures a result, where that can be much longer than the operands.
    fold:     for a change that cannot fail. It takes lists as `shortcut` does, and makes all the changes.
    """

    __slots__ = ("fold", "function", "shortcut", "size")

    def __init__(
        self,
        kind: str,
        function: Callable[..., Value],
        operands: Sequence[Term],
        writes: tuple[int, ...] = (),
        shortcut: Shortcut | None = None,
        size: Callable[[Value], int] | None = None,
    ) -> None:
        self.kind, self.operands, self.writes = kind, operands, writes
        self.function, self.shortcut, self.size = function, shortcut, size
        self.fold: Callable[..., None] | None = None

    def over(self, streams: Sequence[Stream]) -> Stream:
        return map(self.function, *streams) if streams else starmap(self.function, repeat(()))


class Element(Apply):
    """Operands: an array and a subscript. Reading creates the element."""

    __slots__ = ()


class Field(Apply):
    """The text of the field `number`, or else of the one that its operand names. As a VALUE, what was assigned."""

    __slots__ = ("number",)
    number: int | None


class FieldCount(Apply):
    __slots__ = ()


class StoreField(Apply):
    """Operands: a value and a field's number."""

    __slots__ = ()


class Overwrite(Apply):
    """Replaces all that the variable in `writes` holds, by its last operand: a value, or for an array a list."""

    __slots__ = ()


class Accumulate(Apply):
    """Changes a variable by its first operand. For a list of those, `running` gives each value for `store`."""

    __slots__ = ("running", "store")
    running: Callable[[list[float]], list[float]]
    store: Term


class Then(Term):
    """Works out each operand, and gives the last."""

    __slots__ = ()

    def over(self, streams: Sequence[Stream]) -> Stream:
        return map(itemgetter(-1), zip(*streams, strict=False))


class Choice(Term):
    """Operands: a TRUTH, what to work out if it holds, and what if not."""

    __slots__ = ()

    def over(self, streams: Sequence[Stream]) -> Stream:
        condition, then, otherwise = streams
        return map(next, map([otherwise, then].__getitem__, condition))


class Control(Term):
    """`run` takes the streams of the operands, and draws on each as often as it likes."""

    __slots__ = ("run",)

    def __init__(
        self, kind: str, run: Callable[..., Value], operands: Sequence[Term], writes: tuple[int, ...] = ()
    ) -> None:
        self.kind, self.operands, self.writes, self.run = kind, operands, writes, run

    def over(self, streams: Sequence[Stream]) -> Stream:
        return starmap(self.run, repeat(tuple(streams)))


class Block(Control):
    """Statements, each with its place in the program's text."""

    __slots__ = ("offsets",)
    offsets: list[int]


NOTHING = Const(None)


def apply(
    kind: str,
    function: Callable[..., Value],
    *operands: Term,
    shortcut: Shortcut | None = None,
    size: Callable[[Value], int] | None = None,
) -> Term:
    """For a function that changes nothing, and whose result only a special variable can sway."""
    return lifted(Apply(kind, function, operands, (), shortcut, size))


def effect(kind: str, function: Callable[..., Value], *operands: Term, writes: tuple[int, ...] = ()) -> Term:
    """For any other function. It may change the arrays that it is given."""
    arrays = [operand.slot for operand in operands if isinstance(operand, Load) and operand.is_array]
    return lifted(Apply(kind, function, operands, (OUTSIDE, *writes, *arrays)))


def folding(term: Term, fold: Callable[..., None], is_sound: object = True) -> Term:
    if is_sound and type(term) is Apply:
        term.fold = fold
    return term


def store(variable: Load, value: Term) -> Term:
    return lifted(Overwrite(VALUE, setitem, [Const(variable.slots), Const(variable.slot), value], (variable.slot,)))


def then(*terms: Term) -> Term:
    parts = [part for term in terms for part in (term.operands if type(term) is Then else [term])]
    return Then(parts[-1].kind, parts) if len(parts) > 1 else parts[0]


def choose(kind: str, conditions: Sequence[Term], branches: Sequence[Term]) -> Term:
    """The branch of the first condition that holds, or else the last."""
    if len(conditions) > _LONGEST_NESTED:
        return Control(kind, partial(_first_that_holds, len(conditions)), [*conditions, *branches])
    chosen = branches[-1]
    for condition, branch in reversed(list(zip(conditions, branches, strict=False))):
        chosen = lifted(Choice(kind, [condition, branch, chosen]))
    return chosen


def _first_that_holds(count: int, *streams: Stream) -> Value:
    for at in range(count):
        if next(streams[at]):
            return next(streams[count + at])
    return next(streams[-1])


def lifted(term: Term) -> Term:
    """With the stores that it begins with, as in `(n = split(...)) > 1`, made statements ahead of it."""
    for at, operand in enumerate(term.operands):
        if type(operand) is Then:
            term.operands = [*term.operands[:at], operand.operands[-1], *term.operands[at + 1 :]]
            return Then(term.kind, [*operand.operands[:-1], term])
        if type(operand) is not Const or type(term) is Choice:
            break
    return term
