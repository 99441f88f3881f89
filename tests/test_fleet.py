"""Real worker processes, and a real PostgreSQL."""

import asyncio
import json
import runpy
import signal
import subprocess
import time

import psycopg
import pytest

from support.command import COMMAND, thinkact
from thinkact import Agent
from thinkact.core.errors import RunNotFound, UsageError
from thinkact.core.results import Completed
from thinkact.fleet import Fleet
from thinkact.testing import ScriptedModel

HEARTBEAT = 0.3
APP = """
import asyncio, os
from pathlib import Path
from thinkact import Agent, Context, tool
from thinkact.testing import ScriptedModel, call

HERE = Path(__file__).parent

def note(name, context):
    with open(HERE / f"{context.run_id}.{name}", "a") as file:
        print(os.getpid(), file=file)

async def gate(context):
    note("entered", context)
    while not (HERE / f"{context.run_id}.open").exists():
        await asyncio.sleep(0.02)
    return "through"

@tool(read_only=True)
async def look(context: Context):
    "Waits at the gate."
    return await gate(context)

async def send(context: Context):
    "Waits at the gate, and must not be repeated."
    return await gate(context)

@tool(approve=True)
def pay(amount: int, context: Context):
    "Pays."
    note("paid", context)
    return f"paid {amount}"

def who(context: Context):
    "Gives the deps."
    return context.deps

def reply(request):
    last = request.messages[-1]
    if hasattr(last, "call_id"):
        return last.content
    if last.content == "fail":
        return RuntimeError("no model today")
    return call("pay", amount=5) if last.content == "pay" else call(last.content)

async def deps(run):
    return f"{run.id} {run.labels['user']} {run.session}" if run.id.startswith("who") else None

agent = Agent(ScriptedModel(reply), [look, send, pay, who], name="clerk")
"""


def until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Site:
    def __init__(self, folder, url):
        self.folder, self.url, self.workers = folder, url, []
        self.app = folder / "app.py"
        self.app.write_text(APP)
        self.agent = runpy.run_path(str(self.app))["agent"].replace(store=url)
        self.fleet = Fleet(self.agent)
        self.options = ["--agent", str(self.app), "--store", url]

    def start(self, *options):
        options += "--deps", str(self.app), "--heartbeat", str(HEARTBEAT)
        with (self.folder / "log").open("a") as log:
            self.workers.append(
                subprocess.Popen([*COMMAND, "worker", *self.options, *options], stderr=log)
            )
        return self.workers[-1]

    def noted(self, run_id, name="entered"):
        file = self.folder / f"{run_id}.{name}"
        return [int(pid) for pid in file.read_text().split()] if file.exists() else []

    def enter(self, tool):
        run_id = self.fleet.submit(tool)
        until(lambda: self.noted(run_id))
        return run_id

    def open(self, run_id):
        (self.folder / f"{run_id}.open").touch()

    def wait(self, run_id):
        return self.fleet.wait(run_id, 30)

    @property
    def log(self):
        return (self.folder / "log").read_text()


@pytest.fixture
def site(tmp_path, postgres_url):
    site = Site(tmp_path, postgres_url)
    yield site
    for worker in site.workers:
        worker.kill()
        worker.wait()
    assert not site.workers or "Traceback" not in site.log


def test_a_fleet_needs_postgresql(tmp_path):
    for store in None, tmp_path / "runs.db":
        with pytest.raises(UsageError, match="PostgreSQL"):
            Fleet(Agent(ScriptedModel(), store=store))


def test_bad_requests_are_refused(site):
    fleet, run_id = site.fleet, site.fleet.submit("who")
    with pytest.raises(UsageError, match="factory"):
        fleet.submit("who", deps=1)
    with pytest.raises(UsageError, match="exists"):
        fleet.submit("who", run_id=run_id)
    with pytest.raises(UsageError, match="No call is pending"):
        fleet.resume(run_id, {"1": True})
    with pytest.raises(UsageError, match="belongs to"):
        Fleet(site.agent.replace(name="other")).cancel(run_id)
    with pytest.raises(RunNotFound):
        fleet.wait("absent")
    with pytest.raises(TimeoutError, match="still queued"):
        fleet.wait(run_id, 0.05)


def test_first_submitters_may_race_to_make_the_tables(site):
    async def race():
        fleets = [Fleet(site.agent.replace(store=site.url)) for _ in range(5)]
        return await asyncio.gather(*(fleet.asubmit("who") for fleet in fleets))

    assert len(set(asyncio.run(race()))) == 5


