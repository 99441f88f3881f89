"""The life of a run: opening its journal, driving it to a stop, and saying how it went."""

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from thinkact.core.errors import StoreError, ThinkactError, UsageError
from thinkact.core.events import Event, Row, RunEnded, RunResumed, RunStarted, Status
from thinkact.core.limits import Limits
from thinkact.core.messages import Message, User
from thinkact.core.results import Decisions, Finished, Result, RunFailed
from thinkact.runtime import sessions
from thinkact.runtime.approval import decision_rows
from thinkact.runtime.budget import Budget
from thinkact.runtime.journal import Journal, Reader, last, pending_calls
from thinkact.runtime.run import Run
from thinkact.runtime.signals import Paused
from thinkact.runtime.state import Execution, Role, Scope
from thinkact.stores import Lease, Store
from thinkact.strategies import default_steps
from thinkact.strategies.conduct import conduct, conversation
from thinkact.transport import connections

MAX_ID_LENGTH = 200


@dataclass(frozen=True)
class Driver:
    role: Role
    limits: Limits
    store: Store

    async def opening(
        self,
        task: User,
        history: list[Message],
        session: str | None,
        run_id: str | None,
        labels: dict[str, str],
    ) -> RunStarted:
        for name in session, run_id:
            if name is not None and not (_is_printable(name) and 0 < len(name) <= MAX_ID_LENGTH):
                raise UsageError(
                    f"{name!r:.60} cannot be an id. Use 1 to {MAX_ID_LENGTH} printable characters."
                )
        turns = await sessions.count_turns(self.store, session)
        id = run_id or os.urandom(8).hex()
        return RunStarted(id, self.role.name, task, history, session, turns, labels=labels)

    async def start(self, first: RunStarted, deps: Any, readers: Sequence[Reader]) -> Result[Any]:
        history = await sessions.history_of(self.store, first)
        async with _holding(await self.store.create(first)) as lease:
            journal = Journal([first], history, lease, readers)
            journal.publish(first)
            return await self._drive(journal, deps)

    async def resume(
        self, run_id: str, decisions: Decisions, deps: Any, readers: Sequence[Reader]
    ) -> Result[Any]:
        async with _holding(await self.store.claim(run_id)) as lease:
            journal = await self.open(await self.store.read(run_id), lease, readers)
            decided = decision_rows(journal.rows, decisions)
            final = journal.rows[-1]
            if isinstance(final, RunEnded) and not decided and final.status in _AT_REST:
                return self.result(journal)
            for row in RunResumed(), *decided:
                journal.append(row)
            return await self._drive(journal, deps)

    async def open(
        self, rows: list[Row], lease: Lease | None = None, readers: Sequence[Reader] = ()
    ) -> Journal:
        assert isinstance(rows[0], RunStarted)
        return Journal(rows, await sessions.history_of(self.store, rows[0]), lease, readers)

    def result(self, journal: Journal, answer: Any = None) -> Result[Any]:
        ended = last(journal.rows, RunEnded) or RunEnded("cancelled", [])
        if answer is None and ended.answer is not None:
            answer = self.role.output.read(ended.answer)
        pending = pending_calls(journal.rows) if ended.status == "paused" else []
        messages = journal.packer.conversation()
        id = journal.start.id
        return Result(id, ended.status, answer, ended.reason, pending, messages, journal.rows)

    async def _drive(self, journal: Journal, deps: Any, *, replaying: bool = False) -> Result[Any]:
        role = self.role
        budget = Budget(self.limits, default_steps(role.strategy), journal.rows)
        execution = Execution(journal, budget, self.store, deps, replaying)
        scope = Scope(role, "", journal.start.task, journal.history, role.tools, role.hooks)
        try:
            async with connections():
                scope.tools = await role.toolbox()
                answer, limit = await conduct(Run(execution, scope))
            return await self._end(
                journal, scope, "limit" if limit else "done", limit or "", answer
            )
        except Paused:
            result = await self._end(journal, scope, "paused")
        except asyncio.CancelledError as cancellation:
            vars(cancellation)["result"] = await self._end(journal, scope, "cancelled")
            raise
        except Exception as error:
            known = isinstance(error, ThinkactError)
            reason = str(error) if known else f"{type(error).__name__}: {error}"
            raise RunFailed(await self._end(journal, scope, "failed", reason)) from error
        if execution.rejected_edits:
            raise UsageError(" ".join(execution.rejected_edits))
        return result

    async def _end(
        self, journal: Journal, scope: Scope, status: Status, reason: str = "", answer: Any = None
    ) -> Result[Any]:
        messages = conversation(scope, answer)
        if answer is not None:
            await sessions.add_turn(self.store, journal.start, messages[len(journal.history) :])
        added, kept = journal.packer.conversation_change(messages)
        ended = RunEnded(status, added, kept, self.role.output.plain(answer), reason)
        journal.append(ended, durable=status == "paused")
        try:
            await journal.flush()
        except StoreError as error:
            if status == "paused":  # nobody could resume it
                raise RunFailed(await self._end(journal, scope, "failed", str(error))) from error
            if status in _AT_REST:
                raise
        return self.result(journal, answer)


_AT_REST = "done", "limit", "paused"


@contextlib.asynccontextmanager
async def _holding(lease: Lease) -> AsyncIterator[Lease]:
    try:
        yield lease
    finally:
        await lease.release()


def _is_printable(name: object) -> bool:
    return isinstance(name, str) and name.isprintable()


async def event_batches(
    run: Callable[[Reader], Awaitable[Result[Any]]],
) -> AsyncGenerator[list[Event], None]:
    """A run's events as they come. A slow reader holds nothing up; one that leaves cancels it."""
    waiting: list[Event] = []
    news = asyncio.Event()

    def collect(event: Event) -> None:
        waiting.append(event)
        news.set()

    task = asyncio.ensure_future(run(collect))
    task.add_done_callback(lambda _: news.set())
    try:
        while waiting or not task.done():
            await news.wait()
            news.clear()
            batch, waiting[:] = waiting[:], []
            if batch:
                yield batch
        yield [Finished(task.result())]
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
