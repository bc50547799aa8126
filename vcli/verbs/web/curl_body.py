"""The body of curl's request: data, or a multipart form."""

from __future__ import annotations

import os
import posixpath
import re
from urllib.parse import quote_plus

from vcli.core.call import Call
from vcli.core.options import UsageError
from vcli.lib.problems import Failure
from vcli.lib.text import encode

_DATA_FLAGS = ("data", "data_binary", "data_raw", "data_urlencode", "json")
_FORM_FLAGS = ("form", "form_string")
_MEDIA_TYPES = {
    ".gif": "image/gif",
    ".htm": "text/html",
    ".html": "text/html",
    ".jpeg": "image/jpeg",
    ".jpg": "image/jpeg",
    ".pdf": "application/pdf",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain",
    ".xml": "application/xml",
}


def read_file(call: Call, name: str) -> bytes:
    try:
        return call.input(name).read()
    except OSError as error:
        raise Failure(f"Failed to open {name}: {error.strerror}", 26) from None


def data_body(call: Call) -> bytes | None:
    """What -d and its kin give, joined in the order of the command line."""
    pieces = [(flag, text) for flag, text in call.options.given if flag in _DATA_FLAGS]
    body = bytearray()
    for flag, text in pieces:
        body += (b"&" if body and flag != "json" else b"") + _data(call, flag, text)
        call.budget.check_size(len(body))
    return bytes(body) if pieces else None


def _data(call: Call, flag: str, text: str) -> bytes:
    if flag == "data_urlencode":
        return encode(url_encoded(call, text))
    if flag == "data_raw" or not text.startswith("@"):
        return encode(text)
    data = read_file(call, text[1:])
    return data.translate(None, b"\r\n\0") if flag == "data" else data


def url_encoded(call: Call, text: str) -> str:
    """TEXT, =TEXT, NAME=TEXT, @FILE or NAME@FILE."""
    if "=" in text or "@" not in text:
        name, _, value = text.partition("=") if "=" in text else ("", "", text)
        data = encode(value)
    else:
        name, _, file = text.partition("@")
        data = read_file(call, file)
    call.budget.check_size(3 * len(data))
    return f"{name}={quote_plus(data)}" if name else quote_plus(data)


def form_body(call: Call) -> tuple[bytes, str] | None:
    """What -F gives, and its Content-Type."""
    fields = [(flag, text) for flag, text in call.options.given if flag in _FORM_FLAGS]
    if not fields:
        return None
    boundary = "-" * 24 + os.urandom(8).hex()
    body = bytearray()
    for flag, text in fields:
        body += encode(f"--{boundary}\r\n") + _part(call, text, literal=flag == "form_string") + b"\r\n"
        call.budget.check_size(len(body))
    return bytes(body) + encode(f"--{boundary}--\r\n"), f"multipart/form-data; boundary={boundary}"


def _part(call: Call, field: str, literal: bool) -> bytes:
    name, equals, value = field.partition("=")
    if not equals:
        raise UsageError("option -F: is badly used here", 2)
    source = value[0] if not literal and value.startswith(("@", "<")) else ""
    value, settings = (value, {}) if literal else _split_settings(value.removeprefix(source))
    filename = settings.get("filename", posixpath.basename(value) if source == "@" else None)
    media_type = settings.get("type") or _media_type(filename or "")
    if source == "@" and not media_type:
        media_type = _media_type(value) or "application/octet-stream"

    head = f'Content-Disposition: form-data; name="{_escaped(name)}"'
    if filename is not None:
        head += f'; filename="{_escaped(filename)}"'
    if media_type:
        head += f"\r\nContent-Type: {' '.join(media_type.split())}"
    return encode(head + "\r\n\r\n") + (read_file(call, value) if source else encode(value))


def _split_settings(text: str) -> tuple[str, dict[str, str]]:
    """VALUE;type=TYPE;filename=NAME. Other semicolons stay in the value."""
    value, *rest = re.split(r"; ?(type|filename)=", text)
    return _unquoted(value), dict(zip(rest[::2], map(_unquoted, rest[1::2]), strict=True))


def _unquoted(text: str) -> str:
    return re.sub(r'\\(["\\])', r"\1", text[1:-1]) if len(text) > 1 and text[0] == text[-1] == '"' else text


def _escaped(name: str) -> str:
    return name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")


def _media_type(filename: str) -> str | None:
    return _MEDIA_TYPES.get(posixpath.splitext(filename)[1].lower())
