"""Ranges, loops, and taking some of a filter's outputs. None of them recurses, so they may run for many steps."""

from __future__ import annotations

from itertools import chain, islice

from vcli.verbs.jq.builtins import form, generator
from vcli.verbs.jq.builtins.basics import select
from vcli.verbs.jq.control import EMPTY, conditional
from vcli.verbs.jq.expressions import binary
from vcli.verbs.jq.filters import IDENTITY, MEMBERS, MEMBERS_IF_ANY, NOTHING, Filter, apply, constant, lookup, pipe
from vcli.verbs.jq.numbers import NUMBERS, Literal
from vcli.verbs.jq.operators import add, subtract
from vcli.verbs.jq.ordering import compare
from vcli.verbs.jq.run import SLOT
from vcli.verbs.jq.values import CONTAINERS, JqError, is_true, members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from vcli.verbs.jq.filters import Env
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

    Take = Callable[[Run, Value, Iterator[Value]], Iterator[Value]]

CHUNK = 1024


@generator("range/1", "range/2", "range/3")
def _range(run: Run, value: Value, *bounds: Value) -> Iterator[Value]:
    start, end, stride = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if len(bounds) < 3 and not {type(start), type(end)} <= NUMBERS:
        raise JqError("Range bounds must be numeric")
    if type(end) is Literal and end.is_integer():  # as 1e6
        end = int(end)
    if type(start) is type(end) is type(stride) is int and stride and max(abs(start), abs(end)) < 1 << 53:
        return chain.from_iterable(_chunks(run, range(start, end, stride)))
    return _strides(run, start, end, stride)


def _chunks(run: Run, numbers: range) -> Iterator[range]:
    for at in range(0, len(numbers), CHUNK):
        run.tick()
        yield numbers[at : at + CHUNK]


def _strides(run: Run, start: Value, end: Value, stride: Value) -> Iterator[Value]:
    direction = compare(run, stride, 0)
    while compare(run, start, end) * direction < 0:
        run.tick()
        yield start
        start = add(run, start, stride)


def _taking(take: Take, count: Filter, source: Filter) -> Filter:
    """`take(run, count, outputs)` picks among the outputs of `source`, or among its paths."""

    def picked(start: Callable[[], Iterable[Value]], value: Value, env: Env) -> Iterator[Value]:
        for number in count.each(value, env):
            yield from take(env[0], number, (output for begin in (start,) for output in begin()))

    return Filter(
        lambda value, env: picked(lambda: source.each(value, env), value, env),
        paths=lambda path, value, env: picked(lambda: source.paths(path, value, env), value, env),
    )


def _count(run: Run, number: Value, complaint: str) -> Value:
    if compare(run, number, 0) < 0:
        raise JqError(complaint)
    subtract(run, number, 1)  # only a number can be counted down
    return min(number, 1 << 62)


def _limit(run: Run, number: Value, outputs: Iterator[Value]) -> Iterator[Value]:
    return islice(outputs, -int(-_count(run, number, "limit doesn't support negative count") // 1))


def _skip(run: Run, number: Value, outputs: Iterator[Value]) -> Iterator[Value]:
    return islice(outputs, int(_count(run, number, "skip doesn't support negative count")), None)


def _nth(run: Run, number: Value, outputs: Iterator[Value]) -> Iterator[Value]:
    at = int(_count(run, number, "nth doesn't support negative indices"))
    return islice(outputs, at, at + 1)


form("limit/2")(lambda count, source: _taking(_limit, count, source))
form("skip/2")(lambda count, source: _taking(_skip, count, source))
form("nth/2")(lambda count, source: _taking(_nth, count, source))


@form("first/1")
def _first(source: Filter) -> Filter:
    return Filter(maybe=source.first, paths=lambda path, value, env: islice(source.paths(path, value, env), 1))


@form("last/1")
def _last(source: Filter) -> Filter:
    def maybe(value: Value, env: Env) -> Value:
        last = NOTHING
        for output in source.each(value, env):
            last = output
        return last

    return Filter(maybe=maybe)


@form("isempty/1")
def _isempty(source: Filter) -> Filter:
    return Filter(one=lambda value, env: source.first(value, env) is NOTHING)


def _quantified(holds: Callable[[Iterable[bool]], bool], *arguments: Filter) -> Filter:
    answers = pipe(*(MEMBERS, *(arguments or [IDENTITY]))[-2:])
    return Filter(one=lambda value, env: holds(map(is_true, answers.each(value, env))))


form("any/0", "any/1", "any/2")(lambda *arguments: _quantified(any, *arguments))
form("all/0", "all/1", "all/2")(lambda *arguments: _quantified(all, *arguments))
form("IN/1")(lambda source: _quantified(any, binary("==", source, IDENTITY), IDENTITY))
form("IN/2")(lambda subjects, source: _quantified(any, binary("==", subjects, source), IDENTITY))


def _descend(run: Run, root: Value, children: Callable[[Value], Iterable[Value]], forks: bool) -> Iterator[Value]:
    """`root`, and then depth first all that `children` leads to."""
    stack = [iter((root,))]
    while stack:
        if (node := next(stack[-1], NOTHING)) is NOTHING:
            stack.pop()
            continue
        run.step(_descend, node)
        yield node
        if not forks:
            stack.pop()
        stack.append(iter(children(node)))
        run.budget.check_size(16 * SLOT * len(stack))


def _everything(value: Value, env: Env) -> Iterator[Value]:
    """`..`, which makes nothing new."""
    stack = [iter((value,))]
    while stack:
        for node in stack[-1]:
            yield node
            if type(node) in CONTAINERS and node:
                env[0].tick()
                stack.append(iter(env[0].paced(members(node))))
                break
        else:
            stack.pop()


@form("recurse/0", "recurse/1", "recurse/2")
def recurse(children: Filter = MEMBERS_IF_ANY, condition: Filter | None = None) -> Filter:
    step = pipe(children, select(condition)) if condition else children

    def each(value: Value, env: Env) -> Iterator[Value]:
        return _descend(env[0], value, lambda node: step.each(node, env), not step.maybe)

    return Filter(
        _everything if step is MEMBERS_IF_ANY else each,
        paths=lambda path, value, env: _descend(
            env[0], (path, value), lambda found: step.paths(found[0], found[1], env), forks=True
        ),
    )


@form("while/2")
def _while(condition: Filter, update: Filter) -> Filter:
    return pipe(select(condition), recurse(update, condition))


@form("until/2")
def _until(condition: Filter, update: Filter) -> Filter:
    test, advance = condition.one, update.one
    if test and advance:

        def one(value: Value, env: Env) -> Value:
            while not is_true(test(value, env)):
                value = advance(value, env)
                env[0].step(update, value)
            return value

        return Filter(one=one)

    # Each state is paired with an answer of the condition, and only those whose answer is false lead further.
    judged = apply(lambda run, state, answer: [state, answer], [IDENTITY, condition])
    state, answer = lookup(IDENTITY, constant(0)), lookup(IDENTITY, constant(1))
    states = recurse(conditional(answer, EMPTY, pipe(state, pipe(update, judged))))
    return pipe(judged, pipe(states, conditional(answer, state, EMPTY)))


@form("repeat/1")
def _repeat(source: Filter) -> Filter:
    def each(value: Value, env: Env) -> Iterator[Value]:
        while True:
            env[0].tick()
            yield from source.each(value, env)

    return Filter(each)
