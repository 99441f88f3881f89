"""ReAct (Yao et al., 2022): reasoning and acting, interleaved."""

from thinkact.protocols.trajectory import Trajectory
from thinkact.runtime.run import Run


async def react(run: Run, task: str, *, typed: bool = True) -> str:
    """Think, act, observe, and repeat until a thought leads to the answer."""
    trajectory = Trajectory(run, task, typed=typed)
    while True:
        step = await trajectory.think()
        if not step.calls:
            return step.content
        observations = await trajectory.act(step)
        trajectory.observe(step, observations)
