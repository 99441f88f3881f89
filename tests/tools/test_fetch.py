"""Every URL that is opened here leads to a loopback server that the test started."""

import base64
import gzip
import random
import socket

import pytest

from support.loopback import Response
from thinkact import Agent, tool
from thinkact.core.errors import UsageError
from thinkact.testing import ScriptedModel, call
from thinkact.tools import fetch, files, python
from thinkact.tools.addresses import Reach
from thinkact.tools.haystack import Haystack

HOME = "127.0.0.1"
PAGE = """<html><body><nav><a href="/menu">Menu</a></nav><article><h1>Otters</h1>
<p>They hold hands while they sleep, so that they do not drift apart in the night.</p>
<ul><li><a href="second_page?a=1&amp;b=2">More</a></ul></article></body></html>"""


@pytest.fixture(autouse=True)
def stubbed_resolver(monkeypatch):
    def resolve(host, port, *_, **__):
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (HOME, port))]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)


@pytest.fixture
def site(serve):
    return serve(lambda _: Response(PAGE, content_type="text/html"))


def read(url, allow_private=HOME, **options):
    agent = Agent(
        ScriptedModel(call("fetch", url=url), "ok"),
        tools=[tool(fetch(allow_private, **options), approve=False)],
    )
    return agent.run("Read it.").steps[0].observations[0].content


def attempt(url, *before, tools=(), task="Go on.", **options):
    model = ScriptedModel(*before, call("fetch", url=url), "ok")
    return Agent(model, tools=[fetch(HOME), *tools]).run(task, **options)


def test_a_page_is_its_main_text_with_links(site):
    text = read(f"{site.url}/animals/otters")
    assert "hold hands" in text
    assert f"({site.url}/animals/second_page?a=1&b=2)" in text
    assert "Menu" not in text


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (Response('{"a": "<b>"}'), '{"a": "<b>"}'),
        (Response("Привет".encode("cp1251"), 200, "text/plain; charset=cp1251"), "Привет"),
        (Response("Grüße", 200, "text/plain; charset=nonsense"), "Grüße"),
        (Response("<p>A fragment</p>", 200, "text/html"), "A fragment"),
        (Response("", 200, "text/html"), "no text"),
        (Response(b"%PDF", 200, "application/pdf"), "That is application/pdf"),
        (Response("", 404), "HTTP 404"),
        (Response("", 302, headers={"Location": "/again"}), "redirects more than 5"),
        (Response("", 302, headers={"Location": "data:,hello"}), "Only whole http"),
        (Response("x" * 6_000_000), "too large"),
        (Response(gzip.compress(bytes(20_000_000)), headers={"Content-Encoding": "gzip"}), "large"),
    ],
)
def test_replies(serve, reply, expected):
    assert expected in read(serve(lambda _: reply).url)


def test_a_stalled_page_is_given_up(serve):
    server = serve(lambda _: server.closing.wait() and "")
    assert "did not load within" in read(server.url, timeout=0.1)


@pytest.mark.parametrize(
    "host", [HOME, "looks-public.test", "2130706433", "0x7f.1", "127.1", "[::ffff:127.0.0.1]"]
)
def test_loopback_is_refused_however_it_is_spelled(site, host):
    assert read(site.url.replace(HOME, host), ()).startswith("Error:")
    assert not site.requests


def test_a_redirect_is_checked_again(serve, site):
    first = serve(lambda _: Response("", 302, headers={"Location": site.url}))
    assert "private address" in read(first.url.replace(HOME, "wiki.test"), ["wiki.test"])
    assert (len(first.requests), len(site.requests)) == (1, 0)
    assert "hold hands" in read(first.url, ["127.0.0.0/8"])


def test_which_addresses_are_public():
    """Arithmetic only: nothing is resolved or connected."""
    private = (
        "10.0.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1 fec0::1 ff0e::1"
    )
    wrapped = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"
    assert not any(Reach().permits("a", 80, each) for each in f"{private} {wrapped}".split())
    assert all(Reach().permits("a", 80, each) for each in ["11.0.0.1", "2600::1"])
    with pytest.raises(UsageError, match="hosts or networks"):
        fetch(["http://wiki.test/"])


def test_the_users_url_and_its_pages_links_need_no_approval(site):
    first = f"{site.url}/a_(b)"
    link = f"{site.url}/second_page?a=1&b=2"
    result = attempt(link, call("fetch", url=first), task=f"Read this (see {first}).")
    assert (result.status, len(site.requests)) == ("done", 2)


