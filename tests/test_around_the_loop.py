"""Typed answers, deps, hooks and cost."""

import datetime
from dataclasses import dataclass, replace
from typing import Literal

import pydantic
import pytest

from thinkact import Agent, Assistant, Context, Hooks, Limits, Refuse, RunFailed, UsageError, User
from thinkact.core.usage import Tokens
from thinkact.models import OpenAIChat, Price, Reply
from thinkact.testing import ScriptedModel, call


class City(pydantic.BaseModel):
    name: str
    founded: datetime.date = pydantic.Field(alias="foundedOn")


@dataclass
class Point:
    x: int


@pytest.mark.parametrize(
    ("output", "reply", "answer"),
    [
        (int, "42", 42),
        (bool, "True", True),
        (Literal["yes", "no"], "yes", "yes"),
        (list[Point], '```json\n[{"x": 1},]\n```', [Point(1)]),
        (
            City,
            '{"name": "Riga", "foundedOn": "1201-01-01"}',
            City(name="Riga", foundedOn="1201-01-01"),
        ),
        (int | None, "null", None),
    ],
)
def test_an_answer_has_the_output_type_now_and_when_read_back(output, reply, answer):
    agent = Agent(ScriptedModel(reply), output=output)
    result = agent.run("?")
    assert (result.status, result.answer) == ("done", answer)
    assert agent.result(result.id).answer == answer


def test_an_answer_of_the_wrong_type_is_sent_back():
    model = ScriptedModel("Final Answer: about three", "Final Answer: 3")
    assert Agent(model, output=int, protocol="text").run("?").answer == 3
    assert "valid integer" in model.requests[1].messages[-1].content


def test_an_answer_that_never_fits_is_not_done():
    result = Agent(ScriptedModel(lambda _: "three"), output=int).run("?")
    assert (result.status, result.answer) == ("limit", None)


def test_deps_reach_tools_and_never_the_model():
    def balance(context: Context[dict], account: str) -> int:
        return context.deps[account]

    model = ScriptedModel(
        call("balance", account="a", context="x"), call("balance", account="a"), "7"
    )
    result = Agent(model, [balance]).run("?", deps={"a": 7})
    assert list(model.requests[0].tools[0].parameters["properties"]) == ["account"]
    assert [step.observations[0].outcome for step in result.steps[:2]] == ["error", "ok"]


def echo(text: str) -> str:
    return text


def test_hooks_change_what_passes_through_them():
    async def redact(made, seen, context):
        return seen.content.replace("SECRET", "***")

    hooks = Hooks(
        before_model=lambda request, _: replace(
            request, messages=[*request.messages, User("Hush.")]
        ),
        after_model=lambda reply, _: reply.content.title(),
        before_tool=lambda made, context: {"text": f"{made.args['text']} {context.deps}"},
        after_tool=redact,
    )
    model = ScriptedModel(call("echo", text="my"), "all done")
    seen = list(Agent(model, [echo], hooks=hooks).stream("?", deps="SECRET"))
    assert [message.content for message in model.requests[1].messages[-2:]] == ["my ***", "Hush."]
    assert seen[-1].result.answer == "All Done"
    assert "all done" not in repr(seen)


def refuse(*_):
    raise Refuse("Not allowed.")


def test_a_refused_tool_call_is_an_observation():
    agent = Agent(
        ScriptedModel(call("echo", text="x"), "ok"), [echo], hooks=Hooks(before_tool=refuse)
    )
    [seen] = agent.run("?").steps[0].observations
    assert (seen.outcome, seen.content) == ("refused", "This call was refused. Not allowed.")


@pytest.mark.parametrize("hook", ["before_model", "after_model"])
def test_a_refused_model_call_fails_the_run(hook):
    with pytest.raises(RunFailed, match="Not allowed") as failure:
        Agent(ScriptedModel("a leak"), hooks=Hooks(**{hook: refuse})).run("?")
    assert "a leak" not in repr(failure.value.result.events)
    assert failure.value.result.usage.requests == (hook == "after_model")


def test_cost_counts_cached_tokens_at_their_price():
    reply = Reply(Assistant("ok"), Tokens(input=1000, output=100, cached=400))
    model = ScriptedModel(reply, price=Price(input=10, output=30, cached=1))
    assert Agent(model).run("?").usage.cost == pytest.approx((600 * 10 + 400 + 3000) / 1e6)


def test_a_cost_limit_needs_a_known_price():
    Agent("openai:gpt-4o-mini", limits=Limits(cost=1))
    with pytest.raises(UsageError, match="price"):
        Agent(OpenAIChat("homemade"), limits=Limits(cost=1))


def test_a_broken_watcher_does_not_cost_the_run(caplog):
    assert Agent(ScriptedModel("ok"), hooks=Hooks(on_event=lambda _: 1 / 0)).run("?").answer == "ok"
    assert "ZeroDivisionError" in caplog.text
