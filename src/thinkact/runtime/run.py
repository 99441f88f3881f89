"""A strategy's one way to the world."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeVar

from msgspec import json

from thinkact.core.codec import Json, dumps, well_formed
from thinkact.core.context import Context
from thinkact.core.errors import Unusable
from thinkact.core.events import BranchStarted, Noted, Notice
from thinkact.core.messages import Assistant, Call, Message, Observation, User
from thinkact.core.toolbox import Toolbox
from thinkact.models.base import Request
from thinkact.runtime.asking import Follower, ModelEffect, call_id
from thinkact.runtime.calling import ToolEffect
from thinkact.runtime.host import RunHost
from thinkact.runtime.prompts import PlainPrompt, Prompt
from thinkact.runtime.signals import LimitHit, Paused
from thinkact.runtime.state import Execution, Role, Scope

T = TypeVar("T")
TRIES = 3


@dataclass(slots=True)
class Run:
    """One branch of a run. Its effects are numbered in the order in which it asks for them.

    That number finds an effect's record on a resume. So a strategy must take the same path given
    the same results, and work that goes on at the same time needs a `branch` each.
    """

    execution: Execution
    scope: Scope
    path: str = ""
    effects: int = 0

    @property
    def id(self) -> str:
        return self.execution.journal.start.id

    @property
    def deps(self) -> Any:
        return self.execution.deps

    @property
    def tools(self) -> Toolbox:
        return self.scope.tools

    async def ask(
        self,
        prompt: str | Sequence[Message],
        *,
        read: Callable[[str], Any] = str.strip,
        stop: Sequence[str] = (),
        temperature: float | None = None,
        schema: Json | None = None,
        follower: Follower | None = None,
    ) -> Any:
        """Asks for text, under the agent's instructions and history, and returns `read(text)`.

        If `read` raises `ValueError`, or the reply is empty or cut off, the model is told and tries
        again.
        """
        messages = self.scope.framed([User(prompt)] if isinstance(prompt, str) else prompt)
        for _ in range(TRIES):
            request = Request(messages, stop=stop, temperature=temperature, schema=schema)
            reply = await self.reply(PlainPrompt(request), follower=follower)
            try:
                if reply.problem:
                    raise ValueError(reply.problem)
                return read(reply.content)
            except ValueError as error:
                problem = str(error)
            messages = [*messages, Assistant(reply.content), User(f"{problem} Try again.")]
            if follower:
                follower.restart()
        raise Unusable(f"The model gave no usable reply in {TRIES} tries. The last: {problem}")

    async def reply(
        self, prompt: Prompt, *, closing: bool = False, follower: Follower | None = None
    ) -> Assistant:
        """One step. A `closing` one may use the budget that was kept back for a best effort."""
        return await ModelEffect(self, self.next_path(), prompt, closing, follower).perform()

    async def call(
        self, tool: str, args: Json | None = None, tools: Toolbox | None = None
    ) -> Observation:
        """Whatever goes wrong with the call comes back in the observation."""
        path = self.next_path()
        call = Call(tool, json.decode(dumps(args or {})), call_id(self.id, path))
        return await ToolEffect(self, path, call, tools or self.tools).perform()

    async def act(self, calls: Sequence[Call], tools: Toolbox | None = None) -> list[Observation]:
        """Makes a model's calls, all at once."""
        effects = [ToolEffect(self, self.next_path(), call, tools or self.tools) for call in calls]
        return await self.gather(*(effect.perform() for effect in effects))

    async def gather(self, *work: Awaitable[T]) -> list[T]:
        """Awaits all at once. If one pauses or fails, the others still finish and are recorded."""
        if len(work) == 1:
            return [await work[0]]
        outcomes: list[Any] = await asyncio.gather(*work, return_exceptions=True)
        if errors := [outcome for outcome in outcomes if isinstance(outcome, BaseException)]:
            raise min(errors, key=lambda e: (isinstance(e, LimitHit), isinstance(e, Paused)))
        return outcomes

    def branch(self, label: str, *, key: str | None = None) -> Self:
        """A line of effects of its own. A `key` names one whose turn to start is left to chance."""
        path = self.next_path() if key is None else f"{self.path}.{key}".removeprefix(".")
        row = BranchStarted(label, path=path)
        if not self.execution.journal.expect(path, row):
            self.execution.journal.append(row)
        return self.at(path)

    async def enter(self, role: Role, task: User, history: Sequence[Message] = ()) -> Self:
        """This branch, as another agent's."""
        journal = self.execution.journal
        if not any(isinstance(row, BranchStarted) and row.agent for row in journal.past(self.path)):
            journal.append(BranchStarted(role.name, agent=True, path=self.path))
        hooks = *self.scope.hooks, *(own for own in role.hooks if own not in self.scope.hooks)
        return replace(
            self, scope=Scope(role, self.path, task, history, await role.toolbox(), hooks)
        )

    def note(self, key: str, value: Any) -> None:
        """Journals JSON that is needed back after a resume. It is no effect, and has no number."""
        self.notes(key).append(value)
        self.execution.journal.append(Noted(key, value, path=self.path))

    def notes(self, key: str) -> list[Any]:
        return self.execution.journal.notes(self.path, key)

    def say(self, text: str) -> None:
        """Tells the person who watches the run."""
        self.execution.journal.append(Notice(well_formed(text), path=self.path))

    def next_path(self) -> str:
        self.effects += 1
        return f"{self.path}.{self.effects}" if self.path else str(self.effects)

    def at(self, path: str) -> Self:
        return replace(self, path=path, effects=0)

    def context(
        self, path: str, seconds: float | None = None, host: RunHost | None = None
    ) -> Context[Any]:
        return Context(self.deps, self.id, path, seconds, host or RunHost(self, path))


Strategy = Callable[[Run, str], Awaitable[Any]]
