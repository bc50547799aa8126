"""Types, selection, keys and entries."""

from __future__ import annotations

from functools import reduce
from itertools import repeat

from vcli.verbs.jq.access import Draft, index
from vcli.verbs.jq.builtins import form, function
from vcli.verbs.jq.control import EMPTY, conditional
from vcli.verbs.jq.filters import IDENTITY, MEMBERS, NOTHING, Filter, apply, array, pipe
from vcli.verbs.jq.numbers import NUMBERS, negate, parse_number
from vcli.verbs.jq.operators import add
from vcli.verbs.jq.ordering import equal
from vcli.verbs.jq.output import to_text
from vcli.verbs.jq.run import SLOT
from vcli.verbs.jq.values import (
    CONTAINERS,
    NULL,
    TYPE_NAMES,
    JqError,
    is_true,
    members,
    object_key,
    type_name,
    wrong,
    wrong_pair,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from vcli.verbs.jq.filters import Env
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

TYPE_SELECTORS: dict[str, Container[type]] = {
    "nulls": {NULL},
    "booleans": {bool},
    "numbers": NUMBERS,
    "strings": {str},
    "arrays": {list},
    "objects": {dict},
    "iterables": CONTAINERS,
    "scalars": TYPE_NAMES.keys() - CONTAINERS,
    "values": TYPE_NAMES.keys() - {NULL},
}


@form("empty/0")
def _empty() -> Filter:
    return EMPTY


@function("error/0", "error/1")
def _error(run: Run, value: Value, *message: Value) -> Value:
    raise JqError(message[0] if message else value)


@function("not/0")
def _not(run: Run, value: Value) -> bool:
    return not is_true(value)


@function("type/0")
def _type(run: Run, value: Value) -> str:
    return type_name(value)


@form("select/1")
def select(condition: Filter) -> Filter:
    general = conditional(condition, IDENTITY, EMPTY)
    if not (test := condition.one):
        return general
    made = Filter(
        maybe=lambda value, env: NOTHING if (answer := test(value, env)) is False or answer is None else value,
        paths=general.paths,
    )
    made.test = test
    return made


def _declare_selector(name: str) -> None:
    kinds = TYPE_SELECTORS[name]
    form(f"{name}/0")(lambda: Filter(maybe=lambda value, env: value if type(value) in kinds else NOTHING))


for _name in TYPE_SELECTORS:
    _declare_selector(_name)


@form("map/1")
def map_members(change: Filter) -> Filter:
    general = array(pipe(MEMBERS, change))
    if not change.field:
        return general

    def column(value: Value, env: Env) -> Value:
        if type(value) is list and set(map(type, env[0].paced(value))) == {dict}:
            return env[0].collect(general, map(dict.get, value, repeat(change.field)))
        return general.first(value, env)

    return Filter(one=column, reach=general.reach)


@function("length/0")
def length(run: Run, value: Value) -> Value:
    kind = type(value)
    if kind is list or kind is str or kind is dict:
        return len(value)
    if kind is bool:
        raise wrong(value, "has no length")
    return 0 if value is None else negate(value) if value < 0 else value


@function("keys_unsorted/0")
def _keys_unsorted(run: Run, value: Value) -> list[Value]:
    if type(value) not in CONTAINERS:
        raise wrong(value, "has no keys")
    run.allocate(SLOT * len(value))
    return list(value if type(value) is dict else range(len(value)))


@function("keys/0")
def _keys(run: Run, value: Value) -> list[Value]:
    return run.sorted(_keys_unsorted(run, value))


@function("has/1")
def _has(run: Run, value: Value, key: Value) -> bool:
    if type(value) is dict and type(key) is str:
        return key in value
    if type(value) is list and type(key) in NUMBERS:
        return bool(value and -1 < key < len(value))
    if value is None:
        return False
    raise JqError(f"Cannot check whether {type_name(value)} has a {type_name(key)} key")


@function("in/1")
def _in(run: Run, key: Value, container: Value) -> bool:
    return _has(run, container, key)


@function("contains/1")
def _contains(run: Run, value: Value, part: Value) -> bool:
    if type_name(value) != type_name(part) or (type(value) is bool and value != part):
        raise wrong_pair(value, part, "cannot have their containment checked")
    return _includes(run, value, part)


def _includes(run: Run, value: Value, part: Value) -> bool:
    kind = type(value)
    if kind is not type(part) or (kind is not str and kind not in CONTAINERS):
        return equal(run, value, part)
    if kind is str:
        return part in value
    if kind is list:
        for wanted in part:
            run.tick()
            if not any(_includes(run, item, wanted) for item in run.paced(value)):
                return False
        return True
    run.tick()
    return all(key in value and _includes(run, value[key], wanted) for key, wanted in part.items())


@function("inside/1")
def _inside(run: Run, part: Value, value: Value) -> bool:
    return _contains(run, value, part)


@function("to_entries/0")
def _to_entries(run: Run, value: Value) -> list[Value]:
    keys = _keys_unsorted(run, value)
    run.allocate(3 * SLOT * len(keys))
    return [{"key": key, "value": value[key]} for key in run.paced(keys)]


@function("from_entries/0")
def _from_entries(run: Run, value: Value) -> dict[str, Value]:
    made = {}
    for entry in run.paced(members(value)):
        for spelling in ("key", "Key", "name", "Name"):
            if is_true(key := index(run, entry, spelling)):
                break
        name = object_key(key)
        made[name] = entry["value"] if "value" in entry else entry.get("Value")
    run.allocate(SLOT * len(made))
    return made


@form("with_entries/1")
def _with_entries(change: Filter) -> Filter:
    return apply(_from_entries, [pipe(apply(_to_entries, [IDENTITY]), map_members(change))])


@form("add/0", "add/1")
def _add(source: Filter | None = None) -> Filter:
    return apply(_sum, [array(source) if source else IDENTITY])


def _sum(run: Run, value: Value) -> Value:
    items = list(members(value))
    kinds = set(map(type, items))
    if kinds == {int} and sum(map(abs, items)) < 1 << 53:
        return sum(items)
    if kinds == {str}:
        run.allocate(sum(map(len, items)))
        return "".join(items)
    if len(items) > 1 and kinds <= NUMBERS and int not in kinds:
        return reduce(float.__add__, run.paced(items))
    draft = Draft(run, None)
    for item in items:
        run.tick()
        if type(item) in CONTAINERS:
            draft.add((), item)
        else:
            draft.value = add(run, draft.value, item)
    return draft.value


@function("tostring/0")
def _tostring(run: Run, value: Value) -> str:
    return to_text(run, value)


@function("tonumber/0")
def _tonumber(run: Run, value: Value) -> Value:
    number = parse_number(value) if type(value) is str else value
    if type(number) not in NUMBERS:
        raise wrong(value, "cannot be parsed as a number")
    return number


@function("toboolean/0")
def _toboolean(run: Run, value: Value) -> bool:
    if type(value) is not bool and value not in ("true", "false"):
        raise wrong(value, "cannot be parsed as a boolean")
    return value in (True, "true")
