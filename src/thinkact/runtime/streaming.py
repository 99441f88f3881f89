"""Turns a run that publishes events into one that yields them."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any

from thinkact.core.events import Event
from thinkact.core.results import Finished, Result
from thinkact.runtime.journal import Reader


async def event_batches(
    run: Callable[[Reader], Awaitable[Result[Any]]],
) -> AsyncGenerator[list[Event], None]:
    """A slow reader holds nothing up, and one that leaves cancels the run."""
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
