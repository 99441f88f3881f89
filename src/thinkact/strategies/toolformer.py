"""Toolformer (Schick et al., 2023), the inference half: calls spliced into text as it is written.

The paper trains a model to write such calls. Here a prompt asks for them.
"""

import re
from dataclasses import dataclass
from functools import partial

from thinkact.core.messages import Assistant, Call, Message, User
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.loops import LoopGuard
from thinkact.protocols.reader import read_call
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.strategies.phrases import conclude, labelled_answer, shown, tool_list

PROMPT = """\
Write the answer as running text. Where you need a fact or a sum, first put a call in brackets. \
Its result is filled in after the arrow. An example, with other tools:

The tower is [height(building="Big Ben") → 96] 96 m tall, or [to_feet(metres=96) → 315] 315 feet.

The only tools are:
{tools}

{conclude}

Question: {task}"""

GO_ON = "Go on from there, using the result. If it answers the question ({task}): {conclude}"
ARROW = "→"

_SPELLING = f'Write a call in brackets: [tool(argument="value") {ARROW}'
_OPENING = re.compile(r"\[(?=[\w. -]+\()")
_END = re.compile(r"\)\s*(?:\]|->|=>|\Z)")
_MOST_TRIES = 50


@dataclass(frozen=True)
class Toolformer:
    async def __call__(self, run: Run, task: str) -> str:
        prompt = PROMPT.format(tools=tool_list(run, task), task=task, conclude=conclude(run))
        messages: list[Message] = [User(prompt)]
        prose: list[str] = []
        loops = LoopGuard()
        while not loops.stuck:
            read = partial(_up_to_a_call, tools=run.tools, may_end=bool(prose))
            text, call = await run.ask(messages, read=read, stop=[ARROW])
            prose.append(text.strip())
            if call is None:
                return labelled_answer(text) or " ".join(filter(None, prose))
            # A retry, since a model that starts its text over writes its calls again.
            result = await run.branch(call.name, retry=True).call(call.name, call.args)
            loops.is_repeat(Assistant(calls=(call,)), [result])
            spliced = f"{text}[{call.spelt()} {ARROW} {shown(run, result.content)}]"
            messages += [Assistant(spliced), User(GO_ON.format(task=task, conclude=conclude(run)))]
        raise LimitHit("loop")


def _up_to_a_call(text: str, tools: Toolbox, may_end: bool) -> tuple[str, Call | None]:
    """All after a call is dropped, since it was written without the result."""
    if not (opening := _OPENING.search(text)):
        if may_end or labelled_answer(text):
            return text, None
        raise ValueError(f"That has neither a call nor a `Final Answer:`. {_SPELLING}")
    for _, end in zip(range(_MOST_TRIES), _END.finditer(text, opening.end()), strict=False):
        call = read_call(text[opening.end() : end.start() + 1], tools)
        if call and not call.problem:
            return text[: opening.start()], call
    raise ValueError(f"A call cannot be read. {_SPELLING}")
