"""A real server on loopback, in a thread or as the command, and an agent to serve."""

import asyncio
import contextlib
import json
import re
import subprocess
import threading

import httpx
import uvicorn

from support.command import COMMAND
from thinkact.server.hosting import listen

TOKEN = "test-token"
AGENTS = """
import asyncio
from pathlib import Path
from thinkact import Agent, Context, Limits, tool
from thinkact.core.messages import Assistant
from thinkact.testing import ScriptedModel, call

HERE = Path(__file__).parent

@tool(read_only=True)
async def wait():
    "Waits until the gate is open."
    while not (HERE / "open").exists():
        await asyncio.sleep(0.05)
    return "through"

@tool(approve=True)
def pay(amount: int):
    "Pays."
    return f"paid {amount}"

async def echo(text: str):
    "Repeats."
    return text

async def who(context: Context):
    "Gives the deps."
    return context.deps

def reply(request):
    last = request.messages[-1]
    if request.tool_choice == "none":
        return "best effort"
    if last.content.startswith("again"):
        return call("echo", text=last.content + "!")
    if last.role == "tool":
        return last.content
    if last.content == "fail":
        return RuntimeError("no model today")
    if last.content in ("wait", "who"):
        return call(last.content)
    if last.content == "pay":
        return call("pay", amount=5)
    return Assistant("Let me see.", (call("echo", text=last.content),), reasoning="Hmm.")

agent = Agent(ScriptedModel(reply), [wait, pay, echo, who], name="clerk", limits=Limits(steps=3))
other = agent.replace(name="other")
"""


class Client(httpx.Client):
    def __init__(self, url, token=TOKEN):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False)

    def start(self, task, **more):
        reply = self.post("api/runs", json={"task": task, **more})
        assert reply.status_code == 202, reply.text
        return reply.json()["id"]

    def rows(self, run, **headers):
        """Each row with its position, as it comes."""
        with self.stream("GET", f"api/runs/{run}/events", headers=headers) as reply:
            lines = reply.iter_lines()
            for line in lines:
                if line.startswith("id: "):
                    yield int(line[4:]), json.loads(next(lines).removeprefix("data: "))

    def until(self, run, kind):
        with contextlib.closing(self.rows(run)) as rows:
            return next(row for _, row in rows if row["type"] == kind)

    def rested(self, run):
        list(self.rows(run))
        return self.get(f"api/runs/{run}").json()


@contextlib.contextmanager
def hosted(app):
    listener, url = listen("127.0.0.1", 0)
    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=1)
    server = uvicorn.Server(config)
    thread = threading.Thread(target=lambda: asyncio.run(server.serve([listener])))
    thread.start()
    try:
        with Client(url) as client:
            yield client
    finally:
        server.should_exit = True
        thread.join()


@contextlib.contextmanager
def command(*arguments):
    """`thinkact serve`, signed in to by the link that it prints."""
    line = [*COMMAND, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = re.search(r"(http://127\.0\.0\.1:\d+)/#token=(\S+)", process.stdout.readline())
            with Client(*link.groups()) as client:
                yield process, client
        finally:
            process.kill()
