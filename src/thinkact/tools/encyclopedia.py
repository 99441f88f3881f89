"""Wikipedia, as the ReAct paper's two actions: search, and lookup within the article found."""

import contextlib
import os
import re
from typing import Any

from thinkact.core.context import Context, Host
from thinkact.core.errors import ToolError, UsageError
from thinkact.core.tool import Tool
from thinkact.tools.mediawiki import Hit, MediaWiki, Page
from thinkact.tools.prose import clip, sentences

_MAX_QUERY = 255
_OPENING_SENTENCES = 5
_PASSAGE = 900
_SIMILAR = 5
_OPTIONS = 12
_QUOTES = "\"'“”‘’«»[] "
_HEADING = re.compile(r"^==.*==[ \t]*$", re.MULTILINE)


def wikipedia(
    language: str = "en", base_url: str | None = None, contact: str | None = None
) -> list[Tool]:
    """The tools `wikipedia(query)` and `article_lookup(keyword, title)`.

    Args:
        language: The code of an edition, such as "de".
        base_url: A site's root or its api.php. The default is THINKACT_WIKIPEDIA_URL.
        contact: Your email address or site, for Wikimedia's higher rate limit. The default is
            THINKACT_WIKIPEDIA_CONTACT.
    """
    if not re.fullmatch(r"[A-Za-z][A-Za-z-]{1,19}", language):
        raise UsageError(f"{language!r:.40} is not a Wikipedia language code, such as 'en'.")
    address = base_url or os.environ.get("THINKACT_WIKIPEDIA_URL")
    wiki = MediaWiki(
        address or f"https://{language.lower()}.wikipedia.org",
        contact or os.environ.get("THINKACT_WIKIPEDIA_CONTACT", ""),
    )
    reader = _Reader(wiki, f"wikipedia:{language}")
    return [
        Tool(reader.search, "wikipedia", read_only=True),
        Tool(reader.lookup, "article_lookup", read_only=True),
    ]


class _Reader:
    """The reader's place is journaled. Articles are only cached, and read again after a resume."""

    def __init__(self, wiki: MediaWiki, key: str) -> None:
        self._wiki = wiki
        self._key = key

    async def search(self, query: str, context: Context[Any]) -> str:
        """Look up a person, place or thing in Wikipedia by its name, such as Marie Curie."""
        query = _words(query, "query")
        page = await self._open(query, context.host)
        preface = ""
        if page is None:
            hits = await self._wiki.search(query, _SIMILAR)
            # Titles are case-sensitive, and models are not.
            hits.sort(key=lambda hit: hit.title.casefold() != query.casefold())
            # Small models search with phrases, and given only titles they search again in vain.
            page = await self._open(hits[0].title, context.host) if hits else None
            if page is None:
                return f'No article is titled "{query}". {_similar(hits)}'
            if hits[0].title.casefold() != query.casefold():
                # The article comes last: a small model takes the last name it read for the answer.
                others = "; ".join(clip(hit.title, _MAX_QUERY) for hit in hits[1:])
                similar = others and f"Similar titles: {others}\n"
                preface = f'No article is titled "{query}". {similar}The nearest is '
        context.host.note(self._key, [page.title, "", 0])
        if not page.is_disambiguation:
            return f"{preface}{page.title}: {_opening(page)}"
        if options := _options(page):
            return f'"{page.title}" has several meanings. Search again for one of:\n{options}'
        hits = await self._wiki.search(query, _SIMILAR)
        return f'"{page.title}" has several meanings. {_similar(hits)}'

    async def lookup(self, keyword: str, context: Context[Any], title: str = "") -> str:
        """Find a word in the article that wikipedia gave last."""
        keyword = _words(keyword, "keyword")
        opened, last_keyword, seen = (context.host.notes(self._key) or [["", "", 0]])[-1]
        title = _words(title, "title") if title.strip() else opened
        if not title:
            return await self.search(keyword, context)
        page = await self._open(title, context.host)
        if page is None:
            raise ToolError(f'No article is titled "{title}". Search with wikipedia first.')
        if (page.title, keyword.casefold()) != (opened, last_keyword):
            seen = 0
        context.host.note(self._key, [page.title, keyword.casefold(), seen + 1])
        found = _mentions(page, keyword)
        if seen < len(found):
            return f"(Result {seen + 1} of {len(found)}) {found[seen]}"
        missed = f'No {"more " if found else ""}results for "{keyword}" in {page.title}.'
        return f"{missed} To open another article, call wikipedia with its name."

    async def _open(self, title: str, host: Host) -> Page | None:
        cache: dict[tuple[MediaWiki, str], Page] = await host.resource(
            self._key, lambda: contextlib.nullcontext({})
        )
        if (self._wiki, title) not in cache and (page := await self._wiki.page(title)):
            cache[self._wiki, title] = cache[self._wiki, page.title] = page
        return cache.get((self._wiki, title))


def _words(text: str, parameter: str) -> str:
    words = " ".join(text.split())
    if words and words[0] in _QUOTES and words[-1] in _QUOTES:
        words = words.strip(_QUOTES)
    if not words:
        raise ToolError(f"The {parameter} is empty. Give a name or a few words.")
    if len(words) > _MAX_QUERY:
        raise ToolError(f"The {parameter} is too long. Give a name or a few words.")
    return words


def _similar(hits: list[Hit]) -> str:
    if not hits:
        return "Nothing similar was found. Try fewer or other words."
    lines = (f"- {clip(hit.title, _MAX_QUERY)}: {clip(hit.text, 160)}".rstrip(": ") for hit in hits)
    return "\n".join(["Search again for one of these similar titles:", *lines])


def _opening(page: Page) -> str:
    lead = next(filter(str.strip, _HEADING.split(page.extract or "")), "")
    first, *rest = _sentences(lead)[:_OPENING_SENTENCES] or [""]
    opening = clip(first, _PASSAGE)
    for sentence in rest:
        if len(opening) + len(sentence) >= _PASSAGE:
            break
        opening += f" {sentence}"
    return opening


def _options(page: Page) -> str:
    lines = map(str.strip, _HEADING.sub("", page.extract or "").splitlines())
    options = [line for line in lines if line and not line.endswith((":", "："))]
    listed = [
        f"- {clip(option, 120 if len(options) > 1 else 600)}" for option in options[:_OPTIONS]
    ]
    if len(options) > _OPTIONS:
        listed.append(f"article_lookup finds {len(options) - _OPTIONS} more.")
    return "\n".join(listed)


def _sentences(text: str) -> list[str]:
    """A heading joins the sentence after it, so that looking it up finds its section."""
    found: list[str] = []
    heading = ""
    for line in text.splitlines():
        if _HEADING.match(line):
            heading += line.strip("= \t") + ": "
        elif parts := sentences(line):
            found += [heading + parts[0], *parts[1:]]
            heading = ""
    return found


def _mentions(page: Page, keyword: str) -> list[str]:
    """The sentences with the phrase, or failing that with each of its words."""
    article = _sentences(page.extract or "")
    for terms in [keyword.casefold()], keyword.casefold().split():
        if found := [s for s in article if all(term in s.casefold() for term in terms)]:
            return [_around(sentence, terms[0]) for sentence in found]
    return []


def _around(sentence: str, term: str) -> str:
    start = sentence.casefold().find(term) - _PASSAGE // 2
    cut = start > 0 and len(sentence) > _PASSAGE
    return clip(f"…{sentence[start:]}" if cut else sentence, _PASSAGE)
