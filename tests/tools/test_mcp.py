import asyncio
import contextlib
import json
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from platformdirs import user_cache_path

from support.chat import chat_server
from support.command import thinkact
from support.loopback import Response
from thinkact import Agent
from thinkact.core.errors import ThinkactError, UsageError
from thinkact.testing import ScriptedModel, call
from thinkact.tools import mcp

SERVER = [sys.executable, str(Path(__file__).parents[1] / "support" / "mcp_server.py")]
REFERENCE_VERSION = "2026.8.31"


def observed(tools, *calls):
    steps = Agent(ScriptedModel(*calls, "done"), [tools]).run("q").steps
    return [observation for step in steps for observation in step.observations]


def by_name(tools):
    return {tool.name: tool for tool in asyncio.run(tools.tools())}


@pytest.fixture(scope="module")
def sample():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OUR_KEY", "secret")
        with mcp(shlex.join(SERVER), env={"GIVEN": "yes"}, trusted=["die"]) as tools:
            yield tools


def test_results_of_each_kind(sample):
    weather, picture, refusal = observed(
        sample, call("weather", city="Köln"), call("draw"), call("refuse")
    )
    assert weather.value == {"city": "Köln", "degrees": 21}
    assert (picture.content, picture.images[0].inline) == ("A dot.", ("image/png", "ZG90"))
    assert refusal.outcome == "error"
    assert "the mailbox is full" in refusal.content


def test_every_page_is_listed_and_hints_carry_over(sample):
    tools = by_name(sample)
    assert len(tools) == 8
    assert tools == by_name(sample)
    assert [name for name, tool in tools.items() if tool.approve] == ["send"]
    assert (tools["pid"].read_only, tools["die"].read_only) == (True, False)
    assert (tools["send"].idempotent, tools["die"].idempotent) == (True, False)


def test_a_side_effect_waits_for_approval(sample):
    agent = Agent(ScriptedModel(call("send", text="hi"), "done"), [sample])
    paused = agent.run("q")
    assert paused.status == "paused"
    result = agent.resume(paused.id, {paused.pending[0].id: True})
    assert result.steps[0].observations[0].content == "sent hi"


def test_one_session_serves_every_run_and_loop(sample):
    def run():
        return Agent(ScriptedModel(call("pid"), "done"), [sample]).arun("q")

    pids = {asyncio.run(run()).steps[0].observations[0].value for _ in range(2)}
    assert pids == {observed(sample, call("pid"))[0].value}


def test_a_server_gets_only_the_variables_that_it_is_given(sample):
    seen = observed(sample, call("variable", name="OUR_KEY"), call("variable", name="GIVEN"))
    assert [each.content for each in seen] == ["unset", "yes"]


def test_death_in_a_call_is_unknown_and_the_next_call_reconnects(sample):
    before, death, after = observed(sample, call("pid"), call("die"), call("pid"))
    assert death.outcome == "unknown"
    assert after.ok
    assert after.value != before.value


def test_death_between_calls_puts_no_call_in_doubt(sample):
    server = psutil.Process(observed(sample, call("pid"))[0].value)
    parent = server.parent()
    server.kill()
    while parent.is_running():
        time.sleep(0.05)
    time.sleep(0.1)  # for the end of the stream to be read
    [restarted] = observed(sample, call("pid"))
    assert restarted.ok
    sample.close()
    assert not psutil.pid_exists(restarted.value)


@pytest.mark.parametrize("era", ["stateless", "sessions"])
def test_over_http_through_a_death_and_a_restart(monkeypatch, era):
    monkeypatch.setenv("ERA", era)

    @contextlib.contextmanager
    def listening(port):
        with subprocess.Popen([*SERVER, "http", str(port)], stdout=subprocess.PIPE) as process:
            try:
                yield int(process.stdout.readline())
            finally:
                process.kill()

    with contextlib.ExitStack() as stack:
        port = stack.enter_context(listening(0))
        tools = mcp(f"http://127.0.0.1:{port}/mcp", headers={"X-Key": "k"}, trusted=True)
        stack.enter_context(tools)
        key, death, down = observed(
            tools, call("header", name="x-key"), call("die"), call("weather", city="Oslo")
        )
        assert (key.content, death.outcome, down.outcome) == ("k", "unknown", "error")
        stack.enter_context(listening(port))
        assert observed(tools, call("send", text="again"))[0].content == "sent again"


def test_a_refused_key_is_named(serve):
    server = serve(lambda _: Response({"error": "no"}, 401))
    with pytest.raises(ThinkactError, match=r"127\.0\.0\.1.*HTTP 401"):
        observed(mcp(server.url))


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["no-such-program"], "no-such-program: No such file"),
        ([sys.executable, "-c", "raise SystemExit('no token')"], "It said: no token"),
        ([sys.executable, "-c", "import sys; sys.stdin.read()"], "no answer within 1 seconds"),
    ],
)
def test_a_server_that_does_not_start_is_named(command, said):
    config = {"mcpServers": {"mail": {"command": command[0], "args": command[1:]}}}
    with pytest.raises(ThinkactError, match=f"'mail' did not start.*{said}"):
        observed(mcp(config, start_seconds=1))


