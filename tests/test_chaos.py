"""A third of all requests and tool calls go wrong, in every way that we know."""

import asyncio
import collections
import json
import random
import re

import psutil

from support.chat import chat_server, chunk, completion, error, event, events
from support.loopback import HangUp, Response
from thinkact import Agent, Context, Limits, RunFailed, ToolError, tool
from thinkact.models import OpenAIChat
from thinkact.testing import call

RUNS = 1000
HOPS = 3
SOON = {"retry-after-ms": "1"}


def secret(run, hop):
    """Known only to the tool, so that a right answer proves that each hop was made."""
    return random.Random(f"{run}/{hop}").randrange(10**8, 10**9)


@tool(read_only=True, timeout=0.3)
async def follow(run: int, hop: int, context: Context[random.Random]) -> str:
    """The next clue."""
    match context.deps.randrange(9):
        case 0:
            raise ToolError("Flaky.")
        case 1:
            await asyncio.sleep(3600)
        case 2:
            return f"clue {hop} is {secret(run, hop)} " + "noise " * 30_000
    return f"clue {hop} is {secret(run, hop)}"


def broken_call(arguments, finish):
    function = {"name": "follow", "arguments": arguments}
    return completion({"tool_calls": [{"id": "x", "function": function}]}, finish)


def breaking_off(server, stall):
    yield event(chunk({"content": "The sum is 1"}))
    if stall:
        server.closing.wait(2)
    raise HangUp


def test_every_run_ends_in_the_right_answer_or_an_honest_status(serve):
    dice = [random.Random(run) for run in range(RUNS)]

    def model(request):
        body = request.body.decode()
        run = int(re.search(r"Run (\d+)\.", body)[1])
        clues = dict(re.findall(r"clue (\d) is (\d{9})", body))
        hop = next((hop for hop in range(HOPS) if str(hop) not in clues), None)
        if "Summarise both" in body:
            right = " ".join(f"clue {hop} is {clue}" for hop, clue in clues.items()) or "Nothing."
        elif hop is None:
            right = f"The sum is {sum(map(int, clues.values()))}"
        elif "No more tools" in body:
            right = "I could not finish."
        else:
            right = call("follow", run=run, hop=hop)
        if dice[run].randrange(3):
            return right
        stream = {"content_type": "text/event-stream"}
        return dice[run].choice([
            error(429, "Rate limit", SOON),
            error(500, "Oops", SOON),
            error(529, "Overloaded", SOON),
            error(400, "Input is too long."),
            Response("<html>Bad gateway</html>", 502, "text/html", SOON),
            Response('{"choices": [{"mess'),
            events(chunk({"content": "The sum is 1"})),
            events(chunk({"content": "The sum is 1"}), {"error": {"code": 503, "message": "Down"}}),
            Response(breaking_off(server, stall=False), **stream),
            Response(breaking_off(server, stall=True), **stream),
            completion({"content": "The sum is 1"}, "length"),
            "",
            call("folow", run=run, hop=0),
            call("follow", run="this one"),
            broken_call('{"run": ', "tool_calls"),
            broken_call(json.dumps({"run": run + 1, "hop": 0}), "length"),
            f'<tool_call>{{"name": "follow", "arguments": {{"run": {run}, "hop": 0}}}}</tool_call>',
        ])  # fmt: skip

    server = chat_server(serve, model)
    server.requests = collections.deque(maxlen=1)
    chat = OpenAIChat("m", base_url=server.url, stall_seconds=0.5, context_window=8000)
    agent = Agent(chat, [follow], limits=Limits(steps=25))

    async def one(run, slots):
        async with slots:
            try:
                options = {"deps": random.Random(-run)}
                if run % 2:
                    return await agent.arun(f"Run {run}.", **options)
                return [seen async for seen in agent.astream(f"Run {run}.", **options)][-1].result
            except RunFailed as failure:
                return failure.result

    async def all_runs():
        slots = asyncio.Semaphore(200)
        results = await asyncio.gather(*(one(run, slots) for run in range(RUNS)))
        assert asyncio.all_tasks() == {asyncio.current_task()}
        return results

    results = asyncio.run(all_runs())
    for run, result in enumerate(results):
        if result.status == "done":
            assert result.answer == f"The sum is {sum(secret(run, hop) for hop in range(HOPS))}"
        else:
            assert result.status in ("limit", "failed")
            assert result.reason
    statuses = collections.Counter(result.status for result in results)
    print(statuses, collections.Counter(result.reason[:60] for result in results))
    assert statuses["done"] > RUNS * 0.9
    sockets = psutil.Process().net_connections()
    assert [each for each in sockets if each.raddr and each.raddr.port == server.server_port] == []
