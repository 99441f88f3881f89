"""MRKL (Karpas et al., 2022): route the input to an expert, or else to the general model."""

from dataclasses import dataclass

from thinkact.protocols.trajectory import Trajectory
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.strategies.phrases import conclude, evidence, read_answer

ROUTE = """\
{task}

Hand this to the one tool that is the expert for it, with the arguments that it states. \
Only if no tool fits, answer it yourself."""

REPORT = """\
Question: {task}

The expert {result}

Give the expert's result as the answer, and add nothing of your own. {conclude}"""

TRIES = 3


@dataclass(frozen=True)
class Mrkl:
    async def __call__(self, run: Run, task: str) -> str:
        result, from_expert = await route(run, task)
        if not from_expert:
            return result
        prompt = REPORT.format(task=task, result=result, conclude=conclude(run))
        return await run.ask(prompt, read=read_answer)


async def route(run: Run, question: str) -> tuple[str, bool]:
    """An expert's result or the model's own answer, and whether it is an expert's."""
    router = Trajectory(run, ROUTE.format(task=question), typed=False)
    for _ in range(TRIES):
        step = await router.think()
        if not step.calls:
            return step.content, False
        observations = await router.act(step)
        if any(seen.outcome != "error" for seen in observations):
            return evidence(run, zip(step.calls, observations, strict=True)), True
        router.observe(step, observations)
    raise LimitHit("attempts")
