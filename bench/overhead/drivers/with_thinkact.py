"""thinkact, with its defaults but for the step limit."""

from harness import MODEL, NO_LIMIT, add, measure

from thinkact import Agent, Limits

agent = Agent(f"openai:{MODEL}", tools=[add], limits=Limits(steps=NO_LIMIT))


async def run(task):
    return (await agent.arun(task)).answer


measure(run)
