import os
import re
import sys
import time

import psutil
import pytest

from thinkact import Agent, tool
from thinkact.core.errors import UsageError
from thinkact.testing import ScriptedModel, call
from thinkact.tools import clock, files, shell

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and sh")


def use(tools, name, **args):
    approved = [tool(each, approve=False) for each in tools]
    result = Agent(ScriptedModel(call(name, **args), "ok"), tools=approved).run("q")
    return result.steps[0].observations[0].content


def test_changes_wait_for_approval(tmp_path):
    calls = [
        call("write_file", path="a", content="x"),
        call("edit_file", path="a", old="x", new="y"),
        call("shell", command="echo x > a"),
    ]
    for each in calls:
        agent = Agent(ScriptedModel(each), tools=[files(tmp_path), shell(tmp_path)])
        assert agent.run("q").status == "paused"
    assert not list(tmp_path.iterdir())
    assert all(each.read_only for each in files(tmp_path, read_only=True))
    with pytest.raises(UsageError, match="not a folder"):
        files(tmp_path / "missing")


def test_write_list_read_and_search(tmp_path):
    tools = files(tmp_path)
    use(
        tools, "write_file", path="d/a.txt", content="".join(f"Zeile {n}ü\n" for n in range(1, 251))
    )
    assert use(tools, "list_files") == "d/"
    assert use(tools, "read_file", path="d/a.txt").endswith("of 250. Next: start_line=201]")
    assert use(tools, "read_file", path="d/a.txt", start_line=250) == "Zeile 250ü"
    assert use(tools, "search_files", text="zeile 77") == "d/a.txt:77: Zeile 77ü"
    assert "stopped early" in use(tools, "search_files", text="zeile")
    assert "Nothing contains" in use(tools, "search_files", text="(.*)*x")
    assert use(tools, "read_file", path="b.txt").startswith("Error: 'b.txt'")


@posix
@pytest.mark.parametrize("path", ["../other/a", "{}/other/a", "link/a", "loop/../link/a"])
def test_nothing_outside_the_root(tmp_path, path):
    root, other = tmp_path / "root", tmp_path / "other"
    root.mkdir(), other.mkdir()
    (other / "a").write_text("private")
    (root / "link").symlink_to(other)
    (root / "file").symlink_to(other / "a")
    (root / "loop").symlink_to("loop")
    tools, path = files(root), path.format(tmp_path)
    assert use(tools, "read_file", path=path).startswith("Error:")
    assert use(tools, "write_file", path=path, content="x").startswith("Error:")
    assert "Nothing contains" in use(tools, "search_files", text="private")
    assert (other / "a").read_text() == "private"


@posix
def test_special_and_binary_files_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "data").write_bytes(bytes(range(256)))
    assert "special file" in use(files(tmp_path), "read_file", path="pipe")
    assert "special file" in use(files(tmp_path), "write_file", path="pipe", content="")
    assert "not a text file" in use(files(tmp_path), "read_file", path="data")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "form", ["utf-8", "\ufeffutf-8", "\ufeffutf-16-le", "\ufeffutf-16-be", "cp1252"]
)
def test_an_edit_keeps_the_files_form(tmp_path, form, newline):
    def saved(text):
        encoding = form.removeprefix("\ufeff")
        return (form.removesuffix(encoding) + text.replace("\n", newline)).encode(encoding)

    file = tmp_path / "a.txt"
    file.write_bytes(saved("Grüße aus Köln\neins\nzwei\n"))
    file.chmod(0o750)
    mode = file.stat().st_mode
    use(files(tmp_path), "edit_file", path="a.txt", old="Köln\neins", new="Zürich\n1")
    assert file.read_bytes() == saved("Grüße aus Zürich\n1\nzwei\n")
    use(files(tmp_path), "write_file", path="a.txt", content="schön\n")
    assert file.read_bytes() == saved("schön\n")
    assert (file.stat().st_mode, list(tmp_path.iterdir())) == (mode, [file])


@pytest.mark.parametrize(("old", "why"), [("aa", "more than once"), ("b", "not in"), ("", "empty")])
def test_an_edit_needs_one_match(tmp_path, old, why):
    (tmp_path / "a").write_text("aaa")
    assert why in use(files(tmp_path), "edit_file", path="a", old=old, new="x")
    assert (tmp_path / "a").read_text() == "aaa"


@posix
def test_a_command_has_no_keys_and_no_input(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "made-up")
    command = 'cat; pwd; echo "[$OPENAI_API_KEY] $MINE" >&2; exit 3'
    output = use([shell(tmp_path, env={"MINE": "1"})], "shell", command=command)
    assert output == f"Exit status 3.\n{tmp_path.resolve()}\n[] 1"


@posix
def test_long_output_keeps_its_start_and_end(tmp_path):
    output = use([shell(tmp_path)], "shell", command="seq 500000")
    assert re.fullmatch(r"Exit status 0.\n1\n.*bytes left out.*\n500000", output, re.DOTALL)
    assert len(output) < 101_000


@posix
@pytest.mark.parametrize(("ending", "expected"), [("wait", "timed out"), ("true", "status 0")])
def test_the_process_group_ends(tmp_path, ending, expected):
    command = f"sleep 20 & echo $! > pid; {ending}"
    assert expected in use([shell(tmp_path, timeout=1)], "shell", command=command)
    time.sleep(0.1)
    states = {each.pid: each.info["status"] for each in psutil.process_iter(["status"])}
    assert states.get(int((tmp_path / "pid").read_text()), "zombie") == "zombie"


@pytest.mark.parametrize(
    ("zone", "expected"),
    [
        ("", "local time"),
        ("Paris, France", "Europe/Paris"),
        ("são paulo", "America/Sao_Paulo"),
        ("India", "(UTC+05:30)"),
        ("utc+2", "(UTC+02:00)"),
        ("GMT -3:30", "(UTC-03:30)"),
        ("UTC", "(UTC)"),
        ("Pacific Time", "America/Los_Angeles"),
    ],
)
def test_clock(zone, expected):
    answer = use([clock()], "clock", zone=zone)
    assert re.match(r"\w+day, \d{4}-\d\d-\d\d \d\d:\d\d:\d\d ", answer)
    assert expected in answer


def test_an_unknown_zone_gets_a_suggestion():
    assert "Asia/Tokyo" in use([clock()], "clock", zone="Tokio")
