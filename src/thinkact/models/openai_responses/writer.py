"""Messages and tools as the input items of the Responses API."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from thinkact.core.codec import Json, to_text
from thinkact.core.messages import Assistant, Call, Image, Message
from thinkact.core.toolbox import ToolSpec, wire_name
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
from thinkact.models.openai_responses.reader import BREAK


class ResponsesWriter(NamedTuple):
    origin: str | None

    def tool(self, tool: ToolSpec) -> Json:
        return {
            "type": "function",
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.parameters,
            "strict": False,  # left out, it makes the model fill in every optional argument
        }

    def messages(self, messages: Sequence[Message], opening: bool) -> list[Json]:
        text, count = instructions(messages) if opening else ("", 0)
        items: list[Json] = [{"role": "system", "content": text}] if text else []
        for turn in turns(messages[count:]):
            if replies := [one for one in turn if isinstance(one, Assistant)]:
                blocks = [block for reply in replies for block in blocks_of(reply, self.origin)]
                items += map(_item, blocks or NO_REPLY)
            else:
                items += _prompt(turn)
        return items


def _item(block: Block) -> Json:
    if isinstance(block, Call):
        call = {"type": "function_call", "call_id": wire_id(block.id)}
        return call | {"name": wire_name(block.name), "arguments": to_text(block.args)}
    if isinstance(block, Text):
        phase = {"phase": block.phase} if block.phase else {}
        return {"role": "assistant", "content": block.text.removeprefix(BREAK), **phase}
    return block


def _prompt(turn: Sequence[Message]) -> Iterator[Json]:
    results, rest = results_first(turn)
    for result in results:
        output = _content(parts([result])) or "(no output)"
        yield {"type": "function_call_output", "call_id": wire_id(result.call_id), "output": output}
    if rest:
        yield {"role": "user", "content": _content(rest)}


def _content(pieces: list[str | Image]) -> str | list[Json]:
    texts = [piece for piece in pieces if isinstance(piece, str)]
    if len(texts) == len(pieces):
        return BREAK.join(texts)
    return [
        {"type": "input_text", "text": piece}
        if isinstance(piece, str)
        else {"type": "input_image", "image_url": piece.url, "detail": "auto"}
        for piece in pieces
    ]
