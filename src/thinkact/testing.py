"""For testing your own agents, with no model and no network."""

import inspect
import re
from collections.abc import Callable, Sequence
from typing import Any, Unpack

from thinkact.core.errors import ModelError
from thinkact.core.messages import Assistant, Call
from thinkact.core.usage import Price
from thinkact.models.base import Listener, Model, ModelOptions, Reply, Request

Scripted = str | Call | Sequence[Call] | Assistant | Reply | Exception


def call(tool: str, /, **args: Any) -> Call:
    return Call(tool, args)


class ScriptedModel(Model):
    """Gives its replies in order. One that is a function, sync or async, is given the request.

    A function in last place answers every request from then on.
    """

    provider = "scripted"

    def __init__(
        self, *replies: Scripted | Callable[[Request], Any], **options: Unpack[ModelOptions]
    ) -> None:
        options.setdefault("price", Price(0, 0))
        super().__init__("model", **options)
        self.replies = replies
        self.requests: list[Request] = []
        """What it has been sent."""

    async def reply(self, request: Request, listener: Listener | None = None) -> Reply:
        self.requests.append(request)
        count = len(self.replies)
        if len(self.requests) > count and not (count and callable(self.replies[-1])):
            raise ModelError(f"The script has {count} replies, and the agent asked for another.")
        scripted = self.replies[min(len(self.requests), count) - 1]
        produced = scripted(request) if callable(scripted) else scripted
        reply = _as_reply(await produced if inspect.isawaitable(produced) else produced)
        if listener:
            for word in re.findall(r"\S+\s*|\s+", reply.message.content):
                listener("text", word)
        return reply


def _as_reply(scripted: Scripted) -> Reply:
    match scripted:
        case Exception():
            raise scripted
        case Reply():
            return scripted
        case Assistant():
            return Reply(scripted)
        case str():
            return Reply(Assistant(scripted))
        case Call():
            return Reply(Assistant(calls=(scripted,)))
    return Reply(Assistant(calls=tuple(scripted)))
