"""Rewrites the rules' terms for batches, so that a run on a few records does not pay for it."""

from __future__ import annotations

from copy import copy
from operator import contains, eq

from vcli.verbs.awk.expressions import FALSE
from vcli.verbs.awk.terms import COURSE, NOTHING, OUTSIDE, Apply, Choice, Const, Control, Field, Load, Term, Then, then


def prepared(term: Term) -> Term:
    """A copy with the stores that a term begins with, as in `(n = split(...)) > 1`, made statements ahead of it.

    An effect's `writes` now names the arrays that it is given.
    """
    if not term.operands:
        return term
    operands = list(map(prepared, term.operands))
    if type(term) is Then:
        return then(*operands)
    term = copy(term)
    term.operands = operands
    if OUTSIDE in term.writes:
        term.writes += tuple(operand.slot for operand in operands if isinstance(operand, Load) and operand.is_array)
    if type(term) is Choice and is_side_branch(term) and type(both := operands[0]) is Choice:
        first, second, otherwise = both.operands
        if otherwise is FALSE:  # the rows that pass `&&` need not be merged with the others and chosen again
            return Choice(term.kind, [first, Choice(term.kind, [second, operands[1], NOTHING]), NOTHING])
    for at, operand in enumerate(operands) if not isinstance(term, Control) else ():
        if type(operand) is Then:
            *stores, operands[at] = operand.operands
            return Then(term.kind, [*stores, term])
        if type(operand) is not Const or type(term) is Choice:
            break
    return term


def is_side_branch(term: Choice) -> bool:
    """Whether it is an `if` without an `else`, after which all rows carry on with the fields that they had."""
    return term.operands[2] is NOTHING and not any(COURSE in part.writes for part in term.operands[1].walk())


def word_needed(condition: Term) -> str:
    """What a record must hold, if the condition is as `$2 == "word"` or `$2 ~ /word/`."""
    if type(condition) is Apply and condition.function in (eq, contains):
        field, word = condition.operands
        if type(field) is Field and field.number and type(word) is Const and '"' not in word.value:  # CSV doubles it
            return str(word.value)
    return ""
