"""The commands that run an agent against a stored run."""

from typing import Annotated, Any

from rich.console import Console
from typer import Option

from thinkact.agent import Agent
from thinkact.cli import options
from thinkact.cli.approvals import from_options, with_approvals
from thinkact.cli.history import print_trace, read_run
from thinkact.cli.recipe import Recipe
from thinkact.cli.report import outcome_of, report
from thinkact.core.errors import UsageError
from thinkact.core.events import Row, RunStarted
from thinkact.runtime.background import wait_for
from thinkact.runtime.journal import pending_calls, result_of

Ids = list[str] | None


def resume(
    run_id: options.RunId,
    approve: Annotated[Ids, Option(metavar="ID", help="Run this pending call.")] = None,
    approve_all: Annotated[
        bool, Option("--approve-all", help="Run all that are pending now.")
    ] = False,
    refuse: Annotated[Ids, Option(metavar="ID[=REASON]", help="Do not run it.")] = None,
    edit: Annotated[Ids, Option(metavar="ID=JSON", help="Run it with these arguments.")] = None,
    completed: Annotated[Ids, Option(metavar="ID=RESULT", help="It did happen.")] = None,
    model: options.Model = None,
    agent: options.AgentFile = None,
    tools: options.Tools = None,
    max_steps: options.MaxSteps = None,
    store: options.Store = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    """Carry on a run that paused, failed or was interrupted."""
    given = Recipe(agent, model, tools, max_steps=max_steps, store=store)
    built, first, rows = _take_up(run_id, given, verbose=not quiet)
    decisions = from_options(approve or (), refuse or (), edit or (), completed or ())
    if approve_all:
        decisions = {item.id: True for item in pending_calls(rows)} | decisions
    result = outcome_of(lambda: built.resume(first.id, decisions))
    report(with_approvals(built, result), as_json=as_json)


def fork(
    run_id: options.RunId,
    step: Annotated[int, Option(min=1, help="The first step to take anew.")],
    observation: Annotated[
        str | None, Option(help="Replaces the last result before that step.")
    ] = None,
    model: options.Model = None,
    agent: options.AgentFile = None,
    tools: options.Tools = None,
    max_steps: options.MaxSteps = None,
    store: options.Store = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    """Start a new run from a step of an old one."""
    given = Recipe(agent, model, tools, max_steps=max_steps, store=store)
    built, first, rows = _take_up(run_id, given, verbose=not quiet)
    edits = {}
    if observation is not None:
        calls = [call for earlier in result_of(rows).steps[: step - 1] for call in earlier.calls]
        if not calls:
            raise UsageError(f"No tool was called before step {step}, so there is nothing to edit.")
        edits[calls[-1].id] = observation
    result = outcome_of(lambda: built.fork(first.id, step, edits))
    report(with_approvals(built, result), as_json=as_json)


def replay(
    run_id: options.RunId,
    agent: options.AgentFile = None,
    tools: options.Tools = None,
    store: options.Store = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    """Run the agent's code against a run's record, calling no model and no tool."""
    built, _, rows = _take_up(run_id, Recipe(agent, tools=tools, store=store), verbose=False)
    with built.driver() as driver:
        result = outcome_of(lambda: wait_for(driver.replay(rows)))
    if not quiet:
        print_trace(rows, Console(stderr=True))
    report(result, as_json=as_json)


def _take_up(
    run_id: str, given: Recipe, *, verbose: bool
) -> tuple[Agent[Any], RunStarted, list[Row]]:
    store = given.open_store()
    first, *_ = rows = read_run(store, run_id)
    assert isinstance(first, RunStarted)
    return Recipe.of_run(first, given).build(store=store, verbose=verbose), first, rows
