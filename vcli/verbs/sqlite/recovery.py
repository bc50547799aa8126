"""What SQLite does on opening a file, and cannot do in memory: take in its write-ahead log, or undo a hot journal."""

from __future__ import annotations

import struct

from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.limits import Budget

LOG_ORDERS = {b"\x37\x7f\x06\x82": "<", b"\x37\x7f\x06\x83": ">"}  # a log's magic, to the byte order of its checksums
LOG_HEADER, FRAME_HEADER = 32, 24
JOURNAL_MAGIC = b"\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
PAGE_SIZES = [1 << power for power in range(9, 17)]
WORD = 0xFFFFFFFF


def with_log(image: bytes, log: bytes, budget: Budget) -> bytes:
    """The database as of the last whole transaction in `log`."""
    order, page_size = LOG_ORDERS.get(log[:4]), int.from_bytes(log[8:12])
    if not order or len(log) < LOG_HEADER or page_size not in PAGE_SIZES:
        return image
    sums = _checksum(order, log[:24], (0, 0))
    if sums != struct.unpack_from(">2I", log, 24):
        return image
    committed: dict[int, bytes] = {}
    pending: dict[int, bytes] = {}
    count = 0
    for at in range(LOG_HEADER, len(log) - FRAME_HEADER - page_size + 1, FRAME_HEADER + page_size):
        budget.tick()
        number, count_after, salt, *stored = struct.unpack_from(">2I8s2I", log, at)
        page = log[at + FRAME_HEADER : at + FRAME_HEADER + page_size]
        if not number or salt != log[16:24] or (sums := _checksum(order, log[at : at + 8] + page, sums)) != (*stored,):
            break
        pending[number] = page
        if count_after:
            committed |= pending
            pending, count = {}, count_after
    return _patched(image, committed, count, page_size) if committed else image


def _checksum(order: str, data: bytes, sums: tuple[int, int]) -> tuple[int, int]:
    first, second = sums
    for even, odd in struct.iter_unpack(order + "2I", data):
        first = (first + even + second) & WORD
        second = (second + odd + first) & WORD
    return first, second


def without_journal(image: bytes, journal: bytes, budget: Budget) -> bytes:
    """The database as it was before the unfinished transaction that `journal` belongs to."""
    if not journal.startswith(JOURNAL_MAGIC) or len(journal) < 28:
        return image
    if journal.endswith(JOURNAL_MAGIC):
        raise Failure("its journal is of an unfinished commit to several databases, which only SQLite can settle")
    count, sector, page_size = struct.unpack_from(">3I", journal, 16)
    if page_size not in PAGE_SIZES or sector < 32:
        return image
    pages: dict[int, bytes] = {}
    at, intact = 0, True
    while intact and journal.startswith(JOURNAL_MAGIC, at) and at + sector <= len(journal):
        records, nonce = struct.unpack_from(">2I", journal, at + 8)
        at += sector
        for _ in range(records):
            budget.tick()
            record, at = journal[at : at + page_size + 8], at + page_size + 8
            page = record[4:-4]
            intact = (nonce + sum(page[-200:0:-200])) & WORD == int.from_bytes(record[-4:]) and len(page) == page_size
            if not intact:
                break
            pages.setdefault(int.from_bytes(record[:4]), page)
        at += -at % sector
    return _patched(image, pages, count, page_size)


def _patched(image: bytes, pages: dict[int, bytes], count: int, page_size: int) -> bytes:
    if count * page_size > 2 * (len(image) + len(pages) * page_size) + (64 << 20):
        raise Failure("database disk image is malformed")
    whole = bytearray(image[: count * page_size].ljust(count * page_size, b"\0"))
    for number, page in pages.items():
        if 0 < number <= count:
            whole[(number - 1) * page_size : number * page_size] = page
    return bytes(whole)
