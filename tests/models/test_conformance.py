"""What every adapter for a server must do, seen through `Agent` over real HTTP."""

import asyncio
import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

import pytest

from support import anthropic_server as anthropic
from support import chat
from support import ollama_server as ollama
from support import responses_server as responses
from thinkact import Agent, Limits, RunFailed, models
from thinkact.core.events import ModelRetried, TextDelta
from thinkact.core.messages import Call, Image

PICTURE = Image.from_bytes(b"a picture in the task")
CHART = Image.from_bytes(b"a picture from a tool")
CHAT_USAGE = chat.USAGE | {"prompt_tokens_details": {"cached_tokens": 4}}


@dataclass
class Adapter:
    model: Callable
    key_variable: str
    server: Callable
    says: Callable
    """A response with this text, 10 tokens read of which 4 cached, and 5 written."""
    name: str = "m"


def chat_says(text, *, stream, cut_off=False):
    finish = "length" if cut_off else "stop"
    if not stream:
        return chat.completion({"content": text}, finish, CHAT_USAGE)
    pieces = (chat.chunk({"content": piece}) for piece in (text[:2], text[2:]))
    usage = {"choices": [], "usage": CHAT_USAGE}
    return chat.events(*pieces, chat.chunk({}, finish), usage, "[DONE]")


def anthropic_says(text, *, stream, cut_off=False):
    stop = "max_tokens" if cut_off else "end_turn"
    return anthropic.message([{"type": "text", "text": text}], stop, stream=stream)


