"""Each example runs as a user would run it, with real tools and a scripted model."""

import os
import subprocess
import sys

import pytest

from support.chat import chat_server
from support.services import TAVILY_KEY, mediawiki, tavily
from support.shared import ROOT
from thinkact.testing import call

FIBONACCI = "f = [0, 1]\nwhile len(f) < 20:\n    f.append(f[-1] + f[-2])\nf"


def repeat_results(request):
    """As the answer, so that what is printed shows what reached the model."""
    return " | ".join(m["content"] for m in request.json["messages"] if m["role"] == "tool")


def repeat_answer(request):
    *_, answer, question = request.json["messages"]
    return f"{question['content']} I said {answer['content']}"


EXAMPLES = {
    "magic_function": (
        [call("magic_function", i=3), repeat_results, repeat_answer],
        ["5\nPardon? I said 5\n"],
    ),
    "fibonacci": ([call("python", code=FIBONACCI), repeat_results], ["1597, 2584, 4181]"]),
    "currency": (
        [call("web_search", query="USD to EUR"), call("python", code="100 * 0.92"), repeat_results],
        ["= 0.92 euros", "| 92.0"],
    ),
    "weather": (
        [call("get_weather", city="Paris", unit="celsius"), repeat_results],
        ["18 degrees celsius in Paris"],
    ),
    "chancellor": (
        [
            call("wikipedia", query="Chancellor of Germany"),
            call("wikipedia", query="Friedrich Merz"),
            repeat_results,
        ],
        ["current chancellor is Friedrich Merz", "succeeded Olaf Scholz"],
    ),
}


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_example(path, serve, tmp_path):
    replies, expected = EXAMPLES[path.stem]
    settings = {
        "THINKACT_MODEL": "openai:scripted",
        "OPENAI_API_KEY": "stand-in",
        "OPENAI_BASE_URL": chat_server(serve, *replies).url,
        "THINKACT_WIKIPEDIA_URL": serve(mediawiki()).url,
        "TAVILY_BASE_URL": serve(tavily()).url,
        "TAVILY_API_KEY": TAVILY_KEY,
        "PYTHONUTF8": "1",
    }
    done = subprocess.run(
        [sys.executable, path],
        env=os.environ | settings,
        cwd=tmp_path,
        capture_output=True,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stderr
    for text in expected:
        assert text in done.stdout
    assert replies[0].name in done.stderr  # the trace
