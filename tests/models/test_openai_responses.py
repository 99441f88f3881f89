import pytest
from msgspec import structs

from support.chat import ask
from support.loopback import Response
from support.responses_server import USAGE, reasoning, response, responses_server, said
from support.script import failure, named_events, recorded
from thinkact import Agent
from thinkact.core.errors import ModelError, Overflow, Transient
from thinkact.core.messages import Call, User
from thinkact.core.usage import Tokens
from thinkact.models import OpenAIChat, OpenAIResponses
from thinkact.models.resolve import resolve_model

both_ways = pytest.mark.parametrize("stream", [False, True])


def add(a: int, b: int = 0) -> int:
    """Adds."""
    return a + b


def model(server, **options):
    return OpenAIResponses("m", base_url=server.url, **options)


RECORDED = {
    "error-400-context-length": Overflow,
    "error-401": ModelError,
    "parallel-tool-calls": lambda r: len(r.message.calls) == 2 and r.tokens is None,
    "stream-text": lambda r: r.message.content and r.tokens,
    "stream-tool-call-reasoning": lambda r: r.message.calls[0].args == {"result": 6666},
    "tool-call-reasoning": lambda r: r.message.native and r.tokens == Tokens(50, 81),
}


@pytest.mark.parametrize("name", RECORDED)
def test_recordings_of_the_real_server(serve, name):
    answer, expected = recorded(f"openai-responses--openai--{name}"), RECORDED[name]
    gpt = model(serve(lambda _: answer))
    if isinstance(expected, type):
        with pytest.raises(ModelError) as raised:
            ask(gpt)
        assert raised.type is expected
    else:
        assert expected(ask(gpt))


def test_the_host_decides_what_openai_means(monkeypatch):
    assert type(resolve_model("openai:m")) is OpenAIChat
    assert type(resolve_model("openai-responses:m")) is OpenAIResponses
    monkeypatch.delenv("OPENAI_BASE_URL")
    assert type(resolve_model("openai:m")) is OpenAIResponses
    assert type(resolve_model("openai-chat:m")) is OpenAIChat


@both_ways
def test_a_run_sends_reasoning_and_phase_back(serve, stream):
    step = [reasoning("hm"), said("Adding.", phase="commentary"), Call("add", {"a": 3})]
    server = responses_server(serve, step, [said("So", phase="commentary"), final("3")])
    assert Agent(model(server, stream=stream), tools=[add]).run("q").answer == "3"
    body = server.requests[1].json
    assert (body["store"], body["tools"][0]["strict"]) == (False, False)
    assert body["input"][-4:-2] == [
        reasoning("hm"),
        {"role": "assistant", "content": "Adding.", "phase": "commentary"},
    ]


def final(text):
    return said(text, phase="final_answer")


@both_ways
def test_what_is_heard_is_what_is_returned(serve, stream):
    server, heard = responses_server(serve, [reasoning("hm"), "One", "Two"]), {}
    reply = ask(
        model(server, stream=stream),
        listener=lambda kind, text: heard.update({kind: heard.get(kind, "") + text}),
    )
    assert heard == {"thought": "hm", "text": "One\n\nTwo"}
    assert heard == {"thought": reply.message.reasoning, "text": reply.message.content}


def test_reasoning_that_cannot_be_used_is_left_out(serve):
    bare = {"type": "reasoning", "id": "rs_2", "summary": []}
    foreign = reasoning("") | {"encrypted_content": "of another account"}
    server = responses_server(serve, [bare, "a"], [reasoning("hm"), "b"], [foreign, "c"], "ok")
    first, second, third = (ask(model(server)).message for _ in range(3))
    for message in first, structs.replace(second, content=""), third:
        assert ask(model(server), User("q"), message, User("more")).message.content == "ok"
    assert len(server.requests) == 7


def test_settings_take_this_apis_names_and_refused_ones_are_dropped(serve):
    refusal = failure(400, "invalid_request_error", "Unsupported parameter", param="temperature")
    server = responses_server(serve, refusal, "ok")
    gpt = model(server, seed=1, extra={"reasoning_effort": "low"})
    ask(gpt, stop=["End"], temperature=0, max_tokens=1)
    body = server.requests[1].json
    assert body.keys() == {"model", "store", "max_output_tokens", "reasoning", "input"}


@both_ways
def test_incomplete_refused_and_failed_responses(serve, stream):
    def read(*arguments, **fields):
        return ask(model(responses_server(serve, response(*arguments, stream=stream, **fields))))

    call = {"type": "function_call", "id": "f", "call_id": "c", "name": "add", "arguments": '{"a'}
    usage = USAGE | {"input_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 3}}
    cut = read([call], "incomplete", usage=usage)
    assert cut.cut_off and cut.message.calls[0].problem and cut.tokens == Tokens(10, 5, 4, 3)
    filtered = read([said("x")], "incomplete", incomplete_details={"reason": "content_filter"})
    assert "filter" in filtered.message.problem
    assert (
        "No." in read([said("", content=[{"type": "refusal", "refusal": "No."}])]).message.problem
    )
    kinds = {"server_error": Transient, "rate_limit_exceeded": Transient}
    kinds |= {"invalid_image": ModelError, "context_length_exceeded": Overflow}
    for code, kind in kinds.items():
        with pytest.raises(ModelError) as raised:
            read([], "failed", error={"code": code, "message": "It failed."})
        assert raised.type is kind


def test_a_broken_stream_is_tried_again(serve):
    added = {"type": "response.output_item.added", "output_index": 0, "item": said("")}
    error = {"type": "error", "code": "server_error", "message": "Oops"}
    for answer in named_events([added]), named_events([added, error]), Response({"id": "x"}):
        with pytest.raises(Transient):
            ask(model(responses_server(serve, answer)))


def test_hidden_reasoning_may_outlast_the_stall_limit(serve):
    def slowly(events):
        for event in events:
            yield event
            if "output_item.added" in event and "rs_1" in event:
                server.closing.wait(0.8)

    answer = response([reasoning(""), said("ok")], stream=True)
    answer.body = slowly(answer.body)
    server = responses_server(serve, answer)
    assert ask(model(server, stall_seconds=0.4)).message.content == "ok"
