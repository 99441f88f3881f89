"""A Chat Completions reply, whole or in chunks."""

from typing import Any

from thinkact.core.codec import Json, well_formed
from thinkact.core.messages import Assistant
from thinkact.core.usage import Tokens
from thinkact.models.base import Reply
from thinkact.models.blocks import FILTERED
from thinkact.models.calls import plain
from thinkact.models.faults import Fault
from thinkact.models.openai_chat.deltas import merged
from thinkact.models.openai_chat.drafts import Drafts
from thinkact.models.reading import Kind, Reader

_REASONING = ("reasoning_content", "reasoning")
_NOT_REPLAYED = {
    *_REASONING,
    *("role", "content", "tool_calls", "function_call", "refusal"),
    *("annotations", "audio", "channel", "images", "index", "name", "token_id", "token_ids"),
}
_CUT_OFF = ("length", "max_tokens", "model_length")
_BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
_FILTERED = ("content_filter", "safety", "recitation", "prohibited_content", "refusal")


class ChatReader(Reader):
    def __init__(self, origin: str) -> None:
        super().__init__()
        self._origin = origin
        self._drafts = Drafts()
        self._reasoning_field = ""
        self._unknown: dict[str, list[Any]] = {}
        self._refusal: list[str] = []
        self._finish = ""
        self._usage: Json | None = None

    def read_event(self, event: Json) -> None:
        self._usage = event.get("usage") or self._usage  # some send a running total each time
        for choice in event.get("choices") or ():
            if not choice.get("index"):
                delta = choice.get("delta")
                if delta is None and not self.progress:
                    delta = choice.get("message")
                self._read(choice, delta or {}, whole=False)

    def read_error(self, fault: Fault, event: Json) -> None:
        if not (self.progress and fault.says("token limit reached")):  # OpenRouter's "length"
            raise fault
        self._usage = event.get("usage") or self._usage
        self._finish, self.complete = "length", True

    def read_whole(self, body: Json) -> None:
        self._usage = body.get("usage")
        choice = body["choices"][0]
        self._read(choice, choice.get("message") or {}, whole=True)

    def _read(self, choice: Json, message: Json, *, whole: bool) -> None:
        finish = (choice.get("finish_reason") or "").lower()
        if choice.get("error") or finish in _BROKEN_OFF:
            raise Fault(choice.get("error") or f"The reply broke off ({finish}).")
        for name in _REASONING:
            if message.get(name) and isinstance(message[name], str):
                self.write("thought", message[name])
                self._reasoning_field = name
                break  # some send it under both names
        self._read_content("text", message.get("content"))
        for call in message.get("tool_calls") or ():
            self.progress += self._drafts.add(call, whole=whole)
        if function := message.get("function_call"):
            self.progress += self._drafts.add({"function": function}, whole=whole)
        if refusal := message.get("refusal"):
            self._refusal.append(refusal)
        for name, value in message.items():
            if value and name not in _NOT_REPLAYED:
                self._unknown.setdefault(name, []).append(value)
                self.progress += isinstance(value, list)  # blocks of hidden reasoning
        if finish:
            self._finish, self.complete = finish, True
            self.progress += 1

    def _read_content(self, kind: Kind, content: Any) -> None:
        if not isinstance(content, list):
            return self.write(kind, content)
        for part in content:
            if isinstance(part, str):
                self.write(kind, part)
            elif part.get("type") == "thinking":
                self._read_content("thought", part.get("thinking"))
            elif part.get("type") == "refusal":
                self._refusal.append(part["refusal"])
            else:
                self.write(kind, part.get("text"))
        return None

    def reply(self) -> Reply:
        cut_off = self._finish in _CUT_OFF
        tokens = _tokens(self._usage or {})
        reasoning = self.written("thought")
        finished = list(self._drafts.finish(cut_off))
        if problem := self._problem(bool(finished)):
            return Reply(Assistant(reasoning=reasoning, problem=problem), tokens)
        calls, extras = tuple(call for call, _ in finished), [extra for _, extra in finished]
        fields = {name: merged(deltas) for name, deltas in self._unknown.items()}
        if self._reasoning_field:
            fields[self._reasoning_field] = None
        native = None
        if fields or any(extras):
            native = plain({"origin": self._origin, "fields": fields, "calls": extras})
        message = Assistant(self.written("text"), calls, reasoning, native=native)
        return Reply(message, tokens, cut_off)

    def _problem(self, has_calls: bool) -> str:
        if self._refusal:
            return f"You declined to answer: {well_formed(''.join(self._refusal))}"
        if self._finish in _FILTERED:
            return FILTERED
        if "malformed_function_call" in self._finish and not has_calls:
            return "Your tool call was malformed. Make it again, with valid JSON arguments."
        return ""


def _tokens(usage: Json) -> Tokens | None:
    read, written = int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0)
    if not (read or written):
        return None
    details = usage.get("prompt_tokens_details") or {}
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
    return Tokens(
        input=read,
        output=max(written, int(usage.get("total_tokens") or 0) - read),  # Gemini omits thinking
        cached=int(cached or usage.get("cached_tokens") or 0),
        cache_written=int(details.get("cache_write_tokens") or 0),
    )
