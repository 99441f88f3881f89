"""The manual's examples run, its links lead somewhere, and its list of names is the code's."""

import inspect
import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import thinkact
from support.chat import chat_server
from support.shared import ROOT
from thinkact.testing import call

DOCS = ROOT / "docs"
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
CALLS = {
    "What is magic_function(3)?": call("magic_function", i=3),
    "What did order 7 cost?": call("order_total", order=7),
    "Refund order 7": call("refund", order=7),
}


def text_of(page):
    return page.read_text("utf-8")


def reply(request):
    first, last = (request.json["messages"][end]["content"] for end in (0, -1))
    if "final_answer(" in first:
        return "<code>final_answer(magic_function(3))</code>"
    return CALLS.get(last, "5")


@pytest.fixture
def stand_in(serve, monkeypatch):
    """For OpenAI, and for the local model in examples that name none."""
    monkeypatch.setenv("THINKACT_MODEL", "openai:gpt-4o-mini")
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server(serve, reply).url)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(text_of(page))], ids=lambda page: page.name
)
def test_examples_run(page, stand_in, tmp_path):
    (tmp_path / "page.py").write_text("\n".join(BLOCK.findall(text_of(page))), "utf-8")
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_newcomers_commands_run(stand_in, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    page = text_of(DOCS / "getting-started.md")
    (tmp_path / "shop.py").write_text(BLOCK.findall(page)[0], "utf-8")
    done = [
        subprocess.run(line, shell=True, cwd=tmp_path, input="", capture_output=True, text=True)
        for line in re.findall(r"^thinkact .*", "".join(FENCED.findall(page)), re.MULTILINE)
    ]
    assert [each.returncode for each in done] == [0, 4, 0, 0, 0], [each.stderr for each in done]
    assert "Order 7 is refunded." in done[-1].stdout


def anchors(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`.*?`", "", FENCED.sub("", text_of(page)), flags=re.DOTALL)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_api_page_has_every_public_name():
    page = text_of(DOCS / "api.md")
    assert set(thinkact.__all__) - set(re.findall(r"[`\n](\w+)[`(]", page)) == set()
    rows = re.findall(r"^\| \[`(thinkact\.[\w.]+)`\]\S+ \| (.*) \|$", page, re.MULTILINE)
    assert rows
    for name, cell in rows:
        module, listed = import_module(name), set(re.findall(r"`(\w+)`", cell))
        assert [each for each in listed if not hasattr(module, each)] == [], name
        assert listed >= set(getattr(module, "__all__", ())), name


@pytest.mark.parametrize(
    "name", ["Agent", "Network", "Limits", "Hooks", "Instructions", "Pending", "Completed"]
)
def test_the_api_page_has_the_real_arguments(name):
    [shown] = re.findall(rf"[`\n]{name}\((.*?)\)[`\n]", text_of(DOCS / "api.md"), re.DOTALL)
    arguments = re.findall(r"(?:^|,)\s*\*?(\w+)", shown)
    assert arguments == list(inspect.signature(getattr(thinkact, name)).parameters)
