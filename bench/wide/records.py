"""Cases about runs in bulk: listing, showing, deleting and scoring them. And the command's help."""

import asyncio
import json
import time
from functools import partial
from pathlib import Path

import agents
import inputs
from features import Job
from interfaces import command, served

from support.solver import ANSWER, TASK
from thinkact.evals import aevaluate, evaluate, read_cases


def timed(work, expected):
    started = time.perf_counter()
    outcome = work()
    seconds = time.perf_counter() - started
    assert expected in str(outcome), f"{expected!r} is not in {outcome!r:.500}"
    return seconds


def helping(*_):
    return timed(lambda: command("--help"), "Ask an agent")


def listing(kind, search, interface, stores, size):
    place, store = stores(kind, size)
    inputs.runs(store, size)
    expected = search.strip() or f"run-{size}"
    if interface == "async":
        return timed(lambda: asyncio.run(store.runs(search=search)), expected)
    if interface == "command":
        return timed(lambda: command("runs", "--store", place, "--search", search), expected)
    with served(agents.walker(1, store=store)) as client:
        return timed(lambda: client.get("api/runs", params={"search": search}).text, expected)


def forgetting(_, stores, size):
    place, store = stores("SQLite", size)
    inputs.runs(store, size)
    agents.walker(1, store=store).run(Job.task, session="ada")
    return timed(lambda: command("delete", "--session", "ada", "--store", place), "Deleted 1 run")


def showing(interface, stores, size):
    place, store = stores("SQLite")
    agent = agents.walker(size, store=store)
    run, expected = agent.run(Job.task).id, f"Reached {size}."
    if interface == "sync":
        return timed(lambda: agent.result(run).steps[-2], expected)
    if interface == "command":
        return timed(lambda: command("show", run, "--store", place), expected)
    with served(agent) as client:
        return timed(lambda: client.get(f"api/runs/{run}/events").text, expected)


def scoring(interface, stores, size):
    questions = (f"{line} {TASK}" for line in inputs.sentences(size))
    file = Path("cases.json")
    file.write_text(json.dumps([{"question": each, "answer": ANSWER} for each in questions]))
    Path("scored.py").write_text("import agents\nagent = agents.solving('react')")
    agent, (place, _) = agents.solving("react"), stores("SQLite")
    work = {
        "sync": lambda: evaluate(agent, read_cases(file)),
        "async": lambda: asyncio.run(aevaluate(agent, read_cases(file))),
        "command": lambda: command("eval", file, "--agent=scored.py", "--store", place, "--fresh"),
    }
    return timed(work[interface], f"{size}/{size}")


def cases(stores):
    readers = "async", "command", "server"
    table = [("help", ["command"], "", 0, helping)]
    for kind in "SQLite", "PostgreSQL":
        table += [
            (f"runs, {kind}", readers, "runs", 10_000, partial(listing, kind, "")),
            (f"runs searched, {kind}", readers, "runs", 10_000, partial(listing, kind, "run-7 ")),
        ]
    table += [
        ("delete a session", ["command"], "runs", 10_000, forgetting),
        ("show", ["sync", "command", "server"], "steps", 200, showing),
        ("eval", ["sync", "async", "command"], "cases", 100, scoring),
    ]
    for name, interfaces, unit, small, timer in table:
        for interface in interfaces:
            yield name, interface, unit, small, partial(timer, interface, stores)
