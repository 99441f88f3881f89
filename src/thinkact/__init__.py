"""ReAct agents: a model thinks, calls a tool, reads the result and repeats until it can answer."""

from typing import TYPE_CHECKING

from thinkact.core import events
from thinkact.core.context import Context
from thinkact.core.errors import (
    Diverged,
    Refuse,
    RunBusy,
    RunNotFound,
    SetupError,
    StoreError,
    ThinkactError,
    ToolError,
    UsageError,
)
from thinkact.core.extras import on_first_use
from thinkact.core.history import Instructions
from thinkact.core.limits import Limits
from thinkact.core.messages import Assistant, Call, Image, Message, Observation, System, User
from thinkact.core.results import Completed, Finished, Pending, Result, RunFailed, Step
from thinkact.core.tool import Tool, Toolset, tool
from thinkact.core.usage import Usage

if TYPE_CHECKING:
    from thinkact.agent import Agent
    from thinkact.network import Network
    from thinkact.runtime.hooks import Hooks
    from thinkact.runtime.run import Run

__all__ = [
    "Agent",
    "Assistant",
    "Call",
    "Completed",
    "Context",
    "Diverged",
    "Finished",
    "Hooks",
    "Image",
    "Instructions",
    "Limits",
    "Message",
    "Network",
    "Observation",
    "Pending",
    "Refuse",
    "Result",
    "Run",
    "RunBusy",
    "RunFailed",
    "RunNotFound",
    "SetupError",
    "Step",
    "StoreError",
    "System",
    "ThinkactError",
    "Tool",
    "ToolError",
    "Toolset",
    "Usage",
    "UsageError",
    "User",
    "events",
    "tool",
]

# `thinkact --help` and the process that runs a SQL query do without the runtime.
_MODULES = {"Agent": "agent", "Hooks": "runtime.hooks", "Network": "network", "Run": "runtime.run"}

if not TYPE_CHECKING:  # or a checker would let any misspelt name pass
    __getattr__ = on_first_use(__name__, _MODULES)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
