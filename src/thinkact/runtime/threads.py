"""Runs blocking functions beside the event loop.

The standard executors join their threads at exit, so one hung tool would hang the whole process.
They also wake a thread and then the loop for each job, which costs more than a quick tool does.
"""

import asyncio
import contextvars
import functools
import os
import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")
IDLE_SECONDS = 10


async def in_thread(function: Callable[[], T], seconds: float | None) -> T | None:
    """`None` if it takes longer than `seconds`, and is left behind. It must not raise."""
    loop = asyncio.get_running_loop()
    inbox = _inboxes.get(loop) or _inboxes.setdefault(loop, _Inbox())
    future: asyncio.Future[T | None] = loop.create_future()
    context = contextvars.copy_context()
    pool = _pool(os.getpid())
    pool.jobs.append(lambda: inbox.put(future, context.run(function)))
    loop.call_soon(pool.summon)  # once the other runs that are ready have added their jobs
    timer = None if seconds is None else loop.call_later(seconds, _settle, future, None)
    try:
        return await future
    finally:
        if timer:
            timer.cancel()


class _Pool:
    """While a job waits, exactly one thread is on its way to it.

    So a crowd of quick jobs shares a thread, and each job that blocks gets its own.
    """

    def __init__(self) -> None:
        self.jobs: deque[Callable[[], None]] = deque()
        self._on_its_way = threading.Lock()
        self._idle: list[None] = []  # one entry per idle thread; append and pop are atomic
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()

    def summon(self) -> None:
        if not (self.jobs and self._on_its_way.acquire(blocking=False)):
            return
        if self._take_idle():
            self._bell.put(None)
            return
        try:
            threading.Thread(target=self._work, name="thinkact-tool", daemon=True).start()
        except RuntimeError:  # the system allows no more, so the job waits for a busy one
            self._on_its_way.release()

    def _work(self) -> None:
        while True:
            self._on_its_way.release()
            while self._do_a_job():
                pass
            if not self._wait_for_bell():
                return

    def _do_a_job(self) -> bool:
        try:
            job = self.jobs.popleft()
        except IndexError:
            return False
        self.summon()
        job()
        return True

    def _wait_for_bell(self) -> bool:
        self._idle.append(None)
        while True:
            try:
                self._bell.get(timeout=IDLE_SECONDS)
                return True
            except queue.Empty:
                if self._take_idle():  # else the bell is being rung
                    return False

    def _take_idle(self) -> bool:
        try:
            self._idle.pop()
        except IndexError:
            return False
        return True


class _Inbox:
    """Results on their way to one event loop, which is woken once for all that pile up."""

    def __init__(self) -> None:
        self._results: deque[tuple[asyncio.Future[Any], object]] = deque()
        self._announced = threading.Lock()

    def put(self, future: asyncio.Future[Any], result: object) -> None:
        self._results.append((future, result))
        if self._announced.acquire(blocking=False):
            try:
                future.get_loop().call_soon_threadsafe(self._deliver)
            except RuntimeError:  # the loop closed while the function hung
                self._results.clear()
                self._announced.release()

    def _deliver(self) -> None:
        self._announced.release()
        while self._results:
            _settle(*self._results.popleft())


_inboxes: WeakKeyDictionary[asyncio.AbstractEventLoop, _Inbox] = WeakKeyDictionary()


@functools.cache
def _pool(process: int) -> _Pool:
    """One for each process, since a fork keeps no threads."""
    return _Pool()


def _settle(future: asyncio.Future[Any], result: object) -> None:
    if not future.done():
        future.set_result(result)
