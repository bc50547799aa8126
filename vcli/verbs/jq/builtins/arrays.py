"""Sorting, grouping, searching and reshaping arrays."""

from __future__ import annotations

from collections import defaultdict
from itertools import product

from vcli.verbs.jq.access import index
from vcli.verbs.jq.builtins import form, function, generator
from vcli.verbs.jq.builtins.basics import length, map_members
from vcli.verbs.jq.filters import IDENTITY, MEMBERS, Filter, apply, array, array_of, constant, lookup, pipe
from vcli.verbs.jq.numbers import INFINITY, NUMBERS, whole
from vcli.verbs.jq.operators import subtract
from vcli.verbs.jq.ordering import compare, sort_keys
from vcli.verbs.jq.output import to_text
from vcli.verbs.jq.run import SLOT
from vcli.verbs.jq.values import JqError, members, wrong, wrong_pair

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence

    from vcli.verbs.jq.filters import Env
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

    Arrange = Callable[[Run, list[Value], Sequence[Value]], Value]  # takes the items, and their sort keys


def _sorted(run: Run, items: list[Value], keys: Sequence[Value]) -> list[Value]:
    if keys is items:
        return run.sorted(items)
    return list(map(items.__getitem__, run.sorted(range(len(keys)), keys.__getitem__)))


def _groups(run: Run, items: list[Value], keys: Sequence[Value]) -> list[list[Value]]:
    groups: defaultdict[Value, list[Value]] = defaultdict(list)
    for key, item in zip(run.paced(keys), items, strict=True):
        groups[key].append(item)
    return [groups[key] for key in run.paced(run.sorted(groups))]


def _unique(run: Run, items: list[Value], keys: Sequence[Value]) -> list[Value]:
    firsts = dict(zip(run.paced(keys[::-1]), reversed(items), strict=True))
    return [firsts[key] for key in run.paced(run.sorted(firsts))]


def _least(run: Run, items: list[Value], keys: Sequence[Value]) -> Value:
    return items[min(run.paced(range(len(keys))), key=keys.__getitem__)] if items else None


def _greatest(run: Run, items: list[Value], keys: Sequence[Value]) -> Value:
    return items[max(run.paced(range(len(keys))[::-1]), key=keys.__getitem__)] if items else None


def _declare_arrangement(name: str, arrange: Arrange) -> None:
    """Declare `name` and `name_by(f)`."""
    sorts = arrange not in (_least, _greatest)

    def by_keys(run: Run, items: Value, keys: Value) -> Value:
        if type(items) is not list:
            if sorts and items is keys:
                raise wrong(items, "cannot be sorted, as it is not an array")
            complaint = "cannot be sorted, as they are not both arrays" if sorts else "cannot be iterated over"
            raise wrong_pair(items, keys, complaint)
        run.allocate(SLOT * len(items))
        return arrange(run, items, sort_keys(run, keys))

    def by_filter(key: Filter) -> Filter:
        general = apply(by_keys, [IDENTITY, map_members(array_of([key]))])
        if not key.one:
            return general
        unwrapped = apply(by_keys, [IDENTITY, map_members(key)])
        return Filter(one=lambda value, env: (unwrapped if type(value) is list else general).first(value, env))

    form(f"{name}_by/1")(by_filter)
    if arrange is not _groups:
        function(f"{name}/0")(lambda run, items: by_keys(run, items, items))


_declare_arrangement("sort", _sorted)
_declare_arrangement("group", _groups)
_declare_arrangement("unique", _unique)
_declare_arrangement("min", _least)
_declare_arrangement("max", _greatest)


@form("first/0")
def _first() -> Filter:
    return lookup(IDENTITY, constant(0))


@form("last/0")
def _last() -> Filter:
    return lookup(IDENTITY, constant(-1))


@form("nth/1")
def _nth(position: Filter) -> Filter:
    return lookup(IDENTITY, position)


