"""What a tool can know about the run that called it."""

import inspect
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, get_origin

from thinkact.core.codec import Json
from thinkact.core.events import Row
from thinkact.core.messages import Message, Observation

Deps = TypeVar("Deps")
Resource = TypeVar("Resource")


class Host(Protocol):
    """The run, as the few tools that keep state or call other tools see it."""

    @property
    def rows(self) -> Sequence[Row]:
        """The journal so far."""

    @property
    def given(self) -> Sequence[Message]:
        """What the caller supplied: the instructions, the history and the task."""

    def note(self, key: str, value: Any) -> None:
        """Journals a JSON value, privately to this agent. It is stored with the call's result."""

    def notes(self, key: str) -> list[Any]:
        """The values noted under `key`, those from before a resume too."""

    async def resource(
        self, key: str, opener: Callable[[], AbstractAsyncContextManager[Resource]]
    ) -> Resource:
        """Something that this agent opens once, and that closes when it stops."""

    async def call(self, tool: str, args: Json) -> Observation:
        """Calls another of the agent's tools. Only a `composite` tool may."""


@dataclass(frozen=True)
class Context(Generic[Deps]):
    """A tool gets this through a parameter annotated with it, which the model never sees."""

    deps: Deps
    run_id: str
    path: str
    seconds: float | None
    """How long the call may take."""
    host: Host

    @property
    def idempotency_key(self) -> str:
        """The same each time that this call is tried, in any process, and unique to it."""
        return f"{self.run_id}:{self.path}"


def is_context(parameter: inspect.Parameter) -> bool:
    return (get_origin(parameter.annotation) or parameter.annotation) is Context
