"""Builds an agent from the command's options."""

import contextlib
import functools
import importlib.util
import json
import os
import re
import sys
import traceback
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

from platformdirs import user_data_path

from thinkact import tools as built_in
from thinkact.agent import Agent
from thinkact.core.errors import ThinkactError, UsageError
from thinkact.core.events import RunStarted
from thinkact.stores import MemoryStore, Store, open_store

_NEED_A_PLACE = "sql", "documents", "files", "shell", "mcp"
LABEL = "command"
DEFAULT_TOOLS = "python,calculator,wikipedia"


@dataclass(frozen=True)
class Recipe:
    agent: str | None = None
    model: str | None = None
    tools: str | None = None
    strategy: str | None = None
    protocol: str | None = None
    instructions: str | None = None
    max_steps: int | None = None
    store: str | None = None

    @classmethod
    def of_run(cls, run: RunStarted, given: Self) -> Self:
        """The options that the run was started with, under those that are `given` now."""
        if LABEL not in run.labels and not given.agent:
            raise UsageError(
                f"Run {run.id!r} was started from Python. Name its agent: --agent FILE.py:NAME."
            )
        earlier = json.loads(run.labels.get(LABEL, "{}"))
        return cls(**earlier | {name: value for name, value in asdict(given).items() if value})

    @property
    def labels(self) -> dict[str, str]:
        """What a later command needs to build the same agent, from any folder."""
        settled = asdict(self._settled())
        settled["tools"] = settled["tools"] and _for_later(settled["tools"])
        del settled["store"]  # a URL may hold a password
        return {LABEL: json.dumps({name: value for name, value in settled.items() if value})}

    def build(self, **changes: Any) -> Agent[Any]:
        """An option that is given overrides the setting in the agent's file."""
        recipe = self._settled()
        for name in "model", "strategy", "protocol", "instructions":
            if getattr(recipe, name) is not None:
                changes[name] = getattr(recipe, name)
        if recipe.tools is not None:
            changes["tools"] = _tools(recipe.tools)
        changes.setdefault("store", self.open_store())
        agent = load_agent(recipe.agent).replace(**changes) if recipe.agent else Agent(**changes)
        if self.max_steps:
            return agent.replace(limits=replace(agent.limits, steps=self.max_steps))
        return agent

    def open_store(self) -> Store:
        """The command always keeps runs."""
        own = load_agent(_absolute(self.agent)).store if self.agent and not self.store else None
        store = open_store(self.store or own)
        if isinstance(store, MemoryStore) and not self.store:
            return open_store(user_data_path("thinkact") / "runs.db")
        return store

    def _settled(self) -> Self:
        if self.agent:
            return replace(self, agent=_absolute(self.agent))
        search = ",web_search" if os.environ.get("TAVILY_API_KEY") else ""
        return replace(
            self,
            model=self.model or os.environ.get("THINKACT_MODEL") or "local",
            tools=DEFAULT_TOOLS + search if self.tools is None else self.tools or "none",
        )


def _absolute(reference: str) -> str:
    return str(Path(reference).expanduser().absolute())


@functools.cache
def load_agent(reference: str) -> Agent[Any]:
    found = load(reference, default_name="agent")
    if not isinstance(found, Agent):
        raise UsageError(f"{reference} is a {type(found).__name__}, not an Agent.")
    return found


def load(reference: str, default_name: str) -> Any:
    """The object that FILE.py:NAME refers to."""
    file, name = (reference, "") if reference.endswith(".py") else reference.rpartition(":")[::2]
    path, name = Path(file).expanduser(), name or default_name
    if not path.is_file():
        raise UsageError(f"There is no file {file or reference!r}. Give it as FILE.py:NAME.")
    sys.path.insert(0, str(path.resolve().parent))  # as Python does for a script
    specification = importlib.util.spec_from_file_location(f"_thinkact_{path.stem}", path)
    if not (specification and specification.loader):
        raise UsageError(f"{path} is not a Python file. Give it as FILE.py:NAME.")
    module = sys.modules[specification.name] = importlib.util.module_from_spec(specification)
    try:
        with contextlib.redirect_stdout(sys.stderr):  # stdout is for the answer alone
            specification.loader.exec_module(module)
    except ThinkactError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}" for frame in frames if frame.filename == module.__file__]
        raise UsageError(f"{path}{''.join(lines[-1:])}: {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        agents = [key for key, value in vars(module).items() if isinstance(value, Agent)]
        raise UsageError(f"{path} defines no {name!r}. Its agents: {', '.join(agents) or 'none'}.")
    return getattr(module, name)


def _tools(listed: str) -> list[Any]:
    entries = dict.fromkeys(entry.strip() for entry in listed.split(","))
    return [_tool(entry) for entry in entries if entry.lower() not in ("", "none")]


def _tool(entry: str) -> Any:
    name, argument = _split(entry)
    if name not in built_in.__all__:
        raise UsageError(f"There is no tool {name!r}. Use any of: {', '.join(built_in.__all__)}.")
    make, arguments = getattr(built_in, name), [argument] if argument else []
    if name in _NEED_A_PLACE and not argument:
        raise UsageError(f"{name} needs to know where to work: --tools {name}=PATH")
    if argument and name not in (*_NEED_A_PLACE, "wikipedia"):
        raise UsageError(f"{name} takes no argument here: --tools {name}")
    return make(*arguments)


def _split(entry: str) -> tuple[str, str]:
    """`sql=data.csv`, or `sql:data.csv`."""
    name, argument, *_ = *re.split("[=:]", entry, maxsplit=1), ""
    return name.strip().lower().replace("-", "_"), argument.strip()


def _for_later(tools: str) -> str:
    """With paths that hold in any folder. A URL or a command may hold a secret, and is left out."""
    kept = []
    for name, argument in map(_split, tools.split(",")):
        if name in _NEED_A_PLACE:
            argument = _absolute(argument) if Path(argument).expanduser().exists() else ""
        kept.append(f"{name}={argument}" if argument else name)
    return ",".join(kept)
