"""JSON read a token at a time, with jq's leniency and its errors: for `--stream`, and what the json module refuses."""

from __future__ import annotations

import re

from vcli.verbs.jq.numbers import parse_number
from vcli.verbs.jq.run import SLOT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget
    from vcli.verbs.jq.values import Value

TOKEN = re.compile(r'[ \t\r\n]*+(?:([][{}:,])|"((?:[^"\\]++|\\.)*+)("?)|([^][{}:," \t\r\n]+))', re.DOTALL)
ESCAPE = re.compile(r"\\u([dD][89abAB]\w\w)\\u([dD][c-fC-F]\w\w)|\\u(.{0,4})|\\(.?)|[\0-\x1f]", re.DOTALL)
ESCAPES = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}
WORDS = {"true": True, "false": False, "null": None}
DEEPEST = 10_000
ABSENT = object()


class BadJson(Exception):
    """`position` is just past the character at fault. With `at_end`, more text might have mended it."""

    def __init__(self, reason: str, position: int = 0, at_end: bool = False) -> None:
        self.reason = reason
        self.position = position
        self.at_end = at_end

    def message(self, text: str, lines_before: int = 0) -> str:
        line = lines_before + text.count("\n", 0, self.position) + 1
        column = len(text[text.rfind("\n", 0, self.position) + 1 : self.position].encode())
        return f"{self.reason}{' at EOF' if self.at_end else ''} at line {line}, column {column}"


def unescape(body: str) -> str:
    """The string that stands between two quotes."""

    def character(match: re.Match[str]) -> str:
        high, low, digits, letter = match.groups()
        if high:
            return chr(0x10000 + (_code(high) - 0xD800 << 10) + _code(low) - 0xDC00)
        if digits is not None:
            if 0xD800 <= (code := _code(digits)) < 0xDC00:
                raise BadJson("Invalid \\uXXXX\\uXXXX surrogate pair escape")
            return "\ufffd" if 0xDC00 <= code < 0xE000 else chr(code)
        if letter is None:
            raise BadJson("Invalid string: control characters from U+0000 through U+001F must be escaped")
        if letter not in ESCAPES:
            raise BadJson("Invalid escape")
        return ESCAPES[letter]

    return ESCAPE.sub(character, body)


def _code(digits: str) -> int:
    if len(digits) < 4:
        raise BadJson("Invalid \\uXXXX escape")
    if digits.strip("0123456789abcdefABCDEF"):
        raise BadJson("Invalid characters in \\uXXXX escape")
    return int(digits, 16)


def _word(text: str) -> Value:
    if text in WORDS:
        return WORDS[text]
    if text[0] == "'":
        raise BadJson("Invalid string literal; expected \", but got '")
    if text.startswith(("t", "f", "nu")):
        raise BadJson("Invalid literal")
    if (number := parse_number(text)) is None:
        raise BadJson("Invalid numeric literal")
    return number


class Scanner:
    """Reads one value. Given a list of `events`, it adds to it what `--stream` gives for the value."""

    def __init__(self, budget: Budget, events: list[Value] | None = None) -> None:
        self._budget = budget
        self._events = events
        self._event_bytes = 0
        self._open: list[Value] = []  # the containers that have begun
        self.path: list[Value] = []  # for each, the index or key being read; None before an object's key
        self._pending: Value = ABSENT  # a value that waits for the mark after it

    def scan(self, text: str, position: int, final: bool = True) -> tuple[Value, int]:
        """The value that starts at `position`, and its end. Unless `text` is `final`, a word at its end may go on."""
        size = 0
        while token := TOKEN.match(text, position):
            self._budget.tick()
            self._budget.check_size(size := size + SLOT // 4)
            mark, body, closed, word = token.groups()
            position = token.end()
            at_end = position == len(text) and word is not None
            if closed == "" or (at_end and not final):
                raise BadJson("Unfinished string", len(text), at_end=True)
            try:
                if mark:
                    self._mark(mark)
                else:
                    self._value(_word(word) if word else unescape(body))
            except BadJson as error:
                raise BadJson(error.reason, position + bool(word and not at_end), at_end) from None
            if not self._open:
                if word and text.startswith((",", ":", "]", "}"), position):
                    continue
                self._leaf(self._pending)
                return self._pending, position
        raise BadJson("Unfinished JSON term", len(text), at_end=True)

    def _value(self, value: Value) -> None:
        if self._pending is not ABSENT:
            raise BadJson("Expected separator between values")
        self._pending = value

    def _mark(self, mark: str) -> None:
        if mark in "[{":
            if len(self._open) >= DEEPEST:
                raise BadJson("Exceeds depth limit for parsing")
            self._value(ABSENT)
            self._open.append([] if mark == "[" else {})
            self.path.append(0 if mark == "[" else None)
        elif mark == ":":
            self._colon()
        elif mark == ",":
            if self._pending is ABSENT or not self._open:
                raise BadJson("Expected value before ','")
            self._place()
            self.path[-1] = len(self._open[-1]) if type(self._open[-1]) is list else None
        else:
            self._close(mark)

    def _colon(self) -> None:
        if self._pending is ABSENT:
            raise BadJson("Expected string key before ':'")
        if not self._open or self.path[-1] is not None:
            raise BadJson("':' not as part of an object")
        if type(self._pending) is not str:
            raise BadJson("Object keys must be strings")
        self.path[-1], self._pending = self._pending, ABSENT

    def _place(self) -> None:
        container, key = self._open[-1], self.path[-1]
        if key is None:
            raise BadJson("Objects must consist of key:value pairs")
        self._leaf(self._pending)
        if type(container) is list:
            container.append(self._pending)
        else:
            container[key] = self._pending
        self._pending = ABSENT

    def _close(self, mark: str) -> None:
        if not self._open or (mark == "]" and type(self._open[-1]) is dict):
            raise BadJson(f"Unmatched '{mark}'")
        if self._pending is not ABSENT:
            if mark == "}" and type(self._open[-1]) is list:
                raise BadJson("Objects must consist of key:value pairs")
            self._place()
            self._event()
        elif mark == "}" and self.path[-1] is not None:
            raise BadJson("Unmatched '}'")
        elif self._open[-1]:
            raise BadJson(f"Expected another {'array element' if mark == ']' else 'key-value pair'}")
        self.path.pop()
        self._pending = self._open.pop()

    def _leaf(self, value: Value) -> None:
        if not value or not isinstance(value, list | dict):
            self._event(value)

    def _event(self, *value: Value) -> None:
        if self._events is not None:
            self._event_bytes += SLOT + 8 * len(self.path)
            self._budget.check_size(self._event_bytes)
            self._events.append([self.path.copy(), *value])
