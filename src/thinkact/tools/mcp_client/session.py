"""One connection to a server, kept on a loop of its own so that it outlasts those of callers."""

import asyncio
import atexit
import concurrent.futures
import functools
import logging
import math
import os
import tempfile
import threading
from collections.abc import Iterable
from typing import TextIO

import anyio
import httpx2
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from thinkact.core.codec import Json
from thinkact.core.errors import SetupError
from thinkact.tools.mcp_client.sources import Program, Remote
from thinkact.tools.mcp_client.transports import AccessDenied, over_http, over_stdio

GOODBYE_SECONDS = 2
CLOSE_SECONDS = 10
LOG_TAIL_BYTES = 1000

_open: set["Session"] = set()
_starting = threading.Lock()
# With no handler, each stray line that a server prints would put a traceback in the trace.
logging.getLogger("mcp.client").addHandler(logging.NullHandler())


class NotDelivered(Exception):
    """The server did not take the call."""


class NoReply(Exception):
    """The server may have taken the call."""


class Session:
    """It starts at once. Its methods may be used from any thread or loop."""

    def __init__(self, server: Program | Remote, start_seconds: float) -> None:
        self.process = os.getpid()
        with _starting:
            self._loop = _start_loop(self.process)
        self._server = server
        self._ended = asyncio.Event()
        self._stopped = False
        self._listed: concurrent.futures.Future[list[types.Tool]] = concurrent.futures.Future()
        self._listed.set_running_or_notify_cancel()  # one waiter must not cancel it for the rest
        _open.add(self)
        self.finished = asyncio.run_coroutine_threadsafe(self._hold(start_seconds), self._loop)

    @property
    def usable(self) -> bool:
        return self.process == os.getpid() and not (self._stopped or self._ended.is_set())

    async def tools(self) -> list[types.Tool]:
        return await asyncio.wrap_future(self._listed)

    async def call(self, name: str, arguments: Json) -> types.CallToolResult:
        await self.tools()
        work = asyncio.run_coroutine_threadsafe(self._call(name, arguments), self._loop)
        return await asyncio.wrap_future(work)

    def stop(self) -> None:
        """Returns at once. `finished` tells when it is over."""
        self._stopped = True
        if self.process == os.getpid() and not self.finished.done():
            asyncio.run_coroutine_threadsafe(self._end(), self._loop)

    async def _end(self) -> None:
        self._ended.set()
        self._scope.deadline = anyio.current_time() + GOODBYE_SECONDS * self._listed.done()

    async def _call(self, name: str, arguments: Json) -> types.CallToolResult:
        if self._ended.is_set():
            raise NotDelivered("the connection had closed")
        try:
            return await self._client.call_tool(name, arguments)
        except SessionNotFoundError as error:
            self.stop()
            raise NotDelivered("it had ended the session") from error
        except MCPError as error:
            if isinstance(
                error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout | AccessDenied
            ):
                raise NotDelivered(_cause(error)) from error
            if isinstance(error, ConnectionClosedError) or error.__cause__:
                raise NoReply(_cause(error)) from error
            raise

    async def _hold(self, start_seconds: float) -> None:
        self._scope = anyio.move_on_after(start_seconds)
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
            try:
                with self._scope:
                    await self._converse(log)
                late = f"no answer within {start_seconds:g} seconds; start_seconds= allows more"
                problem = "it was closed" if self._stopped else late
            except Exception as error:
                problem = _cause(error)
            self._ended.set()
            _open.discard(self)
            if not self._listed.done():
                failed = f"The MCP server {self._server.name!r} did not start ({problem})."
                self._listed.set_exception(SetupError(failed + _last_words(log)))

    async def _converse(self, log: TextIO) -> None:
        if isinstance(self._server, Remote):
            transport = over_http(self._server)
        else:
            transport = over_stdio(self._server, log, self._ended)
        # A result that strays from its declared schema is still worth showing to the model.
        async with Client(transport, validate_tool_results=False) as self._client:
            listed = await _list_tools(self._client)
            self._scope.deadline = math.inf
            self._listed.set_result(listed)
            await self._ended.wait()


def close(sessions: Iterable[Session]) -> None:
    """Stops the sessions together, and waits until their servers are gone."""
    ours = [session for session in sessions if session.process == os.getpid()]
    for session in ours:
        session.stop()
    concurrent.futures.wait([session.finished for session in ours], CLOSE_SECONDS)


atexit.register(lambda: close(_open.copy()))


async def _list_tools(client: Client) -> list[types.Tool]:
    if client.server_capabilities.tools is None:
        return []
    found: dict[str, types.Tool] = {}
    seen: set[str | None] = set()
    cursor = None
    while cursor not in seen:  # which ends at the last page, and where pages go round in a circle
        seen.add(cursor)
        page = await client.list_tools(cursor=cursor)
        found |= {tool.name: tool for tool in page.tools}
        cursor = page.next_cursor or None
    return list(found.values())


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error.__cause__, httpx2.RequestError):
        error = error.__cause__
    return str(error) or type(error).__name__


def _last_words(log: TextIO) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
    tail = log.read().strip()
    return f" It said: {tail}" if tail else " Check its command or URL."


@functools.cache
def _start_loop(process: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="thinkact-mcp", daemon=True).start()
    return loop
