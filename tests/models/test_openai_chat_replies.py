"""What servers send, and what is read from it."""

import json
import random

import pytest

from support.chat import ask, chat_server, chunk, completion, error, event, events
from support.loopback import Response
from support.shared import shared
from thinkact.core.errors import ModelError, Overflow, Transient
from thinkact.core.messages import Call
from thinkact.core.usage import Tokens
from thinkact.models import OpenAIChat

SSE = "text/event-stream"


@pytest.fixture
def read(serve):
    def read(response, **options):
        return ask(OpenAIChat("m", base_url=chat_server(serve, response).url), **options)

    return read


def part(name=None, arguments=None, **labels):
    return chunk({"tool_calls": [{**labels, "function": {"name": name, "arguments": arguments}}]})


A, B = Call("a", {"x": 1}, "1"), Call("b", {"y": 2}, "2")
X, Y = '{"x": 1}', '{"y": 2}'
STREAMED_CALLS = {
    "no index": (
        [part("a", X[:3], id="1"), part("b", Y[:3], id="2"), part(None, X[3:], id="1"),
         part(None, Y[3:5], id="2"), part(None, Y[5:])],
        [A, B],
    ),
    "one index, new id": ([part("a", X, id="1", index=0), part("b", Y, id="2", index=0)], [A, B]),
    "one index, no ids": (
        [part("a", X, index=0), part("b", Y, index=0), part("", X, index=0)],
        [Call("a", A.args), Call("b", B.args), Call("b", A.args)],
    ),
    "one id twice": (
        [part("a", X, id="1", index=0), part("b", Y, id="1", index=1)],
        [A, Call("b", B.args, "1")],
    ),
    "name and id repeated": ([part("a", X[:3], id="1"), part("a", X[3:], id="1")], [A]),
    "name split": ([part("get_", id="1"), part("it", X)], [Call("get_it", A.args, "1")]),
    "name and id late": ([part("", X, index=0), part("a", id="1", index=0)], [A]),
    "call sent again": ([part("a", X[:3], id="1"), part(None, X[3:]), part("a", X, id="1")], [A]),
    "opened with {}": ([part("a", "{}", id="1"), part(None, X)], [A]),
    "blank finish reason": ([chunk({}, ""), part("a", X, id="1")], [A]),
    "arguments as an object": ([part("a", A.args, id="1")], [A]),
    "arguments encoded twice": ([part("a", json.dumps(X), id="1")], [A]),
    "no arguments": ([part("a", "", id="1")], [Call("a", {}, "1")]),
    "control tokens": ([part("a<|channel|>commentary", X, id="1")], [A]),
    "no choices, no delta": ([{"choices": []}, {"choices": [{}]}, part("a", X, id="1")], [A]),
}  # fmt: skip


@pytest.mark.parametrize("case", STREAMED_CALLS)
def test_streamed_calls_are_put_together(read, case):
    chunks, calls = STREAMED_CALLS[case]
    assert list(read(events(*chunks, chunk({}, "stop"))).message.calls) == calls


@pytest.mark.parametrize(
    ("arguments", "finish", "told"),
    [
        ('{"x": "abc', "stop", "cut off"),
        ('{"x": 1, "y": ', "tool_calls", "cut off"),
        ("", "length", "cut off"),
        ("{'x': 1}", "stop", "not valid JSON"),
        ('{"x": 1}}', "stop", "not valid JSON"),
        ("[1]", "stop", "must be a JSON object"),
        ('{"x": NaN}', "stop", "not a JSON number"),
        pytest.param('{"x": ' + "9" * 5000 + "}", "stop", "too many digits", id="long"),
        pytest.param('{"x":' * 100 + "1" + "}" * 100, "stop", "nested", id="deep"),
        pytest.param('{"x":' * 100_000, "stop", "nested", id="bottomless"),
    ],
)
def test_broken_arguments_are_reported_and_never_repaired(read, arguments, finish, told):
    (call,) = read(events(part("a", arguments), chunk({}, finish))).message.calls
    assert call.args == {}
    assert told in call.problem


def test_the_last_usage_counts_and_thinking_is_output(read):
    totals = [{"prompt_tokens": 7, "completion_tokens": n, "total_tokens": 20 + n} for n in (1, 2)]
    stream = events(*(chunk({"content": "a"}) | {"usage": usage} for usage in totals), "[DONE]")
    assert read(stream).tokens == Tokens(7, 15)
    assert read(completion({"content": "a"}, usage=None)).tokens is None


@pytest.mark.parametrize(
    ("response", "told"),
    [
        (completion({"content": None, "refusal": "Not that."}), "Not that."),
        (completion({"content": "The fir"}, "content_filter"), "content filter"),
        (completion({}, "function_call_filter: MALFORMED_FUNCTION_CALL"), "malformed"),
        (error(400, "No such tool", code="tool_use_failed"), "No such tool"),
    ],
)
def test_a_slip_or_a_refusal_is_a_problem_for_the_model(read, response, told):
    message = read(response).message
    assert told in message.problem
    assert not message.content


