"""tr, which works on bytes as GNU's does, and upper and lower, which work on characters."""

from __future__ import annotations

from vcli.core.operands import operands
from vcli.core.options import Option
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode, in_blocks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call

_ALL = bytes(range(256))
_CASES = {b"upper", b"lower"}
_ESCAPES = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))
_CLASSES = {
    b"alnum": b"0-9A-Za-z",
    b"alpha": b"A-Za-z",
    b"blank": b"\t ",
    b"cntrl": b"\0-\x1f\x7f",
    b"digit": b"0-9",
    b"graph": b"!-~",
    b"lower": b"a-z",
    b"print": b" -~",
    b"punct": b"!-/:-@[-`{-~",
    b"space": b"\t-\r ",
    b"upper": b"A-Z",
    b"xdigit": b"0-9A-Fa-f",
}


@verb(
    "tr",
    "Replace, delete or squeeze bytes",
    Option("-c", "-C", "--complement", help="use the bytes that are not in SET1"),
    Option("-d", "--delete", help="delete the bytes of SET1"),
    Option("-s", "--squeeze-repeats", help="print one byte for a run of it, if it is in the last set"),
    Option("-t", "--truncate-set1", help="cut SET1 to the length of SET2"),
    usage="SET1 [SET2]",
    stop_at_operand=True,
)
def tr(call: Call) -> None:
    options = call.options
    least = 2 if options.delete == options.squeeze_repeats else 1
    first, *second = operands(call, least, 1 if options.delete and not options.squeeze_repeats else 2)
    source = _Set(encode(first))
    if source.filler:
        raise Failure("the [c*] repeat construct may not appear in string1")
    chosen = last = _ALL.translate(None, source.members) if options.complement else source.members
    table = None
    if second:
        target = _Set(encode(second[0]))
        last = target.filled_to(len(chosen))
        if not options.delete:
            _check_classes(source, target, options.complement)
            table = _table(chosen, last, options.truncate_set1)
    squeezed = [b"%c" % byte for byte in set(last)] if options.squeeze_repeats else []
    previous = b""
    for chunk in call.input("-").chunks():
        chunk = chunk.translate(table, chosen if options.delete else b"")
        for byte in squeezed:
            while byte in chunk and len(shorter := chunk.replace(byte * 2, byte)) < len(chunk):
                chunk = shorter
        if previous in squeezed:
            chunk = chunk.removeprefix(previous)
        previous = chunk[-1:] or previous
        call.stdout.write(chunk)


def _check_classes(source: _Set, target: _Set, complement: bool) -> None:
    if not set(target.classes.values()) <= _CASES:
        raise Failure(
            "when translating, the only character classes that may appear in\nstring2 are 'upper' and 'lower'"
        )
    if not complement and not all(source.classes.get(at) in _CASES for at in target.classes):
        raise Failure("misaligned [:upper:] and/or [:lower:] construct")
    if complement and source.classes and len(set(target.filled_to(256))) > 1:
        raise Failure(
            "when translating with complemented character classes,\n"
            "string2 must map all characters in the domain to one"
        )


def _table(old: bytes, new: bytes, truncate: bool) -> bytes:
    if old and not new and not truncate:
        raise Failure("when not truncating set1, string2 must be non-empty")
    new = new[: len(old)] if truncate else new[: len(old)].ljust(len(old), new[-1:] or b" ")
    return bytes.maketrans(old[: len(new)], new)


class _Set:
    """An operand's bytes in order. `filler` is the place and byte of `[c*]`; `classes` are named by their places."""

    def __init__(self, text: bytes) -> None:
        self._text, self._escaped = _unescape(text)
        self._members = bytearray()
        self.filler: tuple[int, bytes] | None = None
        self.classes: dict[int, bytes] = {}
        at = 0
        while at < len(self._text):
            at = self._bracket(at) or self._range(at)
        self.members = bytes(self._members)

    def filled_to(self, length: int) -> bytes:
        at, byte = self.filler or (0, b"")
        return self.members[:at] + byte * (length - len(self.members)) + self.members[at:]

    def _is(self, at: int, symbol: bytes) -> bool:
        return self._text.startswith(symbol, at) and at not in self._escaped

    def _range(self, at: int) -> int:
        text = self._text
        if at + 2 >= len(text) or not self._is(at + 1, b"-"):
            self._members.append(text[at])
            return at + 1
        if text[at] > text[at + 2]:
            raise Failure(f"range-endpoints of '{decode(text[at : at + 3])}' are in reverse collating sequence order")
        self._members += _ALL[text[at] : text[at + 2] + 1]
        return at + 3

    def _bracket(self, at: int) -> int:
        """Take `[:class:]`, `[=c=]` or `[c*n]`, and give where it ends: 0 if none starts here."""
        text = self._text
        if not self._is(at, b"["):
            return 0
        if self._is(at + 1, b"=") and text.startswith(b"=]", at + 3):
            self._members.append(text[at + 2])
            return at + 5
        if self._is(at + 2, b"*") and (close := text.find(b"]", at + 3, at + 64)) > 0:
            self._repeat(text[at + 1 : at + 2], decode(text[at + 3 : close]))
            return close + 1
        if self._is(at + 1, b":") and (close := text.find(b":]", at + 2, at + 64)) > 0:
            if (name := text[at + 2 : close]) not in _CLASSES:
                raise Failure(f"invalid character class ‘{decode(name)}’")
            self.classes[len(self._members)] = name
            self._members += _Set(_CLASSES[name]).members
            return close + 2
        return 0

    def _repeat(self, byte: bytes, digits: str) -> None:
        try:
            count = int(digits or "0", 8 if digits[:1] == "0" else 10)
        except ValueError:
            count = -1
        if not 0 <= count <= (1 << 24) - len(self._members):
            raise Failure(f"invalid repeat count ‘{digits}’ in [c*n] construct")
        self._members += byte * count
        if not count:
            self.filler = len(self._members), byte


def _unescape(text: bytes) -> tuple[bytes, set[int]]:
    """The bytes that `text` spells, and the positions of those that came from an escape."""
    plain, escaped = bytearray(), set()
    at = 0
    while 0 <= (slash := text.find(b"\\", at)) < len(text) - 1:
        plain += text[at:slash]
        escaped.add(len(plain))
        ahead = text[slash + 1 : slash + (4 if text[slash + 1] <= ord("3") else 3)]
        octal = ahead.removesuffix(ahead.lstrip(b"01234567"))
        plain.append(int(octal, 8) if octal else _ESCAPES.get(ahead[0], ahead[0]))
        at = slash + 1 + (len(octal) or 1)
    return bytes(plain) + text[at:], escaped


@verb("upper", "Print the arguments and the input in upper case", usage="[TEXT]...", raw=True)
def upper(call: Call) -> None:
    _convert(call, str.upper)


@verb("lower", "Print the arguments and the input in lower case", usage="[TEXT]...", raw=True)
def lower(call: Call) -> None:
    _convert(call, str.lower)


def _convert(call: Call, convert: Callable[[str], str]) -> None:
    if call.args:
        call.print(convert(" ".join(call.args)))
    if not (call.args and call.stdin.stream.is_terminal):
        for block in call.input("-").blocks():
            call.print(in_blocks(decode(block), convert, call.budget), end="")
