import asyncio
import json
import threading

import pytest

from support.chat import chat_server
from thinkact import Agent, Assistant, Instructions, Limits, RunFailed, UsageError, events
from thinkact.models import OpenAIChat
from thinkact.protocols import NativeProtocol
from thinkact.testing import ScriptedModel, call


def magic_function(i: int) -> int:
    """Apply a magic function to an input."""
    return i + 2


@pytest.fixture
def scripted(serve):
    def build(*replies, tools=(magic_function,), **options):
        server = chat_server(serve, *replies)
        return Agent(OpenAIChat("gpt-4o-mini", base_url=server.url), tools, **options), server

    return build


def said(request):
    return [(message["role"], message.get("content")) for message in request.json["messages"]]


def test_a_tool_result_reaches_the_model_and_its_answer_comes_back(scripted):
    agent, server = scripted(call("magic_function", i=3), "5")
    result = agent.run("What is magic_function(3)?")
    assert (result.status, result.answer, result.pending) == ("done", "5", [])
    assert said(server.requests[1])[-1] == ("tool", "5")
    assert [len(step.calls) for step in result.steps] == [1, 0]
    assert result.usage.input_tokens == sum(step.usage.input_tokens for step in result.steps) > 0
    assert result.usage.cost > 0


@pytest.mark.parametrize("stored_as_json", [False, True])
def test_history_carries_the_conversation_on(scripted, stored_as_json):
    agent, server = scripted(call("magic_function", i=3), "5", "I said 5.")
    first = agent.run("What is magic_function(3)?")
    as_json = json.loads(json.dumps(first.to_dict()))["messages"]
    second = agent.run("Pardon?", history=as_json if stored_as_json else first.messages)
    roles = [role for role, _ in said(server.requests[-1])]
    assert roles == ["user", "assistant", "tool", "assistant", "user"]
    assert second.messages[:4] == first.messages


def test_history_may_be_in_other_libraries_shapes(scripted):
    agent, server = scripted("Ada.")
    history = [("human", "I am Ada."), {"role": "assistant", "content": [{"text": "Hello."}]}]
    agent.run("Who am I?", history=history)
    assert said(server.requests[0])[:2] == [("user", "I am Ada."), ("assistant", "Hello.")]


def test_instructions_go_before_and_after_the_history(scripted):
    instructions = Instructions(before=["Be brief."], after=[("user", "End with a pun.")])
    agent, server = scripted("ok", instructions=instructions)
    result = agent.run("Third", history=[("user", "First"), ("assistant", "Second")])
    sent = said(server.requests[0])
    assert sent[0] == ("system", "Be brief.")
    assert sent[-1][1].startswith("Third")
    assert sent[-1][1].endswith("End with a pun.")
    assert [message.content for message in result.messages] == ["First", "Second", "Third", "ok"]


def test_calls_of_one_reply_run_at_once_and_answer_in_order(scripted):
    together = threading.Barrier(3, timeout=10)

    def meet(n: int) -> int:
        together.wait()
        return n

    agent, server = scripted([call("meet", n=n) for n in range(3)], "met", tools=[meet])
    agent.run("Meet.")
    assert said(server.requests[1])[-3:] == [("tool", "0"), ("tool", "1"), ("tool", "2")]


def test_a_stream_yields_events_and_ends_with_the_result(scripted):
    agent, _ = scripted(call("magic_function", i=3), "It is five.")
    seen = list(agent.stream("?"))
    kinds = [event.type for event in seen if event.type != "text_delta"]
    assert kinds == [
        "run_started", "model_called", "model_replied", "tool_called", "tool_started",
        "tool_finished", "model_called", "model_replied", "run_ended", "finished",
    ]  # fmt: skip
    text = "".join(event.text for event in seen if isinstance(event, events.TextDelta))
    assert text == seen[-1].result.answer == "It is five."


def test_every_form_works_inside_a_running_event_loop(scripted):
    agent, _ = scripted("yes")

    async def notebook():
        streamed = [event async for event in agent.astream("?")]
        return [
            await agent.arun("?"),
            agent.run("?"),
            [*agent.stream("?")][-1].result,
            streamed[-1].result,
        ]

    assert [result.answer for result in asyncio.run(notebook())] == ["yes"] * 4


def test_an_async_tool_may_call_the_sync_form():
    async def consult() -> str:
        return Agent(ScriptedModel("inner")).run("?").answer

    result = Agent(ScriptedModel(call("consult"), "done"), [consult]).run("?")
    assert result.steps[0].observations[0].content == "inner"


def test_one_agent_serves_many_runs_at_once():
    def reply(request):
        last = request.messages[-1]
        return last.content if last.role == "tool" else call("magic_function", i=last.content)

    agent = Agent(ScriptedModel(reply), [magic_function])

    async def many():
        return await asyncio.gather(*(agent.arun(str(n)) for n in range(200)))

    assert [result.answer for result in asyncio.run(many())] == [str(n + 2) for n in range(200)]


def test_a_failure_is_raised_with_the_work_so_far():
    agent = Agent(ScriptedModel(call("magic_function", i=1), KeyError("x")), [magic_function])
    with pytest.raises(RunFailed, match="KeyError") as failure:
        agent.run("?")
    result = failure.value.result
    assert (result.status, result.answer) == ("failed", None)
    assert result.steps[0].observations[0].value == 3


def test_a_thought_can_be_asked_for_and_shows_in_the_trace(capsys):
    step = Assistant("I need \x1b[31mmagic.", (call("magic_function", i=3),), reasoning="Hm.")
    model = ScriptedModel(step, "5")
    Agent(model, [magic_function], protocol=NativeProtocol(ask_for_thought=True), verbose=True).run(
        "?"
    )
    assert "Before each tool call" in model.requests[0].messages[0].content
    printed = capsys.readouterr()
    assert printed.out == ""
    for line in (
        "Thought: Hm.",
        r"I need \x1b[31mmagic.",
        "Action: magic_function(i=3)",
        "Observation: 5",
    ):
        assert line in printed.err


@pytest.mark.parametrize(
    ("mistake", "remedy"),
    [
        (lambda: Agent("gpt-4o"), "openai:"),
        (lambda: Agent(strategy="nope"), "react"),
        (lambda: Agent(protocol="xml"), "native"),
        (lambda: Agent(tools=["python"]), "thinkact.tools"),
        (lambda: Agent(tools=[lambda: 1, lambda: 2]), "Rename"),
        (lambda: Limits(steps=0), "above zero"),
        (lambda: Agent(ScriptedModel()).run("  "), "empty"),
        (lambda: Agent(ScriptedModel()).run("?", history=[{"role": "bard"}]), "Message 1"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(mistake, remedy):
    with pytest.raises(UsageError, match=remedy):
        mistake()


@pytest.mark.parametrize("strategy", ["react", "cot"])
def test_a_system_message_in_the_history_joins_the_instructions(strategy):
    model = ScriptedModel("ok")
    Agent(model, instructions="Ours.", strategy=strategy).run("?", history=[("system", "Theirs.")])
    assert model.requests[0].messages[0].content == "Ours.\n\nTheirs."
