"""The fast path for large inputs: each rule runs once on a whole batch of records, where that gives the same.

A statement that this cannot run is no obstacle until a record reaches it, as with the `NR == 1` of a header.
"""

from __future__ import annotations

from collections import Counter
from functools import partial, reduce
from itertools import accumulate, chain, repeat
from operator import itemgetter, not_

from vcli.lib.relations import RELATIONS
from vcli.verbs.awk.arithmetic import OPERATORS
from vcli.verbs.awk.columns import Evaluator, as_array, as_values, field_number, plain_numbers, quick_on_all
from vcli.verbs.awk.reading import FNR, NR
from vcli.verbs.awk.rows import Rows, Unsuited
from vcli.verbs.awk.tree import FIELD, NUMBER, TEXT, Node
from vcli.verbs.awk.values import UNSET, Array, Fatal, comparable_number, to_number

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
        """Run the rules on all the records, or else change nothing and give False. `$0` is left as it was."""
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
        self._next_rest = 0
        return True


class _Batch(Evaluator):
    def __init__(self, machine: Machine) -> None:
        super().__init__(machine)
        self._printed: list[tuple[Sequence[int], list[str], str]] = []  # positions, their texts, and what ends each
        self._edits = 0  # how often records or fields were assigned

    def execute(self, node: Node, rows: Rows) -> Rows:
        """Gives the rows that did not meet a `next`."""
        kind = node.kind
        if not rows or kind == "absent":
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
            self._update(node.children[0], "+", [node.value] * len(rows), rows)
        elif node.operation in ("sub()", "gsub()"):
            self._substitute(node, rows)
        else:
            self.column(node, rows)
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
        if otherwise.kind == "absent" and self._keep_extremes(condition, then, rows):
            return rows
        mask, edits = self.truths(condition, rows), self._edits
        chosen = rows.select(mask)
        if chosen is rows or not chosen:
            return self.execute(then if chosen else otherwise, rows)
        survivors = self.execute(then, chosen)
        if otherwise.kind == "absent" and survivors is chosen:
            rows.is_stale |= self._edits > edits
            return rows
        others = self.execute(otherwise, rows.select(list(map(not_, mask))))
        if not (survivors and others):
            return survivors or others
        rows.is_stale |= self._edits > edits
        return rows.select(list(map({*survivors.positions, *others.positions}.__contains__, rows.positions)))

    def _keep_extremes(self, condition: Node, then: Node, rows: Rows) -> bool:
        """Runs `if (x > most[k]) most[k] = x`, also with `!(k in most) ||` first. False for any other statement."""
        while then.kind == "block" and len(then.children) == 1:
            (then,) = then.children
        if then.kind != "assign" or then.children[0].kind != "element":
            return False
        element, source = then.children
        is_new = Node("not", None, [Node("in", None, element.children)])
        if takes_first := condition.kind == "or" and condition.children[0].is_like(is_new):
            condition = condition.children[1]
        if not condition.is_like(Node("compare", condition.value, [source, element])) or _has_effect(then):
            return False
        (kind, items), keys = self.column(source, rows), self.texts(element.children[1], rows)
        array, relation = as_array(self.writes(element.children[0])), RELATIONS[condition.value]
        winners = {key: array.get(key, UNSET) for key in dict.fromkeys(keys)}
        best = {key: comparable_number(value) for key, value in winners.items() if key in array or not takes_first}
        numbers = items if kind == NUMBER else kind == FIELD and plain_numbers(items)
        if not numbers or None in best.values():
            raise Unsuited
        won = {}
        for key, number, item in zip(keys, numbers, items, strict=True):
            if key not in best or relation(number, best[key]):
                best[key], won[key] = number, item
        winners.update(zip(won, as_values(kind, list(won.values())), strict=True))
        self.changes.append(partial(array.update, winners))
        return True

    def _print(self, node: Node, rows: Rows) -> None:
        arguments = node.children[1:]
        if node.kind == "printf":
            texts, end = self.formatted(arguments, rows), ""
        else:
            texts = self.joined(self.machine.ofs, [self.printed(argument, rows) for argument in arguments])
            self.check_size([end := self.machine.ors], share=len(texts))
        self._printed.append((rows.positions, texts, end))

    def _assign(self, target: Node, source: Node, rows: Rows) -> None:
        if source.kind == "arithmetic" and source.children[0].is_like(target) and not _has_effect(source):
            self._update(target, source.value, self.numbers(source.children[1], rows), rows)
            return
        kind, items = self.column(source, rows)
        if target.kind == "field":
            self._edit(field_number(self, target, rows), kind, items, rows)
        elif target.kind == "element":
            keys, array = self.texts(target.children[1], rows), as_array(self.writes(target.children[0]))
            self.changes.append(partial(array.update, zip(keys, as_values(kind, items), strict=True)))
        elif type(self.writes(target)) is Array:
            raise Unsuited
        else:
            self.store(target.value.slot, (kind, items), rows)

    def _update(self, target: Node, operator: str, numbers: list[float], rows: Rows) -> None:
        if target.kind == "field":
            number = field_number(self, target, rows)
            before = self.numbers(_field(number), rows)
            self._edit(number, NUMBER, list(map(OPERATORS[operator], before, numbers)), rows)
        elif target.kind == "element":
            self._add_to_elements(target, operator, numbers, rows)
        else:
            running = list(accumulate(numbers, OPERATORS[operator], initial=to_number(self.writes(target))))
            self.store(target.value.slot, (NUMBER, running[1:]), rows)

    def _add_to_elements(self, target: Node, operator: str, numbers: list[float], rows: Rows) -> None:
        if operator != "+":
            raise Unsuited
        keys, totals = self.totals(target, rows)
        if numbers[0] == 1.0 and numbers.count(1.0) == len(numbers) and _count_exactly(totals.values()):
            for key, count in Counter(keys).items():
                totals[key] += count
        else:
            for key, number in zip(keys, numbers, strict=True):
                totals[key] += number

    def _substitute(self, node: Node, rows: Rows) -> None:
        pattern, replacement, target = node.children
        regex, new = self.machine.regex(self.shared_text(pattern, rows)), self.shared_text(replacement, rows)
        if target.kind != "field" or "&" in new or "\\" in new:
            raise Unsuited
        number, most = field_number(self, target, rows), 1 if node.value == "sub" else 0
        texts = self.texts(_field(number), rows)
        self.check_size(texts, more=len(rows) * len(new) * (most or max(map(len, texts)) + 1))
        if literal := regex.literal:
            matched = sum([literal in text for text in texts])
            changed = [text.replace(literal, new, most or -1) for text in texts]
        else:
            if regex.exact and regex.node.shortest and (quick := quick_on_all(regex, texts)):
                results = list(map(quick.subn, repeat(new), texts, repeat(most)))
            else:
                results = [regex.subn(new, text, self.machine.budget, most) for text in texts]
            matched, changed = sum([count > 0 for _, count in results]), [text for text, _ in results]
        if 0 < matched < len(rows) and (number or rows.edited):  # a row without a match must be left as it is
            raise Unsuited
        if matched:
            self._edit(number, TEXT, changed, rows)
        elif number and min(rows.field_counts()) < number:
            raise Unsuited

    def _edit(self, number: int, kind: str, items: list[Value], rows: Rows) -> None:
        self._edits += 1
        if number:
            rows.edited[number] = kind, items
        elif kind in (TEXT, FIELD):
            rows.replace_records(items)
        else:
            raise Unsuited


def _field(number: int) -> Node:
    return Node("field", None, [Node("number", float(number))])


def _has_effect(node: Node) -> bool:
    """Whether working out the operands changes something, as far as an Evaluator can."""
    return any(child.operation in ("postfix", "split()") or _has_effect(child) for child in node.children)


def _count_exactly(numbers: Collection[float]) -> bool:
    """Whether adding a count to each rounds as adding 1 that many times would."""
    return all(map(float.is_integer, numbers)) and max(map(abs, numbers)) < 1e15
