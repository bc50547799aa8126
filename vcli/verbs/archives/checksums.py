"""cksum and sum."""

from __future__ import annotations

import zlib

from vcli.core.call import Call
from vcli.core.options import Option
from vcli.core.streams import Channel
from vcli.core.verb import verb
from vcli.verbs.text.common import one_of

_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))


def _crc(source: Channel) -> str:
    """POSIX's CRC is zlib's with the bits of every byte in the opposite order, and the length appended."""
    crc, size = 0xFFFFFFFF, 0
    for chunk in source.chunks():
        crc, size = zlib.crc32(chunk.translate(_MIRRORED), crc), size + len(chunk)
    crc = zlib.crc32(size.to_bytes(8, "little").rstrip(b"\0").translate(_MIRRORED), crc)
    return f"{int.from_bytes(crc.to_bytes(4, 'little').translate(_MIRRORED), 'big')} {size}"


def _bsd(source: Channel) -> str:
    total = size = 0
    for chunk in source.chunks():
        size += len(chunk)
        for byte in chunk:
            total = ((total >> 1 | total << 15) + byte) & 0xFFFF
    return f"{total:05} {-(-size // 1024):5}"


def _system_v(source: Channel) -> str:
    total = size = 0
    for chunk in source.chunks():
        total, size = (total + sum(chunk)) & 0xFFFFFFFF, size + len(chunk)
    folded = (total & 0xFFFF) + (total >> 16)
    return f"{(folded & 0xFFFF) + (folded >> 16)} {-(-size // 512)}"


_CHECKSUMS = {"crc": _crc, "bsd": _bsd, "sysv": _system_v}


def _print_checksums(call: Call, end: str = "\n") -> None:
    for source in call.inputs():
        call.print(_CHECKSUMS[call.options.algorithm](source) + f" {source.name}" * bool(call.args), end)


@verb(
    "cksum",
    "Print each file's CRC and size",
    Option(
        "-a",
        "--algorithm",
        value="NAME",
        default="crc",
        convert=one_of(*_CHECKSUMS, "md5", "sha1", "sha224", "sha256", "sha384", "sha512", "blake2b"),
        help="crc, bsd, sysv, md5, sha1, sha256, blake2b and their kin",
    ),
    Option("--untagged", help="print a digest as md5sum does"),
    Option("-z", "--zero", help="end lines with NUL"),
)
def cksum(call: Call) -> None:
    options = call.options
    if options.algorithm in _CHECKSUMS:
        _print_checksums(call, "\0" if options.zero else "\n")
    else:
        from vcli.verbs.archives.digests import Algorithm, print_digests

        print_digests(call, Algorithm(options.algorithm), " " if options.untagged else "tag")


@verb(
    "sum",
    "Print each file's 16-bit checksum and its count of blocks",
    Option("-r", dest="algorithm", const="bsd", default="bsd", help="BSD's, with blocks of 1024 (the default)"),
    Option("-s", "--sysv", dest="algorithm", const="sysv", help="System V's, with blocks of 512"),
)
def sum_verb(call: Call) -> None:
    _print_checksums(call)
