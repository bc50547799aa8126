"""Telling a model's sentences from its commands, and a command that it means from one that it only shows."""

from __future__ import annotations

import re
from typing import Literal

from vcli.syntax import pipeline_stages

SHORT = 240  # characters, for the words on either side of a block


def _any_of(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})(?!\w)", re.IGNORECASE)


_OWN_STEP = _any_of(
    r"let me(?! know)|let's|let us|(?:I|we)(?:'ll| will| need| should| must| have to|'m going| am going| can now)"
)
_FOR_THE_READER = _any_of(
    r"you(?:'d| could| may| might| would| ever| want| wish| like)|if you|should you|for (?:example|instance|reference)"
    r"|e\.g\.|an example|examples?:|later|in (?:the )?future|next time|optional(?:ly)?|alternatively|yourself|feel free"
    r"|(?:if|when|as) (?:needed|necessary|desired)|to (?:undo|revert|reproduce)|I(?:'d| would| suggest| recommend)"
    r"|(?:if|whether) I|(?:should|shall|may) I|me to"
)
_NOT_NOW = _any_of(
    r"(?:do not|don't|never|not to|won't|will not|did not|didn't|have not|haven't|avoid|without) (?:run|us|execut)\w*"
    r"|I(?: have|'ve)? (?:ran|run|used|executed|did)|(?:was|were) (?:run|used|executed)|would"
)
_QUOTING = _any_of(
    r"(?:contains|holds|reads|says|shows|printed|like this|as follows|output(?: is| was)?|contents?|usage|syntax):"
)
_OFFER = re.compile(r"\byou (?:could|may|might) (?:\w+ )?(?:run|use|send|reply|type|execute)\b[^.!?\n]*\s*\Z", re.I)
_NO_ORDER = _any_of(r"your?|is|are|was|were|has|have|^(?:to|the|this|that|it|there|here|a|an|one)")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_ASSENT = re.compile(r"\A(?:sure|ok(?:ay)?|alright|certainly|of course|great|good|right)[.!,]\s*", re.IGNORECASE)
_ONLY_LOOK = frozenset("cat cut diff du file grep head jq ls pwd rg stat tail tr tree wc".split())

_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?(?=[*_]*[,;:.!?…)]*[*_]*$)")
_MARKDOWN = re.compile(r"\A(?:[(*_]+|[>*-] |\d+\. )+")
_OPENERS = frozenset("this that it it's the these i i'll we we'll let's now once after please note here".split())


def purpose(before: str, script: str, after: str) -> Literal["run", "show", "unclear"]:
    """What a block is for, by the words around it."""
    before, after = _ASSENT.sub("", before.strip()).replace("’", "'"), after.strip().replace("’", "'")
    sentences = list(filter(None, _SENTENCE_END.split(before))) or [""]
    lead_in = sentences[-1]
    is_own_step = bool(_OWN_STEP.search(lead_in))
    around = f"{lead_in}\n{after[:SHORT]}"
    if _NOT_NOW.search(around) or _FOR_THE_READER.search(lead_in):
        return "show"
    if is_own_step:
        return "run"
    if _FOR_THE_READER.search(f"{before}\n{after}") or _NOT_NOW.search(before):
        return "show" if before else "unclear"
    if len(before) > SHORT or (before and len(after) > SHORT):
        return "unclear"
    is_english = all(letter.isascii() for letter in lead_in if letter.isalpha())  # the words above are
    is_order = len(sentences) == 1 and is_english and not _NO_ORDER.search(lead_in)
    if _QUOTING.search(lead_in) and not (is_order and _only_looks(script)):
        return "unclear"
    return "run" if is_order or _only_looks(script) else "unclear"


def is_offer(before: str) -> bool:
    """Whether the words lead up to a command for the reader. A marked one is otherwise always meant."""
    return bool(_OFFER.search(before))


def _only_looks(script: str) -> bool:
    """Whether running it by mistake would do no harm."""
    stages = None if re.search(r"[>`]|[$<]\(", script) else pipeline_stages(script)
    return bool(stages) and all(word in _ONLY_LOOK for word, _, _ in stages or ())


def is_sentence(line: str, script: str, stands_apart: bool) -> bool:
    """Whether a line that follows the complete `script` is prose. With no blank line between, it needs a full stop."""
    line = _MARKDOWN.sub("", line.strip().replace("’", "'"))
    has_stop = bool(re.search(r"[\w`)][.!?…]+\)?$|[。！？]$", line))
    if not line or not (stands_apart or has_stop):
        return False
    if re.match(r"`[^`]+` (?:[a-z]+ ){2}|let me |then ", line) or ord(line[0]) > 0x2FF:
        return True
    first, *others = (word and word[0] for word in map(_WORD.match, line.split()))
    if not first or re.search(rf"\bfunction +{first}\b|\b{first} *\(\)", script):
        return False
    opens_one = first.partition("'")[0].istitle() or first in _OPENERS
    return opens_one and (has_stop or line.endswith(":") or any(others))
