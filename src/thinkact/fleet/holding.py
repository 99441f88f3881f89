"""A run's journal, open for writing, between the times that it is driven."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from thinkact.core.events import RunEnded, Status
from thinkact.driver import Driver
from thinkact.runtime.journal import Journal, result_of


@contextlib.asynccontextmanager
async def holding(driver: Driver, run_id: str) -> AsyncIterator[Journal]:
    """A run that is not left at an end is left queued."""
    claim = asyncio.ensure_future(driver.store.claim(run_id))
    queued = False
    try:
        lease = await asyncio.shield(claim)  # a lease that is granted must be released
        journal = Journal(await driver.read(run_id), lease, driver.readers)
        yield journal
        await journal.flush()
        queued = not has_ended(journal)
    finally:
        await (await claim).release(queued=queued)


def has_ended(journal: Journal) -> bool:
    return isinstance(journal.rows[-1], RunEnded)


async def end(journal: Journal, status: Status, reason: str = "") -> None:
    """Ends a run without driving it. Its conversation stays as it was."""
    added, kept = journal.packer.conversation_change(result_of(journal.rows).messages)
    journal.append(RunEnded(status, added, kept, None, reason), durable=True)
    await journal.flush()
