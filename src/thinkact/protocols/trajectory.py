"""A line of thoughts, actions and observations, in whichever protocol suits the model."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from msgspec import structs

from thinkact.core.codec import dumps
from thinkact.core.errors import Overflow
from thinkact.core.history import with_every_result
from thinkact.core.messages import Assistant, Message, Observation, System
from thinkact.core.tool import Tool
from thinkact.core.toolbox import Toolbox
from thinkact.models.base import Listener, Model, Reply, Request
from thinkact.protocols.base import DOUBTED, Protocol, Scene
from thinkact.protocols.catalogue import Catalogue
from thinkact.protocols.loops import REPEATED, LoopGuard
from thinkact.protocols.pager import pager
from thinkact.runtime import sizes
from thinkact.runtime.prompts import Prompt, unreadable
from thinkact.runtime.run import Run
from thinkact.runtime.signals import LimitHit
from thinkact.runtime.window import PAGER, Window

if TYPE_CHECKING:
    from thinkact.protocols.aids.coach import Coach

_PROTOCOL_TOKENS = 500
_MORE_EXAMPLE_TOKENS = 500
_ROOMY_WINDOW = 4096
_SHAKE = 0.8
_SMALL_REPEATS = 1
_SMALLEST_WINDOW = 1024
MAX_CALLS = 256
SILENTLY_CUT = (
    "The server read only {read} tokens of a longer prompt, so less is sent from now on. "
    "Raise its context length (for Ollama, OLLAMA_CONTEXT_LENGTH)."
)


class Trajectory(Prompt):
    """Takes care of all that can go wrong between steps: bad replies, loops, a full window."""

    def __init__(
        self,
        run: Run,
        task: str,
        *,
        typed: bool = True,
        turns: Sequence[Message] = (),
        temperature: float | None = None,
    ) -> None:
        """It goes on from `turns`. If `typed`, an answer must fit the agent's `output`."""
        scope, role = run.scope, run.scope.role
        self.run = run
        output = role.output if typed and not role.output.is_text else None
        instructions = [scope.instructions, output and output.instruction]
        self._catalogue = Catalogue(run.tools, role.models[0].small)
        large = self._catalogue.is_large
        self._scene = Scene(
            instructions="\n\n".join(filter(None, instructions)),
            tools=Toolbox([*run.tools, self._catalogue.finder]) if large else run.tools,
            offered=self._catalogue.initial(task, scope.history),
            before=role.before,
            history=(),
            task=structs.replace(scope.task, content=task),
            after=role.after,
            output=output,
        )
        history = [message for message in scope.history if not isinstance(message, System)]
        self._window = Window(run, self._scene.task, history)
        self._window.messages += turns
        self._first_own = len(self._window.messages)
        self._temperature = temperature
        self._loops = LoopGuard()
        self._sent = Request(())
        self._answer: Assistant | None = None
        self._protocol: Protocol = role.protocol
        if own := self._protocol.own_tools(self._scene):
            self._scene.tools = Toolbox([*self._scene.tools, *own, self._pager])
        if run.path == scope.path and task == scope.task.content:
            scope.trajectory = self

    @property
    def turns(self) -> list[Message]:
        return self._window.messages[self._window.first_turn :]

    async def think(self) -> Assistant:
        """The model's next step: calls to make, or else its answer."""
        if self._answer:
            self._window.messages.append(self._answer)
            return self._answer
        while not self._loops.stuck:
            step = await self.run.reply(self)
            self._window.messages.append(step)
            if not step.problem:
                return step
            if step.problem != DOUBTED:
                self._loops.is_repeat(step)
        raise LimitHit("loop")

    def only_reads(self, step: Assistant) -> bool:
        """Whether its calls may be tried out. One to an unknown tool does nothing."""
        tools = filter(None, (self._scene.tools.find(call.name) for call in step.calls))
        return all(tool.read_only and not tool.approve for tool in tools)

    async def act(self, step: Assistant) -> list[Observation]:
        if any(PAGER in call.name for call in step.calls):
            self._allow_paging()
        return await self.run.act(step.calls, self._scene.tools)

    def observe(self, step: Assistant, observations: Sequence[Observation]) -> None:
        if self._catalogue.is_large:
            found = (tool for seen in observations for tool in self._catalogue.found(seen))
            self._offer(*found)
        self._answer = next((Assistant(seen.content) for seen in observations if seen.final), None)
        *others, last = observations
        scene, coach = self._scene, self._coach if self._is_small else None
        stale = bool(coach and coach.brings_nothing_new(step.calls[-1], last))
        remark = coach.observe(step, observations) if coach else ""
        scene.choices = coach.after_nothing(step.calls[-1], last) if coach else None
        if self._loops.is_repeat(step, observations, stale=stale):
            remark, scene.choices = REPEATED, coach.way_out() if coach else None
        if remark:
            last = structs.replace(last, remark=f"{last.remark} {remark}".strip())
        self._window.messages += [*others, last]

    def settled_turns(self) -> list[Message]:
        """The turns as valid history, even if the run stopped in the middle of one."""
        turns = self.turns
        if not (turns and isinstance(turns[-1], Assistant) and turns[-1].calls):
            return turns
        finished = self.run.execution.finished_calls(self.run.path)
        return with_every_result(turns, {call.id: result for call, result in finished})

    def closed(self) -> Prompt:
        """The prompt that asks for a best effort."""
        self._window.messages += self.settled_turns()[len(self.turns) :]
        self._scene.closing = True
        return self

    async def request(self, model: Model) -> Request:
        scene = self._scene
        if model.small and self._loops.repeating and self._loops.repeats > _SMALL_REPEATS:
            raise LimitHit("loop")  # it will not recover, and answers better in a fresh prompt
        chosen: Protocol = self.run.scope.role.protocol
        self._protocol = chosen.suited_to(model)
        scene.small = model.small
        scene.cramped = model.small and model.window < _ROOMY_WINDOW
        fixed = scene.remembered("fixed tokens", scene.offered, self._fixed_tokens)
        if not self._protocol.takes_aids:
            scene.choices = None
        elif scene.small and not scene.cramped:
            fixed += _MORE_EXAMPLE_TOKENS
        scene.history, scene.turns = await self._window.fit(model, fixed)
        # At temperature 0 a small model repeats a failed step word for word, even when told.
        shake = model.small and self._loops.repeating and not scene.choices
        scene.temperature = _SHAKE if shake else self._temperature
        if self._window.withheld:
            self._allow_paging()
        self._sent = self._protocol.request(scene)
        return self._sent

    def read(self, reply: Reply) -> Assistant:
        read = reply.tokens.input if reply.tokens else 0
        suspect = _SMALLEST_WINDOW <= read < self._window.tokens / 1.5
        if suspect and sizes.was_truncated(self._sent.messages, read):
            self.run.say(SILENTLY_CUT.format(read=read))
            raise Overflow(
                "The server dropped part of the prompt.", max(read, 2 * _SMALLEST_WINDOW)
            )
        step = self._protocol.read(reply, self._scene)
        self._scene.choices = None
        if len(step.calls) > MAX_CALLS:
            return unreadable(step, f"Make at most {MAX_CALLS} calls at once. None of these ran.")
        if self._scene.output and not step.calls and not step.problem:
            try:
                self._scene.output.read(step.content)
            except ValueError as error:
                return unreadable(step, str(error))
        if self._scene.small and self._protocol.takes_aids:
            self._scene.choices = self._coach.instead_of(step)
        return unreadable(step, DOUBTED) if self._scene.choices else step

    def listener(self, hear: Listener) -> Listener:
        return self._protocol.listener(hear)

    def shrink(self, overflow: Overflow) -> bool:
        return self._window.shrink(overflow)

    @property
    def _is_small(self) -> bool:
        """A resumed run has to know before it has made a request."""
        return self._scene.small or self.run.scope.role.models[0].small

    @cached_property
    def _coach(self) -> "Coach":
        from thinkact.protocols.aids.coach import Coach  # a large model pays nothing for it

        scene = self._scene
        told = *scene.before, *self._window.messages[: self._first_own], *scene.after
        given = "\n".join([scene.instructions, *(message.content for message in told)])
        return Coach(scene.tools, scene.offered, scene.task.content, given)

    @cached_property
    def _pager(self) -> Tool:
        return pager(self._window, self.run.scope.role.models[0])

    def _allow_paging(self) -> None:
        scene = self._scene
        if scene.tools.find(PAGER) is None:
            scene.tools = Toolbox([*scene.tools, self._pager])
            self._offer(self._pager)

    def _offer(self, *tools: Tool) -> None:
        scene = self._scene
        # A small model reads of them in the observation, and its prefix stays cached.
        if not scene.small and (new := [tool for tool in tools if tool not in scene.offered]):
            scene.offered = tuple(dict.fromkeys([*scene.offered, *new]))

    def _fixed_tokens(self) -> int:
        scene = self._scene
        tools = dumps([scene.tools.spec(tool) for tool in scene.offered]).decode()
        around = sum(map(sizes.message_tokens, (*scene.before, *scene.after)))
        return _PROTOCOL_TOKENS + sizes.text_tokens(scene.instructions + tools) + around
