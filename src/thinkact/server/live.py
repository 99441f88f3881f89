"""The journal of a run that this process drives, which any number of readers can follow."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Sequence
from itertools import islice

from thinkact.core.events import Event, Row, RunEnded, TextDelta, ThoughtDelta
from thinkact.runtime.journal import Journal, Reader
from thinkact.stores import Lease

Batch = Sequence[tuple[int | None, Event]]
"""Events with their positions in the journal. A delta has none."""

DELTAS_KEPT = 1024
ROWS_PER_BATCH = 64


class LiveJournal(Journal):
    """A reader keeps only its place. A slow one may miss deltas, but never a row."""

    def __init__(self, rows: list[Row], lease: Lease, readers: Sequence[Reader]) -> None:
        super().__init__(rows, lease, readers)
        self.cancelled_by_user = False
        self._closed = False
        self._news = asyncio.Event()
        self._deltas: deque[tuple[int, int, Event]] = deque(maxlen=DELTAS_KEPT)
        self._delta_count = 0
        self.readers = (*readers, self._hear)

    def append(self, row: Row, *, durable: bool = False) -> None:
        # Any other cancellation is the server going down. The run stays open for the next one.
        if self.cancelled_by_user or not (isinstance(row, RunEnded) and row.status == "cancelled"):
            super().append(row, durable=durable)

    def close(self) -> None:
        self._closed, self.readers = True, ()
        self._deltas.clear()
        self._wake()

    async def follow(self, position: int) -> AsyncIterator[Batch]:
        heard = 0
        while not self._closed or position < len(self.rows):
            news = self._news
            rows = self.rows[position : position + ROWS_PER_BATCH]
            end = position + len(rows)
            unheard = list(islice(reversed(self._deltas), self._delta_count - heard))
            deltas = [delta for delta in reversed(unheard) if position <= delta[0] <= end]
            if not (rows or deltas):
                await news.wait()
                continue
            if rows:  # a position must mean the same row after a crash
                await asyncio.shield(self.flush())
            placed: list[tuple[int, int | None, Event]] = [(at, None, d) for at, _, d in deltas]
            placed += [(at, at, row) for at, row in enumerate(rows, position)]
            yield [(at, event) for _, at, event in sorted(placed, key=lambda item: item[0])]
            position, heard = end, deltas[-1][1] if deltas else heard

    def _hear(self, event: Event) -> None:
        if isinstance(event, TextDelta | ThoughtDelta):
            self._delta_count += 1
            self._deltas.append((len(self.rows), self._delta_count, event))
        self._wake()

    def _wake(self) -> None:
        self._news.set()
        self._news = asyncio.Event()
