"""Inputs, written in the current folder. The prose is Python's own help, which nobody tuned to."""

import contextlib
import csv
import functools
import random
import re
import sqlite3
from pathlib import Path

from thinkact.core.events import RunStarted
from thinkact.core.messages import Assistant, User
from thinkact.runtime import sessions
from thinkact.runtime.background import wait_for


@functools.cache
def sentences(count):
    from pydoc_data.topics import topics

    prose = " ".join(" ".join(topics.values()).split())
    return random.Random(count).choices(re.findall(r"[A-Z][a-z ,]{40,160}\.", prose), k=count)


@functools.cache
def sales(size):
    """The same table as CSV and in SQLite."""
    pick, items = random.Random(size), [line[:24] for line in sentences(500)]
    rows = [
        (n, pick.choice(items), f"2026-{n % 12 + 1:02}-{n % 28 + 1:02}", pick.randrange(9999) / 100)
        for n in range(size)
    ]
    Path(str(size)).mkdir(exist_ok=True)
    with Path(f"{size}/sales.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "item", "day", "price"), *rows])
    with contextlib.closing(sqlite3.connect(f"{size}/sales.db")) as database, database:
        database.execute("CREATE TABLE sales (id INTEGER, item TEXT, day TEXT, price REAL)")
        database.executemany("INSERT INTO sales VALUES (?, ?, ?, ?)", rows)


@functools.cache
def documents(size):
    folder, prose = Path(f"{size}/documents"), sentences(size * 50)
    folder.mkdir(parents=True)
    for n in range(size):
        needle = f"\n\nThe quokka count is {size}." * (n == size // 2)
        (folder / f"note-{n}.md").write_text(" ".join(prose[n::size]) + needle)


def session(store, name, turns):
    async def add():
        for n, line in enumerate(sentences(turns)):
            run = RunStarted(str(n), "agent", User(line), [], name)
            await sessions.add_turn(store, run, [User(line), Assistant(f"Reached {n + 1}.")])

    wait_for(add())


@functools.cache
def runs(store, size):
    """Only their lines in the list, since to run them all would take minutes."""
    sql = f"""
        WITH RECURSIVE made (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM made WHERE n < {size})
        INSERT INTO thinkact_runs (id, agent, task, search, session, status, started, updated)
        SELECT 'run-' || n, 'agent', ?, 'run-' || n || ' ' || lower(?), 'chat-' || n, 'done', n, n
        FROM made"""
    [task] = sentences(1)

    async def insert():
        await store.database.submit(lambda: store.database.execute(sql, task, task), "write")

    wait_for(insert())
