"""`thinkact chat`, through a pseudo-terminal and through pipes."""

import contextlib
import json
import os
import re
import select
import subprocess
import sys
import time
from pathlib import Path

import pyte
import pytest

from support.command import COMMAND, thinkact

termios = pytest.importorskip("termios")

AGENT = """
import asyncio, os, pathlib
from thinkact import Agent, Assistant, Call, tool
from thinkact.core.errors import ModelError, Transient
from thinkact.models.base import Model, Reply

@tool(approve=True)
def send(to: str) -> str:
    "Send a letter."
    return f"sent to {to}"

class Parrot(Model):
    provider, retried, ready = "test", False, False

    async def prepare(self):
        for percent in () if self.ready else (10, 50, 100):
            os.write(2, b"\\rDownloading %d%%" % percent + b"\\n" * (percent == 100))
            await asyncio.sleep(0.05)
        self.ready = True

    async def reply(self, request, listener=None):
        text = request.messages[-1].content
        if text == "send":
            return Reply(Assistant("I will write.", (Call("send", {"to": "ada"}),)))
        if text == "fail":
            raise ModelError("The model is out of order.")
        if text == "stall":
            listener("text", "**Half** an answer")
            await asyncio.sleep(60)
        if text == "retry" and not self.retried:
            self.retried = True
            listener("text", "Discarded\\n\\n" * 200)
            await asyncio.sleep(0.3)
            raise Transient("Cut off.")
        if text == "file":
            text = pathlib.Path(__file__).with_name("answer.md").read_text()
        else:
            asked = [m.content for m in request.messages if m.role == "user"]
            text = f"Heard {asked}" if request.messages[-1].role == "user" else f"Then {text}"
        for start in range(0, len(text), 4):
            listener("text", text[start : start + 4])
        return Reply(Assistant(text))

agent = Agent(Parrot("parrot"), [send], protocol="native")
"""


class Terminal:
    def __init__(self, arguments, columns):
        self.screen = pyte.HistoryScreen(columns, 24, history=10_000)
        self.stream, self.raw = pyte.ByteStream(self.screen), b""
        self.fd, child = os.openpty()
        termios.tcsetwinsize(child, (24, columns))
        self.screen.write_process_input = self.type
        login = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"
        self.process = subprocess.Popen([sys.executable, "-c", login, *arguments], stdin=child)
        os.close(child)

    @property
    def text(self):
        columns = range(self.screen.columns)
        gone = ["".join(line[x].data for x in columns) for line in self.screen.history.top]
        return "\n".join(line.rstrip() for line in gone + self.screen.display).rstrip()

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, pattern):
        deadline = time.monotonic() + 40
        while not (found := re.search(pattern, self.text, re.DOTALL)):
            assert time.monotonic() < deadline, self.text
            if select.select([self.fd], [], [], 0.1)[0]:
                self.raw += (data := os.read(self.fd, 1 << 16))
                self.stream.feed(data)
        return found

    def say(self, keys, pattern):
        self.type(f"{keys}\r")
        self.expect(pattern + r".*\n>$")


@pytest.fixture
def chat(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    return ["chat", "--agent", str(tmp_path / "agent.py")]


@pytest.fixture
def terminal(chat, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    for name in "COLUMNS", "LINES", "NO_COLOR":
        monkeypatch.delenv(name, raising=False)

    def start(*options, columns=100):
        opened = Terminal([*COMMAND, *chat, *options], columns)
        stack.callback(os.close, opened.fd)
        stack.enter_context(opened.process)
        stack.callback(opened.process.kill)
        opened.expect(">$")
        return opened

    with contextlib.ExitStack() as stack:
        yield start


def test_a_conversation_outlives_mishaps_and_can_be_continued(terminal):
    user = terminal()
    user.say("ne\x01o", r"\nDownloading 100%\nHeard \['one'\]")
    user.type("stall\r")
    user.expect("\nHalf an answer")
    user.type("\x03")
    user.expect(r"Interrupted.*\n>$")
    user.say("fail", "out of order")
    user.say("retry", r"Retry: Cut off.*Heard \['one', 'retry'\]")
    assert b"Discarded" in user.raw
    assert "Discarded" not in user.text and "Half" not in user.text
    user.type("send\r")
    user.expect(r"Thought: I will write.\nAction: send\(to=\"ada\"\).*Run it\?")
    user.say("y", "Then sent to ada")
    user.type("\x04")
    session = user.expect(r"--session (\w{16})")[1]
    assert user.process.wait() == 0

    again = terminal("--session", session)
    assert "Continuing after 3 turns" in again.text
    again.say("/sessions", f"{session}  one")
    again.say("two", r"Heard \['one', 'retry', 'send', 'two'\]")
    again.say("/new", "new conversation")
    again.say("\x12ret\r", r"Heard \['retry'\]")
    (history,) = Path(os.environ["XDG_DATA_HOME"]).rglob("chat-history")
    assert history.stat().st_mode & 0o077 == 0


def test_input_of_many_lines_and_markdown_that_hides_nothing(terminal, tmp_path, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    user = terminal(columns=40)
    user.say("a\x1b\rb\\\r\x1b[200~c\rd\x1b[201~", r"Heard \['a\\nb\\nc\\nd'\]")
    kept = ["[safe](http://a.test)", "<!-- aside -->", "[x]: http://b.test", "&#27;[2J", "2*3*4"]
    answer = ["**Bold**", *kept, "\x1b]0;title\x07", "```python\nx = 1\n```", "The end"]
    (tmp_path / "answer.md").write_text("\n\n".join(answer))
    user.say("file", "The end")
    assert all(text in user.text for text in [*kept, "\nBold\n", r"\x1b]0;title\x07", "x = 1"])
    (tmp_path / "answer.md").write_text("| a |\n|---|\n| b | surplus |")
    user.say("file", "surplus")
    assert b"\x1b]" not in user.raw
    assert not re.search(rb"\x1b\[(\d+;)*[349]\d(;\d+)*m", user.raw)


def test_from_a_pipe_each_line_is_a_turn(chat):
    done = thinkact(*chat, stdin="one\n\nfail\nsend\n/oops\ntwo\n/exit\nthree\n")
    assert done.stdout == "Heard ['one']\nHeard ['one', 'two']\n"
    assert done.returncode == 1
    assert all(text in done.stderr for text in ("out of order", "Paused", "/oops", "--session"))
    assert "\x1b" not in done.stderr


def test_a_limit_does_not_end_the_chat(chat, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT.replace("approve=True", "approve=False"))
    done = thinkact(*chat, "--max-steps", 1, "--json", "-q", stdin="send\none\n")
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["limit", "done"]
    assert done.returncode == 3
    assert "Action" not in done.stderr
