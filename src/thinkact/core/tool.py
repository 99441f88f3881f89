"""What a tool is, and how a function becomes one."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from types import MethodType
from typing import TYPE_CHECKING, Any, Self, TypedDict, Unpack, overload

from thinkact.core.codec import Json, to_text
from thinkact.core.errors import UsageError
from thinkact.core.schema import type_name

if TYPE_CHECKING:
    from thinkact.core.signature import Signature

Approve = bool | Callable[..., bool | Awaitable[bool]]


@dataclass(frozen=True, eq=False)
class Tool:
    function: Callable[..., Any]
    name: str
    _: KW_ONLY
    description: str | None = None
    """Unset, it comes from the docstring."""
    parameters: Json | None = None
    """A JSON Schema. Unset, it comes from the signature."""
    read_only: bool = False
    """It changes nothing, so it may be repeated or tried out."""
    idempotent: bool = False
    """Doing it twice is the same as doing it once, so it may be repeated after a crash."""
    approve: Approve = False
    """Whether a call waits for a person: always, or when this function of its arguments says so."""
    timeout: float | None = None
    """Seconds, in place of `Limits.tool_seconds`."""
    prepare: Callable[[], Awaitable[object]] | None = None
    """Set-up, awaited before each call and exempt from its time limit."""
    composite: bool = False
    """It acts only through `Context.host`. It has no time limit, and a resume re-enters it."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __get__(self, instance: object, owner: type) -> Self:
        """Lets `@tool` decorate a method."""
        if instance is None:
            return self
        return replace(self, function=MethodType(self.function, instance))

    @cached_property
    def signature(self) -> "Signature":
        from thinkact.core.signature import Signature  # slow to import

        try:
            return Signature(self.function, self.parameters)
        except Exception as error:
            raise UsageError(
                f"The parameters of the tool {self.name!r} cannot be described to a model: "
                f"{str(error).splitlines()[0]} Annotate them with types that JSON can carry."
            ) from error

    @property
    def schema(self) -> Json:
        return self.signature.schema

    @property
    def summary(self) -> str:
        return self.signature.summary if self.description is None else self.description

    @property
    def is_repeatable(self) -> bool:
        return self.read_only or self.idempotent or self.composite

    @cached_property
    def is_async(self) -> bool:
        candidates = self.function, getattr(self.function, "__call__", None)  # noqa: B004
        return any(map(inspect.iscoroutinefunction, candidates))

    @cached_property
    def synopsis(self) -> str:
        """Such as `get_weather(city: str, celsius: bool = True)`."""
        parts = []
        for name, entry in self.schema["properties"].items():
            parts.append(f"{name}: {type_name(entry)}")
            if name not in self.schema.get("required", ()):
                default = entry.get("default") if isinstance(entry, dict) else None
                parts[-1] += f" = {to_text(default) if isinstance(default, str) else default}"
        return f"{self.name}({', '.join(parts)})"


class Toolset(ABC):
    """Tools that are known only once something has been opened or asked, as with an MCP server."""

    @abstractmethod
    async def tools(self) -> Sequence[Tool]:
        """Awaited at the start of every run, so keep the result if it is costly."""


class ToolOptions(TypedDict, total=False):
    description: str
    parameters: Json
    read_only: bool
    idempotent: bool
    approve: Approve
    timeout: float


@overload
def tool(
    fn: Callable[..., Any], *, name: str | None = None, **options: Unpack[ToolOptions]
) -> Tool: ...
@overload
def tool(
    *, name: str | None = None, **options: Unpack[ToolOptions]
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(
    fn: Callable[..., Any] | None = None, *, name: str | None = None, **options: Unpack[ToolOptions]
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Makes a tool of a function, or a changed copy of a tool. See `Tool` for the options."""
    if fn is None:
        return lambda function: tool(function, name=name, **options)
    fn = getattr(fn, "thinkact_tool", fn)  # an agent's
    if isinstance(fn, Tool):
        return replace(fn, name=name or fn.name, **options)
    if not callable(fn):
        raise UsageError(f"{fn!r:.80} is not a tool. Pass a function, or one from thinkact.tools.")
    own_name = getattr(getattr(fn, "func", fn), "__name__", type(fn).__name__)
    return Tool(fn, name or own_name.strip("<>"), **options)
