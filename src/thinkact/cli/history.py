"""The commands that list, show and delete stored runs."""

import re
import sys
import time
from typing import Annotated

import msgspec
from typer import Argument, Option

from thinkact.cli import options
from thinkact.cli.recipe import Recipe
from thinkact.cli.report import describe, print_json
from thinkact.core.errors import UsageError
from thinkact.core.events import Row
from thinkact.core.narration import printable
from thinkact.runtime import sessions
from thinkact.runtime.background import wait_for
from thinkact.runtime.journal import result_of
from thinkact.stores import Store, format
from thinkact.stores.base import UNFINISHED
from thinkact.web import standalone

STATUSES = *UNFINISHED, "done", "limit", "failed", "cancelled"
_SECONDS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}


@options.with_recipe("agent", "store")
def runs(
    recipe: Recipe,
    status: Annotated[str, Option(help=f"One of: {', '.join(STATUSES)}.")] = "",
    search: Annotated[str, Option(help="Text in the task or the id.")] = "",
    limit: Annotated[int, Option(min=1, max=10**9)] = 20,
    before: Annotated[str | None, Option(metavar="RUN", help="List those older than this.")] = None,
    as_json: options.AsJson = False,
) -> None:
    if status and status not in STATUSES:
        raise UsageError(f"There is no status {status!r}. Use one of: {', '.join(STATUSES)}.")
    opened = recipe.open_store()
    found = wait_for(opened.runs(limit=limit, before=before, status=status, search=search))
    if as_json:
        print_json(found)
        return
    width = max((len(run.id) for run in found), default=0)
    for run in found:
        started = time.strftime("%Y-%m-%d %H:%M", time.localtime(run.started))
        task = " ".join(run.task.split())[:60]
        print(
            printable(f"{run.id:{width}}  {started}  {run.status:11} {run.steps:3} steps  {task}")
        )
    if not found:
        print("There are no runs to list.", file=sys.stderr)


@options.with_recipe("agent", "store")
def show(
    recipe: Recipe,
    run_id: options.RunId,
    as_json: options.AsJson = False,
    html: Annotated[bool, Option("--html", help="Print it as a web page, in one file.")] = False,
) -> None:
    if html and as_json:
        raise UsageError("Use either --html or --json, not both.")
    opened = recipe.open_store()
    rows = read_run(opened, run_id)
    if html:
        sys.stdout.buffer.write(standalone(rows).encode())
        return
    result = result_of(rows)
    info = wait_for(opened.info(result.id))
    if as_json:
        print_json(result.to_dict() | {"status": info.status, "events": msgspec.to_builtins(rows)})
        return
    print(printable(f"Run {info.id}: {info.task}"))
    print_trace(rows)
    usage = result.usage
    cost = f", ${usage.cost:.4f}" if usage.cost else ""
    reason = f" ({result.reason})" if result.reason else ""
    print(printable(f"Status: {info.status}{reason}. {usage.total_tokens} tokens{cost}."))
    for item in result.pending:
        print(describe(item))
    if result.answer is not None:
        print(printable(f"Answer: {result.answer}"))


@options.with_recipe("agent", "store")
def export(
    recipe: Recipe,
    run_id: options.RunId,
) -> None:
    sys.stdout.buffer.write(format.export(read_run(recipe.open_store(), run_id)))


@options.with_recipe("agent", "store")
def delete(
    recipe: Recipe,
    run_ids: Annotated[list[str] | None, Argument(metavar="[RUN]...")] = None,
    older_than: Annotated[
        str | None, Option(metavar="AGE", help="Such as 30d or 12h. Unfinished runs stay.")
    ] = None,
    session: Annotated[str | None, Option(help="Delete this conversation and its runs.")] = None,
    as_json: options.AsJson = False,
) -> None:
    if not (run_ids or older_than or session):
        raise UsageError("Say what to delete: a run's id, --older-than 30d, or --session ID.")
    age = re.fullmatch(r"(\d+(?:\.\d+)?) ?([mhdw])", (older_than or "0d").lower())
    if not age:
        raise UsageError(f"{older_than!r} is not an age. Write it like 90m, 12h, 30d or 2w.")
    opened = recipe.open_store()
    named = dict.fromkeys(wait_for(opened.info(_id_of(opened, id))).id for id in run_ids or ())
    for run_id in named:
        wait_for(opened.delete(run_id))
    count = len(named)
    if older_than:
        count += wait_for(opened.prune(time.time() - float(age[1]) * _SECONDS[age[2]]))
    if session:
        count += wait_for(sessions.forget(opened, session))
    if as_json:
        print_json({"deleted": count})
    else:
        print(f"Deleted {count} run{'s' * (count != 1)}{' and the session' * bool(session)}.")


def read_run(store: Store, run_id: str) -> list[Row]:
    return wait_for(sessions.with_history(store, wait_for(store.read(_id_of(store, run_id)))))


def print_trace(rows: list[Row], *, stderr: bool = False) -> None:
    from rich.console import Console  # slow to import, and a list of runs does without it

    from thinkact.trace import Trace

    trace = Trace(Console(stderr=stderr), recorded=True)
    for row in rows:
        trace(row)


def _id_of(store: Store, run_id: str) -> str:
    newest = wait_for(store.runs(limit=1)) if run_id == "last" else None
    return newest[0].id if newest else run_id
