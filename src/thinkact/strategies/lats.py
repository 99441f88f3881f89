"""LATS (Zhou et al., 2023): Monte Carlo tree search over ReAct trajectories.

The paper's environments can be put back, and the world cannot. So the search runs only read-only
tools. Any other call is a leaf; if the search chooses it, it runs, and a new search starts there.
"""

import math
from dataclasses import dataclass, field

from thinkact.core.messages import Assistant, Message, Observation
from thinkact.protocols.trajectory import Trajectory
from thinkact.protocols.wording import written
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.strategies.judging import GOOD_ENOUGH, Evaluator, Verdict, judge, rate
from thinkact.strategies.phrases import require_positive, shown
from thinkact.strategies.reflexion import reflect, with_lessons

EVALUATE = """\
Task: {task}

The steps taken, of which the last may still await its result:
{work}

Is the last step right, and does it bring the task closer to being done?"""


@dataclass(eq=False)
class _Node:
    run: Run
    turns: list[Message]
    parent: "_Node | None" = None
    step: Assistant | None = None
    """The answer, or the call with side effects, at which this path stops."""
    verdict: Verdict = Verdict(0)  # noqa: RUF009  (a tuple)
    children: list["_Node"] | None = None
    visits: int = 1
    total: float = 0

    @property
    def depth(self) -> int:
        return self.parent.depth + 1 if self.parent else 0

    @property
    def is_open(self) -> bool:
        """Whether anything is left to explore here."""
        return not self.step and (self.children is None or any(c.is_open for c in self.children))

    def uct(self, exploration: float) -> float:
        assert self.parent
        bonus = exploration * math.sqrt(math.log(self.parent.visits) / self.visits)
        return self.total / self.visits + bonus


@dataclass(frozen=True)
class Lats:
    width: int = 3
    """Actions sampled at each expansion."""
    rollouts: int = 4
    depth: int = 6
    exploration: float = 1.0
    evaluator: Evaluator | None = None

    def __post_init__(self) -> None:
        require_positive(self, "width", "rollouts", "depth")

    @property
    def steps(self) -> int:
        return self.rollouts * (self.depth * self.width + 1) + 20

    async def __call__(self, run: Run, task: str) -> str:
        turns: list[Message] = []
        lessons: list[str] = []
        while True:
            search = _Search(self, task, lessons)
            leaf = await search.best_leaf(_Node(run.branch("search"), turns))
            assert leaf.step
            chosen = Trajectory(run, task, turns=leaf.turns)
            if not leaf.step.calls:
                if leaf.verdict.score < GOOD_ENOUGH:
                    raise LimitHit("attempts", leaf.step.content)
                return leaf.step.content
            observations = await chosen.act(leaf.step)
            chosen.observe(leaf.step, observations)
            if final := next((seen for seen in observations if seen.final), None):
                return final.content
            turns = chosen.turns


@dataclass
class _Search:
    settings: Lats
    task: str
    lessons: list[str]
    leaves: list[_Node] = field(default_factory=list)

    async def best_leaf(self, root: _Node) -> _Node:
        for _ in range(self.settings.rollouts):
            if not root.is_open:
                break
            end = await self._roll_out(self._select(root))
            reward = end.verdict.score if end.step else 0
            if reward >= GOOD_ENOUGH:
                return end
            self._back_up(end, reward)
            work = _work(end.run, end.turns)
            self.lessons.append(await reflect(end.run, self.task, work, end.verdict.reason))
        if not self.leaves:
            raise LimitHit("attempts")
        return max(self.leaves, key=lambda leaf: leaf.verdict.score)

    def _select(self, node: _Node) -> _Node:
        while node.children:
            unfinished = (child for child in node.children if child.is_open)
            node = max(unfinished, key=lambda child: child.uct(self.settings.exploration))
        return node

    async def _roll_out(self, node: _Node) -> _Node:
        """Expands, and follows the best child, to the end of a path."""
        while not node.step:
            too_deep = node.depth >= self.settings.depth
            node.children = [] if too_deep else await self._expand(node)
            if not node.children:
                break
            node = max(node.children, key=lambda child: child.verdict.score)
        return node

    async def _expand(self, node: _Node) -> list[_Node]:
        run, task = node.run, with_lessons(self.task, self.lessons)
        tries = [
            Trajectory(run.branch(f"try {n + 1}"), task, turns=node.turns, temperature=0.8)
            for n in range(self.settings.width)
        ]
        steps = await run.gather(*(trajectory.think() for trajectory in tries))
        distinct = {
            tuple(call.spelt() for call in step.calls) or step.content: (trajectory, step)
            for trajectory, step in zip(tries, steps, strict=True)
        }
        children = await run.gather(*(self._child(node, *pair) for pair in distinct.values()))
        self.leaves += [child for child in children if child.step]
        return children

    async def _child(self, parent: _Node, trajectory: Trajectory, step: Assistant) -> _Node:
        run = trajectory.run
        explorable = step.calls and trajectory.only_reads(step)
        if explorable:
            trajectory.observe(step, await trajectory.act(step))
        work = _work(run, trajectory.turns)
        if step.calls:
            verdict = await rate(run, EVALUATE.format(task=self.task, work=work))
        else:
            verdict = await judge(run, self.task, work, step.content, self.settings.evaluator)
        end = None if explorable else step
        return _Node(run, trajectory.turns, parent, end, verdict, total=verdict.score)

    @staticmethod
    def _back_up(node: _Node | None, reward: float) -> None:
        while node:
            node.visits += 1
            node.total += reward
            node = node.parent


def _work(run: Run, turns: list[Message]) -> str:
    lines = [
        f"Observation: {turn.content}" if isinstance(turn, Observation) else written(turn)
        for turn in turns
        if isinstance(turn, Observation) or (isinstance(turn, Assistant) and not turn.problem)
    ]
    return "\n".join(shown(run, line, len(lines)) for line in lines)
