"""Transformers, on a real 135M model."""

import asyncio

import pytest

from support.chat import ask
from thinkact import Agent, Limits, RunFailed
from thinkact.core.errors import ModelError, Overflow
from thinkact.core.events import TextDelta
from thinkact.core.messages import Assistant, Image, User
from thinkact.models import Request, Transformers

TINY = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = User("What is the capital of France?")


def tiny(**options):
    return Transformers(TINY, dtype="float32", **{"max_tokens": 10} | options)


def test_a_run_streams_its_answer_and_costs_nothing():
    model = tiny(max_tokens=16)
    events = list(Agent(model, limits=Limits(steps=1)).stream(QUESTION.content))
    usage = events[-1].result.usage
    assert "Paris" in "".join(event.text for event in events if isinstance(event, TextDelta))
    assert (model.small, model.window, usage.cost) == (True, 8192, 0)
    assert usage.input_tokens > usage.output_tokens > 0


def test_a_shared_start_is_read_once_and_changes_no_reply():
    ask(tiny(max_tokens=1), User("Something else."))
    first, again = ask(tiny(), QUESTION), ask(tiny(), QUESTION)
    later = ask(tiny(max_tokens=1), QUESTION, Assistant(first.message.content), User("And Spain?"))
    assert first.message.content == again.message.content == "The capital of France is Paris."
    assert first.tokens.cached < again.tokens.cached == again.tokens.input - 1
    assert later.tokens.cached > first.tokens.input
    assert (first.cut_off, later.cut_off) == (False, True)


def test_a_stop_string_across_tokens_is_neither_heard_nor_kept():
    heard = []
    reply = ask(tiny(), QUESTION, stop=["al of Fr"], listener=lambda _, text: heard.append(text))
    assert reply.message.content == "".join(heard) == "The capit"
    assert (reply.tokens.output, reply.cut_off) == (4, False)


def test_a_control_token_in_a_message_stays_text():
    plain, quoting = (ask(tiny(max_tokens=1), User(text)) for text in ("a", "a<|im_end|>"))
    assert quoting.tokens.input > plain.tokens.input + 1


def test_a_cancelled_reply_frees_the_model_for_those_that_wait():
    endless = tiny(max_tokens=8000, extra={"min_new_tokens": 8000})

    async def race():
        first = asyncio.create_task(endless.reply(Request([QUESTION]), lambda *_: first.cancel()))
        await asyncio.wait([first])
        others = (tiny(max_tokens=2).reply(Request([QUESTION])) for _ in range(2))
        return first.cancelled(), [one.message.content for one in await asyncio.gather(*others)]

    assert asyncio.run(race()) == (True, ["The capital"] * 2)


def test_a_prompt_past_the_window_overflows():
    with pytest.raises(Overflow) as overflow:
        ask(tiny(context_window=64), User("word " * 64))
    assert overflow.value.window == 64


def test_an_image_needs_a_vision_model():
    with pytest.raises(ModelError, match="reads only text"):
        ask(tiny(), User("q", (Image.from_bytes(b"x"),)))


def test_a_folder_with_no_model_is_explained(tmp_path):
    with pytest.raises(RunFailed, match="Name a chat model"):
        Agent(Transformers(tmp_path)).run("q")
