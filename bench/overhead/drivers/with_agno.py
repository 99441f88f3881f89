"""Agno's Agent on OpenAIChat."""

from agno.agent import Agent
from agno.models.openai import OpenAIChat
from harness import KEY, MODEL, URL, add, measure

agent = Agent(model=OpenAIChat(id=MODEL, base_url=URL, api_key=KEY), tools=[add], telemetry=False)


async def run(task):
    return (await agent.arun(task)).content


measure(run)
