"""What every store does alike."""

import asyncio

import pytest

from thinkact import Agent, RunBusy, RunNotFound, UsageError, User
from thinkact.core.events import Notice, RunEnded, RunStarted
from thinkact.stores import open_store
from thinkact.testing import ScriptedModel, call

AWKWARD = ["a\0b", "100% _sure_ %s ?", "'; DROP TABLE x; --\"", "back\\slash!", "\u2028😀\r\n"]


@pytest.fixture(params=["memory", "sqlite", "postgres"])
def store(request, tmp_path):
    if request.param == "postgres":
        return open_store(request.getfixturevalue("postgres_url"))
    return open_store(tmp_path / "a %3F?#.db" if request.param == "sqlite" else ":memory:")


def in_a_loop(test):
    return lambda store: asyncio.run(test(store))


def first(id, task="q"):
    return RunStarted(id, "agent", User(task), at=1)


async def add_run(store, id, status=None, *, task="q", at=2, queued=False):
    lease = await store.create(first(id, task))
    if status:
        await lease.append(1, [RunEnded(status, [], at=at)], durable=False)
    await lease.release(queued=queued)


async def ids(store, **filters):
    return [run.id for run in await store.runs(**filters)]


@in_a_loop
async def test_rows_that_are_sent_twice_are_stored_once(store):
    rows = [first("r"), *(Notice(str(number)) for number in range(450))]
    lease = await store.create(rows[0])
    for start, end in (1, 3), (1, 3), (2, 451), (1, 2):
        await lease.append(start, rows[start:end], durable=start == 2)
    await lease.release()
    assert await store.read("r") == rows
    assert await store.read("r", 449) == rows[449:]
    assert await store.read("r", 999) == []


@in_a_loop
async def test_a_lease_is_sole_and_one_taken_by_force_writes_no_more(store):
    old = await store.create(first("r"))
    with pytest.raises(UsageError, match="exists"):
        await store.create(first("r"))
    for intrusion in store.claim, store.delete:
        with pytest.raises(RunBusy):
            await intrusion("r")
    new = await store.claim("r", force=True)
    with pytest.raises(RunBusy, match="taken over"):
        await old.append(1, [Notice("old")], durable=True)
    await old.release(queued=True)
    assert (await store.info("r")).status == "running"
    await new.append(1, [Notice("new")], durable=True)
    await new.release()
    assert (await store.info("r")).status == "interrupted"
    assert [row.text for row in await store.read("r", 1)] == ["new"]


@in_a_loop
async def test_a_run_is_queued_until_somebody_writes_to_it(store):
    await add_run(store, "r", queued=True)
    await (await store.claim("r")).release()
    assert await ids(store, status="queued") == ["r"]
    lease = await store.claim("r")
    await lease.append(1, [Notice("begun")], durable=False)
    assert await ids(store, status="running") == ["r"]
    await lease.release()


@in_a_loop
async def test_a_missing_run_is_named(store):
    await add_run(store, "no?")
    for operation in store.read, store.info, store.claim, store.delete:
        for id in "nope", "no\0", "no\ud800":
            with pytest.raises(RunNotFound, match="'no"):
                await operation(id)


@in_a_loop
async def test_runs_are_listed_newest_first_in_pages(store):
    for id, status in zip("abcde", ["done", None, "paused", "done", "failed"], strict=True):
        await add_run(store, id, status, task=f"STRASSE {id * 600}")
    assert await ids(store, limit=2) == ["e", "d"]
    assert await ids(store, limit=2, before="d") == ["c", "b"]
    assert await ids(store, before="a") == await ids(store, before="gone") == []
    assert await ids(store, status="done", before="d") == ["a"]
    assert await ids(store, status="interrupted") == ["b"]
    assert await ids(store, search="Straße CC") == ["c"]
    info = await store.info("a")
    assert (len(info.task), info.started, info.updated) == (500, 1, 2)


@in_a_loop
async def test_a_session_has_its_own_runs_and_no_others(store):
    agent = Agent(ScriptedModel(lambda _: "a"), store=store)
    for id, session in zip("abcd", ["a%", "ab", None, "a%"], strict=True):
        await agent.arun("q", run_id=id, session=session)
    assert await store.runs_of("a%") == ["d", "a"]
    assert await store.runs_of("a\0") == await store.runs_of("\ud800") == []


@in_a_loop
async def test_pruning_spares_unfinished_held_and_recent_runs(store):
    for status in "done", "failed", "paused", None:
        await add_run(store, str(status), status)
    await add_run(store, "queued", "failed", queued=True)
    await add_run(store, "recent", "done", at=20)
    await add_run(store, "held", "done")
    lease = await store.claim("held")
    assert await store.prune(10) == 2
    await lease.release()
    await store.delete("paused")
    assert await ids(store) == ["held", "recent", "queued", "None"]
    await add_run(store, "paused")
    assert await store.read("paused") == [first("paused")]


@in_a_loop
async def test_a_list_takes_one_value_from_each_origin(store):
    for key in [*AWKWARD, "\ud800"]:
        for origin, value in (key, b"1"), ("other", b'"\\u0000"'), (key, b"3"):
            await store.remember(key, origin, value)
    for key in [*AWKWARD, "\ud800"]:
        assert await store.recall(key) == [b"1", b'"\\u0000"']
        await store.forget(key)
        assert await store.recall(key) == []


@in_a_loop
async def test_awkward_text_stays_text(store):
    def echo(text: str):
        return text

    for text in [*AWKWARD, "lone \udc80"]:
        model = ScriptedModel(call("echo", text=text), f"<{text}>")
        agent = Agent(model, [echo], name=text, store=store)
        result = await agent.arun(f"<{text}>", session="'%s")
        stored = await agent.aresult(result.id)
        assert (stored.status, (await store.info(result.id)).steps) == ("done", 2)
        assert await ids(store, search=text) == [result.id]
        if text in AWKWARD:
            assert (stored.answer, stored.messages) == (result.answer, result.messages)
    assert len(await ids(store, search="%")) == len(await ids(store, search="_")) == 1


@in_a_loop
async def test_many_runs_write_at_once_and_one_failure_spoils_no_other(store):
    work = (add_run(store, str(number % 30), "done") for number in range(40))
    outcomes = await asyncio.gather(*work, return_exceptions=True)
    assert sum(isinstance(outcome, UsageError) for outcome in outcomes) == 10
    assert len(await ids(store, status="done")) == 30
