"""The model writes Python, and the sandbox runs it."""

from thinkact import Agent
from thinkact.tools import python

agent = Agent(tools=[python()], verbose=True)
print(agent.run("What are the first 20 Fibonacci numbers?").answer)
