import asyncio
import random

import pytest

from support.databases import execute
from thinkact import Agent, Assistant, Limits, User, events, tool
from thinkact.runtime.packing import Packer
from thinkact.testing import ScriptedModel, call, replay


def random_plan(chance, depth=0):
    kinds = ["ask", "ask", "call", *(["branch", "gather"] if depth < 2 else [])]
    plan = []
    for kind in chance.choices(kinds, k=chance.randint(1, 4)):
        width = {"branch": 1, "gather": 3}.get(kind, 0)
        parts = [random_plan(chance, depth + 1) for _ in range(width)]
        plan.append((kind, chance.randrange(10**6), parts))
    return plan


async def follow(run, plan, said):
    """What it asks depends on all that came before, and it sometimes drops or reorders that."""
    for kind, number, parts in plan:
        if kind == "ask":
            said = [*(said if number % 3 else said[::-2]), User(f"ask {number}")]
            said.append(Assistant(await run.ask(said, temperature=number % 2 or None)))
        elif kind == "call":
            said = [*said, User((await run.call("mix", {"text": f"{number}{said}"})).content)]
        else:
            work = [follow(run.branch("part"), part, said) for part in parts]
            said = [*said, User(digest(await run.gather(*work)))]
    return said


def digest(value):
    return str(random.Random(str(value)).random())


def planned_agent(plan, store, chance):
    calls = []

    async def jitter(value):
        calls.append(value)
        for _ in range(chance.randrange(20)):
            await asyncio.sleep(0)
        return digest(value)

    async def mix(text: str):
        return await jitter(text)

    async def strategy(run, task):
        return digest(await follow(run, plan, []))

    model = ScriptedModel(lambda request: jitter(list(request.messages)))
    tools, limits = [tool(mix, idempotent=True)], Limits(steps=999)
    return Agent(model, tools, strategy=strategy, store=store, limits=limits), model, calls


def recorded_requests(rows, start=0):
    packer = Packer(rows)
    places = (n for n in range(start, len(rows)) if isinstance(rows[n], events.ModelCalled))
    return sorted(str((m, s["temperature"])) for m, s in map(packer.request_at, places))


def sent_requests(model):
    return sorted(str((list(r.messages), r.temperature)) for r in model.requests)


@pytest.mark.parametrize("seed", range(25))
def test_any_prefix_of_any_strategy_resumes_to_the_same_answer(seed, tmp_path):
    async def scenario():
        chance = random.Random(seed)
        plan = random_plan(chance)
        agent, model, all_calls = planned_agent(plan, None, chance)
        whole = await agent.arun("q", run_id="r", history=[User("Hello."), Assistant("Hi.")])
        assert recorded_requests(whole.events) == sent_requests(model)

        prefix = whole.events[: chance.randrange(1, len(whole.events))]
        agent, model, calls = planned_agent(plan, tmp_path / "runs.db", chance)
        lease = await agent.store.create(prefix[0])
        await lease.append(1, prefix[1:], durable=False)
        await lease.release()
        resumed = await agent.aresume("r")
        assert (resumed.answer, resumed.messages) == (whole.answer, whole.messages)
        finished = sum(isinstance(row, events.ModelReplied | events.ToolFinished) for row in prefix)
        assert len(calls) == len(all_calls) - finished
        assert recorded_requests(await agent.store.read("r"), len(prefix)) == sent_requests(model)

    asyncio.run(scenario())


def stored_size(path):
    tables = "SELECT body FROM thinkact_rows UNION ALL SELECT value FROM thinkact_lists"
    return execute(path, f"SELECT sum(length(body)) FROM ({tables})")[0][0]


@pytest.mark.parametrize("protocol", ["native", "text"])
def test_size_grows_linearly_with_steps(tmp_path, protocol):
    async def double(n: int):
        return 2 * n

    def size(steps):
        replies = [*(call("double", n=n) for n in range(steps)), "Final Answer: ok"]
        if protocol == "text":
            action = 'Thought: On.\nAction: double\nAction Input: {{"n": {}}}'
            replies[:-1] = map(action.format, range(steps))
        tools, path = [tool(double, read_only=True)], tmp_path / f"{steps}.db"
        options = {"protocol": protocol, "limits": Limits(steps=steps + 5), "store": path}
        agent = Agent(ScriptedModel(*replies), tools, **options)
        stored = agent.result(agent.run("q").id)
        assert stored.steps[steps - 1].observations[0].value == 2 * (steps - 1)
        assert replay(agent, stored).answer == stored.answer
        return stored_size(path)

    assert size(2000) < 11 * size(200)


def test_size_grows_linearly_with_a_sessions_turns(tmp_path):
    agent = Agent(ScriptedModel(lambda _: "Noted. " * 20), store=tmp_path / "runs.db")
    sizes = []
    for turns in 20, 180:
        for _ in range(turns):
            result = agent.run("Remember this. " * 20, session="s")
        sizes.append(stored_size(tmp_path / "runs.db"))
    assert len(result.messages) == 400
    assert sizes[1] < 11 * sizes[0]
