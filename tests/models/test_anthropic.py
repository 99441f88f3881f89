import json

import msgspec
import pytest

from support.anthropic_server import anthropic_server, message, thinking
from support.chat import ask
from support.loopback import Response
from support.script import failure, named_event, named_events, recorded
from thinkact import Agent
from thinkact.core.errors import ModelError, Overflow, Transient
from thinkact.core.messages import Assistant, Call, Observation, System, User
from thinkact.core.usage import Tokens
from thinkact.models import Anthropic

both_ways = pytest.mark.parametrize("stream", [False, True])
ADD = Call("add", {"a": 1, "b": 2})
SEARCH = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {"query": "q"}}
UNBOUND = "Invalid `signature` in `thinking` block. Set `prefix_mismatch_behavior` to drop_block."


def add(a: int, b: int) -> int:
    """Adds."""
    return a + b


def model(server, **options):
    return Anthropic("m", base_url=server.url, **options)


def refusal(words):
    return failure(400, "invalid_request_error", words)


RECORDED = {
    "error-400-context-length": Overflow,
    "error-401": ModelError,
    "redacted-thinking": lambda r: r.message.native and r.tokens == Tokens(92, 196),
    "stream-parallel-tool-calls": lambda r: [c.args for c in r.message.calls] == [{}, {}],
    "stream-tool-call-thinking": lambda r: r.message.reasoning and r.tokens == Tokens(598, 92),
    "tool-call-thinking": lambda r: r.message.calls[0].name == "get_user_country",
}


@pytest.mark.parametrize("name", RECORDED)
def test_recordings_of_the_real_server(serve, name):
    response = recorded(f"anthropic-messages--anthropic--{name}")
    claude, expected = model(server := serve(lambda _: response)), RECORDED[name]
    if isinstance(expected, type):
        with pytest.raises(ModelError) as raised:
            ask(claude)
        assert raised.type is expected
        return
    reply = ask(claude)
    assert expected(reply)
    ask(claude, User("q"), reply.message, User("more"))
    for block in server.requests[1].json["messages"][1]["content"]:
        assert block.get("signature", block.get("data", "")) in response.body
        assert block.get("signature") or block["type"] != "thinking"


@both_ways
def test_a_run_sends_blocks_back_in_their_order(serve, stream):
    server = anthropic_server(serve, [thinking(""), "One", thinking("hm"), "Two", ADD], "3")
    assert Agent(model(server, stream=stream), tools=[add]).run("q").answer == "3"
    sent = server.requests[1].json["messages"][1]["content"]
    assert [block.get("text", block) for block in sent[:4]] == [
        *(thinking(""), "One", thinking("hm"), "Two")
    ]


def test_edits_win_over_what_came_and_signatures_stay_at_their_origin(serve):
    server = anthropic_server(serve, [thinking("hm"), "secret", ADD, ADD], "ok")
    came = msgspec.json.decode(msgspec.json.encode(ask(model(server)).message), type=Assistant)
    edited = msgspec.structs.replace(came, content="***", calls=(Call("add", id="f.add:0"),))
    history = User("q"), edited, Observation(" ", call_id="f.add:0", outcome="error")
    ask(model(server), *history)
    thought, text, call = server.requests[1].json["messages"][1]["content"]
    assert (thought, text["text"], call["input"]) == (thinking("hm"), "***", {})
    ask(Anthropic("other", base_url=server.url), *history)
    assert b"signed" not in server.requests[2].body


def test_awkward_histories_are_accepted(serve):
    server = anthropic_server(serve, "ok")
    history = System(" "), Assistant(""), User(""), System("note"), Assistant("so far")
    assert ask(model(server), *history, stop=["\n", "End"], temperature=0).message.content == "ok"
    assert [request.json["stop_sequences"] for request in server.requests] == [["End"]]


@pytest.mark.parametrize("suffix", ["", "/", "/v1", "/v1/", "/v1/messages"])
def test_address_and_key(serve, monkeypatch, suffix):
    server = anthropic_server(serve, "ok")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url + suffix)
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-test")
    assert Agent("anthropic:m").run("q").answer == "ok"
    request = server.requests[0]
    assert (request.path, request.headers["authorization"]) == ("/v1/messages", "Bearer sk-test")


@both_ways
def test_input_counts_what_was_cached(serve, stream):
    usage = {"input_tokens": 1, "output_tokens": 2}
    usage |= {"cache_read_input_tokens": 10, "cache_creation_input_tokens": 100}
    server = anthropic_server(serve, message([], stream=stream, usage=usage))
    assert ask(model(server), System("s"), User("q")).tokens == Tokens(111, 2, 10, 100)
    body = server.requests[0].json
    assert body["cache_control"] == body["system"][0]["cache_control"] == {"type": "ephemeral"}


def test_refused_settings_are_learned_once(serve):
    def answer(request):
        if (limit := request.json["max_tokens"]) > 8192:
            return refusal(f"max_tokens: {limit} > 8192, the most output tokens for m-20241022")
        if "budget_tokens" in request.json["thinking"]:
            return refusal('"thinking.type.enabled" is not supported. Use "thinking.type.adaptive"')
        return "ok"

    server = anthropic_server(serve, answer)
    extra = {"thinking": {"type": "enabled", "budget_tokens": 2000}}
    for _ in range(2):
        ask(model(server, temperature=0.5, extra=extra))
    assert len(server.requests) == 5
    body = server.requests[-1].json
    assert (body["max_tokens"], body["thinking"]) == (8192, {"type": "adaptive"})


