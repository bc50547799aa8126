"""What one task may spend, its subtasks included, and the way to stop it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from threading import Lock, Timer
from time import monotonic

from vcli.agent.events import Usage
from vcli.agent.task import Ended
from vcli.limits import NEVER, Budget, Cancelled, Limits


class Spent:
    """A task and its subtasks add to the same one."""

    def __init__(self) -> None:
        self.steps = 0
        self.subtasks = 0
        self.usage = Usage(input_tokens=0, output_tokens=0, total_tokens=0, cached_tokens=0)
        self.lock = Lock()

    def count(self, sent: int, received: int, cached: int) -> None:
        with self.lock:
            self.usage["input_tokens"] += sent
            self.usage["output_tokens"] += received
            self.usage["total_tokens"] += sent + received
            self.usage["cached_tokens"] += cached


class TaskBudget:
    def __init__(self, limits: Limits, tokens: float = NEVER, seconds: float = NEVER) -> None:
        self.spent = Spent()
        self.waiting = Budget(Limits(seconds=NEVER))  # for requests and questions: it ends only when it is stopped
        self.depth = self.number = 0  # of a subtask
        self._limits, self._tokens, self._seconds = limits, tokens, seconds
        self._script: Budget | None = None
        self._began = monotonic()

    @property
    def seconds_taken(self) -> float:
        return round(monotonic() - self._began, 3)

    def for_subtask(self, caller: Budget) -> TaskBudget:
        """It spends from this one, and stops with the script that called it."""
        child = copy(self)
        child.waiting, child.depth, child._seconds = caller.child(), self.depth + 1, NEVER
        with self.spent.lock:
            child.number = self.spent.subtasks = self.spent.subtasks + 1
        return child

    def for_script(self) -> Budget:
        script = self._script = Budget(self._limits)
        self.waiting.before_blocking()  # a stop just before this would miss the script
        return script

    def stop(self, reason: str, message: str) -> None:
        """From any thread: end the task, and the script or the request that it is in."""
        self.waiting.stop(Ended(reason, message))
        if script := self._script:
            script.stop(Cancelled())

    def check(self) -> None:
        """Raise Ended unless there is room for another step."""
        steps, tokens = self._limits.steps, self._tokens
        if self.spent.steps >= steps:
            raise Ended("steps", f"limit 'steps' reached: {steps}; raise it with --max-steps or Limits(steps=...)")
        if self.spent.usage["total_tokens"] >= tokens:
            raise Ended("tokens", f"limit 'tokens' reached: {tokens} for one task; raise it with --max-tokens")

    @contextmanager
    def step(self) -> Iterator[None]:
        """Counted ahead, so that subtasks side by side cannot pass the limit together. One that fails is not."""
        self.waiting.before_blocking()
        with self.spent.lock:
            self.check()
            self.spent.steps += 1
        try:
            yield
        except BaseException:
            with self.spent.lock:
                self.spent.steps -= 1
            raise

    @contextmanager
    def timed(self) -> Iterator[None]:
        if self._seconds == NEVER:
            yield
            return
        message = f"limit 'time' reached: {self._seconds:g} seconds for one task; raise it with --max-seconds"
        alarm = Timer(self._seconds, self.stop, ("time", message))
        alarm.start()
        try:
            yield
        finally:
            alarm.cancel()
