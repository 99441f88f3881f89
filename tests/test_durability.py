"""Approval, sessions, forks, replay and deploys. Each new `Agent` stands for a new process."""

import asyncio

import pytest

from thinkact import (
    Agent,
    Completed,
    Context,
    Diverged,
    Limits,
    RunFailed,
    RunNotFound,
    UsageError,
    tool,
)
from thinkact.testing import ScriptedModel, call, export, replay


class Bank:
    def __init__(self, store):
        self.store = store
        self.paid = []
        self.keys = []

    @tool(approve=lambda amount: amount > 100)
    def pay(self, to: str, amount: int, context: Context) -> str:
        self.paid.append((to, amount))
        self.keys.append(context.idempotency_key)
        return f"paid {amount} to {to}"

    def agent(self, *replies, **options):
        self.model = ScriptedModel(*replies)
        return Agent(self.model, [self.pay], store=self.store, **options)


def reports(request):
    return " | ".join(message.content for message in request.messages if message.role == "tool")


@pytest.fixture
def bank(tmp_path):
    return Bank(tmp_path / "runs.db")


@pytest.fixture
def paused(bank):
    calls = [
        call("pay", to="ada", amount="500"),
        call("pay", to="bo", amount=5),
        call("pay", to="cy", amount=900),
    ]
    return bank.agent(calls).run("Pay them.")


def test_each_call_that_needs_approval_is_pending_and_its_siblings_finish(bank, paused):
    assert (paused.status, paused.answer, bank.paid) == ("paused", None, [("bo", 5)])
    assert [(item.tool, item.args) for item in paused.pending] == [
        ("pay", {"to": "ada", "amount": 500}),
        ("pay", {"to": "cy", "amount": 900}),
    ]
    assert bank.agent().resume(paused.id) == paused


@pytest.mark.parametrize(
    ("decision", "paid", "read"),
    [
        (True, [("ada", 500)], "paid 500 to ada"),
        (False, [], "refused this call"),
        ("Too much.", [], "Too much."),
        (
            {"to": "ada", "amount": 200},
            [("ada", 200)],
            'changed the arguments to {"to":"ada","amount":200}',
        ),
        (Completed("paid by hand"), [], "paid by hand"),
    ],
)
def test_a_decision_comes_from_elsewhere_and_may_be_partial(bank, paused, decision, paid, read):
    first, second = paused.pending
    waiting = bank.agent().resume(paused.id, {first.id: decision})
    assert (waiting.status, waiting.pending, bank.paid[1:]) == ("paused", [second], paid)
    with pytest.raises(UsageError, match="decided otherwise"):
        bank.agent().resume(paused.id, {first.id: decision is not True})
    done = bank.agent(reports).resume(paused.id, {first.id: decision, second.id: False})
    assert (done.status, bank.paid[1:]) == ("done", paid)
    assert read in done.answer
    assert done.usage.requests == 2


@pytest.mark.parametrize(
    ("decisions", "message"),
    [
        ({"99": True}, "pending ids are: 2, 4"),
        ({"2": 1.5}, "no decision"),
        ({"2": {"to": "x"}}, "amount is required"),
    ],
)
def test_a_wrong_decision_is_refused_and_the_run_still_waits(bank, paused, decisions, message):
    with pytest.raises(UsageError, match=message):
        bank.agent().resume(paused.id, decisions)
    assert (bank.agent().result(paused.id).pending, bank.paid) == (paused.pending, [("bo", 5)])


def test_a_call_still_waits_after_a_deploy_drops_its_guard(bank, paused):
    bank.pay = tool(bank.pay, approve=False)
    assert len(bank.agent().resume(paused.id, {"2": False}).pending) == 1
    assert bank.paid == [("bo", 5)]


@pytest.mark.parametrize(
    ("guard", "pauses"),
    [
        (lambda args: args["n"] > 5, False),
        (lambda **args: args["n"] == 3, True),
        (lambda n: 1 / 0, True),
    ],
)
def test_a_guard_takes_the_arguments_in_any_form_and_fails_closed(guard, pauses):
    def act(n: int = 3): ...

    agent = Agent(ScriptedModel(call("act"), "ok"), [tool(act, approve=guard)])
    assert (agent.run("?").status == "paused") == pauses


def test_a_run_with_no_store_resumes_in_its_own_process():
    bank = Bank(None)
    agent = bank.agent(call("pay", to="ada", amount=500), "ok")
    paused = agent.run("?")
    assert agent.resume(paused.id, {paused.pending[0].id: True}).answer == "ok"
    with pytest.raises(RunNotFound, match="store="):
        bank.agent().resume(paused.id)


@pytest.mark.parametrize(
    ("decision", "runs", "outcome"),
    [(True, 2, "ok"), (False, 1, "unknown"), (Completed(1), 1, "ok")],
)
def test_a_call_cut_short_waits_for_a_person(tmp_path, decision, runs, outcome):
    keys = []

    async def send(context: Context):
        keys.append(context.idempotency_key)
        if len(keys) == 1:
            running.cancel()
            await asyncio.sleep(60)

    agent = Agent(ScriptedModel(call("send"), "ok"), [send], store=tmp_path / "runs.db")

    async def interrupted():
        nonlocal running
        running = asyncio.create_task(agent.arun("?", run_id="r"))
        await asyncio.wait([running])

    running = None
    asyncio.run(interrupted())
    [item] = agent.resume("r").pending
    result = agent.resume("r", {item.id: decision})
    assert (item.reason, result.steps[0].observations[0].outcome) == ("interrupted", outcome)
    assert keys == [keys[0]] * runs


