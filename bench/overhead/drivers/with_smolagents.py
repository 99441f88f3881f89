"""smolagents' ToolCallingAgent. It is sync and has state, so each run at once needs its own."""

from harness import KEY, MODEL, NO_LIMIT, URL, add, measure
from smolagents import LogLevel, OpenAIModel, ToolCallingAgent, tool

model, tools = OpenAIModel(model_id=MODEL, api_base=URL, api_key=KEY), [tool(add)]
idle = []  # reused, so that making one is not charged to the steps


def run(task):
    try:
        agent = idle.pop()
    except IndexError:
        agent = ToolCallingAgent(
            tools=tools, model=model, verbosity_level=LogLevel.OFF, max_steps=NO_LIMIT
        )
    answer = str(agent.run(task))
    idle[:] = [agent]
    return answer


measure(run)