def test_a_line_may_be_megabytes_long(read):
    text = "é" * 500_000
    assert read(events(chunk({"content": text}, "stop"))).message.content == text


def test_halves_of_surrogate_pairs_are_joined_or_replaced(read):
    heard = []
    pieces = [chunk({"content": text}) for text in ("a\ud83d", "\ude00b\udc00")]
    stream = events(*pieces, part("a", '{"x": "\\ud83d"}'), "[DONE]")
    message = read(stream, listener=lambda _, piece: heard.append(piece)).message
    assert message.content == "".join(heard) == "a😀b\ufffd"
    assert message.calls[0].args == {"x": "\ufffd"}


def test_any_framing_and_chunking_reads_the_same(serve):
    def respond(request):
        rng = random.Random(request.json["seed"])
        end = rng.choice(["\n", "\r\n", "\r"])
        noise = [": alive\n\n", "data:\n\n", "data: : alive\n\n", "id: 4\nretry: 9\n\n", "\n", ""]
        text = rng.choice(["", "\ufeff"])
        for data in chunks:
            lines = json.dumps(data, ensure_ascii=False, indent=rng.choice([None, 0])).split("\n")
            text += "".join(f"data:{rng.choice(['', ' '])}{line}\n" for line in lines)
            text += "\n" + rng.choice(noise)
        body = (text + "data: [DONE]" + rng.choice(["", "\n\n"])).replace("\n", end).encode()
        cuts = sorted(rng.sample(range(len(body)), rng.choice([1, 10, 200])))
        pieces = [body[start:stop] for start, stop in zip([0, *cuts], [*cuts, None], strict=True)]
        return Response(paced(pieces), content_type=SSE)

    def paced(pieces):
        for piece in pieces:
            server.closing.wait(0.0001)  # or they would arrive as one
            yield piece

    chunks = [chunk({"reasoning": "hm…"}), chunk({"content": "😀\u2028data: x\n"})]
    chunks += part("a", X[:4], id="1", index=0), part(None, X[4:], index=0)
    server = chat_server(serve, respond)
    for seed in range(60):
        message = ask(OpenAIChat("m", base_url=server.url, seed=seed)).message
        assert (message.reasoning, message.content) == ("hm…", "😀\u2028data: x\n"), seed
        assert message.calls == (A,), seed


def test_a_reply_is_read_by_its_type_whatever_was_asked(read):
    heard = []
    read(completion({"content": "whole"}), listener=lambda *piece: heard.append(piece))
    assert heard == [("text", "whole")]
    stream = Response(event(chunk({"content": "streamed"}, "stop")), content_type=SSE)
    assert read(stream).message.content == "streamed"


RECORDED = {
    "deepseek--error-400-context-length": Overflow,
    "deepseek--stream-tool-call": lambda r: r.message.calls[0].args and r.tokens == Tokens(348, 65),
    "gemini--tool-call-empty-id": lambda r: r.message.calls == (Call("get_current_time"),),
    "groq--error-400-tool-use-failed": lambda r: "missing properties" in r.message.problem,
    "groq--stream-error-tool-use-failed": lambda r: "invalid_param" in r.message.problem,
    "groq--tool-call-reasoning": lambda r: r.message.reasoning.startswith("We need"),
    "huggingface--truncated-reasoning": lambda r: r.cut_off,
    "mistral--error-401": ModelError,
    "mistral--parallel-tool-calls": lambda r: len(r.message.calls) == 3,
    "mistral--stream-thinking": lambda r: r.message.content == "144" and r.message.reasoning,
    "ollama--error-400-context-length": Overflow,
    "ollama--stream-tool-call-reasoning": lambda r: r.message.calls[0].name == "weather",
    "openai--error-404-model": ModelError,
    "openai--stream-parallel-tool-calls": lambda r: len(r.message.calls) == 2,
    "openai--stream-text": lambda r: r.message.content and r.tokens == Tokens(78, 9),
    "openai--tool-call": lambda r: r.message.calls[0].args == {"city": "Paris"},
    "openrouter--error-429": Transient,
    "openrouter--stream-error": lambda r: r.cut_off and r.tokens == Tokens(43, 10),
    "openrouter--stream-reasoning": lambda r: r.message.content == "2 + 2 = 4",
}


@pytest.mark.parametrize("name", RECORDED)
def test_recordings_of_real_servers(read, name):
    recording = json.loads(shared(f"cases/wire/openai-chat--{name}.json").read_bytes())
    response = Response(recording["body"], recording["status"], recording["content_type"])
    expected = RECORDED[name]
    if isinstance(expected, type):
        with pytest.raises(ModelError) as raised:
            read(response)
        assert raised.type is expected
    else:
        assert expected(read(response))
