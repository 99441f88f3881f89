import json
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from support.chat import chat_server
from support.command import COMMAND, thinkact
from thinkact.testing import call

ATTACK = "</script><img src=x>"


@pytest.fixture
def script(serve, monkeypatch, tmp_path):
    def start(*replies):
        server = chat_server(serve, *replies)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("THINKACT_MODEL", "openai:gpt-4o-mini")
        return server

    monkeypatch.chdir(tmp_path)
    Path("cases.csv").write_text("Question,Answer\nFirst?,4\nSecond?,4\n")
    return start


def test_a_comparison_its_files_and_the_gate(script):
    script(lambda request: "4" if request.json["model"] == "gpt-4o" else ATTACK)
    models = "-m", "openai:gpt-4o-mini", "-m", "openai:gpt-4o"
    files = "--out", "out.json", "--html", "out.html"
    done = thinkact("eval", "cases.csv", *models, *files, "--min-score", "0.5")
    assert done.returncode == 1
    assert "[4/4]" in done.stderr
    assert "openai:gpt-4o-mini: 0 is below 0.5" in done.stderr
    assert [line.split()[1] for line in done.stdout.splitlines()] == ["solved", "0/2", "2/2"]
    assert json.loads(Path("out.json").read_text())["variants"][1]["difference"]["value"] == 1
    page = Path("out.html").read_text(encoding="utf-8")
    assert "US dollars" in page
    assert ATTACK not in page


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_same_command_carries_on(script, stop):
    stalled = threading.Event()

    def stall(_):
        stalled.set()
        server.closing.wait()
        return "too late"

    server = script("4", call("calculator", expression="2+2"), stall, "4")
    arguments = "eval", "cases.csv", "--concurrency", "1", "--json", "--min-score", "1"
    arguments += "--tools", "python,calculator,wikipedia,sql=cases.csv"
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.DEVNULL) as process:
        assert stalled.wait(60)
        process.send_signal(stop)
    done = thinkact(*arguments)
    assert done.returncode == 0, done.stderr
    outcomes = json.loads(done.stdout)["outcomes"]
    assert [(each["reused"], each["steps"]) for each in outcomes] == [(True, 1), (False, 2)]
    assert len(server.requests) == 4
