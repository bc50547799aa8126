"""The s command."""

from __future__ import annotations

from vcli.verbs.sed.script import CaseChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable

    from vcli.core.regex import Match, Regex
    from vcli.limits import Budget
    from vcli.verbs.sed.run import Run
    from vcli.verbs.sed.script import Script, Substitution

    Found = Match | re.Match[str]
    Template = list[str | int | CaseChange]


def compile_substitution(substitution: Substitution, script: Script) -> Callable[[Run], None]:
    regex = substitution.regex
    fixed_regex = None if script.reuses_regex else regex
    replace = _replacer(substitution)
    has_effects = substitution.executes or substitution.prints or substitution.file

    def substitute(run: Run) -> None:
        if (new := replace(fixed_regex or run.regex(regex), run.space, run.budget)) is None:
            return
        run.space, run.replaced = new, True
        if has_effects:
            _side_effects(substitution, run)

    return substitute


def _side_effects(substitution: Substitution, run: Run) -> None:
    if substitution.executes:
        run.space = run.shell(run.space).removesuffix(run.separator)
    if substitution.prints:
        run.output.line(run.space, run.terminated)
    if substitution.file:
        run.files[substitution.file].line(run.space, run.terminated)


def _replacer(substitution: Substitution) -> Callable[[Regex, str, Budget], str | None]:
    """A function that gives the changed text, or None where there is nothing to replace."""
    template, occurrence = substitution.template, substitution.occurrence
    count = 0 if substitution.every else occurrence
    words = [part for part in template if isinstance(part, str)]
    fixed = "".join(words) if len(words) == len(template) else None
    expand = _expand_with_case if any(isinstance(part, CaseChange) for part in template) else _expand

    def replace_first(regex: Regex, text: str, budget: Budget) -> str | None:
        if not (match := regex.search(text, budget)):
            return None
        new = expand(template, match, budget) if fixed is None else fixed
        budget.check_size(len(text) + len(new) - (match.end() - match.start()))
        return text[: match.start()] + new + text[match.end() :]

    def replace_fixed(regex: Regex, text: str, budget: Budget) -> str | None:
        new, found = regex.subn(fixed or "", text, budget, count)
        return new if found else None

    def replace_each(regex: Regex, text: str, budget: Budget) -> str | None:
        seen = 0

        def replacement(match: Found) -> str:
            nonlocal seen
            seen += 1
            return expand(template, match, budget) if seen >= occurrence else match[0] or ""

        new = regex.sub(replacement, text, budget, count)
        return new if seen >= occurrence else None

    if fixed is not None and occurrence == 1 and (not count or (substitution.regex and substitution.regex.literal)):
        return replace_fixed
    return replace_first if count == 1 else replace_each


def _pieces(template: Template, match: Found, budget: Budget) -> list[str]:
    """The text of each part. A change of case has none, nor has a group that the regex lacks."""
    groups = (match[0], *match.groups(), *[""] * 9)
    pieces = [groups[part] or "" if type(part) is int else part if type(part) is str else "" for part in template]
    if len(match.string) > 4096 or len(template) > 4096:
        budget.check_size(sum(map(len, pieces)))
    return pieces


def _expand(template: Template, match: Found, budget: Budget) -> str:
    return "".join(_pieces(template, match, budget))


def _expand_with_case(template: Template, match: Found, budget: Budget) -> str:
    pieces = _pieces(template, match, budget)
    lasting = once = ""
    for at, part in enumerate(template):
        if isinstance(part, CaseChange):
            lasting, once = (lasting, part.letter) if part.letter in "ul" else (part.letter, "")
        elif piece := pieces[at]:
            pieces[at] = _in_case(once or lasting, piece[0]) + _in_case(lasting, piece[1:])
            once = ""
    return "".join(pieces)


def _in_case(letter: str, text: str) -> str:
    if letter in ("", "E"):
        return text
    convert = str.upper if letter in "Uu" else str.lower
    if text.isascii():
        return convert(text)
    return "".join(new if len(new := convert(char)) == 1 else char for char in text)  # ß has no capital of its own
