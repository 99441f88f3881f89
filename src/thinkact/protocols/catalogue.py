"""Which tools to describe when there are too many, and a way to search the rest."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, islice
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from thinkact.core.messages import Message, Observation, User
from thinkact.core.tool import Tool
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.wording import described

if TYPE_CHECKING:
    from thinkact.core.ranking import Field, Ranker

_FINDER = "find_tools"
_NOTHING_FOUND = "No tool matches. Try other words, in the language of the tools' descriptions."
_EARLIER_QUESTIONS = 0.5, 0.25, 0.125  # how much each counts beside the task, latest first
_NAME, _SUMMARY, _PARAMETER = 3.0, 2.0, 1.0

_rankers: "WeakKeyDictionary[Toolbox, Ranker]" = WeakKeyDictionary()


class Catalogue:
    def __init__(self, tools: Toolbox, small: bool) -> None:
        """A `small` model is shown fewer tools."""
        self._tools = tools
        self._most_offered, self._most_found = (10, 3) if small else (20, 5)
        self.is_large = len(tools) > 2 * self._most_offered

    def initial(self, task: str, history: Sequence[Message]) -> tuple[Tool, ...]:
        """The tools to describe from the first step: the most relevant first, the finder last."""
        if not self.is_large:
            return tuple(self._tools)
        room = self._most_offered - 1
        questions = (message.content for message in reversed(history) if isinstance(message, User))
        query = [(task, 1.0), *zip(questions, _EARLIER_QUESTIONS, strict=False)]
        relevant = self._best(query, room)
        # However many tools were used before, half the room is kept for the task at hand.
        wanted = [*relevant[: room // 2], *self._used(history), *relevant]
        # Spare room goes to the first tools, which show what words to search with.
        chosen = dict.fromkeys([*wanted, *islice(self._tools, room)])
        return *islice(chosen, room), self.finder

    @cached_property
    def finder(self) -> Tool:
        def find_tools(query: str) -> str:
            """Search for more tools, when none of those listed fits. Then call one that it finds.

            Args:
                query: A few words for what the tool should do.
            """
            matches = self._best([(query, 1.0)], self._most_found)
            return "\n".join(map(described, matches)) or _NOTHING_FOUND

        name = _FINDER
        while self._tools.find(name):  # the user's own tool keeps its name
            name = f"{name}_more"
        return Tool(find_tools, name, read_only=True)

    def found(self, observation: Observation) -> list[Tool]:
        """The tools that the finder listed. Read from the text, which outlives a resume."""
        if not self.is_large or observation.tool != self.finder.name:
            return []
        lines = [line[2:] for line in observation.content.split("\n") if line.startswith("- ")]
        return [
            tool
            for line in lines
            for tool in self._tools
            if line.startswith((f"{tool.name}(", f"{tool.name}: "))
        ]

    def _used(self, history: Sequence[Message]) -> Iterator[Tool]:
        """Latest first."""
        names = (message.tool for message in reversed(history) if isinstance(message, Observation))
        return filter(None, map(self._tools.find, names))

    def _best(self, query: "Sequence[Field]", limit: int) -> list[Tool]:
        from thinkact.core.ranking import Ranker  # most agents never need it

        if self._tools not in _rankers:
            _rankers[self._tools] = Ranker(map(_fields, self._tools))
        tools = list(self._tools)
        return [tools[position] for position in _rankers[self._tools].best(query, limit)]


def _fields(tool: Tool) -> "list[Field]":
    parameters = " ".join(_words(tool.schema))
    return [(tool.name, _NAME), (tool.summary, _SUMMARY), (parameters, _PARAMETER)]


def _words(schema: object) -> Iterator[str]:
    """The names, descriptions and allowed values in a JSON Schema, at any depth."""
    if isinstance(schema, list):
        yield from chain.from_iterable(map(_words, schema))
    elif isinstance(schema, dict):
        for keyword, value in schema.items():
            match keyword, value:
                case "description" | "const", str():
                    yield value
                case "enum", list():
                    yield from map(str, value)
                case "properties", dict():
                    yield from value
                    yield from _words(list(value.values()))
                case _:
                    yield from _words(value)
