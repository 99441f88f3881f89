"""Through the official client."""

import asyncio
import itertools

import httpx
import openai
import pytest

from support.served import TOKEN
from thinkact import Agent, Network
from thinkact.core.errors import Transient
from thinkact.testing import ScriptedModel, call


def official(client):
    return openai.OpenAI(base_url=f"{client.base_url}/v1", api_key=TOKEN)


def ask(client, said, stream=False, model="any"):
    """The content, the reasoning, the finish reason and the usage."""
    messages = [{"role": "user", "content": said}] if isinstance(said, str) else said
    with official(client) as sdk:
        if not stream:
            reply = sdk.chat.completions.create(model=model, messages=messages)
            message, finish = reply.choices[0].message, reply.choices[0].finish_reason
            return message.content, getattr(message, "reasoning_content", ""), finish, reply.usage
        *chunks, last = sdk.chat.completions.create(
            model=model, messages=messages, stream=True, stream_options={"include_usage": True}
        )
    deltas = [chunk.choices[0].delta for chunk in chunks]
    content = "".join(delta.content or "" for delta in deltas)
    reasoning = "".join(getattr(delta, "reasoning_content", "") for delta in deltas)
    return content, reasoning, chunks[-1].choices[0].finish_reason, last.usage


both_ways = pytest.mark.parametrize("stream", [False, True])


@both_ways
def test_the_content_is_the_answer_alone_and_a_limit_shows(client, stream):
    content, reasoning, finish, usage = ask(client, "héllo", stream)
    assert (content, finish) == ("héllo", "stop")
    told = 'Hmm.\n\nLet me see.\n\nAction: echo({"text":"héllo"})\n\nObservation: héllo'
    assert reasoning.strip() == told
    assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens > 0
    assert ask(client, "again", stream)[::2] == ("best effort", "length")


def test_a_sub_agents_answer_and_a_retry_are_not_content(host):
    helper = Agent(ScriptedModel("a draft"), name="helper")
    model = ScriptedModel(call("helper", task="go"), Transient("busy", 0), "final")
    content, reasoning, *_ = ask(host(Agent(model, [helper])), "q", stream=True)
    assert content == "final"
    assert "a draft" in reasoning
    assert "final" not in reasoning


@both_ways
@pytest.mark.parametrize(("task", "status"), [("pay", "paused"), ("fail", "failed")])
def test_a_pause_or_a_failure_is_an_error_that_is_not_retried(client, stream, task, status):
    with pytest.raises(openai.APIError) as raised:
        ask(client, task, stream)
    [run] = client.get("api/runs").json()["runs"]
    assert (raised.value.code, raised.value.body["run_id"]) == (f"run_{status}", run["id"])
    assert run["status"] == status


@pytest.mark.parametrize("kind", ["native", "text", "cot", "network"])
def test_history_system_message_and_images_reach_the_model(host, kind):
    model = ScriptedModel(lambda _: "Final Answer: Oui")
    options = {"text": {"protocol": "text"}, "cot": {"strategy": "cot"}}.get(kind, {})
    agent = Agent(model, instructions="Be brief.", **options)
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    messages = [
        {"role": "system", "content": "Speak French."},
        {"role": "user", "content": "I am Ada."},
        {"role": "assistant", "content": "Bonjour."},
        {"role": "user", "content": [{"type": "text", "text": "Is it red?"}, image]},
    ]
    assert "Oui" in ask(host(Network(agent) if kind == "network" else agent), messages)[0]
    sent = model.requests[0].messages
    system = "".join(message.content for message in sent if message.role == "system")
    assert system.count("Be brief.") == system.count("Speak French.") == 1
    assert any("I am Ada." in message.content for message in sent)
    assert [i.url for m in sent for i in getattr(m, "images", ())] == [image["image_url"]["url"]]


def test_thoughts_come_as_they_are_written_and_silence_is_kept_alive(host):
    class Ponderer(ScriptedModel):
        async def reply(self, request, listener=None):
            listener("thought", "Well")
            await asyncio.Event().wait()

    body = {"messages": [{"role": "user", "content": "q"}], "stream": True}
    with host(Agent(Ponderer())).stream("POST", "v1/chat/completions", json=body) as reply:
        _, thought, comment = itertools.islice(filter(None, reply.iter_lines()), 3)
    assert '"reasoning_content":"Well"' in thought
    assert comment == ": keep-alive"


def test_with_several_agents_the_model_chooses(host):
    client = host(Agent(ScriptedModel("1"), name="one"), Agent(ScriptedModel("2"), name="two"))
    with official(client) as sdk:
        assert [model.id for model in sdk.models.list()] == ["one", "two"]
    assert ask(client, "q", model="two")[0] == "2"
    with pytest.raises(openai.NotFoundError, match="one, two"):
        ask(client, "q", model="three")


def test_hanging_up_cancels_the_run(client):
    body = {"messages": [{"role": "user", "content": "wait"}]}
    with pytest.raises(httpx.ReadTimeout):
        client.post("v1/chat/completions", json=body, timeout=0.5)
    with client.stream("POST", "v1/chat/completions", json=body | {"stream": True}) as reply:
        assert reply.status_code == 200
    runs = client.get("api/runs").json()["runs"]
    assert [client.rested(run["id"])["status"] for run in runs] == ["cancelled"] * 2
