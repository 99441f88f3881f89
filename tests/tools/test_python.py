import asyncio
import json
import subprocess

import msgspec
import pytest

from thinkact import Agent, Limits
from thinkact.core.errors import ToolError, UsageError
from thinkact.sandbox import WebAssembly, session, wasm
from thinkact.sandbox.worker import Cell
from thinkact.testing import ScriptedModel, call
from thinkact.tools import python

CHANCE = """
import datetime, os, random, secrets, time, uuid
started, spins = time.time(), 0
while time.time() - started < 0.2:
    spins += 1
time.sleep(0.01)
drawn = (spins, started, time.monotonic(), time.process_time(), datetime.datetime.now(),
         random.random(), os.urandom(4), uuid.uuid4(), secrets.token_hex(4), list(set("abcdefg")))
print(drawn)
"""
EVERYDAY = {
    "import math; math.factorial(20)": "2432902008176640000",
    "import datetime as d; d.datetime.strptime('5 May 2024', '%d %B %Y').date()": "2024-05-05",
    "import zoneinfo; d.datetime(2024, 7, 1, tzinfo=zoneinfo.ZoneInfo('Asia/Tokyo')).utcoffset()": (
        "9:00:00"
    ),
    "from decimal import Decimal; Decimal('0.1') + Decimal('0.2')": "0.3",
    "from fractions import Fraction; Fraction(1, 3) + Fraction(1, 6)": "1/2",
    "import re, json; json.dumps(re.findall(r'\\d+', 'a1 b22'))": '["1", "22"]',
    "import csv; list(csv.reader(['a,\"b,c\"']))": "[['a', 'b,c']]",
    "import statistics, itertools; statistics.mean(itertools.chain([1], [2, 6]))": "3",
    "import dataclasses\n@dataclasses.dataclass\nclass P:\n    x: int\nP(1)": "P(x=1)",
    "import random; random.Random(1).randint(1, 100)": "18",
    "import hashlib; hashlib.sha256(b'abc').hexdigest()[:8]": "ba7816bf",
    "import collections; collections.Counter('aab').most_common(1)": "[('a', 2)]",
    "'привет'.encode('cp1251').hex()": "eff0e8e2e5f2",
}


def agent_for(*cells, seconds=60, **options):
    model = ScriptedModel(*(call("python", code=code) for code in cells), "done")
    return Agent(model, tools=[python(**options)], limits=Limits(steps=50, tool_seconds=seconds))


def contents(result):
    assert result.answer == "done"
    return [observation.content for step in result.steps for observation in step.observations]


def run(*cells, **options):
    return contents(agent_for(*cells, **options).run("q"))


def test_the_everyday_standard_library_works():
    assert run(*EVERYDAY) == list(EVERYDAY.values())


def test_what_a_cell_shows():
    shown = {
        "print('a')\n1 + 1": "a\n2",
        "x, y = 2, 'b'": "x = 2\ny = 'b'",
        "print(x)\nz = 1": "2",
        "import math": "The code ran and printed nothing. Use print(...).",
        "```python\nprint(x)\n```": "2",
        "```py\nx + 1": "3",
        "    if x:\n        print('```')": "```",
        "print('bye'); exit()": "bye",
        "print('\\ud800')": "\ufffd",
    }
    assert run(*shown) == list(shown.values())


def test_an_error_shows_the_output_so_far_and_the_models_own_lines():
    failed, kept, missing = run(
        "x = 1\nprint('so far')\nimport json\njson.loads('')", "x", "import np"
    )
    assert "so far\nTraceback" in failed
    assert "line 4" in failed
    assert "decoder.py" not in failed
    assert kept == "1"
    assert "Only the standard library" in missing


