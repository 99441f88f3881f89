"""Runs a block of the model's code in a sandbox, with the agent's tools as its functions."""

import asyncio
import contextlib
import keyword
import re
import textwrap
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import msgspec
from msgspec import structs

from thinkact.core.codec import Json
from thinkact.core.context import Context
from thinkact.core.errors import ToolError
from thinkact.core.messages import Image, Observation
from thinkact.core.tool import Tool
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.output import Output
from thinkact.runtime.host import RunHost
from thinkact.runtime.invoking import observe
from thinkact.runtime.run import Run
from thinkact.sandbox.base import Sandbox
from thinkact.sandbox.session import UNDONE, Session
from thinkact.sandbox.worker import Cell, HostCall

RUNNER = "run_code"
FINISH = "final_answer"
MAX_CALLS = 10_000


def function_name(tool_name: str) -> str:
    name = re.sub(r"\W", "_", tool_name)
    return name if name.isidentifier() and not keyword.iskeyword(name) else f"_{name}"


class Setting(Protocol):
    """What a block may call, and what its answer must fit."""

    tools: Toolbox
    output: Output | None


class _Answered(BaseException):
    """Ends the block from outside, so that no `except` in it can carry on."""


@dataclass
class BlockRunner:
    sandbox: Sandbox
    scene: Setting

    @property
    def tool(self) -> Tool:
        # Composite: a resume runs the block again, and its calls get their recorded results.
        return Tool(self.run, RUNNER, prepare=self.sandbox.prepare, composite=True)

    async def run(self, code: str, context: Context[Any]) -> Observation:
        host = context.host
        assert isinstance(host, RunHost)
        key = f"code {context.path.rpartition('.')[0]}"  # each branch has its own variables

        def open_session() -> contextlib.AbstractAsyncContextManager[Session]:
            cells = msgspec.convert(host.notes(key), list[Cell])
            return contextlib.aclosing(Session(self.sandbox.command, cells))

        session: Session = await host.resource(key, open_session)
        tools = {function_name(t.name): t for t in self.scene.tools if t.name != RUNNER}
        block = _Block(host.run, self.scene, tools, Cell(textwrap.dedent(code), [*tools, FINISH]))
        try:
            async with asyncio.timeout(context.seconds) as block.deadline:
                outcome = await session.run(block.cell, block.answer)
        except _Answered as answered:
            return structs.replace(observe(answered.args[0]), final=True)
        except TimeoutError:
            raise ToolError(f"The code timed out. {UNDONE} {block.report}".strip()) from None
        host.note(key, msgspec.to_builtins(block.cell))
        text = outcome.output + outcome.error + (block.report if outcome.error else "")
        return Observation(
            text.strip("\n") or "The code printed nothing.",
            outcome="error" if outcome.error else "ok",
            images=(*block.images, *outcome.images),
        )


@dataclass
class _Block:
    """One block under way."""

    run: Run
    scene: Setting
    tools: dict[str, Tool]
    cell: Cell
    images: list[Image] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    deadline: asyncio.Timeout = field(init=False)

    def __post_init__(self) -> None:
        for seed, start, readings in self.run.notes("progress"):
            self.cell.seed = seed
            self.cell.clock[start:] = map(tuple, readings)
        self._noted = list(self.cell.clock) if self.run.notes("progress") else None

    @property
    def report(self) -> str:
        names = ", ".join(dict.fromkeys(self.effects))
        return names and f"These calls did happen, so do not repeat them: {names}."

    async def answer(self, call: HostCall) -> Any:
        if call.name == FINISH:
            raise _Answered(self._final(call))
        if self.run.effects >= MAX_CALLS:
            raise ToolError(f"One block may make at most {MAX_CALLS} calls.")
        tool = self.tools[call.name]
        args = _by_name(tool, call)
        self._note_progress()
        with self._clock_stopped():
            seen = await self.run.call(tool.name, args, self.scene.tools)
        self.images += seen.images
        if not seen.ok:
            raise ToolError(seen.content.removeprefix("Error: "))
        if not tool.read_only:
            self.effects.append(call.name)
        return seen.value

    def _final(self, call: HostCall) -> Any:
        given = [*call.args, *call.kwargs.values()]
        if len(given) != 1 or given[0] is None or given[0] == "":
            raise ToolError(f"{FINISH} takes one argument: the answer.")
        try:
            if self.scene.output:
                self.scene.output.read(given[0])
        except ValueError as error:
            raise ToolError(str(error)) from None
        return given[0]

    def _note_progress(self) -> None:
        """With the same seed and clock, a block that is run again makes the same calls."""
        clock = self.cell.clock
        if clock != self._noted:
            start = max(len(self._noted or ()) - 1, 0)  # only the last entry ever changes
            self.run.note("progress", [self.cell.seed, start, clock[start:]])
            self._noted = list(clock)

    @contextlib.contextmanager
    def _clock_stopped(self) -> Iterator[None]:
        """Each tool has a time limit of its own."""
        when, started = self.deadline.when(), time.monotonic()
        if not self.deadline.expired():
            self.deadline.reschedule(None)
        yield
        if when is not None and not self.deadline.expired():
            self.deadline.reschedule(when + time.monotonic() - started)


def _by_name(tool: Tool, call: HostCall) -> Json:
    names = list(tool.schema["properties"])
    if len(call.args) > len(names) or call.kwargs.keys() & names[: len(call.args)]:
        raise ToolError(f"Too many arguments for {tool.synopsis}.")
    return dict(zip(names, call.args, strict=False)) | call.kwargs
