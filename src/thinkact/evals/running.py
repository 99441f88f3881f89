"""Runs each agent on each case."""

import asyncio
import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from thinkact.agent import Agent
from thinkact.core.errors import UsageError
from thinkact.evals import scoring
from thinkact.evals.case import Case, Scorer
from thinkact.evals.files import read_cases
from thinkact.evals.outcomes import Outcome, Summary
from thinkact.evals.report import Report
from thinkact.evals.stored import StoredRun, agent_digest
from thinkact.runtime import background
from thinkact.transport import connections

Agents = Agent[Any] | Sequence[Agent[Any]] | Mapping[str, Agent[Any]]
Cases = Iterable[Case] | str | os.PathLike[str]
CONCURRENCY = 8
_ON_THIS_MACHINE = "local", "ollama", "transformers"


class EvalOptions(TypedDict, total=False):
    scorer: Scorer | str | None
    """In place of each case's own."""
    concurrency: int | None
    """Cases at once. Unset, one on a local model and eight on any other."""
    fresh: bool
    """Deletes the stored runs of these agents on these cases first."""
    progress: Callable[[Outcome], object] | None
    deps: Any


def evaluate(agents: Agents, cases: Cases, **options: Unpack[EvalOptions]) -> Report:
    """Compares each agent with the first. A run that is in an agent's store is not repeated."""
    return background.wait_for(aevaluate(agents, cases, **options))


async def aevaluate(agents: Agents, cases: Cases, **options: Unpack[EvalOptions]) -> Report:
    if unknown := options.keys() - EvalOptions.__annotations__.keys():
        raise TypeError(f"An evaluation has no option {min(unknown)!r}.")
    if (concurrency := options.get("concurrency")) is not None and concurrency < 1:
        raise UsageError(f"concurrency must be 1 or more, not {concurrency}.")
    scored = checked(cases, options.get("scorer"))
    seen: Counter[object] = Counter()
    async with connections():
        plans = [await _plan(*variant, scored, seen) for variant in _named(agents).items()]
        for plan in plans if options.get("fresh") else ():
            for trial in plan:
                await trial.run.forget()
        # One variant after another, so that none is timed while it waits for a rival.
        outcomes = [await _carry_out(plan, options) for plan in plans]
    summaries = [Summary.of(each, baseline=outcomes[0]) for each in outcomes]
    return Report(summaries, [outcome for each in outcomes for outcome in each])


def checked(cases: Cases, scorer: Scorer | str | None) -> list[tuple[Case, Scorer]]:
    """Each case with its scorer. Raises `UsageError` for the first that cannot be used."""
    listed = read_cases(cases) if isinstance(cases, str | os.PathLike) else list(cases)
    if not listed:
        raise UsageError("There are no cases. Give at least one question and its expected answer.")
    for case in listed:
        if not (
            isinstance(case, Case) and isinstance(case.question, str) and case.question.strip()
        ):
            raise UsageError(f"{case!r:.80} is not a Case(id, question, expected) with a question.")
    return [(case, scoring.scorer_for(case, scorer)) for case in listed]


@dataclass(frozen=True)
class _Trial:
    variant: str
    case: Case
    scorer: Scorer
    run: StoredRun

    async def outcome(self, deps: Any) -> Outcome:
        result, reused = await self.run.finish(deps)
        scores, error = {}, ""
        if result.answer is not None:
            try:
                scores = await scoring.apply(self.scorer, self.case, result, self.run.agent)
            except Exception as fault:  # one answer that trips the scorer must not lose the rest
                error = f"{type(fault).__name__}: {fault}"
        return Outcome(self.variant, self.case, result, scores, reused, error)


def _named(agents: Agents) -> Mapping[str, Agent[Any]]:
    if not agents:
        raise UsageError("There are no agents. Give at least one.")
    if isinstance(agents, Mapping):
        return agents
    listed = [agents] if isinstance(agents, Agent) else agents
    names = [str(each.role.models[0]) if each.name == "agent" else each.name for each in listed]
    if len(set(names)) < len(names):
        names = [f"{name} ({n})" for n, name in enumerate(names, 1)]
    return dict(zip(names, listed, strict=True))


async def _plan(
    variant: str, agent: Agent[Any], scored: Sequence[tuple[Case, Scorer]], seen: Counter[object]
) -> list[_Trial]:
    equipped: dict[int, tuple[Agent[Any], str]] = {}  # many cases share one list of tools
    trials = []
    for case, scorer in scored:
        if id(case.tools) not in equipped:
            changed = agent if case.tools is None else agent.replace(tools=case.tools)
            equipped[id(case.tools)] = changed, await agent_digest(changed)
        runner, digest = equipped[id(case.tools)]
        seen[digest, case.question] += 1  # what is asked twice is run twice
        run = StoredRun(runner, case.question, (digest, seen[digest, case.question]))
        trials.append(_Trial(variant, case, scorer, run))
    return trials


async def _carry_out(trials: Sequence[_Trial], options: EvalOptions) -> list[Outcome]:
    is_local = trials[0].run.agent.role.models[0].provider in _ON_THIS_MACHINE
    at_once = options.get("concurrency") or (1 if is_local else CONCURRENCY)
    waiting = iter(enumerate(trials))
    outcomes: dict[int, Outcome] = {}

    async def work() -> None:
        for position, trial in waiting:
            outcomes[position] = await trial.outcome(options.get("deps"))
            if progress := options.get("progress"):
                progress(outcomes[position])

    try:
        async with asyncio.TaskGroup() as workers:
            for _ in trials[:at_once]:
                workers.create_task(work())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return [outcomes[position] for position in range(len(trials))]
