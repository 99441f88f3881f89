"""The commands of a fleet."""

import json
import logging
from typing import Annotated

from typer import Argument, Option

from thinkact.cli import options
from thinkact.cli.ask import read_stdin
from thinkact.cli.loading import load
from thinkact.cli.recipe import Recipe
from thinkact.cli.report import report
from thinkact.core.errors import UsageError
from thinkact.fleet.fleet import CONCURRENCY, HEARTBEAT_SECONDS, Fleet

AgentFile = Annotated[str, Option("--agent", metavar="FILE.py:NAME", help="The fleet's agent.")]
Store = Annotated[
    str | None,
    Option("--store", help="A postgresql:// URL. [default: the agent's, else THINKACT_STORE]"),
]


def worker(
    agent: AgentFile,
    store: Store = None,
    deps: Annotated[
        str | None, Option(metavar="FILE.py:NAME", help="A function that makes a run's deps.")
    ] = None,
    concurrency: Annotated[int, Option(min=1, help="The most runs at once.")] = CONCURRENCY,
    heartbeat: Annotated[
        float, Option(help="Seconds between signs of life. Give all workers the same.")
    ] = HEARTBEAT_SECONDS,
) -> None:
    fleet = Fleet(Recipe(agent, store=store).build())
    factory = load(deps, default_name="deps") if deps else None
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("thinkact.fleet").setLevel(logging.INFO)
    fleet.work(deps=factory, concurrency=concurrency, heartbeat=heartbeat)


def submit(
    task: Annotated[list[str], Argument(help="With -, it is read from stdin.")],
    agent: AgentFile,
    store: Store = None,
    session: options.Session = None,
    run_id: options.NewRunId = None,
    label: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="For the workers' deps factory.")
    ] = None,
    wait: Annotated[bool, Option("--wait", help="Print the answer instead of the id.")] = False,
    as_json: options.AsJson = False,
) -> None:
    recipe = Recipe(agent, store=store)
    fleet = Fleet(recipe.build())
    text = read_stdin() if task == ["-"] else " ".join(task)
    labels = dict(map(_label, label or ())) | recipe.labels
    run_id = fleet.submit(text, session=session, run_id=run_id, labels=labels)
    if wait:
        report(fleet.wait(run_id), [*recipe.store_option, "--fleet"], as_json=as_json)
    else:
        print(json.dumps({"id": run_id}) if as_json else run_id)


def _label(given: str) -> tuple[str, str]:
    key, equals, value = given.partition("=")
    if not equals:
        raise UsageError(f"{given!r} is no label. Give it as KEY=VALUE.")
    return key, value
