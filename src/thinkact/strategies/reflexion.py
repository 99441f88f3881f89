"""Reflexion (Shinn et al., 2023): after a failed attempt, write down a lesson, and try afresh."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from thinkact.core.errors import Unusable
from thinkact.runtime import sessions
from thinkact.runtime.run import Run, Strategy
from thinkact.runtime.signals import LimitHit
from thinkact.strategies import default_steps, resolve_strategy
from thinkact.strategies.judging import GOOD_ENOUGH, Evaluator, judge
from thinkact.strategies.phrases import evidence, require_positive

REFLECT = """\
Task: {task}

An attempt at it failed:
{work}

The verdict: {reason}

In one or two sentences, say what went wrong and what to do differently next time."""

LESSONS_KEPT = 3


@dataclass(frozen=True)
class Reflexion:
    strategy: str | Strategy = "react"
    """What makes each attempt."""
    attempts: int = 3
    evaluator: Evaluator | None = None

    def __post_init__(self) -> None:
        require_positive(self, "attempts")
        resolve_strategy(self.strategy)

    @property
    def steps(self) -> int:
        return self.attempts * (default_steps(resolve_strategy(self.strategy)) + 2)

    async def __call__(self, run: Run, task: str) -> Any:
        actor, session = resolve_strategy(self.strategy), run.execution.journal.start.session
        lessons = await run.recall(sessions.lessons_key(session)) if session else []
        tried: list[tuple[float, Any]] = []
        for number in range(1, self.attempts + 1):
            prompt = with_lessons(task, lessons) + _done_already(run)
            attempt = run.branch(f"attempt {number}", steps=default_steps(actor), retry=True)
            try:
                answer = await actor(attempt, prompt)
            except (LimitHit, Unusable):  # if it was the whole run's limit, the next call meets it
                work, reason = evidence(run, attempt.finished_calls()), "It came to no answer."
            else:
                work = evidence(run, attempt.finished_calls())
                score, reason = await judge(run, task, work, answer, self.evaluator)
                if score >= GOOD_ENOUGH:
                    return answer
                tried.append((score, answer))
                work += f"\nIts answer: {run.scope.role.output.text(answer)}"
            if session or number < self.attempts:
                lessons = [*lessons, await reflect(run, task, work, reason)]
            if session:
                await run.remember(sessions.lessons_key(session), lessons[-1])
        raise LimitHit("attempts", max(reversed(tried), key=lambda t: t[0])[1] if tried else ...)


async def reflect(run: Run, task: str, work: str, reason: str) -> str:
    return await run.ask(REFLECT.format(task=task, work=work, reason=reason or "It is not right."))


def with_lessons(task: str, lessons: Sequence[str]) -> str:
    listed = "".join(f"\n- {lesson}" for lesson in lessons[-LESSONS_KEPT:])
    return f"{task}\n\nLessons from earlier attempts:{listed}" if listed else task


def _done_already(run: Run) -> str:
    done = [
        (call, seen)
        for call, seen in run.finished_calls()
        if seen.ok and (tool := run.tools.find(call.name)) and not tool.is_repeatable
    ]
    return (
        f"\n\nThese calls were made already, and stay made:\n{evidence(run, done)}" if done else ""
    )
