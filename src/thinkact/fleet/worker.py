"""procrastinate's worker, with what it leaves to its users: taking over, and waking up."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

import procrastinate
import psycopg
from procrastinate.connector import Notify
from procrastinate.exceptions import ConnectorException
from procrastinate.jobs import Job
from procrastinate.manager import JobManager

from thinkact.core.errors import RunBusy, StoreError
from thinkact.fleet.jobs import TAKE_OVER, TASK, Jobs
from thinkact.fleet.running import Runner, log

SILENT_BEATS = 4
"""A worker that misses this many heartbeats loses its runs."""
MAX_STORE_ERRORS = 20
FORGET_WORKERS_AFTER = 30 * 24 * 3600  # seconds; one that is forgotten cannot go on if it wakes


async def work(jobs: Jobs, runner: Runner, concurrency: int, heartbeat: float) -> None:
    connector = _Connector(conninfo=jobs.database.url, min_size=1, max_size=3, configure=_configure)
    app = procrastinate.App(connector=connector)
    app.job_manager = manager = _Manager(connector)

    @app.task(name=TASK, pass_context=True, retry=_Retry())
    async def take(context: procrastinate.JobContext, /, run: str, **marks: Any) -> None:
        assert context.job.id
        if await jobs.sign(context.job.id):
            await runner.run(run, cancel="cancel" in marks, takeovers=marks.get("takeovers", 0))

    try:
        async with app.open_async():
            watch = asyncio.create_task(_watch(manager, jobs.queue, heartbeat))
            log.info("Taking runs of %r, %d at a time.", runner.agent.name, concurrency)
            try:
                await app.run_worker_async(
                    queues=[jobs.queue],
                    concurrency=concurrency,
                    delete_jobs="always",  # the journal is the record
                    fetch_job_polling_interval=heartbeat,
                    abort_job_polling_interval=heartbeat,
                    stalled_worker_timeout=FORGET_WORKERS_AFTER,
                )
            finally:
                watch.cancel()
                await asyncio.wait([watch])
    except ConnectorException as error:
        raise StoreError(
            f"{jobs.database.name} stopped answering. Start the worker again once it is up."
        ) from error


async def _configure(connection: psycopg.AsyncConnection[Any]) -> None:
    await connection.set_autocommit(True)  # so that a frozen worker holds no lock on the queue
    await connection.execute("SET synchronous_commit = off")  # at worst, a job comes round again


async def _watch(manager: "_Manager", queue: str, heartbeat: float) -> None:
    """Beats, and takes over from those who do not. procrastinate's own beat stops in a drain."""
    silence = SILENT_BEATS * heartbeat
    last_beat = steady_since = time.monotonic()
    while True:
        await asyncio.sleep(heartbeat)
        try:
            if manager.worker_id:
                await manager.update_heartbeat(manager.worker_id)
            now = time.monotonic()
            if now - last_beat > silence / 2:  # an outage may have silenced the others too
                steady_since = now
            last_beat = now
            if now - steady_since > heartbeat:
                query = manager.connector.execute_query_all_async
                for job in await query(TAKE_OVER, queue=queue, silence=silence):
                    log.warning("Run %r is queued again: its worker went silent.", job["run"])
        except ConnectorException as error:
            log.warning("The heartbeat failed: %s", error.__cause__)


class _Retry(procrastinate.BaseRetryStrategy):
    """Only trouble with the store is tried again. A run that failed stays failed."""

    def get_retry_decision(
        self, *, exception: BaseException, job: Job
    ) -> procrastinate.RetryDecision | None:
        passing = isinstance(exception, StoreError) and job.attempts < MAX_STORE_ERRORS
        if not (passing or isinstance(exception, RunBusy)):
            return None
        log.warning("%s", exception)
        return procrastinate.RetryDecision(retry_in={"seconds": min(job.attempts + 1, 20)})


class _Connector(procrastinate.PsycopgConnector):
    async def _loop_notify(self, on_notification: Notify, *arguments: Any, **named: Any) -> None:
        """Called on beginning to listen. A job that came just before would wait for a heartbeat."""
        await on_notification(channel="", payload='{"type": "job_inserted"}')
        await super()._loop_notify(on_notification, *arguments, **named)


class _Manager(JobManager):
    worker_id: int | None = None

    async def register_worker(self) -> int:
        self.worker_id = await super().register_worker()
        return self.worker_id

    async def finish_job(self, *arguments: Any, **named: Any) -> None:
        await _settle(partial(super().finish_job, *arguments, **named))

    async def retry_job(self, *arguments: Any, **named: Any) -> None:
        await _settle(partial(super().retry_job, *arguments, **named))


async def _settle(change: Callable[[], Awaitable[None]]) -> None:
    """A job that is gone was taken over. One left unsettled would stay with this worker."""
    for _ in range(MAX_STORE_ERRORS):
        try:
            return await change()
        except ConnectorException as error:
            if isinstance(error.__cause__, psycopg.errors.RaiseException):
                return None
        await asyncio.sleep(1)
    return await change()
