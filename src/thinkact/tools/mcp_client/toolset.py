"""`mcp(...)`: which of the servers' tools the model gets, and under what names."""

import asyncio
import threading
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Self

from thinkact.core.errors import UsageError
from thinkact.core.extras import require
from thinkact.core.tool import Tool, Toolset
from thinkact.tools.mcp_client.sources import Source, read_source

if TYPE_CHECKING:
    from mcp import types

    from thinkact.tools.mcp_client.server import Server


def mcp(
    source: Source,
    *,
    trusted: bool | Iterable[str] = False,
    include: Iterable[str] | None = None,
    env: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    prefix: str = "",
    timeout: float | None = None,
    start_seconds: float = 60,
) -> "McpTools":
    """The tools of an MCP server, or of several. They start when a run first needs them.

    Args:
        source: A command, a streamable HTTP URL, or an `mcpServers` file or dict.
        trusted: True, or the names of the tools and servers whose calls need no approval.
        include: The names of the only tools and servers to offer.
        env: Variables for a command, or for the `${NAME}`s in a file.
        headers: Sent with each request to a URL.
        prefix: Put before each tool's name.
        timeout: Seconds for a call, in place of `Limits.tool_seconds`.
        start_seconds: How long a server may take to start and list its tools.
    """
    require("mcp", "mcp")
    from thinkact.tools.mcp_client.server import Server

    places = read_source(source, dict(env or {}), dict(headers or {}))
    servers = [Server(place, start_seconds) for place in places]
    trust = {server.name for server in servers} if trusted is True else _names(trusted or ())
    return McpTools(servers, trust, None if include is None else _names(include), prefix, timeout)


class McpTools(Toolset):
    def __init__(
        self,
        servers: "list[Server]",
        trusted: set[str],
        include: set[str] | None,
        prefix: str,
        timeout: float | None,
    ) -> None:
        self._servers = servers
        self._trusted = trusted
        self._include = include
        self._prefix = prefix
        self._timeout = timeout
        self._tools: list[Tool] | None = None
        self._lock = threading.Lock()

    async def tools(self) -> Sequence[Tool]:
        if self._tools is None:
            lists = await asyncio.gather(*(server.session().tools() for server in self._servers))
            with self._lock:
                self._tools = self._tools or self._choose(lists)
        return self._tools

    def close(self) -> None:
        """Stops the servers, and waits until they are gone. A later call starts them again."""
        from thinkact.tools.mcp_client.session import close

        close(server.latest for server in self._servers if server.latest)

    async def aclose(self) -> None:
        await asyncio.to_thread(self.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()

    def _choose(self, lists: "list[list[types.Tool]]") -> list[Tool]:
        uses = Counter(listed.name for each in lists for listed in each)
        known = {server.name for server in self._servers}
        tools = []
        for server, each in zip(self._servers, lists, strict=True):
            for listed in each:
                qualified = f"{server.name}_{listed.name}"
                name = self._prefix + (qualified if uses[listed.name] > 1 else listed.name)
                known |= {name, listed.name}
                aliases = {name, listed.name, server.name}
                if self._include is None or aliases & self._include:
                    trusted = bool(aliases & self._trusted)
                    tools.append(server.tool(listed, name, trusted, self._timeout))
        if unknown := self._trusted.union(self._include or ()) - known:
            raise UsageError(
                f"No MCP tool or server is named {min(unknown)!r}. "
                f"Use any of: {', '.join(sorted(known))}."
            )
        return tools


def _names(given: Iterable[str]) -> set[str]:
    return {given} if isinstance(given, str) else set(given)
