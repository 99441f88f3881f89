"""Real processes: restarts, workers and load."""

import re
import runpy
import signal
import subprocess
from pathlib import Path

import pytest

from support.command import COMMAND, thinkact
from support.served import Client, command


def test_a_given_token_is_not_shown_and_a_taken_port_is_explained(agent_file, monkeypatch):
    monkeypatch.setenv("THINKACT_TOKEN", "my-secret")
    line = [*COMMAND, "serve", "--port", "0", "--agent", str(agent_file)]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        try:
            shown = process.stdout.readline()
            with Client(shown.split()[2].decode(), "my-secret") as client:
                assert client.get("v1/models").status_code == 200
            second = thinkact("serve", "--agent", agent_file, "--port", client.base_url.port)
        finally:
            process.terminate()
        assert b"my-secret" not in shown + process.stdout.read()
    assert (second.returncode, "Give another --host or --port" in second.stderr) == (1, True)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_resumes_what_this_server_left(agent_file, tmp_path, stop):
    options = "--store", tmp_path / "runs.db", "--agent", agent_file
    with command(*options, "--agent", f"{agent_file}:other") as (process, client):
        runs = client.start("wait"), client.start("wait"), client.start("wait", agent="other")
        for run in runs:
            client.until(run, "tool_started")
        client.post(f"api/runs/{runs[1]}/cancel")
        process.send_signal(stop)
        process.wait()
    (tmp_path / "open").touch()
    with command(*options) as (_, client):
        statuses = [client.rested(run)["status"] for run in runs]
    assert statuses == ["done", "cancelled", "interrupted"]


def test_runs_are_handed_to_a_worker(agent_file, postgres_url):
    options = ["--store", postgres_url, "--agent", str(agent_file)]
    with command(*options, "--fleet") as (_, client):
        run = client.start("pay")
        assert client.get(f"api/runs/{run}").json()["status"] == "queued"
        with subprocess.Popen([*COMMAND, "worker", *options]) as worker:
            try:
                [call] = client.rested(run)["pending"]
                for amount, status in ("lots", 400), (8, 202):
                    body = {"decisions": {call["id"]: {"args": {"amount": amount}}}}
                    assert client.post(f"api/runs/{run}/resume", json=body).status_code == status
                assert client.rested(run)["answer"].startswith("paid 8")
                fork = client.post(f"api/runs/{run}/fork", json={"step": 2}).json()["id"]
                assert client.rested(fork)["status"] == "done"
                body = {"messages": [{"role": "user", "content": "hi"}]}
                reply = client.post("v1/chat/completions", json=body).json()
                assert reply["choices"][0]["message"]["content"] == "hi"
                client.until(waiting := client.start("wait"), "tool_started")
                client.post(f"api/runs/{waiting}/cancel")
                assert client.rested(waiting)["status"] == "cancelled"
            finally:
                worker.kill()


def test_500_streamed_runs_at_once_lose_nothing_and_leave_nothing():
    load = runpy.run_path(str(Path(__file__).parents[2] / "bench" / "server_load.py"))
    first, _, last = waves = load["measure"](runs=500, waves=3)
    assert [wave.right for wave in waves] == [500] * 3
    assert last.stored == 1500
    assert last.megabytes - first.megabytes < 10


def test_it_tells_its_version():
    assert re.fullmatch(r"thinkact \d+\.\d+\.\d+\n", thinkact("--version").stdout)
