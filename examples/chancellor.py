"""A question that takes two look-ups in Wikipedia: the second depends on the first."""

from thinkact import Agent
from thinkact.tools import wikipedia

agent = Agent(tools=wikipedia(), verbose=True)
print(agent.run("Who was the chancellor of Germany before the current one?").answer)