def test_the_default_limit_gives_way_to_the_history(serve):
    words = "input length and `max_tokens` exceed context limit: 190000 + 64000 > 200000"
    server = anthropic_server(serve, refusal(words), "ok")
    assert ask(model(server)).message.content == "ok"
    assert server.requests[1].json["max_tokens"] == 10_000


def test_thinking_that_is_bound_to_an_edited_prefix_may_be_dropped(serve):
    server = anthropic_server(serve, [thinking("hm"), "a"], refusal(UNBOUND), "ok")
    claude = model(server, headers={"Anthropic-Beta": "mine"})
    history = User("edited"), ask(claude).message, User("more")
    ask(claude, *history), ask(claude, *history)
    for request in server.requests[2:]:
        assert request.json["thinking"]["block_binding"]["prefix_mismatch_behavior"] == "drop_block"
        assert request.headers["anthropic-beta"] == "mine,thinking-binding-controls-2026-08-01"


def test_a_bad_signature_costs_only_its_own_conversation_the_thinking(serve):
    server = anthropic_server(serve, [thinking("hm") | {"signature": "x"}, "a"], "ok")
    claude, memo = model(server), {}
    history = User("q"), ask(claude).message, User("more")
    for each in memo, memo, {}:
        ask(claude, *history, memo=each)
    sent = [b"signature" in request.body for request in server.requests[1:]]
    assert sent == [True, False, False, True, False]


@both_ways
def test_a_paused_turn_goes_on(serve, stream):
    paused = message([{"type": "text", "text": "A "}, SEARCH], "pause_turn", stream=stream)
    server = anthropic_server(serve, paused, paused, "B")
    hosted = {"type": "web_search_20250305", "name": "web_search"}
    reply = ask(model(server, stream=stream, extra={"tools": [hosted]}))
    assert (reply.message.content, reply.tokens) == ("A A B", Tokens(30, 15, 12))
    assert server.requests[1].json["messages"][-1]["content"][-1] == SEARCH
    with pytest.raises(ModelError, match="paused"):
        ask(model(anthropic_server(serve, paused)))


@both_ways
@pytest.mark.parametrize("stop", ["refusal", "schema_enforcement_failed"])
def test_a_discarded_reply_runs_no_tools(serve, stream, stop):
    call = {"type": "tool_use", "id": "t", "name": "add", "input": ADD.args}
    reply = ask(model(anthropic_server(serve, message([call], stop, stream=stream))))
    assert reply.message.problem and not reply.message.calls and reply.tokens


@pytest.mark.parametrize("stop", ["max_tokens", "model_context_window_exceeded"])
def test_a_call_that_was_cut_off(serve, stop):
    call = {"type": "tool_use", "id": "t", "name": "add", "input": '{"a": 1'}
    reply = ask(model(anthropic_server(serve, message([call], stop, stream=True))))
    assert reply.cut_off and "cut off" in reply.message.calls[0].problem


def test_overload_passes_but_a_spending_limit_does_not(serve):
    start = {"type": "content_block_start", "index": 0, "content_block": thinking("hm")}
    overload = failure(529, "overloaded_error", "Overloaded")
    for response in overload, named_events([start, overload.body]), named_events([start]):
        with pytest.raises(Transient):
            ask(model(anthropic_server(serve, response)))
    details = {"error_code": "enforced_spend_limit_reached"}
    with pytest.raises(ModelError, match="spending limit"):
        ask(model(anthropic_server(serve, failure(429, "rate_limit_error", "No", details=details))))


@pytest.mark.parametrize(
    ("block", "limit"), [(thinking(""), "timeout"), ({"type": "text", "text": ""}, "stall_seconds")]
)
def test_only_silent_work_may_outlast_the_stall_limit(serve, block, limit):
    def stream():
        yield named_event({"type": "content_block_start", "index": 0, "content_block": block})
        server.closing.wait()

    server = serve(lambda _: Response(stream(), content_type="text/event-stream"))
    limits = {"timeout": 600, "stall_seconds": 600, limit: 0.5}
    with pytest.raises(Transient, match=f"{limit}=0.5"):
        ask(model(server, **limits))


def test_a_schema_is_closed_or_else_left_out(serve):
    server = anthropic_server(serve, "{}")
    bounded = {"type": "object", "properties": {"minimum": {"type": "integer", "minimum": 1}}}
    ask(model(server, extra={"output_config": {"effort": "low"}}), schema=bounded)
    ask(model(server), schema={"type": "object", "additionalProperties": {"type": "string"}})
    config = server.requests[0].json["output_config"]
    assert config["effort"] == "low"
    assert json.dumps(config["format"]["schema"]) == (
        '{"type": "object", "properties": {"minimum": {"type": "integer"}}, '
        '"additionalProperties": false}'
    )
    assert "output_config" not in server.requests[1].json
