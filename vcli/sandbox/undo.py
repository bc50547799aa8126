"""The states before the last steps that changed something, for the operator's `undo`."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from vcli.fs.records import changed_paths, record_of
from vcli.fs.tree import Tree
from vcli.shell.session import Session

MOST_STEPS = 50
_SET_BY_ANY_COMMAND = {"_": None, "PIPESTATUS": None}


class _Before(NamedTuple):
    command: str
    tree: Tree
    shell: dict[str, Any]


class History:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._steps: deque[_Before] = deque(maxlen=MOST_STEPS)

    @contextmanager
    def step(self, command: str) -> Iterator[None]:
        session, steps = self._session, self._steps
        before = _Before(command, session.fs.tree.fork(), session.snapshot())
        try:
            yield
        finally:
            if _lasting(before.shell) != _lasting(session.snapshot()) or _differ(before.tree, session.fs.tree):
                steps.append(before)
            while len(steps) > 1 and sum(step.tree.used for step in steps) > session.limits.file_bytes:
                steps.popleft()

    def undo(self) -> str | None:
        """Take back one step, and give its command. None if there is none."""
        if not self._steps:
            return None
        before = self._steps.pop()
        self._session.fs.tree = before.tree
        self._session.restore(before.shell)
        return before.command


def _lasting(snapshot: dict[str, Any]) -> dict[str, Any]:
    return snapshot | {"status": 0, "variables": snapshot["variables"] | _SET_BY_ANY_COMMAND}


def _differ(earlier: Tree, tree: Tree) -> bool:
    return any(record_of(tree, path) != record_of(earlier, path) for path in changed_paths(tree, earlier))
