"""An MCP server written with the SDK. Its arguments: none for stdio, `http PORT`, or `stubborn`."""

import os
import signal
import socket
import sys
import time

import uvicorn
from mcp import MCPError, types
from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Image
from mcp.server.mcpserver.exceptions import ToolError

READS = types.ToolAnnotations(read_only_hint=True)


async def in_pages(context, call_next):
    if context.method == "server/discover" and os.environ.get("ERA") == "sessions":
        raise MCPError(types.METHOD_NOT_FOUND, "Method not found")
    result = await call_next(context)
    if context.method != "tools/list":
        return result
    start = int((context.params or {}).get("cursor") or 0)
    more = {"nextCursor": str(start + 2)} if start + 2 < len(result["tools"]) else {}
    return {**result, "tools": result["tools"][start : start + 2], **more}


server = MCPServer("sample", middleware=[in_pages], log_level="ERROR")


@server.tool(annotations=READS)
def pid() -> int:
    print("noise from the server", file=sys.stderr)
    return os.getpid()


@server.tool(annotations=READS)
def variable(name: str) -> str:
    return os.environ.get(name, "unset")


@server.tool(annotations=READS)
def header(name: str, context: Context) -> str:
    return context.request_context.request.headers[name]


@server.tool(annotations=READS)
def weather(city: str) -> dict[str, str | int]:
    return {"city": city, "degrees": 21}


@server.tool(annotations=READS)
def draw():
    return ["A dot.", Image(data=b"dot", format="png")]


@server.tool(annotations=READS)
def refuse():
    raise ToolError("the mailbox is full")


@server.tool(annotations=types.ToolAnnotations(idempotent_hint=True))
def send(text: str) -> str:
    return f"sent {text}"


@server.tool()
def die():
    os._exit(1)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["http", port]:
            listener = socket.create_server(("127.0.0.1", int(port)))
            print(listener.getsockname()[1], flush=True)
            config = uvicorn.Config(server.streamable_http_app(), log_level="error")
            uvicorn.Server(config).run([listener])
        case ["stubborn"]:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            server.run()
            time.sleep(60)
        case _:
            print("a banner that is not JSON", flush=True)
            server.run()
