"""A scripted Chat Completions server on loopback, which prints its base URL.

The task is the script. For "steps=5 latency=50" it calls `add` until the request holds five
results and then answers, with a wait of 50 ms before each reply. It is bare sockets on uvloop, so
that the client is what limits the pace.
"""

import asyncio
import re

import uvloop
from msgspec.json import decode, encode

ANSWER = "The answer is 42."


def text(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


def results_in(message):
    if message["role"] == "user":  # smolagents sends results as the user's words
        return text(message).count("Observation:")
    return message["role"] == "tool"


def next_message(request, steps):
    messages = request["messages"]
    if (done := sum(map(results_in, messages))) < steps:
        function = {"name": "add", "arguments": f'{{"a": {done}, "b": 1}}'}
    elif any(tool["function"]["name"] == "final_answer" for tool in request["tools"]):
        function = {"name": "final_answer", "arguments": f'{{"answer": "{ANSWER}"}}'}
    else:
        return {"role": "assistant", "content": ANSWER}
    call = {"id": f"call_{done}_{len(messages)}", "type": "function", "function": function}
    return {"role": "assistant", "content": None, "tool_calls": [call]}


async def completion(body):
    request = decode(body)
    said = (text(message) for message in request["messages"] if message["role"] == "user")
    script = next(filter(None, (re.search(r"steps=(\d+) latency=(\d+)", one) for one in said)))
    steps, latency = map(int, script.groups())
    if latency:
        await asyncio.sleep(latency / 1000)
    message, read = next_message(request, steps), len(body) // 4
    finish = "tool_calls" if "tool_calls" in message else "stop"
    return {
        "id": f"chatcmpl-{len(request['messages'])}",
        "object": "chat.completion",
        "created": 1700000000,
        "model": request["model"],
        "usage": {"prompt_tokens": read, "completion_tokens": 5, "total_tokens": read + 5},
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }


async def connection(reader, writer):
    try:
        while True:
            head = await reader.readuntil(b"\r\n\r\n")
            length = int(re.search(rb"(?i)content-length: *(\d+)", head)[1])
            body = encode(await completion(await reader.readexactly(length)))
            writer.write(
                b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\n"
                b"content-length: %d\r\n\r\n%b" % (len(body), body)
            )
    except (asyncio.IncompleteReadError, ConnectionError):
        pass
    finally:
        writer.close()


async def main():
    server = await asyncio.start_server(connection, "127.0.0.1", 0, backlog=4096)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    uvloop.run(main())
