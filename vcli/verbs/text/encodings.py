"""Verbs that change how text is stored: iconv, dos2unix and unix2dos."""

from __future__ import annotations

import codecs
import re
from functools import partial
from unicodedata import category, normalize

from vcli.core.options import Option, UsageError
from vcli.core.verb import verb
from vcli.lib.problems import Failure
from vcli.lib.text import in_blocks
from vcli.verbs.text.common import slices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call

# Python's name for each character set, by its usual spellings without their punctuation.
_CHARSETS = (
    {"": "utf-8", "utf8": "utf-8", "ascii": "ascii", "usascii": "ascii", "ucs2": "utf-16-le", "ucs4": "utf-32-be"}
    | {f"utf{bits}{order}": f"utf-{bits}-{order}".rstrip("-") for bits in (16, 32) for order in ("", "le", "be")}
    | {"ucs2le": "utf-16-le", "ucs2be": "utf-16-be", "macintosh": "mac-roman", "mac": "mac-roman"}
    | {f"iso8859{part}": f"iso8859-{part}" for part in range(1, 17) if part != 12}
    | {"latin1": "latin-1", "latin2": "iso8859-2", "latin9": "iso8859-15", "koi8r": "koi8-r", "koi8u": "koi8-u"}
    | {f"{maker}{page}": f"cp{page}" for maker in ("cp", "windows") for page in (874, *range(1250, 1259))}
    | {f"{maker}{page}": f"cp{page}" for maker in ("cp", "ibm") for page in (437, 850, 852, 866, 932)}
    | {"shiftjis": "shift-jis", "sjis": "shift-jis", "eucjp": "euc-jp", "euckr": "euc-kr"}
    | {name: name for name in ("gbk", "gb2312", "gb18030", "big5")}
)
_LOOKALIKES = {
    pair[0]: pair[1:]
    for pair in "ßss ÆAE æae ŒOE œoe ØO øo ÐD ðd ĐD đd ÞTH þth ŁL łl ıi €EUR £GBP ¥JPY ¢c ©(C) ®(R) ™(TM) «<< »>> "
    "×x µu ‘' ’' ‚, “\" ”\" „,, –- —-- −- ‐- •o ·. →-> ←<- \ufeff \u200b".split(" ")
}


@verb(
    "iconv",
    "Convert text between character sets",
    Option("-f", "--from-code", value="NAME", default="", help="the input's set (UTF-8)"),
    Option("-t", "--to-code", value="NAME", default="", help="the output's set; add //TRANSLIT or //IGNORE"),
    Option("-c", dest="skip", help="drop what cannot be converted"),
    Option("-o", "--output", value="FILE", help="write to FILE"),
    Option("-s", "--silent", help="no effect"),
    Option("-l", "--list", help="list the sets"),
)
def iconv(call: Call) -> None:
    options = call.options
    if options.list:
        call.print("\n".join(sorted({f"{name.upper()}//" for name in _CHARSETS.values()})))
        return
    source_set, target_set = _charset(options.from_code, "from"), _charset(options.to_code, "to")
    ignores = "IGNORE" in options.to_code.upper()
    inputs = [source.read() for source in call.inputs(wording="cannot open input file `{name}': {reason}")]
    output = call.stdout if options.output in (None, "-") else call.open(options.output, "w")
    for data in inputs:
        errors = "ignore" if options.skip or ignores else "strict"
        try:
            text, fault = data.decode(source_set), None
        except UnicodeDecodeError as error:
            text, fault = data[: error.start if errors == "strict" else None].decode(source_set, errors), error.start
        if "TRANSLIT" in options.to_code.upper():
            text = in_blocks(text, partial(_transliterated, target_set), call.budget)
        call.budget.check_size(len(text) * len("aa".encode(target_set).removeprefix("a".encode(target_set))))
        try:
            converted = text.encode(target_set)
        except UnicodeEncodeError as error:
            converted = text[: error.start if errors == "strict" else None].encode(target_set, errors)
            fault = len(text[: error.start].encode(source_set))
        call.budget.check_size(len(converted))
        output.write(converted if text else b"")
        if fault is not None and not options.skip:
            raise Failure(f"illegal input sequence at position {len(data) if ignores else fault}")


def _charset(name: str, direction: str) -> str:
    spelling = re.sub(r"[-_.]", "", name.partition("/")[0].lower())
    if spelling not in _CHARSETS:
        raise UsageError(f"conversion {direction} `{name}' is not supported")
    return _CHARSETS[spelling]


def _transliterated(charset: str, text: str) -> str:
    return text.translate({ord(letter): _lookalike(letter, charset) for letter in set(text)})


def _lookalike(letter: str, charset: str) -> str:
    """The letter itself where the character set has it."""
    unaccented = "".join(part for part in normalize("NFKD", letter) if category(part) != "Mn")
    for candidate in (letter, _LOOKALIKES.get(letter, unaccented)):
        if candidate.encode(charset, "ignore").decode(charset) == candidate:
            return candidate
    return "?"


_LINE_END_OPTIONS = (
    Option("-n", "--newfile", help="the operands are pairs of an input and an output"),
    Option("-k", "--keepdate", help="keep each file's time"),
    Option("-f", "--force", help="convert binary files too"),
    Option("-q", "--quiet", help="print no messages"),
)


@verb("dos2unix", "Turn CRLF into LF, and drop a byte order mark", *_LINE_END_OPTIONS)
def dos2unix(call: Call) -> None:
    _change_line_ends(call, "Unix", lambda data: data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))


@verb("unix2dos", "Turn LF into CRLF", *_LINE_END_OPTIONS)
def unix2dos(call: Call) -> None:
    _change_line_ends(call, "DOS", lambda data: _with_returns(call, data.replace(b"\r\n", b"\n")))


def _with_returns(call: Call, data: bytes) -> bytes:
    pieces = []
    for piece in slices(data):
        call.tick()
        pieces.append(piece.replace(b"\n", b"\r\n"))
    return b"".join(pieces)


def _change_line_ends(call: Call, system: str, change: Callable[[bytes], bytes]) -> None:
    options, names = call.options, call.args
    if not names:
        call.stdout.write(change(call.stdin.read()))
    if options.newfile and len(names) % 2:
        raise Failure(f"target of file {names[-1]} not specified in new-file mode")
    for old, new in zip(names[::2], names[1::2], strict=True) if options.newfile else zip(names, names, strict=True):
        try:
            data, mtime = call.open(old).read(), call.fs.stat(old).mtime
            if not options.force and any(data.find(byte) >= 0 for byte in (*range(9), 11, *range(14, 32))):
                message = f"Skipping binary file {old}"
            else:
                call.fs.write_bytes(new, change(data))
                call.fs.utime(new, mtime=mtime if options.keepdate else None)
                message = (
                    f"converting file {old} "
                    + (f"to file {new} in" if options.newfile else "to")
                    + f" {system} format..."
                )
        except OSError as error:
            call.error(f"{error.filename}: {error.strerror}")
        else:
            if not options.quiet:
                call.warn(message)
