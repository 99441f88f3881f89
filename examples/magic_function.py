"""A plain function as a tool, and a second question that needs the first."""

from thinkact import Agent


def magic_function(i: int) -> int:
    """Apply a magic function to an input."""
    return i + 2


agent = Agent(tools=[magic_function], verbose=True)
result = agent.run("What is the value of magic_function(3)?")
print(result.answer)
print(agent.run("Pardon?", history=result.messages).answer)
