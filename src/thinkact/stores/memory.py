"""The store of an agent that was given none."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass

from thinkact.core.errors import RunBusy, RunNotFound, UsageError
from thinkact.core.events import Row, RunEnded, RunStarted
from thinkact.stores.base import Lease, Store

ENDED_RUNS_KEPT = 32


class MemoryStore(Store):
    """Keeps every paused run but only the latest ended ones, so that a server does not swell."""

    def __init__(self) -> None:
        self._journals: dict[str, list[Row]] = {}
        self._held: set[str] = set()
        self._ended: dict[str, None] = {}  # oldest first
        self._lists: dict[str, dict[str, bytes]] = {}
        self._lock = threading.Lock()  # one agent may serve several event loops

    async def create(self, first: RunStarted) -> Lease:
        with self._lock:
            if first.id in self._journals:
                raise UsageError(f"Run {first.id!r} exists. Resume it, or choose another id.")
            self._journals[first.id] = [first]
            return self._hold(first.id)

    async def claim(self, run_id: str) -> Lease:
        with self._lock:
            return self._hold(run_id)

    async def read(self, run_id: str, position: int = 0) -> list[Row]:
        return self._journal(run_id)[position:]

    async def remember(self, key: str, origin: str, value: bytes) -> None:
        self._lists.setdefault(key, {}).setdefault(origin, value)

    async def recall(self, key: str) -> list[bytes]:
        return list(self._lists.get(key, {}).values())

    def let_go(self, run_id: str) -> None:
        with self._lock:
            self._held.remove(run_id)
            last = self._journals[run_id][-1]
            if isinstance(last, RunEnded) and last.status != "paused":
                self._ended[run_id] = None
            if len(self._ended) > ENDED_RUNS_KEPT:
                oldest = next(iter(self._ended))
                del self._ended[oldest], self._journals[oldest]

    def _journal(self, run_id: str) -> list[Row]:
        if run_id not in self._journals:
            raise RunNotFound(
                f"This agent has no run {run_id!r} in memory. "
                "To keep runs across agents and processes, pass store='runs.db'."
            )
        return self._journals[run_id]

    def _hold(self, run_id: str) -> Lease:
        journal = self._journal(run_id)
        if run_id in self._held:
            raise RunBusy(f"Run {run_id!r} is running. Wait for it to stop.")
        self._held.add(run_id)
        self._ended.pop(run_id, None)
        return _MemoryLease(self, run_id, journal)


@dataclass
class _MemoryLease(Lease):
    store: MemoryStore
    run_id: str
    journal: list[Row]

    async def append(self, position: int, rows: Sequence[Row], *, durable: bool) -> None:
        self.journal[position:] = rows

    async def release(self) -> None:
        self.store.let_go(self.run_id)
