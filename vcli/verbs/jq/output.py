"""Values to JSON text. The json module's encoder cannot keep a literal's spelling, nor stop at a limit."""

from __future__ import annotations

from json.encoder import encode_basestring, encode_basestring_ascii

from vcli.verbs.jq.ordering import RANKS
from vcli.verbs.jq.values import SCALAR_TEXT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

# For null, false, true, numbers, strings, arrays, objects and keys, as in $JQ_COLORS.
COLORS = ("0;90", "0;39", "0;39", "0;39", "0;32", "1;39", "1;39", "1;34")
ARRAY, OBJECT, KEY = 5, 6, 7
SUSPICIOUS = 4 << 20  # a text this long may come from a value that is huge through sharing


class Encoder:
    """`indent` is one level's indentation, or None for all on one line."""

    def __init__(
        self, indent: str | None = None, sort_keys: bool = False, ascii_only: bool = False, colors: Sequence[str] = ()
    ) -> None:
        def paint(text: str, color: int) -> str:
            return f"\x1b[{colors[color]}m{text}\x1b[0m" if colors else text

        def painted(spell: Callable[[Value], str]) -> Callable[[Value], str]:
            return lambda value: paint(spell(value), RANKS[type(value)] + (value is True))

        quote = encode_basestring_ascii if ascii_only else encode_basestring
        plain = SCALAR_TEXT | {str: quote}
        self._scalars = {kind: painted(spell) for kind, spell in plain.items()} if colors else plain
        self._key: Callable[[str], str] = (lambda key: paint(quote(key), KEY)) if colors else quote
        self._colon = paint(":", OBJECT) + ("" if indent is None else " ")
        self._marks: dict[type, list[str]] = {
            list: [paint(mark, ARRAY) for mark in ("[", ",", "]", "[]")],
            dict: [paint(mark, OBJECT) for mark in ("{", ",", "}", "{}")],
        }
        self._indent = indent or ""
        self._newline = "" if indent is None else "\n"
        self._sort_keys = sort_keys

    def encode(self, run: Run, value: Value) -> str:
        if spell := self._scalars.get(type(value)):
            text = spell(value)
        else:
            text = self._container(run, value, self._newline, SUSPICIOUS) or self._large(run, value)
        return text.replace("\x7f", "\\u007f")

    def _large(self, run: Run, value: Value) -> str:
        run.weigh(value)
        limit = run.budget.limits.value_bytes
        text = self._container(run, value, self._newline, limit)
        run.allocate(len(text) or limit + 1)
        return text

    def _container(self, run: Run, value: Value, newline: str, room: int) -> str:
        """Empty if the text would be longer than `room`."""
        opening, comma, closing, empty = self._marks[type(value)]
        if not value:
            return empty
        scalar, inner, parts = self._scalars.get, newline + self._indent, []
        if room > SUSPICIOUS:
            run.tick()
        room -= len(value) * (len(inner) + 1)
        if type(value) is list:
            for member in value:
                text = spell(member) if (spell := scalar(type(member))) else self._container(run, member, inner, room)
                if not text or (room := room - len(text)) < 0:
                    return ""
                parts.append(text)
        else:
            quote, colon = self._key, self._colon
            for key, member in sorted(value.items()) if self._sort_keys else value.items():
                text = spell(member) if (spell := scalar(type(member))) else self._container(run, member, inner, room)
                if not text or (room := room - len(text) - len(key)) < 0:
                    return ""
                parts.append(f"{quote(key)}{colon}{text}")
        return f"{opening}{inner}{(comma + inner).join(parts)}{newline}{closing}"


COMPACT = Encoder()


def to_json(run: Run, value: Value) -> str:
    text = COMPACT.encode(run, value)
    run.allocate(len(text))
    return text


def to_text(run: Run, value: Value) -> str:
    return value if type(value) is str else repr(value) if type(value) is int else to_json(run, value)
