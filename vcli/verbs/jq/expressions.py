"""Operators, objects and strings, compiled."""

from __future__ import annotations

from functools import partial

from vcli.lib.relations import RELATIONS
from vcli.verbs.jq.access import IN_PLACE
from vcli.verbs.jq.control import conditional
from vcli.verbs.jq.filters import (
    IDENTITY,
    LONGEST_NESTED,
    NOTHING,
    UNREACHED,
    Filter,
    apply,
    associated,
    constant,
    singles,
)
from vcli.verbs.jq.numbers import Literal
from vcli.verbs.jq.operators import ARITHMETIC
from vcli.verbs.jq.ordering import compare, equal
from vcli.verbs.jq.values import is_true, object_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from vcli.verbs.jq.access import Draft, Path
    from vcli.verbs.jq.filters import Env, Found
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

# For the type of a constant, the types that Python compares with it as jq does. A plain float may be nan.
COMPARABLE: dict[type, set[type]] = {str: {str}, int: {int, Literal}, Literal: {int, Literal}}


def chain(symbols: Sequence[str], operands: Sequence[Filter]) -> Filter:
    """Operators of one precedence, from left to right."""
    if symbols[0] in ("//", "and", "or"):
        return associated(partial(binary, symbols[0]), operands)

    def fold(run: Run, result: Value, *others: Value) -> Value:
        for symbol, other in zip(symbols, others, strict=True):
            result = ARITHMETIC[symbol](run, result, other)
        return result

    if len(symbols) > LONGEST_NESTED:
        return apply(fold, operands)
    made = operands[0]
    for symbol, operand in zip(symbols, operands[1:], strict=True):
        made = binary(symbol, made, operand)
    return made


def binary(symbol: str, left: Filter, right: Filter) -> Filter:
    if symbol in RELATIONS:
        return _comparison(symbol, left, right)
    if symbol == "//":
        return _alternative(left, right)
    if symbol in ("and", "or"):
        truth = apply(lambda run, value: is_true(value), [right], UNREACHED)
        branches = (truth, constant(False)) if symbol == "and" else (constant(True), truth)
        return conditional(left, *branches)
    made = apply(ARITHMETIC[symbol], [left, right], min(left.reach, right.reach))
    if symbol not in IN_PLACE or left is not IDENTITY or not (operand := right.one):
        return made
    change = IN_PLACE[symbol]

    def edit(draft: Draft, env: Env) -> None:
        more = operand(draft.value, env)
        draft.release(more, right.reach)
        change(draft, (), more)

    return Filter(one=made.one, edit=edit)


def _comparison(symbol: str, left: Filter, right: Filter) -> Filter:
    holds = RELATIONS[symbol]

    def by_equality(run: Run, first: Value, second: Value) -> Value:
        return holds(equal(run, first, second), True)

    def by_order(run: Run, first: Value, second: Value) -> Value:
        return holds(compare(run, first, second), 0)

    general = by_equality if symbol in ("==", "!=") else by_order
    subject, fixed, comparable = left.one, right.constant, COMPARABLE.get(type(right.constant))
    if not subject or not comparable:
        return apply(general, [left, right], UNREACHED)
    name = left.field

    def with_constant(value: Value, env: Env) -> Value:
        first = value.get(name) if name and type(value) is dict else subject(value, env)
        return holds(first, fixed) if type(first) in comparable else general(env[0], first, fixed)

    return Filter(one=with_constant, reach=UNREACHED)


def _alternative(left: Filter, right: Filter) -> Filter:
    def each(value: Value, env: Env) -> Iterator[Value]:
        output = NOTHING
        for output in filter(is_true, left.each(value, env)):
            yield output
        if output is NOTHING:
            yield from right.each(value, env)

    def paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
        any_true = False
        for found in left.paths(path, value, env):
            if is_true(found[1]):
                any_true = True
                yield found
        if not any_true:
            yield from right.paths(path, value, env)

    first, second = left.maybe, right.maybe
    if not first or not second:
        return Filter(each, paths=paths)

    def either(value: Value, env: Env) -> Value:
        output = first(value, env)
        return second(value, env) if output is None or output is False or output is NOTHING else output

    return Filter(one=right.one and either, maybe=either, paths=paths, reach=min(left.reach, right.reach))


def construct_object(fields: Sequence[tuple[Filter, Filter]]) -> Filter:
    reach = min((member.reach for _, member in fields), default=UNREACHED)
    keys, ones = singles([key for key, _ in fields]), singles([member for _, member in fields])
    if keys is None or ones is None:

        def build(run: Run, *backwards: Value) -> Value:
            return dict(zip(map(object_key, backwards[::-2]), backwards[-2::-2], strict=True))

        return apply(build, [part for field in fields for part in field][::-1], reach)
    if all(type(key.constant) is str for key, _ in fields):
        named = [(key.constant, one) for (key, _), one in zip(fields, ones, strict=True)]
        return Filter(one=lambda value, env: {name: one(value, env) for name, one in named}, reach=reach)
    pairs = list(zip(keys, ones, strict=True))
    return Filter(
        one=lambda value, env: {object_key(key(value, env)): one(value, env) for key, one in pairs}, reach=reach
    )


def interpolate(texts: Sequence[str], insertions: Sequence[Filter]) -> Filter:
    template = "%s".join(text.replace("%", "%%") for text in texts)

    def fill(run: Run, *inserted: str) -> str:
        run.allocate(len(template) + sum(map(len, inserted)))
        return template % inserted

    return apply(fill, insertions, UNREACHED)
