"""LLMCompiler (Kim et al., 2023): run a graph of calls while the planner is still writing it."""

import asyncio
import collections
import contextlib
import hashlib
from dataclasses import dataclass

from thinkact.core.errors import ToolError
from thinkact.core.messages import Call, Observation
from thinkact.runtime.invoking import failure
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.strategies import plans
from thinkact.strategies.phrases import (
    conclude,
    evidence,
    read_answer,
    require_positive,
    tool_list,
)

PLAN = """\
Plan the tool calls that the task needs. Independent ones run at once. {format}

The only tools are:
{tools}

Task: {task}{earlier}"""

REPLAN = (
    "\n\nAn earlier plan gave these results:\n{evidence}\n\n{reason}\nPlan only what is missing."
)

JOIN = """\
{evidence}

Task: {task}

If more calls are needed, write only `Replan:` and what is missing. If not: {conclude}"""


@dataclass(frozen=True)
class LlmCompiler:
    rounds: int = 3

    def __post_init__(self) -> None:
        require_positive(self, "rounds")

    async def __call__(self, run: Run, task: str) -> str:
        earlier = ""
        for number in range(1, self.rounds + 1):
            prompt = PLAN.format(
                format=plans.FORMAT, tools=tool_list(run, task), task=task, earlier=earlier
            )
            scheduler = _Scheduler(run.branch(f"plan {number}", retry=True))
            skipped = await scheduler.plan_and_run(task, prompt)
            found = evidence(run, [*run.finished_calls(), *skipped])
            prompt = JOIN.format(evidence=found, task=task, conclude=conclude(run))
            answer, reason = await run.ask(prompt, read=_read_joiner)
            if answer:
                return answer
            earlier = REPLAN.format(evidence=found, reason=reason)
        raise LimitHit("attempts")


def _read_joiner(text: str) -> tuple[str, str]:
    replans = "replan:" in text.lower().partition("final answer")[0]
    return ("", text.strip()) if replans else (read_answer(text), "")


class _Scheduler:
    """A call is keyed by what it is. So a plan that is sent twice, or resumed, runs it once."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._calls: dict[str, asyncio.Task[Observation]] = {}
        self._tasks: list[asyncio.Task[Observation]] = []
        self.restart()

    async def plan_and_run(self, task: str, prompt: str) -> list[tuple[Call, Observation]]:
        """Gives the steps that could not be run, and why."""
        run = self._run
        try:
            plan = await plans.ask_for_plan(run, task, prompt, follower=self)
            self.restart()
            for step in plan:
                self._start(step)
            await run.gather(*self._tasks)
        except asyncio.CancelledError:
            for started in self._tasks:
                started.cancel()
            raise
        finally:
            skipped = self._skipped
            self.restart()  # what has started finishes, and nothing else starts
            await asyncio.gather(*self._tasks, return_exceptions=True)
        return skipped

    def restart(self) -> None:
        self._line: str | None = ""
        self._steps: dict[int, asyncio.Task[Observation]] = {}
        self._seen: collections.Counter[str] = collections.Counter()
        self._skipped: list[tuple[Call, Observation]] = []

    def feed(self, text: str) -> None:
        """At the first doubt it stops, and the rest waits for the whole plan."""
        if self._line is None:
            return
        *lines, self._line = (self._line + text).split("\n")
        if not all(map(self._start_early, lines)):
            self._line = None

    def _start_early(self, line: str) -> bool:
        with contextlib.suppress(ValueError):
            for step in plans.read_steps(line, self._run.tools):
                tool = self._run.tools.find(step.call.name)
                is_ready = step.number not in self._steps and step.needs <= self._steps.keys()
                if not (is_ready and tool) or tool.approve or tool.composite:
                    return False  # nobody should be asked about a plan that may yet be dropped
                self._start(step)
            return "<think>" not in line
        return False

    def _start(self, step: plans.Step) -> None:
        self._steps[step.number] = asyncio.create_task(self._when_ready(step, self._steps))
        self._tasks.append(self._steps[step.number])

    async def _when_ready(
        self, step: plans.Step, steps: dict[int, asyncio.Task[Observation]]
    ) -> Observation:
        results = {number: await steps[number] for number in step.needs}
        if steps is not self._steps:
            return Observation("Its plan was dropped.", outcome="error")
        try:
            call = step.filled(results)
        except ToolError as error:
            self._skipped.append((step.call, failure(error)))
            return failure(error)
        digest = hashlib.sha256(call.spelt().encode()).hexdigest()[:10]
        self._seen[digest] += 1
        if (key := f"{digest}-{self._seen[digest]}") not in self._calls:
            branch = self._run.branch(f"#E{step.number}", key=key)
            self._calls[key] = asyncio.create_task(branch.call(call.name, call.args))
        return await self._calls[key]
