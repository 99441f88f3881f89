"""A folder of documents, as two tools: search its passages, and read one document by the page."""

import os
from pathlib import Path

from thinkact.core.errors import UsageError
from thinkact.core.tool import Tool


def documents(path: str | os.PathLike[str]) -> list[Tool]:
    """The tools `search_documents(query)` and `read_document(name, page, part)`.

    Args:
        path: A folder of text, Markdown, HTML, PDF and DOCX files, or one such file.
    """
    from thinkact.tools.library import formats
    from thinkact.tools.library.index import Index
    from thinkact.tools.library.reader import Reader

    root = Path(path).expanduser().resolve()
    if not os.fspath(path) or not root.exists():
        raise UsageError(f"There is no folder or file at {os.fspath(path)!r}. Check the path.")
    if not root.is_dir() and root.suffix.lower() not in formats.READERS:
        raise UsageError(f"{root} is not a folder or one of: {', '.join(formats.READERS)}.")
    formats.require_packages()
    index = Index(root)
    reader = Reader(index)
    return [
        Tool(reader.search, "search_documents", read_only=True, prepare=index.prepare),
        Tool(reader.read, "read_document", read_only=True, prepare=index.prepare),
    ]
