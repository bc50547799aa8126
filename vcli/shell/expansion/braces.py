"""Brace expansion. As in bash it works on the word's text, and each result is then a word of its own."""

from __future__ import annotations

from vcli.lib.caching import cache_short
from vcli.shell.expansion import words
from vcli.shell.expansion.fields import has_wildcard
from vcli.shell.expansion.tildes import never_an_assignment
from vcli.syntax.parser import Parser
from vcli.syntax.tree import Literal, Part, Word
from vcli.syntax.words import ParseError, regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget
    from vcli.shell.expansion.context import (
        Arguments,
        Context,
    )


def compile_braces(word: Word) -> Arguments:
    unbraced = words.compile_unbraced(word)
    tokens: list[str] = []
    inert = not has_wildcard(word.text) and set(word.text).isdisjoint("~$`'\"\\")

    def expand(sh: Context) -> list[str]:
        if not tokens:
            tokens[:] = _tokens(word.text, sh.budget)
        texts = _expand(tokens, sh.budget) if "braceexpand" in sh.options else [word.text]
        if texts == [word.text]:
            return unbraced(sh)
        if inert:
            return list(filter(None, texts))
        arguments: list[str] = []
        size = 0
        for text in filter(None, texts):
            sh.budget.tick()
            arguments += (fields := _compile_result(text)(sh))
            sh.budget.check_size(size := size + sum(map(len, fields)))
            sh.budget.check_words(len(arguments))
        return arguments

    return expand


@cache_short
def _compile_result(text: str) -> Arguments:
    try:
        word = Parser(text).scan_word()
    except ParseError:
        word = Word([], "")
    parts: list[Part] = word.parts if word.text == text else [Literal(text)]
    return words.compile_unbraced(Word(never_an_assignment(parts), text))


def _tokens(text: str, budget: Budget) -> list[str]:
    """The text cut so that each brace and comma that counts is a token by itself."""
    scanner = Parser(text, budget)
    tokens = []
    while (start := scanner.position) < len(text):
        budget.tick()
        scanner.position += 1
        if text[start] not in "{,}":
            scanner.position = start
            scanner.unquoted("{,}")
        tokens.append(text[start : scanner.position])
    return tokens


def _expand(tokens: list[str], budget: Budget) -> list[str]:
    partners = _partners(tokens, budget)
    results, done = [""], 0
    for start in partners:
        cuts = _cuts(tokens, partners, start, budget) if start >= done else []
        if not cuts or (start == done and tokens[start + 1] == "}"):
            continue
        inside = tokens[start + 1 : cuts[-1]]
        choices = [] if "," in inside else _sequence("".join(inside), budget) or ["{" + "".join(inside) + "}"]
        for left, right in zip([start, *cuts], cuts, strict=False) if not choices else ():
            choices += _expand(tokens[left + 1 : right], budget)
            budget.check_words(len(choices))
        results = _product(results, "".join(tokens[done:start]), choices, budget)
        done = cuts[-1] + 1
    return _product(results, "".join(tokens[done:]), [""], budget) if done < len(tokens) else results


def _partners(tokens: list[str], budget: Budget) -> dict[int, int]:
    """For each opening brace, from the left, where it is closed; or else the end."""
    partners, unclosed = {}, []
    for index, token in enumerate(tokens):
        budget.tick()
        if token == "{":
            partners[index] = len(tokens)
            unclosed.append(index)
        elif token == "}" and unclosed:
            budget.check_nesting(len(unclosed))
            partners[unclosed.pop()] = index
    return partners


def _cuts(tokens: list[str], partners: dict[int, int], start: int, budget: Budget) -> list[int]:
    """The commas of the group at `start`, and its end. A closing brace counts only after a comma or `..`."""
    commas: list[int] = []
    is_range, index = False, start + 1
    while index < len(tokens):
        budget.tick()
        token = tokens[index]
        if token == "}" and (commas or is_range):
            return [*commas, index]
        if token == ",":
            commas.append(index)
        is_range = is_range or ".." in token
        index = partners.get(index, index) + 1
    return []


def _product(heads: list[str], middle: str, tails: list[str], budget: Budget) -> list[str]:
    budget.tick()
    budget.check_words(len(heads) * len(tails))
    budget.check_size(len(heads) * len(tails) * (max(map(len, heads)) + len(middle) + max(map(len, tails))))
    return tails if heads == [""] and not middle else [head + middle + tail for head in heads for tail in tails]


def _sequence(text: str, budget: Budget) -> list[str]:
    """`1..9`, `01..10..2` or `a..z`. Empty for anything else."""
    number = "[-+]?[0-9]{1,19}"
    found = regex(rf"(?:({number})\.\.({number})|([A-Za-z])\.\.([A-Za-z]))(?:\.\.({number}))?").fullmatch(text)
    if not found:
        return []
    first, last = (int(found[1]), int(found[2])) if found[1] else (ord(found[3]), ord(found[4]))
    step = abs(int(found[5] or 1)) or 1
    if max(first, last, ~first, ~last, step) >> 63:
        return []
    budget.check_words(abs(last - first) // step + 1)
    values = range(first, last + 1, step) if first <= last else range(first, last - 1, -step)
    if not found[1]:
        return list(map(chr, values))
    padded = any(end.lstrip("-")[0] == "0" and len(end.lstrip("-")) > 1 for end in (found[1], found[2]))
    width = max(len(found[1]), len(found[2]))
    return [f"{value:0{width}}" for value in values] if padded else list(map(str, values))
