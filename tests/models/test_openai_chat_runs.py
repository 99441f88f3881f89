"""Whole runs over Chat Completions."""

import pytest

from support.chat import chat_server, chunk, error, events
from thinkact import Agent
from thinkact.core.messages import Call
from thinkact.models import OpenAIChat


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def run(server, **options):
    return Agent(OpenAIChat("m", base_url=server.url, **options), tools=[add]).run("q")


@pytest.mark.parametrize("stream", [False, True])
def test_calls_with_one_id_each_get_their_own_result(serve, stream):
    calls = [Call("add", {"a": 1, "b": b}, "same") for b in (1, 2)]
    server = chat_server(serve, calls, "2 and 3")
    result = run(server, stream=stream)
    assert (result.answer, result.usage.input_tokens) == ("2 and 3", 20)
    *_, called, first, second = server.requests[1].json["messages"]
    results = {message["tool_call_id"]: message["content"] for message in (first, second)}
    assert [results[call["id"]] for call in called["tool_calls"]] == ["2", "3"]


def test_a_cut_off_call_is_explained_and_replayed_as_valid_json(serve):
    cut = {"id": "1", "function": {"name": "add", "arguments": '{"a": 1, "b": 2'}}
    server = chat_server(serve, events(chunk({"tool_calls": [cut]}, "stop")), "Sorry.")
    run(server)
    *_, called, told = server.requests[1].json["messages"]
    assert called["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "cut off" in told["content"]


def test_a_slip_that_the_server_caught_goes_back_to_the_model(serve):
    server = chat_server(serve, error(400, "No tool named ad", code="tool_use_failed"), "3")
    assert run(server).answer == "3"
    assert "No tool named ad" in server.requests[1].json["messages"][-1]["content"]


def test_a_server_that_refuses_tools_gets_the_text_protocol(serve):
    server = chat_server(serve, error(400, "m does not support tools"), "Final Answer: 3")
    assert run(server).answer == "3"
    assert "tools" not in server.requests[1].json
