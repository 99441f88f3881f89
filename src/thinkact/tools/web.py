"""The `fetch` tool."""

import asyncio
import contextlib
import errno
import re
import socket
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from thinkact.core.context import Context
from thinkact.core.errors import ToolError, UsageError
from thinkact.core.extras import require
from thinkact.core.tool import Tool
from thinkact.tools.addresses import Reach
from thinkact.tools.pages import main_text
from thinkact.tools.prose import clip
from thinkact.tools.provenance import Provenance

if TYPE_CHECKING:
    from aiohttp import ClientResponse, ClientSession
    from yarl import URL

DESCRIPTION = "Read a web page. Copy its URL exactly from the user or from an earlier result."
MAX_REDIRECTS = 5
_REDIRECTS = 301, 302, 303, 307, 308
_HTML = "text/html", "application/xhtml+xml"
_TEXT = re.compile(r"text/.+|application/(.+[+-])?((nd)?json|xml|yaml|toml|javascript)")


def fetch(
    allow_private: bool | str | Iterable[str] = False,
    *,
    max_bytes: int = 5_000_000,
    timeout: float = 20,
) -> Tool:
    """The tool `fetch(url)`. A URL that neither the user nor a result supplied needs approval.

    `allow_private` names the hosts or networks off the public internet that it may reach.
    """
    if max_bytes <= 0 or timeout <= 0:
        raise UsageError("fetch needs a max_bytes and a timeout above zero.")
    browser = _Browser(Reach(allow_private), max_bytes, timeout)
    return Tool(
        browser.read,
        "fetch",
        description=DESCRIPTION,
        read_only=True,
        approve=_is_made_up,
        prepare=lambda: asyncio.to_thread(require, "trafilatura", "web"),
    )


async def _is_made_up(url: str, context: Context[Any]) -> bool:
    host = context.host
    provenance = await host.resource(
        "provenance", lambda: contextlib.nullcontext(Provenance(host.given))
    )
    provenance.catch_up(host.rows)
    return not provenance.vouches_for(url.strip())


@dataclass(frozen=True)
class _Browser:
    reach: Reach
    max_bytes: int
    seconds: float

    async def read(self, url: str) -> str:
        import aiohttp  # slow to import
        from yarl import URL

        try:
            async with asyncio.timeout(self.seconds):
                return await self._follow(URL(url.strip())) or "The page has no text."
        except TimeoutError:
            raise ToolError(f"The page did not load within {self.seconds:g} seconds.") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise ToolError(f"The page cannot be opened: {clip(str(error), 200)}") from None

    async def _follow(self, url: "URL") -> str:
        for _ in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host:
                raise ToolError("Only whole http:// and https:// URLs can be opened.")
            async with self._session(url) as web, web.get(url, allow_redirects=False) as reply:
                if reply.status not in _REDIRECTS or "Location" not in reply.headers:
                    return await self._text(reply)
                url = url.join(type(url)(reply.headers["Location"]))
        raise ToolError(f"The page redirects more than {MAX_REDIRECTS} times.")

    def _session(self, url: "URL") -> "ClientSession":
        """Not the shared pool, whose proxies and open connections would pass the check by."""
        import aiohttp

        def checked_socket(target: tuple[Any, ...]) -> socket.socket:
            # This is the very address that gets connected, so a name cannot resolve anew.
            family, kind, protocol, _, (address, port, *_) = target
            if not self.reach.permits(url.host or "", port, address):
                raise PermissionError(
                    errno.EACCES, "refused, as it is a private address that allow_private omits"
                )
            return socket.socket(family, kind, protocol)

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                resolver=aiohttp.ThreadedResolver(), socket_factory=checked_socket
            ),
            headers={"User-Agent": "thinkact"},
            timeout=aiohttp.ClientTimeout(),
        )

    async def _text(self, reply: "ClientResponse") -> str:
        kind = reply.content_type if "Content-Type" in reply.headers else "text/plain"
        if not reply.ok:
            raise ToolError(f"The page cannot be read: the server answered HTTP {reply.status}.")
        if not _TEXT.fullmatch(kind):
            raise ToolError(f"That is {clip(kind, 80)}. Only HTML, text and JSON can be read.")
        body = bytearray()
        async for piece in reply.content.iter_any():
            body += piece
            if len(body) > self.max_bytes:
                raise ToolError(f"The page is too large: over {self.max_bytes:,} bytes.")
        return await asyncio.to_thread(_readable, bytes(body), kind, reply.charset, str(reply.url))


def _readable(body: bytes, kind: str, charset: str | None, url: str) -> str:
    try:
        text = body.decode(charset or "", "replace")
    except LookupError:  # the server named no encoding, or an unknown one
        text = require("trafilatura.utils", "web").decode_file(body)
    return main_text(text, url) if kind in _HTML else text
