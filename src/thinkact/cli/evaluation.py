"""`thinkact eval`."""

import contextlib
import itertools
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from thinkact.agent import Agent
from thinkact.cli import options
from thinkact.cli.loading import load
from thinkact.cli.recipe import Recipe
from thinkact.cli.report import EXIT_STATUS, complain, print_json
from thinkact.core.codec import dumps
from thinkact.core.errors import UsageError
from thinkact.core.narration import printable
from thinkact.evals import Case, Outcome, Report, judge, read_cases
from thinkact.evals.case import Scorer
from thinkact.evals.datasets import KINDS, dataset
from thinkact.evals.running import checked, evaluate

_COMPARE = "Repeat it to compare."


@options.with_recipe("agent", "tools", "instructions", "max_steps", "store")
def eval(
    recipe: Recipe,
    source: Annotated[
        Path, Argument(metavar="FILE|FOLDER", help="JSON Lines, JSON or CSV; or data sets.")
    ],
    model: Annotated[list[str] | None, Option("--model", "-m", help=_COMPARE)] = None,
    strategy: Annotated[list[str] | None, Option("--strategy", help=_COMPARE)] = None,
    protocol: Annotated[list[str] | None, Option("--protocol", help=_COMPARE)] = None,
    dataset: Annotated[
        str | None, Option(help="hotpotqa, gsm8k, bfcl or game24; or a kind, as in bfcl-simple.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Only the first so many cases.")] = None,
    scorer: Annotated[
        str | None, Option(help="exact, f1, contains, number, pattern, calls or FILE.py:NAME.")
    ] = None,
    judge: Annotated[str | None, Option(metavar="MODEL", help="A model as the scorer.")] = None,
    out: Annotated[Path | None, Option(help="Write the results here, as JSON.")] = None,
    html: Annotated[Path | None, Option(help="Write a report here, with the misses.")] = None,
    concurrency: Annotated[
        int | None, Option(min=1, help="Cases at once. [default: 8, and 1 on a local model]")
    ] = None,
    min_score: Annotated[
        float | None, Option(help="Exit 1 if any variant's accuracy is below this, from 0 to 1.")
    ] = None,
    fresh: Annotated[bool, Option("--fresh", help="Run again what was run before.")] = False,
    as_json: options.AsJson = False,
    quiet: Annotated[bool, Option("--quiet", "-q", help="Print no progress.")] = False,
) -> None:
    if min_score is not None and not 0 <= min_score <= 1:
        raise UsageError("--min-score is from 0 to 1. For 80%, give 0.8.")
    _check_outputs(source, *filter(None, (out, html)))
    cases, chosen = _cases(source.expanduser(), dataset)[:limit], _scorer(scorer, judge)
    checked(cases, chosen)
    agents = _variants(recipe, model=model, strategy=strategy, protocol=protocol)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # a tool may print
            report = evaluate(
                agents,
                cases,
                scorer=chosen,
                concurrency=concurrency,
                fresh=fresh,
                progress=None if quiet else _progress(len(agents) * len(cases)),
            )
    except KeyboardInterrupt:
        complain(f"Interrupted. To go on, repeat the command{' without --fresh' * fresh}.")
        raise Exit(EXIT_STATUS["cancelled"]) from None
    if as_json:
        print_json(report.to_dict())
    else:
        print(report)
    if out:
        _write(out, dumps(report.to_dict()))
    if html:
        _write(html, report.to_html().encode())
    _conclude(report, min_score)


def _cases(source: Path, name: str | None) -> list[Case]:
    if name:
        return dataset(source.parent if source.is_file() else source, name)
    if not source.is_dir():
        return read_cases(source)
    found = [name for name in KINDS if any(source.glob(f"{name}*.jsonl"))]
    if len(found) != 1:
        raise UsageError(f"{source} is a folder. Give --dataset: {', '.join(found or KINDS)}.")
    return dataset(source, found[0])


def _scorer(name: str | None, model: str | None) -> Scorer | str | None:
    if name not in (None, "judge") if model else name == "judge":
        raise UsageError("Give either --scorer NAME or --judge MODEL.")
    if model:
        return judge(model)
    return load(name, default_name="score") if name and ".py" in name else name


def _variants(recipe: Recipe, **choices: list[str] | None) -> dict[str, Agent[Any]]:
    """Every combination, named by what sets it apart."""
    given = {option: list(dict.fromkeys(values)) for option, values in choices.items() if values}
    store, agents = recipe.open_store(), {}
    for values in itertools.product(*given.values()):
        changes: dict[str, Any] = dict(zip(given, values, strict=True))
        agent = replace(recipe, **changes).build(store=store)
        name = " ".join(value for option, value in changes.items() if len(given[option]) > 1)
        agents[name or str(agent.role.models[0])] = agent
    return agents


def _progress(total: int) -> Callable[[Outcome], None]:
    done = itertools.count(1)

    def show(outcome: Outcome) -> None:
        notes = ["right" if outcome.solved else "wrong", f"{outcome.seconds:.1f} s"]
        notes += [f"{outcome.status}: {outcome.reason:.200}"] * (outcome.status != "done")
        notes += ["from before"] * outcome.reused
        line = f"[{next(done)}/{total}] {outcome.variant}, {outcome.case.id}: {', '.join(notes)}"
        print(printable(" ".join(line.split())), file=sys.stderr)

    return show


def _check_outputs(source: Path, *outputs: Path) -> None:
    """Before the work, so that a slip in a path costs nothing."""
    taken = [source.resolve()]
    for path in outputs:
        if path.resolve() in taken:
            raise UsageError(f"{path} is given twice, and would be overwritten. Name another file.")
        if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
            raise UsageError(f"{path} cannot be written. Name a file in a folder that exists.")
        taken.append(path.resolve())


def _write(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise UsageError(f"{path} cannot be written: {error.strerror}.") from None


def _conclude(report: Report, min_score: float | None) -> None:
    if reused := sum(each.reused for each in report.outcomes):
        complain(f"{reused} of the runs were made earlier. --fresh makes them again.")
    faults = []
    for variant in report.variants:
        own = [each for each in report.outcomes if each.variant == variant.name]
        if unscored := [each.reason for each in own if each.scorer_error]:
            faults.append(f"{variant.name}: the scorer failed on {len(unscored)}. {unscored[0]}")
        if variant.statuses.keys() == {"failed"}:
            faults.append(f"{variant.name}: every run failed. {own[0].reason}")
        if min_score is not None and round(variant.accuracy.value, 9) < min_score:
            faults.append(f"{variant.name}: {variant.accuracy.value:.4g} is below {min_score:g}.")
    for fault in faults:
        complain(fault)
    if faults:
        raise Exit(EXIT_STATUS["failed"])
