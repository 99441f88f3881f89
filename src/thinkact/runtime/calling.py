"""The effect of calling a tool: checks, approval, and never doing a thing twice."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NoReturn

from msgspec import structs

from thinkact.core.codec import Json, to_text
from thinkact.core.errors import Diverged, Refuse, ToolError
from thinkact.core.events import (
    ApprovalNeeded,
    Decided,
    LimitReached,
    Row,
    ToolCalled,
    ToolFinished,
    ToolStarted,
)
from thinkact.core.messages import Call, Observation
from thinkact.core.tool import Tool
from thinkact.core.toolbox import Toolbox
from thinkact.runtime.approval import needs_approval
from thinkact.runtime.hooks import resolved
from thinkact.runtime.host import RunHost
from thinkact.runtime.invoking import failure, invoke, observe
from thinkact.runtime.journal import last
from thinkact.runtime.signals import LimitHit, Paused

if TYPE_CHECKING:
    from thinkact.runtime.run import Run

DONE_BEFORE = "An earlier attempt made this call, so it was not repeated. That was its result."


@dataclass(slots=True)
class ToolEffect:
    run: "Run"
    path: str
    call: Call
    tools: Toolbox
    host: RunHost | None = None

    async def perform(self) -> Observation:
        execution, call = self.run.execution, self.call
        journal = execution.journal
        called = ToolCalled(call, path=self.path)
        past = journal.expect(self.path, called)
        if finished := last(past, ToolFinished):
            return finished.message
        if denied := last(past, LimitReached):
            raise LimitHit(denied.limit)
        if execution.replaying and not past:
            raise Diverged(f"The code calls {call.name} at {self.path}, which is not recorded.")
        if not past:
            journal.append(called)

        started, tool = time.monotonic(), self.tools.find(call.name)
        try:
            observation = await self._outcome(tool, past)
        except ToolError as error:
            observation = failure(error)
        except Refuse as refusal:
            observation = Observation(f"This call was refused. {refusal}", outcome="refused")
        name = tool.name if tool else call.name
        observation = structs.replace(observation, tool=name, call_id=call.id)
        if observation.outcome == "unknown":
            execution.unknown_calls.append((call, observation))
        for note in self.host.unsaved_notes if self.host else ():
            journal.append(note)
        journal.append(ToolFinished(observation, time.monotonic() - started, path=self.path))
        await journal.flush()
        return observation

    async def _outcome(self, tool: Tool | None, past: Sequence[Row]) -> Observation:
        """Takes the call up from where its journal stops."""
        stages = [row for row in past if isinstance(row, ApprovalNeeded | Decided | ToolStarted)]
        if tool is None and stages:
            raise Diverged(
                f"The journal has a call to {self.call.name} under way at {self.path}, but the "
                "agent has no such tool. Resume the run with the agent that started it."
            )
        if tool is None:
            raise ToolError(self.tools.explain_missing(self.call.name))
        match stages[-1] if stages else None:
            case ApprovalNeeded():
                raise Paused
            case Decided(observation=Observation() as observation):
                return observation
            case Decided(args=dict() as args):
                return await self._execute_approved(tool, args, last(past, ApprovalNeeded))
            case ToolStarted(args=changed):
                args = self.call.args if changed is None else changed
                if not tool.is_repeatable:
                    self._pause(tool, args, "interrupted")
                return await self._execute(tool, *_checked(tool, args))
        return await self._execute_new(tool)

    async def _execute_new(self, tool: Tool) -> Observation:
        if self.call.problem:
            raise ToolError(self.call.problem)
        values, args = _checked(tool, self.call.args)
        for hooks in self.run.scope.hooks:
            if hooks.before_tool:
                call = Call(tool.name, args, self.call.id)
                change = await resolved(hooks.before_tool(call, self.run.context(self.path)))
                values, args = _checked(tool, args if change is None else change)
        if self._result_among(self.run.execution.unknown_calls, tool, args):
            raise Refuse(
                "The same call was made before, and it is unknown whether it had its effect. "
                "Check that another way, or tell the user."
            )
        if not tool.is_repeatable and (
            seen := self._result_among(self.run.done_before, tool, args)
        ):
            return structs.replace(seen, remark=DONE_BEFORE)
        if tool.approve and await needs_approval(tool, values, self.run.context(self.path)):
            self._pause(tool, args, "approval")
        return await self._execute(tool, values, args)

    def _result_among(
        self, earlier: Sequence[tuple[Call, Observation]], tool: Tool, args: Json
    ) -> Observation | None:
        """What this same call gave before, as the model wrote it or with the checked `args`."""
        for call, seen in earlier:
            if seen.tool == tool.name and call.args in (args, self.call.args):
                return seen
        return None

    async def _execute_approved(
        self, tool: Tool, args: Json, asked: ApprovalNeeded | None
    ) -> Observation:
        assert asked
        try:
            checked = _checked(tool, args)
        except ToolError as error:
            self.run.execution.rejected_edits.append(f"The call {self.path} still waits. {error}")
            self._pause(tool, asked.args, asked.reason)
        observation = await self._execute(tool, *checked)
        if args == asked.args:
            return observation
        remark = f"The user changed the arguments to {to_text(args)} before it ran."
        return structs.replace(observation, remark=remark)

    async def _execute(self, tool: Tool, values: Json, args: Json) -> Observation:
        run, journal = self.run, self.run.execution.journal
        if run.execution.replaying and not tool.composite:
            raise Diverged(f"The call to {tool.name} at {self.path} has no recorded result.")
        if tool.prepare:
            await tool.prepare()
        try:
            seconds = run.budget.tool_seconds(tool.timeout)
        except LimitHit as hit:
            journal.append(LimitReached(hit.limit, path=self.path))
            raise
        if tool.signature.context:
            self.host = RunHost(run, self.path)
            values = values | {tool.signature.context: run.context(self.path, seconds, self.host)}
        started = ToolStarted(None if args == self.call.args else args, path=self.path)
        journal.append(started, durable=not tool.is_repeatable)
        await journal.flush()
        observation = await invoke(tool, tool.signature.bind(tool.function, values), seconds)
        for hooks in run.scope.hooks:
            if hooks.after_tool:
                call = Call(tool.name, args, self.call.id)
                try:
                    change = hooks.after_tool(call, observation, run.context(self.path))
                    change = await resolved(change)
                except Refuse as refusal:
                    change = f"The call ran, but its result is withheld. {refusal}"
                if change is not None:
                    kept = {"outcome": observation.outcome, "final": observation.final}
                    observation = structs.replace(observe(change), **kept)
        return observation

    def _pause(
        self, tool: Tool, args: Json, reason: Literal["approval", "interrupted"]
    ) -> NoReturn:
        self.run.execution.journal.append(ApprovalNeeded(tool.name, args, reason, path=self.path))
        raise Paused


def _checked(tool: Tool, args: Json) -> tuple[Json, Json]:
    try:
        return tool.signature.check(args)
    except ToolError as error:
        raise ToolError(f"Wrong arguments for {tool.synopsis}: {error}.") from None
