"""`thinkact "question"`."""

import sys
from typing import Annotated

from typer import Argument, Option

from thinkact.cli import options
from thinkact.cli.approvals import with_approvals
from thinkact.cli.recipe import Recipe
from thinkact.cli.report import outcome_of, report
from thinkact.core.errors import UsageError


def ask(
    question: Annotated[list[str] | None, Argument(help="Left out, it is read from stdin.")] = None,
    model: options.Model = None,
    agent: options.AgentFile = None,
    tools: options.Tools = None,
    strategy: options.Strategy = None,
    protocol: options.Protocol = None,
    instructions: options.Instructions = None,
    max_steps: options.MaxSteps = None,
    store: options.Store = None,
    session: options.Session = None,
    run_id: Annotated[str | None, Option("--run-id", help="An id of your choice.")] = None,
    as_json: options.AsJson = False,
    quiet: options.Quiet = False,
) -> None:
    """Answer a question. The word `ask` may be left out."""
    task = " ".join(question or ())
    if not question and sys.stdin.isatty():
        raise UsageError('Give a question: thinkact "What is 17 * 23?"')
    if not question or task == "-":
        task = sys.stdin.buffer.read().decode(errors="replace")
    recipe = Recipe(agent, model, tools, strategy, protocol, instructions, max_steps, store)
    built = recipe.build(verbose=not quiet)
    result = outcome_of(
        lambda: built.run(task, session=session, run_id=run_id, labels=recipe.labels)
    )
    report(with_approvals(built, result), as_json=as_json)
