"""Messages and tools in the form of the Messages API."""

from collections.abc import Sequence
from typing import NamedTuple

from thinkact.core.codec import Json
from thinkact.core.messages import Assistant, Call, Image, Message, Observation
from thinkact.core.toolbox import ToolSpec, wire_name
from thinkact.models.anthropic.reader import PAUSED
from thinkact.models.blocks import (
    NO_REPLY,
    Block,
    Text,
    blocks_of,
    instructions,
    parts,
    results_first,
    turns,
    wire_id,
)


class MessagesWriter(NamedTuple):
    origin: str | None
    cache_control: Json | None
    """Marks the tools and the system prompt, so that they stay cached whatever follows them."""

    def tool(self, tool: ToolSpec, *, last: bool) -> Json:
        item = {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
        return self._cached(item) if last else item

    def system(self, messages: Sequence[Message]) -> list[Json]:
        text, _ = instructions(messages)
        return [self._cached(_part(text))] if text else []

    def messages(self, messages: Sequence[Message], opening: bool) -> list[Json]:
        items: list[Json] = []
        if opening:
            messages = messages[instructions(messages)[1] :]
            if not messages or isinstance(messages[0], Assistant):
                items.append({"role": "user", "content": "(start)"})
        for turn in turns(messages):
            if replies := [one for one in turn if isinstance(one, Assistant)]:
                blocks = [block for reply in replies for block in blocks_of(reply, self.origin)]
                role, content = "assistant", list(map(_block, blocks or NO_REPLY))
            else:
                results, rest = results_first(turn)
                role, content = "user", [*map(_result, results), *map(_part, rest)]
            items.append({"role": role, "content": content})
        last = messages[-1] if messages else None
        if isinstance(last, Assistant) and PAUSED not in (last.native or ()):
            items.append({"role": "user", "content": "(continue)"})  # some models refuse a prefill
        return items

    def _cached(self, item: Json) -> Json:
        return item | {"cache_control": self.cache_control} if self.cache_control else item


def _block(block: Block) -> Json:
    if isinstance(block, Call):
        name = wire_name(block.name)
        return {"type": "tool_use", "id": wire_id(block.id), "name": name, "input": block.args}
    return _part(block.text) if isinstance(block, Text) else block


def _result(result: Observation) -> Json:
    content = list(map(_part, parts([result]) or ["(no output)"]))
    block: Json = {"type": "tool_result", "tool_use_id": wire_id(result.call_id)}
    return block | {"content": content} | ({} if result.ok else {"is_error": True})


def _part(part: str | Image) -> Json:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    if inline := part.inline:
        source = {"type": "base64", "media_type": inline[0], "data": inline[1]}
    else:
        source = {"type": "url", "url": part.url}
    return {"type": "image", "source": source}
