"""The search of `tac -r`: a pattern in the syntax of Emacs, tried from the end of the text to its start."""

from __future__ import annotations

import re

from vcli.lib.regex import tree
from vcli.lib.regex.parser import BasicParser
from vcli.lib.regex.pattern import Regex

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.limits import Budget

# Where Emacs's syntax differs from the basic one: + and ? repeat, and there are no intervals and no classes.
_TOKEN = re.compile(r"\[\^?+\]?+[^\]]*+\]|\\.|.", re.DOTALL)
_LINE_ANCHORS: dict[tree.Node, tree.Node] = {tree.TEXT_START: tree.LINE_START, tree.TEXT_END: tree.LINE_END}
_AS_BASIC = {"+": r"\+", "?": r"\?", r"\+": "+", r"\?": "?", r"\{": "{", r"\}": "}", ".": "[^\n]"}


def matches_backwards(pattern: str, text: str, budget: Budget) -> Iterator[tuple[int, int]]:
    """The span of each match, the last first. Each ends before the one found before it starts."""
    tokens = [_AS_BASIC.get(token) or _without_classes(token) for token in _TOKEN.findall(pattern)]
    parser = BasicParser("".join(tokens), False, False)
    regex = Regex(_by_lines(parser.parse()), parser.groups)
    stop = len(text)
    window, low = "", stop  # text[low:stop], which grows by doubling
    for start in reversed(range(len(text))):
        budget.tick()
        if regex.node.shortest and text[start].isascii() and not regex.node.first >> ord(text[start]) & 1:
            continue
        if low >= start:  # anchors look at the character before
            window = text[(low := max(2 * start - stop, 0)) : stop]
        if marks := regex.machine.match(window, budget, start - low):
            yield start, low + marks[1]
            low = stop = start


def _by_lines(node: tree.Node) -> tree.Node:
    return _LINE_ANCHORS.get(node) or tree.rebuilt(node, [_by_lines(child) for child in node.children])


def _without_classes(token: str) -> str:
    return "[" + token[1:].replace("[", "[.[.]") if token.startswith("[") else token
