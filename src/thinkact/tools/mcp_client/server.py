"""A server through all of its sessions: when one has ended, the next call starts another."""

import threading
import weakref

from mcp import MCPError, types

from thinkact.core.codec import Json
from thinkact.core.errors import SetupError, ToolError
from thinkact.core.messages import Observation
from thinkact.core.tool import Tool
from thinkact.tools.mcp_client.results import observation
from thinkact.tools.mcp_client.session import NoReply, NotDelivered, Session
from thinkact.tools.mcp_client.sources import Program, Remote


class Server:
    def __init__(self, place: Program | Remote, start_seconds: float) -> None:
        self.name = place.name
        self.latest: Session | None = None
        self._place = place
        self._start_seconds = start_seconds
        self._lock = threading.Lock()

    def session(self) -> Session:
        with self._lock:
            if not (self.latest and self.latest.usable):
                self.latest = Session(self._place, self._start_seconds)
                weakref.finalize(self, self.latest.stop)
            return self.latest

    def tool(self, listed: types.Tool, name: str, trusted: bool, timeout: float | None) -> Tool:
        hints = listed.annotations or types.ToolAnnotations()
        read_only, idempotent = bool(hints.read_only_hint), bool(hints.idempotent_hint)

        async def call(**arguments: object) -> Observation:
            return await self._observe(listed.name, arguments, repeatable=read_only or idempotent)

        return Tool(
            call,
            name,
            description=listed.description or listed.title or "",
            parameters={"type": "object"} | listed.input_schema,
            read_only=read_only,
            idempotent=idempotent,
            approve=not (read_only or trusted),
            timeout=timeout,
        )

    async def _observe(self, name: str, arguments: Json, repeatable: bool) -> Observation:
        try:
            try:
                return observation(await self.session().call(name, arguments))
            except NotDelivered:  # as after a restart, which a new session mends
                return observation(await self.session().call(name, arguments))
        except (SetupError, MCPError) as error:
            raise ToolError(str(error)) from error
        except NotDelivered as error:
            raise ToolError(
                f"The MCP server {self.name!r} did not take the call ({error})."
            ) from error
        except NoReply as error:
            lost = f"Error: The MCP server {self.name!r} stopped during the call ({error})."
            if repeatable:
                return Observation(f"{lost} The call may be tried again.", outcome="error")
            doubt = "It is unknown whether it had its effect. Check before you repeat it."
            return Observation(f"{lost} {doubt}", outcome="unknown")
