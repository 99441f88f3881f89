import asyncio
import os
import shutil
import socket
import subprocess
import sys

import psutil
import pytest

from support.ollama_server import described, ollama_server
from thinkact import Agent, Limits, RunFailed
from thinkact.core.errors import SetupError, UsageError
from thinkact.models import Ollama
from thinkact.protocols import CodeProtocol
from thinkact.sandbox import Bubblewrap, WebAssembly
from thinkact.testing import ScriptedModel, call
from thinkact.tools import python

pytestmark = pytest.mark.skipif(
    not (shutil.which("bwrap") or os.environ.get("CI")), reason="bubblewrap is not installed"
)

PLAIN = Bubblewrap()
SCIENCE = Bubblewrap(["numpy", "pandas", "matplotlib"])
CRASH = "import os; os._exit(1)"
GIF = "b'GIF89a' + "
CHANCE = """
import datetime, os, random, secrets, time, uuid, numpy as np, pandas as pd
time.sleep(0.01)
open("kept", "w").write(str(random.random()))
drawn = (time.time(), time.perf_counter(), time.localtime(), datetime.datetime.now(),
         datetime.datetime.today(), datetime.datetime.now(datetime.UTC), pd.Timestamp.now(),
         random.random(), random.Random().random(), uuid.uuid4(), secrets.token_hex(4),
         np.random.rand(), np.random.default_rng().random(), list(set("abcdefg")))
"""


def by_tool(sandbox, *cells, seconds=60):
    model = ScriptedModel(*(call("python", code=code) for code in cells), "done")
    return observations(Agent(model, tools=[python(sandbox, timeout=seconds)]))


def by_protocol(sandbox, *cells, tools=()):
    model = ScriptedModel(*(f"```python\n{code}\n```" for code in (*cells, "final_answer('done')")))
    agent = Agent(model, tools=tools, protocol=CodeProtocol(sandbox), limits=Limits(steps=30))
    return observations(agent)[: len(cells)]


def observations(agent):
    result = agent.run("q")
    assert result.answer == "done"
    return [seen for step in result.steps for seen in step.observations]


both_ways = pytest.mark.parametrize("run", [by_tool, by_protocol])


@both_ways
def test_a_table_is_read_from_a_chosen_folder_and_plotted(run, tmp_path):
    (tmp_path / "sales").mkdir()
    (tmp_path / "sales/q1.csv").write_text("n\n1\n2\n")
    sandbox = Bubblewrap(["pandas", "matplotlib"], [tmp_path / "sales"])
    total, left_open, shown, saved, after, write = run(
        sandbox,
        "import pandas as pd; table = pd.read_csv('/data/sales/q1.csv'); print(table.n.sum())",
        "import matplotlib.pyplot as plt; table.plot()",
        "plt.plot([1]); plt.show(); plt.close(); plt.plot([2]); 1 / 0",
        "plt.plot([3]); plt.savefig('a.png')",
        "print(1)",
        "open('/data/sales/q1.csv', 'w')",
    )
    assert "/data/sales" in sandbox.description
    assert total.content == "3"
    assert [len(seen.images) for seen in (left_open, shown, saved, after)] == [1, 2, 1, 0]
    assert left_open.images[0].url.startswith("data:image/png;base64,iVBOR")
    assert not shown.ok
    assert "Read-only" in write.content


@both_ways
def test_a_replay_brings_back_variables_and_files(run):
    show = "print(drawn, open('kept').read())"
    _, before, crash, after = run(SCIENCE, CHANCE, show, CRASH, show)
    assert before.ok, before.content
    assert "crashed" in crash.content
    assert after.content == before.content


def test_runs_share_neither_chance_nor_files():
    code = "import os, random; open('new', 'x'); print(random.random())"
    [first], [second] = by_tool(PLAIN, code), by_tool(PLAIN, code)
    assert first.ok and second.ok
    assert first.content != second.content


def test_nothing_else_of_the_host_is_there(tmp_path, serve, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "hidden")
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("hidden")
    (tmp_path / "open").mkdir()
    (tmp_path / "open/link").symlink_to(tmp_path / ".env")
    server = serve(lambda _: "hidden")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("open/socket")
        listener.listen()
        seen = by_tool(
            Bubblewrap(folders=["open"]),
            "import os; os.environ['MY_TOKEN']",
            f"open({str(tmp_path / '.env')!r})",
            f"os.stat({__file__!r})",
            "open('/data/open/link')",
            "open('/new', 'w')",
            "import numpy",
            f"import urllib.request; urllib.request.urlopen({server.url!r})",
            "import socket; socket.socket(socket.AF_UNIX).connect('/data/open/socket')",
        )
    assert [one.outcome for one in seen] == ["error"] * 8
    assert server.requests == []