def test_a_file_as_people_save_it(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", "a//b")
    start = json.dumps({"command": SERVER[0], "args": SERVER[1:]})[:-1]
    path = tmp_path / "my servers.json"
    path.write_text(
        '{ // ours\r\n"servers": {'
        f'"a": {start}, "env": {{"X": "${{env:TOKEN}}", "PORT": 1,}}}}, /* and */'
        f'"b": {start}, "env": {{"X": "${{ABSENT:-http://plain}}"}}}},'
        '"off": {"command": "${ABSENT}", "disabled": true},},} // end',
        encoding="utf-8-sig",
    )
    with mcp(str(path), include=["variable", "b_send"], trusted="b") as tools:
        assert list(by_name(tools)) == ["a_variable", "b_variable", "b_send"]
        seen = observed(
            tools,
            call("a_variable", name="X"),
            call("b_variable", name="X"),
            call("b_send", text="it"),
        )
    assert [each.content for each in seen] == ["a//b", "http://plain", "sent it"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("", "needs a command"),
        ("absent.json", "absent.json cannot be read"),
        ({"other": 1}, "lists no servers"),
        ({"mcpServers": {"a": {}}}, "'a': it needs a"),
        ({"mcpServers": {"a": {"command": "x", "args": "y"}}}, "'a': Expected.*args"),
        ({"mcpServers": {"a": {"command": "${ABSENT}"}}}, "Set ABSENT"),
    ],
)
def test_a_bad_source_is_explained(source, said):
    with pytest.raises(UsageError, match=said):
        mcp(source)


def test_the_command_takes_a_file_and_keeps_its_trace_clean(serve, monkeypatch, tmp_path):
    def model(request):
        last = request.json["messages"][-1]
        return call("pid") if last["role"] == "user" else last["content"]

    monkeypatch.setenv("OPENAI_BASE_URL", chat_server(serve, model).url)
    config = {"mcpServers": {"sample": {"command": SERVER[0], "args": SERVER[1:]}}}
    (tmp_path / "servers.json").write_text(json.dumps(config))
    done = thinkact("q", "--model", "openai:x", "--tools", "mcp=servers.json", cwd=tmp_path)
    assert not psutil.pid_exists(int(done.stdout))
    assert "noise" not in done.stderr
    assert "Traceback" not in done.stderr


OWNER = """
import sys
from thinkact import Agent
from thinkact.testing import ScriptedModel, call
from thinkact.tools import mcp
agent = Agent(ScriptedModel(call("pid"), "done"), [mcp(sys.argv[1:])])
print(agent.run("q").steps[0].observations[0].content, flush=True)
sys.stdin.read()
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["exit", "SIGINT", "SIGKILL"])
def test_no_server_outlives_its_owner(ending):
    command = [sys.executable, "-c", OWNER, *SERVER, *["stubborn"] * (ending == "SIGKILL")]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as owner:
        server = psutil.Process(int(owner.stdout.readline()))
        if ending != "exit":
            owner.send_signal(getattr(signal, ending))
        _, errors = owner.communicate()
    if ending == "SIGKILL":
        with contextlib.suppress(psutil.TimeoutExpired):
            server.wait(5)
    with contextlib.suppress(psutil.NoSuchProcess):
        assert server.status() == psutil.STATUS_ZOMBIE
    assert errors == "" or (ending == "SIGINT" and errors.endswith("KeyboardInterrupt\n"))


@pytest.fixture(scope="session")
def reference():
    """The command of one of the protocol's own reference servers."""
    if not (npm := shutil.which("npm")):
        pytest.skip("The reference servers need npm, which is not installed.")
    folder = user_cache_path("thinkact") / "tests" / f"mcp-{REFERENCE_VERSION}"
    if not (folder / "package-lock.json").exists():
        folder.mkdir(parents=True, exist_ok=True)
        names = "filesystem", "everything"
        packages = [f"@modelcontextprotocol/server-{name}@{REFERENCE_VERSION}" for name in names]
        options = "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund"
        subprocess.run([npm, "install", *options, *packages], check=True)
    scope = folder / "node_modules" / "@modelcontextprotocol"
    return lambda name: ["node", scope / f"server-{name}" / "dist" / "index.js"]


def test_the_reference_filesystem_server(reference, tmp_path):
    note = tmp_path / "note.txt"
    with mcp([*reference("filesystem"), tmp_path], trusted=["write_file"]) as tools:
        _, read, missing = observed(
            tools,
            call("write_file", path=str(note), content="Grüße\n"),
            call("read_text_file", path=str(note)),
            call("read_text_file", path=str(tmp_path / "absent")),
        )
        assert by_name(tools)["move_file"].approve
    assert read.content == note.read_text("utf-8") == "Grüße\n"
    assert missing.outcome == "error"


def test_the_reference_everything_server(reference):
    with mcp(reference("everything"), trusted=True) as tools:
        total, picture, weather, links = observed(
            tools,
            call("get-sum", a=2, b=3),
            call("get-tiny-image"),
            call("get-structured-content", location="Chicago"),
            call("get-resource-links", count=1),
        )
    assert "is 5" in total.content
    assert picture.images[0].inline[0] == "image/png"
    assert "temperature" in weather.value
    assert "demo://" in links.content
