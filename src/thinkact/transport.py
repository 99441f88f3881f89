"""The HTTP connections that models and tools share."""

import asyncio
import contextlib
import functools
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from aiohttp import ClientSession

MAX_CONNECTIONS = 1000


@dataclass
class Pool:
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


_pools: dict[asyncio.AbstractEventLoop, Pool] = {}


@contextlib.asynccontextmanager
async def connections() -> AsyncIterator[Pool]:
    """This event loop's pool. Each run holds it, and the last one out closes every socket."""
    loop = asyncio.get_running_loop()
    pool = _pools.get(loop) or _pools.setdefault(loop, Pool())
    pool.users += 1
    try:
        yield pool
    finally:
        pool.users -= 1
        if not pool.users:
            del _pools[loop]
            if pool.opened:
                await pool.opened.close()


@functools.lru_cache(maxsize=256)
def proxy_for(base_url: str) -> str | None:
    """What HTTP_PROXY and its kin say. aiohttp would ask again, in a thread, for each request."""
    from urllib.request import getproxies, proxy_bypass

    address = urlsplit(base_url)
    return None if proxy_bypass(address.netloc) else getproxies().get(address.scheme)
