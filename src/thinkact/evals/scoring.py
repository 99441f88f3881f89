"""Chooses a case's scorer, checks that it can be used, and applies it."""

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

from thinkact.agent import Agent
from thinkact.core.codec import as_text
from thinkact.core.errors import UsageError
from thinkact.core.results import Result
from thinkact.evals import answers
from thinkact.evals.answers import alternatives, contains, exact, f1, number, pattern
from thinkact.evals.calls import calls, expected_calls
from thinkact.evals.case import Case, Scorer
from thinkact.runtime.hooks import resolved

SCORERS: dict[str, Scorer] = {
    each.__name__: each for each in (exact, f1, contains, number, pattern, calls)
}
_EXTRAS = "case", "result", "agent"
_CHECKS: dict[Scorer, Callable[[Any], object]] = {
    number: lambda expected: list(map(answers.expected_number, alternatives(expected))),
    pattern: lambda expected: list(map(re.compile, alternatives(expected))),
    calls: expected_calls,
}


def scorer_for(case: Case, chosen: Scorer | str | None) -> Scorer:
    """Raises `UsageError` if the case cannot be scored."""
    scorer = named(chosen) if chosen else None
    try:
        scorer = scorer or named(case.scorer or _implied_by(case.expected))
        for checked, check in _CHECKS.items():
            if scorer is checked:
                check(case.expected)
    except (ValueError, re.error) as error:
        place = case.place or f"Case {case.id!r}"
        raise UsageError(f"{place} cannot be scored: {str(error).rstrip('.')}.") from None
    return scorer


def named(scorer: Scorer | str) -> Scorer:
    found = SCORERS.get(scorer.strip().lower()) if isinstance(scorer, str) else scorer
    if not callable(found):
        raise UsageError(
            f"There is no scorer {scorer!r:.60}. Use a function or one of: {', '.join(SCORERS)}."
        )
    try:
        inspect.signature(found).bind(None, None, **dict.fromkeys(_extras_of(found)))
    except TypeError as error:
        raise UsageError(f"A scorer must take (answer, expected): {error}.") from None
    return found


async def apply(
    scorer: Scorer, case: Case, result: Result[Any], agent: Agent[Any]
) -> dict[str, float]:
    known = dict(zip(_EXTRAS, (case, result, agent), strict=True))
    extras = {name: known[name] for name in _extras_of(scorer)}
    is_built_in = str(getattr(scorer, "__module__", "")).startswith("thinkact.")
    answer = agent.role.output.plain(result.answer) if is_built_in else result.answer
    given = await resolved(scorer(answer, case.expected, **extras))
    scores = given if isinstance(given, Mapping) else {"score": given}
    if not (scores and all(hasattr(x, "__float__") and 0 <= x <= 1 for x in scores.values())):
        raise UsageError(f"A score is a bool or a number from 0 to 1, not {given!r:.60}.")
    return {str(name): float(score) for name, score in scores.items()}


def _extras_of(scorer: Scorer) -> list[str]:
    return [name for name in list(inspect.signature(scorer).parameters)[2:] if name in _EXTRAS]


def _implied_by(expected: Any) -> Scorer:
    if expected == [] or re.match(r'\s*\[\s*(\]|\{\s*"[^"]*"\s*:\s*\{)', as_text(expected)):
        return calls
    return number if all(map(answers.is_number, alternatives(expected))) else contains
