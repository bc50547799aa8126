"""The text of a patch: the files that it names, and their hunks in the unified, context or plain form."""

from __future__ import annotations

import re
from itertools import takewhile

from vcli.lib.escapes import expand_format
from vcli.lib.linediff import lines_of
from vcli.lib.problems import Failure
from vcli.lib.text import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.core.call import Call

    Lines = list[tuple[bytes, bytes]]  # each line after its mark: a space, - or +

PRESENT, EMPTY, ABSENT = 0, 1, 2  # what a patch says about its file, before or after
_UNIFIED = re.compile(rb"@@ -(\d{1,18})(?:,(\d{1,18}))? ?\+(\d{1,18})(?:,(\d{1,18}))? ?@@?( .*)?")
_PLAIN = re.compile(rb"(\d{1,18})(?:,(\d{1,18}))?([acd])(\d{1,18})(?:,(\d{1,18}))?\s*$")
_CONTEXT_RANGE = re.compile(rb"(?:\*\*\*|---) (\d{1,18})(?:,(\d{1,18}))?")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_EPOCH = re.compile(r"\s*(1970-01-01|1969-12-31|Thu Jan  1 [\d:]+ 1970|Wed Dec 31 [\d:]+ 1969)")
_GIT_MODES = {b"old mode ": 0, b"new mode ": 1, b"deleted file mode ": 0, b"new file mode ": 1}


class Hunk:
    """`starts` count lines from 0, in the old file and in the new."""

    def __init__(self, starts: tuple[int, int], lines: Lines, heading: bytes = b"") -> None:
        self.starts = starts
        self.lines = lines
        self.heading = heading
        self.old = [line for mark, line in lines if mark != b"+"]
        self.growth = sum(mark != b"-" for mark, _ in lines) - len(self.old)
        self.before, self.after = (  # the lines of context at each end
            len(list(takewhile(lambda pair: pair[0] == b" ", run))) for run in (lines, lines[::-1])
        )

    def reversed(self) -> Hunk:
        swap = bytes.maketrans(b"+-", b"-+")
        return Hunk(self.starts[::-1], [(mark.translate(swap), line) for mark, line in self.lines], self.heading)


class Header:
    """What stands before the hunks for one file. Each pair is for the old file and the new."""

    def __init__(self) -> None:
        self.form = ""  # none for a git patch without hunks
        self.names: list[str | None] = [None, None]
        self.stamps = ["", ""]
        self.states = [PRESENT, PRESENT]
        self.modes = [0, 0]
        self.index: str | None = None
        self.git_action = ""  # change, rename, copy or binary
        self.text: list[bytes] = []
        self.line_number = 0
        self.has_crlf = False


