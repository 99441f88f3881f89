"""The commands that run an agent against a stored run."""

from typing import Annotated, Any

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


@options.with_recipe("model", "agent", "tools", "max_steps", "store")
def resume(
    recipe: Recipe,
    run_id: options.RunId,
    approve: Annotated[Ids, Option(metavar="ID", help="Run this pending call.")] = None,
    approve_all: Annotated[
        bool, Option("--approve-all", help="Run all that are pending now.")
    ] = False,
    refuse: Annotated[Ids, Option(metavar="ID[=REASON]", help="Do not run it.")] = None,
    edit: Annotated[Ids, Option(metavar="ID=JSON", help="Run it with these arguments.")] = None,
    completed: Annotated[Ids, Option(metavar="ID=RESULT", help="It did happen.")] = None,
    fleet: Annotated[
        bool, Option("--fleet", help="Hand it back to the workers, and wait for them.")
    ] = False,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    built, first, rows = _take_up(run_id, recipe, verbose=not quiet)
    decisions = from_options(approve or (), refuse or (), edit or (), completed or ())
    if approve_all:
        decisions = {item.id: True for item in pending_calls(rows)} | decisions
    if fleet:
        from thinkact.fleet import Fleet  # it needs an extra

        queue = Fleet(built)
        queue.resume(first.id, decisions)
        report(queue.wait(first.id), [*recipe.store_option, "--fleet"], as_json=as_json)
    result = outcome_of(lambda: built.resume(first.id, decisions))
    report(with_approvals(built, result), recipe.store_option, as_json=as_json)


@options.with_recipe("model", "agent", "tools", "max_steps", "store")
def fork(
    recipe: Recipe,
    run_id: options.RunId,
    step: Annotated[int, Option(min=1, help="The first step to take anew.")],
    observation: Annotated[
        str | None, Option(help="Replaces the last result before that step.")
    ] = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    built, first, rows = _take_up(run_id, recipe, verbose=not quiet)
    edits = {}
    if observation is not None:
        calls = [call for earlier in result_of(rows).steps[: step - 1] for call in earlier.calls]
        if not calls:
            raise UsageError(f"No tool was called before step {step}, so there is nothing to edit.")
        edits[calls[-1].id] = observation
    result = outcome_of(lambda: built.fork(first.id, step, edits))
    report(with_approvals(built, result), recipe.store_option, as_json=as_json)


@options.with_recipe("agent", "tools", "store")
def replay(
    recipe: Recipe,
    run_id: options.RunId,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    built, _, rows = _take_up(run_id, recipe, verbose=False)
    with built.driver() as driver:
        result = outcome_of(lambda: wait_for(driver.replay(rows)))
    if not quiet:
        print_trace(rows, stderr=True)
    report(result, as_json=as_json)


def _take_up(
    run_id: str, given: Recipe, *, verbose: bool
) -> tuple[Agent[Any], RunStarted, list[Row]]:
    store = given.open_store()
    first, *_ = rows = read_run(store, run_id)
    assert isinstance(first, RunStarted)
    return Recipe.of_run(first, given).build(store=store, verbose=verbose), first, rows
