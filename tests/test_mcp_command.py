import asyncio

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from support.command import COMMAND, thinkact

AGENT = """
import asyncio, os, pathlib
from thinkact import Agent, Limits, tool
from thinkact.core.errors import ModelError
from thinkact.testing import ScriptedModel, call

os.write(1, b"noise at import\\n")

def noisy():
    print("noise from print")
    os.write(1, b"noise from C")

async def slow():
    pathlib.Path("started").touch()
    try:
        await asyncio.sleep(60)
    finally:
        pathlib.Path("cancelled").touch()

@tool(approve=True)
def pay(): ...

agent = Agent(
    ScriptedModel(
        call("noisy"), "Grüße",
        ModelError("out of credit"),
        call("pay"),
        call("slow"),
        call("noisy"), call("noisy"), "a guess",
    ),
    [noisy, slow, pay], name="help desk", description="Helps.", limits=Limits(steps=2),
)
"""


async def appears(path):
    async with asyncio.timeout(20):
        while not path.exists():  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_calls_an_agent(tmp_path, caplog, mode):
    (tmp_path / "desk.py").write_text(AGENT, encoding="utf-8")
    arguments = [*COMMAND[1:], "mcp", "--agent", "desk.py", "--store", "runs.db"]
    command = StdioServerParameters(command=COMMAND[0], args=arguments, cwd=tmp_path)

    async def converse(log):
        async with Client(stdio_client(command, log), mode=mode) as client:

            async def ask(task):
                result = await client.call_tool("help_desk", {"task": task})
                return result.is_error, result.content[0].text

            [offered] = (await client.list_tools()).tools
            assert (offered.description, offered.input_schema["required"]) == ("Helps.", ["task"])
            with pytest.raises(MCPError, match="only tool"):
                await client.call_tool("other", {})
            replies = [await ask(task) for task in ("greet", "fail", "pay", 7)]
            waiting = asyncio.create_task(ask("wait"))
            await appears(tmp_path / "started")
            waiting.cancel()
            await appears(tmp_path / "cancelled")
            return [*replies, await ask("go on and on")]

    with (tmp_path / "log").open("w") as log:
        answer, *others = asyncio.run(converse(log))
    assert answer == (False, "Grüße")
    labels = "out of credit", "Paused", "as a string", "step limit"
    for (is_error, text), label in zip(others, labels, strict=True):
        assert is_error
        assert label in text
    assert "Failed to parse" not in caplog.text
    assert "noise from C" in (tmp_path / "log").read_text("utf-8")
    assert "cancelled" in thinkact("runs", "--store", tmp_path / "runs.db").stdout
