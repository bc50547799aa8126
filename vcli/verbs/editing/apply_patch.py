"""apply_patch: the patch format that GPT models are trained on. A patch is applied whole or not at all."""

from __future__ import annotations

import re

from vcli.core.options import UsageError
from vcli.core.verb import verb
from vcli.fs.filesystem import FileSystem
from vcli.lib.problems import Failure
from vcli.lib.text import decode, encode
from vcli.verbs.editing.document import BOM, Document, nearest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from vcli.core.call import Call

BEGIN, END, END_OF_FILE, MOVE = "*** Begin Patch", "*** End Patch", "*** End of File", "*** Move to:"
IN_ORDER = "Hunks go in the file's order."
HEADER = re.compile(r"\*\*\* (Add|Delete|Update) File: *(.+)")
NUMBERED = re.compile(r"-(\d{1,9})(?:,\d+)? \+\d+(?:,\d+)? @@.*")
PUNCTUATION = str.maketrans("‐‑‒–—―−‘’‚‛“”„‟\u00a0\u2009\u202f\u3000", "-------''''\"\"\"\"    ")
# Ways to compare lines, strictest first.
LENSES: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: line.translate(PUNCTUATION).strip(),
)
USAGE = f"""[PATCH]

The patch is the operand, or else stdin:

{BEGIN}
*** Add File: new.txt
+a line
*** Update File: app.py
{MOVE} main.py
@@ def a_line_above():
     a line that stays
-    a line that goes
+    a line that comes
*** Delete File: old.txt
{END}
"""


class Hunk:
    def __init__(self) -> None:
        self.anchors: list[str] = []  # lines that come before it, in order
        self.near: int | None = None  # the line that a unified diff's header gives
        self.lines: list[str] = []  # each after its sign, but for a bare empty line
        self.at_end = False


class Change:
    def __init__(self, action: str, path: str) -> None:
        self.action = action
        self.path = self.target = path
        self.hunks: list[Hunk] = []

    def take(self, line: str) -> bool:
        """Add a line of the patch, if it can stand here."""
        if self.action == "Delete":
            return not line.strip()
        if self.action == "Update" and line.startswith(MOVE) and not self.hunks:
            self.target = line.removeprefix(MOVE).strip()
            return bool(self.target)
        starts = self.action == "Update" and line.startswith("@@")
        if not self.hunks or (starts and self.hunks[-1].lines):
            self.hunks.append(Hunk())
        hunk = self.hunks[-1]
        if starts:
            if numbered := NUMBERED.fullmatch(anchor := line[2:].strip()):
                hunk.near = int(numbered[1])
            elif anchor := anchor.removesuffix("@@").strip():
                hunk.anchors.append(line[3:] if line.endswith(anchor) and line[2] == " " else anchor)
        elif line.rstrip() == END_OF_FILE:
            hunk.at_end = True
        elif line[:1] in ("+" if self.action == "Add" else " +-"):
            hunk.lines.append(line)
        else:
            return line == "\\ No newline at end of file"
        return True


def _parse(patch: str) -> list[Change]:
    lines = [line.removesuffix("\r") for line in patch.removeprefix(BOM).strip().split("\n")]
    if lines[0].rstrip() != BEGIN:
        other = " For a unified diff, use patch." if re.search("^--- ", patch, re.MULTILINE) else ""
        raise Failure(f"the first line of the patch must be '{BEGIN}'.{other}")
    if lines[-1].strip() != END:
        raise Failure(f"the last line of the patch must be '{END}'")
    changes: list[Change] = []
    for number, line in enumerate(lines[1:-1], 2):
        if header := HEADER.fullmatch(line.rstrip()):
            changes.append(Change(header[1], header[2]))
        elif line.rstrip() in (BEGIN, END):  # two patches in a row
            continue
        elif not (changes[-1].take(line) if changes else not line.strip()):
            signs = (
                {"Add": "'+', or ", "Update": "' ', '-', '+' or '@@', or "}.get(changes[-1].action, "")
                if changes
                else ""
            )
            expected = f"{signs}'*** Add File: ', '*** Update File: ' or '*** Delete File: '"
            raise Failure(f"line {number} of the patch must start with {expected}: {line}")
    if not changes:
        raise Failure("the patch names no file")
    return changes


