"""Regular expressions."""

from __future__ import annotations

from functools import lru_cache
from itertools import islice

from vcli.verbs.jq.builtins import form, function, generator
from vcli.verbs.jq.filters import Filter, combinations, constant
from vcli.verbs.jq.operators import add
from vcli.verbs.jq.run import SLOT
from vcli.verbs.jq.values import JqError, type_name, wrong

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Iterator

    from vcli.lib.regex import Match, Regex
    from vcli.verbs.jq.filters import Env
    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

    AnyMatch = Match | re.Match[str]

# Oniguruma's words for the commonest mistakes, where the shared engine has its own.
REASONS = {
    "Unmatched ( or \\(": "end pattern with unmatched parenthesis",
    "unmatched closing parenthesis": "unmatched close parenthesis",
    "Unmatched [, [^, [:, [., or [=": "premature end of char-class",
    "Invalid range end": "empty range in char class",
    "Trailing backslash": "end pattern at escape",
    "quantifier does not follow a repeatable item": "target of repeat operator is not specified",
}


def _compile(text: Value, pattern: Value, flags: Value) -> Regex:
    if type(text) is not str:
        raise wrong(text, "cannot be matched, as it is not a string")
    if type(pattern) is not str or (flags is not None and type(flags) is not str):
        raise wrong(pattern if type(pattern) is not str else flags, "is not a string")
    return _regex(pattern, flags or "")


@lru_cache(maxsize=256)
def _regex(pattern: str, flags: str) -> Regex:
    from vcli.lib.regex import RegexError, compile_regex

    if flags.strip("gimnpsx"):
        raise JqError(f"{flags} is not a valid modifier string")
    modes = "(?x)" * ("x" in flags) + "(?s)" * ("p" in flags or "m" in flags)
    try:
        return compile_regex(modes + pattern, "perl", ignore_case="i" in flags)
    except RegexError as error:
        raise JqError(f"Regex failure: {REASONS.get(str(error), error)}") from None


def _search(run: Run, text: Value, pattern: Value, flags: Value) -> tuple[Regex, Iterator[AnyMatch]]:
    regex = _compile(text, pattern, flags)
    matches = regex.finditer(text, run.budget)
    if flags and "n" in flags:
        matches = (match for match in matches if match.end() > match.start())
    return regex, matches if flags and "g" in flags else islice(matches, 1)


def _pattern_and_flags(arguments: tuple[Value, ...]) -> tuple[Value, ...]:
    """A lone argument may be an array of both."""
    if len(arguments) == 2:
        return arguments
    (given,) = arguments
    if type(given) is not str and not (type(given) is list and given):
        raise JqError(f"{type_name(given)} not a string or array")
    return (given, None) if type(given) is str else (*given, None)[:2]


def _named(regex: Regex, match: AnyMatch) -> dict[str, Value]:
    return {name: match[number] for name, number in regex.groupindex.items()}


def _span(match: AnyMatch, group: int) -> dict[str, Value]:
    start, end = match.span(group)
    if group and start == end:
        return {"offset": start, "string": match[group], "length": 0}
    return {"offset": start, "length": end - start, "string": match[group]}


@function("test/1", "test/2")
def _test(run: Run, text: Value, *arguments: Value) -> bool:
    pattern, flags = _pattern_and_flags(arguments)
    if type(flags) is str and "n" in flags:
        return any(_search(run, text, pattern, flags)[1])
    return _compile(text, pattern, flags).test(text, run.budget)


@generator("match/1", "match/2")
def _match(run: Run, text: Value, *arguments: Value) -> Iterator[Value]:
    regex, matches = _search(run, text, *_pattern_and_flags(arguments))
    names = {number: name for name, number in regex.groupindex.items()}
    for match in matches:
        captures = [_span(match, group) | {"name": names.get(group)} for group in range(1, regex.groups + 1)]
        yield _span(match, 0) | {"captures": captures}


@generator("capture/1", "capture/2")
def _capture(run: Run, text: Value, *arguments: Value) -> Iterator[Value]:
    regex, matches = _search(run, text, *_pattern_and_flags(arguments))
    return (_named(regex, match) for match in matches)


@generator("scan/1", "scan/2")
def _scan(run: Run, text: Value, pattern: Value, flags: Value = None) -> Iterator[Value]:
    regex, matches = _search(run, text, pattern, add(run, "g", flags))
    return (list(match.groups()) if regex.groups else match[0] for match in matches)


@generator("splits/1", "splits/2")
def _splits(run: Run, text: Value, pattern: Value, flags: Value = None) -> Iterator[Value]:
    done = 0
    for match in _search(run, text, pattern, add(run, flags, "g"))[1]:
        yield text[done : match.start()]
        done = match.end()
    yield text[done:]


@function("split/2")
def _split(run: Run, text: Value, pattern: Value, flags: Value) -> list[Value]:
    return run.collect(_split, _splits(run, text, pattern, flags))


def _substitution(extra_flags: str, patterns: Filter, replacement: Filter, modifiers: Filter | None = None) -> Filter:
    """The nth output has, for each match, the nth output of `replacement`."""

    def substituted(text: Value, flags: Value, pattern: Value, env: Env) -> list[str]:
        run, done, size = env[0], 0, 0
        regex, matches = _search(run, text, pattern, add(run, flags, extra_flags or None))
        results: list[list[str]] = []
        for match in matches:
            run.tick()
            for position, new in enumerate(replacement.each(_named(regex, match), env)):
                if position == len(results):
                    results.append([])
                results[position].append(piece := add(run, text[done : match.start()], new))
                run.budget.check_size(size := size + len(piece) + SLOT // 2)
            done = match.end()
        run.allocate(size + len(results) * (len(text) - done))
        return ["".join(pieces) + text[done:] for pieces in results] or [text]

    arguments = [modifiers or constant(None), patterns]

    def each(text: Value, env: Env) -> Iterator[Value]:
        for flags, pattern in combinations(arguments, text, env):
            yield from substituted(text, flags, pattern, env)

    if replacement.one and all(argument.one for argument in arguments):
        return Filter(one=lambda text, env: next(each(text, env)))
    return Filter(each)


form("sub/2", "sub/3")(lambda *arguments: _substitution("", *arguments))
form("gsub/2", "gsub/3")(lambda *arguments: _substitution("g", *arguments))
