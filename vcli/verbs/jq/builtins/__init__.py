"""jq's builtins, a module for each family. A family is imported only when the ones before it lack a name."""

from __future__ import annotations

from importlib import import_module
from itertools import chain

from vcli.verbs.jq.filters import IDENTITY, Filter, apply, combinations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import TypeVar

    from vcli.verbs.jq.values import Value

    Maker = Callable[..., Filter]
    Work = Callable[..., Value]
    Declared = TypeVar("Declared", bound=Work)

FAMILIES = ("basics", "arrays", "strings", "generators", "paths", "formats", "regexes", "maths", "system", "dates")
MAKERS: dict[str, Maker] = {}  # `name/arity`, to what makes its Filter from the Filters of its arguments


def find(signature: str) -> Maker:
    """Raises KeyError if there is no such builtin."""
    for family in FAMILIES:
        if signature in MAKERS:
            break
        import_module(f"{__name__}.{family}")
    return MAKERS[signature]


def signatures() -> list[str]:
    for family in FAMILIES:
        import_module(f"{__name__}.{family}")
    return sorted(MAKERS)


def form(*signatures: str) -> Callable[[Declared], Declared]:
    """Declare a builtin that takes its arguments as Filters, and gives one."""
    return _declare(signatures, lambda work: work)


def function(*signatures: str) -> Callable[[Declared], Declared]:
    """Declare `work(run, input, *arguments)`, which gives one output."""
    return _declare(signatures, lambda work: lambda *arguments: apply(work, [IDENTITY, *arguments]))


def generator(*signatures: str) -> Callable[[Declared], Declared]:
    """Declare `work(run, input, *arguments)`, which gives any number of outputs."""
    return _declare(signatures, lambda work: lambda *arguments: _generate(work, arguments))


def _generate(work: Callable[..., Iterable[Value]], arguments: tuple[Filter, ...]) -> Filter:
    return Filter(
        lambda value, env: chain.from_iterable(
            work(env[0], value, *backwards[::-1]) for backwards in combinations(arguments[::-1], value, env)
        )
    )


def _declare(signatures: Iterable[str], maker_for: Callable[[Work], Maker]) -> Callable[[Declared], Declared]:
    def register(work: Declared) -> Declared:
        MAKERS.update(dict.fromkeys(signatures, maker_for(work)))
        return work

    return register
