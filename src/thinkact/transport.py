"""The HTTP connections that models and tools share."""

import asyncio
import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from aiohttp import ClientSession

MAX_CONNECTIONS = 1000


@dataclass
class Pool:
    """Each run holds it, and the last one out closes every socket."""

    loop: asyncio.AbstractEventLoop
    users: int = 0
    opened: "ClientSession | None" = None

    @property
    def session(self) -> "ClientSession":
        """It has no time limit of its own: each request sets one."""
        if self.opened is None:
            import aiohttp  # slow to import, and not every run needs it

            self.opened = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=MAX_CONNECTIONS),
                cookie_jar=aiohttp.DummyCookieJar(),  # runs of different users share the pool
                timeout=aiohttp.ClientTimeout(),
            )
        return self.opened

    async def __aenter__(self) -> Self:
        self.users += 1
        return self

    async def __aexit__(self, *_: object) -> None:
        self.users -= 1
        if not self.users:
            del _pools[self.loop]
            if self.opened:
                await self.opened.close()


_pools: dict[asyncio.AbstractEventLoop, Pool] = {}


def connections() -> Pool:
    """This event loop's pool, for an `async with`."""
    loop = asyncio.get_running_loop()
    return _pools.get(loop) or _pools.setdefault(loop, Pool(loop))


@functools.lru_cache(maxsize=256)
def proxy_for(base_url: str) -> str | None:
    """What HTTP_PROXY and its kin say. aiohttp would ask again, in a thread, for each request."""
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(base_url)
    return None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)
