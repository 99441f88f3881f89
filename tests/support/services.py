"""Stand-ins for MediaWiki and Tavily, as handlers for `serve`.

`python tests/support/services.py` serves both, with content for the examples, until interrupted.
"""

import contextlib
import html
import re
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path[0] = str(Path(__file__).parents[1])

from support.loopback import Response, serving

TAVILY_KEY = "tvly-stand-in"

ARTICLES = {
    "Chancellor of Germany": (
        "The chancellor of Germany is the head of the federal government. The Bundestag elects "
        "the chancellor, who then chooses the ministers. The current chancellor is Friedrich "
        "Merz, in office since 6 May 2025.\n\n\n== History ==\n"
        "Otto von Bismarck was the first to hold the title, from 1871."
    ),
    "Friedrich Merz": (
        "Friedrich Merz (born 11 November 1955) is a German politician who has been chancellor "
        "of Germany since 6 May 2025. He succeeded Olaf Scholz as chancellor. He has led the "
        "Christian Democratic Union since 2022.\n\n\n== Early life ==\n"
        "Merz was born in Brilon. He studied law in Bonn and Marburg."
    ),
    "Olaf Scholz": (
        "Olaf Scholz (born 14 June 1958) is a German politician who was chancellor of Germany "
        "from December 2021 to May 2025. He followed Angela Merkel in that office."
    ),
    "Angela Merkel": (
        "Angela Merkel (born 17 July 1954) is a German former politician who was chancellor of "
        "Germany from 2005 to 2021."
    ),
    "Germany": (
        "Germany is a country in Central Europe. Its capital is Berlin. Its government is led by "
        "the chancellor of Germany."
    ),
}
REDIRECTS = {"German chancellor": "Chancellor of Germany", "Merz": "Friedrich Merz"}
WEB_PAGES = {
    "US dollar to euro exchange rate (USD to EUR)": (
        "Convert dollars to euros at the current rate. Today 1 US dollar (USD) = 0.92 euros (EUR)."
    ),
    "A short history of the euro": "Euro notes and coins came into use on 1 January 2002.",
}
_COMMON = {"a", "an", "and", "in", "is", "of", "s", "the", "to", "was", "what", "who"}


def mediawiki(articles=ARTICLES, redirects=REDIRECTS, disambiguations=()):
    """`articles` maps titles to plain text; `disambiguations` names those that list meanings."""

    def page(title, asked):
        title = title.partition("#")[0].replace("_", " ").strip()
        title = title[:1].upper() + title[1:]
        modern = asked.get("formatversion") == "2"
        if title in redirects:
            if "redirects" not in asked:
                return {"ns": 0, "title": title, "extract": ""}
            title = redirects[title]
        if title not in articles:
            return {"ns": 0, "title": title, "missing": True if modern else ""}
        found = {"pageid": list(articles).index(title) + 1, "ns": 0, "title": title}
        if "extracts" in asked.get("prop", ""):
            text = articles[title]
            found["extract"] = text if "explaintext" in asked else f"<p>{html.escape(text)}</p>"
        if title in disambiguations and "pageprops" in asked.get("prop", ""):
            found["pageprops"] = {"disambiguation": ""}
        return found

    def hit(title, words):
        marked = (
            f'<span class="searchmatch">{html.escape(word)}</span>'
            if _words(word) & _words(words)
            else html.escape(word)
            for word in articles[title].split()[:25]
        )
        return {"ns": 0, "title": title, "snippet": " ".join(marked)}

    def handle(request):
        asked = request.query
        if request.path != "/w/api.php" or asked.get("format") != "json":
            return Response("<html>Not the API</html>", 404, "text/html")
        if asked.get("list") == "search":
            if not (words := asked.get("srsearch")):
                return {"error": {"code": "missingparam", "info": "srsearch must be set."}}
            titles = _ranked(articles, words)[: int(asked.get("srlimit", 10))]
            return {"query": {"search": [hit(title, words) for title in titles]}}
        pages = [page(title, asked) for title in asked.get("titles", "").split("|")]
        if asked.get("formatversion") != "2":
            pages = {str(p.get("pageid", -n)): p for n, p in enumerate(pages, 1)}
        return {"query": {"pages": pages}}

    return handle


def tavily(pages=WEB_PAGES, key=TAVILY_KEY):
    """`pages` maps titles to text."""

    def handle(request):
        if (request.method, request.path) != ("POST", "/search"):
            return Response({"detail": "Not Found"}, 404)
        if request.headers.get("authorization") != f"Bearer {key}":
            return Response({"detail": {"error": "Unauthorized: missing or invalid key."}}, 401)
        query = request.json["query"]
        if not 0 < len(query) <= 400:
            return Response({"detail": {"error": "A query has 1 to 400 characters."}}, 400)
        titles = _ranked(pages, query)[: request.json.get("max_results", 5)]
        results = [
            {"title": title, "url": f"https://example.com/{rank}", "content": pages[title]}
            for rank, title in enumerate(titles, 1)
        ]
        return {"query": query, "answer": None, "results": results}

    return handle


def _words(text):
    return set(re.findall(r"\w+", text.casefold())) - _COMMON


def _ranked(texts, query):
    """Titles by the words that they share with the query. A word in the title counts more."""
    wanted = _words(query)
    scores = {
        title: 3 * len(wanted & _words(title)) + len(wanted & _words(text))
        for title, text in texts.items()
    }
    return sorted(filter(scores.get, scores), key=scores.get, reverse=True)


if __name__ == "__main__":
    with serving(mediawiki()) as wiki, serving(tavily()) as search:
        print(f"export THINKACT_WIKIPEDIA_URL={wiki.url}")
        print(f"export TAVILY_BASE_URL={search.url} TAVILY_API_KEY={TAVILY_KEY}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            wiki.closing.wait()
