"""The ReAct paper's hybrids: tools and the model's own knowledge, each backing the other up."""

from dataclasses import dataclass
from typing import Literal

from thinkact.core.errors import UsageError
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.strategies.phrases import require_positive
from thinkact.strategies.react import react
from thinkact.strategies.self_consistency import SelfConsistency


@dataclass(frozen=True)
class ReactCot:
    first: Literal["react", "cot"] = "react"
    react_steps: int = 7
    """How long ReAct may take when it goes first."""
    samples: int = 5

    def __post_init__(self) -> None:
        require_positive(self, "react_steps", "samples")
        if self.first not in ("react", "cot"):
            raise UsageError(f"ReactCot: first is 'react' or 'cot', not {self.first!r}.")

    @property
    def steps(self) -> int:
        return max(self.react_steps, 20) + 2 * self.samples

    async def __call__(self, run: Run, task: str) -> str:
        voting = SelfConsistency(self.samples)
        if self.first == "cot":
            winners = await voting.vote(run, task)
            return winners[0] if len(winners) > self.samples / 2 else await react(run, task)
        try:
            return await react(run.branch("react", steps=self.react_steps), task)
        except LimitHit:  # if it was the whole run's limit, the next call meets it again
            return await voting(run, task)
