"""Runs that are made once, however often an evaluation is interrupted or repeated."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from thinkact.agent import Agent
from thinkact.core.errors import RunNotFound, ThinkactError
from thinkact.core.results import Result, RunFailed
from thinkact.driver import AT_REST
from thinkact.evals.identity import digest


async def agent_digest(agent: Agent[Any]) -> str:
    tools = await agent.role.toolbox()
    return digest(agent.role, list(agent.role.tools), [tools.spec(each) for each in tools])


@dataclass(frozen=True)
class StoredRun:
    agent: Agent[Any]
    task: str
    made_of: Sequence[object]
    """All else that makes it this run and no other."""

    @property
    def id(self) -> str:
        return f"eval-{digest(self.task, self.made_of)}"

    async def forget(self) -> None:
        with contextlib.suppress(RunNotFound):
            await self.agent.store.delete(self.id)

    async def finish(self, deps: Any = None) -> tuple[Result[Any], bool]:
        """The result, and whether it was in the store already. A failed run gets another try."""
        try:
            status = (await self.agent.store.info(self.id)).status
        except RunNotFound:
            status = None
        if status in AT_REST:
            return await self.agent.aresult(self.id), True
        with contextlib.suppress(ThinkactError):  # the run will meet the error too, and record it
            await self.agent.role.models[0].prepare()  # loading weights is not the case's time
        try:
            if status:
                return await self.agent.aresume(self.id, deps=deps), False
            return await self.agent.arun(self.task, run_id=self.id, deps=deps), False
        except RunFailed as failure:
            return failure.result, False
