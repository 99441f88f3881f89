"""Peers that hand one conversation to each other."""

import collections
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from msgspec import structs

from thinkact.core.context import Context
from thinkact.core.errors import ToolError
from thinkact.core.messages import Assistant, Observation
from thinkact.core.tool import Tool
from thinkact.core.toolbox import Toolbox
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.runtime.state import Role
from thinkact.strategies import default_steps
from thinkact.strategies.conduct import conduct, conversation

HANDED = "{sender} has handed this conversation to you, {receiver}. {note}\nThe request is: {task}"
IDLE_HANDOFFS = 2
"""How often one edge may be taken with no work done. Then it closes, and someone has to answer."""
_NOTE = "handoff"


def handoff(receiver: str, description: str) -> Tool:
    async def transfer(context: Context[Any], note: str = "") -> Observation:
        """Hand over.

        Args:
            note: What it should know, or do next.
        """
        if earlier := context.host.notes(_NOTE):
            raise ToolError(f"Not handed over, since the conversation went to {earlier[0][0]}.")
        context.host.note(_NOTE, [receiver, note])
        return Observation(f"Handed to {receiver}.", final=True)

    summary = f"Hand the conversation to {receiver}. {description}".strip()
    return Tool(transfer, f"transfer_to_{receiver}", description=summary, idempotent=True)


@dataclass(frozen=True)
class Handoffs:
    roles: Mapping[str, Role]
    tools: Mapping[str, Tool]
    """The hand-off to each agent."""
    edges: Mapping[str, Sequence[str]]

    @property
    def steps(self) -> int:
        return max(default_steps(role.strategy) for role in self.roles.values())

    async def __call__(self, run: Run, task: str) -> Any:
        scope, receivers = run.scope, {tool.name: name for name, tool in self.tools.items()}
        # The agent that had the conversation last keeps it.
        results = (m for m in reversed(scope.history) if isinstance(m, Observation) and m.ok)
        name = next(
            (receivers[m.tool] for m in results if m.tool in receivers), next(iter(self.roles))
        )
        history, message = scope.history, structs.replace(scope.task, content=task)
        taken: collections.Counter[tuple[str, str]] = collections.Counter()
        while True:
            role = self.roles[name]
            ways = [self.tools[to] for to in self.edges[name] if taken[name, to] < IDLE_HANDOFFS]
            tools = Toolbox([*role.tools, *ways])
            role = replace(role, tools=tools, strategy=_until_handoff(role))
            member = await run.at(run.next_path()).enter(role, message, history)
            try:
                answer, limit = await conduct(member)
            except _Handed:
                answer = limit = None
            finally:
                whole = conversation(member.scope, None)
                scope.turns = whole[len(scope.history) + 1 :]
            if limit:
                raise LimitHit(limit, answer)
            if not (notes := member.notes(_NOTE)):
                return answer
            receiver, note = notes[0]
            if any(seen.ok and seen.tool not in receivers for _, seen in member.finished_calls()):
                taken.clear()
            taken[name, receiver] += 1
            history = whole[:-1] if isinstance(whole[-1], Assistant) else whole
            text = HANDED.format(sender=name, receiver=receiver, note=note, task=task)
            name, message = receiver, structs.replace(scope.task, content=text)


class _Handed(Exception):
    """What the sender would have answered is not wanted, nor need it fit its `output`."""


def _until_handoff(role: Role) -> Any:
    async def strategy(run: Run, task: str) -> Any:
        answer = await role.strategy(run, task)
        if run.notes(_NOTE):
            raise _Handed
        return answer

    return strategy
