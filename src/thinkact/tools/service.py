"""One request to a tool's web service, bounded in time and size."""

import asyncio
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import urlsplit

import msgspec

from thinkact.core.errors import ToolError, UsageError
from thinkact.transport import connections, proxy_for

Shape = TypeVar("Shape")

SECONDS = 7
MAX_BYTES = 5_000_000
_LONGEST_WAIT = 2


class Unreachable(ToolError):
    """The service gave no answer at all."""


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes


@dataclass(frozen=True)
class Service:
    name: str
    url: str
    variable: str
    """The environment variable that sets the address."""

    def __post_init__(self) -> None:
        try:
            address = urlsplit(self.url)
            usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
        except ValueError:
            usable = False
        if not usable:
            raise UsageError(
                f"The address of {self.name} is not an http:// or https:// URL. "
                f"Correct base_url or {self.variable}."
            )

    async def request(self, method: str, **options: Any) -> Reply:
        """Tries once more after a rate limit that passes quickly."""
        import aiohttp  # slow to import

        try:
            async with asyncio.timeout(SECONDS):
                reply, wait = await self._send(method, options)
                if reply.status == 429 and wait <= _LONGEST_WAIT:
                    await asyncio.sleep(wait)
                    reply, wait = await self._send(method, options)
        except TimeoutError:
            raise Unreachable(f"{self.name} did not answer within {SECONDS} seconds.") from None
        except aiohttp.ClientError as error:
            cause = error if isinstance(error, OSError) else type(error).__name__
            raise Unreachable(f"{self.name} cannot be reached: {cause}") from None
        if reply.status == 429:
            raise ToolError(f"{self.name} is rate limited (HTTP 429). Try again in {wait} s.")
        return reply

    def read(self, reply: Reply, shape: type[Shape]) -> Shape:
        try:
            return msgspec.json.decode(reply.body, type=shape)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise ToolError(
                f"{self.name} sent a reply that cannot be read. Its address ({self.variable}) "
                "may be wrong."
            ) from None

    async def _send(self, method: str, options: dict[str, Any]) -> tuple[Reply, int]:
        async with (
            connections() as pool,
            pool.session.request(method, self.url, proxy=proxy_for(self.url), **options) as sent,
        ):
            body = bytearray()
            async for piece in sent.content.iter_any():
                body += piece
                if len(body) > MAX_BYTES:
                    raise ToolError(f"{self.name} sent a reply over {MAX_BYTES:,} bytes.")
            wait = sent.headers.get("Retry-After", "1")[:9]
            return Reply(sent.status, bytes(body)), int(wait) if wait.isdecimal() else 60
