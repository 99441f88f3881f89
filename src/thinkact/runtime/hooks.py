"""The user's say before and after each effect."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from thinkact.core.codec import Json
from thinkact.core.context import Context
from thinkact.core.events import Event
from thinkact.core.messages import Assistant, Call, Observation
from thinkact.models.base import Request

T = TypeVar("T")
Change: TypeAlias = Awaitable[T | None] | T | None


@dataclass(frozen=True, kw_only=True)
class Hooks:
    """Each may return a replacement, return `None` to change nothing, or raise `Refuse`.

    They cover sub-agents too, and act before anything is recorded, so never again on a resume.
    """

    before_model: Callable[[Request, Context[Any]], Change[Request]] | None = None
    after_model: Callable[[Assistant, Context[Any]], Change[Assistant | str]] | None = None
    before_tool: Callable[[Call, Context[Any]], Change[Json]] | None = None
    """May return other arguments."""
    after_tool: Callable[[Call, Observation, Context[Any]], Change[Any]] | None = None
    """May return another result."""
    on_event: Callable[[Event], object] | None = None
    """Only watches, and is not awaited."""


async def resolved(value: object) -> Any:
    """Lets users pass a plain function or an async one."""
    return await value if inspect.isawaitable(value) else value
