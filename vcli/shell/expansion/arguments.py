"""Compiles the words of a command, or of any list of them."""

from __future__ import annotations

from vcli.shell.expansion.fields import has_wildcard
from vcli.shell.expansion.parts import constant_text, has_braces, may_spread
from vcli.shell.expansion.tildes import with_argument_tildes
from vcli.shell.expansion.words import WORTH_CHECKING, compile_text, compile_unbraced
from vcli.syntax.tree import DoubleQuoted, Literal, Quoted, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.shell.expansion.context import (
        Arguments,
        Context,
        Text,
    )

_SPECIAL = frozenset("'\"\\$`*?([{~")  # a word with none of these stands for itself


def compile_words(nodes: Sequence[Word | Arguments]) -> Arguments:
    """Some may be compiled already. The list that it gives is new each time."""
    template: list[str] = []
    singles: list[tuple[int, Text]] = []
    several: dict[int, Arguments] = {}
    for index, node in enumerate(nodes):
        if isinstance(node, Word) and 0 < len(node.text) < 100 and _SPECIAL.isdisjoint(node.text):
            template.append(node.text)
            continue
        single = _compile_single(node) if isinstance(node, Word) else None
        template.append(single if isinstance(single, str) else "")
        if single is None:
            several[index] = _compile_several(node) if isinstance(node, Word) else node
        elif not isinstance(single, str):
            singles.append((index, single))

    if not singles and not several:
        return lambda sh: template.copy()

    def fill(sh: Context) -> list[str]:
        arguments, size = template.copy(), 0
        for index, expand in singles:
            arguments[index] = text = expand(sh)
            if (size := size + len(text)) > WORTH_CHECKING:
                sh.budget.check_size(size)
        return arguments

    if not several:
        return fill
    one_each = dict(singles)
    steps = [(text, one_each.get(index), several.get(index)) for index, text in enumerate(template)]

    def gather(sh: Context) -> list[str]:
        arguments: list[str] = []
        size = 0
        for text, one, many in steps:
            if many:
                arguments += (texts := many(sh))
                size += sum(map(len, texts))
                sh.budget.check_words(len(arguments) - len(steps))
            else:
                arguments.append(text := one(sh) if one else text)
                size += len(text)
            if size > WORTH_CHECKING:
                sh.budget.tick()
                sh.budget.check_size(size)
        return arguments

    return gather


def _compile_single(word: Word) -> str | Text | None:
    """A word that is sure to give exactly one argument. It is given at once if it is constant."""
    parts = word.parts
    if len(parts) == 1:
        if isinstance(only := parts[0], Quoted):
            return only.text
        if isinstance(only, DoubleQuoted):
            return None if may_spread(only) else compile_text(only.parts, quoted=True)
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


def _compile_several(word: Word) -> Arguments:
    if has_braces(word):
        from vcli.shell.expansion.braces import compile_braces

        return compile_braces(word)
    return compile_unbraced(word)
