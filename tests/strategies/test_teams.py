import asyncio

import pytest

from support.solver import text_of
from thinkact import Agent, Hooks, Limits, Network, Refuse, UsageError, tool
from thinkact.core.errors import ModelError
from thinkact.testing import ScriptedModel, call


def agent(name, *replies, tools=(), **options):
    return Agent(ScriptedModel(*replies), tools, name=name, **options)


def results(result):
    return [message.content for message in result.messages if message.role == "tool"]


def counting():
    numbers = iter(range(999))
    return lambda request: (
        "so far" if request.tool_choice == "none" else call("echo", x=next(numbers))
    )


echo = tool(lambda x: x, name="echo")


def test_a_supervisor_runs_its_agents_at_once_and_the_trace_says_who(capsys):
    both = asyncio.Barrier(2)

    async def together(request):
        await asyncio.wait_for(both.wait(), 10)
        return request.messages[-1].content.upper()

    team = [agent("left", together, description="Goes left."), agent("right", together)]
    boss = agent(
        "boss", [call("left", task="a"), call("right", task="b")], "ok", tools=team, verbose=True
    )
    result = boss.run("?")
    spec = boss.role.models[0].requests[0].tools[0]
    assert (spec.name, spec.description, spec.parameters["required"]) == (
        "left",
        "Goes left.",
        ["task"],
    )
    assert (results(result), result.usage.requests) == (["A", "B"], 4)
    assert "[right] Reply: B" in capsys.readouterr().err


def test_a_parent_is_told_when_a_child_fails_or_reaches_its_own_limit():
    team = [
        agent("broken", ModelError("Bad key.")),
        agent("slow", counting(), tools=[echo], limits=Limits(steps=2)),
    ]
    result = agent(
        "boss", [call("broken", task="a"), call("slow", task="b")], "ok", tools=team
    ).run("?")
    assert result.status == "done"
    assert results(result) == [
        "Error: broken failed. Bad key.",
        "Error: slow did not finish. The step limit was reached. Its best effort: so far",
    ]


def test_only_the_roots_default_limits_apply():
    async def nap():
        await asyncio.sleep(0.02)

    child = agent(
        "child",
        *([call("echo", x=n), call("nap")] for n in range(25)),
        "finished",
        tools=[echo, nap],
    )
    limits = Limits(steps=50, tool_seconds=0.3)
    assert results(
        agent("boss", call("child", task="a"), "ok", tools=[child], limits=limits).run("?")
    ) == ["finished"]


def test_the_roots_hooks_cover_its_children():
    def guard(made, context):
        if made.name == "echo":
            raise Refuse("No.")

    child = agent(
        "child", call("echo", x=1), lambda request: request.messages[-1].content, tools=[echo]
    )
    boss = agent(
        "boss", call("child", task="a"), "ok", tools=[child], hooks=Hooks(before_tool=guard)
    )
    assert results(boss.run("?")) == ["This call was refused. No."]


def test_the_first_of_two_handoffs_wins_and_the_receiver_keeps_the_conversation():
    desk = agent("desk", [call("transfer_to_billing", note="A refund."), call("transfer_to_sales")])
    billing = agent("billing", "Refunded.", "You are welcome.")
    network = Network(desk, billing, agent("sales"))
    first = network.run("My money, please.")
    assert first.answer == "Refunded."
    heard = text_of(billing.role.models[0].requests[0])
    assert all(part in heard for part in ("My money, please.", "A refund.", "went to billing"))
    assert network.run("Thanks.", history=first.messages).answer == "You are welcome."


def test_edges_say_who_may_hand_to_whom():
    a, b, c = (
        agent("a", call("transfer_to_c"), call("transfer_to_b")),
        agent("b", "from b"),
        agent("c"),
    )
    assert Network(a, b, c, edges=[(a, b)]).run("?").answer == "from b"
    assert b.role.models[0].requests[0].tools == ()
    with pytest.raises(UsageError, match="'d'"):
        Network(a, b, edges={"a": ["d"]})


@pytest.mark.parametrize(("stubborn", "status"), [(False, "done"), (True, "limit")])
def test_ping_pong_comes_to_an_end(stubborn, status):
    def passing(to):
        return lambda request: (
            call(f"transfer_to_{to}") if request.tools or stubborn else "Mine, then."
        )

    result = Network(agent("a", passing("b")), agent("b", passing("a"))).run("?")
    assert result.status == status
    assert len(result.steps) <= 10
