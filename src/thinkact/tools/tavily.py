"""Web search, through Tavily."""

import os

import msgspec

from thinkact.core.errors import ToolError, UsageError
from thinkact.core.tool import Tool
from thinkact.tools.prose import clip
from thinkact.tools.service import Reply, Service

_MAX_QUERY = 400
_MAX_RESULTS = 20
_EXCERPT = 400
_REMEDIES = {
    401: "The key is wrong: check TAVILY_API_KEY.",
    432: "The plan's limit is reached, so do not search again.",
    433: "The spending limit is reached, so do not search again.",
}


class _Hit(msgspec.Struct):
    title: str | None = None
    url: str | None = None
    content: str | None = None

    def __str__(self) -> str:
        heading = f"{clip(self.title or '', 100)} ({clip(self.url or '', 300)})"
        return f"{heading}\n{clip(self.content or '', _EXCERPT)}".strip()


class _Found(msgspec.Struct):
    results: list[_Hit]


def web_search(
    api_key: str | None = None, base_url: str | None = None, max_results: int = 5
) -> Tool:
    """The tool `web_search(query)`. The defaults are TAVILY_API_KEY and TAVILY_BASE_URL."""
    key = (api_key or os.environ.get("TAVILY_API_KEY", "")).strip()
    if not key:
        raise UsageError("web_search needs a Tavily key. Set TAVILY_API_KEY, or pass api_key.")
    if not (key.isascii() and key.isprintable()):
        raise UsageError("The Tavily key has characters that no key has. Check TAVILY_API_KEY.")
    if not 1 <= max_results <= _MAX_RESULTS:
        raise UsageError(f"max_results must be from 1 to {_MAX_RESULTS}, not {max_results}.")
    root = base_url or os.environ.get("TAVILY_BASE_URL") or "https://api.tavily.com"
    url = root.strip().rstrip("/").removesuffix("/search") + "/search"
    service = Service("Web search", url, "TAVILY_BASE_URL")

    async def search(query: str) -> str:
        query = " ".join(query.split())[:_MAX_QUERY]
        if not query:
            raise ToolError("The query is empty. Give a few words to search for.")
        reply = await service.request(
            "POST",
            json={"query": query, "max_results": max_results},
            headers={"Authorization": f"Bearer {key}"},
        )
        if reply.status != 200:
            reason = clip(_reason(reply).replace(key, "***"), 200)
            remedy = _REMEDIES.get(reply.status, "")
            raise ToolError(
                clip(f"Web search failed (HTTP {reply.status}). {reason} {remedy}", 400)
            )
        hits = service.read(reply, _Found).results[:max_results]
        listed = "\n".join(f"{number}. {hit}" for number, hit in enumerate(hits, 1))
        return listed or "No results. Try other words."

    description = "Searches the web for current facts, such as news, prices and rates."
    return Tool(search, "web_search", description=description, read_only=True)


def _reason(reply: Reply) -> str:
    try:
        return str(msgspec.json.decode(reply.body)["detail"]["error"])
    except (msgspec.DecodeError, UnicodeError, RecursionError, LookupError, TypeError):
        return ""
