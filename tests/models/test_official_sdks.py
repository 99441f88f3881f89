"""What we send must fit the providers' own types, and their clients must read our stand-ins."""

import collections.abc
import types
import typing

import anthropic
import openai
import pytest
from anthropic.types import message_create_params
from openai.types.chat import completion_create_params
from openai.types.responses import response_create_params
from typing_extensions import get_type_hints, is_typeddict

from support.anthropic_server import anthropic_server, thinking
from support.chat import ask, chat_server
from support.responses_server import reasoning, responses_server, said
from thinkact.core.messages import Call, Image, Observation, System, User
from thinkact.core.toolbox import ToolSpec
from thinkact.models import Anthropic, OpenAIChat, OpenAIResponses

ADD = Call("add", {"a": 1})
SCHEMA = {"type": "object", "properties": {"a": {"type": "integer"}}, "required": ["a"]}
IMAGES = Image.from_bytes(b"png"), Image("https://example.com/a.png")
APIS = {
    "chat": (OpenAIChat, chat_server, [ADD], completion_create_params.CompletionCreateParams),
    "responses": (
        OpenAIResponses,
        responses_server,
        [reasoning("hm"), said("So", phase="commentary"), ADD],
        response_create_params.ResponseCreateParams,
    ),
    "messages": (
        Anthropic,
        anthropic_server,
        [thinking("hm"), {"type": "redacted_thinking", "data": "x"}, "So", ADD],
        message_create_params.MessageCreateParams,
    ),
}


def fits(value, kind):
    """Unlike the SDKs, which pass anything on, this allows no field that a type does not list."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, option) for option in arguments)
    if origin is typing.Literal:
        return value in arguments
    if is_typeddict(kind):
        fields = get_type_hints(kind, include_extras=True)
        required = {name for name in fields if typing.get_origin(fields[name]) is typing.Required}
        if not (isinstance(value, dict) and required <= value.keys() <= fields.keys()):
            return False
        return all(fits(item, fields[name]) for name, item in value.items())
    if origin in (dict, collections.abc.Mapping):
        return isinstance(value, dict) and all(fits(item, arguments[1]) for item in value.values())
    if origin:
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return isinstance(value, int | float if kind is float else kind)


def misspellings(value):
    """The value with one key changed, for each key outside the free-form parts."""
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from ([*value[:index], bad, *value[index + 1 :]] for bad in misspellings(item))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield {name + "x" * (name == key): one for name, one in value.items()}
            if item not in (SCHEMA, ADD.args):
                yield from (value | {key: bad} for bad in misspellings(item))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_requests_fit_the_official_types(serve, api, stream):
    adapter, stand_in, step, params = APIS[api]
    server = stand_in(serve, step)
    model, tools = adapter("m", base_url=server.url, stream=stream), [ToolSpec("add", "+", SCHEMA)]
    history = [System("Be brief."), User("q", IMAGES)]
    reply = ask(model, *history, tools=tools, temperature=0, max_tokens=99, stop=["End"]).message
    history += reply, Observation("no", "add", reply.calls[0].id, "error", images=IMAGES), User("?")
    ask(model, *history, tools=tools, tool_choice="none")
    ask(model, *history, schema=SCHEMA)
    assert [fits(request.json, params) for request in server.requests] == [True] * 3
    if stream:
        assert not any(fits(bad, params) for bad in misspellings(server.requests[0].json))


def test_anthropics_client_reads_the_stand_in(serve):
    server = anthropic_server(serve, [thinking("hm"), "So", ADD])
    request = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "q"}]}
    with anthropic.Anthropic(base_url=server.url, api_key="k") as client:
        whole = client.messages.create(**request)
        with client.messages.stream(**request) as stream:
            streamed = stream.get_final_message()
    for message in whole, streamed:
        thought, text, call = message.content
        assert (thought.signature, text.text, call.input) == ("signed hm", "So", ADD.args)
        assert (message.stop_reason, message.usage.output_tokens) == ("tool_use", 5)
    ask(Anthropic("m", base_url=server.url, api_key="k"))
    theirs, ours = server.requests[0].headers, server.requests[-1].headers
    assert all(ours[name] == theirs[name] for name in ("anthropic-version", "authorization"))


def test_openais_client_reads_the_stand_in(serve):
    server = responses_server(serve, [reasoning("hm"), "So", ADD])
    with openai.OpenAI(base_url=server.url, api_key="k") as client:
        whole = client.responses.create(model="m", input="q")
        with client.responses.stream(model="m", input="q") as stream:
            streamed = stream.get_final_response()
    for response in whole, streamed:
        assert (response.output_text, response.output[2].arguments) == ("So", '{"a": 1}')
        assert response.usage.input_tokens_details.cached_tokens == 4
