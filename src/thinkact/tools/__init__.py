"""The built-in tools. Each name is a function that makes a tool, or a list of them."""

from typing import TYPE_CHECKING

from thinkact.core.extras import on_first_use

if TYPE_CHECKING:
    from thinkact.tools.calculation import calculator
    from thinkact.tools.commands import shell
    from thinkact.tools.encyclopedia import wikipedia
    from thinkact.tools.folder import files
    from thinkact.tools.interpreter import python
    from thinkact.tools.library import documents
    from thinkact.tools.mcp_client import mcp
    from thinkact.tools.tables import sql
    from thinkact.tools.tavily import web_search
    from thinkact.tools.web import fetch
    from thinkact.tools.zones import clock

__all__ = [
    "calculator",
    "clock",
    "documents",
    "fetch",
    "files",
    "mcp",
    "python",
    "shell",
    "sql",
    "web_search",
    "wikipedia",
]

_MODULES = {
    "calculator": "calculation",
    "clock": "zones",
    "documents": "library",
    "fetch": "web",
    "files": "folder",
    "mcp": "mcp_client",
    "python": "interpreter",
    "shell": "commands",
    "sql": "tables",
    "web_search": "tavily",
    "wikipedia": "encyclopedia",
}

if not TYPE_CHECKING:
    __getattr__ = on_first_use(__name__, _MODULES)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