def test_limits_hold_and_earlier_variables_remain():
    _, memory, raised, disk, fork, endless, kept = by_tool(
        Bubblewrap(memory_mb=128, scratch_mb=1),
        "import os, resource; x = 7",
        "bytearray(200 << 20)",
        "resource.setrlimit(resource.RLIMIT_AS, (-1, -1))",
        "open('big', 'wb').write(bytes(2 << 20))",
        "os.fork()",
        "while True: pass",
        "x",
        seconds=2,
    )
    assert "memory is limited" in memory.content
    assert "not allowed" in raised.content
    assert "No space" in disk.content
    assert "PermissionError" in fork.content
    assert "timed out" in endless.content
    assert kept.content == "7"


def test_the_standard_library_works_and_raw_output_is_only_text():
    raw, asked, rest = by_tool(
        PLAIN,
        "import os; n = os.write(1, b'{\"clock\": []}\\n') + os.write(2, b'\\xff'); print(n)",
        "input()",
        "import asyncio, lzma, sqlite3, ssl, zoneinfo; zoneinfo.ZoneInfo('Asia/Tokyo')\n"
        "asyncio.run(asyncio.to_thread(abs, -4))",
    )
    assert raw.content == '15\n{"clock": []}\n\ufffd'
    assert "EOFError" in asked.content
    assert rest.content == "4"


def test_images_are_bounded_and_inline():
    many, large, false, address = by_tool(
        PLAIN,
        f"for n in range(9): open(f'{{n}}.gif', 'wb').write({GIF}bytes(n))",
        f"open('large.gif', 'wb').write({GIF}bytes(4 << 20))",
        "open('text.png', 'w').write('text')",
        "import pictures; pictures.album.urls['http://127.0.0.1/a.png'] = None",
    )
    assert len(many.images) == 6
    assert "only the first 6" in many.content
    assert "over 3 MB" in large.content
    assert "not PNG" in false.content
    assert not address.ok
    assert large.images == false.images == address.images == ()


@pytest.mark.parametrize(
    ("sandbox", "code", "expected"),
    [
        (
            WebAssembly(),
            "import datetime as d, decimal, fractions\n"
            "keep([{d.date(2024, 5, 1): {10, 9}}, decimal.Decimal('0.1'), range(2), "
            "fractions.Fraction(1, 2)])",
            [{"2024-05-01": [9, 10]}, "0.1", [0, 1], 0.5],
        ),
        (
            SCIENCE,
            "import numpy as np, pandas as pd\n"
            "keep([np.int64(1), np.True_, np.eye(1), np.datetime64('2024-05-01'), "
            "pd.Series([2]), pd.DataFrame({'a': [3]})])",
            [1, True, [[1.0]], "2024-05-01", [2], [{"a": 3}]],
        ),
    ],
    ids=["webassembly", "bubblewrap"],
)
def test_arguments_become_json_and_a_replay_repeats_no_call(sandbox, code, expected):
    kept = []

    def keep(values: list) -> str:
        """Keeps values."""
        kept.append(values)
        return "kept"

    by_protocol(sandbox, code, "bytearray(2_000_000_000)", "print(1)", tools=[keep])
    assert kept == [expected]


@pytest.mark.parametrize("protocol", ["native", "text", CodeProtocol(PLAIN)])
def test_a_model_without_vision_reads_a_note(serve, protocol):
    code = "open('a.gif', 'w').write('GIF89a')"
    replies = {
        "native": (call("python", code=code), "done"),
        "text": (f"Action: python\nAction Input: {code}", "Final Answer: done"),
    }.get(str(protocol), (f"<code>{code}</code>", "<code>final_answer('done')</code>"))
    server = ollama_server(serve, *replies, show=described())
    agent = Agent(Ollama("m", base_url=server.url), [python(PLAIN)], protocol=protocol)
    assert observations(agent)[0].images
    last = server.requests[-1].json["messages"][-1]
    assert "cannot see" in last["content"]
    assert "images" not in last


def test_it_dies_with_us():
    program = """
from thinkact import Agent
from thinkact.protocols import CodeProtocol
from thinkact.sandbox import Bubblewrap
from thinkact.testing import ScriptedModel

def started() -> None:
    print(flush=True)

model = ScriptedModel("<code>started(); 9 ** 9 ** 9</code>")
Agent(model, tools=[started], protocol=CodeProtocol(Bubblewrap())).run("q")
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert family
    for process in psutil.wait_procs(family, timeout=3)[1]:
        assert process.status() == psutil.STATUS_ZOMBIE


def test_without_bubblewrap_nothing_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(RunFailed, match="apt install bubblewrap"):
        by_tool(Bubblewrap(), "1")
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'No permissions to create namespace' >&2")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(SetupError, match=r"(?s)No permissions.*user namespaces"):
        asyncio.run(Bubblewrap().prepare())


def test_a_missing_package_is_named():
    with pytest.raises(SetupError, match="'absent', which is not installed"):
        asyncio.run(Bubblewrap(["absent"]).prepare())


@pytest.mark.parametrize(
    "options", [{"packages": "numpy"}, {"folders": ["absent"]}, {"folders": [""]}, {"memory_mb": 1}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(UsageError):
        Bubblewrap(**options)
