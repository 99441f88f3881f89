"""Calls tools as a model would, through an agent."""

from thinkact import Agent, Limits
from thinkact.testing import ScriptedModel


def observations(tools, *steps):
    """What came of each call. A step is a call, or a list of calls made at once."""
    agent = Agent(ScriptedModel(*steps, "done"), tools=tools, limits=Limits(steps=len(steps) + 1))
    return [seen for step in agent.run("q").steps for seen in step.observations]


def observe(tools, *steps):
    """What the model reads after each call."""
    return [seen.content for seen in observations(tools, *steps)]
