"""Runs that the server hands to a fleet's workers."""

from collections.abc import Sequence
from typing import Any, Unpack

from thinkact.agent import Agent, RunOptions
from thinkact.core.events import Row, RunStarted
from thinkact.core.history import Task
from thinkact.core.results import Decisions
from thinkact.fleet import Fleet
from thinkact.server.runs import Labels, Runs, check_edits


class QueuedRuns(Runs):
    under_way = "queued", "running", "interrupted"  # another worker takes the last kind over

    def __init__(self, agents: Sequence[Agent[Any]], labels: Labels, max_runs: int) -> None:
        super().__init__(agents, labels, max_runs)
        self._fleets = {name: Fleet(agent) for name, agent in self.agents.items()}

    async def start(self, agent: Agent[Any], task: Task, **options: Unpack[RunOptions]) -> str:
        await self._check_queue()
        options["labels"] = self.labels[agent.name]
        return await self._fleets[agent.name].asubmit(task, **options)

    async def adopt(self, agent: Agent[Any], rows: list[Row]) -> None:
        first, *rest = rows
        assert isinstance(first, RunStarted)
        await self._check_queue()
        lease = await self.store.create(first)
        try:
            await lease.append(1, rest, durable=False)
        finally:
            await lease.release()
        await self._fleets[agent.name].aresume(first.id)

    async def resume(self, run_id: str, decisions: Decisions) -> None:
        fleet = await self._fleet_of(run_id)
        await self._check_queue()
        check_edits(fleet.agent, await self.read(run_id), decisions)
        await fleet.aresume(run_id, decisions)

    async def cancel(self, run_id: str) -> None:
        await (await self._fleet_of(run_id)).acancel(run_id)

    async def recover(self) -> None:
        """The queue has lost nothing."""

    async def _fleet_of(self, run_id: str) -> Fleet[Any]:
        return self._fleets[self.agent((await self.store.info(run_id)).agent).name]

    async def _check_queue(self) -> None:
        self.check_room(len(await self.store.runs(limit=self.max_runs, status="queued")))
