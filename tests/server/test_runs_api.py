import pytest
from fastapi import FastAPI

from support.served import TOKEN, hosted
from thinkact import Agent, Limits
from thinkact.server import create_app
from thinkact.testing import ScriptedModel, call


def decide(client, run, decision):
    [pending] = client.rested(run)["pending"]
    return client.post(f"api/runs/{run}/resume", json={"decisions": {pending["id"]: decision}})


def test_start_follow_read_list_and_fork(client):
    first, run = client.start("one"), client.start("two", run_id="a é")
    rows = list(client.rows(run))
    assert [position for position, _ in rows] == list(range(len(rows)))
    assert list(client.rows(run, **{"Last-Event-ID": "3"})) == rows[4:]
    assert client.rested(run)["answer"] == "two"
    assert client.get(f"api/runs/{run}/requests/1").json()["messages"][-1]["content"] == "two"
    assert client.get(f"api/runs/{run}/requests/0").status_code == 404

    page = client.get("api/runs", params={"limit": 1}).json()
    rest = client.get("api/runs", params={"limit": 1, "before": page["next"]}).json()
    assert (page["runs"][0]["id"], rest["runs"][0]["id"], rest["next"]) == (run, first, None)

    edit = {client.until(run, "tool_finished")["path"]: "three"}
    fork = client.post(f"api/runs/{run}/fork", json={"step": 2, "observations": edit}).json()
    assert client.rested(fork["id"]).items() >= {"answer": "three", "forked_from": run}.items()


@pytest.mark.parametrize(
    ("decision", "answer"),
    [
        (True, "paid 5"),
        ({"args": {"amount": 7}}, "paid 7"),
        ({"completed": "by hand"}, "by hand"),
        ("Too much.", "Too much."),
    ],
)
def test_decisions(client, decision, answer):
    run = client.start("pay")
    assert decide(client, run, decision).status_code == 202
    assert answer in client.rested(run)["answer"]


@pytest.mark.parametrize("nested", [False, True])
def test_bad_decisions_are_reported_and_the_call_still_waits(host, agent, nested):
    boss = Agent(ScriptedModel(call("clerk", task="pay"), "ok"), [agent])
    client = host(boss if nested else agent)
    run = client.start("pay")
    unfit = decide(client, run, {"args": {"amount": "lots"}})
    assert (unfit.status_code, "amount" in unfit.json()["detail"]) == (400, True)
    assert decide(client, run, 1).status_code == 422
    assert client.post(f"api/runs/{run}/resume", json={"decisions": {"9": True}}).status_code == 400
    assert decide(client, run, {"args": {"amount": 6}}).status_code == 202
    assert client.rested(run)["status"] == "done"


def test_cancel_frees_a_place(host, agent):
    client = host(agent, max_runs=1)
    run = client.start("wait")
    assert client.post("api/runs", json={"task": "more"}).status_code == 429
    assert client.post(f"api/runs/{run}/resume").status_code == 409
    client.post(f"api/runs/{run}/cancel")
    paused = client.rested(client.start("pay"))["id"]
    client.post(f"api/runs/{paused}/cancel")
    assert [client.rested(each)["status"] for each in (run, paused)] == ["cancelled"] * 2


def test_a_reader_that_stalls_holds_up_nobody_and_misses_no_row(host):
    def page(number: int):
        """A large result."""
        return f"{number} " * 100_000

    model = ScriptedModel(*(call("page", number=number) for number in range(60)), "read")
    client = host(Agent(model, [page], limits=Limits(steps=99)))
    run = client.start("go")
    slow = client.rows(run)
    first = next(slow)
    assert client.rested(run)["answer"] == "read"
    assert [first, *slow] == list(client.rows(run))


def test_mounted_it_recovers_at_the_first_request(agent, tmp_path):
    def site():
        outer = FastAPI()
        outer.mount("/bot", create_app(agent, token=TOKEN, deps="Ada"))
        return outer

    with hosted(site()) as client:
        client.base_url = client.base_url.join("/bot")
        assert client.get("", headers={"Authorization": ""}).status_code == 200
        assert client.get("api/runs", headers={"Authorization": ""}).status_code == 401
        assert client.rested(client.start("who"))["answer"] == "Ada"
        client.until(run := client.start("wait"), "tool_started")
    (tmp_path / "open").touch()
    with hosted(site()) as client:
        client.base_url = client.base_url.join("/bot")
        assert client.rested(run)["answer"] == "through"
