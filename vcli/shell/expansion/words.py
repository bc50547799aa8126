"""Compiles words. The usual ones, which give one argument whatever happens, never become pieces."""

from __future__ import annotations

from vcli.lib.caching import cache_short
from vcli.shell.expansion import characters, fields, parameters, splitting
from vcli.shell.expansion.fields import EXPANDED, LITERAL, QUOTED, Spread, as_text, has_wildcard, join
from vcli.shell.expansion.parts import constant_text, gives_text, joins_by_ifs, may_spread, takes_all
from vcli.shell.expansion.tildes import Tilde, with_argument_tildes
from vcli.syntax import tree
from vcli.syntax.tree import DoubleQuoted, Literal, Parameter, Part, Quoted, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vcli.shell.expansion.arithmetic import WrittenSubscript
    from vcli.shell.expansion.context import (
        Arguments,
        Compiler,
        Context,
        Expansion,
        Piece,
        Pieces,
        Text,
    )

_WORTH_CHECKING = 4096  # characters in a word's pieces, below which no limit is looked at


def compile_text(parts: list[Part], quoted: bool = False) -> Text:
    """For where a word is one string, as in an assignment: nothing is split, or matched against files."""
    if len(parts) == 1:
        return _compile_lone(parts[0], quoted)
    constant = constant_text(parts)
    return _compile_joined(parts, quoted) if constant is None else _constant(constant)


def _compile_lone(part: Part, quoted: bool) -> Text:
    if type(part) is Parameter and not (part.operator or part.prefix or takes_all(part)):
        return parameters.compile_value(part, COMPILER)  # type: ignore[return-value]  # it gives text
    if type(part) is Quoted or type(part) is Literal:
        return _constant(part.text)
    if type(part) is DoubleQuoted:
        return compile_text(part.parts, quoted=True)
    expansion: Any = _compile_part(part, quoted)
    if gives_text(part):
        return expansion  # type: ignore[no-any-return]
    is_by_ifs = isinstance(part, Parameter) and joins_by_ifs(part, quoted)
    return _as_one(expansion, _joined_by_ifs if is_by_ifs else as_text)


def _constant(text: str) -> Text:
    return lambda sh: text


def _as_one(expansion: Expansion, joined: Callable[[Context, Any], str]) -> Text:
    return lambda sh: joined(sh, expansion(sh))


def _compile_joined(parts: list[Part], quoted: bool) -> Text:
    template: list[str] = []
    holes: list[tuple[int, Text]] = []
    for part in parts:
        if type(part) is Quoted or type(part) is Literal:
            template.append(part.text)
        else:
            holes.append((len(template), _compile_lone(part, quoted)))
            template.append("")

    def expand(sh: Context) -> str:
        texts, room = template.copy(), sh.budget.limits.value_bytes
        for at, hole in holes:
            texts[at] = text = hole(sh)
            if (room := room - len(text)) < 0:
                sh.budget.check_size(sum(map(len, texts)))
        text = "".join(texts)
        return text if text.isascii() or not any(map(characters.is_tail, texts)) else characters.rejoined(text)

    return expand


def _joined_by_ifs(sh: Context, value: str | Spread | list[Piece]) -> str:
    if isinstance(value, Spread) and not value.star:
        return join(sh, value.values, fields.separators(sh)[:1] or " ")
    return as_text(sh, value)


def _compile_part(part: Part, quoted: bool) -> Expansion:
    if isinstance(part, Parameter):
        return parameters.compile_parameter(part, quoted, COMPILER)
    if isinstance(part, tree.ArithmeticExpansion):
        from vcli.shell.expansion.arithmetic import compile_expansion

        return compile_expansion(part.parts, COMPILER)
    if isinstance(part, Tilde):
        return part.expand
    if not isinstance(part, tree.BadSubstitution):
        return _compile_substitution(part)

    def refuse(sh: Context) -> str:
        raise sh.error(f"{part.text}: bad substitution")

    return refuse


def _compile_substitution(part: Part) -> Text:
    """The commands are compiled by the shell that first runs them."""
    compiled: Text | None = None

    def expand(sh: Context) -> str:
        nonlocal compiled
        if compiled is None:
            compiled = sh.compile_substitution(part)
        return compiled(sh)

    return expand


def compile_pieces(parts: list[Part], quoted: bool = False, literal_kind: int = LITERAL) -> Pieces:
    steps = [_compile_step(part, quoted, literal_kind) for part in parts]
    if len(steps) == 1:
        return steps[0]
    return lambda sh: [piece for group in _run_steps(sh, steps) for piece in group]


