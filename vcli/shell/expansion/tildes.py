"""Finds the tildes in a word that stand for folders."""

from __future__ import annotations

from vcli.shell import variables
from vcli.shell.values import Array
from vcli.syntax.tree import DoubleQuoted, Literal, Parameter, Part, Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.shell.expansion.context import (
        Context,
    )

_HOMES = {"user": "/home/user", "root": "/root"}
_TILDE_VARIABLES = {"": "HOME", "+": "PWD", "-": "OLDPWD"}


class Tilde(Part):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name

    def expand(self, sh: Context) -> str:
        name = self.name
        if name in _TILDE_VARIABLES:
            value = variables.get(sh, _TILDE_VARIABLES[name])
            return value if value is not None else "~" + name if name else _HOMES["user"]
        if name in _HOMES:
            return _HOMES[name]
        directories, place = sh.compute("DIRSTACK"), abs(int(name))
        stack = directories.values() if isinstance(directories, Array) else []
        return "~" + name if place >= len(stack) else stack[~place if name[0] == "-" else place]


def with_tilde(parts: list[Part]) -> list[Part]:
    """The parts of a word, with a Tilde for a leading `~`."""
    first = parts[0] if parts else None
    if not isinstance(first, Literal) or not first.text.startswith("~"):
        return parts
    name = first.text[1:].partition("/")[0].partition(":")[0]
    rest = first.text[1 + len(name) :]
    known = name in _TILDE_VARIABLES or name in _HOMES or (name[name[0] in "+-" :].isdecimal() and len(name) < 9)
    if not known or (not rest and len(parts) > 1):
        return parts
    return [DoubleQuoted([Tilde(name)]), Literal(rest), *parts[1:]]


def with_assignment_tildes(parts: list[Part]) -> list[Part]:
    """In an assignment's value a tilde also counts after each colon."""
    result: list[Part] = []
    for part in parts:
        if isinstance(part, Parameter) and part.operator.endswith(("-", "+")):
            part = part.with_operand(with_assignment_tildes(part.operand))
        if not isinstance(part, Literal) or "~" not in part.text:
            result.append(part)
            continue
        paths = part.text.split(":")
        for number, path in enumerate(paths):
            literal = Literal(path + ":" * (number + 1 < len(paths)))
            starts, ends = number or not result, part is parts[-1] or ":" in literal.text or "/" in path
            result += with_tilde([literal]) if starts and ends else [literal]
    return result


def never_an_assignment(parts: list[Part]) -> list[Part]:
    """The parts of a word in which `name=~` is to stay as it is."""
    first = parts[0] if parts else None
    looks_so = isinstance(first, Literal) and "=" in first.text and not first.text.startswith("~")
    return [Literal(""), *parts] if looks_so else parts


def with_argument_tildes(word: Word) -> list[Part]:
    first = word.parts[0]
    if isinstance(first, Literal):
        name, equals, value = first.text.partition("=")
        if equals and variables.split_reference(name.removesuffix("+")):
            return [Literal(name + equals), *with_assignment_tildes([Literal(value)] * bool(value) + word.parts[1:])]
    return with_tilde(word.parts)
