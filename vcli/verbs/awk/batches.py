"""Runs the rules' terms on a batch of records. It knows what a term reads and writes, and nothing of what it means.

A term that changes nothing, and reads nothing that the batch changes, is worked out for all rows at once, as a list.
What is left of each statement becomes a step: a stream over those lists. The steps then run record by record, so
every change is made by the same function, and in the same order, as without a batch.
"""

from __future__ import annotations

from collections import defaultdict
from copy import copy
from functools import partial
from itertools import accumulate, compress, islice, repeat
from operator import add, itemgetter, length_hint, not_

from vcli.verbs.awk.reading import ERRNO, FNR, NR
from vcli.verbs.awk.rows import Rows
from vcli.verbs.awk.shortcuts import MOST_TEXT, is_uniform
from vcli.verbs.awk.statements import NEXT
from vcli.verbs.awk.steps import Step, run_steps
from vcli.verbs.awk.terms import (
    CALLEES,
    COURSE,
    OUTSIDE,
    Accumulate,
    Apply,
    Block,
    Choice,
    Const,
    Control,
    Element,
    Field,
    FieldCount,
    GlobalArray,
    Load,
    Overwrite,
    StoreField,
    Then,
    store,
    then,
)
from vcli.verbs.awk.tree import FIELD
from vcli.verbs.awk.values import Array, Fatal, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.rows import Column
    from vcli.verbs.awk.terms import Stream, Term

_LONGEST_REST = 32  # batches
_MOST_TERMS = 2000
_MOST_PATHS = 32
_MOST_FIELDS = 200
_LONGEST_SHARED = 256  # characters in a value that every row is given


class _Unsuited(Exception):
    """A record reaches what needs it to be the current one. Nothing has been changed."""


class BatchRunner:
    """After each failure in a row it rests for twice as long, so that an unsuited program pays little."""

    def __init__(self, machine: Machine, rules: Term, functions: Sequence[Term]) -> None:
        self._machine = machine
        self._callees = {slot for body in functions for term in body.walk() for slot in _used_by_callee(term)}
        self._varying: set[int] = set()
        self._shared: set[int] = set()
        self._rest = self._next_rest = 0
        terms = list(rules.walk())
        self._is_too_large = machine.budget.limits.value_bytes < MOST_TEXT or len(terms) > _MOST_TERMS
        self._rules = rules if self._is_too_large else _prepared(rules)
        numbers = [getattr(term, "number", None) for term in terms if type(term) in (Field, FieldCount, StoreField)]
        self._highest = -1 if None in numbers else max(filter(None, numbers), default=-1)

    def run(self, records: list[str]) -> bool:
        """Run the rules on all the records, or else change nothing and give False. `$0` is left as it was."""
        if self._rest or self._is_too_large:
            self._rest = max(self._rest - 1, 0)
            return False
        try:
            plan = self._plan(Rows(self._machine, records, range(len(records)), self._highest))
        except (_Unsuited, Fatal):
            self._rest, self._next_rest = self._next_rest, min(2 * self._next_rest + 1, _LONGEST_REST)
            return False
        self._next_rest = 0
        run_steps(self._machine, plan.finish(), len(records))
        return True

    def _plan(self, rows: Rows) -> _Plan:
        """Guesses that this batch changes what the last one did, and tries again if a guess turns out wrong."""
        varying = self._varying
        while True:
            plan = _Plan(self._machine, varying | {ERRNO}, self._shared, self._callees)
            rows.known.clear()
            plan.add(self._rules, rows, 0)
            shared = {slot for slot in plan.accumulated if len(plan.writers[slot]) > 1}
            if plan.relied_on.isdisjoint(plan.writers) and not shared:
                self._varying = set(plan.writers)
                return plan
            varying = varying.union(plan.writers)
            self._shared |= shared


