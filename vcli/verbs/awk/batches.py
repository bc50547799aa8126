"""Runs the rules' terms on a batch of records. It knows what a term reads and writes, and nothing of what it means.

A term that changes nothing, and reads nothing that the batch changes, is worked out for all rows at once, as a list.
What is left of each statement becomes a step: a stream over those lists. The steps then run record by record, so
every change is made by the same function, and in the same order, as without a batch. A loop is planned a turn at a
time, as an `if` on the rows that are still in it.
"""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from itertools import accumulate, compress, count, islice, repeat
from operator import add, contains, getitem, length_hint, not_

from vcli.verbs.awk.preparing import is_side_branch, prepared, word_needed
from vcli.verbs.awk.reading import ERRNO, FNR, NR
from vcli.verbs.awk.rows import Rows
from vcli.verbs.awk.shortcuts import MOST_TEXT, is_uniform, numbers_of_values
from vcli.verbs.awk.statements import BREAK, CONTINUE, NEXT
from vcli.verbs.awk.steps import Step, run_steps
from vcli.verbs.awk.terms import (
    CALLEES,
    COURSE,
    NOTHING,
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
    Loop,
    Overwrite,
    StoreField,
    Tally,
    Then,
    store,
)
from vcli.verbs.awk.tree import FIELD, VALUE
from vcli.verbs.awk.values import UNSET, Array, Fatal, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.rows import Column
    from vcli.verbs.awk.terms import Stream, Term

    _LastStore = tuple[int, int, Callable[[], object]]  # a step's last row, its number, and what it does for that row

