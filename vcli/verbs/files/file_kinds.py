"""Telling the kind of a file from its bytes: the common formats, and the encodings and languages of text."""

from __future__ import annotations

import codecs
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call

Kind = tuple[str, str, str]  # the description, the MIME type and the encoding
SAMPLE_BYTES = 1 << 20
_TEXT_SAMPLE = 64 << 10
_LONG_LINE = 300
_PLAIN = bytes([*range(7, 14), 27, *range(32, 127)])
_SIGNATURES = [  # where it stands, the bytes, the description and the MIME type
    (0, b"\xff\xd8\xff", "JPEG image data", "image/jpeg"),
    (0, b"\x7fELF", "ELF", "application/x-executable"),
    (0, b"\xfd7zXZ\0", "XZ compressed data, checksum CRC64", "application/x-xz"),
    (0, b"\x28\xb5\x2f\xfd", "Zstandard compressed data (v0.8+)", "application/zstd"),
    (0, b"7z\xbc\xaf\x27\x1c", "7-zip archive data", "application/x-7z-compressed"),
    (0, b"SQLite format 3\0", "SQLite 3.x database", "application/vnd.sqlite3"),
    (0, b"PK\5\6", "Zip archive data (empty)", "application/zip"),
    (8, b"WEBPVP8", "RIFF (little-endian) data, Web/P image", "image/webp"),
    (257, b"ustar  \0", "POSIX tar archive (GNU)", "application/x-tar"),
    (257, b"ustar\0", "POSIX tar archive", "application/x-tar"),
]
_INTERPRETERS = {
    "sh": ("POSIX shell script, {} executable", "text/x-shellscript"),
    "bash": ("Bourne-Again shell script, {} executable", "text/x-shellscript"),
    "python": ("Python script, {} executable", "text/x-script.python"),
    "perl": ("Perl script text executable", "text/x-perl"),
    "ruby": ("Ruby script, {} executable", "text/x-ruby"),
    "zsh": ("Paul Falstad's zsh script, {} executable", "text/x-shellscript"),
    "node": ("Node.js script executable, {}", "application/javascript"),
    "awk": ("awk script, {} executable", "text/x-awk"),
}
_LANGUAGES = [  # sought in 4 KB, so even a pattern that backtracks over a line is quick
    (r"\A<\?xml[^>]{0,200}>\s{0,200}<svg|\A<svg", "SVG Scalable Vector Graphics image", "image/svg+xml"),
    (r"\A<\?xml version=.1\.0", "XML 1.0 document, {}", "text/xml"),
    (r"\A<\?php", "PHP script, {}", "text/x-php"),
    (r"(?i)<(!doctype html|html|head|title|script|table|a href=)\b", "HTML document, {}", "text/html"),
    (r"\A--- .*\n\+\+\+ .*\n@@", "unified diff output, {}", "text/x-diff"),
    (r"\Adiff ", "diff output, {}", "text/x-diff"),
    (r"\A-----BEGIN CERTIFICATE-", "PEM certificate", "text/plain"),
    (r"\A-----BEGIN RSA PRIVATE KEY-", "PEM RSA private key", "text/plain"),
    (r"\\documentclass", "LaTeX 2e document, {}", "text/x-tex"),
    (r"(?i)\A@echo off", "DOS batch file, {}", "text/x-msdos-batch"),
    (
        r"^([\"']use strict[\"']|module\.exports\b|export (default|function|const|class)\b"
        r"|(const|var|let) \w+ = require\(|import .* from [\"'])",
        "JavaScript source, {}",
        "application/javascript",
    ),
    (r"^import [\w.* ]+;$", "Java source, {}", "text/x-java"),
    (r"^using namespace |^#include ?<(iostream|vector|string|map)>", "C++ source, {}", "text/x-c++"),
    (r'^#include ?[<"]|^#ifn?def |^struct \w|^\w+ main\(.*\)\s*\{', "C source, {}", "text/x-c"),
    (r"^(all:|CFLAGS|LDFLAGS|\.PRECIOUS)", "makefile script, {}", "text/x-makefile"),
    (r"^require '[\w/.]+'$", "Ruby script, {}", "text/x-ruby"),
    (
        r'\A"""|^from [\w.]+ import |^def \w+\([\w, ]*\):$|^class \w+(\([\w., ]*\))?:$|^if __name__|^try:$',
        "Python script, {} executable",
        "text/x-script.python",
    ),
]


def kind_of(data: bytes, call: Call) -> Kind:
    call.tick()
    if len(data) < 2:
        return (
            ("very short file (no magic)", "application/octet-stream", "binary")
            if data
            else ("empty", "application/x-empty", "binary")
        )
    text, name, encoding = _as_text(data[:_TEXT_SAMPLE])
    if known := _binary_format(data):
        return *known, encoding
    if not name:
        return "data", "application/octet-stream", encoding
    if _is_json(data):
        return "JSON text data", "application/json", encoding
    if text.count("\n") > 1 and _is_newline_json(data):
        return "New Line Delimited JSON text data", "application/x-ndjson", encoding
    if _is_csv(text):
        return "CSV text", "text/csv", encoding
    template, mime = _language(text)
    return template.replace("{}", name) + (_remarks(text) if "{}" in template else ""), mime, encoding


