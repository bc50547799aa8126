"""replace: change one piece of literal text."""

from __future__ import annotations

from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.verbs.editing.document import BOM, Document, nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call

LISTED = 10


@verb(
    "replace",
    "Replace the literal text OLD, which must be in FILE exactly once",
    Option("-a", "--all", help="replace every match"),
    usage="FILE OLD NEW",
    stop_at_operand=True,
)
def replace(call: Call) -> int:
    if len(call.args) != 3:
        raise UsageError(f"expected FILE OLD NEW, but got {len(call.args)} operands", 2)
    path, old, new = call.args
    document = Document(path, call.open(path).read())
    if document.bom and old.startswith(BOM):
        old, new = old[1:], new.removeprefix(BOM)
    if not old:
        raise Failure("OLD is empty", 2)
    # A newline in OLD matches either ending, unless OLD spells out a carriage return.
    exact = "\r" in old
    text = document.text if exact else document.text.replace("\r\n", "\n")
    starts = _starts(call, text, old, len(old) if call.options.all else 1)
    if not starts:
        hint = nearest(document.lines()[0], old.splitlines(), call.tick)
        if "\\n" in old and old.replace("\\n", "\n") in text:
            hint = "OLD is literal: write a line break as itself, or as $'\\n'."
        raise Failure(f"{path}: no match, so nothing was changed. {hint}")
    if len(starts) > 1 and not call.options.all:
        lines = ", ".join(dict.fromkeys(str(text.count("\n", 0, start) + 1) for start in starts[:LISTED]))
        raise Failure(
            f"{path}: {len(starts)} matches (line {lines}{', ...' * (len(starts) > LISTED)}), so nothing was changed. "
            "Give more of the text around it, or use replace --all FILE OLD NEW."
        )
    if not exact and "\r" not in new:
        new = new.replace("\n", document.newline)
    call.budget.check_size(len(text) + len(starts) * len(new))
    spans = [(start, start + len(old)) for start in starts]
    edges = [0, *_in_file(document.text, text, [edge for span in spans for edge in span]), len(document.text)]
    kept = [document.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
    call.fs.write_bytes(path, document.encoded(new.join(kept)))
    return 0


def _starts(call: Call, text: str, old: str, stride: int) -> list[int]:
    starts, at = [], text.find(old)
    while at >= 0:
        call.tick()
        starts.append(at)
        call.budget.check_size(32 * len(starts))
        at = text.find(old, at + stride)
    return starts


def _in_file(original: str, text: str, places: list[int]) -> list[int]:
    """Where ascending `places` in `text` are in `original`, which may have CRLF for its newlines."""
    if len(original) == len(text):
        return places
    moved, dropped, crlf = [], 0, original.find("\r\n")
    for place in places:
        while 0 <= crlf < place + dropped:
            dropped, crlf = dropped + 1, original.find("\r\n", crlf + 2)
        moved.append(place + dropped)
    return moved
