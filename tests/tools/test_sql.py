"""The tool `sql` on each engine: what the model sees, and what a query cannot do."""

import asyncio
import gc
import sqlite3
import tempfile
import uuid
from contextlib import closing

import duckdb
import psutil
import psycopg
import pytest

from thinkact import Agent, Limits
from thinkact.core.errors import UsageError
from thinkact.testing import ScriptedModel, call
from thinkact.tools import sql

PETS = "CREATE TABLE pets (name TEXT, age INT); INSERT INTO pets VALUES ('Rex', 3), ('Tom', 5);"
COUNTING = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
SECRET = "s3cret-word"


def ask(tool, *queries, **options):
    model = ScriptedModel([call("sql", query=query) for query in queries], "done")
    run = Agent(model, tools=[tool], **options).run("q")
    return [observation.content for observation in run.steps[0].observations]


def database(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)
    return path


def reader(url, grants=""):
    """The URL of a new role that can read the pets."""
    role = f"r{uuid.uuid4().hex}"
    with psycopg.connect(url) as db:
        db.execute(f"{PETS} CREATE ROLE {role} LOGIN PASSWORD '{SECRET}'")
        db.execute(f"GRANT ALL ON pets TO {role}; {grants.format(role=role)}")
    return f"postgresql://{role}:{SECRET}@{url.partition('@')[2]}"


@pytest.fixture(params=["SQLite", "DuckDB", "PostgreSQL"])
def pets(request, tmp_path):
    if request.param == "SQLite":
        return sql(database(tmp_path / "my #1.db", PETS))
    if request.param == "PostgreSQL":
        return sql(reader(request.getfixturevalue("postgres_url")))
    (tmp_path / "pets.csv").write_text("name,age\nRex,3\nTom,5\n")
    return sql(tmp_path)


def test_the_model_sees_the_schema_results_and_the_right_names(pets):
    assert pets.read_only and pets.synopsis == "sql(query: str)"
    assert "pets(name " in pets.summary and "'Rex' | 'Tom'" in pets.summary
    queries = "SELECT * FROM pets WHERE name LIKE 'R%';", "SELECT x FROM pets", "SELECT * FROM y"
    found, *wrong = ask(pets, *queries)
    assert found == "name|age\nRex|3"
    assert all("pets(name " in error and ", age " in error for error in wrong)


def test_a_query_writes_nothing_and_reaches_no_file(pets, tmp_path):
    private, made = tmp_path / "private.txt", tmp_path / "made"
    private.write_text(SECRET)
    queries = {
        "SQLite": [f"VACUUM INTO '{made}'", f"ATTACH '{made}' AS x", "PRAGMA user_version = 1"],
        "DuckDB": [f"COPY pets TO '{made}'", f"FROM read_text('{private}')", "SET threads = 1"],
        "PostgreSQL": [
            "WITH gone AS (DELETE FROM pets RETURNING 1) SELECT * FROM gone",
            "SELECT set_config('transaction_read_only', 'off', true)",
            f"SELECT pg_read_file('{private}')",
        ],
    }
    (own,) = (each for dialect, each in queries.items() if dialect in pets.summary)
    errors = ask(pets, "DELETE FROM pets", "SELECT 1; COMMIT; DELETE FROM pets", *own)
    assert all(error.startswith("Error") for error in errors), errors
    assert not made.exists()
    assert ask(pets, "SELECT count(*) AS n FROM pets") == ["n\n2"]


def test_an_endless_query_is_stopped(pets):
    (error,) = ask(pets, COUNTING + "SELECT count(*) FROM n", limits=Limits(tool_seconds=0.5))
    assert "timed out" in error
    assert not [each for each in psutil.Process().children() if "serve()" in str(each.cmdline())]


def test_cancelling_a_run_stops_the_query_on_the_server(postgres_url):
    model = ScriptedModel(call("sql", query="SELECT pg_sleep(100)"))
    agent = Agent(model, tools=[sql(reader(postgres_url))])

    async def until_sleeping(count):
        query = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
        with psycopg.connect(postgres_url, autocommit=True) as db:
            while db.execute(query).fetchone() != (count,):  # noqa: ASYNC110
                await asyncio.sleep(0.02)

    async def main():
        task = asyncio.create_task(agent.arun("q"))
        await until_sleeping(1)
        task.cancel()
        await asyncio.wait([task])
        await until_sleeping(0)
        return task.cancelled()

    assert asyncio.run(asyncio.wait_for(main(), 20))


