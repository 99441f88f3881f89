import json
import threading
import time

import pytest

from support.calling import observe
from support.loopback import Response
from support.services import mediawiki
from support.shared import shared
from thinkact.core.errors import UsageError
from thinkact.testing import call
from thinkact.tools import wikipedia

ARTICLES = {
    "Ada Quill": (
        "Dr. Ada J. Quill was a U.S. pilot & poet. She flew 3.5 hours in 1931. She kept bees.\n\n"
        "== Later life ==\nShe moved to Lyon. Her bees won a prize."
    ),
    "Quill": "Quill may refer to:\n\n== People ==\nAda Quill, a pilot\nQuill (pen), a feather",
    "Bee": "Bees are insects.",
    "C": "C is a letter.",
    "北京": "北京是中国的首都。故宫位于北京。冬天很冷。",
}

ELSEWHERE = "To open another article, call wikipedia with its name."


def search(query):
    return call("wikipedia", query=query)


def lookup(keyword, **more):
    return call("article_lookup", keyword=keyword, **more)


@pytest.fixture
def site(serve):
    return serve(mediawiki(ARTICLES, {"AJQ": "Ada Quill"}, ["Quill"]))


@pytest.fixture
def tools(site):
    return wikipedia(base_url=site.url)


@pytest.mark.parametrize("query", ["Ada Quill", "AJQ", "ada quill", '"Ada Quill"'])
def test_search_gives_the_opening(tools, query):
    opening = ARTICLES["Ada Quill"].partition("\n")[0]
    assert observe(tools, search(query)) == [f"Ada Quill: {opening}"]


def test_a_miss_lists_similar_titles(tools):
    similar, nothing = observe(tools, search("poet"), search("zebra"))
    assert "The nearest is Ada Quill: Dr. Ada J. Quill was a U.S. pilot & poet." in similar
    assert "Nothing similar" in nothing


def test_a_disambiguation_page_lists_its_options(tools):
    [seen] = observe(tools, search("Quill"))
    assert seen.splitlines()[1:] == ["- Ada Quill, a pilot", "- Quill (pen), a feather"]


@pytest.mark.parametrize("query", ["Bee|C", "C#"])
def test_title_syntax_in_a_query_is_only_text(tools, query):
    assert observe(tools, search(query))[0].startswith(f'No article is titled "{query}"')


def test_lookup_steps_through_the_open_article(tools, site):
    keywords = "bees", "Bees", "bees", "pilot", "later life", "prize bees", "zebra"
    assert observe(tools, search("AJQ"), *map(lookup, keywords))[1:] == [
        "(Result 1 of 2) She kept bees.",
        "(Result 2 of 2) Her bees won a prize.",
        f'No more results for "bees" in Ada Quill. {ELSEWHERE}',
        "(Result 1 of 1) Dr. Ada J. Quill was a U.S. pilot & poet.",
        "(Result 1 of 1) Later life: She moved to Lyon.",
        "(Result 1 of 1) Her bees won a prize.",
        f'No results for "zebra" in Ada Quill. {ELSEWHERE}',
    ]
    assert len(site.requests) == 1


def test_lookup_takes_a_title(tools):
    seen = observe(tools, search("AJQ"), lookup("bees"), lookup("bees", title="Bee"))
    assert seen[2] == "(Result 1 of 1) Bees are insects."


def test_runs_do_not_share_the_open_article(tools):
    observe(tools, search("Bee"))
    assert observe(tools, lookup("bees")) == observe(tools, search("bees"))


def test_chinese_sentences(site):
    seen = observe(wikipedia("zh", site.url), search("北京"), lookup("故宫"))
    assert seen[1] == "(Result 1 of 1) 故宫位于北京。"


def test_endless_sentences_are_cut_around_the_keyword(serve):
    server = serve(mediawiki({"Long": "word " * 50_000 + "needle " + "word " * 50_000}))
    opening, found = observe(wikipedia(base_url=server.url), search("Long"), lookup("needle"))
    assert "needle" in found
    assert max(len(opening), len(found)) < 1000


@pytest.mark.parametrize("path", ["", "/", "/w/api.php"])
def test_address_and_contact_come_from_the_environment(site, monkeypatch, path):
    monkeypatch.setenv("THINKACT_WIKIPEDIA_URL", site.url + path)
    monkeypatch.setenv("THINKACT_WIKIPEDIA_CONTACT", "me@example.com\n")
    assert observe(wikipedia(), search("Bee")) == ["Bee: Bees are insects."]
    assert " (me@example.com) aiohttp/" in site.requests[0].headers["user-agent"]


@pytest.mark.parametrize("options", [{"language": "en/x?"}, {"base_url": "wiki"}])
def test_bad_settings(options):
    with pytest.raises(UsageError):
        wikipedia(**options)


def test_requests_are_serial(serve):
    busy = threading.Lock()

    def one_at_a_time(request):
        if not busy.acquire(blocking=False):
            return Response("", 500)
        time.sleep(0.02)
        busy.release()
        return mediawiki(ARTICLES)(request)

    seen = observe(wikipedia(base_url=serve(one_at_a_time).url), [search("Bee"), search("C")])
    assert seen == ["Bee: Bees are insects.", "C: C is a letter."]


def test_a_silent_service_is_waited_for_only_once(serve):
    server = serve(lambda _: server.closing.wait() and "")
    seen = observe(wikipedia(base_url=server.url), [search("Bee"), search("C")])
    assert ["did not answer" in text for text in seen] == [True, True]
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("response", "message"),
    [
        (Response({"error": {"code": "readonly", "info": "Later."}}), "(readonly). Later."),
        (Response("<html>", 429, "text/html", {"retry-after": "30"}), "Try again in 30 s"),
        (Response("<html>", 403), "THINKACT_WIKIPEDIA_CONTACT"),
        (Response("<html>"), "THINKACT_WIKIPEDIA_URL"),
    ],
)
def test_failures_are_observations(serve, response, message):
    assert message in observe(wikipedia(base_url=serve(lambda _: response).url), search("Bee"))[0]


def test_reads_recordings(serve):
    def recorded(request):
        name = {"Python": "extract", None: "search"}.get(
            request.query.get("titles"), "missing-page"
        )
        path = shared(f"cases/wire/mediawiki--wikipedia--{name}.json")
        return Response(json.loads(path.read_bytes())["body"])

    shared("cases/wire")
    tools = wikipedia(base_url=serve(recorded).url)
    opening, found, similar = observe(tools, search("Python"), lookup("CWI"), search("Pyton"))
    assert opening.startswith("Python (programming language): Python is a high-level")
    assert found.endswith("(CWI) in the Netherlands.")
    assert "History of Python; Outline of" in similar.partition("Similar titles: ")[2]
