"""The tool with which a model reads the rest of a result that was cut."""

import re

from thinkact.core.errors import ToolError
from thinkact.core.messages import Observation
from thinkact.core.tool import Tool
from thinkact.models.base import Model
from thinkact.runtime import sizes
from thinkact.runtime.window import PAGER, Window, page

_CONTEXT_BEFORE_A_FIND = 200


def pager(window: Window, model: Model) -> Tool:
    async def read_result(id: int, start: int = 0, find: str = "") -> str:
        """Read more of a result that was cut.

        Args:
            id: The id that the cut result gives.
            start: The character to start from.
            find: Text to skip ahead to.
        """
        found = window.messages[id] if 0 <= id < len(window.messages) else None
        if not isinstance(found, Observation):
            raise ToolError(f"No result has the id {id}. Use the id that the cut result gives.")
        text = found.content
        if not 0 <= start < len(text):
            raise ToolError(f"That result has {len(text)} characters, so start below that.")
        if find:
            match = re.compile(re.escape(find), re.IGNORECASE).search(text, start)
            if not match:
                return f"{find!r} does not occur after character {start}."
            start = max(start, match.start() - _CONTEXT_BEFORE_A_FIND)
        return page(text, id, start, sizes.result_bytes(model))

    return Tool(read_result, PAGER, read_only=True)
