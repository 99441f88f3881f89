"""Runs blocking functions beside the event loop.

The standard executors join their threads at exit, so one hung tool would hang the whole process.
"""

import asyncio
import contextlib
import contextvars
import os
import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
IDLE_SECONDS = 10


class _Pool:
    def __init__(self) -> None:
        self._jobs: queue.SimpleQueue[Callable[[], Callable[[], object]]] = queue.SimpleQueue()
        self._idle: list[None] = []  # one entry per idle thread; append and pop are atomic

    def submit(self, job: Callable[[], Callable[[], object]]) -> None:
        """`job` does the work, and returns the function that reports it."""
        self._jobs.put(job)
        if not self._take_idle():
            threading.Thread(target=self._work, name="thinkact-tool", daemon=True).start()

    def _take_idle(self) -> bool:
        with contextlib.suppress(IndexError):
            self._idle.pop()
            return True
        return False

    def _work(self) -> None:
        while True:
            try:
                report = self._jobs.get(timeout=IDLE_SECONDS)()
            except queue.Empty:
                if self._take_idle():
                    return
                continue
            self._idle.append(None)  # before reporting, so that the next job finds this thread
            report()
            del report


_pools: dict[int, _Pool] = {}  # by process, since a fork keeps no threads


def in_thread(function: Callable[[], T]) -> asyncio.Future[T]:
    loop = asyncio.get_running_loop()
    future: asyncio.Future[T] = loop.create_future()
    context = contextvars.copy_context()

    def settle(setter: Callable[[Any], None], outcome: object) -> None:
        if not future.done():
            setter(outcome)

    def report(setter: Callable[[Any], None], outcome: object) -> Callable[[], None]:
        def send() -> None:
            with contextlib.suppress(RuntimeError):  # the loop closed while the function hung
                loop.call_soon_threadsafe(settle, setter, outcome)

        return send

    def job() -> Callable[[], None]:
        try:
            return report(future.set_result, context.run(function))
        except Exception as error:
            return report(future.set_exception, error)

    (_pools.get(os.getpid()) or _pools.setdefault(os.getpid(), _Pool())).submit(job)
    return future
