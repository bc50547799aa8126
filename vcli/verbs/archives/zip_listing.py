"""The members of a zip archive as unzip -l, unzip -v and zipinfo show them."""

from __future__ import annotations

from vcli.lib.dates import UTC, strftime, to_seconds
from vcli.lib.modes import mode_string

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from zipfile import ZipInfo

_BRIEF = "  Length      Date    Time    Name", "---------  ---------- -----   ----", f"---------{'':21}-------"
_DETAILED = (
    " Length   Method    Size  Cmpr    Date    Time   CRC-32   Name",
    "--------  ------  ------- ---- ---------- ----- --------  ----",
    f"--------          -------  ---{'':28}-------",
)


def _sizes(members: Sequence[ZipInfo]) -> tuple[int, int, float]:
    """Unpacked, packed, and the percentage saved."""
    size, packed = sum(info.file_size for info in members), sum(info.compress_size for info in members)
    return size, packed, round(100 * (size - packed) / size, 1) if size else 0


def _count(members: Sequence[ZipInfo]) -> str:
    return f"{len(members)} file{'s' * (len(members) != 1)}"


def _effort(info: ZipInfo) -> str:
    return "NXFS"[info.flag_bits >> 1 & 3]


def table(members: Sequence[ZipInfo], detailed: bool, framed: bool) -> Iterator[str]:
    *head, rule = _DETAILED if detailed else _BRIEF
    yield from head * framed
    for info in members:
        time = "{}-{:02}-{:02} {:02}:{:02}".format(*info.date_time[:5])
        size, packed, saved = _sizes([info])
        method = f"Defl:{_effort(info)}" if info.compress_type else "Stored"
        facts = f"{size:8}  {method} {packed:8} {int(saved + 0.5):3}% {time} {info.CRC:08x}"
        yield f"{facts}  {info.filename}" if detailed else f"{size:9}  {time}   {info.filename}"
    if framed:
        size, packed, saved = _sizes(members)
        yield rule
        totals = f"{size:8} {packed:16} {int(saved + 0.5):3}%{'':28}" if detailed else f"{size:9}{'':21}"
        yield totals + _count(members)


def description(info: ZipInfo) -> str:
    mode = info.external_attr >> 16
    year, month, day, hour, minute, _ = info.date_time
    time = strftime("%y-%b-%d %R", to_seconds(year, month or 1, day or 1, hour, minute, 0, UTC), UTC)
    return (
        f"{mode_string(mode, {4: 'd', 10: 'l'}.get(mode >> 12, '-'))} {info.create_version / 10:4} "
        f"{'unx' if info.create_system == 3 else 'fat'} {info.file_size:8} "
        f"{'bt'[info.internal_attr & 1]}{'x' if info.extra else '-'} "
        f"{'def' + _effort(info) if info.compress_type else 'stor'} {time} {info.filename}"
    )


def summary(members: Sequence[ZipInfo]) -> str:
    size, packed, saved = _sizes(members)
    return f"{_count(members)}, {size} bytes uncompressed, {packed} bytes compressed:  {saved:.1f}%"
