"""Gives a small model a short list of calls to choose from, when it has gone astray.

Told of a mistake, such a model mostly makes it again. A run that goes well is never touched.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from thinkact.core.codec import dumps
from thinkact.core.messages import Assistant, Call, Observation
from thinkact.core.tool import Tool
from thinkact.core.toolbox import Toolbox
from thinkact.protocols.aids import invented
from thinkact.protocols.aids.legible import parsed, unseen
from thinkact.protocols.aids.links import Links
from thinkact.protocols.aids.roles import seems_to_read
from thinkact.protocols.base import Choices

DOUBTED = "This step was set aside, since a value in it seems to be made up."
GUESSED = "{value} is not a real {name}. First get the {name} with another tool."
COMPARE = "List each value before you pick one."
ANSWER_NOW = "Answer from the results above."
MOST_DOUBTS = 3
MOST_EMPTY = 3  # lookups in a row, with nothing found before them
MOST_CHOICES = 4

_SUPERLATIVE = re.compile(r"\b(\w{3,20}est|most|least)\b")
_FIGURES = {"expression", "start", "end", "date"}  # the parameters of tools that only compute
_ANSWER = Call("")
_Option = tuple[Tool, str]


class Coach:
    def __init__(self, tools: Toolbox, links: Links, task: str, given: str) -> None:
        """`given` is all else that the model has been told: instructions and history."""
        self._tools, self._links, self._task = tools, links, task
        self._asked = f"{given}\n{task}"
        self._only_searches = len(links.text_searches) == len(links.tools) > 0
        self._results: list[str] = []
        self._ids: dict[str, dict[str, str | int]] = {}  # by kind, the latest kind last
        self._tried: set[tuple[Tool, str]] = set()  # a tool, and a value that it has been given
        self._doubted: list[Call] = []
        for kind, value in links.named_in(task):
            self._ids.setdefault(kind, {})[str(value)] = value

    def instead_of(self, step: Assistant) -> Choices | None:
        """Better calls, if the step has a made-up value. One that it insists on is let by."""
        if len(self._doubted) >= MOST_DOUBTS:
            return None
        for call in step.calls or [_ANSWER]:
            if call not in self._doubted:
                choices = self._check(step.content) if call is _ANSWER else self._remedy(call)
                if choices:
                    self._doubted.append(call)
                    return choices
        return None

    def observe(self, step: Assistant, results: Sequence[Observation]) -> str:
        """Takes the results in, and gives a remark on the last, if it needs one."""
        remark = self._remark(step.calls[-1], results[-1])
        for call, result in zip(step.calls, results, strict=True):
            if tool := self._tools.find(call.name):
                self._tried |= {(tool, str(value)) for value in call.args.values()}
            if tool and result.ok:
                self._results.append(result.content)
                for kind, value in self._links.found_in(result, tool):
                    self._ids[kind] = self._ids.pop(kind, {})
                    self._ids[kind][str(value)] = value
        return remark

    def brings_nothing_new(self, result: Observation) -> bool:
        if self._tools.find(result.tool) in self._links.text_searches and result.content:
            return not unseen(result.content, self._results)
        latest = [*self._results[1 - MOST_EMPTY :], result.content]
        return latest == ["[]"] * MOST_EMPTY and not self._ids

    def way_out(self) -> Choices | None:
        """What has not been tried, after a step that got nowhere."""
        if self._only_searches:
            return Choices(ANSWER_NOW, (), may_answer=True)
        return _choices(self._untried(*self._ids), may_answer=True)

    def _check(self, answer: str) -> Choices | None:
        """One search tells of a person, and the model fills in the year from memory."""
        if self._only_searches and self._results and invented.year(answer, self._shown):
            return _choices(map(_blank, self._links.text_searches), may_answer=False)
        return None

    def _remedy(self, call: Call) -> Choices | None:
        links, tool = self._links, self._tools.find(call.name)
        if tool is None or tool not in links.needs:
            return None
        needs, shown = links.needs[tool], self._shown
        is_lookup = tool in map(links.source, self._ids)
        takes_names = not needs and seems_to_read(tool) and tool not in links.text_searches
        for name, value in call.args.items():
            kind = needs.get(name)
            really = [one for one, ids in self._ids.items() if str(value) in ids]
            if kind in really:
                continue
            if really and (kind or is_lookup):  # an id, but not of the kind that is wanted
                return _choices(self._untried(*really), may_answer=not kind)
            if kind and invented.identifier(value, shown) and (source := links.source(kind)):
                is_lost = not self._ids and str(value)[:3].lower() not in shown.lower()
                others = self._starts() if is_lost else self._untried(*self._ids)
                return _choices([*others, _blank(source)], may_answer=False)
            if self._ids and invented.figure(name, value, shown, self._asked):
                return _choices([*self._untried(*self._ids), *self._starts()], may_answer=False)
            if takes_names and invented.name(value, shown):
                return _choices(self._untried(*self._ids), may_answer=True)
        if needs.keys() - call.args.keys():
            return _choices(self._untried(*needs.values()), may_answer=False)
        return None

    def _untried(self, *kinds: str) -> Iterator[_Option]:
        """Calls with ids that are at hand, the latest first."""

        def options(kind: str) -> Iterator[_Option]:
            ids = self._ids.get(kind, {})
            for tool, name in self._links.takers(kind):
                left = [v for text, v in ids.items() if (tool, text) not in self._tried]
                if left:
                    yield tool, name if left[1:] else f"{name}={_spelt(left[0])}"

        return islice(chain.from_iterable(map(options, reversed(kinds))), MOST_CHOICES)

    def _starts(self) -> Iterator[_Option]:
        """The tools that need no id, and may give a figure or lead to one."""
        for tool, needs in self._links.needs.items():
            if seems_to_read(tool) and not needs and not _FIGURES & {*tool.schema["properties"]}:
                yield _blank(tool)

    @property
    def _shown(self) -> str:
        return "\n".join([self._asked, *self._results])

    def _remark(self, call: Call, result: Observation) -> str:
        value, tool = parsed(result.content), self._tools.find(call.name)
        if tool and (result.outcome == "error" or value in ("", [], {}, None)):
            for name in self._links.needs.get(tool, ()):
                if name in call.args and invented.identifier(call.args[name], self._shown):
                    return GUESSED.format(value=_spelt(call.args[name]), name=name)
        several = isinstance(value, list) and len(value) > 1 and isinstance(value[0], dict)
        return COMPARE if several and _SUPERLATIVE.search(self._task) else ""


def _choices(options: Iterable[_Option], *, may_answer: bool) -> Choices | None:
    calls = {f"{tool.name}({arguments})": tool for tool, arguments in options}
    question = f"Which call helps next: {' or '.join(calls)}?"
    return Choices(question, tuple(dict.fromkeys(calls.values())), may_answer) if calls else None


def _blank(tool: Tool) -> _Option:
    return tool, ", ".join(tool.schema.get("required", ()))


def _spelt(value: object) -> str:
    return dumps(value).decode()
