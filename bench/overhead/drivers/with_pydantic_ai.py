"""Pydantic AI's Agent on OpenAIChatModel."""

from harness import KEY, MODEL, URL, add, measure
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=URL, api_key=KEY))
agent = Agent(model, tools=[add])


async def run(task):
    return (await agent.run(task, usage_limits=UsageLimits(request_limit=None))).output


measure(run)
