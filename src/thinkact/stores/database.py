"""One database connection, on a thread of its own, for any number of event loops."""

import asyncio
import atexit
import contextlib
import os
import queue
import threading
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from thinkact.core.errors import StoreError, ThinkactError

T = TypeVar("T")
Access = Literal["read", "write", "durable"]
LINGER_SECONDS = 0.25
BATCH = 256


def token() -> int:
    return int.from_bytes(os.urandom(8)) >> 1


@dataclass(slots=True)
class _Job:
    work: Callable[[], Any]
    access: Access
    future: asyncio.Future[Any]


class Database(ABC):
    """Jobs that wait at the same time share one transaction, and so one sync to disk.

    The connection closes soon after the last run, so nobody has to close a store.
    """

    name: str
    """For messages. It holds no password."""
    _thread: threading.Thread | None
    lock_row: str
    """What follows a SELECT to keep its row from changing."""

    def __init__(self) -> None:
        self._reset()
        _databases.add(self)

    @abstractmethod
    def execute(self, sql: str, *parameters: object) -> list[Any]:
        """The rows that it gives. Parameters are marked with `?`."""

    @abstractmethod
    def is_alive(self, owner: int) -> bool:
        """Whether the process that has this `owner` token still lives."""

    @abstractmethod
    def _connect(self) -> None:
        """Opens the connection if it is not open, and starts to show that `owner` lives."""

    @abstractmethod
    def _disconnect(self) -> None: ...

    @abstractmethod
    def _transaction(self, access: Access) -> AbstractContextManager[object]: ...

    @abstractmethod
    def _explained(self, error: Exception) -> StoreError: ...

    def _is_connection_lost(self) -> bool:
        return False

    def submit(self, work: Callable[[], T], access: Access = "read") -> asyncio.Future[T]:
        """`work` may raise a `ThinkactError` only before it writes, and may be run twice."""
        future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        with self._lock:
            self._jobs.put(_Job(work, access, future))
            if not self._thread:
                self._thread = threading.Thread(
                    target=self._serve, name="thinkact-store", daemon=True
                )
                self._thread.start()
        return future

    async def write(self, work: Callable[[], None], access: Access) -> None:
        """As `submit`, for a lease's holder."""
        await self.submit(work, access)

    def _reset(self) -> None:
        self.owner = token()
        self.leases: set[int] = set()
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._lock = threading.Lock()
        self._in_use = threading.Lock()
        self._thread = None

    def _serve(self) -> None:
        while True:
            batch: list[_Job] = []
            with contextlib.suppress(queue.Empty):
                job = self._jobs.get(timeout=LINGER_SECONDS)
                while job:
                    batch.append(job)
                    job = self._jobs.get_nowait() if len(batch) < BATCH else None
            if batch:
                with self._in_use:
                    self._run(batch)
                continue
            with self._lock, self._in_use:
                if self._jobs.empty() and not self.leases:
                    with contextlib.suppress(Exception):
                        self._disconnect()
                    self._thread = None
                    return

    def _run(self, batch: Sequence[_Job], *, again: bool = True) -> None:
        access = max((job.access for job in batch), key=("read", "write", "durable").index)
        try:
            self._connect()
            with self._transaction(access):
                outcomes = [_outcome(job.work) for job in batch]
        except Exception as error:
            if again and (len(batch) > 1 or self._is_connection_lost()):
                for job in batch:  # one at a time, so that only the one at fault fails
                    self._run([job], again=False)
                return
            failure = error if isinstance(error, StoreError) else self._explained(error)
            outcomes = [failure] * len(batch)
        for job, outcome in zip(batch, outcomes, strict=True):
            with contextlib.suppress(RuntimeError):  # its loop has closed
                job.future.get_loop().call_soon_threadsafe(_settle, job.future, outcome)

    def close(self) -> None:
        if thread := self._thread:
            self.leases.clear()
            self._jobs.put(None)
            thread.join(timeout=5)


def _outcome(work: Callable[[], object]) -> object:
    try:
        return work()
    except ThinkactError as error:
        return error


def _settle(future: asyncio.Future[Any], outcome: object) -> None:
    if future.done():
        return
    if isinstance(outcome, Exception):
        future.set_exception(outcome)
    else:
        future.set_result(outcome)


_databases: weakref.WeakSet[Database] = weakref.WeakSet()


@atexit.register
def _close_all() -> None:
    for database in list(_databases):
        database.close()


def _start_afresh() -> None:
    """A forked child has no threads, and must not pass for its parent."""
    for database in _databases:
        database._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
