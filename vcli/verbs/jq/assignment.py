"""`=`, `|=`, `+=` and their kin, compiled."""

from __future__ import annotations

from vcli.verbs.jq.access import IN_PLACE, Draft, delete_paths, get_path
from vcli.verbs.jq.filters import NOTHING, Filter
from vcli.verbs.jq.operators import ARITHMETIC
from vcli.verbs.jq.values import is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from vcli.verbs.jq.access import Path
    from vcli.verbs.jq.filters import Edit, Env
    from vcli.verbs.jq.values import Value


def assign(symbol: str, target: Filter, source: Filter) -> Filter:
    if symbol == "|=":
        return update(target, source)
    change = _change(symbol)

    def store(draft: Draft, operand: Value, env: Env) -> None:
        draft.release(operand, source.reach)
        for path in _paths(target, draft, env):
            change(draft, path, operand)

    if only := source.one:
        return editing(lambda draft, env: store(draft, only(draft.value, env), env))

    def stored(value: Value, operand: Value, env: Env) -> Value:
        store(draft := Draft(env[0], value), operand, env)
        return draft.value

    return Filter(lambda value, env: (stored(value, operand, env) for operand in source.each(value, env)))


def update(target: Filter, change: Filter) -> Filter:
    """`target |= change`. A path for which `change` gives nothing is deleted."""

    def edit(draft: Draft, env: Env) -> None:
        run, doomed = env[0], []
        for path in _paths(target, draft, env):
            new = change.first(get_path(run, draft.value, path), env)
            if new is NOTHING:
                doomed.append(path)
            else:
                draft.release(new, len(path))
                draft.set(path, new)
        if doomed:
            draft.value = delete_paths(run, draft.value, doomed)
            draft.release(draft.value, 0)

    return editing(edit)


def editing(edit: Edit) -> Filter:
    def one(value: Value, env: Env) -> Value:
        edit(draft := Draft(env[0], value), env)
        return draft.value

    return Filter(one=one, edit=edit)


def _paths(target: Filter, draft: Draft, env: Env) -> Iterable[Path]:
    """The paths are all found before the first change."""
    if target.steps is not None:
        return (tuple([step(draft.value, env) for step in target.steps]),)
    return _stepping(env[0].collect(target, target.valid_paths(draft.value, env)), target, draft)


def _stepping(paths: list[Path], target: Filter, draft: Draft) -> Iterable[Path]:
    for path in paths:
        draft.run.step(target, draft.value)
        yield path


def _change(symbol: str) -> Callable[[Draft, Path, Value], None]:
    if symbol == "=" or symbol[:-1] in IN_PLACE:
        return IN_PLACE.get(symbol[:-1], Draft.set)
    combine = ARITHMETIC.get(symbol[:-1], lambda run, old, operand: old if is_true(old) else operand)

    def change(draft: Draft, path: Path, operand: Value) -> None:
        new = combine(draft.run, get_path(draft.run, draft.value, path), operand)
        draft.release(new, len(path))
        draft.set(path, new)

    return change