def _prepared(term: Term) -> Term:
    """A copy with the stores that a term begins with, as in `(n = split(...)) > 1`, made statements ahead of it.

    An effect's `writes` now names the arrays that it is given.
    """
    if not term.operands:
        return term
    operands = list(map(_prepared, term.operands))
    if type(term) is Then:
        return then(*operands)
    term = copy(term)
    term.operands = operands
    if OUTSIDE in term.writes:
        term.writes += tuple(operand.slot for operand in operands if isinstance(operand, Load) and operand.is_array)
    for at, operand in enumerate(operands) if not isinstance(term, Control) else ():
        if type(operand) is Then:
            *stores, operands[at] = operand.operands
            return Then(term.kind, [*stores, term])
        if type(operand) is not Const or type(term) is Choice:
            break
    return term


def _used_by_callee(term: Term) -> tuple[int, ...]:
    if isinstance(term, Load):
        return (COURSE,) if term.slot in (NR, FNR) else (term.slot,)
    return (COURSE,) if type(term) in (Field, FieldCount) else term.writes


class _Plan:
    """
    varying:     the slots that are taken to change during the batch.
    relied_on:   those that were taken not to.
    shared:      those that are taken to be changed by several steps.
    accumulated: those that were taken to be changed by only one.
    writers:     by slot, the numbers of the steps that may change it.
    """

    def __init__(self, machine: Machine, varying: set[int], shared: set[int], callees: set[int]) -> None:
        self._machine = machine
        self._varying = varying
        self._shared = shared
        self._callees = callees
        self.relied_on: set[int] = set()
        self.accumulated: set[int] = set()
        self.writers: defaultdict[int, set[int]] = defaultdict(set)
        self._readers: defaultdict[int, set[int]] = defaultdict(set)  # likewise, those that may look at what it holds
        self._steps: list[Step] = []
        self._last_stores: dict[int, tuple[int, Step]] = {}  # by step: its slot, and the step for its last row alone
        self._folds: dict[int, tuple[list[int], Callable[[], None]]] = {}  # by step: its arrays, and all its changes
        self._pieces: dict[tuple[int, str], tuple[Column, Column | None]] = {}

    def finish(self) -> list[Step]:
        """Makes the changes whose order cannot show, and gives the steps that are left."""
        steps = dict(enumerate(self._steps))
        for at, (slot, last) in self._last_stores.items():
            if slot not in self._readers:
                steps[at] = last
        for at, (arrays, fold) in sorted(self._folds.items(), key=lambda item: not item[1][0]):
            is_alone = all(self._readers[slot] | self.writers[slot] == {at} for slot in arrays)
            if is_alone and (arrays or steps.keys() <= {at, *self._last_stores}):  # no error may come between prints
                fold()
                del steps[at]
        return list(steps.values())

    def add(self, term: Term, rows: Rows, offset: int) -> list[Rows]:
        """Plan a statement. Gives the rows that carry on, in a group for each way that their fields were assigned."""
        if not rows or (type(term) is Const and term.value is NEXT):
            return []
        if type(term) is Block or type(term) is Then:
            paths = [rows]
            places = [node.offset for node in term.nodes] if type(term) is Block else repeat(offset)
            for part, place in zip(term.operands, places, strict=False):
                paths = [after for before in paths for after in self.add(part, before, place)]
                if len(paths) > _MOST_PATHS:
                    raise _Unsuited
            return paths
        if type(term) is Choice:
            return self._add_choice(term, rows, offset)
        if type(term) is StoreField:
            values, numbers, _ = self._operands(term, rows)
            if type(values) is not list or type(numbers) is not list or (number := _field_number(numbers)) is None:
                raise _Unsuited
            return [rows.with_field(number, values)]
        if type(term) is Overwrite:
            self._add_overwrite(term, self._operands(term, rows), rows, offset)
        elif type(term) is Accumulate or (type(term) is Apply and term.fold):
            self._add_change(term, self._operands(term, rows), rows, offset)
        else:
            self._forget(term, rows)
            if type(result := self._evaluate(term, rows)) is not list:
                self._steps.append(Step(iter(result), rows.positions, offset))
        return [rows]

    def _add_choice(self, term: Choice, rows: Rows, offset: int) -> list[Rows]:
        condition, branch, otherwise = term.operands
        self._forget(condition, rows)
        if type(mask := self._evaluate(condition, rows)) is not list:
            self._forget(term, rows)
            self._steps.append(Step(self._by_row(term, rows, iter(mask)), rows.positions, offset))
            return [rows]
        if (chosen := rows.select(mask)) is rows or not chosen:
            return self.add(branch if chosen else otherwise, rows, offset)
        paths = self.add(branch, chosen, offset)
        if paths != [chosen] or type(otherwise) is not Const or otherwise.writes:
            others = rows.select(list(map(not_, mask)))
            paths += self.add(otherwise, others, offset)
            if paths != [chosen, others]:
                return paths
        self._forget(term, rows)
        return [rows]

    def _add_overwrite(self, term: Term, operands: Sequence[Column | Stream], rows: Rows, offset: int) -> None:
        (slot,), at = term.writes, len(self._steps)
        self.writers[slot].add(at)
        rows.known.pop(slot, None)
        if columns := _all_lists(operands):
            rows.known[slot] = columns[-1]
            last = term.over([iter(column[-1:]) for column in columns])
            self._last_stores[at] = slot, Step(last, rows.positions[-1:], offset)
        self._steps.append(Step(term.over(list(map(iter, operands))), rows.positions, offset))

    def _add_change(self, term: Apply, operands: list[Column | Stream], rows: Rows, offset: int) -> None:
        self._forget(term, rows)
        if type(term) is Accumulate and (columns := _all_lists(operands)) and term.writes[0] not in self._shared:
            self.accumulated.update(term.writes)
            totals = accumulate(columns[0], term.operator, initial=to_number(next(term.variable.stream)))
            self._add_overwrite(store(term.variable, term), [list(totals)[1:]], rows, offset)
            return
        arrays = [operand.slot for operand in term.operands if type(operand) is GlobalArray]
        given = [*operands[:-1], [self._machine.slots[arrays[0]]]] if arrays else operands
        if term.fold and (columns := _all_lists(given)):
            self._folds[len(self._steps)] = arrays, partial(term.fold, *columns)
        self._steps.append(Step(self._in_turn(term, list(map(iter, operands))), rows.positions, offset))

    def _operands(self, term: Term, rows: Rows) -> list[Column | Stream]:
        for operand in term.operands:
            self._forget(operand, rows)
        return [self._evaluate(operand, rows) for operand in term.operands]

    def _forget(self, term: Term, rows: Rows) -> None:
        """What `term` may assign is no longer known."""
        for part in term.walk() if rows.known else ():
            for slot in self._slots_of(part) if type(part) is not Element else ():
                rows.known.pop(slot, None)

    def _slots_of(self, term: Term) -> set[int]:
        return self._callees.union(term.writes) if CALLEES in term.writes else set(term.writes)

    def _evaluate(self, term: Term, rows: Rows) -> Column | Stream:
        """A list of the term's results, or else a stream that has to be drawn on once for each row, in its turn."""
        if not rows:
            return []
        if (column := self._given(term, rows)) is not None:
            return column
        if isinstance(term, Control):
            return self._by_row(term, rows)
        if type(term) is not Choice:
            operands = [self._evaluate(operand, rows) for operand in term.operands]
        elif type(mask := self._evaluate(term.operands[0], rows)) is list:
            if all(mask) or not any(mask):
                return self._evaluate(term.operands[1 if mask[0] else 2], rows)
            branches = zip(term.operands[1:], (mask, list(map(not_, mask))), strict=True)
            operands = [mask, *[self._evaluate(branch, rows.select(chosen)) for branch, chosen in branches]]
        else:
            return self._by_row(term, rows, iter(mask))
        if (columns := _all_lists(operands)) and (column := self._at_once(term, columns)) is not None:
            return column
        return self._in_turn(term, list(map(iter, operands)))

    def _at_once(self, term: Term, columns: list[Column]) -> Column | None:
        self._machine.budget.tick()
        if isinstance(term, Apply) and term.shortcut and (column := term.shortcut(*columns)) is not None:
            return column
        if term.writes or type(term) is Field:
            return None
        results = islice(term.over(list(map(iter, columns))), len(columns[0]))
        try:
            if not isinstance(term, Apply) or not term.size:
                return list(results)
            column, size, measure = [], 0, term.size
            for result in results:
                column.append(result)
                if (size := size + measure(result)) > MOST_TEXT:
                    return None
        except Fatal:  # it is raised again in its turn, if that comes
            return None
        return column

    def _in_turn(self, term: Term, streams: list[Stream]) -> Stream:
        slots = self._slots_of(term)
        if COURSE in slots or type(term) in (Field, FieldCount):
            raise _Unsuited
        for slot in [term.slot] if isinstance(term, Load) else slots:
            self._readers[slot].add(len(self._steps))
        for slot in slots:
            self.writers[slot].add(len(self._steps))
        return term.over(streams)

    def _by_row(self, term: Term, rows: Rows, first: Stream | None = None) -> Stream:
        """For a term that may work out its operands any number of times. They look up the row whose turn it is."""
        left = repeat(True, len(rows))

        def stream(part: Term) -> Stream:
            if type(part) is not Const and (column := self._given(part, rows, by_row=True)) is not None:
                return map([None, *reversed(column)].__getitem__, map(length_hint, repeat(left)))
            return self._in_turn(part, list(map(stream, part.operands)))

        streams = [first, *map(stream, term.operands[1:])] if first else list(map(stream, term.operands))
        return compress(self._in_turn(term, streams), left)

    def _given(self, term: Term, rows: Rows, by_row: bool = False) -> Column | None:
        """The results of a term that reads the record or a variable, if they are at hand."""
        if type(term) is Const:
            return None if term.writes or _is_long(term.value) else [term.value] * len(rows)
        if isinstance(term, Load):
            return self._variable(term, rows, by_row)
        if type(term) is FieldCount:
            return list(map(float, rows.counts()))
        if type(term) is Field:
            return self._field(term, rows)
        if type(term) is Element and term.writes and (pieces := rows.known.get(term.writes[0])):
            return self._piece(pieces, key.value) if type(key := term.operands[1]) is Const else None
        return None

    def _piece(self, pieces: Column, key: str) -> Column | None:
        """An element of an array that split has just filled, if every row has it."""
        if (id(pieces), key) not in self._pieces:
            is_present = key in map(str, range(1, min(_MOST_FIELDS, *map(len, pieces)) + 1))
            column = self._machine.inputs.column(list(map(itemgetter(int(key) - 1), pieces))) if is_present else None
            self._pieces[id(pieces), key] = pieces, column
        return self._pieces[id(pieces), key][1]

    def _variable(self, term: Load, rows: Rows, by_row: bool) -> Column | None:
        slot, value = term.slot, term.slots[term.slot]
        if slot in (NR, FNR):
            if not value.is_integer() or abs(value) > 1e15:
                raise _Unsuited
            return list(map(add, rows.positions, repeat(value + 1.0)))
        if type(term) is GlobalArray and type(value) is not Array:
            raise _Unsuited
        if slot in rows.known:
            return None if term.is_array else rows.known[slot]
        if by_row or slot in self._varying or slot in self.writers or _is_long(value):
            return None
        self.relied_on.add(slot)
        return [value] * len(rows)

    def _field(self, term: Field, rows: Rows) -> Column:
        read = rows.texts if term.kind == FIELD else rows.values
        numbers = [term.number] if term.number is not None else self._evaluate(term.operands[0], rows)
        if type(numbers) is not list or min(numbers) < 0 or len(distinct := set(numbers)) > _MOST_FIELDS:
            raise _Unsuited
        columns = {number: read(number) for number in distinct}
        return columns[numbers[0]] if len(columns) == 1 else [columns[at][row] for row, at in enumerate(numbers)]


def _is_long(value: object) -> bool:
    return isinstance(value, str) and len(value) > _LONGEST_SHARED


def _all_lists(results: Sequence[Column | Stream]) -> list[Column]:
    columns = [result for result in results if type(result) is list]
    return columns if len(columns) == len(results) else []


def _field_number(numbers: Column) -> int | None:
    return numbers[0] if is_uniform(numbers) and 0 <= numbers[0] < _MOST_FIELDS else None
