"""How good an attempt is, by the user's evaluator or the model's own judgement."""

import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from thinkact.core.errors import Unusable
from thinkact.runtime.run import Run

Judgement = bool | float | str
Evaluator = Callable[[str, Any], Judgement | Awaitable[Judgement]]
"""Given the task and an answer: whether it is right, a score up to 1, or what is wrong with it."""

GOOD_ENOUGH = 0.7
RATE = "Explain in one sentence, and end with a line `Score: N`, from 0 (hopeless) to 10 (certain)."
JUDGE = """\
Task: {task}

The work that was done:
{work}

The answer that was given: {answer}

Is that answer right, complete, and borne out by the work?"""

_SCORE = re.compile(
    r"(?:\b(?:score|rating)\b\D{0,12}|\A\W*+(?=[\d./]++\W*+\Z))(\d+(?:\.\d+)?)", re.IGNORECASE
)


class Verdict(NamedTuple):
    score: float
    """From 0 to 1."""
    reason: str = ""


async def rate(run: Run, question: str) -> Verdict:
    try:
        verdict: Verdict = await run.ask(f"{question} {RATE}", read=_read_verdict)
    except Unusable:
        return Verdict(0.5, "It could not be rated.")  # neither accepted nor ruled out
    return verdict


async def judge(
    run: Run, task: str, work: str, answer: Any, evaluator: Evaluator | None
) -> Verdict:
    output = run.scope.role.output
    if evaluator is None:
        return await rate(run, JUDGE.format(task=task, work=work, answer=output.text(answer)))
    try:
        typed = output.read(answer)
    except ValueError as error:
        return Verdict(0, str(error))
    judgement = await run.record("evaluation", lambda: evaluator(task, typed))
    if isinstance(judgement, str):
        return Verdict(0, judgement)
    return Verdict(float(judgement or 0), "" if judgement else "It was marked wrong.")


def _read_verdict(text: str) -> Verdict:
    scores = [float(score) for score in _SCORE.findall(text)]
    if not scores or scores[-1] > 10:
        raise ValueError("The reply has no line `Score: N`, with N from 0 to 10.")
    return Verdict(scores[-1] / 10, text.strip())
