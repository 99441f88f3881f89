"""What users construct."""

import contextlib
import os
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Generic, Self, TypedDict, Unpack

from thinkact import configure
from thinkact.core.events import Event, RunStarted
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
from thinkact.core.tool import Tool
from thinkact.driver import Driver, checked_id
from thinkact.models.base import Model
from thinkact.protocols import Protocol, resolve_protocol
from thinkact.protocols.output import Output
from thinkact.runtime import background, sessions
from thinkact.runtime.budget import require_price
from thinkact.runtime.hooks import Hooks
from thinkact.runtime.journal import Reader
from thinkact.runtime.run import Strategy
from thinkact.runtime.state import Role
from thinkact.runtime.streaming import event_batches
from thinkact.stores import Store, open_store
from thinkact.strategies import resolve_strategy
from thinkact.strategies.delegation import delegation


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

    new_driver: ClassVar[Callable[..., Driver]] = Driver
    """`telemetry.enable` puts one here that adds its reader to each run."""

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
        self.store = open_store(store)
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
            protocol=resolve_protocol(protocol),
            output=Output(output),
            hooks=configure.hooks(hooks),
            limits=self.limits,
        )
        for each in self.role.models if self.limits.cost else ():
            require_price(each)

    @cached_property
    def thinkact_tool(self) -> Tool:
        """What stands for this agent in another's `tools`."""
        return delegation(self.role, self.description)

    def replace(self, **changes: Any) -> Self:
        """A copy with some of the arguments changed. It shares this agent's store."""
        role = self.role
        tools = [*role.tools, *role.toolsets]
        changes = {"model": role.models, "tools": tools, "store": self.store, **changes}
        return type(self)(**self._arguments | changes)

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
        with self.driver(deps) as driver:
            return await driver.resume(run_id, decisions or {})

    def fork(
        self,
        run_id: str,
        step: int,
        observations: Mapping[str, Any] | None = None,
        *,
        deps: Any = None,
    ) -> Result[Answer]:
        """A new run that keeps all before `step`, which counts from 1, and goes on with this agent.

        `observations` gives other results to the calls just before that step, by their ids.
        """
        return background.wait_for(self.afork(run_id, step, observations, deps=deps))

    async def afork(
        self,
        run_id: str,
        step: int,
        observations: Mapping[str, Any] | None = None,
        *,
        deps: Any = None,
    ) -> Result[Answer]:
        with self.driver(deps) as driver:
            return await driver.resume(await driver.fork(run_id, step, observations or {}), {})

    def result(self, run_id: str) -> Result[Answer]:
        """A stored run as it stands, without running anything."""
        return background.wait_for(self.aresult(run_id))

    async def aresult(self, run_id: str) -> Result[Answer]:
        with self.driver() as driver:
            return driver.result(await driver.read(run_id))

    @contextlib.contextmanager
    def driver(self, deps: Any = None, *readers: Reader) -> Iterator[Driver]:
        """For the ways in that need more than `run` and `resume`, such as a server or a worker."""
        readers += tuple(hooks.on_event for hooks in self.role.hooks if hooks.on_event)
        if not self.verbose:
            yield Agent.new_driver(self.role, self.store, deps, readers)
            return
        from thinkact.trace import Trace

        with Trace() as trace:
            yield Agent.new_driver(self.role, self.store, deps, (*readers, trace))

    async def opening(self, task: Task, **options: Unpack[RunOptions]) -> RunStarted:
        """The first row of a new run's journal."""
        if unknown := options.keys() - RunOptions.__annotations__.keys():
            raise TypeError(f"A run has no option {min(unknown)!r}.")
        session = None if options.get("session") is None else checked_id(options["session"])
        return RunStarted(
            checked_id(options.get("run_id")),
            self.name,
            read_task(task),
            with_every_result(read_messages(options.get("history") or ())),
            session,
            await sessions.count_turns(self.store, session),
            labels=options.get("labels", {}),
        )

    async def _start(self, task: Task, options: RunOptions, *readers: Reader) -> Result[Answer]:
        with self.driver(options.get("deps"), *readers) as driver:
            return await driver.start(await self.opening(task, **options))
