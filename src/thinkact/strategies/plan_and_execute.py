"""Plan-and-Execute: a planner lists steps, ReAct does each, and the plan is revised as it goes."""

from dataclasses import dataclass

from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.strategies.phrases import (
    conclude,
    evidence,
    labelled_answer,
    read_list,
    require_positive,
    shown,
    tool_list,
)
from thinkact.strategies.react import react

PLAN = """\
Tools:
{tools}

Task: {task}

Do not do the task. Write the shortest plan for it, as a numbered list, one line a step."""

EXECUTE = """\
This is one step of a larger task: {task}

Done so far:
{done}

Do only this step, and give its result: {step}"""

REPLAN = """\
Task: {task}

Done so far:
{done}

The rest of the plan was:
{rest}

If more must be done, write the steps that are still needed as a numbered list, changed to suit \
what is now known. If the results so far answer the task: {conclude}"""


@dataclass(frozen=True)
class PlanAndExecute:
    steps_each: int = 6
    """The model calls that one step of the plan may take."""
    steps = 40

    def __post_init__(self) -> None:
        require_positive(self, "steps_each")

    async def __call__(self, run: Run, task: str) -> str:
        plan = await run.ask(PLAN.format(tools=tool_list(run, task), task=task), read=read_list)
        done = ""
        while True:
            step, *rest = plan
            executor = run.branch(step, steps=self.steps_each, retry=True)
            try:
                prompt = EXECUTE.format(task=task, done=done or "(nothing)", step=step)
                result = await react(executor, prompt, typed=False)
            except LimitHit:  # if it was the whole run's limit, the next call meets it again
                result = f"Not finished. {evidence(run, executor.finished_calls())}"
            done += f"- {step}\n  Result: {shown(run, result, 8)}\n"
            remaining = "\n".join(rest) or "(nothing)"
            prompt = REPLAN.format(task=task, done=done, rest=remaining, conclude=conclude(run))
            answer, plan = await run.ask(prompt, read=_read_revision)
            if answer:
                return answer


def _read_revision(text: str) -> tuple[str, list[str]]:
    answer = labelled_answer(text)
    return answer, [] if answer else read_list(text)