def responses_says(text, *, stream, cut_off=False):
    ending = {"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}}
    return responses.response([responses.said(text)], stream=stream, **ending if cut_off else {})


def ollama_says(text, *, stream, cut_off=False):
    return ollama.chat([text], "length" if cut_off else "stop", stream=stream)


ADAPTERS = {
    "OpenAIChat": ("OPENAI_API_KEY", chat.chat_server, chat_says),
    "OpenAIResponses": ("OPENAI_API_KEY", responses.responses_server, responses_says),
    "Anthropic": ("ANTHROPIC_API_KEY", anthropic.anthropic_server, anthropic_says),
    "Ollama": ("OLLAMA_API_KEY", ollama.ollama_server, ollama_says),
    "HuggingFace": ("HF_TOKEN", chat.chat_server, chat_says),
    "LiteLLM": ("OPENAI_API_KEY", chat.chat_server, chat_says, "openai/m"),
}
both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


@pytest.fixture(params=ADAPTERS)
def adapter(request):
    return Adapter(getattr(models, request.param), *ADAPTERS[request.param])


@pytest.fixture
def scripted(adapter, serve):
    """An agent on a server with these replies, and a function for the bodies that it was sent."""

    def start(*replies, stream=None, **options):
        server = adapter.server(serve, *replies)
        model = adapter.model(adapter.name, base_url=server.url, api_key="sk-secret", stream=stream)

        def sent():
            return [one for one in server.requests if one.path != "/api/show"]

        return Agent(model, [add, draw, read], **options), sent

    return start


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def draw() -> Image:
    """Draws a chart."""
    return CHART


def read() -> str:
    """Reads a long document."""
    return "many words " * 2000


def first_half(response):
    pieces = list(response.body)
    ending = next(n for n, piece in enumerate(pieces) if "half" in piece)
    return replace(response, body=tuple(pieces[: ending + 1]))


@both_ways
def test_an_answer_comes_with_its_usage(adapter, scripted, stream):
    agent, sent = scripted(adapter.says("Pärís 🗼", stream=stream), stream=stream)
    result = agent.run("q")
    usage = result.usage
    assert (result.status, result.answer, len(sent())) == ("done", "Pärís 🗼", 1)
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (10, 4, 5)


@both_ways
def test_parallel_calls_get_their_results_in_order(scripted, stream):
    calls = [Call("add", {"a": 7_000_000, "b": b}) for b in (700_001, 700_002)]
    agent, sent = scripted(calls, "Done.", stream=stream)
    result = agent.run("q")
    assert [one.content for one in result.steps[0].observations] == ["7700001", "7700002"]
    assert result.answer == "Done."
    assert sent()[1].body.index(b"7700001") < sent()[1].body.index(b"7700002")


def test_a_listener_hears_the_answer_in_pieces(scripted):
    agent, _ = scripted("It is Paris.")
    pieces = [event.text for event in agent.stream("q") if isinstance(event, TextDelta)]
    assert len(pieces) > 1
    assert "".join(pieces) == "It is Paris."


def test_images_in_the_task_and_in_a_result_are_sent(scripted):
    agent, sent = scripted(Call("draw"), "A chart.")
    assert agent.run(["What is this?", PICTURE]).answer == "A chart."
    assert PICTURE.inline[1].encode() in sent()[0].body
    assert CHART.inline[1].encode() in sent()[1].body


@both_ways
def test_a_cut_off_answer_is_not_the_answer(adapter, scripted, stream):
    cut = adapter.says("It is", stream=stream, cut_off=True)
    agent, sent = scripted(cut, "Paris.", stream=stream)
    assert agent.run("q").answer == "Paris."
    assert b"cut off" in sent()[1].body


def test_the_last_request_at_a_limit_allows_no_call(scripted):
    numbers = itertools.count()

    def reply(request):
        choice = request.json.get("tool_choice")
        if choice in ("none", {"type": "none"}) or "tools" not in request.json:
            return "My best guess."
        return Call("add", {"a": next(numbers), "b": 1})

    agent, _ = scripted(reply, limits=Limits(steps=2))
    result = agent.run("q")
    assert result.status == "limit"
    assert "My best guess." in result.answer


def test_a_bad_key_fails_at_once_and_names_its_variable(adapter, scripted):
    agent, sent = scripted(chat.error(401, "Incorrect API key: sk-secret"))
    with pytest.raises(RunFailed, match=adapter.key_variable) as failure:
        agent.run("q")
    assert "sk-secret" not in str(failure.value)
    assert len(sent()) == 1


def test_spent_credit_is_not_retried(scripted):
    agent, sent = scripted(chat.error(429, "Check your plan.", type="insufficient_quota"))
    with pytest.raises(RunFailed, match="Add credit"):
        agent.run("q")
    assert len(sent()) == 1


def test_a_rate_limit_is_retried_by_the_runtime_after_the_wait_it_asks_for(scripted):
    agent, sent = scripted(chat.error(429, "Slow down.", {"retry-after": "0.01"}), "Paris.")
    result = agent.run("q")
    [retry] = (event for event in result.events if isinstance(event, ModelRetried))
    assert (result.answer, len(sent())) == ("Paris.", 2)
    assert 0.01 <= retry.wait <= 0.011


def test_a_stream_that_just_ends_is_retried(adapter, scripted):
    cut = first_half(adapter.says("Only ever half", stream=True))
    agent, sent = scripted(cut, "Whole.", stream=True)
    assert (agent.run("q").answer, len(sent())) == ("Whole.", 2)


def test_an_overflow_shrinks_the_request(scripted):
    def reply(request):
        if len(request.body) > 15_000:
            return chat.error(400, "This model's maximum context length is 4096 tokens.")
        return "Read."

    agent, _ = scripted(Call("read"), chat.error(400, "The prompt is too long."), reply)
    assert agent.run("q").answer == "Read."


def test_cancelling_closes_the_connection(adapter, scripted):
    opening = first_half(adapter.says("Only ever half", stream=True))
    begun, closed = threading.Event(), threading.Event()

    def endless():
        try:
            yield from opening.body
            while not closed.wait(0.01):
                begun.set()
                yield "\n"
        finally:
            closed.set()

    agent, _ = scripted(lambda _: replace(opening, body=endless()), stream=True)

    async def cancel():
        run = asyncio.create_task(agent.arun("q"))
        assert await asyncio.to_thread(begun.wait, 30)
        run.cancel()
        with pytest.raises(asyncio.CancelledError):
            await run
        assert await asyncio.to_thread(closed.wait, 10)

    asyncio.run(cancel())
