"""Where each URL in a run came from.

A URL that a model composes can carry data out. One that the user or the world supplied cannot.
All of this is derived from the journal, so a resumed run comes to the same verdicts.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from thinkact.core.events import Decided, ModelReplied, Row, ToolCalled, ToolFinished
from thinkact.core.messages import Assistant, Call, Message, Observation
from thinkact.tools.echoes import Writing, could_rewrite

_URL = re.compile(
    r"""https?://(?:[^\s<>"'`\\()\[\]“”«»，。、；（）「」]++|'(?=\w)"""
    r"""|\([^\s<>"()]*+\)|\[[^\s<>"\[\]]*+\])++""",
    re.IGNORECASE,
)
_PUNCTUATION = ".,;:!?*"
# Tools are known by names and arguments, since that is all that a history says of them.
_COMPUTING_TOOLS = {"python", "run_code", "calculator", "sql", "shell", "read_result"}
_PROGRAMS = {"code", "script", "command", "cmd", "expression", "sql", "template", "task", "prompt"}
_SQL = re.compile(r"\bselect\b|^\W*+(with|values|from)\b.*[('\"]", re.IGNORECASE | re.DOTALL)
_WRITES_FILES = re.compile("write|edit|append|save|shell|bash|exec")
_READS_FILES = re.compile("file|document|director")


@dataclass(frozen=True)
class _Sighting:
    """A result in which a URL occurred."""

    arguments: str
    result_length: int
    written_before: tuple[int, int]


class Provenance:
    def __init__(self, given: Sequence[Message]) -> None:
        self._supplied: set[str] = set()
        self._sightings: dict[str, _Sighting] = {}
        self._composed: set[str] = set()
        self._writing = Writing()
        self._calls: dict[str, Call] = {}
        self._files_changed = False
        self._rows_read = 0
        for message in given[:-1]:
            self._read_message(message)
        self._supplied.update(_urls(given[-1].content))

    def catch_up(self, rows: Sequence[Row]) -> None:
        for row in rows[self._rows_read :]:
            if not isinstance(row, ToolFinished | Decided):
                # A call with effects inside it runs code or an agent, which composes its result.
                self._calls.pop(row.path.rpartition(".")[0], None)
            match row:
                case ModelReplied(message=message):
                    self._read_reply(message)
                case ToolCalled(call=call):
                    self._read_call(row.path, call)
                case Decided(verdict="run", args={"url": str(url)}):
                    self._supplied.add(_plain(url))
                case ToolFinished(message=result):
                    self._read_result(self._calls.pop(row.path, None), result)
        self._rows_read = len(rows)

    def vouches_for(self, url: str) -> bool:
        url = _plain(url)
        if url not in self._supplied and (seen := self._sightings.pop(url, None)):
            echoed = self._writing.has_part_of(url, seen.written_before)
            rewritten = could_rewrite(seen.arguments, url, seen.result_length)
            (self._composed if echoed or rewritten else self._supplied).add(url)
        return url in self._supplied

    def _read_message(self, message: Message) -> None:
        if isinstance(message, Assistant):
            self._read_reply(message)
            for call in message.calls:
                self._read_call(call.id, call)
        elif isinstance(message, Observation):
            self._read_result(self._calls.pop(message.call_id, None), message)
        else:  # an earlier turn's prompts may quote the model
            self._supplied.update(set(_urls(message.content)) - self._composed)

    def _read_reply(self, reply: Assistant) -> None:
        self._note_written(f"{reply.reasoning}\n{reply.content}")

    def _read_call(self, key: str, call: Call) -> None:
        self._calls[key] = call
        self._files_changed |= bool(_WRITES_FILES.search(call.name.lower()))
        self._files_changed |= "command" in call.args
        if not _opens_a_page(call):
            self._note_written(_flat(call.args))

    def _read_result(self, call: Call | None, result: Observation) -> None:
        if call and _opens_a_page(call):  # only now is it known whether a person approved the URL
            self._note_written(_flat(call.args))
        urls = _urls(_flat(result.value))
        if call is None or not result.ok or self._composes(result.tool or call.name, call):
            self._composed.update(url for url in urls if url not in self._sightings)
            return
        arguments = _flat(call.args).strip()
        if self.vouches_for(arguments):  # a page is expected to link to its own site
            arguments = ""
        seen = _Sighting(arguments, len(result.content), self._writing.end)
        for url in urls:
            if url not in self._composed:
                self._sightings.setdefault(url, seen)

    def _composes(self, name: str, call: Call) -> bool:
        reads_files = "path" in call.args or _READS_FILES.search(name.lower())
        return bool(
            name in _COMPUTING_TOOLS
            or _PROGRAMS & call.args.keys()
            or _SQL.search(str(call.args.get("query", "")))
            or (reads_files and self._files_changed)
        )

    def _note_written(self, text: str) -> None:
        """To repeat a URL that was supplied is not to write it."""

        def unless_supplied(match: re.Match[str]) -> str:
            if self.vouches_for(match[0]) or self.vouches_for(match[0].rstrip(_PUNCTUATION)):
                return " "
            self._composed.update(_urls(match[0]))
            return match[0]

        self._writing.add(_URL.sub(unless_supplied, text))


def _opens_a_page(call: Call) -> bool:
    return call.name == "fetch" and call.args.keys() == {"url"}


def _urls(text: str) -> Iterator[str]:
    """Each URL, also without its fragment and what may be the sentence's punctuation."""
    for found in _URL.findall(text):
        yield from map(_plain, {found, found.rstrip(_PUNCTUATION), found.partition("#")[0]})


def _plain(url: str) -> str:
    return f"{url}/" if re.fullmatch(r"\w+://[^/?#]+", url) else url


def _flat(value: Any) -> str:
    if isinstance(value, dict | list):
        return "\n".join(map(_flat, value.values() if isinstance(value, dict) else value))
    return str(value)
