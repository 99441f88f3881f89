"""Takes one agent through one task, whatever its strategy."""

import contextlib
from typing import Any, NamedTuple

from thinkact.core.errors import Unusable
from thinkact.core.events import Limit
from thinkact.core.messages import Assistant, Message
from thinkact.protocols.closing import best_effort
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.runtime.state import Scope

RESHAPE = "Question: {task}\n\nAnswer: {answer}\n\nRestate that answer. {instruction}"


class Conclusion(NamedTuple):
    answer: Any
    limit: Limit | None = None
    """The limit that made the answer only a best effort."""


async def conduct(run: Run) -> Conclusion:
    scope = run.scope
    try:
        answer = await _typed(run, await scope.role.strategy(run, scope.task.content))
    except LimitHit as hit:
        return Conclusion(await _best_effort(run, hit.best_effort), hit.limit)
    finally:
        await scope.close()
    run.execution.journal.expect(run.next_path(), None)
    return Conclusion(answer)


def conversation(scope: Scope, answer: Any) -> list[Message]:
    """The agent's conversation, fit to be the history of another run however this one ended."""
    turns = scope.trajectory.settled_turns() if scope.trajectory else scope.turns
    turns = [turn for turn in turns if not (isinstance(turn, Assistant) and turn.problem)]
    if answer is not None and not (turns and isinstance(turns[-1], Assistant)):
        turns.append(Assistant(scope.role.output.text(answer)))
    return [*scope.history, scope.task, *turns]


async def _best_effort(run: Run, given: Any) -> Any:
    if given is None:
        return None
    with contextlib.suppress(ValueError):
        if given is not ...:
            return run.scope.role.output.read(given)
    return await best_effort(run)


async def _typed(run: Run, answer: Any) -> Any:
    output = run.scope.role.output
    if answer is None and output.is_text:
        raise Unusable("The strategy returned no answer.")
    try:
        return output.read(answer)
    except ValueError:
        task, text = run.scope.task.content, output.text(answer)
    prompt = RESHAPE.format(task=task, answer=text, instruction=output.instruction)
    return await run.ask(prompt, read=output.read, schema=output.schema)
