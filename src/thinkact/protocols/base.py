"""What a protocol is given, and what it does with it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from thinkact.core.messages import Assistant, Message, User
from thinkact.core.tool import Tool
from thinkact.core.toolbox import Toolbox
from thinkact.models.base import Listener, Model, Reply, Request
from thinkact.protocols.output import Output

T = TypeVar("T")
DOUBTED = "This step was set aside, since a value in it seems to be made up."
BEST_EFFORT = (
    "No more tools can be used. Give your best final answer now, from what you have found. "
    "If something is still unknown, say so."
)


@dataclass(frozen=True)
class Choices:
    """The few calls that a small model is to choose from, at one step."""

    question: str
    tools: tuple[Tool, ...]
    may_answer: bool


@dataclass(slots=True)
class Scene:
    """All that the model is to be shown at one step, in this order."""

    instructions: str
    tools: Toolbox
    """All that can be called."""
    offered: tuple[Tool, ...]
    """Those to describe. The same object for as long as it does not change."""
    before: Sequence[Message]
    history: Sequence[Message]
    task: User
    after: Sequence[Message]
    output: Output | None
    """What the answer must fit, unless any text will do."""
    turns: Sequence[Message] = ()
    closing: bool = False
    """Whether to ask for a best effort, with no more tool use."""
    small: bool = False
    cramped: bool = False
    """Whether a small model's window has room for only one example."""
    choices: Choices | None = None
    temperature: float | None = None
    memo: dict[Any, Any] = field(default_factory=dict)
    """Lasts from step to step."""

    def remembered(self, key: object, source: object, make: Callable[[], T]) -> T:
        """`make()`, made again only when `source` is another object."""
        if key not in self.memo or self.memo[key][0] is not source:
            self.memo[key] = source, make()
        made: T = self.memo[key][1]
        return made

    def rendered(
        self,
        key: object,
        messages: Sequence[Message],
        render: Callable[[Message], Sequence[Message]],
    ) -> list[Message]:
        """Each message rendered once, so that a step costs the same however long the run is."""
        output: list[Message]
        done, output = self.memo.get(key) or ([], [])
        if messages[: len(done)] != done:
            done, output = [], []
        for message in messages[len(done) :]:
            output.extend(render(message))
        self.memo[key] = messages, output
        return output


class Protocol(ABC):
    name: ClassVar[str]

    @abstractmethod
    def request(self, scene: Scene) -> Request: ...

    @abstractmethod
    def read(self, reply: Reply, scene: Scene) -> Assistant:
        """Calls, or an answer, or the problem that kept the reply from being either."""

    def own_tools(self, scene: Scene) -> Sequence[Tool]:
        """Tools through which the protocol itself acts."""
        return ()

    def listener(self, hear: Listener) -> Listener:
        """Sorts a reply that is being written into thought and answer."""
        return hear

    @property
    def takes_aids(self) -> bool:
        """Whether its words are ours, so that a small model's `Scene.choices` may be added."""
        return False

    def suited_to(self, model: Model) -> "Protocol":
        return self
