"""What is particular to LiteLLM, with the real package. test_conformance.py has the rest."""

import os
import subprocess
import sys

import pytest

from support.anthropic_server import anthropic_server, thinking
from support.chat import ask, chat_server, error
from thinkact import Agent
from thinkact.core.messages import Call
from thinkact.models import LiteLLM


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


def python(code, **variables):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("LITELLM_")}
    command, environment = [sys.executable, "-c", code], inherited | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("stream", [False, True])
def test_signed_reasoning_survives_the_translation(serve, stream):
    server = anthropic_server(serve, [thinking("Add them."), Call("add", {"a": 1, "b": 2})], "3")
    model = LiteLLM("anthropic/m", base_url=server.url, api_key="k", stream=stream)
    assert Agent(model, [add]).run("q").answer == "3"
    assert thinking("Add them.") in server.requests[1].json["messages"][1]["content"]


def test_a_refused_parameter_is_dropped(serve):
    server = chat_server(serve, error(400, "Unsupported parameter: 'stop'"), "3")
    reply = ask(LiteLLM("openai/m", base_url=server.url, api_key="k"), stop=["x"])
    assert reply.message.content == "3"
    assert ["stop" in one.json for one in server.requests] == [True, False]


def test_nothing_is_printed_and_no_price_list_is_fetched(serve):
    server, prices = chat_server(serve, error(503, "Busy."), "3"), serve(lambda _: {})
    done = python(
        "import thinkact; print(thinkact.Agent('litellm:openai/m').run('q').answer)",
        OPENAI_BASE_URL=server.url,
        OPENAI_API_KEY="k",
        LITELLM_MODEL_COST_MAP_URL=prices.url,
    )
    assert (done.stdout, done.stderr, prices.requests) == ("3\n", "", [])


@pytest.mark.parametrize(("extra", "module"), [("litellm", "litellm"), ("transformers", "torch")])
def test_a_missing_extra_says_how_to_install_it(extra, module):
    hidden = f"import sys, thinkact; sys.modules[{module!r}] = None"
    done = python(f"{hidden}; thinkact.Agent('{extra}:m').run('q')")
    assert f'pip install "PATH_TO_CLONE[{extra}]"' in done.stderr
