"""What the APIs share in which a reply is a list of blocks: Messages and Responses.

`Assistant.native` keeps the order of the blocks, and those that only the server understands. Text
and calls come from the message itself, because the runtime or a hook may have changed them.
"""

import hashlib
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from thinkact.core.codec import Json, dumps
from thinkact.core.messages import Assistant, Call, Image, Message, Observation, System
from thinkact.models.calls import plain
from thinkact.models.encoded import json_body

NO_FORMAT = "no schema for its answer"
FILTERED = "The provider's content filter stopped your reply. Put it another way."

_REASONING = ("thinking", "redacted_thinking", "reasoning")
_PLAIN_ID = re.compile(r"[A-Za-z0-9_-]{1,64}")


class Text(NamedTuple):
    text: str
    phase: str | None = None


Block = Text | Call | Json

NO_REPLY: Sequence[Block] = (Text("(no reply)"),)


def assemble(blocks: Sequence[Block], reasoning: str, origin: str) -> Assistant:
    content = "".join(block.text for block in blocks if isinstance(block, Text))
    calls = tuple(block for block in blocks if isinstance(block, Call))
    message = Assistant(content, calls, reasoning)
    if blocks_of(message, origin) == blocks:  # the usual order needs no record
        return message
    native = {"origin": origin, "order": [plain(_slot(block)) for block in blocks]}
    return Assistant(content, calls, reasoning, native=native)


def blocks_of(message: Assistant, origin: str | None) -> list[Block]:
    """The message in the order in which it came, if it came from `origin`. No text is blank."""
    native = message.native or {}
    order: list[Json] = native.get("order", []) if native.get("origin") == origin else []
    lengths = [slot["text"] for slot in order if "text" in slot]
    if not lengths:
        first_call = next((n for n, slot in enumerate(order) if "call" in slot), len(order))
        order = [*order[:first_call], {"text": 0}, *order[first_call:]]
    if sum(lengths) != len(message.content):
        lengths = [len(message.content)]
    bounds = itertools.pairwise([0, *itertools.accumulate(lengths)])
    texts, calls = (message.content[start:end] for start, end in bounds), iter(message.calls)
    blocks: list[Block] = []
    for slot in order:
        if "block" in slot:
            blocks.append(slot["block"])
        elif "call" in slot:
            blocks += itertools.islice(calls, 1)
        elif (text := next(texts, "")).strip():
            blocks.append(Text(text, slot.get("phase")))
    blocks += calls
    # Both APIs refuse reasoning that leads to nothing.
    while blocks and isinstance(last := blocks[-1], dict) and last.get("type") in _REASONING:
        blocks.pop()
    return blocks


def _slot(block: Block) -> Json:
    if isinstance(block, Text):
        return {"text": len(block.text), "phase": block.phase}
    return {"call": True} if isinstance(block, Call) else {"block": block}


def instructions(messages: Sequence[Message]) -> tuple[str, int]:
    """The text of the leading system messages, and how many they are."""
    leading = list(itertools.takewhile(lambda one: isinstance(one, System), messages))
    return "\n\n".join(one.content for one in leading if one.content.strip()), len(leading)


def turns(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """Runs of replies, and the runs between them."""
    for _, turn in itertools.groupby(messages, lambda one: isinstance(one, Assistant)):
        yield list(turn)


def parts(messages: Iterable[Message]) -> list[str | Image]:
    """The images, and the texts that are not blank."""
    return [
        part
        for message in messages
        for part in (message.content, *getattr(message, "images", ()))
        if isinstance(part, Image) or part.strip()
    ]


def results_first(turn: Sequence[Message]) -> tuple[list[Observation], list[str | Image]]:
    """The results in a turn, and what else it says. One of the two has something in it."""
    results = [message for message in turn if isinstance(message, Observation)]
    rest = parts(message for message in turn if not isinstance(message, Observation))
    return results, rest if rest or results else ["(empty)"]


def wire_id(id: str) -> str:
    """Another provider's call id, such as "functions.add:0", within what these APIs allow."""
    if _PLAIN_ID.fullmatch(id):
        return id
    return hashlib.sha256(id.encode(errors="replace")).hexdigest()[:24]


def body_with_tools(fields: Json, tools: bytes, **arrays: bytes | bytearray) -> bytes:
    """Tools that the server runs itself come from `extra`, and join ours."""
    fields = dict(fields)
    hosted = dumps(fields.pop("tools", []))[1:-1]
    return json_body(fields, tools=b",".join(filter(None, (hosted, tools))), **arrays)
