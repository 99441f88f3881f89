"""A team of peers."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Self

from thinkact.agent import Agent
from thinkact.core.errors import UsageError
from thinkact.core.limits import Limits
from thinkact.runtime.hooks import Hooks
from thinkact.stores import Store
from thinkact.strategies.handoffs import Handoffs, handoff

Member = Agent[Any] | str
Edges = Mapping[Member, Iterable[Member]] | Iterable[tuple[Member, Member]]
_OF_MEMBERS = {"model", "tools", "instructions", "strategy", "protocol"}


class Network(Agent[Any]):
    """Agents that hand the conversation to each other. The first one starts."""

    def __init__(
        self,
        *agents: Agent[Any],
        edges: Edges | None = None,
        name: str = "network",
        description: str = "",
        limits: Limits | None = None,
        store: str | os.PathLike[str] | Store | None = None,
        hooks: Hooks | Sequence[Hooks] | None = None,
        verbose: bool = False,
    ) -> None:
        """`edges` says who may hand to whom, as pairs or a mapping. Unset, anyone may to anyone."""
        if not agents or not all(isinstance(agent, Agent) for agent in agents):
            raise UsageError("A network is made of agents: Network(first, second).")
        roles = {agent.name: agent.role for agent in agents}
        if len(roles) < len(agents):
            raise UsageError("Each agent in a network needs a name of its own: Agent(name=...).")
        self.agents, self.edges = agents, _read_edges(edges, list(roles))
        tools = {agent.name: handoff(agent.name, agent.description) for agent in agents}
        first, *others = (agent._arguments["output"] for agent in agents)
        super().__init__(
            agents[0].role.models,
            name=name,
            description=description,
            strategy=Handoffs(roles, tools, self.edges),
            output=first if all(other == first for other in others) else str,
            limits=limits,
            store=store or agents[0].store,
            hooks=hooks,
            verbose=verbose,
        )

    def replace(self, **changes: Any) -> Self:
        """A change of model, tools, instructions, strategy or protocol is made to every agent."""
        theirs = {key: changes.pop(key) for key in _OF_MEMBERS & changes.keys()}
        ours = {
            key: self._arguments[key]
            for key in ("name", "description", "limits", "hooks", "verbose")
        }
        agents = (agent.replace(**theirs) for agent in self.agents)
        return type(self)(*agents, **{"edges": self.edges, "store": self.store, **ours, **changes})


def _read_edges(edges: Edges | None, names: list[str]) -> dict[str, list[str]]:
    if edges is None:
        return {sender: [name for name in names if name != sender] for sender in names}
    if isinstance(edges, Mapping):
        edges = [(sender, receiver) for sender, to in edges.items() for receiver in to]
    ways: dict[str, list[str]] = {name: [] for name in names}
    for pair in edges:
        sender, receiver = (end if isinstance(end, str) else end.name for end in pair)
        if unknown := {sender, receiver} - ways.keys():
            raise UsageError(f"An edge names {min(unknown)!r}. The agents are: {', '.join(names)}.")
        ways[sender].append(receiver)
    return ways
