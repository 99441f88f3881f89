"""One peer on its default prompts, in its own environment. It talks in lines of JSON.

It is sent its settings, then one question after another, and sends an outcome for each. Where it is
given no domain it has one tool, `search`, which the parent answers: every agent gets the same text.
"""

import importlib
import json
import sys
import threading
import time

import openai

STEPS = 10
SAMPLING = {"temperature": 0, "max_tokens": 256}
PARENT = sys.stdout
ONE_AT_A_TIME = threading.Lock()


def langchain(tools, url, key, client):
    from langchain.agents import create_agent
    from langchain.agents.middleware import ModelCallLimitMiddleware, ToolRetryMiddleware
    from langchain_core.tools import tool
    from langchain_openai import ChatOpenAI

    model = ChatOpenAI(model="local", base_url=url, api_key=key, http_client=client, **SAMPLING)
    middleware = [
        ModelCallLimitMiddleware(run_limit=STEPS),
        ToolRetryMiddleware(max_retries=0),  # the model sees a tool's error, as with the others
    ]
    tools = [tool(function, parse_docstring=True) for function in tools]
    agent = create_agent(model, tools, middleware=middleware)

    def run(question):
        last = agent.invoke({"messages": [("user", question)]})["messages"][-1]
        return last.text if last.usage_metadata else None  # else it is the notice of the limit

    return run


def smolagents(tools, url, key, client):
    from smolagents import CodeAgent, LogLevel, OpenAIModel, tool

    options = {"api_base": url, "api_key": key, "client_kwargs": {"http_client": client}}
    model, tools = OpenAIModel("local", **options, **SAMPLING), list(map(tool, tools))

    def run(question):
        agent = CodeAgent(tools, model, max_steps=STEPS, verbosity_level=LogLevel.OFF)
        return str(agent.run(question))

    return run


def search(query: str) -> str:
    with ONE_AT_A_TIME:  # LangChain runs a step's calls in threads
        return json.loads(ask({"search": query}))


def ask(message):
    print(json.dumps(message), file=PARENT, flush=True)
    return sys.stdin.readline()


def main():
    sys.stdout = sys.stderr  # what a library prints is not for the parent
    settings = json.loads(input())
    exchanges = []

    def record(response):
        if response.is_success:
            exchanges.append((json.loads(response.request.content), json.loads(response.read())))

    if settings["domain"]:
        tools = importlib.import_module(f"tasks.{settings['domain']}").TOOLS
    else:
        search.__doc__, tools = settings["search"], [search]
    client = openai.DefaultHttpxClient(event_hooks={"response": [record]}, trust_env=False)
    run = globals()[settings["peer"]](tools, settings["url"], settings["key"], client)
    outcome = {}
    while line := ask(outcome):
        exchanges.clear()
        started = time.perf_counter()
        try:
            outcome = {"answer": run(json.loads(line))}
        except Exception as error:
            outcome = {"answer": None, "error": repr(error)}
        outcome |= {"seconds": time.perf_counter() - started} | summary(exchanges)


def summary(exchanges):
    timings = [reply["timings"] for _, reply in exchanges]
    return {
        "anew": sum(timing["prompt_n"] for timing in timings),
        "cached": sum(timing["cache_n"] for timing in timings),
        "written": sum(timing["predicted_n"] for timing in timings),
        "transcript": [
            message
            for request, reply in exchanges[-1:]
            for message in (*request["messages"], reply["choices"][0]["message"])
        ],
    }


if __name__ == "__main__":
    main()
