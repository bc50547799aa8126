"""The formats: `@csv`, `@base64` and the rest."""

from __future__ import annotations

import re

from vcli.lib.text import in_blocks
from vcli.verbs.jq.builtins import function
from vcli.verbs.jq.output import to_json, to_text
from vcli.verbs.jq.run import BATCH, SLOT
from vcli.verbs.jq.values import CONTAINERS, JqError, describe, wrong

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.verbs.jq.run import Run
    from vcli.verbs.jq.values import Value

HTML = str.maketrans({"<": "&lt;", ">": "&gt;", "&": "&amp;", "'": "&apos;", '"': "&quot;"})


def _row(run: Run, row: Value, name: str, separator: str, quote: Callable[[str], str]) -> str:
    if type(row) is not list:
        raise wrong(row, f"cannot be {name}-formatted, only array")
    fields, size = [], 0
    for field in row if len(row) < BATCH else run.paced(row):
        if (kind := type(field)) is str:
            run.budget.check_size(size := size + len(field))
            fields.append(quote(field))
        elif kind is int:
            fields.append(f"{field}")
        elif kind in CONTAINERS:
            raise wrong(field, "is not valid in a csv row")
        else:
            fields.append("" if field is None or field != field else to_text(run, field))
    return separator.join(fields)


def _csv_field(text: str) -> str:
    return '"' + text.replace("\0", "\\0").replace('"', '""') + '"'


def _tsv_field(text: str) -> str:
    text = text.replace("\\", "\\\\")
    if text.isprintable():
        return text
    return text.replace("\t", "\\t").replace("\n", "\\n").replace("\r", "\\r").replace("\0", "\\0")


def _shell(run: Run, value: Value) -> str:
    words = value if type(value) is list else [value]
    for word in run.paced(words):
        if type(word) in CONTAINERS:
            raise wrong(word, "can not be escaped for shell")
    run.weigh(words)
    return " ".join(
        "'" + word.replace("'", "'\\''") + "'" if type(word) is str else to_json(run, word) for word in run.paced(words)
    )


def _in_blocks(run: Run, value: Value, change: Callable[[str], str]) -> str:
    size = 0

    def measured(text: str) -> str:
        nonlocal size
        run.budget.check_size(size := size + len(changed := change(text)))
        return changed

    return in_blocks(to_text(run, value), measured, run.budget)


def _uri(run: Run, value: Value) -> str:
    from urllib.parse import quote

    return _in_blocks(run, value, lambda text: quote(text, safe=""))


def _uri_decode(run: Run, value: Value) -> str:
    from urllib.parse import unquote

    text = to_text(run, value)
    run.allocate(4 * SLOT * text.count("%"))  # unquote cuts the text at each
    try:
        if not re.search("%(?![0-9a-fA-F]{2})", text):
            return unquote(text, errors="strict")
    except UnicodeDecodeError:
        pass
    raise wrong(text, "is not a valid uri encoding")


def _base64(run: Run, value: Value) -> str:
    from binascii import b2a_base64

    return b2a_base64(to_text(run, value).encode(), newline=False).decode()


def _base64_decode(run: Run, value: Value) -> str:
    from binascii import a2b_base64

    text = to_text(run, value)
    digits = text.partition("=")[0]
    if re.search("[^A-Za-z0-9+/]", digits):
        raise wrong(text, "is not valid base64 data")
    if len(digits) % 4 == 1:
        raise wrong(text, "trailing base64 byte found")
    return a2b_base64(digits + "==").decode(errors="replace")


FORMATS: dict[str, Callable[[Run, Value], str]] = {
    "text": to_text,
    "json": to_json,
    "csv": lambda run, row: _row(run, row, "csv", ",", _csv_field),
    "tsv": lambda run, row: _row(run, row, "tsv", "\t", _tsv_field),
    "html": lambda run, value: _in_blocks(run, value, lambda text: text.translate(HTML)),
    "sh": _shell,
    "uri": _uri,
    "urid": _uri_decode,
    "base64": _base64,
    "base64d": _base64_decode,
}


@function("format/1")
def _format(run: Run, value: Value, name: Value) -> str:
    if type(name) is not str or name not in FORMATS:
        raise JqError(f"{name if type(name) is str else describe(name)} is not a valid format")
    text = FORMATS[name](run, value)
    run.allocate(len(text))
    return text
