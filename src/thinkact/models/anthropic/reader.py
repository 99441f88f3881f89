"""A Messages reply, whole or in events."""

import json
from collections import defaultdict
from collections.abc import Iterator

from msgspec import structs

from thinkact.core.codec import Json, well_formed
from thinkact.core.messages import Assistant
from thinkact.core.usage import Tokens
from thinkact.models.base import Reply
from thinkact.models.blocks import FILTERED, Block, Text, assemble
from thinkact.models.calls import read_call
from thinkact.models.reading import Reader

PAUSED = "paused"
"""In `Assistant.native`: the turn is not over."""

_CUT_OFF = ("max_tokens", "model_context_window_exceeded")
_GROWING = ("text", "thinking", "signature", "partial_json")


class MessagesReader(Reader):
    def __init__(self, origin: str) -> None:
        super().__init__()
        self._origin = origin
        self._blocks: dict[int, Json] = {}
        self._pieces: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        self._ending: Json = {}
        self._usage: Json = {}

    def read_event(self, event: Json) -> None:
        match event["type"]:
            case "message_start":
                self._count(event["message"])
            case "content_block_start":
                self._open(event["index"], event["content_block"])
            case "content_block_delta":
                delta = event["delta"]
                for field in filter(delta.get, _GROWING):
                    self._pieces[event["index"]][field].append(delta[field])
                    self.progress += 1
                self._hear(delta)
            case "message_delta":
                self._count(event)
                if event["delta"].get("stop_reason"):
                    self._ending, self.complete = event["delta"], True
            case "message_stop":
                self.complete = self.ended = True

    def read_whole(self, body: Json) -> None:
        self._count(body)
        self._ending = body
        for index, block in enumerate(body["content"]):
            self._open(index, block)

    def _open(self, index: int, block: Json) -> None:
        self._blocks[index] = block
        self.progress += 1
        # Thinking may be hidden, and a call's input is held back until a whole value is written.
        self.working_silently = block["type"] != "text"
        self._hear(block)

    def _hear(self, piece: Json) -> None:
        self.write("thought", piece.get("thinking"))
        self.write("text", piece.get("text"))

    def _count(self, holder: Json) -> None:
        """The counts in a stream are running totals, and a later event may leave some out."""
        self._usage |= {name: count for name, count in (holder.get("usage") or {}).items() if count}

    def reply(self) -> Reply:
        stop, reasoning = self._ending.get("stop_reason"), self.written("thought")
        if problem := self._problem(stop):
            return Reply(Assistant(reasoning=reasoning, problem=problem), self._tokens())
        message = assemble(list(self._finished(stop in _CUT_OFF)), reasoning, self._origin)
        if stop == "pause_turn" and not message.calls:
            message = structs.replace(message, native={**(message.native or {}), PAUSED: True})
        return Reply(message, self._tokens(), stop in _CUT_OFF)

    def _finished(self, cut_off: bool) -> Iterator[Block]:
        for position, (index, start) in enumerate(self._blocks.items(), 1):
            grown = {field: "".join(pieces) for field, pieces in self._pieces[index].items()}
            written = grown.pop("partial_json", None)
            block = start | {name: (start.get(name) or "") + text for name, text in grown.items()}
            cut = cut_off and position == len(self._blocks)
            if block["type"] == "text":
                yield Text(well_formed(block["text"]))
            elif block["type"] == "tool_use":
                arguments, id = written or block.get("input") or None, block.get("id") or ""
                yield read_call(block["name"], arguments, well_formed(id), cut_off=cut)
            elif not cut:
                yield block | {"input": json.loads(written)} if written else block

    def _problem(self, stop: str | None) -> str:
        if stop == "refusal":
            why = (self._ending.get("stop_details") or {}).get("explanation") or ""
            return f"{FILTERED} {well_formed(why)}".strip()
        if stop == "schema_enforcement_failed":
            return "Your reply did not match its schema, and was discarded. Write it again."
        return ""

    def _tokens(self) -> Tokens | None:
        names = "input", "output", "cache_read_input", "cache_creation_input"
        fresh, output, cached, stored = (int(self._usage.get(f"{n}_tokens", 0)) for n in names)
        read = fresh + cached + stored
        return Tokens(read, output, cached, stored) if read or output else None
