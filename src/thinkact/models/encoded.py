"""Request bodies, put together from parts that are encoded once in a conversation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from thinkact.core.codec import Json, dumps
from thinkact.core.messages import Assistant, Message
from thinkact.core.toolbox import ToolSpec
from thinkact.models.base import Request


@dataclass(slots=True)
class Encoded:
    dialect: object
    _messages: list[Message] = field(default_factory=list)
    _items: bytearray = field(default_factory=bytearray)
    _tools: Sequence[ToolSpec] = ()
    _tool_items: bytes = b""

    @staticmethod
    def of(request: Request, dialect: object) -> "Encoded":
        """What this conversation keeps. `dialect` is all else that the encoding depends on."""
        kept: Encoded | None = request.memo.get(Encoded)
        if kept is None or kept.dialect != dialect:
            kept = request.memo[Encoded] = Encoded(dialect)
        return kept

    def messages(
        self, messages: Sequence[Message], encode: Callable[[Sequence[Message], bool], list[Json]]
    ) -> bytearray:
        """The items of the JSON array, without its brackets.

        `encode` gets the new messages, and whether they open the conversation. If they do not,
        they open an assistant's turn, so nothing in them has to be merged with what came before.
        """
        known, count = self._messages, len(self._messages)
        new = messages[count:]
        opens_turn = count and new and isinstance(new[0], Assistant) and known[-1].role in _ASKING
        if (new and not opens_turn) or messages[:count] != known:
            known.clear()
            self._items.clear()
            new = messages
        if new:
            items = _items(encode(new, not known))
            self._items += b"," + items if self._items and items else items
            known += new
        return self._items

    def tools(self, tools: Sequence[ToolSpec], encode: Callable[[ToolSpec], Json]) -> bytes:
        """Likewise."""
        if tools is not self._tools:
            self._tools, self._tool_items = tools, _items([encode(tool) for tool in tools])
        return self._tool_items


_ASKING = ("user", "tool")


def without_nulls(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def json_body(fields: Json, **arrays: bytes | bytearray) -> bytes:
    """An object of `fields`, of which there is at least one, and the arrays that have items."""
    parts: list[bytes | bytearray] = [dumps(fields)[:-1]]
    for name, items in arrays.items():
        if items:
            parts += b',"%b":[' % name.encode(), items, b"]"
    return b"".join((*parts, b"}"))


def _items(values: list[Json]) -> bytes:
    return dumps(values)[1:-1]
