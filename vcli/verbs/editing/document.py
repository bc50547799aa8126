"""A text file as an edit sees it: without its BOM, and with each line's ending kept apart."""

from __future__ import annotations

import re
from collections import Counter

from vcli.lib.problems import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BOM = "\ufeff"
WIDE = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
STRAY_BYTE, BEYOND_ASCII = re.compile("[\udc80-\udcff]"), re.compile("[^\0-\x7f\udc80-\udcff]")
SHOWN_LINES, SHOWN_COLUMNS, SOUGHT_LINES = 12, 200, 40


class Document:
    """`newline` is the ending that most lines have, which new lines get."""

    def __init__(self, path: str, data: bytes) -> None:
        self._path = path
        self._codec = (WIDE[data[:2]], "strict") if data[:2] in WIDE else ("utf-8", "surrogateescape")
        try:
            text = data.decode(*self._codec)
        except UnicodeError:
            raise Failure(f"{path}: its UTF-16 is broken, so nothing was changed") from None
        self.bom = BOM if text.startswith(BOM) else ""
        self.text = text.removeprefix(BOM)
        self.newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"

    def lines(self) -> tuple[list[str], list[str]]:
        """The lines and their endings. A last line that has none is given one."""
        *whole, last = self.text.split("\n")
        lines = [line.removesuffix("\r") for line in whole]
        endings = ["\r\n" if line.endswith("\r") else "\n" for line in whole]
        return ([*lines, last], [*endings, self.newline]) if last else (lines, endings)

    def encoded(self, text: str) -> bytes:
        is_legacy = STRAY_BYTE.search(self.text) and not BEYOND_ASCII.search(self.text)
        if (is_legacy and BEYOND_ASCII.search(text)) or (self._codec[1] == "strict" and STRAY_BYTE.search(text)):
            raise Failure(
                f"{self._path}: the new text is in another encoding, so nothing was changed. Use iconv first."
            )
        return (self.bom + text).encode(*self._codec)


def nearest(lines: list[str], wanted: list[str], tick: Callable[[], None]) -> str:
    """The stretch of `lines` that is most like `wanted`, numbered, for the end of a message."""
    places: dict[str, list[int]] = {}
    for offset, line in enumerate(wanted[:SOUGHT_LINES]):
        for trigram in _trigrams(line):
            places.setdefault(trigram, []).append(offset)
    sizes = Counter(offset for offsets in places.values() for offset in offsets)
    scores: dict[int, float] = {}
    for number, line in enumerate(lines):
        tick()
        trigrams = _trigrams(line)
        for offset, shared in Counter(at for trigram in trigrams for at in places.get(trigram, ())).items():
            scores[number - offset] = scores.get(number - offset, 0) + (shared / max(sizes[offset], len(trigrams))) ** 2
    if not scores:
        return "Nothing in the file is like it."
    start = max(scores, key=scores.__getitem__)
    span = range(max(start, 0), min(start + len(wanted), len(lines)))
    differs = next((number for number in span if lines[number] != wanted[number - start]), span[0])
    first = max(span[0] - 1, differs - SHOWN_LINES // 2, 0)
    shown = range(first, min(span[-1] + 2, first + SHOWN_LINES, len(lines)))
    return "The nearest lines are:\n" + "\n".join(f"{at + 1:6}\t{lines[at][:SHOWN_COLUMNS]}" for at in shown)


def _trigrams(line: str) -> set[str]:
    text = line.strip()[:SHOWN_COLUMNS].lower()
    return {text[at : at + 3] for at in range(max(len(text) - 2, 1))} if text else set()
