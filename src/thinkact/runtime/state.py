"""What a `Run` stands on: an agent's configuration, its turn at a task, and the shared whole."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from thinkact.core.events import ModelReplied, ToolCalled, ToolFinished
from thinkact.core.limits import Limits
from thinkact.core.messages import Assistant, Call, Message, Observation, System, User
from thinkact.core.tool import Tool, Toolset
from thinkact.core.toolbox import Toolbox
from thinkact.models.base import Model
from thinkact.runtime.hooks import Hooks
from thinkact.runtime.journal import Journal
from thinkact.stores import Store


@dataclass(frozen=True)
class Role:
    """An agent's configuration. Many runs share it."""

    name: str
    models: Sequence[Model]
    tools: Toolbox
    toolsets: Sequence[Toolset]
    instructions: str
    before: Sequence[Message]
    after: Sequence[Message]
    strategy: Callable[[Any, str], Awaitable[Any]]
    protocol: Any
    output: Any
    hooks: Sequence[Hooks]
    limits: Limits
    # Kept, since a large toolbox has a search index.
    _last_toolbox: list[Toolbox] = field(default_factory=list, init=False)

    async def toolbox(self) -> Toolbox:
        if not self.toolsets:
            return self.tools
        found: list[Sequence[Tool]] = await asyncio.gather(*(t.tools() for t in self.toolsets))
        tools = [*self.tools, *(tool for tools in found for tool in tools)]
        if not self._last_toolbox or list(self._last_toolbox[0]) != tools:
            self._last_toolbox[:] = [Toolbox(tools)]
        return self._last_toolbox[0]


@dataclass
class Execution:
    """What every branch and sub-agent of one run shares."""

    journal: Journal
    store: Store
    deps: Any
    replaying: bool = False
    """Whether live effects are forbidden."""
    failed_models: dict[Model, str] = field(default_factory=dict)
    """Those of a chain that failed for good, and why."""
    rejected_edits: list[str] = field(default_factory=list)

    @cached_property
    def call_ids(self) -> set[str]:
        replies = (row.message for row in self.journal.rows if isinstance(row, ModelReplied))
        messages = *self.journal.start.history, *replies
        return {call.id for m in messages if isinstance(m, Assistant) for call in m.calls}

    @cached_property
    def unknown_calls(self) -> list[tuple[Call, Observation]]:
        """The calls that timed out and may have had their effect."""
        return [(call, seen) for call, seen in self.finished_calls() if seen.outcome == "unknown"]

    def finished_calls(self, under: str = "") -> list[tuple[Call, Observation]]:
        rows = self.journal.below(under)
        calls = {row.path: row.call for row in rows if type(row) is ToolCalled}
        return [(calls[row.path], row.message) for row in rows if type(row) is ToolFinished]


@dataclass
class Scope:
    """One agent's turn at one task."""

    role: Role
    path: str
    task: User
    history: Sequence[Message]
    tools: Toolbox
    hooks: Sequence[Hooks]
    trajectory: Any = None
    """The strategy's main line of thought and action, if it has one."""
    turns: Sequence[Message] = ()
    """What the conversation gains otherwise."""
    _resources: "_Resources | None" = None  # most turns open none

    @cached_property
    def instructions(self) -> str:
        """A system message in the history joins them, so that it is never trimmed away."""
        given = (message.content for message in self.history if isinstance(message, System))
        return "\n\n".join(filter(None, [self.role.instructions, *given]))

    def framed(self, messages: Sequence[Message]) -> list[Message]:
        """A strategy's own prompt, within the agent's instructions and the conversation so far."""
        role = self.role
        system = [System(self.instructions)] if self.instructions else []
        system += [message for message in messages if isinstance(message, System)]
        # Without tools in the request, some providers refuse calls and results in the history.
        said = [
            type(message)(message.content)
            for message in self.history
            if isinstance(message, User) or (isinstance(message, Assistant) and not message.calls)
        ]
        pictures = [User(images=self.task.images)] if self.task.images else []
        rest = [message for message in messages if not isinstance(message, System)]
        return [*system, *role.before, *said, *pictures, *rest[:1], *role.after, *rest[1:]]

    async def resource(
        self, key: str, opener: Callable[[], AbstractAsyncContextManager[Any]]
    ) -> Any:
        held = self._resources = self._resources or _Resources()
        async with held.opening:
            if key not in held.by_key:
                held.by_key[key] = await held.exits.enter_async_context(opener())
        return held.by_key[key]

    async def close(self) -> None:
        if self._resources:
            await self._resources.exits.aclose()


@dataclass
class _Resources:
    by_key: dict[str, Any] = field(default_factory=dict)
    exits: AsyncExitStack = field(default_factory=AsyncExitStack)
    opening: asyncio.Lock = field(default_factory=asyncio.Lock)
