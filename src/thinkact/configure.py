"""Reads the arguments of `Agent`, each of which can be given in several ways."""

import os
from collections.abc import Iterable, Iterator, Sequence
from types import FunctionType
from typing import Any

from thinkact.core.errors import UsageError
from thinkact.core.history import Instructions, MessageLike, read_messages
from thinkact.core.messages import Message, System
from thinkact.core.tool import Tool, Toolset, tool
from thinkact.core.toolbox import Toolbox
from thinkact.models.base import Model
from thinkact.models.resolve import resolve_model
from thinkact.runtime.hooks import Hooks


def models(given: str | Model | Sequence[str | Model] | None) -> tuple[Model, ...]:
    given = given or os.environ.get("THINKACT_MODEL") or "local"
    chain = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    return tuple(map(resolve_model, chain))


def tools(given: Iterable[Any]) -> tuple[Toolbox, list[Toolset]]:
    found = list(_each_tool(given))
    toolsets = [each for each in found if isinstance(each, Toolset)]
    toolbox = Toolbox(each for each in found if isinstance(each, Tool))
    for each in toolbox:
        toolbox.spec(each)  # a tool that cannot be described fails here, not in the first run
    return toolbox, toolsets


def instructions(
    given: str | Sequence[MessageLike | str] | Instructions | None,
) -> tuple[str, Sequence[Message], Sequence[Message]]:
    """The system text, the other messages before the history, and those after the task."""
    if not isinstance(given, Instructions):
        given = Instructions(given or ())
    before = read_messages(_listed(given.before), text_as=System)
    system = "\n\n".join(message.content for message in before if isinstance(message, System))
    others = [message for message in before if not isinstance(message, System)]
    return system, others, read_messages(_listed(given.after))


def hooks(given: Hooks | Sequence[Hooks] | None) -> tuple[Hooks, ...]:
    listed = tuple(given) if isinstance(given, list | tuple) else (given,) if given else ()
    if not all(isinstance(each, Hooks) for each in listed):
        raise UsageError("hooks takes Hooks(before_tool=..., ...), or a list of them.")
    return listed


def _each_tool(given: Any) -> Iterator[Tool | Toolset]:
    if not isinstance(given, Tool | Toolset | FunctionType | list | tuple):
        from thinkact.tools.foreign import adopt  # slow to import, with all the built-in tools

        given = adopt(given)
    if isinstance(given, Tool | Toolset):
        yield given
    elif isinstance(given, Iterable) and not isinstance(given, str) and not callable(given):
        for each in given:
            yield from _each_tool(each)
    elif getattr(given, "__module__", "").startswith("thinkact.tools"):
        raise UsageError(f"Call {given.__name__} to get the tool: tools=[{given.__name__}()].")
    else:
        yield tool(given)


def _listed(given: Sequence[MessageLike | str]) -> Sequence[MessageLike | str]:
    return [given] if isinstance(given, str) else given