def test_the_host_is_out_of_reach(tmp_path, serve, monkeypatch):
    monkeypatch.setenv("A_SECRET", "hunter2")
    secret, server = tmp_path / "secret", serve(lambda _: "hunter2")
    secret.write_text("hunter2")
    read, write, connect, environment = run(
        f"open({str(secret)!r}).read()",
        f"open({str(secret)!r}, 'w').write('gone')",
        f"import socket; socket.socket().connect(('127.0.0.1', {server.server_port}))",
        "import os; dict(os.environ)",
    )
    assert "FileNotFoundError" in read
    assert "FileNotFoundError" in write
    assert "PermissionError" in connect
    assert environment == "{}"
    assert secret.read_text() == "hunter2"


@pytest.mark.parametrize("endless", ["while True: pass", "time.sleep(1e6)"])
def test_variables_come_back_as_they_were_after_a_timeout(endless):
    before, stopped, after = run(CHANCE, f"drawn = 0\n{endless}", "drawn", seconds=3)
    assert stopped != before == after
    assert before.startswith("(")


def test_a_memory_hog_and_a_crash_are_undone():
    _, hog, crash, after = run(
        "x = 1",
        "x = []\nwhile True: x.append(bytearray(10**6))",
        "x = 2; eval('-' * 5000 + '1')",
        "x",
        sandbox=WebAssembly(memory_mb=64),
    )
    assert "MemoryError" in hog
    assert "variables of earlier calls remain" in crash
    assert after == "1"


def test_runs_share_nothing_and_outnumber_the_workers(monkeypatch):
    monkeypatch.setattr(session, "MAX_BUSY", 2)
    monkeypatch.setattr(session, "MAX_IDLE", 1)
    first = "import random; assert 'x' not in globals(); x = random.random(); x"

    async def together():
        return await asyncio.gather(*(agent_for(first, "x").arun("q") for _ in range(4)))

    runs = [contents(result) for result in asyncio.run(together())]
    assert all(drawn == kept for drawn, kept in runs)
    assert len({float(drawn) for drawn, _ in runs}) == 4


def test_parallel_calls_run_in_order():
    calls = [call("python", code=code) for code in ("x = [0]", "x += [1]", "x += [2]")]
    result = Agent(ScriptedModel(calls, "done"), tools=[python()]).run("q")
    assert contents(result) == ["x = [0]", "x = [0, 1]", "x = [0, 1, 2]"]


def test_host_functions_are_answered_once_and_replayed_from_the_record(monkeypatch):
    monkeypatch.setattr(session, "MAX_BUSY", 1)
    calls = []
    code = "x = [double(2)]\ntry: double(n=0)\nexcept Exception as e: x.append(str(e))"

    async def run_cell(cell, earlier=(), answerer=None):
        await wasm.build()
        opened = session.Session(WebAssembly(64).command, earlier)
        try:
            return (await opened.run(cell, answerer)).output
        finally:
            await opened.aclose()

    async def double(host_call):
        calls.append((host_call.name, host_call.args, host_call.kwargs))
        if not host_call.args:
            raise ToolError("no")
        return json.loads(await run_cell(Cell(f"2 * {host_call.args[0]}")))

    cell = Cell(code, functions=["double"])
    asyncio.run(run_cell(cell, answerer=double))
    assert asyncio.run(run_cell(Cell("x"), [cell])) == "[4, 'no']\n"
    assert calls == [("double", [2], {}), ("double", [], {"n": 0})]


def test_a_busy_worker_ends_when_its_parent_is_gone():
    asyncio.run(wasm.build())
    cell = {**msgspec.to_builtins(Cell("while True: pass")), "replay": False}
    with subprocess.Popen(WebAssembly(64).command, stdin=-1, stdout=-1, text=True) as worker:
        try:
            print(json.dumps(cell), file=worker.stdin, flush=True)
            worker.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                worker.wait(0.2)
            worker.stdin.close()  # all that the worker sees of a kill -9
            assert worker.wait(10) == 0
        finally:
            worker.kill()


def test_an_impossible_memory_limit_is_refused():
    with pytest.raises(UsageError, match="memory_mb"):
        WebAssembly(memory_mb=1)
