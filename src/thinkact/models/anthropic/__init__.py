"""Anthropic's Messages API."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import ClassVar

from msgspec import structs

from thinkact.core.codec import Json, dumps
from thinkact.core.errors import ModelError, Overflow
from thinkact.core.messages import Assistant
from thinkact.core.toolbox import ToolSpec
from thinkact.core.usage import Tokens
from thinkact.models.anthropic.reader import PAUSED, MessagesReader
from thinkact.models.anthropic.schema import enforceable
from thinkact.models.anthropic.writer import MessagesWriter
from thinkact.models.base import Listener, Reply, Request
from thinkact.models.blocks import NO_FORMAT, assemble, blocks_of, body_with_tools
from thinkact.models.encoded import Encoded, without_nulls
from thinkact.models.endpoint import Endpoint, endpoint
from thinkact.models.faults import Fault
from thinkact.models.http import HttpModel
from thinkact.models.quirks import NO_OLD_REASONING, Quirks

VERSION = "2026-10-21"
MAX_TOKENS = 64_000  # the API demands a limit; a model that has a lower one says so
MAX_PAUSES = 10

_LEAST_ROOM = 1024  # tokens for a reply
_LIMIT = re.compile(r"max_tokens=(\d+) at most")
_NO_ROOM = re.compile(r"(\d+) \+ \d+ > (\d+)")
_ADAPTIVE = "thinking=adaptive"
_DROP_UNBOUND = "leave to drop the thinking that follows an edit"
_BINDING_BETA = "thinking-binding-controls-2026-08-01"
_NO_TOOLS = (ToolSpec("unavailable", "No tool can be called now.", {"type": "object"}),)


class Anthropic(HttpModel):
    provider: ClassVar[str] = "anthropic"
    default_url: ClassVar[str] = "https://api.anthropic.com"
    url_variables: ClassVar[tuple[str, ...]] = ("ANTHROPIC_BASE_URL",)
    key_variable: ClassVar[str] = "ANTHROPIC_API_KEY"
    path: ClassVar[str] = "/v1/messages"

    @property
    def endpoint(self) -> Endpoint:
        if not (found := super().endpoint).public.endswith("/v1"):
            return found
        return endpoint(self.base_url, "/messages")._replace(public=found.public[: -len("/v1")])

    def key_headers(self, key: str) -> dict[str, str]:
        older = {} if self.on_own_host else {"x-api-key": key}  # which gateways may still want
        return super().key_headers(key) | older

    def headers_for(self, body: bytes) -> dict[str, str]:
        headers = {"anthropic-version": VERSION} | self.headers
        if b'"block_binding":{' in body:  # in any text, the quotes would be escaped
            betas = headers.get("anthropic-beta"), _BINDING_BETA
            headers["anthropic-beta"] = ",".join(filter(None, betas))
        return headers

    def fields(self, request: Request, streamed: bool, quirks: Quirks) -> Json:
        # `request.temperature` is left out: this version of the API refuses it.
        fields: Json = {
            "model": self.name,
            "max_tokens": self.options.get("max_tokens") or request.max_tokens or MAX_TOKENS,
            "temperature": self.options.get("temperature"),
            "top_p": self.options.get("top_p"),
            "stop_sequences": [stop for stop in request.stop if stop.strip()] or None,
            "cache_control": {"type": "ephemeral"},
            "stream": streamed or None,
        }
        tools = _tools(request)
        if tools is _NO_TOOLS or (tools and request.tool_choice == "none"):
            fields["tool_choice"] = {"type": "none"}
        fields = without_nulls(fields | self.options.get("extra", {}))
        if request.schema and NO_FORMAT not in quirks and (schema := enforceable(request.schema)):
            answer = {"format": {"type": "json_schema", "schema": schema}}
            fields["output_config"] = answer | fields.get("output_config", {})
        for limit in filter(None, map(_LIMIT.fullmatch, quirks)):
            fields["max_tokens"] = min(fields["max_tokens"], int(limit[1]))
        if _ADAPTIVE in quirks and "budget_tokens" in fields.get("thinking", ()):
            fields["thinking"] = {"type": "adaptive"}
        thinking = fields.get("thinking", {"type": "adaptive"})
        if _DROP_UNBOUND in quirks and NO_OLD_REASONING not in quirks:
            binding = {"prefix_mismatch_behavior": "drop_block"}
            fields["thinking"] = {"block_binding": binding} | thinking
        return quirks.accepted(fields)

    def body(self, request: Request, fields: Json, quirks: Quirks) -> bytes:
        origin = None if NO_OLD_REASONING in quirks else self.origin
        writer, tools = MessagesWriter(origin, fields.get("cache_control")), _tools(request)
        encoded = Encoded.of(request, writer)
        return body_with_tools(
            fields,
            encoded.tools(tools, lambda tool: writer.tool(tool, last=tool is tools[-1])),
            system=dumps(writer.system(request.messages))[1:-1],
            messages=encoded.messages(request.messages, writer.messages),
        )

    def reader(self) -> MessagesReader:
        return MessagesReader(self.origin)

    def lessons(self, fault: Fault, request: Request, fields: Json) -> Iterator[str]:
        if fault.says("prefix_mismatch_behavior"):
            yield _DROP_UNBOUND
        if fault.says(r"signature|block_binding|anthropic-beta|thinking\W+blocks?\b"):
            yield NO_OLD_REASONING
        if fault.says("adaptive"):
            yield _ADAPTIVE
        if fault.says(r"schema|output_config\.format|output format|structured output"):
            yield NO_FORMAT
        if fault.says(r"max_tokens|output tokens"):
            numbers = map(int, re.findall(r"\b\d{4,7}\b", fault.message))
            if lower := [number for number in numbers if number < fields["max_tokens"]]:
                yield f"max_tokens={max(lower)} at most"
        optional = {name: value for name, value in fields.items() if name != "max_tokens"}
        yield from super().lessons(fault, request, optional)

    async def reply(self, request: Request, listener: Listener | None = None) -> Reply:
        """The server pauses a long turn of its own tools, and goes on when it gets that back."""
        reply = await self._within_window(request, listener)
        for _ in range(MAX_PAUSES):
            if PAUSED not in (reply.message.native or ()):
                return reply
            resumed = replace(request, messages=[*request.messages, reply.message])
            reply = self._joined(reply, await self._within_window(resumed, listener))
        raise ModelError(f"{self} paused one turn {MAX_PAUSES} times. Set max_uses on its tools.")

    async def _within_window(self, request: Request, listener: Listener | None) -> Reply:
        """Older models count `max_tokens` against the window. Ours must not cost any history."""
        try:
            return await super().reply(request, listener)
        except Overflow as overflow:
            sizes = _NO_ROOM.search(str(overflow))
            room = int(sizes[2]) - int(sizes[1]) if sizes else 0
            if room < _LEAST_ROOM or "max_tokens" in self.options:
                raise
        return await super().reply(replace(request, max_tokens=room), listener)

    def _joined(self, first: Reply, second: Reply) -> Reply:
        counts = (structs.astuple(reply.tokens or Tokens()) for reply in (first, second))
        tokens = Tokens(*map(sum, zip(*counts, strict=True)))
        message = second.message
        if not message.problem:
            blocks = blocks_of(first.message, self.origin) + blocks_of(message, self.origin)
            whole = assemble(blocks, first.message.reasoning + message.reasoning, self.origin)
            native = (message.native or {}) | (whole.native or {})
            message = structs.replace(whole, native=native or None)
        return Reply(message, tokens, second.cut_off)


def _tools(request: Request) -> Sequence[ToolSpec]:
    """A conversation that has calls in it is refused unless it defines some tool."""
    replies = (one for one in request.messages if isinstance(one, Assistant))
    return request.tools or (_NO_TOOLS if any(reply.calls for reply in replies) else ())
