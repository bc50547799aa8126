"""A compiled filter, and the basic ways to make one from others."""

from __future__ import annotations

from time import monotonic

from vcli.verbs.jq.access import index
from vcli.verbs.jq.values import CONTAINERS, JqError, entries, members, preview

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from typing import Any

    from vcli.verbs.jq.access import Draft, Path
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

    Env = tuple[Any, ...]  # the Run, then each variable and filter argument in scope, outermost first
    One = Callable[[Value, Env], Value]
    Each = Callable[[Value, Env], Iterable[Value]]
    Found = tuple[Path | None, Value]  # the path is None for a value that is no part of the input
    Paths = Callable[[Path | None, Value, Env], Iterable[Found]]
    Edit = Callable[[Draft, Env], None]

NOTHING: Any = object()
UNREACHED = 1 << 20
LONGEST_NESTED = 12  # a longer chain is not compiled to one closure inside another


class Filter:
    """The ways to run a filter. Generators are slow, so they are used only where a filter can fork.

    each:     gives all its outputs.
    maybe:    if it has at most one output, gives that or NOTHING.
    one:      if it has exactly one, gives that.
    paths:    gives each output after its path.
    edit:     if it has exactly one output, makes that the value of a Draft: in place, where it can.
    steps:    if it is a plain path such as `.a[$k]`, what gives each key.
    reach:    its outputs hold no part of the input that is fewer keys down than this.
    constant: its output, if that is known beforehand; else NOTHING.
    field:    if it is just `.name`, the name, which a caller may look up in an object itself.
    test:     if it is just `select(f)`, the `one` of f.
    """

    __slots__ = ("_edit", "_paths", "constant", "each", "field", "maybe", "one", "reach", "steps", "test")

    def __init__(
        self,
        each: Each | None = None,
        *,
        one: One | None = None,
        maybe: One | None = None,
        paths: Paths | None = None,
        edit: Edit | None = None,
        steps: tuple[One, ...] | None = None,
        reach: int = 0,
    ) -> None:
        self.one = one
        self.maybe = one or maybe
        self.each: Each = _as_each(one, maybe) if one or maybe or not each else each
        self.steps = steps
        self.reach = reach
        self.constant: Value = NOTHING
        self.field: str | None = None
        self.test: One | None = None
        self._paths = paths
        self._edit = edit

    def paths(self, path: Path | None, value: Value, env: Env) -> Iterable[Found]:
        if self._paths:
            return self._paths(path, value, env)
        return ((path if output is value else None, output) for output in self.each(value, env))

    def edit(self, draft: Draft, env: Env) -> None:
        if self._edit:
            self._edit(draft, env)
        elif self.one:
            draft.value = self.one(draft.value, env)
            draft.release(draft.value, 0)

    def first(self, value: Value, env: Env) -> Value:
        """Its first output, or NOTHING."""
        return self.maybe(value, env) if self.maybe else next(iter(self.each(value, env)), NOTHING)

    def valid_paths(self, value: Value, env: Env) -> Iterator[Path]:
        """What `path(f)` gives."""
        for path, output in self.paths((), value, env):
            if path is None:
                raise JqError(f"Invalid path expression with result {preview(output)}")
            yield path


def _as_each(one: One | None, maybe: One | None) -> Each:
    if one:
        return lambda value, env: (one(value, env),)
    assert maybe
    return lambda value, env: () if (output := maybe(value, env)) is NOTHING else (output,)


IDENTITY = Filter(one=lambda value, env: value, edit=lambda draft, env: None, steps=())


def constant(output: Value) -> Filter:
    made = Filter(one=lambda value, env: output, reach=UNREACHED)
    made.constant = output
    return made


def singles(parts: Sequence[Filter]) -> list[One] | None:
    """The `one` of each part, if all have it."""
    ones = [part.one for part in parts if part.one]
    return ones if len(ones) == len(parts) else None


def combinations(parts: Sequence[Filter], value: Value, env: Env) -> Iterator[tuple[Value, ...]]:
    """Every choice of one output from each part. The first part changes fastest."""
    if not parts:
        yield ()
        return
    chosen: list[Value] = [None] * len(parts)
    pending = [iter(parts[-1].each(value, env))]
    while pending:
        env[0].tick()
        at = len(parts) - len(pending)
        chosen[at] = next(pending[-1], NOTHING)
        if chosen[at] is NOTHING:
            pending.pop()
        elif at:
            pending.append(iter(parts[at - 1].each(value, env)))
        else:
            yield tuple(chosen)


def associated(combine: Callable[[Filter, Filter], Filter], parts: Sequence[Filter]) -> Filter:
    """For an operator whose brackets may stand anywhere. A long chain is cut in halves, and so stays shallow."""
    if len(parts) == 1:
        return parts[0]
    cut = len(parts) // 2 if len(parts) > LONGEST_NESTED else 1
    return combine(associated(combine, parts[:cut]), associated(combine, parts[cut:]))


def apply(function: Callable[..., Value], parts: Sequence[Filter], reach: int = 0) -> Filter:
    """`function(run, *outputs)`, for every choice of one output from each part."""
    ones = singles(parts)
    if ones is None:
        return Filter(
            lambda value, env: (function(env[0], *outputs) for outputs in combinations(parts, value, env)), reach=reach
        )
    if len(ones) == 1:
        (only,) = ones
        if parts[0] is IDENTITY:
            return Filter(one=lambda value, env: function(env[0], value), reach=reach)
        return Filter(one=lambda value, env: function(env[0], only(value, env)), reach=reach)
    if len(ones) > 2:
        ones.reverse()
        return Filter(one=lambda value, env: function(env[0], *[one(value, env) for one in ones][::-1]), reach=reach)
    left, right = ones
    if parts[0] is IDENTITY and (fixed := parts[1].constant) is not NOTHING:
        return Filter(one=lambda value, env: function(env[0], value, fixed), reach=reach)

    def on_pair(value: Value, env: Env) -> Value:
        second = right(value, env)
        return function(env[0], left(value, env), second)

    return Filter(one=on_pair, reach=reach)


