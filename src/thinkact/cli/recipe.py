"""Builds an agent from the command's options."""

import json
import os
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from platformdirs import user_data_path

from thinkact.agent import Agent
from thinkact.cli.loading import absolute, load_agent
from thinkact.cli.tool_list import for_later, make_tools
from thinkact.core.errors import UsageError
from thinkact.core.events import RunStarted
from thinkact.stores import MemoryStore, Store, open_store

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
        settled["tools"] = settled["tools"] and for_later(settled["tools"])
        del settled["store"]  # a URL may hold a password
        return {LABEL: json.dumps({name: value for name, value in settled.items() if value})}

    @property
    def store_option(self) -> list[str]:
        """What leads a later command to the same store. A URL may hold a password."""
        if self.store:
            return ["--store", "URL" if "://" in self.store else self.store]
        if self.agent and not isinstance(load_agent(absolute(self.agent)).store, MemoryStore):
            return ["--agent", self.agent]
        return []

    def build(self, **changes: Any) -> Agent[Any]:
        """An option that is given overrides the setting in the agent's file."""
        recipe = self._settled()
        for name in "model", "strategy", "protocol", "instructions":
            if getattr(recipe, name) is not None:
                changes[name] = getattr(recipe, name)
        if recipe.tools is not None:
            changes["tools"] = make_tools(recipe.tools)
        changes.setdefault("store", self.open_store())
        agent = load_agent(recipe.agent).replace(**changes) if recipe.agent else Agent(**changes)
        if self.max_steps:
            return agent.replace(limits=replace(agent.limits, steps=self.max_steps))
        return agent

    def open_store(self) -> Store:
        """The command always keeps runs."""
        own = load_agent(absolute(self.agent)).store if self.agent and not self.store else None
        store = open_store(self.store or own)
        if isinstance(store, MemoryStore) and not self.store:
            return open_store(user_data_path("thinkact") / "runs.db")
        return store

    def _settled(self) -> Self:
        if self.agent:
            return replace(self, agent=absolute(self.agent))
        search = ",web_search" if os.environ.get("TAVILY_API_KEY") else ""
        return replace(
            self,
            model=self.model or os.environ.get("THINKACT_MODEL") or "local",
            tools=DEFAULT_TOOLS + search if self.tools is None else self.tools or "none",
        )
