"""Reading, replacing and deleting the parts of a value, by key or by path."""

from __future__ import annotations

from vcli.verbs.jq.numbers import NUMBERS, whole
from vcli.verbs.jq.operators import add, multiply
from vcli.verbs.jq.ordering import equal
from vcli.verbs.jq.run import SLOT
from vcli.verbs.jq.values import CONTAINERS, JqError, describe, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

    Path = tuple[Value, ...]

HIGHEST_INDEX = (1 << 29) - 1
LONGEST_PATH = 10_000


def index(run: Run, value: Value, key: Value) -> Value:
    """`.[key]`. The key of a slice is an object with a start and an end."""
    kind, key_kind = type(value), type(key)
    if kind is dict and key_kind is str:
        return value.get(key)
    if kind is list and key_kind in NUMBERS:
        return value[int(key)] if -len(value) - 1 < key < len(value) and value else None
    if key_kind is dict and (kind is list or kind is str):
        part = value[_bounds(len(value), key)]
        run.allocate(len(part) * (1 if kind is str else SLOT))
        return part
    if kind is list and key_kind is list:
        return _occurrences(run, value, key)
    if value is None and (key_kind is str or key_kind is dict or key_kind in NUMBERS):
        return None
    raise JqError(f"Cannot index {type_name(value)} with {describe(key)}")


def _occurrences(run: Run, items: list[Value], wanted: list[Value]) -> list[int]:
    starts = [at for at, item in enumerate(run.paced(items)) if equal(run, item, wanted[0])] if wanted else []
    return [at for at in run.paced(starts) if equal(run, items[at : at + len(wanted)], wanted)]


