"""The routes under /api: start, read, follow and steer runs."""

from collections.abc import AsyncIterator
from typing import Annotated, Any

from fastapi import APIRouter, Header, Path, Query
from msgspec import structs
from pydantic import BaseModel, ConfigDict, Field, StrictBool
from starlette.exceptions import HTTPException

from thinkact.agent import Agent
from thinkact.core.codec import Json
from thinkact.core.errors import ThinkactError
from thinkact.core.events import Event, ModelCalled, Row, RunStarted
from thinkact.core.results import Completed
from thinkact.runtime.journal import result_of
from thinkact.runtime.packing import Packer
from thinkact.server.replies import EventStream, JsonReply, event
from thinkact.server.runs import Runs
from thinkact.web.rows import as_json

MAX_PAGE = 500
MAX_POSITION = 2**31 - 2
RUN = "/runs/{run_id:path}"  # an id that was chosen elsewhere may hold a slash


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Start(_Body):
    task: str
    agent: str | None = Field(None, description="Unset, the first agent.")
    session: str | None = None
    run_id: str | None = Field(None, pattern=r"^[^/]*[^/.][^/]*$", max_length=200)


class Edit(_Body):
    """Run the call with these arguments."""

    args: dict[str, Any]


class Happened(_Body):
    """The call did happen, with this result."""

    completed: Any


Decision = StrictBool | str | Edit | Happened


class Resume(_Body):
    decisions: dict[str, Decision] | None = Field(None, description="By the id of a pending call.")


class Fork(_Body):
    step: int = Field(description="Counts the model's replies from 1.")
    observations: dict[str, Any] | None = Field(None, description="Other results, by call id.")
    agent: str | None = None


class Accepted(BaseModel):
    id: str


def router(runs: Runs) -> APIRouter:
    api = APIRouter(prefix="/api", tags=["runs"])

    @api.get("/agents")
    async def list_agents() -> JsonReply:
        return JsonReply({"agents": [_described(agent) for agent in runs.agents.values()]})

    @api.get("/runs")
    async def list_runs(
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 50,
        before: str | None = None,
        status: str = "",
        search: Annotated[str, Query(max_length=1000)] = "",
    ) -> JsonReply:
        """Newest first. Pass `next` as `before` for the following page."""
        found = await runs.store.runs(limit=limit + 1, before=before, status=status, search=search)
        following = found[limit - 1].id if len(found) > limit else None
        return JsonReply({"runs": found[:limit], "next": following})

    @api.post("/runs", status_code=202)
    async def start_run(body: Start) -> Accepted:
        agent = runs.agent(body.agent)
        run_id = await runs.start(agent, body.task, session=body.session, run_id=body.run_id)
        return Accepted(id=run_id)

    @api.get(f"{RUN}/events", response_class=EventStream)
    async def follow_run(
        run_id: str, last_event_id: Annotated[int, Header(ge=-1, le=MAX_POSITION)] = -1
    ) -> EventStream:
        """Each row has its position as `id`. Deltas have none. Ends when the run is at rest."""
        batches = runs.follow(run_id, last_event_id + 1)
        await runs.store.info(run_id)

        async def chunks() -> AsyncIterator[bytes]:
            try:
                async for batch in batches:
                    yield b"".join(event(_shown(each), position) for position, each in batch)
            except ThinkactError as error:  # too late for a status
                yield event({"type": "error", "detail": str(error)})

        return EventStream(chunks())

    @api.get(RUN + "/requests/{position}")
    async def read_request(run_id: str, position: Annotated[int, Path(ge=0)]) -> JsonReply:
        """What the model was sent in the `model_called` row at this position."""
        rows = await runs.read(run_id)
        if position >= len(rows) or not isinstance(rows[position], ModelCalled):
            raise HTTPException(404, f"Run {run_id!r} has no model_called row at that position.")
        messages, settings = Packer(rows).request_at(position)
        return JsonReply({"messages": messages, "settings": settings})

    @api.post(f"{RUN}/resume", status_code=202)
    async def resume_run(run_id: str, body: Resume) -> Accepted:
        """A decision is true, false, a reason for refusing, {"args"} or {"completed"}."""
        await runs.resume(run_id, {id: _decided(d) for id, d in (body.decisions or {}).items()})
        return Accepted(id=run_id)

    @api.post(f"{RUN}/cancel", status_code=202)
    async def cancel_run(run_id: str) -> Accepted:
        await runs.cancel(run_id)
        return Accepted(id=run_id)

    @api.post(f"{RUN}/fork", status_code=202)
    async def fork_run(run_id: str, body: Fork) -> Accepted:
        return Accepted(id=await runs.fork(run_id, body.step, body.observations or {}, body.agent))

    @api.get(RUN)
    async def read_run(run_id: str) -> JsonReply:
        info, rows = await runs.store.info(run_id), await runs.store.read(run_id)
        result, first = result_of(rows, messages=()), rows[0]
        assert isinstance(first, RunStarted)
        status = info.status if info.status in ("queued", "interrupted") else result.status
        outcome = {name: getattr(result, name) for name in ("answer", "reason", "pending")}
        more = {"status": status, "usage": result.usage.to_dict(), "forked_from": first.forked_from}
        return JsonReply(structs.asdict(info) | outcome | more)

    return api


def _shown(each: Event) -> Json | Event:
    return as_json(each) if isinstance(each, Row) else each


def _decided(decision: Decision) -> bool | str | Json | Completed:
    if isinstance(decision, Edit):
        return decision.args
    return Completed(decision.completed) if isinstance(decision, Happened) else decision


def _described(agent: Agent[Any]) -> Json:
    role = agent.role
    strategy = getattr(role.strategy, "__name__", type(role.strategy).__name__)
    return {
        "name": agent.name,
        "description": agent.description,
        "model": f"{role.models[0].provider}:{role.models[0].name}",
        "strategy": strategy,
        "tools": [tool.name for tool in role.tools],
    }
