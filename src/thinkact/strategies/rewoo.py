"""ReWOO (Xu et al., 2023): plan every call without seeing a result, run them, and solve once."""

from dataclasses import dataclass

from thinkact.core.errors import ToolError
from thinkact.core.messages import Observation
from thinkact.runtime.invoking import failure
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.strategies import plans
from thinkact.strategies.phrases import conclude, evidence, read_answer, tool_list

PLAN = """\
Plan all the tool calls that the task needs. {format}

The only tools are:
{tools}

Task: {task}"""

SOLVE = """\
{evidence}

Task: {task}

Answer from those results. If one that is needed failed, say so. {conclude}"""


@dataclass(frozen=True)
class Rewoo:
    async def __call__(self, run: Run, task: str) -> str:
        prompt = PLAN.format(format=plans.FORMAT, tools=tool_list(run, task), task=task)
        plan = await plans.ask_for_plan(run, task, prompt)
        results: dict[int, Observation] = {}
        calls = []
        for step in plan:
            try:
                call = step.filled(results)
                results[step.number] = await run.call(call.name, call.args)
            except ToolError as error:
                call, results[step.number] = step.call, failure(error)
            calls.append(call)
        found = evidence(run, zip(calls, results.values(), strict=True))
        prompt = SOLVE.format(evidence=found, task=task, conclude=conclude(run))
        answer = await run.ask(prompt, read=read_answer)
        if any(result.outcome == "error" for result in results.values()):
            raise LimitHit("attempts", answer)  # it cannot replan, so this is only a best effort
        return answer
