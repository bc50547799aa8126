"""What zip and unzip share: their lists of globs, and reading a member in small steps."""

from __future__ import annotations

import zlib
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from vcli.lib.globs import compile_glob
from vcli.lib.problems import Failure
from vcli.verbs.archives.formats import STEP

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from vcli.core.call import Call

DAMAGED = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)  # what zipfile raises for bad data


def gather_lists(args: list[str], flags: tuple[str, ...]) -> list[str]:
    """Each of `flags` takes all the words up to the next flag. Repeat it before each of them."""
    words, flag = [], None
    for word in args:
        if word.startswith("-"):
            flag = word if word in flags else None
            words += [] if flag else [word]
        else:
            words += [flag, word] if flag else [word]
    return words


def matches_any(call: Call, patterns: Sequence[str], name: str, ignore_case: bool = False) -> bool:
    return any(compile_glob(pattern, ignore_case=ignore_case).matches(name, call.budget) for pattern in patterns)


def exact_time(info: ZipInfo) -> int | None:
    """The time in Info-ZIP's extra field, if the member starts with one."""
    return int.from_bytes(info.extra[5:9], "little") if info.extra.startswith(b"UT") and len(info.extra) > 8 else None


def contents(call: Call, archive: ZipFile, info: ZipInfo) -> Iterator[bytes]:
    if info.flag_bits & 1:
        raise Failure(f"{info.filename}: encrypted members are not supported", 82)
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile would unpack the others without a bound
        raise Failure(f"{info.filename}: unsupported compression method {info.compress_type}", 81)
    with archive.open(info) as member:
        while chunk := member.read(STEP):
            call.tick()
            yield chunk
