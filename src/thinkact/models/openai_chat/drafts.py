"""Tool calls, put together from fragments that servers label in every possible way."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from thinkact.core.codec import Json, well_formed
from thinkact.core.messages import Call
from thinkact.models.calls import read_call

_KNOWN = {"index", "id", "type", "function"}
_BLANKS = re.compile(r"\s*")
_decode_one = json.JSONDecoder().raw_decode


@dataclass(slots=True)
class Draft:
    id: str = ""
    name: str = ""
    fragments: list[str] = field(default_factory=list)
    extras: Json = field(default_factory=dict)
    """Fields that the server wants back, such as Gemini's signature."""

    @property
    def looks_finished(self) -> bool:
        return bool(self.fragments) and self.fragments[-1].rstrip().endswith("}")

    def is_repeated_by(self, arguments: str) -> bool:
        """Some servers close a call by sending all of it again. It must not run twice."""
        return self.looks_finished and arguments[:1] == "{" and arguments == "".join(self.fragments)


class Drafts:
    def __init__(self) -> None:
        self._all: list[Draft] = []
        self._by_index: dict[int | None, Draft] = {}
        self._by_id: dict[tuple[int | None, str], Draft] = {}

    def add(self, delta: Json, *, whole: bool) -> bool:
        """Takes a fragment, or a `whole` call. Returns whether there was anything new in it."""
        function = delta.get("function") or {}
        call_id, name = str(delta.get("id") or ""), function.get("name") or ""
        arguments = function.get("arguments")
        if not isinstance(arguments, str):
            arguments = "" if arguments is None else json.dumps(arguments)
        index = delta.get("index")
        if whole:
            draft = None
        elif call_id or name or arguments:
            draft = self._continued(index, call_id, name)
        else:  # such as a signature in a delta of its own
            draft = self._by_index.get(index) or self._by_index.get(None)
        opened = draft is None
        if draft is None:
            draft = Draft()
            self._all.append(draft)
        elif call_id and draft.is_repeated_by(arguments):
            arguments = ""
        if opened or call_id or name or arguments:
            self._by_index[index] = self._by_index[None] = draft
        if call_id:
            self._by_id[index, call_id] = self._by_id[None, call_id] = draft
        draft.id = draft.id or call_id
        draft.name = name if name.startswith(draft.name) else draft.name + name
        draft.extras |= {key: value for key, value in delta.items() if value and key not in _KNOWN}
        if arguments:
            draft.fragments.append(arguments)
        return opened or bool(arguments)

    def _continued(self, index: int | None, call_id: str, name: str) -> Draft | None:
        draft = self._by_id.get((index, call_id)) or self._by_index.get(index)
        if draft is None:
            return None
        if call_id and draft.id and call_id != draft.id and (name or draft.looks_finished):
            return None
        if name and draft.name and name != draft.name and draft.looks_finished:
            return None
        return draft

    def finish(self, cut_off: bool) -> Iterator[tuple[Call, Json]]:
        """Each call, and its extra fields."""
        name = ""
        for draft in self._all:
            if not (draft.name or draft.fragments):
                continue
            name = draft.name or name  # a second call to one tool may come without it
            first, *others = _objects("".join(draft.fragments))
            cut = cut_off and draft is self._all[-1]
            yield read_call(name, first, well_formed(draft.id), cut_off=cut), draft.extras
            for arguments in others:
                yield read_call(name, arguments, cut_off=cut), {}


def _objects(text: str) -> list[Any]:
    """Parallel calls that shared an index arrive as `{...}{...}`. What is unreadable stays text."""
    found: list[Any] = []
    position = _after_blanks(text, 0)
    while text.startswith("{", position):
        try:
            value, end = _decode_one(text, position)
        except (ValueError, RecursionError):
            found.append(text[position:])
            break
        found.append(value)
        position = _after_blanks(text, end)
    else:
        if position < len(text) or not found:
            return [text]
    # Some gateways open a call with `{}`, and then send its real arguments.
    return found[1:] if len(found) == 2 and not found[0] and found[1] else found


def _after_blanks(text: str, position: int) -> int:
    blanks = _BLANKS.match(text, position)
    return blanks.end() if blanks else position
