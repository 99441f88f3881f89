"""Messages, tools and replies in the form of Ollama's /api/chat."""

from collections.abc import Sequence
from typing import NamedTuple

from thinkact.core.codec import Json, well_formed
from thinkact.core.errors import ModelError
from thinkact.core.messages import Assistant, Call, Image, Message, Observation
from thinkact.core.schema import simplify
from thinkact.core.toolbox import ToolSpec, wire_name
from thinkact.core.usage import Tokens
from thinkact.models.base import Reply
from thinkact.models.calls import read_call
from thinkact.models.reading import Reader


class OllamaWriter(NamedTuple):
    origin: str

    def tool(self, tool: ToolSpec) -> Json:
        schema = simplify(tool.parameters)  # Ollama drops a property's `$ref`
        function = {"name": tool.name, "description": tool.description, "parameters": schema}
        return {"type": "function", "function": function}

    def messages(self, messages: Sequence[Message], opening: bool) -> list[Json]:
        return [self._message(message) for message in messages]

    def _message(self, message: Message) -> Json:
        item: Json = {"role": message.role, "content": message.content}
        if images := getattr(message, "images", ()):
            item["images"] = [_base64(image) for image in images]
        if isinstance(message, Observation):
            item |= {"tool_name": wire_name(message.tool), "tool_call_id": message.call_id}
        elif isinstance(message, Assistant):
            if (message.native or {}).get("origin") == self.origin:
                item["thinking"] = message.reasoning
            if message.calls:
                item["tool_calls"] = [
                    {"id": one.id, "function": {"name": wire_name(one.name), "arguments": one.args}}
                    for one in message.calls
                ]
        return item


def _base64(image: Image) -> str:
    if not image.inline:
        raise ModelError("Ollama fetches no images. Use Image.from_file or Image.from_bytes.")
    return image.inline[1]


class OllamaReader(Reader):
    def __init__(self, origin: str) -> None:
        super().__init__()
        self._origin = origin
        self._calls: list[Call] = []
        self._last: Json = {}

    def read_event(self, event: Json) -> None:
        message = event.get("message") or {}
        self.write("thought", message.get("thinking"))
        self.write("text", message.get("content"))
        for call in message.get("tool_calls") or ():  # each comes whole
            function, id = call["function"], well_formed(call.get("id") or "")
            self._calls.append(read_call(function["name"], function.get("arguments"), id))
            self.progress += 1
        if event.get("done"):
            self._last, self.complete, self.ended = event, True, True

    def read_whole(self, body: Json) -> None:
        self.read_event(body)

    def reply(self) -> Reply:
        if not self._last:
            raise LookupError("it is not marked as done")
        counts = "prompt_eval_count", "eval_count", "prompt_eval_cached_count"
        read, written, cached = (int(self._last.get(name) or 0) for name in counts)
        reasoning = self.written("thought")
        native = {"origin": self._origin} if reasoning else None
        return Reply(
            Assistant(self.written("text"), tuple(self._calls), reasoning, native=native),
            Tokens(read, written, cached) if read or written else None,
            cut_off=self._last.get("done_reason") == "length",
        )
