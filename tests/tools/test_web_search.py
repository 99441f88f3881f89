import itertools
import json

import pytest

from support.calling import observe
from support.loopback import HangUp, Response
from support.services import TAVILY_KEY, tavily
from support.shared import shared
from thinkact.core.errors import UsageError
from thinkact.testing import call
from thinkact.tools import web_search


def search(server, query="dollar to euro", key=TAVILY_KEY, **options):
    [seen] = observe([web_search(key, server.url, **options)], call("web_search", query=query))
    return seen


def test_lists_title_address_and_excerpt(serve, monkeypatch):
    monkeypatch.setenv("TAVILY_BASE_URL", serve(tavily({"Owls": "Owls hunt\nat night."})).url + "/")
    monkeypatch.setenv("TAVILY_API_KEY", TAVILY_KEY + "\n")
    calls = [call("web_search", query=query) for query in ("owls", "herons", " ")]
    found, nothing, empty = observe([web_search()], *calls)
    assert found == "1. Owls (https://example.com/1)\nOwls hunt at night."
    assert nothing.startswith("No results")
    assert "empty" in empty


def test_long_queries_and_pages_are_cut(serve):
    server = serve(tavily({f"Owl {n}": "owl " * 5000 for n in range(9)}))
    seen = search(server, "owl " * 500, max_results=2)
    assert seen.count("example.com") == 2
    assert len(seen) < 1000


def test_reads_a_recording(serve):
    body = json.loads(shared("cases/wire/tavily--tavily--search.json").read_bytes())["body"]
    assert "(https://ai.pydantic.dev/)" in search(serve(lambda _: Response(body)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "TAVILY_API_KEY"),
        ({"api_key": "a\nb"}, "TAVILY_API_KEY"),
        ({"api_key": "k", "max_results": 21}, "1 to 20"),
        ({"api_key": "k", "base_url": "nowhere"}, "TAVILY_BASE_URL"),
    ],
)
def test_bad_settings(options, message):
    with pytest.raises(UsageError, match=message):
        web_search(**options)


def test_a_wrong_key_names_the_variable(serve):
    assert "TAVILY_API_KEY" in search(serve(tavily()), key="tvly-other")


@pytest.mark.parametrize("status", [432, 433])
def test_a_spent_plan_is_not_retried_and_the_key_is_not_shown(serve, status):
    server = serve(lambda _: Response({"detail": {"error": f"{TAVILY_KEY} is spent."}}, status))
    assert "*** is spent." in search(server)
    assert len(server.requests) == 1


def test_a_short_rate_limit_is_waited_out(serve):
    refusals = [Response({}, 429, headers={"retry-after": "0"})]
    assert "0.92" in search(serve(lambda sent: refusals.pop() if refusals else tavily()(sent)))


def hang_up(_):
    raise HangUp


@pytest.mark.parametrize(
    ("handler", "message"),
    [
        (hang_up, "cannot be reached"),
        (lambda _: Response("<html>", 502), "HTTP 502"),
        (lambda _: Response("<html>"), "cannot be read"),
        (lambda _: Response(itertools.repeat(b" " * 100_000)), "over 5,000,000 bytes"),
    ],
)
def test_failures_are_observations(serve, handler, message):
    assert message in search(serve(handler))
