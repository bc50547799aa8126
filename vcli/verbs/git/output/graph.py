"""The lines and stars of `log --graph`."""

from __future__ import annotations

from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Graph:
    """Each commit has rows: those that make room, its own, one that fans out to its parents, and those that close up.

    A column holds the commit that its line leads to. `_targets` says, for each character of a row, which column
    the line that is there must reach, or -1.
    """

    def __init__(self) -> None:
        self._columns: list[str] = []
        self._before: list[str] = []
        self._rows: deque[tuple[str, str]] = deque()  # what is yet to be drawn for this commit, each with its kind
        self._targets: list[int] = []
        self._closed: list[int] = []  # the targets in the last row that closed up
        self._last_kind, self._place, self._growth, self.width = "", 0, 0, 0

    def enter(self, oid: str, parents: list[str], mark: str = "*") -> None:
        was_cut_short = bool(self._rows)
        after_merge = self._place if self._last_kind == "merge" else None
        grew = self._growth > 0
        self._oid, self._parents, self._before = oid, parents, self._columns
        self._lay_out()
        rows = [("skip", "...")] if was_cut_short else []
        if len(parents) > 2 and self._place < len(self._before) - 1:
            rows += [("room", row) for row in self._room_rows(after_merge)]
        last_kind = rows[-1][0] if rows else self._last_kind
        rows.append(("commit", self._own_row(mark, last_kind, after_merge if grew else None)))
        self._after_padding = self._own_row(mark, "", None)
        if len(parents) > 1:
            rows.append(("merge", self._merge_row()))
        while any(0 <= target != at // 2 for at, target in enumerate(self._targets)):
            rows.append(("close", self._closing_row()))
        self._rows = deque(rows)

    @property
    def is_finished(self) -> bool:
        return not self._rows

    def row(self) -> str:
        """The next one."""
        if not self._rows:
            return ("| " * len(self._columns)).ljust(self.width)
        self._last_kind, text = self._rows.popleft()
        return text.ljust(self.width)

    def padding(self) -> str:
        """A row that is never the commit's own."""
        if not self._rows or self._rows[0][0] != "commit":
            return self.row()
        self._rows[0] = "commit", self._after_padding
        wide = 2 * len(self._parents) - 3
        cells = ("|".ljust(wide if oid == self._oid and len(self._parents) > 2 else 2) for oid in self._before)
        return "".join(cells).ljust(self.width)

    def up_to_commit(self) -> str:
        text = ""
        while self._rows and self._rows[0][0] != "commit":
            text += self.row() + "\n"
        return text + self.row()

    def _old_columns(self) -> list[str]:
        return self._before if self._oid in self._before else [*self._before, self._oid]

    def _lay_out(self) -> None:
        columns: dict[str, int] = {}
        targets = [-1] * 2 * (len(self._before) + len(self._parents) + 1)
        self._growth = width = 0
        self._leans_left = False
        for place, oid in enumerate(self._old_columns()):
            is_own = oid == self._oid
            if is_own:
                self._place = place
                width += 0 if self._parents else 2
            for number, onward in enumerate(self._parents if is_own else [oid]):
                column = columns.setdefault(onward, len(columns))
                if is_own and not number and len(self._parents) > 1:
                    self._leans_left = place > column
                    self._growth = len(self._parents) - 1 - self._leans_left
                    targets[width - self._leans_left * max(2 * (place - column) - 3, 1)] = column
                    width += 0 if self._leans_left else 2
                elif self._growth > 0 and column == targets[width - 2]:
                    self._growth = -1
                else:
                    targets[width] = column
                    width += 2
        while len(targets) > 1 and targets[-1] < 0:
            targets.pop()
        self._columns, self._targets, self.width = list(columns), targets, width

    def _dashes(self) -> int:
        return max(2 * (len(self._parents) - 2 - self._leans_left), 0)

    def _room_rows(self, after_merge: int | None) -> Iterator[str]:
        for number in range(self._dashes()):
            slants = (number or (after_merge is not None and after_merge < at) for at in range(len(self._before)))
            right = ["\\ " if is_slanted else "| " for is_slanted in slants][self._place + 1 :]
            yield "| " * (self._place + 1) + " " * number + "".join(right)

    def _own_row(self, mark: str, last: str, after_merge: int | None) -> str:
        cells, targets, closed = [], [*self._targets, -1], self._closed
        for at in range(len(self._old_columns())):
            if at == self._place:
                cells.append(mark + ("-" * (self._dashes() - 1) + "." if self._dashes() else ""))
            elif at > self._place and self._growth > 0:
                slants = self._growth > 1 or (last == "merge" and after_merge is not None and after_merge < at)
                cells.append("\\" if slants else "|")
            else:
                is_closing = last == "close" and closed[2 * at + 1 : 2 * at + 2] == [at]
                cells.append("/" if is_closing and targets[min(2 * at, len(targets) - 1)] < at else "|")
        return " ".join(cells) + " "

    def _merge_row(self) -> str:
        row, gap = "", " "
        for at, oid in enumerate(self._old_columns()):
            if at == self._place:
                start = "/|" if self._leans_left else "|"
                row += start + " ".join("\\" * (len(self._parents) - len(start)))
                row += " " * (self._growth == 0 or (self._growth > 0 and len(self._parents) > len(start)))
            elif at > self._place:
                row += "\\ " if self._growth > 0 else "| "
            else:
                row += "|" if self._leans_left and at == self._place - 1 else "|" + gap
            if oid == self._parents[0]:
                gap = "_"
        return row

    def _closing_row(self) -> str:
        """Moves each line one step left. One of them may go further, along the floor."""
        targets, far, far_target = [-1] * len(self._targets), -1, -1
        for at, target in enumerate(self._targets):
            if target * 2 == at:
                targets[at] = target
            elif target >= 0 and targets[at - 1] != target:
                crosses = targets[at - 1] >= 0
                targets[at - 1 - crosses] = target
                if far < 0:
                    far, far_target = at - crosses, target
                    for floor in range(target * 2 + 3, at - 2, 2):
                        targets[floor] = target
        self._closed = list(targets)
        if targets[-1] < 0:
            targets.pop()
        row = ""
        for at, target in enumerate(targets):
            if target < 0 or target * 2 == at:
                row += " " if target < 0 else "|"
            elif target == far_target and at != far - 1:
                targets[at] = target if at == target * 2 + 3 else -1
                row += "_"
            else:
                targets[at] = -1 if "_" in row and at < far else target
                row += "/"
        self._targets = targets
        return row
