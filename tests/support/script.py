"""What the scripted Messages and Responses servers share."""

import itertools
import json

from support.loopback import Response
from support.shared import shared
from thinkact.core.messages import Call


class Rejected(Exception):
    """The real service would answer this request with 400."""


def require(condition, complaint):
    if not condition:
        raise Rejected(complaint)


def scripted(serve, replies, *, path, check, answer):
    """`check(request)` raises `Rejected`, which uses no reply up. `answer(reply, turn, body)`."""
    turns = itertools.count()

    def handle(request):
        if not request.path.endswith(path):
            return failure(404, "not_found_error", f"There is nothing at {request.path}.")
        try:
            check(request)
        except Rejected as complaint:
            return failure(400, "invalid_request_error", str(complaint))
        turn = next(turns)
        reply = replies[min(turn, len(replies) - 1)]
        if callable(reply):
            reply = reply(request)
        if isinstance(reply, Response):
            return reply
        return answer([reply] if isinstance(reply, str | Call) else reply, turn, request.json)

    return serve(handle)


def failure(status, kind, message, **fields):
    return Response(
        {"type": "error", "error": {"type": kind, "message": message, **fields}}, status
    )


def named_event(event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def named_events(events):
    return Response(tuple(map(named_event, events)), content_type="text/event-stream")


def halves(text):
    return filter(None, (text[: len(text) // 2], text[len(text) // 2 :]))


def recorded(name):
    recording = json.loads(shared(f"cases/wire/{name}.json").read_bytes())
    return Response(recording["body"], recording["status"], recording["content_type"])
