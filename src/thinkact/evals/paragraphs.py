"""Tools that read a fixed set of titled paragraphs."""

from collections.abc import Mapping
from functools import cache

from thinkact.core.errors import ToolError
from thinkact.core.ranking import Ranker
from thinkact.core.tool import Tool, tool
from thinkact.tools.prose import sentences

_PARAGRAPHS_SHOWN = 3
_SENTENCES_SHOWN = 5
_TITLE_WEIGHT = 3


def paragraph_tools(by_title: Mapping[str, str]) -> tuple[Tool, Tool]:
    """`search(query)` and `lookup(title, keyword)`."""
    paragraphs = tuple(by_title.items())  # as a tuple, it is part of the tools' identity
    by_lower_title = {title.casefold(): (title, text) for title, text in paragraphs}

    @cache
    def ranker() -> Ranker:
        return Ranker([(title, _TITLE_WEIGHT), (text, 1)] for title, text in paragraphs)

    def best(query: str, limit: int) -> list[tuple[str, str]]:
        if not (found := ranker().best([(query, 1)], limit)):
            raise ToolError("Nothing was found. Try other words.")
        return [paragraphs[position] for position in found]

    def search(query: str) -> str:
        """Search an encyclopedia, and get the paragraphs that match best.

        Args:
            query: A name or a few keywords.
        """
        return "\n\n".join(f"{title}: {text}" for title, text in best(query, _PARAGRAPHS_SHOWN))

    def lookup(title: str, keyword: str) -> str:
        """Get the sentences of one article that have a keyword.

        Args:
            title: The article's title.
            keyword: A word or a phrase.
        """
        title, text = by_lower_title.get(title.strip().casefold()) or best(title, 1)[0]
        found = [s for s in sentences(text) if keyword.casefold() in s.casefold()]
        return f"{title}: {' '.join(found[:_SENTENCES_SHOWN]) or 'No sentence has that keyword.'}"

    return tool(search, read_only=True), tool(lookup, read_only=True)
