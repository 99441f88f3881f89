"""A scripted Chat Completions server."""

import asyncio
import itertools
import json

from support.loopback import Response
from thinkact.core.messages import Call, User
from thinkact.models import Request

USAGE = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}


def chat_server(serve, *replies):
    """Answers with each reply in turn, and then with the last one again. Its `url` is the base URL.

    A reply is text, a `Call`, a list of calls, a `Response`, or a function of the received request
    that returns one of these.
    """
    turns = itertools.count()

    def answer(request):
        turn = next(turns)
        reply = replies[min(turn, len(replies) - 1)]
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, Response):
            return reply
        message = _message(reply, turn)
        finish = "tool_calls" if "tool_calls" in message else "stop"
        if request.json.get("stream"):
            usage = {"choices": [], "usage": USAGE}
            return events(*map(chunk, _deltas(message)), chunk({}, finish), usage, "[DONE]")
        return completion(message, finish)

    return serve(answer)


def completion(message, finish="stop", usage=USAGE):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    return Response({"object": "chat.completion", "choices": [choice], "usage": usage})


def chunk(delta, finish=None):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def event(data):
    return f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


def events(*data):
    return Response(tuple(map(event, data)), content_type="text/event-stream")


def error(status, message, headers=None, **fields):
    return Response({"error": {"message": message, **fields}}, status, headers=headers or {})


def ask(model, *messages, listener=None, **request):
    """One call to a model, with no agent around it to retry or to correct anything."""
    return asyncio.run(model.reply(Request(list(messages or [User("q")]), **request), listener))


def _message(reply, turn):
    if isinstance(reply, str):
        return {"content": reply}
    calls = [
        {
            "id": call.id or f"call_{turn}_{position}",
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.args)},
        }
        for position, call in enumerate([reply] if isinstance(reply, Call) else reply)
    ]
    return {"content": None, "tool_calls": calls}


def _deltas(message):
    yield {"role": "assistant", "content": ""}
    for piece in _halves(message["content"] or ""):
        yield {"content": piece}
    for index, call in enumerate(message.get("tool_calls", ())):
        function = call["function"]
        yield {"tool_calls": [{**call, "index": index, "function": {"name": function["name"]}}]}
        for piece in _halves(function["arguments"]):
            yield {"tool_calls": [{"index": index, "function": {"arguments": piece}}]}


def _halves(text):
    return filter(None, (text[: len(text) // 2], text[len(text) // 2 :]))
