"""Calls of the functions that a program defines. A call in tail position takes no stack, so it may loop for long."""

from __future__ import annotations

from vcli.core.stack import with_stack_room
from vcli.verbs.jq.filters import NOTHING, Filter, combinations, singles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence

    from vcli.verbs.jq.access import Path
    from vcli.verbs.jq.filters import Env, Found
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

ROOMY_DEPTH = 20  # up to here Python's stack is sure to do


class Function:
    """Its body runs in the first `scope_size` places of the caller's environment, and then one for each parameter."""

    body: Filter

    def __init__(self, parameters: Sequence[str], scope_size: int) -> None:
        self.parameters = parameters
        self.scope_size = scope_size
        self.is_compiled = False


class Deferred:
    """The outputs in `before`, then those of a filter that has not begun.

    When one of these turns out to be all that another has left, it takes that one's place instead of nesting in it.
    """

    __slots__ = ("before", "env", "rest", "value")

    def __init__(self, before: Iterable[Value], rest: Filter, value: Value, env: Env) -> None:
        self.before = before
        self.rest = rest
        self.value = value
        self.env = env

    def __iter__(self) -> Iterator[Value]:
        return _nested(self.env[0], self._unrolled)

    def _unrolled(self) -> Iterator[Value]:
        outputs: Iterable[Value] = self
        while type(outputs) is Deferred:
            outputs.env[0].step(outputs.rest, [outputs.value, *outputs.env[1:]])
            yield from outputs.before
            outputs = outputs.rest.each(outputs.value, outputs.env)
        yield from outputs


def _nested(run: Run, start: Callable[[], Iterable[Value]]) -> Iterator[Value]:
    """The outputs of `start()`, each computed one level deeper."""
    outputs = (output for begin in (start,) for output in begin())
    while True:
        run.depth += 1
        try:
            run.budget.check_depth(run.depth)
            if run.depth < ROOMY_DEPTH:
                output = next(outputs, NOTHING)
            else:
                output = with_stack_room(lambda: next(outputs, NOTHING), run.budget)
        finally:
            run.depth -= 1
        if output is NOTHING:
            return
        yield output


def then_deferred(before: Filter, last: Filter, whole: Filter) -> Filter:
    """`whole`, which is `before, last`, for a `last` that may end in a recursive call."""
    return Filter(lambda value, env: Deferred(before.each(value, env), last, value, env), paths=whole.paths)


def parameter(slot: int) -> Filter:
    """A filter argument. The environment holds it with the environment of the call that passed it."""

    def each(value: Value, env: Env) -> Iterable[Value]:
        argument, outer = env[slot]
        outer[0].tick()
        return argument.each(value, outer)  # type: ignore[no-any-return]

    return Filter(each, paths=lambda path, value, env: env[slot][0].paths(path, value, env[slot][1]))


def call(function: Function, arguments: Sequence[Filter]) -> Filter:
    by_value = [name[0] == "$" for name in function.parameters]
    valued = [argument for argument, is_value in zip(arguments, by_value, strict=True) if is_value]
    size, ones = function.scope_size, singles(valued)

    def scope(values: Iterable[Value], env: Env) -> Env:
        env[0].tick()
        given = iter(values)
        pairs = zip(arguments, by_value, strict=True)
        return (*env[:size], *[next(given) if is_value else (argument, env) for argument, is_value in pairs])

    def scopes(value: Value, env: Env) -> Iterator[Env]:
        return (scope(reversed(values), env) for values in combinations(valued[::-1], value, env))

    def only_scope(value: Value, env: Env) -> Env:
        return scope([one(value, env) for one in ones or ()], env)

    def each(value: Value, env: Env) -> Iterator[Value]:
        for inner in scopes(value, env):
            yield from function.body.each(value, inner)

    def paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
        for inner in scopes(value, env):
            yield from function.body.paths(path, value, inner)

    if not function.is_compiled:  # a recursive call
        loops = ones is not None and all(by_value)  # a chain of filter arguments would grow with each turn
        return Filter(
            lambda value, env: (
                Deferred((), function.body, value, only_scope(value, env))
                if loops
                else _nested(env[0], lambda: each(value, env))
            ),
            paths=lambda path, value, env: _nested(env[0], lambda: paths(path, value, env)),
        )
    if ones is None or not (maybe := function.body.maybe):
        return Filter(each, paths=paths)

    def once(value: Value, env: Env) -> Value:
        return maybe(value, only_scope(value, env))

    return Filter(one=function.body.one and once, maybe=once, paths=paths)
