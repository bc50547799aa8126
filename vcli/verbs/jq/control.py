"""Conditions, errors, labels, variables and folds, compiled."""

from __future__ import annotations

from vcli.verbs.jq.access import Draft, index
from vcli.verbs.jq.filters import LONGEST_NESTED, NOTHING, Filter
from vcli.verbs.jq.values import JqError, is_true

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from vcli.verbs.jq.access import Path
    from vcli.verbs.jq.filters import Env, Found
    from vcli.verbs.jq.values import Value

    # A variable's place among those of its pattern; or the keys to look up, each with the pattern for what is there.
    Shape = int | list[tuple[Filter, "Shape"]]


def conditional(condition: Filter, chosen: Filter, otherwise: Filter) -> Filter:
    def branches(value: Value, env: Env) -> Iterator[Filter]:
        return (chosen if is_true(answer) else otherwise for answer in condition.each(value, env))

    def paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
        return (found for branch in branches(value, env) for found in branch.paths(path, value, env))

    test, yes, no = condition.one, chosen.maybe, otherwise.maybe
    if not test:
        return Filter(
            lambda value, env: (output for branch in branches(value, env) for output in branch.each(value, env)),
            paths=paths,
        )
    if not yes or not no:
        return Filter(
            lambda value, env: (chosen if is_true(test(value, env)) else otherwise).each(value, env), paths=paths
        )

    def decide(value: Value, env: Env) -> Value:
        answer = test(value, env)
        return no(value, env) if answer is False or answer is None else yes(value, env)

    return Filter(
        one=chosen.one and otherwise.one and decide,
        maybe=decide,
        paths=paths,
        edit=lambda draft, env: (chosen if is_true(test(draft.value, env)) else otherwise).edit(draft, env),
        reach=min(chosen.reach, otherwise.reach),
    )


def first_that_holds(conditions: Sequence[Filter], branches: Sequence[Filter]) -> Filter:
    """`if ... elif ... else ... end`, which has one more branch than conditions."""
    if len(conditions) <= LONGEST_NESTED:
        rest = first_that_holds(conditions[1:], branches[1:]) if conditions[1:] else branches[1]
        return conditional(conditions[0], branches[0], rest)

    def taken(value: Value, env: Env) -> Iterator[Filter]:
        pending = [iter(conditions[0].each(value, env))]
        while pending:
            env[0].tick()
            if (answer := next(pending[-1], NOTHING)) is NOTHING:
                pending.pop()
            elif is_true(answer) or len(pending) == len(conditions):
                yield branches[len(pending) - is_true(answer)]
            else:
                pending.append(iter(conditions[len(pending)].each(value, env)))

    return Filter(
        lambda value, env: (output for branch in taken(value, env) for output in branch.each(value, env)),
        paths=lambda path, value, env: (
            found for branch in taken(value, env) for found in branch.paths(path, value, env)
        ),
    )


def attempt(body: Filter, handler: Filter) -> Filter:
    def each(value: Value, env: Env) -> Iterator[Value]:
        try:
            yield from body.each(value, env)
        except JqError as error:
            yield from handler.each(error.value, env)

    def paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
        try:
            yield from body.paths(path, value, env)
        except JqError as error:
            yield from handler.paths(None, error.value, env)

    tried, caught = body.maybe, handler.maybe
    if not tried or not caught:
        return Filter(each, paths=paths)

    def once(value: Value, env: Env) -> Value:
        try:
            return tried(value, env)
        except JqError as error:
            return caught(error.value, env)

    return Filter(one=body.one and handler.one and once, maybe=once, paths=paths)


def label(body: Filter) -> Filter:
    """`break` raises the label's value as an error, as in jq."""

    def guarded(start: Callable[[Env], Iterable[Value]], env: Env) -> Iterator[Value]:
        mark = {"__jq": env[0].labels}
        env[0].labels += 1
        try:
            yield from start((*env, mark))
        except JqError as error:
            if error.value is not mark:
                raise

    return Filter(
        lambda value, env: guarded(lambda inner: body.each(value, inner), env),
        paths=lambda path, value, env: guarded(lambda inner: body.paths(path, value, inner), env),
    )


