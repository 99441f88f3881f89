"""A scripted Ollama server. It takes only requests that the official client's types accept."""

import json

from ollama import Message, Options
from ollama._types import ChatRequest

from support.loopback import Response
from support.script import halves, require, scripted
from thinkact.core.messages import Call

USAGE = {"prompt_eval_count": 10, "prompt_eval_cached_count": 4, "eval_count": 5}
_SERVER_ONLY = {"truncate", "shift", "tool_call_id"}  # in its api/types.go, but not in the client


def ollama_server(serve, *replies, show=None):
    """Like `chat_server`. `show` is the answer at /api/show, which is missing without it."""

    def answer(parts, turn, body):
        return chat(parts, stream=body.get("stream", True))

    def serve_with_show(handle):
        return serve(lambda one: show if show and one.path.endswith("/api/show") else handle(one))

    return scripted(serve_with_show, replies, path="/api/chat", check=_check, answer=answer)


def described(parameters=70e9, window=131072, capabilities=("completion", "tools"), **fields):
    info = {"general.architecture": "llama", "llama.context_length": window}
    info["general.parameter_count"] = int(parameters)
    return {"capabilities": list(capabilities), "model_info": info, **fields}


def chat(parts, reason="stop", *, stream=False, thinking=""):
    text = "".join(part for part in parts if isinstance(part, str))
    calls = [
        {"function": {"name": part.name, "arguments": part.args}}
        for part in parts
        if isinstance(part, Call)
    ]
    ending = {"done": True, "done_reason": reason, **USAGE}
    if not stream:
        return Response(said(content=text, thinking=thinking, tool_calls=calls) | ending)
    return lines(
        *(said(thinking=piece) for piece in halves(thinking)),
        *(said(content=piece) for piece in halves(text)),
        *(said(tool_calls=[call]) for call in calls),
        said() | ending,
    )


def said(**fields):
    return {"model": "m", "message": {"role": "assistant", "content": "", **fields}, "done": False}


def lines(*values):
    body = tuple(f"{json.dumps(value)}\n" for value in values)
    return Response(body, content_type="application/x-ndjson")


def _check(request):
    body = request.json
    ChatRequest.model_validate(body)
    _check_names(body, ChatRequest)
    _check_names(body["options"], Options)
    for message in body["messages"]:
        Message.model_validate(message | {"images": [{"value": i} for i in _images(message)]})
        _check_names(message, Message)


def _images(message):
    images = message.get("images", ())
    require(not any(image.startswith("data:") for image in images), "illegal base64 data")
    return images


def _check_names(fields, kind):
    unknown = fields.keys() - kind.model_fields.keys() - _SERVER_ONLY
    require(not unknown, f"{kind.__name__} has no {unknown}")
