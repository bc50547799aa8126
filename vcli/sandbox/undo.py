"""The states before the last steps that changed something, for the operator's `undo`."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from vcli.fs.records import Record, changed_paths, mount_records, own_record
from vcli.fs.renewal import across, renew
from vcli.fs.tree import Tree
from vcli.shell.session import Session

MOST_STEPS = 50
_SET_BY_ANY_COMMAND = {"_": None, "PIPESTATUS": None}


class _Before(NamedTuple):
    command: str
    tree: Tree
    shell: dict[str, Any]
    applies: int  # how many came before it


class History:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._steps: deque[_Before] = deque(maxlen=MOST_STEPS)
        self._applied: list[dict[str, Record] | None] = []

    @contextmanager
    def step(self, command: str) -> Iterator[None]:
        session, steps = self._session, self._steps
        before = _Before(command, session.fs.tree.fork(), session.snapshot(), len(self._applied))
        session.fs.tree.applied = self._applied
        try:
            yield
        finally:
            if _lasting(before.shell) != _lasting(session.snapshot()) or _differ(before.tree, session.fs.tree):
                steps.append(before)
            while len(steps) > 1 and sum(step.tree.used for step in steps) > session.limits.file_bytes:
                steps.popleft()
            for number in range(steps[0].applies if steps else len(self._applied)):
                self._applied[number] = None  # no step needs it any more

    def undo(self) -> str | None:
        """Take back one step, and give its command. None if there is none.

        The host is never written. If the step was applied, its reverse is now a change; what the host gained stays.
        """
        if not self._steps or None in (applied := self._applied[self._steps[-1].applies :]):
            return None
        before = self._steps[-1]
        if before.tree.mounts is not self._session.fs.tree.mounts:
            records = mount_records(before.tree)
            for undoing in applied:
                records = across(undoing or {}, records)
            renew(before.tree, records)
        self._steps.pop()
        self._session.fs.tree, before.tree.applied = before.tree, self._applied
        self._session.restore(before.shell)
        return before.command


def _lasting(snapshot: dict[str, Any]) -> dict[str, Any]:
    return snapshot | {"status": 0, "variables": snapshot["variables"] | _SET_BY_ANY_COMMAND}


def _differ(earlier: Tree, tree: Tree) -> bool:
    paths = changed_paths(tree, earlier)
    if any(own_record(tree, path) != own_record(earlier, path) for path in paths):
        return True
    return not tree.touched.keys().isdisjoint(paths) and mount_records(tree) != mount_records(earlier)
