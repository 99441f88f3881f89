"""An agent's jobs in procrastinate's tables, reached through the store's own connection.

So a job can share a transaction with its run, and submitting needs no pool to open or close.
A job's arguments are `run`, and perhaps `owner` (the process that took it), `cancel` and
`takeovers`. What is left to do is always read from the journal, so a job too many is harmless.
"""

import hashlib
from collections.abc import Callable
from typing import TypeVar

from thinkact.core.extras import require
from thinkact.stores.database import Access
from thinkact.stores.postgres import Postgres

T = TypeVar("T")
TASK = "thinkact.run"
_OF_RUN = "queue_name = ? AND args ->> 'run' = ?"
_BY_RUN = "CREATE INDEX thinkact_jobs_by_run ON procrastinate_jobs ((args ->> 'run'))"

TAKE_OVER = """
WITH stalled AS (
    DELETE FROM procrastinate_jobs
    WHERE queue_name = %(queue)s AND status = 'doing' AND (worker_id IS NULL OR worker_id IN (
        SELECT id FROM procrastinate_workers
        WHERE last_heartbeat < now() - make_interval(secs => %(silence)s)
    ))
    RETURNING queue_name, task_name, args
), fenced AS (
    UPDATE thinkact_runs SET owner = NULL, lease = NULL FROM stalled
    WHERE id = args ->> 'run' AND owner = (args ->> 'owner')::bigint
)
INSERT INTO procrastinate_jobs (queue_name, task_name, priority, args)
SELECT queue_name, task_name, 1, args - 'owner' || jsonb_build_object(
    'takeovers', coalesce((args ->> 'takeovers')::int, 0) + 1
) FROM stalled
RETURNING args ->> 'run' AS run
"""
"""Ends the leases of silent workers, and nobody else's, and puts their runs first in the queue.

The jobs are new ones, because a worker that wakes up would finish a job that was merely retried.
"""


class Jobs:
    def __init__(self, database: Postgres, agent: str) -> None:
        self.database = database
        # A queue's name is part of a notification channel's, which has 63 bytes at most.
        self.queue = f"thinkact-{hashlib.sha256(agent.encode()).hexdigest()[:24]}"
        self._schema = require("procrastinate.schema", "postgres").SchemaManager.get_schema
        self._execute = database.execute
        self._prepared = False

    async def prepare(self) -> None:
        if not self._prepared:
            await self.database.submit(self._create_tables, "durable")
            self._prepared = True

    def insert(self, run_id: str) -> None:
        """Only within a transaction of the store."""
        self._execute(
            "INSERT INTO procrastinate_jobs (queue_name, task_name, args) "
            "VALUES (?, ?, jsonb_build_object('run', ?::text))",
            *(self.queue, TASK, run_id),
        )

    async def add(self, run_id: str) -> None:
        await self._write(lambda: self.insert(run_id))

    async def withdraw(self, run_id: str) -> None:
        """Removes the jobs that wait, and requests to cancel that no longer apply."""
        sql = f"DELETE FROM procrastinate_jobs WHERE {_OF_RUN} "
        sql += "AND (status = 'todo' OR abort_requested)"
        await self._write(lambda: self._execute(sql, self.queue, run_id))

    async def cancel(self, run_id: str) -> bool:
        """Tells the worker that has the run, or that will. False if it has no job."""
        sql = """UPDATE procrastinate_jobs SET args = args || '{"cancel": true}', """
        sql += f"abort_requested = (status = 'doing') WHERE {_OF_RUN} RETURNING id"
        return bool(await self._write(lambda: self._execute(sql, self.queue, run_id), "durable"))

    async def sign(self, job: int) -> bool:
        """Names this process as the one to fence off. False if the job was taken over already."""
        sql = "UPDATE procrastinate_jobs SET args = args || jsonb_build_object('owner', ?::bigint) "
        sql += "WHERE id = ? RETURNING id"
        return bool(await self._write(lambda: self._execute(sql, self.database.owner, job)))

    async def _write(self, work: Callable[[], T], access: Access = "write") -> T:
        await self.prepare()
        return await self.database.submit(work, access)

    def _create_tables(self) -> None:
        self.database.create_once("procrastinate_jobs", self._schema(), _BY_RUN)