def _run_steps(sh: Context, steps: list[Pieces]) -> list[list[Piece]]:
    groups, count, size = [], 0, 0
    for step in steps:
        groups.append(group := step(sh))
        count += len(group)
        size += len(group[0][0]) if len(group) == 1 else sum([len(text) for text, _ in group])
        if count + size > _WORTH_CHECKING:
            sh.budget.tick()
            sh.budget.check_words(count // 2)
            sh.budget.check_size(size)
    return groups


def _compile_step(part: Part, quoted: bool, literal_kind: int) -> Pieces:
    if isinstance(part, (Literal, Quoted)):
        constant = [(part.text, QUOTED if isinstance(part, Quoted) else literal_kind)]
        return lambda sh: constant
    if isinstance(part, DoubleQuoted):
        return _compile_double_quoted(part)
    expansion = _compile_part(part, quoted)
    kind = QUOTED if quoted or isinstance(part, tree.ProcessSubstitution) else EXPANDED

    def expand(sh: Context) -> list[Piece]:
        value = expansion(sh)
        if isinstance(value, Spread):
            return [(as_text(sh, value), QUOTED)] if quoted and value.star else value.pieces(sh, quoted)
        return [(value, kind)] if isinstance(value, str) else value

    return expand


def _compile_double_quoted(part: DoubleQuoted) -> Pieces:
    if not may_spread(part):
        text = compile_text([part])
        return lambda sh: [(text(sh), QUOTED)]
    steps = [_compile_step(inner, True, QUOTED) for inner in part.parts]

    def expand(sh: Context) -> list[Piece]:
        groups = _run_steps(sh, steps)
        pieces = [piece for group in groups for piece in group]
        vanishes = not all(groups) and not any(text or kind for text, kind in pieces)  # as "$empty$@" does
        return [] if vanishes else pieces

    return expand


def compile_single(word: Word) -> str | Text | None:
    """A word that is sure to give exactly one argument. It is given at once if it is constant."""
    parts = word.parts
    if len(parts) == 1:
        if type(only := parts[0]) is DoubleQuoted:
            spreads = ("@" in word.text or "!" in word.text) and may_spread(only)
            return None if spreads else compile_text(only.parts, quoted=True)
    bare = ""
    for part in parts:
        if isinstance(part, Literal):
            bare += part.text
        elif not isinstance(part, Quoted) and (not isinstance(part, DoubleQuoted) or may_spread(part)):
            return None
    if has_wildcard(bare) or ("{" in bare and ("," in bare or ".." in bare)):
        return None
    if "~" in bare:
        parts = with_argument_tildes(word)
    elif bare == word.text:
        return bare
    constant = constant_text(parts)
    return compile_text(parts) if constant is None else constant


def compile_unbraced(word: Word) -> Arguments:
    """A word whose braces have been dealt with."""
    parts = with_argument_tildes(word) if "~" in word.text else word.parts
    only = parts[0] if len(parts) == 1 else None
    if isinstance(only, (Parameter, tree.CommandSubstitution, tree.ArithmeticExpansion)) and gives_text(only):
        text = compile_text(parts)
        return lambda sh: splitting.split_text(sh, text(sh))
    if isinstance(only, DoubleQuoted) and len(only.parts) == 1 and isinstance(only.parts[0], Parameter):
        expansion = _compile_part(only.parts[0], quoted=True)

        def elements(sh: Context) -> list[str]:
            value = expansion(sh)
            if isinstance(value, Spread) and not value.star:
                return value.values
            return splitting.to_arguments(sh, value) if isinstance(value, list) else [as_text(sh, value)]

        return elements
    pieces = compile_pieces(parts)
    has_spread = any(may_spread(part) or (isinstance(part, Parameter) and _is_star(part)) for part in parts)
    return lambda sh: splitting.to_arguments(sh, pieces(sh), has_spread)


def _is_star(part: Parameter) -> bool:
    return not part.prefix and takes_all(part)


def compile_subscript(word: Word) -> WrittenSubscript:
    from vcli.shell.expansion.arithmetic import WrittenSubscript

    return WrittenSubscript(word, COMPILER)


@cache_short
def subscript_of(text: str) -> WrittenSubscript:
    return compile_subscript(parameters.subscript_word(text))


class _Compiler:
    text = staticmethod(compile_text)
    pieces = staticmethod(compile_pieces)


COMPILER: Compiler = _Compiler()