def test_limits_count_what_was_spent_before_a_pause(bank):
    limits = Limits(steps=2)
    paused = bank.agent(
        call("pay", to="a", amount=1), call("pay", to="b", amount=500), limits=limits
    ).run("?")
    result = bank.agent("best effort", limits=limits).resume(
        paused.id, {paused.pending[0].id: True}
    )
    assert (result.status, result.answer) == ("limit", "best effort")


def test_a_run_survives_new_wording_and_another_protocol(bank, paused):
    agent = bank.agent("Final Answer: ok", instructions="Reworded.", protocol="text")
    assert agent.resume(paused.id, {"2": True, "4": True}).answer == "ok"
    assert len(bank.paid) == len(set(bank.keys)) == 3


def test_changed_code_is_told_where_it_parts_and_the_run_is_kept(bank, paused):
    async def other_way(run, task):
        await run.ask(task)
        return (await run.call("pay", {"to": "eve", "amount": 1})).content

    async def no_way(run, task):
        return "nothing to do"

    with pytest.raises(RunFailed, match=r"at 1: the journal has a model call.* its end") as failure:
        bank.agent(strategy=no_way).resume(paused.id, {"2": True})
    assert isinstance(failure.value.__cause__, Diverged)
    with pytest.raises(RunFailed, match=r"at 2: the journal has the call pay.*ada.*eve"):
        bank.agent(strategy=other_way).resume(paused.id)
    assert bank.agent("ok").resume(paused.id, {"4": False}).answer == "ok"
    assert bank.paid == [("bo", 5), ("ada", 500)]


def test_a_run_id_is_used_once(bank):
    bank.agent("ok").run("?", run_id="order-7")
    with pytest.raises(UsageError, match="exists"):
        bank.agent("again").run("?", run_id="order-7")
    assert bank.agent().resume("order-7").answer == "ok"


def test_a_session_holds_only_the_turns_that_ended_in_an_answer(bank):
    bank.agent("Hello, Ada.").run("I am Ada.", session="s")
    with pytest.raises(RunFailed):
        bank.agent(call("pay", to="a", amount=1), OSError()).run("This fails.", session="s")
    paused = bank.agent(call("pay", to="a", amount=500)).run("This waits.", session="s")
    bank.agent("Elsewhere.").run("Another talk.", session="t")
    bank.agent("Ada.").run("Who am I?", session="s")
    assert [m.content for m in bank.model.requests[0].messages] == [
        "I am Ada.",
        "Hello, Ada.",
        "Who am I?",
    ]

    bank.agent("Paid.").resume(paused.id, {paused.pending[0].id: True})
    assert "Who am I?" not in [m.content for m in bank.model.requests[0].messages]
    said = [
        m.content
        for m in bank.agent("Yes.").run("All done?", session="s").messages
        if m.role == "user"
    ]
    assert said == ["I am Ada.", "Who am I?", "This waits.", "All done?"]


def test_an_exported_run_is_a_regression_test_that_calls_nothing(bank, paused, tmp_path):
    done = bank.agent(reports).resume(paused.id, {"2": True, "4": False})
    export(done, tmp_path / "run.jsonl")
    assert replay(bank.agent(), tmp_path / "run.jsonl").answer == done.answer
    assert (bank.model.requests, len(bank.paid)) == ([], 2)
    assert replay(bank.agent(), paused).pending == paused.pending


def test_a_replay_notices_other_steps_and_another_answer(bank):
    def strategy(asks, suffix):
        async def ask(run, task):
            return "".join([await run.ask(task) for _ in range(asks)]) + suffix

        return bank.agent("a", "b", strategy=ask)

    recorded = strategy(1, "").run("?")
    with pytest.raises(AssertionError, match="calls a model at 2"):
        replay(strategy(2, ""), recorded)
    with pytest.raises(AssertionError, match="now is done with 'a!'"):
        replay(strategy(1, "!"), recorded)


def test_a_fork_keeps_the_steps_before_it(bank):
    first = bank.agent(call("pay", to="a", amount=1), call("pay", to="b", amount=2), reports).run(
        "?", session="s"
    )
    edit = {first.steps[0].calls[0].id: "declined"}
    fork = bank.agent(reports).fork(first.id, 2, edit)
    assert (fork.answer, len(fork.steps), len(bank.paid)) == ("declined", 2, 2)
    assert bank.agent().result(first.id).answer == "paid 1 to a | paid 2 to b"
    assert len(bank.agent("ok").run("Next", session="s").messages) == len(first.messages) + 2
    with pytest.raises(UsageError, match="first read in step 3"):
        bank.agent().fork(first.id, 3, edit)
    with pytest.raises(UsageError, match="has 3 steps"):
        bank.agent().fork(first.id, 4)


def test_a_summary_is_not_paid_for_again_after_a_pause(tmp_path):
    def build():
        def reply(request):
            if not request.tools:
                return "Notes."
            return (
                call("read", page=len(pages))
                if len(pages) < 30
                else call("sign")
                if len(model.requests) > 1
                else "ok"
            )

        model = ScriptedModel(reply, context_window=2000)
        tools = [
            tool(lambda page: pages.append(page) or f"{page} " * 200, name="read"),
            tool(lambda: 1, name="sign", approve=True),
        ]
        return model, Agent(model, tools, store=tmp_path / "runs.db", limits=Limits(steps=99))

    pages = []
    paused = build()[1].run("Read.")
    model, agent = build()
    assert agent.resume(paused.id, {paused.pending[0].id: True}).answer == "ok"
    assert "Notes." in model.requests[0].messages[1].content
