"""Compiles the words of a command, or of any list of them."""

from __future__ import annotations

from vcli.syntax.tree import PlainWord, Quoted, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from vcli.shell.expansion.context import (
        Arguments,
        Context,
        Text,
    )

_WORTH_CHECKING = 4096  # characters in a command's arguments, below which no limit is looked at
_SPECIAL = frozenset("*?[{~")  # a plain word with none of these stands for itself


def compile_words(nodes: Sequence[Word | Arguments]) -> Arguments:
    """Some may be compiled already. The list that it gives is new each time."""
    template: list[str] = []
    singles: list[tuple[int, Text]] = []
    several: dict[int, Arguments] = {}
    for node in nodes:
        if type(node) is PlainWord:
            if len(node.text) < 100 and _SPECIAL.isdisjoint(node.text):
                template.append(node.text)
                continue
        elif not isinstance(node, Word):
            several[len(template)] = node
            template.append("")
            continue
        elif len(node.parts) == 1 and type(only := node.parts[0]) is Quoted:
            template.append(only.text)
            continue
        import vcli.shell.expansion.words as words  # plain commands start without it

        if (single := words.compile_single(node)) is None:
            several[len(template)] = _compile_several(node)
            single = ""
        elif callable(single):
            singles.append((len(template), single))
            single = ""
        template.append(single)

    if several:
        return _gatherer(template, dict(singles), several)
    return _filler(template, singles) if singles else lambda sh: template.copy()


def _filler(template: list[str], singles: list[tuple[int, Text]]) -> Arguments:
    def fill(sh: Context) -> list[str]:
        arguments, size = template.copy(), 0
        for index, expand in singles:
            arguments[index] = text = expand(sh)
            if (size := size + len(text)) > _WORTH_CHECKING:
                sh.budget.check_size(size)
        return arguments

    return fill


def _gatherer(template: list[str], one_each: dict[int, Text], several: dict[int, Arguments]) -> Arguments:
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
            if size > _WORTH_CHECKING:
                sh.budget.tick()
                sh.budget.check_size(size)
        return arguments

    return gather


def _compile_several(word: Word) -> Arguments:
    import vcli.shell.expansion.parts as parts
    import vcli.shell.expansion.words as words

    if parts.has_braces(word):
        from vcli.shell.expansion.braces import compile_braces

        return compile_braces(word)
    return words.compile_unbraced(word)
