"""Keeps one scratch copy in step with a shell's files, for all the programs that it runs, at once or in turn."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic

from vcli.fs.filesystem import FileSystem
from vcli.fs.nodes import Node
from vcli.fs.tree import Tree
from vcli.host.jail.inward import Inward
from vcli.host.jail.layout import Layout
from vcli.host.jail.ledger import Ledger
from vcli.host.jail.outward import Outward
from vcli.host.jail.scratch import Scratch
from vcli.limits import GLANCE, Budget

_SHARE = 0.04  # of the time that programs run, the most that goes to passes that nobody waits for
_LEAST_PAUSE = 0.1


class Mirror:
    def __init__(self, scratch: Scratch, layout: Layout) -> None:
        self.scratch = scratch
        self.layout = layout
        self.problems: list[str] = []  # for the next program that ends to report
        self.last_tree: Tree | None = None
        self._ledger = Ledger()
        self._nodes: dict[str, Node] = {}
        self._lock = threading.Lock()
        self._running = 0
        self._is_stale = False  # whether a program may have written since the last pass
        self._last_pass = self._look_time = 0.0

    @contextmanager
    def lent(self, fs: FileSystem, budget: Budget) -> Iterator[None]:
        """The copy is up to date as it begins, and the virtual files are as it ends, however it ends."""
        with budget.off_the_clock(), self._turn(budget):
            self._pass(fs, budget)
            self._running += 1
            self._is_stale = True
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                self._take_in(fs)

    @property
    def is_settled(self) -> bool:
        """Whether all that programs wrote has gone back, so that the copy may serve other files."""
        return not self._is_stale

    def is_due(self, awaited: bool) -> bool:
        """Whether it is time for `refresh`, which comes sooner when data in a pipe waits for it."""
        pause = self._look_time * 4 + GLANCE if awaited else max(_LEAST_PAUSE, self._look_time / _SHARE)
        return monotonic() > self._last_pass + pause

    def refresh(self, fs: FileSystem, budget: Budget) -> None:
        """While a program runs, so that it and the verbs beside it see each other's files, and the limit holds."""
        with self._turn(budget):
            self._pass(fs, budget)

    def is_behind(self, fs: FileSystem) -> bool:
        with fs.tree.lock:
            return fs.tree.nodes != self._nodes

    @contextmanager
    def _turn(self, budget: Budget) -> Iterator[None]:
        while not self._lock.acquire(timeout=GLANCE):
            budget.before_blocking()
        try:
            yield
        finally:
            self._lock.release()

    def _pass(self, fs: FileSystem, budget: Budget) -> None:
        if self._is_stale:
            self._take_in(fs)
        nodes, self.last_tree = fs.tree.fork().nodes, fs.tree
        Outward(self.scratch, self._ledger, self.layout, nodes, self._nodes, budget, self._running > 0).run()
        self._nodes, self._last_pass = nodes, monotonic()

    def _take_in(self, fs: FileSystem) -> None:
        began = monotonic()
        inward = Inward(self.scratch, self._ledger, self.layout, self._running > 0)
        inward.look()
        with fs.tree.lock:
            try:
                inward.take(fs.tree)
            finally:
                fs.tree.by_programs.update(inward.changed)
        self._is_stale, self._look_time = self._running > 0, monotonic() - began
        self.problems += inward.problems
        if inward.exceeded:
            raise inward.exceeded
