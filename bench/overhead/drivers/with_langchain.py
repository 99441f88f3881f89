"""LangChain's create_agent on ChatOpenAI."""

from harness import KEY, MODEL, URL, add, measure
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

agent = create_agent(ChatOpenAI(model=MODEL, base_url=URL, api_key=KEY), tools=[add])


async def run(task):
    state = await agent.ainvoke({"messages": [{"role": "user", "content": task}]})
    return state["messages"][-1].content


measure(run)
