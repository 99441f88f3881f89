"""One tool's result feeds the next: search, then Python. Needs TAVILY_API_KEY."""

from thinkact import Agent
from thinkact.tools import python, web_search

agent = Agent(tools=[web_search(), python()], verbose=True)
task = "How much is 100 US dollars in euros? Search for the rate, then work it out in Python."
print(agent.run(task).answer)
