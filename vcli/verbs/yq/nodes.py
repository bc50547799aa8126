"""A YAML document as it was written: each value with its place, its style and its comments."""

from __future__ import annotations

import re

from vcli.verbs.jq.numbers import Literal
from vcli.verbs.jq.values import SCALAR_TEXT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.verbs.jq.values import Value

SCALAR, SEQUENCE, MAPPING, ALIAS = "scalar", "seq", "map", "alias"
WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
# YAML 1.2's core schema, with the underscores and the binary that the real yq also takes.
INTEGER = re.compile(r"[-+]?(?:[0-9][0-9_]*|0x[0-9a-fA-F][0-9a-fA-F_]*|0o[0-7][0-7_]*|0b[01][01_]*)")
REAL = re.compile(
    r"[-+]?(?:(?:[0-9][0-9_]*+\.?[0-9_]*+|\.[0-9][0-9_]*+)(?:[eE][-+]?[0-9]+)?|\.(?:inf|Inf|INF))|\.(?:nan|NaN|NAN)"
)
TIMESTAMP = re.compile(r"\d{4}-\d\d?-\d\d?(?:(?:[Tt]| +)\d\d?:\d\d?:\d\d?(?:\.\d*)?(?: *(?:Z|[-+]\d\d?(?::\d\d)?))?)?")
MOST_DIGITS = 300


class Node:
    """
    style: a scalar's quote or `|` or `>`; `[` for a collection in flow style; else empty.
    text:  a scalar's characters, or an alias's name.
    begin, start, end: in the source, where its anchor and tag begin, and where its content starts and ends.
    """

    __slots__ = ("anchor", "begin", "end", "entries", "kind", "start", "style", "tag", "text", "value", "weight")

    def __init__(self, kind: str, value: Value = None, text: str = "", style: str = "", start: int = 0) -> None:
        self.kind = kind
        self.value = value
        self.text = text
        self.style = style
        self.anchor = self.tag = ""
        self.begin = self.start = self.end = start
        self.entries: list[Entry] = []
        self.weight = 0  # the bytes that it counts for, with its aliases expanded

    @property
    def is_block(self) -> bool:
        return bool(self.entries) and not self.style


class Entry:
    """A place for a node. `lead` is where the comments above it start, and `after` is past its `:` or `-`."""

    __slots__ = ("above", "after", "comment", "key", "lead", "node", "start")
    node: Node

    def __init__(self, key: Node | None = None, start: int = 0) -> None:
        self.key = key
        self.lead = self.start = self.after = start
        self.above: list[str] = []
        self.comment = ""

    @property
    def name(self) -> str:
        return self.key.text if self.key else ""

    @property
    def is_merge(self) -> bool:
        return self.key is not None and self.key.text == "<<" and not self.key.style and self.key.tag != "!!str"


class Document:
    """Its source is `source[start:end]`. `opening` is that up to its `---`, and the steps its first indents."""

    def __init__(self, source: str, start: int) -> None:
        self.source = source
        self.start = self.end = start
        self.is_first = not start
        self.root = Entry(None, start)
        self.opening = ""
        self.below: list[str] = []
        self.has_aliases = self.has_comments = False
        self.step = 0
        self.list_step: int | None = None


def resolve(text: str) -> Value:
    """The value of a plain scalar. A number keeps its spelling."""
    if text in WORDS:
        return WORDS[text]
    if text[0] not in "+-.0123456789" or len(text) > MOST_DIGITS:
        return text
    digits = text.replace("_", "")
    if INTEGER.fullmatch(text):
        whole = int(digits, 10 if digits.lstrip("+-").isdecimal() else 0)
        return whole if str(whole) == text or abs(whole) > 1 << 53 else spelled(whole, text)
    return (
        spelled(float(digits.replace(".", "") if text[-1].isalpha() else digits), text)
        if REAL.fullmatch(text)
        else text
    )


def spelled(number: float, text: str) -> Literal:
    value = Literal(number)
    value.text = text
    return value


def scalar_text(value: Value) -> str:
    if type(value) is float and value - value:
        return ".nan" if value != value else ".inf" if value > 0 else "-.inf"
    return value if type(value) is str else SCALAR_TEXT[type(value)](value)


def same(left: Value, right: Value) -> bool:
    """Whether two values would be written alike."""
    if left is right:
        return True
    if type(left) is dict is type(right):
        return list(left) == list(right) and all(map(same, left.values(), right.values()))
    if type(left) is list is type(right):
        return len(left) == len(right) and all(map(same, left, right))
    if {type(left), type(right)} & {dict, list} or (type(left) is str) != (type(right) is str):
        return False
    return scalar_text(left) == scalar_text(right)
