"""What users construct."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, Generic, Self, TypedDict, Unpack

from thinkact import configure
from thinkact.core.events import Event
from thinkact.core.history import (
    Instructions,
    MessageLike,
    Task,
    read_messages,
    read_task,
    with_every_result,
)
from thinkact.core.limits import Limits
from thinkact.core.results import Answer, Decisions, Result
from thinkact.driver import Driver, event_batches
from thinkact.models.base import Model
from thinkact.protocols import Protocol
from thinkact.protocols.output import Output
from thinkact.runtime import background
from thinkact.runtime.budget import require_price
from thinkact.runtime.hooks import Hooks
from thinkact.runtime.journal import Reader
from thinkact.runtime.run import Strategy
from thinkact.runtime.state import Role
from thinkact.stores import Store
from thinkact.strategies import resolve_strategy


class RunOptions(TypedDict, total=False):
    history: Iterable[MessageLike] | None
    """Earlier messages, such as another result's `messages`."""
    session: str | None
    """The id of a conversation that the store keeps."""
    run_id: str | None
    deps: Any
    """Handed to tools and hooks in their `Context`. It is never stored or shown to the model."""
    labels: dict[str, str]
    """Stored with the run."""


class Agent(Generic[Answer]):
    """Configuration only, so one agent serves many runs at once."""

    def __init__(
        self,
        model: str | Model | Sequence[str | Model] | None = None,
        tools: Iterable[Any] = (),
        *,
        instructions: str | Sequence[MessageLike | str] | Instructions | None = None,
        name: str = "agent",
        description: str = "",
        strategy: str | Strategy = "react",
        protocol: str | Protocol = "auto",
        output: type[Answer] | Any = str,
        limits: Limits | None = None,
        store: str | os.PathLike[str] | Store | None = None,
        hooks: Hooks | Sequence[Hooks] | None = None,
        verbose: bool = False,
    ) -> None:
        self._arguments: dict[str, Any] = {k: v for k, v in locals().items() if k != "self"}
        self.name = name
        self.description = description
        self.verbose = verbose
        self.limits = limits or Limits()
        self.store = configure.store(store)
        toolbox, toolsets = configure.tools(tools)
        system, before, after = configure.instructions(instructions)
        self.role = Role(
            name=name,
            models=configure.models(model),
            tools=toolbox,
            toolsets=toolsets,
            instructions=system,
            before=before,
            after=after,
            strategy=resolve_strategy(strategy),
            protocol=configure.protocol(protocol),
            output=Output(output),
            hooks=configure.hooks(hooks),
        )
        for each in self.role.models:
            require_price(each, self.limits)

    def replace(self, **changes: Any) -> Self:
        """A copy with some of the arguments changed. It shares this agent's store."""
        role = self.role
        tools = [*role.tools, *role.toolsets]
        arguments = dict(self._arguments, model=role.models, tools=tools, store=self.store)
        return type(self)(**arguments | changes)

    def run(self, task: Task, **options: Unpack[RunOptions]) -> Result[Answer]:
        """Works until the task is done, a limit or a pause. Any other end raises `RunFailed`."""
        return background.wait_for(self.arun(task, **options))

    async def arun(self, task: Task, **options: Unpack[RunOptions]) -> Result[Answer]:
        return await self._start(task, options)

    def stream(self, task: Task, **options: Unpack[RunOptions]) -> Iterator[Event]:
        """The run's events as they happen. The last has `.result`. Leaving early cancels it."""
        return background.iterate(event_batches(partial(self._start, task, options)))

    async def astream(self, task: Task, **options: Unpack[RunOptions]) -> AsyncIterator[Event]:
        batches = event_batches(partial(self._start, task, options))
        async with contextlib.aclosing(batches):
            async for batch in batches:
                for event in batch:
                    yield event

    def resume(
        self, run_id: str, decisions: Decisions | None = None, *, deps: Any = None
    ) -> Result[Answer]:
        """Carries on a run that paused, failed or was killed. Nothing finished is repeated."""
        return background.wait_for(self.aresume(run_id, decisions, deps=deps))

    async def aresume(
        self, run_id: str, decisions: Decisions | None = None, *, deps: Any = None
    ) -> Result[Answer]:
        with self._readers() as readers:
            return await self.driver.resume(run_id, decisions or {}, deps, readers)

    def result(self, run_id: str) -> Result[Answer]:
        """A stored run as it stands, without running anything."""
        return background.wait_for(self.aresult(run_id))

    async def aresult(self, run_id: str) -> Result[Answer]:
        return self.driver.result(await self.driver.open(await self.store.read(run_id)))

    @property
    def driver(self) -> Driver:
        return Driver(self.role, self.limits, self.store)

    async def _start(self, task: Task, options: RunOptions, *more: Reader) -> Result[Answer]:
        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"A run has no option {min(unknown)!r}.")
        driver, history = self.driver, read_messages(options.get("history") or ())
        first = await driver.opening(
            read_task(task),
            with_every_result(history),
            options.get("session"),
            options.get("run_id"),
            options.get("labels", {}),
        )
        with self._readers() as readers:
            return await driver.start(first, options.get("deps"), [*readers, *more])

    @contextlib.contextmanager
    def _readers(self) -> Iterator[list[Reader]]:
        readers = [hooks.on_event for hooks in self.role.hooks if hooks.on_event]
        if not self.verbose:
            yield readers
            return
        from thinkact.trace import Trace

        with Trace() as trace:
            yield [*readers, trace]
