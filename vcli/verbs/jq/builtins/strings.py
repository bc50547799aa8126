"""Strings, without regexes."""

from __future__ import annotations

from vcli.verbs.jq.builtins import function
from vcli.verbs.jq.inputs import parse_one
from vcli.verbs.jq.numbers import NUMBERS
from vcli.verbs.jq.operators import add, divide
from vcli.verbs.jq.output import to_json, to_text
from vcli.verbs.jq.run import SLOT
from vcli.verbs.jq.values import CONTAINERS, JqError, members, wrong

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

BLANKS = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))


def _string(value: Value, complaint: str) -> str:
    if type(value) is not str:
        raise JqError(complaint)
    return value


def _made(run: Run, text: str) -> str:
    run.allocate(len(text))
    return text


@function("join/1")
def _join(run: Run, value: Value, separator: Value) -> str:
    items = run.paced(members(value))
    texts = ["" if item is None else item if type(item) in CONTAINERS else to_text(run, item) for item in items]
    if type(separator) is str and set(map(type, texts)) <= {str}:
        run.allocate(sum(map(len, texts)) + len(separator) * len(texts))
        return separator.join(texts)
    joined = ""
    for position, text in enumerate(texts):  # for the error that adding them gives
        run.tick()
        joined = add(run, add(run, joined, separator if position else None), text)
    return joined


@function("split/1")
def _split(run: Run, text: Value, separator: Value) -> Value:
    complaint = "split input and separator must be strings"
    return divide(run, _string(text, complaint), _string(separator, complaint))


@function("startswith/1")
def _startswith(run: Run, text: Value, prefix: Value) -> bool:
    complaint = "startswith() requires string inputs"
    return _string(text, complaint).startswith(_string(prefix, complaint))


@function("endswith/1")
def _endswith(run: Run, text: Value, suffix: Value) -> bool:
    complaint = "endswith() requires string inputs"
    return _string(text, complaint).endswith(_string(suffix, complaint))


@function("ltrimstr/1")
def _ltrimstr(run: Run, text: Value, prefix: Value) -> Value:
    return _made(run, text.removeprefix(prefix)) if _startswith(run, text, prefix) else text


@function("rtrimstr/1")
def _rtrimstr(run: Run, text: Value, suffix: Value) -> Value:
    return _made(run, text.removesuffix(suffix)) if _endswith(run, text, suffix) else text


@function("trimstr/1")
def _trimstr(run: Run, text: Value, ends: Value) -> Value:
    return _rtrimstr(run, _ltrimstr(run, text, ends), ends)


def _declare_trim(name: str, strip: Callable[[str, str], str]) -> None:
    function(f"{name}/0")(lambda run, text: _made(run, strip(_string(text, "trim input must be a string"), BLANKS)))


_declare_trim("trim", str.strip)
_declare_trim("ltrim", str.lstrip)
_declare_trim("rtrim", str.rstrip)


@function("ascii_downcase/0")
def _ascii_downcase(run: Run, text: Value) -> str:
    return _made(run, _string(text, "explode input must be a string").encode().lower().decode())


@function("ascii_upcase/0")
def _ascii_upcase(run: Run, text: Value) -> str:
    return _made(run, _string(text, "explode input must be a string").encode().upper().decode())


@function("explode/0")
def _explode(run: Run, text: Value) -> list[int]:
    run.allocate(SLOT * len(_string(text, "explode input must be a string")))
    return list(map(ord, text))


@function("implode/0")
def _implode(run: Run, codes: Value) -> str:
    if type(codes) is not list:
        raise JqError("implode input must be an array")
    return _made(run, "".join(map(_character, run.paced(codes))))


def _character(code: Value) -> str:
    if type(code) not in NUMBERS or code != code:
        raise wrong(code, "can't be imploded, unicode codepoint needs to be numeric")
    return chr(int(code)) if -1 < code < 0xD800 or 0xE000 <= code < 0x110000 else "\ufffd"


@function("utf8bytelength/0")
def _utf8bytelength(run: Run, text: Value) -> int:
    if type(text) is not str:
        raise wrong(text, "only strings have UTF-8 byte length")
    return len(text.encode())


@function("tojson/0")
def _tojson(run: Run, value: Value) -> str:
    return to_json(run, value)


@function("fromjson/0")
def _fromjson(run: Run, text: Value) -> Value:
    if type(text) is not str:
        raise wrong(text, "only strings can be parsed")
    run.allocate(len(text) + min(SLOT * text.count(","), run.budget.limits.value_bytes - len(text)))
    return parse_one(text, run.budget)
