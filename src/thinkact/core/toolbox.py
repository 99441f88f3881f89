"""An agent's tools, found by the names that models really write."""

import re
import zlib
from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec import Struct

from thinkact.core.codec import Json
from thinkact.core.errors import UsageError
from thinkact.core.tool import Tool

_WIRE_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
_NAMESPACE = re.compile(r"^\W*(?:functions?|tools?|default_api)[.:/]", re.IGNORECASE)
_NAMES_LISTED = 30


class ToolSpec(Struct, frozen=True):
    """A tool as a provider's API takes it."""

    name: str
    description: str
    parameters: Json


class Toolbox:
    def __init__(self, tools: Iterable[Tool] = ()) -> None:
        self._by_name: dict[str, Tool] = {}
        for tool in tools:
            if self._by_name.setdefault(tool.name, tool) is not tool:
                raise UsageError(
                    f"Two tools are named {tool.name!r}. Rename one: tool(it, name='other')."
                )
        self._wire_names: dict[str, str] = {}
        self._by_wire_name: dict[str, Tool] = {}
        for name, tool in self._by_name.items():
            alias = wire_name(name)
            if self._by_name.get(alias, tool) is not tool or alias in self._by_wire_name:
                alias = _with_checksum(alias, name)
            self._wire_names[name], self._by_wire_name[alias] = alias, tool

    def __iter__(self) -> Iterator[Tool]:
        return iter(self._by_name.values())

    def __len__(self) -> int:
        return len(self._by_name)

    def find(self, name: str) -> Tool | None:
        """Forgives case, punctuation and a namespace, unless two tools would then match."""
        if tool := self._by_name.get(name) or self._by_wire_name.get(name):
            return tool
        for spelling in name, _NAMESPACE.sub("", name):
            if len(matches := self._by_letters.get(_letters(spelling), [])) == 1:
                return matches[0]
        return None

    def spec(self, tool: Tool) -> ToolSpec:
        return ToolSpec(self._wire_names[tool.name], tool.summary, tool.schema)

    def explain_missing(self, name: str) -> str:
        names = list(self._by_name)
        if not names:
            return f"There is no tool named {name!r:.80}, nor any other. Answer without one."
        if len(names) > _NAMES_LISTED:
            import difflib

            nearest = difflib.get_close_matches(name[:80], names, n=5, cutoff=0)
            return f"There is no tool named {name!r:.80}. The nearest are: {', '.join(nearest)}."
        return f"There is no tool named {name!r:.80}. The tools are: {', '.join(names)}."

    @cached_property
    def _by_letters(self) -> dict[str, list[Tool]]:
        index: dict[str, list[Tool]] = {}
        for name, tool in self._by_name.items():
            index.setdefault(_letters(name), []).append(tool)
        return index


def wire_name(name: str) -> str:
    """The name within what every provider allows: "Python REPL" becomes "Python_REPL"."""
    if _WIRE_NAME.fullmatch(name):
        return name
    plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return plain if name.isascii() and 0 < len(plain) <= 64 else _with_checksum(plain, name)


def _with_checksum(alias: str, name: str) -> str:
    return f"{alias[:55]}_{zlib.crc32(name.encode(errors='replace')):08x}"


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()
