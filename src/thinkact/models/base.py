"""What the runtime asks of a model. An adapter knows one wire format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, TypedDict, Unpack

from msgspec import structs

from thinkact.core.codec import Json
from thinkact.core.errors import ModelError, UsageError
from thinkact.core.messages import Assistant, Message, Observation
from thinkact.core.toolbox import ToolSpec
from thinkact.core.usage import Price, Tokens, listing

ASSUMED_WINDOW = 128_000  # for a model that nobody lists, until its server says otherwise
SMALL_UP_TO = 9.5e9  # parameters
SMALL_REPLY = 2048  # tokens; a small model that goes on is in a loop, and would fill its window
UNSEEN = "[This result has an image, which you cannot see.]"

Listener = Callable[[Literal["text", "thought"], str], None]
"""Hears each piece of a reply as it is written."""


@dataclass(slots=True)
class Request:
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    tool_choice: Literal["auto", "none"] = "auto"
    stop: Sequence[str] = ()
    """A saving, not a promise: the caller cuts the text itself where a server will not."""
    temperature: float | None = None
    """What the caller would like. The user's own setting on the model wins."""
    max_tokens: int | None = None
    """Likewise."""
    schema: Json | None = None
    """The JSON that the reply should be, for a server that can enforce it. Never with `tools`."""
    grammar: str | None = None
    """The GBNF that the reply should follow, likewise."""
    shared: int = 0
    """How many of the first messages are the same in every run of this agent."""
    memo: dict[Any, Any] = field(default_factory=dict)
    """Lasts from one request of a conversation to the next, so each message is encoded once."""

    @property
    def settings(self) -> Json:
        """What the journal keeps, beside the messages."""
        return {
            "tools": self.tools,
            "tool_choice": self.tool_choice,
            "stop": self.stop,
            "temperature": self.temperature,
            "max_tokens": self.max_tokens,
            "schema": self.schema,
        }

    def without_images(self, model: "Model") -> "Request":
        """For a model that reads only text. A tool's image becomes a note; a user's is an error."""

        def as_text(message: Message) -> Message:
            if not getattr(message, "images", ()):
                return message
            # The text and code protocols send a tool's result as a user's turn, with this label.
            if not (isinstance(message, Observation) or message.content.startswith("Observation:")):
                raise ModelError(f"{model} reads only text. For images, use a model with vision.")
            return structs.replace(message, content=f"{message.content}\n{UNSEEN}", images=())

        return replace(self, messages=[as_text(message) for message in self.messages])


@dataclass(slots=True)
class Reply:
    message: Assistant
    tokens: Tokens | None = None
    """`None` if the server did not say."""
    cut_off: bool = False
    """Whether the output limit ended it."""


class ModelOptions(TypedDict, total=False):
    temperature: float
    top_p: float
    max_tokens: int
    seed: int
    context_window: int
    small: bool
    """Whether the model needs the text protocol and its aids. Unset, thinkact finds out."""
    price: Price
    extra: Json
    """More fields for the body of each request, such as `reasoning_effort`."""


@dataclass
class Learned:
    """What a server has shown about a model, by its errors or its own description."""

    quirks: set[str] = field(default_factory=set)
    server: str = ""
    """What it calls itself."""
    described: bool = False
    """Whether it has been asked about the model."""
    window: int | None = None
    small: bool = False
    refuses_tools: bool = False
    refuses_images: bool = False


class Model(ABC):
    provider: ClassVar[str]
    """The prefix of the model string."""

    def __init__(self, name: str, **options: Unpack[ModelOptions]) -> None:
        if unknown := options.keys() - ModelOptions.__annotations__.keys():
            raise UsageError(
                f"{type(self).__name__} has no option {min(unknown)!r}. "
                "To send it to the server as it is, put it in extra={...}."
            )
        self.name = name
        self.options = options
        self.learned = Learned()

    def __str__(self) -> str:
        return f"{self.provider}:{self.name}"

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"

    @abstractmethod
    async def reply(self, request: Request, listener: Listener | None = None) -> Reply:
        """One try. Raises a `ModelError` of the kind that tells the runtime what to do next."""

    async def prepare(self) -> None:  # noqa: B027  (most models need none)
        """Set-up, such as loading weights. Awaited before every call, so quick once it is done."""

    @property
    def small(self) -> bool:
        return self.options.get("small", self.learned.small)

    @property
    def price(self) -> Price | None:
        return self.options.get("price")

    @property
    def stated_window(self) -> int | None:
        """The context window in tokens, if the user or the server has given it."""
        stated = self.options.get("context_window"), self.learned.window
        return min(filter(None, stated), default=None)

    @property
    def window(self) -> int:
        """The context window in tokens. This may load the price list, so ask only when needed."""
        if stated := self.stated_window:
            return stated
        return getattr(listing(self.provider, self.name), "context_window", 0) or ASSUMED_WINDOW
