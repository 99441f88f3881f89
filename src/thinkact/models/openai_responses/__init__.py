"""OpenAI's Responses API, with nothing stored at the server."""

from collections.abc import Iterator
from typing import ClassVar

from thinkact.core.codec import Json
from thinkact.models.base import Request
from thinkact.models.blocks import NO_FORMAT, body_with_tools
from thinkact.models.encoded import Encoded, without_nulls
from thinkact.models.faults import Fault
from thinkact.models.http import HttpModel
from thinkact.models.openai_chat import OpenAIChat
from thinkact.models.openai_responses.reader import ResponsesReader
from thinkact.models.openai_responses.writer import ResponsesWriter
from thinkact.models.quirks import NO_OLD_REASONING, Quirks

_LEAST_LIMIT = 16  # the API refuses a lower max_output_tokens


class OpenAIResponses(HttpModel):
    provider: ClassVar[str] = OpenAIChat.provider
    default_url: ClassVar[str] = OpenAIChat.default_url
    url_variables: ClassVar[tuple[str, ...]] = OpenAIChat.url_variables
    key_variable: ClassVar[str] = OpenAIChat.key_variable
    path: ClassVar[str] = "/responses"

    def fields(self, request: Request, streamed: bool, quirks: Quirks) -> Json:
        limit = self.options.get("max_tokens") or request.max_tokens
        fields: Json = {
            "model": self.name,
            "store": False,
            "temperature": self.options.get("temperature", request.temperature),
            "top_p": self.options.get("top_p"),
            "max_output_tokens": max(limit, _LEAST_LIMIT) if limit else None,
            "tool_choice": "none" if request.tools and request.tool_choice == "none" else None,
            "stream": streamed or None,
        }
        fields = without_nulls(fields | self.options.get("extra", {}))
        if effort := fields.pop("reasoning_effort", None):  # `openai:` may mean either API
            fields["reasoning"] = {"effort": effort} | fields.get("reasoning", {})
        schema = request.schema or {}
        if schema.get("type") == "object" and NO_FORMAT not in quirks:  # it takes no other root
            answer = {"type": "json_schema", "name": "answer", "schema": schema, "strict": False}
            fields["text"] = {"format": answer} | fields.get("text", {})
        return quirks.accepted(fields)

    def body(self, request: Request, fields: Json, quirks: Quirks) -> bytes:
        writer = ResponsesWriter(None if NO_OLD_REASONING in quirks else self.origin)
        encoded = Encoded.of(request, writer)
        return body_with_tools(
            fields,
            encoded.tools(request.tools, writer.tool),
            input=encoded.messages(request.messages, writer.messages),
        )

    def reader(self) -> ResponsesReader:
        return ResponsesReader(self.origin)

    def lessons(self, fault: Fault, request: Request, fields: Json) -> Iterator[str]:
        if fault.says(r"encrypted.content|type \Wreasoning|\brs_|\bphase\b"):
            yield NO_OLD_REASONING
        if fault.says(r"text\.format|json_schema|response_format"):
            yield NO_FORMAT
        # Without `store`, the server would keep the conversation.
        optional = {name: value for name, value in fields.items() if name != "store"}
        yield from super().lessons(fault, request, optional)
