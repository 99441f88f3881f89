"""A run's only state: an append-only list of rows."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from thinkact.core.codec import to_text
from thinkact.core.errors import Diverged
from thinkact.core.events import (
    ApprovalNeeded,
    BranchStarted,
    Decided,
    Event,
    ModelCalled,
    Noted,
    Recorded,
    Row,
    RunEnded,
    RunResumed,
    RunStarted,
    ToolCalled,
)
from thinkact.core.messages import Message
from thinkact.core.results import Pending, Result
from thinkact.runtime.packing import Packer
from thinkact.stores import Lease

Reader = Callable[[Event], object]
Kind = TypeVar("Kind", bound=Row)


class Journal:
    def __init__(
        self, rows: list[Row], lease: Lease | None = None, readers: Sequence[Reader] = ()
    ) -> None:
        """`rows` are those stored already. Without a `lease`, new ones stay in memory."""
        assert isinstance(rows[0], RunStarted)
        self.start = rows[0]
        self.rows = rows
        self.readers = readers
        self.packer = Packer(rows)
        self._lease = lease
        self._stored = len(rows)
        self._writing = asyncio.Lock()
        self._needs_sync = 0  # the rows before this position must outlive a power cut
        self._past: dict[str, list[Row]] = {}
        self._notes: dict[tuple[str, str], list[Any]] = {}
        self._below: dict[str, list[Row]] = {}
        self._indexed = 0
        for row in rows:
            if isinstance(row, Noted):
                self.notes(row.path, row.key).append(row.value)
            elif row.path:
                self._past.setdefault(row.path, []).append(row)

    def past(self, path: str) -> Sequence[Row]:
        """What earlier attempts at this run recorded for the effect at `path`."""
        return self._past.get(path, ())

    def expect(self, path: str, effect: Row | type[Row] | None) -> Sequence[Row]:
        """`past(path)`, having checked that it is the same effect. Its wording may differ."""
        if not (rows := self.past(path)):
            return rows
        first = next((row for row in rows if isinstance(row, _OPENING_ROWS)), None)
        if first and _identity(first) != _identity(effect):
            raise Diverged(
                f"Run {self.start.id!r} parts from its journal at {path}: the journal has "
                f"{_describe(first)}, but the code now comes to {_describe(effect)}. "
                "Resume it with the code that started it, or fork it from before that point."
            )
        return rows

    def below(self, path: str) -> Sequence[Row]:
        """The rows of the branch at `path` and of all within it, and the resumes among them."""
        if not path:
            return self.rows
        for row in self.rows[self._indexed :]:
            if isinstance(row, RunResumed):
                for rows in self._below.values():
                    rows.append(row)
            branch = row.path
            while branch := branch.rpartition(".")[0]:
                self._below.setdefault(branch, []).append(row)
        self._indexed = len(self.rows)
        return self._below.get(path, ())

    def notes(self, path: str, key: str) -> list[Any]:
        return self._notes.setdefault((path, key), [])

    def append(self, row: Row, *, durable: bool = False) -> None:
        self.rows.append(row)
        self.packer.notice(row)
        if durable:
            self._needs_sync = len(self.rows)
        self.publish(row)

    def decide(self, decision: Row) -> None:
        """Unlike other new rows, a decision is there before its effect is reached."""
        self._past[decision.path].append(decision)
        self.append(decision)

    def publish(self, event: Event) -> None:
        for reader in self.readers:
            try:
                reader(event)
            except Exception:  # one who only watches must not cost the run
                logging.getLogger("thinkact").exception("A reader of events failed.")

    async def flush(self) -> None:
        """Stores the new rows. Branches that flush at the same time share one write."""
        async with self._writing:
            start, end = self._stored, len(self.rows)
            if self._lease and start < end:
                durable = self._needs_sync > start
                await self._lease.append(start, self.rows[start:], durable=durable)
                self._stored = end


def last(rows: Sequence[Row], kind: type[Kind]) -> Kind | None:
    for row in reversed(rows):
        if isinstance(row, kind):
            return row
    return None


def pending_calls(rows: Sequence[Row]) -> list[Pending]:
    waiting: dict[str, Pending] = {}
    for row in rows:
        if isinstance(row, ApprovalNeeded):
            waiting[row.path] = Pending(row.path, row.tool, row.args, row.reason)
        elif isinstance(row, Decided):
            waiting.pop(row.path, None)
    return sorted(waiting.values(), key=lambda item: [p.zfill(9) for p in item.id.split(".")])


def result_of(
    rows: Sequence[Row],
    typed: Callable[[Any], Any] = lambda answer: answer,
    messages: Sequence[Message] | None = None,
) -> Result[Any]:
    """How a journal stands. `typed` makes the answer of its JSON."""
    first, final = rows[0], rows[-1]
    assert isinstance(first, RunStarted)
    if messages is None:
        messages = Packer(rows).conversation() or [*first.history, first.task]
    if not isinstance(final, RunEnded):
        return Result(first.id, "running", None, "", [], messages, rows)
    answer = None if final.answer is None else typed(final.answer)
    pending = pending_calls(rows) if final.status == "paused" else []
    return Result(first.id, final.status, answer, final.reason, pending, messages, rows)


_OPENING_ROWS = ModelCalled, ToolCalled, BranchStarted, Recorded


def _identity(effect: Row | type[Row] | None) -> object:
    match effect:
        case ToolCalled(call=call):
            return call.name, call.args
        case Recorded(name=name):
            return name
        case Event():
            return type(effect)
    return effect


def _describe(effect: Row | type[Row] | None) -> str:
    match effect:
        case None:
            return "its end"
        case ToolCalled(call=call):
            return f"the call {call.name}({to_text(call.args):.200})"
        case Recorded(name=name):
            return f"the value {name!r}"
        case BranchStarted(label=label):
            return f"the branch {label!r}"
    return "a model call"
