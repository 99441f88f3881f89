"""OpenAI's Agents SDK on Chat Completions. Its default is the Responses API."""

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool, set_tracing_disabled
from harness import KEY, MODEL, NO_LIMIT, URL, add, measure
from openai import AsyncOpenAI

set_tracing_disabled(True)
model = OpenAIChatCompletionsModel(MODEL, AsyncOpenAI(base_url=URL, api_key=KEY))
agent = Agent(name="Assistant", model=model, tools=[function_tool(add)])


async def run(task):
    return (await Runner.run(agent, task, max_turns=NO_LIMIT)).final_output


measure(run)
