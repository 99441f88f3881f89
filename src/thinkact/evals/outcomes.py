"""How each run was scored, and what a variant's runs come to."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

from pydantic_core import to_jsonable_python

from thinkact.core.codec import Json
from thinkact.core.results import Result
from thinkact.evals.case import Case
from thinkact.evals.intervals import Estimate, mean_score, paired_difference
from thinkact.runtime.budget import seconds_running


@dataclass(frozen=True)
class Outcome:
    variant: str
    case: Case
    result: Result[Any]
    scores: Mapping[str, float]
    """Empty where there was no answer to score."""
    reused: bool
    """Whether the run had finished before this evaluation."""
    scorer_error: str = ""

    @property
    def score(self) -> float:
        return next(iter(self.scores.values()), 0.0)

    @property
    def solved(self) -> bool:
        return self.score == 1

    @property
    def status(self) -> str:
        return "unscored" if self.scorer_error else self.result.status

    @property
    def reason(self) -> str:
        waiting = ", ".join(f"{each.tool} ({each.reason})" for each in self.result.pending)
        return self.scorer_error or self.result.reason or waiting

    @property
    def seconds(self) -> float:
        return seconds_running(self.result.events)

    def to_dict(self) -> Json:
        case, result = self.case, self.result
        own = "score", "scores", "status", "reason", "seconds", "reused"
        return {
            "variant": self.variant,
            "case": case.id,
            "run": result.id,
            "question": case.question,
            "expected": to_jsonable_python(case.expected, fallback=str),
            "answer": result.to_dict()["answer"],
            **{name: getattr(self, name) for name in own},
            "steps": len(result.steps),
            "usage": result.usage.to_dict(),
        }


@dataclass(frozen=True)
class Summary:
    """One variant. Steps, tokens, cost and seconds are means over all its cases."""

    name: str
    cases: int
    solved: int
    accuracy: Estimate
    difference: Estimate | None
    """From the first variant, case by case."""
    scores: dict[str, float]
    """The mean of each, where the scorer gives several."""
    steps: float
    tokens: float
    cost: float | None
    seconds: float
    seconds_per_solved: float | None
    statuses: dict[str, int]

    @classmethod
    def of(cls, outcomes: Sequence[Outcome], baseline: Sequence[Outcome]) -> Self:
        scores = [each.score for each in outcomes]
        difference = paired_difference(scores, [each.score for each in baseline])
        names = dict.fromkeys(n for each in outcomes if len(each.scores) > 1 for n in each.scores)
        costs = [each.result.usage.cost for each in outcomes]
        solved, seconds = scores.count(1), sum(each.seconds for each in outcomes)
        return cls(
            name=outcomes[0].variant,
            cases=len(outcomes),
            solved=solved,
            accuracy=mean_score(scores),
            difference=None if outcomes is baseline else difference,
            scores={name: fmean(each.scores.get(name, 0) for each in outcomes) for name in names},
            steps=fmean(len(each.result.steps) for each in outcomes),
            tokens=fmean(each.result.usage.total_tokens for each in outcomes),
            cost=None if None in costs else sum(filter(None, costs)) / len(costs),
            seconds=seconds / len(outcomes),
            seconds_per_solved=seconds / solved if solved else None,
            statuses=dict(Counter(each.status for each in outcomes)),
        )