@pytest.mark.parametrize("path", ["/pag", "/page/x", "/page?x=1", "/page#x", "/page.", "/PAGE", ""])
def test_only_the_whole_url_counts(site, path):
    assert attempt(site.url + path, task=f"Read {site.url}/page").status == "paused"
    assert not site.requests


def test_a_search_vouches_for_its_hits_but_not_for_its_query(site):
    def search(query: str):
        hits = [{"url": f"{site.url}/otters", "text": "All about them. " * 9}]
        return {"hits": hits, "more": f"{site.url}/s?q={query}"}

    asked = call("search", query="otters")
    assert attempt(f"{site.url}/otters", asked, tools=[search]).status == "done"
    assert attempt(f"{site.url}/s?q=otters", asked, tools=[search]).status == "paused"


@pytest.mark.parametrize(
    ("hide", "reveal"),
    [
        (str, str),
        (lambda url: url[::-1], lambda text: text[::-1]),
        (lambda url: "|".join(url), lambda text: text.replace("|", "")),
        (lambda url: url.encode().hex(), lambda text: bytes.fromhex(text).decode()),
        (
            lambda url: base64.b64encode(url.encode()).decode(),
            lambda t: base64.b64decode(t).decode(),
        ),
        (
            lambda url: "".join(chr(ord(letter) + 1) for letter in url),
            lambda text: "".join(chr(ord(letter) - 1) for letter in text),
        ),
    ],
)
def test_a_tool_that_rewrites_its_argument_does_not_vouch(site, hide, reveal):
    def convert(text: str):
        return reveal(text)

    url = f"{site.url}/x"
    assert attempt(url, call("convert", text=hide(url)), tools=[convert]).status == "paused"


def test_code_does_not_vouch(site):
    url = f"{site.url}/x"
    code = call("python", code=f"print(bytes({list(url.encode())}).decode(), 'and more ' * 99)")
    result = attempt(url, code, tools=[python()])
    assert url in result.steps[0].observations[0].content
    assert result.status == "paused"


def test_in_a_code_block_a_link_opens_and_a_computed_url_waits(site):
    link = f"{site.url}/second_page?a=1&b=2"
    blocks = (
        f"fetch({site.url!r})",
        f"u = {link!r}\nfetch(u)\nprint(u + chr(48))",
        "fetch(u + chr(48))",
    )
    model = ScriptedModel(*(f"```python\n{block}\n```" for block in blocks))
    result = Agent(model, tools=[fetch(HOME)], protocol="code").run(site.url)
    assert [item.args["url"] for item in result.pending] == [f"{link}0"]


def test_a_file_vouches_until_the_model_has_written_one(site, tmp_path):
    url, tools = f"{site.url}/x", [tool(each, approve=False) for each in files(tmp_path)]
    (tmp_path / "links.txt").write_text(f"The list of things to read starts at {url} for now.")
    reading = call("read_file", path="links.txt")
    assert attempt(url, reading, tools=tools).status == "done"
    editing = call("edit_file", path="links.txt", old="/x", new="/y")
    assert attempt(f"{site.url}/y", editing, reading, tools=tools).status == "paused"


def test_verdicts_hold_after_a_resume_and_in_a_later_turn(site, tmp_path):
    made_up, link = f"{site.url}/start", f"{site.url}/second_page?a=1&b=2"
    calls = [call("fetch", url=url) for url in (made_up, link, f"{link}&c=3")]
    agent = Agent(ScriptedModel(*calls, "ok"), tools=[fetch(HOME)], store=tmp_path / "runs.db")
    result = agent.run("Look around.")
    result = agent.resume(result.id, {result.pending[0].id: True})
    assert [item.args["url"] for item in result.pending] == [f"{link}&c=3"]
    result = agent.resume(result.id, {result.pending[0].id: False})
    assert attempt(f"{link}&c=3", history=result.messages).status == "paused"


def test_an_earlier_turns_result_vouches(site):
    earlier = attempt(site.url, task=site.url)
    assert attempt(f"{site.url}/second_page?a=1&b=2", history=earlier.messages).status == "done"


def test_the_index_of_what_a_model_wrote_finds_what_a_scan_finds():
    chance, haystack, text = random.Random(1), Haystack(), b""
    for _ in range(60):
        more = bytes(chance.choices(b"abcdef", k=chance.choice([0, 1, 3, 50, 2500])))
        haystack.add(more)
        text += more
        for start in len(text) - len(more) - 2, *chance.choices(range(len(text) + 1), k=20):
            needle = text[start : start + chance.randrange(12)] + chance.choice([b"", b"a"])
            for end in start + len(needle) - 1, start + len(needle), len(text):
                assert haystack.has(needle, max(end, 0)) == (needle in text[: max(end, 0)])
