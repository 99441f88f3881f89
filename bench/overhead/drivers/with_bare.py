"""The least that a loop on aiohttp can do: no checks, limits, retries, journal or threads."""

import functools
import json

import aiohttp
from harness import MODEL, URL, add, measure

NUMBERS = {"type": "object", "properties": {"a": {"type": "integer"}, "b": {"type": "integer"}}}
TOOLS = [{"type": "function", "function": {"name": "add", "parameters": NUMBERS}}]


@functools.cache
def session():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=1000))


async def run(task):
    messages = [{"role": "user", "content": task}]
    while True:
        body = {"model": MODEL, "messages": messages, "tools": TOOLS}
        async with session().post(f"{URL}/chat/completions", json=body) as response:
            message = (await response.json())["choices"][0]["message"]
        if "tool_calls" not in message:
            return message["content"]
        messages.append(message)
        for call in message["tool_calls"]:
            result = add(**json.loads(call["function"]["arguments"]))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": str(result)})


measure(run)
