"""The parts of an expression, each as a jq program with what is known about it, and the ways to join them."""

from __future__ import annotations

from json.encoder import encode_basestring

from vcli.verbs.yq.meanings import FUNCTIONS


class Term:
    """
    text:    in jq, and safe to use as an operand.
    is_path: it gives parts of its input.
    is_edit: it gives its input, changed or not.
    assigns: and the real one changes that in place.
    placed:  it asks where its input is, which `$here` then has to say.
    form:    for eval-all, how it is made of `parts`: the same in jq, with `{}` for each; or "|" for a pipe.
    """

    def __init__(self, text: str, *parts: Term, is_path: bool = False, is_edit: bool = False, form: str = "") -> None:
        self.text = f"({text})"
        self.parts = parts
        self.is_path = is_path
        self.is_edit = is_edit
        self.form = form
        self.placed: bool = any(part.placed for part in parts)
        self.assigns = False
        self.is_new = False  # it gives a value that belongs to no document
        self.literal: str | None = None


IDENTITY = Term(".", is_path=True, is_edit=True)
PARENT = Term("$top | getpath(_parent($here))")
PARENT.placed = True


def pipe(left: Term, right: Term) -> Term:
    if left.form == "|":
        return pipe(left.parts[0], pipe(left.parts[1], right))
    if not right.placed or left.is_edit:
        step = left.text
    elif left.is_path:
        step = f"path({left.text}) as $step | ($here + $step) as $here | getpath($step)"
    else:
        step = f"{left.text} | " + (
            "_parent($here) as $here | ." if left is PARENT else ". as $top | null as $here | ."
        )
    is_path, is_edit = left.is_path and right.is_path, left.is_edit and right.is_edit
    term = Term(f"{step} | {right.text}", left, right, is_path=is_path, is_edit=is_edit, form="|")
    term.is_new, term.assigns = left.is_new or right.is_new, is_edit and (left.assigns or right.assigns)
    return term


def formed(form: str, *parts: Term) -> Term:
    return Term(form.format(*(part.text for part in parts)), *parts, form=form)


def update(target: Term, change: Term) -> Term:
    """Where `change` gives nothing, the value stays."""
    text = f"{target.text} |= first({change.text}, .)"
    if change.placed:
        step = f"($here + $step) as $here | getpath($step) |= first({change.text}, .)"
        text = f"reduce path({target.text}) as $step (.; {step})"
    return assignment(text, target, change)


def assignment(text: str, *parts: Term) -> Term:
    term = Term(text, *parts, is_edit=True)
    term.assigns = True
    return term


def string(text: str) -> Term:
    term = Term(encode_basestring(text))
    term.literal, term.is_new = text, True
    return term


def before_key(term: Term) -> Term | None:
    """What `term` is without its last step, if that is `key`."""
    if term.form != "|":
        return IDENTITY if term.text == f"({FUNCTIONS['key/0']})" else None
    rest = before_key(term.parts[1])
    return rest and pipe(term.parts[0], rest)


def rename(target: Term, is_outright: bool, name: Term) -> Term:
    """`(target | key) = name`, or else `|=`. The deepest go first, while their paths still hold."""
    new = f"{'$input' if is_outright else '.'} | {name.text}"
    step = f"getpath($p[:-1]) |= (_entries | map(if .key == $p[-1] then .key |= ({new}) end) | _unentries)"
    paths = f"[path({target.text}) | select(.[-1] | strings)] | reverse[]"
    return assignment(f". as $input | reduce ({paths}) as $p (.; {step})", target, name)


def after_edits(term: Term) -> tuple[list[Term], Term]:
    """The changes that a pipeline starts with, and the rest, which is at least its last step."""
    edits = []
    while term.form == "|" and term.parts[0].is_edit:
        edit, term = term.parts
        edits.append(edit)
    return edits, term


def for_each_document(term: Term, chosen: str = "") -> str:
    return f"($documents[] as [$top, $di, $fi, $filename] | $top{chosen} | {term.text})"


def gathers(term: Term) -> bool:
    """Whether eval-all runs it on the documents together. What follows a step into them is run on each value."""
    if term.form == "|":
        return gathers(term.parts[0]) or (term.parts[0].is_edit and gathers(term.parts[1]))
    return term.form not in ("", "select") and not term.form.startswith(("{{", "_either"))


def for_all_documents(term: Term, chosen: str = "") -> str:
    """`chosen` are the steps that each document has been through."""
    if not gathers(term):
        return for_each_document(term, chosen)
    if term.form == "|":
        first, rest = term.parts
        if first.is_edit and not gathers(first):
            return for_all_documents(rest, f"{chosen} | {first.text}")
        if first.form.startswith("="):  # its documents are still there to choose from
            return for_all_documents(rest, f"{chosen} | {_assignment_over_all(first, chosen, '.')}")
        return f"({for_all_documents(first, chosen)} | {rest.text})"
    if term.form.startswith("="):
        return _assignment_over_all(term, chosen, for_each_document(IDENTITY, chosen))
    return "(" + term.form.format(*(for_all_documents(part, chosen) for part in term.parts)) + ")"


def _assignment_over_all(term: Term, chosen: str, subjects: str) -> str:
    return "(" + term.form[1:].format(for_all_documents(term.parts[1], chosen), subjects) + ")"
