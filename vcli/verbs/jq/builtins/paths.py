"""Paths, and the events of streaming."""

from __future__ import annotations

from vcli.verbs.jq.access import Draft, checked_path, delete_paths, get_path, index
from vcli.verbs.jq.assignment import editing, update
from vcli.verbs.jq.builtins import form, function, generator
from vcli.verbs.jq.filters import IDENTITY, MEMBERS, NOTHING, Filter, apply, pipe
from vcli.verbs.jq.ordering import compare
from vcli.verbs.jq.run import BATCH, SLOT
from vcli.verbs.jq.values import CONTAINERS, JqError, entries, type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.verbs.jq.access import Path
    from vcli.verbs.jq.filters import Env, Found
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value


@form("path/1")
def _path(target: Filter) -> Filter:
    return Filter(lambda value, env: map(list, target.valid_paths(value, env)))


@form("paths/0", "paths/1")
def _paths(condition: Filter | None = None) -> Filter:
    def each(value: Value, env: Env) -> Iterator[Value]:
        run = env[0]
        pending: list[tuple[list[Value], Iterator[tuple[Value, Value]]]] = []
        if type(value) in CONTAINERS:
            pending.append(([], iter(entries(value))))
        while pending:
            path, rest = pending[-1]
            for key, member in rest:
                run.tick()
                for answer in condition.each(member, env) if condition else (True,):
                    if answer is not None and answer is not False:
                        yield [*path, key]
                if type(member) in CONTAINERS:
                    run.allocate(SLOT * len(pending) * min(len(member), BATCH))
                    pending.append(([*path, key], iter(entries(member))))
                    break
            else:
                pending.pop()

    return Filter(each)


@form("getpath/1")
def _getpath(wanted: Filter) -> Filter:
    def paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
        for keys in map(checked_path, wanted.each(value, env)):
            yield None if path is None else path + keys, get_path(env[0], value, keys)

    plain = apply(lambda run, value, path: get_path(run, value, checked_path(path)), [IDENTITY, wanted])
    return Filter(plain.each, one=plain.one, paths=paths)


@form("setpath/2")
def _setpath(wanted: Filter, source: Filter) -> Filter:
    def replaced(run: Run, value: Value, path: Value, new: Value) -> Value:
        (draft := Draft(run, value)).set(checked_path(path), new)
        return draft.value

    path_of, new_of = wanted.one, source.one
    if not path_of or not new_of:
        return apply(replaced, [IDENTITY, wanted, source])

    def edit(draft: Draft, env: Env) -> None:
        new = new_of(draft.value, env)
        draft.release(new, source.reach)
        draft.set(checked_path(path_of(draft.value, env)), new)

    return editing(edit)


@function("delpaths/1")
def _delpaths(run: Run, value: Value, paths: Value) -> Value:
    if type(paths) is not list:
        raise JqError("Paths must be specified as an array")
    for path in paths:
        if type(path) is not list:
            raise JqError(f"Path must be specified as array, not {type_name(path)}")
    run.weigh(paths)
    return delete_paths(run, value, paths)


@form("del/1")
def _del(target: Filter) -> Filter:
    def one(value: Value, env: Env) -> Value:
        if target.steps is None:
            return delete_paths(env[0], value, env[0].collect(target, target.valid_paths(value, env)))
        path = tuple([step(value, env) for step in target.steps])
        get_path(env[0], value, path)  # for its errors
        return delete_paths(env[0], value, [path])

    return Filter(one=one)


@form("pick/1")
def _pick(target: Filter) -> Filter:
    def one(value: Value, env: Env) -> Value:
        draft = Draft(env[0], None)
        for path in target.valid_paths(value, env):
            draft.set(path, get_path(env[0], value, path))
            env[0].step(target, draft.value)
        return draft.value

    return Filter(one=one)


@form("map_values/1")
def _map_values(change: Filter) -> Filter:
    return update(MEMBERS, change)


@form("walk/1")
def _walk(change: Filter) -> Filter:
    def rebuilt(value: Value, env: Env) -> Value:
        if type(value) not in CONTAINERS:
            return value
        env[0].tick()
        if type(value) is list:
            return env[0].collect(
                change, (new for item in env[0].paced(value) for new in change.each(rebuilt(item, env), env))
            )
        env[0].allocate(SLOT * len(value))
        changed = ((key, change.first(rebuilt(member, env), env)) for key, member in env[0].paced(value.items()))
        return {key: new for key, new in changed if new is not NOTHING}

    def one(value: Value, env: Env) -> Value:
        env[0].weigh(value)  # what was shared is about to be copied
        return rebuilt(value, env)

    return pipe(Filter(one=one), change)


@generator("tostream/0")
def _tostream(run: Run, value: Value, path: Path = ()) -> Iterator[Value]:
    run.tick()
    if type(value) not in CONTAINERS or not value:
        yield [list(path), value]
        return
    for key, member in entries(value):
        yield from _tostream(run, member, (*path, key))
    yield [[*path, key]]


@form("fromstream/1")
def _fromstream(events: Filter) -> Filter:
    def each(value: Value, env: Env) -> Iterator[Value]:
        draft = Draft(run := env[0], None)
        for event in events.each(value, env):
            path = checked_path(index(run, event, 0))
            if is_leaf := len(event) == 2:
                draft.set(path, event[1])
            run.step(events, draft.value)
            if len(path) == (0 if is_leaf else 1):
                yield draft.value
                draft = Draft(run, None)

    return Filter(each)


@form("truncate_stream/1")
def _truncate_stream(events: Filter) -> Filter:
    def each(depth: Value, env: Env) -> Iterator[Value]:
        for event in events.each(None, env):
            path = checked_path(index(env[0], event, 0))
            if compare(env[0], len(path), depth) > 0:
                yield [index(env[0], list(path), {"start": depth, "end": None}), *event[1:]]

    return Filter(each)
