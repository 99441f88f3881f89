"""Waves of streamed chats against `thinkact serve`: python bench/server_load.py [RUNS [WAVES]]

The model is a stand-in. Each run's tool waits for the whole wave, so all are under way at once.
"""

import asyncio
import json
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import aiohttp
import psutil

AGENT = """
import asyncio
from thinkact import Agent
from thinkact.testing import ScriptedModel, call

everyone = asyncio.Barrier({runs})

async def meet(name: str):
    "Waits for the others."
    await everyone.wait()
    return name

def reply(request):
    model.requests.clear()
    last = request.messages[-1]
    return last.content if last.role == "tool" else call("meet", name=last.content)

model = ScriptedModel(reply)
agent = Agent(model, [meet])
"""


class Wave(NamedTuple):
    right: int
    stored: int
    seconds: float
    megabytes: float


async def chat(session: aiohttp.ClientSession, task: str) -> bool:
    body = {"messages": [{"role": "user", "content": task}], "stream": True}
    async with session.post("v1/chat/completions", json=body) as reply:
        chunks = [json.loads(line[6:]) async for line in reply.content if line[:7] == b"data: {"]
    return "".join(chunk["choices"][0]["delta"].get("content", "") for chunk in chunks) == task


async def wave(link: str, runs: int) -> int:
    address, token = link.split("#token=")
    headers, connector = {"Authorization": f"Bearer {token}"}, aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(address, headers=headers, connector=connector) as session:
        return sum(await asyncio.gather(*(chat(session, f"{n} " * 50 + ".") for n in range(runs))))


def measure(runs: int = 500, waves: int = 8) -> list[Wave]:
    with tempfile.TemporaryDirectory() as folder:
        agent, store = Path(folder, "agent.py"), Path(folder, "runs.db")
        agent.write_text(AGENT.format(runs=runs))
        line = [sys.executable, "-m", "thinkact", "serve", "--port", "0"]
        line += ["--agent", str(agent), "--store", str(store)]
        with subprocess.Popen(line, stdout=subprocess.PIPE, text=True) as server:
            try:
                link, measured = server.stdout.readline().split()[-1], []
                memory = psutil.Process(server.pid).memory_info
                print(f"Before any request: {memory().rss / 1e6:.0f} MB")
                for _ in range(waves):
                    started = time.perf_counter()
                    right = asyncio.run(wave(link, runs))
                    seconds = time.perf_counter() - started
                    with closing(sqlite3.connect(store)) as database:
                        sql = "SELECT count(*) FROM thinkact_runs WHERE status = 'done'"
                        [(stored,)] = database.execute(sql)
                    measured.append(Wave(right, stored, seconds, memory().rss / 1e6))
                return measured
            finally:
                server.terminate()


if __name__ == "__main__":
    for each in measure(*map(int, sys.argv[1:])):
        print("{} right, {} stored, {:.1f} s, {:.0f} MB".format(*each))
