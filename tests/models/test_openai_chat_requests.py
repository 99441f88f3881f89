"""What is sent, and how it changes when a server refuses it."""

import asyncio
import json
import random
import re

import pytest

from support.chat import ask, chat_server, chunk, completion, error, events
from thinkact.core.errors import ModelError
from thinkact.core.messages import Assistant, Call, Image, Observation, System, User
from thinkact.core.toolbox import ToolSpec
from thinkact.models import OpenAIChat, Request

CALLED = Assistant(calls=(Call("Python REPL", {"a": 1}, "call_0"),))
HISTORY = [System("Be brief."), User("q"), CALLED, Observation("", call_id="call_0"), User("And?")]
SCHEMA = {"type": "object", "properties": {"a": {"type": "object", "additionalProperties": True}}}
TOOLS = [ToolSpec("add", "Adds.", SCHEMA)]


@pytest.fixture
def connect(serve):
    def connect(*replies, **options):
        server = chat_server(serve, *replies)
        return OpenAIChat("m", base_url=server.url, **options), server.requests

    return connect


def refusing(offends, words, status=400):
    return lambda sent: error(status, words) if offends(sent.json) else "ok"


def roles(body):
    return [message["role"] for message in body["messages"]]


def test_little_is_sent_by_default(connect):
    model, sent = connect("ok")
    ask(model, grammar="root ::= 'a'", tool_choice="none")
    assert sent[0].json == {"model": "m", "messages": [{"role": "user", "content": "q"}]}


def test_the_users_settings_win(connect):
    model, sent = connect("ok", temperature=0, extra={"top_k": 3})
    ask(model, temperature=1, max_tokens=9, tools=TOOLS, tool_choice="none")
    expected = {"temperature": 0, "max_tokens": 9, "top_k": 3, "tool_choice": "none"}
    assert expected.items() <= sent[0].json.items()


def test_history_takes_a_form_that_servers_accept(connect):
    model, sent = connect("ok")
    picture = Image.from_bytes(b"png")
    seen = Observation(" ", tool="look", call_id="call_0", images=(picture,))
    ask(model, System("a"), System("b"), User("c"), System("d"), Assistant(), User(), CALLED, seen)
    *text, called, result, shown = sent[0].json["messages"]
    assert [(message["role"], message["content"]) for message in text] == [
        ("system", "a\n\nb"),
        ("user", "c\n\nd"),
        ("assistant", "(no reply)"),
        ("user", "(empty)"),
    ]
    assert called["tool_calls"][0]["function"] == {"name": "Python_REPL", "arguments": '{"a":1}'}
    assert result == {"role": "tool", "tool_call_id": "call_0", "content": "(no output)"}
    assert shown["content"][1] == {"type": "image_url", "image_url": {"url": picture.url}}


def test_a_request_may_be_megabytes_long(connect):
    model, sent = connect("ok")
    ask(model, User("x" * 3_000_000))
    assert len(sent[0].json["messages"][0]["content"]) == 3_000_000


REFUSALS = {
    "Unsupported parameter: 'stop' is not supported with this model.": lambda b: "stop" in b,
    "'temperature' does not support 0.5 with this model.": lambda b: "temperature" in b,
    "'max_tokens' is not supported. Use 'max_completion_tokens'.": lambda b: "max_tokens" in b,
    "Extra inputs are not permitted: stream_options": lambda b: "stream_options" in b,
    "Your organization must be verified to stream this model.": lambda b: "stream" in b,
    "This response_format type is unavailable now": lambda b: "response_format" in b,
    "invalid message content type: <nil>": lambda b: b["messages"][2]["content"] is None,
    "Missing `reasoning_content` field": lambda b: "reasoning_content" not in b["messages"][2],
    "Conversation roles must alternate user/assistant": lambda b: "system" in roles(b),
    "Unexpected role 'user' after role 'tool'": lambda b: roles(b)[-2:] == ["tool", "user"],
    'Unknown name "additionalProperties"': lambda b: "additionalProperties" in str(b),
    "Tool call id was call_0 but must be a-z, A-Z, 0-9, with a length of 9.": lambda b: (
        not re.search(r'"id": "([a-zA-Z0-9]{9})".*"tool_call_id": "\1"', json.dumps(b))
    ),
}