def _binary_format(data: bytes) -> tuple[str, str] | None:
    def number(start: int, end: int) -> int:
        return int.from_bytes(data[start:end], "big" if data.startswith(b"\x89PNG") else "little")

    if data.startswith(b"\x1f\x8b") and len(data) >= 18:
        return _gzip_description(data), "application/gzip"
    if data.startswith(b"BZh") and data[3:4].isdigit():
        return f"bzip2 compressed data, block size = {data[3:4].decode()}00k", "application/x-bzip2"
    if data.startswith(b"PK\3\4"):
        version, method = f"v{number(4, 5) / 10}", "deflate" if number(8, 10) else "store"
        return f"Zip archive data, at least {version} to extract, compression method={method}", "application/zip"
    if data.startswith(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"):
        colours = {0: " grayscale", 2: "/color RGB", 3: " colormap", 4: " gray+alpha", 6: "/color RGBA"}
        facts = f"{number(16, 20)} x {number(20, 24)}, {number(24, 25)}-bit{colours.get(number(25, 26), '')}"
        return f"PNG image data, {facts}, {'' if number(28, 29) else 'non-'}interlaced", "image/png"
    if data.startswith((b"GIF87a", b"GIF89a")):
        return f"GIF image data, version {data[3:6].decode()}, {number(6, 8)} x {number(8, 10)}", "image/gif"
    if data.startswith(b"%PDF-"):
        return f"PDF document, version {data[5:8].decode('latin-1')}", "application/pdf"
    return next(((name, mime) for at, signature, name, mime in _SIGNATURES if data.startswith(signature, at)), None)


def _gzip_description(data: bytes) -> str:
    from vcli.lib.dates import UTC, strftime

    parts = ["gzip compressed data"]
    if data[3] & 12 == 8:
        parts.append('was "' + data[10:300].partition(b"\0")[0].decode("utf-8", "replace") + '"')
    if mtime := int.from_bytes(data[4:8], "little"):
        parts.append("last modified: " + strftime("%c", mtime, UTC))
    parts += {2: ["max compression"], 4: ["max speed"]}.get(data[8], []) + ["from Unix"] * (data[9] == 3)
    if len(data) < SAMPLE_BYTES:
        parts.append(f"original size modulo 2^32 {int.from_bytes(data[-4:], 'little')}")
    return ", ".join(parts)


def _as_text(data: bytes) -> tuple[str, str, str]:
    """The characters, the encoding's description and its MIME name. The description is empty for what is not text."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        order = "little" if data.startswith(codecs.BOM_UTF16_LE) else "big"
        return data.decode("utf-16", "replace"), f"Unicode text, UTF-16, {order}-endian text", f"utf-16{order[0]}e"
    others = data.translate(None, _PLAIN)
    if not others:
        return data.decode(), "ASCII text", "us-ascii"
    if min(others) < 128:
        return "", "", "binary"
    try:
        text = codecs.utf_8_decode(data)[0]  # the sample may end inside a character
    except UnicodeDecodeError:
        if min(others) >= 160:
            return data.decode("latin-1"), "ISO-8859 text", "iso-8859-1"
        return data.decode("latin-1"), "Non-ISO extended-ASCII text", "unknown-8bit"
    return (
        text.removeprefix("\ufeff"),
        f"Unicode text, UTF-8{' (with BOM)' * text.startswith(chr(0xFEFF))} text",
        "utf-8",
    )


def _is_json(data: bytes) -> bool:
    if not data.lstrip().startswith((b"{", b"[")):
        return False
    import json

    try:
        json.loads(data.decode("latin-1"))
    except (ValueError, RecursionError):
        return False
    return True


def _is_newline_json(data: bytes) -> bool:
    return all(map(_is_json, data.split(b"\n", 2)[:2]))


def _is_csv(text: str) -> bool:
    """There are three lines or more, and the first ones have the same count of fields."""
    unquoted = "".join(text.split('"')[::2])
    counts = [line.count(",") for line in unquoted.split("\n", 10)[:-1]]
    return len(counts) > 2 and len(set(counts)) == 1 and counts[0] > 0


def _language(text: str) -> tuple[str, str]:
    if text.startswith(("#!/", "#! /")):
        line = text[2:].partition("\n")[0].strip().removeprefix("/usr/bin/env ")
        program = line.split()[0].rpartition("/")[2].rstrip("0123456789.")
        return _INTERPRETERS.get(program, (f"a {line} script, {{}} executable", "text/plain"))
    start = text[:4096]
    return next(
        ((name, mime) for shape, name, mime in _LANGUAGES if re.search(shape, start, re.M)), ("{}", "text/plain")
    )


def _remarks(text: str) -> str:
    both = text.count("\r\n")
    counts = {"CRLF": both, "CR": text.count("\r") - both, "LF": text.count("\n") - both}
    ends = ", ".join(name for name, count in counts.items() if count) or "no"
    longest = max(map(len, text.replace("\r", "\n").split("\n")))
    remarks = {
        f"very long lines ({longest})": longest > _LONG_LINE,
        f"{ends} line terminators": ends != "LF",
        "escape sequences": "\x1b" in text,
        "overstriking": "\b" in text,
    }
    return "".join(f", with {remark}" for remark, applies in remarks.items() if applies)
