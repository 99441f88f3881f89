"""For testing your own agents, with no model and no network."""

import re
from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from thinkact.agent import Agent
from thinkact.core.errors import Diverged, ModelError
from thinkact.core.messages import Assistant, Call
from thinkact.core.results import Answer, Result, RunFailed
from thinkact.core.usage import Price
from thinkact.models.base import Listener, Model, ModelOptions, Reply, Request
from thinkact.runtime import background
from thinkact.runtime.hooks import resolved
from thinkact.stores import format

Scripted = str | Call | Sequence[Call] | Assistant | Reply | Exception


def call(tool: str, /, **args: Any) -> Call:
    return Call(tool, args)


def export(result: Result[Any], path: str | PathLike[str]) -> None:
    """Writes a run to a file that `replay` reads, as `thinkact export` does."""
    Path(path).write_bytes(format.export(result.events))


def replay(agent: Agent[Answer], run: str | PathLike[str] | Result[Any]) -> Result[Answer]:
    """Runs the agent's code against an exported run, calling no model and no tool.

    Raises `AssertionError`, saying where, if the code takes another path or ends otherwise.
    """
    if isinstance(run, Result):
        rows = run.events
    else:
        rows = format.read_export(Path(run).read_bytes(), str(run))
    try:
        with agent.driver() as driver:
            return background.wait_for(driver.replay(rows))
    except (RunFailed, Diverged) as error:
        raise AssertionError(str(error)) from error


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
        reply = _as_reply(await resolved(produced))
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
