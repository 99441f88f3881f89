"""A scripted Messages server, as strict about requests as Anthropic's is documented to be."""

import json
import re

from support.loopback import Response
from support.script import halves, named_events, require, scripted
from thinkact.core.messages import Call

USAGE = {
    "input_tokens": 6,
    "cache_read_input_tokens": 4,
    "cache_creation_input_tokens": 0,
    "output_tokens": 5,
}
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,128}")


def anthropic_server(serve, *replies):
    """Like `chat_server`. A list may also hold text, and content blocks such as `thinking(...)`."""

    def answer(parts, turn, body):
        blocks = [_block(part, f"toolu_{turn}_{n}") for n, part in enumerate(parts) if part]
        calls = any(block["type"] == "tool_use" for block in blocks)
        return message(blocks, "tool_use" if calls else "end_turn", stream=body.get("stream"))

    return scripted(serve, replies, path="/v1/messages", check=_check, answer=answer)


def thinking(text):
    return {"type": "thinking", "thinking": text, "signature": f"signed {text}"}


def message(blocks, stop="end_turn", *, stream=False, usage=USAGE, **fields):
    ending = {"stop_reason": stop, "stop_sequence": None, **fields}
    head = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "usage": usage}
    if not stream:
        return Response({**head, "content": blocks, **ending})
    start = {**head, "content": [], "usage": {**usage, "output_tokens": 1}}
    events = [{"type": "message_start", "message": start}, {"type": "ping"}]
    for index, block in enumerate(blocks):
        empty, deltas = _in_pieces(block)
        events.append({"type": "content_block_start", "index": index, "content_block": empty})
        events += ({"type": "content_block_delta", "index": index, "delta": d} for d in deltas)
        events.append({"type": "content_block_stop", "index": index})
    written = {"output_tokens": usage["output_tokens"]}
    events.append({"type": "message_delta", "delta": ending, "usage": written})
    return named_events([*events, {"type": "message_stop"}])


def _block(part, id):
    if isinstance(part, Call):
        return {"type": "tool_use", "id": part.id or id, "name": part.name, "input": part.args}
    return {"type": "text", "text": part} if isinstance(part, str) else part


def _in_pieces(block):
    kind = block["type"]
    if "input" in block:
        text = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
        deltas = [{"type": "input_json_delta", "partial_json": piece} for piece in halves(text)]
        return {**block, "input": {}}, deltas
    if kind not in ("text", "thinking"):
        return block, []
    deltas = [{"type": f"{kind}_delta", kind: piece} for piece in halves(block[kind])]
    if kind == "text":
        return {**block, "text": ""}, deltas
    deltas.append({"type": "signature_delta", "signature": block["signature"]})
    return {**block, "thinking": "", "signature": ""}, deltas


def _check(request):
    body, version = request.json, request.headers.get("anthropic-version")
    require(version, "anthropic-version: header is required")
    for name in "model", "max_tokens", "messages":
        require(body.get(name), f"{name}: Field required")
    for name in "temperature", "top_p", "top_k":
        require(name not in body or version < "2026-10-21", f"`{name}` is not supported.")
    for stop in body.get("stop_sequences", ()):
        require(stop.strip(), "stop_sequences: each stop sequence must contain non-whitespace")
    for tool in body.get("tools", ()):
        require(_NAME.fullmatch(tool["name"]), "tools.name: String should match pattern")
        hosted = tool.get("type", "custom") != "custom"
        require(hosted or tool["input_schema"].get("type") == "object", "input_schema: no type")
    require(body.get("tools") or "tool_choice" not in body, "tool_choice: only with tools")
    require(request.body.count(b'"cache_control":') <= 4, "At most 4 blocks with cache_control")
    if not isinstance(system := body.get("system", ""), str):
        _check_blocks(system)
    _check_messages(body["messages"], bool(body.get("tools")))


def _check_messages(messages, has_tools):
    require(messages[0]["role"] == "user", "messages: first message must use the user role")
    require(messages[-1]["role"] == "user" or _is_paused(messages[-1]), "prefill is not supported")
    unanswered, seen = [], set()
    for item in messages:
        require(item["role"] in ("user", "assistant"), "messages: Unexpected role")
        blocks = item["content"]
        blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
        require(blocks, "messages: all messages must have non-empty content")
        _check_blocks(blocks)
        results = [block.get("tool_use_id") for block in blocks if block["type"] == "tool_result"]
        leading = [block.get("tool_use_id") for block in blocks[: len(results)]]
        require(
            leading == results and sorted(results) == sorted(unanswered),
            "`tool_use` ids were found without `tool_result` blocks immediately after",
        )
        unanswered = [block["id"] for block in blocks if block["type"] == "tool_use"]
        for id in unanswered:
            require(has_tools, "Requests which include `tool_use` blocks must define `tools`.")
            require(re.fullmatch(r"[a-zA-Z0-9_-]+", id), "tool_use.id: String should match pattern")
            require(id not in seen, "`tool_use` ids must be unique")
            seen.add(id)
        require("thinking" not in blocks[-1]["type"], "The final block cannot be `thinking`.")


def _is_paused(item):
    return any(block["type"] == "server_tool_use" for block in item["content"])


def _check_blocks(blocks):
    for block in blocks:
        if block["type"] == "text":
            require(block["text"].strip(), "text content blocks must contain non-whitespace text")
        elif block["type"] == "thinking":
            require(block == thinking(block["thinking"]), "Invalid `signature` in `thinking` block")
        elif block["type"] == "tool_use":
            require(_NAME.fullmatch(block["name"]), "tool_use.name: String should match pattern")
            require(isinstance(block["input"], dict), "tool_use.input: should be a dictionary")
        elif block["type"] == "tool_result":
            content = block.get("content")
            require(content or not block.get("is_error"), "content cannot be empty if `is_error`")
            _check_blocks(content if isinstance(content, list) else ())
