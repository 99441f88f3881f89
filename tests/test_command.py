import json
import signal
import subprocess
import threading

import pytest

from support.chat import chat_server
from support.command import COMMAND, thinkact
from support.loopback import Response
from thinkact.testing import call


@pytest.fixture
def script(serve, monkeypatch, tmp_path):
    def start(*replies):
        server = chat_server(serve, *replies)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("THINKACT_MODEL", "openai:gpt-4o-mini")
        return server

    monkeypatch.chdir(tmp_path)
    return start


def offered(server):
    return [tool["function"]["name"] for tool in server.requests[0].json.get("tools", ())]


def test_the_answer_is_alone_on_stdout_and_the_trace_on_stderr(script):
    server = script(call("calculator", expression="17 * 23"), "391\x1b]0;title\x07")
    done = thinkact("What is", "17 * 23?")
    assert (done.returncode, done.stdout) == (0, "391\\x1b]0;title\\x07\n")
    for part in "Step 1: ", " tokens in, ", 'calculator(expression="17 * 23")', "Observation: 391":
        assert part in done.stderr
    assert "\x1b" not in done.stderr
    assert offered(server) == ["python", "calculator", "wikipedia", "article_lookup"]


def test_settings_come_from_dot_env_and_the_question_from_stdin(script, tmp_path):
    server = script("Paris")
    (tmp_path / ".env").write_text(
        "OPENAI_API_KEY=sk-from-file\nTAVILY_API_KEY=tvly-x\n", "utf-8-sig"
    )
    done = thinkact("--json", stdin="Capital of France?")
    assert json.loads(done.stdout)["answer"] == "Paris"
    assert server.requests[0].headers["authorization"] == "Bearer sk-from-file"
    assert "web_search" in offered(server)


def test_an_agent_comes_from_a_file_and_options_override_it(script, tmp_path):
    server = script(call("shout"), "done")
    (tmp_path / "mine.py").write_text(
        "from thinkact import Agent\n"
        "def shout(): print('noise')\n"
        "helper = Agent('openai:old', [shout])\n"
    )
    done = thinkact("--agent", "mine.py:helper", "--model", "openai:new", "Go")
    assert (done.stdout, offered(server), server.requests[0].json["model"]) == (
        "done\n",
        ["shout"],
        "new",
    )


def test_a_limit_exits_3_with_a_labelled_best_effort(script):
    script(call("calculator", expression="1+1"), "Perhaps 2")
    done = thinkact("--max-steps", "1", "--tools", "calculator", "?")
    assert (done.returncode, done.stdout) == (3, "Perhaps 2\n")
    assert "best effort" in done.stderr


def test_a_bad_key_exits_1_and_names_its_variable(script):
    script(Response({"error": {"message": "Incorrect API key"}}, 401))
    done = thinkact("?")
    assert (done.returncode, done.stdout) == (1, "")
    assert "OPENAI_API_KEY" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["--model", "gpt4", "?"], "openai:"),
        (["--tools", "abacus", "?"], "calculator"),
        (["--tools", "web_search", "?"], "TAVILY_API_KEY"),
        (["--agent", "broken.py:agent", "?"], "line 2"),
        (["--agent", "absent.py", "?"], "FILE.py:NAME"),
        (["--colour", "?"], "--colour"),
        ([""], "empty"),
    ],
)
def test_a_mistake_exits_2_without_a_traceback(script, tmp_path, arguments, remedy):
    script("unused")
    (tmp_path / "broken.py").write_text("x = 1\nx / 0\n")
    done = thinkact(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert remedy in done.stderr
    assert "Traceback" not in done.stderr


def test_text_survives_pipes_that_have_a_code_page(script, monkeypatch):
    script(lambda request: request.json["messages"][-1]["content"])
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    done = subprocess.run([*COMMAND, "-q"], input="東京?".encode("utf-8-sig"), capture_output=True)
    assert done.stdout.decode().strip() == "東京?"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_question_in_another_encoding_is_refused(script, encoding):
    server = script("unused")
    question = "Tea for £3?" if encoding == "cp1252" else "Tea?"
    done = subprocess.run(COMMAND, input=question.encode(encoding), capture_output=True)
    assert (done.returncode, server.requests) == (2, [])
    assert b"Save it as UTF-8" in done.stderr


@pytest.mark.parametrize("tools", ["clock,files=.", 'clock, "files=../Smith, Ada,shell"'])
def test_a_place_with_a_comma_is_remembered(script, tmp_path, tools):
    script(call("write_file", path="note.txt", content="Hello"), "Saved.")
    folder = tmp_path / "Smith, Ada,shell"
    folder.mkdir()
    assert thinkact("--tools", tools, "Save it", cwd=folder).returncode == 4
    assert thinkact("resume", "last", "--approve-all").stdout == "Saved.\n"
    assert (folder / "note.txt").read_text() == "Hello"


@pytest.mark.parametrize("before", [["--fleet"], ["-h"], ["-mopenai:x"], ["-m", "chat"]])
def test_a_command_may_follow_its_options(before):
    assert thinkact(*before, "serve", "--help").stdout.startswith("Usage: thinkact serve")


def test_the_list_of_commands_imports_none_of_them(monkeypatch):
    monkeypatch.setenv("PYTHONVERBOSE", "1")
    done = thinkact("--help")
    assert "Delete runs" in done.stdout
    assert "import 'typer'" in done.stderr
    for module in "rich", "dotenv", "thinkact.cli.recipe":
        assert f"import '{module}'" not in done.stderr


def test_ctrl_c_ends_it_cleanly(script):
    asked = threading.Event()

    def stall(request):
        asked.set()
        server.closing.wait()
        return "late"

    server = script(stall)
    with subprocess.Popen([*COMMAND, "?"], stderr=subprocess.PIPE, text=True) as process:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        errors = process.communicate()[1]
    assert process.returncode == 130
    assert "Interrupted" in errors
    assert "Traceback" not in errors
