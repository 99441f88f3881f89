import pytest

from support.chat import chat_server
from thinkact import Agent, UsageError, events
from thinkact.models import OpenAIChat
from thinkact.protocols import TextProtocol
from thinkact.testing import ScriptedModel, call

ACT = "Thought: I need the depth.\nAction: depth\nAction Input: Ohrid"
ANSWER = "Thought: I have it.\nFinal Answer: 288 m"
TEMPLATE = """Tools:
{tools}
Pick one of [{tool_names}]. JSON looks like {{"a": 1}}.
Question: {input}
Thought:{agent_scratchpad}"""


def depth(lake: str) -> int:
    """A lake's depth in metres.

    Args:
        lake: Its name.
    """
    return 288


def test_tools_are_described_in_text_and_generation_stops_before_the_observation(serve):
    server = chat_server(serve, f"{ACT}\nObservation: 5\nFinal Answer: 5 m", ANSWER)
    result = Agent(OpenAIChat("m", base_url=server.url), [depth], protocol="text").run("How deep?")
    first, second = (request.json for request in server.requests)
    assert result.answer == "288 m"
    assert "tools" not in first
    assert first["stop"] == ["\nObservation"]
    assert (
        "- depth(lake: str): A lake's depth in metres.\n    lake: Its name."
        in first["messages"][0]["content"]
    )
    assert second["messages"][:-2] == first["messages"]
    assert [message["content"] for message in second["messages"][-2:]] == [ACT, "Observation: 288"]


def test_auto_is_text_on_a_small_model():
    small, large = ScriptedModel(ANSWER, small=True), ScriptedModel("288 m")
    assert [Agent(model, [depth]).run("?").answer for model in (small, large)] == ["288 m"] * 2
    assert not small.requests[0].tools
    assert large.requests[0].tools


def test_an_unreadable_reply_goes_back_with_the_reason_and_is_never_the_answer():
    model = ScriptedModel("I will look it up.", ANSWER)
    result = Agent(model, [depth], protocol="text").run("?")
    assert result.steps[0].problem in model.requests[1].messages[-1].content
    assert [message.content for message in result.messages] == ["?", "288 m"]


def test_a_stream_separates_thought_from_answer():
    seen = list(Agent(ScriptedModel(ACT, ANSWER), [depth], protocol="text").stream("?"))

    def joined(kind):
        return "".join(event.text for event in seen if isinstance(event, kind))

    assert joined(events.ThoughtDelta) == "I need the depth.\nI have it.\n"
    assert joined(events.TextDelta) == "288 m"


def test_a_prompt_of_the_users_own_is_filled_in():
    model = ScriptedModel(ACT.removeprefix("Thought:"), " I have it.\nFinal Answer: 288 m")
    result = Agent(model, [depth], protocol=TextProtocol(TEMPLATE)).run("How deep is {tools}?")
    [prompt] = model.requests[1].messages
    assert result.answer == "288 m"
    assert 'Pick one of [depth]. JSON looks like {"a": 1}.' in prompt.content
    assert prompt.content.endswith(f"How deep is {{tools}}?\n{ACT}\nObservation: 288\nThought:")


def test_an_unknown_variable_in_a_prompt_is_named():
    with pytest.raises(UsageError, match=r"\{question\}"):
        TextProtocol("{question}")


def test_examples_of_the_users_own_become_turns():
    example = f"Question: Ohrid?\n{ACT}\nObservation: 288\n{ANSWER}"
    model = ScriptedModel(ANSWER, small=True)
    Agent(model, [depth], protocol=TextProtocol(examples=[example])).run("Baikal?")
    sent = [message.content for message in model.requests[0].messages[1:]]
    assert sent == ["Question: Ohrid?", ACT, "Observation: 288", ANSWER, "Question: Baikal?"]


def test_history_passes_between_protocols():
    native = Agent(ScriptedModel(call("depth", lake="Ohrid"), "288 m"), [depth]).run("How deep?")
    model = ScriptedModel(ANSWER)
    Agent(model, [depth], protocol="text").run("Pardon?", history=native.messages)
    assert [message.content for message in model.requests[0].messages[2:5]] == [
        'Action: depth(lake="Ohrid")',
        "Observation: 288",
        "Final Answer: 288 m",
    ]
