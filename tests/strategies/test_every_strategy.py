"""What the runtime gives each strategy and team, none of which has code of its own for it."""

import asyncio

import pytest

from support.solver import ANSWER, TASK, solver
from thinkact import Agent, Completed, Limits, Network, events, tool
from thinkact.stores import open_store
from thinkact.strategies import NAMES, Reflexion
from thinkact.testing import ScriptedModel, replay

TEAMS = "hierarchy", "network", "reflexion around rewoo"
WITHOUT_TOOLS = "cot", "self-consistency", "self-discover", "tree-of-thoughts"
EVERY = pytest.mark.parametrize("kind", [*NAMES, *TEAMS])


class Case:
    def __init__(self, kind, approve=False, **options):
        self.model, self.effects = ScriptedModel(solver), []

        @tool(approve=approve)
        def balance(owner: str, year: int) -> int:
            self.effects.append((owner, year))
            return int(ANSWER)

        output = {"output": options.pop("output", str)}
        clerk = Agent(self.model, [balance], name="clerk", **output)
        if kind == "hierarchy":
            self.agent = Agent(
                self.model, [Agent(self.model, [clerk], name="boss")], **output, **options
            )
        elif kind == "network":
            self.agent = Network(Agent(self.model, name="desk", **output), clerk, **options)
        else:
            strategy = Reflexion("rewoo") if kind in TEAMS else kind
            self.agent = clerk.replace(strategy=strategy, **options)


@EVERY
def test_it_streams_and_gives_a_typed_answer(kind):
    case = Case(kind, output=int)
    seen = list(case.agent.stream(TASK))
    result = seen[-1].result
    assert (result.status, result.answer) == ("done", 731)
    assert any(isinstance(event, events.TextDelta) for event in seen)
    assert result.usage.requests == len(case.model.requests)
    assert case.effects == ([] if kind in WITHOUT_TOOLS else [("Ada", 2027)])


@EVERY
def test_it_keeps_every_step_limit(kind):
    needed = len(Case(kind).agent.run(TASK).steps)
    open_agents = 3 if kind == "hierarchy" else 1
    for steps in range(1, needed):
        case = Case(kind, limits=Limits(steps=steps))
        result = case.agent.run(TASK)
        assert (result.status, result.reason, result.answer) == ("limit", "steps", ANSWER)
        assert len(case.model.requests) <= steps + open_agents
        assert replay(Case(kind, limits=Limits(steps=steps)).agent, result).status == "limit"
    assert Case(kind, limits=Limits(steps=needed)).agent.run(TASK).status == "done"


@pytest.mark.parametrize("kind", [kind for kind in (*NAMES, *TEAMS) if kind not in WITHOUT_TOOLS])
def test_it_pauses_for_approval(kind, tmp_path):
    before, after = (Case(kind, approve=True, store=tmp_path / "runs.db") for _ in range(2))
    paused = before.agent.run(TASK)
    [item] = paused.pending
    assert (item.tool, item.args, before.effects) == ("balance", {"owner": "Ada", "year": 2027}, [])
    result = after.agent.resume(paused.id, {item.id: True})
    assert (result.answer, after.effects) == (ANSWER, [("Ada", 2027)])


@EVERY
def test_it_resumes_from_every_row_at_which_it_could_be_killed(kind):
    rows = Case(kind).agent.run(TASK, run_id="r").events

    async def left_by_a_kill(kept):
        store = open_store(":memory:")
        lease = await store.create(kept[0])
        await lease.append(1, kept[1:], durable=False)
        await lease.release()
        return store

    for length in range(1, len(rows)):
        kept = rows[:length]
        if isinstance(kept[-1], events.Noted):
            continue  # a note is stored in one write with the result that follows it
        case = Case(kind, store=asyncio.run(left_by_a_kill(kept)))
        result = case.agent.resume("r")
        if result.pending:
            result = case.agent.resume("r", {result.pending[0].id: Completed(731)})
        calls = {
            row.path
            for row in kept
            if isinstance(row, events.ToolCalled) and row.call.name == "balance"
        }
        had_effect = any(isinstance(row, events.ToolStarted) and row.path in calls for row in kept)
        assert (result.status, result.answer) == ("done", ANSWER)
        assert len(case.effects) + had_effect == (kind not in WITHOUT_TOOLS)
        replies = [
            sum(isinstance(row, events.ModelReplied) for row in part) for part in (rows, kept)
        ]
        assert len(case.model.requests) == replies[0] - replies[1]


@EVERY
def test_it_replays(kind):
    recorded, case = Case(kind).agent.run(TASK), Case(kind)
    assert replay(case.agent, recorded).answer == ANSWER
    assert (case.model.requests, case.effects) == ([], [])
