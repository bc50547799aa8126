"""Fields by what they hold, as FPAT and patsplit have them."""

from __future__ import annotations

from vcli.lib.regex import Regex, tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget


def split_by_content(regex: Regex, text: str, budget: Budget) -> tuple[list[str], list[str]]:
    """The matches, and the text around them. An empty match straight after a field does not count."""
    fields: list[str] = []
    around, at = [], 0
    for match in regex.finditer(text, budget):
        start, end = match.span()
        if end > at or not fields:
            around.append(text[at:start])
            fields.append(text[start:end])
            at = end
    return fields, [*around, text[at:]]


class ContentSplitter:
    """The fields of `split_by_content`, but by `re`, although that takes the first branch and not the longest.

    The usual pattern has a plain branch and a quoted one. Each is tried alone, if the text has a word that it needs.
    """

    def __init__(self, regex: Regex, budget: Budget) -> None:
        self._regex = regex
        self._budget = budget
        self._branches: list[tuple[Regex, str]] = []  # each with that word
        if not tree.has(regex.node, tree.Backreference):
            node = _without_groups(regex.node)
            for branch in map(Regex, node.children if isinstance(node, tree.Choice) else [node]):
                words = [choices[0] for choices in branch.clues if len(choices) == 1 and not branch.folds]
                self._branches.append((branch, words[0] if words else ""))
        self._longest = min(
            [regex.safe_length, *(branch.safe_length for branch, _ in self._branches)] if self._branches else [-1]
        )
        self._words = {word for _, word in self._branches if word}
        plain = [branch for branch, word in self._branches if not word]
        self._plain = plain[0] if len(plain) == 1 and plain[0].exact else None
        self.separator = _only_outsider(self._plain.node) if self._plain else ""

    def is_plain(self, text: str) -> bool:
        """Whether only the plain branch can match."""
        return text.isascii() and not any(map(text.__contains__, self._words))

    def split(self, text: str) -> list[str]:
        if self.separator and self.is_plain(text):
            return text.split(self.separator)
        if len(text) > self._longest:
            return split_by_content(self._regex, text, self._budget)[0]
        if self._plain and self._plain.node.shortest and self.is_plain(text):
            return self._plain.compiled(True).findall(text)
        possible = [branch for branch, word in self._branches if word in text]
        return _longest_matches(self._regex, possible, text, self._budget)


def _longest_matches(regex: Regex, branches: list[Regex], text: str, budget: Budget) -> list[str]:
    is_ascii = text.isascii()
    search, tries = regex.compiled(is_ascii).search, [(branch.compiled(is_ascii).match, branch) for branch in branches]
    fields: list[str] = []
    at = last_end = 0
    while at <= len(text) and (found := search(text, at)):
        if len(text) > 256:
            budget.tick()
        start = end = found.start()
        for match, branch in tries:
            if (own := match(text, start)) and branch.exact:
                end = max(end, own.end())
            elif own:
                end = max(end, *branch.machine.ends(text, budget, start))
        if end > last_end or not fields:
            fields.append(text[start:end])
        at, last_end = end + (start == end), end
    return fields


def _without_groups(node: tree.Node) -> tree.Node:
    if isinstance(node, tree.Group):
        return _without_groups(node.body)
    return tree.rebuilt(node, [_without_groups(child) for child in node.children]) if node.children else node


def _only_outsider(node: tree.Node) -> str:
    """The comma of `[^,]*`."""
    if not isinstance(node, tree.Repeat) or node.least or node.most != tree.UNBOUNDED:
        return ""
    if (
        not isinstance(chars := node.body, tree.Chars)
        or not chars.negated
        or chars.fold
        or chars.classes
        or len(chars.ranges) != 1
    ):
        return ""
    ((low, high),) = chars.ranges
    return chr(low) if low == high else ""
