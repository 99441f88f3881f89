"""Stores each message once. A journal that held every request whole would grow quadratically."""

from collections.abc import Sequence

from thinkact.core.codec import Json
from thinkact.core.events import (
    ModelCalled,
    ModelReplied,
    Packed,
    Row,
    RunEnded,
    RunStarted,
    ToolFinished,
)
from thinkact.core.messages import Message


class Packer:
    def __init__(self, rows: Sequence[Row]) -> None:
        assert isinstance(rows[0], RunStarted)
        self._history = history = rows[0].history
        self._rows = rows
        self._by_path: dict[str, Message] = {}
        # By identity, which is safe since the journal keeps these messages alive.
        self._homes: dict[int, str | int] = {id(m): place for place, m in enumerate(history)}
        self._latest: dict[str | None, tuple[int, Sequence[Message], Json | None]] = {}
        for row in rows:
            self.notice(row)

    def notice(self, row: Row) -> None:
        if isinstance(row, ModelReplied | ToolFinished):
            self._by_path[row.path] = row.message
            self._homes[id(row.message)] = row.path

    def request_row(
        self, path: str, model: str, messages: Sequence[Message], settings: Json
    ) -> ModelCalled:
        """The row for a request, as a change to the last one. It must be appended next."""
        branch = path.rpartition(".")[0]
        latest = self._latest.get(branch) or self._latest.get(None) or self._last_stored_request()
        base, earlier, earlier_settings = latest or (None, (), None)
        kept = _shared_length(earlier, messages)
        self._latest[branch] = self._latest[None] = len(self._rows), messages, settings
        return ModelCalled(
            model,
            self._pack(messages[kept:]),
            base,
            kept,
            None if settings == earlier_settings else settings,
            path=path,
        )

    def request_at(self, position: int) -> tuple[list[Message], Json]:
        """The messages and settings that the model was sent in the row at `position`."""
        chain: list[ModelCalled] = []
        base: int | None = position
        while base is not None and isinstance(row := self._rows[base], ModelCalled):
            chain.append(row)
            base = row.base
        return self._unpack(chain[::-1]), next((r.settings for r in chain if r.settings), {})

    def conversation_change(self, messages: Sequence[Message]) -> tuple[Packed, int]:
        kept = _shared_length(self.conversation(), messages)
        return self._pack(messages[kept:]), kept

    def conversation(self) -> list[Message]:
        """The conversation when the run last stopped."""
        return self._unpack([row for row in self._rows if type(row) is RunEnded])

    def _last_stored_request(self) -> tuple[int, Sequence[Message], None] | None:
        for position in reversed(range(len(self._rows))):
            if isinstance(self._rows[position], ModelCalled):
                return position, self.request_at(position)[0], None
        return None

    def _pack(self, messages: Sequence[Message]) -> Packed:
        packed: Packed = []
        for message in messages:
            home = self._homes.get(id(message), message)
            if not isinstance(home, int):
                packed.append(home)
            elif packed and isinstance(span := packed[-1], tuple) and span[1] == home:
                packed[-1] = span[0], home + 1
            else:
                packed.append((home, home + 1))
        return packed

    def _unpack(self, changes: Sequence[ModelCalled | RunEnded]) -> list[Message]:
        messages: list[Message] = []
        for change in changes:
            del messages[change.kept :]
            for item in change.added:
                if isinstance(item, tuple):
                    messages += self._history[item[0] : item[1]]
                else:
                    messages.append(self._by_path[item] if isinstance(item, str) else item)
        return messages


def _shared_length(old: Sequence[Message], new: Sequence[Message]) -> int:
    if new[: len(old)] == old:  # the usual case, compared by identity at the speed of C
        return len(old)
    pairs = enumerate(zip(old, new, strict=False))
    return next((n for n, (one, other) in pairs if one != other), min(len(old), len(new)))
