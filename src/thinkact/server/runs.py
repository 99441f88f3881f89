"""What the server does with runs, wherever they are driven."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Mapping, Sequence
from typing import Any, Unpack

from msgspec import structs
from starlette.exceptions import HTTPException

from thinkact.agent import Agent, RunOptions
from thinkact.core.errors import ToolError, UsageError
from thinkact.core.events import BranchStarted, Row, RunStarted
from thinkact.core.history import Task
from thinkact.core.results import Decisions
from thinkact.driver import checked_id
from thinkact.runtime import sessions
from thinkact.runtime.forking import forked
from thinkact.runtime.journal import pending_calls
from thinkact.server.live import ROWS_PER_BATCH, Batch
from thinkact.stores import MemoryStore

Labels = Mapping[str, Mapping[str, str]]
"""What is stored with each run, by the name of its agent."""

POLL_SECONDS = 0.2


class Runs(ABC):
    under_way: tuple[str, ...] = "queued", "running"
    """The statuses in which more rows are to be expected."""

    def __init__(self, agents: Sequence[Agent[Any]], labels: Labels, max_runs: int) -> None:
        if not agents or not all(isinstance(agent, Agent) for agent in agents):
            raise UsageError("Give the agents to serve: create_app(first, second).")
        lasting = (agent.store for agent in agents if not isinstance(agent.store, MemoryStore))
        self.store = store = next(lasting, agents[0].store)
        self.agents = {a.name: a if a.store is store else a.replace(store=store) for a in agents}
        if len(self.agents) < len(agents):
            raise UsageError("Each agent that is served needs a name of its own: Agent(name=...).")
        self.labels = {name: dict(labels.get(name, {})) for name in self.agents}
        self.max_runs = max_runs
        self.closing = False

    @abstractmethod
    async def start(self, agent: Agent[Any], task: Task, **options: Unpack[RunOptions]) -> str: ...

    @abstractmethod
    async def resume(self, run_id: str, decisions: Decisions) -> None: ...

    @abstractmethod
    async def cancel(self, run_id: str) -> None: ...

    @abstractmethod
    async def recover(self) -> None:
        """Takes up what an earlier server left unfinished."""

    @abstractmethod
    async def adopt(self, agent: Agent[Any], rows: list[Row]) -> None:
        """Stores the journal of a new run, and carries the run on."""

    async def close(self) -> None:
        self.closing = True

    def agent(self, name: str | None) -> Agent[Any]:
        if name is None:
            return next(iter(self.agents.values()))
        if name not in self.agents:
            known = ", ".join(self.agents)
            raise HTTPException(404, f"No agent {name!r:.80} is served here. Use one of: {known}.")
        return self.agents[name]

    async def read(self, run_id: str) -> list[Row]:
        return await sessions.with_history(self.store, await self.store.read(run_id))

    async def fork(
        self, run_id: str, step: int, observations: Mapping[str, Any], name: str | None
    ) -> str:
        first, *rest = forked(await self.read(run_id), checked_id(None), step, observations)
        assert isinstance(first, RunStarted)
        agent = self.agent(name or first.agent)
        labels = first.labels | self.labels[agent.name]
        await self.adopt(agent, [structs.replace(first, agent=agent.name, labels=labels), *rest])
        return first.id

    def follow(self, run_id: str, position: int = 0) -> AsyncIterator[Batch]:
        """The run's events from `position` on, until it is at rest."""
        return self._poll(run_id, position)

    def check_room(self, under_way: int) -> None:
        if self.closing:
            raise HTTPException(503, "The server is stopping. Try again when it is back.")
        if under_way >= self.max_runs:
            reason = f"{self.max_runs} runs are under way, which is the limit. Try again shortly."
            raise HTTPException(429, reason, {"Retry-After": "1"})

    async def _poll(self, run_id: str, position: int) -> AsyncIterator[Batch]:
        while not self.closing:
            status = (await self.store.info(run_id)).status  # first, so that no last row is missed
            rows = list(enumerate(await self.store.read(run_id, position), position))
            for start in range(0, len(rows), ROWS_PER_BATCH):
                yield rows[start : start + ROWS_PER_BATCH]
            if status not in self.under_way:
                return
            position += len(rows)
            await asyncio.sleep(POLL_SECONDS)


def check_edits(agent: Agent[Any], rows: Sequence[Row], decisions: Decisions) -> None:
    """Refuses arguments that do not fit one of the agent's own tools, before anything is stored."""
    others = tuple(f"{row.path}." for row in rows if isinstance(row, BranchStarted) and row.agent)
    for call in pending_calls(rows):
        args, tool = decisions.get(call.id), agent.role.tools.find(call.tool)
        if isinstance(args, dict) and tool and not call.id.startswith(others):
            try:
                tool.signature.check(args)
            except ToolError as error:
                raise UsageError(
                    f"The call {call.id} still waits. Wrong arguments for {tool.synopsis}: {error}."
                ) from None
