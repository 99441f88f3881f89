"""The run as a tool sees it, through `Context.host`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from thinkact.core.codec import Json, as_stored
from thinkact.core.events import Noted, Row
from thinkact.core.messages import Message, Observation, System

if TYPE_CHECKING:
    from thinkact.runtime.run import Run


class RunHost:
    def __init__(self, caller: "Run", path: str) -> None:
        self._caller = caller
        self._path = path
        self._journal = caller.execution.journal
        self.unsaved_notes: list[Noted] = []
        """They are journalled with the result: a call that is repeated must not note twice."""

    @cached_property
    def run(self) -> "Run":
        """The branch on which a composite tool has its effects."""
        return self._caller.at(self._path)

    @property
    def rows(self) -> Sequence[Row]:
        return self._journal.rows

    @property
    def given(self) -> Sequence[Message]:
        # The root's task and not a sub-agent's, which a model wrote.
        role, journal = self._caller.scope.role, self._journal
        instructions = System(role.instructions), *role.before, *role.after
        return *instructions, *journal.start.history, journal.start.task

    def note(self, key: str, value: Any) -> None:
        value = as_stored(value)
        self.notes(key).append(value)
        self.unsaved_notes.append(Noted(key, value, path=self._caller.scope.path))

    def notes(self, key: str) -> list[Any]:
        return self._journal.notes(self._caller.scope.path, key)

    async def resource(
        self, key: str, opener: Callable[[], AbstractAsyncContextManager[Any]]
    ) -> Any:
        return await self._caller.scope.resource(key, opener)

    async def call(self, tool: str, args: Json) -> Observation:
        return await self.run.call(tool, args)
