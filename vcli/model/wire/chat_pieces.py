"""Joining the pieces of a Chat Completions stream."""

from __future__ import annotations

from itertools import pairwise

from vcli.model.conversation import Json, ToolCall
from vcli.model.wire.common import arguments_text

# These come a piece a chunk. Any other field comes whole, and some servers repeat it.
PIECEMEAL = {"content", "refusal", "reasoning_content", "reasoning", "text", "summary"}


class StreamedCall:
    def __init__(self) -> None:
        self.fields: Json = {}
        self.name = ""
        self.pieces: list[str] = []

    def add(self, piece: Json) -> None:
        function = piece.pop("function", None) or {}
        name, arguments = function.get("name") or "", function.get("arguments")
        self.name = name if name.startswith(self.name) else self.name + name
        if arguments:
            self.pieces.append(arguments_text(arguments))
        merge(self.fields, piece)

    @property
    def arguments(self) -> str:
        """Some servers send all that they have so far, each time."""
        is_growing = all(later.startswith(earlier) for earlier, later in pairwise(self.pieces))
        return "".join(self.pieces[-1:] if is_growing else self.pieces)

    @property
    def is_whole(self) -> bool:
        ends_well = self.pieces and self.pieces[-1].rstrip().endswith("}")
        return bool(ends_well and ToolCall("", "", self.arguments).parsed)

    def whole(self) -> Json:
        return self.fields | {"function": {"name": self.name, "arguments": self.arguments}}


def call_for(piece: Json, calls: list[StreamedCall]) -> StreamedCall:
    """Servers repeat, change and leave out both ids and indexes, so the contents decide when a new call starts."""
    id, index, function = piece.get("id"), piece.get("index"), piece.get("function") or {}
    same_id = [call for call in calls if id and call.fields.get("id") == id]
    same_index = [call for call in calls if index is None or call.fields.get("index", index) == index]
    both = [call for call in same_id if call in same_index]
    if both or not function.get("name"):
        found = both or same_index or same_id or ([] if id else calls)
    elif index is None and id:
        found = []
    else:
        arguments = function.get("arguments") and arguments_text(function["arguments"])
        found = [call for call in same_index[-1:] if not call.is_whole or arguments == call.arguments]
    if not found:
        calls.append(StreamedCall())
    return (found or calls)[-1]


def owner(wholes: list[Json], piece: Json) -> Json:
    """What a piece continues. A new id or type starts another; else its index decides; else it is the latest."""
    for whole in reversed(wholes):
        if all(piece.get(key) in (None, "", whole.get(key, piece.get(key))) for key in ("id", "index", "type")):
            return whole
    wholes.append({})
    return wholes[-1]


def merge(whole: Json, piece: Json) -> None:
    for key, value in piece.items():
        if isinstance(value, str) and key in PIECEMEAL:
            whole[key] = (whole.get(key) or "") + value
        elif isinstance(value, dict):
            whole[key] = whole.get(key) or {}
            merge(whole[key], value)
        elif whole.get(key) in (None, ""):
            whole[key] = value
