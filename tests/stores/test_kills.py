import asyncio
import itertools
import signal
from collections import Counter

import pytest

from support import victims
from support.children import Barrier, Child
from thinkact import Agent, Completed, RunBusy, events
from thinkact.testing import ScriptedModel, call
from thinkact.tools import python

SIDE_EFFECTS = {"mail", "receipt", "pay"}
ANSWER = "did mail, did look, did put, did pay, did receipt"


def names(rows, kind):
    """Of the calls that have a row of this kind."""
    paths = {row.path for row in rows if isinstance(row, kind)}
    called = (row for row in rows if isinstance(row, events.ToolCalled))
    return {row.call.args["name"] for row in called if row.path in paths}


def finish(agent, run_id, log):
    """Plays a person who approves, and looks up whether an interrupted call had its effect."""
    result, interrupted = agent.resume(run_id), set()
    while result.status == "paused":
        decisions = {}
        for item in result.pending:
            name = item.args["name"]
            decisions[item.id] = Completed(f"did {name}") if name in victims.logged(log) else True
            if item.reason == "interrupted":
                interrupted.add(name)
        result = agent.resume(run_id, decisions)
    return result, interrupted


def test_a_run_killed_at_any_point_resumes_and_repeats_nothing(store_place, tmp_path):
    store, in_doubt = Agent(ScriptedModel(), store=store_place).store, set()
    for tick in itertools.count():
        run_id, log = f"killed-{tick}", tmp_path / f"log-{tick}"
        child = Child(victims.shop_until, store_place, log, run_id, tick)
        if undisturbed := child.wait():
            break
        assert child.process.exitcode == -signal.SIGKILL
        agent, before = victims.shop(store, log), victims.logged(log)
        rows = agent.result(run_id).events
        replies = sum(isinstance(row, events.ModelReplied) for row in rows)
        finished = names(rows, events.ToolFinished) | {f"model{n}" for n in range(replies)}

        result, interrupted = finish(agent, run_id, log)

        assert (result.status, result.answer, len(result.steps)) == ("done", ANSWER, 3)
        assert interrupted == (names(rows, events.ToolStarted) - finished) & SIDE_EFFECTS
        assert not finished & set(victims.logged(log)[len(before) :])
        counts = Counter(victims.logged(log))
        assert [counts[name] for name in SIDE_EFFECTS] == [1, 1, 1]
        in_doubt |= interrupted
    assert undisturbed == ANSWER
    assert tick > len(agent.result(run_id).events)
    assert in_doubt == SIDE_EFFECTS


@pytest.mark.parametrize("forks", [False, True], ids=["plain", "its tool forks"])
def test_two_live_processes_cannot_drive_one_run(store_place, forks):
    barrier, agent = Barrier(2, timeout=30), Agent(ScriptedModel(), store=store_place)
    child = Child(victims.hold, store_place, barrier, forks)
    barrier.wait()
    try:
        assert asyncio.run(agent.store.info("r")).status == "running"
        with pytest.raises(RunBusy, match="live process"):
            agent.resume("r")
    finally:
        barrier.wait()
    assert child.wait() == agent.resume("r").answer == "ok"


def test_many_processes_create_one_store_at_once(store_place):
    barrier = Barrier(8, timeout=30)
    children = [Child(victims.run_with_others, store_place, str(n), barrier) for n in range(8)]
    assert [child.wait() for child in children] == ["ok"] * 8
    runs = asyncio.run(Agent(ScriptedModel(), store=store_place).store.runs(status="done"))
    assert len(runs) == 8


@pytest.mark.parametrize("size", range(200_000, 300_000, 18_000))
def test_a_full_disk_stops_the_run_before_its_next_side_effect(tmp_path, size):
    place, log = tmp_path / "runs.db", tmp_path / "log"
    reason = Child(victims.mail_on_a_small_disk, place, log, size).wait()
    assert str(place) in reason
    assert "disk has room" in reason
    agent = victims.mailer(place, log)
    started = sum(isinstance(row, events.ToolStarted) for row in agent.result("r").events)
    assert 0 < len(victims.logged(log)) == started < 40

    result = agent.resume("r")
    result = agent.resume("r", {item.id: Completed("x") for item in result.pending})
    assert result.answer == "sent"
    assert victims.logged(log) == [str(number) for number in range(40)]


def test_pythons_variables_clock_and_random_numbers_come_back(tmp_path):
    Child(victims.draw_and_die, tmp_path / "runs.db").wait()
    model = ScriptedModel(call("python", code="print(drawn)"), "ok")
    steps = Agent(model, [python()], store=tmp_path / "runs.db").resume("r").steps
    before, after = (step.observations[0] for step in steps[:2])
    assert before.ok
    assert before.content == after.content