def pipe(left: Filter, right: Filter) -> Filter:
    if left is IDENTITY or right is IDENTITY:
        return right if left is IDENTITY else left

    def paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
        for found in left.paths(path, value, env):
            env[0].tick()
            yield from right.paths(*found, env)

    def edit(draft: Draft, env: Env) -> None:
        left.edit(draft, env)
        right.edit(draft, env)

    reach = left.reach + (right.reach if left.steps is not None or right.reach >= UNREACHED else 0)
    first, second, rest = left.maybe, right.maybe, right.each
    if not first:
        return Filter(_for_each(left.each, right), paths=paths, reach=reach)
    if not second:
        return Filter(
            lambda value, env: () if (middle := first(value, env)) is NOTHING else rest(middle, env), paths=paths
        )
    if test := left.test:

        def if_selected(value: Value, env: Env) -> Value:
            return NOTHING if (answer := test(value, env)) is False or answer is None else second(value, env)

        return Filter(maybe=if_selected, paths=paths)
    if not left.one:
        return Filter(
            maybe=lambda value, env: NOTHING if (middle := first(value, env)) is NOTHING else second(middle, env),
            paths=paths,
        )

    name = left.field

    def both(value: Value, env: Env) -> Value:
        return second(value.get(name) if name and type(value) is dict else first(value, env), env)

    return Filter(one=right.one and both, maybe=both, paths=paths, edit=edit, reach=reach)


def _for_each(source: Each, body: Filter) -> Each:
    maybe, each = body.maybe, body.each

    def forking(value: Value, env: Env) -> Iterator[Value]:
        budget = env[0].budget
        for middle in source(value, env):
            if monotonic() >= budget.alarm:
                budget.tick()
            yield from each(middle, env)

    if not maybe:
        return forking

    def straight(value: Value, env: Env) -> Iterator[Value]:
        budget = env[0].budget
        for middle in source(value, env):
            if monotonic() >= budget.alarm:
                budget.tick()
            if (output := maybe(middle, env)) is not NOTHING:
                yield output

    return straight


def comma(branches: Sequence[Filter]) -> Filter:
    def each(value: Value, env: Env) -> Iterator[Value]:
        for branch in branches:
            if branch.one:
                yield branch.one(value, env)
            else:
                yield from branch.each(value, env)

    return Filter(
        each, paths=lambda path, value, env: (found for branch in branches for found in branch.paths(path, value, env))
    )


def array(source: Filter) -> Filter:
    return Filter(one=lambda value, env: env[0].collect(source, source.each(value, env)), reach=source.reach)


def array_of(parts: Sequence[Filter]) -> Filter:
    """`[a, b, c]`"""
    if (ones := singles(parts)) is None:
        return array(parts[0] if len(parts) == 1 else comma(parts))
    names = [part.field for part in parts if part.field]
    are_fields = len(names) == len(parts)

    def listed(value: Value, env: Env) -> Value:
        return [*map(value.get, names)] if are_fields and type(value) is dict else [one(value, env) for one in ones]

    return Filter(one=listed, reach=min(part.reach for part in parts))


def lookup(target: Filter, key: Filter, optional: bool = False) -> Filter:
    """`target[key]`, or `target[key]?`, which forgives only an error in the indexing itself."""

    def paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
        for name in key.each(value, env):
            for parent_path, parent in target.paths(path, value, env):
                if parent_path is None:
                    where = f"access element {preview(name)} of {preview(parent)}"
                    raise JqError(f"Invalid path expression near attempt to {where}")
                if (member := (_try_index if optional else index)(env[0], parent, name)) is not NOTHING:
                    yield (*parent_path, name), member

    if optional:
        tried = apply(_try_index, [target, key])
        return Filter(
            lambda value, env: (output for output in tried.each(value, env) if output is not NOTHING),
            maybe=tried.one,
            paths=paths,
        )
    if not target.one and key.constant is not NOTHING:
        return pipe(target, lookup(IDENTITY, key))
    general = apply(index, [target, key])
    one = _field(target, key.constant) if type(key.constant) is str else general.one
    steps = None if target.steps is None or not key.one else (*target.steps, key.one)
    made = Filter(general.each, one=one, paths=paths, steps=steps, reach=target.reach + bool(steps))
    made.field = key.constant if target is IDENTITY and type(key.constant) is str else None
    return made


def _try_index(run: Run, value: Value, key: Value) -> Value:
    try:
        return index(run, value, key)
    except JqError:
        return NOTHING


def _field(target: Filter, name: str) -> One:
    parent_of = target.one
    assert parent_of

    def of_input(value: Value, env: Env) -> Value:
        return value.get(name) if type(value) is dict else index(env[0], value, name)

    def of_target(value: Value, env: Env) -> Value:
        parent = parent_of(value, env)
        return parent.get(name) if type(parent) is dict else index(env[0], parent, name)

    return of_input if target is IDENTITY else of_target


def _member_paths(path: Path | None, value: Value, env: Env) -> Iterator[Found]:
    if path is None:
        raise JqError(f"Invalid path expression near attempt to iterate through {preview(value)}")
    return (((*path, key), member) for key, member in entries(value))


MEMBERS = Filter(lambda value, env: members(value), paths=_member_paths)
MEMBERS_IF_ANY = Filter(
    lambda value, env: members(value) if type(value) in CONTAINERS else (),
    paths=lambda path, value, env: _member_paths(path, value, env) if type(value) in CONTAINERS else (),
)
