import asyncio
import contextlib
import os
import shutil
import sqlite3
import threading

import psycopg
import pytest

from support import postgres
from support.chat import chat_server, error
from support.databases import execute
from thinkact import Agent, RunFailed, StoreError, User
from thinkact.core.events import RunStarted
from thinkact.stores import open_store
from thinkact.testing import ScriptedModel, call


def run_in(place, run_id="r"):
    return Agent(ScriptedModel("ok"), store=place).run("q", run_id=run_id)


@pytest.fixture
def path(tmp_path):
    """A store with one run, that nothing has open."""
    run_in(tmp_path / "first.db")
    execute(tmp_path / "first.db", f"VACUUM INTO '{tmp_path / 'runs.db'}'")
    execute(tmp_path / "runs.db", "PRAGMA journal_mode = WAL")
    return tmp_path / "runs.db"


def overwrite(path, start):
    data = path.read_bytes()
    path.write_bytes(data[:start] + b"\xff" * 4096 + data[start + 4096 :])


def newer_and_killed(path):
    """Its last write is still in the log."""
    live = shutil.copy(path, path.with_name("live.db"))
    with contextlib.closing(sqlite3.connect(live)) as connection:
        connection.execute("PRAGMA user_version = 2")
        shutil.copy(f"{live}-wal", f"{path}-wal")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 2"), "newer thinkact"),
        (newer_and_killed, "newer thinkact"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "another program's"),
        (lambda path: execute(path, "DROP TABLE thinkact_rows"), "damaged"),
        (lambda path: path.write_text("My notes.\n" * 99), "damaged"),
        (lambda path: overwrite(path, 0), "damaged"),
        (lambda path: overwrite(path, 8192), "damaged"),
        *((lambda path, n=n: os.truncate(path, n), "damaged") for n in (1, 50, 4096, 20_000)),
    ],
)
def test_a_file_that_is_no_good_is_refused_by_name_and_untouched(path, spoil, message):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(StoreError, match=message) as refusal:
        run_in(path, "another")
    assert str(path) in str(refusal.value)
    assert path.read_bytes() == before


@pytest.mark.parametrize("make", [os.mkdir, os.mkfifo])
def test_what_is_not_a_file_is_refused_and_keeps_its_mode(tmp_path, make):
    make(path := tmp_path / "runs.db")
    mode = path.stat().st_mode
    with pytest.raises(StoreError, match="not a regular file"):
        run_in(path)
    assert path.stat().st_mode == mode


@pytest.mark.parametrize(
    "damage",
    ["DELETE FROM thinkact_rows WHERE position = 1", "UPDATE thinkact_rows SET body = '{'"],
)
def test_a_damaged_run_is_named_and_untouched(store_place, damage):
    run_in(store_place)
    execute(store_place, damage)
    before = execute(store_place, "SELECT * FROM thinkact_rows")
    with pytest.raises(StoreError, match="in run 'r', is damaged"):
        Agent(ScriptedModel(), store=store_place).resume("r")
    assert execute(store_place, "SELECT * FROM thinkact_rows") == before


def test_a_newer_postgresql_store_is_refused(postgres_url):
    run_in(postgres_url)
    execute(postgres_url, "UPDATE thinkact_format SET version = 2")
    with pytest.raises(StoreError, match=r"127\.0\.0\.1.* newer thinkact"):
        run_in(postgres_url, "another")
    assert execute(postgres_url, "SELECT id FROM thinkact_runs") == [("r",)]


def test_every_file_is_private(tmp_path):
    folder = tmp_path / "new"

    def modes():
        return [path.stat().st_mode & 0o777 for path in (folder, *folder.iterdir())]

    agent = Agent(ScriptedModel(call("modes"), "ok"), [modes], store=folder / "runs.db")
    assert agent.run("q").steps[0].observations[0].value == [0o700, *[0o600] * 4]


def test_a_key_that_the_server_echoes_is_not_stored(store_place, serve, monkeypatch):
    def echoing(status):
        return lambda request: error(status, f"Bad key: {request.headers['authorization']}")

    monkeypatch.setenv("OPENAI_API_KEY", "sk-verysecret123456")
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server(serve, echoing(503), echoing(401)).url)
    with pytest.raises(RunFailed):
        Agent("openai:m", store=store_place).run("q")
    stored = str(execute(store_place, "SELECT * FROM thinkact_runs, thinkact_rows"))
    assert "Bad key" in stored
    assert "verysecret" not in stored


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://thinkact:wrong-secret@127.0.0.1:{port}/postgres",
        "postgresql://thinkact:secret%zz@127.0.0.1:{port}/postgres",
        "postgresql://127.0.0.1:secret/secret@/postgres",
        "postgres://127.0.0.1:{port}/postgres?user=thinkact&password=secret%21",
        f"postgresql://thinkact:{postgres.PASSWORD}@127.0.0.1:{{port}}/missing",
    ],
)
def test_a_password_is_never_shown(postgres_server, url):
    with pytest.raises(StoreError, match="cannot be used") as failure:
        run_in(url.format(port=postgres_server.port))
    assert "secret" not in str(failure.value)
    assert postgres.PASSWORD not in str(failure.value)


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_a_run_waits_out_a_restart_of_postgresql(postgres_server, postgres_url, mode):
    starter = threading.Timer(0.2, postgres_server.start)

    def restart():
        postgres_server.stop(mode)
        with pytest.raises(psycopg.OperationalError):
            execute(postgres_url, "SELECT 1")
        starter.start()
        return "restarting"

    agent = Agent(ScriptedModel(call("restart"), "ok"), [restart], store=postgres_url)
    try:
        result = agent.run("q")
    finally:
        starter.join()
    assert agent.result(result.id).steps[0].observations[0].content == "restarting"
    assert agent.result(result.id).answer == "ok"


def test_a_start_that_is_cancelled_keeps_nobody_out(store_place):
    async def scenario():
        store = open_store(store_place)
        other = await store.create(RunStarted("other", "agent", User("q")))
        starting = asyncio.create_task(store.create(RunStarted("r", "agent", User("q"))))
        await asyncio.sleep(0)
        starting.cancel()
        await asyncio.wait([starting])
        await store.info("r")
        assert (await open_store(store_place).info("r")).status == "interrupted"
        await other.release()

    asyncio.run(scenario())
