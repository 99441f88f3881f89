"""A strategy's one way to the world."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from msgspec import json
from typing_extensions import TypeVar

from thinkact.core.codec import Json, as_stored, dumps, well_formed
from thinkact.core.context import Context
from thinkact.core.errors import Diverged, Unusable
from thinkact.core.events import BranchStarted, Noted, Notice, Recorded
from thinkact.core.limits import Limits
from thinkact.core.messages import Assistant, Call, Message, Observation, User
from thinkact.core.toolbox import Toolbox
from thinkact.models.base import Request
from thinkact.models.calls import short_id
from thinkact.runtime.asking import ModelEffect
from thinkact.runtime.budget import Budget
from thinkact.runtime.calling import ToolEffect
from thinkact.runtime.hooks import resolved
from thinkact.runtime.host import RunHost
from thinkact.runtime.journal import last
from thinkact.runtime.prompts import Follower, PlainPrompt, Prompt
from thinkact.runtime.signals import LimitHit, Paused
from thinkact.runtime.state import Execution, Role, Scope

T = TypeVar("T", default=str)
TRIES = 3


@dataclass(slots=True)
class Run:
    """One branch of a run. Its effects are numbered in the order in which it asks for them.

    That number finds an effect's record on a resume. So a strategy must take the same path given
    the same results, and work that goes on at the same time needs a `branch` each.
    """

    execution: Execution
    scope: Scope
    budget: Budget
    path: str = ""
    effects: int = 0
    done_before: Sequence[tuple[Call, Observation]] = ()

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
        read: Callable[[str], T] = str.strip,  # type: ignore[assignment]
        stop: Sequence[str] = (),
        temperature: float | None = None,
        schema: Json | None = None,
        grammar: str | None = None,
        follower: Follower | None = None,
    ) -> T:
        """Asks for text, under the agent's instructions and history, and returns `read(text)`.

        If `read` raises `ValueError`, or the reply is empty or cut off, the model is told and tries
        again.
        """
        messages = self.scope.framed([User(prompt)] if isinstance(prompt, str) else prompt)
        for _ in range(TRIES):
            request = Request(
                messages, stop=stop, temperature=temperature, schema=schema, grammar=grammar
            )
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
        call = Call(tool, as_stored(args or {}), self.call_id(path))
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

    async def record(self, name: str, function: Callable[[], Any]) -> Any:
        """What `function` returns, as JSON values. A resume gets the same without calling it."""
        journal, path = self.execution.journal, self.next_path()
        if recorded := last(journal.expect(path, Recorded(name)), Recorded):
            return recorded.value
        if self.execution.replaying:
            raise Diverged(f"The code asks for {name!r} at {path}, which is not recorded.")
        value = as_stored(await resolved(function()))
        journal.append(Recorded(name, value, path=path))
        await journal.flush()
        return value

    async def recall(self, key: str) -> list[Any]:
        """What earlier runs on this store have remembered under `key`."""

        async def read() -> list[Any]:
            return [json.decode(value) for value in await self.execution.store.recall(key)]

        values: list[Any] = await self.record(f"recall {key.partition(':')[0]}", read)
        return values

    async def remember(self, key: str, value: Any) -> None:
        origin = f"{self.id}:{self.path}:{self.effects}"
        write = partial(self.execution.store.remember, key, origin, dumps(value))
        await self.record(f"remember {key.partition(':')[0]}", write)

    def branch(
        self, label: str, *, key: str | None = None, steps: int | None = None, retry: bool = False
    ) -> Self:
        """A line of effects of its own, with at most `steps` model calls.

        A `key` names one whose turn to start is left to chance. In a `retry`, a side effect that
        was had under this branch before is not had again: the call gets the earlier result.
        """
        journal = self.execution.journal
        path = self.next_path() if key is None else f"{self.path}.{key}".removeprefix(".")
        row = BranchStarted(well_formed(label), path=path)
        if not journal.expect(path, row):
            journal.append(row)
        branch = self.at(path)
        branch.budget = self.budget.within(Limits(steps), journal.below(path))
        if retry:
            own = {id(seen) for _, seen in branch.finished_calls()}  # some only on a resume
            earlier = ((c, seen) for c, seen in self.finished_calls() if id(seen) not in own)
            branch.done_before = *self.done_before, *(pair for pair in earlier if pair[1].ok)
        return branch

    def finished_calls(self) -> list[tuple[Call, Observation]]:
        """Those of this branch and of all below it. For wording only: a resume sees more."""
        return self.execution.finished_calls(self.path)

    async def enter(self, role: Role, task: User, history: Sequence[Message] = ()) -> Self:
        """This branch, as another agent's."""
        journal = self.execution.journal
        if not any(isinstance(row, BranchStarted) and row.agent for row in journal.past(self.path)):
            journal.append(BranchStarted(role.name, agent=True, path=self.path))
        hooks = *self.scope.hooks, *(own for own in role.hooks if own not in self.scope.hooks)
        scope = Scope(role, self.path, task, history, await role.toolbox(), hooks)
        budget = self.budget.within(role.limits, journal.below(self.path))
        return replace(self, scope=scope, budget=budget)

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

    def call_id(self, *place: object) -> str:
        return short_id(repr((self.id, *place)))

    def at(self, path: str) -> Self:
        return replace(self, path=path, effects=0)

    def context(
        self, path: str, seconds: float | None = None, host: RunHost | None = None
    ) -> Context[Any]:
        return Context(self.deps, self.id, path, seconds, host or RunHost(self, path))


Strategy = Callable[[Run, str], Awaitable[Any]]
