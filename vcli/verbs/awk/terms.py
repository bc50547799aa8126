"""What a program is compiled to: terms, which are functions applied to the results of other terms.

A term runs as a stream: an endless iterator, each `next` of which works the term out once. `map(f, a, b)` is then the
call `f(a(), b())`, with no Python frame of its own. `batches` runs the same terms over lists.
"""

from __future__ import annotations

from functools import partial
from itertools import chain, repeat, starmap
from operator import attrgetter, itemgetter, setitem

from vcli.verbs.awk.tree import VALUE
from vcli.verbs.awk.values import Array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from vcli.verbs.awk.tree import Node
    from vcli.verbs.awk.values import Value

    Stream = Iterator[Value]
    Shortcut = Callable[..., list[Value] | None]

# What a term can write, besides the slots of variables.
OUTSIDE = -1  # output, files, the random numbers
COURSE = -2  # the record, the input, a special variable, or which rule runs next
CALLEES = -3  # whatever the program's functions use

_LONGEST_NESTED = 16  # a longer chain runs as a loop
_NO_ARGUMENTS = repeat(())
_stream_of = attrgetter("stream")
_last = itemgetter(-1)


class Term:
    """`kind` is one of the types in `tree`. `writes` holds what it may change, apart from what its operands do."""

    __slots__ = ("kind", "operands", "stream", "writes")

    def __init__(self, kind: str, operands: Sequence[Term], writes: tuple[int, ...] = ()) -> None:
        self.kind, self.operands, self.writes = kind, operands, writes
        self.stream = self.over(map(_stream_of, operands))

    def over(self, streams: Iterable[Stream]) -> Stream:
        """Its stream, given those of its operands."""
        return self.stream

    def walk(self) -> Iterator[Term]:
        pending = [self]
        while pending:
            yield (term := pending.pop())
            pending += term.operands


class Const(Term):
    __slots__ = ("value",)

    def __init__(self, value: Value, kind: str = VALUE, writes: tuple[int, ...] = ()) -> None:
        self.kind, self.operands, self.writes, self.value = kind, (), writes, value
        self.stream = repeat(value)


class Load(Term):
    """A variable. With `is_array`, one that may hold an array."""

    __slots__ = ("is_array", "slot", "slots")

    def __init__(self, slots: list[Value], slot: int, kind: str = VALUE, is_array: bool = False) -> None:
        self.kind, self.operands, self.writes = kind, (), ()
        self.slots, self.slot, self.is_array = slots, slot, is_array
        self.stream = map(slots.__getitem__, repeat(slot))


class GlobalArray(Load):
    """`make` gives the array, which an unset variable turns into. From then on it is the same one."""

    __slots__ = ()

    def __init__(self, slots: list[Value], slot: int, make: Callable[[], Value]) -> None:
        Load.__init__(self, slots, slot, is_array=True)
        is_made = type(slots[slot]) is Array
        self.stream = repeat(slots[slot]) if is_made else chain.from_iterable(map(repeat, starmap(make, _NO_ARGUMENTS)))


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
        if len(operands) == 1:
            self.stream = map(function, operands[0].stream)
        elif len(operands) == 2:
            self.stream = map(function, operands[0].stream, operands[1].stream)
        else:
            self.stream = self.over(map(_stream_of, operands))

    def over(self, streams: Iterable[Stream]) -> Stream:
        return map(self.function, *streams) if self.operands else starmap(self.function, _NO_ARGUMENTS)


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
    """Replaces all that the variable in `writes` holds, by its operand: a value, or for an array a list."""

    __slots__ = ()


class Accumulate(Apply):
    """Changes `variable` by `operator` and its operand."""

    __slots__ = ("operator", "variable")
    operator: Callable[[float, float], float]
    variable: Load


class Tally(Apply):
    """Adds to an element of an array of numbers. Operands: the amount, the subscript and a GlobalArray."""

    __slots__ = ("gives_sum",)
    gives_sum: bool  # or else what the element was


class Then(Term):
    """Works out each operand, and gives the last."""

    __slots__ = ()

    def over(self, streams: Iterable[Stream]) -> Stream:
        return map(_last, zip(*streams, strict=False))


class Choice(Term):
    """Operands: a TRUTH, what to work out if it holds, and what if not."""

    __slots__ = ()

    def over(self, streams: Iterable[Stream]) -> Stream:
        condition, then, otherwise = streams
        return map(next, map([otherwise, then].__getitem__, condition))


class Control(Term):
    """`run` takes the streams of the operands, and draws on each as often as it likes."""

    __slots__ = ("run",)

    def __init__(
        self, kind: str, run: Callable[..., Value], operands: Sequence[Term], writes: tuple[int, ...] = ()
    ) -> None:
        self.kind, self.operands, self.writes, self.run = kind, operands, writes, run
        self.stream = self.over(map(_stream_of, operands))

    def over(self, streams: Iterable[Stream]) -> Stream:
        return starmap(self.run, repeat(tuple(streams)))


class Loop(Control):
    """Operands: a condition that is tested first, a body and a step."""

    __slots__ = ()


class Block(Control):
    """Statements, with the nodes that know their places in the program's text."""

    __slots__ = ("nodes",)
    nodes: Sequence[Node]


NOTHING = Const(None)


def apply(
    kind: str,
    function: Callable[..., Value],
    *operands: Term,
    shortcut: Shortcut | None = None,
    size: Callable[[Value], int] | None = None,
) -> Term:
    """For a function that changes nothing, and whose result only a special variable can sway."""
    return Apply(kind, function, operands, (), shortcut, size)


def effect(kind: str, function: Callable[..., Value], *operands: Term, writes: tuple[int, ...] = ()) -> Apply:
    """For any other function. It may change the arrays that it is given."""
    return Apply(kind, function, operands, (OUTSIDE, *writes))


def folding(term: Apply, fold: Callable[..., None], is_sound: object = True) -> Term:
    if is_sound:
        term.fold = fold
    return term


def store(variable: Load, value: Term) -> Overwrite:
    return Overwrite(VALUE, partial(setitem, variable.slots, variable.slot), (value,), (variable.slot,))


def then(*terms: Term) -> Term:
    parts = [part for term in terms for part in (term.operands if type(term) is Then else [term])]
    return Then(parts[-1].kind, parts) if len(parts) > 1 else parts[0]


def choose(kind: str, conditions: Sequence[Term], branches: Sequence[Term]) -> Term:
    """The branch of the first condition that holds, or else the last."""
    if len(conditions) > _LONGEST_NESTED:
        return Control(kind, partial(_first_that_holds, len(conditions)), [*conditions, *branches])
    chosen = branches[-1]
    for at in reversed(range(len(conditions))):
        chosen = Choice(kind, (conditions[at], branches[at], chosen))
    return chosen


def _first_that_holds(count: int, *streams: Stream) -> Value:
    for at in range(count):
        if next(streams[at]):
            return next(streams[count + at])
    return next(streams[-1])
