"""The fast path for large inputs: each rule runs once on a whole batch of records, where that gives the same.

A statement that this cannot run is no obstacle until a record reaches it, as with the `NR == 1` of a header.
"""

from __future__ import annotations

from collections import Counter
from functools import partial, reduce
from itertools import chain
from operator import itemgetter, not_

from vcli.verbs.awk.arithmetic import OPERATORS
from vcli.verbs.awk.columns import Evaluator, Unsuited, as_array, as_values
from vcli.verbs.awk.reading import FNR, NR
from vcli.verbs.awk.rows import Rows
from vcli.verbs.awk.tree import Node
from vcli.verbs.awk.values import Array, Fatal, to_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from vcli.verbs.awk.machine import Machine
    from vcli.verbs.awk.values import Value

_LONGEST_REST = 32  # batches


class BatchRunner:
    """After each failure in a row it rests for twice as long, so that an unsuited program pays little."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._rules = Node("block", None, machine.program.sections.get("main", []))
        self._rest = self._next_rest = 0

    def run(self, records: list[str]) -> bool:
        """Run the rules on all the records, or else change nothing and give False."""
        if self._rest:
            self._rest -= 1
            return False
        machine, batch = self._machine, _Batch(self._machine)
        try:
            batch.execute(self._rules, Rows(machine, records, range(len(records))))
        except (Unsuited, Fatal):
            self._rest, self._next_rest = self._next_rest, min(2 * self._next_rest + 1, _LONGEST_REST)
            return False
        batch.commit()
        machine.slots[NR] += len(records)
        machine.slots[FNR] += len(records)
        machine.record[0] = records[-1]
        self._next_rest = 0
        return True


class _Batch(Evaluator):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._printed: list[tuple[Sequence[int], list[str], str]] = []  # positions, their texts, and what ends each

    def execute(self, node: Node, rows: Rows) -> Rows:
        """Gives the rows that did not meet a `next`."""
        kind = node.kind
        if not rows.records or kind == "absent":
            return rows
        if kind == "block":
            return reduce(lambda left, statement: self.execute(statement, left), node.children, rows)
        if kind == "if":
            return self._if(node, rows)
        if kind == "next":
            return rows.select([])
        if kind in ("print", "printf") and not node.value:
            self._print(node, rows)
        elif kind == "assign":
            self._assign(node.children[0], node.children[1], rows)
        elif kind == "update":
            self._update(node.children[0], node.value, self.numbers(node.children[1], rows), rows)
        elif kind == "postfix":
            self._update(node.children[0], "+", [node.value] * len(rows.records), rows)
        else:
            raise Unsuited
        return rows

    def commit(self) -> None:
        for change in self.changes:
            change()
        parts = self.machine.files.stdout.parts
        if len(self._printed) == 1:
            _, texts, end = self._printed[0]
            parts.append(end.join(texts) + end)
        else:
            placed = (zip(at, [text + end for text in texts], strict=True) for at, texts, end in self._printed)
            parts += map(itemgetter(1), sorted(chain.from_iterable(placed), key=itemgetter(0)))

    def _if(self, node: Node, rows: Rows) -> Rows:
        condition, then, otherwise = node.children
        mask = self.truths(condition, rows)
        chosen = rows.select(mask)
        survivors = self.execute(then, chosen)
        if otherwise.kind == "absent" and len(survivors.records) == len(chosen.records):
            return rows
        others = self.execute(otherwise, rows.select(list(map(not_, mask))))
        if not (survivors.records and others.records):
            return survivors if survivors.records else others
        return rows.select(list(map({*survivors.positions, *others.positions}.__contains__, rows.positions)))

    def _print(self, node: Node, rows: Rows) -> None:
        arguments = node.children[1:]
        if node.kind == "printf":
            texts, end = self.formatted(arguments, rows), ""
        else:
            texts = self.joined(self.machine.ofs, [self.printed(argument, rows) for argument in arguments])
            self.check_size([end := self.machine.ors], share=len(texts))
        self._printed.append((rows.positions, texts, end))

    def _assign(self, target: Node, source: Node, rows: Rows) -> None:
        kind, items = self.column(source, rows)
        if target.kind == "element":
            keys, array = self.texts(target.children[1], rows), as_array(self.writes(target.children[0]))
            self.changes.append(partial(array.update, zip(keys, as_values(kind, items), strict=True)))
        elif type(self.writes(target)) is Array:
            raise Unsuited
        else:
            rows.assigned[target.value.slot] = kind, items
            self._store(target, as_values(kind, items[-1:])[0])

    def _update(self, target: Node, operator: str, numbers: list[float], rows: Rows) -> None:
        if target.kind != "element":
            self._store(target, reduce(OPERATORS[operator], numbers, to_number(self.writes(target))))
            return
        if operator != "+":
            raise Unsuited
        keys, totals = self.totals(target, rows)
        if numbers[0] == 1.0 and numbers.count(1.0) == len(numbers) and _count_exactly(totals.values()):
            for key, count in Counter(keys).items():
                totals[key] += count
        else:
            for key, number in zip(keys, numbers, strict=True):
                totals[key] += number

    def _store(self, variable: Node, value: Value) -> None:
        self.changes.append(partial(self.machine.slots.__setitem__, variable.value.slot, value))


def _count_exactly(numbers: Collection[float]) -> bool:
    """Whether adding a count to each rounds as adding 1 that many times would."""
    return all(map(float.is_integer, numbers)) and max(map(abs, numbers)) < 1e15
