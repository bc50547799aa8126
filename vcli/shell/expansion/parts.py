"""What can be told of a word before it is expanded."""

from __future__ import annotations

from vcli.shell.expansion import characters
from vcli.syntax.tree import DoubleQuoted, Literal, Parameter, Part, Quoted, Word

CHOICES = frozenset(["-", ":-", "=", ":=", "?", ":?", "+", ":+"])


def has_braces(word: Word) -> bool:
    return "{" in word.text and any(isinstance(part, Literal) and "{" in part.text for part in word.parts)


def constant_text(parts: list[Part]) -> str | None:
    """The text of parts that have no expansion among them."""
    texts = []
    for part in parts:
        if type(part) is not Literal and type(part) is not Quoted:
            return None
        texts.append(part.text)
    return texts[0] if len(texts) == 1 else characters.rejoined("".join(texts))


def may_spread(part: Part) -> bool:
    """Whether it can come to more than one argument, or to none, even between double quotes."""
    if isinstance(part, DoubleQuoted):
        return any(map(may_spread, part.parts))
    if not isinstance(part, Parameter) or part.prefix == "#":
        return False
    all_elements = part.name == "@" or (part.index is not None and part.index.text == "@")
    return all_elements or part.prefix == "!" or any(map(may_spread, part.operand))


def takes_all(node: Parameter) -> bool:
    return (node.index.text if node.index else node.name) in ("@", "*")


def gives_text(node: Part) -> bool:
    """Whether the expansion is sure to be a plain string."""
    if not isinstance(node, Parameter):
        return True
    return node.prefix == "#" or not (node.prefix or takes_all(node) or node.operator in CHOICES)


def joins_by_ifs(node: Parameter, quoted: bool) -> bool:
    """Whether `@` acts like `*` where the word is one string. In bash most operators do that to it."""
    if node.prefix:
        return node.operator == "@"
    return node.operator not in CHOICES and node.operator != "" and (quoted or node.operator[0] in "@#%")
