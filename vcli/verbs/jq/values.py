"""jq's values are Python's JSON values, and never change once made. Here are their names, texts and errors."""

from __future__ import annotations

import re
from json.encoder import encode_basestring
from operator import attrgetter

from vcli.verbs.jq.numbers import Literal, float_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator
    from typing import Any

    Value = Any

NULL = type(None)
CONTAINERS = frozenset({list, dict})
TYPE_NAMES: dict[type, str] = {
    NULL: "null",
    bool: "boolean",
    int: "number",
    float: "number",
    Literal: "number",
    str: "string",
    list: "array",
    dict: "object",
}
_WORDS = {None: "null", True: "true", False: "false"}
SCALAR_TEXT: dict[type, Callable[[Value], str]] = {
    NULL: _WORDS.__getitem__,
    bool: _WORDS.__getitem__,
    int: repr,
    float: float_text,
    Literal: attrgetter("text"),
    str: encode_basestring,
}
PREVIEW_BYTES = 29
_CLOSERS: dict[type, str] = {str: '"', list: "]", dict: "}"}


class JqError(Exception):
    """What `try` catches. `value` is most often a message."""

    def __init__(self, value: Value) -> None:
        self.value = value


def type_name(value: Value) -> str:
    return TYPE_NAMES[type(value)]


def is_true(value: Value) -> bool:
    return value is not None and value is not False


def members(value: Value) -> Collection[Value]:
    """What `.[]` gives."""
    if type(value) is list:
        return value
    if type(value) is dict:
        return value.values()
    raise JqError(f"Cannot iterate over {describe(value)}")


def entries(value: Value) -> Iterable[tuple[Value, Value]]:
    """What `.[]` gives, each after its key or index."""
    return value.items() if type(value) is dict else enumerate(members(value))


def object_key(key: Value) -> str:
    if type(key) is not str:
        raise JqError(f"Cannot use {describe(key)} as object key")
    return key


def wrong(value: Value, complaint: str) -> JqError:
    return JqError(f"{describe(value)} {complaint}")


def wrong_pair(left: Value, right: Value, complaint: str) -> JqError:
    return JqError(f"{describe(left)} and {describe(right)} {complaint}")


def describe(value: Value) -> str:
    return f"{type_name(value)} ({preview(value)})"


def preview(value: Value) -> str:
    """The start of a value's JSON, for a message."""
    text = b""
    for piece in _pieces(value):
        text += piece.encode()
        if len(text) > PREVIEW_BYTES:
            ending = "..." + _CLOSERS.get(type(value), "")
            return text[: PREVIEW_BYTES - len(ending)].decode(errors="ignore") + ending
    return text.decode()


def _pieces(value: Value) -> Iterator[str]:
    if type(value) not in CONTAINERS:
        yield SCALAR_TEXT[type(value)](value[:PREVIEW_BYTES] if type(value) is str else value)
        return
    opening, closing = "[]" if type(value) is list else "{}"
    yield opening
    for position, (key, member) in enumerate(entries(value)):
        yield "," if position else ""
        if type(key) is str:
            yield from (*_pieces(key), ":")
        yield from _pieces(member)
    yield closing


def from_argument(text: str) -> str:
    """An argument or a variable as a jq string, which cannot hold invalid UTF-8."""
    return text if text.isascii() else decode_lossily(text.encode(errors="surrogateescape"))


def decode_lossily(data: bytes, inside: str = "(?s:.)", end: str = r"\Z") -> str:
    """With U+FFFD where jq puts it for invalid UTF-8. The regexes say which bytes a string can hold, and its end."""
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Unlike Python, jq gives one mark for a whole forbidden sequence, and for all that follows a cut-off start.
        cut_off = rf"(?:[\xe0-\xef]{inside}?|[\xf0-\xf4]{inside}{{0,2}})(?={end})"
        forbidden = r"(?:\xe0[\x80-\x9f]|\xed[\xa0-\xbf]|(?:\xf0[\x80-\x8f]|\xf4[\x90-\xbf])[\x80-\xbf]?)[\x80-\xbf]?"
        return re.sub(f"{cut_off}|{forbidden}".encode(), "\ufffd".encode(), data).decode(errors="replace")
