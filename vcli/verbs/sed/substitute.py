"""The s command."""

from __future__ import annotations

from functools import partial
from itertools import islice

from vcli.lib.text import in_blocks
from vcli.verbs.sed.script import CaseChange

TYPE_CHECKING = False
if TYPE_CHECKING:
    import re
    from collections.abc import Callable

    from vcli.lib.regex import Match, Regex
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
        if (text := replace(fixed_regex or run.regex(regex), run.space, run.budget)) is None:
            return
        run.space, run.replaced = text, True
        if has_effects:
            _side_effects(substitution, run)

    word, new = fixed_regex.literal if fixed_regex else "", _fixed_text(substitution.template)
    if not word or new is None or has_effects or substitution.occurrence > 1:
        return substitute
    count, growth = -1 if substitution.every else 1, len(new) - len(word)

    def replace_word(run: Run) -> None:
        if word in (space := run.space):
            if growth > 0:
                run.budget.check_size(len(space) + growth * (space.count(word) if count < 0 else 1))
            run.space, run.replaced = space.replace(word, new, count), True

    return replace_word


def _fixed_text(template: Template) -> str | None:
    words = [part for part in template if isinstance(part, str)]
    return "".join(words) if len(words) == len(template) else None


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
    fixed = _fixed_text(template)
    expand = _expander(template)

    def replace_one(regex: Regex, text: str, budget: Budget) -> str | None:
        if occurrence == 1:
            match = regex.search(text, budget)
        else:
            match = next(islice(regex.finditer(text, budget), min(occurrence - 1, len(text) + 1), None), None)
        if not match:
            return None
        new = expand(match, budget) if fixed is None else fixed
        start, end = match.span()
        budget.check_size(len(text) + len(new) - (end - start))
        return text[:start] + new + text[end:]

    def replace_fixed(regex: Regex, text: str, budget: Budget) -> str | None:
        new, found = regex.subn(fixed or "", text, budget)
        return new if found else None

    def replace_each(regex: Regex, text: str, budget: Budget) -> str | None:
        seen = 0

        def replacement(match: Found) -> str:
            nonlocal seen
            seen += 1
            return expand(match, budget) if seen >= occurrence else match[0] or ""

        new = regex.sub(replacement, text, budget)
        return new if seen >= occurrence else None

    if fixed is not None and occurrence == 1 and not count:
        return replace_fixed
    return replace_one if count else replace_each


def _expander(template: Template) -> Callable[[Found, Budget], str]:
    texts = [part if isinstance(part, str) else "" for part in template]
    slots = [(at, part) for at, part in enumerate(template) if isinstance(part, int)]
    changes_case = any(isinstance(part, CaseChange) for part in template)
    is_long = len(template) > 4096

    def expand(match: Found, budget: Budget) -> str:
        pieces = texts.copy()
        for at, group in slots:
            try:
                pieces[at] = match[group] or ""
            except IndexError:
                pass  # the regex that an empty one stands for may lack the group
        if is_long or len(match.string) > 4096:
            budget.check_size(sum(map(len, pieces)))
        return _with_case(template, pieces, budget) if changes_case else "".join(pieces)

    return expand


def _with_case(template: Template, pieces: list[str], budget: Budget) -> str:
    lasting = once = ""
    for at, part in enumerate(template):
        if type(part) is CaseChange:
            lasting, once = (lasting, part.letter) if part.letter in "ul" else (part.letter, "")
        elif piece := pieces[at]:
            head = _in_case(once, piece[0]) if once else ""
            rest = piece[len(head) :]
            pieces[at] = head + (
                _in_case(lasting, rest) if rest.isascii() else in_blocks(rest, partial(_in_case, lasting), budget)
            )
            once = ""
    return "".join(pieces)


def _in_case(letter: str, text: str) -> str:
    if letter in ("", "E"):
        return text
    convert = str.upper if letter in "Uu" else str.lower
    if text.isascii():
        return convert(text)
    return "".join(new if len(new := convert(char)) == 1 else char for char in text)  # ß has no capital of its own
