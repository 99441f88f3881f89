"""The routes under /v1: an agent that passes for a model in OpenAI's chat format."""

import contextlib
import time
from collections.abc import AsyncIterator
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from pydantic import AfterValidator, BaseModel, Field

from thinkact.core.codec import Json, as_text
from thinkact.core.errors import ThinkactError, UsageError
from thinkact.core.events import Row
from thinkact.core.history import read_messages
from thinkact.core.messages import Message, System, User
from thinkact.runtime.journal import result_of
from thinkact.server.guard import plain_json
from thinkact.server.narration import Narrator
from thinkact.server.replies import EventStream, JsonReply, event, openai_error, while_connected
from thinkact.server.runs import Runs

_FINISH_REASONS = {"done": "stop", "limit": "length"}


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class ImageAddress(BaseModel):
    url: str = Field(pattern="^(https?://|data:[^,]*;base64,)")


class ImagePart(BaseModel):
    type: Literal["image_url"]
    image_url: ImageAddress


class Function(BaseModel):
    name: str
    arguments: Annotated[str, AfterValidator(lambda text: plain_json(text).decode())]


class ToolCall(BaseModel):
    id: str
    function: Function


class ChatMessage(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: str | list[Annotated[TextPart | ImagePart, Field(discriminator="type")]] | None = None
    tool_call_id: str | None = None
    tool_calls: list[ToolCall] | None = None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class Chat(BaseModel):
    """Other fields, such as `temperature` and `tools`, are ignored: the agent has its own."""

    model: str | None = None
    messages: list[ChatMessage]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None


def router(runs: Runs) -> APIRouter:
    api, started = APIRouter(prefix="/v1", tags=["chat"]), int(time.time())

    def agent_name(model: str | None) -> str:
        return runs.agent(model if len(runs.agents) > 1 else None).name

    def listed(name: str) -> Json:
        return {"id": name, "object": "model", "created": started, "owned_by": "thinkact"}

    @api.get("/models")
    async def list_models() -> JsonReply:
        return JsonReply({"object": "list", "data": [listed(name) for name in runs.agents]})

    @api.get("/models/{model:path}")
    async def read_model(model: str) -> JsonReply:
        return JsonReply(listed(agent_name(model)))

    @api.post("/chat/completions")
    async def complete_chat(body: Chat, request: Request) -> Response:
        """The last user message is the task. Hanging up cancels the run."""
        agent = runs.agent(agent_name(body.model))
        history, task = _conversation(body)
        run_id = await runs.start(agent, [task.content, *task.images], history=history)
        completion = Completion(runs, run_id, agent.name)
        if body.stream:
            with_usage = bool(body.stream_options and body.stream_options.include_usage)
            return EventStream(completion.chunks(with_usage), completion.headers, completion.cancel)
        if not await while_connected(request.receive, completion.gather()):
            await completion.cancel()
        return completion.whole()

    return api


def _conversation(body: Chat) -> tuple[list[Message], User]:
    messages = read_messages(message.model_dump(exclude_none=True) for message in body.messages)
    system = "\n\n".join(m.content for m in messages if isinstance(m, System) and m.content)
    turns: list[Message] = [m for m in messages if not isinstance(m, System)]
    if not turns or not isinstance(task := turns.pop(), User):
        raise UsageError("The messages must end with one from the user, which is the task.")
    return [System(system), *turns] if system else turns, task


class Completion:
    """One run, written as a chat completion."""

    def __init__(self, runs: Runs, run_id: str, model: str) -> None:
        # The run may have acted already, so the official clients must not send the request again.
        self.headers = {"X-Thinkact-Run-Id": quote(run_id), "X-Should-Retry": "false"}
        self._runs, self._id, self._batches = runs, run_id, runs.follow(run_id)
        self._head = {"id": f"chatcmpl-{run_id}", "created": int(time.time()), "model": model}
        self._rows: list[Row] = []
        self._reasoning = ""

    async def cancel(self) -> None:
        with contextlib.suppress(ThinkactError):  # nobody is left to tell
            await self._runs.cancel(self._id)

    async def gather(self) -> None:
        self._reasoning = "".join([text async for text in self._narration()]).strip()

    def whole(self) -> Response:
        if problem := self._problem():
            return JsonReply(problem[1], problem[0], self.headers)
        content, finish, usage, run = self._outcome()
        message = {"role": "assistant", "content": content}
        message |= {"reasoning_content": self._reasoning} if self._reasoning else {}
        choice = {"index": 0, "message": message, "finish_reason": finish}
        body = {"object": "chat.completion", "choices": [choice], "usage": usage, "thinkact": run}
        return JsonReply(self._head | body, headers=self.headers)

    async def chunks(self, with_usage: bool) -> AsyncIterator[bytes]:
        def chunk(delta: Json | None, finish: str | None = None, **more: Any) -> bytes:
            choices = [{"index": 0, "delta": delta, "finish_reason": finish}] * (delta is not None)
            return event(
                self._head | {"object": "chat.completion.chunk", "choices": choices} | more
            )

        yield chunk({"role": "assistant", "content": ""})
        async for text in self._narration():
            yield chunk({"reasoning_content": text})
        if problem := self._problem():
            yield event(problem[1])
        else:
            content, finish, usage, run = self._outcome()
            yield chunk({"content": content})
            yield chunk({}, finish, thinkact=run)
            if with_usage:
                yield chunk(None, usage=usage)
        yield b"data: [DONE]\n\n"

    async def _narration(self) -> AsyncIterator[str]:
        narrator = Narrator()
        with contextlib.suppress(ThinkactError):  # a store that fails leaves the run interrupted
            async for batch in self._batches:
                self._rows += (row for _, row in batch if isinstance(row, Row))
                if text := "".join(narrator.tell(each) for _, each in batch):
                    yield text

    def _problem(self) -> tuple[int, Json] | None:
        """The HTTP status and the error, unless the run came to an answer or a limit."""
        result = result_of(self._rows, messages=()) if self._rows else None
        if result is None or result.status == "running":
            return self._error(503, "interrupted", "was interrupted. It can be resumed.")
        if result.status == "paused":
            tools = ", ".join(call.tool for call in result.pending)
            where = f"Decide on the web page, or at /api/runs/{self._id}/resume."
            what = f"is paused, and waits for a decision on: {tools}. {where}"
            return self._error(409, "paused", what, pending=result.pending)
        if result.status == "cancelled":
            return self._error(409, "cancelled", "was cancelled.")
        if result.status == "failed":
            return self._error(502, "failed", f"failed: {result.reason}")
        return None

    def _error(self, status: int, state: str, what: str, **more: Any) -> tuple[int, Json]:
        message = f"Run {self._id} {what}"
        return status, openai_error(status, message, f"run_{state}", run_id=self._id, **more)

    def _outcome(self) -> tuple[str, str, Json, Json]:
        result = result_of(self._rows, messages=())
        answer, used = "" if result.answer is None else result.answer, result.usage
        usage = {
            "prompt_tokens": used.input_tokens,
            "completion_tokens": used.output_tokens,
            "total_tokens": used.total_tokens,
            "prompt_tokens_details": {"cached_tokens": used.cached_tokens},
        }
        run = {"run_id": self._id, "status": result.status, "reason": result.reason}
        return as_text(answer), _FINISH_REASONS[result.status], usage, run
