"""Between vcli's blocking code and asyncio: neither may hold up the other, and a cancellation crosses over."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar, copy_context
from queue import Empty, Queue
from threading import Thread
from typing import Any, ParamSpec, TypeVar

from vcli.limits import GLANCE, Budget, Cancelled

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")

_CALLERS_LOOP: ContextVar[asyncio.AbstractEventLoop | None] = ContextVar("vcli loop", default=None)


async def in_thread(work: Callable[[], Value], stop: Callable[[], object]) -> Value:
    """Await blocking `work`. On cancellation, call `stop` until it has ended.

    Each gets a thread: asyncio's own pool has a handful, and hundreds of shells may be waiting at once.
    """
    context = copy_context()
    context.run(_CALLERS_LOOP.set, asyncio.get_running_loop())
    outcome = asyncio.wrap_future(_start(lambda: context.run(work))[1])
    try:
        return await asyncio.shield(outcome)
    finally:
        while not outcome.done():
            stop()
            await asyncio.wait([outcome], timeout=GLANCE)


def on_loop(callback: Callable[Arguments, Any]) -> Callable[Arguments, None]:
    """For a thread to call: it runs `callback`, which may be async, on the present loop, and waits for it."""
    loop = asyncio.get_running_loop()

    async def call(*args: Arguments.args, **keywords: Arguments.kwargs) -> None:
        if isinstance(returned := callback(*args, **keywords), Awaitable):
            await returned

    def from_thread(*args: Arguments.args, **keywords: Arguments.kwargs) -> None:
        asyncio.run_coroutine_threadsafe(call(*args, **keywords), loop).result()

    return from_thread


def finish(awaitable: Awaitable[Value], budget: Budget) -> Value:
    """Wait for an async verb. It runs on the loop that called `run_async`, or else on one of its own."""

    async def watched() -> Value:
        task = asyncio.ensure_future(awaitable)
        while not (await asyncio.wait([task], timeout=GLANCE))[0]:
            if abandoned:
                task.cancel()
        return task.result()

    abandoned, thread, loop = False, None, _CALLERS_LOOP.get()
    if loop and loop.is_running():
        outcome = asyncio.run_coroutine_threadsafe(watched(), loop)
    else:
        context = copy_context()
        thread, outcome = _start(lambda: context.run(asyncio.run, watched()))
    try:
        while not wait([outcome], timeout=GLANCE).done:
            budget.before_blocking()
        return outcome.result()
    finally:
        abandoned = True
        with suppress(BaseException):  # whatever it ends in, the script has its own reason for stopping
            outcome.result(timeout=1)
        if thread and outcome.done():
            thread.join()


def each_of(items: AsyncIterator[Value], budget: Budget) -> Iterator[Value]:
    """The items of an async generator, as they come. It runs on one loop throughout, as `finish` picks it."""
    handed: Queue[Value] = Queue(64)

    async def hand_over() -> None:
        async for item in items:
            while handed.full():
                await asyncio.sleep(GLANCE / 10)
            handed.put(item)

    own, context = budget.child(), copy_context()
    outcome = _start(lambda: context.run(finish, hand_over(), own))[1]
    try:
        while not (outcome.done() and handed.empty()):
            budget.before_blocking()
            with suppress(Empty):
                yield handed.get(timeout=GLANCE / 10)
        outcome.result()
    finally:
        own.stop(Cancelled())
        wait([outcome])


def call_aside(work: Callable[[], Value | Awaitable[Value]], budget: Budget) -> Value:
    """Call a user's function, plain or async, that may wait for long. A stop of `budget` does not wait for it."""
    context = copy_context()
    outcome = _start(lambda: context.run(work), daemon=True)[1]
    while not wait([outcome], timeout=GLANCE).done:
        budget.before_blocking()
    value = outcome.result()
    return finish(value, budget) if isinstance(value, Awaitable) else value


def _start(work: Callable[[], Value], daemon: bool | None = None) -> tuple[Thread, Future[Value]]:
    outcome: Future[Value] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    thread = Thread(target=run, name="vcli-async", daemon=daemon)
    thread.start()
    return thread, outcome
