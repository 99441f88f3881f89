"""One last call for a best effort, when a run has reached a limit."""

import re
from typing import Any

from thinkact.core.errors import ModelError
from thinkact.core.messages import Assistant, User
from thinkact.models.base import Request
from thinkact.protocols.reader import leaked_calls
from thinkact.runtime import sizes
from thinkact.runtime.prompts import PlainPrompt, Prompt
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit

FROM_FINDINGS = """\
{findings}

Question: {task}

No more tools can be used. Give your best answer from the results above, briefly. \
If they do not hold the answer, say so. {format}"""

_ANSWER_LABEL = re.compile(r"^\W*Final Answer\W*:\**", re.IGNORECASE | re.MULTILINE)
_STEP_LABEL = re.compile(r"^\W*(Thought|Action)\W*:", re.IGNORECASE | re.MULTILINE)


async def best_effort(run: Run) -> Any:
    """The answer, or `None` if the budget allows no call or the model gives no answer."""
    scope = run.scope
    # A small model that is shown its own loop only goes on with it.
    in_place = scope.trajectory and not scope.role.models[0].small
    try:
        try:
            reply = await _ask(run, "end", scope.trajectory.closed() if in_place else _afresh(run))
        except LimitHit:  # perhaps only the summary that would have made room was denied
            reply = await _ask(run, "end2", _afresh(run))
        answer = _answer_in(reply, run)
        return scope.role.output.read(answer) if answer else None
    except (LimitHit, ModelError, ValueError):
        return None


async def _ask(run: Run, key: str, prompt: Prompt) -> Assistant:
    return await run.branch("best effort", key=key).reply(prompt, closing=True)


def _afresh(run: Run) -> Prompt:
    """A short new prompt that holds only the tool results and the question."""
    scope = run.scope
    results = {
        call.spelt(): seen.content for call, seen in run.execution.finished_calls(scope.path)
    }
    findings = "There are no tool results."
    if results:
        most = sizes.result_bytes(scope.role.models[0])
        share = min(most, max(4 * most // len(results), sizes.ALWAYS_FITS // 4))
        latest = list(results.items())[-(4 * most // share) :]
        findings = "\n\n".join(
            f"Result of {sizes.head(call, share)}:\n{sizes.abridged(text, share)}"
            for call, text in latest
        )
    text = FROM_FINDINGS.format(
        findings=findings, task=scope.task.content, format=scope.role.output.instruction
    )
    return PlainPrompt(Request(scope.framed([User(text.strip())])))


def _answer_in(reply: Assistant, run: Run) -> str:
    if reply.problem or reply.calls or leaked_calls(reply.content, run.tools):
        return ""
    if reply.written:  # the text protocol has read it already
        return reply.content
    *before, answer = _ANSWER_LABEL.split(reply.content, maxsplit=1)
    return answer.strip() if before or not _STEP_LABEL.search(answer) else ""