def test_large_results_and_schemas_are_bounded(tmp_path):
    wide = ", ".join(f"column_{number} TEXT" for number in range(300))
    script = "".join(f"CREATE TABLE t{number} ({wide});" for number in range(40))
    tool = sql(database(tmp_path / "wide.db", f"BEGIN; {script} COMMIT"))
    assert len(tool.summary) < 3000 and "t39" in tool.summary
    rows, cell, memory, json = ask(
        tool,
        COUNTING + "SELECT i FROM n",
        "SELECT hex(zeroblob(500000))",
        COUNTING + "SELECT i, hex(zeroblob(500000)) FROM n ORDER BY i DESC",
        "SELECT value FROM json_each('[7]')",
    )
    assert "first 100 of over 10,000 rows" in rows
    assert len(cell) < 7000 and "characters" in cell
    assert "1 GB of memory" in memory
    assert json == "value\n7"


@pytest.mark.parametrize(
    "grants",
    [
        "ALTER ROLE {role} SUPERUSER",
        "GRANT pg_read_server_files TO {role}",
        "CREATE ROLE g{role} NOINHERIT IN ROLE pg_execute_server_program ROLE {role}",
        "GRANT EXECUTE ON FUNCTION lo_import(text) TO {role}",
        "GRANT EXECUTE ON FUNCTION pg_read_file(text) TO {role}",
        "CREATE EXTENSION dblink",
        "CREATE EXTENSION postgres_fdw; GRANT USAGE ON FOREIGN DATA WRAPPER postgres_fdw TO {role}",
    ],
)
def test_a_role_that_could_reach_outside_is_refused(postgres_url, grants):
    with pytest.raises(UsageError, match="CREATE ROLE reader") as refusal:
        sql(reader(postgres_url, grants))
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize("password", [SECRET, f"{SECRET}%zz"])
def test_a_failed_login_hides_the_password(postgres_url, password):
    with pytest.raises(UsageError, match="cannot be read") as refusal:
        sql(f"postgresql://nobody:{password}@{postgres_url.partition('@')[2]}")
    assert SECRET not in str(refusal.value)


@pytest.mark.parametrize("name", ["bad.xlsx", "bad.parquet", "bad.db", "bad.csv"])
def test_a_missing_or_unreadable_source_is_refused_at_once(tmp_path, name):
    with pytest.raises(UsageError, match="no file or folder"):
        sql(tmp_path / name)
    (tmp_path / name).write_text('a,b\n1,"never closed\n2,3\n')
    with pytest.raises(UsageError, match=name):
        sql(tmp_path / name)


def test_files_are_joined_and_read_again_when_they_change(tmp_path):
    duckdb.execute(f"COPY (SELECT 1 AS id, now() AS seen) TO '{tmp_path}/visits[1].parquet'")
    names = tmp_path / "names.tsv"
    names.write_text("id\tname\n1\tAnn\n")
    tool = sql([names, tmp_path / "visits[1].parquet"])
    query = 'SELECT name FROM names JOIN "visits[1]" USING (id)'
    assert ask(tool, query) == ["name\nAnn"]
    names.write_text("id\tname\n1\tBob\n")
    assert ask(tool, query) == ["name\nBob"]
    names.unlink()
    assert "no file or folder" in ask(tool, query)[0]


def test_neither_old_nor_failed_copies_pile_up(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    names = tmp_path / "names.csv"
    names.write_text("name\nAnn\n")
    tool = sql(names)
    for text, expected in ('name\n"Bob\n', "quotes"), ("name\nCleo\n", "Cleo"):
        names.write_text(text)
        assert expected in ask(tool, "FROM names")[0]
    gc.collect()
    assert len(list(tmp_path.rglob("*.duckdb"))) == 1
