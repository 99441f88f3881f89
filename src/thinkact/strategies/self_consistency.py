"""Self-consistency (Wang et al., 2022): sample many chains of thought, and let them vote."""

import re
from dataclasses import dataclass

from thinkact.core.errors import Unusable
from thinkact.runtime.run import Run
from thinkact.strategies.cot import ChainOfThought
from thinkact.strategies.phrases import require_positive


@dataclass(frozen=True)
class SelfConsistency:
    samples: int = 5
    temperature: float = 0.7

    def __post_init__(self) -> None:
        require_positive(self, "samples")

    @property
    def steps(self) -> int:
        return 3 * self.samples + 3

    async def __call__(self, run: Run, task: str) -> str:
        if winners := await self.vote(run, task):
            return winners[0]
        raise Unusable(f"None of {self.samples} chains of thought ended in an answer.")

    async def vote(self, run: Run, task: str) -> list[str]:
        """The answers that make up the largest group."""
        branches = [run.branch(f"sample {n + 1}") for n in range(self.samples)]
        answers = await run.gather(*(self._sample(branch, task) for branch in branches))
        groups: dict[str, list[str]] = {}
        for answer in filter(None, answers):
            groups.setdefault(_gist(answer), []).append(answer)
        return max(groups.values(), key=len, default=[])

    async def _sample(self, run: Run, task: str) -> str | None:
        try:
            return await ChainOfThought(self.temperature)(run, task)
        except Unusable:
            return None


def _gist(answer: str) -> str:
    """So that "$1,200.00." and "1200" are one vote."""
    words = re.findall(
        r"-?\d+(?:\.\d+)?|\w+|[+*/=<>-]", re.sub(r"(?<=\d),(?=\d{3})|\*\*", "", answer)
    )
    plain = (re.sub(r"\.0+$", "", word).casefold() for word in words)
    return " ".join(word for word in plain if word != "the")