@pytest.mark.parametrize("words", REFUSALS)
def test_a_refusal_is_learned_once_for_all_instances(connect, words):
    model, sent = connect(refusing(REFUSALS[words], words), stream=True)
    wishes = {"stop": ["Observation:"], "temperature": 0.5, "max_tokens": 9, "schema": SCHEMA}
    for instance in model, OpenAIChat("m", base_url=model.base_url, stream=True):
        assert ask(instance, *HISTORY, tools=TOOLS, **wishes).message.content == "ok"
    *refused, accepted, second = (request.json for request in sent)
    assert refused
    assert second == accepted
    assert second.get("max_tokens", second.get("max_completion_tokens")) == 9


def test_many_runs_learn_at_once_and_the_user_is_warned_once(connect, caplog):
    model, _ = connect(refusing(lambda body: "top_p" in body, "Unknown field topP"), top_p=0.5)

    async def many():
        return await asyncio.gather(*(model.reply(Request([User("q")])) for _ in range(20)))

    assert {reply.message.content for reply in asyncio.run(many())} == {"ok"}
    assert ["top_p" in record.getMessage() for record in caplog.records] == [True]


def test_a_guess_that_does_not_help_is_not_kept(connect):
    model, sent = connect(*[error(400, "Please stop that")] * 2, "ok")
    with pytest.raises(ModelError, match="Please stop"):
        ask(model, stop=["x"])
    ask(model, stop=["x"])
    assert ["stop" in request.json for request in sent] == [True, False, True]


def test_a_value_out_of_range_does_not_ban_the_field(connect):
    too_hot = refusing(lambda b: b.get("temperature", 0) > 2, "temperature must be at most 2")
    model, sent = connect(too_hot)
    ask(model, temperature=3)
    ask(model, temperature=1)
    assert [request.json.get("temperature") for request in sent] == [3, None, 1]


@pytest.mark.parametrize("message", [{"reasoning": "Next, the"}, {"content": "<think>Next, the"}])
def test_stop_is_dropped_once_it_fires_inside_reasoning(connect, message):
    model, sent = connect(completion(message))
    ask(model, stop=["Observation:"])
    ask(model, stop=["Observation:"])
    assert ["stop" in request.json for request in sent] == [True, False]


def test_signed_reasoning_goes_back_untouched_and_only_to_its_origin(connect):
    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    block = {"type": "reasoning.text", "index": 0}
    stream = events(
        *[chunk({"reasoning": "ha", "reasoning_details": [block | {"text": "ha"}]})] * 2,
        chunk({"reasoning_details": [block | {"signature": "s"}]}),
        chunk({"tool_calls": [{"id": "1", "function": {"name": "a", "arguments": "{}"}}]}),
        chunk({"tool_calls": [signed]}, "stop"),
    )
    (model, sent), (other, sent_elsewhere) = connect(stream), connect("ok")
    history = User("q"), ask(model).message, Observation("1", call_id="1")
    ask(model, *history)
    ask(other, *history)
    replayed = sent[1].json["messages"][1]
    assert replayed["reasoning"] == "haha"
    assert replayed["reasoning_details"] == [block | {"text": "haha", "signature": "s"}]
    assert signed.items() <= replayed["tool_calls"][0].items()
    assert not re.search(b"haha|c2ln", sent_elsewhere[0].body)


def test_reasoning_is_stripped_for_a_server_that_rejects_it(connect):
    rejects = refusing(lambda b: "hm" in str(b), "property 'reasoning_content' is unsupported")
    model, _ = connect(completion({"content": "a", "reasoning_content": "hm"}), rejects)
    assert ask(model, User("q"), ask(model).message, User("And?")).message.content == "ok"


def test_a_conversation_is_sent_the_same_with_and_without_its_memo(connect):
    model, sent = connect("ok")
    rng, memo, messages = random.Random(0), {}, [System("s")]
    for turn in range(80):
        kinds = rng.choices([Assistant, User, Observation, System], [4, 2, 2, 1], k=turn % 3)
        messages += [kind(str(turn)) for kind in kinds]
        if rng.random() < 0.1:
            messages[rng.randrange(len(messages))] = User("edited")
        tools = rng.choice([TOOLS, ()])
        ask(model, *messages, tools=tools, memo=memo)
        ask(model, *messages, tools=tools)
        assert sent[-2].body == sent[-1].body