@function("reverse/0")
def _reverse(run: Run, value: Value) -> Value:
    if type(value) is list:
        run.allocate(SLOT * len(value))
        return value[::-1]
    size = length(run, value)
    return index(run, value, size - 1) if size else []


@function("flatten/0", "flatten/1")
def _flatten(run: Run, value: Value, depth: Value = INFINITY) -> list[Value]:
    if compare(run, depth, 0) < 0:
        raise JqError("flatten depth must not be negative")
    items = list(members(value))
    while depth != 0 and list in map(type, items):
        run.tick()
        run.allocate(SLOT * sum(len(item) if type(item) is list else 1 for item in run.paced(items)))
        items = [inner for item in run.paced(items) for inner in (item if type(item) is list else (item,))]
        depth = subtract(run, depth, 1)
    return items


@function("transpose/0")
def _transpose(run: Run, rows: Value) -> list[Value]:
    width = whole(max((length(run, row) for row in run.paced(members(rows))), default=0))
    run.allocate(SLOT * width * len(rows))
    return [[index(run, row, at) for row in run.paced(members(rows))] for at in run.paced(range(width))]


@generator("combinations/0", "combinations/1")
def _combinations(run: Run, value: Value, *times: Value) -> Iterator[Value]:
    if times:
        if type(times[0]) not in NUMBERS or times[0] != times[0]:
            raise JqError("Range bounds must be numeric")
        run.allocate(SLOT * max(whole(times[0]), 0))
        value = [value] * whole(times[0])
    choices = [members(choice) for choice in members(value)] if length(run, value) else []
    run.allocate(sum(map(len, choices)))
    for combination in product(*choices):
        run.tick()
        run.allocate(SLOT * len(combination))
        yield list(combination)


@function("indices/1")
def _indices(run: Run, value: Value, wanted: Value) -> Value:
    if type(value) is list:
        return index(run, value, wanted if type(wanted) is list else [wanted])
    if type(value) is str is type(wanted):
        return run.collect(_indices, _places(run, value, wanted))
    return index(run, value, wanted)


def _places(run: Run, text: str, wanted: str) -> Iterator[int]:
    at = -1
    while wanted and (at := text.find(wanted, at + 1)) >= 0:
        run.tick()
        yield at


@function("index/1")
def _index(run: Run, value: Value, wanted: Value) -> Value:
    return index(run, _indices(run, value, wanted), 0)


@function("rindex/1")
def _rindex(run: Run, value: Value, wanted: Value) -> Value:
    return index(run, _indices(run, value, wanted), -1)


@function("bsearch/1")
def _bsearch(run: Run, items: Value, wanted: Value) -> int:
    if type(items) is not list:
        raise wrong(items, "cannot be searched from")
    low, high = 0, len(items)
    while low < high:
        middle = (low + high) // 2
        if not (difference := compare(run, wanted, items[middle])):
            return middle
        low, high = (low, middle) if difference < 0 else (middle + 1, high)
    return -1 - low


@form("INDEX/1", "INDEX/2")
def _make_index(*arguments: Filter) -> Filter:
    rows, key = (MEMBERS, *arguments)[-2:]

    def one(value: Value, env: Env) -> Value:
        made: dict[str, Value] = {}
        for row in rows.each(value, env):
            for name in key.each(row, env):
                env[0].step(key, made)
                made[to_text(env[0], name)] = row
        return made

    return Filter(one=one)


@form("JOIN/2", "JOIN/3", "JOIN/4")
def _join_index(table: Filter, *arguments: Filter) -> Filter:
    rows, key, merge = (MEMBERS, *arguments, IDENTITY) if len(arguments) == 1 else (*arguments, IDENTITY)[:3]

    def pairs(value: Value, env: Env) -> Iterator[Value]:
        for found in table.each(value, env):
            for row in rows.each(value, env):
                yield [row, *env[0].collect(key, (index(env[0], found, name) for name in key.each(row, env)))]

    return array(Filter(pairs)) if len(arguments) == 1 else pipe(Filter(pairs), merge)
