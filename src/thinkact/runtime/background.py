"""Drives the one async implementation from sync code, which may itself be inside an event loop."""

import asyncio
import concurrent.futures
import contextlib
import functools
import os
import sys
import threading
from collections.abc import AsyncGenerator, Coroutine, Iterator
from typing import Any, TypeVar

T = TypeVar("T")
CLEAN_UP_SECONDS = 5

_thread = threading.local()
_starting = threading.Lock()


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Ctrl-C cancels the work and waits for it to tidy up."""
    loop = _loop()
    outcome: concurrent.futures.Future[T] = concurrent.futures.Future()
    tasks: list[asyncio.Task[None]] = []

    async def watched() -> None:
        try:
            outcome.set_result(await work)
        except BaseException as error:
            outcome.set_exception(error)

    try:
        loop.call_soon_threadsafe(lambda: tasks.append(loop.create_task(watched())))
        return outcome.result()
    except BaseException as interrupt:
        if not outcome.done():
            loop.call_soon_threadsafe(lambda: tasks and tasks[0].cancel())
            with contextlib.suppress(TimeoutError):
                cancellation = outcome.exception(CLEAN_UP_SECONDS)
                vars(interrupt).update(getattr(cancellation, "__dict__", {}))  # its `result`
        raise


def iterate(batches: AsyncGenerator[list[T], None]) -> Iterator[T]:
    """In batches, since each crossing between threads costs more than an event does."""

    async def advance() -> list[T]:
        return await anext(batches, [])

    try:
        while batch := wait_for(advance()):
            yield from batch
    finally:
        if not sys.is_finalizing():  # by then the loop's thread no longer runs
            wait_for(batches.aclose())


def _loop() -> asyncio.AbstractEventLoop:
    # An async tool that calls `run` blocks the loop that it is on, so that call gets the next one.
    with _starting:
        return _start_loop(os.getpid(), getattr(_thread, "depth", 0) + 1)


@functools.cache
def _start_loop(process: int, depth: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()

    def serve() -> None:
        _thread.depth = depth
        loop.run_forever()

    threading.Thread(target=serve, name="thinkact", daemon=True).start()
    return loop
