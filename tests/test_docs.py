"""Every Python block of the manual runs, and every link in it leads somewhere."""

import re
import subprocess
import sys

import pytest

from support.chat import chat_server
from support.shared import ROOT
from thinkact.testing import call

PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


def default_model(request):
    """Stands in for the local model in examples that name none."""
    tools = [tool["function"]["name"] for tool in request.json.get("tools", ())]
    asked = request.json["messages"][-1]["role"] == "user"
    return call("magic_function", i=3) if "magic_function" in tools and asked else "5"


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, serve, tmp_path, monkeypatch):
    monkeypatch.setenv("THINKACT_MODEL", "openai:gpt-4o-mini")
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server(serve, default_model).url)
    (tmp_path / "page.py").write_text("\n".join(BLOCK.findall(page.read_text())))
    done = subprocess.run([sys.executable, "page.py"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
