"""Tree of Thoughts (Yao et al., 2023): propose next steps, rate them, and prune. No tools."""

from dataclasses import dataclass
from typing import Literal

from thinkact.core.errors import Unusable, UsageError
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.strategies.judging import GOOD_ENOUGH, rate
from thinkact.strategies.phrases import labelled_answer, read_list, require_positive

PROPOSE = """\
Task: {task}

Steps so far:
{steps}

Write {width} different candidates for the one next step, as a numbered list with one line each. \
Work each out. If a step finishes the task, end its line with `Final Answer:` and the answer."""

EVALUATE = """\
Task: {task}

Steps so far:
{steps}

Check these steps. Are they right, and how likely are they to lead to a right answer?"""

PRUNED_BELOW = 0.4


@dataclass(frozen=True)
class _State:
    run: Run
    thoughts: tuple[str, ...] = ()
    score: float = 1

    @property
    def answer(self) -> str:
        return labelled_answer(self.thoughts[-1]) if self.thoughts else ""

    @property
    def is_solution(self) -> bool:
        return bool(self.answer) and self.score >= GOOD_ENOUGH


@dataclass(frozen=True)
class TreeOfThoughts:
    search: Literal["breadth", "depth"] = "breadth"
    width: int = 3
    """Steps proposed for each state."""
    keep: int = 2
    """States kept at each level of a breadth-first search."""
    depth: int = 5

    def __post_init__(self) -> None:
        require_positive(self, "width", "keep", "depth")
        if self.search not in ("breadth", "depth"):
            raise UsageError(
                f"TreeOfThoughts: search is 'breadth' or 'depth', not {self.search!r}."
            )

    @property
    def steps(self) -> int:
        return 2 * self.depth * self.keep * (self.width + 1)

    async def __call__(self, run: Run, task: str) -> str:
        frontier, answered = [_State(run)], []
        while frontier:
            # Breadth-first takes a whole level. Depth-first takes the top of a stack, and so
            # backtracks when all the children of a state are pruned.
            taken = len(frontier) if self.search == "breadth" else 1
            levels = await run.gather(*(self._expand(state, task) for state in frontier[:taken]))
            children = sorted((c for level in levels for c in level), key=lambda c: -c.score)
            if solution := next((child for child in children if child.is_solution), None):
                return solution.answer
            answered += [child for child in children if child.answer]
            alive = [
                child
                for child in children
                if child.score >= PRUNED_BELOW
                and not child.answer
                and len(child.thoughts) < self.depth
            ]
            frontier = alive[: self.keep] if self.search == "breadth" else alive + frontier[1:]
        best = max(answered, key=lambda state: state.score, default=None)
        raise LimitHit("attempts", best.answer if best else ...)

    async def _expand(self, state: _State, task: str) -> list[_State]:
        prompt = PROPOSE.format(task=task, steps=_listed(state.thoughts), width=self.width)
        try:
            proposals = await state.run.ask(prompt, read=_read_proposals)
        except Unusable:
            return []

        async def evaluate(branch: Run, thoughts: tuple[str, ...]) -> _State:
            verdict = await rate(branch, EVALUATE.format(task=task, steps=_listed(thoughts)))
            return _State(branch, thoughts, verdict.score)

        fresh = [thought for thought in dict.fromkeys(proposals) if thought not in state.thoughts]
        return await state.run.gather(
            *(evaluate(state.run.branch(t), (*state.thoughts, t)) for t in fresh[: self.width])
        )


def _read_proposals(text: str) -> list[str]:
    """An answer on a line of its own concludes all that stands above it."""
    if not labelled_answer(text):
        return read_list(text)
    try:
        proposals = read_list(text)
    except ValueError:
        proposals = []
    return proposals if any(map(labelled_answer, proposals)) else [text.strip()]


def _listed(thoughts: tuple[str, ...]) -> str:
    return "\n".join(f"- {thought}" for thought in thoughts) or "(none yet)"
