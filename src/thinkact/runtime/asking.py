"""The effect of calling a model, and the record of each try."""

import asyncio
import re
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from msgspec import structs

from thinkact.core.errors import Diverged, ModelError, Overflow, ToolsRefused
from thinkact.core.events import (
    LimitReached,
    ModelCalled,
    ModelReplied,
    ModelRetried,
    TextDelta,
    ThoughtDelta,
)
from thinkact.core.messages import Assistant
from thinkact.core.reasoning import split_reasoning
from thinkact.core.usage import Charge, Tokens
from thinkact.models.base import Listener, Model, Reply, Request
from thinkact.runtime.budget import require_price
from thinkact.runtime.hooks import resolved
from thinkact.runtime.journal import last
from thinkact.runtime.prompts import Follower, Prompt
from thinkact.runtime.retrying import with_retries
from thinkact.runtime.signals import LimitHit
from thinkact.runtime.sizes import message_tokens, text_tokens

if TYPE_CHECKING:
    from thinkact.runtime.run import Run

_NO_VISION = re.compile(
    r"(support|unknown variant|not a).{0,40}(image|vision|multimodal)|(image|vision).{0,60}support",
    re.IGNORECASE,
)


@dataclass(slots=True)
class ModelEffect:
    run: "Run"
    path: str
    prompt: Prompt
    closing: bool = False
    follower: Follower | None = None

    async def perform(self) -> Assistant:
        execution = self.run.execution
        journal = execution.journal
        if past := journal.expect(self.path, ModelCalled):
            if replied := last(past, ModelReplied):
                return replied.message
            if denied := last(past, LimitReached):
                raise LimitHit(denied.limit)
        if execution.replaying:
            raise Diverged(
                f"The code calls a model at {self.path}, and no reply is recorded there."
            )
        try:
            self.run.budget.reserve_step(closing=self.closing)
            row = await self._within(self.run.budget.seconds_left)
        except LimitHit as hit:
            journal.append(LimitReached(hit.limit, path=self.path))
            raise
        self.run.budget.charge(row)
        journal.append(row)
        await journal.flush()
        return row.message

    async def _within(self, seconds: float | None) -> ModelReplied:
        models, failed = self.run.scope.role.models, self.run.execution.failed_models
        tries = with_retries(self._with_adjustments, models, failed, self._announce_retry)
        if seconds is None:
            return await tries
        try:
            async with asyncio.timeout(seconds) as deadline:
                return await tries
        except TimeoutError:
            if deadline.expired():
                raise LimitHit("seconds") from None
            raise

    async def _with_adjustments(self, model: Model) -> ModelReplied:
        """Some refusals teach the prompt how to ask, and it asks again at once."""
        if self.run.budget.limits_cost:
            require_price(model)
        await model.prepare()
        switched = False
        while True:
            try:
                if replied := await self._once(model):
                    return replied
            except Overflow as overflow:
                if not self.prompt.shrink(overflow):
                    raise Overflow(
                        f"{overflow} Nothing more can be left out. Shorten the task, the "
                        "instructions or the list of tools, or use a larger context window."
                    ) from overflow
                self._announce_retry("The request was too long for the model. Shrinking it.")
            except ToolsRefused:
                if switched or not self._may_switch:
                    raise
                switched = model.learned.refuses_tools = True
                self._announce_retry(f"{model} takes no tool calls. Using the text protocol.")

    @property
    def _may_switch(self) -> bool:
        return bool(self.run.scope.role.protocol.name == "auto")

    async def _once(self, model: Model) -> ModelReplied | None:
        """`None` if the reply showed that the model has to be asked in another way."""
        run, journal = self.run, self.run.execution.journal
        was_small, request = model.small, await self.prompt.request(model)
        for hooks in run.scope.hooks:
            if hooks.before_model:
                change = hooks.before_model(request, run.context(self.path))
                request = await resolved(change) or request
        journal.append(
            journal.packer.request_row(self.path, str(model), request.messages, request.settings)
        )
        await journal.flush()

        started = time.monotonic()
        reply = await self._reply(model, request)
        seconds = time.monotonic() - started
        charge = Charge(
            model.provider, model.name, reply.tokens or _estimate(request, reply), model.price
        )
        if model.small and not was_small and request.tools and self._may_switch:
            self._announce_retry(f"{model} is a small model. Using the text protocol.", 0, charge)
            return None
        try:
            message = await self._reviewed(self.prompt.read(_with_reasoning_apart(reply)))
        except Exception as error:  # the reply is not used, but it was paid for
            journal.append(ModelRetried(str(error), charge=charge, path=self.path))
            raise
        return ModelReplied(self._with_unique_ids(message), charge, seconds, path=self.path)

    async def _reply(self, model: Model, request: Request) -> Reply:
        """A tool's picture must not cost a text-only model its run."""
        if not model.learned.refuses_images:
            try:
                return await model.reply(request, self._listener())
            except ModelError as error:
                pictured = any(getattr(message, "images", ()) for message in request.messages)
                if not (type(error) is ModelError and pictured and _NO_VISION.search(str(error))):
                    raise
                request.without_images(model)  # raises if the picture is the user's own
                model.learned.refuses_images = True
        return await model.reply(request.without_images(model), self._listener())

    def _listener(self) -> Listener | None:
        journal = self.run.execution.journal
        if not (journal.readers or self.follower):
            return None
        if any(hooks.after_model for hooks in self.run.scope.hooks):
            return None  # a guardrail is worthless once the text has been shown

        def hear(kind: Literal["text", "thought"], text: str) -> None:
            journal.publish((TextDelta if kind == "text" else ThoughtDelta)(text, path=self.path))
            if self.follower and kind == "text":
                self.follower.feed(text)

        return self.prompt.listener(hear)

    async def _reviewed(self, message: Assistant) -> Assistant:
        for hooks in self.run.scope.hooks:
            if hooks.after_model:
                change = await resolved(hooks.after_model(message, self.run.context(self.path)))
                if isinstance(change, str):
                    change = structs.replace(message, content=change)
                if change is not None and change != message:
                    message = structs.replace(change, written="")  # it has the old wording
        return message

    def _with_unique_ids(self, message: Assistant) -> Assistant:
        """Servers send empty and repeated ids, and then refuse them in the history."""
        taken, calls = self.run.execution.call_ids, list(message.calls)
        for number, call in enumerate(calls):
            if not call.id or call.id in taken:
                calls[number] = structs.replace(call, id=self.run.call_id(self.path, number))
            taken.add(calls[number].id)
        return structs.replace(message, calls=tuple(calls))

    def _announce_retry(self, reason: str, wait: float = 0, charge: Charge | None = None) -> None:
        self.run.execution.journal.append(ModelRetried(reason, wait, charge, path=self.path))
        if self.follower:
            self.follower.restart()


def _with_reasoning_apart(reply: Reply) -> Reply:
    message = reply.message
    reasoning, rest = split_reasoning(message.content)
    if rest != message.content:
        reply.message = structs.replace(
            message, content=rest, reasoning=message.reasoning + reasoning
        )
    return reply


def _estimate(request: Request, reply: Reply) -> Tokens:
    """For a server that reports no usage, so that limits on tokens and cost still hold."""
    written = message_tokens(reply.message) + text_tokens(reply.message.reasoning)
    counted, read = request.memo.get(Tokens, ([], 0))
    if request.messages[: len(counted)] != counted:
        counted, read = [], 0
    read += sum(map(message_tokens, request.messages[len(counted) :]))
    request.memo[Tokens] = request.messages, read
    return Tokens(read, written)
