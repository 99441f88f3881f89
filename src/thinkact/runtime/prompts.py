"""What a model call is made from, and how its reply is read."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Protocol

from msgspec import structs

from thinkact.core.errors import Overflow
from thinkact.core.messages import Assistant
from thinkact.models.base import Listener, Model, Reply, Request

EMPTY = "Your reply was empty."
CUT_OFF = "Your reply was cut off by the output limit. Write a shorter one."


class Prompt(ABC):
    """It is composed anew for each try, which may go to another model or have less room."""

    @abstractmethod
    async def request(self, model: Model) -> Request: ...

    @abstractmethod
    def read(self, reply: Reply) -> Assistant:
        """The journal keeps this reading, so a later release cannot read an old reply otherwise."""

    def listener(self, hear: Listener) -> Listener:
        return hear

    def shrink(self, overflow: Overflow) -> bool:
        """Makes the next request smaller, if it can."""
        return False


class Follower(Protocol):
    """Acts on a reply's text while it is being written."""

    def feed(self, text: str) -> None: ...

    def restart(self) -> None:
        """The text so far came from a try that failed."""


@dataclass
class PlainPrompt(Prompt):
    """Asks for text, with no tools."""

    fixed: Request

    async def request(self, model: Model) -> Request:
        return replace(self.fixed, messages=list(self.fixed.messages))

    def read(self, reply: Reply) -> Assistant:
        message = reply.message
        ends = [message.content.find(stop) for stop in self.fixed.stop if stop in message.content]
        text = message.content[: min(ends, default=None)]
        if reply.cut_off and not ends:
            problem = CUT_OFF
        elif message.calls and not text.strip():
            problem = "No tool can be called here. Reply with text."
        else:
            problem = message.problem or ("" if text.strip() else EMPTY)
        return Assistant(text, reasoning=message.reasoning, problem=problem)


def unreadable(message: Assistant, problem: str) -> Assistant:
    """The reply with no answer and no calls left in it, so that nothing can take it for either."""
    written = message.written or message.content
    return structs.replace(
        message, content="", calls=(), native=None, written=written, problem=problem
    )