class Editor:
    """Applies hunks to one file, each after the one before."""

    def __init__(self, call: Call, path: str, data: bytes) -> None:
        self._call = call
        self._path = path
        self._document = Document(path, data)
        self._lines, self._endings = self._document.lines()
        self._views: dict[Callable[[str], str], list[str]] = {}
        self._done = 0  # how many of the lines have been passed
        self._headings: list[int] = []  # the lines that the latest anchors named
        self._output: list[tuple[str, str]] = []

    def apply(self, hunk: Hunk) -> None:
        lines, start = hunk.lines, self._done
        while lines and not lines[-1]:  # a bare empty line at the end only parts the hunks
            lines = lines[:-1]
        if not self._done and self._document.bom:
            lines = [line[0] + line[2:] if line[1:2] == BOM else line for line in lines]
        old = [line[1:] for line in lines if line[:1] != "+"]
        headings = []
        for anchor in hunk.anchors:
            headings.append(self._find_anchor(anchor, start))
            start = max(start, headings[-1] + 1)
        self._headings = headings or self._headings
        if not old and hunk.near is not None:
            if not start <= (at := hunk.near) <= len(self._lines):
                raise Failure(f"{self._path}: nothing can be added after line {at}, so no file was changed. {IN_ORDER}")
        elif not old:
            at = start if hunk.anchors and not hunk.at_end else len(self._lines)
        elif (at := self._find(old, start, hunk)) < 0:
            # The anchor may be repeated as the hunk's first line.
            if not hunk.anchors or (at := self._find(old, start - 1, hunk)) < 0:
                raise self._miss(old, "these lines at its end" if hunk.at_end else "these lines")
        self._keep(at)
        for line in lines:
            if line[:1] == "+":
                self._output.append((line[1:], self._document.newline))
            elif line[:1] == "-":
                self._done += 1
            else:
                self._keep(self._done + 1)

    def result(self) -> bytes:
        self._keep(len(self._lines))
        parts = [part for pair in self._output for part in pair]
        if parts and self._lines and not self._document.text.endswith("\n"):
            parts.pop()
        return self._document.encoded("".join(parts))

    def _keep(self, end: int) -> None:
        self._output += zip(self._lines[self._done : end], self._endings[self._done : end], strict=True)
        self._done = end

    def _find_anchor(self, anchor: str, start: int) -> int:
        if (at := self._find([anchor], start, Hunk())) >= 0:
            return at
        # One that has been passed counts only while the hunks are still under it.
        for at in [*range(start, len(self._lines)), *self._headings, *self._enclosing(start)]:
            if self._lines[at].lstrip().startswith(anchor.strip()):
                return at
        raise self._miss([anchor], "the line after @@")

    def _enclosing(self, end: int) -> list[int]:
        """The lines that open the blocks that are still open before `end`, going by indentation."""
        found, least = [], None
        for at in reversed(range(end)):
            if text := self._lines[at].lstrip():
                margin = len(self._lines[at]) - len(text)
                if text[0] not in ")]{" and (least is None or margin < least):  # those carry on a heading
                    found.append(at)
                    least = margin
        return found

    def _find(self, wanted: list[str], start: int, hunk: Hunk) -> int:
        last, near = len(self._lines) - len(wanted), hunk.near or 0
        places = range(max(start, last) if hunk.at_end else start, last + 1)
        for lens in LENSES:
            if lens not in self._views:
                self._views[lens] = list(map(lens, self._lines))
            view, sought, best = self._views[lens], list(map(lens, wanted)), -1
            for at in places:
                if view[at] == sought[0]:
                    self._call.tick()
                    if view[at : at + len(sought)] == sought:
                        best = at if best < 0 or abs(at + 1 - near) < near - best - 1 else best
                        if at + 1 >= near:
                            break
            if best >= 0:
                return best
        return -1

    def _miss(self, wanted: list[str], what: str) -> Failure:
        if self._find(wanted, 0, Hunk()) >= 0:
            hint = f"They are in the file, but not where the patch has them. {IN_ORDER}"
        else:
            hint = nearest(self._lines, wanted, self._call.tick)
        quoted = "\n".join(wanted)
        return Failure(f"{self._path}: failed to find {what}, so no file was changed:\n{quoted}\n{hint}")


def _content(call: Call, fs: FileSystem, change: Change) -> bytes:
    if change.action == "Add":
        lines = [line for hunk in change.hunks for line in hunk.lines]
        while lines and not lines[-1]:
            lines.pop()
        return encode("".join(line[1:] + "\n" for line in lines))
    if change.action == "Delete":
        return b""
    if change.target == change.path and not any(hunk.lines for hunk in change.hunks):
        raise Failure(f"{change.path}: the patch has no lines for it, so no file was changed")
    call.budget.check_size(fs.stat(change.path).size)
    editor = Editor(call, change.path, fs.read_bytes(change.path))
    for hunk in change.hunks:
        editor.apply(hunk)
    return editor.result()


def _carry_out(fs: FileSystem, change: Change, content: bytes) -> None:
    if change.action == "Delete":
        fs.remove(change.path)
        return
    fs.makedirs(change.target.rpartition("/")[0] or ".")
    fs.write_bytes(change.path, content)
    if change.target != change.path:
        fs.rename(change.path, change.target)


@verb("apply_patch", "Add, update, move and delete files, all or none", usage=USAGE, raw=True)
def apply_patch(call: Call) -> int:
    if len(call.args) > 1:
        raise UsageError("the patch must be one operand, or come on stdin", 2)
    patch = decode(call.stdin.read()) if call.args in ([], ["-"]) else call.args[0]
    if call.args and "\n" not in patch and call.fs.is_file(patch):
        patch = decode(call.open(patch).read())
    changes, fs = _parse(patch), call.fs
    # A rehearsal on a fork meets every failure, a limit or a permission too, before a file is touched.
    rehearsal, contents = FileSystem(fs.tree.fork(), fs.cwd, fs.umask), []
    try:
        for change in changes:
            contents.append(_content(call, rehearsal, change))
            _carry_out(rehearsal, change, contents[-1])
    except OSError as error:
        raise Failure(f"{error.filename}: {error.strerror}, so no file was changed") from None
    for change, content in zip(changes, contents, strict=True):
        _carry_out(fs, change, content)
    call.print("Success. Updated the following files:")
    for action, letter in (("Add", "A"), ("Update", "M"), ("Delete", "D")):
        for path in dict.fromkeys(change.target for change in changes if change.action == action):
            call.print(f"{letter} {path}")
    return 0
