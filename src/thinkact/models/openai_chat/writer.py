"""Messages and tools in Chat Completions form, bent to what one server accepts."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from thinkact.core.codec import Json, to_text
from thinkact.core.messages import Assistant, Call, Image, Message, Observation
from thinkact.core.schema import simplify
from thinkact.core.toolbox import ToolSpec, wire_name
from thinkact.models.base import Request
from thinkact.models.blocks import instructions, turns
from thinkact.models.calls import short_id
from thinkact.models.faults import Fault
from thinkact.models.quirks import Quirks

SHORT_IDS = "call ids of nine characters"
NO_NULL = "no null content"
NO_SYSTEM = "no system message"
ALTERNATE = "strictly alternating roles"
WITH_REASONING = "reasoning_content in every reply"
NO_NATIVE = "none of its own reasoning"
BASIC_SCHEMAS = "reduced tool schemas"

_COMPLAINTS = {
    SHORT_IDS: r"(tool.?call.?id|tool_calls\S*\.id).{0,120}(length|\b9\b|too long|pattern)",
    NO_NULL: r"content type|\bcontent\b.{0,80}(null|nil|none|string|required)"
    r"|(null|nil|none|missing).{0,40}\bcontent\b",
    WITH_REASONING: r"reasoning_content.{0,80}(missing|must be|required)"
    r"|(missing|requires).{0,20}reasoning_content",
    ALTERNATE: r"must alternate|role \W?user\W? after",
    NO_SYSTEM: r"must alternate|(system|developer)\W? (role|message|prompt|instruction)"
    r"|(support|role\b).{0,40}\bsystem\b",
}
_SCHEMA_COMPLAINT = (
    r"function_?declarations|\$ref|\$defs|\$schema|additional_?properties|invalid (json )?schema"
    r"|tools\S*\.parameters"
)
_BASIC_KEYWORDS = {"type", "description", "enum", "required"}


def refused_form(fault: Fault, request: Request) -> Iterator[str]:
    """The quirks of form that a fault may be complaining of."""
    yield from (quirk for quirk, words in _COMPLAINTS.items() if fault.says(words))
    if fault.says(_SCHEMA_COMPLAINT):
        yield from (BASIC_SCHEMAS, "no response_format")
    replayed = {
        name
        for message in request.messages
        if isinstance(message, Assistant) and (native := message.native)
        for fields in (native.get("fields", ()), *native.get("calls", ()))
        for name in fields
    }
    if any(fault.says(rf"\b{re.escape(name)}\b") for name in replayed):
        yield NO_NATIVE


class ChatWriter(NamedTuple):
    origin: str
    quirks: Quirks

    def tool(self, tool: ToolSpec) -> Json:
        schema = tool.parameters
        if BASIC_SCHEMAS in self.quirks:
            schema = _basic(simplify(schema))
        function = {"name": tool.name, "description": tool.description, "parameters": schema}
        return {"type": "function", "function": function}

    def messages(self, messages: Sequence[Message], opening: bool) -> list[Json]:
        items: list[Json] = []
        if opening and NO_SYSTEM not in self.quirks:
            text, count = instructions(messages)
            messages = messages[count:]
            if text:
                items.append({"role": "system", "content": text})
        for turn in turns(messages):
            replies = [one for one in turn if isinstance(one, Assistant)]
            if replies and opening and ALTERNATE in self.quirks and turn[0] is messages[0]:
                items.append({"role": "user", "content": "(start)"})
            items += [self._reply(replies)] if replies else self._prompt(turn)
        return items

    def _prompt(self, turn: list[Message]) -> list[Json]:
        """All between two replies. Results come first, and only a user's message takes images."""
        items: list[Json] = []
        parts: list[str | Image] = []
        for message in turn:
            if isinstance(message, Observation):
                content = message.content if message.content.strip() else "(no output)"
                call_id = self._id(message.call_id)
                items.append({"role": "tool", "tool_call_id": call_id, "content": content})
                if message.images:
                    parts += f"From {message.tool} (call {call_id}):", *message.images
            else:
                parts += [message.content] if message.content.strip() else []
                parts += getattr(message, "images", ())
        if parts and items and ALTERNATE in self.quirks:
            items.append(self._reply([Assistant("(results received)")]))
        if parts or not items:
            items.append({"role": "user", "content": _content(parts)})
        return items

    def _reply(self, turn: list[Assistant]) -> Json:
        item: Json = {"role": "assistant", "content": _joined(turn)}
        calls: list[Json] = []
        for message in turn:
            native = message.native or {}
            if native.get("origin") != self.origin or NO_NATIVE in self.quirks:
                native = {}
            # The reasoning is kept once, in the message. `None` marks the field it came in.
            for name, value in native.get("fields", {}).items():
                item[name] = message.reasoning if value is None else value
            extras = dict(enumerate(native.get("calls", ())))
            calls += (self._call(call, extras.get(n, {})) for n, call in enumerate(message.calls))
        if calls:
            item["tool_calls"] = calls
        if not item["content"]:
            item["content"] = ("" if NO_NULL in self.quirks else None) if calls else "(no reply)"
        if WITH_REASONING in self.quirks:
            item.setdefault("reasoning_content", "")
        return item

    def _call(self, call: Call, extras: Json) -> Json:
        function = {"name": wire_name(call.name), "arguments": to_text(call.args)}
        return {"id": self._id(call.id), "type": "function", "function": function, **extras}

    def _id(self, id: str) -> str:
        if SHORT_IDS not in self.quirks or re.fullmatch(r"[A-Za-z0-9]{9}", id):
            return id
        return short_id(id)


def _joined(messages: Sequence[Message]) -> str:
    return "\n\n".join(message.content for message in messages if message.content.strip())


def _content(parts: list[str | Image]) -> str | list[Json]:
    texts = [part for part in parts if isinstance(part, str)]
    if len(texts) == len(parts):
        return "\n\n".join(texts) or "(empty)"
    return [
        {"type": "text", "text": part}
        if isinstance(part, str)
        else {"type": "image_url", "image_url": {"url": part.url}}
        for part in parts
    ]


def _basic(schema: Any) -> Json:
    """The part of a schema that every server takes. Calls are still checked against all of it."""
    if not isinstance(schema, dict):
        return {}
    if options := schema.get("anyOf") or schema.get("oneOf") or schema.get("allOf"):
        first = next((one for one in map(_basic, options) if one.get("type") != "null"), {})
        return first | {key: schema[key] for key in schema.keys() & {"description"}}
    basic = {key: value for key, value in schema.items() if key in _BASIC_KEYWORDS}
    if isinstance(kinds := basic.get("type"), list):
        basic["type"] = next((kind for kind in kinds if kind != "null"), "string")
    if "const" in schema:
        basic["enum"] = [schema["const"]]
    if basic.get("type") != "string":
        basic.pop("enum", None)
    if basic.get("type") == "array":
        basic["items"] = _basic(schema.get("items")) or {"type": "string"}
    if basic.get("type") == "object" and schema.get("properties"):
        basic["properties"] = {name: _basic(one) for name, one in schema["properties"].items()}
    else:
        basic.pop("required", None)
    return basic
