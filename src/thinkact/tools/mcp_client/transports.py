"""The SDK's streams of messages to and from a server."""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any, TextIO

import anyio
import httpx2
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from thinkact.tools.mcp_client.sources import Program, Remote

CONNECT_SECONDS = 30
MAX_EVENT_BYTES = 64 << 20  # a result may hold pictures


@contextlib.asynccontextmanager
async def over_http(server: Remote) -> AsyncIterator[Any]:
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)  # a call has the run's own limit

    async with (
        httpx2.AsyncClient(
            headers=server.headers, timeout=timeout, event_hooks={"response": [_check_status]}
        ) as http,
        streamable_http_client(
            server.url,
            http_client=http,
            max_sse_event_size=MAX_EVENT_BYTES,
            keep_open_on_network_error=True,
        ) as streams,
    ):
        yield streams


class AccessDenied(httpx2.RequestError):
    """The server refused the key, so it did not act."""


async def _check_status(response: httpx2.Response) -> None:
    """The SDK gives all of these one error, which tells neither the cause nor the outcome."""
    status = response.status_code
    if response.request.method != "POST":
        return
    if status in (401, 403):
        raise AccessDenied(f"HTTP {status}; give a valid key in its headers")
    if status in (502, 504):  # a gateway lost the server, which may have acted
        raise httpx2.RequestError(f"HTTP {status}")


@contextlib.asynccontextmanager
async def over_stdio(server: Program, log: TextIO, ended: asyncio.Event) -> AsyncIterator[Any]:
    """Sets `ended` when the server goes, so that no later call is in doubt."""
    command = server.command
    if os.name == "posix":  # on Windows, the SDK's job object does the same
        tether = str(Path(__file__).with_name("tether.py"))
        command = [sys.executable, "-I", "-S", tether, str(os.getpid()), *command]
    parameters = StdioServerParameters(
        command=command[0], args=command[1:], env=server.env, cwd=server.cwd
    )
    sender, receiver = anyio.create_memory_object_stream[Any]()

    async def relay(messages: Any) -> None:
        with sender, contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            async for message in messages:
                await sender.send(message)
            ended.set()

    with sender, receiver:
        async with (
            stdio_client(parameters, log) as (reading, writing),
            anyio.create_task_group() as tasks,
        ):
            tasks.start_soon(relay, reading)
            yield receiver, writing
            tasks.cancel_scope.cancel()
