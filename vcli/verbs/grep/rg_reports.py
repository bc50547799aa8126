"""rg's figures, for --stats, and its messages for programs, for --json."""

from __future__ import annotations

import json
from binascii import b2a_base64
from collections import Counter
from time import perf_counter_ns

from vcli.lib.text import encode
from vcli.verbs.grep.printer import SELECTED, Printer, is_valid

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vcli.core.call import Call
    from vcli.verbs.grep.patterns import Patterns

_FIGURES = ("searches", "searches_with_match", "bytes_searched", "bytes_printed", "matched_lines", "matches")
_WORDING = {
    "matches": "matches",
    "matched_lines": "matched lines",
    "searches_with_match": "files contained matches",
    "searches": "files searched",
    "bytes_printed": "bytes printed",
    "bytes_searched": "bytes searched",
}


class Tally:
    """Counts what a search meets. Call `begin` and `end` around each input."""

    def __init__(self, printer: Printer) -> None:
        self._printer = printer
        self._started = perf_counter_ns()
        self._total: Counter[str] = Counter()
        self.begin()

    def begin(self) -> None:
        self._printer.flush()
        self._began, self._written = perf_counter_ns(), self._printer.written
        self.present = Counter(searches=1)

    def add(self, size: int, lines: int, matches: int) -> None:
        self.present.update(bytes_searched=size, matched_lines=lines, matches=matches)

    def end(self) -> None:
        printer, present = self._printer, self.present
        printer.flush()
        present.update(elapsed=perf_counter_ns() - self._began, bytes_printed=printer.written - self._written)
        present["searches_with_match"] = int(present["matched_lines"] > 0)
        if not isinstance(printer, JsonPrinter):
            self._total += present
        elif printer.has_begun:
            printer.send("end", {"path": _data(printer.name), "binary_offset": None, "stats": _stats(present)})
            self._total += present

    def finish(self) -> None:
        printer, total, elapsed = self._printer, self._total, perf_counter_ns() - self._started
        if isinstance(printer, JsonPrinter):
            summary = {"type": "summary", "data": {"elapsed_total": _duration(elapsed), "stats": _stats(total)}}
            printer.write(json.dumps(summary, separators=(",", ":"), sort_keys=True) + "\n")
        else:
            counts = "".join(f"{total[figure]} {words}\n" for figure, words in _WORDING.items())
            printer.write(
                f"\n{counts}{total['elapsed'] / 1e9:.6f} seconds spent searching\n{elapsed / 1e9:.6f} seconds\n"
            )


class JsonPrinter(Printer):
    plain = False

    def __init__(self, call: Call, patterns: Patterns) -> None:
        super().__init__(call, patterns)
        self.numbered, self.offsets = call.options.line_number is not False, True
        self.tally = Tally(self)
        self.has_begun = False

    def begin(self, name: str) -> None:
        super().begin(name)
        self.has_begun = False

    def send(self, kind: str, data: dict[str, object]) -> None:
        self.write(json.dumps({"type": kind, "data": data}, ensure_ascii=False, separators=(",", ":")) + "\n")

    def line(self, line: str, number: int, offset: int, kind: str, matching: bool) -> None:
        if not self.has_begun:
            self.has_begun = True
            self.send("begin", {"path": _data(self.name)})
        matches: list[object] = []
        done = place = 0
        for start, end in self.spans(line) if matching else ():
            place, done = place + len(encode(line[done:start])), start
            matches.append(
                {"match": _data(line[start:end]), "start": place, "end": place + len(encode(line[start:end]))}
            )
            self.call.budget.check_size(len(line) + 1024 * len(matches))
        line = line.removesuffix(self.ending)
        is_ended = offset + len(encode(line)) < self.tally.present["bytes_searched"]
        data: dict[str, object] = {
            "path": _data(self.name),
            "lines": _data(line + self.ending * is_ended),
            "line_number": number if self.numbered else None,
            "absolute_offset": offset,
            "submatches": matches,
        }
        self.send("match" if kind == SELECTED else "context", data)


def _data(text: str) -> dict[str, str]:
    return {"text": text} if is_valid(text) else {"bytes": b2a_base64(encode(text), newline=False).decode()}


def _duration(nanoseconds: int) -> dict[str, object]:
    return {"secs": nanoseconds // 10**9, "nanos": nanoseconds % 10**9, "human": f"{nanoseconds / 1e9:.6f}s"}


def _stats(counts: Counter[str]) -> dict[str, object]:
    return {"elapsed": _duration(counts["elapsed"]), **{figure: counts[figure] for figure in _FIGURES}}
