"""A scripted Responses server, as strict about requests as OpenAI's is documented to be."""

import itertools
import json
import re

from support.loopback import Response
from support.script import halves, named_events, require, scripted
from thinkact.core.messages import Call

USAGE = {
    "input_tokens": 10,
    "input_tokens_details": {"cached_tokens": 4, "cache_write_tokens": 0},
    "output_tokens": 5,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 15,
}
_NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
_CHAT_ONLY = "messages", "stop", "seed", "max_tokens", "max_completion_tokens", "response_format"


def responses_server(serve, *replies):
    """Like `chat_server`. A list may also hold text, and output items such as `reasoning(...)`."""

    def answer(parts, turn, body):
        items = [_item(part, f"{turn}_{n}") for n, part in enumerate(parts)]
        return response(items, stream=body.get("stream"))

    return scripted(serve, replies, path="/responses", check=_check, answer=answer)


def reasoning(text):
    summary = [{"type": "summary_text", "text": text}] if text else []
    return {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": f"<{text}>"}


def said(text, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    item = {"type": "message", "id": "msg_1", "role": "assistant", "status": "completed"}
    return {**item, "content": content, **fields}


def response(items, status="completed", *, stream=False, usage=USAGE, **fields):
    head = {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "error": None}
    head |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": []}
    whole = {**head, "status": status, "output": items, "usage": usage, **fields}
    if not stream:
        return Response(whole)
    events = [("created", {"response": {**head, "status": "in_progress", "output": []}})]
    for index, item in enumerate(items):
        events += ((name, {"output_index": index, **data}) for name, data in _in_pieces(item))
    events.append((status, {"response": whole}))
    return named_events(
        {"type": f"response.{name}", "sequence_number": number, **data}
        for number, (name, data) in enumerate(events)
    )


def _item(part, id):
    if isinstance(part, Call):
        call = {"type": "function_call", "id": f"fc_{id}", "call_id": part.id or f"call_{id}"}
        return {**call, "name": part.name, "arguments": json.dumps(part.args)}
    return said(part) if isinstance(part, str) else part


def _in_pieces(item):
    blanks = {"arguments": "", "content": [], "summary": [], "encrypted_content": "unfinished"}
    yield "output_item.added", {"item": item | {k: blanks[k] for k in blanks if k in item}}
    at = {"item_id": item["id"]}
    for piece in halves(item.get("arguments", "")):
        yield "function_call_arguments.delta", {**at, "delta": piece}
    for index, part in enumerate(item.get("summary", ())):
        for piece in halves(part["text"]):
            yield "reasoning_summary_text.delta", {**at, "summary_index": index, "delta": piece}
    for index, part in enumerate(item.get("content", ())):
        place = {**at, "content_index": index}
        field = "refusal" if part["type"] == "refusal" else "text"
        yield "content_part.added", {**place, "part": {**part, field: ""}}
        for piece in halves(part[field]):
            yield f"{part['type']}.delta", {**place, "delta": piece, "logprobs": []}
    yield "output_item.done", {"item": item}


def _check(request):
    body = request.json
    for name in "model", "input":
        require(body.get(name), f"Missing required parameter: '{name}'.")
    for name in _CHAT_ONLY:
        require(name not in body, f"Unknown parameter: '{name}'.")
    require(body.get("max_output_tokens", 16) >= 16, "'max_output_tokens': Expected a value >= 16")
    for tool in body.get("tools", ()):
        if tool["type"] == "function":
            require(_NAME.fullmatch(tool.get("name", "")), "Invalid 'tools[0].name'.")
    if not isinstance(body["input"], str):
        _check_items(body["input"])


def _check_items(items):
    for item, following in itertools.pairwise([*items, {}]):
        kind = item.get("type")
        if kind == "reasoning":
            require(item.get("encrypted_content"), "Items are not persisted when `store` is false.")
            require(item["encrypted_content"].startswith("<"), "invalid_encrypted_content")
            require(
                following.get("role") == "assistant"
                or following.get("type") in ("function_call", "reasoning"),
                "Item of type 'reasoning' was provided without its required following item.",
            )
        elif kind == "function_call":
            require(_NAME.fullmatch(item["name"]), "Invalid 'input[0].name'.")
            require(0 < len(item["call_id"]) <= 64, "Invalid 'input[0].call_id': bad length.")
            require(isinstance(item["arguments"], str), "Invalid type for 'input[0].arguments'.")
        elif item.get("role") == "assistant" and isinstance(item["content"], list):
            kinds = {part["type"] for part in item["content"]}
            require(kinds <= {"output_text", "refusal"}, "Supported values are: 'output_text'.")
    calls, results = (
        sorted(item["call_id"] for item in items if item.get("type") == kind)
        for kind in ("function_call", "function_call_output")
    )
    require(calls == results, "No tool output found for function call.")
