"""What an agent is asked to do, and with what made ready. The command imports this, too."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import agents
import inputs

from support.solver import ANSWER, TASK
from thinkact.strategies import NAMES


@dataclass
class Job:
    answer: str
    task: str = "Go on from position 0 until you get there."
    session: str | None = None
    paused: str | None = None
    decisions: dict = field(default_factory=dict)
    streamed: bool = False
    file: str = ""  # the agent, for the command
    place: str = ""  # and its store


@dataclass
class Feature:
    unit: str
    small: int
    agent: Callable  # from a size
    job: Callable = lambda size, _: Job(str(size))  # from a size and a store; not timed
    store: str | None = None


def streamed(size, _):
    return Job("".join(f"{n} " for n in range(size)), str(size), streamed=True)


def long_task(size, _):
    return Job(ANSWER, " ".join([*inputs.sentences(size), TASK]))


def paused(size, store):
    result = agents.pausing(size).replace(store=store).run(Job.task)
    return Job(str(size), paused=result.id, decisions={result.pending[0].id: True})


def long_session(size, store):
    name = os.urandom(8).hex()
    inputs.session(store, name, size)
    return Job(str(size), session=name)


def table(size, _):
    inputs.sales(size)
    return Job(str(size))


def folder(size, _, indexed=False):
    inputs.documents(size)
    if indexed:
        agents.searching(size).run(Job.task)
    else:
        shutil.rmtree("cache/thinkact/documents", ignore_errors=True)
    return Job(str(size))


FEATURES = {
    "streaming": Feature("tokens", 1000, agents.streaming, streamed),
    "protocol native": Feature("steps", 50, agents.walker),
    "protocol text": Feature("steps", 50, agents.in_text),
    "protocol text, small model": Feature("steps", 50, partial(agents.in_text, small=True)),
    "protocol code": Feature("steps", 20, agents.in_code),
    **{
        f"strategy {name}": Feature("sentences", 200, partial(agents.solving, name), long_task)
        for name in NAMES
    },
    "plan, rewoo": Feature("calls", 10, partial(agents.planning, "rewoo")),
    "plan, llm-compiler": Feature("calls", 10, partial(agents.planning, "llm-compiler")),
    "team, supervisor": Feature("agents", 10, agents.supervising),
    "team, hierarchy": Feature("levels", 3, agents.nested),
    "team, network": Feature("hand-offs", 10, agents.handing_on),
    "store SQLite": Feature("steps", 50, agents.walker, store="SQLite"),
    "store PostgreSQL": Feature("steps", 50, agents.walker, store="PostgreSQL"),
    "resume": Feature("steps", 200, agents.pausing, paused),
    "session, one more turn": Feature("turns", 200, agents.walker, long_session),
    "sandbox, first call": Feature("lines", 100, agents.first_call),
    "sandbox, later calls": Feature("calls", 20, agents.later_calls),
    "many tools": Feature("tools", 100, agents.with_many_tools),
    "sql, SQLite": Feature("rows", 100_000, partial(agents.querying, "db"), table),
    "sql, CSV": Feature("rows", 100_000, partial(agents.querying, "csv"), table),
    "documents, new": Feature("files", 100, agents.searching, folder),
    "documents, indexed": Feature("files", 100, agents.searching, partial(folder, indexed=True)),
}
