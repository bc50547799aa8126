"""One file's change, as a patch."""

from __future__ import annotations

import re
from functools import cached_property

from vcli.lib.git.objects import NO_ID, is_binary
from vcli.lib.git.xdiff import find_changes, without_common_end
from vcli.lib.linediff import lines_of, marked_lines, unified_range
from vcli.lib.text import encode
from vcli.verbs.git.changes import Pair

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from vcli.lib.linediff import Change
    from vcli.verbs.git.output.diffs import Differ

# The lines that name a hunk, by the `diff` attribute. The first group is what is shown.
_ANY_HEADING = rb"([A-Za-z_$].*)"
_HEADINGS = {
    "python": rb"[ \t]*+((?:class|(?:async[ \t]+)?def)[ \t].*)",
    "ruby": rb"[ \t]*+((?:class|module|def)[ \t].*)",
    "golang": rb"[ \t]*+(func.*|type[ \t].*(?:struct|interface)[ \t]*+(?:\{[ \t]*)?)",
    "rust": rb'[ \t]*+((?:pub(?:\([^)]+\))?\s+)?(?:(?:async|const|unsafe|extern\s+"[^"]+")\s+)?'
    rb"(?:struct|enum|union|mod|trait|fn|impl|macro_rules!)[< \t][^;]*)$",
    "markdown": rb"( {0,3}#{1,6}[ \t].*)",
    "html": rb"[ \t]*+(<[Hh][1-6](?:[ \t].*)?>.*)",
    "cpp": rb"(?![A-Za-z_]\w*+:\s*(?:$|/[/*]))((?:::\s*)?[A-Za-z_].*)",
}


class FileDiff:
    def __init__(self, differ: Differ, pair: Pair) -> None:
        self._differ, self._options, self.pair = differ, differ.options, pair
        self.old, self.new = (differ.repo.objects.contents(entry) for entry in (pair.old, pair.new))
        self._context = max(self._options.unified, 0) if self._options.unified is not None else 3
        self._driver = differ.repo.worktree.attributes.of(pair.old_path).get("diff")
        looks_binary = self._driver is not True and (is_binary(self.old) or is_binary(self.new))
        self.is_binary = not self._options.text and (self._driver is False or looks_binary)

    @cached_property
    def _lines(self) -> tuple[list[bytes], list[bytes]]:
        old, new = (self.old, self.new) if self._context else without_common_end(self.old, self.new)
        budget = self._differ.repo.budget
        return lines_of(old, budget), lines_of(new, budget)

    @cached_property
    def changes(self) -> list[Change]:
        if self.is_binary or self.old == self.new:
            return []
        return find_changes(*self._lines, self._differ.repo.budget, self._options.key, minimal=self._options.minimal)

    @property
    def differs(self) -> bool:
        """False where the only changes are to spaces that are ignored."""
        old, new = self.pair.old, self.pair.new
        return bool(not old or not new or old.mode != new.mode or self.pair.source or self.is_binary or self.changes)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """Lines added and deleted."""
        return sum(last - first for _, _, first, last in self.changes), sum(end - at for at, end, _, _ in self.changes)

    def changed_lines(self) -> Iterator[bytes]:
        for start, end, first, last in self.changes:
            yield from self._lines[0][start:end] + self._lines[1][first:last]

    def added_lines(self) -> Iterator[tuple[int, bytes]]:
        return ((at + 1, self._lines[1][at]) for _, _, first, last in self.changes for at in range(first, last))

    def patch(self) -> bytes:
        differ, options, pair = self._differ, self._options, self.pair
        if pair.status == "U":
            return encode(f"* Unmerged path {pair.path}\n")
        if pair.status == "T":
            halves = Pair(pair.path, pair.old, None), Pair(pair.path, None, pair.new)
            return b"".join(FileDiff(differ, half).patch() for half in halves)
        if not self.differs:
            return b""
        prefixes = ("", "") if options.no_prefix else (options.src_prefix, options.dst_prefix)
        old_prefix, new_prefix = prefixes[::-1] if options.swapped else prefixes
        old_name, new_name = differ.name(pair.old_path, old_prefix), differ.name(pair.path, new_prefix)
        head = f"diff --git {old_name} {new_name}\n" + "".join(f"{line}\n" for line in self._facts())
        old_name, new_name = old_name if pair.old else "/dev/null", new_name if pair.new else "/dev/null"
        if self.is_binary and self.old != self.new:
            if not options.binary:
                return encode(f"{head}Binary files {old_name} and {new_name} differ\n")
            from vcli.lib.git.binary import binary_block

            return encode(f"{head}GIT binary patch\n") + binary_block(self.new) + binary_block(self.old)
        for mark, name in (("---", old_name), ("+++", new_name)) if self.changes else ():
            head += f"{mark} {name}" + ("\t\n" if " " in name else "\n")
        return encode(head) + b"".join(self._hunks())

    def _facts(self) -> Iterator[str]:
        differ, pair = self._differ, self.pair
        old, new = pair.old, pair.new
        if old and new and old.mode != new.mode:
            yield f"old mode {old.mode:06o}\nnew mode {new.mode:06o}"
        elif not (old and new) and (entry := old or new):
            yield f"{'deleted' if old else 'new'} file mode {entry.mode:06o}"
        if pair.similarity > 0:
            how = "copy" if pair.is_copy else "rename"
            yield f"similarity index {pair.similarity}%"
            yield f"{how} from {differ.name(pair.source)}\n{how} to {differ.name(pair.path)}"
        if not (old and new and old.oid == new.oid):
            is_full = self._options.full_index or (self._options.binary and self.is_binary)
            ids = [(side.oid if side else NO_ID) if is_full else differ.short(side) for side in (old, new)]
            yield f"index {ids[0]}..{ids[1]}" + (f" {old.mode:06o}" if old and new and old.mode == new.mode else "")

    def _hunks(self) -> Iterator[bytes]:
        hunks: list[list[Change]] = []
        for change in self.changes:
            if hunks and change[0] - hunks[-1][-1][1] <= 2 * self._context:
                hunks[-1].append(change)
            else:
                hunks.append([change])
        is_heading = re.compile(_HEADINGS.get(str(self._driver), _ANY_HEADING)).match
        heading, searched = b"", 0
        for hunk in hunks:
            old, new = self._lines
            before = min(self._context, hunk[0][0], hunk[0][2])
            after = min(self._context, len(old) - hunk[-1][1], len(new) - hunk[-1][3])
            start, at = hunk[0][0] - before, hunk[0][2] - before
            if found := next(filter(None, (is_heading(line[:400]) for line in reversed(old[searched:start]))), None):
                heading = b" " + _valid_start(found[1][:80].rstrip(b" \t\r"))
            searched = start
            ranges = unified_range(start, hunk[-1][1] + after), unified_range(at, hunk[-1][3] + after)
            yield b"@@ -%b +%b @@%b\n" % (*ranges, heading)
            for start, end, first, last in hunk:
                yield marked_lines(b" ", new[at:first])
                yield marked_lines(b"-", old[start:end])
                yield marked_lines(b"+", new[first:last])
                at = last
            yield marked_lines(b" ", new[at : at + after])


def _valid_start(text: bytes) -> bytes:
    try:
        text.decode()
    except UnicodeDecodeError as error:
        return text[: error.start]
    return text
