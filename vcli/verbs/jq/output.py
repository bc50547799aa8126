"""Values to JSON text. The json module's encoder cannot keep a literal's spelling, nor stop at a limit."""

from __future__ import annotations

from itertools import chain, compress, islice, repeat
from json.encoder import encode_basestring, encode_basestring_ascii
from operator import is_, itemgetter

from vcli.verbs.jq.ordering import RANKS
from vcli.verbs.jq.run import SLOT
from vcli.verbs.jq.values import SCALAR_TEXT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

# For null, false, true, numbers, strings, arrays, objects and keys, as in $JQ_COLORS.
COLORS = ("0;90", "0;39", "0;39", "0;39", "0;32", "1;39", "1;39", "1;34")
ARRAY, OBJECT, KEY = 5, 6, 7
SUSPICIOUS = 4 << 20  # a text this long may come from a value that is huge through sharing
MANY = 16  # this many values are written quicker together than one by one
AT_ONCE = 512


class _TooLarge(Exception):
    pass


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

    def encode_all(self, run: Run, values: list[Value]) -> Iterable[str]:
        if texts := self._together(values, self._newline):
            return map(str.replace, texts, repeat("\x7f"), repeat("\\u007f"))
        return map(self.encode, repeat(run), values)

    def _together(self, values: list[Value], newline: str) -> list[str] | None:
        """The texts of many values, if they are small."""
        try:
            return self._columns(values, newline, [SUSPICIOUS]) if len(values) >= MANY else None
        except _TooLarge:
            return None

    def _columns(self, values: list[Value], newline: str, room: list[int]) -> list[str]:
        """Values of one type are written by one `map`, and so are their members, a level or a key at a time."""
        if len(kinds := set(types := list(map(type, values)))) != 1:
            of_kind = {kind: list(compress(values, map(is_, types, repeat(kind)))) for kind in kinds}
            texts = {kind: iter(self._columns(some, newline, room)) for kind, some in of_kind.items()}
            return list(map(next, map(texts.__getitem__, types)))
        kind, inner = types[0], newline + self._indent
        if kind is str or kind not in self._scalars:
            room[0] -= sum(map(len, values)) * (1 if kind is str else SLOT + len(inner))
            if room[0] < 0:
                raise _TooLarge
        if spell := self._scalars.get(kind):
            return list(map(spell, values))
        opening, comma, closing, empty = self._marks[kind]
        start, between, end = opening + inner, comma + inner, newline + closing
        if kind is list:
            members = self._columns(list(chain.from_iterable(values)), inner, room)
        else:
            keys = list(chain.from_iterable(map(sorted, values) if self._sort_keys else values))
            room[0] -= sum(map(len, keys))
            if room[0] < 0:
                raise _TooLarge
            if 0 < len(names := keys[: len(values[0])]) <= len(values) and _have_only(values, names, keys):
                columns = [self._columns(list(map(itemgetter(name), values)), inner, room) for name in names]
                labels = [(self._key(name) + self._colon).replace("%", "%%") + "%s" for name in names]
                return list(map((start + between.join(labels) + end).__mod__, zip(*columns, strict=True)))
            owners = chain.from_iterable(map(repeat, values, map(len, values)))
            members = self._columns(list(map(dict.__getitem__, owners, keys)), inner, room)
            members = list(map(self._colon.join, zip(map(self._key, keys), members, strict=True)))
        joined = map(between.join, map(islice, repeat(iter(members)), map(len, values)))
        return [f"{start}{text}{end}" if text else empty for text in joined]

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
            for batch in (value,) if len(value) <= AT_ONCE else run.batches(value, AT_ONCE):
                if len(batch) >= MANY and (texts := self._together(batch, inner)):
                    if (room := room - sum(map(len, texts))) < 0:
                        return ""
                    parts += texts
                    continue
                for member in batch:
                    spell = scalar(type(member))
                    text = spell(member) if spell else self._container(run, member, inner, room)
                    if not text or (room := room - len(text)) < 0:
                        return ""
                    parts.append(text)
        else:
            quote, colon = self._key, self._colon
            pairs = run.sorted(value.items()) if self._sort_keys else value.items()
            for key, member in pairs if len(value) <= AT_ONCE else run.paced(pairs):
                text = spell(member) if (spell := scalar(type(member))) else self._container(run, member, inner, room)
                if not text or (room := room - len(text) - len(key)) < 0:
                    return ""
                parts.append(f"{quote(key)}{colon}{text}")
        return f"{opening}{inner}{(comma + inner).join(parts)}{newline}{closing}"


def _have_only(objects: list[Value], names: list[str], keys: list[str]) -> bool:
    """Whether each has just these names, in this order. `keys` are theirs, end to end."""
    return len(keys) == len(names) * len(objects) and keys == names * len(objects) and len(set(map(len, objects))) == 1


COMPACT = Encoder()


def to_json(run: Run, value: Value) -> str:
    text = COMPACT.encode(run, value)
    run.allocate(len(text))
    return text


def to_text(run: Run, value: Value) -> str:
    return value if type(value) is str else repr(value) if type(value) is int else to_json(run, value)