def test_a_worker_takes_only_its_agents_runs_and_makes_their_deps(site):
    other = Fleet(site.agent.replace(name="another, with a long name " * 9)).submit("who")
    site.start()
    options = "--run-id", "who1", "--label", "user=ada", "--session", "s", "--wait", "--json"
    done = thinkact("submit", "who", *site.options, *options)
    assert json.loads(done.stdout)["answer"] == "who1 ada s"
    assert asyncio.run(site.agent.store.info(other)).status == "queued"

    no_deps, failed = site.fleet.submit("who", run_id="who2"), site.fleet.submit("fail")
    assert "deps factory raised KeyError" in site.wait(no_deps).reason
    result = site.wait(failed)
    assert (result.status, "no model today" in result.reason) == ("failed", True)
    site.fleet.resume(failed)
    assert len(site.wait(failed).events) > len(result.events)


def test_the_command_hands_a_paused_run_back_to_the_workers(site):
    worker = site.start()
    paused = thinkact("submit", "pay", *site.options, "--run-id", "p", "--wait")
    assert (paused.returncode, "--fleet --approve" in paused.stderr) == (4, True)
    done = thinkact("resume", "p", "--store", site.url, "--fleet", "--approve-all")
    assert (done.stdout, site.noted("p", "paid")) == ("paid 5\n", [worker.pid])


def test_paused_and_cancelled_runs_hold_no_worker(site):
    fleet, never = site.fleet, site.fleet.submit("send")
    fleet.cancel(never)
    assert site.wait(never).status == "cancelled"
    site.start("--concurrency", "1")
    paused, dropped = fleet.submit("pay"), fleet.submit("pay")
    [pending] = site.wait(paused).pending
    running = site.enter("look")
    for run_id in running, dropped:
        fleet.cancel(run_id)
        assert site.wait(run_id).status == "cancelled"

    fleet.resume(paused, {pending.id: {"amount": "lots"}})
    assert site.wait(paused).status == "paused"
    for _ in range(2):
        fleet.resume(paused, {pending.id: {"amount": 3}})
        assert site.wait(paused).answer.startswith("paid 3")
    site.open(running)
    fleet.resume(running)
    assert site.wait(running).answer == "through"
    assert (len(site.noted(paused, "paid")), site.noted(never)) == (1, [])


def test_a_dead_workers_runs_are_taken_over(site):
    dead = site.start()
    safe, unsafe = site.enter("look"), site.enter("send")
    dead.kill()
    heir = site.start()
    site.open(safe)
    assert site.wait(safe).answer == "through"
    assert site.noted(safe) == [dead.pid, heir.pid]
    [pending] = site.wait(unsafe).pending
    assert pending.reason == "interrupted"
    site.fleet.resume(unsafe, {pending.id: Completed("sent")})
    assert (site.wait(unsafe).answer, site.noted(unsafe)) == ("sent", [dead.pid])


def test_a_frozen_worker_is_fenced_off_and_goes_on_working(site):
    frozen = site.start()
    run_id = site.enter("look")
    frozen.send_signal(signal.SIGSTOP)
    heir = site.start()
    until(lambda: heir.pid in site.noted(run_id))
    heir.send_signal(signal.SIGSTOP)
    site.open(run_id)
    frozen.send_signal(signal.SIGCONT)
    until(lambda: "taken over" in site.log)

    # Had it finished the heir's job, nothing would now bring the run back.
    heir.kill()
    result = site.wait(run_id)
    assert (result.answer, len(result.steps[0].observations)) == ("through", 1)
    assert site.noted(run_id) == [frozen.pid, heir.pid, frozen.pid]


def test_a_healthy_holder_keeps_a_dead_workers_run(site):
    dead = site.start()
    run_id = site.enter("look")
    dead.kill()

    async def resume_by_hand():
        resumed = asyncio.create_task(site.agent.aresume(run_id))
        site.start()
        await asyncio.to_thread(until, lambda: "live process" in site.log)
        site.open(run_id)
        return await resumed

    assert asyncio.run(resume_by_hand()).answer == "through"


def test_sigterm_drains_however_long_that_takes(site):
    leaving = site.start()
    in_hand = site.enter("send")
    leaving.terminate()
    staying = site.start()
    assert site.noted(site.enter("look")) == [staying.pid]
    time.sleep(6 * HEARTBEAT)
    site.open(in_hand)
    assert leaving.wait(30) == 0
    assert site.wait(in_hand).answer == "through"


def test_a_run_submitted_while_the_worker_is_not_listening_waits_for_no_heartbeat(site):
    listener = "FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'LISTEN%'"
    command = [*COMMAND, "worker", *site.options, "--heartbeat", "600"]
    with (site.folder / "log").open("a") as log:
        site.workers.append(subprocess.Popen(command, stderr=log))
    with psycopg.connect(site.url, autocommit=True) as database:
        until(lambda: database.execute(f"SELECT 1 {listener}").fetchall())
        site.wait(site.fleet.submit("who"))
        database.execute("ALTER TABLE procrastinate_jobs DISABLE TRIGGER USER")  # nobody is told
        run_id = site.fleet.submit("who")
        database.execute(f"SELECT pg_terminate_backend(pid) {listener}")
    assert site.wait(run_id).status == "done"
