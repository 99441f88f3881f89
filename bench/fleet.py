"""Puts runs through workers that are killed and frozen at random: python bench/fleet.py

It starts its own PostgreSQL, and is also the file that the workers load their agent from.
"""

import argparse
import asyncio
import collections
import json
import os
import random
import sys
import tempfile
import time
from pathlib import Path

import psutil
import psycopg

from thinkact import Agent, Context
from thinkact.core.results import Completed
from thinkact.fleet import Fleet
from thinkact.testing import ScriptedModel, call

HEARTBEAT = 0.5
LATENCY = 0.02  # of the model and of the tool, so that faults land in both
FREEZE_SECONDS = 1, 5  # either side of the 2 s of silence that lose a worker its runs


async def charge(context: Context[None]) -> str:
    """Charges the customer."""
    await asyncio.sleep(LATENCY / 2)
    with Path(os.environ["LEDGER"]).open("a") as ledger:  # noqa: ASYNC230
        ledger.write(f"{context.run_id}\n")
    await asyncio.sleep(LATENCY / 2)
    return "charged"


async def reply(request):
    await asyncio.sleep(LATENCY)
    last = request.messages[-1]
    return call("charge") if last.content == "Charge once." else last.content


agent = Agent(ScriptedModel(reply), [charge], name="bench")


class Workers:
    def __init__(self, count, url, log):
        self.command = [sys.executable, "-m", "thinkact", "worker", "--agent", __file__]
        self.command += ["--store", url, "--heartbeat", str(HEARTBEAT)]
        self.log = log
        self.processes = [self.start() for _ in range(count)]
        self.frozen = {}
        self.faults = collections.Counter()

    def start(self):
        with self.log.open("a") as log:
            return psutil.Popen(self.command, stderr=log)

    async def disturb(self, chance, every):
        while True:
            await asyncio.sleep(chance.uniform(0.5, 1.5) * every)
            place = chance.randrange(len(self.processes))
            process = self.processes[place]
            if process in self.frozen and not self.frozen[process].done():
                continue
            assert process.poll() is None, "a worker exited by itself"
            if chance.random() < 0.5:
                self.faults["kills"] += 1
                process.kill()
                process.wait()
                self.processes[place] = self.start()
            else:
                self.faults["freezes"] += 1
                process.suspend()
                self.frozen[process] = asyncio.create_task(
                    self.wake(process, chance.uniform(*FREEZE_SECONDS))
                )

    async def wake(self, process, seconds):
        await asyncio.sleep(seconds)
        process.resume()

    def stop(self):
        for process in self.processes:
            process.kill()
            process.wait()


def load(server, url):
    """The server's CPU seconds, transactions and bytes of write-ahead log so far."""
    pid = int(Path(server.folder, "data", "postmaster.pid").read_text().split()[0])
    postmaster = psutil.Process(pid)
    times = [each.as_dict(["cpu_times"]) for each in (postmaster, *postmaster.children())]
    with psycopg.connect(url) as connection:
        counts = connection.execute(
            "SELECT xact_commit + xact_rollback, (pg_current_wal_lsn() - '0/0')::bigint "
            "FROM pg_stat_database WHERE datname = current_database()"
        ).fetchone()
    return sum(sum(each["cpu_times"][:4]) for each in times), *counts


async def measure(options, server, folder):
    url, ledger, log_file = server.new_database(), folder / "ledger", folder / "log"
    os.environ["LEDGER"] = str(ledger)
    fleet = Fleet(agent.replace(store=url))
    before, began = load(server, url), time.monotonic()
    ids = [await fleet.asubmit("Charge once.") for _ in range(options.runs)]
    submitted = time.monotonic()

    workers = Workers(options.workers, url, log_file)
    try:
        async with asyncio.TaskGroup() as group:
            chaos = group.create_task(workers.disturb(random.Random(options.seed), options.every))
            results = [await fleet.await_result(run_id, 120) for run_id in ids]
            chaos.cancel()
        # A frozen worker may yet finish a call that it had begun, so the ledger is not final.
        await asyncio.gather(*workers.frozen.values())
        await asyncio.sleep(1)
        charged, settled = set(ledger.read_text().split()), collections.Counter()
        for result in results:
            for item in result.pending:
                assert item.reason == "interrupted"
                happened = result.id in charged
                settled["had happened" if happened else "had not"] += 1
                await fleet.aresume(result.id, {item.id: not happened or Completed("charged")})
        results = [await fleet.await_result(r.id, 120) if r.pending else r for r in results]
        seconds = time.monotonic() - submitted
    finally:
        workers.stop()
    await asyncio.sleep(1)  # a backend reports its counts as it exits
    cpu, transactions, wal = (
        (now - then) / options.runs for now, then in zip(load(server, url), before, strict=True)
    )

    charges = collections.Counter(ledger.read_text().split())
    lost = [r.id for r in results if (r.status, r.answer) != ("done", "charged")]
    assert not lost, f"runs that did not finish: {lost}"
    assert charges == collections.Counter(ids), "a charge is missing or repeated"
    return {
        "runs": options.runs,
        "lost": len(lost),
        "repeated": charges.total() - len(charges),
        **workers.faults,
        "takeovers": log_file.read_text().count("went silent"),
        "interrupted calls": settled,
        "submitted per second": round(options.runs / (submitted - began)),
        "seconds": round(seconds, 1),
        "runs per second": round(options.runs / seconds, 1),
        "database CPU ms per run": round(cpu * 1000, 2),
        "transactions per run": round(transactions, 1),
        "WAL kB per run": round(wal / 1000, 1),
        "runs per second per database core": round(1 / cpu),
    }


def main():
    sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
    from support.postgres import running

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--workers", type=int, default=4)
    parser.add_argument("--every", type=float, default=0.75, help="mean seconds between faults")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with running() as server, tempfile.TemporaryDirectory() as folder:
        figures = asyncio.run(measure(options, server, Path(folder)))
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
