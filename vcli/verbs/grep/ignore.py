"""Globs over paths, as .gitignore files and `rg --glob` write them."""

from __future__ import annotations

from vcli.lib.globs import compile_glob

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from vcli.limits import Budget


class Rule:
    """One line. With a slash before its end it is matched from its folder down, and otherwise at any depth."""

    def __init__(self, text: str, budget: Budget, fold: bool = False) -> None:
        self.negated = text.startswith("!")
        self._folders_only = text.endswith("/")
        text = text.removeprefix("!").removesuffix("/")
        text = text.removeprefix("/") if "/" in text else "**/" + text
        if text.endswith("/**"):
            text += "/*"
        self._choices = [
            [None if part == "**" else compile_glob(part, ignore_case=fold) for part in choice.split("/")]
            for choice in _without_braces(text, budget)
        ]

    def matches(self, names: Sequence[str], is_folder: bool, budget: Budget) -> bool:
        """`names` are the parts of a path."""
        if self._folders_only and not is_folder:
            return False
        for globs in self._choices:
            if globs[-1] and not globs[-1].matches(names[-1], budget):
                continue
            reached = [0]  # how many names the globs so far can have matched
            for glob in globs:
                if glob:
                    reached = [at + 1 for at in reached if at < len(names) and glob.matches(names[at], budget)]
                elif reached:
                    reached = list(range(reached[0], len(names) + 1))
            if len(names) in reached:
                return True
        return False


def read_rules(text: str, budget: Budget) -> list[Rule]:
    lines = (line if line.endswith("\\ ") else line.rstrip() for line in text.splitlines())
    return [Rule(line, budget) for line in lines if line and line[0] != "#"]


def last_match(rules: Sequence[Rule], names: Sequence[str], is_folder: bool, budget: Budget) -> Rule | None:
    budget.tick()
    return next((rule for rule in reversed(rules) if rule.matches(names, is_folder, budget)), None)


def _without_braces(text: str, budget: Budget) -> Iterator[str]:
    """The globs that `{a,b}` stands for. Braces do not nest."""
    starts = [""]
    while True:
        before, _, rest = text.partition("{")
        inside, closed, after = rest.partition("}")
        if not closed or before.endswith("\\"):
            return (start + text for start in starts)
        budget.check_words(len(starts) * (inside.count(",") + 1) * 64)
        starts, text = [start + before + choice for start in starts for choice in inside.split(",")], after