def _bounds(length: int, key: dict[str, Value]) -> slice:
    def place(name: str, default: int) -> float:
        bound = key.get(name, "missing")
        if bound is not None and type(bound) not in NUMBERS:
            raise JqError("Array/string slice indices must be integers")
        if bound is None or bound != bound:
            return default
        return min(max(bound + length if bound < 0 else bound, 0), length)

    start, end = int(place("start", 0)), -int(-place("end", length) // 1)
    return slice(start, max(start, end))


def get_path(run: Run, value: Value, path: Sequence[Value]) -> Value:
    for key in path:
        value = value.get(key) if type(value) is dict and type(key) is str else index(run, value, key)
    return value


def checked_path(path: Value) -> Path:
    if type(path) is not list:
        raise JqError("Path must be specified as an array")
    if len(path) > LONGEST_PATH:
        raise JqError("Path too deep")
    return tuple(path)


class Draft:
    """A value under a series of changes. A container is copied for its first change, and then changed in place.

    That is sound only while nothing else can see the copies: call `release` when a part of `value` is kept elsewhere.
    """

    __slots__ = ("_copies", "run", "value")

    def __init__(self, run: Run, value: Value) -> None:
        self.run = run
        self.value = value
        self._copies: list[dict[Path | None, Value]] = []  # for each depth, by path

    def release(self, kept: Value, depth: int) -> None:
        """`kept` may hold parts of the value that lie `depth` or more keys down."""
        if type(kept) in CONTAINERS:
            del self._copies[depth:]

    def set(self, path: Path, new: Value) -> None:
        if not path:
            self.value = new
            return
        parents = [self.value]
        for key in path[:-1]:
            parents.append(index(self.run, parents[-1], key))
        for depth in range(len(path) - 1, -1, -1):
            parent, key = parents[depth], path[depth]
            if type(parent) is dict and type(key) is str:
                copy = self._own(path[:depth], parent)
                copy[key] = new
            else:
                copy = self._own(path[:depth], _container_for(self.run, parent, key))
                _store(self.run, copy, key, new)
            if copy is parent:
                return
            new = copy
        self.value = new

    def add(self, path: Path, more: Value) -> None:
        """`+=`, which extends an array or an object in place."""
        old = get_path(self.run, self.value, path)
        if type(old) is not type(more) or type(old) not in CONTAINERS:
            self.set(path, add(self.run, old, more))
            return
        self.run.allocate(SLOT * len(more))
        self.run.budget.check_size(SLOT * (len(old) + len(more)))
        copy = self._own(path, old)
        if type(copy) is list:
            copy.extend(more)
        else:
            copy.update(more)
        if copy is not old:
            self.set(path, copy)

    def multiply(self, path: Path, factor: Value) -> None:
        """`*=`, which merges objects in place."""
        old = get_path(self.run, self.value, path)
        if type(old) is dict is type(factor):
            self.run.weigh(factor)
            self._merge(path, old, factor)
        else:
            self.set(path, multiply(self.run, old, factor))

    def _merge(self, path: Path, old: dict[str, Value], more: dict[str, Value]) -> None:
        self.run.tick()
        inner = {key: old[key] for key, member in more.items() if type(member) is dict is type(old.get(key))}
        self.add(path, {key: member for key, member in more.items() if key not in inner})
        for key, member in inner.items():
            self._merge((*path, key), member, more[key])

    def _own(self, path: Path, container: Value) -> Value:
        """`container`, which is at `path`, or a copy of it: one that may be changed."""
        while len(self._copies) <= len(path):
            self._copies.append({})
        copies = self._copies[len(path)]
        try:
            if copies.get(path) is container:
                return container
        except TypeError:  # the path goes through a slice, which is made anew each time
            copies, path = {}, ()
        self.run.allocate(SLOT * len(container))
        copy = copies[path] = container.copy()
        return copy


IN_PLACE = {"+": Draft.add, "*": Draft.multiply}


def _container_for(run: Run, parent: Value, key: Value) -> Value:
    index(run, parent, key)
    if parent is None:
        return {} if type(key) is str else []
    if type(parent) is str:
        raise JqError("Cannot update string slices")
    if type(key) is list:
        raise JqError("Cannot update field at array index of array")
    return parent


def _store(run: Run, container: Value, key: Value, new: Value) -> None:
    if type(key) is str:
        container[key] = new
    elif type(key) is dict:
        if type(new) is not list:
            raise JqError("A slice of an array can only be assigned another array")
        run.allocate(SLOT * (len(container) + len(new)))
        container[_bounds(len(container), key)] = new
    elif key != key:
        raise JqError("Cannot set array element at NaN index")
    else:
        at = key if type(key) is int else whole(key)
        if at < -len(container):
            raise JqError("Out of bounds negative array index")
        if at > HIGHEST_INDEX:
            raise JqError("Array index too large")
        if at >= len(container):
            run.budget.check_size(SLOT * at)
            run.allocate(SLOT * (at + 1 - len(container)))
            container += [None] * (at + 1 - len(container))
        container[at] = new


def delete_paths(run: Run, value: Value, paths: Sequence[Path], depth: int = 0) -> Value:
    """`value` without what the paths name, from their key at `depth` on. Indices all refer to the value as it was."""
    run.tick()
    doomed = []
    deeper: dict[Value, list[Path]] = {}
    for path in run.paced(paths):
        if len(path) == depth:
            return None
        key = path[depth]
        if len(path) == depth + 1:
            doomed.append(key)
        else:
            deeper.setdefault(key if type(key) is str or type(key) is int else (repr(key),), []).append(path)
    if deeper:
        draft, whole_keys = Draft(run, value), {key for key in doomed if type(key) is str or type(key) is int}
        for name, group in deeper.items():
            key = group[0][depth]
            if name not in whole_keys and (member := index(run, draft.value, key)) is not None:
                draft.set((key,), delete_paths(run, member, group, depth + 1))
        value = draft.value
    return _without(run, value, doomed) if doomed and value is not None else value


def _without(run: Run, value: Value, keys: list[Value]) -> Value:
    if type(value) not in CONTAINERS:
        raise JqError(f"Cannot delete fields from {type_name(value)}")
    run.allocate(SLOT * len(value))
    if type(value) is dict:
        rest = value.copy()
        for key in keys:
            if type(key) is not str:
                raise JqError(f"Cannot delete {type_name(key)} field of object")
            rest.pop(key, None)
        return rest
    doomed: set[int] = set()
    for key in run.paced(keys):
        if type(key) is dict:
            run.tick()
            doomed.update(range(len(value))[_bounds(len(value), key)])
        elif type(key) not in NUMBERS:
            raise JqError(f"Cannot delete {type_name(key)} element of array")
        elif key == key:
            doomed.add(whole(key) + (len(value) if key < 0 else 0))
    return [item for at, item in enumerate(run.paced(value)) if at not in doomed]