_LONGEST_REST = 32  # batches
_BATCHES_PER_HOPE = 8  # this often it is guessed anew that nothing changes: a maximum soon stops growing
_MOST_TERMS = 2000
_LEAST_PER_TURN = 64  # terms that a turn of a loop counts for, which bounds the recursion
_MANY_ROWS = 4096  # a turn counts once more for each so many, since its lists are kept
_MOST_PATHS = 32
_MOST_FIELDS = 200
_PLACES = {str(place + 1): place for place in range(_MOST_FIELDS)}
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
        self._rest = self._next_rest = self._planned = 0
        terms = list(rules.walk())
        self._is_too_large = machine.budget.limits.value_bytes < MOST_TEXT or len(terms) > _MOST_TERMS
        self._rules = rules if self._is_too_large else prepared(rules)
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
        self._planned += 1
        varying = self._varying if self._planned % _BATCHES_PER_HOPE else set()
        while True:
            plan = _Plan(self._machine, varying | {ERRNO}, self._shared, self._callees)
            rows.known.clear()
            try:
                plan.add(self._rules, rows, 0)
            except (_Unsuited, Fatal):
                plan.undo()
                raise
            shared = plan.wrongly_owned()
            if plan.relied_on.isdisjoint(plan.writers) and not shared:
                self._varying = set(plan.writers)
                return plan
            plan.undo()
            varying = varying.union(plan.writers)
            self._shared |= shared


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
    tallied:     arrays that were taken to be used by only one term. They are changed already, until `undo`.
    writers:     by slot, the numbers of the steps that may change it.
    """

    def __init__(self, machine: Machine, varying: set[int], shared: set[int], callees: set[int]) -> None:
        self._machine = machine
        self._varying = varying
        self._shared = shared
        self._callees = callees
        self.relied_on: set[int] = set()
        self._accumulated: set[int] = set()
        self._tallied: list[tuple[int, int, list[str], Column]] = []  # a slot, its length, keys, and what they held
        self.writers: defaultdict[int, set[int]] = defaultdict(set)
        self._readers: defaultdict[int, set[int]] = defaultdict(set)  # likewise, those that may look at what it holds
        self._steps: list[Step] = []
        self._last_stores: defaultdict[int, list[_LastStore]] = defaultdict(list)  # by slot
        self._terms_left = _MOST_TERMS  # for unrolling loops
        self._folds: dict[int, tuple[list[int], Callable[[], None]]] = {}  # by step: its arrays, and all its changes
        self._pieces: dict[tuple[int, str], tuple[Column, Column | None]] = {}

    def wrongly_owned(self) -> set[int]:
        """The slots that were taken to belong to one term, and do not."""
        read = {slot for slot, *_ in self._tallied if slot in self._readers}
        return read | {slot for slot in self._accumulated if len(self.writers[slot]) > 1}

    def undo(self) -> None:
        for slot, length, keys, held in reversed(self._tallied):
            array = self._machine.slots[slot]
            array.update(zip(reversed(keys), reversed(held), strict=True))
            while len(array) > length:
                array.popitem()

    def finish(self) -> list[Step]:
        """Makes the changes whose order cannot show, and gives the steps that are left."""
        steps = dict(enumerate(self._steps))
        for slot, stores in self._last_stores.items():
            if slot not in self._readers and len(stores) == len(self.writers[slot]):
                max(stores)[2]()
                for _, at, _ in stores:
                    del steps[at]
        for at, (arrays, fold) in sorted(self._folds.items(), key=lambda item: not item[1][0]):
            is_alone = all(self._readers[slot] | self.writers[slot] == {at} for slot in arrays)
            if is_alone and (arrays or len(steps) == 1):  # no error may come between prints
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
        if type(term) is Loop and self._can_unroll(term, rows):
            condition, body, step = term.operands
            return self._add_choice(Choice(VALUE, [condition, Then(VALUE, [body, step, term]), NOTHING]), rows, offset)
        if type(term) is StoreField:
            values, numbers, _ = self._operands(term, rows)
            if type(values) is not list or type(numbers) is not list or (number := _field_number(numbers)) is None:
                raise _Unsuited
            return [rows.with_field(number, values)]
        if type(term) is Overwrite:
            self._add_overwrite(term, self._operands(term, rows)[0], rows, offset)
        elif type(term) is Accumulate:
            self._add_accumulation(term, self._operands(term, rows)[0], rows, offset)
        elif isinstance(term, Apply) and term.fold:
            self._add_change(term, term.fold, rows, offset)
        else:
            self._forget(term, rows)
            if type(result := self._evaluate(term, rows)) is not list:
                self._steps.append(Step(iter(result), rows.positions, offset))
        return [rows]

    def _can_unroll(self, loop: Loop, rows: Rows) -> bool:
        parts = list(loop.walk())
        self._terms_left -= max(len(parts), _LEAST_PER_TURN) * (1 + len(rows) // _MANY_ROWS)
        has_jump = any(type(part) is Const and part.value in (BREAK, CONTINUE) for part in parts)
        return self._terms_left > 0 and not has_jump

    def _add_choice(self, term: Choice, rows: Rows, offset: int) -> list[Rows]:
        if not rows.is_split and (word := word_needed(term.operands[0])) and is_side_branch(term):
            if likely := rows.select(list(map(contains, rows.texts(0), repeat(word)))):  # only these are split
                self._add_branches(term, likely, offset)
                self._forget(term, rows)
            return [rows]
        return self._add_branches(term, rows, offset)

    def _add_branches(self, term: Choice, rows: Rows, offset: int) -> list[Rows]:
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

    def _add_overwrite(self, term: Overwrite, values: Column | Stream, rows: Rows, offset: int) -> None:
        (slot,), at = term.writes, len(self._steps)
        self.writers[slot].add(at)
        rows.known.pop(slot, None)
        if type(values) is list:
            rows.known[slot] = values
            self._last_stores[slot].append((rows.positions[-1], at, partial(term.function, values[-1])))
        self._steps.append(Step(term.over([iter(values)]), rows.positions, offset))

    def _add_accumulation(self, term: Accumulate, amounts: Column | Stream, rows: Rows, offset: int) -> None:
        (slot,) = term.writes
        if type(amounts) is list and (known := rows.known.get(slot)):
            numbers = numbers_of_values(self._machine.numbers, known) or map(to_number, known)
            results = list(map(term.operator, numbers, amounts))
        elif type(amounts) is list and slot not in self._shared:
            self._accumulated.add(slot)
            results = list(accumulate(amounts, term.operator, initial=to_number(self._machine.slots[slot])))[1:]
        else:
            rows.known.pop(slot, None)
            return self._steps.append(Step(self._in_turn(term, [iter(amounts)]), rows.positions, offset))
        return self._add_overwrite(store(term.variable, term), results, rows, offset)

    def _add_change(self, term: Apply, fold: Callable[..., None], rows: Rows, offset: int) -> None:
        arrays = [operand.slot for operand in term.operands if type(operand) is GlobalArray]
        self._varying.update(arrays)
        operands = self._operands(term, rows)
        self._forget(term, rows)
        if columns := _all_lists([*operands[:-1], [self._machine.slots[arrays[0]]]] if arrays else operands):
            self._folds[len(self._steps)] = arrays, partial(fold, *columns)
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
        if type(term) is Tally:
            return self._tally(term, rows)
        if type(term) is Element and term.writes and (pieces := rows.known.get(term.writes[0])):
            if type(keys := self._evaluate(term.operands[1], rows)) is list and (column := self._pick(pieces, keys)):
                return column
            operands = [self._evaluate(term.operands[0], rows), keys]
        elif type(term) is not Choice:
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

    def _tally(self, term: Tally, rows: Rows) -> Column | Stream:
        """The array is changed at once, which cannot show if no other term uses it."""
        amounts, keys = [self._evaluate(operand, rows) for operand in term.operands[:2]]
        array = self._machine.slots[slot := term.writes[-1]]
        if type(amounts) is not list or type(keys) is not list or type(array) is not Array or slot in self._shared:
            return self._in_turn(term, [iter(amounts), iter(keys), iter(self._evaluate(term.operands[2], rows))])
        held: Column = []
        self._tallied.append((slot, len(array), keys, held))
        self._accumulated.add(slot)
        self.writers[slot].add(-len(self._tallied))  # as a step of its own
        get = array.get
        for key, amount in zip(keys, amounts, strict=True):
            held.append(before := get(key, 0.0))
            array[key] = (0.0 if before is UNSET else before) + amount
        return list(map(add, map(float, held), amounts) if term.gives_sum else map(float, held))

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
        left, tallies = repeat(True, len(rows)), len(self._tallied)

        def stream(part: Term) -> Stream:
            if type(part) is not Const and (column := self._given(part, rows, by_row=True)) is not None:
                return map([None, *reversed(column)].__getitem__, map(length_hint, repeat(left)))
            return self._in_turn(part, list(map(stream, part.operands)))

        streams = [first, *map(stream, term.operands[1:])] if first else list(map(stream, term.operands))
        if len(self._tallied) > tallies:  # in a field's number
            raise _Unsuited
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
        if (id(pieces), key) not in self._pieces:
            self._pieces[id(pieces), key] = pieces, self._pick(pieces, [key])
        return self._pieces[id(pieces), key][1]

    def _pick(self, pieces: Column, keys: list[str]) -> Column | None:
        """Elements of an array that split has just filled, if every row has its own. One key stands for all."""
        try:
            places = map(_PLACES.__getitem__, keys) if len(keys) > 1 else repeat(_PLACES[keys[0]])
            return self._machine.inputs.column(list(map(getitem, pieces, places)))
        except LookupError:
            return None

    def _variable(self, term: Load, rows: Rows, by_row: bool) -> Column | None:
        slot, value = term.slot, term.slots[term.slot]
        if slot in (NR, FNR):
            if not value.is_integer() or abs(value) > 1e15:
                raise _Unsuited
            if type(rows.positions) is range:
                return list(islice(count(value + 1.0), len(rows)))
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