class Binding:
    """`source as $x`, `source as [$a, {$b}]`, or several patterns joined by `?//`. They share `size` variables."""

    def __init__(self, source: Filter, shapes: Sequence[Shape], size: int) -> None:
        self.source = source
        self.is_plain = list(shapes) == [0]
        self._shapes = shapes
        self._size = size

    def scopes(self, value: Value, env: Env) -> Iterator[Env]:
        """The environment for each output of the source."""
        if self.is_plain:
            return ((*env, bound) for bound in self.source.each(value, env))
        return self.each(lambda inner: (inner,), value, env)

    def each(self, body: Callable[[Env], Iterable[Value]], value: Value, env: Env) -> Iterator[Value]:
        """The outputs of `body` in each scope. An error in it moves on to the next pattern, if there is one."""
        for bound in self.source.each(value, env):
            env[0].tick()
            if self.is_plain:
                yield from body((*env, bound))
                continue
            for shape in self._shapes:
                try:
                    for variables in _destructure([(shape, bound)], [None] * self._size, env):
                        yield from body((*env, *variables))
                    break
                except JqError:
                    if shape is self._shapes[-1]:
                        raise


def _destructure(pending: list[tuple[Shape, Value]], variables: list[Value], env: Env) -> Iterator[list[Value]]:
    if not pending:
        yield variables
        return
    (shape, value), *rest = pending
    if isinstance(shape, int):
        variables[shape] = value
        yield from _destructure(rest, variables, env)
        return
    (key, inner), *others = shape
    for name in key.each(value, env):
        env[0].tick()
        later: list[tuple[Shape, Value]] = [(others, value), *rest] if others else rest
        yield from _destructure([(inner, index(env[0], value, name)), *later], variables, env)


def bind(binding: Binding, body: Filter) -> Filter:
    def paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
        return binding.each(lambda inner: body.paths(path, value, inner), value, env)

    source, maybe = binding.source.one, body.maybe
    if not source or not binding.is_plain:
        return Filter(lambda value, env: binding.each(lambda inner: body.each(value, inner), value, env), paths=paths)
    if not maybe:
        return Filter(lambda value, env: body.each(value, (*env, source(value, env))), paths=paths)

    def once(value: Value, env: Env) -> Value:
        return maybe(value, (*env, source(value, env)))

    def edit(draft: Draft, env: Env) -> None:
        bound = source(draft.value, env)
        draft.release(bound, binding.source.reach)
        body.edit(draft, (*env, bound))

    return Filter(one=body.one and once, maybe=once, paths=paths, edit=edit)


def reduce(binding: Binding, initial: Filter, update: Filter) -> Filter:
    def fold(state: Value, value: Value, env: Env) -> Value:
        run, draft = env[0], Draft(env[0], state)
        for inner in binding.scopes(value, env):
            if update.one:
                update.edit(draft, inner)
            else:
                outputs, draft.value = update.each(draft.value, inner), None
                for draft.value in outputs:
                    run.tick()
            run.step(update, draft.value)
        return draft.value

    if start := initial.one:
        return Filter(one=lambda value, env: fold(start(value, env), value, env))
    return Filter(lambda value, env: (fold(state, value, env) for state in initial.each(value, env)))


def foreach(binding: Binding, initial: Filter, update: Filter, extract: Filter) -> Filter:
    def each(value: Value, env: Env) -> Iterator[Value]:
        for state in initial.each(value, env):
            for inner in binding.scopes(value, env):
                outputs, state = update.each(state, inner), None
                env[0].tick()
                for state in outputs:
                    env[0].step(update, state)
                    yield from extract.each(state, inner)

    return Filter(each)


EMPTY = Filter(maybe=lambda value, env: NOTHING)
