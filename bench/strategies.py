"""react, llm-compiler and rewoo on eight independent 200 ms tools, with a scripted model.

The model takes 300 ms to begin, and then writes at once or at 100 tokens a second. Tokens are
counted as a quarter of the bytes of each Chat Completions request, which goes over HTTP.
"""

import asyncio
import functools
import json
import math
import statistics
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.chat import chunk, event
from support.loopback import Response, serving
from thinkact import Agent, tool
from thinkact.models import OpenAIChat

SUBJECTS = "weather", "traffic", "news", "prices", "flights", "hotels", "events", "museums"


def lookup(subject):
    async def get(city: str) -> str:
        await asyncio.sleep(0.2)
        return f"The {subject} report for {city}: nothing is out of the ordinary today."

    return tool(get, name=f"get_{subject}", description=f"Get today's {subject} report for a city.")


def deltas(request):
    messages = request["messages"]
    done = sum(message["role"] == "tool" for message in messages)
    if "tools" in request and done < len(SUBJECTS):
        function = {"name": f"get_{SUBJECTS[done]}", "arguments": '{"city": "Riga"}'}
        return [{"tool_calls": [{"index": 0, "id": f"call_{done}", "function": function}]}]
    if "#E1 = " in messages[-1]["content"]:
        lines = (f'#E{n} = get_{s}(city="Riga")\n' for n, s in enumerate(SUBJECTS, 1))
        return [{"content": line} for line in lines]
    return [{"content": "Final Answer: All is as usual."}]


def model(rate, request):
    def stream():
        time.sleep(0.3)
        for delta in deltas(request.json):
            written = delta.get("content") or json.dumps(delta["tool_calls"][0]["function"])
            time.sleep(len(written) / 4 / rate)
            yield event(chunk(delta))
        yield event(chunk({}, "stop") | {"usage": {"prompt_tokens": len(request.body) // 4}})
        yield event("[DONE]")

    return Response(stream(), content_type="text/event-stream")


def measure(rate):
    print(f"Writing {rate} tokens a second")
    with serving(functools.partial(model, rate)) as server:
        chat = OpenAIChat("scripted", base_url=server.url, stream=True)
        for strategy in "react", "llm-compiler", "rewoo":
            agent, seconds = Agent(chat, map(lookup, SUBJECTS), strategy=strategy), []
            for _ in range(3):
                started = time.perf_counter()
                result = agent.run("Get all eight reports for Riga.")
                seconds.append(time.perf_counter() - started)
            calls = sum(len(step.calls) for step in result.steps)
            assert (result.status, calls) == ("done", len(SUBJECTS))
            tokens = result.usage.input_tokens
            print(f"{strategy:14}{statistics.median(seconds):6.2f} s {tokens:6} input tokens")


if __name__ == "__main__":
    measure(math.inf)
    measure(100)
