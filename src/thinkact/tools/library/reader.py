"""What the model asks and is told. It is all answered from the index, so no name opens a file."""

import re
import unicodedata
from sqlite3 import Connection

from thinkact.core.errors import ToolError
from thinkact.core.ranking import Ranker
from thinkact.tools.library.index import Index, is_pdf
from thinkact.tools.library.words import expression
from thinkact.tools.prose import clip

_PASSAGES = 4
_NAMES = 10
_PROBLEMS = 3
_MAX_NAME = 300
_MAX_QUERY = 2000
_CITED_PAGE = re.compile(r", page (\d{1,6})\W*$")
_BEST = """
SELECT name, page, pages, text
FROM (SELECT rowid AS id, rank FROM words WHERE words MATCH ? ORDER BY rank LIMIT ?)
JOIN passages USING (id) JOIN files USING (name) ORDER BY rank
"""


class Reader:
    def __init__(self, index: Index) -> None:
        self._index = index

    def search(self, query: str) -> str:
        """Search the user's documents by keywords. Gives the best passages and their files."""
        if len(query) > _MAX_QUERY:
            raise ToolError("The query is too long. Give a few keywords.")
        return self._index.consult(lambda database: _search(database, query))

    def read(self, name: str, page: int = 1, part: int = 1) -> str:
        """Read one page of a file that search_documents named."""
        if cited := _CITED_PAGE.search(name):
            name, page = name[: cited.start()], int(cited[1]) if page == 1 else page
        return self._index.consult(
            lambda database: _read(database, _identify(database, name), page or 1, part or 1)
        )


def _search(database: Connection, query: str) -> str:
    wanted = expression(query)
    hits = database.execute(_BEST, [wanted, _PASSAGES]) if wanted else ()
    found = [
        f"[{_source(name, page, pages)}] {' '.join(text.split())}"
        for name, page, pages, text in hits
    ] or [f"Nothing matches. Try other words, in the files' language. {_listing(database, query)}"]
    problems = dict(database.execute("SELECT name, problem FROM files WHERE problem != ''"))
    if problems:
        named = _nearest(list(problems), query, _PROBLEMS)
        reasons = [f"{clip(name, _MAX_NAME)} ({problems[name]})" for name in named]
        found.append(f"Not searched in full: {_some(reasons, len(problems))}")
    return "\n\n".join(found)


def _source(name: str, page: int, pages: int) -> str:
    return clip(name, _MAX_NAME) + (f", page {page}" if pages > 1 or is_pdf(name) else "")


def _read(database: Connection, name: str, page: int, part: int) -> str:
    [(pages, problem)] = database.execute("SELECT pages, problem FROM files WHERE name = ?", [name])
    shown = clip(name, _MAX_NAME)
    if not pages:
        raise ToolError(f"{shown} cannot be read: {problem}.")
    if not 1 <= page <= pages:
        raise ToolError(f"{shown} has no page {page}. Its last page is {pages}.")
    query = "SELECT part, text FROM passages WHERE name = ? AND page = ? ORDER BY id"
    rows = database.execute(query, [name, page]).fetchall()
    parts = rows[-1][0]
    if not 1 <= part <= parts:
        raise ToolError(f"Page {page} of {shown} has no part {part}. Its last part is {parts}.")
    text = "".join(text for number, text in rows if number == part).strip("\n")
    lines = [f"[{shown}, page {page} of {pages}]", text or "This page has no text."]
    if part < parts:
        lines.append(f"[To read on, use page={page}, part={part + 1}]")
    elif page < pages:
        lines.append(f"[To read on, use page={page + 1}]")
    return "\n".join(lines)


def _identify(database: Connection, asked: str) -> str:
    """The file meant by a name that may lack its folder, its extension or its capitals."""
    names: list[str] = [name for (name,) in database.execute("SELECT name FROM files")]
    if asked in names:
        return asked
    wanted = _folded(asked).removeprefix("./").lstrip("/")
    folded = {name: _folded(name) for name in names}
    for fits in (
        lambda name: name == wanted,
        lambda name: f"/{name}".endswith(f"/{wanted}"),
        lambda name: f"/{name.rpartition('.')[0]}".endswith(f"/{wanted}"),
    ):
        matches = [name for name in names if fits(folded[name])]
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise ToolError(f"Several files have that name. Choose from: {_names(matches, asked)}")
    raise ToolError(f"No file is named {clip(asked, _MAX_NAME)!r}. {_listing(database, asked)}")


def _folded(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().replace("\\", "/").replace("_", " ")
    return " ".join(plain.split()).strip("\"'`“”«»[] ")


def _listing(database: Connection, hint: str) -> str:
    names = [name for (name,) in database.execute("SELECT name FROM files WHERE pages")]
    return f"The files are: {_names(names, hint)}" if names else "There are no readable files."


def _names(names: list[str], hint: str) -> str:
    return _some([clip(name, _MAX_NAME) for name in _nearest(names, hint, _NAMES)], len(names))


def _nearest(names: list[str], hint: str, limit: int) -> list[str]:
    best = Ranker([(name, 1)] for name in names).best([(hint, 1)], limit)
    return list(dict.fromkeys([names[position] for position in best] + names[:limit]))[:limit]


def _some(items: list[str], total: int) -> str:
    return "; ".join(items) + (f"; and {total - len(items)} more" if total > len(items) else "")