class PatchReader:
    def __init__(self, call: Call, data: bytes, needs_names: bool) -> None:
        self.call = call
        self.lines = lines_of(data, call.budget)
        self.at = 0
        self.needs_names = needs_names
        self.indent = 0
        self.strips_cr = False

    def next_header(self) -> Header | None:
        header, start, named, extended = Header(), self.at, not self.needs_names, False
        self.indent, self.strips_cr = 0, False
        while self.at < len(self.lines):
            self.call.tick()
            line = self.lines[self.at].lstrip(b" \t")
            if line.startswith(b"diff --git ") and extended:
                break
            if named and (form := self._form_at(line)):
                header.form, self.indent = form, len(self.lines[self.at]) - len(line)
                self._note_empty_sides(header, line)
                break
            extended |= bool(header.git_action) and self._git_line(header, line)
            named |= self._name_line(header, line)
            self.at += 1
        if not (header.form or extended):
            return None
        header.text, header.line_number = self.lines[start : self.at], self.at + 1
        self.strips_cr = header.has_crlf = header.has_crlf and not self.call.options.binary
        return header

    def _form_at(self, line: bytes) -> str:
        following = b"".join(self.lines[self.at + 1 : self.at + 2]).lstrip(b" \t")
        found = ""
        if line.startswith(b"@@ -"):
            found = "unified"
        elif line.startswith(b"********") and following.startswith(b"*** "):
            found = "context"
        elif _PLAIN.match(line) and following.startswith((b"< ", b"> ")):
            found = "normal"
        return found if self.call.options.form in (None, found) else ""

    def _note_empty_sides(self, header: Header, line: bytes) -> None:
        empty = [False, False]
        if header.form == "unified":
            empty = [bool(re.match(pattern, line)) for pattern in (rb"@@ -0+\b", rb"@@ \S+ \+0+\b")]
        elif header.form == "context":
            body = takewhile(lambda text: not text.startswith(b"********"), self.lines[self.at + 1 :])
            empty = [self.lines[self.at + 1].startswith(b"*** 0 "), b"--- 0 ----\n" in body]
        header.states = [max(state, EMPTY * is_empty) for state, is_empty in zip(header.states, empty, strict=True)]

    def _name_line(self, header: Header, line: bytes) -> bool:
        text = decode(line).rstrip("\r\n")
        if text.startswith("diff --git "):
            words = re.findall(rf"{_QUOTED}|\S+", text)[2:]
            header.names = [self._stripped(_unquoted(word)) for word in words] if len(words) == 2 else [None, None]
            header.git_action = "change"
        elif text.startswith("Index:"):
            header.index = self._stripped(text[6:].strip())
        elif text.startswith(("*** ", "--- ", "+++ ")):
            after_stars = self.at > 0 and self.lines[self.at - 1].lstrip().startswith(b"*** ")
            side, text = int(text[0] == "+" or (text[0] == "-" and after_stars)), text[4:].lstrip()
            found = re.match(rf"{_QUOTED}|[^\t]*(?=\t)|\S*", text)
            assert found
            name, header.stamps[side] = _unquoted(found[0].rstrip()), text[found.end() :]
            header.names[side] = None if name == "/dev/null" else self._stripped(name)
            header.states[side] = ABSENT if name == "/dev/null" or _EPOCH.match(header.stamps[side]) else PRESENT
        else:
            return False
        header.has_crlf = line.endswith(b"\r\n")
        return True

    def _git_line(self, header: Header, line: bytes) -> bool:
        for start, side in _GIT_MODES.items():
            if line.startswith(start) and re.fullmatch(rb"[0-7]{6}\s*", line[len(start) :]):
                header.modes[side] = int(line[len(start) :], 8)
                if b"file" in start:
                    header.states[1 - side] = ABSENT
                return True
        if line.startswith((b"rename from ", b"copy from ", b"GIT binary patch")):
            header.git_action = "binary" if line.startswith(b"GIT") else decode(line.split()[0])
            return True
        return line.startswith(b"index ")

    def _stripped(self, name: str) -> str | None:
        """Without the folders that -p takes off, or by default all of them. None where it has too few."""
        count, parts = self.call.options.strip, re.split("/+", name)
        return "/".join(parts[-1 if count is None else count :]) or None

    def hunks(self, form: str) -> Iterator[Hunk]:
        read = {"unified": self._unified, "context": self._context, "normal": self._normal}.get(form)
        while read and (hunk := read()):
            yield hunk

    def _peek(self) -> bytes:
        line = self.lines[self.at] if self.at < len(self.lines) else b""
        line = line[: self.indent].lstrip(b" \t") + line[self.indent :]
        return line[:-2] + b"\n" if self.strips_cr and line.endswith(b"\r\n") else line

    def _take(self) -> bytes:
        """The next line, less its newline if a note follows that it had none. Empty at the end."""
        self.call.tick()
        line = self._peek()
        if line and not line.endswith(b"\n"):
            self.call.print("patch unexpectedly ends in middle of line")
            self.lines.pop()
            return b""
        self.at += bool(line)
        if self._peek().startswith(b"\\"):
            self.at += 1
            return line[:-1]
        return line

    def _malformed(self, line: bytes) -> Failure:
        return Failure(f"**** malformed patch at line {self.at}: {decode(line)}", 2)

    def _unified(self) -> Hunk | None:
        if not self._peek().startswith(b"@@ -"):
            return None
        if not (found := _UNIFIED.match(line := self._take())):
            raise Failure(f"**** missing line number at line {self.at}: {decode(line)}", 2)
        old_start, old_left, new_start, new_left = (int(number or 1) for number in found.groups()[:4])
        starts = old_start - bool(old_left), new_start - bool(new_left)
        lines: Lines = []
        while old_left or new_left:
            if not (line := self._take()) and new_left > 3:
                raise Failure("**** unexpected end of file in patch", 2)
            line = line or b" \n"  # empty lines of context at the end are easily lost
            mark, text = (b" ", line) if line[:1] in b"\t\n" else (line[:1].replace(b"=", b" "), line[1:])
            old_left, new_left = old_left - (mark != b"+"), new_left - (mark != b"-")
            if mark not in b" +-" or old_left < 0 or new_left < 0:
                raise self._malformed(line)
            lines.append((mark, text))
        if all(mark == b" " for mark, _ in lines):
            raise self._malformed(line)
        return Hunk(starts, lines, found[5] or b"")

    def _normal(self) -> Hunk | None:
        if not (found := _PLAIN.match(self._peek())):
            return None
        self.at += 1
        lines: Lines = []
        starts = []
        for first, last, without, sign, mark in (1, 2, b"a", b"<", b"-"), (4, 5, b"d", b">", b"+"):
            count = 0 if found[3] == without else int(found[last] or found[first]) - int(found[first]) + 1
            starts.append(int(found[first]) - bool(count))
            if found[3] == b"c" and sign == b">" and not self._take().startswith(b"-"):
                raise Failure(f"**** '---' expected at line {self.at} of patch", 2)
            for _ in range(count):
                if not (line := self._take()):
                    raise Failure(f"**** unexpected end of file in patch at line {self.at}", 2)
                if line[:2] not in (sign + b" ", sign + b"\t"):
                    wanted = f"'{decode(sign)}' followed by space or tab"
                    raise Failure(f"**** {wanted} expected at line {self.at} of patch", 2)
                lines.append((mark, line[2:]))
        return Hunk((starts[0], starts[1]), lines)

    def _context(self) -> Hunk | None:
        if not self._peek().startswith(b"********"):
            return None
        heading = self._take().lstrip(b"*").rstrip(b"\n")
        (old_first, old), (new_first, new) = self._context_side(b"-"), self._context_side(b"+")
        # A side without changes is left out: its lines are the other's context.
        old = old or [pair for pair in new if pair[0] == b" "]
        new = new or [pair for pair in old if pair[0] == b" "]
        starts = old_first - bool(old), new_first - bool(new)
        lines: Lines = []
        ahead = new[::-1]
        for pair in [*old, (b" ", b"")]:
            while pair[0] == b" " and ahead and (other := ahead.pop())[0] == b"+":
                lines.append(other)
            lines.append(pair)
        return Hunk(starts, lines[:-1], heading)

    def _context_side(self, mark: bytes) -> tuple[int, Lines]:
        if not (found := _CONTEXT_RANGE.match(line := self._take())):
            raise self._malformed(line)
        first, lines = int(found[1]), []
        count = int(found[2] or first) - first + 1
        starts = (b"  ", b" \t", b"! ", b"!\t", b"!\n", b"\n", mark + b" ", mark + b"\t", mark + b"\n")
        if first and self._peek().startswith(starts):
            for _ in range(count):
                if not (line := self._take()).startswith(starts):
                    raise self._malformed(line)
                lines.append((b" " if line[:1].isspace() else mark, line[2:] or b"\n"))
        return first, lines


def _unquoted(name: str) -> str:
    return expand_format(name[1:-1], []) if len(name) > 1 and name[0] == name[-1] == '"' else name
