"""A Responses reply, whole or in events. Deltas are only heard: the finished items count."""

from collections.abc import Iterator

from thinkact.core.codec import Json, well_formed
from thinkact.core.messages import Assistant
from thinkact.core.usage import Tokens
from thinkact.models.base import Reply
from thinkact.models.blocks import FILTERED, Block, Text, assemble
from thinkact.models.calls import read_call
from thinkact.models.encoded import without_nulls
from thinkact.models.faults import Fault
from thinkact.models.reading import Kind, Reader

BREAK = "\n\n"
"""Between the messages of one reply."""

_HEARD: dict[str, Kind] = {
    "response.output_text.delta": "text",
    "response.reasoning_summary_text.delta": "thought",
    "response.reasoning_text.delta": "thought",
}


class ResponsesReader(Reader):
    def __init__(self, origin: str) -> None:
        super().__init__()
        self._origin = origin
        self._items: dict[int, Json] = {}
        self._heard: set[int] = set()
        self._last_place: dict[Kind, object] = {}
        self._response: Json = {}

    def read_event(self, event: Json) -> None:
        match name := event["type"]:
            case "response.output_item.added":
                self.progress += 1
                self.working_silently = event["item"]["type"] not in ("message", "function_call")
            case "response.output_item.done":
                self.progress += 1
                self.working_silently = True  # it may reason again before the next item shows
                self._keep(event["output_index"], event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self.read_whole(event["response"])
                self.complete = self.ended = True
            case "error":
                raise Fault(event)
            case _ if name in _HEARD:
                index = event.get("output_index", 0)
                self._hear(_HEARD[name], event["delta"], index, event.get("summary_index"))
            case _:
                self.progress += bool(event.get("delta"))

    def read_whole(self, body: Json) -> None:
        if (status := body.get("status") or "completed") not in ("completed", "incomplete"):
            raise Fault(body.get("error") or f"The response is {status}.")
        self._response = body
        for index, item in enumerate((body.get("output") or ()) if self._items else body["output"]):
            if index not in self._items:
                self._keep(index, item)

    def _keep(self, index: int, item: Json) -> None:
        self._items[index] = item
        if index in self._heard:
            return
        if item["type"] == "message":
            self._hear("text", _said(item), index)
        elif item["type"] == "reasoning":
            for number, part in enumerate(item.get("summary") or item.get("content") or ()):
                self._hear("thought", part["text"], index, number)

    def _hear(self, kind: Kind, piece: str, index: int, part: int | None = None) -> None:
        if piece:
            if self._last_place.get(kind, (index, part)) != (index, part):
                self.write(kind, BREAK)
            self._last_place[kind] = index, part
            self._heard.add(index)
            self.write(kind, piece)

    def reply(self) -> Reply:
        tokens, reasoning = _tokens(self._response.get("usage") or {}), self.written("thought")
        items = [self._items[index] for index in sorted(self._items)]
        if problem := self._problem(items):
            return Reply(Assistant(reasoning=reasoning, problem=problem), tokens)
        if items and items[-1].get("phase") == "final_answer":  # a preamble is no part of it
            remarks = [_said(item) for item in items if item.get("phase") == "commentary"]
            reasoning = BREAK.join(filter(None, (reasoning, *remarks)))
            items = [item for item in items if item.get("phase") != "commentary"]
        cut_off = self._response.get("status") == "incomplete"
        message = assemble(list(_blocks(items, cut_off)), reasoning, self._origin)
        return Reply(message, tokens, cut_off)

    def _problem(self, items: list[Json]) -> str:
        if refusal := "".join(_said(item, "refusal") for item in items if "role" in item):
            return f"You declined to answer: {refusal}"
        reason = (self._response.get("incomplete_details") or {}).get("reason")
        return FILTERED if reason == "content_filter" else ""


def _blocks(items: list[Json], cut_off: bool) -> Iterator[Block]:
    gap = ""
    for item in items:
        if item["type"] == "message":
            if text := _said(item):
                yield Text(gap + text, item.get("phase"))
                gap = BREAK
        elif item["type"] == "function_call":
            id, cut = well_formed(item.get("call_id") or ""), cut_off and item is items[-1]
            yield read_call(item["name"], item.get("arguments"), id, cut_off=cut)
        # Reasoning that is only an id refers to something that the server has not stored.
        elif item["type"] != "reasoning" or item.get("encrypted_content") or item.get("content"):
            yield without_nulls(item)


def _said(message: Json, field: str = "text") -> str:
    return well_formed("".join(part.get(field) or "" for part in message.get("content") or ()))


def _tokens(usage: Json) -> Tokens | None:
    read, written = int(usage.get("input_tokens") or 0), int(usage.get("output_tokens") or 0)
    details = usage.get("input_tokens_details") or {}
    cached, stored = (int(details.get(n) or 0) for n in ("cached_tokens", "cache_write_tokens"))
    return Tokens(read, written, cached, stored) if read or written else None
