"""The time that SQLite adds to a step, beside what LangGraph's SQLite checkpointer adds.

    python bench/stores.py

Each library runs in a process of its own, against one scripted server on loopback, with and
without its store in turn. LangGraph is installed under the user's cache folder on first use.
"""

import asyncio
import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from peers import peer_python

ROUNDS = {10: 30, 200: 5}  # by the number of steps
TARGET = 0.25


def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@contextlib.asynccontextmanager
async def thinkact(url, path):
    from thinkact import Agent, Limits

    os.environ["OPENAI_BASE_URL"] = url
    agent = Agent("openai:bench", [add], limits=Limits(steps=1000), store=path or ":memory:")

    async def run(task):
        return (await agent.arun(task)).answer

    yield run


@contextlib.asynccontextmanager
async def langgraph(url, path):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI
    from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

    saving = AsyncSqliteSaver.from_conn_string(path) if path else contextlib.nullcontext()
    async with saving as saver:
        agent = create_agent(ChatOpenAI(model="bench", base_url=url), [add], checkpointer=saver)

        async def run(task):
            config = {"configurable": {"thread_id": os.urandom(8).hex()}, "recursion_limit": 1000}
            state = await agent.ainvoke({"messages": [("user", task)]}, config)
            return state["messages"][-1].content

        yield run


async def measure(library, url, path, steps):
    """Milliseconds a step: without the store, and added by it. Both are medians over the rounds."""

    async def timed(run, steps):
        started = time.perf_counter()
        assert await run(str(steps)) == "done"
        return (time.perf_counter() - started) * 1000 / steps

    async with library(url, None) as bare, library(url, path) as stored:
        await timed(bare, 3), await timed(stored, 3)  # imports, connections and tables
        pairs = [
            (await timed(bare, steps), await timed(stored, steps)) for _ in range(ROUNDS[steps])
        ]
    return statistics.median(a for a, _ in pairs), statistics.median(b - a for a, b in pairs)


def script(request):
    """Calls `add` as many times as the task says, and then answers."""
    messages = request.json["messages"]
    steps = int(next(message["content"] for message in messages if message["role"] == "user"))
    done = sum(message["role"] == "tool" for message in messages)
    message, finish = {"role": "assistant", "content": "done"}, "stop"
    if done < steps:
        function = {"name": "add", "arguments": json.dumps({"a": done, "b": 1})}
        calls = [{"id": f"call_{done}", "type": "function", "function": function}]
        message, finish = {"role": "assistant", "content": None, "tool_calls": calls}, "tool_calls"
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
    return {"choices": [{"index": 0, "message": message, "finish_reason": finish}], "usage": usage}


def main():
    import platformdirs

    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.loopback import serving

    cache = platformdirs.user_cache_path("thinkact") / "bench"
    pythons = {"thinkact": sys.executable, "langgraph": peer_python("langgraph-sqlite")}
    settings = os.environ | {"OPENAI_API_KEY": "unused", "LANGSMITH_TRACING": "false"}
    print("steps  library    ms a step  ms added  file, kB")
    for steps in ROUNDS:
        added = {}
        for name, python in pythons.items():
            # Not in the temporary folder, which may be in memory, where a sync is free.
            with serving(script) as server, tempfile.TemporaryDirectory(dir=cache) as folder:
                path = Path(folder, "runs.db")
                command = [python, __file__, name, server.url, path, str(steps)]
                bare, added[name] = json.loads(subprocess.check_output(command, env=settings))
                size = path.stat().st_size / ROUNDS[steps] / 1000
            print(f"{steps:5}  {name:9}  {bare:9.2f}  {added[name]:8.2f}  {size:8.0f}", flush=True)
        ratio = added["thinkact"] / added["langgraph"]
        print(f"{steps:5}  ratio {ratio:.2f}, {'within' if ratio <= TARGET else 'over'} {TARGET}")


if __name__ == "__main__":
    if len(sys.argv) == 1:
        main()
    else:
        name, url, path, steps = sys.argv[1:]
        print(json.dumps(asyncio.run(measure(globals()[name], url, path, int(steps)))))
