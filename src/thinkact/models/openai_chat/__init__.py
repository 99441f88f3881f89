"""Chat Completions, as OpenAI defines it and as other servers really speak it."""

from collections.abc import Iterator
from typing import ClassVar

from thinkact.core.codec import Json
from thinkact.models.base import SMALL_REPLY, SMALL_UP_TO, Listener, Reply, Request
from thinkact.models.encoded import Encoded, json_body, without_nulls
from thinkact.models.faults import Fault
from thinkact.models.http import HttpModel
from thinkact.models.openai_chat import llama_cpp
from thinkact.models.openai_chat.reader import ChatReader
from thinkact.models.openai_chat.writer import ChatWriter, refused_form
from thinkact.models.quirks import Quirks

_SAMPLING = ("temperature", "top_p", "max_tokens", "seed")
_NEWER_LIMIT = "max_completion_tokens for max_tokens"


class OpenAIChat(HttpModel):
    provider: ClassVar[str] = "openai"
    default_url: ClassVar[str] = "https://api.openai.com/v1"
    url_variables: ClassVar[tuple[str, ...]] = ("OPENAI_BASE_URL", "OPENAI_API_BASE")
    key_variable: ClassVar[str] = "OPENAI_API_KEY"
    path: ClassVar[str] = "/chat/completions"
    brief_reply: ClassVar[int] = SMALL_REPLY

    @property
    def on_llama_cpp(self) -> bool:
        return self.learned.server == llama_cpp.SERVER

    async def prepare(self) -> None:
        """Only a server that has shown itself to be llama.cpp is sent a request for this."""
        learned = self.learned
        if (
            self.on_llama_cpp
            and not learned.described
            and (answer := await self.inquire("/models"))
        ):
            meta = llama_cpp.read_meta(answer[1], self.name)
            learned.described, learned.small = True, 0 < meta.n_params <= SMALL_UP_TO
            learned.window = learned.window or meta.n_ctx or None

    def settings(self, request: Request) -> Json:
        """The body's fields, other than the messages, the tools and those for streaming."""
        wanted: Json = {
            "model": self.name,
            "temperature": request.temperature,
            "max_tokens": request.max_tokens,
            "stop": list(request.stop) or None,
        }
        wanted |= {name: value for name, value in self.options.items() if name in _SAMPLING}
        if request.tools and request.tool_choice == "none":
            wanted["tool_choice"] = "none"
        if self.on_llama_cpp and self.small:
            wanted |= llama_cpp.NO_THINKING | {"temperature": wanted["temperature"] or 0}
        if self._is_brief:
            wanted["max_tokens"] = wanted["max_tokens"] or self.brief_reply
        if request.grammar and self._is_brief:
            wanted["grammar"] = request.grammar
        elif request.schema:
            answer = {"name": "answer", "schema": request.schema}
            wanted["response_format"] = {"type": "json_schema", "json_schema": answer}
        return without_nulls(wanted | self.options.get("extra", {}))

    @property
    def _is_brief(self) -> bool:
        """A grammar or a cap leaves no room for thinking, which a large model or a user wants."""
        own_template = llama_cpp.NO_THINKING.keys() & self.options.get("extra", {}).keys()
        return self.on_llama_cpp and self.small and not own_template

    def fields(self, request: Request, streamed: bool, quirks: Quirks) -> Json:
        fields = self.settings(request)
        if streamed and not quirks.refuses("stream", True):
            fields = {"stream": True, "stream_options": {"include_usage": True}} | fields
        renamed = self.on_own_host or _NEWER_LIMIT in quirks
        if "max_tokens" in fields and renamed and "no max_completion_tokens" not in quirks:
            fields.setdefault("max_completion_tokens", fields.pop("max_tokens"))
        return quirks.accepted(fields)

    def body(self, request: Request, fields: Json, quirks: Quirks) -> bytes:
        writer = ChatWriter(self.origin, quirks)
        encoded = Encoded.of(request, writer)
        return json_body(
            fields,
            tools=encoded.tools(request.tools, writer.tool),
            messages=encoded.messages(request.messages, writer.messages),
        )

    def reader(self) -> ChatReader:
        return ChatReader(self.origin)

    def lessons(self, fault: Fault, request: Request, fields: Json) -> Iterator[str]:
        yield from refused_form(fault, request)
        for lesson in super().lessons(fault, request, fields):
            if lesson == "no max_tokens":
                yield _NEWER_LIMIT
            yield lesson

    async def reply(self, request: Request, listener: Listener | None = None) -> Reply:
        reply = await super().reply(request, listener)
        if self.on_llama_cpp:
            await self.prepare()
        if request.stop and not reply.cut_off and _only_reasoned(reply):
            self.learned.quirks.add("no stop")  # it fired inside the reasoning
        return reply


def _only_reasoned(reply: Reply) -> bool:
    message, text = reply.message, reply.message.content.strip()
    if text:
        return text.startswith("<think>") and "</think>" not in text
    return bool(message.reasoning) and not (message.calls or message.problem)
