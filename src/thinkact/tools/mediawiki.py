"""The two questions that thinkact asks of MediaWiki's Action API."""

import asyncio
import functools
import html
import re
import weakref
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import msgspec
from msgspec import Struct

from thinkact.core.errors import ToolError
from thinkact.tools.prose import clip
from thinkact.tools.service import Service, Unreachable

# No title has these. Sent as one, "A|B" would be two pages and "C#" would be the page "C".
_NOT_IN_TITLES = re.compile(r"[|#<>\[\]{}]")


class Page(Struct):
    title: str = ""
    extract: str | None = None
    pageprops: dict[str, Any] | list[Any] = {}  # PHP writes an empty object as []

    @property
    def is_disambiguation(self) -> bool:
        return "disambiguation" in self.pageprops


class Hit(Struct):
    title: str
    snippet: str = ""

    @property
    def text(self) -> str:
        return html.unescape(re.sub(r"<[^<>]*>", "", self.snippet))


class _Query(Struct):
    pages: list[Page] | dict[str, Page] = []  # by id in format version 1
    search: list[Hit] = []


class _Fault(Struct):
    code: str = ""
    info: str = ""


class _Answer(Struct):
    query: _Query = msgspec.field(default_factory=_Query)
    error: _Fault | None = None


@dataclass
class _Queue:
    """Wikimedia asks each client for one request at a time."""

    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    outage: Unreachable | None = None


_queues = weakref.WeakValueDictionary[tuple[asyncio.AbstractEventLoop, str], _Queue]()


class MediaWiki:
    def __init__(self, address: str, contact: str) -> None:
        """`address` is the root of a site, or its api.php."""
        site = Service("Wikipedia", address.strip(), "THINKACT_WIKIPEDIA_URL")
        parts = urlsplit(site.url)
        path = parts.path.rstrip("/")
        if not path.endswith(".php"):
            path = path.removesuffix("/w") + "/w/api.php"
        self._service = Service(site.name, parts._replace(path=path).geturl(), site.variable)
        self._contact = clip(contact, 200)

    async def page(self, title: str) -> Page | None:
        if _NOT_IN_TITLES.search(title):
            return None
        found = await self._query(
            titles=title,
            prop="extracts|pageprops",
            ppprop="disambiguation",
            explaintext=1,
            redirects=1,
            converttitles=1,  # between the scripts of Chinese, Serbian and others
        )
        pages = found.pages.values() if isinstance(found.pages, dict) else found.pages
        return next((page for page in pages if page.extract or page.is_disambiguation), None)

    async def search(self, words: str, limit: int) -> list[Hit]:
        found = await self._query(list="search", srsearch=words, srlimit=limit, srprop="snippet")
        return found.search[:limit]

    @functools.cached_property
    def _user_agent(self) -> str:
        from importlib.metadata import version  # slow to import

        contact = f" ({self._contact})" if self._contact else ""
        return f"thinkact/{version('thinkact')}{contact} aiohttp/{version('aiohttp')}"

    async def _query(self, **params: str | int) -> _Query:
        params |= {"action": "query", "format": "json", "formatversion": 2}
        queue = _queues.setdefault((asyncio.get_running_loop(), self._service.url), _Queue())
        known = queue.outage
        async with queue.turn:
            if queue.outage is not known:  # or each in the queue would wait out its own timeout
                raise ToolError(str(queue.outage))
            try:
                reply = await self._service.request(
                    "GET", params=params, headers={"User-Agent": self._user_agent}
                )
            except Unreachable as outage:
                queue.outage = outage
                raise
        if reply.status != 200:
            needs_contact = reply.status == 403 and not self._contact
            remedy = " Set THINKACT_WIKIPEDIA_CONTACT to an email address." if needs_contact else ""
            raise ToolError(f"Wikipedia failed (HTTP {reply.status}).{remedy}")
        answer = self._service.read(reply, _Answer)
        if fault := answer.error:
            raise ToolError(clip(f"Wikipedia failed ({fault.code}). {fault.info}", 300))
        return answer.query
