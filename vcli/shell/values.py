"""What a variable holds."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence
    from typing import Any

    from vcli.shell.expansion.context import Context

DEFAULT_IFS = " \t\n"
ELEMENT_COST = 16  # bytes charged for an element beside its text, so that empty ones count towards the limit too
_MOST_HASHED = 4 << 20  # bytes. Hashing more would outrun the deadline, so a larger array keeps its order of arrival


class Array:
    __slots__ = ("items", "size")
    first: int | str  # the key that `$array` means

    def __init__(self) -> None:
        self.items: dict[Any, str] = {}
        self.size = 0

    def keys(self) -> list[Any]:
        raise NotImplementedError

    def values(self) -> list[str]:
        return list(map(self.items.__getitem__, self.keys()))

    def put(self, key: Any, value: str) -> None:
        old = self.items.get(key)
        self.size += len(value) + (self._cost(key) if old is None else -len(old))
        self.items[key] = value

    def extend(self, key: Any, tail: str) -> None:
        """Add to the text of an element that exists."""
        text, self.items[key] = self.items[key], ""  # leaves one reference, which Python then extends in place
        text += tail
        self.items[key] = text
        self.size += len(tail)

    def remove(self, key: Any) -> None:
        if (old := self.items.pop(key, None)) is not None:
            self.size -= len(old) + self._cost(key)

    def copy(self) -> Array:
        twin = type(self)()
        twin.items, twin.size = self.items.copy(), self.size
        return twin

    def _cost(self, key: int | str) -> int:
        return ELEMENT_COST + (len(key) if isinstance(key, str) else 0)


class Indexed(Array):
    __slots__ = ("_end",)
    first = 0

    def __init__(self, values: Iterable[str] = ()) -> None:
        self.items = dict(enumerate(values))
        self.size = sum(map(len, self.items.values())) + ELEMENT_COST * len(self.items)
        self._end = -1

    @property
    def end(self) -> int:
        """One past the highest index."""
        if self._end < 0:
            self._end = max(self.items, default=-1) + 1
        return self._end

    def keys(self) -> list[int]:
        return sorted(self.items)

    def put(self, key: int, value: str) -> None:
        Array.put(self, key, value)
        if key >= self._end >= 0:
            self._end = key + 1

    def remove(self, key: int) -> None:
        Array.remove(self, key)
        if key + 1 == self._end:
            self._end = key if key - 1 in self.items else -1


class Associative(Array):
    __slots__ = ()
    first = "0"

    def keys(self) -> list[str]:
        """In the order of bash's hash table, which scripts' output depends on: by bucket, and the newest first."""
        keys, buckets = list(self.items), 1024
        if self.size > _MOST_HASHED:
            return keys
        while len(keys) > 2 * buckets:  # the table grows, which turns each bucket round
            keys[: 2 * buckets] = reversed(keys[: 2 * buckets])
            buckets *= 4
        keys.reverse()
        return sorted(keys, key=lambda key: _hash(key) % buckets)


def _hash(key: str) -> int:
    """FNV-1 over signed bytes."""
    value = 2166136261
    for byte in memoryview(key.encode("utf-8", "surrogateescape")).cast("b"):
        value = (value * 16777619 ^ byte) & 0xFFFFFFFF
    return value


class Variable:
    """A variable that is more than a string: `flags` are the letters of `declare`, and COMPUTED.

    Subshells share these with their parent. Only the process whose `owner` matches may change one in place.
    """

    __slots__ = ("flags", "owner", "value")

    def __init__(self, value: str | Array | None, flags: str = "", owner: object = None) -> None:
        self.value = value
        self.flags = flags
        self.owner = owner

    def copy(self, owner: object) -> Variable:
        return Variable(self.value.copy() if isinstance(self.value, Array) else self.value, self.flags, owner)

    def add_flag(self, flag: str) -> None:
        if flag not in self.flags:
            self.flags += flag


COMPUTED = "*"  # the shell works out the value each time it is read: see special.py


DEFAULT_PATH = Variable("/usr/local/bin:/usr/bin:/bin", "x")


class Subscript:
    """What stands in `name[...]`. Whether it is a key or a number depends on the array. This kind is already known."""

    __slots__ = ("_known", "text")

    def __init__(self, known: int | str) -> None:
        self._known = known
        self.text = str(known) if isinstance(known, int) else f'"{known}"'

    def key(self, sh: Context) -> str:
        return str(self._known)

    def number(self, sh: Context) -> int:
        return self._known if isinstance(self._known, int) else sh.evaluate(self._known)


class Frame:
    """A function call, a sourced file, or (with no name) the assignments before one command.

    The process's variables are always the visible ones. `hidden` holds what this frame's own ones took the place of.
    """

    __slots__ = ("arguments", "hidden", "is_function", "line", "name", "options", "outer_arguments", "owner", "source")

    def __init__(
        self, owner: object, name: str = "", source: str = "", line: int = 0, outer_arguments: Sequence[str] = ()
    ) -> None:
        self.owner = owner  # as for a Variable
        self.name = name
        self.is_function = name not in ("", "source")
        self.source = source  # the file that the running code came from
        self.line = line  # of the call
        self.outer_arguments = outer_arguments  # the caller's, which are kept until it ends
        self.arguments: Sequence[str] | None = None  # as BASH_ARGV shows them, if it does
        self.hidden: dict[str, str | Variable | None] = {}
        self.options: frozenset[str] | None = None  # to put back, after `local -`

    def copy(self, owner: object) -> Frame:
        twin = Frame(owner, self.name, self.source, self.line, self.outer_arguments)
        twin.hidden, twin.arguments = self.hidden.copy(), self.arguments
        return twin


def parse_integer(text: str) -> int | None:
    """A decimal number of 64 bits, with blanks allowed around it."""
    if text.isdigit() and text.isascii() and len(text) < 19:
        return int(text)
    text = text.lstrip(" \t\n\r\f\v").rstrip(" \t")
    digits = text[1:] if text.startswith(("+", "-")) else text
    if digits.isdigit() and digits.isascii() and len(digits) < 100 and -(1 << 63) <= int(text) < 1 << 63:
        return int(text)
    return None
